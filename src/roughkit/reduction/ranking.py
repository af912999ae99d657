"""A ranking of all the columns, from many approximate reducts of resampled rows."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from roughkit.arrays import Bools, Floats, Ints
from roughkit.errors import check_number
from roughkit.reduction.base import candidate_columns
from roughkit.reduction.partition import PartitionCriterion
from roughkit.reduction.search import greedy_reduct
from roughkit.reduction.subsample import Population, Subsample
from roughkit.runtime.progress import listening
from roughkit.runtime.threads import run_each, thread_count
from roughkit.table import Table
from roughkit.table.dataset import learn_dataset

_POOLED_ROWS, _ROWS_A_REDUCT = 50_000, 2000
_FEWEST_BINS, _MOST_BINS = 2, 6
_CELLS_WORTH_THREADS = 100_000


class RankedColumn(NamedTuple):
    """A column's place in the table, and its record in the searches that it took part in."""

    column: str
    position: int
    score: float
    """The mean share of the class's entropy that it removed, beyond what chance would."""
    frequency: float
    """The share of those searches that kept it."""


def rank_columns(
    X: Any,
    y: Any,
    *,
    n_reducts: int = 100,
    epsilon: float = 0.05,
    class_weight: Any = None,
    categorical_features: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> list[RankedColumn]:
    """Rank every column by what it brings to an ensemble of approximate reducts, best first.

    Each of `n_reducts` searches gets a random half of the columns and up to 2,000 resampled
    rows, with numbers cut into 2 to 6 quantile bins and missing as a value of its own. It adds
    columns by conditional entropy until it is within `epsilon` of the way from none of them to
    all. A column is credited with the fall that it brought, less the fall that it brings when
    it is shuffled, so that having many values earns nothing.

    The searches take their columns in random order, so that, unlike in a reduct, copies of a
    useful column share the credit. Identifiers score 0, and equal scores go in table order.
    The result does not depend on `n_jobs`.
    """
    check_number("n_reducts", n_reducts, 2, integer=True)
    check_number("epsilon", epsilon, 0, 1, below=True)
    threads = thread_count(n_jobs)
    training = learn_dataset(X, y, categorical_features)
    candidates, random = candidate_columns(training), check_random_state(random_state)
    table, pool = Population(training, class_weight).draw(_POOLED_ROWS, random)
    places, n_rows = _places(table), len(pool.labels)
    is_ordered, seed = training.table.schema.ordered, random.randint(2**31)

    def search(turn: int) -> tuple[Ints, Ints, Floats]:
        # Two turns share out the columns, so that all take part equally often.
        dealt = np.random.default_rng([seed, turn // 2]).permutation(candidates)
        columns = dealt[turn % 2 :: 2] if len(dealt) > 1 else dealt
        random = np.random.default_rng([seed, turn, 1])
        if n_rows > _ROWS_A_REDUCT:
            rows = random.choice(n_rows, _ROWS_A_REDUCT, p=pool.shares)
            weights: Floats = np.ones(len(pool.class_weights))
        else:
            rows, weights = random.permutation(n_rows)[: -(-3 * n_rows // 4)], pool.class_weights
        n_bins = int(random.integers(_FEWEST_BINS, _MOST_BINS + 1))
        codes = _binned(places[columns].take(rows, axis=1), is_ordered[columns], n_bins, n_rows)
        with listening(None):
            return columns, *_credits(codes, pool.labels[rows], weights, epsilon, random)

    is_long = len(candidates) * min(n_rows, _ROWS_A_REDUCT) > _CELLS_WORTH_THREADS
    entered, kept, credited = np.zeros((3, training.table.n_columns))
    searches = run_each(search, range(n_reducts), threads if is_long else 1, "Ranking columns")
    for columns, chosen, credits in searches:
        entered[columns] += 1
        kept[columns[chosen]] += 1
        credited[columns[chosen]] += credits
    scores, frequencies = np.maximum([credited, kept], 0) / np.maximum(entered, 1)
    names = training.table.schema.names
    return [
        RankedColumn(names[at], at, float(scores[at]), float(frequencies[at]))
        for at in np.argsort(-scores, kind="stable").tolist()
    ]


def _places(table: Table) -> Ints:
    """Return a category's code, or an ordered value's middle rank; −1 for a missing value."""
    places = np.nan_to_num(table.values, nan=-1).clip(-1, 2**30).astype(np.int32)
    for at in np.flatnonzero(table.schema.ordered):
        known = np.flatnonzero(table.values[at] == table.values[at])
        _, inverse, counts = np.unique(
            table.values[at, known], return_inverse=True, return_counts=True
        )
        places[at, known] = ((np.cumsum(counts) - counts / 2) * table.n_rows / len(known))[inverse]
    return places


def _binned(places: Ints, is_ordered: Bools, n_bins: int, n_rows: int) -> Ints:
    is_cut = is_ordered[:, None] & (places >= 0)
    return np.where(is_cut, places * n_bins // n_rows, places).astype(np.int64) + 1


def _credits(
    codes: Ints, labels: Ints, class_weights: Floats, epsilon: float, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return an approximate reduct, and each of its columns' gain beyond chance."""
    present, labels = np.unique(labels, return_inverse=True)
    sample, columns = Subsample(labels, class_weights[present]), np.arange(len(codes))
    reduct = greedy_reduct(PartitionCriterion(sample, columns, codes, "entropy", epsilon), columns)
    size = len(reduct.columns)
    if reduct.loss >= reduct.empty_loss - PartitionCriterion.tolerance:
        return columns[:0], np.zeros(0)
    kept = codes[reduct.columns]
    with_shuffled = np.vstack([kept, kept[:, random.permutation(len(labels))]])
    criterion = PartitionCriterion(sample, np.arange(2 * size), with_shuffled, "entropy")
    credits = np.empty(size)
    for step in range(size):
        real, by_chance = criterion.losses_with(np.array([step, size + step]))
        credits[step] = (by_chance - real) / reduct.empty_loss
        criterion.add(step)
    return np.array(reduct.columns), credits
