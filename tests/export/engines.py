"""Running every export of a model, with collations and sessions that invite mistakes."""

import datetime as dt
import os
import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pymysql
import pytest

import roughkit as rk
from roughkit.export import to_python
from tests.export import servers

DATABASES = ["default on sqlite", "default on duckdb", "sqlite", "duckdb", "postgres", "mysql"]
ERRORS = sqlite3.Error, duckdb.Error, psycopg.Error, pymysql.Error

_SESSIONS = {
    "sqlite": ["ATTACH ':memory:' AS {schema}"],
    "duckdb": [
        "SET TimeZone = 'America/St_Johns'",
        "SET default_collation = 'nocase'",
        "BEGIN",
        "CREATE SCHEMA {schema}",
    ],
    "postgres": [
        "SET TimeZone = 'America/St_Johns'",
        "SET DateStyle = German",
        "SET standard_conforming_strings = off",
        "CREATE COLLATION loose (provider=icu, locale='und-u-ks-level1', deterministic=false)",
        "CREATE SCHEMA {schema}",
    ],
    "mysql": [
        "SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci",
        "SET time_zone = '+05:30'",
        "CREATE DATABASE IF NOT EXISTS {schema} COLLATE utf8mb4_general_ci",
        "USE {schema}",
    ],
}
_TYPES = {
    "sqlite": {"TEXT": "TEXT COLLATE NOCASE"},
    "duckdb": {"TEXT": "TEXT COLLATE NOCASE.NOACCENT"},
    "postgres": {"TEXT": "TEXT COLLATE loose", "DOUBLE": "FLOAT8", "FLOAT": "REAL"},
    "mysql": {"TIMESTAMP": "DATETIME(6)", "TIMESTAMPTZ": "TIMESTAMP(6)", "TIME": "TIME(6)"},
}
_KINDS = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE", "M": "TIMESTAMP", "O": "TEXT"}


def _is_absent(engine):
    return not servers.PROGRAMS.get(engine, True) and not os.environ.get("CI")


def engines():
    """Return the engines to run on. Under CI a server is never left out."""
    return [engine for engine in (*DATABASES, "python") if not _is_absent(engine)]


@cache
def _duckdb():
    return duckdb.connect(config={"threads": 1})  # a new database takes longer than most queries


def _connect(database):
    if _is_absent(database):
        pytest.skip(f"the server for {database} is not installed")
    assert servers.PROGRAMS.get(database, True), f"CI must install the server for {database}"
    return {
        "sqlite": lambda: sqlite3.connect(":memory:"),
        "duckdb": lambda: _duckdb().cursor(),
        "postgres": lambda: servers.postgres()(),
        "mysql": lambda: servers.mariadb()(),
    }[database]()


def exported(model, **options):
    """Return the `predict` of a model's Python export."""
    names = {}
    exec(to_python(model, **options), names)
    return names["predict"]


def _by_python(predict, row):
    try:
        return row | predict(row)
    except ValueError:
        return row | dict.fromkeys(["prediction", "confidence", "deferred"])


def _stored(database, cell):
    if isinstance(cell, pd.Timestamp):
        cell = cell.to_pydatetime()
    return str(cell) if database == "sqlite" and isinstance(cell, dt.date | dt.time) else cell


def run(engine, model, types, rows, setup=(), **options):
    """Return the answers for a table whose columns have the SQL `types`, by name."""
    if engine == "python":
        predict, dicts = exported(model, **options), (zip(types, r, strict=True) for r in rows)
        return pd.DataFrame([_by_python(predict, dict(row)) for row in dicts], dtype=object)
    database = engine.removeprefix("default on ")
    query = rk.to_sql(model, dialect=engine if engine == database else None, **options)
    assert query.replace("\n", "").isprintable()
    mark, slot = "`" if database == "mysql" else '"', "%s" if database in servers.PROGRAMS else "?"

    def quoted(name):
        return mark + name.replace(mark, 2 * mark) + mark

    schema, table = quoted(options.get("schema", "other")), quoted(options.get("table", "data"))
    table = f"{schema}.{table}" if "schema" in options else table
    columns = ", ".join(f"{quoted(n)} {_TYPES[database].get(t, t)}" for n, t in types.items())
    create = f"CREATE TABLE {table} ({columns})"
    values = ", ".join([f"({', '.join([slot] * len(types))})"] * len(rows))
    # Nothing is committed, so only MySQL keeps the table.
    with closing(_connect(database)) as connection:
        cursor = connection if database == "duckdb" else connection.cursor()
        session = [statement.format(schema=schema) for statement in _SESSIONS[database]]
        for statement in (*session, *setup, f"DROP TABLE IF EXISTS {table}", create):
            cursor.execute(statement)
        cells = [_stored(database, cell) for row in rows for cell in row]
        if database == "duckdb" and len(rows) > 50:  # it binds many parameters slowly
            cursor.register(
                "staged", pa.table(dict(zip(types, zip(*rows, strict=True), strict=True)))
            )
            cursor.execute(f"INSERT INTO {table} SELECT * FROM staged")
        else:
            cursor.execute(f"INSERT INTO {table} VALUES {values}", cells)
        if database == "postgres":  # psycopg reads no dates in the German style
            cursor = connection.cursor(binary=True)
        cursor.execute(query)
        names = [column[0] for column in cursor.description]
        return pd.DataFrame(list(cursor.fetchall()), columns=names, dtype=object)


def answers(engine, model, frame, **options):
    """Return the answers for a frame, in its order."""
    frame = frame.assign(id=range(len(frame)))
    types = {name: _KINDS[dtype.kind] for name, dtype in frame.infer_objects().dtypes.items()}
    rows = frame.astype(object).where(frame.notna(), None).values.tolist()
    return run(engine, model, types, rows, **options).sort_values("id", ignore_index=True)
