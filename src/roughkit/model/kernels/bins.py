"""Looking up the bins of numbers."""

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.runtime.jit import kernel

_TILE = 1024
_FEW_EDGES = 48


@kernel
def to_bins(values: Floats, offsets: Ints, edges: Floats) -> None:
    """Replace each value by how many of its column's edges it reaches. NaN stays NaN."""
    bins = np.empty(_TILE)
    for column in range(len(values)):
        own = edges[offsets[column] : offsets[column + 1]]
        for first in range(0, values.shape[1], _TILE):
            tile = values[column, first : first + _TILE]
            for row in range(len(tile)):
                bins[row] = 0.0
            if len(own) <= _FEW_EDGES:  # comparing with every edge vectorises; a search does not
                for edge in own:
                    for row in range(len(tile)):
                        bins[row] += 1.0 if tile[row] >= edge else 0.0
            else:
                for row in range(len(tile)):
                    found, left = 0, len(own)
                    while left > 1:
                        found += left // 2 * (own[found + left // 2] <= tile[row])
                        left -= left // 2
                    bins[row] = found + (own[found] <= tile[row])
            for row in range(len(tile)):
                tile[row] = bins[row] if tile[row] == tile[row] else np.nan
