import csv
import gzip
import io
import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from roughkit import InputError, RoughkitWarning, read_table
from roughkit.io import stream
from tests.io.files import batches, read, refusal, saved

NAMES = ["city", "kg", "visits", "class"]
ROWS = [
    [["Zürich", "São Paulo", "Málaga"][at % 3], at + 0.25, at * 7 % 5, "ab"[at % 2]]
    for at in range(12)
]
CLEAN = pl.DataFrame(ROWS, NAMES, orient="row")
TEXT = CLEAN.write_csv()
HEADER, BODY = TEXT.split("\n", 1)

AS_SAVED = {
    "semicolons and decimal commas": CLEAN.write_csv(separator=";", decimal_comma=True),
    "tabs": CLEAN.write_csv(separator="\t"),
    "bars": CLEAN.write_csv(separator="|"),
    "all quoted": CLEAN.write_csv(quote_style="always"),
    "single quotes": CLEAN.write_csv(quote_style="non_numeric", quote_char="'"),
    "padded": TEXT.replace(",", " , "),
    "padded quotes": CLEAN.write_csv(quote_style="always").replace(",", ", "),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n") + "  \n",
    "rows of separators": TEXT + ",,,\n,,,\n",
    "trailing separator": TEXT.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty first column": "," + TEXT.replace("\n", "\n,")[:-1],
    "title": "Visits in 2024\n" + TEXT,
    "padded title": "Visits,,,\n,,,\n" + TEXT,
    "export details": "Exported,2024-01-31\nBy,desk 4\n\n" + TEXT,
    "comments": "# made by a script, by night\n" + TEXT,
    "sep line": "sep=;\n" + CLEAN.write_csv(separator=";"),
    "group names": "Place,Measures,,\n" + TEXT,
    "units": HEADER + "\n,kilos,a year,\n" + BODY,
    "totals": TEXT + f"Total,{CLEAN['kg'].sum()},,\n",
    "totals and an average": TEXT + "Total,69,,\nAverage,5.75,,\n",
    "totals without a label": TEXT + ",69,,\n",
    "source": TEXT + "Source: a survey, 2024\n",
    "remarks set apart": TEXT + "\nCounted by desk 4\nAll rights reserved\n",
    "padded remarks": TEXT + ",,,\nCounted by desk 4,,,\n* estimate,,,\n",
    "two files joined": TEXT.replace("\nZürich,6", f"\n{HEADER}\nZürich,6"),
    "gzip": gzip.compress(TEXT.encode()),
    **{
        name: TEXT.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
    },
}


@pytest.mark.parametrize("way", AS_SAVED)
def test_every_way_of_saving_gives_the_clean_table(tmp_path, way):
    assert_frame_equal(read(tmp_path, AS_SAVED[way])[0], CLEAN)


def test_spaces_part_cells_except_in_a_csv(tmp_path):
    aligned = CLEAN.write_csv(separator=" ").replace(" ", "   ").replace("o   P", "o P")
    assert_frame_equal(read(tmp_path, aligned, "table.txt")[0], CLEAN)
    assert_frame_equal(read(tmp_path, aligned, separator="space")[0], CLEAN)
    assert "separator='space'" in read(tmp_path, aligned)[1].warnings[0]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["6 ℃", "40 ㎡", "№ 3 ✅"]),
        ("cp1252", ["12 €", "crème brûlée", "£5 naïve"]),
        ("utf-8", ["<meta charset=cp1251>", "é"]),
        *[("cp1252", [word]) for word in ["€", "£5 off", "España", "Århus", "25 °C", "½", "Größe"]],
        ("cp1254", ["İstanbul", "hayır"]),
        ("cp1251", ["Москва", "Новосибирск"]),
        ("cp932", ["東京", "はい", "大阪です"]),
    ],
)
def test_encodings(tmp_path, encoding, words):
    text = "a,b\n" + "".join(f"{word},1\n" for word in words)
    frame, info = read(tmp_path, text.encode(encoding))
    assert frame["a"].to_list() == words
    assert any("encoding=" in one for one in info.warnings) == (encoding != "utf-8")


def test_the_encoding_can_be_given(tmp_path):
    content = "a,b\nżółć,1\n".encode("iso8859-2")
    assert read(tmp_path, content, encoding="latin2")[0]["a"][0] == "żółć"
    assert "encoding=" in refusal(read, tmp_path, content, encoding="utf-8")
    assert "no encoding" in refusal(read, tmp_path, content, encoding="rot13")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("block", [1000, 12_009], ids=["far down", "cut by a block"])
