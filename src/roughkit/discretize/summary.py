"""One column's bins as a plain record that prints as a table."""

from typing import Any

import msgspec

from roughkit.arrays import Array, Floats
from roughkit.discretize.sketch import Sketch
from roughkit.model.binning import bin_labels
from roughkit.table import Column
from roughkit.table.units import format_value, from_number
from roughkit.text import printable, quoted

Counts = tuple[int | float, ...]
"""Rows by class. They are whole unless rows have weights or are being forgotten."""


class Interval(msgspec.Struct, frozen=True):
    """A bin from `start` (included) to `stop`, None if unbounded, and the core inside it.

    The core reaches from `low` to `high` and holds `counts`. All are in the column's own units.
    """

    label: str
    start: Any
    stop: Any
    low: Any
    high: Any
    counts: Counts


class ColumnTable(msgspec.Struct, frozen=True):
    """A column's intervals, and the rows that are in no core: `noise` and `missing`."""

    column: str
    kind: str
    classes: tuple[Any, ...]
    intervals: tuple[Interval, ...]
    noise: Counts
    missing: Counts

    @property
    def edges(self) -> list[Any]:
        return [interval.start for interval in self.intervals[1:]]

    @property
    def total(self) -> int | float:
        """The rows seen, less those forgotten."""
        in_cores = sum(sum(interval.counts) for interval in self.intervals)
        return in_cores + sum(self.noise) + sum(self.missing)

    def __repr__(self) -> str:
        rows = [
            (one.label, f"{format_value(one.low)} to {format_value(one.high)}", one.counts)
            for one in self.intervals
        ]
        rows += [("noise", "", self.noise)] * any(self.noise) + [("missing", "", self.missing)]
        lines = [[printable(self.column), "core", "rows", *map(quoted, self.classes)]]
        lines += [[name, core, *map(_shown, (sum(counts), *counts))] for name, core, counts in rows]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        pads = [str.ljust] * 2 + [str.rjust] * (len(widths) - 2)
        return "\n".join(
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True))
            for line in lines
        )


def column_table(column: Column, sketch: Sketch, edges: Floats, classes: Array) -> ColumnTable:
    """Return the table for the sketch of a single column."""
    cells, cores = sketch.cells, sketch.cores
    low, high, ends = (
        [from_number(column, value) for value in values.tolist()]
        for values in (cores.low, cores.high, edges)
    )
    counts = map(_counts, cores.dense(len(classes)))
    fields = bin_labels(column, edges), [None, *ends], [*ends, None], low, high, counts
    begun = cores.low.searchsorted(cells.low, side="right")
    noise = cells.kept(begun == cores.high.searchsorted(cells.low)).dense(len(classes))
    return ColumnTable(
        column.name,
        column.kind,
        tuple(classes.tolist()),
        tuple(map(Interval, *fields)),
        _counts(noise.sum(axis=0)),
        _counts(sketch.missing[0]),
    )


def _counts(counts: Floats) -> Counts:
    return tuple(int(count) if count.is_integer() else count for count in counts.tolist())


def _shown(count: float) -> str:
    return f"{count:,}" if isinstance(count, int) else f"{count:,.1f}"
