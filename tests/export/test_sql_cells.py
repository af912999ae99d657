"""A query reads a cell as the model does, or gives its row no prediction."""

import datetime as dt
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughkit as rk
from roughkit.model.record import Model
from roughkit.model.rule import Condition, Rule
from roughkit.model.rule_set import RuleSet
from roughkit.table import Column, Schema, encode_table
from roughkit.table.units import from_number
from tests.export.engines import ENGINES, run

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


def declined(column, cells, kind="TEXT", engines=ENGINES, setup=()):
    """Check every label against `predict`, and return the cells that got none."""
    model, without = telling_model(column, cells), []
    query, rows = rk.to_sql(model), list(enumerate(cells))
    assert query.replace("\n", "").isprintable() or not column.name.isprintable()
    expected = [attempt(lambda c=c: model.decide(frame_of(column, c)).predicted[0]) for c in cells]
    for engine in engines:
        result = run(engine, query, {"id": "INT", column.name: kind}, rows, setup=setup)
        labels = result.sort_values("id")["prediction"]
        for cell, label, own in zip(cells, labels, expected, strict=True):
            assert label is None or label == own, f"{engine} misreads {cell!r}"
            without += [cell] * (label is None and cell not in without)
    return without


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
    ["v", 'a"b', "it's", "a\nb", "roughkit_readable", "rowid", "t", "low0", "É --"]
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
        *("a ", "it's", "\x1b[2J", "a\u00a0b", "a b", "\u202e"),
    ]
)


@settings(max_examples=60)
@given(st.data(), NAMES, st.lists(WORDS, min_size=1, max_size=6, unique=True), OWN_MARKERS)
def test_no_category_is_misread(data, name, categories, missing):
    column = Column(name, "nominal", categories=tuple(categories), missing=missing)
    texts = spoilt(st.sampled_from(categories) | WORDS | MARKERS, " .0xſßÉ\u0301\u200b\u3000\0")
    cells = data.draw(st.lists(texts, min_size=15, max_size=30))
    assert not set(declined(column, [*categories, None, *cells])) & {*categories, None}


@st.composite
def number_texts(draw):
    number = draw(st.integers(-(10**18), 10**18) | st.floats(-1e7, 1e7) | st.floats())
    text = format(number, draw(st.sampled_from(["", ",", ",.2f", ".3f", ".7f", "e", "+", "08"])))
    text = text.translate(str.maketrans(".,", ",.")) if draw(st.booleans()) else text
    return draw(st.sampled_from(["{}", "{}", "${}", "{} €", "({})", "{}%"])).format(text)


@settings(max_examples=60)
@given(
    st.lists(spoilt(number_texts() | MARKERS, "0.,-+eE $_x\0"), min_size=15, max_size=30),
    NAMES,
    st.sampled_from([None, ".", ","]),
    OWN_MARKERS,
)
def test_no_number_is_misread(cells, name, decimal, missing):
    declined(Column(name, decimal=decimal, missing=missing), cells)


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


@settings(max_examples=40)
@given(
    st.data(), st.sampled_from(["date", "datetime", "time"]), st.sampled_from([None, True, False])
)
def test_no_date_or_time_is_misread(data, kind, day_first):
    texts = spoilt(instant_texts(kind != "time") | MARKERS, "0369:-/. TZ")
    cells = data.draw(st.lists(texts, min_size=15, max_size=30))
    declined(Column("v", kind, day_first=day_first, missing=("-999",)), cells)


REGIONS = Column("v", "nominal", categories=("North", "South", "Łódź"), missing=("-999",))


