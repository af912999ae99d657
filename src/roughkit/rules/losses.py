"""What the rule search and its teacher minimise. They see only gradients and Hessians."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from roughkit.arrays import Floats

_LARGEST_EXPONENT = 60.0  # its exponential, times a row's weight, still fits a float32


class Loss(ABC):
    """A loss of `scores`, given `targets`. The first axis of each lists them, the last the rows.

    Targets are sums over the rows that were merged into one, so they can be added and scaled.
    What they sum is the loss's own matter. With one score, a rule's weight has either sign. With
    several it is positive.
    """

    @abstractmethod
    def prior(self, targets: Floats) -> Floats:
        """Return the constant scores that fit best."""

    @abstractmethod
    def evaluate(self, scores: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each row's loss, and its negative gradient and Hessian by each score."""

    @abstractmethod
    def sample_weight(self, targets: Floats) -> Floats:
        """Return the weight of each row."""

    @abstractmethod
    def expected(self, scores: Floats) -> Floats:
        """Return the targets that the scores expect of a row of weight 1."""

    def each_score(self, scores: Floats, targets: Floats) -> Iterator[tuple[Floats, Floats | None]]:
        """Yield for each score the targets and offset under which it is this loss's only one.

        The caller may change that score in place before it asks for the next.
        """
        yield targets, None

    def value(self, scores: Floats, targets: Floats) -> float:
        return float(self.evaluate(scores, targets)[0].sum(dtype=np.float64))


class LogLoss(Loss):
    """`targets[c]` is the weight of class c. Two classes have one score, the second's log-odds."""

    def prior(self, targets: Floats) -> Floats:
        sizes = targets.sum(axis=1, dtype=np.float64)
        logs = np.log(sizes + 1e-9 * sizes.sum())
        return logs[1:] - logs[0] if len(logs) == 2 else logs

    def evaluate(self, scores: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
        if len(scores) > 1:
            shares = self.expected(scores)
            expected = shares * targets.sum(axis=0)
            losses = -(targets * np.log(shares)).sum(axis=0)
            return losses, targets - expected, expected * (1 - shares)
        others, own = targets[:1], targets[1:]
        odds = np.exp(np.minimum(np.maximum(scores, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
        rest = 1 / (1 + odds)
        share = odds * rest
        losses = -(own * np.log(share) + others * np.log(rest))
        return losses[0], own * rest - others * share, (own + others) * share * rest

    def sample_weight(self, targets: Floats) -> Floats:
        return targets.sum(axis=0)

    def expected(self, scores: Floats) -> Floats:
        if len(scores) == 1:
            scores = np.concatenate([np.zeros_like(scores), scores])
        odds = np.exp(np.maximum(scores - scores.max(axis=0), -_LARGEST_EXPONENT))
        return odds / odds.sum(axis=0)

    def each_score(self, scores: Floats, targets: Floats) -> Iterator[tuple[Floats, Floats | None]]:
        if len(scores) == 1:
            yield targets, None
            return
        weights, totals = targets.sum(axis=0), np.exp(scores, dtype=np.float64).sum(axis=0)
        for own, target in zip(scores, targets, strict=True):
            rest = np.maximum(totals - np.exp(own, dtype=np.float64), 1e-13 * totals)
            pair = np.array([np.maximum(weights - target, 0), target])
            yield pair, -np.log(rest).astype(scores.dtype)
            totals = rest + np.exp(own, dtype=np.float64)
