"""The columns whose effects are too small to show among neighbours, but add up to a ranking."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from roughkit.arrays import Floats, Ints
from roughkit.neighbors.additive import AdditiveModel, fit_additive
from roughkit.neighbors.space import scaled_features
from roughkit.neighbors.weights import explained_shares
from roughkit.reduction.search import Criterion, greedy_reduct
from roughkit.reduction.subsample import Subsample
from roughkit.table import Table
from roughkit.table.scaling import learn_scaling


class AdditiveCriterion(Criterion):
    """Minus the log posterior odds that an additive model needs just a set of columns.

    The likelihood is taken as quadratic around the fit to all columns, so nothing is refitted.
    `owners` holds each term's column. A column is not added beside one of which it is a copy.
    """

    def __init__(
        self, model: AdditiveModel, owners: Ints, copies_of: Callable[[int], Ints]
    ) -> None:
        self._hessian, self._owners = model.hessian, owners
        self._gradient = model.hessian @ model.log_odds.loadings[0]
        self._penalties = model.penalties
        self._chosen: list[int] = []
        self._copies_of, self._copies = copies_of, set[int]()
        self.candidates = np.unique(owners)

    def gain(self, columns: Sequence[int]) -> float:
        """Return the log Bayes factor of the model on `columns` over the one on none."""
        used = np.isin(self._owners, columns)
        if not used.any():
            return 0.0
        gradient, factor = self._gradient[used], cho_factor(self._hessian[np.ix_(used, used)])
        occam = np.log(factor[0].diagonal() ** 2 / self._penalties[used]).sum()
        return float(gradient @ cho_solve(factor, gradient) - occam) / 2

    def loss(self, columns: Sequence[int]) -> float:
        # The k-th of p columns pays ln(p / k), as under control of the false discovery rate.
        size = np.count_nonzero(np.isin(self.candidates, columns))
        choice = size * math.log(len(self.candidates)) - math.lgamma(size + 1)
        return choice - self.gain(columns)

    def is_enough(self, loss: float) -> bool:
        return False

    def losses_with(self, candidates: Ints) -> Floats:
        return np.array(
            [
                np.inf if one in self._copies else self.loss([*self._chosen, one])
                for one in candidates
            ]
        )

    def add(self, column: int) -> None:
        self._chosen.append(column)
        self._copies.update(self._copies_of(column).tolist())


def additive_columns(
    table: Table,
    sample: Subsample,
    columns: Ints,
    kept: list[int],
    copies_of: Callable[[int], Ints],
) -> dict[int, float]:
    """Return those of the `columns` that are needed beside `kept`, and each one's gain a row."""
    table = table.select(columns)
    points, owners = scaled_features(table, learn_scaling(table))
    # A column that says nothing alone comes last, but may still be used.
    merits = (explained_shares(points, sample.labels) + 1e-9) * (points.gaps > 0)
    weights = sample.shares * sample.effective_size
    if not (model := fit_additive(points, sample.labels, weights, merits)):
        return {}
    criterion = AdditiveCriterion(model, columns[owners[model.log_odds.columns]], copies_of)
    found = greedy_reduct(criterion, criterion.candidates, keep=kept).columns
    totals = [criterion.gain(found[:size]) for size in range(len(kept), len(found) + 1)]
    gains = np.diff(totals).clip(0) / sample.effective_size
    return dict(zip(found[len(kept) :], gains.tolist(), strict=True))
