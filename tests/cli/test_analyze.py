import datetime as dt
import html
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import roughkit
from roughkit.model.file import load_file
from roughkit.reduction import neighborhood
from roughkit.registry import REDUCERS, classifier_choices
from tests.analysis.tables import loans


def test_text_json_report_and_model_agree(command):
    result, text = command("analyze loans.csv --json").json, command("analyze loans.csv").out
    assert (result["rows"], result["target"], result["classes"]) == (300, "approved", ["no", "yes"])
    assert result["ignored"] == ["applicant"] and set(result["kept"][:2]) == {"income", "housing"}
    assert result["accuracy"] > 0.88 > 0.7 > result["baseline"]
    model, about = load_file("result/model.json")
    assert list(about.reduct) == result["kept"]
    assert sorted(model.feature_names_in_) == sorted(result["kept"])
    assert [rule["text"] for rule in result["rules"]] == list(map(str, model.rules_))
    assert model.describe() in text
    report = Path("result/report.html").read_text(encoding="utf-8")
    for score in ("accuracy", "balanced_accuracy", "baseline"):
        assert f"{result[score]:.1%}" in text and f"{result[score]:.1%}" in report
    assert "applicant (identifier)" in text and "applicant (identifier)" in report


def test_nothing_is_written_without_out(command, contents):
    before = contents()
    assert "Target: class" in command("analyze demo:iris").out
    assert contents() == before


def test_the_reports_command_and_python_repeat_it(command):
    options = (
        "--max-rules 3 --keep age --ignore applied --model-param max_conditions=2 --no-compare"
    )
    assert command(f"analyze loans.csv {options} --max-error 0.2 --out first").status == 0
    report = Path("first/report.html").read_text(encoding="utf-8")
    line, python = map(html.unescape, re.findall(r"<pre [^>]*>(.*?)</pre>", report, re.S))
    assert command(*shlex.split(line)[1:]).status == 0
    assert Path("result/report.html").read_text(encoding="utf-8") == report
    Path("result/model.json").unlink()
    exec(python, {})
    assert Path("result/model.json").read_bytes() == Path("first/model.json").read_bytes()


@pytest.mark.parametrize("name", classifier_choices())
def test_every_model_is_fitted_saved_and_used(command, name):
    outcome = command(f"analyze loans.csv --model {name} --no-compare --out result --json")
    assert outcome.json["accuracy"] > outcome.json["baseline"]
    model = roughkit.load("result/model.json")
    assert type(model).__name__ == classifier_choices()[name]
    assert ("holds training rows" in outcome.err) == (not hasattr(model, "rules_"))
    written = pl.read_csv(command("predict result/model.json new.csv --explain").out.encode())
    assert written["prediction"].to_list() == model.predict(loans(50, seed=1)).tolist()
    assert written["explanation"].null_count() == 0


@pytest.mark.parametrize("name", REDUCERS)
def test_every_reducer_is_reached(command, name):
    assert (
        "income" in command(f"analyze loans.csv --reducer {name} --no-compare --json").json["kept"]
    )
    assert set(REDUCERS) - {"auto", "discernibility", "none"} == set(neighborhood.CRITERIA)


def test_limits_reach_the_model_and_the_reducer(command):
    limits = "--max-rules 2 --max-conditions 1 --max-features 2 --keep age --class-weight balanced"
    result = command(f"analyze loans.csv {limits} --no-compare --json").json
    assert len(result["kept"]) == 2 and "age" in result["kept"]
    assert [len(rule["conditions"]) for rule in result["rules"]] in ([1], [1, 1])
    assert "balanced" in result["model"] and "balanced" in result["reducer"]


def test_at_most_twenty_rules_are_printed_strongest_first(command):
    line = "analyze loans.csv --model granule --reducer none --no-compare --out result"
    text, rules = command(line).out, roughkit.load("result/model.json").rules_
    weights = [float(weight) for weight in re.findall(r"\(weight ([\d.]+)", text)]
    assert weights == sorted((rule.weight for rule in rules), reverse=True)[:20]
    assert f"{len(rules) - 20} more rules: see result/report.html" in text