@pytest.mark.parametrize(
    ("column", "read", "unread"),
    [
        (REGIONS, ["NORTH", " south ", "ŁÓDŹ", "?", "", "N/A", "-999"], []),
        (REGIONS, ["East", "Northern", "Zürich", "東京"], ["nOrTh", "North\t", "ｎｏｒｔｈ"]),
        (Column("v", "nominal", categories=(7, 10**17 + 1)), ["7.0", "8", "70"], ["7.00"]),
        (Column("v", missing=("-999",)), ["0", " -.5", "1e-3", "?", "", "-999.0"], ["x", "1e999"]),
        (
            Column("v", decimal="."),
            ["1,234.50", "$1,200", "-12,345,678"],
            ["1,23", "5%", "$+1", "$1\0 2"],
        ),
        (Column("v", decimal=","), ["1.234,50", "€0,5", "1.200"], ["1.5", "1,2,3"]),
        (
            Column("v", "date", day_first=True),
            ["01/02/2021", "1.2.2021", "?"],
            ["30/02/2021", "01/02/2021\0x"],
        ),
        (Column("v", "date", day_first=False), ["2/29/2024 10:30", "2021-02-01"], ["1 Feb 2021"]),
        (Column("v", "datetime", utc=True), ["2021-01-01T03:00:00.25+09:00"], ["1/2/2021"]),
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
        (Column("v", "nominal", categories=("a", "A")), "TEXT COLLATE NOCASE", ["a", "A", "b"]),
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


def test_the_time_zone_of_the_session_does_not_matter():
    cells = [dt.datetime(2021, month, 1, 3, tzinfo=dt.UTC) for month in (1, 7)]
    setup = ["SET TimeZone = 'America/St_Johns'"]
    assert (
        declined(Column("v", "datetime", utc=True), cells, "TIMESTAMPTZ", ["duckdb"], setup) == []
    )


@pytest.mark.parametrize("engine", ENGINES)
class TestNames:
    query = rk.to_sql(telling_model(REGIONS, []))

    def test_the_result_has_the_table_and_its_answers_alone(self, engine):
        result = run(engine, self.query, {"id": "INT", "v": "TEXT"}, [[2, "South"], [1, "North"]])
        assert result.columns.tolist() == ["id", "v", "prediction"]
        assert sorted(result.values.tolist()) == [[1, "North", 1], [2, "South", 2]]

    def test_columns_named_like_working_ones_change_nothing(self, engine):
        names = [
            "roughkit_answers",
            "roughkit_readable",
            "roughkit_scores_0",
            "roughkit_0_text",
            "v",
        ]
        rows = [["0", "0", "900", "x", cell] for cell in ("South", "North")]
        result = run(engine, self.query, dict.fromkeys(names, "TEXT"), rows)
        assert dict(zip(result["v"], result["prediction"], strict=True)) == {"South": 2, "North": 1}

    def test_an_old_prediction_cannot_pass_for_the_new_one(self, engine):
        with pytest.raises((sqlite3.Error, duckdb.Error), match=r"(?i)ambiguous.*prediction"):
            run(engine, self.query, {"v": "TEXT", "prediction": "INT"}, [["North", 2]])

    def test_a_column_of_the_model_keeps_its_name(self, engine):
        query = rk.to_sql(telling_model(Column("Prediction"), [5]))
        assert run(engine, query, {"Prediction": "INT"}, [[5]])["prediction_2"].tolist() == [1]

    @pytest.mark.parametrize("name", ["v", "rowid"])
    def test_an_absent_column_is_an_error(self, engine, name):
        with pytest.raises((sqlite3.Error, duckdb.Error), match=name):
            run(engine, rk.to_sql(telling_model(Column(name), [5])), {"w": "INT"}, [[5]])


def test_names_that_sql_cannot_spell_or_tell_apart_are_refused():
    y = np.arange(40) > 20
    twins = rk.EvidenceRuleClassifier().fit(pd.DataFrame({"v": 0, "V": np.arange(40)}), y)
    with pytest.raises(rk.InputError, match="'V' differs from another only in letter case"):
        rk.to_sql(twins)
    reduced = rk.analyze(pd.DataFrame({"v": 0, "V": np.arange(40), "y": y}), "y", compare=False)
    with pytest.raises(rk.InputError, match="letter case"):
        rk.to_sql(reduced.model)
    with pytest.raises(rk.InputError, match="cannot spell the name"):
        rk.to_sql(telling_model(Column("\x1b[2J"), []))
