"""Fuzzy-rough nearest neighbours, with ordered weighted averages."""

from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import check_number
from roughkit.model.explanation import Explanation, Reason
from roughkit.model.probabilities import vote_shares
from roughkit.neighbors.base import NeighborClassifier
from roughkit.neighbors.index import Index
from roughkit.neighbors.points import class_rows
from roughkit.neighbors.space import range_space
from roughkit.neighbors.voting import with_ties
from roughkit.runtime.threads import thread_count

_EXPLAINED = "A score starts at 0.5. Rows of the class raise it, and the nearest others lower it."


class Memberships(NamedTuple):
    """How surely, and how possibly, each row belongs to each class: rows × classes in [0, 1]."""

    lower: Floats
    upper: Floats


class FuzzyRoughClassifier(NeighborClassifier):
    """Classify a row by its memberships in each class's fuzzy-rough approximations.

    The similarity of two rows is 1 − their mean difference over the columns, and at least 0. The
    upper membership in a class is a weighted mean of the k greatest similarities to its rows; the
    lower one, of the k least dissimilarities to all other rows. The weights fall linearly from
    the nearest. A class's score is the mean of the two, and `predict_proba` normalises the scores.

    Parameters
    ----------
    n_neighbors : int
        k. Where there are fewer rows to take, the weights fall over those. With 1 these are the
        strict approximations, by minimum and maximum.
    categorical_features : names, indices, a mask or None
        The nominal columns; by default text, categorical and boolean ones.
    n_jobs : int or None
        Threads; None for all cores. The result does not depend on it.

    Attributes
    ----------
    training_values_, training_labels_ : ndarray
        Every training row, encoded. A saved model holds them too.

    Notes
    -----
    Numbers are scaled by their training range. Where either value is missing, two rows differ by
    the column's mean difference in training. A row so far out that it resembles none scores 0.5
    everywhere, and gets the first class. On complete numeric tables the defaults give the
    memberships of fuzzy-rough-learn's `FRNN()`.

    References
    ----------
    Jensen and Cornelis (2008), "A new approach to fuzzy-rough nearest neighbour classification".
    The weighted form is that of Lenz, Peralta and Cornelis.
    """

    def __init__(
        self, n_neighbors: int = 20, *, categorical_features: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows, class by class."""
        self._check_parameters()
        table, self.training_labels_, *_ = self._learn(X, y)
        self.training_values_, self.space_ = table.values, range_space(table)
        self._prepare()
        return self

    def _check_parameters(self) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        thread_count(self.n_jobs)

    def _prepare(self) -> None:
        self._check_parameters()
        points = self._training_points()
        self._k = min(int(self.n_neighbors), points.n_rows)
        self._rows = class_rows(self.training_labels_)
        self._indexes = [
            Index(points.take(rows), "manhattan", n_jobs=self.n_jobs) for rows in self._rows
        ]
        # A query's candidates are the nearest rows of each class in turn, nearest first.
        sizes = np.minimum(np.bincount(self.training_labels_), self._k)
        self._owners = np.arange(len(sizes)).repeat(sizes)
        self._firsts = sizes.cumsum() - sizes
        places = np.arange(sizes.sum()) - self._firsts[self._owners]
        self._own_weights = _falling(places, sizes[self._owners])
        self._n_rivals = np.minimum(sizes.sum() - sizes, self._k)

    def _seconds(self, queries: Floats) -> float:
        return sum(index.seconds(len(queries), self._k) for index in self._indexes)

    def _similarities(self, totals: Floats) -> Floats:
        return np.maximum(1 - totals / self.n_features_in_, 0)

    def _memberships(self, queries: Floats) -> Memberships:
        totals = np.hstack([np.sort(index.nearest(queries, self._k)[0]) for index in self._indexes])
        upper = np.add.reduceat(
            self._similarities(totals) * self._own_weights, self._firsts, axis=1
        )
        # At most k of the nearest 2k are of any one class, so they hold its k nearest rivals.
        nearest = np.argsort(totals, axis=1)[:, : 2 * self._k]
        similarities = self._similarities(np.take_along_axis(totals, nearest, axis=1))
        owners, lower = self._owners[nearest], np.empty_like(upper)
        for label, n_rivals in enumerate(self._n_rivals.tolist()):
            is_rival = owners != label
            rivals = similarities[is_rival & (is_rival.cumsum(axis=1) <= n_rivals)]
            weighted = rivals.reshape(len(queries), -1) * _falling(np.arange(n_rivals), n_rivals)
            lower[:, label] = 1 - weighted.sum(axis=1)
        return Memberships(lower.clip(0, 1), upper.clip(0, 1))

    def memberships(self, X: Any) -> Memberships:
        """Return the `lower` and `upper` memberships, with classes in `classes_` order."""
        queries = self._queries(X)
        blocks = self._in_blocks(self._memberships, queries, self._seconds(queries))
        return Memberships(*map(np.vstack, zip(*blocks, strict=True)))

    def lower_membership(self, X: Any) -> Floats:
        """Return how unlike each row is to the rows outside each class."""
        return self.memberships(X).lower

    def upper_membership(self, X: Any) -> Floats:
        """Return how like each row is to the rows of each class."""
        return self.memberships(X).upper

    def predict_proba(self, X: Any) -> Floats:
        """Return the means of the two memberships, normalised; they lie close together."""
        return _probabilities(self.memberships(X))

    def explain(self, X: Any) -> list[Explanation]:
        """Return for each row the training rows that raised and lowered its label's score."""
        queries = self._queries(X)
        blocks = self._in_blocks(self._explain, queries, self._seconds(queries))
        return [explanation for block in blocks for explanation in block]

    def _explain(self, queries: Floats) -> list[Explanation]:
        found = [index.nearest(queries, self._k) for index in self._indexes]
        totals = np.hstack([part[0] for part in found])
        rows = np.hstack([own[part[1]] for own, part in zip(self._rows, found, strict=True)])
        probabilities = _probabilities(self._memberships(queries))
        classes, explanations = self.classes_.tolist(), []
        for at, order in enumerate(np.lexsort((rows, totals))):
            winner, reasons = probabilities[at].argmax(), []
            is_own = self._owners[order] == winner
            for sign, side in (0.5, order[is_own]), (-0.5, order[~is_own][: self._k]):
                weights = sign * _falling(np.arange(len(side)), len(side))
                weights *= self._similarities(totals[at, side])
                means = totals[at, side] / self.n_features_in_
                fields = zip(weights.tolist(), rows[at, side].tolist(), means.tolist(), strict=True)
                reasons += [Reason(classes[winner], w, row=r, distance=d) for w, r, d in fields]
            confidence = float(probabilities[at, winner])
            explanations.append(Explanation(classes[winner], confidence, (*reasons,), _EXPLAINED))
        return explanations


def _falling(places: Ints, length: Ints | int) -> Floats:
    """Return the weights at those places in a list that falls linearly and sums to 1."""
    return 2 * (length - places) / (length * (length + 1))


def _probabilities(memberships: Memberships) -> Floats:
    return vote_shares(with_ties(memberships.lower + memberships.upper))
