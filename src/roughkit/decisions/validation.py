"""Probabilities for rows that the model had not seen: the one out-of-fold loop."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.decisions.thresholds import lowest_threshold
from roughkit.errors import RoughkitWarning
from roughkit.runtime.threads import run_each
from roughkit.table.folds import N_FOLDS, Fold, Splitter, held_out_rows

_LEAST_GAIN = 0.02  # of log-loss; lower prefers a model for being surer of the same labels


@dataclass(frozen=True)
class OutOfFold:
    """The held-out rows' probabilities, true classes and folds, and each fold's fitted model.

    Rows of one of `units` are related.
    """

    probabilities: Floats
    truth: Ints
    folds: Ints
    models: list[Any]
    units: Ints | None = None

    @property
    def wrong(self) -> Bools:
        return self.probabilities.argmax(axis=1) != self.truth

    def beats(self, other: "OutOfFold") -> bool:
        """Say whether the log-loss is clearly below another model's on the same rows."""
        rows = np.arange(len(self.truth))
        shares = np.array([one.probabilities[rows, self.truth] for one in (self, other)])
        gains = np.subtract(*np.log(shares.clip(1e-3)))  # one surprise must not decide
        return bool(gains.mean() > max(2 * gains.std() / np.sqrt(len(gains)), _LEAST_GAIN))

    def threshold(self, max_error: float, rows: Bools | slice = slice(None)) -> float | None:
        confidence, units = self.probabilities.max(axis=1), self.units
        related = None if units is None else units[rows]
        return lowest_threshold(confidence[rows], self.wrong[rows], max_error, related)

    def deferred(self, max_error: float) -> Bools:
        """Defer each fold's rows by a threshold that was chosen without them."""
        parts = self.folds if self.folds.any() else np.arange(len(self.truth)) % N_FOLDS
        deferred = np.ones(len(parts), dtype=bool)
        for part in np.unique(parts):
            own = parts == part
            if (threshold := self.threshold(max_error, ~own)) is not None:
                deferred[own] = self.probabilities[own].max(axis=1) < threshold
        return deferred


def holdout(model: Any, X: Any, truth: Ints) -> OutOfFold:
    """Return a fitted model's answers for a single fold of rows."""
    with without_notices():
        return OutOfFold(model.predict_proba(X), truth, np.zeros_like(truth), [model])


def without_notices() -> warnings.catch_warnings:
    """Silence what the fit on all rows has said once already."""
    return warnings.catch_warnings(action="ignore", category=RoughkitWarning)


def cross_validate(
    fit: Callable[[Any, Array], Any],
    take: Callable[[Ints], Any],
    classes: Array,
    splitter: Splitter,
    folds: list[Fold],
    n_jobs: int | None,
) -> OutOfFold:
    """Fit a model to each fold's training rows, which `take` fetches, and apply it to the rest."""
    labels, rows = splitter.labels, held_out_rows(folds)

    def run(fold: Fold) -> tuple[Floats, Any]:
        model = fit(take(fold.train), classes[labels[fold.train]])
        probabilities = np.zeros((len(fold.test), len(classes)))
        probabilities[:, np.unique(labels[fold.train])] = model.predict_proba(take(fold.test))
        return probabilities, model

    with without_notices():
        results = run_each(run, folds, n_jobs, "Testing on held-out rows")
    return OutOfFold(
        np.vstack([probabilities for probabilities, _ in results]),
        labels[rows],
        np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds]),
        [model for _, model in results],
        splitter.units[rows],
    )
