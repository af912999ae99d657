"""Write what the command answers on the public tables: python -m benchmarks.snapshot DIR.

Run it before and after a change that should alter no result, and compare with `diff -r`.
"""

import argparse
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from pathlib import Path

import duckdb
import pandas as pd

import roughkit as rk
from benchmarks.tables import data_folder, manifest
from roughkit.cli.process import run

SETTINGS = {
    "default": [],
    "all-columns": ["--reducer", "none", "--max-error", "0.1"],
    "balanced": ["--reducer", "none", "--class-weight", "balanced"],
    "granule": ["--reducer", "discernibility", "--model", "granule"],
    "covering": ["--reducer", "entropy", "--model", "covering", "--max-error", "0.2"],
    "neighborhood": ["--reducer", "none", "--model", "neighborhood"],
    "representative": ["--reducer", "none", "--model", "representative"],
    "fuzzy": ["--reducer", "none", "--model", "fuzzy"],
}
MOST_ROWS = 1000
"""Longer tables get the first two settings alone, and only so many rows are predicted."""


def command(out, *arguments):
    with out.open("w", encoding="utf-8") as file, redirect_stdout(file), redirect_stderr(file):
        return run(arguments)


def sql_answers(query, frame):
    # SQLite allows 2,000 columns, and a query needs only those that it names.
    frame = frame[[name for name in frame if f'"{name}"' in query]].reset_index()
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("data", connection, index=False)
        answers = [pd.read_sql(query, connection), duckdb.query_df(frame, "data", query).df()]
    return pd.concat([one.filter(["prediction", "deferred"]) for one in answers], axis=1)


def snapshot(name, setting, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(data_folder() / "tables" / f"{name}.csv.gz", "table.csv.gz")
    nominal = [*manifest()[name]["nominal"], "class"]
    cells = pd.read_csv("table.csv.gz", dtype=str, keep_default_na=False, nrows=MOST_ROWS)
    kinds = [f"--{'nominal' if one in nominal else 'numeric'}={one}" for one in cells]
    analyze = ["analyze", "table.csv.gz", "--target=class", "--no-compare", "--out=.", "--json"]
    if command(folder / "analyze.json", *analyze, *SETTINGS[setting], *kinds):
        return
    shutil.copy("report.html", folder)
    shutil.copy("model.json", folder)
    cells = cells[rk.load("model.json").feature_names_in_]
    cells.to_csv("new.csv", index=False)
    command(folder / "predict.csv", "predict", "model.json", "new.csv", "--explain")
    for form in ("text", "markdown", "sql"):
        status = command(folder / f"export.{form}", "export", "model.json", f"--format={form}")
    if status == 0:
        numeric = [one for one in cells if one not in nominal]
        frame = rk.read_table("new.csv", nominal=list(cells.drop(columns=numeric)), numeric=numeric)
        query = (folder / "export.sql").read_text(encoding="utf-8")
        sql_answers(query, frame.head(200).to_pandas()).to_csv(folder / "sql.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tables", default=",".join(manifest()))
    parser.add_argument("--settings", default=",".join(SETTINGS))
    options = parser.parse_args()
    out = options.out.resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in options.tables.split(","):
            is_long = manifest()[name]["rows"] > MOST_ROWS
            for setting in list(SETTINGS)[: 2 if is_long else None]:
                if setting in options.settings.split(","):
                    snapshot(name, setting, out / name / setting)


if __name__ == "__main__":
    main()
