"""A table held in a pandas frame."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Ints
from roughkit.table.sources.base import STORAGE_BY_LETTER, Levels, Source, Storage
from roughkit.table.sources.cells import (
    CACHED_CELLS,
    as_microseconds,
    factorize_array,
    factorize_objects,
    plain_values,
    transposed,
    whole_codes,
)


class PandasSource(Source):
    def _dtypes(self) -> list[Any]:
        return self.native.dtypes.tolist()

    def _storage(self, dtype: Any) -> Storage:
        if hasattr(dtype, "categories"):
            return "ordered" if dtype.ordered else "category"
        if dtype.kind == "M" and not isinstance(dtype, np.dtype):
            return "utc" if hasattr(dtype, "tz") else "values"
        return STORAGE_BY_LETTER.get(dtype.kind, "values")

    def numbers(self, positions: Sequence[int]) -> Floats:
        # Taking columns from pandas costs more than converting a small frame whole.
        is_small = self.n_rows * self.n_columns < CACHED_CELLS
        if (is_small or len(positions) == self.n_columns) and set(self.storage) == {"number"}:
            return transposed(self.native.to_numpy(np.float64, na_value=np.nan), positions)
        block = self.select(positions).to_numpy(np.float64, na_value=np.nan)
        return transposed(block, range(len(positions)))

    def number_column(self, position: int) -> Array:
        series = self.native.iloc[:, position]
        is_plain = isinstance(series.dtype, np.dtype)
        return series.to_numpy() if is_plain else series.to_numpy(np.float64, na_value=np.nan)

    def microseconds(self, position: int) -> Floats:
        series = self.native.iloc[:, position]
        if self.storage[position] == "utc":
            series = series.dt.tz_convert(None)
        return as_microseconds(series.to_numpy())

    @cached_property
    def _cells(self) -> list[list[Any]]:
        return self.native.to_numpy(object).T.tolist()

    def factorize(self, position: int) -> tuple[Ints, list[Any]]:
        is_tiny = self.n_rows <= 8 and 1 < self.n_columns <= 1000
        if is_tiny and self.storage[position] in ("values", "category"):
            return factorize_objects(self._cells[position])
        column = self.native.iloc[:, position].array
        if self.storage[position] in ("category", "ordered"):
            return column.codes, plain_values(column.categories.tolist())
        try:
            codes, values = column.factorize()
        except TypeError:
            return factorize_array(column.to_numpy())
        is_single = self.is_single[position]
        return codes, plain_values(list(np.asarray(values, "f")) if is_single else values.tolist())

    def select(self, positions: Sequence[int]) -> Any:
        return self.native.take(positions, axis=1)

    def take(self, rows: Ints) -> Any:
        return self.native.take(rows)

    def assemble(self, made: Floats, order: Ints, names: list[str] | None, levels: Levels) -> Any:
        import pandas as pd

        if levels is None:
            frame = pd.DataFrame(made.T, self.native.index, copy=False)
        else:
            columns = (
                pd.Categorical.from_codes(whole_codes(codes), labels, ordered=True)
                for codes, labels in zip(made, levels, strict=True)
            )
            frame = pd.DataFrame(dict(enumerate(columns)), self.native.index)
        if (is_kept := order < 0).any():
            frame = pd.concat([frame, self.select((~order[is_kept]).tolist())], axis=1)
            frame = frame.take(np.where(is_kept, len(made) + is_kept.cumsum() - 1, order), axis=1)
        frame.columns = self.native.columns if names is None else names
        return frame
