"""Disjoint intervals with class counts, for many columns at once."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from roughkit.arrays import Array, Bools, Floats, Ints, check_stretches, offsets_of
from roughkit.discretize.kernels import histograms


class Cells(msgspec.Struct, frozen=True, eq=False):
    """Each column's closed intervals in rising order, their ends being values really seen.

    Column j has the cells from `offsets[j]` to `offsets[j + 1]`. Cell i reaches from `low[i]` to
    `high[i]`, and has the `labels` and `counts` from `entries[i]` to `entries[i + 1]`. The counts
    are sparse, so that memory does not grow with rows times classes.
    """

    offsets: Array
    low: Array
    high: Array
    entries: Array
    labels: Array
    counts: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return the columns of all the parts, side by side."""
        return cls(
            offsets_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.low for part in parts]),
            np.concatenate([part.high for part in parts]),
            offsets_of(np.concatenate([part.entries[1:] - part.entries[:-1] for part in parts])),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.counts for part in parts]),
        )

    @property
    def packed(self) -> histograms.Packed:
        return astuple(self)

    @property
    def sizes(self) -> Ints:
        """How many cells each column has."""
        return self.offsets[1:] - self.offsets[:-1]

    def firsts(self) -> Bools:
        """Return a new mask of the cells that begin a column."""
        firsts = np.zeros(len(self.low) + 1, dtype=bool)
        firsts[self.offsets] = True
        return firsts[:-1]

    def spans(self) -> Floats:
        """Return the range of each column, 0 for an empty one."""
        spans, used = np.zeros(len(self.offsets) - 1), self.sizes > 0
        spans[used] = self.high[self.offsets[1:][used] - 1] - self.low[self.offsets[:-1][used]]
        return spans

    def columns(self, start: int, stop: int) -> Self:
        offsets = self.offsets[start : stop + 1]
        cells, entries = slice(offsets[0], offsets[-1]), self.entries[offsets[0] : offsets[-1] + 1]
        held = slice(entries[0], entries[-1])
        bounds, contents = (
            (self.low[cells], self.high[cells]),
            (self.labels[held], self.counts[held]),
        )
        return type(self)(offsets - offsets[0], *bounds, entries - entries[0], *contents)

    def pooled(self, starts: Bools, n_classes: int) -> Self:
        """Return one cell for each stretch of cells. Every column's first must be in `starts`."""
        limits = np.append(starts.nonzero()[0], len(starts))
        contents = histograms.pool_counts(self.entries[limits], self.labels, self.counts, n_classes)
        bounds = self.low[limits[:-1]], self.high[limits[1:] - 1]
        return type(self)(limits.searchsorted(self.offsets), *bounds, *contents)

    def kept(self, mask: Bools) -> Self:
        n_entries = self.entries[1:] - self.entries[:-1]
        held = mask.repeat(n_entries)
        return type(self)(
            offsets_of(mask)[self.offsets],
            self.low[mask],
            self.high[mask],
            offsets_of(n_entries[mask]),
            self.labels[held],
            self.counts[held],
        )

    def recounted(self, codes: Ints, factor: float) -> Self:
        """Return the cells with class c renumbered `codes[c]`, and the counts scaled."""
        return replace(self, labels=codes[self.labels], counts=self.counts * factor)

    def dense(self, n_classes: int) -> Floats:
        """Return the counts, cells by classes."""
        cells = np.arange(len(self.low)).repeat(self.entries[1:] - self.entries[:-1])
        flat = np.bincount(cells * n_classes + self.labels, self.counts, len(self.low) * n_classes)
        return flat.astype(np.float64, copy=False).reshape(-1, n_classes)

    def check(self, n_columns: int, n_classes: int) -> None:
        check_stretches(self.offsets, n_columns, (self.low, np.float64), (self.high, np.float64))
        contents = (self.labels, np.int64), (self.counts, np.float64)
        check_stretches(self.entries, len(self.low), *contents)
        if self.labels.view(np.uint64).max(initial=0) >= n_classes:
            raise ValueError("a count belongs to no class")
        is_rising = (self.high[:-1] < self.low[1:]) | self.firsts()[1:]
        if not (is_rising.all() and (self.low <= self.high).all()):
            raise ValueError("the intervals are out of order")
