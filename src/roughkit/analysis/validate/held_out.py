"""The scores of an analysis: from its folds, or from a second table."""

from dataclasses import dataclass

import numpy as np

from roughkit.analysis.evaluate import NewRows, read_new_rows, score_rows
from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.settings import Settings
from roughkit.analysis.summary import Evaluation
from roughkit.analysis.validate.breakdown import Groups, groups_of, ranges
from roughkit.analysis.validate.comparison import Trial
from roughkit.analysis.validate.predictions import Predictions, Rows
from roughkit.analysis.validate.scores import evaluation
from roughkit.analysis.validate.splits import Splits
from roughkit.decisions.goals import Goal
from roughkit.decisions.validation import OutOfFold
from roughkit.model.file import About
from roughkit.model.record import Model
from roughkit.table.copies import are_copies
from roughkit.table.groups import equal_rows
from roughkit.text import count

_OWN_READING = ("nominal", "numeric", "ignore", "sheet")
"""The options that do not carry over to a test table."""


@dataclass(frozen=True)
class Scored:
    """The model's scores, the trials on which to score others, and how rows were held out."""

    evaluation: Evaluation
    predictions: Predictions
    trials: list[Trial]
    how: str
    notes: list[str]
    seen_rows: int = 0


def score_folds(
    data: Labelled, splits: Splits, held_out: OutOfFold, model: Model, goal: Goal | None
) -> Scored:
    shares, decision, scored = held_out.probabilities, model.decision, splits.scored
    chosen, _, deferred = model.decide_from(shares)
    if goal is not None and decision is not None:
        chosen, deferred = goal.decide_each_fold(held_out, decision)
    rows = Rows(data.labels, splits.splitter.units, data.weights).take(scored)
    predictions = Predictions.of(model, rows, shares, chosen, deferred)
    groupings = _groupings(data, splits, held_out)
    classes, searched = data.classes.tolist(), data.table.n_columns
    scores = evaluation(data.target, classes, predictions, decision, searched, groupings)
    trials = [Trial(train, data.take(test), data.table.take(test)) for train, test in splits.folds]
    return Scored(scores, predictions, trials, splits.description, [])


def _groupings(data: Labelled, splits: Splits, held_out: OutOfFold) -> list[Groups]:
    """Group the scored rows by the column asked for, and by the periods that were held out."""
    groupings = []
    if (by := data.by) is not None:
        groupings.append(groups_of(by.schema.columns[0], by.values[0, splits.scored]))
    if splits.time is not None and (by is None or by.schema.names != [splits.time]):
        # A date that the model leans on may have been made the time column unasked.
        table = data.table if data.time is None else data.time
        at = table.schema.positions[splits.time]
        column, times = table.schema.columns[at], table.values[at, splits.scored]
        periods = Groups(column.name, [*ranges(column, times, held_out.folds)], held_out.folds)
        groupings.append(periods if len(splits.folds) > 1 else groups_of(column, times))
    return groupings


def read_test_rows(data: Labelled, settings: Settings) -> NewRows:
    """Read the second table as the first was read. It needs every usable column."""
    schema = data.table.schema
    options = {name: value for name, value in settings.reading.items() if name not in _OWN_READING}
    return read_new_rows(
        settings.test,
        schema,
        data.classes,
        About.of(data.info, data.target),
        settings.by,
        settings.weight,
        **options,
    )


def score_test(data: Labelled, rows: NewRows, model: Model) -> Scored:
    scores, predictions = score_rows(model, rows)
    n_training, notes = len(data.labels), []
    both = np.hstack([data.table.values, rows.table.values])
    groups = equal_rows(both)[1]
    n_seen = int(np.isin(groups[n_training:], groups[:n_training]).sum())
    if n_seen and not are_copies(both, groups):
        n_seen = 0
    if rows.unlabelled:
        notes.append(f"Left out {count(rows.unlabelled, 'test row')} with no label.")
    trial = Trial(np.arange(n_training), rows.source, rows.table)
    how = f"the {count(len(rows.truth), 'row')} of the test table"
    return Scored(scores, predictions, [trial], how, notes, n_seen)
