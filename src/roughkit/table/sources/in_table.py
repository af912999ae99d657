"""A table that is encoded already. A learner inherits how its columns were read."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Array, Floats, Ints
from roughkit.table.schema import Column, Schema, Table
from roughkit.table.sources.base import Levels, Source, Storage
from roughkit.table.sources.cells import factorize_array, whole_codes
from roughkit.table.units import from_number


class TableSource(Source):
    """The rows of a learnt table, so with no `UNSEEN` code. It is its own native type."""

    def __init__(self, table: Table) -> None:
        self.table, self.shape = table, (table.n_rows, table.n_columns)
        self.n_rows, self.n_columns = self.shape
        self.header, self.read_as = table.schema.names, table.schema.columns
        self.target = table.schema.target

    @property
    def native(self) -> Any:  # type: ignore[override]
        return self

    @property
    def columns(self) -> list[str]:
        return self.names

    def _dtypes(self) -> list[Any]:
        return [np.float64] * self.n_columns

    def _storage(self, dtype: Column) -> Storage:
        if dtype.kind == "nominal":
            return "ordered" if dtype.ordered else "category"
        return (
            "utc" if dtype.utc else "values" if dtype.kind == "time" else cast(Storage, dtype.kind)
        )

    @cached_property
    def storage(self) -> list[Storage]:
        return list(map(self._storage, self.table.schema.columns))

    def numbers(self, positions: Sequence[int]) -> Floats:
        return self.table.values[np.asarray(positions, dtype=np.intp)]

    def number_column(self, position: int) -> Array:
        return self.table.values[position]

    def microseconds(self, position: int) -> Floats:
        return self.table.values[position].copy()

    def factorize(self, position: int) -> tuple[Ints, list[Any]]:
        column, values = self.table.schema.columns[position], self.table.values[position]
        if column.kind == "nominal":
            return whole_codes(values), list(column.categories)
        indices, distinct = factorize_array(values)
        return indices, [None if one is None else from_number(column, one) for one in distinct]

    def select(self, positions: Sequence[int]) -> Any:
        return TableSource(self.table.select(positions))

    def take(self, rows: Ints) -> Any:
        return TableSource(self.table.take(rows))

    def assemble(self, made: Floats, order: Ints, names: list[str] | None, levels: Levels) -> Any:
        columns = []
        for name, at in zip(names or self.names, order.tolist(), strict=True):
            column = self.table.schema.columns[~at] if at < 0 else Column(name)
            if at >= 0 and levels is not None:
                column = Column(name, "nominal", categories=tuple(levels[at]), ordered=True)
            columns.append(replace(column, name=name))
        values = [self.table.values[~at] if at < 0 else made[at] for at in order]
        return TableSource(Table(Schema(tuple(columns)), np.array(values)))
