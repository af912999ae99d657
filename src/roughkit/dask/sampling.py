"""A stratified sample of all partitions, in two passes: count the classes, then fetch the rows.

Rows are chosen by their rank within their class, so the sample depends on the seed and the order
of the rows, and not on the workers or on where the partitions end.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
import polars as pl
from dask.dataframe.dispatch import concat

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.dask.partitions import Partitions, Rows
from roughkit.errors import InputError
from roughkit.table import encode_labels
from roughkit.table.sampling import class_quotas, draw_ranks, draw_rows, rows_at_ranks

SAMPLE_ROWS = 100_000
_MOST_CLASSES = 5_000


class Plan(NamedTuple):
    """At most `limit` rows to search, and at least `fewest` of a class that has so many.

    The other places go to the classes by their sizes, or evenly if `is_balanced`.
    """

    limit: int
    fewest: int
    random_state: Any
    is_balanced: bool


class Census(NamedTuple):
    """`counts[p, c]` rows of partition p have the class `classes[c]`."""

    classes: Array
    counts: Ints


@dataclass(frozen=True)
class Sample:
    """Rows in table order, from a table whose classes have `sizes` rows.

    The rows that are `held_out` keep the table's class shares. The others are for the search.
    """

    rows: Rows
    sizes: Ints
    held_out: Bools

    @property
    def is_whole(self) -> bool:
        return len(self.held_out) == self.sizes.sum()

    def weights(self, labels: Ints) -> Floats:
        """Return how many of the table's rows each of some sampled rows stands for."""
        return self.sizes[labels] / np.bincount(labels)[labels]


def refuse_empty() -> NoReturn:
    raise InputError("The table has no labelled row. Check its path, its filters and its target.")


def count_classes(partitions: Partitions) -> Census:
    found = partitions.map("Counting the rows", _class_counts)
    present = {at: one for at, one in enumerate(found) if one is not None}
    if not present:
        refuse_empty()
    labels = np.concatenate([own for own, _ in present.values()])
    classes = encode_labels(labels, len(labels))[0]
    _check_classes(classes)
    counts = np.zeros((len(found), len(classes)), dtype=np.int64)
    for at, (own, sizes) in present.items():
        counts[at, np.searchsorted(classes, own)] = sizes
    return Census(classes, counts)


def draw_sample(
    partitions: Partitions, census: Census, plan: Plan, *, holds_out: bool = False
) -> Sample:
    """Fetch a sample. Its holdout is a fifth of the table, or `plan.limit` rows if that is less."""
    classes, sizes = census.classes, census.counts.sum(axis=0)
    n_held = np.rint(sizes * min(0.2, plan.limit / sizes.sum()) * holds_out).astype(np.int64)
    weights = np.ones(len(sizes)) if plan.is_balanced else sizes
    quotas = n_held + class_quotas(sizes - n_held, weights, plan.limit, plan.fewest)
    ranks = [np.sort(own) for own in draw_ranks(sizes, quotas, plan.random_state)]
    starts = census.counts.cumsum(axis=0) - census.counts
    wanted = [
        _Wanted(counts, [_within(*one) for one in zip(ranks, first, counts, strict=True)])
        for first, counts in zip(starts, census.counts, strict=True)
    ]
    found = partitions.map("Drawing a sample", partial(_picked, classes), wanted)
    rows = _joined([part for part in found if part is not None and len(part.labels)], classes)
    held_out = np.zeros(len(rows.labels), dtype=bool)
    held_out[draw_rows(rows.labels, n_held, plan.random_state)] = True
    return Sample(rows, sizes, held_out)


class _Wanted(NamedTuple):
    counts: Ints
    ranks: list[Ints]


def _check_classes(classes: Array) -> None:
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"The target has over {_MOST_CLASSES:,} values, as a measurement or an identifier "
            "does. Group them into classes, or name another target."
        )


def _class_counts(rows: Rows) -> tuple[Array, Ints]:
    _check_classes(rows.classes)
    return rows.classes, np.bincount(rows.labels, minlength=len(rows.classes))


def _within(ranks: Ints, first: int, count: int) -> Ints:
    start, stop = np.searchsorted(ranks, [first, first + count])
    return ranks[start:stop] - first


def _picked(classes: Array, rows: Rows, wanted: _Wanted) -> Rows:
    codes = rows.codes(classes)
    if not np.array_equal(np.bincount(codes, minlength=len(classes)), wanted.counts):
        raise InputError("The table changed between two passes over it. Write it to files first.")
    is_picked = np.zeros(len(codes), dtype=bool)
    is_picked[rows_at_ranks(codes, wanted.ranks)] = True
    return rows.where(is_picked)


def _joined(parts: list[Rows], classes: Array) -> Rows:
    frames = [part.X for part in parts]
    # Unlike pandas, Dask keeps a column categorical when its categories differ between parts.
    X = pl.concat(frames) if isinstance(frames[0], pl.DataFrame) else concat(frames, uniform=True)
    labels = np.concatenate([part.codes(classes) for part in parts])
    return Rows(X, classes, labels, np.concatenate([part.numbers for part in parts]))
