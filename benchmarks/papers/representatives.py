"""Shi, Wang, Wang and Wang: tie-breaks among representatives, trained on 1% to 10% of the rows."""

import math
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.papers.protocol import fitted, percent
from roughkit import RepresentativeClassifier

TABLES = ("iris", "sonar", "zoo", "voting")
AXES = "Dataset rows, % of the table", "Points ahead of vote"
SHARES = range(1, 11)
DRAWS, PAPERS_DRAWS = 100, 10


def score(table, binning, share, draw):
    order = np.random.default_rng([share, draw]).permutation(len(table.y))
    train, test = map(table.take, np.split(order, [math.ceil(len(order) * share / 100)]))
    model = fitted(RepresentativeClassifier(binning=binning), train)
    return {
        tie_break: percent(model.set_params(tie_break=tie_break), test)
        for tie_break in ("vote", "size", "density")
    }


def measure(table):
    runs = {run: score(table, *run) for run in product(("auto", "smdns"), SHARES, range(DRAWS))}
    return pd.DataFrame(runs).T.rename_axis(["binning", "share", "draw"])


def summarize(scores):
    def row(binning, draws):
        means = scores.loc[binning].groupby("draw").mean().head(draws)
        leads = {
            f"{one} − {other}": means[one] - means[other]
            for one, other in [("size", "vote"), ("density", "vote"), ("density", "size")]
        }
        worded = {pair: f"{lead.mean():+.2f} ± {lead.sem():.2f}" for pair, lead in leads.items()}
        return {"vote": means["vote"].mean(), **worded}

    return {
        f"Percent correct, and leads ± a standard error: {draws} draws, {binning} bins": row(
            binning, draws
        )
        for binning, draws in [("auto", PAPERS_DRAWS), ("auto", DRAWS), ("smdns", DRAWS)]
    }


def draw(ax, scores):
    means = scores.loc["auto"].groupby("share").mean()
    for tie_break in ("density", "size"):
        ax.plot(means[tie_break] - means["vote"], ".-", label=tie_break)
    ax.axhline(0, color="grey", linewidth=1, label="vote")
