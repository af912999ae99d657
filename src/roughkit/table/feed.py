"""Noticing new rows that are unlike the training rows: unseen categories, and a broken feed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import warn
from roughkit.table.schema import Column, Schema
from roughkit.table.units import format_value
from roughkit.text import count, listed

_SAMPLED_ROWS = 256  # more give surer shares, and slow every fit and every prediction
_TAIL = 0.025
_MARGIN = 0.1
"""How far, relative to its size, a number may pass the central range, as next year's year does."""
_LEAST_SHARE = 0.1
"""Odd cells are taken to be at least this common, since a sample may have missed them."""
_SURPRISE = 20.0
"""A batch of rows like the training rows is reported with a chance below exp(-this)."""
_FEWEST_ROWS = int(_SURPRISE / -np.log(_LEAST_SHARE))
_SHOWN_VALUES = 5


def sampled_rows(n_rows: int, most: int = _SAMPLED_ROWS) -> Ints:
    """Return rows from all over a table, at uneven steps so that no cycle in them misleads."""
    if n_rows <= most:
        return np.arange(n_rows)
    steps = np.arange(most)
    return ((steps + steps * 0.618 % 1) * (n_rows / most)).astype(np.int64)


def training_facts(values: Floats) -> tuple[list[float], list[tuple[float, float]]]:
    """Return each column's `missing_share` and `central` range."""
    sample = values.take(sampled_rows(values.shape[1]), axis=1)
    sample.sort(axis=1)
    n_values = np.count_nonzero(sample == sample, axis=1)
    tail, columns = (_TAIL * n_values).astype(np.intp), np.arange(len(sample))
    low, high = np.nan_to_num(
        [sample[columns, tail], sample[columns, n_values - 1 - tail]]
    ).tolist()
    return (1 - n_values / sample.shape[1]).round(3).tolist(), list(zip(low, high, strict=True))


@dataclass
class Feed:
    """What the rows encoded so far have shown, over any number of batches.

    `tallies` has, for each schema, its columns' counts of sampled cells, of the missing ones and of
    the numbers outside the central range.
    """

    tallies: list[tuple[Schema, Ints]] = field(default_factory=list)
    n_unseen: Counter[str] = field(default_factory=Counter)
    unseen: dict[str, list[Any]] = field(default_factory=dict)

    @contextmanager
    def watching(self) -> Iterator["Feed"]:
        """Collect from whatever this thread encodes in the block."""
        token = current_feed.set(self)
        try:
            yield self
        finally:
            current_feed.reset(token)

    def add_unseen(self, name: str, n_rows: int, values: Iterable[Any]) -> None:
        self.n_unseen[name] += n_rows
        self.unseen[name] = list(dict.fromkeys([*self.unseen.get(name, ()), *values]))[
            :_SHOWN_VALUES
        ]

    def add_columns(self, schema: Schema, columns: Any, n_rows: int) -> None:
        """Tally a sample of the encoded `columns`, which are a matrix or a list of arrays."""
        if n_rows < _FEWEST_ROWS or not len(columns):
            return
        rows = sampled_rows(n_rows)
        is_list = isinstance(columns, list)
        sample = np.array([one[rows] for one in columns], float) if is_list else columns[:, rows]
        low, high = schema.central.T[:, :, None]
        is_outside = (sample < low - _MARGIN * abs(low)) | (sample > high + _MARGIN * abs(high))
        counts = np.full(len(sample), len(rows)), np.isnan(sample).sum(1), is_outside.sum(1)
        self._add(schema, np.array(counts))

    def _add(self, schema: Schema, counts: Ints) -> None:
        for known, total in self.tallies:
            if known is schema or known == schema:
                total += counts
                return
        self.tallies.append((schema, counts))

    def merge(self, later: "Feed") -> None:
        for schema, counts in later.tallies:
            self._add(schema, counts)
        for name, values in later.unseen.items():
            self.add_unseen(name, later.n_unseen[name], values)

    def notices(self) -> list[str]:
        """Return a sentence for each column that has something amiss."""
        found = {}
        for schema, (n_rows, n_missing, n_outside) in reversed(self.tallies):
            n_values = n_rows - n_missing
            for at in np.flatnonzero((2 * n_missing > n_rows) | (2 * n_outside > n_values)):
                column = schema.columns[at]
                if sentence := _broken(column, n_rows[at], n_missing[at], n_outside[at]):
                    found[column.name] = f"{sentence} Check the source of the column."
        return [*found.values(), *map(self._unseen, self.unseen)]

    def _unseen(self, name: str) -> str:
        values = self.unseen[name]
        shown = listed(values, show=repr) + ", among others" * (len(values) == _SHOWN_VALUES)
        return (
            f"Column {name!r} has categories unseen in training, in "
            f"{count(self.n_unseen[name], 'row')}: {shown}. They match no known category."
        )

    def warn(self) -> None:
        for sentence in self.notices():
            warn(sentence)


current_feed: ContextVar[Feed | None] = ContextVar("current_feed", default=None)


class noticing:
    """Warn, at the end of the block, about the rows encoded in it, unless a `Feed` is watching.

    A class and no generator, since a prediction for one row would feel the difference.
    """

    def __enter__(self) -> None:
        self._feed = current_feed.get() or Feed()
        self._token = current_feed.set(self._feed)

    def __exit__(self, error: object, *_: object) -> None:
        current_feed.reset(self._token)
        feed = self._feed
        if (feed.tallies or feed.unseen) and error is None and current_feed.get() is None:
            feed.warn()


def _broken(column: Column, n_rows: int, n_missing: int, n_outside: int) -> str | None:
    usual = column.missing_share
    if usual is not None and _is_beyond_chance(n_missing, n_rows, usual):
        return (
            f"Column {column.name!r} is empty in about {n_missing / n_rows:.0%} of the new rows, "
            f"against {usual:.0%} in training."
        )
    if n_outside and _is_beyond_chance(n_outside, n_rows - n_missing, 2 * _TAIL):
        low, high = map(format_value, column.central or (column.low, column.high))
        return (
            f"Column {column.name!r} lay mostly between {low} and {high} in training, but about "
            f"{n_outside / (n_rows - n_missing):.0%} of its new values are well outside that, as "
            "if in other units."
        )
    return None


def _is_beyond_chance(n_odd: int, n_rows: int, usual: float) -> bool:
    """Tell if a share is over halfway from the usual one to all, and past Chernoff's bound."""
    share, usual = n_odd / n_rows, max(usual, _LEAST_SHARE)
    if share <= (1 + usual) / 2:
        return False
    pairs = (share, usual), (1 - share, 1 - usual)
    return n_rows * sum(seen * np.log(seen / due) for seen, due in pairs if seen) > _SURPRISE