def test_the_first_accent_sets_the_encoding(tmp_path, monkeypatch, encoding, block):
    monkeypatch.setattr(stream, "BLOCK_BYTES", block)
    content = ("a,b\0\n" + "tea,1\n" * 2000 + "café,2\n").encode(encoding)
    assert read(tmp_path, content)[0]["a"][-1] == "café"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2,a\n3,4,b\n", ["x0", "x1", "x2"]),
        ("5.1,?,a\n4.9,3,b\n4.7,2,a\n", ["x0", "x1", "x2"]),
        ("p,x,s\ne,x,y\ne,b,s\n" * 3, ["x0", "x1", "x2"]),
        ("colour,size\nred,S\nblue,M\n", ["colour", "size"]),
        ("a,b\na,x\nb,y\n", ["a", "b"]),
        ("id,2019,2020\n1,5,6\n2,7,8\n", ["id", "2019", "2020"]),
        ("400,402,class\n" + "5,6,a\n7,8,b\n" * 5, ["400", "402", "class"]),
        ("0,1,2,3\n" + "5.5,6,7,1\n" * 9, ["0", "1", "2", "3"]),
        ("0,1,2,class\n" + "0,1,1,0\n1,0,2,1\n" * 3, ["0", "1", "2", "class"]),
        ("2020,2019\n" + "5,6\n" * 4, ["2020", "2019"]),
        ("2019,2020\n" + "2001,2005\n" * 4, ["x0", "x1"]),
        ("0,1,2\n" + "5.5,6,a\n" * 4, ["0", "1", "2"]),
        ("0,1,2\n" + "1,1,0\n" * 4, ["x0", "x1", "x2"]),
        ("shop,2024-01,2024-02\n" + "p,5,6\n" * 4, ["shop", "2024-01", "2024-02"]),
        ("sun,hot,high,no\nsun,mild,high,no\nrain,hot,low,yes\n", ["x0", "x1", "x2", "x3"]),
        ("9,oops,3,1\n8,2,4,1\n7,3,5,2\n", ["x0", "x1", "x2", "x3"]),
        ("a,b,c\nlow,high,p\n" + "1,2,p\n3,4,q\n" * 3, ["a", "b", "c"]),
        ("full name\nAnn Lee\nBo Chan\n", ["full name"]),
        (",v\nr1,a\nr2,b\nr3,a\n", ["x0", "v"]),
        ("a,a,,a_2, b ,^a.*$,*\n1,2,3,4,5,6,7\n", ["a", "a_3", "x2", "a_2", "b", "^a.*$", "*"]),
    ],
)
def test_names(tmp_path, text, names):
    frame, info = read(tmp_path, text)
    assert frame.columns == names
    assert frame.height == text.count("\n") - info.reading.header


@pytest.mark.parametrize("title", ["Sizes", "Sizes,,", "Sizes, by colour", "sep=,"])
def test_a_title_above_a_table_of_words(tmp_path, title):
    frame = read(tmp_path, f"{title}\ncolour,size,y\n" + "red,S,a\nblue,M,b\n" * 4)[0]
    assert (frame.columns, frame.height) == (["colour", "size", "y"], 8)


def test_a_title_above_a_table_without_a_header(tmp_path):
    assert read(tmp_path, "Visits,,,\n" + BODY)[0].rows() == CLEAN.rows()


def test_layout_options(tmp_path):
    assert read(tmp_path, "1,2\n3,4\n", header=True)[0].columns == ["1", "2"]
    assert read(tmp_path, "a,b\nc,d\n", header=False)[0].height == 2
    assert read(tmp_path, "p,q\na,b\nc,d\n", skip=1)[0].columns == ["a", "b"]
    assert read(tmp_path, "a:b\n1:2\n", separator=":")[0].row(0) == (1, 2)


@pytest.mark.parametrize(
    "text",
    [
        "firm,wells\nEni,4\nBP,5\nTotal,6\n",
        "rating,year,note\naverage,2024,x\ngood,2024,x\naverage,2024,\n",
        "name,kg,y\nAnn Lee,1,a\nBo Chan,2,b\nJo Wit,3,a\nPat Roe,,\n",
        "n,y\n" + "0,a\n" * 12 + "1,a\n1,\n",
        "a,b\na,x\nc,b\na,b\n",
    ],
)
def test_data_that_resembles_layout_stays(tmp_path, text):
    assert read(tmp_path, text, header=True)[0].height == text.count("\n") - 1


@pytest.mark.parametrize("footer", ["(12 rows)\n", "Total,69,,\n"])
def test_a_footer_is_passed_over_in_batches_too(tmp_path, footer):
    with pytest.warns(RoughkitWarning, match="ends above row 14"):
        assert batches(saved(tmp_path, TEXT + footer))[0].height == 12


