"""Sample weights, and what must not matter: the order of the rows and the names of the classes."""

import numpy as np
import pytest

from roughkit import InputError, NeighborhoodReducer, rank_columns
from tests.tables import mixed_table


def noisy_table(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 12))
    return X, X[:, :3].sum(axis=1) + random.logistic(size=n_rows) > 2


def outcome(reducer):
    return reducer.reduct_.tolist(), reducer.significance_.tolist(), reducer.scores_.tolist()


@pytest.mark.parametrize("criterion", ["evidence", "error", "entropy", "fuzzy"])
@pytest.mark.parametrize("options", [{}, {"max_probes": 90, "class_weight": "balanced"}])
@pytest.mark.parametrize("table", [mixed_table, noisy_table])
def test_a_weight_equals_as_many_copies_in_any_order(table, criterion, options):
    (X, y), random = table(200), np.random.default_rng(0)
    weights = random.integers(0, 4, 200)
    copies = random.permutation(np.arange(200).repeat(weights))
    reducer = NeighborhoodReducer(criterion, preselect=8, **options)
    expected = outcome(reducer.fit(X.take(copies, axis=0), y[copies]))
    assert outcome(reducer.fit(X, y, sample_weight=weights)) == expected


def test_the_heavy_rows_choose_the_column():
    X, is_first = noisy_table(600)[0], np.arange(600) < 300
    y = np.where(is_first, X[:, 4], X[:, 7]) > 0
    for column, heavy in (4, is_first), (7, ~is_first):
        weights = np.where(heavy, 0.5, 0.001)
        assert NeighborhoodReducer().fit(X, y, weights).reduct_.tolist() == [column]


@pytest.mark.parametrize("kind", ["survey", "shares", "balanced"])
def test_a_heavy_row_does_not_vouch_for_itself(kind):
    X, y = noisy_table(1000)
    uneven = np.random.default_rng(1).uniform(1, 3, 1000)
    weights = {"survey": uneven * 1e4, "shares": uneven / 2000, "balanced": 1 + 5 * y}[kind]
    found = NeighborhoodReducer().fit(X, y, weights).reduct_
    assert set(found[:3]) == {0, 1, 2} and len(found) <= 5


def test_a_table_of_counts_is_as_many_observations():
    X = np.array([[a, b, c] for a in "ny" for b in "ny" for c in "ny"] * 2)
    y = np.arange(16) < 8
    counts = np.where((X[:, 0] == X[:, 2]) == y, 90, 10)
    assert set(NeighborhoodReducer().fit(X, y, counts).reduct_) == {0, 2}
    with pytest.raises(InputError, match="too many to compare"):
        NeighborhoodReducer(max_probes=None).fit(X, y, counts * 1e6)


def test_the_exact_criteria_refuse_fractions():
    with pytest.raises(InputError, match="must be whole numbers"):
        NeighborhoodReducer("error").fit(*mixed_table(20), sample_weight=np.full(20, 1.5))


def test_the_names_of_the_classes_change_nothing():
    X, y = noisy_table(700)
    reducer = NeighborhoodReducer(max_probes=300)
    assert outcome(reducer.fit(X, y)) == outcome(reducer.fit(X, np.where(y, "bad", "good")))
    assert rank_columns(X, y, n_reducts=4) == rank_columns(X, ~y, n_reducts=4)
