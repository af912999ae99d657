import datetime as dt
import gzip
import io
import json
import random
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse
from polars.testing import assert_frame_equal

from roughkit import read_table
from roughkit.io import limits
from tests.io.files import batches, read, refusal, saved, workbook

FRAME = pl.DataFrame({"kg": [1.5, 2.5, None], "code": ["1", "2", "1"], "ok": [True, False, True]})


def contents(folder):
    """A small file of each format, by ending."""
    parquet, matlab = io.BytesIO(), io.BytesIO()
    FRAME.write_parquet(parquet)
    scipy.io.savemat(matlab, {"X": np.eye(20), "Y": np.arange(20)}, do_compression=True)
    text = FRAME.write_csv().encode()
    return {
        "csv": text,
        "csv.gz": gzip.compress(text),
        "parquet": parquet.getvalue(),
        "mat": matlab.getvalue(),
        "xlsx": workbook(folder, data=[FRAME.columns, *FRAME.rows()]).read_bytes(),
        "arff": b"@relation r\n@attribute a real\n@data\n1\n",
    }


def test_public_files_have_their_true_shape(data_folder):
    folder = data_folder / "files"
    for name, facts in json.loads((folder / "manifest.json").read_text()).items():
        frame, info = read_table(folder / name, return_info=True)
        others = bool(facts["class_column"]) + bool(facts["id_column"])
        others += 45 * name.startswith("medical")
        assert frame.shape == (facts["rows"], facts["attributes"] + others), name
        assert info.target is None or info.target == facts["class_column"]["name"]


def test_public_tables_keep_their_numbers(data_folder):
    folder = data_folder / "tables"
    for name, facts in json.loads((folder / "manifest.json").read_text()).items():
        padded = ["A11", "A14"] if name == "credit-a" else []  # amounts with leading zeros
        schema = read_table(folder / f"{name}.csv.gz", numeric=padded).schema
        text = {column for column, dtype in schema.items() if not dtype.is_numeric()}
        assert text <= {*facts["nominal"], "class"}, name


def test_demo_tables():
    frame, info = read_table("demo:wdbc", return_info=True)
    assert frame.shape == (569, 31)
    assert set(frame[info.target]) == {"malignant", "benign"}
    assert "Did you mean 'iris'" in refusal(read_table, "demo:irs")


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet", "mat", "xlsx", "arff"])
def test_standard_input_takes_every_format(tmp_path, monkeypatch, ending):
    content = contents(tmp_path)[ending]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_frame_equal(read_table("-"), read(tmp_path, content, f"a [1].{ending.upper()}")[0])


def test_parquet_keeps_its_types(tmp_path):
    frame = FRAME.with_columns(size=pl.Series(["S", "L", "S"], dtype=pl.Enum(["S", "L"])))
    frame.write_parquet(path := tmp_path / "table.parquet")
    assert_frame_equal(read_table(path), frame)
    forced = read_table(path, numeric=["code"], nominal=["kg"], missing=["2.5"])
    assert forced.select("kg", "code").rows() == [("1.5", 1), (None, 2), (None, 1)]


def test_a_folder_of_parquet_files(tmp_path):
    assert "no Parquet files" in refusal(read_table, tmp_path)
    for part in (10, 2):
        (folder := tmp_path / f"year={part}").mkdir()
        pl.DataFrame({"a": [part]}).write_parquet(folder / "part.parquet")
    saved(tmp_path, "done", "_SUCCESS")
    assert read_table(tmp_path).rows() == batches(tmp_path)[0].rows() == [(2, 2), (10, 10)]
    pl.DataFrame({"b": ["x"]}).write_parquet(folder / "other.parquet")
    assert "differ" in refusal(read_table, tmp_path)


def test_matlab(tmp_path):
    path = tmp_path / "table.mat"
    labels = np.array(["elm", "oak"], dtype=object)
    scipy.io.savemat(path, {"X": scipy.sparse.csc_array([[0, 1.5], [2, np.nan]]), "Y": labels})
    frame, info = read_table(path, return_info=True)
    assert (frame.rows(), info.target) == ([(0, 1.5, "elm"), (2, None, "oak")], "Y")
    scipy.io.savemat(path, {"X": np.eye(3), "Y": [1, 2]})
    assert "each of the 3 rows" in refusal(read_table, path)
    scipy.io.savemat(path, {"data": np.eye(3)})
    assert "no matrix X" in refusal(read_table, path)


