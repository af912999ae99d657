"""Scoring the whole pipeline: fitted again inside each fold, or on a second table."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.analysis.pipeline import fit_pipeline
from roughkit.analysis.prepare.labelled import Labelled, select
from roughkit.analysis.saved import About, NewRows, SavedModel, read_new_rows
from roughkit.analysis.settings import Settings
from roughkit.analysis.summary import Evaluation
from roughkit.analysis.validate.comparison import Trial
from roughkit.analysis.validate.duplicates import are_copies, twin_groups
from roughkit.analysis.validate.scores import Predictions, evaluation
from roughkit.analysis.validate.splits import FOLDS, Fold, Splits
from roughkit.arrays import Bools, Floats, Ints
from roughkit.decisions.thresholds import lowest_threshold
from roughkit.errors import RoughkitWarning
from roughkit.runtime.threads import run_each
from roughkit.text import count

_OWN_READING = ("nominal", "numeric", "ignore", "sheet")
"""The options that do not carry over to a test table."""


@dataclass(frozen=True)
class OutOfFold:
    """The held-out rows' probabilities, true classes and folds; the folds that kept a column."""

    probabilities: Floats
    truth: Ints
    folds: Ints
    times_kept: Counter[int]

    def deferred(self, max_error: float) -> Bools:
        """Defer each fold's rows by a threshold that was chosen without them."""
        confidence = self.probabilities.max(axis=1)
        wrong = self.probabilities.argmax(axis=1) != self.truth
        parts = self.folds if self.folds.any() else np.arange(len(wrong)) % FOLDS
        deferred = np.ones(len(wrong), dtype=bool)
        for part in np.unique(parts):
            own = parts == part
            threshold = lowest_threshold(confidence[~own], wrong[~own], max_error)
            if threshold is not None:
                deferred[own] = confidence[own] < threshold
        return deferred


def without_notices() -> warnings.catch_warnings:
    """Silence what the fit on all rows has said once already."""
    return warnings.catch_warnings(action="ignore", category=RoughkitWarning)


def cross_validate(
    data: Labelled, splits: Splits, reducer: Any, classifier: Any, n_jobs: int | None
) -> OutOfFold:
    def run(fold: Fold) -> tuple[Floats, list[int]]:
        fitted = fit_pipeline(reducer, classifier, data.take(fold.train), data.y[fold.train])
        held_out = select(data.take(fold.test), fitted.kept)
        probabilities = np.zeros((len(fold.test), len(data.classes)))
        seen = np.unique(data.labels[fold.train])
        probabilities[:, seen] = fitted.classifier.predict_proba(held_out)
        return probabilities, fitted.kept

    with without_notices():
        results = run_each(run, splits.folds, n_jobs, "Testing on held-out rows")
    return OutOfFold(
        np.vstack([probabilities for probabilities, _ in results]),
        data.labels[splits.scored],
        np.repeat(np.arange(len(results)), [len(fold.test) for fold in splits.folds]),
        Counter(column for _, kept in results for column in kept),
    )


@dataclass(frozen=True)
class Scored:
    """The model's scores, the trials on which to score others, and how rows were held out."""

    evaluation: Evaluation
    predictions: Predictions
    trials: list[Trial]
    how: str
    notes: list[str]
    seen_rows: int = 0


def score_folds(data: Labelled, splits: Splits, held_out: OutOfFold, saved: SavedModel) -> Scored:
    shares, decider, deferred = held_out.probabilities, saved.decider, None
    predictions = Predictions(held_out.truth, shares.argmax(axis=1), splits.units[splits.scored])
    if decider is not None:
        deferred = held_out.deferred(decider.max_error) | (decider.threshold_ is None)
    classes, confidence = data.classes.tolist(), shares.max(axis=1)
    searched = data.table.n_columns
    scores = evaluation(data.target, classes, predictions, confidence, decider, deferred, searched)
    trials = [Trial(train, data.take(test), data.table.take(test)) for train, test in splits.folds]
    return Scored(scores, predictions, trials, splits.description, [])


def read_test_rows(data: Labelled, settings: Settings) -> NewRows:
    """Read the second table as the first was read. It needs every usable column."""
    schema = data.table.schema.with_spellings(data.info.spellings)
    options = {name: value for name, value in settings.reading.items() if name not in _OWN_READING}
    return read_new_rows(settings.test, schema, data.classes, About.of(data), **options)


def score_test(data: Labelled, rows: NewRows, saved: SavedModel) -> Scored:
    scores, predictions = saved.score(rows)
    n_training, notes = len(data.labels), []
    both = np.hstack([data.table.values, rows.table.values])
    groups = twin_groups(both)
    n_seen = int(np.isin(groups[n_training:], groups[:n_training]).sum())
    if n_seen and not are_copies(both, groups):
        n_seen = 0
    if rows.unlabelled:
        notes.append(f"Left out {count(rows.unlabelled, 'test row')} with no label.")
    trial = Trial(np.arange(n_training), rows.source, rows.table)
    how = f"the {count(len(rows.truth), 'row')} of the test table"
    return Scored(scores, predictions, [trial], how, notes, n_seen)
