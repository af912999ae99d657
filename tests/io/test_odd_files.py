"""What other programs write: read right, or refused by its cause."""

import datetime as dt
import gzip
import re
import tracemalloc
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from roughkit import read_table
from roughkit.io import limits, stream
from roughkit.io.read import read_as
from roughkit.table import Column
from tests.io.files import batches, read, refusal, saved, workbook


@pytest.mark.parametrize("cell", ['"5\\" nail"', '"5\\""', '"a "a""', '"a""', '"a"b', '"open'])
@pytest.mark.parametrize("reader", [read_table, batches])
def test_malformed_quotes_are_refused_with_their_row(tmp_path, cell, reader):
    rows = [f"plain,{at}" for at in range(300)]
    rows[150] = rows[250] = f"{cell},1"
    message = refusal(reader, saved(tmp_path, "\n".join(["item,n", *rows])))
    assert "Row 152" in message and "quotation mark" in message


def test_quotes_that_only_look_malformed(tmp_path):
    frame = read(tmp_path, 'path,n\n"C:\\" ,1\n"a ""b""",2\n')[0]
    assert frame["path"].to_list() == ["C:\\", 'a "b"']


@pytest.mark.parametrize("ending", ["", '"'])
def test_a_row_just_over_the_limit(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 2500)
    assert "row over the limit" in refusal(read, tmp_path, f"a,y\n{ending}{'x' * 2600}{ending},p\n")


@pytest.mark.parametrize(("separator", "quote"), [(",", '"'), (" ", '"'), ("\t", "")])
@pytest.mark.parametrize("prefix", ["", "car"])
def test_row_names_as_r_writes_them(tmp_path, separator, quote, prefix):
    rows = [["'v'", "'y'"]] + [[f"'{prefix}{at + 1}'", f"{at}.5", "'a'"] for at in range(20)]
    text = "\n".join(map(separator.join, rows)).replace("'", quote)
    frame = read(tmp_path, text, "table.txt")[0]
    assert frame.columns == ["x0", "v", "y"][0 if prefix else 1 :]
    assert frame["v"].to_list() == [at + 0.5 for at in range(20)]


@pytest.mark.parametrize(
    "lines",
    [
        [",Response,Response,Pool"],
        [",Response,,"],
        ["Your number,Can you swim?,Where?,Which?", "QID1,QID2,QID3,QID4"],
        ["number,,,"],
    ],
)
def test_further_lines_of_a_header_are_no_rows(tmp_path, lines):
    rows = [
        f"{at},{'YN'[at % 2]},{'NSW'[at % 3]},{'Pool' if at % 4 else ''}" for at in range(1, 61)
    ]
    frame, info = read(tmp_path, "\n".join(["id,swims,region,place", *lines, *rows]))
    assert frame["id"].to_list() == list(range(1, 61))
    assert sum("line of the header" in one for one in info.warnings) == len(lines)
    assert read(tmp_path, "\n".join(["id,swims,region,place", ",Y,East,", *rows]))[0].height == 61


def test_orange_declares_types_and_roles(tmp_path):
    rows = "".join(f"n{at}\t{at % 2}\t{at}\t{'pq'[at % 2]}\n" for at in range(9))
    header = "name\ty\tkg\tsort\nstring\td\tc\tp q\nmeta\tclass\n"
    frame, info = read(tmp_path, header + rows, "table.tab")
    assert (frame.height, frame.row(0), info.target) == (9, ("0", 0, "p"), "y")
    no_roles = "name\ty\tkg\tsort\ns\td\tc\td\n\t\t\t\n"
    assert read(tmp_path, no_roles + rows, "table.tab")[0].shape == (9, 4)
    assert read(tmp_path, "cap,stem\n" + "c,d\n,c\nc,d\n" * 3)[0].height == 9


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_an_unnamed_index_is_left_out_unless_asked_for(tmp_path, name):
    frame, path = pd.DataFrame({"v": range(8)}, [0, 1, 4, 5, 7, 8, 9, 12]), tmp_path / name
    (frame.to_csv if name.endswith("csv") else frame.to_parquet)(path)
    table, info = read_table(path, return_info=True)
    assert table.columns == ["v"]
    index = re.search("Column '(.+)' was left out", " ".join(info.notes))[1]
    assert read_table(path, numeric=[index])[index].to_list() == list(frame.index)
    assert read_as(path, [Column(index)])[0].height == 8


def edited(folder, change):
    book = openpyxl.Workbook()
    for row in [[None, "v", "y"], *([None, at, "ab"[at % 2]] for at in range(8))]:
        book.active.append(row)
    change(book.active)
    book.save(path := folder / "book.xlsx")
    return path


