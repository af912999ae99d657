"""The scores of an analysis: from its folds, or from a second table."""

from dataclasses import dataclass

import numpy as np

from roughkit.analysis.evaluate import NewRows, read_new_rows, score_rows
from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.settings import Settings
from roughkit.analysis.summary import Evaluation
from roughkit.analysis.validate.comparison import Trial
from roughkit.analysis.validate.scores import Predictions, evaluation
from roughkit.analysis.validate.splits import Splits
from roughkit.decisions.goals import Goal
from roughkit.decisions.validation import OutOfFold
from roughkit.model.decision import Decision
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
    data: Labelled,
    splits: Splits,
    held_out: OutOfFold,
    decision: Decision | None,
    goal: Goal | None,
) -> Scored:
    shares = held_out.probabilities
    chosen, deferred = shares.argmax(axis=1), None
    if goal is not None and decision is not None:
        chosen, deferred = goal.decide_each_fold(held_out, decision)
    predictions = Predictions(held_out.truth, chosen, splits.splitter.units[splits.scored])
    classes, confidence = data.classes.tolist(), shares[np.arange(len(chosen)), chosen]
    searched = data.table.n_columns
    scores = evaluation(data.target, classes, predictions, confidence, decision, deferred, searched)
    trials = [Trial(train, data.take(test), data.table.take(test)) for train, test in splits.folds]
    return Scored(scores, predictions, trials, splits.description, [])


def read_test_rows(data: Labelled, settings: Settings) -> NewRows:
    """Read the second table as the first was read. It needs every usable column."""
    schema = data.table.schema
    options = {name: value for name, value in settings.reading.items() if name not in _OWN_READING}
    return read_new_rows(
        settings.test, schema, data.classes, About.of(data.info, data.target), **options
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
