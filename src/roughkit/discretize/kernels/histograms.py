"""Class counts along numeric columns: counting, pooling and overlaying.

Several columns' counts travel as one tuple `(offsets, low, high, entries, labels, counts)`.
Column j has the cells `offsets[j]` to `offsets[j + 1]`: disjoint closed intervals from `low` to
`high`, in rising order. Cell i has the `labels` and `counts` from `entries[i]` to `entries[i + 1]`.
"""

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.runtime.jit import kernel

Packed = tuple[Ints, Floats, Floats, Ints, Ints, Floats]


@kernel
def count_values(columns: Floats, class_offsets: Ints, missing: Floats) -> Packed:
    """Return a cell for each distinct value, and count each column's missing values in `missing`.

    The rows are grouped by class, and each class's stretch of a column is sorted, missing values
    last.
    """
    n_classes, n_rows = len(class_offsets) - 1, columns.shape[1]
    offsets = np.zeros(len(columns) + 1, np.int64)
    points, counts = np.empty(columns.size + 1), np.empty(columns.size)
    entries, labels = np.empty(columns.size + 1, np.int64), np.empty(columns.size, np.int64)
    values, spare_values = np.empty(n_rows + 1), np.empty(n_rows + 1)
    tags, spare_tags = np.empty(n_rows + 1, np.int64), np.empty(n_rows + 1, np.int64)
    runs = np.zeros(n_classes + 1, np.int64)
    n_cells = n_entries = 0
    for column in range(len(columns)):
        cells, size = columns[column], 0
        for label in range(n_classes):
            stop = class_offsets[label + 1]
            while stop > class_offsets[label] and np.isnan(cells[stop - 1]):
                stop -= 1
            missing[column, label] = class_offsets[label + 1] - stop
            begun = class_offsets[label]
            for row in range(begun, stop):
                # A tag is a count and a label. It is written over until its value's last row.
                values[size], tags[size] = cells[row] + 0.0, (row + 1 - begun) << 32 | label
                is_last = (row + 1 == stop) | (cells[min(row + 1, stop - 1)] != cells[row])
                size, begun = size + is_last, row + 1 if is_last else begun
            runs[label + 1] = size
        width = 1
        while width < n_classes:
            for first in range(0, n_classes, 2 * width):
                middle = np.uint64(runs[min(first + width, n_classes)])
                end = np.uint64(runs[min(first + 2 * width, n_classes)])
                left, right = np.uint64(runs[first]), middle
                for out in range(left, end):
                    from_left = (left < middle) & ((right == end) | (values[left] <= values[right]))
                    taken = left if from_left else right
                    spare_values[out], spare_tags[out] = values[taken], tags[taken]
                    left, right = left + np.uint64(from_left), right + np.uint64(not from_left)
            values, spare_values, tags, spare_tags = spare_values, values, spare_tags, tags
            width *= 2
        for at in range(size):
            points[n_cells], entries[n_cells] = values[at], n_entries
            n_cells += (at == 0) | (values[at] != values[at - 1])
            labels[n_entries], counts[n_entries] = tags[at] & 0xFFFFFFFF, tags[at] >> 32
            n_entries += 1
        offsets[column + 1] = n_cells
    entries[n_cells] = n_entries
    points = points[:n_cells]
    return offsets, points, points, entries[: n_cells + 1], labels[:n_entries], counts[:n_entries]


@kernel
def pool_counts(
    entries: Ints, labels: Ints, counts: Floats, n_classes: int
) -> tuple[Ints, Ints, Floats]:
    """Add up the counts of each label within each stretch of `entries`, and drop zeros."""
    pooled = np.zeros(len(entries), np.int64)
    room = min(len(labels), len(entries) * n_classes)
    new_labels, new_counts = np.empty(room, np.int64), np.empty(room)
    slots, size = np.full(n_classes, -1), 0
    for cell in range(len(entries) - 1):
        for entry in range(entries[cell], entries[cell + 1]):
            label = labels[entry]
            if slots[label] >= pooled[cell]:
                new_counts[slots[label]] += counts[entry]
            elif counts[entry] > 0:
                slots[label], new_labels[size], new_counts[size] = size, label, counts[entry]
                size += 1
        pooled[cell + 1] = size
    return pooled, new_labels[:size], new_counts[:size]


