"""The criteria that are computed exactly as defined: error, dependency, entropy and fuzzy."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.neighbors.points import Points
from roughkit.reduction.correlation import Correlation
from roughkit.reduction.search import Criterion, Reduct, greedy_reduct
from roughkit.reduction.subsample import Subsample

Measure = Callable[[Floats, Floats, Bools], Array]

MEASURES: dict[str, Measure] = {
    "error": lambda own, others, wins: ~wins,
    "dependency": lambda own, others, wins: others > 0,
    "entropy": lambda own, others, wins: np.log1p(others / own),
}
"""A row's loss from its neighbourhood: the weight of its own class and of the others, and
whether its own outweighs each of those."""

TIE = 1e-12
"""Weighted votes that differ by less than this share are tied."""

_CELLS_A_CALL = 1_000_000
_STAND_IN_CORRELATION = 0.8


class ExactCriterion(Criterion):
    """A mean over the rows, which the search lowers until it is no higher than on all columns."""

    tolerance = 1e-11

    def __init__(self, sample: Subsample, everything: Ints) -> None:
        self._sample, self._everything = sample, everything
        self._chosen: list[int] = []
        self._alone = np.full(everything.max() + 1, np.nan)

    @abstractmethod
    def losses(self, columns: Sequence[int], candidates: Ints) -> Floats:
        """Return the loss of any `columns` together with each candidate in turn."""

    @abstractmethod
    def _empty_loss(self) -> float: ...

    def loss(self, columns: Sequence[int]) -> float:
        if not len(columns):
            return self._empty_loss()
        return float(self.losses(columns[:-1], np.array(columns[-1:]))[0])

    def losses_with(self, candidates: Ints) -> Floats:
        if not self._chosen and not np.isnan(self._alone[candidates]).any():
            return self._alone[candidates]
        step = max(_CELLS_A_CALL // len(self._sample.labels), 1)
        batches = [candidates[at : at + step] for at in range(0, len(candidates), step)]
        losses = np.concatenate([self.losses(self._chosen, batch) for batch in batches])
        # Sums that are equal but for the order of their terms must tie.
        return np.where(losses <= losses.min() + self.tolerance, losses.min(), losses)

    def gains_alone(self, n_columns: int) -> Floats:
        """Return the fall that each column brings by itself. Call this before the search."""
        self._alone = np.full(n_columns, np.nan)
        self._alone[self._everything] = self.losses_with(self._everything)
        return np.fmax(self._empty_loss() - self._alone, 0)

    def add(self, column: int) -> None:
        self._chosen.append(column)

    def is_too_high(self, loss: float) -> bool:
        return loss > self._loss_on_all + self.tolerance

    @cached_property
    def _loss_on_all(self) -> float:
        return self.loss(self._everything.tolist())


def exact_reduct(
    criterion: ExactCriterion,
    points: Points,
    candidates: Ints,
    keep: Sequence[int],
    max_features: int | None,
) -> tuple[Reduct, Floats, list[Ints]]:
    """Return the reduct, every column's score alone, and each kept column's stand-ins."""
    gains = criterion.gains_alone(len(points.values))
    reduct = greedy_reduct(criterion, candidates, keep=keep, max_features=max_features)
    correlation = Correlation(points, np.arange(len(gains)))
    dropped, stand_ins = np.setdiff1d(candidates, reduct.columns), []
    for column in reduct.columns:
        able = correlation.nearest(column, dropped, _STAND_IN_CORRELATION)
        if len(able):
            losses = criterion.losses([other for other in reduct.columns if other != column], able)
            order = np.argsort(losses, kind="stable")
            able = able[order[losses[order] <= reduct.loss + criterion.tolerance]]
        stand_ins.append(able)
    return reduct, gains / (reduct.empty_loss or 1), stand_ins


def blind_losses(measure: Measure, prior: Floats) -> Floats:
    """Return the loss of each class's rows when every row is their neighbour."""
    is_top = prior * (1 + TIE) >= prior.max()
    return measure(prior, prior.sum() - prior, is_top & (is_top.sum() == 1)).astype(np.float64)
