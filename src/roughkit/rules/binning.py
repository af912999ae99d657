"""A table as small bins for the rule search, and the way back to conditions in the user's units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from roughkit.arrays import Bools, Floats, Ints
from roughkit.model.rule import Condition, Op
from roughkit.rules import constants
from roughkit.rules.kernels import conditions as tests
from roughkit.rules.kernels.bins import cut_columns, jitter
from roughkit.runtime.threads import run_blocks
from roughkit.table import Schema, Table
from roughkit.table.groups import class_totals, equal_rows
from roughkit.table.units import from_number, tidy_threshold

_SHIFTS = constants.JITTER * ndtri((np.arange(16) + 0.5) / 16)


class BinnedRows(NamedTuple):
    """Rows as bins by column, with each row's weight of each class in `targets`, classes by rows.

    Column j has `sizes[j]` bins, and the last is for its missing values.
    """

    codes: Ints
    sizes: Ints
    ordered: Bools
    targets: Floats


@dataclass(frozen=True)
class Bins:
    """What the bins of each column stand for.

    An ordered column's bin b ends between the training values `gaps[j, b]`, at the share
    `reach[j, b]` of its scale. A nominal column's is the category `categories[j][b]`.
    """

    schema: Schema
    sizes: Ints
    gaps: Floats
    reach: Floats
    categories: dict[int, Ints]

    def condition(self, position: int, test: int, value: int) -> Condition:
        column = self.schema.columns[position]
        if test == tests.AMONG:
            members = [code for code in range(tests.MASK_BINS) if value >> code & 1]
            codes = sorted(self.categories[position][members])
            return Condition(column.name, "in", tuple(column.categories[code] for code in codes))
        if value == self.sizes[position] - 1:
            return Condition(column.name, "is missing" if test == tests.EQUAL else "is not missing")
        if test in (tests.EQUAL, tests.UNEQUAL):
            category = column.categories[self.categories[position][value]]
            return Condition(column.name, "==" if test == tests.EQUAL else "!=", category)
        below, above = self.gaps[position, value].tolist()
        # "From 1 March" reads better than "after the last of February".
        side = "below" if column.kind in ("number", "nominal") else "above"
        ops: tuple[Op, Op] = ("<=", ">") if side == "below" else ("<", ">=")
        threshold = below
        if column.kind != "nominal":
            threshold = tidy_threshold(column, (below + above) / 2, below, above, includes=side)
        return Condition(column.name, ops[test == tests.ABOVE], from_number(column, threshold))

    def jittered(self, rows: BinnedRows, columns: Ints, copies: Ints) -> BinnedRows:
        """Split each row into its `copies`, and move the numbers of those split a little.

        The rows hold `columns` alone.
        """
        split, whole = np.flatnonzero(copies > 1), np.flatnonzero(copies <= 1)
        split = split.repeat(copies[split])
        moved, numeric = rows.codes.take(split, axis=1), ~self.schema.nominal[columns]
        jitter(moved, np.flatnonzero(numeric), rows.sizes, self.reach[columns], _SHIFTS)
        return rows._replace(
            codes=np.ascontiguousarray(np.hstack([moved, rows.codes[:, whole]])),
            targets=np.hstack([rows.targets[:, split] / copies[split], rows.targets[:, whole]]),
        )


def bin_table(
    table: Table, labels: Ints, weights: Floats, n_bins: int, n_jobs: int | None
) -> tuple[Bins, BinnedRows]:
    """Bin every column, and merge the rows that are then alike.

    The merged rows come in the order of their hashes. That order looks random, and is the same
    whatever the order of the table, and whether a row was repeated or weighted.
    """
    values, ordered, n_classes = table.values, table.schema.ordered, int(labels.max()) + 1
    codes, sizes = np.empty(values.shape, np.uint16), np.empty(len(values), np.int64)
    gaps, reach = np.empty((len(values), n_bins, 2)), np.empty((len(values), n_bins))
    positions = np.flatnonzero(ordered)

    def cut(start: int, stop: int) -> None:
        block, sides = positions[start:stop], np.empty((2, n_classes))
        orders = np.fmin(values[block], np.inf).argsort(axis=1)  # NaN would slow the sort
        cut_columns(values, orders, block, labels, weights, sides, codes, gaps, reach, sizes)

    run_blocks(cut, len(positions), n_jobs, seconds=len(positions) * table.n_rows * 2e-8)
    categories: dict[int, Ints] = {}
    for position in np.flatnonzero(~ordered).tolist():
        n_categories = int(table.schema.n_categories[position])
        cells = np.fmin(values[position], n_categories).astype(np.intp)
        counts = np.bincount(cells, weights, n_categories + 1)[:-1]
        categories[position] = frequent = np.argsort(-counts, kind="stable")[
            : constants.MOST_CATEGORIES
        ]
        bins = np.full(n_categories + 1, len(frequent), dtype=np.uint16)
        bins[frequent] = np.arange(len(frequent))
        codes[position], sizes[position] = bins[cells], len(frequent) + 1
    rows, groups = equal_rows(codes)
    targets = class_totals(groups, labels, n_classes, weights)
    binned = BinnedRows(codes.take(rows, axis=1), sizes, ordered, targets)
    return Bins(table.schema, sizes, gaps, reach, categories), binned
