"""The edge in each blank, and the bins that the edges make."""

from typing import Self

import msgspec
import numpy as np

from roughkit.arrays import Array, Floats
from roughkit.discretize.cells import Cells, check_stretches, offsets_of
from roughkit.discretize.kernels import histograms
from roughkit.runtime.threads import run_blocks
from roughkit.table import Column, Schema
from roughkit.table.units import format_value, from_number, tidy_threshold


class Edges(msgspec.Struct, frozen=True, eq=False):
    """Column j's edges, rising, are `values[offsets[j] : offsets[j + 1]]`."""

    offsets: Array
    values: Array

    @classmethod
    def between(cls, cores: Cells, schema: Schema, blanks: str = "midpoint") -> Self:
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
        return cls(offsets, edges)

    @classmethod
    def around(cls, cores: Cells) -> Self:
        """Return an edge on each side of every blank, so that the odd bins are the blanks."""
        offsets, upper = _blanks(cores)
        sides = np.nextafter(cores.high[upper - 1], np.inf), cores.low[upper]
        return cls(2 * offsets, np.column_stack(sides).ravel())

    def to_bins(self, values: Floats, schema: Schema, n_jobs: int | None) -> Floats:
        """Overwrite `values`, the columns of `schema` that are not nominal, with their bins."""
        offsets = self.offsets[np.append(~schema.nominal, True)]

        def work(start: int, stop: int) -> None:
            histograms.to_bins(values[start:stop], offsets[start : stop + 1], self.values)

        run_blocks(work, len(values), n_jobs, seconds=values.size * 1e-9)
        return values

    def check(self, schema: Schema) -> None:
        check_stretches(self.offsets, len(schema.columns), (self.values, np.float64))


def bin_labels(column: Column, edges: Floats) -> list[str]:
    """Return each bin as an interval whose ends read back as the very edges."""
    ends = [format_value(from_number(column, edge)) for edge in edges.tolist()]
    starts = ["(-inf", *(f"[{end}" for end in ends)]
    return [f"{start}, {stop})" for start, stop in zip(starts, [*ends, "inf"], strict=True)]


def _blanks(cores: Cells) -> tuple[Array, Array]:
    """Return the offsets of each column's blanks, and the core above each blank."""
    return offsets_of(np.maximum(cores.sizes - 1, 0)), np.flatnonzero(~cores.firsts())


def _without_dust(edges: Floats, magnitudes: Floats) -> Floats:
    """Round to 15 digits, so that the middle of 0.1 and 0.2 is 0.15 and prints so."""
    scale = 10.0 ** np.clip(14 - np.floor(np.log10(magnitudes)), 0, 22)
    return np.where(magnitudes > 1e-9, np.round(edges * scale) / scale, edges)
