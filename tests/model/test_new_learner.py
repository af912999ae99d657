"""One file and one registration make a learner that is saved, exported and run on Dask."""

import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pytest
from msgspec.structs import replace

import roughkit as rk
import roughkit.dask
from roughkit.cli.process import run
from roughkit.registry import ESTIMATORS, Entry
from tests.export.test_sql import assert_same
from tests.one_rule import MedianRuleClassifier
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")


@pytest.fixture
def model(monkeypatch):
    entry = Entry("tests.one_rule", "median", learns_rules=True)
    monkeypatch.setitem(ESTIMATORS, "MedianRuleClassifier", entry)
    return MedianRuleClassifier().fit(*mixed_table())


def test_it_is_saved_and_exported(model, tmp_path, capsys):
    X, _ = mixed_table(seed=1)
    rk.save(model, tmp_path / "model.json")
    loaded = rk.load(tmp_path / "model.json")
    assert set(loaded.predict(X)) == {"yes", "no"}
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_same(loaded, X, only=["sqlite", "python"])
    assert run(["export", str(tmp_path / "model.json")]) == 0
    assert str(model.rules_[0]) in capsys.readouterr().out


def test_analyze_offers_it(model):
    analysis = rk.analyze(*mixed_table(), model="median", reducer="none", compare=False)
    assert analysis.summary.rules == model.rules_


def test_it_runs_on_dask(model):
    X, y = mixed_table(2000)
    table = dd.from_pandas(X.assign(label=y), npartitions=3)
    roughkit.dask.fit(model, table, target="label", max_samples=200)
    (rule,) = model.rules_
    assert rule.support == (X["income"] > rule.conditions[0].value).sum()
    assert roughkit.dask.predict(model, table).compute().tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("field", ["fallback", "link"])
def test_an_unknown_tag_is_refused(model, field, tmp_path):
    model.record_ = replace(model.record_, **{field: "coin toss"})
    rk.save(model, tmp_path / "model.json")
    for use in (
        lambda: rk.to_sql(model),
        lambda: model.predict(mixed_table()[0]),
        lambda: rk.load(tmp_path / "model.json"),
    ):
        with pytest.raises(rk.InputError, match="coin toss"):
            use()


def test_a_subclass_that_may_answer_otherwise_is_not_exported():
    class Cautious(rk.CoveringRuleClassifier):
        pass

    with pytest.raises(rk.InputError, match="Cautious cannot be saved or exported"):
        rk.to_sql(Cautious().fit(*mixed_table()))


def test_a_type_checker_knows_the_public_names(tmp_path):
    pytest.importorskip("mypy")
    program = "import roughkit as rk\nreveal_type(rk.EvidenceRuleClassifier().fit(0, 0).rules_)"
    line = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "-c", program]
    found = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path).stdout
    assert "list[roughkit.model.rule.Rule]" in found
