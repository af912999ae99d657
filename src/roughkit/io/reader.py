"""From a raw table to typed columns, and the account of how that went."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from roughkit.arrays import Ints
from roughkit.errors import InputError, option
from roughkit.io.columns.kinds import ColumnTyper
from roughkit.io.formats.footer import without_footer
from roughkit.io.info import Reading, TableInfo
from roughkit.io.raw import RawRows, RawTable, Request, excerpt
from roughkit.table.schema import Column, Kind
from roughkit.table.spellings import MOST_CATEGORIES, PADDING, folded
from roughkit.text import count, listed

_KINDS: dict[Any, Kind] = {
    pl.Date: "date",
    pl.Datetime: "datetime",
    pl.Time: "time",
    pl.Duration: "duration",
}


class Reader:
    """Picks the wanted rows and columns out of a table's parts, and has them typed."""

    def __init__(self, table: RawTable, request: Request) -> None:
        self._table, self._request = table, request
        options, columns = request.options, request.columns
        found = self._found(request.needed)
        known = dict(zip(found, columns or (), strict=True))
        self._typer = typer = ColumnTyper(table, request, known)
        self._for_model = columns is not None
        # In a model's batches, each row is to get its prediction.
        self._drops_layout = table.laid_out_by_hand and not (self._for_model and request.in_batches)
        self._ignored: list[str] = []
        self._wanted: dict[str, str] = {}  # from the name in the file to the name in the result
        self._dtypes: dict[str, pl.DataType] = {}
        if columns is not None:
            self._wanted = dict(zip(found, request.needed, strict=True))
            return
        names = dict.fromkeys(table.names)
        nominal, numeric = options.columns("nominal", names), options.columns("numeric", names)
        if both := [name for name in nominal if name in numeric]:
            raise InputError(
                f"Both {option('nominal')} and {option('numeric')} list "
                f"{listed(both, show=excerpt)}. Choose one."
            )
        typer.kinds |= dict.fromkeys(nominal, "nominal") | dict.fromkeys(numeric, "number")
        self._ignored = options.columns("ignore", names)
        left_out = set(self._ignored)
        for name, why in table.not_data.items():
            if name not in (*nominal, *numeric, *left_out):
                left_out.add(name)
                cure = f"To read it, list it in {option('numeric')} or {option('nominal')}."
                request.note(f"Column {name!r} was left out, since {why}. {cure}")
        self._wanted = {name: name for name in names if name not in left_out}
        if not self._wanted:
            raise InputError(f"No column of {request.source} is left to read.")

    def _found(self, needed: list[str]) -> list[str]:
        """Return the file's name for each needed column: the same, or the only one like it."""
        names, exact = set(self._table.names), set(needed)
        alike: dict[str, list[str]] = {}
        for name in () if exact <= names else names - exact:
            alike.setdefault(folded(name), []).append(name)
        found = [[name] if name in names else alike.pop(folded(name), []) for name in needed]
        if absent := [name for name, its in zip(needed, found, strict=True) if len(its) != 1]:
            has = listed(self._table.names, 5, excerpt) if self._table.header else "no header"
            raise InputError(
                f"{self._request.source} lacks {count(len(absent), 'column')} that the model "
                f"or an option needs: {listed(absent, 20, excerpt)}. It has {has}."
            )
        return [its[0] for its in found]

    def parts(self) -> Iterator[RawRows]:
        """Yield the rows of data, in at least one part: in just one if the table is read whole."""
        parts: Iterable[RawRows] = filter(len, self._table.parts)
        if not self._request.in_batches and (parts := list(parts)):
            parts = [RawRows.joined(parts)]
        parts = filter(len, map(self._without_layout, parts) if self._drops_layout else parts)
        if (first := next(parts, None)) is None:
            raise InputError(f"{self._request.source} is empty: it has column names but no rows.")
        yield first
        yield from parts

    def _without_layout(self, part: RawRows) -> RawRows:
        if len(empty := _rows_where(part.cells, lambda _, column: _is_blank(column))):
            self._request.note("Empty rows were left out.")
            part = part.without(empty)
        if len(headers := self._repeated_headers(part.cells)):
            self._request.note("Rows that repeat the header were left out.", warning=True)
            part = part.without(headers)
        return part

    def _repeated_headers(self, cells: pl.DataFrame) -> Ints:
        """Find the rows, as in files joined end to end, that alone hold each column's name."""
        none, unnamed = np.arange(0), set(self._table.unnamed)
        if not self._table.header or cells.width < 2 or set(cells.dtypes) != {pl.String}:
            return none
        rows = _rows_where(
            cells, lambda name, one: _is_blank(one) if name in unnamed else one.eq_missing(name)
        )
        is_alone = ((one == one.name).sum() <= len(rows) for one in cells)
        return rows if len(rows) and all(is_alone) else none

    def trimmed(self, part: RawRows) -> RawRows:
        """Leave out a whole table's footer, and the columns with neither a name nor a value."""
        if self._drops_layout:
            part = without_footer(part, self._request)
        cells = part.cells
        unnamed = {name: cells.get_column(name).alias("") for name in self._table.unnamed}
        filler = {name for name, column in unnamed.items() if _is_blank(column).all()}
        filler -= set(self._wanted if self._for_model else ())
        if not filler:
            return part
        self._wanted = {name: to for name, to in self._wanted.items() if name not in filler}
        self._request.note("Columns with neither a name nor a value were left out.")
        return replace(part, cells=pl.DataFrame([one for one in cells if one.name not in filler]))

    def typed(self, part: RawRows) -> pl.DataFrame:
        cells = {column.name: column.alias("") for column in part.cells}
        for name in self._wanted:
            if part.parsed_mark and cells[name].dtype == pl.Float64:
                self._typer.decimal.shown(name, part.parsed_mark)
        typed = self._typer.type(part.rows, {name: cells[name] for name in self._wanted})
        self._dtypes = {name: column.dtype for name, column in typed.items()}
        return pl.DataFrame([column.alias(self._wanted[name]) for name, column in typed.items()])

    def follow(self, first: TableInfo) -> None:
        """Read numbers and dates as another reader read the table's first batch."""
        typer = self._typer
        typer.decimal.settled, typer.day_first.settled = dict(first.decimal), dict(first.day_first)

    def settle_kinds(self, typed: pl.DataFrame) -> None:
        """Have later parts read as these columns were."""
        typer = self._typer
        for column in typed:
            name, column = column.name, column.alias("")
            if column.dtype == pl.String:
                values = column.unique().drop_nulls().head(MOST_CATEGORIES).to_list()
                spellings = tuple(typer.spellings.get(name, {}).items())
                typer.kinds[name] = "nominal"
                typer.known[name] = Column(
                    name, "nominal", categories=tuple(values), spellings=spellings
                )
            elif kind := "number" if column.dtype.is_numeric() else _KINDS.get(type(column.dtype)):
                typer.kinds[name] = kind

    def info(self) -> TableInfo:
        table, typer, request = self._table, self._typer, self._request
        decimal, day_first = typer.decimal.of(), typer.day_first.of()
        if decimal == ",":
            request.note("Numbers were read with a decimal comma.")
        if day_first is not None:
            request.note(f"Dates were read with the {'day' if day_first else 'month'} first.")
        if typer.markers:
            request.note(
                f"Cells that hold {listed(typer.markers, show=excerpt)} were read as missing."
            )
        self._note_spellings()
        reading = Reading(
            header=table.header,
            separator=table.separator,
            decimal=decimal,
            day_first=day_first,
            missing=typer.markers,
            width=None if table.header else len(table.names),
            encoding=None if (request.encoding or "").startswith("utf") else request.encoding,
        )
        numeric = (name for name, dtype in self._dtypes.items() if dtype.is_numeric())
        dated = (name for name, dtype in self._dtypes.items() if dtype in (pl.Date, pl.Datetime))
        return TableInfo(
            source=os.fspath(request.path),
            format=table.format,
            target=table.target if table.target in self._wanted else None,
            ignored=tuple(self._ignored),
            spellings=typer.spellings,
            notes=tuple(request.notes),
            warnings=tuple(note for note, is_warning in request.notes.items() if is_warning),
            reading=reading,
            decimal=typer.decimal.by_column(numeric),
            day_first=typer.day_first.by_column(dated),
            formatted=tuple(sorted(typer.formatted)),
            verbatim=table.verbatim,
        )

    def _note_spellings(self) -> None:
        changes = [
            f"{excerpt(other)} as {excerpt(category)} in column {name!r}"
            for name, spellings in self._typer.spellings.items()
            for other, category in spellings.items()
            if other.strip(PADDING) != category
        ]
        if changes:
            sentence = f"Other spellings of a value were read as one: {listed(changes, 3, str)}."
            self._request.note(sentence, warning=True)


def _rows_where(cells: pl.DataFrame, test: Callable[[str, pl.Series], pl.Series]) -> Ints:
    """Return the rows in which the cell of every named column passes a test."""
    columns = cells.iter_columns()
    if cells.width <= cells.height:
        # Numbers are the quickest to test, and the fullest column leaves the fewest rows.
        columns = iter(sorted(columns, key=lambda one: (one.dtype == pl.String, one.null_count())))
    rows = None
    for column in columns:
        passed = test(column.name, column.alias("") if rows is None else column.alias("")[rows])
        found = passed.arg_true().to_numpy().astype(np.int64)
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.arange(0) if rows is None else rows


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    return (column.str.strip_chars(PADDING) == "").fill_null(True)
