"""Reading a table from a file: whole, as a model's columns, or in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, Unpack, overload

import polars as pl

from roughkit.errors import warn
from roughkit.io.formats.opening import open_table
from roughkit.io.info import OptionKeywords, Options, Reading, TableInfo
from roughkit.io.output import PathLike
from roughkit.io.raw import RawRows, RawTable, Request
from roughkit.io.reader import Reader
from roughkit.table.schema import Column


@dataclass(frozen=True)
class Batch:
    """A run of rows: every column as it stands in the file, and the wanted ones typed.

    `info` tells how the file was read, as of its first batch.
    """

    cells: pl.DataFrame
    typed: pl.DataFrame
    info: TableInfo


@overload
def read_table(
    path: PathLike, *, return_info: Literal[False] = False, **options: Unpack[OptionKeywords]
) -> pl.DataFrame: ...
@overload
def read_table(
    path: PathLike, *, return_info: Literal[True], **options: Unpack[OptionKeywords]
) -> tuple[pl.DataFrame, TableInfo]: ...
def read_table(
    path: PathLike, *, return_info: bool = False, **options: Unpack[OptionKeywords]
) -> pl.DataFrame | tuple[pl.DataFrame, TableInfo]:
    """Return every column of a file, typed, as a polars frame.

    Reads CSV and its relatives, xlsx, Parquet, ARFF, KEEL, RSES and MATLAB files. Where a file can
    be read in two ways, an `InputError` names the cell and the option that settles it.

    Parameters
    ----------
    path : str or path
        A file, gzipped or not; a folder of Parquet files; "-" for standard input; or one of
        "demo:wdbc", "demo:iris", "demo:wine" and "demo:digits".
    return_info : bool, default=False
        Also return a `TableInfo`: how the file was read, and the target that it declares.
        Without it, the info's warnings are issued as `RoughkitWarning`.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1. By default the first that holds a table.
    missing : list of str, optional
        What else means "no value", beside an empty cell, ?, N/A, NULL and #N/A.
    nominal, numeric : list of str, optional
        Columns to read as categories, and as numbers, whatever they look like.
    ignore : list of str, optional
        Columns to leave out of the frame.
    header : bool, optional
        Whether the first row holds names. Without them the columns are x0, x1 and so on.
    skip : int, optional
        The number of rows above the table.
    decimal : {".", ","}, optional
        The decimal mark. The other one then groups thousands.
    day_first : bool, optional
        Whether 01/02/2024 is in February.
    separator : str, optional
        The character between cells, or "tab" or "space".
    encoding : str, optional
        The text encoding, by a name that Python knows.
    """
    frame, info = read_as(path, None, None, **options)
    if return_info:
        return frame, info
    for warning in info.warnings:
        warn(warning)
    return frame


def read_as(
    path: PathLike,
    columns: Sequence[Column] | None,
    reading: Reading | None = None,
    **options: Unpack[OptionKeywords],
) -> tuple[pl.DataFrame, TableInfo]:
    """Return only a model's columns, as the kinds that it recorded; for None, every column.

    A nominal column comes as text: `str(category)` where a cell is a spelling of one, and
    otherwise the trimmed cell. The options are those of `read_table`.
    """
    request = Request(path, Options(**options), columns, reading)
    with open_table(request) as table:
        reader = Reader(table, request)
        part = next(reader.parts())
    return reader.typed(reader.trimmed(part)), reader.info()


def read_batches(
    path: PathLike,
    columns: Sequence[Column] | None = None,
    reading: Reading | None = None,
    **options: Unpack[OptionKeywords],
) -> Iterator[Batch]:
    """Yield a file of any length in batches, typed as `read_as` would type it.

    Without `columns`, all are typed, and the first batch settles their kinds. Numbers are always
    Float64. Notices about the file are issued as warnings.
    """
    request = Request(path, Options(**options), columns, reading, in_batches=True)
    info, issued = None, set[str]()

    def issue_warnings() -> None:
        for sentence, is_warning in request.notes.items():
            if is_warning and sentence not in issued:
                issued.add(sentence)
                warn(sentence)

    with open_table(request) as table:
        reader = Reader(table, request)
        parts = reader.parts()
        first, second = next(parts), next(parts, None)
        # Only of a table in one part is it known what ends it, and which columns are empty.
        for part in chain([first, second], parts) if second else [reader.trimmed(first)]:
            typed = reader.typed(part)
            if info is None and columns is None:
                reader.settle_kinds(typed)
            info = info or reader.info()
            issue_warnings()
            floats = [one.cast(pl.Float64) if one.dtype.is_integer() else one for one in typed]
            yield Batch(part.cells, pl.DataFrame(floats), info)
        issue_warnings()


def read_cells(
    part: RawRows,
    path: PathLike,
    columns: Sequence[Column] | None = None,
    reading: Reading | None = None,
    first: TableInfo | None = None,
    **options: Unpack[OptionKeywords],
) -> Batch:
    """Type some rows that were taken from the Parquet table at `path`, as `read_as` would.

    `first` tells how the table's first rows were read, which these must not contradict.
    """
    request = Request(path, Options(**options), columns, reading, in_batches=True)
    reader = Reader(RawTable.typed("Parquet", part.cells.schema, ()), request)
    if first is not None:
        reader.follow(first)
    return Batch(part.cells, reader.typed(part), reader.info())
