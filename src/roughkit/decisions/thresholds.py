"""How sure a label must be to be accepted."""

import math

import numpy as np
from scipy.special import betaincinv

from roughkit.arrays import Array, Bools, Floats, Ints

BOUND_LEVEL = 0.9


def error_bound(n_wrong: Array, n_rows: Array) -> Floats:
    """Return the one-sided 90% Clopper-Pearson upper bound on an error rate."""
    bound = betaincinv(n_wrong + 1, np.maximum(n_rows - n_wrong, 1e-9), BOUND_LEVEL)
    return np.where(n_wrong < n_rows, bound, 1.0)


def effective_rows(wrong: Bools, units: Ints | None) -> float:
    """Return how many independent rows would give as uncertain an error (Kish's design effect).

    Rows of one of `units` count as related.
    """
    residuals = wrong - wrong.mean()
    if units is None or not residuals.any():
        return len(wrong if units is None else np.unique(units))
    effect = np.sum(np.bincount(units, residuals) ** 2) / np.sum(residuals**2)
    return len(wrong) / max(float(effect), 1.0)


def lowest_threshold(
    confidence: Floats, wrong: Bools, max_error: float, units: Ints | None = None
) -> float | None:
    """Return the lowest confidence to accept for which the error's bound meets `max_error`.

    Rows of equal confidence are accepted together. The threshold is a short decimal strictly
    inside the gap below the last accepted row, so that no rounding moves a row across it. It is
    0 if all rows can be accepted, and None if none can. Related rows, of one of `units`, count
    for less.
    """
    worth = effective_rows(wrong, units) / len(wrong) if len(wrong) else 1.0
    order = np.argsort(-confidence, kind="stable")
    falling, n_wrong = confidence[order], np.cumsum(wrong[order])
    ends = np.flatnonzero(np.diff(falling, append=-np.inf) < -1e-12)
    ends = ends[n_wrong[ends] <= max_error * (ends + 1)]
    # The answer lies among the last few whose plain rate is low enough; bounds are costly.
    for stop in range(len(ends), 0, -1000):
        batch = ends[max(stop - 1000, 0) : stop]
        met = batch[error_bound(worth * n_wrong[batch], worth * (batch + 1)) <= max_error]
        if len(met):
            last = met[-1]
            return 0.0 if last + 1 == len(falling) else _just_below(*falling[last : last + 2])
    return None


def _just_below(accepted: float, refused: float) -> float:
    candidates = (math.floor((accepted - 1e-13) * 10**d) / 10**d for d in range(3, 15))
    return next(threshold for threshold in candidates if threshold > refused + 1e-13)
