"""On how many columns rows have equal codes: the thresholds, election and votes of representatives.

`columns` is laid out column by column and `rows` row by row. Their type is the narrowest that holds
the codes and the number of columns, so that one instruction compares as many as it can.
"""

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.runtime.jit import kernel

_TILE = 8192


@kernel
def _agreement(columns: Ints, row: Ints, size: int, agreed: Ints) -> None:
    """Fill `agreed` with the agreement of `row` with each of the first `size` rows."""
    for start in range(0, size, _TILE):
        out, stop = agreed[start : min(start + _TILE, size)], min(start + _TILE, size)
        for at in range(len(out)):
            out[at] = 0
        for column in range(0, len(row) - 1, 2):
            cells, code = columns[column, start:stop], row[column]
            next_cells, next_code = columns[column + 1, start:stop], row[column + 1]
            for at in range(len(out)):
                out[at] += np.uint8(cells[at] == code) + np.uint8(next_cells[at] == next_code)
        if len(row) % 2:
            cells, code = columns[len(row) - 1, start:stop], row[len(row) - 1]
            for at in range(len(out)):
                out[at] += cells[at] == code


@kernel
def _greatest(agreed: Ints) -> np.int64:
    greatest = agreed.dtype.type(0)
    for at in range(len(agreed)):
        greatest = max(greatest, agreed[at])
    return np.int64(greatest)


@kernel
def _weight_within(agreed: Ints, weights: Ints, threshold: int) -> np.int32:
    total, least = np.int32(0), agreed.dtype.type(threshold)
    for at in range(len(agreed)):
        total = np.int32(total + (weights[at] if agreed[at] >= least else np.int32(0)))
    return total


@kernel
def largest_neighborhoods(
    columns: Ints, weights: Ints, rows: Ints, own: Ints, thresholds: Ints, sizes: Ints
) -> None:
    """Fill in t and |N| for `rows`, whose classes are the stretches `own` of `columns`."""
    agreed = np.empty(columns.shape[1], columns.dtype)
    for row in range(len(rows)):
        _agreement(columns, rows[row], len(agreed), agreed)
        first, stop = own[row, 0], own[row, 1]
        thresholds[row] = 1 + max(_greatest(agreed[:first]), _greatest(agreed[stop:]))
        sizes[row] = _weight_within(agreed[first:stop], weights[first:stop], thresholds[row])


@kernel
def elect(
    rows: Ints,
    thresholds: Ints,
    gains: Ints,
    columns: Ints,
    weights: Ints,
    n_open: int,
    budget: int,
) -> tuple[Ints, int]:
    """Go on with one class's election for about `budget` comparisons of rows.

    The first `n_open` rows of `columns` and `weights` are not yet covered. `gains` bounds what each
    row would cover, and only falls, so a row is looked at again only when its bound is the best.
    Returns those elected and the new `n_open`, which is 0 when nothing more can be covered.
    """
    agreed, elected = np.empty(n_open, columns.dtype), np.empty(len(rows), np.int64)
    n_elected = 0
    while n_open and budget > 0:
        best = 0
        for row in range(len(rows)):
            best = max(best, gains[row])
        n_open, budget = n_open if best else 0, budget - len(rows) // 4
        for row in range(len(rows)):
            if gains[row] != best or n_open == 0:
                continue
            _agreement(columns, rows[row], n_open, agreed)
            gains[row] = _weight_within(agreed[:n_open], weights, thresholds[row])
            budget -= n_open
            if gains[row] == best:
                elected[n_elected], gains[row] = row, 0
                n_elected += 1
                for at in range(n_open - 1, -1, -1):
                    if agreed[at] >= thresholds[row]:
                        n_open -= 1
                        weights[at] = weights[n_open]
                        for column in range(len(columns)):
                            columns[column, at] = columns[column, n_open]
            if budget <= 0:
                break
    return elected[:n_elected], n_open


@kernel
def nearest_votes(
    columns: Ints,
    groups: Ints,
    thresholds: Ints,
    strengths: Ints,
    labels: Ints,
    rows: Ints,
    votes: Floats,
    is_nearest: Bools,
    distances: Floats,
) -> None:
    """Count by class the strongest of each row's nearest representatives.

    The representatives are sorted by threshold, and `groups` has the offsets of equal ones. Where
    `is_nearest` has rows, it and `distances` also say who was nearest, and how near.
    """
    agreed = np.empty(columns.shape[1], columns.dtype)
    greatest = np.empty(len(groups) - 1, np.int64)
    for row in range(len(rows)):
        _agreement(columns, rows[row], len(agreed), agreed)
        # The distance over m is the fraction (t − s) / (s·t), and 1 / 0 is infinite.
        top, bottom, strongest = 1, 0, -1
        for group in range(len(greatest)):
            s = greatest[group] = _greatest(agreed[groups[group] : groups[group + 1]])
            t = thresholds[groups[group]]
            if (t - s) * bottom < top * s * t:
                top, bottom = t - s, s * t
        for group in range(len(greatest)):
            s, t = greatest[group], thresholds[groups[group]]
            if (t - s) * bottom != top * s * t:
                continue
            members = agreed[groups[group] : groups[group + 1]]
            for member in range(len(members)):
                if members[member] != s:
                    continue
                at = groups[group] + member
                if strengths[at] > strongest:
                    strongest = strengths[at]
                    for label in range(votes.shape[1]):
                        votes[row, label] = 0
                votes[row, labels[at]] += strengths[at] == strongest
                if len(is_nearest):
                    is_nearest[row, at], distances[row] = True, len(columns) * top / bottom
