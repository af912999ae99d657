"""A folder of Parquet files, cut into runs of rows that a worker reads by itself."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from roughkit.errors import InputError, option
from roughkit.io.formats.parquet import parquet_errors, parquet_files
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
    schema: pl.Schema
    is_hive: bool

    @classmethod
    def cut(cls, path: Any) -> tuple[Self, list[Piece]]:
        """Return the folder and its pieces in order, from the files' footers alone."""
        if not isinstance(path, str | os.PathLike):
            raise InputError("With a scheduler, name a folder of Parquet files, not a frame.")
        place, source = Path(path).expanduser(), source_name(path)
        if place.is_file() and place.suffix.lower() == ".parquet":
            files, is_hive = [place.absolute()], False
        elif place.is_dir():
            files, is_hive = parquet_files(place, source)
        else:
            raise InputError(
                f"A cluster needs a folder of Parquet files, and {source} is none. "
                f"Write the table as Parquet, or drop {option('scheduler')}."
            )
        pieces, n_rows = [], 0
        with parquet_errors(source):
            schema = pl.scan_parquet(files, glob=False, hive_partitioning=is_hive).collect_schema()
            folder, step = cls(path, schema, is_hive), max(PIECE_CELLS // len(schema), 1000)
            for file in files:
                length = folder._scan(file).select(pl.len()).collect().item()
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
        scan = self._scan(file).slice(start, stop - start)
        if names is not None:  # by position, since polars may read a name as a pattern
            scan = scan.select(pl.nth([self.schema.names().index(name) for name in names]))
        with parquet_errors(source_name(self.path)):
            return RawRows(scan.collect(), rows_before + 1 + np.arange(start, stop))

    def _scan(self, file: Path) -> pl.LazyFrame:
        hive = self.schema if self.is_hive else None
        return pl.scan_parquet(
            file, glob=False, schema=self.schema, hive_partitioning=self.is_hive, hive_schema=hive
        )
