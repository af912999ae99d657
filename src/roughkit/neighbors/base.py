"""What the predictors that keep every training row have in common."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, Self, TypeVar

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Floats, Ints
from roughkit.model.record import Predictor
from roughkit.neighbors.points import Points
from roughkit.neighbors.space import LearnedSpace, RangeSpace
from roughkit.runtime.progress import LONG_RUN_SECONDS, announce_cost
from roughkit.runtime.threads import run_blocks, thread_count
from roughkit.table import Schema, Source, Table, encode_table

Result = TypeVar("Result")

_TIMED_QUERIES = 32


class TrainingRows(Predictor, frozen=True):
    """A predictor that compares a new row with the training rows, placed in `space`."""

    training_values: Floats
    training_labels: Ints
    space: RangeSpace | LearnedSpace

    holds_training_rows: ClassVar[bool] = True

    def without_unused(self) -> Self:
        if not isinstance(self.space, LearnedSpace):
            return self
        used, values = (
            self.space.used(len(self.schema.columns)),
            np.zeros_like(self.training_values),
        )
        values[used] = self.training_values[used]
        return self._alike(
            self.schema.keeping(set(used.tolist())), values, self.space.keeping(self.schema)
        )

    @cached_property
    def narrowed(self) -> Self:
        if not isinstance(self.space, LearnedSpace):
            return self
        used, space = self.space.used(len(self.schema.columns)), self.space.narrowed(self.schema)
        return self._alike(self.schema.select(used), self.training_values[used], space)

    def _alike(self, schema: Schema, values: Floats, space: LearnedSpace) -> Self:
        """Return a record that places every row alike, and so can share the search index."""
        record = replace(self, schema=schema, training_values=values, space=space)
        vars(record).update({key: one for key, one in vars(self).items() if key != "narrowed"})
        return record

    @property
    def class_sizes(self) -> Ints:
        return np.bincount(self.training_labels, minlength=len(self.classes))

    def _training_points(self, n_jobs: int | None) -> Points:
        """Place the training rows, having checked all that the kernels rely on."""
        values, labels = self.training_values, self.training_labels
        if values.shape != (len(self.schema.columns), len(labels)) or values.dtype != np.float64:
            raise ValueError("the training rows do not match the columns and labels")
        sizes = np.bincount(labels.clip(max=len(self.classes)))
        if len(sizes) != len(self.classes) or not sizes.all():
            raise ValueError("the training labels do not match the classes")
        points = self.space.place(Table(self.schema, values), n_jobs)
        if points.gaps.shape != (len(points.values),) or not np.isfinite(points.gaps).all():
            raise ValueError("the mean differences do not match the columns")
        return points

    def _seconds(self, n_queries: int) -> float:
        """Return how long so many queries take at worst."""
        raise NotImplementedError

    def _in_blocks(
        self, work: Callable[[Floats], Result], source: Source, n_jobs: int | None
    ) -> list[Result]:
        """Return `work` for each block of the rows, placed as queries."""
        queries = self.space.place(encode_table(source, self.schema), n_jobs).as_queries()
        seconds = self._seconds(len(queries))
        if seconds > LONG_RUN_SECONDS:
            # The boxes may spare a search anything from nothing to nearly all: only a trial tells.
            trial = queries[:: -(-len(queries) // _TIMED_QUERIES)].copy()
            work(trial[:1])
            start = time.thread_time()
            work(trial)
            seconds = (time.thread_time() - start) * len(queries) / len(trial)
            way_out = "Fewer training rows or columns would shorten it."
            announce_cost("This prediction", seconds / thread_count(n_jobs), way_out)
        return run_blocks(
            lambda start, stop: work(queries[start:stop]),
            len(queries),
            n_jobs,
            seconds=seconds,
            label="Finding neighbours",
        )
