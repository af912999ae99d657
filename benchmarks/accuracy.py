"""Score models by the protocol: python -m benchmarks.accuracy [STUDY ...] [--tables PART]."""

import argparse
import importlib
import pkgutil
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import studies
from benchmarks.tables import folds, load_table, risk_folds, table_names


def fold_scores(study, name):
    is_risk = getattr(study, "FOLDER", None) == "risk"
    splits = risk_folds(name) if is_risk else folds(*load_table(name))
    return [study.score(*fold) for fold in splits]


def run_study(study, names):
    """Return a frame of the study's figures, averaged over each table's folds.

    A study has a `score` for one fold, or `scores` for all the folds of a table.
    """
    scores = getattr(study, "scores", None) or partial(fold_scores, study)
    table = pd.DataFrame({name: pd.DataFrame(scores(name)).mean() for name in names}).T
    sizes = [column for column in table if column.endswith("conditions")]
    mean = table.mean()
    mean[sizes] = np.exp(np.log(table[sizes].clip(lower=1)).mean())
    table.loc["**mean**"] = mean
    return table


def as_cell(value):
    if isinstance(value, str):
        return value
    return "" if np.isnan(value) else f"{value:.{3 if 0 < value < 1 else 2}f}"


def as_markdown(table):
    lines = [f"| table | {' | '.join(table.columns)} |", "|---|" + "--:|" * table.shape[1]]
    for name, row in table.iterrows():
        lines.append(f"| {name} | {' | '.join(map(as_cell, row))} |")
    return "\n".join(lines)


def main():
    known = [module.name for module in pkgutil.iter_modules(studies.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=known, help=f"any of {', '.join(known)}")
    parser.add_argument("--tables", default="all", help="all, tuning, held-out, or names: a,b,c")
    options = parser.parse_args()
    is_part = options.tables in ("all", "tuning", "held-out")
    warnings.simplefilter("ignore")
    for name in options.studies:
        study = importlib.import_module(f"benchmarks.studies.{name}")
        folder = getattr(study, "FOLDER", "tables")
        names = table_names(options.tables, folder) if is_part else options.tables.split(",")
        chosen = [table for table in names if getattr(study, "applies", bool)(table)]
        print(f"## {name}\n\n{study.__doc__}\n\n{as_markdown(run_study(study, chosen))}\n")


if __name__ == "__main__":
    main()
