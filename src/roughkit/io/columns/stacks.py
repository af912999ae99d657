"""Text columns end to end, so that one polars call serves thousands of them.

Series are nameless while they are typed, since polars takes "*" and "^a.*$" for patterns.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
import polars as pl

from roughkit.arrays import Ints

_STACK_CELLS = 500_000
# A larger sample finds rarer numbers and dates in a column of words, and takes longer.
_SAMPLE_CELLS = 20_000
_FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS = 8, 1000

Key = TypeVar("Key", bound=Hashable)


class Named(NamedTuple):
    name: str
    cells: pl.Series


@dataclass(frozen=True)
class Stack:
    names: list[str]
    cells: pl.Series

    @cached_property
    def height(self) -> int:
        return len(self.cells) // len(self.names)

    def holding(self, cells: pl.Series) -> Self:
        return type(self)(self.names, cells)

    def count(self, mask: pl.Series) -> Ints:
        """Count, column by column, the cells where `mask` is true."""
        if len(self.names) == 1 or not mask.any():
            return np.full(len(self.names), mask.sum(), dtype=np.int64)
        return mask.fill_null(False).to_numpy().reshape(len(self.names), -1).sum(axis=1)

    def matches(self, pattern: str) -> Ints:
        return self.count(self.cells.str.contains(pattern))

    def column(self, at: int) -> pl.Series:
        return self.cells.slice(at * self.height, self.height)

    def one(self, at: int) -> Named:
        return Named(self.names[at], self.column(at))

    def columns(self) -> dict[str, pl.Series]:
        return {name: self.column(at) for at, name in enumerate(self.names)}

    def sample(self) -> Self:
        """Return evenly spaced rows: up to a thousand, and fewer of a wide stack."""
        size = min(max(_SAMPLE_CELLS // len(self.names), _FEWEST_SAMPLE_ROWS), _MOST_SAMPLE_ROWS)
        if size >= self.height:
            return self
        # Uneven steps, so that no short cycle in the rows hides a kind of value.
        rows = (np.arange(size) + np.arange(size) * 0.618 % 1) * (self.height / size)
        return self._taken(np.arange(len(self.names)), rows.astype(np.int64))

    def split(self, keys: Sequence[Key]) -> Iterator[tuple[Key, Self]]:
        """Yield each distinct key with the columns that have it."""
        groups: dict[Key, list[int]] = {}
        for at, key in enumerate(keys):
            groups.setdefault(key, []).append(at)
        for key, group in groups.items():
            is_all = len(groups) == 1
            yield key, self if is_all else self._taken(np.array(group), np.arange(self.height))

    def _taken(self, columns: Ints, rows: Ints) -> Self:
        cells = self.cells.gather((columns[:, None] * self.height + rows).ravel())
        return type(self)([self.names[at] for at in columns.tolist()], cells)


def stacked(columns: dict[str, pl.Series], height: int) -> list[Stack]:
    names, step = list(columns), max(_STACK_CELLS // height, 1)
    groups = [names[start : start + step] for start in range(0, len(names), step)]
    return [
        Stack(group, pl.concat([columns[name] for name in group], rechunk=len(group) > 1))
        for group in groups
    ]
