"""Samples of rows in which no class is lost."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from roughkit.arrays import Array, Ints


def class_quotas(counts: Ints, weights: Array, limit: int, fewest: int) -> Ints:
    """Share `limit` places among the classes by their `weights`.

    Each class first gets `fewest` places, or fewer if the classes are many, but at least 2.
    """
    if counts.sum() <= limit:
        return counts
    quotas = np.minimum(counts, np.clip(limit // (2 * len(counts)), 2, fewest))
    while (places := limit - quotas.sum()) > 0:
        open_weights = np.where(quotas < counts, weights + 1e-300, 0.0)
        bounds = np.rint(places * (np.cumsum(open_weights) / open_weights.sum())).astype(np.int64)
        quotas = np.minimum(counts, quotas + np.diff(bounds, prepend=0))
    return quotas


def draw_rows(labels: Ints, quotas: Ints, random_state: Any) -> Ints:
    """Return `quotas[c]` rows of each class c, drawn at random, class after class."""
    counts = np.bincount(labels, minlength=len(quotas))
    return rows_at_ranks(labels, draw_ranks(counts, quotas, random_state))


def draw_ranks(counts: Ints, quotas: Ints, random_state: Any) -> list[Ints]:
    """Return for each class c the ranks of `quotas[c]` of its `counts[c]` rows."""
    picker = np.random.default_rng(check_random_state(random_state).randint(2**31))
    return [
        np.arange(count) if quota == count else picker.choice(count, quota, replace=False)
        for count, quota in zip(counts, quotas, strict=True)
    ]


def rows_at_ranks(labels: Ints, ranks: list[Ints]) -> Ints:
    ends = np.cumsum(np.bincount(labels, minlength=len(ranks)))
    by_class = np.split(np.argsort(labels, kind="stable"), ends[:-1])
    return np.concatenate([rows[own] for rows, own in zip(by_class, ranks, strict=True)])
