"""The default: learned weights, and evidence with a fitted temperature."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.tables import folds
from roughkit import NeighborhoodClassifier, RoughkitWarning, load, save
from roughkit.neighbors.additive import fit_additive
from roughkit.neighbors.directions import term_values
from roughkit.neighbors.points import range_points
from roughkit.neighbors.weights import _Objective
from roughkit.table import learn_table
from tests.tables import mixed_table


def noise(n_rows, n_columns):
    return np.random.default_rng(0).random((n_rows, n_columns))


def test_the_gradient_is_that_of_the_loss():
    X, y = mixed_table(40)
    objective = _Objective(range_points(learn_table(X)), (y == "yes").astype(np.int64), 1)
    shortlists = (np.arange(40)[:, None] + np.arange(1, 9)) % 40
    fixed = np.full(6, 2.0), np.arange(40), shortlists
    loss, gradient = (lambda logs, at=at: objective(logs, *fixed)[at] for at in (0, 1))
    assert check_grad(loss, gradient, np.linspace(-1, 1, 6), epsilon=1e-3) < 0.05


def test_finds_an_xor_among_50_noise_columns():
    X = noise(900, 52)
    y = (X[:, 7] > 0.5) ^ (X[:, 30] > 0.5)
    model = NeighborhoodClassifier().fit(X[:600], y[:600])
    assert set(np.argsort(model.attribute_weights_)[-2:]) == {7, 30}
    assert model.attribute_weights_.mean() == pytest.approx(1)
    assert model.score(X[600:], y[600:]) > 0.9


@pytest.mark.parametrize("outlier", [99999, 1e200])
def test_one_outlier_does_not_erase_a_column(outlier):
    X = np.column_stack([noise(101, 4), np.append(np.arange(1, 101), outlier)])
    model = NeighborhoodClassifier().fit(X, X[:, 4] > 70)
    new = np.column_stack([noise(100, 4)[::-1], np.arange(100) + 0.5])
    assert model.attribute_weights_.argmax() == 4
    assert model.score(new, new[:, 4] > 70) >= 0.95


def test_identifiers_sparse_noise_and_constants_get_little_weight():
    X = pd.DataFrame(noise(300, 2), columns=["empty", "signal"])
    X = X.assign(id=[f"n{at}" for at in range(300)], constant=1, empty=X["empty"][::10])
    weights = NeighborhoodClassifier().fit(X, X["signal"] > 0.5).attribute_weights_
    assert weights[1] > 3 * weights[[0, 2]].max()
    assert weights[3] == 0


def test_a_few_telling_columns_are_found_among_thousands():
    X, y = noise(300, 3000), np.arange(300) % 2
    X[:, -10:] += y[:, None] / 2
    model = NeighborhoodClassifier().fit(X[:80], y[:80])
    assert model.attribute_weights_[-10:].min() > model.attribute_weights_[:-10].max()
    assert model.score(X[80:], y[80:]) > 0.9


def test_a_separable_class_of_one_row_in_a_thousand_is_found():
    X = noise(40_000, 6)
    y = X[:, 0] > 0.999
    new = X[:200] * [0.0005, 1, 1, 1, 1, 1] + [0.9995, 0, 0, 0, 0, 0]
    assert NeighborhoodClassifier().fit(X, y).predict(new).mean() > 0.9


def test_a_small_contrast_between_correlated_columns_is_found():
    common, contrast = noise(600, 2).T
    X, y = np.column_stack([common, common + contrast / 50]), contrast > 0.5
    assert NeighborhoodClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.85


def test_a_level_without_rows_goes_with_its_neighbours_in_the_order():
    def sizes(levels):
        return pd.DataFrame({"size": pd.Categorical(levels, list("ZAMBXC"), ordered=True)})

    model = NeighborhoodClassifier().fit(sizes(list("ZMBC") * 10), [0, 0, 1, 1] * 10)
    assert model.predict(sizes(["A", "X"])).tolist() == [0, 1]


def test_a_column_that_is_ticked_or_left_blank_can_carry_the_class():
    X, y = pd.DataFrame(noise(200, 3)).add_prefix("noise"), np.arange(200) % 3 == 0
    X["ticked"] = np.where(y, "x", None)
    model = NeighborhoodClassifier().fit(X[:100], y[:100])
    assert model.attribute_weights_.argmax() == 3
    assert model.score(X[100:], y[100:]) == 1


@pytest.mark.parametrize("metric", ["manhattan", "euclidean", "chebyshev", "rbf"])
def test_the_reasons_add_up_to_the_evidence(metric):
    X, y = mixed_table(200)
    model = NeighborhoodClassifier(metric=metric).fit(X[:150], y[:150])
    explanations = model.explain(X[150:])
    evidence = [
        [sum(r.weight for r in one.reasons if r.label == label) for label in model.classes_]
        for one in explanations
    ]
    shares, plausibility = model.predict_proba(X[150:]), model.plausibility(X[150:])
    assert shares == pytest.approx(softmax(evidence, axis=1))
    assert shares == pytest.approx(plausibility / plausibility.sum(axis=1, keepdims=True))
    assert all(y[r.row] == r.label for one in explanations for r in one.reasons)
    assert model.score(X[150:], y[150:]) > 0.8


def test_w_keeps_its_meaning():
    X, y = noise(80, 3), np.arange(80) % 2
    every, some = (NeighborhoodClassifier(w=w).fit(X, y).explain(X[:1] / 2)[0] for w in (1, 0.2))
    distances = {reason.row: reason.distance for reason in every.reasons}
    limit = 0.8 * min(distances.values()) + 0.2 * max(distances.values())
    assert len(distances) == 80
    assert set(some.rows) == {row for row, distance in distances.items() if distance <= limit}


def test_confidence_is_near_the_share_of_right_answers():
    X = noise(3000, 5)
    y = X[:, 0] > np.random.default_rng(1).random(3000)
    model = NeighborhoodClassifier().fit(X[:1500], y[:1500])
    confidence = model.predict_proba(X[1500:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[1500:], y[1500:]), abs=0.04)


def risk_table(n_rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 12))
    log_odds = X[:, :8].sum(axis=1) / 4 + np.abs(X[:, 8]) - 3
    return X, log_odds > random.logistic(size=n_rows), log_odds


def test_a_noisy_table_is_ranked_nearly_as_by_its_true_odds(tmp_path):
    X, y, log_odds = risk_table(5000)
    model = NeighborhoodClassifier().fit(X[:3000], y[:3000])
    shares, truth = model.predict_proba(X[3000:]), y[3000:]
    assert roc_auc_score(truth, shares[:, 1]) > roc_auc_score(truth, log_odds[3000:]) - 0.02
    assert log_loss(truth, shares) < log_loss(truth, expit(log_odds[3000:])) + 0.015
    assert model.attribute_weights_.mean() == pytest.approx(1)
    assert model.attribute_weights_[:9].min() > model.attribute_weights_[9:].max()

    reasons = model.explain(X[3000:3001])[0].reasons
    evidence = [sum(r.weight for r in reasons if r.label == label) for label in model.classes_]
    assert shares[0] == pytest.approx(softmax(evidence))
    with pytest.warns(RoughkitWarning, match="training row"):
        save(model, tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict_proba(X[3000:]).tolist() == shares.tolist()
    assert model.predict_proba(X[3000:3001]).tolist() == shares[:1].tolist()


def test_the_additive_model_is_the_ridge_regression_on_its_terms():
    X, y, _ = risk_table(600)
    points, weights = range_points(learn_table(X)), 0.5 + noise(600, 1)[:, 0]
    model = fit_additive(points, y.astype(np.int64), weights, np.ones(12))
    score = model.log_odds
    terms = term_values(points.values, score.columns, score.codes, score.means).T
    plain = LogisticRegression(tol=1e-8, max_iter=1000)
    plain.fit(terms / np.sqrt(model.penalties), y, weights)
    assert score.loadings[0] == pytest.approx(plain.coef_[0] / np.sqrt(model.penalties), abs=0.01)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_names_of_the_classes_change_no_probability(n_classes):
    X, is_bad, _ = risk_table(500)
    y = is_bad + 2 * (X[:, 9] > 0) * (n_classes > 2)
    first, second = (NeighborhoodClassifier().fit(X[:400], names[:400]) for names in (y, -y))
    assert first.attribute_weights_.tolist() == second.attribute_weights_.tolist()
    expected = first.predict_proba(X[400:])
    assert second.predict_proba(X[400:])[:, ::-1] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("name", "least"), [("madelon", 0.85), ("vehicle", 0.75)])
def test_accuracy_on_public_tables(public_table, name, least):
    X, y, new, truth = next(folds(*public_table(name)))
    assert NeighborhoodClassifier().fit(X, y).score(new, truth) > least
