"""Error, dependency and entropy where rows are neighbours only if equal: no pairs are compared."""

from collections.abc import Sequence

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.reduction.exact import MEASURES, TIE, ExactCriterion, blind_losses
from roughkit.reduction.subsample import Subsample


class PartitionCriterion(ExactCriterion):
    """A measure of the classes in each block of rows that have equal `codes`.

    With `epsilon`, the search stops within that share of the way from no columns to all.
    """

    def __init__(
        self, sample: Subsample, everything: Ints, codes: Ints, measure: str, epsilon: float = 0.0
    ) -> None:
        super().__init__(sample, everything)
        self._codes, self._measure, self._epsilon = codes, MEASURES[measure], epsilon
        self._widths, self._total = codes.max(axis=1) + 1, sample.weights.sum()
        self._rows: Ints = np.arange(codes.shape[1])
        self._blocks: Ints = np.zeros(codes.shape[1], dtype=np.int64)

    def _empty_loss(self) -> float:
        prior = self._sample.prior
        return float(blind_losses(self._measure, prior) @ prior)

    def is_enough(self, loss: float) -> bool:
        if not self._epsilon:
            return super().is_enough(loss)
        return loss - self._loss_on_all <= self._epsilon * (self._empty_loss() - self._loss_on_all)

    def add(self, column: int) -> None:
        super().add(column)
        self._rows, self._blocks = self._refined(self._rows, self._blocks, [column])

    def _refined(self, rows: Ints, blocks: Ints, columns: Sequence[int]) -> tuple[Ints, Ints]:
        """Split the blocks by `columns`, and drop those of one class, whose loss is 0 for good."""
        pending = list(columns)
        while pending and len(rows):
            room = 2**62 // len(self._sample.labels)
            while pending and (room := room // int(self._widths[pending[0]])):
                blocks = blocks * self._widths[pending[0]] + self._codes[pending.pop(0), rows]
            _, first, blocks = np.unique(blocks, return_index=True, return_inverse=True)
            labels = self._sample.labels[rows]
            is_mixed = (np.bincount(blocks, labels != labels[first][blocks]) > 0)[blocks]
            rows, blocks = rows[is_mixed], blocks[is_mixed]
        return rows, blocks

    def losses(self, columns: Sequence[int], candidates: Ints) -> Floats:
        rows, blocks = self._rows, self._blocks
        if list(columns) != self._chosen:
            rows = np.arange(len(self._sample.labels))
            rows, blocks = self._refined(rows, np.zeros_like(rows), columns)
        if not len(rows):
            return np.zeros(len(candidates))
        n_classes, width = len(self._sample.class_weights), int(self._widths[candidates].max())
        span = (int(blocks.max()) + 1) * width
        keys = self._codes[candidates].take(rows, axis=1) * n_classes
        keys += blocks * (width * n_classes) + self._sample.labels[rows]
        keys += np.arange(len(candidates))[:, None] * (span * n_classes)
        cells, counts = _tally(keys.ravel(), len(candidates) * span * n_classes)

        parts, labels = np.divmod(cells, n_classes)
        starts = np.flatnonzero(np.diff(parts, prepend=-1))
        sizes, own = np.diff(starts, append=len(parts)), counts * self._sample.class_weights[labels]
        is_top = own * (1 + TIE) >= np.maximum.reduceat(own, starts).repeat(sizes)
        wins = is_top & (np.add.reduceat(is_top, starts, dtype=np.int64) == 1).repeat(sizes)
        losses = own * self._measure(own, np.add.reduceat(own, starts).repeat(sizes) - own, wins)
        return np.bincount(parts // span, losses, len(candidates)) / self._total


def _tally(keys: Ints, n_possible: int) -> tuple[Ints, Ints]:
    """Return the distinct keys, ascending, and how often each occurs."""
    if n_possible > 4 * len(keys):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    cells = np.flatnonzero(counts)
    return cells, counts[cells]
