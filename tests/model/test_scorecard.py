import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.special import logit

import roughkit as rk
from roughkit.export.text import to_markdown
from roughkit.model.matching import measured_rules
from roughkit.model.pipelines import as_model
from roughkit.model.printing import describe
from roughkit.model.rule_set import RuleSet
from roughkit.model.scorecard import scorecard_of
from roughkit.table import as_source
from roughkit.table.dataset import learn_dataset
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

TABLE = pd.DataFrame(
    [(x, kind) for x in (0, 1, 1.5, 2, 3, np.nan) for kind in ("a", "b", "c", None)],
    columns=["x", "kind"],
)
LABELS = pd.Series(["no", "no", "yes"] * 8, name="ill")
ORDERS = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])
CONDITIONS = st.one_of(
    st.builds(rk.Condition, st.just("x"), ORDERS, st.sampled_from([1.0, 2.0])),
    st.builds(rk.Condition, st.just("kind"), st.sampled_from(["==", "!="]), st.sampled_from("ab")),
    st.just(rk.Condition("kind", "in", ("a", "c"))),
    st.builds(
        rk.Condition,
        st.sampled_from(["x", "kind"]),
        st.sampled_from(["is missing", "is not missing"]),
    ),
)
RULES = st.lists(
    st.tuples(st.lists(CONDITIONS, min_size=1, max_size=2), st.integers(0, 1), st.integers(1, 5)),
    min_size=1,
    max_size=5,
)


def model_of(rules):
    data = learn_dataset(TABLE, LABELS)
    premises, labels, weights = zip(*rules, strict=True)
    measured = measured_rules(premises, labels, [0.25 * one for one in weights], data)
    model = RuleSet(data.table.schema, data.classes, measured, np.array([0.5, 0.0]))
    values = data.table.values[model.matcher.columns]
    return replace(model, counts=model.count_bands(values, data.target))


def holds(clause, row):
    """Read one printed clause, as a person would."""
    name = "kind" if "kind" in clause else "x"
    cell = row[name]
    if pd.isna(cell) or "missing" in clause:
        return clause == f"{name} is {'missing' if pd.isna(cell) else 'not missing'}"
    if name == "x":
        return eval(clause.replace(" = ", " == "), {"x": cell})
    listed = re.findall(r"\b[abc]\b", clause)
    return (cell in listed) != ("!=" in clause)


def by_hand(text, row):
    score = float(re.search(r"starts from (\S+)\.", text)[1])
    lines = re.findall(r"(?m)^ +(\S+) +\d+ +\S+  (?:IF (.*) THEN .*|(.*))$", text)
    for points, premise, _ in lines:
        if premise and all(holds(clause, row) for clause in premise.split(" AND ")):
            score += float(points)
    for name in row.index:
        own = [(points, band) for points, _, band in lines if name in band.split()]
        fitting = [points for points, band in own if holds(band, row)]
        if not fitting and not pd.isna(row[name]):
            fitting = [points for points, band in own if "any other" in band]
        assert len(fitting) <= 1
        score += sum(map(float, fitting))
    return score


@given(RULES)
def test_a_pencil_gets_the_models_score_from_the_card(rules):
    model = model_of(rules)
    rows = pd.concat([TABLE, pd.DataFrame({"x": [-4, 1.2, 9], "kind": ["new"] * 3})])
    scores = [by_hand(describe(model), row) for _, row in rows.iterrows()]
    np.testing.assert_allclose(scores, logit(model.probabilities(as_source(rows))[:, 1]), atol=1e-9)


@given(RULES)
def test_the_bands_of_a_column_part_the_training_rows(rules):
    card = scorecard_of(model_of(rules)).to_frame().drop_nulls("column")
    for _, bands in card.group_by("column"):
        assert bands["rows"].sum() == len(TABLE)
        assert (bands["rows"] * bands["rate"]).sum() == pytest.approx(8)


def test_points_come_with_a_table_of_risks():
    rules = [([rk.Condition("x", ">=", 2.0)], 1, 4), ([rk.Condition("kind", "==", "a")], 0, 2)]
    model = replace(model_of(rules), point=0.5)
    risks = dict(scorecard_of(model).risks)
    assert list(risks) == [-1, 0, 1, 2]
    row = pd.DataFrame({"x": [3.0], "kind": ["a"]})
    assert risks[1] == pytest.approx(model.probabilities(as_source(row))[0, 1])
    assert "From points to the risk of ill = yes:" in describe(model)


def test_a_rule_names_the_target_and_says_what_it_does():
    premise = [rk.Condition("x", "==", 0.0), rk.Condition("kind", "==", "c")]
    assert (
        "IF x = 0 AND kind = c THEN ill = yes  (raises the rate of yes from 33.3% to 100.0%)"
        in describe(model_of([(premise, 1, 4)]))
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_contributions_sum_to_the_score_less_its_mean(n_classes):
    X, y = mixed_table(400)
    y = np.where(X["dose=high"] & (n_classes == 3), "maybe", y)
    model = rk.EvidenceRuleClassifier().fit(X, y)
    scores, sums = np.log(model.predict_proba(X)), model.contributions(X).sum(axis=1)
    scores = scores[:, 1:] - scores[:, :1]
    sums = sums[:, None] if n_classes == 2 else sums[:, 1:] - sums[:, :1]
    np.testing.assert_allclose(sums, scores - scores.mean(axis=0), atol=1e-9)
    assert len(set(model.scorecard()["label"])) >= n_classes - 1


def test_every_rendering_has_the_bands():
    X, y = mixed_table(400)
    model = rk.EvidenceRuleClassifier().fit(X[["income"]], pd.Series(y, name="<b>ok"))
    band = model.scorecard()["band"][0]
    assert band in str(model) and band in to_markdown(as_model(model))
    assert "<table>" in model._repr_html_() and "<b>ok" not in model._repr_html_()


def test_voting_rules_have_no_scorecard():
    with pytest.raises(rk.InputError, match="no scorecard"):
        rk.CoveringRuleClassifier().fit(*mixed_table()).scorecard()
