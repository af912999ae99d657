"""A sheet of an Excel workbook."""

import datetime as dt
import io
import re
import zipfile
import zlib
from typing import Any

import numpy as np
import polars as pl

from roughkit.errors import InputError, option, unknown_name
from roughkit.io import limits
from roughkit.io.formats.layout import HEAD_ROWS, find_layout
from roughkit.io.raw import RawRows, RawTable, Request, excerpt
from roughkit.io.stream import Stream, damaged
from roughkit.text import listed

_DAY_ZERO = dt.date(1899, 12, 31)
"""The date that Excel gives to a bare time of day."""
_MOST_BLANK_ROWS = 1000  # searched for the top of the table; bounds the time on an empty sheet
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')


def read_xlsx(stream: Stream, request: Request) -> RawTable:
    import fastexcel

    content = stream.whole()
    try:
        _check_archive(content, request.source)
        book = fastexcel.read_excel(content)
        name, text = _chosen_sheet(book, request)
        filled = [at for at, row in enumerate(text.head(_MOST_BLANK_ROWS).iter_rows()) if any(row)]
        head = text.head(max(filled[0] if filled else 0, request.options.skip or 0) + HEAD_ROWS)
        layout = find_layout([[cell or "" for cell in row] for row in head.iter_rows()], request)
        columns, stored = _body(book, name, text[layout.start :], layout.start)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError):
        raise damaged(request.source, "xlsx") from None
    cells = pl.DataFrame(dict(zip(layout.names, columns, strict=True)))
    parts = iter([RawRows(cells, np.arange(cells.height) + layout.start + 1)])
    return RawTable(
        "xlsx",
        layout.names,
        parts,
        laid_out_by_hand=True,
        stored_numbers={layout.names[at]: cells for at, cells in stored.items()},
        header=layout.header,
        unnamed=layout.unnamed,
    )


def _check_archive(content: bytes, source: str) -> None:
    """Refuse what would exhaust memory: a sheet is unpacked whole, its empty cells included."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist() or any(m.flag_bits & 1 for m in members):
            raise InputError(f"{source} is a zip archive but no xlsx workbook. Unpack it first.")
        limits.check_unpacked_size(source, sum(one.file_size for one in members), len(content))
        for member in members:
            if member.filename.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    last = _LAST_CELL.search(sheet.read(4096))
                if last:
                    width = sum((c - 64) * 26**at for at, c in enumerate(reversed(last[1])))
                    limits.check_shape(source, int(last[2]), width, limits.MAX_SHEET_CELLS)


def _chosen_sheet(book: Any, request: Request) -> tuple[str, pl.DataFrame]:
    """Return the sheet asked for, else the first visible one that holds a table, as text."""
    names, wanted = book.sheet_names, request.options.sheet
    if wanted is not None:
        by_key = {str(at): name for at, name in enumerate(names, 1)} | {n: n for n in names}
        if str(wanted) not in by_key:
            raise unknown_name("sheet", str(wanted), names)
        names = [by_key[str(wanted)]]
    chosen = None
    for name in names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        is_table = sheet.visible == "visible" and sheet.width > 1 and sheet.height > 1
        if is_table or chosen is None or not chosen.width:
            chosen = sheet
        if is_table:
            break
    if chosen is None:
        raise InputError(f"{request.source} is empty.")
    others = [name for name in names if name != chosen.name]
    advice = (
        f" For another, give {option('sheet')}: there is also {listed(others, show=excerpt)}."
        if others
        else ""
    )
    request.note(f"The sheet {chosen.name!r} was read.{advice}", warning=bool(others))
    return chosen.name, chosen.to_polars()


def _body(
    book: Any, name: str, text: pl.DataFrame, start: int
) -> tuple[list[pl.Series], dict[int, pl.Series]]:
    """Return each column in its own type if all its cells have one, and otherwise as text.

    Also return, by position, the cells of a text column that the sheet holds as numbers.
    """
    columns = text.get_columns()
    filled = [at for at, column in enumerate(columns) if column.count()]

    def load(**options: Any) -> dict[int, pl.Series]:
        wanted = set(filled)
        sheet = book.load_sheet(
            name,
            header_row=None,
            skip_rows=start,
            use_columns=lambda column: column.index in wanted,
            **options,
        )
        return dict(zip(filled, sheet.to_polars(), strict=True))

    exact: dict[int, pl.Series] = {}
    truth: dict[int, pl.Series] = {}
    stored = {}
    for at, own in load(schema_sample_rows=None).items() if filled else ():
        shown = columns[at]
        if own.dtype != pl.String and own.null_count() == shown.null_count():
            columns[at] = _narrowed(own)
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
        columns[at] = shown.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$|^1899-12-31 ", "$1")
    return columns, stored


def _narrowed(column: pl.Series) -> pl.Series:
    """Excel has one type for all numbers, and one for dates and times."""
    if column.dtype == pl.Float64:
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(column).all() else column
    if column.dtype == pl.Datetime:
        if (column.dt.date() == _DAY_ZERO).all():
            return column.dt.time()
        return column.dt.date() if (column.dt.time() == dt.time()).all() else column
    return column
