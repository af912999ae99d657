"""What the rule search minimises: a loss that follows the rows' scores and gives its gradients."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from roughkit.arrays import Bits, Floats, Ints
from roughkit.rules import constants
from roughkit.rules.kernels import logistic
from roughkit.rules.kernels.logistic import covered_sum

RIDGE = (constants.RIDGE, constants.RIDGE_KNEE)


class Loss(ABC):
    """A loss on rows that have one score for each label. The scores start at `prior`.

    A rule adds a positive weight to one label's score. A label is a class, or a direction of a
    numeric outcome. `targets` holds sums over the rows that were merged into each of these, whose
    meaning is the loss's own. It is padded to whole words with rows of no weight.
    """

    prior: Floats
    label_sizes: Floats

    def __init__(self, targets: Floats) -> None:
        self.targets = np.pad(targets, ((0, 0), (0, -targets.shape[1] % 64)))

    @abstractmethod
    def gradient_hessian(self, label: int, other_class_penalty: float = 0.0) -> Floats:
        """Return each row's negative gradient and Hessian by that label's score."""

    @abstractmethod
    def shift(self, label: int, cover: Bits, change: float) -> None:
        """Add `change` to that label's score on the rows of `cover`."""

    @abstractmethod
    def value(self) -> float:
        """Return the loss, without the part that `observed` accounts for."""

    @abstractmethod
    def snapshot(self, labels: slice) -> Callable[[], None]:
        """Return a function that puts the scores back, if only those labels' have changed."""

    def observed(self, label: int, cover: Bits) -> float:
        """Return what each unit of weight on those rows takes off `value`, whatever the scores."""
        return 0.0

    def observed_by_priors(self) -> Floats:
        return np.zeros(len(self.prior))

    def is_believable(self, label: int, cover: Bits) -> bool:
        """Say whether a reader would accept that those rows speak for that label."""
        return True

    def refresh(self) -> None:  # noqa: B027
        """Clear the rounding errors that many shifts have gathered."""

    def coordinate_descent(
        self,
        covers: Bits,
        labels: Ints,
        observed: Floats,
        weights: Floats,
        order: Ints,
        sweeps: int,
        enough: float,
    ) -> None:
        """Take damped Newton steps on the weights in `order`, until a sweep gains under `enough`.

        The first weights are the priors. The others are penalised and never negative.
        """
        for _ in range(sweeps):
            gained = 0.0
            for slot in order.tolist():
                label, cover = labels[slot], covers[slot]
                gradient, hessian = (covered_sum(x, cover) for x in self.gradient_hessian(label))
                change, gain = logistic.newton_step(
                    gradient, hessian, weights[slot], slot < len(self.prior), enough, *RIDGE
                )
                self.shift(label, cover, change)
                weights[slot] += change
                gained += gain
            if gained < enough:
                break


class LogLoss(Loss):
    """The log-loss of the softmax of the scores. `targets[c, i]` is row i's weight of class c."""

    def __init__(self, targets: Floats) -> None:
        super().__init__(targets)
        self.sample_weight = self.targets.sum(axis=0)
        # A class of no weight keeps a finite prior.
        self.label_sizes = np.maximum(targets.sum(axis=1), 1e-9 * self.sample_weight.sum())
        self.prior = np.log(self.label_sizes / self.label_sizes.sum())
        self.odds = np.repeat(np.exp(self.prior)[:, None], len(self.sample_weight), axis=1)
        self.totals = np.ones(len(self.sample_weight))

    def gradient_hessian(self, label: int, other_class_penalty: float = 0.0) -> Floats:
        target, both = self.targets[label], np.empty((2, len(self.totals)))
        if other_class_penalty:
            target = target - other_class_penalty * (self.sample_weight - target)
        logistic.gradient_hessian(self.odds[label], self.totals, target, self.sample_weight, both)
        return both

    def shift(self, label: int, cover: Bits, change: float) -> None:
        logistic.shift(self.odds[label], self.totals, cover, change)

    def value(self) -> float:
        return float(np.einsum("i,i", self.sample_weight, np.log(self.totals)))

    def snapshot(self, labels: slice) -> Callable[[], None]:
        odds, totals = self.odds[labels].copy(), self.totals.copy()

        def restore() -> None:
            self.odds[labels], self.totals = odds, totals

        return restore

    def observed(self, label: int, cover: Bits) -> float:
        return float(covered_sum(self.targets[label], cover))

    def observed_by_priors(self) -> Floats:
        return self.label_sizes.copy()

    def is_believable(self, label: int, cover: Bits) -> bool:
        own, size = self.observed(label, cover), self.label_sizes[label]
        others = covered_sum(self.sample_weight, cover) - own
        rest = self.label_sizes.sum() - size
        return bool(own * rest >= constants.LEAST_ODDS_RATIO * others * size)

    def refresh(self) -> None:
        self.odds.sum(axis=0, out=self.totals)

    def coordinate_descent(
        self,
        covers: Bits,
        labels: Ints,
        observed: Floats,
        weights: Floats,
        order: Ints,
        sweeps: int,
        enough: float,
    ) -> None:
        """The same steps in one kernel, which reads only the covered rows."""
        state = (self.odds, self.totals, self.sample_weight, covers, labels, observed, weights)
        logistic.coordinate_descent(*state, order, sweeps, enough, *RIDGE)

    def errors(self) -> float:
        """Return the weight of the rows whose class does not score highest."""
        correct = np.take_along_axis(self.targets, self.odds.argmax(axis=0)[None], axis=0)
        return float(self.sample_weight.sum() - correct.sum())
