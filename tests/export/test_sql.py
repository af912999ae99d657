import datetime as dt
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughkit as rk
from roughkit.analysis.predict import predict_file
from roughkit.export import to_python
from roughkit.export.text import to_markdown, to_text
from roughkit.model.decision import Decision
from roughkit.model.pipelines import as_model
from roughkit.model.record import Model
from roughkit.model.rule import Condition, Rule
from roughkit.model.rule_set import RuleSet
from roughkit.model.scorecard import scorecard_of
from roughkit.table import Column, Schema
from tests.export.engines import DATABASES, answers, engines, run
from tests.strategies import samples
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

LEARNERS = [rk.EvidenceRuleClassifier, rk.GranuleRuleClassifier, rk.CoveringRuleClassifier]
HOSTILE = ["it's", 'a"b`c', "\\", "a\n-- b", "*/ %s ?", "Łé", "'); DROP TABLE data; --", "{x}'''"]


def assert_same(model, frame, X=None, only=None):
    record = as_model(model)
    decided = record.decide(frame if X is None else X)
    for engine in only or engines():
        answer = answers(engine, model, frame)
        labels = record.predictor.classes[decided.predicted]
        assert answer["prediction"].tolist() == labels.tolist(), engine
        assert answer["confidence"].tolist() == pytest.approx(decided.confidence, abs=1e-12), engine
        assert ("deferred" in answer) == (decided.deferred is not None)
        if decided.deferred is not None:
            assert answer["deferred"].tolist() == decided.deferred.tolist(), engine


def decision_on_a_tie(kind, shares, random):
    """Return a decision whose cut-off or threshold is exactly the probability of some row."""
    row, k = shares[random.integers(len(shares))], shares.shape[1]
    positive = int(random.integers(k))
    return {
        "none": None,
        "threshold": Decision("", max_error=0.1, threshold=float(row.max())),
        "cutoff": Decision("", positive=positive, cutoff=float(row[positive])),
        "both": Decision("", 0.1, float(row.max()), None, positive, float(row[positive])),
        "costs": Decision("", costs=1 - np.eye(k)),
        "review": Decision("", costs=np.c_[4 - 4 * np.eye(k), random.integers(1, 3, k)]),
    }[kind]


@settings(max_examples=40)
@given(
    samples(min_rows=16, max_rows=40),
    st.sampled_from([rk.EvidenceRuleClassifier, *LEARNERS]),
    st.sampled_from(["none", "threshold", "cutoff", "both", "costs", "review"]),
    st.permutations(HOSTILE),
)
def test_every_export_equals_predict_with_hostile_text_missing_values_and_ties(
    sample, learner, kind, words
):
    frame, half = sample.frame, len(sample.rows) // 2
    for name in frame:  # such text may rightly be declined if it is unseen
        seen = [one for one in "abc" if one in set(frame[name][:half])]
        frame[name] = frame[name].replace(dict(zip(seen, words, strict=False)))
    frame.columns = words[-frame.shape[1] :]
    labels = [dict(zip("pqr", words[2:], strict=False))[label] for label in sample.labels]
    model = as_model(learner().fit(frame[:half], labels[:half]))
    if len(model.predictor.classes) > 1:
        shares, random = model.probabilities(frame), np.random.default_rng(len(frame))
        model = replace(model, decision=decision_on_a_tie(kind, shares, random))
    assert_same(model, frame)


def test_every_export_equals_predict_on_the_public_tables(data_folder):
    n_tables = 0
    for folder in (data_folder / "tables", data_folder / "risk"):
        for name, facts in json.loads((folder / "manifest.json").read_text("utf-8")).items():
            frame = pd.read_csv(
                folder / f"{name}.csv.gz",
                dtype=dict.fromkeys([*facts["nominal"], "class"], str),
                keep_default_na=False,
                na_values=[""],
                nrows=2000,
            )
            frame = frame.sample(min(len(frame), 200), random_state=0)
            labels, frame = frame.pop("class"), frame.iloc[:, :60]
            model = rk.EvidenceRuleClassifier(max_rules=6).fit(frame[:150], labels[:150])
            assert_same(model, frame[as_model(model).schema.names or frame.columns[:1]], frame)
            n_tables += 1
    assert n_tables > 40


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_answers_and_reasons_are_those_of_the_command(n_classes, tmp_path):
    X, y = mixed_table(600)
    X["income"] = X["income"].round().astype("Int64")  # every database writes those alike
    y = np.where(X["size"] == "L", "Big one", y) if n_classes == 3 else y
    X = X[["income", "region", "size"]].astype({"size": "str"})
    rk.save(model := rk.EvidenceRuleClassifier().fit(X, y), tmp_path / "model.json")
    X.to_csv(tmp_path / "new.csv", index=False)
    predict_file(tmp_path / "model.json", tmp_path / "new.csv", tmp_path / "out.csv", reasons=4)
    expected = pd.read_csv(tmp_path / "out.csv").drop(columns=X.columns)
    assert expected["reason_2"].notna().any()
    for engine in engines():
        answer = answers(engine, model, X, reasons=4)[expected.columns]
        pd.testing.assert_frame_equal(answer.fillna(np.nan).astype(expected.dtypes), expected)


