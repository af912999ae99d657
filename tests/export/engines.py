"""Running a query on SQLite and on DuckDB."""

import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import pandas as pd

ENGINES = ["sqlite", "duckdb"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@cache
def _duckdb():
    return duckdb.connect(config={"threads": 1})  # a new database takes longer than most queries


def run(engine, query, types, rows, table="data", setup=()):
    """Return the query's result on a table whose columns have the SQL `types`, by name."""
    connection = sqlite3.connect(":memory:") if engine == "sqlite" else _duckdb().cursor()
    with closing(connection):
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        for statement in (*setup, f"CREATE TEMP TABLE {quoted(table)} ({columns})"):
            connection.execute(statement)
        values = ", ".join([f"({', '.join('?' * len(types))})"] * len(rows))
        cells = [cell for row in rows for cell in row]
        connection.execute(f"INSERT INTO {quoted(table)} VALUES {values}", cells)
        result = connection.execute(query)
        names = [column[0] for column in result.description]
        return pd.DataFrame(result.fetchall(), columns=names, dtype=object)
