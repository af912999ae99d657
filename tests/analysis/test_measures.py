"""Each score against scikit-learn's, SciPy's or its definition, and the verdict that they give."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest, mannwhitneyu, norm
from sklearn import metrics

from roughkit.analysis.validate.predictions import Predictions, Rows, wilson
from roughkit.analysis.validate.ranking import auc_of
from roughkit.analysis.validate.scores import evaluation
from roughkit.model.decision import Decision
from roughkit.report import wording
from tests.naive.scores import auc_and_variance

CASES = st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 8), st.booleans(), st.integers(1, 4)),
    min_size=2,
    max_size=40,
)
"""Rows of a true class, a risk in eighths, a label that need not follow it, and a weight."""


def scored(truth, risks, chosen=None, deferred=None, n_searched=1, **rows):
    shares = np.column_stack([1 - risks, risks])
    chosen = shares.argmax(axis=1) if chosen is None else chosen
    predictions = Predictions(Rows(truth, **rows), shares, chosen, deferred, positive=1)
    decision = None if deferred is None else Decision("Some rows are deferred.", 0.05, 0.8)
    return evaluation("y", ["well", "ill"], predictions, decision, n_searched)


def columns_of(cases):
    truth, eighths, chosen, weights = np.array(cases).T
    assume(len(set(truth)) == 2)
    return truth, eighths / 8, chosen, weights.astype(float)


@given(CASES, st.booleans())
def test_scores_of_two_classes_are_scikit_learns(cases, is_weighted):
    truth, risks, chosen, weights = columns_of(cases)
    weights = weights if is_weighted else None
    ours, own = scored(truth, risks, chosen, weights=weights), {"sample_weight": weights}
    shares = own | {"zero_division": np.nan}
    expected = {
        "auc": metrics.roc_auc_score(truth, risks, **own),
        "average_precision": metrics.average_precision_score(truth, risks, **own),
        "log_loss": metrics.log_loss(truth, risks, **own),
        "brier": metrics.brier_score_loss(truth, risks, **own),
        "accuracy": metrics.accuracy_score(truth, chosen, **own),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, chosen, **own),
        "sensitivity": metrics.recall_score(truth, chosen, **shares),
        "specificity": metrics.recall_score(truth, chosen, pos_label=0, **shares),
        "ppv": metrics.precision_score(truth, chosen, **shares),
        "npv": metrics.precision_score(truth, chosen, pos_label=0, **shares),
    }
    found = {name: np.nan if (one := getattr(ours, name)) is None else one for name in expected}
    assert found == pytest.approx(expected, nan_ok=True)
    assert ours.confusion == metrics.confusion_matrix(truth, chosen, **own).tolist()
    base = np.full(len(truth), ours.base_rate)
    assert ours.baseline_log_loss == pytest.approx(metrics.log_loss(truth, base, **own))
    assert ours.baseline_brier == pytest.approx(metrics.brier_score_loss(truth, base, **own))


@given(CASES)
def test_cutoffs_and_bands_count_the_rows_that_they_name(cases):
    truth, risks, _, weights = columns_of(cases)
    ours = scored(truth, risks, weights=weights)
    for one in ours.cutoffs:
        flagged = risks >= one.cutoff
        assert one.flagged == pytest.approx(np.average(flagged, weights=weights))
        assert one.sensitivity == pytest.approx(np.average(flagged, weights=weights * truth))
        assert one.specificity == pytest.approx(np.average(~flagged, weights=weights * (1 - truth)))
        assert one.ppv == pytest.approx(np.average(truth, weights=weights * flagged))
    for band in ours.bands:
        own = weights * ((band.low <= risks) & (risks <= band.high))
        assert band.rows == own.sum()
        assert band.observed == pytest.approx(np.average(truth, weights=own))
        assert band.predicted == pytest.approx(np.average(risks, weights=own))
    assert sum(band.rows for band in ours.bands) == weights.sum()


@given(CASES)
def test_the_interval_of_an_auc_has_delongs_variance(cases):
    truth, risks, *_ = columns_of(cases)
    auc, variance = auc_and_variance(risks, truth)
    n_rows = auc * (1 - auc) / variance if variance > 1e-20 else np.bincount(truth).min()
    assert auc_of(Rows(truth), {1: risks}).interval == pytest.approx(wilson(auc, n_rows))


def test_the_lead_over_chance_is_mann_and_whitneys():
    random = np.random.default_rng(0)
    truth = (random.random(400) < 0.2).astype(int)
    risks = random.integers(0, 6, 400) + truth
    test = mannwhitneyu(risks[truth == 1], risks[truth == 0], False, "greater")
    assert auc_of(Rows(truth), {1: risks}).z == pytest.approx(norm.isf(test.pvalue), rel=0.01)


def test_scores_of_many_classes_are_scikit_learns():
    random = np.random.default_rng(0)
    shares, weights = random.dirichlet(np.ones(4), 200), random.random(200)
    truth, own = (shares + random.random((200, 4))).argmax(axis=1), {"sample_weight": weights}
    predictions = Predictions(Rows(truth, weights=weights), shares, shares.argmax(axis=1))
    ours = evaluation("y", list("abcd"), predictions)
    assert ours.auc == pytest.approx(metrics.roc_auc_score(truth, shares, multi_class="ovr", **own))
    assert ours.log_loss == pytest.approx(metrics.log_loss(truth, shares, **own))
    assert ours.brier == pytest.approx(metrics.brier_score_loss(truth, shares, **own))
    assert ours.positive is ours.sensitivity is ours.outcomes is None


def risk_table(n_rows=2000, low=0.01, high=0.1):
    random = np.random.default_rng(0)
    risks = random.choice([low, high], n_rows)
    return (random.random(n_rows) < risks).astype(int), risks


def test_shares_have_wilsons_interval():
    truth, risks = risk_table()
    ours = scored(truth, risks, (risks > 0.05).astype(int))
    expected = binomtest(ours.outcomes.found, int(truth.sum())).proportion_ci(method="wilson")
    assert ours.sensitivity_interval == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("field", ["interval", "auc_interval", "sensitivity_interval"])
def test_neither_related_rows_nor_large_weights_narrow_an_interval(field):
    truth, risks = risk_table(200, 0.3, 0.7)
    once, units = getattr(scored(truth, risks), field), np.repeat(np.arange(200), 10)
    assert getattr(scored(truth[units], risks[units], units=units), field) == pytest.approx(once)
    assert getattr(scored(truth, risks, weights=np.full(200, 50.0)), field) == pytest.approx(once)
    assert np.ptp(getattr(scored(truth[units], risks[units]), field)) < np.ptp(once) / 2


def test_true_probabilities_beat_the_base_rate_though_no_row_is_flagged():
    ours = scored(*risk_table())
    assert ours.accuracy == ours.baseline and ours.verdict == "better"


def test_a_good_ranking_with_wrong_probabilities_is_only_better_than_chance():
    truth, risks = risk_table()
    assert scored(truth, 7 * risks).verdict == "better than chance"


def test_a_few_lucky_rows_are_no_evidence():
    truth, risks = (np.arange(1000) < 50).astype(int), np.full(1000, 0.05)
    risks[[0, 1, 999]] = 0.4
    assert auc_of(Rows(truth), {1: risks}).z > 3 and scored(truth, risks).verdict == "no better"


def test_a_lead_must_be_larger_after_searching_many_columns():
    truth = np.arange(100) % 2
    risks = 0.3 + 0.4 * (truth ^ (np.arange(100) < 33))
    assert [scored(truth, risks, n_searched=m).verdict for m in (5, 1000)] == [
        "better",
        "no better",
    ]


def test_rows_of_one_class_have_no_auc():
    ours = scored(np.zeros(5, dtype=int), np.linspace(0, 0.4, 5))
    assert ours.auc is ours.sensitivity is ours.average_precision is None
    assert ours.specificity == 1 and ours.cutoffs == []
    assert "cannot show whether" in wording.verdict(ours)


def test_deferring_says_first_how_many_of_a_rare_class_get_through():
    truth = (np.arange(1000) < 75).astype(int)
    chosen, deferred = (np.arange(1000) < 20).astype(int), np.isin(np.arange(1000), range(10, 41))
    ours = scored(truth, np.full(1000, 0.1), chosen, deferred)
    assert wording.deciding(ours).startswith(
        "The model lets through 34 of the 75 rows of class ill"
    )
    assert "it finds 10, defers 31 and misses 34;" in wording.outcome(ours)