@pytest.mark.parametrize(
    ("ending", "parts"),
    [
        ("Oslo,1", ["Row 14", "2 cells", "cut short"]),
        ("\nOslo\nOslo,1,2,a\n", ["Row 15", "1 cell"]),
        ("Oslo", ["Row 14", "1 cell"]),
        ("Oslo,1,2,a,b\n", ["Row 14", "5 cells"]),
        ('Oslo,1,2,"a', ["Row 14", "never closed"]),
    ],
)
def test_ragged_rows_are_refused(tmp_path, ending, parts):
    message = refusal(read, tmp_path, TEXT + ending)
    assert all(part in message for part in parts)


def test_a_header_that_is_too_short_is_refused(tmp_path):
    assert "Row 2" in refusal(read, tmp_path, "a,b\n1,5,x\n2,5,y\n3,5,x\n")


@pytest.mark.parametrize("separator", ",;\t")
def test_long_prose_does_not_hide_the_separator(tmp_path, separator):
    prose = [f"Well, {'so it goes; ' * (60 + at)}\nand on, and on" for at in range(30)]
    frame = pl.DataFrame({"the review": prose, "y": ["a", "b"] * 15})
    assert_frame_equal(read(tmp_path, frame.write_csv(separator=separator))[0], frame)


def test_stray_quotes_are_text(tmp_path):
    frame = read(tmp_path, "a,b\n5\" nail,1\n'tis,2\nit's,3\n6\" nail,4\n")[0]
    assert frame["a"].to_list() == ['5" nail', "'tis", "it's", '6" nail']


@given(
    st.lists(
        st.tuples(st.text('ab,;"\n é', max_size=6), st.text('c"\n\t', max_size=4)), min_size=1
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([7, 64, 10_000]),
)
def test_cells_survive_any_cut_into_blocks(tmp_path, monkeypatch, rows, separator, block):
    monkeypatch.setattr(stream, "BLOCK_BYTES", block)
    monkeypatch.setattr("roughkit.io.formats.delimited._BLOCK_BYTES_PER_COLUMN", 1)
    rows = [("r", "s")] * 3 + [("r" + first, "s" + second) for first, second in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("one", "two"), *rows])
    path = saved(tmp_path, text.getvalue())
    options = {"separator": separator, "header": True, "skip": 0, "encoding": "utf-8"}
    assert batches(path, **options)[0].rows() == rows


@pytest.mark.parametrize(
    "late",
    ["5,5.5", "5,1_234", "0.5,1", "5.0,1", "007,5.5", "5.5,?", "NA,1e3", "5 ,007", "5,nan", ","],
)
@pytest.mark.parametrize("marks", [",.", ";,"])
def test_a_long_file_is_typed_like_a_short_one(tmp_path, monkeypatch, late, marks):
    draw = random.Random(0)
    rows = [f"{draw.randrange(99)},{draw.random():.4f},w" for _ in range(2000)]
    text = "\n".join(["a,b,c", *rows, f"{late},w", "1,,"]) + "\n"
    path = saved(tmp_path, text.translate(str.maketrans(",._", marks + ".")))
    in_one_block, info = read_table(path, return_info=True)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 8000)
    in_many, other_info = read_table(path, return_info=True)
    assert_frame_equal(in_many, in_one_block)
    assert other_info == info


CELLS = st.sampled_from(
    ["", "a", " 1", '""', '"a,\n"', '"a""b"', ' "a,b"', '5" nail', "a\r", '"a "a""', '"a""', '"']
)


@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=3).map(",".join), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_polars_reads_a_block_as_the_csv_module_does(tmp_path, monkeypatch, lines, ending):
    path = saved(tmp_path, ending.join(["v,w", *['"p",q'] * 3, *lines]))

    def outcome():
        try:
            return read_table(path, return_info=True, separator=",", header=True, skip=0)[0].rows()
        except InputError as error:
            return str(error)

    fast = outcome()
    with monkeypatch.context() as patch:
        patch.setattr("roughkit.io.formats.delimited._Body._regular", lambda *_: None)
        assert fast == outcome()


def test_a_wide_file(tmp_path):
    names = [f"g{at}" for at in range(6000)]
    rows = [["1,5", "AA", "7"] * 2000, ["NA", "Aa ", "?"] * 2000]
    frame = read(tmp_path, "\n".join(map(";".join, [names, *rows])))[0]
    assert frame.columns == names
    assert frame.rows() == [(1.5, "AA", 7) * 2000, (None, "Aa", None) * 2000]
