"""Rows laid out for the distance kernels."""

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.neighbors.kernels import distances
from roughkit.neighbors.points import Points
from roughkit.runtime.lanes import LANES, aligned
from roughkit.runtime.threads import run_each

POWERS = {
    "manhattan": distances.MANHATTAN,
    "euclidean": distances.EUCLIDEAN,
    "chebyshev": distances.CHEBYSHEV,
    "rbf": distances.EUCLIDEAN,
}
METRICS = tuple(POWERS)

_OWN_AND_EARLIER = np.tri(LANES, dtype=bool)


def as_tiles(values: Floats) -> Floats:
    """Return columns × rows as tiles × columns × lanes. The last row fills up the last tile."""
    n_columns, n_rows = values.shape
    whole, rest = divmod(n_rows, LANES)
    tiles = aligned(whole + bool(rest), n_columns, dtype=values.dtype)
    tiles[:whole] = values[:, : whole * LANES].reshape(n_columns, whole, LANES).swapaxes(0, 1)
    if rest:
        tiles[whole, :, :rest], tiles[whole, :, rest:] = values[:, -rest:], values[:, -1:]
    return tiles


def tiles_in_order(values: Floats, order: Ints, n_jobs: int | None) -> Floats:
    """Return `as_tiles` of the rows in `order`, gathered a column at a time."""
    if len(order) < 10_000:
        return as_tiles(values.take(order, axis=1))
    padded = np.pad(order, (0, -len(order) % LANES), "edge").reshape(-1, LANES)
    tiles = aligned(len(padded), len(values), dtype=values.dtype)

    def gather(column: int) -> None:
        tiles[:, column] = values[column].take(padded)

    run_each(gather, range(len(values)), n_jobs)
    return tiles


def as_distances(totals: Floats, metric: str, sigma: float = 1.0) -> Floats:
    """Finish the kernels' totals, which are sums of squares for two of the metrics."""
    if metric == "rbf":
        return np.sqrt(-2 * np.expm1(totals / (-2 * sigma**2)))
    return np.sqrt(totals) if metric == "euclidean" else totals


def mean_distance(points: Points, metric: str, sigma: float) -> float:
    """Return the mean distance over the pairs of distinct rows, 0 if there is none."""
    n_rows, total = points.n_rows, 0.0
    if n_rows < 2:
        return total
    tiles, rows = as_tiles(points.values), points.as_queries()
    for start in range(0, n_rows, LANES):
        some, later = rows[start : start + LANES], tiles[start // LANES :]
        out = np.empty((len(some), len(later) * LANES))
        distances.all_totals(later, points.caps, points.gaps, POWERS[metric], some, out)
        out[:, :LANES][_OWN_AND_EARLIER[: len(some)]] = 0
        total += as_distances(out[:, : n_rows - start], metric, sigma).sum()
    return total / (n_rows * (n_rows - 1) / 2)
