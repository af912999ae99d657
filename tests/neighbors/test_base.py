"""What holds for every classifier that compares a row with the training rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from msgspec.structs import replace
from sklearn.base import clone

from benchmarks.tables import made_up_table
from roughkit import FuzzyRoughClassifier, NeighborhoodClassifier, RoughkitWarning
from tests.strategies import samples
from tests.tables import mixed_table

MODELS = [
    NeighborhoodClassifier(),
    NeighborhoodClassifier("majority", metric="rbf"),
    NeighborhoodClassifier(attribute_weights="uniform"),
    FuzzyRoughClassifier(),
]
pytestmark = pytest.mark.parametrize("model", MODELS, ids=["learned", "rbf", "uniform", "fuzzy"])


def test_a_row_gets_the_same_answer_alone_and_beside_huge_values(model):
    X, y = mixed_table(200)
    X["constant"] = 5.0
    model = clone(model).fit(X[:150], y[:150])
    batch = pd.concat([X[150:], X[:1].assign(income=1e200, constant=-1e200)])
    together = model.predict_proba(batch)
    alone = np.vstack([model.predict_proba(batch[at : at + 1]) for at in range(len(batch))])
    assert np.array_equal(alone, together)


def test_units_change_nothing(model):
    X, y = mixed_table(200)
    other = X.assign(income=X["income"] * 1000, żółć=X["żółć"] / 7 + 273.15)
    first, second = (clone(model).fit(t[:150], y[:150]).explain(t[150:]) for t in (X, other))
    assert [one.label for one in first] == [one.label for one in second]
    assert [one.confidence for one in first] == pytest.approx([one.confidence for one in second])
    assert [set(one.rows) for one in first] == [set(one.rows) for one in second]


def test_threads_change_nothing(model):
    X, y = made_up_table(3500, 4, 2, holes=0.05)
    one, three = (clone(model).set_params(n_jobs=n).fit(X[:3000], y[:3000]) for n in (1, 3))
    assert np.array_equal(one.predict_proba(X[3000:]), three.predict_proba(X[3000:]))


def test_a_row_far_from_all_gets_an_answer(model):
    model = clone(model).fit([[0], [1], [9], [10]], list("aabb"))
    assert model.predict([[0], [500], [10]])[::2].tolist() == ["a", "b"]
    assert model.predict_proba([[500]]).sum() == pytest.approx(1)


def test_duplicates_lone_classes_unseen_categories_and_empty_rows_get_an_answer(model):
    X = pd.DataFrame({"kg": [1, 1, 5, 6, 20, None], "tree": [*"aabbc", None]})
    new = pd.DataFrame({"kg": [1, 20, 5, None], "tree": ["a", "c", "new", None]})
    model = clone(model).fit(X, list("pqpprq"))
    assert model.predict_proba(new).sum(axis=1) == pytest.approx(1)
    assert model.predict(new)[1] == "r"


@settings(max_examples=40)
@given(samples(min_rows=1))
def test_explanations_agree_with_predictions_on_any_table(model, sample):
    model = clone(model).fit(sample.frame, sample.labels)
    explanations, shares = model.explain(sample.frame), model.predict_proba(sample.frame)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert [one.label for one in explanations] == model.predict(sample.frame).tolist()
    assert [one.confidence for one in explanations] == shares.max(axis=1).tolist()
    assert all("training row" in repr(one) for one in explanations)


def test_changing_the_training_array_leaves_the_model_alone(model):
    X = np.asfortranarray(np.random.default_rng(0).random((40, 3)))
    new, model = X.copy(), clone(model).fit(X, X[:, 0] > 0.5)
    assert not np.shares_memory(model.training_values_, X)
    before = model.predict_proba(new)
    X[:] = 0
    assert np.array_equal(model.predict_proba(new), before)


@pytest.mark.parametrize("damaged", ["training_values", "training_labels", "classes"])
def test_inconsistent_state_never_reaches_a_kernel(model, damaged):
    model = clone(model).fit(*mixed_table())
    record = replace(model.record_, **{damaged: getattr(model.record_, damaged)[1:]})
    with pytest.raises(ValueError, match=r"class|training"):
        record.check()


def test_a_long_prediction_is_announced(model, monkeypatch):
    X, y = mixed_table()
    model = clone(model).fit(X, y)
    for module in "runtime.progress", "neighbors.base":
        monkeypatch.setattr(f"roughkit.{module}.LONG_RUN_SECONDS", 0)
    with pytest.warns(RoughkitWarning, match="will take roughly"):
        model.predict(X)
