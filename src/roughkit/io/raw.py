"""What every format's reader is asked, and what it hands back: cells that are not yet typed."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from roughkit.arrays import Ints
from roughkit.io.info import Options, Reading
from roughkit.io.output import PathLike
from roughkit.table.schema import Column

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass
class Request:
    """What to read. `columns` and `reading` are a model's; without them, every column is read."""

    path: PathLike
    options: Options
    columns: Sequence[Column] | None = None
    reading: Reading | None = None
    in_batches: bool = False
    notes: dict[str, bool] = field(default_factory=dict)
    """Sentences on how the table was read, each with whether it is a warning."""

    def __post_init__(self) -> None:
        self.source, self.encoding = source_name(self.path), self.options.encoding
        self.needed = [column.name for column in self.columns or ()]

    def note(self, sentence: str, *, warning: bool = False) -> None:
        self.notes[sentence] = warning


@dataclass(frozen=True)
class RawRows:
    """A run of rows. `rows` are their numbers in the file, from 1, as a spreadsheet shows them."""

    cells: pl.DataFrame
    rows: Ints
    parsed_mark: str | None = None
    """The decimal mark of the columns that a text file's reader has already made numbers of."""

    def __len__(self) -> int:
        return len(self.rows)

    def without(self, positions: Ints) -> "RawRows":
        kept = np.delete(np.arange(len(self)), positions)
        return replace(self, cells=self.cells[kept], rows=self.rows[kept])

    @staticmethod
    def joined(parts: Sequence["RawRows"]) -> "RawRows":
        if len(parts) == 1:
            return parts[0]
        cells = pl.concat([part.cells for part in parts], rechunk=False)
        return RawRows(cells, np.concatenate([part.rows for part in parts]))


@dataclass
class RawTable:
    """An open table. `parts` are its rows, and `declared` the kinds that the file itself gives."""

    format: str
    names: list[str]
    parts: Iterator[RawRows]
    target: str | None = None
    declared: dict[str, Literal["number", "nominal"]] = field(default_factory=dict)
    verbatim: bool = False
    """True where the format marks missing values and categories, so that text is taken as it is."""
    laid_out_by_hand: bool = False
    """True where empty rows, repeated headers and a footer are layout rather than data."""
    stored_numbers: dict[str, pl.Series] = field(default_factory=dict)
    """In a column of text, the cells that the file holds as numbers, so with a decimal point."""
    header: bool = True
    unnamed: Sequence[str] = ()
    not_data: dict[str, str] = field(default_factory=dict)
    """Columns that the file sets apart from its data, such as an index, each with the reason."""
    separator: str | None = None
    row_word: str = "row"

    @staticmethod
    def typed(
        format: str, schema: pl.Schema, frames: Iterable[pl.DataFrame], target: str | None = None
    ) -> "RawTable":
        """Return the table of a format that stores types, so that its text is nominal."""

        def parts() -> Iterator[RawRows]:
            first = 1
            for frame in frames:
                yield RawRows(frame, np.arange(first, first + frame.height))
                first += frame.height

        text = (name for name, dtype in schema.items() if dtype == pl.String)
        table = RawTable(format, list(schema), parts(), target, dict.fromkeys(text, "nominal"))
        index = filter(_UNNAMED_INDEX.fullmatch, schema)
        table.not_data = dict.fromkeys(index, "it is the index of the frame that was saved")
        return table


def source_name(path: PathLike) -> str:
    return "Standard input" if path == "-" else repr(os.fspath(path))


def excerpt(text: str) -> str:
    """Return a user's name or cell in quotes, cut to fit a message of one line."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def row_excerpt(cells: Sequence[str]) -> str:
    return excerpt(" ".join(cells).strip())
