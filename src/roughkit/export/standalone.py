"""How an exported Python file reads a cell: as the model does, or with a ValueError.

The export copies the definitions that it needs, so they may use only the standard library and
definitions that do.
"""

import datetime as dt
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NoReturn

from roughkit.table.schema import Column
from roughkit.table.spellings import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    PADDING,
    PLAIN_NUMBER,
    Matcher,
    marked_numbers,
)
from roughkit.table.units import kind_of, to_number
from roughkit.table.values import category_of, comparable

_DAY = r"(?P<year>[1-9]\d{3})([-/])(?P<month>\d\d?)\2(?P<day>\d\d?)"
_DAY_WITH_YEAR_LAST = r"(?P<{}>\d\d?)([-/.])(?P<{}>\d\d?)\2(?P<year>[1-9]\d{{3}})"
_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"
_ZONE = r"Z|[-+][01]\d(?::?[0-5]\d)?"


def cell_of(row: Mapping[str, Any], column: Column) -> Any:
    """Return a row's cell as a value of Python's own types, or None if it is missing."""
    if column.name not in row:
        raise ValueError(f"The row has no {column.name!r}. Give None for a missing value.")
    cell = row[column.name]
    if isinstance(cell, str):
        return str(cell)
    if cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>"):
        return None
    if isinstance(cell, Decimal) or type(cell).__name__ == "float32":
        return float(str(cell))
    if getattr(getattr(cell, "dtype", None), "kind", "") in tuple("biuf"):  # NumPy's scalars
        return cell.item()
    is_known = isinstance(cell, int | float | dt.date | dt.time | dt.timedelta)
    return cell if is_known and not getattr(cell, "nanosecond", 0) else refuse(cell, column)


def refuse(cell: object, column: Column) -> NoReturn:
    raise ValueError(f"Cannot read {cell!r} in column {column.name!r}, of kind {column.kind}.")


class Categories:
    """Reads a column's cell as the text of a category, or as `missing` or `other`."""

    def __init__(self, column: Column, missing: str, other: str) -> None:
        self.column, self.missing, self.other = column, missing, other
        self.match, self.texts = Matcher(column), {one: str(one) for one in column.categories}
        self.known = set(self.texts.values())

    def __call__(self, row: Mapping[str, Any]) -> str:
        if (cell := cell_of(row, self.column)) is None:
            return self.missing
        text = self.texts.get(category_of(cell)) or self.match(str(category_of(cell)))
        return self.missing if text is None else text if text in self.known else self.other


class Numbers:
    """Reads a column's cell as a float, which is NaN if it is missing."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.markers = {*MISSING, *MISSING_AMONG_NUMBERS, *map(str.strip, column.missing)}
        self.marked = marked_numbers(column.missing) if column.kind == "number" else []

    def __call__(self, row: Mapping[str, Any]) -> float:
        value = cell = cell_of(row, self.column)
        if isinstance(cell, str):
            text = cell.strip(PADDING)
            try:
                value = None if text in self.markers else self.parsed(text)
            except ValueError:
                refuse(cell, self.column)
        if value is None:
            return math.nan
        kind = "number" if isinstance(value, bool) else kind_of(value)
        if not comparable(self.column.kind, kind) or (kind == "number" and abs(value) > 1e300):
            refuse(cell, self.column)
        return math.nan if to_number(value) in self.marked else to_number(value)

    def parsed(self, text: str) -> Any:
        point, group = (",", ".") if self.column.decimal == "," else (".", ",")
        text = re.sub("^[$€£](?![+])", "", text)
        grouped = rf"-?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d+)?"
        if self.column.decimal and re.fullmatch(grouped, text):
            text = text.replace(group, "")
        if group in text or not PLAIN_NUMBER.fullmatch(text := text.replace(point, ".")):
            raise ValueError(text)
        return float(text)


class Times(Numbers):
    """Reads a date or time as microseconds from 1970."""

    def parsed(self, text: str) -> Any:
        if self.column.kind == "time" and re.fullmatch(_CLOCK, text):
            return dt.time.fromisoformat(text)
        days = [_DAY]
        if self.column.day_first is not None:
            order = ("day", "month") if self.column.day_first else ("month", "day")
            days.append(_DAY_WITH_YEAR_LAST.format(*order))
        for day in days:
            if found := re.fullmatch(f"{day}(?P<time>[T ]{_CLOCK}(?:{_ZONE})?)?", text, re.ASCII):
                iso = f"{found['year']}-{found['month']:0>2}-{found['day']:0>2}"
                return dt.datetime.fromisoformat(iso + (found["time"] or ""))
        raise ValueError(text)
