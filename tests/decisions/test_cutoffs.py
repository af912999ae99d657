import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughkit as rk
from roughkit.decisions.thresholds import lowest_threshold, sensitivity_cutoff, share_cutoff
from roughkit.decisions.validation import OutOfFold, Training
from roughkit.model.decision import Decision

SEEDS, DIGITS = st.integers(0, 99), st.integers(1, 3)


def patients(n_rows, seed=0):
    """About one in seven is ill."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 3))
    return X, np.where(X[:, 0] + X[:, 1] + random.logistic(size=n_rows) > 2.4, "ill", "well")


NEW, TRUTH = patients(20_000, 1)
IS_ILL = TRUTH == "ill"


@given(st.integers(1, 300), DIGITS, st.floats(0.5, 0.98), SEEDS)
def test_the_cutoff_for_a_sensitivity_equals_a_plain_search(n_rows, digits, wanted, seed):
    random = np.random.default_rng(seed)
    risks = random.random(n_rows).round(digits)
    is_positive = np.append(True, random.random(n_rows - 1) < 0.6)
    own = risks[is_positive]
    shown = [one for one in own if binom.cdf((own < one).sum(), len(own), 1 - wanted) <= 0.1]
    cutoff, is_shown = sensitivity_cutoff(risks, is_positive, wanted, None, np.ones(n_rows))
    assert is_shown == bool(shown)
    assert (risks >= cutoff).tolist() == (risks >= max(shown, default=own.min())).tolist()


@given(st.integers(1, 200), DIGITS, st.floats(0.01, 0.99), SEEDS)
def test_the_cutoff_for_a_share_equals_a_plain_search(n_rows, digits, share, seed):
    random = np.random.default_rng(seed)
    risks, weights = random.random(n_rows).round(digits), random.integers(1, 4, n_rows)
    copies = risks.repeat(weights)
    lowest = min((one for one in risks if (copies >= one).mean() <= share + 1e-12), default=9)
    assert (risks >= share_cutoff(risks, share, weights)).tolist() == (risks >= lowest).tolist()


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_the_sensitivity_holds_on_new_rows_and_nothing_is_deferred(estimator):
    model = rk.ThreeWayClassifier(estimator, min_sensitivity=0.9).fit(*patients(3000))
    flagged = model.predict(NEW) == "ill"
    assert flagged[IS_ILL].mean() >= 0.89 and flagged[~IS_ILL].mean() < 0.7
    assert flagged.tolist() == (model.predict_proba(NEW)[:, 0] >= model.cutoff_).tolist()
    assert not model.deferred(NEW).any()


@pytest.mark.parametrize("seed", range(8))
def test_a_coarse_score_is_not_cut_just_above_a_level_that_is_needed(seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, 2, (3000, 1))
    y = random.random(3000) < np.where(X[:, 0], 0.5, 0.06)  # a tenth of the positives have 0
    model = rk.ThreeWayClassifier(LogisticRegression(), min_sensitivity=0.92)
    with pytest.warns(rk.RoughkitWarning, match="Every row is flagged"):
        assert model.fit(X, y).predict(X).all()


def test_a_sensitivity_and_an_error_together():
    model = rk.ThreeWayClassifier(min_sensitivity=0.9, max_error=0.1).fit(*patients(4000))
    predicted, deferred = model.predict(NEW), model.deferred(NEW)
    assert (predicted == "ill")[IS_ILL].mean() >= 0.89
    assert (predicted != TRUTH)[~deferred].mean() <= 0.11 and 0 < deferred.mean() < 0.7


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(60, weights="distance")])
def test_a_share_is_flagged(estimator):
    model = rk.ThreeWayClassifier(estimator, flag_share=0.3).fit(*patients(3000))
    assert 0.15 < (model.predict(NEW) == "ill").mean() < 0.33


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_a_miss_and_a_false_alarm_are_a_threshold(positive):
    X, y = patients(1000)
    by_costs = rk.ThreeWayClassifier(costs=(4, 1), pos_label=positive).fit(X, y)
    plain = rk.ThreeWayClassifier(threshold=0.2, pos_label=positive).fit(X, y)
    assert by_costs.cutoff_ == 0.2 and not by_costs.deferred(NEW).any()
    assert by_costs.predict(NEW).tolist() == plain.predict(NEW).tolist()


def test_one_of_three_classes_is_found():
    X, y = patients(2000)
    y[(y == "well") & (X[:, 2] > 0)] = "fit"
    with pytest.raises(rk.InputError, match="Name it with pos_label="):
        rk.ThreeWayClassifier(threshold=0.1).fit(X, y)
    with pytest.raises(rk.InputError, match="needs 2 classes"):
        rk.ThreeWayClassifier(costs="5:1").fit(X, y)
    model = rk.ThreeWayClassifier(min_sensitivity=0.9, pos_label="ill").fit(X, y)
    assert (model.predict(NEW) == "ill")[IS_ILL].mean() >= 0.89
    assert set(model.predict(NEW)) == {"fit", "ill", "well"}


def test_an_error_alone_states_first_how_many_of_a_rare_class_get_through():
    X, y = patients(3000)
    model = rk.ThreeWayClassifier(max_error=0.1).fit(X, y)
    first = r"On held-out rows, the model lets through (\d+) of the (\d+) rows of class ill "
    n_missed, n_ill = re.match(first, model.reason_).groups()
    missed = ((model.predict(NEW) == "well") & ~model.deferred(NEW))[IS_ILL].mean()
    assert int(n_ill) == (y == "ill").sum()
    assert int(n_missed) / int(n_ill) == pytest.approx(missed, abs=0.1)


@pytest.mark.parametrize("options", [{"costs": "5:1"}, {"threshold": 0.2}])
def test_class_weights_are_not_counted_beside_costs(options):
    model = rk.ThreeWayClassifier(rk.EvidenceRuleClassifier(class_weight="balanced"), **options)
    with pytest.raises(rk.InputError, match="favoured twice"):
        model.fit(*patients(100))


def test_a_folds_own_labels_have_no_say_in_its_cutoff():
    random, folds = np.random.default_rng(0), np.arange(1000) % 5
    risks = random.random(1000)
    shares, truth = np.c_[1 - risks, risks], (random.random(1000) < risks).astype(int)
    asked = rk.ThreeWayClassifier(min_sensitivity=0.9, pos_label=1)
    goal = asked.goal_for(Training(None, np.arange(2), truth))
    final = Decision("", positive=1, cutoff=0.5)
    before, after = (
        goal.decide_each_fold(OutOfFold(shares, labels, folds, []), final)[0]
        for labels in (truth, np.where(folds == 0, 1 - truth, truth))
    )
    assert (before == after)[folds == 0].all() and (before != after).any()


def test_weights_reach_every_step_and_the_cutoff():
    X, y = patients(4000)
    weights = np.where(X[:, 0] < 0, 4.0, 1.0)  # the ill who are hard to find count for more
    steps = make_pipeline(StandardScaler(), LogisticRegression())
    model = rk.ThreeWayClassifier(steps, min_sensitivity=0.8).fit(X, y, sample_weight=weights)
    assert model.estimator_[0].mean_ == pytest.approx(np.average(X, axis=0, weights=weights))
    found, counts = model.predict(NEW[IS_ILL]) == "ill", np.where(NEW[IS_ILL, 0] < 0, 4, 1)
    assert np.average(found, weights=counts) >= 0.79


def test_rows_of_weight_zero_are_left_out():
    X, y = patients(1500)
    kept, model = np.arange(1500) % 3 > 0, rk.ThreeWayClassifier(min_sensitivity=0.8, max_error=0.2)
    weighted = model.fit(X, y, sample_weight=kept).reason_
    assert weighted == model.fit(X[kept], y[kept]).reason_


def test_heavy_weights_add_no_certainty():
    confidence = np.linspace(1, 0.5, 300)
    wrong = np.random.default_rng(0).random(300) > confidence
    plain = lowest_threshold(confidence, wrong, 0.1)
    assert lowest_threshold(confidence, wrong, 0.1, None, np.full(300, 50.0)) == plain
    X, y = patients(1000)
    with pytest.raises(rk.InputError, match="weighted rows count for less"):
        uneven = np.where(np.arange(1000) % 20, 1, 1000)
        rk.ThreeWayClassifier(min_sensitivity=0.95).fit(X, y, sample_weight=uneven)


def test_a_step_that_cannot_take_weights_is_refused():
    model = rk.ThreeWayClassifier(make_pipeline(StandardScaler(), KNeighborsClassifier()))
    with pytest.raises(rk.InputError, match="KNeighborsClassifier cannot honour sample weights"):
        model.fit(*patients(100), sample_weight=np.ones(100))