def test_of_columns_that_add_the_same_the_first_is_the_first_reason():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 8)), columns=list("hgfedcba"))
    rule = Rule(tuple(Condition(name, ">", 0.5) for name in "abcdefgh"), 1, 3.0, 2, 1, 1, 1, 1)
    rules = as_model(rk.EvidenceRuleClassifier().fit(X, X.sum(axis=1) > 4)).predictor
    schema = Schema(tuple(map(Column, X)))
    model = Model((), replace(rules, schema=schema, rules=[rule], counts=rules.counts[-1:]))
    for engine in engines():
        answer = answers(engine, model, pd.DataFrame(dict.fromkeys(X, (1, 0))), reasons=2)
        assert answer[["reason_1", "reason_2"]].values.tolist() == [["h = 1", "g = 1"], [None] * 2]


@pytest.mark.parametrize("point", [None, 0.25])
def test_the_query_has_the_lines_of_the_scorecard_in_their_order(point):
    X, y = mixed_table(1500)
    model = rk.EvidenceRuleClassifier().fit(X, y)
    if point:
        rules = [replace(one, weight=point * round(one.weight / point)) for one in model.rules_]
        model.record_ = replace(model.record_, rules=rules, point=point)
    (section,) = scorecard_of(model.record_).sections
    stage = rk.to_sql(model, dialect="postgres").split("-- The scorecard")[1].split("OFFSET")[0]
    lines = re.findall(r"(?m)^.* THEN ([-+.0-9]+)", stage)
    assert list(map(float, lines)) == [line.points for line in section.lines]
    for engine in engines():
        answer, shares = answers(engine, model, X[:50]), model.predict_proba(X[:50])
        own = shares[:, model.classes_.tolist().index(section.label)]
        assert answer[f"probability_{section.label}"].tolist() == pytest.approx(own)
        assert answer["score"].tolist() == pytest.approx(np.log(own / (1 - own)))


@pytest.mark.parametrize("n_classes", [2, 12])
def test_huge_scores(n_classes):
    rules = [Rule((Condition("v", "==", at),), at, 900.0, 1, 1, 1, 1, 1) for at in range(n_classes)]
    record = RuleSet(Schema((Column("v"),)), np.arange(n_classes), rules, np.zeros(n_classes))
    assert_same(Model((), record), pd.DataFrame({"v": [0, 1, 11, 0.5]}))


@pytest.mark.parametrize("engine", DATABASES)
def test_the_table_and_its_schema_may_have_any_name(engine):
    model = rk.EvidenceRuleClassifier().fit(pd.DataFrame({"v": range(40)}), np.arange(40) // 20)
    names = {"table": 'my "table`; --', "schema": "it's.a \"schema"}
    assert run(engine, model, {"v": "INT"}, [[39]], **names)["prediction"].tolist() == [1]


def test_the_python_file_needs_only_the_standard_library(tmp_path):
    X = pd.DataFrame({"wait": pd.to_timedelta(np.arange(80), "h"), "region": ["Ñ", "S"] * 40})
    model = rk.EvidenceRuleClassifier().fit(X, (X["wait"].dt.days > 0) & (X["region"] == "Ñ"))
    (tmp_path / "scorer.py").write_text(to_python(model), "utf-8")
    row = "{'wait': datetime.timedelta(3), 'region': ' \\xd1'}"
    code = f"import datetime, scorer; print(scorer.predict({row})['prediction'])"
    line = [sys.executable, "-E", "-S", "-c", code]
    assert subprocess.run(line, cwd=tmp_path, capture_output=True, text=True).stdout == "True\n"


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_kind_of_column_and_awkward_text(learner):
    def awkward(seed):
        frame, y = mixed_table(300, seed)
        frame["region"] = frame["region"].replace({"south": "it's"})
        late = (frame["joined"] > "2021-03-01") | (frame["size"] == "L")
        frame["joined"] += pd.to_timedelta(np.arange(300) % 3 * 3601.5, "s")
        return frame.rename(columns={"income": 'in"come'}), np.where(late, "');--", y)

    new = awkward(1)[0]
    new.loc[:5, "region"] = "unseen"
    assert_same(learner().fit(*awkward(0)), new)


@pytest.mark.parametrize("learner", LEARNERS)
def test_dates_on_the_threshold(learner):
    days = [dt.date(2023, 12, 1) + dt.timedelta(days=day) for day in range(120)]
    frame = pd.DataFrame({"day": pd.to_datetime(days)})
    late = (frame["day"] >= "2024-02-01").to_numpy().astype(int)
    assert_same(learner().fit(frame[::7], late[::7]), frame)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "options",
    [
        {"max_error": 0.08},
        {"max_error": 0.001},
        {"costs": [[0, 9, 1], [4, 0, 0.3]]},
        {"costs": "4:1"},
        {"threshold": 0.5},
        {"min_sensitivity": 0.9, "max_error": 0.1},
    ],
)
def test_deferral_is_in_the_query(learner, options):
    X, y = mixed_table(400)
    y[::13] = "yes"
    model = rk.ThreeWayClassifier(learner(), **options).fit(X, y)
    # The property test puts every kind of decision to every engine.
    assert_same(model, mixed_table(200, 1)[0], only=["default on sqlite", "python"])


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_row_that_cannot_be_read_gets_no_answers(learner):
    X = pd.DataFrame({"kg": np.arange(80.0)})
    model = rk.ThreeWayClassifier(learner()).fit(X, np.where(X["kg"] > 40, 10**17 + 1, 10**17 + 2))
    for engine in engines():
        result = run(engine, model, {"kg": "TEXT"}, [["70"], ["heavy"]]).set_index("kg")
        assert result.loc["70", "prediction"] == 10**17 + 1
        assert result.loc["heavy", ["prediction", "confidence", "deferred"]].isna().all()


