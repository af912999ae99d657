"""`analyze` and `predict` with a scheduler: the workers read, and only a sample comes here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from roughkit.analysis.pipeline import Fitted
from roughkit.analysis.prepare.frames import learn_typed
from roughkit.analysis.prepare.labelled import Labelled, as_labelled
from roughkit.analysis.settings import Settings
from roughkit.analysis.validate.splits import Splits, make_splits
from roughkit.arrays import Array, Bools, Ints
from roughkit.dask.client import connected, in_order
from roughkit.dask.fitting import plan_for, sampling_note, search, weigh
from roughkit.dask.folder import Folder, Piece
from roughkit.dask.partitions import Partitions, Rows
from roughkit.dask.sampling import Sample, count_classes, draw_sample
from roughkit.decisions.validation import OutOfFold, without_notices
from roughkit.errors import InputError, check_column, option
from roughkit.io.info import Options, Reading, TableInfo
from roughkit.io.output import PathLike
from roughkit.io.raw import RawRows
from roughkit.io.read import Batch, read_cells
from roughkit.runtime.progress import task
from roughkit.table import Schema, as_source, encode_table
from roughkit.table.groups import row_hashes
from roughkit.text import count

_SEARCHED_CELLS = 20_000_000
_NOT_ON_A_CLUSTER = ("group", "time", "weight", "sheet", "separator", "skip", "header", "encoding")
"""The first three need every row in one place. The others mean nothing in Parquet."""


@dataclass(frozen=True)
class _Reader:
    """Makes `Rows` of a piece, on a worker."""

    folder: Folder
    target: str
    options: dict[str, Any]

    def as_spelt(self, piece: Piece, names: list[str] | None = None) -> Rows:
        """Return the cells untyped. Each spelling of a label is a class of its own."""
        part = self.folder.read(piece, names)
        column = as_source(part.cells).select([part.cells.get_column_index(self.target)])
        missing = self.options.get("missing", ())
        typed = read_cells(RawRows(column, part.rows), self.folder.path, missing=missing).typed
        is_labelled = typed.to_series().is_not_null()
        indices, distinct = as_source(column).factorize(0)
        used, labels = np.unique(indices[mask := is_labelled.to_numpy()], return_inverse=True)
        spellings = np.array([repr(distinct[at]) for at in used], dtype=object)
        return Rows(part.cells.filter(is_labelled), spellings, labels, part.rows[mask])

    def as_learnt(
        self, schema: Schema, info: TableInfo, class_of: dict[str, Any], piece: Piece
    ) -> Rows | None:
        """Return those columns and the classes, read as they were in the sample."""
        rows = self.as_spelt(piece, [*schema.names, self.target])
        is_class = np.array([spelling in class_of for spelling in rows.classes], dtype=bool)
        if not is_class.any():
            return None
        rows = rows.where(is_class[rows.labels])
        part = RawRows(rows.X, rows.numbers)
        X = read_cells(part, self.folder.path, schema.columns, None, info, **self.options).typed
        classes = np.array([class_of[spelling] for spelling in rows.classes[is_class]], object)
        return Rows(X, classes, (is_class.cumsum() - 1)[rows.labels], rows.numbers)


@dataclass(frozen=True)
class Remote:
    """The table behind a sample. `rows_as(schema)` reads those columns of all its rows."""

    sample: Sample
    rows_as: Callable[[Schema], Partitions]

    def learn(
        self, data: Labelled, copies: Ints | None, reducer: Any, classifier: Any, settings: Settings
    ) -> tuple[Splits, Fitted, OutOfFold, list[str]]:
        """Search and weigh without the holdout, score on it, and weigh again on all rows."""
        held_out = _with_copies(self.sample.held_out, copies, data.labels)
        splits = make_splits(data, copies, settings, held_out)
        test, schema = self.sample.rows.where(held_out), data.table.schema
        everything = self.rows_as(schema)
        with task("Choosing columns and learning from them"):
            steps = Pipeline([("reducer", reducer), ("classifier", classifier)])
            steps = search(steps, everything, replace(self.sample, held_out=held_out))
        reducer, classifier = steps[0], steps[1]
        kept = [schema.positions[name] for name in classifier.schema_.names]
        tested = self.rows_as(schema.select(kept))
        if copies is None:
            weigh(classifier, tested.without(test.numbers))
        else:
            hashes = row_hashes(data.table.values[:, held_out])
            weigh(classifier, everything.then(partial(_without_hashes, schema, hashes)))
        with without_notices():
            probabilities = classifier.predict_proba(test.X)
        weigh(classifier, tested)

        fitted = Fitted(classifier, reducer, kept)
        scored = OutOfFold(probabilities, test.labels, np.zeros_like(test.labels), [fitted])
        notes = [
            sampling_note(classifier, int((~held_out).sum()), int(self.sample.sizes.sum())),
            f"Another {count(len(test.labels), 'row')} were held out from the search. Useless "
            "columns, missing values, duplicates and contradictions were counted in these "
            "two samples.",
        ]
        return splits, fitted, scored, notes


def _with_copies(held_out: Bools, copies: Ints | None, labels: Ints) -> Bools:
    """Put each row on the side of its first copy, but leave the search some of every class."""
    if copies is None:
        return held_out
    held_out = held_out[np.unique(copies, return_index=True)[1]][copies]
    return held_out & ~np.isin(copies, copies[~np.isin(labels, labels[~held_out])])


def _without_hashes(schema: Schema, hashes: Array, rows: Rows) -> Rows:
    return rows.where(~np.isin(row_hashes(encode_table(rows.X, schema).values), hashes))


@contextmanager
def sampled(
    table: Any, classifier: Any, settings: Settings
) -> Iterator[tuple[Labelled, Remote | None]]:
    """Yield a sample of a folder's rows, and the table behind it unless the sample is all of it."""
    _refuse_options(settings.changed())
    folder, pieces = Folder.cut(table)
    names = folder.schema.names()
    target = _target(names, settings)
    reader = _Reader(folder, target, dict(settings.reading))
    plan = plan_for(classifier)
    plan = plan._replace(limit=min(plan.limit, max(_SEARCHED_CELLS // len(names), 2000)))
    with connected(str(settings.scheduler)):
        census = count_classes(Partitions(pieces, (partial(reader.as_spelt, names=[target]),)))
        drawn = draw_sample(Partitions(pieces, (reader.as_spelt,)), census, plan, holds_out=True)
        batch = read_cells(
            RawRows(drawn.rows.X, drawn.rows.numbers), table, **settings.reading_with_by
        )
        whole = learn_typed(batch.typed, batch.info)
        data = as_labelled(whole, batch.info, settings, drawn.rows.numbers)

        # Every spelling is in the sample, so the sample tells which class each stands for.
        rows = np.searchsorted(drawn.rows.numbers, data.row_numbers)
        spellings, firsts = np.unique(drawn.rows.labels[rows], return_index=True)
        class_of = dict(zip(census.classes[spellings], data.y[firsts], strict=True))
        sizes = np.bincount(data.labels[firsts], drawn.sizes[spellings]).astype(np.int64)
        n_rows = pieces[-1].rows_before + pieces[-1].stop
        data = replace(data, unlabelled=n_rows - int(sizes.sum()))

        def rows_as(schema: Schema) -> Partitions:
            return Partitions(pieces, (partial(reader.as_learnt, schema, data.info, class_of),))

        learnt = Rows(data.take(), data.classes, data.labels, data.row_numbers)
        sample = Sample(learnt, sizes, drawn.held_out[rows])
        yield data, None if sample.is_whole else Remote(sample, rows_as)


def _target(names: list[str], settings: Settings) -> str:
    if settings.target is None:
        ignored = Options(**settings.reading).columns("ignore", names)
        return next((name for name in reversed(names) if name not in ignored), names[-1])
    if not isinstance(settings.target, str):
        raise InputError("On a cluster, the target must be the name of a column.")
    check_column(settings.target, names, "target")
    return settings.target


def _refuse_options(given: dict[str, Any]) -> None:
    for name in (name for name in _NOT_ON_A_CLUSTER if given.get(name) is not None):
        raise InputError(f"{option('scheduler')} cannot honour {option(name)}. Drop one of them.")


def answered_batches(
    scheduler: str,
    table: PathLike,
    schema: Schema,
    reading: Reading | None,
    answer: Callable[[Batch], Any],
    options: dict[str, Any],
) -> Iterator[Any]:
    """Yield, in order, what `answer` makes of each of a folder's batches on a worker."""
    _refuse_options(options)
    folder, pieces = Folder.cut(table)

    def read(piece: Piece, first: TableInfo | None = None) -> Batch:
        return read_cells(folder.read(piece), table, schema.columns, reading, first, **options)

    first = read(pieces[0]).info
    with connected(scheduler) as client:
        yield from in_order(client, lambda piece: answer(read(piece, first)), pieces)
