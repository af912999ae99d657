"""The stages of a query that read each cell once: its plain value, and whether it was read.

A plain value is a double, in microseconds for a date or time, or a category's text. It is NULL
if missing. The query knows fewer forms than the model does, and declines the rest.
"""

import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from roughkit.errors import InputError
from roughkit.export import sql_dates
from roughkit.export import sql_syntax as sql
from roughkit.export.sql_categories import is_plainly_unseen, known_spellings
from roughkit.export.sql_syntax import LINE, Columns, Query
from roughkit.table import Column
from roughkit.table.encode import LARGEST_NUMBER
from roughkit.table.spellings import MISSING, MISSING_AMONG_NUMBERS, marked_numbers

_STAGES = ("cells", "forms", "parts", "numbers")
_CURRENCIES = "$€£"
_EXACT_DIGITS = 15  # a double holds every integer of so many digits


class Input(NamedTuple):
    """A column of the table, and those of its categories that a rule tests."""

    column: Column
    tested: list[Any]


@dataclass
class _Work:
    """The working columns of one input, by the stage that finds them."""

    name: Callable[[str], str]
    position: int
    stages: dict[str, Columns] = field(default_factory=dict)

    def add(self, stage: str, what: str, expression: str) -> str:
        name = self.name(f"{self.position}_{what}")
        self.stages.setdefault(stage, {})[name] = expression
        return name


def add_reading(query: Query, inputs: Mapping[str, Input]) -> str:
    """Add each input's plain value under its own name. Return the test that all were read."""
    if not inputs:
        return "TRUE"
    works: list[_Work] = []
    values, were_read = {}, []
    for name, (column, tested) in inputs.items():
        if column.kind == "duration":
            raise InputError(f"{name!r} holds durations, which SQLite lacks. Use seconds.")
        works.append(work := _Work(query.working, len(works)))
        if column.kind == "nominal":
            value, was_read = _category(work, query.cell(name), column, tested)
        else:
            read = _number if column.kind == "number" else _instant
            value, was_read = read(work, query.cell(name), column)
        values[sql.name(name)] = value
        were_read.append(f"({was_read})")
    for stage in _STAGES:
        if columns := {k: v for work in works for k, v in work.stages.get(stage, {}).items()}:
            query.add(stage, columns)
    readable = query.working("readable")
    query.add("values", values | {readable: sql.chain("AND", were_read, LINE)})
    return readable


def _trimmed(cell: str) -> str:
    return f"TRIM({sql.as_text(cell)}, ' ')"


def _is_marker(text: str, column: Column) -> str:
    markers = {*MISSING, *MISSING_AMONG_NUMBERS, *map(str.strip, column.missing)}
    return sql.among(text, sorted(markers))


def _category(work: _Work, cell: str, column: Column, tested: list[Any]) -> tuple[str, str]:
    spellings = known_spellings(column)
    # Spaces around a cell count only where the model knows a spelling that has them.
    padded = [one for one in spellings if one != one.strip(" ")]
    branches = [(sql.among(sql.as_text(cell), padded), sql.as_text(cell))]
    if {str(one).lower() for one in column.categories} <= {"true", "false"}:
        is_flag = f"{sql.is_stored_as('flag or integer', cell)} AND {sql.as_text(cell)}"
        branches += [(f"{is_flag} = '1'", "'true'"), (f"{is_flag} = '0'", "'false'")]
    text = work.add("cells", "text", sql.case(branches, _trimmed(cell), LINE))
    is_faithful = work.add("cells", "faithful", sql.has_faithful_text(cell))
    by_meaning: dict[str | None, list[str]] = {None: [], **{str(one): [] for one in tested}}
    for spelling, meaning in spellings.items():
        by_meaning.get(meaning, []).append(spelling)
    branches = [
        (sql.among(text, own), "NULL" if meaning is None else sql.literal(meaning))
        for meaning, own in by_meaning.items()
    ]
    is_known = f"{text} IS NULL OR {sql.among(text, spellings)}"
    is_unseen = is_plainly_unseen(text, spellings, _plain_number(text))
    was_read = sql.case([(is_known, "TRUE")], f"{is_faithful} AND {is_unseen}", LINE)
    return sql.case(branches, text, LINE), was_read


