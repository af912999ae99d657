"""Rows as every distance sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils import check_random_state

from roughkit.arrays import Bools, Floats, Ints
from roughkit.table import Table

_SORTED_CELLS = 100_000
_FARTHEST_VALUE = 1e15


@dataclass(frozen=True)
class Points:
    """Scaled rows, and what two values of a column differ by.

    `values[j]` is column j, with NaN where missing. Two values differ by min(|a − b|, `caps[j]`),
    or by `gaps[j]` if either is missing. A cap is infinite for numbers; for categories, whose
    codes lie at least a cap apart, it is what any two unequal ones differ by.
    """

    values: Floats
    caps: Floats
    gaps: Floats

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    @property
    def nominal(self) -> Bools:
        return np.isfinite(self.caps)

    def as_queries(self) -> Floats:
        """Return the values as contiguous rows × columns of float64."""
        return np.ascontiguousarray(self.values.T, np.float64)

    def select(self, columns: Ints | list[int]) -> Self:
        return type(self)(self.values[columns], self.caps[columns], self.gaps[columns])

    def take(self, rows: Ints) -> Self:
        """Return those rows. The gaps stay those of the whole table."""
        return type(self)(self.values.take(rows, axis=1), self.caps, self.gaps)

    def weighted(self, weights: Floats) -> Self:
        """Return, in float32, the points whose differences are these times a weight a column."""
        # Codes go twice as far apart, so that rounding cannot bring two within the cap.
        stretch = np.where(self.nominal, 2 * weights, weights)
        parts = (self.values, stretch[:, None]), (self.caps, weights), (self.gaps, weights)
        return type(self)(*(np.multiply(*part, dtype=np.float32) for part in parts))

    def differences(self, first: Ints, second: Ints) -> Floats:
        """Return, for each column, the differences within those pairs of rows."""
        differences = self.values.take(first, axis=1) - self.values.take(second, axis=1)
        np.minimum(np.abs(differences, out=differences), self.caps[:, None], out=differences)
        np.copyto(differences, self.gaps[:, None], where=np.isnan(differences))
        return differences


def sample_rows(n_rows: int, at_most: int, random_state: object) -> Ints:
    """Return every row, or a random `at_most` of them, in order."""
    if n_rows <= at_most:
        return np.arange(n_rows)
    return np.sort(check_random_state(random_state).permutation(n_rows)[:at_most])


def class_rows(labels: Ints) -> list[Ints]:
    """Return the rows of each class, in order."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def range_scaled(table: Table) -> Floats:
    """Return the values under the papers' scaling, short of where float32 squares overflow."""
    with np.errstate(over="ignore"):
        return table.scaled().clip(-_FARTHEST_VALUE, _FARTHEST_VALUE)


def range_points(table: Table) -> Points:
    """Return training rows as the papers see them: scaled by range, every category unordered."""
    return as_points(table.scaled(), table.schema.nominal)


def as_points(values: Floats, nominal: Bools) -> Points:
    step = max(_SORTED_CELLS // values.shape[1], 1)
    gaps = [
        _mean_differences(values[start : start + step], nominal[start : start + step])
        for start in range(0, len(values), step)
    ]
    return Points(values, np.where(nominal, 1.0, np.inf), np.concatenate(gaps))


def _mean_differences(values: Floats, nominal: Bools) -> Floats:
    """Return each column's mean difference over the pairs of distinct rows that have it."""
    n_known = np.count_nonzero(values == values, axis=1)
    steps = np.diff(np.sort(values, axis=1), axis=1)
    steps[np.isnan(steps)] = 0
    below = np.arange(1.0, values.shape[1])
    # A step between neighbours in sorted order counts once for each pair that straddles it.
    totals = (steps * below * (n_known[:, None] - below)).sum(axis=1)
    for at in np.flatnonzero(nominal):
        sizes = np.diff(np.flatnonzero(steps[at]), prepend=-1, append=n_known[at] - 1)
        totals[at] = (sizes * (n_known[at] - sizes)).sum() / 2
    return totals / np.maximum(n_known * (n_known - 1) / 2, 1)
