import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from roughkit.table import copies, learn_table
from roughkit.table.groups import equal_rows
from tests.naive.copies import distance, first_linked


def copies_in(X, labels):
    table = learn_table(X)
    return copies.find_copies(table, labels, equal_rows(table.values))


@given(st.integers(1, 30), st.integers(1, 4), st.integers(0, 100), st.integers(0, 99))
def test_the_kernels_equal_plain_loops(n_rows, n_columns, radius, seed):
    random = np.random.default_rng(seed)
    ranks = random.integers(-40, 256, (n_columns, n_rows)).clip(-1).astype(np.int16)
    labels, rows = random.integers(0, 2, n_rows), ranks.T.tolist()
    plain = [[distance(a, b, copies._APART, copies._ONE_MISSING) for b in rows] for a in rows]
    assert copies._linked(ranks, radius).tolist() == first_linked(plain, radius)
    counts = np.zeros((2, n_columns * copies._APART + 1), dtype=int)
    for label, far in zip(labels, plain[0], strict=True):
        counts[int(label != labels[0]), far] += 1
    assert copies._tally(ranks, labels, 0).tolist() == counts.tolist()


@pytest.mark.parametrize(
    ("n_subjects", "size", "n_numbers", "jitter", "extra"),
    [
        (100, 10, 8, 1e-9, ""),
        (100, 10, 8, 0.1, ""),
        (100, 10, 3, 0.02, ""),
        (400, 2, 8, 0.05, ""),
        (20, 50, 8, 0.02, ""),
        (40, 5, 2000, 0.3, ""),
        (4000, 5, 10, 0.05, ""),
        (100, 10, 3, 0.02, "categories"),
        (100, 10, 8, 0.02, "missing"),
        (100, 10, 8, 0.02, "categories missing serial"),
    ],
)
def test_near_copies_are_found(n_subjects, size, n_numbers, jitter, extra):
    random, subjects = np.random.default_rng(0), np.repeat(np.arange(n_subjects), size)
    numbers = random.normal(random.normal(size=(n_subjects, n_numbers))[subjects], jitter)
    numbers[random.random(numbers.shape) < 0.1 * ("missing" in extra)] = np.nan
    X = pd.DataFrame(numbers).add_prefix("x")
    for at in range(4 * ("categories" in extra)):
        X[f"text{at}"] = random.choice(list("abc"), n_subjects)[subjects]
    if "serial" in extra:
        X["serial"] = random.permutation(len(X))
    sets = copies_in(X, random.integers(0, 2, n_subjects)[subjects]).reshape(n_subjects, size)
    assert np.mean(sets == sets[:, :1]) > 0.97
    assert len(np.unique(sets)) > 0.8 * n_subjects


@pytest.mark.parametrize(("n_clusters", "n_classes"), [(4, 2), (10, 2), (100, 100), (100, 50)])
def test_clusters_that_mark_the_classes_are_no_copies(n_clusters, n_classes):
    X, clusters = make_blobs(1000, 6, centers=n_clusters, cluster_std=0.1, random_state=0)
    assert copies_in(X, clusters % n_classes) is None


@pytest.mark.parametrize(("n_columns", "n_stripes"), [(1, 30), (2, 10), (3, 4)])
def test_rows_that_are_close_by_chance_are_no_copies(n_columns, n_stripes):
    X = np.random.default_rng(0).random((1000, n_columns))
    assert copies_in(X, (X * n_stripes).astype(int).sum(axis=1) % 2) is None


def test_rows_that_only_share_a_category_are_no_copies():
    random, shops = np.random.default_rng(0), np.repeat(np.arange(200), 10)
    X = pd.DataFrame({"shop": shops.astype(str), "amount": random.random(2000)})
    assert copies_in(X, random.integers(0, 2, 200)[shops]) is None
