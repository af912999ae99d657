"""Folds for cross-validation that also work when a class has fewer rows than there are folds."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from roughkit.arrays import Ints


def stratified_folds(labels: Ints, n_folds: int, random_state: Any = 0) -> Ints:
    """Return each row's fold: the shuffled rows of one class after another, dealt in turn."""
    shuffled = check_random_state(random_state).permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds
