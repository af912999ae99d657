import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score

from benchmarks.tables import folds, made_up_table
from roughkit import Condition, EvidenceRuleClassifier, InputError
from tests.naive.common import fires, holds
from tests.strategies import samples


@given(samples(max_rows=60), st.integers(1, 4), st.sampled_from([1, 3, None]))
def test_the_printed_rules_are_the_model(sample, max_conditions, max_rules):
    model = EvidenceRuleClassifier(max_conditions=max_conditions, max_rules=max_rules)
    model.fit(sample.frame, sample.labels)
    classes, by_pencil = model.classes_.tolist(), []
    for record in sample.records:
        scores = [round(100 * prior) for prior in model.prior_]
        for rule in model.rules_:
            scores[classes.index(rule.label)] += round(100 * rule.weight) * fires(rule, record)
        by_pencil.append(classes[scores.index(max(scores))])
    assert model.predict(sample.frame).tolist() == by_pencil
    for record, explanation in zip(sample.records, model.explain(sample.frame), strict=True):
        assert explanation.rules == [rule for rule in model.rules_ if fires(rule, record)]
    assert len(model.rules_) <= (max_rules or np.inf)
    assert [r.weight for r in model.rules_] == sorted(
        (r.weight for r in model.rules_), reverse=True
    )
    for rule in model.rules_:
        covered = [
            y for row, y in zip(sample.records, sample.labels, strict=True) if fires(rule, row)
        ]
        correct, members = covered.count(rule.label), sample.labels.count(rule.label)
        assert rule.weight > 0 and 0 < rule.size <= max_conditions
        assert (rule.support, rule.confidence) == (len(covered), correct / len(covered))
        assert rule.coverage == correct / members
        assert rule.laplace == (correct + 1) / (len(covered) + len(classes))
        assert rule.lift == pytest.approx(rule.confidence / (members / len(sample.labels)))
        for condition in rule.conditions:
            rest = [other for other in rule.conditions if other != condition]
            assert sum(all(holds(c, row) for c in rest) for row in sample.records) > len(covered)


@given(samples(min_rows=10, max_rows=60), st.integers(0, 99))
def test_a_weight_equals_that_many_copies_in_any_order(sample, seed):
    random, y = np.random.default_rng(seed), np.array(sample.labels)
    weights = random.integers(0, 4, len(y)) + (np.arange(len(y)) == 0)
    copies = random.permutation(np.arange(len(y)).repeat(weights))
    weighted = EvidenceRuleClassifier().fit(sample.frame, y, sample_weight=weights)
    repeated = EvidenceRuleClassifier().fit(sample.frame.iloc[copies], y[copies])
    assert str(weighted) == str(repeated)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, np.array])
def test_a_long_table_is_answered_as_its_rows_are(form):
    X, y = made_up_table(20_000, 4, 0 if form is np.array else 2, holes=0.02)
    model = EvidenceRuleClassifier().fit(form(X[:2000]), y[:2000])
    in_parts = [model.predict_proba(form(X[at : at + 5000])) for at in range(0, 20_000, 5000)]
    np.testing.assert_array_equal(model.predict_proba(form(X)), np.concatenate(in_parts))
    X.loc[12_344, "number0"] = np.inf
    with pytest.raises(InputError, match="row 12345"):
        model.predict(form(X))


def test_weights_on_equal_rows():
    model = EvidenceRuleClassifier().fit([[1]] * 3, list("ppq"), sample_weight=[1, 1, 5])
    assert model.predict_proba([[1]])[0, 1] == pytest.approx(5 / 7, abs=0.01)


def test_a_limit_holds_where_a_longer_rule_would_be_exact():
    X = np.array(list(itertools.product([0, 1], repeat=3)))
    model = EvidenceRuleClassifier(max_conditions=2).fit(X, X.all(axis=1))
    assert model.rules_ and max(rule.size for rule in model.rules_) <= 2


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e-8), (1e9, 1)])
def test_rounding_changes_no_rule(offset, unit):
    X, y = offset + unit * np.array([[2], [3], [7], [8]] * 5), [0, 0, 1, 1] * 5
    model = EvidenceRuleClassifier().fit(X, y)
    assert model.score(X, y) == 1
    assert [rule.support for rule in model.rules_] == [10]


def test_a_sharp_boundary_gives_one_exact_rule():
    X = np.column_stack([np.arange(1, 101), np.random.default_rng(0).normal(size=(100, 5))])
    (rule,) = EvidenceRuleClassifier().fit(X, X[:, 0] > 70).rules_
    assert rule.conditions == (Condition("x0", ">=", 71),)


def test_holes_dates_and_ordered_levels_read_naturally():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": np.where(random.random(900) < 0.2, np.nan, random.random(900)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 120, 900), "D"),
            "size": pd.Categorical(random.choice(list("SMLX"), 900), list("SMLX"), ordered=True),
        }
    )
    targets = {
        "income is missing": frame["income"].isna(),
        "day >= 2020-04-01": frame["day"] >= "2020-04-01",
    }
    for premise, y in targets.items():
        assert [rule.premise for rule in EvidenceRuleClassifier().fit(frame, y).rules_] == [premise]
    model = EvidenceRuleClassifier().fit(frame, frame["size"] > "M")
    assert model.rules_[0].premise in ("size > M", "size <= M")
    assert "S < M < L < X" in str(model)


@pytest.mark.parametrize("shape", [(100, 1000), (500, 10), (3000, 30)])
def test_shuffled_labels_give_almost_no_rules(shape):
    random = np.random.default_rng(0)
    tables = ((random.normal(size=shape), random.integers(0, 2, shape[0])) for _ in range(10))
    n_rules = [len(EvidenceRuleClassifier().fit(*table).rules_) for table in tables]
    assert np.median(n_rules) == 0 and np.mean(n_rules) < 1


def test_rules_from_a_sample_get_their_figures_from_all_rows():
    X, y = made_up_table(20_000, 4, 2, holes=0.02)
    model = EvidenceRuleClassifier(max_samples=3000).fit(X, y)
    assert model.n_searched_ == 3000
    fired = [rule for record in model.explain(X) for rule in record.rules]
    assert [fired.count(rule) for rule in model.rules_[:3]] == [r.support for r in model.rules_[:3]]
    shares = (y[:, None] == model.classes_).mean(axis=0)
    np.testing.assert_allclose(model.predict_proba(X).mean(axis=0), shares, atol=0.005)
    assert model.score(X, y) > 0.88


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_separable_class_of_one_in_a_thousand_is_found(class_weight):
    X = np.random.default_rng(0).random((60_000, 5))
    y = (X[:, 1] > 0.5) & (X[:, 1] < 0.502) & (X[:, 3] > 0.5) if class_weight else X[:, 2] > 0.999
    model = EvidenceRuleClassifier(class_weight=class_weight).fit(X[:40_000], y[:40_000])
    assert recall_score(y[40_000:], model.predict(X[40_000:])) >= 0.9
    assert model.score(X[40_000:], y[40_000:]) > 0.999


def test_a_class_of_no_weight_is_never_predicted():
    X, y = made_up_table(600, 3)
    assert "low" not in EvidenceRuleClassifier(class_weight={"low": 0}).fit(X, y).predict(X)


def test_a_text_column_with_ten_thousand_values():
    random = np.random.default_rng(0)
    codes = np.where(random.random(40_000) < 0.1, 77, random.integers(0, 10_000, 40_000))
    frame = pd.DataFrame({"shop": [f"s{code}" for code in codes]})
    assert EvidenceRuleClassifier().fit(frame, codes == 77).score(frame, codes == 77) == 1


@pytest.mark.parametrize(
    "name",
    ["max_size", "max_points", "max_rules", "max_conditions", "condition_cost", "class_weight"],
)
def test_parameters_out_of_range_are_refused_by_name(name):
    with pytest.raises(InputError, match=name):
        EvidenceRuleClassifier(**{name: 0}).fit([[0], [1]], [0, 1])


def test_a_notebook_shows_the_rules_as_text():
    model = EvidenceRuleClassifier().fit(pd.DataFrame({"<b>": [0, 1] * 9}), [0, 1] * 9)
    for page in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        assert "&lt;b&gt;" in page and "<b>" not in page


@pytest.mark.parametrize("name", ["sick", "shuttle"])
def test_balanced_weights_recall_rare_classes(public_table, name):
    X_train, y_train, X_test, y_test = next(folds(*public_table(name)))
    predicted = (
        EvidenceRuleClassifier(class_weight="balanced").fit(X_train, y_train).predict(X_test)
    )
    labels, counts = np.unique(y_test, return_counts=True)
    assert recall_score(y_test, predicted, labels=labels[counts >= 10], average=None).min() >= 0.9
