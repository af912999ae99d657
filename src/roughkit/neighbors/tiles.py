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

_CELLS_A_CALL = 200_000
_OWN_AND_EARLIER = np.tri(LANES, dtype=bool)


def as_tiles(values: Floats, order: Ints, n_jobs: int | None = 1) -> Floats:
    """Return the rows in `order` as tiles × columns × lanes. The last fills up the last tile."""
    padded = order.take(np.arange(len(order) + -len(order) % LANES), mode="clip").reshape(-1, LANES)
    tiles = aligned(len(padded), len(values), dtype=values.dtype)
    step = _CELLS_A_CALL // padded.size + 1

    def gather(start: int) -> None:
        some = slice(start, start + step)
        tiles[:, some] = values[some].take(padded, axis=1).swapaxes(0, 1)

    run_each(gather, range(0, len(values), step), n_jobs)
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
    tiles, rows = as_tiles(points.values, np.arange(n_rows)), points.as_queries()
    for start in range(0, n_rows, LANES):
        some, later = rows[start : start + LANES], tiles[start // LANES :]
        out = np.empty((len(some), len(later) * LANES))
        distances.all_totals(later, points.caps, points.gaps, POWERS[metric], some, out)
        out[:, :LANES][_OWN_AND_EARLIER[: len(some)]] = 0
        total += as_distances(out[:, : n_rows - start], metric, sigma).sum()
    return total / (n_rows * (n_rows - 1) / 2)
