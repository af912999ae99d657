import datetime as dt
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughkit as rk
from roughkit.export.text import to_markdown, to_text
from roughkit.model.pipelines import as_model
from tests.export.engines import ENGINES, run
from tests.strategies import samples
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

LEARNERS = [rk.EvidenceRuleClassifier, rk.GranuleRuleClassifier, rk.CoveringRuleClassifier]
TABLE = 'my "table"; --'


def answers(model, frame):
    """Yield the query's rows from SQLite, then from DuckDB."""
    query, frame = rk.to_sql(model, table=TABLE), frame.assign(row=range(len(frame)))
    with sqlite3.connect(":memory:") as connection:
        frame.to_sql("staged", connection, index=False)
        connection.execute('ALTER TABLE staged RENAME TO "my ""table""; --"')
        yield pd.read_sql(query, connection).sort_values("row")
    with duckdb.connect() as connection:
        connection.register(
            "staged", frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "O"], "str"))
        )
        connection.execute('CREATE TABLE "my ""table""; --" AS SELECT * FROM staged')
        yield connection.execute(query).df().sort_values("row")


def assert_same(model, frame, X=None):
    X = frame if X is None else X
    for answer in answers(model, frame):
        assert answer["prediction"].tolist() == model.predict(X).tolist()
        if hasattr(model, "deferred") and model.record_.defers:
            assert answer["deferred"].astype(bool).tolist() == model.deferred(X).tolist()
            confidence = as_model(model).decide(X).confidence
            assert answer["confidence"].tolist() == pytest.approx(confidence, abs=1e-12)


@settings(max_examples=40)
@given(samples(min_rows=12), st.sampled_from(LEARNERS))
def test_query_equals_predict_with_holes_and_ties(sample, learner):
    training, _ = sample.split(len(sample.rows) // 2)
    assert_same(learner().fit(training.frame, training.labels), sample.frame)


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
    assert_same(rk.ThreeWayClassifier(learner(), **options).fit(X, y), mixed_table(200, 1)[0])


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_row_that_cannot_be_read_gets_no_answers(learner):
    X = pd.DataFrame({"kg": np.arange(80.0)})
    model = rk.ThreeWayClassifier(learner()).fit(X, np.where(X["kg"] > 40, 10**17 + 1, 10**17 + 2))
    for engine in ENGINES:
        result = run(engine, rk.to_sql(model), {"kg": "TEXT"}, [["70"], ["heavy"]]).set_index("kg")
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
    for answer in answers(model, imported):
        assert answer["prediction"].tolist() == list("llhmmm")


def test_thousands_of_rules_stay_within_the_limits_of_sqlite():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.arange(2500.0), "b": random.normal(size=2500)})
    model = rk.GranuleRuleClassifier().fit(frame, random.integers(0, 2, 2500))
    assert len(model.rules_) > 2000
    assert_same(model, frame[:40] * 1.1)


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