@pytest.mark.parametrize("encode", ["ordinal", "interval", "onehot"])
def test_pipelines(encode):
    steps = rk.DiscernibilityReducer(), rk.ThreeWayDiscretizer(encode=encode)
    model = make_pipeline(*steps, rk.EvidenceRuleClassifier()).fit(*mixed_table(300))
    assert model[-1].rules_
    assert_same(model, mixed_table(200, 1)[0])


def test_columns_of_an_array_keep_their_first_names_after_a_reducer():
    X = np.random.default_rng(0).normal(size=(200, 4))
    model = make_pipeline(rk.NeighborhoodReducer(), rk.EvidenceRuleClassifier()).fit(X, X[:, 3] > 0)
    assert_same(model, pd.DataFrame(X, columns=["x0", "x1", "x2", "x3"]), X)


def test_recorded_spellings_are_folded():
    model = rk.EvidenceRuleClassifier()
    model.fit(pd.DataFrame({"a": ["Yes", "No", "Maybe"] * 10 + ["yes "]}), [1, 0, 0] * 10 + [1])
    frame = pd.DataFrame({"a": ["yes ", "No", "Yes"]})
    assert model.predict(frame).tolist() == [1, 0, 1]
    assert_same(model, frame)


@pytest.mark.parametrize("learner", LEARNERS)
def test_flags_learnt_as_text_match_booleans(learner):
    model = learner().fit(pd.DataFrame({"vip": ["TRUE", "FALSE"] * 10}), [1, 0] * 10)
    frame = pd.DataFrame({"vip": [True, False]})
    assert model.predict(frame).tolist() == [1, 0]
    assert_same(model, frame)


def test_numbers_and_markers_are_read_from_text():
    X = pd.DataFrame({"kg": [0, 1, 8, 9, None, None] * 10})
    model = rk.EvidenceRuleClassifier().fit(X, list("llhhmm") * 10)
    imported = pd.DataFrame({"kg": ["0", "0.0", "8.5", "", "?", None]})
    for engine in engines():
        assert answers(engine, model, imported)["prediction"].tolist() == list("llhmmm")


def test_thousands_of_rules_stay_within_the_limits_of_each_target():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.arange(1200.0), "b": random.normal(size=1200)})
    model = rk.GranuleRuleClassifier().fit(frame, random.integers(0, 2, 1200))
    assert len(model.rules_) > 1000
    named = [engine for engine in engines() if not engine.startswith("default")]
    assert_same(model, frame[:20] * 1.1, only=named)


def test_what_has_no_rules_or_no_sql_is_refused():
    X, y = np.arange(40.0)[:, None], np.arange(40) > 20
    with pytest.raises(rk.InputError, match="neighbour model has none"):
        rk.to_sql(rk.NeighborhoodClassifier().fit(X, y))
    with pytest.raises(rk.InputError, match="StandardScaler"):
        rk.to_sql(make_pipeline(StandardScaler(), rk.EvidenceRuleClassifier()).fit(X, y))


def test_text_and_markdown_keep_names_as_text():
    frame = pd.DataFrame({"<b>|\x1b[2J": ["[a](b)", "c"] * 40})
    model = rk.ThreeWayClassifier().fit(frame, ["*p*", "q"] * 40)
    text, markdown = to_text(as_model(model)), to_markdown(as_model(model))
    assert model.reason_ in text
    assert "\x1b" not in text + markdown
    assert "&lt;b>\\|" in markdown
    assert "[a](b)" not in markdown
    assert "*p*" not in markdown
