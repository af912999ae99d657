import datetime as dt
import gzip

import msgspec
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from roughkit import read_table
from roughkit.io import stream
from roughkit.io.read import read_as, read_batches
from roughkit.io.write import write_batches
from roughkit.table import Column, learn_table
from tests.io.files import batches, read, refusal, saved

KG = Column("kg")
CODE = Column("code", "nominal", categories=("007", "7", "8"))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 5000)


def test_cells_stay_as_typed(tmp_path):
    path = saved(tmp_path, "code;kg;note\n007;1,50;x\n7;?; 5 \n;;\n\n9;2;NA\n")
    cells, typed = batches(path, [KG, CODE])
    assert cells.rows() == [("007", "1,50", "x"), ("7", "?", " 5 "), (None,) * 3, ("9", "2", "NA")]
    assert typed.rows() == [(1.5, "007"), (None, "7"), (None, None), (2.0, "9")]


@pytest.mark.parametrize(
    ("categories", "cells", "values"),
    [
        (("Yes", "No"), ["yes ", "NO", "maybe ", "?"], ["Yes", "No", "maybe", None]),
        (("AA", "Aa"), ["aa", " Aa"], ["aa", "Aa"]),
        ((1, 2), ["1.0", "2", "NA", "01"], ["1", "2", None, "01"]),
        (("4.0",), ["4"], ["4.0"]),
        ((False, True), ["TRUE", "false"], ["True", "False"]),
        (("?", "EU", "NA"), ["?", "NA", "N/A"], ["?", "NA", None]),
    ],
)
def test_categories_match_through_folding(tmp_path, categories, cells, values):
    path = saved(tmp_path, "v,w\n" + "".join(f"{cell},x\n" for cell in cells))
    assert (
        read_as(path, [Column("v", "nominal", categories=categories)])[0]["v"].to_list() == values
    )


def test_typed_files_are_read_as_the_model_s_kinds(tmp_path):
    frame = pl.DataFrame({"kg": ["1.5", "?"], "code": [7.0, None], "other": [[1], [2]]})
    frame.write_parquet(path := tmp_path / "table.parquet")
    cells, typed = batches(path, [KG, CODE])
    assert_frame_equal(cells, frame)
    assert typed.rows() == [(1.5, "7"), (None, None)]


def test_columns_are_found_by_name(tmp_path):
    assert read_as(saved(tmp_path, "KG ,x\n1,2\n"), [KG])[0].columns == ["kg"]
    message = refusal(batches, saved(tmp_path, "a,b\n1,2\n"), [KG, CODE])
    assert "lacks 2 columns" in message and "'kg' and 'code'" in message


def test_a_file_of_one_column(tmp_path):
    path = saved(tmp_path, "body mass\n1.5\n\n2\n")
    assert batches(path, [Column("body mass")])[1]["body mass"].to_list() == [1.5, None, 2]


@pytest.mark.parametrize(("cell", "part"), [("heavy", "'heavy'"), ("inf", "infinite")])
def test_errors_name_the_row_of_the_file(tmp_path, small_blocks, cell, part):
    text = "kg,note\n" + "1.5,x\n" * 3000 + "\n" + "1.5,x\n" * 3000 + f"{cell},x\n"
    message = refusal(batches, saved(tmp_path, text), [KG])
    assert part in message and "row 6003" in message


def test_kinds_stay_the_same_without_a_model(tmp_path, small_blocks):
    text = "n,code,answer\n" + "1,A,Yes\n" * 2000 + "1.5,7,yes\n" * 2000
    found = list(read_batches(saved(tmp_path, gzip.compress(text.encode()), "table.csv.gz")))
    assert len(found) > 2
    assert pl.concat(one.typed for one in found).rows()[1999:2001] == [
        (1, "A", "Yes"),
        (1.5, "7", "Yes"),
    ]


def test_batches_are_read_as_they_are_asked_for(tmp_path, small_blocks):
    found = read_batches(saved(tmp_path, "kg,y\n" + "1,a\n" * 20_000 + "cut"))
    assert next(found).cells.height < 3000
    assert "Row 20002" in refusal(list, found)


@pytest.mark.parametrize("header", ["kg;pay;day;code;y\n", ""])
def test_one_row_is_read_as_in_the_training_file(tmp_path, header):
    rows = ["1,234;1.200;01/02/2024;7;a\n", "2,5;3.400,50;13/02/2024;007;b\n", "-9;5;?;8;a\n"]
    frame, info = read(tmp_path, header + "".join(rows), missing=["-9"])
    assert frame.row(0) == (1.234, 1200, dt.date(2024, 2, 1), "7", "a")
    columns = learn_table(frame).schema.columns
    reading = msgspec.json.decode(msgspec.json.encode(info.reading), type=type(info.reading))
    for at, row in enumerate(rows):
        assert batches(saved(tmp_path, header + row), columns, reading)[1].rows() == [frame.row(at)]


def test_columns_with_habits_of_their_own(tmp_path):
    header, row = "a;b;c;d\n", "1,234;1,234;01/02/2024;01/02/2024\n"
    frame, info = read(tmp_path, header + row + "0,5;0.5;13/02/2024;02/13/2024\n")
    assert frame.row(0) == (1.234, 1234, dt.date(2024, 2, 1), dt.date(2024, 1, 2))
    columns = list(map(info.recorded_in, learn_table(frame).schema.columns))
    assert batches(saved(tmp_path, header + row), columns, info.reading)[1].row(0) == frame.row(0)


def test_a_file_from_another_program_has_its_own_decimal_mark(tmp_path):
    reading = read(tmp_path, "kg,y\n1.5,a\n")[1].reading
    assert "decimal=" in refusal(batches, saved(tmp_path, "kg;y\n1,234;a\n"), [KG], reading)
    assert batches(saved(tmp_path, "kg;y\n1,23;a\n"), [KG], reading)[1].item() == 1.23


def test_headerless_columns_never_shift(tmp_path):
    reading = read_table(saved(tmp_path, "a,1,2\nb,3,4\n"), return_info=True)[1].reading
    path = saved(tmp_path, "5,6\n")
    assert "learnt from 3" in refusal(batches, path, [Column("x1")], reading)
    assert (
        batches(path, [Column("x1")], msgspec.structs.replace(reading, target="x0"))[1].item() == 5
    )


@pytest.mark.parametrize("name", ["*", "^a$"])
@pytest.mark.parametrize(
    "cells", [["Yes", "yes "], ["1,5 €", "?"], ["2024-01-02", "NA"], ["007", "7"]]
)
def test_names_are_never_patterns(tmp_path, name, cells):
    def through_every_path(name):
        rows = pl.DataFrame({name: [*cells, None], "other": ["x", "y", None]})
        path = saved(tmp_path, rows.write_csv(separator=";"))
        frame = read_table(path, return_info=True)[0]
        found = [frame.rows(), batches(path, learn_table(frame).schema.columns)[1].rows()]
        for ending in ("csv", "xlsx", "parquet"):
            write_batches([frame], out := tmp_path / f"out.{ending}")
            assert read_table(out).columns == [name, "other"]
            found.append(batches(out)[1].rows())
        return found

    assert through_every_path(name) == through_every_path("plain")
