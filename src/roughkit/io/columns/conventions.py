"""The two things that one cell may leave open: the decimal mark, and the order of day and month."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from roughkit.io.columns.stacks import Stack
from roughkit.table import dates, numbers

Choice = TypeVar("Choice")

_LEAST_PURITY = 0.9
"""The share of a column's cells with digits that must be values, for it to settle other columns.

Some addresses and lists look like numbers (10.100.200.250; 1,2) by chance.
"""


@dataclass(frozen=True)
class Ways(Generic[Choice]):
    """Two ways to write a value.

    These are the patterns of a cell that each way can read, of a value in any way, and of
    something found in every cell for which the way matters.
    """

    signs: dict[Choice, str]
    value: str
    matters: str


DECIMAL_MARK = Ways(numbers.WITH_MARK, numbers.NUMBER, "[.,]")
DAY_FIRST = Ways(
    {True: dates.DAY_FIRST, False: dates.MONTH_FIRST}, dates.DATETIME, dates.ORDER_MATTERS
)


class Convention(Generic[Choice]):
    """A choice between two ways, made for each column.

    What the user `given` comes first; then what the column's own cells show; then what a model
    `recorded` of it; then what the rest of the file shows, if that is one way only; then what is
    `usual` for such a file.
    """

    def __init__(
        self,
        ways: Ways[Choice],
        given: Choice | None,
        usual: Choice | None,
        recorded: Mapping[str, Choice],
    ) -> None:
        self._ways, self.given, self._usual = ways, given, usual
        self._recorded = recorded
        self._by_column: dict[str, set[Choice]] = {}
        self._in_file: set[Choice] = set()
        self.indifferent: set[str] = set()
        """Columns whose last observed cells read the same either way."""

    def observe(self, stack: Stack) -> None:
        """Take note of the cells that only one way can read. A sample nearly always has some."""
        self.indifferent.difference_update(stack.names)
        if self.given is not None:
            return
        sample = stack.sample()
        self._observe(sample)
        are_open = [name not in self._by_column for name in stack.names]
        for is_open, part in stack.split(are_open):
            if is_open and not part.cells.str.contains(self._ways.matters).any():
                self.indifferent.update(part.names)
            elif is_open and sample is not stack:
                self._observe(part)

    def _observe(self, stack: Stack) -> None:
        fits = [stack.cells.str.contains(sign) for sign in self._ways.signs.values()]
        for choice, own, other in zip(self._ways.signs, fits, fits[::-1], strict=True):
            shows = stack.count(own & ~other) > 0
            for at in np.flatnonzero(shows).tolist():
                self._by_column.setdefault(stack.names[at], set()).add(choice)
            if shows.any() and choice not in self._in_file:
                is_pure = stack.matches(self._ways.value) >= _LEAST_PURITY * stack.matches("[0-9]")
                self._in_file |= {choice} if (shows & is_pure).any() else set()

    def shown(self, name: str, choice: Choice) -> None:
        self._by_column.setdefault(name, set()).add(choice)
        self._in_file.add(choice)

    def by_column(self) -> dict[str, Choice]:
        """Return the way of each column that shows one, if the file has both."""
        ways = self._by_column.items() if len(self._in_file) > 1 else ()
        return {name: next(iter(shown)) for name, shown in ways if len(shown) == 1}

    def of(self, name: str | None = None) -> Choice | None:
        """Return the way of a column, or of the whole file; None if it is open."""
        if self.given is not None:
            return self.given
        if name and name in self._recorded and name not in self._by_column:
            return self._recorded[name]
        shown = self._by_column.get(name, self._in_file) if name else self._in_file
        if len(shown) == 1:
            return next(iter(shown))
        return None if shown and (name is None or name in self._by_column) else self._usual