@kernel
def balanced_ranks(cells: Packed, n_classes: int) -> Floats:
    """Return where each cell's middle lies in its column, from 0 to 1.

    Half of the scale is shared equally among the rows, and half among the classes.
    """
    offsets, low, _, entries, labels, counts = cells
    ranks, running, worth = np.empty(len(low)), np.empty(len(labels) + 1), np.empty(n_classes)
    for column in range(len(offsets) - 1):
        total, present, passed = 0.0, 0, 0.0
        for label in range(n_classes):
            worth[label] = 0.0
        first, stop = np.uint64(entries[offsets[column]]), np.uint64(entries[offsets[column + 1]])
        for entry in range(first, stop):
            worth[np.uint64(labels[entry])] += counts[entry]
        for label in range(n_classes):
            total += worth[label]
            present += worth[label] > 0
        for label in range(n_classes):
            worth[label] = 0.5 / max(total, 1.0) + 0.5 / max(present * worth[label], present, 1.0)
        running[first] = 0.0
        for entry in range(first, stop):
            passed += worth[np.uint64(labels[entry])] * counts[entry]
            running[entry + np.uint64(1)] = passed
        for cell in range(offsets[column], offsets[column + 1]):
            ranks[cell] = (running[entries[cell]] + running[entries[cell + 1]]) / 2
    return ranks


@kernel
def _end(cells: Packed, end: int, stop: int) -> float:
    """Return the value at an end (cell i has ends 2i and 2i + 1), or infinity from `stop` on."""
    if end >= 2 * stop:
        return np.inf
    return cells[2][end // 2] if end % 2 else cells[1][end // 2]


@kernel
def overlay(one: Packed, other: Packed) -> tuple[Packed, Bools]:
    """Return a cell for each end of the cells of both, and where none spans the gap before it.

    A cell gives half of its counts to each of its ends; whole counts stay whole.
    """
    offsets = np.zeros(len(one[0]), np.int64)
    points = np.empty(2 * (len(one[1]) + len(other[1])))
    is_apart, entries = np.empty(len(points), np.bool_), np.empty(len(points) + 1, np.int64)
    labels = np.empty(2 * (len(one[4]) + len(other[4])), np.int64)
    counts = np.empty(len(labels))
    n_cells = n_entries = 0
    for column in range(len(offsets) - 1):
        end, rival_end, reach = 2 * one[0][column], 2 * other[0][column], -np.inf
        own, rival = one, other
        while True:
            stop = own[0][column + 1]
            value, limit = _end(own, end, stop), _end(rival, rival_end, rival[0][column + 1])
            if limit < value:
                own, rival, end, rival_end = rival, own, rival_end, end
                continue
            if value == np.inf:
                break
            # Take one end of a wide cell, or all the single values up to the rival's next end.
            _, low, high, own_entries, own_labels, own_counts = own
            first = last = end // 2
            is_wide = low[first] < high[first]
            while not is_wide and last + 1 < stop and high[last + 1] == low[last + 1] < limit:
                last += 1
            for cell in range(first, last + 1):
                value = high[cell] if end % 2 else low[cell]
                if n_cells == offsets[column] or value != points[n_cells - 1]:
                    points[n_cells], is_apart[n_cells] = value, value > reach
                    entries[n_cells] = n_entries + own_entries[cell] - own_entries[first]
                    n_cells += 1
            for entry in range(own_entries[first], own_entries[last + 1]):
                count = own_counts[entry]
                if is_wide:
                    half = count / 2 if count % 1 else (count + (first - own[0][column]) % 2) // 2
                    count = half if end % 2 else count - half
                labels[n_entries], counts[n_entries] = own_labels[entry], count
                n_entries += 1
            end, reach = end + 1 if is_wide else 2 * last + 2, max(reach, high[last])
        offsets[column + 1] = n_cells
    entries[n_cells] = n_entries
    points = points[:n_cells]
    packed = offsets, points, points, entries[: n_cells + 1], labels[:n_entries], counts[:n_entries]
    return packed, is_apart[:n_cells]


@kernel
def mark_cuts(offsets: Ints, low: Floats, cut_offsets: Ints, cuts: Floats, starts: Bools) -> None:
    """Mark in `starts`, for each of a column's rising cuts, its first cell not below the cut."""
    for column in range(len(offsets) - 1):
        cell = offsets[column]
        for cut in range(cut_offsets[column], cut_offsets[column + 1]):
            while cell < offsets[column + 1] and low[cell] < cuts[cut]:
                cell += 1
            if cell < offsets[column + 1]:
                starts[cell] = True
