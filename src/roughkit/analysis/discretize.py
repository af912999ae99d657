"""Discretizing a file of any length, batch by batch, from nothing or from a saved state."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from roughkit.analysis.prepare.frames import learn_typed
from roughkit.analysis.prepare.target import check_batch_of_labels
from roughkit.analysis.prepare.weights import no_weight, weights_in
from roughkit.arrays import Floats
from roughkit.discretize.discretizer import ThreeWayDiscretizer
from roughkit.discretize.summary import ColumnTable
from roughkit.errors import InputError, check_column, option
from roughkit.io.info import TableInfo
from roughkit.io.output import PathLike
from roughkit.io.read import read_batches
from roughkit.model.file import About, ModelFile, load_file
from roughkit.runtime.progress import task
from roughkit.table import Column
from roughkit.table.sources.in_table import TableSource
from roughkit.table.spellings import fold_spellings


class Intervals(msgspec.Struct, frozen=True):
    """The intervals of each numeric column. `rows_seen` includes those behind a saved state."""

    target: str
    classes: list[Any]
    rows: int
    rows_seen: int
    unlabelled: int
    columns: list[ColumnTable]


def discretize_file(
    table: PathLike,
    target: str | None,
    parameters: dict[str, Any],
    state: PathLike | None = None,
    *,
    is_final: bool = True,
    weight: str | None = None,
    **reading: Any,
) -> tuple[Intervals, ModelFile]:
    """Return the intervals, and the state to save. Unless `is_final`, one class will do."""
    model, about, columns = ThreeWayDiscretizer(**parameters), About(target), None
    if state is not None:
        model, about, columns = _resumed(state, target, parameters)
        for name in reading.keys() & {"nominal", "numeric", "ignore"}:
            raise InputError(f"The saved state fixes the columns. Drop {option(name)}.")
        if weight is not None and weight not in (one.name for one in columns):
            columns.append(Column(weight))
    n_rows = n_labelled = n_counted = 0
    with task("Reading and counting"):
        for batch in read_batches(table, columns, about.reading, **reading):
            frame, info = batch.typed, batch.info
            name = about.target or info.target or frame.columns[-1]
            check_column(name, frame.columns, "target")
            about = About(name, reading=about.reading or About.of(info, name).reading)
            rows, weights = np.flatnonzero(frame.get_column(name).is_not_null()), None
            n_labelled += len(rows)
            if weight is not None:
                check_column(weight, frame.columns, "weight")
                column = learn_typed(frame.drop_in_place(weight).to_frame(), info)
                weights = weights_in(column, weight, name, rows, n_rows + 1 + np.arange(len(frame)))
                rows, weights = rows[weights > 0], weights[weights > 0]
            n_rows += len(batch.cells)
            if len(rows):
                _count_batch(model, frame[rows], name, info, weights)
                n_counted += len(rows)
    if not n_labelled:
        raise InputError(
            f"The target {name!r} is empty in every row. Name another with {option('target')}."
        )
    if weight is not None and not n_counted:
        raise no_weight(weight)
    if is_final and len(model.classes_) == 1:
        raise InputError(
            f"The target {name!r} has only one class. Name another with {option('target')}."
        )
    if not (tables := model.tables()):
        raise InputError(f"No column holds numbers or dates. Name one with {option('numeric')}.")
    counts = n_counted, model.n_samples_seen_, n_rows - n_labelled
    return Intervals(name, model.classes_.tolist(), *counts, tables), ModelFile(model, about)


def _count_batch(
    model: ThreeWayDiscretizer,
    rows: pl.DataFrame,
    target: str,
    info: TableInfo,
    weights: Floats | None,
) -> None:
    labels, known = rows.drop_in_place(target), list(getattr(model, "classes_", ()))
    if labels.dtype in (pl.Boolean, pl.Date):  # a later file is matched to the classes as text
        labels = labels.cast(pl.String)
    if labels.dtype == pl.String:
        labels = _spelt_as_before(labels, known)
    check_batch_of_labels(labels, known)
    if not rows.width:
        raise InputError(f"The table has no column but {target!r}. Check its separator.")
    source = TableSource(learn_typed(rows, info))
    model.partial_fit(source, labels.cast(pl.Int64) if labels.dtype.is_float() else labels, weights)


def _spelt_as_before(labels: pl.Series, known: list[Any]) -> pl.Series:
    """The reader folds the spellings within a batch. This folds them onto the earlier ones'."""
    counts = dict.fromkeys(labels.unique(), 0) | dict.fromkeys(map(str, known), 1)
    return labels.replace(
        {new: to for new, to in fold_spellings(counts).items() if not counts[new]}
    )


def _resumed(
    state: PathLike, target: str | None, parameters: dict[str, Any]
) -> tuple[ThreeWayDiscretizer, About, list[Column]]:
    model, about = load_file(state)
    target = target or about.target
    if not isinstance(model, ThreeWayDiscretizer):
        raise InputError(f"{str(state)!r} holds no discretizer. Save one with {option('out')}.")
    if target is None:
        raise InputError(
            f"{str(state)!r} does not name its target. Name it with {option('target')}."
        )
    made_with = model.get_params() | {"target": about.target or target}
    for name, value in (parameters | {"target": target}).items():
        if value != made_with[name]:
            raise InputError(
                f"{str(state)!r} was made with {option(name, str(made_with[name]))}. "
                f"Drop the option, or start anew without {option('update')}."
            )
    labels = Column(target, "nominal", categories=tuple(model.classes_.tolist()))
    if model.classes_.dtype.kind in "iuf":
        labels = Column(target)
    return model, About(target, reading=about.reading), [*model.schema_.columns, labels]
