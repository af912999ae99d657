"""A sheet of an Excel workbook."""

import datetime as dt
import zipfile
import zlib
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl

from roughkit.errors import InputError, option, unknown_name
from roughkit.io.formats.layout import HEAD_ROWS, Layout, find_layout
from roughkit.io.formats.workbook import Sheet, Workbook, position
from roughkit.io.raw import RawRows, RawTable, Request, excerpt
from roughkit.io.stream import Stream, damaged, unsupported
from roughkit.table.spellings import folded
from roughkit.text import listed

_MOST_BLANK_ROWS = 1000  # searched for the top of the table; bounds the time on an empty sheet
_TYPED_PERCENT = r"^[-+−\s]*[0-9.,]+\s*%\s*$"


def read_xlsx(stream: Stream, request: Request) -> RawTable:
    import fastexcel

    content = stream.whole()
    try:
        book = Workbook(content, request.source)
        sheet, text, left = _chosen_sheet(book, request)
        filled = [at for at, row in enumerate(text.head(_MOST_BLANK_ROWS).iter_rows()) if any(row)]
        head = text.head(max(filled[0] if filled else 0, request.options.skip or 0) + HEAD_ROWS)
        rows = _unmerged(head, sheet, 0, left).iter_rows()
        layout = find_layout([[cell or "" for cell in row] for row in rows], request)
        # The date that Excel gives to a bare time of day.
        day_zero = dt.date(1904, 1, 1) if book.counts_from_1904 else dt.date(1899, 12, 31)
        columns, stored = _body(sheet, text[layout.start :], layout.start, day_zero)
    except (zipfile.BadZipFile, zlib.error, EOFError, ParseError, KeyError):
        raise damaged(request.source, "xlsx") from None
    except (fastexcel.FastExcelError, NotImplementedError) as error:
        raise unsupported(request.source, "xlsx", error) from None
    cells = pl.DataFrame(dict(zip(layout.names, columns, strict=True)))
    stored_numbers = {layout.names[at]: numbers for at, numbers in stored.items()}
    _refuse_uncomputed(sheet, layout, left, request)
    for name, numbers in stored_numbers.items():
        if len(numbers):
            _refuse_typed_percent(cells.get_column(name), layout, request)
    if merged := [":".join(ends) for ends in sheet.merged if position(ends[0])[0] >= layout.start]:
        request.note(
            "The value of a merged cell was read into each of its rows, in its first column: "
            f"{listed(merged, 3, str)}.",
            warning=True,
        )
    cells = _unmerged(cells, sheet, layout.start, left)
    parts = iter([RawRows(cells, np.arange(cells.height) + layout.start + 1)])
    return replace(layout.table("xlsx", parts), stored_numbers=stored_numbers)


def _unmerged(cells: pl.DataFrame, sheet: Sheet, top: int, left: int) -> pl.DataFrame:
    """Repeat each merged cell's value down its rows. The cells begin at `top` and `left`."""
    sources: dict[int, np.ndarray] = {}
    for first, last in sheet.merged:
        (row, column), end = position(first), position(last)[0] + 1
        if row >= top and 0 <= column - left < cells.width:
            if column - left not in sources:
                sources[column - left] = np.arange(cells.height)
            sources[column - left][row - top : end - top] = row - top
    return pl.DataFrame(
        [one[sources[at]] if at in sources else one for at, one in enumerate(cells)]
    )


def _kind_asked(name: str, layout: Layout, request: Request) -> str | None:
    """Return "ignore" or "nominal" where the options or a model say so of a column."""
    if request.columns is not None:
        kinds = {folded(column.name): column.kind for column in request.columns}
        return kinds.get(folded(name), "ignore")
    keys = ("ignore", "nominal")
    return next((key for key in keys if name in request.options.columns(key, layout.names)), None)


def _refuse_uncomputed(sheet: Sheet, layout: Layout, left: int, request: Request) -> None:
    names = dict(enumerate(layout.names, left))
    below = (cell for cell in reversed(sheet.uncomputed) if position(cell)[0] >= layout.start)
    for column, cell in {position(cell)[1]: cell for cell in below}.items():
        if column not in names or _kind_asked(names[column], layout, request) != "ignore":
            raise InputError(
                f"Cell {cell} of {request.source} is a formula whose value was never computed. "
                "Open the workbook in a spreadsheet program, recalculate it and save it."
            )


