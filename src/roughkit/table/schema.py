"""What was learnt about each column, and a table encoded by it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import msgspec
import numpy as np

from roughkit.arrays import Bools, Floats, Ints

Kind = Literal["number", "nominal", "date", "datetime", "time", "duration"]
Category = str | bool | int | float

UNSEEN = -1.0
"""The code of a category that training did not show. It equals no training code."""


class Column(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One column as training showed it.

    A nominal value is encoded as its position in `categories`. Dates, times and durations are
    encoded as microseconds. `low` and `high` bound the encoded training values.
    """

    name: str
    kind: Kind = "number"
    low: float = 0.0
    high: float = 0.0
    categories: tuple[Category, ...] = ()
    ordered: bool = False
    utc: bool = False
    spellings: tuple[tuple[str, str], ...] = ()
    """Pairs of another spelling and the category that it stands for."""
    missing: tuple[str, ...] = ()
    """The user's markers of a missing value, beside the usual ones."""
    decimal: str | None = None
    day_first: bool | None = None
    """How numbers and dates that come as text are written, if training showed it."""
    formatted: bool = False
    """Whether training had numbers with a currency sign or with marks between thousands."""
    missing_share: float | None = None
    central: tuple[float, float] | None = None
    """The share of training rows without a value, and the range of 95% of the numbers."""
    has_namesake: bool = False
    """Whether another column of the training table had this name in another letter case."""

    @classmethod
    def unused(cls, name: str) -> "Column":
        """Return a column of which only the name is kept. Any cell may stand in it."""
        return cls(name, "nominal")


class Schema(msgspec.Struct, frozen=True, dict=True):
    """The columns of a table, with their properties also as arrays by column position.

    Unless `named`, the table had no header, and its columns are x0, x1 and so on. `target` is
    the name of the labels, if they had one.
    """

    columns: tuple[Column, ...]
    named: bool = True
    target: str | None = None

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def nominal(self) -> Bools:
        """True for categories, ordered ones too."""
        return np.array([column.kind == "nominal" for column in self.columns], dtype=bool)

    @cached_property
    def ordered(self) -> Bools:
        """True where the encoded values have an order: numbers, dates and ordered categories."""
        return ~self.nominal | np.array([column.ordered for column in self.columns], dtype=bool)

    @cached_property
    def n_categories(self) -> Ints:
        return np.array([len(column.categories) for column in self.columns], dtype=np.int64)

    @cached_property
    def low(self) -> Floats:
        return np.array([column.low for column in self.columns], dtype=np.float64)

    @cached_property
    def span(self) -> Floats:
        return np.array([column.high for column in self.columns], dtype=np.float64) - self.low

    @cached_property
    def central(self) -> Floats:
        """Columns by 2: the range of most numbers. Other kinds, such as dates, have no bounds."""
        return np.array(
            [
                one.central or (one.low, one.high) if one.kind == "number" else (-np.inf, np.inf)
                for one in self.columns
            ]
        )

    @cached_property
    def codes(self) -> dict[int, dict[Category, int]]:
        """For each nominal column's position, the code of every category and other spelling."""
        codes = {}
        for position in np.flatnonzero(self.nominal).tolist():
            column = self.columns[position]
            own = {category: code for code, category in enumerate(column.categories)}
            codes[position] = {other: own[to] for other, to in column.spellings if to in own} | own
        return codes

    @cached_property
    def matchers(self) -> dict[int, Callable[[str], str | None]]:
        """By position, the `Matcher` of each column that has needed one so far."""
        return {}

    def with_columns(self, columns: Iterable[Column]) -> Self:
        return msgspec.structs.replace(self, columns=tuple(columns))

    def select(self, positions: Sequence[int] | Ints) -> Self:
        return self.with_columns(self.columns[position] for position in positions)

    def keeping(self, positions: Collection[int]) -> Self:
        """Return the schema with nothing left of the other columns but their names."""
        return self.with_columns(
            column if at in positions else Column.unused(column.name)
            for at, column in enumerate(self.columns)
        )


@dataclass(frozen=True)
class Table:
    """Encoded rows. `values[j]` is column j: contiguous float64, with NaN for a missing value."""

    schema: Schema
    values: Floats

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    @property
    def n_columns(self) -> int:
        return self.values.shape[0]

    def scaled(self) -> Floats:
        """Return `values` with numbers scaled by the training range, unclipped.

        A column that was constant becomes 0 throughout. Nominal codes stay as they are.
        """
        nominal, span = self.schema.nominal, self.schema.span
        scaled = self.values - np.where(nominal, 0.0, self.schema.low)[:, None]
        scaled /= np.where(nominal, 1.0, np.where(span > 0, span, np.inf))[:, None]
        return scaled

    def select(self, positions: Sequence[int] | Ints) -> "Table":
        return Table(self.schema.select(positions), self.values[np.asarray(positions, np.intp)])

    def take(self, rows: Ints) -> "Table":
        """Return those rows, under the same schema."""
        return Table(self.schema, self.values.take(rows, axis=1))
