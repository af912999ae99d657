import io
import sqlite3
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

import roughkit
from roughkit.io import stream
from tests.analysis.tables import loans

PREDICT = "predict result/model.json"


def table_of(outcome, **options):
    assert outcome.status == 0, outcome.err
    return pl.read_csv(outcome.out.encode(), **options)


@pytest.mark.parametrize("out", ["a.csv", "a.parquet", "a.xlsx"])
def test_the_answers_are_the_models(command, out):
    assert command(f"{PREDICT} new.csv --out {out}") == (0, "", "")
    written, model, new = roughkit.read_table(out), roughkit.load("result/model.json"), loans(50, 1)
    assert written.columns == [*new.columns, "prediction", "confidence", "probability_yes"]
    assert written["prediction"].to_list() == model.predict(new).tolist()
    assert written["confidence"].to_numpy() == pytest.approx(model.predict_proba(new).max(axis=1))


def test_cells_come_back_as_typed(command):
    rows = ["note,housing,age,applied,income", "007, Own ,?,,61.50", "NA,rent,,,N/A", ",,,,"]
    Path("a.csv").write_text("\n".join(rows) + "\n")
    lines = command(f"{PREDICT} a.csv").out.splitlines()
    assert [line.rsplit(",", 3)[0] for line in lines] == rows
    assert lines[1].split(",")[-3] == "yes"


def test_batches_and_standard_input_change_nothing(command, monkeypatch):
    loans(3000, seed=2).write_csv("long.csv")
    whole = command(f"{PREDICT} long.csv --explain")
    monkeypatch.setattr(stream, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("long.csv").read_bytes())))
    assert command(f"{PREDICT} - --explain") == whole


def test_explain_names_the_rules_that_fired(command):
    model = roughkit.load("result/model.json")
    texts = table_of(command(f"{PREDICT} new.csv --explain"))["explanation"]
    for text, record in zip(texts, model.explain(loans(50, seed=1)), strict=True):
        named = [
            rule
            for at, rule in enumerate(model.rules_, 1)
            if f"rule {at}: IF {rule.premise} T" in text
        ]
        assert named == record.rules


@pytest.mark.parametrize("model", ["evidence", "granule", "covering"])
def test_a_row_is_explained_alike_alone_and_among_others(command, model):
    assert command(f"rules loans.csv --model {model} --out m.json").status == 0
    rows = loans(25, seed=3).with_columns(pl.col("income") * 1.7)
    rows.write_csv("a.csv")
    together = table_of(command("predict m.json a.csv --explain"))["explanation"]
    for at, text in enumerate(together):
        rows[at].write_csv("a.csv")
        assert table_of(command("predict m.json a.csv --explain"))["explanation"].item() == text


def test_deferral_travels_in_the_model_file(command):
    assert command("analyze loans.csv --max-error 0.08 --no-compare --out result").status == 0
    deferred = table_of(command(f"{PREDICT} loans.csv"))["deferred"].to_list()
    assert deferred == roughkit.load("result/model.json").deferred(loans()).tolist()


def test_unseen_categories_are_reported(command):
    new = loans(50, seed=1)
    new.with_columns(new["housing"].scatter([3, 4], "boat")).write_csv("a.csv")
    outcome = command(f"{PREDICT} a.csv")
    assert len(table_of(outcome)) == 50
    assert "'housing' has categories unseen in training, in 2 rows: 'boat'" in outcome.err


def test_an_existing_prediction_column_is_kept(command):
    loans(5).with_columns(prediction=pl.lit("mine")).write_csv("a.csv")
    outcome = command(f"{PREDICT} a.csv")
    assert table_of(outcome).columns[-4:-1] == ["prediction", "prediction_2", "confidence"]
    assert set(table_of(outcome)["prediction"]) == {"mine"} and "prediction_2" in outcome.err


