"""A prior for each class and a weight for each set of rows, fitted to the log-loss."""

from collections.abc import Callable

import numpy as np

from roughkit.arrays import Array, Bits, Floats, Ints
from roughkit.rules.kernels.logistic import covered_sum, descend, penalty, shift


def _doubled(array: Array) -> Array:
    return np.concatenate([array, np.zeros_like(array)])


class Evidence:
    """The weights, with the scores that they give to rows whose class masses are `targets`.

    Each weight has a slot. The first slots hold the priors, one a class, and cover all rows.
    """

    def __init__(self, targets: Floats) -> None:
        self.n_classes, n_rows = targets.shape
        self.targets = np.zeros((self.n_classes, n_rows + -n_rows % 64))
        self.targets[:, :n_rows] = targets
        self.mass = self.targets.sum(axis=0)
        # A class of no weight keeps a finite prior.
        self.observed: Floats = np.maximum(targets.sum(axis=1), 1e-9 * self.mass.sum())
        self.weights: Floats = np.log(self.observed / self.observed.sum())
        self.labels: Ints = np.arange(self.n_classes)
        self.covers: Bits = np.full((self.n_classes, len(self.mass) // 64), ~np.uint64(0))
        self.odds = np.repeat(np.exp(self.weights)[:, None], len(self.mass), axis=1)
        self.totals = np.ones(len(self.mass))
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
        self.observed[slot] = covered_sum(self.targets[label], cover)
        self.set_weight(slot, weight)
        return slot

    def release(self, slot: int) -> None:
        """Let `add` use a slot again. Its weight must be 0 by then."""
        self._free_slots.append(slot)

    def set_weight(self, slot: int, weight: float) -> None:
        if weight != self.weights[slot]:
            own = self.odds[self.labels[slot]]
            shift(own, self.totals, self.covers[slot], weight - self.weights[slot])
            self.weights[slot] = weight

    def refit(self, slots: Ints, sweeps: int, enough: float) -> None:
        """Improve those weights until a sweep over them lowers the loss by less than `enough`."""
        state = (self.odds, self.totals, self.mass, self.covers, self.labels, self.observed)
        descend(*state, self.weights, slots, sweeps, enough)

    def refit_all(self, slots: list[int], sweeps: int, enough: float) -> None:
        """Refit the priors and those weights, from totals free of gathered rounding errors."""
        self.odds.sum(axis=0, out=self.totals)
        self.refit(np.array([*range(self.n_classes), *slots]), sweeps, enough)

    def snapshot(self, classes: slice) -> Callable[[], None]:
        """Return a function that undoes all later changes, if they touch only those classes."""
        odds, totals, weights = self.odds[classes].copy(), self.totals.copy(), self.weights.copy()

        def restore() -> None:
            self.odds[classes], self.totals = odds, totals
            self.weights[: len(weights)], self.weights[len(weights) :] = weights, 0.0

        return restore

    def errors(self) -> float:
        """Return the mass of the rows whose class does not score highest."""
        correct = np.take_along_axis(self.targets, self.odds.argmax(axis=0)[None], axis=0)
        return float(self.mass.sum() - correct.sum())

    def loss(self) -> float:
        """Return the log-loss plus the penalty on the rules' weights."""
        partition = np.einsum("i,i", self.mass, np.log(self.totals))
        fit = partition - self.weights @ self.observed
        return float(fit + penalty(self.weights[self.n_classes :]))
