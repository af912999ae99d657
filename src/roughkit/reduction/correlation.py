"""Which columns part the rows in the same way, whatever their kinds and units."""

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.neighbors.points import Points
from roughkit.reduction import constants


class Correlation:
    """The correlation between two columns' differences, over random pairs of rows.

    It is 1 for a copy, also one that is negated, rescaled or has its categories renamed, and
    near 0 for independent columns. `points` holds the table's ascending `columns`.
    """

    def __init__(self, points: Points, columns: Ints) -> None:
        n_pairs = np.clip(points.n_rows, constants.MIN_PAIRS, constants.MAX_PAIRS)
        # Each row is in a pair, if there is room, so that a rare value is seen.
        first = np.arange(n_pairs) * points.n_rows // n_pairs
        second = np.random.default_rng(0).integers(points.n_rows, size=n_pairs)
        # A column that is constant but for its missing values differs in those.
        points = Points(points.values, points.caps, np.where(points.gaps > 0, points.gaps, 1.0))
        differences = points.differences(first, second).astype(np.float32)
        differences -= differences.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", differences, differences))
        self._directions = differences / np.maximum(lengths, 1e-12)[:, None]
        self._columns = columns

    def between(self, column: int, others: Ints) -> Floats:
        own = self._directions[self._columns.searchsorted(column)]
        return np.einsum("ij,j->i", self._directions, own)[self._columns.searchsorted(others)]

    def nearest(self, column: int, others: Ints, least: float) -> Ints:
        """Return the few `others` that are most alike, with a correlation of `least` or more."""
        correlation = self.between(column, others).round(4)
        order = np.argsort(-correlation, kind="stable")[: constants.MAX_STAND_INS]
        return others[order[correlation[order] >= least]]
