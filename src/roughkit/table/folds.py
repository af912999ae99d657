"""Folds for cross-validation that also work when a class has fewer rows than there are folds."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from roughkit.arrays import Ints

N_FOLDS = 5


class Fold(NamedTuple):
    train: Ints
    test: Ints


def as_folds(fold_of: Ints) -> list[Fold]:
    """Return the folds that each row's number makes, less any with no row on one side."""
    masks = (fold_of == number for number in np.unique(fold_of))
    return [Fold(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks if not mask.all()]


def stratified_folds(labels: Ints, n_folds: int, random_state: Any = 0) -> Ints:
    """Return each row's fold: the shuffled rows of one class after another, dealt in turn."""
    shuffled = check_random_state(random_state).permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds
