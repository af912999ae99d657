"""The edge in each blank."""

import numpy as np

from roughkit.arrays import Array, Floats, offsets_of
from roughkit.discretize.cells import Cells
from roughkit.model.binning import Edges
from roughkit.table import Schema
from roughkit.table.units import tidy_threshold


def edges_between(cores: Cells, schema: Schema, blanks: str = "midpoint") -> Edges:
    """Return an edge for each blank: above the core below it, and not above the next."""
    offsets, upper = _blanks(cores)
    below, above = cores.high[upper - 1], cores.low[upper]
    edges = (below + above) / 2
    if blanks == "weighted":
        lower_width, upper_width = below - cores.low[upper - 1], cores.high[upper] - above
        share = np.full(len(upper), 0.5)
        have_width = (lower_width > 0) & (upper_width > 0)
        np.divide(lower_width, lower_width + upper_width, out=share, where=have_width)
        edges = below + share * (above - below)
    edges = np.clip(edges, np.nextafter(below, np.inf), above)
    rounded = _without_dust(edges, np.maximum(-below, above))
    edges = np.where((below < rounded) & (rounded < above), rounded, edges)
    for position, column in enumerate(schema.columns):
        if column.kind not in ("number", "nominal"):
            for at in range(offsets[position], offsets[position + 1]):
                edges[at] = tidy_threshold(
                    column, edges[at], below[at], above[at], includes="above"
                )
    return Edges(offsets, edges)


def edges_around(cores: Cells) -> Edges:
    """Return an edge on each side of every blank, so that the odd bins are the blanks."""
    offsets, upper = _blanks(cores)
    sides = np.nextafter(cores.high[upper - 1], np.inf), cores.low[upper]
    return Edges(2 * offsets, np.column_stack(sides).ravel())


def _blanks(cores: Cells) -> tuple[Array, Array]:
    """Return the offsets of each column's blanks, and the core above each blank."""
    return offsets_of(np.maximum(cores.sizes - 1, 0)), np.flatnonzero(~cores.firsts())


def _without_dust(edges: Floats, magnitudes: Floats) -> Floats:
    """Round to 15 digits, so that the middle of 0.1 and 0.2 is 0.15 and prints so."""
    scale = 10.0 ** np.clip(14 - np.floor(np.log10(magnitudes)), 0, 22)
    return np.where(magnitudes > 1e-9, np.round(edges * scale) / scale, edges)
