import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine, make_blobs

from roughkit import InputError, RepresentativeClassifier, ThreeWayDiscretizer
from roughkit.neighbors import election
from tests.naive import representatives as naive
from tests.strategies import samples
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen in training")


def symbols(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def elected(model):
    thresholds = np.rint(model.thresholds_ * model.n_features_in_)
    return list(zip(model.representatives_, thresholds, model.sizes_, strict=True))


@settings(max_examples=150)
@given(
    samples(min_rows=8, max_rows=45, max_columns=8),
    st.sampled_from(["density", "size", "vote"]),
    st.sampled_from(["adaptive", "smdns"]),
)
def test_election_and_votes_equal_the_plain_loop(sample, tie_break, binning):
    train, _ = sample.split(len(sample.rows) * 2 // 3)
    model = RepresentativeClassifier(tie_break, binning=binning).fit(train.frame, train.labels)
    frame = sample.frame
    rows = symbols(ThreeWayDiscretizer(binning).fit(train.frame, train.labels).transform(frame))
    expected = naive.elect(rows[: len(train.rows)], train.labels)
    assert elected(model) == expected
    answers = model.predict(frame), model.predict_proba(frame), model.explain(frame)
    for row, label, shares, explanation in zip(rows, *answers, strict=True):
        voters, distance = naive.deciders(row, rows, expected, tie_break)
        ballots = [train.labels[at] for at in voters] or train.labels
        votes = [ballots.count(one) for one in model.classes_]
        assert label == explanation.label == model.classes_[votes.index(max(votes))]
        assert shares == pytest.approx(np.divide(votes, sum(votes)))
        assert explanation.rows == voters
        assert all(one.distance == pytest.approx(float(distance)) for one in explanation.reasons)


@pytest.mark.parametrize(("n_rows", "n_columns", "n_values"), [(20, 300, 2), (330, 2, 5000)])
def test_more_columns_or_categories_than_a_byte_counts(n_rows, n_columns, n_values):
    random = np.random.default_rng(0)
    X, y = random.integers(0, n_values, (n_rows, n_columns)), random.integers(0, 2, n_rows)
    X[:, : n_columns - 30] = 0
    model = RepresentativeClassifier(categorical_features=range(n_columns)).fit(X, y)
    assert elected(model) == naive.elect(X.tolist(), y.tolist())
    assert model.score(X, y) == 1


def test_contradictory_duplicates_leave_the_class_frequencies():
    model = RepresentativeClassifier().fit([["a"]] * 3, ["p", "q", "q"])
    assert len(model.representatives_) == 0
    assert model.predict_proba([["a"]])[0] == pytest.approx([1 / 3, 2 / 3])
    assert "class frequencies" in model.explain([["a"]])[0].note


def test_a_row_like_no_representative_goes_to_the_densest():
    model = RepresentativeClassifier().fit([["a"], ["b"], ["b"]], [-1, 30, 30])
    for explanation in model.explain([["unseen"], [None]]):
        assert (explanation.label, explanation.reasons[0].distance) == (30, math.inf)
        assert "lost by density" in explanation.note


def test_a_prediction_owes_nothing_to_units_company_threads_or_rounds(monkeypatch):
    X, y = mixed_table(9000)
    queries = mixed_table(50, seed=1)[0]
    model = RepresentativeClassifier(n_jobs=1).fit(X, y)
    expected = model.predict_proba(queries)
    assert (
        np.vstack([model.predict_proba(queries[at : at + 1]) for at in range(50)]) == expected
    ).all()
    monkeypatch.setattr(election, "STEP_SECONDS", 1e-7)
    X["income"] *= 1024
    queries["income"] *= 1024
    other = RepresentativeClassifier(n_jobs=3).fit(X, y)
    assert elected(other) == elected(model)
    assert (other.predict_proba(queries) == expected).all()


def test_thresholds_hold_across_tiles():
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (9000, 11))
    y = X[:, 0] + X[:, 1] > 3
    model = RepresentativeClassifier(categorical_features=range(11)).fit(X, y)
    for row, threshold, size in elected(model)[::50]:
        similarity = (X[row] == X).sum(axis=1)
        assert threshold == similarity[y != y[row]].max() + 1
        assert size == (similarity >= threshold).sum()


def test_bins_that_make_many_duplicates_give_way_to_finer_ones():
    X, y = make_blobs(300, centers=2, random_state=0)
    X = np.hstack([np.random.default_rng(0).random((300, 20)), X])
    auto = RepresentativeClassifier().fit(X[:200], y[:200])
    coarse = RepresentativeClassifier(binning="adaptive").fit(X[:200], y[:200])
    assert (auto.binning_, coarse.binning_) == ("smdns", "adaptive")
    assert np.flatnonzero(np.diff(auto.record_.packed_edges.offsets)).tolist() == [20, 21]
    assert auto.score(X[200:], y[200:]) > max(0.9, coarse.score(X[200:], y[200:]))
    assert RepresentativeClassifier().fit(*load_wine(return_X_y=True)).binning_ == "adaptive"


def test_far_values_and_a_constant_column_get_an_answer():
    X = pd.DataFrame({"x": [0, 1, 9, 10], "five": 5})
    model = RepresentativeClassifier().fit(X, list("aabb"))
    assert model.predict(pd.DataFrame({"x": [0, 500, 10], "five": 1e9})).tolist() == list("abb")


def test_the_callers_array_is_left_alone():
    X = np.asfortranarray(np.arange(20.0).reshape(10, 2))
    RepresentativeClassifier().fit(X, np.arange(10) > 4).predict(X)
    assert X.ravel().tolist() == list(range(20))


@pytest.mark.parametrize("parameter", ["tie_break", "binning"])
def test_an_unknown_choice_is_refused(parameter):
    with pytest.raises(InputError, match=parameter):
        RepresentativeClassifier(**{parameter: "first"}).fit([[1], [2]], [0, 1])


def test_a_few_mushrooms_stand_for_all(public_table):
    X, y = public_table("mushroom")
    model = RepresentativeClassifier().fit(X, y)
    assert len(model.representatives_) < 50
    assert model.score(X, y) == 1