def test_xlsx_cells_keep_their_meaning(tmp_path, capfd):
    day, stamp = dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 3, 4)
    rows = [
        [None, "Stock"],
        [],
        [None, "zone", "code", "kg", None, "day", "at", "time", "n", "none"],
        [None, "EU", "007", 1.23456789e-12, None, day, stamp, dt.time(3, 4), 1],
        [],
        [None, "NA", 7, "?", None, "?", stamp, dt.time(5, 6), 2],
    ]
    frame, _ = read_table(workbook(tmp_path, data=rows), return_info=True)
    assert frame.columns == ["zone", "code", "kg", "day", "at", "time", "n", "none"]
    assert frame.rows() == [
        ("EU", "007", 1.23456789e-12, day, stamp, dt.time(3, 4), 1, None),
        ("NA", "7", None, None, stamp, dt.time(5, 6), 2, None),
    ]
    assert not capfd.readouterr().err


@pytest.mark.parametrize("decimal", [None, ",", "."])
def test_xlsx_numbers_beside_text_have_no_decimal_mark(tmp_path, decimal):
    text = "2.5" if decimal == "." else "2,5"
    rows = [["a", "b", "c"], [1.125, 1.125, 1.125], [-2.25e-12, 2.375, "x"], [text, "N/A", "y"]]
    frame = read_table(workbook(tmp_path, data=rows), decimal=decimal)
    assert frame.rows() == [(1.125, 1.125, "1.125"), (-2.25e-12, 2.375, "x"), (2.5, None, "y")]
    assert "decimal=" in refusal(read_table, workbook(tmp_path, data=[*rows[:2], ["1.500"]]))


def test_sheets(tmp_path):
    path = workbook(
        tmp_path, blank=[], notes=[["Read me"]], old=[["a", "b"], [1, 2]], new=[["c", "d"], [3, 4]]
    )
    frame, info = read_table(path, return_info=True)
    assert frame.columns == ["a", "b"]
    assert "sheet=" in info.warnings[0]
    assert read_table(path, sheet="new").columns == read_table(path, sheet=4).columns == ["c", "d"]
    assert "Did you mean 'new'" in refusal(read_table, path, sheet="New")
    assert "empty" in refusal(read_table, path, sheet="blank")


@pytest.mark.parametrize("ending", ["csv.gz", "parquet", "mat", "xlsx"])
@pytest.mark.parametrize("reader", [read_table, batches])
def test_truncated_files(tmp_path, ending, reader):
    content = contents(tmp_path)[ending]
    path = saved(tmp_path, content[: len(content) * 3 // 4], f"cut.{ending}")
    assert "cut short" in refusal(reader, path)


def test_mislabelled_empty_and_absent_files(tmp_path):
    found = contents(tmp_path)
    for ending in found:
        assert "empty" in refusal(read, tmp_path, b"", f"table.{ending}")
        assert refusal(read, tmp_path, random.Random(0).randbytes(3000), f"table.{ending}")
        for other in set(found) - {ending, "csv.gz" if ending == "csv" else ""}:
            assert "table" in refusal(read, tmp_path, found[other], f"table.{ending}")
    for content in ["\n \n", "a,b\n", "a,b\n,\n"]:
        assert "empty" in refusal(read, tmp_path, content)
    assert "web page" in refusal(read, tmp_path, "<!DOCTYPE html>\n<p>Sign in")
    assert "JSON" in refusal(read, tmp_path, '[{"a": 1, "b": 2}]')
    assert "no file" in refusal(read_table, tmp_path / "absent.csv")


def test_limits(tmp_path, monkeypatch):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.write(b"a,b\n1,2\n")
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit of 4 GB" in refusal(read_table, huge)
    assert "250,001 columns" in refusal(read, tmp_path, "a," * limits.MAX_COLUMNS + "a\n")
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1_000_000)
    packed = saved(tmp_path, gzip.compress(b"a,b\n" + b"1,2\n" * 500_000), "table.csv.gz")
    assert "unpacks to more than" in refusal(read_table, packed)
    assert batches(packed)[1].height == 500_000
    path = workbook(tmp_path, data=[["a"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 5_000_000)
    assert "unpacks to more than" in refusal(read_table, path)
    far_corner = [["a"], *[[]] * 10_000, [*[None] * 16_000, "b"]]
    assert "cells" in refusal(read_table, workbook(tmp_path, data=far_corner))


def test_reading_imports_neither_numba_nor_scikit_learn(tmp_path):
    code = (
        "import sys, roughkit, roughkit.io.write; roughkit.read_table(sys.argv[1]);"
        "assert not {'numba', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, saved(tmp_path, "a,b\n1,x\n")], check=True)
