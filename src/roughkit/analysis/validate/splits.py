"""Which rows are held out, so that a score says what new rows will get."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedKFold

from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.settings import Settings
from roughkit.arrays import Bools, Floats, Ints
from roughkit.errors import InputError, option
from roughkit.table.folds import N_FOLDS, Fold, as_folds, stratified_folds
from roughkit.text import count, quoted

MOST_ROWS_FOR_FOLDS = 100_000


@dataclass(frozen=True)
class Splits:
    """The folds, and a sentence about them. Rows of one of `units` are never parted."""

    folds: list[Fold]
    units: Ints
    description: str

    @property
    def scored(self) -> Ints:
        """The held-out rows, fold after fold."""
        return np.concatenate([fold.test for fold in self.folds])


def make_splits(
    data: Labelled, copies: Ints | None, settings: Settings, held_out: Bools | None = None
) -> Splits:
    """Split the rows, so that no group and no set of `copies` is on both sides of a fold."""
    n_rows = len(data.labels)
    units = np.arange(n_rows) if copies is None else copies
    if data.groups is not None:
        units = np.unique(data.groups, return_inverse=True, equal_nan=False)[1]
    n_folds = 1 if n_rows > MOST_ROWS_FOR_FOLDS else N_FOLDS
    if held_out is not None:
        folds = [Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out))]
    elif data.times is None:
        folds = _stratified_folds(data.labels, units)[:n_folds]
    else:
        folds = _folds_in_time(data.times, n_folds)
    folds = [apart for fold in folds if (apart := _kept_apart(fold, units, copies))]
    if not folds:
        named = {"time": settings.time, "group": settings.group}
        options = " and ".join(option(key, name) for key, name in named.items() if name)
        raise InputError(
            f"With {options}, holding rows out leaves too few to learn from. "
            "Name a column with more values, or drop the option."
        )
    return Splits(folds, units, _description(folds, settings))


def _kept_apart(fold: Fold, *relations: Ints | None) -> Fold | None:
    """Drop the training rows that are related to held-out ones; None if too few are left."""
    train, test = fold
    for related in relations:
        if related is not None:
            train = train[~np.isin(related[train], related[test])]
    return Fold(train, test) if len(test) and len(train) > len(fold.train) / 10 else None


def _description(folds: list[Fold], settings: Settings) -> str:
    held_out = count(sum(len(fold.test) for fold in folds), "row")
    how = f"{len(folds)}-fold cross-validation" if len(folds) > 1 else f"a holdout of {held_out}"
    if settings.time is not None:
        how = (
            f"the latest {held_out} by {quoted(settings.time)}, in {count(len(folds), 'period')}, "
            "each predicted from earlier rows only"
        )
    return how + (f", with no {quoted(settings.group)} on both sides" if settings.group else "")


def _stratified_folds(labels: Ints, units: Ints) -> list[Fold]:
    strata = labels[np.unique(units, return_index=True)[1]]
    fold_of = stratified_folds(strata, N_FOLDS)
    # scikit-learn's own folds where it can make them, so that `cross_val_score` agrees.
    if np.bincount(strata).max() >= N_FOLDS:
        splitter = StratifiedKFold(N_FOLDS, shuffle=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # of a class with fewer rows than folds
            for number, (_, test) in enumerate(splitter.split(strata, strata)):
                fold_of[test] = number
    return as_folds(fold_of[units])


def _folds_in_time(times: Floats, n_folds: int) -> list[Fold]:
    """Test on the later half in periods, or on the last fifth. Equal times stay together."""
    shares = np.linspace(0.5, 1, n_folds, endpoint=False) if n_folds > 1 else [1 - 1 / N_FOLDS]
    second = times[times > times.min()].min(initial=np.inf)
    starts = np.unique(np.maximum(np.quantile(times, shares, method="higher"), second))
    return [
        Fold(np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < stop)))
        for start, stop in zip(starts, [*starts[1:], np.inf], strict=True)
    ]
