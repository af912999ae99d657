import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roughkit import RoughkitWarning, read_table
from tests.io.files import column, read, refusal, saved

MANY = [str(number) for number in range(30)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2", "+3"], [1, -2, 3]),
        ([".28", "5.", "1e-3"], [0.28, 5.0, 0.001]),
        ([" 1.5 ", "2\u00a0"], [1.5, 2.0]),
        (["3.5", "?", "N/A", "NULL", "#N/A", "", "NA", "NaN"], [3.5, *[None] * 7]),
        (["1,5", "2,25", "3"], [1.5, 2.25, 3.0]),
        (["1,234.5", "12,000", "7"], [1234.5, 12000.0, 7.0]),
        (["1.234,5", "12.000"], [1234.5, 12000.0]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1\u202f234,5", "1 000", "2'000"], [1234.5, 1000.0, 2000.0]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["12,34,567.5"], [1234567.5]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["12%", "0.5 %"], [12.0, 0.5]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3.0, -4.0, -5.0]),
        ([" $(3.50)", " $-   ", "$2.50"], [-3.5, 0.0, 2.5]),
        (["3,50 €", "-1,5 €"], [3.5, -1.5]),
        (["EUR 3.5", "2 EUR"], [3.5, 2.0]),
        (["−1.5", "2.5-", "1.5e-3"], [-1.5, -2.5, 0.0015]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1.5", "inf"], [1.5, float("inf")]),
    ],
)
def test_numbers(tmp_path, cells, values):
    found = column(tmp_path, cells)
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["EU", "NA"],
        ["None", "Mild", "nan"],
        ["1", "2", "3", "4+"] * 20,
        [*map(str, range(12)), "12+"],
        ["123456789012345678901234", "123456789012345678901235"],
        [f"{number:03d}" for number in [*range(20), 0, 0]],
        ["(1)", "(2)"],
        ["AA", "Aa", "aa"],
        ["AaBb", "AABB", "aabb"],
        ["a", "A", "b"],
        ["mW", "MW"],
        ["1.2.10", "1.3.11"],
        ["12-34-56", "20-45-77"],
        ["1-10", "11-20"],
        ["TRUE", "FALSE"],
        [*MANY, *(f"ticket {number}" for number in range(10))],
    ],
)
def test_codes_survive(tmp_path, cells):
    assert column(tmp_path, cells) == cells


def test_padded_digits_are_numbers_only_on_request(tmp_path):
    amounts = [0] * 5 + [number**2 for number in range(3, 20)]
    cells = [f"{amount:05d}" for amount in amounts]
    frame, info = read(tmp_path, "\n".join(["v", *cells]))
    assert frame["v"].to_list() == cells
    assert any("numeric=" in note for note in info.notes)
    assert column(tmp_path, cells, numeric=["v"]) == amounts


def test_na_among_codes_is_missing(tmp_path):
    assert column(tmp_path, ["007", "NA", "7"]) == ["007", None, "7"]


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=6),
    st.sampled_from([(".", ","), (",", "."), (",", "\u00a0"), (".", "'"), (",", "")]),
    st.sampled_from(["{}", "{} €", "${}", "{}%", " {} "]),
)
def test_any_notation_gives_the_number(tmp_path, cents, marks, dress):
    table = str.maketrans(dict(zip(".,", marks, strict=True)))
    cells = [dress.format(f"{amount / 100:,.2f}".translate(table)) for amount in cents]
    assert column(tmp_path, cells) == [amount / 100 for amount in cents]


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_an_ambiguous_mark_is_refused_until_settled(tmp_path, cell):
    message = refusal(column, tmp_path, ["950", cell])
    assert all(part in message for part in (cell, "row 3", "decimal="))
    assert column(tmp_path, [cell], decimal=cell[1]) == [1.234]
    assert column(tmp_path, [cell], decimal="." if cell[1] == "," else ",") == [1234]


def test_the_rest_of_the_file_settles_the_mark(tmp_path):
    assert read(tmp_path, "a;b\n1.234;0,5\n")[0].row(0) == (1234, 0.5)
    assert read(tmp_path, "a;b\n1.234;0.5\n")[0].row(0) == (1.234, 0.5)
    assert read(tmp_path, 'a,b\n1.234,"1,234"\n')[0].row(0) == (1.234, 1234)
    assert column(tmp_path, ["1.234"] * 3001 + ["2,5"] + ["1.234"] * 2000)[0] == 1234


def test_addresses_say_nothing_of_the_mark(tmp_path):
    frame = read(tmp_path, "kg,host\n1.234,10.100.100.100\n2.345,10.0.0.1\n")[0]
    assert frame.row(0) == (1.234, "10.100.100.100")


def test_mixed_currencies_are_refused(tmp_path):
    assert "mixes the units" in refusal(column, tmp_path, ["$5", "€5"])


