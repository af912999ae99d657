"""Exact neighbourhoods on a set of columns, with each of several candidates added in turn.

`tiles[t, j]` is column j of tile t, whose rows are of one class. The first `n_shared` of `columns`
are the set and the rest the candidates; `caps`, `gaps` and each of the `queries` follow that order.
Differences and totals are those of `distances`. A total only grows with the columns, so a tile
that is too far on the set is not tried with the candidates.
"""

from typing import Any

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.neighbors.kernels.distances import CHEBYSHEV, EUCLIDEAN, MANHATTAN
from roughkit.runtime.jit import kernel, popcount
from roughkit.runtime.lanes import (
    LANES,
    apart,
    at_most,
    filled,
    greater,
    least,
    lesser,
    load,
    plus,
    times,
)


@kernel(forceinline=True)
def _extended(
    total: Any, cells: Any, value: float, cap: float, gap: float, power: int, is_mixed: bool
) -> Any:
    step = apart(cells, value)
    if is_mixed:
        step = filled(lesser(cap, step), gap)
    if power == EUCLIDEAN:
        return plus(total, times(step, step))
    return greater(total, step) if power == CHEBYSHEV else plus(total, step)


@kernel
def count_within(
    tiles: Floats,
    columns: Ints,
    caps: Floats,
    gaps: Floats,
    is_mixed: bool,
    n_shared: int,
    queries: Floats,
    power: int,
    limit: float,
    sizes: Ints,
    places: Ints,
    first: int,
    last: int,
    counts: Ints,
) -> None:
    """Add to `counts[query, candidate]` the rows of those tiles whose total is within `limit`.

    Tile t has `sizes[t]` rows. A query lies at its entry of `places`, and is not counted.
    """
    for tile in range(first, last):
        cells, rows = tiles[tile], (1 << sizes[tile]) - 1
        for query in range(len(queries)):
            lane = places[query] - tile * LANES
            near = np.uint64(rows ^ (1 << lane) if 0 <= lane < LANES else rows)
            total = plus(0.0, 0.0)
            for at in range(n_shared):
                run, value = load(cells, columns[at]), queries[query, at]
                total = _extended(total, run, value, caps[at], gaps[at], power, is_mixed)
                near &= at_most(total, limit)
                if not near:
                    break
            for slot in range(counts.shape[1] if near else 0):
                at = n_shared + slot
                run, value = load(cells, columns[at]), queries[query, at]
                whole = _extended(total, run, value, caps[at], gaps[at], power, is_mixed)
                counts[query, slot] += popcount(near & at_most(whole, limit))


@kernel
def nearest_strangers(
    tiles: Floats,
    columns: Ints,
    caps: Floats,
    gaps: Floats,
    is_mixed: bool,
    n_shared: int,
    queries: Floats,
    tile_labels: Ints,
    labels: Ints,
    limits: Floats,
    nearest: Floats,
) -> None:
    """Lower `nearest[query, candidate]` to the least Manhattan total to another class's row.

    `limits` holds each query's greatest entry of `nearest`.
    """
    for tile in range(len(tiles)):
        cells = tiles[tile]
        for query in range(len(queries)):
            if labels[query] == tile_labels[tile] or limits[query] == 0:
                continue
            total, limit = plus(0.0, 0.0), 0.0
            for at in range(n_shared):
                run, value = load(cells, columns[at]), queries[query, at]
                total = _extended(total, run, value, caps[at], gaps[at], MANHATTAN, is_mixed)
            if not at_most(total, limits[query]):
                continue
            for slot in range(nearest.shape[1]):
                at = n_shared + slot
                run, value = load(cells, columns[at]), queries[query, at]
                whole = _extended(total, run, value, caps[at], gaps[at], MANHATTAN, is_mixed)
                if at_most(whole, nearest[query, slot]):
                    nearest[query, slot] = least(whole)
                limit = max(limit, nearest[query, slot])
            limits[query] = limit
