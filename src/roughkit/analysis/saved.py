"""A model with what it knows of its table, put to work on new files."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from roughkit.analysis.prepare.labelled import Labelled, is_path, select
from roughkit.analysis.summary import Evaluation
from roughkit.analysis.validate.scores import Predictions, evaluation
from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.errors import InputError, warn
from roughkit.export.sql import deferral_of
from roughkit.io.info import Reading, TableInfo
from roughkit.io.output import PathLike
from roughkit.io.read import read_as
from roughkit.model.file import dumps, load_file, save, steps_of
from roughkit.reduction.base import Reducer
from roughkit.table import UNSEEN, Column, Schema, Source, Table, as_source, encode_table
from roughkit.table.encode import column_positions
from roughkit.table.units import format_value


class About(msgspec.Struct, frozen=True):
    """What the command saves beside a model. One saved from Python has none of it."""

    target: str | None = None
    reduct: tuple[str, ...] = ()
    reading: Reading | None = None
    target_spellings: dict[str, str] = {}

    @classmethod
    def of(cls, data: Labelled, reduct: Sequence[str] = ()) -> "About":
        spellings = data.info.spellings.get(data.target, {})
        return cls(data.target, tuple(reduct), recorded_reading(data.info, data.target), spellings)


def recorded_reading(info: TableInfo, target: str) -> Reading:
    """A later file without a header may lack the target, so the reader must know its place."""
    return msgspec.structs.replace(info.reading, target=target)


@contextmanager
def _any_names() -> Iterator[None]:
    """A model fitted on an array reads the columns x0, x1 and so on, of which it knows no names."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X has feature names")
        yield


class Decisions(NamedTuple):
    """For each row: the index of its label, that label's probability, and whether to defer."""

    predicted: Ints
    confidence: Floats
    deferred: Bools | None


class NewRows(NamedTuple):
    """Labelled rows. `truth` indexes `classes`: the model's, then any that it never saw."""

    source: Source
    table: Table
    target: str
    truth: Ints
    classes: list[Any]
    unlabelled: int


@dataclass(frozen=True)
class SavedModel:
    """A classifier, pipeline or `ThreeWayClassifier`, and the facts saved beside it."""

    model: Any
    about: About

    @classmethod
    def load(cls, path: PathLike) -> "SavedModel":
        model, about = load_file(path)
        try:
            return cls(model, msgspec.convert(about, About))
        except msgspec.ValidationError:  # a program's own notes that happen to use these keys
            return cls(model, About())

    def save(self, path: PathLike) -> None:
        save(self.model, path, msgspec.to_builtins(self.about))

    def content(self) -> bytes:
        return dumps(self.model, msgspec.to_builtins(self.about))

    @cached_property
    def _steps(self) -> list[Any]:
        """The steps, less the leading reducers: their columns can be found by name."""
        steps = steps_of(self.model)
        if not hasattr(steps[-1], "predict_proba"):
            raise InputError(
                f"The model file holds a {type(steps[-1]).__name__}, which gives no labels. "
                "Use the model.json that roughkit analyze wrote."
            )
        while isinstance(steps[0], Reducer) and hasattr(steps[1], "feature_names_in_"):
            steps = steps[1:]
        return steps

    @cached_property
    def schema(self) -> Schema:
        """The columns that the model needs. A discretizer leaves categories to a later step."""
        later = {one.name: one for step in self._steps[1:] for one in step.schema_.columns}
        return Schema(
            tuple(
                later.get(one.name, one) if one.kind == "nominal" and not one.categories else one
                for one in self._steps[0].schema_.columns
            )
        )

    @property
    def classifier(self) -> Any:
        return self._steps[-1]

    @cached_property
    def decider(self) -> Any:
        """The `ThreeWayClassifier` in the model, if there is one."""
        return deferral_of(self.model)

    def prepared(self, frame: Any) -> Any:
        """Return rows that have the columns of `schema` as the classifier sees them."""
        with _any_names():
            for step in self._steps[:-1]:
                frame = step.transform(frame)
        return frame

    def through(self, method: str, frame: Any) -> Any:
        """Call a method of the classifier on rows that have the columns of `schema`."""
        with _any_names():
            return getattr(self.classifier, method)(self.prepared(frame))

    def decide(self, frame: Any) -> Decisions:
        probabilities = self.through("predict_proba", frame)
        predicted, deferred = probabilities.argmax(axis=1), None
        if self.decider is not None:
            predicted = self.decider.chosen_by(probabilities)
            deferred = self.decider.deferred_by(probabilities)
        return Decisions(predicted, probabilities[np.arange(len(predicted)), predicted], deferred)

    def score(self, rows: NewRows) -> tuple[Evaluation, Predictions]:
        positions = [rows.table.schema.positions[name] for name in self.schema.names]
        predicted, confidence, deferred = self.decide(rows.source.select(positions))
        predictions = Predictions(rows.truth, predicted)
        scores = evaluation(
            rows.target, rows.classes, predictions, confidence, self.decider, deferred
        )
        return msgspec.structs.replace(scores, unlabelled=rows.unlabelled), predictions


def read_new_rows(
    table: Any, schema: Schema, classes: Array, about: About, **options: Any
) -> NewRows:
    """Read the columns of `schema` and the target from a file or a frame."""
    target, spellings = about.target, tuple(about.target_spellings.items())
    if target is None:
        raise InputError("The model file does not name its target. Name it with --target.")
    if target in schema.positions:
        raise InputError(f"The model learns from {target!r}, so it cannot be the target.")
    labels = Column(target, "nominal", categories=tuple(classes.tolist()), spellings=spellings)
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
            f"{all_classes[0]!r}. Fill the labels in, or name their column with --target."
        )
    source = as_source(select(whole, positions).take(rows))
    encoded, unlabelled = encode_table(source, schema), whole.n_rows - len(rows)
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
            f"as {names[0]!r}. Name the column of labels with --target."
        )
    return truth, [*labels.categories, *names]


def evaluate(model: PathLike, table: Any, target: str | None = None, **reading: Any) -> Evaluation:
    """Score a saved model on labelled rows. A class that it never saw counts as an error."""
    saved = SavedModel.load(model)
    about = msgspec.structs.replace(saved.about, target=target or saved.about.target)
    rows = read_new_rows(table, saved.schema, saved.classifier.classes_, about, **reading)
    return saved.score(rows)[0]
