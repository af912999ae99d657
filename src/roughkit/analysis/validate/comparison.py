"""The yardsticks: the same model on all columns, a tree and a forest."""

from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import gen_batches

from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.settings import Settings
from roughkit.analysis.summary import Comparison
from roughkit.analysis.validate.scores import Predictions
from roughkit.arrays import Array, Floats, Ints
from roughkit.runtime.threads import run_each
from roughkit.table import Source, Table
from roughkit.table.folds import MOST_ROWS_FOR_FOLDS
from roughkit.table.sampling import class_quotas, draw_rows
from roughkit.text import count

SAMPLE_ROWS = 50_000
_ENOUGH_ROWS = 10_000
_TREES = 100
_ROWS_A_TREE = 5_000
_ONE_HOT_VALUES = 16
_MOST_CELLS = 10_000_000  # class shares that a forest holds at once; no result depends on it


@dataclass(frozen=True)
class Trial:
    """Rows of the labelled table to learn from, and new rows, as they came and encoded."""

    train: Ints
    source: Source
    table: Table


def compare(
    data: Labelled,
    trials: list[Trial],
    ours: Predictions,
    on_all_columns: Any,
    settings: Settings,
    *,
    are_alike: bool,
) -> list[Comparison]:
    """Score each yardstick on the trials, whose new rows are those of `ours`, in order.

    If the trials `are_alike`, as groups and periods are not, the slow peers may skip some.
    """
    is_sampled = len(data.labels) > MOST_ROWS_FOR_FOLDS
    if is_sampled:
        trials = [replace(one, train=_sample(data.labels, one.train)) for one in trials]
    longest = max(len(one.train) for one in trials)
    forest = RandomForestClassifier(
        _TREES, max_samples=_ROWS_A_TREE if longest > _ROWS_A_TREE else None
    )
    tree = DecisionTreeClassifier(min_samples_leaf=3)
    for peer in (forest, tree):
        peer.set_params(random_state=0, class_weight=settings.class_weight)

    few = trials[: -(-_ENOUGH_ROWS // trials[0].table.n_rows)] if are_alike else trials
    each_tree = f", each on {_ROWS_A_TREE:,} rows" if forest.max_samples else ""
    yardsticks = [
        ("Decision tree", "at least 3 rows a leaf", partial(_by_peer, tree, data), few),
        ("Random forest", f"{_TREES} trees{each_tree}", partial(_by_peer, forest, data), few),
    ]
    if on_all_columns is not None:
        note = f"the same method on {count(data.table.n_columns, 'column')}"
        yardsticks.append(("All columns", note, partial(_by_model, on_all_columns, data), trials))
    jobs = [partial(run, trial) for *_, run, own in yardsticks for trial in own]
    results = iter(run_each(call, jobs, settings.n_jobs, "Comparing with other models"))

    comparisons = []
    for name, note, _, own in yardsticks:
        codes = np.searchsorted(data.classes, np.concatenate([next(results) for _ in own]))
        units = None if ours.units is None else ours.units[: len(codes)]
        theirs = Predictions(ours.truth[: len(codes)], codes, units)
        note += f", from a sample of {count(longest, 'row')}" if is_sampled else ""
        note += f", in {len(own)} of the {len(trials)} folds" if len(own) < len(trials) else ""
        scores = theirs.accuracy, theirs.interval(), theirs.balanced_accuracy
        comparisons.append(Comparison(name, *scores, note))
    return comparisons[2:] + comparisons[:2]  # run slowest first, shown nearest first


def _sample(labels: Ints, rows: Ints) -> Ints:
    sizes = np.bincount(labels[rows])
    quotas = class_quotas(sizes, sizes, SAMPLE_ROWS, fewest=10)
    return np.sort(rows[draw_rows(labels[rows], quotas, random_state=0)])


def _by_model(model: Any, data: Labelled, trial: Trial) -> Array:
    return clone(model).fit(data.take(trial.train), data.y[trial.train]).predict(trial.source)


def _by_peer(peer: Any, data: Labelled, trial: Trial) -> Array:
    training = data.table.take(trial.train)
    nominal = np.flatnonzero(~training.schema.ordered & (training.schema.n_categories > 2))
    common = {at: _commonest(training.values[at]) for at in nominal.tolist()}
    X, y, new = _as_numbers(training, common), data.y[trial.train], _as_numbers(trial.table, common)
    if isinstance(peer, RandomForestClassifier):
        return _by_forest(clone(peer), X, y, new)
    return clone(peer).fit(X, y).predict(new)


def _by_forest(forest: RandomForestClassifier, X: Floats, y: Array, new: Floats) -> Array:
    """Grow the forest a few trees at a time, since every node holds a share of every class."""
    classes = np.unique(y)
    rows_at_once = max(_MOST_CELLS // len(classes), 1)
    votes = np.zeros((len(new), len(classes)))
    # One generator for all batches gives the trees of the whole forest.
    forest.set_params(random_state=np.random.RandomState(0))
    for trees in gen_batches(_TREES, max(rows_at_once // min(len(y), _ROWS_A_TREE), 1)):
        forest.set_params(n_estimators=trees.stop - trees.start).fit(X, y)
        for rows in gen_batches(len(new), rows_at_once):
            votes[rows] += forest.n_estimators * forest.predict_proba(new[rows])
    return classes[votes.argmax(axis=1)]


def _commonest(codes: Floats) -> Floats:
    values, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return values[np.argsort(-counts, kind="stable")[:_ONE_HOT_VALUES]]


def _as_numbers(table: Table, common: dict[int, Floats]) -> Floats:
    """Return rows for scikit-learn: scaled to fit float32, and common categories one-hot."""
    numbers = np.delete(table.scaled(), list(common), axis=0).clip(-1e30, 1e30)
    flags = [table.values[at] == codes[:, None] for at, codes in common.items()]
    return np.vstack([numbers, *flags], dtype=np.float32).T
