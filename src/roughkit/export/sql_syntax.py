"""All that depends on the database: names, literals, type tests, and how stages are joined.

Each is spelt so that SQLite and DuckDB read it alike.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from roughkit.errors import InputError
from roughkit.table.units import format_value

Columns = dict[str, str]
"""Expressions by the names that they are given."""

LINE = "\n      "
"""Starts another line within an expression."""

_LONGEST_CHAIN = 50
_CONTROL_CODE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")  # tabs and line feeds are harmless

# As TYPEOF names them: SQLite's in lower case, for each cell, and DuckDB's in capitals.
_TYPES = {
    "text": "'text', 'VARCHAR'",
    "flag or integer": "'integer'",
    "double": "'integer', 'real', 'DOUBLE', 'BIGINT', 'INTEGER', 'BOOLEAN'",
}
_CASTS: dict[type, str] = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE"}


class Answer(NamedTuple):
    expression: str
    type: type


def name(text: str) -> str:
    if not text or _CONTROL_CODE.search(text):
        raise InputError(f"SQL cannot spell the name {text!r}. Rename it.")
    return '"' + text.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return _float(value)
    if isinstance(value, int):
        return str(value)
    text = str(value)
    if "\0" in text:
        raise InputError(f"{text!r} holds a NUL character, which SQL cannot spell.")
    # SQLite has only CHAR and DuckDB only CHR, but both read JSON's escapes.
    return _quoted(text) if text.isprintable() else f"({_quoted(json.dumps(text))} ->> '$')"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _float(value: float) -> str:
    if math.isinf(value):
        return "2e300" if value > 0 else "-2e300"  # beyond every value that is read
    text = format_value(value)
    # SQLite may round the wrong way a decimal that lies almost halfway between two doubles.
    if abs(Fraction(text) - Fraction(value)) > 0.499 * math.ulp(value):
        return f"{value:.17e}"
    # DuckDB reads digits without an exponent as a decimal, which is exact only while short.
    return text if len(text) < 15 or "e" in text else f"{text}e0"


def among(expression: str, values: Iterable[object]) -> str:
    listed = list(dict.fromkeys(map(literal, values)))
    if len(listed) == 1:
        return f"{expression} = {listed[0]}"
    return f"{expression} IN ({', '.join(listed)})" if listed else "FALSE"


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", gap: str = " ") -> str:
    """Return the result of the first test that holds. `gap` stands between the branches."""
    parts = [f"WHEN {test} THEN {result}" for test, result in branches if test != "FALSE"]
    if not parts:
        return otherwise
    return gap.join(["CASE", *parts, "END" if otherwise == "NULL" else f"ELSE {otherwise} END"])


def chain(operator: str, terms: Sequence[str], gap: str = " ") -> str:
    """Join terms, bracketed in groups: SQLite limits how deep an expression may be."""
    if len(terms) <= _LONGEST_CHAIN:
        return f"{gap}{operator} ".join(terms)
    groups = (terms[at : at + _LONGEST_CHAIN] for at in range(0, len(terms), _LONGEST_CHAIN))
    return chain(operator, [f"({chain(operator, group, gap)})" for group in groups], gap)


def as_double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE)"


def as_integer(expression: str) -> str:
    return f"CAST({expression} AS BIGINT)"


def as_text(expression: str) -> str:
    """Return text that compares exactly, whatever the column's collation."""
    return f'CAST({expression} AS VARCHAR) COLLATE "binary"'


def quotient(number: str, divisor: int) -> str:
    """Divide and round down, which `/` does in SQLite alone."""
    return f"({number} - {number} % {divisor}) / {divisor}"


def matches(text: str, *patterns: str) -> str:
    """Test for any of the patterns, which have `*`, `?`, `[...]`, and `#` for a digit."""
    tests = [f"{text} GLOB '{pattern.replace('#', '[0-9]')}'" for pattern in patterns]
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


def made_of(text: str, characters: str) -> str:
    return f"LTRIM({text}, {literal(characters)}) = ''"


def has_no_nul(text: str) -> str:
    """SQLite's text functions stop at a NUL character, and would miss the rest."""
    return f"COALESCE(SUBSTR({text}, 1) = {text}, TRUE)"


def is_stored_as(kind: str, cell: str) -> str:
    return f"TYPEOF({cell}) IN ({_TYPES[kind]})"


def stored_number(cell: str) -> str:
    """Return a cell that is stored as a number as a double, NaN as NULL, and any other as NULL."""
    # By way of its digits, the single-precision 7.55 stays 7.55.
    branches = [
        (is_stored_as("double", cell), as_double(cell)),
        (_is_short_number(cell), as_double(as_text(cell))),
    ]
    return f"NULLIF({case(branches)}, 'NaN')"


def is_number(cell: str) -> str:
    return f"({is_stored_as('double', cell)} OR {_is_short_number(cell)})"


