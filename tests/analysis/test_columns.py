import numpy as np
import pandas as pd
import pytest

import roughkit as rk
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")


def used_by(summary):
    return {condition.column for rule in summary.rules for condition in rule.conditions}


@pytest.mark.parametrize("reducer", ["auto", "evidence", "none"])
def test_the_kept_columns_are_those_that_the_rules_use(reducer):
    X, y = mixed_table(400)
    analysis = rk.analyze(X.assign(sold=y), "sold", reducer=reducer, compare=False)
    summary = analysis.summary
    assert set(summary.kept) == used_by(summary) >= {"income", "region"}
    needed = X[analysis.model.feature_names_in_]
    assert set(needed) == set(summary.kept) and (analysis.model.predict(needed) == y).mean() > 0.9
    effects = dict(zip(needed, abs(analysis.model.contributions(needed)).mean(axis=0), strict=True))
    assert {one.name: one.score for one in summary.kept_columns} == pytest.approx(effects)
    assert summary.kept == sorted(effects, key=effects.get, reverse=True)
    assert "sold = yes" in analysis.to_text()


def test_a_table_of_noise_keeps_no_column():
    random = np.random.default_rng(0)
    analysis = rk.analyze(random.normal(size=(200, 5)), random.integers(0, 2, 200), compare=False)
    assert analysis.summary.kept == [] and "uses no column" in analysis.to_text()
    assert "<html" in analysis.to_html()


def test_the_reducer_goes_first_only_where_it_helps():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 150))).add_prefix("f")
    together = rk.analyze(X, (X.f3 > 0) ^ (X.f70 > 0), compare=False)
    assert together.summary.accuracy > 0.9 and {"f3", "f70"} <= set(together.summary.kept)
    assert rk.analyze(X[:400], X.f3[:400] > 0, compare=False).reducer is None
