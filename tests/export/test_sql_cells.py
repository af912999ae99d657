"""A query reads a cell as the model does, or gives its row no prediction."""

import datetime as dt
import sqlite3
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import roughkit as rk
from roughkit.model.record import Model
from roughkit.model.rule import Condition, Rule
from roughkit.model.rule_set import RuleSet
from roughkit.table import Column, Schema, encode_table
from roughkit.table.units import from_number
from tests.export.engines import DATABASES, ERRORS, engines, exported, run

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

REFUSED = object()


def frame_of(column, cell):
    return pd.DataFrame({column.name: pd.Series([cell], dtype=object)})


def attempt(call):
    try:
        return call()
    except rk.InputError:
        return REFUSED


def telling_model(column, cells):
    """Return a model that has a label for each value among the cells, so any misreading shows."""
    schema, values = Schema((column,)), column.categories
    if column.kind != "nominal":
        read = (attempt(lambda c=c: encode_table(frame_of(column, c), schema)) for c in cells)
        numbers = {one.values[0, 0] for one in read if one is not REFUSED}
        values = [from_number(column, one) for one in sorted(n for n in numbers if n == n)]
    conditions = [Condition(column.name, "==", value) for value in values]
    conditions.append(Condition(column.name, "is missing"))
    rules = [Rule((one,), at + 1, 1.0, 1, 1, 1, 1, 1) for at, one in enumerate(conditions)]
    classes = np.arange(len(rules) + 1)
    return Model((), RuleSet(schema, classes, rules, np.zeros(len(classes))))


def declined(column, cells, kind="TEXT", only=None, setup=()):
    """Check every label against `predict`, and return the cells that some query gave none."""
    model, without = telling_model(column, cells), []
    expected = [attempt(lambda c=c: model.decide(frame_of(column, c)).predicted[0]) for c in cells]
    for engine in only or engines():
        rows = [row for row in enumerate(cells) if can_store(engine, row[1])]
        result = run(engine, model, {"id": "INT", column.name: kind}, rows, setup=setup)
        for (at, cell), label in zip(rows, result.sort_values("id")["prediction"], strict=True):
            assert label is None or label == expected[at], f"{engine} misreads {cell!r}"
            if label is None and engine != "python" and cell not in without:
                without.append(cell)
    return sorted(without, key=cells.index)


def can_store(engine, cell):
    if engine == "mysql" and isinstance(cell, float):
        return np.isfinite(cell)
    return engine != "postgres" or "\0" not in str(cell)


def spoilt(texts, alphabet):
    """Return the texts as they are, padded, in another case, or with a character changed."""

    @st.composite
    def edited(draw):
        text = draw(texts)
        at = draw(st.integers(0, len(text)))
        return text[:at] + draw(st.text(alphabet, max_size=1)) + text[at + draw(st.booleans()) :]

    changes = st.sampled_from([str.upper, str.lower, str.swapcase, " {} ".format, "{}\t".format])
    return texts | edited() | st.builds(lambda change, text: change(text), changes, texts)


NAMES = st.sampled_from(
    ["v", 'a"b', "it's", "a\nb", "roughkit_readable", "rk_label", "rowid", "t", "a`b\\", "É --"]
)
MARKERS = st.sampled_from(["", "?", "N/A", "NA", "nan", "null", "-999", "-999.0", "none"])
OWN_MARKERS = st.sampled_from([(), ("-999", "none")])
WORDS = st.sampled_from(
    [
        *("North", "north", "New York", "St.", "a", "A", "Aa", "yes", "y", "n", "true", "NA", "?"),
        *(
            "Łódź",
            "Straße",
            "İzmir",
            "é",
            "e\u0301",
            "ΟΔΟΣ",
            "東京",
            "서울",
            "ｎｏｒｔｈ",
            "ﬁne",
            "fine",
        ),
        *("7", "7.0", "007", "+7", "1", "1.10", "100000000000000001", "100000000000000002"),
        *("a ", "it's", "\x1b[2J", "a\u00a0b", "a b", "\u202e", "a\\", "(other)", "(missing)"),
    ]
)


