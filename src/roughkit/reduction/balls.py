"""The exact criteria that compare pairs of rows: votes within a radius, and the fuzzy one."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.granules.tolerance import SLACK
from roughkit.neighbors.points import Points
from roughkit.neighbors.tiles import POWERS, as_tiles
from roughkit.reduction.exact import MEASURES, TIE, ExactCriterion, blind_losses
from roughkit.reduction.kernels.balls import count_within, nearest_strangers
from roughkit.reduction.subsample import Subsample
from roughkit.runtime.lanes import LANES
from roughkit.runtime.threads import run_blocks

SECONDS_A_PAIR = 5e-11

_SORTING_COLUMNS, _SORTING_BINS = 3, 16


class TiledCriterion(ExactCriterion):
    """Holds the rows in tiles of one class, sorted so that a tile's rows lie near each other."""

    def __init__(self, sample: Subsample, everything: Ints, points: Points, n_jobs: int | None):
        super().__init__(sample, everything)
        self._points, self._n_jobs = points, n_jobs
        self._shares = sample.shares
        counts = np.bincount(sample.labels)
        self._starts = np.concatenate([[0], np.cumsum(-(-counts // LANES))])
        padding = self._starts[:-1] * LANES - (np.cumsum(counts) - counts)
        self._slots = np.arange(points.n_rows) + padding[sample.labels]
        self._sizes = np.bincount(self._slots // LANES)
        self._missing = np.isnan(points.values)
        self._is_incomplete = np.logical_or.reduce(self._missing)
        self._is_mixed = self._missing.any(axis=1) | points.nominal
        self._lay_out(np.arange(points.n_rows))

    def _lay_out(self, order: Ints) -> None:
        """Tile the rows in this order. Copies of a class's last row fill up its last tile."""
        fillers = self._slots.searchsorted(np.arange(len(self._sizes) * LANES), "right") - 1
        self._tiles = as_tiles(self._points.values, order[fillers])
        self._places = np.empty_like(self._slots)
        self._places[order] = self._slots

    def add(self, column: int) -> None:
        super().add(column)
        if len(self._chosen) <= _SORTING_COLUMNS and len(self._sizes) > _SORTING_BINS:
            *first, last = self._points.values[self._chosen]
            bins = [np.floor(values * _SORTING_BINS) for values in first]
            self._lay_out(np.lexsort([last, *bins[::-1], self._sample.labels]))

    def _arguments(self, columns: Sequence[int], candidates: Ints, rows: Ints) -> tuple[Any, ...]:
        """Return the arguments that both kernels begin with."""
        used = np.concatenate([np.array(columns, dtype=np.int64), candidates])
        queries = np.ascontiguousarray(self._points.values[np.ix_(used, rows)].T)
        caps, gaps = self._points.caps[used], self._points.gaps[used]
        return self._tiles, used, caps, gaps, self._is_mixed[used].any(), len(columns), queries

    def _mean(self, work: Callable[[Ints], Floats], rows: Ints, n_columns: int) -> Floats:
        """Return the weighted sum over `rows` of the candidates × rows of losses from `work`."""
        seconds = len(rows) * self._points.n_rows * n_columns * SECONDS_A_PAIR
        blocks = run_blocks(lambda a, b: work(rows[a:b]), len(rows), self._n_jobs, seconds=seconds)
        # One layout, so that the sum is rounded alike however many blocks there were.
        losses = np.ascontiguousarray(np.concatenate(blocks, axis=1))
        return (losses * self._shares[rows]).sum(axis=1)


class BallCriterion(TiledCriterion):
    """A measure of the classes within a radius of each row."""

    def __init__(
        self,
        sample: Subsample,
        everything: Ints,
        points: Points,
        n_jobs: int | None,
        measure: str,
        reach: tuple[int, float],
    ) -> None:
        super().__init__(sample, everything, points, n_jobs)
        self._measure, self._reach = MEASURES[measure], reach
        self._blind = blind_losses(self._measure, sample.prior)
        self._lonely = self._blind if measure == "entropy" else np.ones(len(self._blind))
        self._unsettled = np.arange(points.n_rows)

    def _empty_loss(self) -> float:
        return float(self._blind @ self._sample.prior)

    def losses(self, columns: Sequence[int], candidates: Ints) -> Floats:
        extends = set(columns) >= set(self._chosen)
        rows = self._unsettled if extends else np.arange(self._points.n_rows)
        if not len(rows):
            return np.zeros(len(candidates))

        def work(rows: Ints) -> Floats:
            labels = self._sample.labels[rows]
            own, others, wins = self._votes(columns, candidates, rows)
            losses = self._measure(own * self._sample.class_weights[labels], others, wins)
            if not self._is_incomplete[rows].any():
                return losses
            incomplete = self._missing[np.ix_(candidates, rows)]
            incomplete |= self._missing[np.ix_(np.array(columns, dtype=np.intp), rows)].any(axis=0)
            return np.where(incomplete & (own == 1) & (others == 0), self._lonely[labels], losses)

        return self._mean(work, rows, len(candidates) + min(len(columns), _SORTING_COLUMNS))

    def add(self, column: int) -> None:
        """Also settle the complete rows with no neighbour of another class: none can come back."""
        super().add(column)
        rows, (*first, last) = self._unsettled, self._chosen

        def is_open(start: int, stop: int) -> Bools:
            others = self._votes(first, np.array([last]), rows[start:stop])[1]
            return (others[0] > 0) | self._is_incomplete[rows[start:stop]]

        if len(rows):
            seconds = len(rows) * self._points.n_rows * SECONDS_A_PAIR
            blocks = run_blocks(is_open, len(rows), self._n_jobs, seconds=seconds)
            self._unsettled = rows[np.concatenate(blocks)]

    def _votes(
        self, columns: Sequence[int], candidates: Ints, rows: Ints
    ) -> tuple[Floats, Floats, Bools]:
        """Return what a `Measure` takes, by candidate and row, but the own class unweighted.

        `rows` ascend, and so do their classes.
        """
        arguments = *self._arguments(columns, candidates, rows), *self._reach
        labels, places = self._sample.labels[rows], self._places[rows]
        weights = self._sample.class_weights
        own, others, rival = np.zeros((3, len(rows), len(candidates)))
        for label, (first, last) in enumerate(pairwise(self._starts)):
            counts = np.zeros(own.shape, dtype=np.int64)
            count_within(*arguments, self._sizes, places, first, last, counts)
            members = slice(*labels.searchsorted([label, label + 1]))
            own[members], counts[members] = counts[members] + 1, 0
            votes = counts * weights[label]
            others += votes
            np.maximum(rival, votes, out=rival)
        return own.T, others.T, (own * weights[labels, None] > rival * (1 + TIE)).T


def reach(metric: str, radius: float, sigma: float) -> tuple[int, float]:
    """Return the kernels' power for a metric, and the greatest total that is within `radius`."""
    limit = float(min(radius, 1e150)) + SLACK
    if metric == "euclidean":
        limit **= 2
    elif metric == "rbf":
        limit = -2 * sigma * sigma * np.log1p(-(limit**2) / 2) if limit**2 < 2 else np.inf
    return POWERS[metric], float(limit)


class FuzzyCriterion(TiledCriterion):
    """1 − a row's lower membership in its class: its least mean difference from another class.

    A row with nothing but missing values has no membership, or an empty column would look the best.
    """

    def _empty_loss(self) -> float:
        return float(len(self._sample.prior) > 1)

    def losses(self, columns: Sequence[int], candidates: Ints) -> Floats:
        size, labels = len(columns) + 1, self._sample.labels
        tile_labels = np.repeat(np.arange(len(self._starts) - 1), np.diff(self._starts))

        def work(rows: Ints) -> Floats:
            nearest = np.full((len(rows), len(candidates)), float(size))
            arguments = self._arguments(columns, candidates, rows)
            nearest_strangers(*arguments, tile_labels, labels[rows], nearest[:, 0].copy(), nearest)
            if self._is_incomplete[rows].any() and len(self._sample.class_weights) > 1:
                is_blank = self._missing[np.ix_(np.array(columns, dtype=np.intp), rows)].all(axis=0)
                nearest.T[is_blank & self._missing[np.ix_(candidates, rows)]] = 0
            return 1 - nearest.T / size

        return self._mean(work, np.arange(self._points.n_rows), len(candidates) + size)
