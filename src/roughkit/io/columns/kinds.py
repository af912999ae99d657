"""Deciding what each column holds, once for every format."""

from typing import Any

import numpy as np
import polars as pl

from roughkit.arrays import Ints
from roughkit.io.columns.checks import Checks
from roughkit.io.columns.conventions import DAY_FIRST, DECIMAL_MARK, Convention
from roughkit.io.columns.nominals import read_nominals, without
from roughkit.io.columns.stacks import Named, Stack, stacked
from roughkit.io.info import Reading
from roughkit.io.raw import RawTable, Request
from roughkit.table import dates, numbers
from roughkit.table.schema import Column
from roughkit.table.spellings import MISSING, MISSING_AMONG_NUMBERS, PADDING

_NATIVE: dict[str, tuple[Any, ...]] = {
    "date": (pl.Date, pl.Datetime),
    "datetime": (pl.Date, pl.Datetime),
    "time": (pl.Time,),
    "duration": (pl.Duration,),
}

Columns = dict[str, pl.Series]


class ColumnTyper:
    """Types one table, part by part.

    `kinds` has the kinds that are settled, by the file, the user or a model; a cell that does not
    fit one is an error. The other columns' kinds are read off their cells. `known` has the
    columns whose categories are known, and `spellings` collects what was folded in the rest.
    """

    def __init__(self, table: RawTable, request: Request) -> None:
        self._table, self._request, options = table, request, request.options
        reading = request.reading or Reading()
        self.kinds: dict[str, str] = dict(table.declared)
        self.known: dict[str, Column] = {}
        self.spellings: dict[str, dict[str, str]] = {}
        self.markers = tuple(dict.fromkeys([*reading.missing, *options.missing]))
        self._markers = {*map(str.strip, self.markers), *(() if table.verbatim else MISSING)}
        # A file with another separator comes from another program, which has habits of its own.
        is_alike = reading.separator == table.separator
        usual = reading.decimal if is_alike else None
        usual = usual or ("." if table.verbatim or table.separator in (",", " ") else None)
        self.decimal = Convention(
            DECIMAL_MARK, options.decimal, usual, reading.decimal_by_column if is_alike else {}
        )
        self.day_first = Convention(
            DAY_FIRST, options.day_first, reading.day_first, reading.day_first_by_column
        )

    def type(self, rows: Ints, columns: Columns) -> Columns:
        """Return nameless columns, typed. `rows` are their rows' numbers in the file."""
        checks = Checks(self.kinds, self._request, rows, self._table.row_word)
        typed = {name: self._native(name, column) for name, column in columns.items()}
        text = {name: column for name, column in typed.items() if column.dtype == pl.String}
        respelt = {
            name: text[name].replace(cells, numbers.without_point(cells))
            for name, cells in self._table.stored_numbers.items()
            if name in text
        }
        candidates = [
            (kind, alike)
            for stack in stacked(text | respelt, len(rows))
            for kind, alike in stack.split(self._likely_kinds(stack))
            if kind != "nominal"
        ]
        # Any column may settle another's decimal mark or date order, so all are looked at first.
        for kind, stack in candidates:
            (self.decimal if kind == "number" else self.day_first).observe(stack)
        values: Columns = {}
        for kind, stack in candidates:
            values |= (self._numbers if kind == "number" else self._datetimes)(stack, checks)
        nominal = {name: column for name, column in text.items() if name not in values}
        folded, spellings = read_nominals(
            stacked(nominal, len(rows)), self._markers, self.known, verbatim=self._table.verbatim
        )
        self.spellings |= spellings
        typed |= values | folded
        # Whoever gets a whole table may yet leave such a column out.
        if self._request.in_batches or self._request.needed:
            checks.refuse_infinity(typed)
        return typed

    def _native(self, name: str, column: pl.Series) -> pl.Series:
        """Return a column that the file holds typed, as text if it must become something else."""
        dtype, kind = column.dtype, self.kinds.get(name)
        if dtype == pl.String:
            return column
        if dtype.is_numeric():
            column = column.cast(pl.Float64) if dtype.is_decimal() else column
            if dtype.is_float() and (total := column.sum()) != total:
                column = column.fill_nan(None)
            column = self._without_marked(column)
        if kind is None or type(dtype) in _NATIVE.get(kind, ()):
            return column
        if kind == "number" and (dtype.is_numeric() or dtype == pl.Boolean):
            return column.cast(pl.Int64) if dtype == pl.Boolean else column
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
            return pl.Series(
                [None if cell is None else str(cell) for cell in column], dtype=pl.String
            )
        text = column.cast(pl.String)
        return text.str.strip_suffix(".0") if dtype.is_float() else text

    def _without_marked(self, values: pl.Series) -> pl.Series:
        """Make null the numbers that the user calls missing, however they were spelt."""
        if not self.markers:
            return values
        marked = pl.Series(self.markers).cast(pl.Float64, strict=False).drop_nulls()
        return values.set(values.cast(pl.Float64).is_in(marked.to_list()), None)

    def _trimmed(self, text: pl.Series) -> pl.Series:
        return without(text.str.strip_chars(PADDING), self._markers | MISSING_AMONG_NUMBERS)

    def _likely_kinds(self, stack: Stack) -> list[str]:
        kinds = [self.kinds.get(name) for name in stack.names]
        if None in kinds:
            sample = stack.sample()
            sample = sample.holding(self._trimmed(sample.cells))
            n_numbers, n_datetimes = sample.matches(numbers.NUMBER), sample.matches(dates.DATETIME)
            is_empty = sample.count(sample.cells.is_not_null()) == 0
            if sample.height < stack.height and is_empty.any():
                n_datetimes = np.where(is_empty, stack.matches(dates.DATETIME), n_datetimes)
            seen = np.where((n_numbers > 0) | is_empty, "number", "nominal")
            seen = np.where(n_datetimes > n_numbers, "date", seen).tolist()
            kinds = [kind or guess for kind, guess in zip(kinds, seen, strict=True)]
        return [kind if kind in ("number", "nominal") else "date" for kind in kinds]

    def _numbers(self, stack: Stack, checks: Checks) -> Columns:
        typed: Columns = {}
        for mark, part in stack.split([self.decimal.of(name) for name in stack.names]):
            text = part.cells
            digits, values = numbers.bare(text, mark)
            if self.markers or _lost(text, values) or values.is_nan().any():
                text = self._trimmed(text)
                digits, values = numbers.bare(text, mark)
            if is_dressed := _lost(text, values):
                digits = self._plain_digits(text, mark or ".")
                values = digits.cast(pl.Float64, strict=False)
            part, values = part.holding(text), values.fill_nan(None)
            is_whole = part.count(values != values.floor()) == 0
            kept = checks.are_numbers(part, values, is_whole)
            if mark is None:
                checks.refuse_open_mark(part, kept)
            if is_dressed:
                checks.check_units(part, kept)
            floats = integers = part.holding(self._without_marked(values))
            if is_whole.any():
                integers = part.holding(self._without_marked(digits.cast(pl.Int64, strict=False)))
                n_values = part.count(floats.cells.is_not_null())
                is_whole &= (part.count(integers.cells.is_not_null()) == n_values) & (n_values > 0)
            for at in np.flatnonzero(kept).tolist():
                typed[part.names[at]] = (integers if is_whole[at] else floats).column(at)
        return typed

    def _plain_digits(self, text: pl.Series, mark: str) -> pl.Series:
        """A cell that only the other mark can read is still clear, unless the user has chosen."""
        digits = numbers.plain_digits(text, mark)
        if _lost(text, digits) and self.decimal.given is None:
            digits = digits.fill_null(numbers.plain_digits(text, "," if mark == "." else "."))
        if _lost(text, digits):
            digits = digits.fill_null(text.set(~text.str.contains("(?i)^[-+]?inf(inity)?$"), None))
        return digits

    def _datetimes(self, stack: Stack, checks: Checks) -> Columns:
        typed: Columns = {}
        for name, column in stack.holding(self._trimmed(stack.cells)).columns().items():
            text, day_first = Named(name, column), self.day_first.of(name)
            is_open = day_first is None and name not in self.day_first.indifferent
            if is_open:
                checks.refuse_both_orders(text)
            # With points, the day comes first in every country.
            if is_open and not column.str.contains(r"^[0-9]+[-/]").any():
                day_first, is_open = True, False
            values = dates.parse_datetimes(column, day_first=bool(day_first))
            if (kind := self.kinds.get(name)) and type(values.dtype) not in _NATIVE[kind]:
                values = pl.Series(dtype=_NATIVE[kind][0]).extend_constant(None, len(column))
            if checks.are_datetimes(text, values):
                if is_open:
                    checks.refuse_open_order(text)
                example = column.drop_nulls().head(1)
                if values.dtype != pl.Time and not example.str.contains("[0-9]{4}").all():
                    self._request.note(
                        f"Years of two digits were read as {dates.FIRST_SHORT_YEAR} to "
                        f"{dates.FIRST_SHORT_YEAR + 99}.",
                        warning=True,
                    )
                typed[name] = values
        return typed


def _lost(text: pl.Series, values: pl.Series) -> bool:
    return values.null_count() > text.null_count()
