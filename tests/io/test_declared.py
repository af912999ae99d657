import datetime as dt
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.files import read, refusal

COATS = """% a comment
@RELATION coats
@attribute 'coat type' { 'red, dark', '?', plain }
@attribute kg NUMERIC % measured
@data
"""
KEEL = """@relation fish
@attribute kind{1, 2}
@attribute len real[0.5, 9.0]
@attribute fins integer [1, 5]
@inputs len, fins
@outputs kind
@data
1, 0.5, <null>
2, 9.0, 4
"""
RSES = """% a comment
TABLE "a table"
ATTRIBUTES 3
 "body mass" numeric 1
 colour symbolic
 grade symbolic
OBJECTS 3
1.5 "dark red" 4.0
MISSING,blue,1
2 ? 1
"""


def arff(folder, text):
    return read(folder, text, "table.arff")[0]


@pytest.mark.parametrize(
    "rows",
    [
        "\"red, dark\",1\n'?', 0\n?\t2 % remark, with a comma\n\nplain,?\n",
        "{1 1}\n{0 '?'}\n{0 ?, 1 2}\nplain,?",
    ],
)
def test_only_the_bare_question_mark_is_missing(tmp_path, rows):
    assert arff(tmp_path, COATS + rows).rows() == [
        ("red, dark", 1),
        ("?", 0),
        (None, 2),
        ("plain", None),
    ]


@pytest.mark.parametrize(
    ("format", "cell", "value"),
    [
        ("", "2024-01-02T03:04:05", dt.datetime(2024, 1, 2, 3, 4, 5)),
        ('"dd/MM/yyyy HH:mm"', '"02/01/2024 03:04"', dt.datetime(2024, 1, 2, 3, 4)),
        ('"yyyy-MM-dd hh:mm"', '"2024-01-02 03:04"', dt.datetime(2024, 1, 2, 3, 4)),
        ('"yyyy-MM-dd hh:mm a"', '"2024-01-02 03:04 PM"', dt.datetime(2024, 1, 2, 15, 4)),
        ("dd/MM/yy", "01/02/55", dt.date(1955, 2, 1)),
        ("dd/MM/yy", "01/02/15", dt.date(2015, 2, 1)),
        ("mm:ss", "05:06", dt.datetime(1970, 1, 1, 0, 5, 6)),
        ("yyyy-MM", "2024-03", dt.date(2024, 3, 1)),
    ],
)
def test_dates(tmp_path, format, cell, value):
    text = f"@relation r\n@attribute d date {format}\n@data\n{cell}\n?\n"
    assert arff(tmp_path, text)["d"].to_list() == [value, None]
    assert "Line 6" in refusal(arff, tmp_path, text + "soon\n")


def quote(text, mark):
    escaped = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    return mark + escaped.replace("\n", "\\n").replace("\t", "\\t") + mark


@given(st.data(), st.lists(st.text("aA ,'\"\\%{}?\n\té", max_size=5), min_size=1, unique=True))
def test_any_table_survives_dense_or_sparse(tmp_path, data, words):
    marks, word = st.sampled_from("'\""), st.none() | st.sampled_from(words)
    number = st.none() | st.just(0.0) | st.floats(allow_nan=False, allow_infinity=False)
    rows = data.draw(st.lists(st.tuples(word, number, word), min_size=1, max_size=5))
    listed = ", ".join(quote(one, data.draw(marks)) for one in words)
    lines = [
        "@relation r",
        f"@attribute a {{{listed}}}",
        "@attribute b real",
        "@attribute c string",
    ]
    lines.append("@data")
    for row in rows:
        cells = [
            "?" if v is None else quote(v, data.draw(marks)) if isinstance(v, str) else repr(v)
            for v in row
        ]
        if data.draw(st.booleans()):
            lines.append(data.draw(st.sampled_from([",", " , ", "\t"])).join(cells))
        else:
            kept = [at for at, usual in enumerate([words[0], 0.0, ...]) if row[at] != usual]
            lines.append("{" + ", ".join(f"{at} {cells[at]}" for at in kept) + "}")
    assert arff(tmp_path, "\n".join(lines)).rows() == rows


@pytest.mark.parametrize("text", [COATS + "plain,1\n{0 '?',1 2}\n", KEEL, RSES])
def test_a_file_cut_anywhere_is_read_or_refused_in_a_line(tmp_path, text):
    refused = 0
    for end in range(0, len(text), 3):
        try:
            assert read(tmp_path, text[:end], "table.dat")[0].height
        except ValueError as error:
            refused += 1
            assert type(error).__name__ == "InputError"
    assert refused > len(text) / 6


@pytest.mark.parametrize(
    ("row", "part"),
    [
        ("plain", "1 value, but there are 2"),
        ("plai,1", "'plai', which the header does not declare"),
        ("plain,heavy", "'heavy'"),
        ("{0 plain, 1", "sparse"),
        ("{2 1}", "sparse"),
        ("plain,1,{5}", "weight"),
    ],
)
def test_bad_rows_are_named(tmp_path, row, part):
    message = refusal(arff, tmp_path, COATS + "plain,1\n" + row)
    assert part in message
    assert "line 7" in message.lower()


def test_what_follows_a_string_is_not_its_text(tmp_path):
    header = "@relation r\n@attribute n real\n@attribute s string\n@data\n"
    rows = "1,a% one\n2 b%two, three\n{1 c}% four\n4,'5% {2}'\n"
    assert arff(tmp_path, header + rows)["s"].to_list() == ["a", "b", "c", "5% {2}"]
    for row in ["1,a {2}", "1,a,{0.5} % heavy", "1,'a' {2}", "{1 a}, {2}"]:
        assert "weight" in refusal(arff, tmp_path, header + row)
    declared = "@relation r\n@attribute s {5%,10%}\n@data\n10%\n"
    assert arff(tmp_path, declared)["s"].to_list() == ["10%"]


def test_keel_names_its_target(tmp_path):
    frame, info = read(tmp_path, gzip.compress(KEEL.encode()), "fish.dat.gz")
    assert frame.rows() == [("1", 0.5, None), ("2", 9.0, 4)]
    assert (info.format, info.target) == ("KEEL", "kind")


def test_rses(tmp_path):
    frame, info = read(tmp_path, RSES, "table.tab")
    assert frame.rows() == [(1.5, "dark red", "4.0"), (None, "blue", "1"), (2.0, None, "1")]
    assert (frame.columns[0], info.target) == ("body mass", "grade")
    for marker in ("Missing", "null"):
        assert read(tmp_path, RSES.replace("?", marker), "table.tab")[0].equals(frame)
    assert "declares 3 objects but holds 2" in refusal(read, tmp_path, RSES[:-6], "table.tab")