@settings(max_examples=30)
@given(st.data(), NAMES, st.lists(WORDS, min_size=1, max_size=6, unique=True), OWN_MARKERS)
def test_no_category_is_misread(data, name, categories, missing):
    column = Column(name, "nominal", categories=tuple(categories), missing=missing)
    texts = spoilt(st.sampled_from(categories) | WORDS | MARKERS, " .0xſßÉé\n\u0301\u200b\u3000\0")
    cells = data.draw(st.lists(texts, min_size=15, max_size=30))
    assert not set(declined(column, [*categories, None, *cells])) & {*categories, None}


@st.composite
def number_texts(draw):
    number = draw(st.integers(-(10**18), 10**18) | st.floats(-1e7, 1e7) | st.floats())
    text = format(number, draw(st.sampled_from(["", ",", ",.2f", ".3f", ".7f", "e", "+", "08"])))
    text = text.translate(str.maketrans(".,", ",.")) if draw(st.booleans()) else text
    return draw(st.sampled_from(["{}", "{}", "${}", "{} €", "({})", "{}%"])).format(text)


@settings(max_examples=25)
@given(
    st.lists(spoilt(number_texts() | MARKERS, "0.,-+eE $_x\0"), min_size=15, max_size=30),
    NAMES,
    st.sampled_from([None, ".", ","]),
    OWN_MARKERS,
    st.booleans(),
)
@example(["NONE", "none", "Null", "0"], "v", None, ("none",), False)
def test_no_number_is_misread(cells, name, decimal, missing, formatted):
    declined(Column(name, decimal=decimal, missing=missing, formatted=formatted), cells)


@st.composite
def instant_texts(draw, has_day):
    instant = draw(st.datetimes(dt.datetime(1000, 1, 1), dt.datetime(9998, 1, 1)))
    days = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%d %b %Y"]
    clock = draw(st.sampled_from(["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p"]))
    clock += draw(st.sampled_from(["", "", "Z", "+09:00", "-0330", "+01", " UTC"]))
    if has_day:
        clock = draw(st.sampled_from(days)) + draw(st.sampled_from(["", f" {clock}", f"T{clock}"]))
    text = instant.strftime(clock)
    return text.removeprefix("0").replace("/0", "/") if draw(st.booleans()) else text


@settings(max_examples=20)
@given(st.data(), st.sampled_from(["date", "utc", "time"]), st.sampled_from([None, True, False]))
def test_no_date_or_time_is_misread(data, kind, day_first):
    texts = spoilt(instant_texts(kind != "time") | MARKERS, "0369:-/. TZ")
    cells = data.draw(st.lists(texts, min_size=15, max_size=30))
    column = Column("v", kind.replace("utc", "datetime"), utc=kind == "utc", missing=("-999",))
    declined(replace(column, day_first=day_first), cells)


REGIONS = Column("v", "nominal", categories=("North", "South", "Łódź"), missing=("-999",))


@pytest.mark.parametrize(
    ("column", "read", "unread"),
    [
        (REGIONS, ["NORTH", " south ", "ŁÓDŹ", "?", "", "N/A", "-999"], []),
        (REGIONS, ["East", "Northern", "Zürich"], ["nOrTh", "North\t", "North\n", "ｎｏｒｔｈ"]),
        (Column("v", "nominal", categories=(7, 10**17 + 1)), ["7.0", "8", "70"], ["7.00"]),
        (Column("v", missing=("-999",)), ["0", " -0.5", "1e-3", "?", "", "-999.0"], ["x", "1e999"]),
        (
            Column("v", decimal=".", formatted=True),
            ["1,234.50", "$1,200", "-12,345,678"],
            ["1,23", "5%", "$+1", "$1\0 2"],
        ),
        (Column("v", decimal=",", formatted=True), ["1.234,50", "€0,5", "1.200"], ["1.5", "1,2,3"]),
        (
            Column("v", "date", day_first=True),
            ["01/02/2021", "1.2.2021", "?"],
            ["30/02/2021", "01/02/2021\0x"],
        ),
        (Column("v", "date", day_first=False), ["2/29/2024 10:30", "2021-02-01"], ["1 Feb 2021"]),
        (Column("v", "datetime", utc=True), ["2021-01-01T03:00:00.25+09:00"], ["1/2/2021"]),
        (Column("v", decimal=","), ["0,5", "1200"], ["1.5", "1.200"]),
        (Column("v", "date"), ["2000-02-29", "1999-12-31"], ["1900-02-29", "2021-04-31"]),
        (Column("v", "time"), ["09:30", "23:59:59.5", ""], ["9:30 PM", "24:00"]),
    ],
)
def test_common_forms_are_read_and_others_declined(column, read, unread):
    assert declined(column, read + unread) == unread