def test_a_leak_is_pointed_out(command):
    loans().insert_column(0, pl.col("approved").str.to_uppercase().alias("paid out")).write_csv(
        "a.csv"
    )
    assert "--ignore 'paid out'" in command("analyze a.csv --no-compare").out
    assert command("analyze a.csv --no-compare --json --ignore", "paid out").json["giveaways"] == []


def test_a_test_file_scores_as_evaluate_does(command):
    tested = command("analyze loans.csv --test new.csv --max-error 0.1 --out result --json").json
    evaluated = command("evaluate result/model.json new.csv --json").json
    for key in ("accuracy", "confusion", "per_class", "deferral"):
        assert tested[key] == evaluated[key]
    assert "error on the rest" in command("evaluate result/model.json new.csv").out


def test_reading_options_reach_the_reader_and_the_model(command):
    table = loans().with_columns(
        pl.col("income").cast(pl.String).str.replace(".", ",", literal=True)
    )
    table.write_csv("a.txt", separator=";", null_value="-")
    line = "analyze a.txt --missing - --decimal , --nominal age --no-compare --json --out result"
    assert command(line).json["kept_columns"][0]["name"] in ("income", "housing")
    Path("one.txt").write_text("income;housing;age;applied\n-;own;30;2023-01-01\n")
    assert command("predict result/model.json one.txt").status == 0


def test_names_cannot_act_on_the_terminal(command):
    name = "\x1b[2J[bold]in\ncome"
    table = loans().rename({"income": name, "approved": "\x1b]0;title\x07"})
    table.with_columns(pl.col(pl.String).replace("yes", "\x1b[31myes")).write_parquet("a.parquet")
    for line in ("analyze", "reduce", "reduce --rank", "rules", "discretize", "rules --target x"):
        outcome = command(line, "a.parquet")
        assert (outcome.out + outcome.err).replace("\n", "").isprintable()
    assert r"\x1b[2J[bold]in" in command("reduce a.parquet").out


@pytest.mark.parametrize("names", [("bad", "good"), ("risky", "fine")])
@pytest.mark.parametrize("line", ["rules risk.csv", "analyze risk.csv --no-compare"])
def test_directions_are_of_the_rarer_class_whatever_its_name(command, line, names):
    random = np.random.default_rng(0)
    debt, age = random.normal(size=(2, 600)).round(2)
    y = np.where(2 * debt + age + random.logistic(size=600) > 2, *names)
    pl.DataFrame({"debt": debt, "age": age, "y": y}).write_csv("risk.csv")
    limits = "--increasing debt --decreasing age --max-size 3 --max-points 2 --json"
    rules = command(f"{line} {limits}").json["rules"]
    assert 1 <= len(rules) <= 3 and rules[0]["weight"] / rules[-1]["weight"] in (1, 2)
    for rule in rules:
        (condition,) = rule["conditions"]
        assert condition["column"] == "debt"
        assert (condition["op"] == ">") == (rule["label"] == names[0])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_evaluate_scores_by_a_column_that_the_model_never_saw(command, suffix):
    new = loans(60, seed=2).rename({"applied": "signed"}).with_columns(branch=pl.col("age") % 2)
    getattr(new, f"write_{suffix}")(f"later.{suffix}")

    def sizes(column):
        groups = command(f"evaluate result/model.json later.{suffix} --json --by", column).json[
            "by"
        ]
        return {one["value"]: one["scored_rows"] for one in groups}

    assert sizes("signed")["2023 Q1"] == (new["signed"] < dt.date(2023, 4, 1)).sum()
    assert sizes("branch") == {"0": 60 - new["branch"].sum(), "1": new["branch"].sum()}
    assert sizes("housing") == dict(new["housing"].value_counts().rows())
    assert "By branch:" in command(f"evaluate result/model.json later.{suffix} --by branch").out
    mistake = command(f"evaluate result/model.json later.{suffix} --by brunch")
    assert mistake.status == 2 and "an option needs: 'brunch'" in mistake.err
