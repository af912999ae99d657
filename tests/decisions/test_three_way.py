import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import roughkit as rk
from benchmarks.tables import made_up_table
from roughkit.decisions.thresholds import lowest_threshold


@given(st.integers(1, 300), st.integers(1, 3), st.floats(0.02, 0.5), st.integers(0, 99))
def test_the_threshold_equals_a_plain_search(n_rows, digits, max_error, seed):
    random = np.random.default_rng(seed)
    confidence = random.uniform(0.5, 1, n_rows).round(digits)
    wrong = random.random(n_rows) > confidence**0.5
    masks = [confidence >= level for level in np.unique(confidence)]
    good = [m for m in masks if binom.cdf(wrong[m].sum(), m.sum(), max_error) <= 0.1]
    threshold = lowest_threshold(confidence, wrong, max_error)
    if good:
        assert (confidence >= threshold).tolist() == good[0].tolist()
    else:
        assert threshold is None


def noisy(n_rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 3))
    return X, X[:, 0] + X[:, 1] + random.normal(size=n_rows) > 0


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_accepted_rows_meet_the_target_and_every_row_has_a_label(estimator):
    model = rk.ThreeWayClassifier(estimator, max_error=0.05).fit(*noisy(4000, 0))
    X, y = noisy(10_000, 1)
    accepted, predicted = ~model.deferred(X), model.predict(X)
    assert len(predicted) == len(y) and 0.1 < accepted.mean() < 0.7
    assert (predicted != y)[accepted].mean() <= 0.06


def test_a_target_that_cannot_be_met_defers_every_row_and_says_why():
    X, y = noisy(60, 0)
    with pytest.warns(rk.RoughkitWarning, match="Every row is deferred"):
        model = rk.ThreeWayClassifier(max_error=0.001).fit(X, y)
    assert model.deferred(X).all() and model.threshold_ is None


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_the_target_holds_when_rows_repeat(jitter):
    X, y = noisy(1000, 0)
    X = np.tile(X, (3, 1)) + np.random.default_rng(0).normal(0, jitter / 3, (3000, 3))
    model = rk.ThreeWayClassifier(rk.NeighborhoodClassifier(), max_error=0.15).fit(X, np.tile(y, 3))
    X, y = noisy(5000, 1)
    assert (model.predict(X) != y)[~model.deferred(X)].mean() <= 0.17


def test_copies_add_no_certainty():
    confidence = np.linspace(1, 0.5, 300)
    wrong = np.random.default_rng(0).random(300) > confidence
    copied = np.tile(confidence, 4), np.tile(wrong, 4), 0.1
    once = lowest_threshold(confidence, wrong, 0.1)
    assert lowest_threshold(*copied) < once == lowest_threshold(*copied, np.arange(1200) % 300)


def test_groups_are_held_out_together():
    groups = np.arange(600) // 10
    X, y = np.arange(600.0)[:, None], groups % 2
    model = rk.ThreeWayClassifier(KNeighborsClassifier(1), max_error=0.2)
    assert model.fit(X, y).threshold_ == 0
    with pytest.warns(rk.RoughkitWarning, match="Every row is deferred"):
        model.fit(X, y, groups=[f"g{group}" for group in groups])
    with pytest.raises(rk.InputError, match="5 values for 600 rows"):
        model.fit(X, y, groups=groups[:5])


def test_a_splitter_gives_the_folds_and_the_model_can_be_saved(tmp_path):
    (X, y), groups, cv = noisy(900, 0), np.arange(900), GroupKFold(3)
    inner = rk.EvidenceRuleClassifier()
    shares = cross_val_predict(inner, X, y, groups=groups, cv=cv, method="predict_proba")
    expected = lowest_threshold(shares.max(axis=1), shares.argmax(axis=1) != y, 0.15)
    for folds in (list(cv.split(X, y, groups)), cv):
        model = rk.ThreeWayClassifier(max_error=0.15, cv=folds).fit(X, y, groups=groups)
        assert model.threshold_ == expected
    rk.save(model, tmp_path / "model.json")
    assert rk.load(tmp_path / "model.json").threshold_ == expected


def test_costs_choose_the_action_of_least_expected_cost():
    X, y = noisy(1000, 0)
    costs = np.array([[0, 1, 0.3], [6, 0, 0.3]])
    model = rk.ThreeWayClassifier(costs=costs).fit(X, y)
    expected = model.predict_proba(X) @ costs
    assert model.deferred(X).tolist() == (expected.argmin(axis=1) == 2).tolist()
    assert model.predict(X).tolist() == (expected[:, 1] < expected[:, 0]).tolist()
    assert [record.label for record in model.explain(X)] == model.predict(X).tolist()


def test_a_pipeline_inside_and_a_class_of_one_row():
    X, y = made_up_table(600, 4, 2)
    y[0] = "lone"
    inner = make_pipeline(rk.NeighborhoodReducer(), rk.EvidenceRuleClassifier())
    model = rk.ThreeWayClassifier(inner, max_error=0.2).fit(X, y)
    assert not model.deferred(X).all()
    assert [record.label for record in model.explain(X[:9])] == model.predict(X[:9]).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": 5}, "max_error"),
        ({"costs": [[0, 1]]}, "2 × 2 or 2 × 3"),
        ({"costs": [[0, -1], [1, 0]]}, "holds -1, but no cost can be negative"),
        ({"costs": "5"}, "MISS:FALSE_ALARM"),
        ({"costs": "5:x"}, "MISS:FALSE_ALARM"),
        ({"costs": (0, 1)}, "more than 0"),
        ({"pos_label": "Tru"}, "no class 'Tru'. Did you mean"),
        ({"threshold": 0.2, "flag_share": 0.1}, "flag_share= and threshold= each set the cut-off"),
        ({"costs": "5:1", "min_sensitivity": 0.5}, "Give only one"),
        ({"min_sensitivity": 95}, "min_sensitivity"),
        ({"min_sensitivity": 0.95}, r"at least 45 rows of \w+; there are 2\d"),
        ({"costs": np.ones((2, 3)), "max_error": 0.1}, "not both"),
        ({"cv": 1}, "cv"),
    ],
)
def test_bad_parameters_are_refused_by_name(options, message):
    with pytest.raises(rk.InputError, match=message):
        rk.ThreeWayClassifier(**options).fit(*noisy(50, 0))
