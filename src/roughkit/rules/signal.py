"""Whether a table's best rule is more than chance would give."""

import math

import numpy as np
from scipy.special import xlogy

from roughkit.rules import constants
from roughkit.rules.binning import BinnedRows
from roughkit.rules.kernels.logistic import covered_sum
from roughkit.rules.proposals import size_of
from roughkit.rules.search import RuleSearch


def chance_gain(rows: BinnedRows) -> float:
    """Return about what the best of all conditions takes off the log-loss of random labels."""
    n_tests = np.minimum(rows.sizes - 1, 32).sum() * (len(rows.targets) - 1)
    return math.log(max(n_tests, 2))


def warranted_rules(search: RuleSearch, chance: float) -> float:
    """Return how many rules an empty search may add: none, a few, or any number.

    The number grows with the lead of the best first rule over `chance` for each of its
    conditions. Class weights are divided out, since they add no evidence.
    """
    loss, lead = search.evidence.objective, 0.0
    counts = loss.targets / np.maximum(search.class_weight, 1e-300)[:, None]
    sizes, everyone = counts.sum(axis=1), counts.sum(axis=0)
    # The low cost lets the beam reach conditions that pay only together.
    for cost in (chance, search.cost):
        for label in np.argsort(-sizes, kind="stable").tolist():
            if rule := search.proposer.propose(loss, label, cost):
                cover = search.proposer.cover(rule)
                covered, correct = covered_sum(everyone, cover), covered_sum(counts[label], cover)
                gain = _likelihood_ratio(correct, covered, sizes[label], sizes.sum())
                lead = max(lead, gain - chance * size_of(rule))
            if lead > constants.BEYOND_DOUBT:
                return math.inf
    return math.ceil(lead**2 / 3)


def _likelihood_ratio(correct: float, covered: float, members: float, n_rows: float) -> float:
    """Return the log-likelihood that a rule's two-by-two table gains over independence."""
    cells = [correct, covered - correct, members - correct, n_rows - covered - members + correct]
    counts = np.maximum([cells, [covered, n_rows - covered, members, n_rows - members]], 0)
    joint, margins = xlogy(counts, counts).sum(axis=1)
    return float(joint - margins + xlogy(n_rows, n_rows))
