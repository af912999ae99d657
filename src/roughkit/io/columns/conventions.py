"""Settling, for each column of a file, the decimal mark and the order of day and month."""

from collections.abc import Iterable, Mapping
from typing import Generic

import numpy as np

from roughkit.io.columns.stacks import Stack
from roughkit.table.ways import Choice, Ways

_LEAST_PURITY = 0.9
"""The share of a column's cells with digits that must be values, for it to settle other columns.

Some addresses and lists look like numbers (10.100.200.250; 1,2) by chance.
"""


class Convention(Generic[Choice]):
    """A choice between two ways, made for each column.

    What the user `given` comes first; then what the column's own cells show; then what a model
    `recorded` of it; then what the rest of the file shows, if that is one way only; then what is
    `usual` for such a file. In a stream, a column's way is `settled` once it has mattered.
    """

    def __init__(
        self,
        ways: Ways[Choice],
        given: Choice | None,
        usual: Choice | None,
        recorded: Mapping[str, Choice],
    ) -> None:
        self.ways, self.given, self._usual = ways, given, usual
        self._recorded = recorded
        self._by_column: dict[str, set[Choice]] = {}
        self._in_file: set[Choice] = set()
        self.settled: dict[str, Choice] = {}
        self.indifferent: set[str] = set()
        """Columns whose last observed cells read the same either way."""

    def observe(self, stack: Stack) -> None:
        """Take note of the cells that only one way can read. A sample nearly always has some."""
        self.indifferent.difference_update(stack.names)
        if self.given is not None or self.settled.keys() >= set(stack.names):
            return
        sample = stack.sample()
        self._observe(sample)
        are_open = [name not in self._by_column for name in stack.names]
        for is_open, part in stack.split(are_open):
            if is_open and not part.cells.str.contains(self.ways.matters).any():
                self.indifferent.update(part.names)
            elif is_open and sample is not stack:
                self._observe(part)

    def _observe(self, stack: Stack) -> None:
        for choice, is_proof in self.ways.proofs(stack.cells).items():
            shows = stack.count(is_proof) > 0
            for at in np.flatnonzero(shows).tolist():
                self._by_column.setdefault(stack.names[at], set()).add(choice)
            if shows.any() and choice not in self._in_file:
                is_pure = stack.matches(self.ways.value) >= _LEAST_PURITY * stack.matches("[0-9]")
                self._in_file |= {choice} if (shows & is_pure).any() else set()

    def shown(self, name: str, choice: Choice) -> None:
        self._by_column.setdefault(name, set()).add(choice)
        self._in_file.add(choice)

    def by_column(self, names: Iterable[str]) -> dict[str, Choice]:
        """Return the way of each of those columns that has one."""
        return {name: way for name in names if (way := self.of(name)) is not None}

    def settle(self, names: Iterable[str]) -> None:
        """Have later batches of these columns read as the last one was."""
        if self.given is None:
            self.settled |= self.by_column(name for name in names if name not in self.indifferent)

    def of(self, name: str | None = None) -> Choice | None:
        """Return the way of a column, or of the whole file; None if it is open."""
        if self.given is not None:
            return self.given
        if name and name in self.settled:
            return self.settled[name]
        if name and name in self._recorded and name not in self._by_column:
            return self._recorded[name]
        shown = self._by_column.get(name, self._in_file) if name else self._in_file
        if len(shown) == 1:
            return next(iter(shown))
        return None if shown and (name is None or name in self._by_column) else self._usual