def _is_short_number(cell: str) -> str:
    return f"SUBSTR(TYPEOF({cell}), 1, 5) IN ('FLOAT', 'DECIM')"


def has_faithful_text(cell: str) -> str:
    """Test that a cell's text is the one that Python gives it, unlike a time's or a blob's."""
    is_other = f"SUBSTR(TYPEOF({cell}), 1, 5) IN ('TIME', 'TIMES', 'INTER', 'blob', 'BLOB')"
    keeps_digits = f"{as_double(as_text(cell))} = {as_double(cell)}"  # SQLite prints only 15
    return case([(f"TYPEOF({cell}) = 'real'", keeps_digits)], f"NOT {is_other}")


class Query:
    """Stages that each work out named columns from those of earlier stages.

    The engines share no way to leave a column out of `*`, and SQLite may join by row number in
    quadratic time. So the stages are a subquery of each row, and their columns do not show.
    """

    def __init__(self, table: str, used: Sequence[str]) -> None:
        self._table, self._prefix = name(table), "roughkit_"
        while any(one.lower().startswith(self._prefix) for one in (table, *used)):
            self._prefix += "_"
        self._stages: list[tuple[str, Columns]] = []
        self._constants: list[str] = []

    def working(self, what: str) -> str:
        """Return a name that neither the table nor a column in use has."""
        return self._prefix + what

    def cell(self, column: str) -> str:
        """Return a column of the table, for the first stage."""
        return f"t.{name(column)}"  # bare, SQLite would take an absent column for a string

    def add(self, stage: str, columns: Columns) -> list[str]:
        """Add a stage, and return the names of its columns."""
        self._stages.append((self.working(stage), columns))
        return list(columns)

    def add_list(self, stage: str, expressions: Sequence[str]) -> list[str]:
        names = (self.working(f"{stage}_{at}") for at in range(len(expressions)))
        return self.add(stage, dict(zip(names, expressions, strict=True)))

    def add_constants(self, what: str, names: list[str], rows: list[list[str]]) -> str:
        listed = ",\n".join(f"  ({', '.join(row)})" for row in rows)
        self._constants.append(f"{self.working(what)} ({', '.join(names)}) AS (VALUES\n{listed}\n)")
        return self.working(what)

    def finish(self, answers: Mapping[str, Answer]) -> str:
        """Return the query for the table's rows with their answers."""
        source, packed = self.working("rows"), self.working("answers")
        # Straight from the table, an absent column named rowid would be the row's number.
        head = f"WITH {source} AS (SELECT * FROM {self._table})"
        if len(answers) == 1:
            shown = [f"{self._subquery(one.expression)} AS {key}" for key, one in answers.items()]
        else:  # a subquery has one value
            pairs = f",{LINE}".join(f"'{key}', {one.expression}" for key, one in answers.items())
            # It comes first, so that it hides a namesake.
            columns = f"{self._subquery(f'JSON_OBJECT({pairs})')} AS {packed}, t.*"
            head += f",\n{packed} AS MATERIALIZED (SELECT {columns} FROM {source} AS t)"
            source, shown = (
                packed,
                [
                    f"CAST(t.{packed} ->> '{key}' AS {_CASTS.get(one.type, 'VARCHAR')}) AS {key}"
                    for key, one in answers.items()
                ],
            )
        zeros = ", ".join(f"0 AS {key}" for key in answers)
        return (
            f"{head}\nSELECT t.*, {f',{LINE}'.join(shown)}\nFROM {source} AS t,\n"
            "/* An old answer in the table would hide the new one, so this makes it an error. */\n"
            f"(SELECT {zeros}) AS new_answers WHERE {' + '.join(answers)} = 0"
        )

    def _subquery(self, result: str) -> str:
        tables, source = list(self._constants), ""
        for (stage, columns), carried in zip(self._stages, self._carried(result), strict=True):
            lines = [", ".join(carried)] if carried else []
            lines += [f"{expression} AS {alias}" for alias, expression in columns.items()]
            # Unless materialized, SQLite would work a column out again at every mention.
            select = "SELECT " + ",\n    ".join(lines) + source
            tables.append(f"{stage} AS MATERIALIZED (\n  {select}\n)")
            source = f"\n  FROM {stage}"
        return "(WITH\n" + ",\n".join(tables) + f"\nSELECT {result}{source}\n)"

    def _carried(self, result: str) -> list[list[str]]:
        """Return, for each stage, the earlier columns that it passes on to a later one."""
        texts = [*("\n".join(columns.values()) for _, columns in self._stages), result]
        carried: list[list[str]] = [[] for _ in self._stages]
        for made, (_, columns) in enumerate(self._stages):
            for column in columns:
                later = (at for at in range(len(texts) - 1, made, -1) if column in texts[at])
                for at in range(made + 1, next(later, made)):
                    carried[at].append(column)
        return carried
