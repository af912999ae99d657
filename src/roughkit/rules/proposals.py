"""Candidate rules for one class, from the slope of the loss."""

import numpy as np

from roughkit.arrays import Bits, Floats, Ints
from roughkit.rules.binning import BinnedRows
from roughkit.rules.kernels import conditions as kernels
from roughkit.rules.kernels.logistic import covered_sum
from roughkit.rules.weights import Evidence

Conditions = tuple[tuple[int, int, int], ...]
"""A rule on bins: (column, test, value) for each condition, sorted."""

_BEAM_WIDTH = 3
_SEARCH_RIDGE = 0.5
_LEAST_ODDS_RATIO = 1.1
_WARINESS = 0.05


def size_of(conditions: Conditions) -> int:
    return sum(value.bit_count() if test == kernels.AMONG else 1 for _, test, value in conditions)


class Proposer:
    """Searches binned rows for the rule that promises to lower the loss most, less its cost."""

    def __init__(self, rows: BinnedRows, max_conditions: int, floor: float) -> None:
        """Rows that matter less than `floor` to a class are sampled rather than all read."""
        self._codes, self._max_conditions, self._floor = rows.codes, max_conditions, floor
        self._starts = np.concatenate([[0], np.cumsum(rows.sizes)])
        self._by_row = np.add(rows.codes.T, self._starts[:-1].astype(np.uint32), order="C")
        self._ordered = rows.ordered

    def cover(self, conditions: Conditions) -> Bits:
        cover = np.empty(-(-self._codes.shape[1] // 64), np.uint64)
        rule = np.array(conditions, dtype=np.int64).reshape(-1, 3)
        kernels.cover_bits(self._codes, self._starts, rule, cover)
        return cover

    def column_gains(self, evidence: Evidence, label: int) -> Floats:
        """Return what each column's best single condition promises."""
        found, gains = np.empty((len(self._ordered), 4), np.int64), np.empty(len(self._ordered))
        slopes = self._slopes(evidence, label, 0.0, 0.0)
        kernels.best_conditions(self._by_row, self._starts, self._ordered, *slopes, 1, found, gains)
        return gains

    def propose(
        self, evidence: Evidence, label: int, cost: float, start: Conditions = ()
    ) -> Conditions:
        """Return a new rule, or one improved from `start`. With none to offer, return `start`.

        A rule for a class that is no commoner among its rows than elsewhere can still lower the
        loss, by correcting other rules, but no reader would believe it. If the search finds such
        a rule, it tries once more with a charge on every row of another class.
        """
        for wariness in (0.0, _WARINESS):
            rule = self._searched(self._slopes(evidence, label, cost, wariness), start)
            if rule == start or self._is_believable(evidence, label, rule):
                return rule
        return start

    def _is_believable(self, evidence: Evidence, label: int, rule: Conditions) -> bool:
        cover, sizes = self.cover(rule), evidence.observed[: evidence.n_classes]
        own = covered_sum(evidence.targets[label], cover)
        others = covered_sum(evidence.mass, cover) - own
        return own * (sizes.sum() - sizes[label]) >= _LEAST_ODDS_RATIO * others * sizes[label]

    def _slopes(
        self, evidence: Evidence, label: int, cost: float, wariness: float
    ) -> tuple[Ints, Ints, Floats]:
        mass, target = evidence.mass, evidence.targets[label]
        if wariness:
            target = target - wariness * (mass - target)
        rows, packed = np.empty(len(mass) + 1, np.uint32), np.empty(len(mass), np.int64)
        terms = np.array([0.0, _SEARCH_RIDGE, cost, 0.0, 0.0])
        state = (evidence.odds[label], evidence.totals, target, mass)
        count = kernels.pack_slopes(*state, self._floor, rows, packed, terms)
        return packed, rows[:count], terms

    def _searched(self, slopes: tuple[Ints, Ints, Floats], start: Conditions) -> Conditions:
        search = (self._by_row, self._codes, self._starts, self._ordered, *slopes)
        rule = np.zeros((self._max_conditions, 3), np.int64)
        if start:
            length, rule[: len(start)] = len(start), start
        else:
            length = kernels.grow_rule(*search, _BEAM_WIDTH, rule)
        if length > 1 or start:
            length = kernels.polish_rule(*search, length, rule)
        return tuple(sorted(map(tuple, rule[:length].tolist())))
