"""What the classifiers that keep every training row have in common."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.base.estimator import TableClassifier
from roughkit.neighbors.points import Points
from roughkit.neighbors.space import LearnedSpace, RangeSpace
from roughkit.runtime.progress import LONG_RUN_SECONDS, announce_cost
from roughkit.runtime.threads import run_blocks, thread_count
from roughkit.table import Table

Result = TypeVar("Result")

_TIMED_QUERIES = 32


class NeighborClassifier(TableClassifier):
    """A classifier that compares a new row with the training rows, placed in `space_`."""

    holds_training_rows = True
    n_jobs: int | None

    training_values_: Floats
    training_labels_: Ints
    space_: RangeSpace | LearnedSpace

    def _training_points(self) -> Points:
        """Place the training rows, having checked all that the kernels rely on."""
        values, labels = self.training_values_, self.training_labels_
        if values.shape != (len(self.schema_.columns), len(labels)) or values.dtype != np.float64:
            raise ValueError("the training rows do not match the columns and labels")
        sizes = np.bincount(labels.clip(max=len(self.classes_)))
        if len(sizes) != len(self.classes_) or not sizes.all():
            raise ValueError("the training labels do not match the classes")
        points = self.space_.place(Table(self.schema_, values), self.n_jobs)
        if points.gaps.shape != (len(points.values),) or not np.isfinite(points.gaps).all():
            raise ValueError("the mean differences do not match the columns")
        return points

    def _queries(self, X: Any) -> Floats:
        table = self._encode(X)
        return self.space_.place(table, self.n_jobs).as_queries()

    def _in_blocks(
        self, work: Callable[[Floats], Result], queries: Floats, seconds: float
    ) -> list[Result]:
        """Return `work` for each block of the queries, which take `seconds` at worst."""
        if seconds > LONG_RUN_SECONDS:
            # The boxes may spare a search anything from nothing to nearly all: only a trial tells.
            trial = queries[:: -(-len(queries) // _TIMED_QUERIES)].copy()
            work(trial[:1])
            start = time.thread_time()
            work(trial)
            seconds = (time.thread_time() - start) * len(queries) / len(trial)
            way_out = "Fewer training rows or columns would shorten it."
            announce_cost("This prediction", seconds / thread_count(self.n_jobs), way_out)
        return run_blocks(
            lambda start, stop: work(queries[start:stop]),
            len(queries),
            self.n_jobs,
            seconds=seconds,
            label="Finding neighbours",
        )