@pytest.mark.parametrize("error", ["#NAME?", "#SPILL!", "#CALC!", "#GETTING_DATA", "#DIV/0!"])
def test_every_error_cell_is_missing(tmp_path, error):
    def spoil(sheet):
        sheet["B3"], sheet["B3"].data_type = error, "e"

    assert read_table(edited(tmp_path, spoil))["v"].to_list() == [0, None, *range(2, 8)]


def test_a_merged_cell_fills_its_rows(tmp_path):
    path = edited(tmp_path, lambda sheet: sheet.merge_cells("C3:C5"))
    frame, info = read_table(path, return_info=True)
    assert "".join(frame["y"]) == "abbbabab" and "C3:C5" in info.warnings[0]


def test_a_formula_needs_its_value(tmp_path):
    path = edited(tmp_path, lambda sheet: sheet.cell(4, 2, "=B3+1"))
    assert "Cell B4" in refusal(read_table, path)
    assert read_table(path, ignore=["v"]).height == 8
    assert "Cell A2" in refusal(read_table, workbook(tmp_path, data=[["v", "y"], ["=1+1", "a"]]))
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", "a", "b"])
        sheet.write(0, 1, "v")
        for row in (1, 2):
            sheet.write_formula(row, 1, f"={row}-1", None, row - 1)
    assert read_table(path)["v"].to_list() == [0, 1]


@pytest.mark.parametrize("from_1904", [False, True])
def test_times_and_dates_in_either_calendar(tmp_path, from_1904):
    rows = [(dt.time(1), dt.time(0), dt.date(2020, 1, 2)), (dt.time(2), "?", dt.date(2021, 3, 4))]
    settings = {"date_1904": from_1904, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx", settings) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("a", "b", "c"), *rows]):
            sheet.write_row(at, 0, row)
    assert read_table(path).rows() == [rows[0], (dt.time(2), None, dt.date(2021, 3, 4))]


def test_a_typed_percent_among_stored_numbers_is_refused(tmp_path):
    path = workbook(tmp_path, data=[["rate", "y"], [0.12, "a"], ["15%", "b"], [0.3, "a"]])
    assert "row 3 has the text '15%'" in refusal(read_table, path)
    assert read_table(path, nominal=["rate"])["rate"][1] == "15%"


@pytest.mark.parametrize("stated", [b"", b'<dimension ref="A1:XFD1048576"/>'])
def test_a_sheet_is_measured_by_its_cells(tmp_path, stated):
    def restated(path):
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, re.sub(b"<dimension[^>]*>", stated, old.read(name)))
        return tmp_path / "new.xlsx"

    assert read_table(restated(edited(tmp_path, lambda _: None))).height == 8
    far = edited(tmp_path, lambda sheet: sheet.cell(900_000, 26, "x"))
    assert "Z900000" in refusal(read_table, restated(far))


def test_only_folders_below_a_table_are_columns(tmp_path):
    table = pa.table({"zip": ["00501", "a/b"], "on": [True, None], "v": [1, 2]})
    pq.write_to_dataset(table, folder := tmp_path / "v=9" / "w=1" / "table", ["zip", "on"])
    assert read_table(folder).rows() == [(1, "00501", True), (2, "a/b", None)]


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/x", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("named", ["", "table", "table/data", "table/data/k=1"])
def test_a_table_with_a_log_is_refused(tmp_path, log, named):
    pq.write_to_dataset(pa.table({"k": [1], "v": [2]}), tmp_path / "table/data", ["k"])
    (tmp_path / "table" / log).parent.mkdir()
    (tmp_path / "table" / log).touch()
    assert "deleted rows" in refusal(read_table, tmp_path / named)


def test_parquet_types_that_polars_lacks(tmp_path):
    ends, path = [dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1)], tmp_path / "table.parquet"
    table = pa.table({"end": ends})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(path)["end"].to_list() == ends
    pq.write_table(pa.table({"d": pa.array([Decimal("1.5")], pa.decimal256(50, 2))}), path)
    assert "decimal of 50 digits" in refusal(read_table, path)


def test_a_small_sparse_file_of_a_huge_table_is_refused(tmp_path):
    header = "".join(f"@attribute a{at} numeric\n" for at in range(2000))
    text = f"@relation r\n{header}@data\n" + "{0 1}\n" * 20_000
    assert "20,000 rows by 2,000" in refusal(read, tmp_path, text, "table.arff")
    scipy.io.savemat(path := tmp_path / "table.mat", {"X": scipy.sparse.csc_array((20_000, 2000))})
    assert "20,000 rows by 2,000" in refusal(read_table, path)


def test_a_gzip_bomb_is_refused_without_being_held(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 50_000_000)
    path = saved(tmp_path, gzip.compress(b"1,2\n" * 1_000_000) * 15, "table.csv.gz")
    tracemalloc.start()
    try:
        assert "unpacks to more than" in refusal(read_table, path)
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()
