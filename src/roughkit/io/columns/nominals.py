"""Text columns with their missing values marked and their spellings folded."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from roughkit.io.columns.stacks import Stack
from roughkit.table.schema import Column
from roughkit.table.spellings import (
    MISSING_AMONG_NUMBERS,
    MOST_CATEGORIES,
    PADDING,
    Matcher,
    folded,
    respelt,
    tidy,
)

Spellings = dict[str, dict[str, str]]


def without(text: pl.Series, markers: Collection[str]) -> pl.Series:
    is_missing = text.is_in(list(markers))
    return text.set(is_missing, None) if is_missing.any() else text


def read_nominals(
    stacks: list[Stack], markers: Collection[str], known: Mapping[str, Column], *, verbatim: bool
) -> tuple[dict[str, pl.Series], Spellings]:
    """Match the `known` columns to their categories, and fold the spellings of the rest."""

    def read(is_known: bool, stack: Stack) -> tuple[dict[str, pl.Series], Spellings]:
        if is_known:
            return {n: _matched(one, known[n], markers) for n, one in stack.columns().items()}, {}
        if verbatim:
            return stack.holding(without(stack.cells, markers)).columns(), {}
        return _folded(stack, markers)

    parts = [part for one in stacks for part in one.split([name in known for name in one.names])]
    columns: dict[str, pl.Series] = {}
    spellings: Spellings = {}
    # polars finds the distinct values of one column on one thread.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for typed, found in (pool.map if len(stacks) > 1 else map)(lambda p: read(*p), parts):
            columns |= typed
            spellings |= found
    return columns, spellings


def _matched(text: pl.Series, column: Column, markers: Collection[str]) -> pl.Series:
    match = Matcher(column, markers)
    pairs = ((cell, match(cell)) for cell in text.unique().drop_nulls().to_list())
    return _replaced(text, {cell: category for cell, category in pairs if cell != category})


def _replaced(text: pl.Series, changes: Mapping[str, str | None]) -> pl.Series:
    if not changes:
        return text
    return text.replace(
        pl.Series(list(changes)), pl.Series(list(changes.values()), dtype=pl.String)
    )


def _folded(stack: Stack, markers: Collection[str]) -> tuple[dict[str, pl.Series], Spellings]:
    if len(stack.names) == 1 and stack.cells.head(2 * MOST_CATEGORIES).n_unique() > MOST_CATEGORIES:
        return stack.holding(without(stack.cells.str.strip_chars(PADDING), markers)).columns(), {}
    distinct = stack.cells.unique().drop_nulls().to_list()
    empty = {cell for cell in distinct if tidy(cell) in markers}
    stack = stack.holding(without(stack.cells, empty)) if empty else stack
    columns = stack.columns()
    values = [cell for cell in distinct if cell not in empty]
    is_clean = len(set(map(folded, values))) == len(values) and values == list(map(tidy, values))
    if is_clean and MISSING_AMONG_NUMBERS.isdisjoint(values):
        return columns, {}
    spellings = {}
    for name, counts in _value_counts(stack).items():
        changes = respelt(counts, markers)
        if found := {cell: to for cell, to in changes.items() if to is not None}:
            spellings[name] = found
        columns[name] = _replaced(columns[name], changes)
    return columns, spellings


def _value_counts(stack: Stack) -> dict[str, dict[str, int]]:
    positions = np.repeat(np.arange(len(stack.names), dtype=np.uint32), stack.height)
    pairs = pl.DataFrame({"column": positions, "cell": stack.cells}).drop_nulls()
    counts: dict[str, dict[str, int]] = {name: {} for name in stack.names}
    for at, cell, count in pairs.group_by("column", "cell").len().iter_rows():
        counts[stack.names[at]][cell] = count
    return counts