def _number(work: _Work, cell: str, column: Column) -> tuple[str, str]:
    stored = work.add("cells", "stored", sql.stored_number(cell))
    text = work.add("cells", "text", sql.case([(f"NOT {sql.is_number(cell)}", _trimmed(cell))]))
    signs = sql.among(f"SUBSTR({text}, 1, 1)", _CURRENCIES)
    has_currency = f"{signs} AND SUBSTR({text}, 2, 1) <> '+'"
    digits = work.add("forms", "amount", sql.case([(has_currency, f"SUBSTR({text}, 2)")], text))
    if column.decimal:
        digits = work.add("parts", "digits", _without_marks(digits, column.decimal))
    number = work.add("numbers", "number", f"COALESCE({stored}, {_plain_number(digits)})")
    is_marker = _is_marker(text, column)
    is_marked = sql.among(number, marked_numbers(column.missing))
    is_finite = f"ABS({number}) <= {sql.literal(LARGEST_NUMBER)}"
    value = sql.case([(is_marker, "NULL"), (is_marked, "NULL"), (is_finite, number)], gap=LINE)
    was_read = f"{is_marker} OR COALESCE({is_finite}, {text} IS NULL)"
    return value, f"{sql.has_no_nul(text)} AND ({was_read})"


def _without_marks(text: str, point: str) -> str:
    """Return a number's text with a decimal point, and without marks that part thousands."""
    group = "," if point == "." else "."
    ends = f"[{group}{point}]"
    too_short = [f"*{group}{'?' * n}{ends}*" for n in range(3)]
    misplaced = [f"*[{point}eE]*{group}*", f"*####{group}*", f"*{group}####*", f"*{group}*[eE]*"]
    is_grouped = (
        f"{sql.matches(text, '[1-9]*', '-[1-9]*')} "
        f"AND NOT {sql.matches(f'({text} || {sql.literal(point)})', *too_short, *misplaced)}"
    )
    is_sound = f"INSTR({text}, '{group}') = 0 OR {is_grouped}"
    bare = f"REPLACE({text}, '{group}', '')"
    return sql.case([(is_sound, bare if point == "." else f"REPLACE({bare}, ',', '.')")], gap=LINE)


def _plain_number(text: str) -> str:
    """Return text such as -1.5e3 as a double, and any other as NULL."""
    is_decimal = (
        f"{sql.made_of(text, string.digits + '+-.eE')} AND {sql.matches(text, '*#')} "
        f"AND NOT {sql.matches(text, '*[0-9.+-][+-]*', '*[.eE]*.*', '*[eE]*[eE]*')}"
    )
    # SQLite's own reading of a fraction can be off in the last bit, which crosses a threshold.
    places = f"LENGTH({text}) - INSTR({text}, '.')"
    whole, scale = f"REPLACE({text}, '.', '')", f"'1e' || ({places})"
    is_short = f"INSTR({text}, '.') > 0 AND LENGTH({text}) <= {_EXACT_DIGITS + 1}"
    branches = [
        (f"NOT ({is_decimal})", "NULL"),
        (sql.matches(text, "*#[eE]*"), sql.as_double(text)),
        (sql.matches(text, "*[eE]*"), "NULL"),
        (is_short, f"{sql.as_double(whole)} / {sql.as_double(scale)}"),
    ]
    return sql.case(branches, sql.as_double(text), LINE)


def _instant(work: _Work, cell: str, column: Column) -> tuple[str, str]:
    text = work.add("cells", "text", _trimmed(cell))
    iso = work.add("forms", "iso", sql_dates.year_first(text, column))
    parts = {what: work.add("parts", what, one) for what, one in sql_dates.parts(iso).items()}
    number = work.add("numbers", "number", sql_dates.microseconds(**parts))
    is_marker = _is_marker(text, column)
    # A marker such as 1900-01-01 marks text, and not a stored date.
    is_text = work.add("cells", "is_text", sql.is_stored_as("text", cell))
    was_read = sql.case([(is_marker, is_text)], f"{text} IS NULL OR {number} IS NOT NULL")
    return sql.case([(is_marker, "NULL")], number), f"{sql.has_no_nul(text)} AND {was_read}"
