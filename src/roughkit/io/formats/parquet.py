"""A Parquet file, or a folder of them."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import polars as pl

from roughkit.errors import InputError
from roughkit.io.limits import check_file_size, check_shape
from roughkit.io.raw import RawTable, Request
from roughkit.io.stream import Stream, damaged, unsupported

_BATCH_CELLS = 1_000_000
_MOST_DECIMAL_DIGITS = 38  # that polars holds
_LOGS = {"Delta Lake": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}
_PARTITION_TYPES = {
    r"-?(0|[1-9][0-9]{0,17})": pl.Int64,
    r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?": pl.Float64,
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}": pl.Date,
    r"true|false": pl.Boolean,
}


@dataclass(frozen=True)
class Columns:
    """The columns that a table's files store, and those that folders below `root` name."""

    stored: pl.Schema
    root: Path | None
    partitions: dict[str, Any]

    @classmethod
    def of(cls, files: Sequence[Any], root: Path | None, source: str) -> Self:
        """`files` are absolute paths, or one file's content."""
        with parquet_errors(source):
            stored = pl.scan_parquet(files[0], glob=False, hive_partitioning=False).collect_schema()
            with files[0].open("rb") if isinstance(files[0], Path) else io.BytesIO(files[0]) as one:
                has_units = "ARROW:schema" in pl.read_parquet_metadata(one)
        for name, dtype in stored.items():
            if isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > _MOST_DECIMAL_DIGITS:
                raise InputError(
                    f"Column {name!r} of {source} is a decimal of {dtype.precision} digits, and "
                    f"the limit is {_MOST_DECIMAL_DIGITS}. Save it as a float or as text."
                )
            # Spark's INT96 is taken for nanoseconds, which reach only from 1677 to 2262.
            if isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns" and not has_units:
                stored[name] = pl.Datetime("us", dtype.time_zone)
        named = [_partition(file, root) for file in files]
        if any(one.keys() != named[0].keys() for one in named):
            raise InputError(
                f"The files of {source} differ in the name=value folders that they lie in. "
                "Name a folder that holds one table."
            )
        keys = (key for key in named[0] if key not in stored)
        return cls(stored, root, {key: _type_of({one[key] for one in named}) for key in keys})

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({**self.stored, **self.partitions})

    def scan(self, files: Sequence[Any]) -> pl.LazyFrame:
        """Polars would take columns from the folders above the table too, and drop zeros."""
        scans = []
        for values, alike in groupby(files, lambda file: _partition(file, self.root)):
            scan = pl.scan_parquet(
                list(alike),
                glob=False,
                hive_partitioning=False,
                schema=self.stored,
                cast_options=pl.ScanCastOptions(datetime_cast="nanosecond-downcast"),
            )
            named = (_constant(values[k], dtype).alias(k) for k, dtype in self.partitions.items())
            scans.append(scan.with_columns(named))
        return pl.concat(scans)


def _partition(file: Any, root: Path | None) -> dict[str, str | None]:
    folders = file.parent.relative_to(root).parts if root else ()
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _type_of(values: set[str | None]) -> Any:
    for pattern, dtype in _PARTITION_TYPES.items():
        if all(re.fullmatch(pattern, value) for value in values if value):
            return dtype
    return pl.String


def _constant(value: str | None, dtype: Any) -> pl.Expr:
    text = pl.lit(value or None, pl.String)
    if dtype == pl.Boolean:
        return text == "true"
    return text.str.to_date("%Y-%m-%d", strict=False) if dtype == pl.Date else text.cast(dtype)


def read_parquet(stream: Stream, request: Request) -> RawTable:
    if not request.in_batches:
        stream.check_size()
    return _parquet_table(
        [stream.path.absolute() if stream.path else stream.whole()], None, request
    )


def read_parquet_folder(folder: Path, request: Request) -> RawTable:
    files = parquet_files(folder, request.source)
    if not request.in_batches:
        check_file_size(request.source, sum(file.stat().st_size for file in files))
    return _parquet_table(files, folder.absolute(), request)


def parquet_files(folder: Path, source: str) -> list[Path]:
    """Return a folder's Parquet files, part 2 before part 10."""
    files = [
        file.absolute()
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq", ".parq") and file.is_file()
        if not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{source} is a folder with no Parquet files. Name a file.")
    _refuse_logged_tables(folder.absolute(), files, source)
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), str(file)))


def _refuse_logged_tables(root: Path, files: list[Path], source: str) -> None:
    """Such a table keeps the files of deleted rows, and only its log tells which those are."""
    folders = {root / folder for file in files for folder in file.relative_to(root).parents}
    top = root.resolve()
    while "=" in top.name or top.name == "data":  # a partition, or Iceberg's folder of files
        folders.add(top := top.parent)
    for kind, log in _LOGS.items():
        if any(any(folder.glob(log)) for folder in folders):
            raise InputError(
                f"{source} holds files of a table in {kind} format, which may include deleted "
                "rows. Export the table's current rows to Parquet or CSV, and use that."
            )


def _parquet_table(files: Sequence[Any], root: Path | None, request: Request) -> RawTable:
    columns = Columns.of(files, root, request.source)
    schema = columns.schema
    with parquet_errors(request.source):
        scan = columns.scan(files)
        n_rows = 0 if request.in_batches else scan.select(pl.len()).collect().item()
    check_shape(request.source, n_rows, len(schema))

    def frames() -> Iterator[pl.DataFrame]:
        with parquet_errors(request.source):
            if request.in_batches:
                yield from scan.collect_batches(chunk_size=max(_BATCH_CELLS // len(schema), 1000))
            else:
                yield scan.collect()

    return RawTable.typed("Parquet", schema, frames())


@contextmanager
def parquet_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.SchemaError, pl.exceptions.ColumnNotFoundError):
        raise InputError(
            f"The files of {source} differ in their columns or types. Name one of them, or a "
            "folder that holds one table."
        ) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        if "out of specification" in str(error):
            raise damaged(source, "Parquet") from None
        raise unsupported(source, "Parquet", error) from None
