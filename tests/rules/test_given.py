from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import roughkit as rk
import roughkit.dask
from roughkit.cli.process import run

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")


def patients(n_rows=2000, n_classes=2):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 90, n_rows),
            "smoker": random.choice(["yes", "no", "quit"], n_rows),
            "weight": random.normal(75, 12, n_rows).round(1),
            "ward": random.choice(["east", "west"], n_rows),
        }
    )
    risk = expit(-2 + 1.5 * (X.age > 60) + 1.0 * (X.smoker == "yes") + (X.weight - 75) / 20)
    y = np.where(random.random(n_rows) < risk, "ill", "well")
    return X, pd.Series(np.where((X.ward == "east") & (n_classes > 2), "away", y), name="state")


@pytest.mark.parametrize("options", [{}, {"max_size": 5, "max_points": 4}, {"max_rules": 0}])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_printed_model_fed_back_is_the_same(options, n_classes):
    X, y = patients(n_classes=n_classes)
    first = rk.EvidenceRuleClassifier(**{**options, "max_rules": None}).fit(X, y)
    again = rk.EvidenceRuleClassifier(given_rules=first.describe(), **options).fit(X, y)
    np.testing.assert_allclose(again.predict_proba(X), first.predict_proba(X), rtol=1e-12)
    assert again.point_ == first.point_


def test_a_written_weight_stays_and_a_missing_one_is_fitted(tmp_path):
    X, y = patients(20_000)
    lines = ["IF age > 60 THEN ill", "IF ward = east THEN ill (weight 0.3)"]
    model = rk.EvidenceRuleClassifier(given_rules=lines, max_rules=0).fit(X, y)
    assert [rule.weight for rule in model.rules_] == [pytest.approx(1.35, abs=0.15), 0.3]
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "ill").mean(), abs=0.005)
    more = rk.EvidenceRuleClassifier(given_rules=model.rules_, max_rules=3).fit(X, y)
    assert set(model.rules_) < set(more.rules_) and len(more.rules_) <= 5
    rk.save(more, tmp_path / "model.json")
    assert rk.load(tmp_path / "model.json").given_rules == more.given_rules


def test_a_rule_that_the_rows_contradict_stays_with_a_warning():
    with pytest.warns(rk.RoughkitWarning, match="do not support IF age > 60"):
        model = rk.EvidenceRuleClassifier(given_rules="IF age > 60 THEN well").fit(*patients())
    assert ("age > 60", "well", 0.01) in [(r.premise, r.label, r.weight) for r in model.rules_]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotonic_cst": {"age": 1}}, "against the direction of 'age'"),
        ({"max_size": 1}, "more conditions than max_size=1"),
        ({"max_points": 3}, "whole numbers of one point"),
        ({"given_rules": 7}, "must be text"),
        ({"given_rules": None, "max_rules": 0}, "max_rules"),
    ],
)
def test_what_cannot_hold_together_is_refused(options, message):
    given = "IF age > 60 THEN ill (weight 1.3)\nIF smoker = yes THEN ill (weight 0.7)"
    with pytest.raises(rk.InputError, match=message):
        rk.EvidenceRuleClassifier(**{"given_rules": given} | options).fit(*patients(200))


def test_a_written_weight_stays_on_dask():
    X, y = patients()
    model = rk.EvidenceRuleClassifier(given_rules="IF ward = east THEN ill (weight 0.3)")
    table = dd.from_pandas(X.assign(state=y), npartitions=2)
    roughkit.dask.fit(model, table, target="state", max_samples=500)
    (rule,) = (one for one in model.rules_ if (one.premise, one.label) == ("ward = east", "ill"))
    assert (rule.weight, rule.support) == (0.3, (X.ward == "east").sum())


def test_the_command_says_what_an_edit_cost(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = patients()
    X.loc[0, "ward"] = "annex"  # so that a fold lacks it
    X.assign(state=y).to_csv("t.csv", index=False)
    assert (
        run(["rules", "t.csv", "--out", "m.json"]) == run(["export", "m.json", "--out", "r"]) == 0
    )
    lines = [line for line in Path("r").read_text().splitlines() if "age" not in line]
    Path("r").write_text("\n".join([*lines, "IF ward = annex THEN ill (weight 1)"]))
    capsys.readouterr()
    assert run(["analyze", "t.csv", "--rules", "r", "--max-rules", "0", "--no-compare"]) == 0
    text = capsys.readouterr().out
    edited, free = (float(part[:5]) for part in text.split(" has AUC ")[1:3])
    assert edited < free - 0.03 and "ward = annex" in text and "age >" not in text
