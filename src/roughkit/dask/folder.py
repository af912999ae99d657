"""A folder of Parquet files, cut into runs of rows that a worker reads by itself."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from roughkit.errors import InputError, option
from roughkit.io.formats.parquet import Columns, parquet_errors, parquet_files
from roughkit.io.output import PathLike
from roughkit.io.raw import RawRows, source_name

PIECE_CELLS = 3_000_000


class Piece(NamedTuple):
    """The rows `start:stop` of a file that has `rows_before` rows of the table before it."""

    file: Path
    start: int
    stop: int
    rows_before: int


@dataclass(frozen=True)
class Folder:
    path: PathLike
    columns: Columns

    @property
    def schema(self) -> pl.Schema:
        return self.columns.schema

    @classmethod
    def cut(cls, path: Any) -> tuple[Self, list[Piece]]:
        """Return the folder and its pieces in order, from the files' footers alone."""
        if not isinstance(path, str | os.PathLike):
            raise InputError("With a scheduler, name a folder of Parquet files, not a frame.")
        place, source = Path(path).expanduser(), source_name(path)
        if place.is_file() and place.suffix.lower() == ".parquet":
            files, root = [place.absolute()], None
        elif place.is_dir():
            files, root = parquet_files(place, source), place.absolute()
        else:
            raise InputError(
                f"A cluster needs a folder of Parquet files, and {source} is none. "
                f"Write the table as Parquet, or drop {option('scheduler')}."
            )
        folder = cls(path, Columns.of(files, root, source))
        pieces, n_rows, step = [], 0, max(PIECE_CELLS // len(folder.schema), 1000)
        with parquet_errors(source):
            for file in files:
                length = folder.columns.scan([file]).select(pl.len()).collect().item()
                starts = range(0, length, step)
                pieces += [Piece(file, at, min(at + step, length), n_rows) for at in starts]
                n_rows += length
        if not pieces:
            raise InputError(f"{source} is empty: it has column names but no rows.")
        return folder, pieces

    def read(self, piece: Piece, names: list[str] | None = None) -> RawRows:
        """Return a piece's cells in the named columns, or in all."""
        file, start, stop, rows_before = piece
        if not file.exists():
            raise InputError(f"A worker finds no {str(file)!r}. Give all machines that same path.")
        scan = self.columns.scan([file]).slice(start, stop - start)
        if names is not None:  # by position, since polars may read a name as a pattern
            scan = scan.select(pl.nth(list(map(self.schema.names().index, names))))
        with parquet_errors(source_name(self.path)):
            return RawRows(scan.collect(), rows_before + 1 + np.arange(start, stop))
