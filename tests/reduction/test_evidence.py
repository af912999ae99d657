"""The default criterion."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.tables import folds, peer_encoder
from roughkit import NeighborhoodReducer, RoughkitWarning
from roughkit.reduction import constants
from roughkit.reduction.soft_neighborhoods import SoftNeighborhoods
from roughkit.reduction.subsample import Population, Subsample
from roughkit.table.dataset import learn_dataset
from tests.naive.reducers import soft_loss
from tests.strategies import samples


def kept(X, y, **options):
    return set(NeighborhoodReducer(**options).fit(X, y).reduct_.tolist())


def noise(n_rows, n_columns, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns))


@given(samples(max_rows=70), st.sampled_from([1, 3]))
def test_the_loss_equals_its_plain_loop(sample, weight):
    table, labels, classes, _ = learn_dataset(sample.frame, sample.labels)
    subsample = Subsample(labels, np.array([weight, 1.0, 1.0])[: len(classes)])
    scaled, nominal = table.scaled(), table.schema.nominal
    neighborhoods = SoftNeighborhoods(subsample, scaled, nominal, 1)
    frame = pd.DataFrame(scaled.T)
    frame /= np.where(nominal, 1, constants.NUMBER_UNIT)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()

    def plain(level, n_columns=None):
        shown = [row[:n_columns] for row in rows]
        options = 2.0**level, constants.CATEGORY_DISTANCE, constants.SMOOTHING
        return soft_loss(shown, nominal, labels, subsample.weights, *options)

    columns = list(range(table.n_columns))
    fit = neighborhoods.fit(columns)
    assert fit.loss == pytest.approx(plain(fit.level), abs=2e-3)
    without_last = neighborhoods.estimate(columns, np.array([-1]), -1, fit._replace(level=0), 99)
    assert without_last[0] == pytest.approx([plain(level, -1) for level in (-1, 0, 1)], abs=2e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", [np.asarray, np.sign, lambda X: np.where(X > 0, "up", "down")])
def test_an_xor_among_fifty_noise_columns(form, seed):
    X = noise(400, 52, seed)
    y = (X[:, 7] > 0) ^ (X[:, 31] > 0)
    assert kept(form(X), y) == kept(form(X), y, max_features=2) == {7, 31}


def test_three_columns_that_matter_only_together_beside_one_that_matters_alone():
    X = noise(2000, 30)
    assert kept(X, (X[:, 3] * X[:, 11] * X[:, 20] > 0) + 2 * (X[:, 25] > 1)) == {3, 11, 20, 25}


def test_copies_in_any_unit_are_dropped_and_named():
    a, b, c, jitter = noise(500, 4).T
    X = np.c_[c, a, b, a, 32 - 1000 * a, b + jitter / 50]
    reducer = NeighborhoodReducer().fit(X, 2 * a + b > 0)
    pairs = zip(reducer.reduct_, reducer.stand_ins_, strict=True)
    assert [{column, *others} for column, others in pairs] == [{1, 3, 4}, {2, 5}]
    assert reducer.scores_[1:].min() > 10 * reducer.scores_[0]


def test_every_column_is_scored_by_what_it_tells():
    signal, jitter, other = noise(400, 3).T
    reducer = NeighborhoodReducer().fit(np.c_[other, signal + jitter, signal], signal > 0)
    assert reducer.reduct_.tolist() == [2]
    assert reducer.scores_[0] < 0.02 < reducer.scores_[1] < reducer.scores_[2] <= 1
    assert not len(reducer.stand_ins_[0])


def test_an_outlier_does_not_erase_a_column():
    x = np.append(np.arange(1.0, 100), 99999)
    assert kept(np.c_[noise(100, 5), x], x > 70) == {5}


@pytest.mark.parametrize("known", [noise(200, 1, 1)[:, 0], 5.0, "yes"])
def test_missing_values_that_carry_meaning(known):
    y = np.arange(200) % 3 == 0
    X = pd.DataFrame(noise(200, 5)).add_prefix("x").assign(asked=known)
    assert kept(X.assign(asked=X["asked"].mask(y)), y) == {5}


def test_missing_values_at_random_do_not_hide_a_column():
    X = noise(600, 8)
    y = X[:, :3].sum(axis=1) > 0
    X[noise(600, 8, 1) > 0.8] = np.nan
    assert kept(X, y) == {0, 1, 2}


@pytest.mark.parametrize("seed", range(5))
def test_classes_that_alternate_along_a_column(seed):
    X = noise(1000, 10, seed)
    assert kept(X, np.sin(8 * X[:, 4]) > 0) == {4}


@pytest.mark.parametrize("shape", [(300, 20), (100, 3000)])
def test_shuffled_labels_keep_one_column_and_warn(shape):
    with pytest.warns(RoughkitWarning, match="No column tells"):
        assert len(kept(noise(*shape), noise(shape[0], 1, 1)[:, 0] > 0)) == 1


def test_balanced_weights_find_a_class_of_one_row_in_a_thousand():
    X = noise(30_000, 8)
    y = np.where(X[:, 5] > np.quantile(X[:, 5], 0.999), 2, X[:, 1] > 0)
    assert kept(X, y, class_weight="balanced") == {1, 5}


def test_a_text_column_of_ten_thousand_values():
    random = np.random.default_rng(0)
    telling, idle = random.integers(0, 10_000, (2, 60_000))
    X = np.c_[idle, noise(60_000, 2), telling]
    assert kept(X, telling % 2, categorical_features=[0, 3]) == {3}
    assert kept(X, X[:, 1] > 0, categorical_features=[0, 3]) == {1}


@pytest.mark.parametrize("seed", range(3))
def test_a_text_column_of_many_values_beside_a_number(seed):
    telling, idle = np.random.default_rng(seed).integers(0, 500, (2, 1500))
    X = np.c_[idle, noise(1500, 3, seed), telling]
    assert kept(X, telling % 2 + 2 * (X[:, 1] > 0), categorical_features=[0, 4]) == {1, 4}


def test_a_wide_table_with_many_copies_of_its_best_column():
    X = noise(100, 3000)
    X[:, :60] = X[:, :1]
    assert kept(X, (X[:, 0] > 0) + (X[:, 2000] > 0.7) * 1) & {*range(60), 2000} == {0, 2000}


def test_threads_and_units_change_nothing():
    X = noise(3000, 12)
    y = X[:, :5].sum(axis=1) + noise(3000, 1, 1)[:, 0] > 0
    first = NeighborhoodReducer(n_jobs=1).fit(X, y)
    second = NeighborhoodReducer(n_jobs=2).fit(X * np.logspace(-6, 5, 12), y)
    assert first.reduct_.tolist() == second.reduct_.tolist()
    assert first.scores_.tolist() == second.scores_.tolist()


def test_the_sample_is_reported_and_can_be_turned_off():
    X = noise(2500, 2)
    for max_probes, n_probes in ("auto", 2048), (300, 300), (None, 2500):
        assert NeighborhoodReducer(max_probes=max_probes).fit(X, X[:, 0] > 0).n_probes_ == n_probes


@pytest.mark.parametrize(
    ("class_weight", "prior"), [(None, [0.9, 0.099, 0.001]), ("balanced", [1 / 3] * 3)]
)
def test_a_sample_holds_the_rare_rows_and_weighs_like_the_table(class_weight, prior):
    y = np.repeat([0, 1, 2], [9000, 990, 10])
    table, subsample = Population(learn_dataset(y[:, None], y), class_weight).draw(500, 0)
    assert table.values[0].tolist() == subsample.labels.tolist()
    assert (len(subsample.labels), np.sum(subsample.labels == 2)) == (500, 10)
    assert subsample.prior == pytest.approx(prior)


def test_madelon(public_table):
    X, y, X_test, y_test = next(folds(*public_table("madelon")))
    model = make_pipeline(NeighborhoodReducer(), StandardScaler(), KNeighborsClassifier(5))
    assert model.fit(X, y).score(X_test, y_test) > 0.85


@pytest.mark.parametrize("name", ["sick", "shuttle"])
def test_balanced_weights_keep_what_the_rare_classes_need(public_table, name):
    X, y, X_test, y_test = next(folds(*public_table(name)))
    tree = DecisionTreeClassifier(max_leaf_nodes=20, min_weight_fraction_leaf=0.02)
    reducer = NeighborhoodReducer(class_weight="balanced")
    tree.set_params(class_weight="balanced", random_state=0)
    predicted = make_pipeline(reducer, peer_encoder(), tree).fit(X, y).predict(X_test)
    hits = pd.Series(predicted == y_test).groupby(y_test)
    assert hits.mean()[hits.size() >= 10].min() >= 0.9


def test_small_effects_that_add_up_are_kept_without_their_copies():
    X = noise(8000, 24)
    X[:, 23] = X[:, 5]
    log_odds = X[:, 0] + X[:, 1:9].sum(axis=1) / 4 - 2
    reducer = NeighborhoodReducer().fit(X, log_odds > np.random.default_rng(1).logistic(size=8000))
    found = [5 if column == 23 else column for column in reducer.reduct_.tolist()]
    assert set(found) >= set(range(9)) and len(set(found)) == len(found) <= 10
    assert reducer.reduct_[0] == 0 and (reducer.significance_[found.index(8)] > 0)


def test_a_wide_table_with_a_few_rows_of_each_of_many_classes():
    X, y = noise(48, 500), np.arange(48) % 8
    X[:, :30] += 0.8 * noise(30, 8, 1)[:, y].T
    found = kept(X, y)
    assert len(found & set(range(30))) >= max(4, len(found) / 2)
