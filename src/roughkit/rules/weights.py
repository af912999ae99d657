"""A prior for each label and a weight for each set of rows, fitted to a loss."""

from collections.abc import Callable

import numpy as np

from roughkit.arrays import Array, Bits, Floats, Ints
from roughkit.rules.kernels.logistic import penalty
from roughkit.rules.losses import RIDGE, LogLoss, Loss


def _doubled(array: Array) -> Array:
    return np.concatenate([array, np.zeros_like(array)])


class Evidence:
    """The weights, with the `objective` that follows the scores that they give to the rows.

    Each weight has a slot. The first slots hold the priors, one a label, and cover all rows.
    """

    def __init__(self, targets: Floats, loss: type[Loss] = LogLoss) -> None:
        self.objective = loss(targets)
        self.weights: Floats = self.objective.prior.copy()
        self.n_classes, self.n_rows = len(self.weights), self.objective.targets.shape[1]
        self.labels: Ints = np.arange(self.n_classes)
        self.covers: Bits = np.full((self.n_classes, self.n_rows // 64), ~np.uint64(0))
        self.observed: Floats = self.objective.observed_by_priors()
        self._n_slots = self.n_classes
        self._free_slots: list[int] = []

    def add(self, label: int, cover: Bits, weight: float = 0.0) -> int:
        """Give a class a weight on some rows, and return its slot."""
        slot = self._free_slots.pop() if self._free_slots else self._n_slots
        self._n_slots = max(self._n_slots, slot + 1)
        if slot == len(self.weights):
            self.covers, self.labels = _doubled(self.covers), _doubled(self.labels)
            self.observed, self.weights = _doubled(self.observed), _doubled(self.weights)
        self.covers[slot], self.labels[slot] = cover, label
        self.observed[slot] = self.objective.observed(label, cover)
        self.set_weight(slot, weight)
        return slot

    def release(self, slot: int) -> None:
        """Let `add` use a slot again. Its weight must be 0 by then."""
        self._free_slots.append(slot)

    def set_weight(self, slot: int, weight: float) -> None:
        if weight != self.weights[slot]:
            self.objective.shift(self.labels[slot], self.covers[slot], weight - self.weights[slot])
            self.weights[slot] = weight

    def refit(self, slots: Ints, sweeps: int, enough: float) -> None:
        """Improve those weights until a sweep over them lowers the loss by less than `enough`."""
        state = (self.covers, self.labels, self.observed, self.weights)
        self.objective.coordinate_descent(*state, slots, sweeps, enough)

    def refit_all(self, slots: list[int], sweeps: int, enough: float) -> None:
        """Refit the priors and those weights, from scores free of gathered rounding errors."""
        self.objective.refresh()
        self.refit(np.array([*range(self.n_classes), *slots]), sweeps, enough)

    def snapshot(self, classes: slice) -> Callable[[], None]:
        """Return a function that undoes all later changes, if they touch only those classes."""
        restore_scores, weights = self.objective.snapshot(classes), self.weights.copy()

        def restore() -> None:
            restore_scores()
            self.weights[: len(weights)], self.weights[len(weights) :] = weights, 0.0

        return restore

    def loss(self) -> float:
        """Return the loss plus the penalty on the rules' weights."""
        fit = self.objective.value() - self.weights @ self.observed
        return float(fit + penalty(self.weights[self.n_classes :], *RIDGE))