@pytest.mark.parametrize(
    ("column", "kind", "cells"),
    [
        (Column("v", decimal=","), "DOUBLE", [0.1 + 0.2, 0.3, 1.5, 1e22, float("nan"), None]),
        (Column("v", missing=("-999",)), "BIGINT", [-999, 0, 2**53 + 1]),
        (Column("v", decimal=","), "FLOAT", [7.55, 7.56, 0.1]),
        (Column("v"), "DECIMAL(18, 3)", [1.125, 7.55]),
        (Column("v", "nominal", categories=(10**17 + 1, 10**17 + 2)), "BIGINT", [10**17 + 2, 5]),
        (Column("v", "nominal", categories=(1, 2.5)), "DOUBLE", [1.0, 2.5, 3.0]),
        (Column("v", "nominal", categories=(False, True)), "BOOLEAN", [True, False, None]),
        (Column("v", "nominal", categories=("a", "A", "a ", "á")), "TEXT", ["a", "A", "a ", "á"]),
        (Column("v", "date", day_first=False), "DATE", [dt.date(2021, 2, 1), dt.date(2021, 1, 2)]),
        (Column("v", "nominal", categories=("2021-02-01",)), "DATE", [dt.date(2021, 2, 1)]),
        (Column("v", "datetime"), "TIMESTAMP", [dt.datetime(1969, 2, 1, 3, 4, 5, 60), None]),
        (Column("v", "time"), "TIME", [dt.time(0, 0), dt.time(23, 59, 59, 5)]),
    ],
)
def test_typed_cells_are_read(column, kind, cells):
    assert declined(column, cells, kind) == []


def test_numbers_that_the_model_refuses_get_no_label():
    assert declined(Column("v"), [1.0, np.inf, -1e301], "DOUBLE") == [np.inf, -1e301]


def test_a_decimal_near_halfway_between_two_doubles_stays_on_its_threshold():
    texts = [f"{number:.6f}" for number in np.random.default_rng(0).uniform(0, 999, 40_000)]
    with sqlite3.connect(":memory:") as connection:
        read = [connection.execute("SELECT CAST(? AS REAL)", [t]).fetchone()[0] for t in texts]
    connection.close()
    hard = [text for text, number in zip(texts, read, strict=True) if number != float(text)]
    cells = hard + texts[:5]
    assert declined(Column("v"), cells) == []
    assert declined(Column("v"), list(map(float, cells)), "DOUBLE") == []


@pytest.mark.parametrize("engine", DATABASES)
def test_the_time_zone_of_the_session_never_changes_a_label(engine):
    cells = [dt.datetime(2021, month, 1, 3, tzinfo=dt.UTC) for month in (1, 7)]
    column = Column("v", "datetime", utc=True)
    if engine == "mysql":  # which does not tell a TIMESTAMP, in the session's zone, from a DATETIME
        assert declined(column, cells, "TIMESTAMPTZ", [engine]) == cells
    setup = ["SET time_zone = '+00:00'"] * (engine == "mysql")
    assert declined(column, cells, "TIMESTAMPTZ", [engine], setup) == []


def test_a_session_that_rounds_numbers_gets_no_labels():
    setup, cells = ["SET extra_float_digits = 0"], [0.1 + 0.2, 0.3]
    assert declined(Column("v"), cells, "DOUBLE", ["postgres"], setup) == cells


def test_named_dialects_tell_unseen_words_in_other_scripts():
    assert declined(REGIONS, ["東京", "서울"], only=["duckdb", "postgres", "mysql"]) == []


def test_python_reads_every_spelling_and_says_what_it_cannot_read():
    cells, model = ["nOrTh", "North\t", "ｎｏｒｔｈ"], telling_model(REGIONS, [])
    assert run("python", model, {"v": ""}, [[one] for one in cells])["prediction"].eq(1).all()
    predict = exported(telling_model(Column("v"), [7.55, 1]))
    cells = [np.float32(7.55), Decimal("7.55"), np.int64(1), np.True_, pd.NA, np.nan]
    assert [predict({"v": one})["prediction"] for one in cells] == [2, 2, 1, 1, 3, 3]
    for row, cause in [({}, "has no 'v'"), ({"v": "5%"}, "'5%' in column 'v'"), ({"v": [1]}, "1")]:
        with pytest.raises(ValueError, match=cause):
            predict(row)