@pytest.mark.parametrize("values", [MANY, [f"2024-01-{day:02d}" for day in range(1, 29)]])
def test_stray_words_are_named(tmp_path, values):
    cells = [*values[:3], "unknown", *values[3:], "tbd"]
    message = refusal(column, tmp_path, cells)
    assert all(part in message for part in ("'v'", "'unknown' and 'tbd'", "row 5", "missing="))
    assert column(tmp_path, cells, missing=["unknown", "tbd"]).count(None) == 2
    assert column(tmp_path, cells, nominal=["v"]) == cells


def test_a_word_among_few_numbers_is_never_silent(tmp_path):
    with pytest.warns(RoughkitWarning, match="'maybe'"):
        read_table(saved(tmp_path, "v,y\n" + "0,a\n1,b\n" * 10 + "maybe,a\n"))


def test_options_set_kinds(tmp_path):
    text = 'a,b,c,"d,e"\n007,1,-999,x\n7,2,-999.0,y\n8,3,5,z\n'
    frame, info = read(tmp_path, text, numeric="a", nominal=["b"], missing=[-999], ignore=["d,e"])
    assert frame.rows() == [(7, "1", None), (7, "2", None), (8, "3", 5)]
    assert info.ignored == ("d,e",)
    assert read(tmp_path, text, ignore=["a,b"])[0].columns == ["c", "d,e"]
    assert "must hold numbers" in refusal(read, tmp_path, text, numeric=["d,e"])
    assert "Did you mean 'a'" in refusal(read, tmp_path, text, nominal=["A"])
    assert "Choose one" in refusal(read, tmp_path, text, nominal=["a"], numeric=["a"])


@pytest.mark.parametrize(
    "format",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%y",
        "%d %b %Y",
        "%d%b%Y",
        "%d-%b-%y",
        "%B %d, %Y",
    ],
)
@pytest.mark.parametrize("time", ["", " %H:%M", "T%H:%M:%S.%f", " %I:%M:%S %p"])
def test_dates(tmp_path, format, time):
    stamps = [dt.datetime(2024, 2, 1, 15, 4), dt.datetime(1999, 12, 31, 0, 30)]
    found = column(tmp_path, [stamp.strftime(format + time) for stamp in stamps])
    assert found == (stamps if time else [stamp.date() for stamp in stamps])


def test_times_offsets_and_mixed_forms(tmp_path):
    assert column(tmp_path, ["9:05", "13:45:10"]) == [dt.time(9, 5), dt.time(13, 45, 10)]
    assert column(tmp_path, ["31/01/65"]) == [dt.date(1965, 1, 31)]
    noon = dt.datetime(2024, 1, 2, 12, tzinfo=dt.UTC)
    assert column(tmp_path, ["2024-01-02T12:00:00Z", "2024-01-02 14:00+02:00"]) == [noon, noon]
    mixed = column(tmp_path, ["2024-01-02", "1/31/24", "2 Jan 2024 10:00", "NA"])
    days = [dt.datetime(2024, 1, 2), dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 2, 10), None]
    assert mixed == days


def test_an_ambiguous_date_is_refused_until_settled(tmp_path):
    message = refusal(column, tmp_path, ["01/01/2024", "01/02/2024"])
    assert all(part in message for part in ("01/02/2024", "row 3", "day_first=True"))
    assert column(tmp_path, ["01/02/2024"], day_first=True) == [dt.date(2024, 2, 1)]
    assert column(tmp_path, ["01/02/2024"], day_first=False) == [dt.date(2024, 1, 2)]
    assert column(tmp_path, ["01.02.2024"]) == [dt.date(2024, 2, 1)]
    assert read(tmp_path, "a,b\n01/02/2024,13/02/2024\n")[0]["a"][0] == dt.date(2024, 2, 1)
    assert "one order" in refusal(column, tmp_path, ["13/02/2024", "02/13/2024", "01/02/2024"])


def test_spellings_fold_to_the_commonest(tmp_path):
    text = "v,g\nYes,AA\nYes,Aa \nyes ,aa\nNO,Aa\nNo,aa\nNo.,aa\nNo,aa\nCafe\u0301,aa\n"
    frame, info = read(tmp_path, text)
    assert frame["v"].to_list() == ["Yes"] * 3 + ["No"] * 4 + ["Café"]
    assert info.spellings == {
        "v": {"yes ": "Yes", "NO": "No", "No.": "No", "Cafe\u0301": "Café"},
        "g": {"Aa ": "Aa"},
    }
    assert column(tmp_path, ["Y", "y", "N", "Y"]) == ["Y", "Y", "N", "Y"]


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["1", "2.5", "007", "Yes", "yes ", "AA", "aa", "?", "NA", "2024-01-02"]
            ),
            min_size=3,
            max_size=3,
        ),
        min_size=2,
        max_size=6,
    )
)
def test_a_column_is_typed_alike_alone_and_among_others(tmp_path, columns):
    cells = pl.DataFrame({f"c{at}": one for at, one in enumerate(columns)})
    frame = read(tmp_path, cells.write_csv(), header=True)[0]
    for name, one in zip(frame.columns, columns, strict=True):
        assert frame[name].to_list() == column(tmp_path, one, header=True)
