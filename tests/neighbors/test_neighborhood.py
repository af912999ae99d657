"""The paper's method, with uniform weights."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from roughkit import InputError, NeighborhoodClassifier
from tests.naive import neighbors as naive
from tests.strategies import samples

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen in training")

METRICS = ["manhattan", "euclidean", "chebyshev", "rbf"]
VOTINGS = ["evidence", "majority"]


def uniform(**parameters):
    return NeighborhoodClassifier(attribute_weights="uniform", **parameters)


@settings(max_examples=200)
@given(
    samples(min_rows=4, max_rows=45),
    st.sampled_from(METRICS),
    st.sampled_from([0, 0.1, 0.25, 0.5, 1]),
    st.sampled_from([1, 4.0]),
)
def test_equals_the_plain_loop(sample, metric, w, sigma):
    new, train = sample.split(3)
    options = {"metric": metric, "w": w, "sigma": sigma, "categorical_features": sample.nominal}
    evidence, majority = (
        uniform(voting=v, **options).fit(train.frame, train.labels) for v in VOTINGS
    )
    space = naive.Space(train.rows, train.nominal, metric, sigma)
    gammas, classes = space.gammas(train.labels), sorted(set(train.labels))
    for at, explanation in enumerate(evidence.explain(new.frame)):
        distances = space.distances(new.rows[at])
        if metric == "rbf" and min(distances) > 1.41:
            continue  # the loop can no longer tell distances apart
        rows = naive.neighborhood(distances, w)
        assert sorted(explanation.rows) == rows

        labels = [train.labels[row] for row in rows]
        votes = [labels.count(label) / len(rows) for label in classes]
        assert majority.predict_proba(new.frame)[at] == pytest.approx(votes)
        assert majority.predict(new.frame)[at] == classes[votes.index(max(votes))]

        masses = {r: 0.95 * math.exp(-gammas[train.labels[r]] * distances[r] ** 2) for r in rows}
        for reason in explanation.reasons:
            assert reason.label == train.labels[reason.row]
            assert reason.distance == pytest.approx(distances[reason.row])
            assert reason.weight == pytest.approx(-math.log1p(-masses[reason.row]))
        belief, plausibility = naive.dempster(zip(labels, masses.values(), strict=True), classes)
        assert evidence.plausibility(new.frame)[at] == pytest.approx(plausibility)
        assert len(classes) == 1 or evidence.belief(new.frame)[at] == pytest.approx(belief)
        shares = np.divide(plausibility, sum(plausibility))
        assert evidence.predict_proba(new.frame)[at] == pytest.approx(shares)


@pytest.mark.parametrize("voting", VOTINGS)
@pytest.mark.parametrize("metric", [None, "manhattan", "rbf"])
def test_w_0_is_the_nearest_neighbour_rule(voting, metric):
    X, y = load_wine(return_X_y=True)
    new = np.vstack([X[1::2], X[1::2] * 40])
    nearest = KNeighborsClassifier(1, p=1 if metric == "manhattan" else 2)
    wanted = make_pipeline(MinMaxScaler(), nearest).fit(X[::2], y[::2]).predict(new)
    model = uniform(voting=voting, w=0, metric=metric).fit(X[::2], y[::2])
    assert np.array_equal(model.predict(new), wanted)


def test_a_row_on_the_boundary_is_inside():
    model = uniform(w=0.3).fit(np.arange(11)[:, None] * 0.1, np.arange(11) % 2)
    assert model.explain([[0]])[0].rows == [0, 1, 2, 3]


def test_rbf_neighbourhoods_stay_narrow_where_its_distances_round_alike():
    model = uniform(w=0.5, metric="rbf", sigma=0.01).fit([[0], [0.5], [0.9], [1]], list("aabb"))
    assert model.explain([[3]])[0].rows == [3]


def test_belief_stays_finite_with_50_000_neighbours():
    X = np.random.default_rng(0).random((50_000, 2))
    model = uniform(w=1).fit(X, X[:, 0] > 0.5)
    new = [[0.1, 0.5], [0.9, 0.5], [0.5, 0.5]]
    assert model.belief(new)[:2].tolist() == [[1, 0], [0, 1]]
    assert model.plausibility(new).sum(axis=1) == pytest.approx(1)


def test_far_from_every_row_all_is_ignorance_but_the_nearest_class_wins():
    model = uniform(w=0.1).fit([[0], [1], [9], [10]], list("aabb"))
    far = [[500], [1e300], [-500]]
    assert model.belief(far) == pytest.approx(np.zeros((3, 2)))
    assert model.plausibility(far) == pytest.approx(np.ones((3, 2)))
    assert model.predict(far)[::2].tolist() == ["b", "a"]


def test_a_mirrored_table_ties_and_the_first_class_wins():
    side = np.random.default_rng(0).random(50)
    X, y = np.append(side, -side)[:, None], ["b"] * 50 + ["a"] * 50
    for sign in 1, -1:
        assert uniform(w=1).fit(sign * X, y).predict([[0]]).tolist() == ["a"]


def test_an_unseen_category_differs_from_every_known_one():
    model = uniform(w=0).fit(pd.DataFrame({"tree": ["ash", "elm", "oak"]}), list("pqq"))
    [explanation] = model.explain(pd.DataFrame({"tree": ["fir"]}))
    assert [reason.distance for reason in explanation.reasons] == [1, 1, 1]


@pytest.mark.parametrize("voting", VOTINGS)
def test_the_chosen_w_outvotes_noisy_labels(voting):
    random = np.random.default_rng(0)
    X = random.random((1200, 2))
    y = (X[:, 0] > 0.5) ^ (random.random(1200) < 0.2)
    model = uniform(voting=voting).fit(X[:800], y[:800])
    assert model.w_ > 0
    assert model.score(X[800:], X[800:, 0] > 0.5) > 0.92


@pytest.mark.parametrize(
    "parameters",
    [
        {"voting": "loudest"},
        {"w": -0.1},
        {"w": 1.1},
        {"w": np.nan},
        {"metric": "cosine"},
        {"sigma": 0},
        {"attribute_weights": [1]},
        {"random_state": -1},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_refused_by_name(parameters):
    with pytest.raises(InputError, match=f"^{next(iter(parameters))} must"):
        NeighborhoodClassifier(**parameters).fit([[0], [1]], [0, 1])
