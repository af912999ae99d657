"""The defaults' scaling, under which no outlier can erase a column."""

import msgspec
import numpy as np

from roughkit.arrays import Floats
from roughkit.table.schema import UNSEEN, Table

_TAIL = np.array([0, 1 / 1024, 1 / 128])
_QUANTILES = np.concatenate([_TAIL, np.arange(1, 16) / 16, 1 - _TAIL[::-1]])
_TAIL_STEP = 0.1
_SAMPLED_ROWS = 20_000
_RANK_SHARE = 0.5
_CACHED_CELLS = 16_384
_GRID = 2.0**20


class Scaling(msgspec.Struct, frozen=True):
    """A rising, piecewise linear map onto [0, 1] for each column that has an order.

    Row j of `knots` holds training values of the j-th such column, and `levels` their images.
    """

    knots: np.ndarray
    levels: np.ndarray

    def apply(self, table: Table) -> Floats:
        """Return the table's values, scaled. Unordered categories keep their codes.

        An unseen level of an ordered category has no place in the order, and becomes a missing
        value.
        """
        scaled, schema = table.values.copy(), table.schema
        for at in np.flatnonzero(schema.ordered & schema.nominal):
            scaled[at, scaled[at] == UNSEEN] = np.nan
        positions, width = np.flatnonzero(schema.ordered), max(_CACHED_CELLS // table.n_rows, 1)
        for first in range(0, len(positions), width):
            some = slice(first, first + width)
            for start in range(0, table.n_rows, _CACHED_CELLS):
                block = positions[some], slice(start, start + _CACHED_CELLS)
                scaled[block] = _interpolated(scaled[block], self.knots[some], self.levels[some])
        return scaled


def _interpolated(values: Floats, knots: Floats, levels: Floats) -> Floats:
    """Do `np.interp` for many columns at once: a call a column is slow on a wide table."""
    values = np.minimum(np.maximum(values, knots[:, :1]), knots[:, -1:])
    passed = (values >= knots.T[1:-1, :, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    left = passed + np.arange(0, knots.size, knots.shape[1])[:, None]
    start, level = knots.take(left), levels.take(left)
    left += 1
    along = (values - start) / np.maximum(knots.take(left) - start, 5e-324)
    return snapped(level + along * (levels.take(left) - level))


def snapped(values: Floats) -> Floats:
    """Round to a fine grid, which wipes out the rounding errors of a change of unit."""
    return np.rint(values * _GRID) / _GRID


def learn_scaling(table: Table) -> Scaling:
    """Fit the mean of two maps: a value's rank, and its place between two outlier fences.

    Ranks spread out a skewed column; the linear part keeps the gaps between clusters.
    """
    values = table.values[table.schema.ordered]
    ends = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    if table.n_rows > _SAMPLED_ROWS:
        values = values[:, np.random.default_rng(0).integers(table.n_rows, size=_SAMPLED_ROWS)]
    values.sort(axis=1)
    last = np.maximum(np.count_nonzero(values == values, axis=1) - 1, 0)[:, None]
    knots = np.take_along_axis(values, np.rint(last * _QUANTILES).astype(np.intp), axis=1)
    knots[:, 0], knots[:, -1] = ends
    knots = np.nan_to_num(np.fmax.accumulate(knots, axis=1))

    lower, upper = knots[:, len(_TAIL), None], knots[:, -len(_TAIL) - 1, None]
    # The few other values of a nearly constant column are all that it has.
    reach = np.where(upper > lower, upper - lower, np.inf)
    linear = knots.clip(lower - reach, upper + reach)
    steps = np.ones(len(_QUANTILES))
    steps[: len(_TAIL)] = steps[-len(_TAIL) :] = _TAIL_STEP
    ranks = np.zeros_like(knots)
    for step, knot in zip(steps, knots.T, strict=True):
        ranks += step * np.sign(knots - knot[:, None])
    return Scaling(knots, _RANK_SHARE * _unit(ranks) + (1 - _RANK_SHARE) * _unit(linear))


def _unit(rising: Floats) -> Floats:
    above = rising - rising[:, :1]
    return above / np.where(above[:, -1:] > 0, above[:, -1:], 1)
