"""Scoring a fitted model on new labelled rows."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from roughkit.analysis.prepare.frames import is_path, select
from roughkit.analysis.summary import Evaluation
from roughkit.analysis.validate.scores import Predictions, evaluation
from roughkit.arrays import Array, Ints
from roughkit.errors import InputError, option, warn
from roughkit.io.output import PathLike
from roughkit.io.read import read_as
from roughkit.model.file import About, load_file
from roughkit.model.pipelines import as_model
from roughkit.model.record import Model
from roughkit.table import UNSEEN, Column, Schema, Source, Table, as_source, encode_table
from roughkit.table.encode import column_positions
from roughkit.table.feed import noticing
from roughkit.table.units import format_value


class NewRows(NamedTuple):
    """Labelled rows. `truth` indexes `classes`: the model's, then any that it never saw."""

    source: Source
    table: Table
    target: str
    truth: Ints
    classes: list[Any]
    unlabelled: int


def score_rows(model: Model, rows: NewRows) -> tuple[Evaluation, Predictions]:
    with noticing():
        predicted, confidence, deferred = model.decide(rows.source)
    predictions = Predictions(rows.truth, predicted)
    scores = evaluation(
        rows.target, rows.classes, predictions, confidence, model.decision, deferred
    )
    return msgspec.structs.replace(scores, unlabelled=rows.unlabelled), predictions


def read_new_rows(
    table: Any, schema: Schema, classes: Array, about: About, **options: Any
) -> NewRows:
    """Read the columns of `schema` and the target from a file or a frame."""
    target, spellings = about.target, tuple(about.target_spellings.items())
    if target is None:
        raise InputError(f"The model does not name its target. Name it with {option('target')}.")
    if target in schema.positions:
        raise InputError(f"The model learns from {target!r}, so it cannot be the target.")
    labels = Column(target, "nominal", categories=tuple(classes.tolist()), spellings=spellings)
    labels = msgspec.structs.replace(labels, missing=about.reading.missing if about.reading else ())
    if is_path(table):
        table, info = read_as(table, [*schema.columns, labels], about.reading, **options)
        for sentence in info.warnings:
            warn(sentence)
    whole = as_source(table)
    *positions, last = column_positions([*schema.names, target], whole.names, "The new table")
    truth, all_classes = _truth(whole.select([last]), labels)
    rows = np.flatnonzero(truth >= 0)
    if not (truth[rows] < len(classes)).any():
        raise InputError(
            f"No row of the new table has a known class in {target!r}, such as "
            f"{all_classes[0]!r}. Fill the labels in, or name their column with {option('target')}."
        )
    source = as_source(select(whole, [*positions, last]).take(rows))
    encoded, unlabelled = (
        encode_table(source, schema, range(len(positions))),
        whole.n_rows - len(rows),
    )
    source = select(source, range(len(positions))) if positions else source
    return NewRows(source, encoded, target, truth[rows], all_classes, unlabelled)


def _truth(cells: Any, labels: Column) -> tuple[Ints, list[Any]]:
    """Return each row's class, -1 if it has none, and the classes with any new ones last."""
    codes = encode_table(cells, Schema((labels,))).values[0]
    truth, unseen = np.nan_to_num(codes, nan=-1).astype(np.int64), np.flatnonzero(codes == UNSEEN)
    indices, distinct = as_source(cells).factorize(0)
    strangers, places = np.unique(indices[unseen], return_inverse=True)
    truth[unseen] = len(labels.categories) + places
    names = [format_value(distinct[at]) for at in strangers]
    if len(names) > max(len(labels.categories), 20):
        raise InputError(
            f"{labels.name!r} holds {len(names):,} values that are no class of the model, such "
            f"as {names[0]!r}. Name the column of labels with {option('target')}."
        )
    return truth, [*labels.categories, *names]


def evaluate(model: PathLike, table: Any, target: str | None = None, **reading: Any) -> Evaluation:
    """Score a saved model on labelled rows. A class that it never saw counts as an error."""
    estimator, about = load_file(model)
    record, about = (
        as_model(estimator),
        msgspec.structs.replace(about, target=target or about.target),
    )
    rows = read_new_rows(table, record.schema, record.predictor.classes, about, **reading)
    return score_rows(record, rows)[0]
