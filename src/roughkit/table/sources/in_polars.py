"""A table held in a polars frame."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Ints
from roughkit.table.sources.base import Levels, Source, Storage
from roughkit.table.sources.cells import (
    as_microseconds,
    factorize_array,
    factorize_objects,
    whole_codes,
)

_FIRST_PROCESS = os.getpid()
_STORAGE_BY_POLARS_NAME: dict[str, Storage] = {
    "Date": "date",
    "Datetime": "datetime",
    "Duration": "duration",
    "Enum": "ordered",
}


class PolarsSource(Source):
    def _dtypes(self) -> list[Any]:
        return [type(dtype) for dtype in self.native.dtypes]

    def _storage(self, dtype: Any) -> Storage:
        if dtype.is_numeric():
            return "number"
        return _STORAGE_BY_POLARS_NAME.get(dtype.__name__, "values")

    @cached_property
    def storage(self) -> list[Storage]:
        return [
            "utc" if held == "datetime" and self.native.to_series(at).dtype.time_zone else held
            for at, held in enumerate(super().storage)
        ]

    def numbers(self, positions: Sequence[int]) -> Floats:
        numbers = np.empty((len(positions), self.n_rows))
        for row, position in zip(numbers, positions, strict=True):
            row[:] = self.number_column(position)
        return numbers

    def number_column(self, position: int) -> Array:
        series = self.native.to_series(position)
        is_too_wide = type(series.dtype).__name__.endswith("Int128")  # for NumPy
        return (series.cast(float) if is_too_wide else series).to_numpy()

    def microseconds(self, position: int) -> Floats:
        return as_microseconds(self.native.to_series(position).to_numpy())

    def factorize(self, position: int) -> tuple[Ints, list[Any]]:
        import polars as pl

        column = self.native.to_series(position).alias("cells")  # a name may read as a pattern
        if column.dtype in (pl.String, pl.Categorical) and self.n_rows > 500 and not _is_forked():
            levels = column.unique().drop_nulls().cast(pl.String)
            column = column.cast(pl.Enum(levels))
        if isinstance(column.dtype, pl.Enum):
            codes = whole_codes(column.to_physical().cast(pl.Float64).to_numpy())
            return codes, column.dtype.categories.to_list()
        if column.dtype.is_integer():
            short = column.cast(pl.Int32, strict=False)
            # Beside a missing value NumPy gets floats, in which long codes would run together.
            if short.null_count() > column.null_count():
                return factorize_objects(column.to_list())
            column = short
        if self.storage[position] == "number" or column.dtype == pl.Boolean:
            return factorize_array(column.to_numpy())
        return factorize_objects(column.to_list())

    def select(self, positions: Sequence[int]) -> Any:
        # By series rather than by name: polars reads a name such as "^a.*$" as a pattern.
        columns = self.native.get_columns()
        return type(self.native)([columns[position] for position in positions])

    def take(self, rows: Ints) -> Any:
        if _is_forked():
            return type(self.native)([column.gather(rows) for column in self.native.get_columns()])
        return self.native[rows]

    def assemble(self, made: Floats, order: Ints, names: list[str] | None, levels: Levels) -> Any:
        import polars as pl

        own, columns = self.native.get_columns(), []
        for name, at in zip(names or self.names, order.tolist(), strict=True):
            column = own[~at] if at < 0 else pl.Series(made[at], nan_to_null=True)
            if at >= 0 and levels is not None:
                column = pl.Series(levels[at], dtype=pl.Enum(levels[at])).gather(column.cast(int))
            columns.append(column.alias(name))
        return pl.DataFrame(columns)


def _is_forked() -> bool:
    """A forked child lacks polars' threads, and a call that needs them would never return."""
    return os.getpid() != _FIRST_PROCESS
