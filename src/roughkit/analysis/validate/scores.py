"""From held-out predictions to scores, their uncertainty and a verdict."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.analysis.summary import ClassScore, Deferral, Evaluation, Verdict
from roughkit.arrays import Bools, Floats, Ints
from roughkit.decisions.thresholds import effective_rows
from roughkit.model.decision import Decision

_Z_95 = 1.96
_Z_VERDICT = 3.0
"""Stricter than the interval, since folds share training rows and their scores vary more."""

_CURVE_POINTS = 100


@dataclass(frozen=True)
class Predictions:
    """True and predicted classes, as codes. Rows of one of `units` count as related."""

    truth: Ints
    predicted: Ints
    units: Ints | None = None

    @cached_property
    def right(self) -> Bools:
        return self.truth == self.predicted

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def balanced_accuracy(self) -> float:
        sizes = np.bincount(self.truth)
        return float(np.mean(np.bincount(self.truth, self.right)[sizes > 0] / sizes[sizes > 0]))

    @cached_property
    def effective_rows(self) -> float:
        return effective_rows(~self.right, self.units)

    def interval(self, z: float = _Z_95) -> tuple[float, float]:
        """Return Wilson's interval for the accuracy."""
        share, n = self.accuracy, self.effective_rows
        middle = (share + z * z / (2 * n)) / (1 + z * z / n)
        half = z * math.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2) / (1 + z * z / n)
        return max(min(middle - half, share), 0.0), min(max(middle + half, share), 1.0)


def evaluation(
    target: str,
    classes: list[Any],
    predictions: Predictions,
    confidence: Floats,
    decision: Decision | None = None,
    deferred: Bools | None = None,
    n_searched: int = 1,
) -> Evaluation:
    """Score the predictions. `decision` is the one behind `deferred`.

    `n_searched` counts the columns chosen among, if the scored rows also trained other folds.
    """
    truth, wrong, k = predictions.truth, ~predictions.right, len(classes)
    confusion = np.bincount(truth * k + predictions.predicted, minlength=k * k).reshape(k, k)
    sizes, given = confusion.sum(axis=1), confusion.sum(axis=0)
    per_class, deferral = [], None
    for code, label in enumerate(classes):
        hits = confusion[code, code]
        shares = _share(hits, sizes[code]), _share(hits, given[code])
        own = truth == code
        deferring = () if deferred is None else _deferring(deferred[own], wrong[own])
        per_class.append(ClassScore(label, int(sizes[code]), *shares, *deferring))
    if decision is not None and deferred is not None:
        share, error = _deferring(deferred, wrong)
        rule = decision.max_error, decision.threshold, decision.reason
        deferral = Deferral(*rule, share or 0.0, error)
    return Evaluation(
        target=target,
        rows=len(truth),
        unlabelled=0,
        classes=classes,
        scored_rows=len(truth),
        accuracy=predictions.accuracy,
        interval=predictions.interval(),
        balanced_accuracy=predictions.balanced_accuracy,
        baseline=float(sizes.max() / len(truth)),
        majority=classes[sizes.argmax()],
        verdict=_verdict(predictions, sizes, given, n_searched),
        per_class=per_class,
        confusion=confusion.tolist(),
        curve=_curve(confidence, wrong),
        deferral=deferral,
    )


def _share(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


def _deferring(deferred: Bools, wrong: Bools) -> tuple[float | None, float | None]:
    """Return the share deferred, and the error on the rest."""
    accepted = wrong[~deferred]
    return _share(deferred.sum(), len(deferred)), _share(accepted.sum(), len(accepted))


def _verdict(predictions: Predictions, sizes: Ints, given: Ints, n_searched: int) -> Verdict:
    # The luckiest of m noise columns follows the class through the whole table, and so through
    # every fold, by up to √(2 ln 2m) standard errors.
    n_rows, z = int(sizes.sum()), max(_Z_VERDICT, math.sqrt(2 * math.log(2 * n_searched)))
    if predictions.interval(z)[0] > sizes.max() / n_rows:
        return "better"
    # A model that finds a rare class may well be less accurate than one that never names it.
    present = sizes > 0
    rates, k = given[present] / n_rows, np.count_nonzero(present)
    rows = sizes[present] * predictions.effective_rows / n_rows
    spread_by_chance = math.sqrt(np.sum(rates * (1 - rates) / rows)) / k
    lead = predictions.balanced_accuracy - 1 / k
    return "better than chance" if lead > max(z * spread_by_chance, 0.05) else "no better"


def _curve(confidence: Floats, wrong: Bools) -> list[tuple[float, float]]:
    """Return the share deferred and the error on the rest, for rising thresholds."""
    n_rows, order = len(wrong), np.argsort(-confidence, kind="stable")
    accepted = np.append(np.flatnonzero(np.diff(confidence[order])) + 1, n_rows)
    fewest = max(n_rows / 10, min(n_rows / 2, 30))  # the error of a handful of rows is noise
    wanted = np.linspace(fewest, n_rows, _CURVE_POINTS)
    accepted = accepted[np.unique(np.searchsorted(accepted, wanted))][::-1]
    errors = np.cumsum(wrong[order])[accepted - 1] / accepted
    return list(zip((1 - accepted / n_rows).tolist(), errors.tolist(), strict=True))