def _refuse_typed_percent(column: pl.Series, layout: Layout, request: Request) -> None:
    """A cell that shows 12% holds 0.12, so the text 15% beside numbers is 15 or 0.15."""
    typed = column.alias("").str.contains(_TYPED_PERCENT).arg_true()
    if len(typed) and _kind_asked(column.name, layout, request) not in ("ignore", "nominal"):
        raise InputError(
            f"Column {column.name!r} of {request.source} holds numbers, but row "
            f"{typed[0] + layout.start + 1} has the text {excerpt(column[typed[0]])}, which may "
            "or may not mean hundredths. Enter it as a number, like the others."
        )


def _chosen_sheet(book: Workbook, request: Request) -> tuple[Sheet, pl.DataFrame, int]:
    """Return the sheet asked for, else the first visible one that holds a table.

    With it come its cells as text, and the number of empty columns to their left.
    """
    names, wanted = book.names, request.options.sheet
    if wanted is not None:
        by_key = {str(at): name for at, name in enumerate(names, 1)} | {n: n for n in names}
        if str(wanted) not in by_key:
            raise unknown_name("sheet", str(wanted), names)
        names = [by_key[str(wanted)]]
    found = None
    for name in [name for name in names if name not in book.hidden] or names:
        sheet = book.sheet(name)
        text = sheet.load(skip_rows=0, dtypes="string")
        is_table = text.width > 1 and text.height > 1
        if is_table or found is None or not found[1].width:
            found = sheet, text
        if is_table:
            break
    if found is None:
        raise InputError(f"{request.source} is empty.")
    chosen, text = found
    others = [name for name in names if name != chosen.name]
    advice = (
        f" For another, give {option('sheet')}: there is also {listed(others, show=excerpt)}."
        if others
        else ""
    )
    request.note(f"The sheet {chosen.name!r} was read.{advice}", warning=bool(others))
    left = text.selected_columns[0].absolute_index if text.width else 0
    return chosen, text.to_polars(), left


def _body(
    sheet: Sheet, text: pl.DataFrame, start: int, day_zero: dt.date
) -> tuple[list[pl.Series], dict[int, pl.Series]]:
    """Return each column in its own type if all its cells have one, and otherwise as text.

    Also return, by position, the cells of a text column that the sheet holds as numbers.
    """
    columns = text.get_columns()
    filled = [at for at, column in enumerate(columns) if column.count()]

    def load(**options: Any) -> dict[int, pl.Series]:
        wanted = set(filled)
        cells = sheet.load(skip_rows=start, use_columns=lambda one: one.index in wanted, **options)
        return dict(zip(filled, cells.to_polars(), strict=True))

    exact: dict[int, pl.Series] = {}
    truth: dict[int, pl.Series] = {}
    stored = {}
    for at, own in load(schema_sample_rows=None).items() if filled else ():
        shown = columns[at]
        if own.dtype != pl.String and own.null_count() == shown.null_count():
            columns[at] = _narrowed(own, day_zero)
            continue
        rounded = shown.cast(pl.Float64, strict=False)
        if rounded.count():
            # As text, fastexcel rounds a number to nine decimals.
            exact = exact or load(dtypes="float")
            is_rounded = (exact[at] != rounded).fill_null(False)
            shown = exact[at].cast(pl.String).zip_with(is_rounded, shown)
            # Text may be read as a float too, but only a true number as a boolean.
            truth = truth or load(dtypes="boolean")
            stored[at] = shown.filter(truth[at].is_not_null()).unique()
        columns[at] = shown.str.replace(rf"^{day_zero} |^(\d{{4}}-\d\d-\d\d) 00:00:00$", "$1")
    return columns, stored


def _narrowed(column: pl.Series, day_zero: dt.date) -> pl.Series:
    """Excel has one type for all numbers, and one for dates and times."""
    if column.dtype == pl.Float64:
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(column).all() else column
    if column.dtype == pl.Datetime:
        if (column.dt.date() == day_zero).all():
            return column.dt.time()
        return column.dt.date() if (column.dt.time() == dt.time()).all() else column
    return column
