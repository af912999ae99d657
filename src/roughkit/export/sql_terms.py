"""Names, values and conditions as SQL that SQLite and DuckDB read alike."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

from roughkit.errors import InputError
from roughkit.model.rule import Condition
from roughkit.table import Column
from roughkit.table.units import format_value, from_number, to_number

_LONGEST_SUM = 50
_FLAGS = {"true": "1", "false": "0"}  # as SQLite stores booleans


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} holds a NUL character, which SQL cannot spell.")
    return quote + text.replace(quote, 2 * quote) + quote


def name(text: str) -> str:
    return _quoted(text, '"')


def literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # DuckDB reads digits without an exponent as a decimal, which is exact only while short.
        text = format_value(value)
        return text if len(text) < 15 or "e" in text else f"{text}e0"
    return str(value) if isinstance(value, int) else _quoted(str(value), "'")


def as_double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE)"


def total(terms: Sequence[str], indent: str = " ") -> str:
    """Return a sum, bracketed in groups: SQLite limits how deep an expression may be."""
    if len(terms) <= _LONGEST_SUM:
        return f"{indent}+ ".join(terms)
    starts = range(0, len(terms), _LONGEST_SUM)
    return total([f"({total(terms[at : at + _LONGEST_SUM], indent)})" for at in starts], indent)


def first_best(scores: Sequence[str], op: str = ">=") -> str:
    """Return the position of the first greatest score, or with "<=" of the first least."""
    cases = [
        f"WHEN {' AND '.join(f'{score} {op} {later}' for later in scores[at + 1 :])} THEN {at}"
        for at, score in enumerate(scores[:-1])
    ]
    return "\n      ".join(["CASE", *cases, f"ELSE {len(cases)} END"]) if cases else "0"


def picked(position: str, options: Sequence[str]) -> str:
    cases = " ".join(f"WHEN {at} THEN {option}" for at, option in enumerate(options))
    return f"CASE {position} {cases} END"


def comparable(column: Column, cell: str) -> str:
    """Return a cell in the form that its conditions compare."""
    if column.kind == "nominal":
        return cell
    if column.kind == "number":
        # DuckDB would rank NaN above every number, and SQLite casts '' and '?' to 0.
        number, is_zero = as_double(cell), f"{cell} = {as_double('0')}"
        return f"CASE WHEN {number} NOT IN (0, 'NaN') OR {is_zero} THEN {number} END"
    if column.kind == "duration":
        raise InputError(f"{column.name!r} holds durations, which SQLite lacks. Use seconds.")
    return f"REPLACE(CAST({cell} AS VARCHAR), 'T', ' ')"  # SQLite has only text for dates


def predicate(condition: Condition, column: Column, cell: str) -> str:
    """Return a test that is true just where the condition is."""
    value, op, cell = condition.value, condition.op, comparable(column, cell)
    if op.startswith("is"):
        return f"{cell} {'IS NULL' if op == 'is missing' else 'IS NOT NULL'}"
    if column.kind == "nominal":
        values = _categories(condition, column)
        spellings = [*values, *(other for other, to in column.spellings if to in values)]
        if all(isinstance(one, str) and one.lower() in _FLAGS for one in column.categories):
            spellings += [_FLAGS[one.lower()] for one in values]
        if len(spellings) == 1:
            return f"{cell} {'<>' if op == '!=' else '='} {literal(spellings[0])}"
        return f"{cell} {'NOT IN' if op == '!=' else 'IN'} ({', '.join(map(literal, spellings))})"
    if column.kind == "number":
        return f"{cell} {op.replace('==', '=')} {literal(value)}"
    # As text, a datetime is never less than its shortest spelling, so only < and >= are safe.
    start, after = (_timestamp(column, to_number(value) + step) for step in (0, 1))
    tests = {"<": f"< {start}", ">=": f">= {start}", "<=": f"< {after}", ">": f">= {after}"}
    if op in tests:
        return f"{cell} {tests[op]}"
    return f"{'NOT ' if op == '!=' else ''}({cell} >= {start} AND {cell} < {after})"


def _categories(condition: Condition, column: Column) -> tuple[Any, ...]:
    if condition.op in ("in", "==", "!="):
        return condition.value if condition.op == "in" else (condition.value,)
    split = column.categories.index(condition.value) + (condition.op in ("<=", ">"))
    return column.categories[:split] if "<" in condition.op else column.categories[split:]


def _timestamp(column: Column, microseconds: float) -> str:
    instant = from_number(column, microseconds)
    text = str(instant.replace(tzinfo=None) if isinstance(instant, dt.datetime) else instant)
    if "." in text:
        return literal(text.rstrip("0"))
    return literal(text.removesuffix(":00").removesuffix(" 00:00"))


def encoded(column: Column, cell: str) -> str:
    """Return a number as it is, and a date or time as microseconds."""
    text = comparable(column, cell)
    if column.kind == "number":
        return text

    def part(start: int, length: int = 2) -> str:
        return as_double(f"'0' || SUBSTR({text}, {start}, {length})")

    def whole(number: str, divisor: int) -> str:
        return f"({number} - {number} % {divisor}) / {divisor}"

    at = 1 if column.kind == "time" else 12
    has_fraction = f"SUBSTR({text}, {at + 8}, 1) = '.'"
    seconds = f"CASE WHEN {has_fraction} THEN {part(at + 6, 9)} ELSE {part(at + 6)} END"
    clock = f"({part(at)} * 60 + {part(at + 3)}) * 6e7 + ROUND({seconds} * 1e6)"
    if column.kind != "time":
        # Years that begin in March put the leap day last.
        year = f"({part(1, 4)} - CASE WHEN {part(6)} < 3 THEN 1 ELSE 0 END)"
        leaps = f"{whole(year, 4)} - {whole(year, 100)} + {whole(year, 400)}"
        into_year = whole(f"(153 * (({part(6)} + 9) % 12) + 2)", 5)
        clock += f" + (365 * {year} + {leaps} + {into_year} + {part(9)} - 719469) * 864e8"
    return f"CASE WHEN {cell} IS NOT NULL THEN {clock} END"


def finite(number: float) -> float:
    """Return an infinite bound as one beyond every value that roughkit accepts."""
    return math.copysign(2e300, number) if math.isinf(number) else number
