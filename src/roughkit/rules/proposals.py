"""Candidate rules for one label, from the gradient of the loss."""

import numpy as np

from roughkit.arrays import Bits, Floats, Ints
from roughkit.rules import constants
from roughkit.rules.binning import BinnedRows
from roughkit.rules.kernels import conditions as kernels
from roughkit.rules.losses import Loss

Conditions = tuple[tuple[int, int, int], ...]
"""A rule on bins: (column, test, value) for each condition, sorted."""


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

    def column_gains(self, loss: Loss, label: int) -> Floats:
        """Return what each column's best single condition promises."""
        found, gains = np.empty((len(self._ordered), 4), np.int64), np.empty(len(self._ordered))
        packed = self._packed(loss, label, 0.0, 0.0)
        kernels.best_conditions(self._by_row, self._starts, self._ordered, *packed, 1, found, gains)
        return gains

    def propose(self, loss: Loss, label: int, cost: float, start: Conditions = ()) -> Conditions:
        """Return a new rule, or one improved from `start`. With none to offer, return `start`.

        A rule for a class that is no commoner among its rows than elsewhere can still lower the
        loss, by correcting other rules, but no reader would believe it. If the search finds such
        a rule, it tries once more with a charge on every row of another class.
        """
        for other_class_penalty in (0.0, constants.OTHER_CLASS_PENALTY):
            rule = self._searched(self._packed(loss, label, cost, other_class_penalty), start)
            if rule == start or loss.is_believable(label, self.cover(rule)):
                return rule
        return start

    def _packed(
        self, loss: Loss, label: int, cost: float, other_class_penalty: float
    ) -> tuple[Ints, Ints, Floats]:
        gradients, hessians = loss.gradient_hessian(label, other_class_penalty)
        rows, packed = np.empty(len(gradients) + 1, np.uint32), np.empty(len(gradients), np.int64)
        terms = np.array([0.0, constants.SEARCH_RIDGE, cost, 0.0, 0.0])
        count = kernels.pack_gradients(gradients, hessians, self._floor, rows, packed, terms)
        return packed, rows[:count], terms

    def _searched(self, packed: tuple[Ints, Ints, Floats], start: Conditions) -> Conditions:
        search = (self._by_row, self._codes, self._starts, self._ordered, *packed)
        rule = np.zeros((self._max_conditions, 3), np.int64)
        if start:
            length, rule[: len(start)] = len(start), start
        else:
            length = kernels.grow_rule(*search, constants.BEAM_WIDTH, rule)
        if length > 1 or start:
            length = kernels.polish_rule(*search, length, rule)
        return tuple(sorted(map(tuple, rule[:length].tolist())))