def test_numbers_are_read_in_the_forms_of_the_training_file(tmp_path):
    lines = [f'"${at * 137.5:,.2f}",{at % 7}.5,{"ab"[at > 30]}' for at in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["v,w,y", *lines]))
    model = rk.analyze(tmp_path / "t.csv", "y", compare=False).model
    for engine in engines():
        result = run(engine, model, {"v": "TEXT"}, [["$137.50"], ["$8,000.00"]])
        assert sorted(result["prediction"]) == ["a", "b"]


@pytest.mark.parametrize("engine", DATABASES)
class TestNames:
    model = telling_model(REGIONS, [])

    def test_the_result_has_the_table_and_then_its_answers(self, engine):
        result = run(engine, self.model, {"id": "INT", "v": "TEXT"}, [[2, "South"], [1, "North"]])
        if engine not in ("duckdb", "postgres"):
            result = result.drop(columns=result.filter(regex="^roughkit_").columns)
        assert result.columns.tolist() == ["id", "v", "prediction", "confidence", "score"]
        assert sorted(result.values[:, :3].tolist()) == [[1, "North", 1], [2, "South", 2]]

    @pytest.mark.parametrize("name", ["prediction", "score", "{}_v", "{}_readable", "{}_label"])
    def test_an_old_column_cannot_pass_for_the_new_one(self, engine, name):
        name = name.format("rk" if engine in ("duckdb", "postgres") else "roughkit")
        with pytest.raises(ERRORS, match=rf"(?i)(ambiguous|duplicate).*{name}|{name}.*ambiguous"):
            run(engine, self.model, {"v": "TEXT", name: "INT"}, [["North", 2]])

    def test_a_training_column_keeps_its_name(self, engine):
        X = pd.DataFrame({"Prediction": np.arange(40), "score": 0})
        model = rk.EvidenceRuleClassifier().fit(X, np.arange(40) // 20)
        result = run(engine, model, dict.fromkeys(X, "INT"), [[39, 7]])
        assert result.loc[0, ["prediction_2", "score"]].tolist() == [1, 7]
        assert result.loc[0, "score_2"] > 0

    @pytest.mark.parametrize("name", ["v", "rowid", "xmin"])
    def test_an_absent_column_is_an_error(self, engine, name):
        with pytest.raises(ERRORS, match=name):
            run(engine, telling_model(Column(name), [5]), {"w": "INT"}, [[5]])


def test_names_that_sql_cannot_spell_or_tell_apart_are_refused():
    y = np.arange(40) > 20
    twins = rk.EvidenceRuleClassifier().fit(pd.DataFrame({"v": 0, "V": np.arange(40)}), y)
    with pytest.raises(rk.InputError, match="'V' differs from another only in letter case"):
        rk.to_sql(twins)
    assert 't."V"' in rk.to_sql(twins, dialect="postgres")
    reduced = rk.analyze(pd.DataFrame({"v": 0, "V": np.arange(40), "y": y}), "y", compare=False)
    with pytest.raises(rk.InputError, match="letter case"):
        rk.to_sql(reduced.model)
    with pytest.raises(rk.InputError, match="cannot spell the name"):
        rk.to_sql(telling_model(Column("\x1b[2J"), []))


@pytest.mark.parametrize(
    ("column", "options", "cause"),
    [
        (Column("é" * 32), {"dialect": "postgres"}, "63 bytes"),
        (Column("v"), {"dialect": "postgres", "schema": "s" * 64}, "63 bytes"),
        (Column("v" * 65), {"dialect": "mysql"}, "64 characters"),
        (Column("v "), {"dialect": "mysql"}, "ends in a space"),
        (Column("v", "duration"), {}, "durations"),
        (Column("v", "nominal", categories=(1, "1")), {}, "spelt alike"),
        (Column("v", "nominal", categories=("a\0b",)), {}, "NUL"),
        (Column("v"), {"dialect": "oracle"}, "'postgres'"),
        (Column("v"), {"table": ""}, "cannot spell"),
        (Column("v"), {"reasons": -1}, "reasons"),
        (Column("v"), {"reasons": 1}, "training counts"),
    ],
)
def test_what_a_database_cannot_express_is_refused_by_its_cause(column, options, cause):
    with pytest.raises(rk.InputError, match=cause):
        rk.to_sql(telling_model(column, []), **options)
