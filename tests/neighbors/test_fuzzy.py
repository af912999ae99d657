import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

from roughkit import FuzzyRoughClassifier, InputError
from tests.naive import neighbors as naive
from tests.strategies import samples

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen in training")


@given(samples(min_rows=4, max_rows=45), st.sampled_from([1, 3, 20, 10**12]))
def test_equals_the_plain_loop(sample, k):
    new, train = sample.split(3)
    model = FuzzyRoughClassifier(k, categorical_features=sample.nominal)
    model.fit(train.frame, train.labels)
    space, classes = naive.Space(train.rows, train.nominal, "manhattan"), model.classes_.tolist()
    for at, explanation in enumerate(model.explain(new.frame)):
        distances = space.distances(new.rows[at])
        lower, upper = np.transpose(
            [naive.memberships(distances, train.labels, q, k, len(new.nominal)) for q in classes]
        )
        assert model.lower_membership(new.frame)[at] == pytest.approx(lower)
        assert model.upper_membership(new.frame)[at] == pytest.approx(upper)
        scores = (lower + upper) / 2
        assert model.predict_proba(new.frame)[at] == pytest.approx(scores / scores.sum())
        assert explanation.label == classes[scores.round(9).argmax()]
        assert 0.5 + sum(r.weight for r in explanation.reasons) == pytest.approx(scores.max())
        for reason in explanation.reasons:
            assert reason.distance * len(new.nominal) == pytest.approx(distances[reason.row])


@pytest.mark.parametrize("k", [1, 5, 20])
def test_agrees_with_fuzzy_rough_learn(k):
    FRNN = pytest.importorskip("frlearn.classifiers").FRNN
    X, y = load_wine(return_X_y=True)
    new = np.vstack([X[1::2], 3 * X[:5]])
    lower, upper = FuzzyRoughClassifier(k).fit(X[::2], y[::2]).memberships(new)
    assert lower == pytest.approx(FRNN(upper_k=0, lower_k=k)(X[::2], y[::2])(new))
    assert upper == pytest.approx(FRNN(upper_k=k, lower_k=0)(X[::2], y[::2])(new))


@pytest.mark.parametrize("k", [0, 2.5, None])
def test_a_bad_n_neighbors_is_refused_by_name(k):
    with pytest.raises(InputError, match="n_neighbors must"):
        FuzzyRoughClassifier(k).fit([[0], [1]], [0, 1])
