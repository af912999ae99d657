import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import roughkit
import roughkit.dask as rd
from roughkit import (
    CoveringRuleClassifier,
    EvidenceRuleClassifier,
    GranuleRuleClassifier,
    InputError,
    NeighborhoodReducer,
    RoughkitWarning,
    ThreeWayClassifier,
    ThreeWayDiscretizer,
)
from tests.dask.tables import assert_figures_of_all_rows, covered, loans, partitioned, parts_of
from tests.tables import mixed_table

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning"),
]

FRAME = loans()
X, Y = FRAME.drop(columns="status"), FRAME.status


def fitted(estimator, **options):
    return rd.fit(estimator, partitioned(FRAME), target="status", **options)


def test_the_sample_is_stratified_and_ignores_where_partitions_end():
    rows, labels = rd.sample(partitioned(FRAME), target="status", max_samples=600)
    assert len(rows) == 600 and (labels == Y[rows.index]).all()
    assert (labels == "fraud").sum() == 12
    assert (labels == "good").mean() == pytest.approx((Y == "good").mean(), abs=0.02)
    assert set(rows.index // 1000) == set(range(6))
    other = partitioned(FRAME, cuts=(5990,))
    assert rd.sample(other[list(X)], other.status, max_samples=600)[0].equals(rows)
    assert not rd.sample(other, target="status", max_samples=600, random_state=1)[0].equals(rows)


def test_categories_that_differ_between_partitions_stay_categories():
    frame = pd.DataFrame({"code": [1, 1, 2, 3], "status": list("abab")})
    table = partitioned(frame, cuts=(2,)).astype({"code": "category"})
    model = rd.fit(CoveringRuleClassifier(), table, target="status")
    assert model.schema_.columns[0].categories == (1, 2, 3)


def test_the_discretizer_is_merged_pairwise():
    parts = parts_of(FRAME, (1500, 3000, 4500))
    a, b, c, d = (ThreeWayDiscretizer().fit(part[list(X)], part.status) for part in parts)
    model = rd.fit(
        ThreeWayDiscretizer(), partitioned(FRAME, cuts=(1500, 3000, 4500)), target="status"
    )
    assert model.tables() == a.merge(b).merge(c.merge(d)).tables()
    uneven = fitted(ThreeWayDiscretizer())
    assert uneven.n_samples_seen_ == 6000 and uneven.classes_.tolist() == ["bad", "fraud", "good"]
    assert uneven.edges_[0] == pytest.approx([50], abs=1)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_evidence_rules_are_those_of_one_machine(class_weight):
    model = EvidenceRuleClassifier(max_samples=1000, class_weight=class_weight)
    with pytest.warns(RoughkitWarning, match="sample of 1,000 of the 6,000 rows.*from all rows"):
        assert fitted(model) is model
    assert str(model) == str(clone(model).fit(X, Y))
    assert_figures_of_all_rows(model.rules_, FRAME)
    assert not class_weight or set(model.predict(X[-12:])) == {"fraud"}


@pytest.mark.parametrize("learner", [GranuleRuleClassifier, CoveringRuleClassifier])
def test_voting_rules_are_weighed_on_all_rows(learner):
    model = fitted(learner(), max_samples=100)
    assert_figures_of_all_rows(model.rules_, FRAME)
    assert model.class_counts_.tolist() == Y.value_counts().sort_index().tolist()
    for rule in model.rules_:
        times = len(rule.conditions) if learner is CoveringRuleClassifier else 1
        assert rule.weight == times * (Y[covered(rule, FRAME)] == rule.label).sum()


def test_a_pipeline_is_fitted_step_by_step(tmp_path):
    steps = NeighborhoodReducer(), ThreeWayDiscretizer(), "passthrough", EvidenceRuleClassifier()
    model = fitted(make_pipeline(*steps), max_samples=1000)
    assert model[0].get_feature_names_out().tolist() == ["income", "branch"]
    assert model[1].n_samples_seen_ == 6000 and model[-1].n_searched_ == 1000
    binned = rd.transform(model[:2], partitioned(FRAME)).compute()
    assert binned.astype(object).equals(model[:2].transform(X).astype(object))
    assert_figures_of_all_rows(model[-1].rules_, binned.assign(status=Y))
    roughkit.save(model, tmp_path / "model.json")
    assert roughkit.load(tmp_path / "model.json").score(X, Y) > 0.9


def test_deferral_is_calibrated_on_a_holdout():
    model = fitted(ThreeWayClassifier(max_error=0.08), max_samples=1000)
    assert_figures_of_all_rows(model.rules_, FRAME)
    new = loans(seed=1)
    deferred = rd.deferred(model, partitioned(new)).compute()
    assert (deferred == model.deferred(new)).all() and deferred.mean() < 0.5
    assert (model.predict(new) != new.status)[~deferred].mean() < 0.08


def test_cutoffs_hold_for_the_table_and_not_its_sample():
    new, positive = loans(seed=1), Y.value_counts().index[1]
    model = fitted(ThreeWayClassifier(min_sensitivity=0.9, pos_label=positive), max_samples=1000)
    assert (model.predict(new) == positive)[new.status == positive].mean() >= 0.89
    balanced = EvidenceRuleClassifier(class_weight="balanced")
    model = fitted(
        ThreeWayClassifier(balanced, flag_share=0.5, pos_label=positive), max_samples=1000
    )
    assert (model.predict(new) == positive).mean() <= 0.53


@pytest.mark.parametrize(
    "name",
    [name for name in roughkit.__all__ if name.endswith("Classifier")],
)
def test_every_classifier_predicts_by_partition(name):
    frame, y = mixed_table()
    model = getattr(roughkit, name)().fit(frame, y)
    table = partitioned(frame.assign(label=y), cuts=(0, 1, 70))
    assert rd.predict(model, table).compute().tolist() == model.predict(frame).tolist()
    shares = rd.predict_proba(model, table).compute()
    assert shares.columns.tolist() == ["no", "yes"] and shares.index.equals(frame.index)
    np.testing.assert_array_equal(shares, model.predict_proba(frame))


def test_a_small_folder_gives_the_model_of_one_machine(tmp_path, recwarn):
    frame, y = mixed_table()
    for at, part in enumerate(parts_of(frame.assign(label=y), (50, 50))):
        part.to_parquet(tmp_path / f"{at}.parquet", index=False)
    model = rd.fit(EvidenceRuleClassifier(), tmp_path, target="label")
    assert not [one for one in recwarn if "sample" in str(one.message)]
    assert model.schema_ == clone(model).fit(frame, y).schema_
    assert str(model) == str(clone(model).fit(frame, y))
    assert rd.predict(model, tmp_path).compute().tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, t: m.fit(t[list(X)], t.status), "roughkit.dask.fit"),
        (lambda m, t: rd.fit(m, FRAME, target="status"), "must be a Dask DataFrame"),
        (lambda m, t: rd.fit(m, t), "either y"),
        (lambda m, t: rd.fit(m, t, target="state"), "Did you mean 'status'"),
        (lambda m, t: rd.fit(m, t, Y), "partitions and the index"),
        (lambda m, t: rd.fit(m, t, dd.from_pandas(Y, t.npartitions)), "partitions and the index"),
        (lambda m, t: rd.fit(m, t, target="noise"), "continuous"),
        (lambda m, t: rd.fit(m, t[t.noise > 2], target="status"), "no labelled row"),
        (lambda m, t: rd.fit(m, t, target="status", max_samples=0), "max_samples"),
    ],
)
def test_mistakes_are_named_and_change_nothing(call, message):
    model = EvidenceRuleClassifier()
    with pytest.raises(InputError, match=message):
        call(model, partitioned(FRAME))
    assert vars(model) == vars(EvidenceRuleClassifier())


def test_without_the_extra_the_message_says_what_to_install():
    code = "import sys; sys.modules['dask'] = None; import roughkit.dask"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'roughkit[dask]'" in done.stderr.splitlines()[-1]