def test_a_pipeline_saved_from_python_needs_only_its_kept_columns(command):
    X, y = loans().drop("applicant", "approved"), loans()["approved"]
    costs = [[0, 1, 0.3], [20, 0, 0.3]]
    steps = roughkit.NeighborhoodReducer(), roughkit.ThreeWayClassifier(costs=costs)
    roughkit.save(pipeline := make_pipeline(*steps).fit(X, y), "own.json")
    pipeline[0].transform(X).write_csv("kept.csv")
    written = table_of(command("predict own.json kept.csv"))
    assert written["prediction"].to_list() == pipeline.predict(X).tolist()
    scores = command("evaluate own.json loans.csv --target approved --json").json
    assert scores["accuracy"] == pipeline.score(X, y)


def test_categories_are_known_behind_a_discretizer(command):
    X, y = loans().drop("applicant", "approved"), loans()["approved"]
    steps = roughkit.ThreeWayDiscretizer(), roughkit.EvidenceRuleClassifier()
    roughkit.save(pipeline := make_pipeline(*steps).fit(X, y), "own.json")
    X.with_columns(pl.col("housing").str.to_uppercase()).write_csv("a.csv")
    outcome = command("predict own.json a.csv")
    assert table_of(outcome)["prediction"].to_list() == pipeline.predict(X).tolist()
    assert outcome.err == ""


def test_whole_number_labels_stay_whole_numbers(command):
    table = loans().with_columns(approved=(pl.col("approved") == "yes") * 7)
    table.with_columns(table["approved"].scatter([0], None)).write_csv("a.csv")
    assert command("analyze a.csv --no-compare --out result --json").json["classes"] == [0, 7]
    assert set(table_of(command(f"{PREDICT} a.csv"), infer_schema=False)["prediction"]) == {
        "0",
        "7",
    }
    scores = command("evaluate result/model.json a.csv --json").json
    assert (scores["rows"], scores["unlabelled"]) == (299, 1) and scores["accuracy"] > 0.9


def test_exported_sql_is_utf8_whatever_the_locale(command, monkeypatch):
    pl.DataFrame({"city": ["東京", "大阪"] * 40, "y": ["a", "b"] * 40}).write_csv("a.csv")
    assert command("rules a.csv --out a.json").status == 0
    monkeypatch.setattr("sys.stdout", narrow := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert command("export a.json --format sql").status == 0
    narrow.flush()
    assert "'東京'".encode() in narrow.buffer.getvalue()


def test_exported_sql_equals_predict_with_folded_spellings(command):
    table = loans().drop("applied")
    is_shouted = pl.Series(np.arange(len(table)) % 4 == 0)
    shouted = pl.when(is_shouted).then(pl.col("housing").str.to_uppercase()).otherwise("housing")
    (table := table.with_columns(shouted)).write_csv("a.csv")
    assert command("analyze a.csv --no-compare --out result").status == 0
    query = command("export result/model.json --format sql --table loans").out
    with sqlite3.connect(":memory:") as database:
        database.execute(f"CREATE TABLE loans ({', '.join(table.columns)})")
        database.executemany("INSERT INTO loans VALUES (?, ?, ?, ?, ?)", table.rows())
        database.row_factory = sqlite3.Row
        labels = [row["prediction"] for row in database.execute(query)]
    database.close()
    assert labels == table_of(command(f"{PREDICT} a.csv"))["prediction"].to_list()


def test_export_takes_a_dialect_and_leaves_the_old_file_if_it_refuses(command):
    line = "export result/model.json --format sql --dialect mysql --reasons 1 --out q.sql --schema"
    assert command(f"{line} bank").status == 0
    query = Path("q.sql").read_text(encoding="utf-8")
    assert "`bank`.`data`" in query and "AS reason_1" in query
    assert "64 characters" in command(f"{line} {'s' * 65}").err
    assert Path("q.sql").read_text(encoding="utf-8") == query


@pytest.mark.parametrize("form", ["text", "markdown", "python"])
def test_export_prints_or_writes_the_rules(command, form):
    printed = command(f"export result/model.json --format {form}").out
    assert printed.count("income") >= 1
    assert command(f"export result/model.json --format {form} --out rules.txt") == (0, "", "")
    assert Path("rules.txt").read_text(encoding="utf-8") == printed
