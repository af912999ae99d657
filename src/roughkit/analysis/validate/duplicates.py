"""Rows that are equal in every column: copies, chance repeats and contradictions."""

import numpy as np

from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.summary import Contradiction, Twins
from roughkit.arrays import Bits, Bools, Floats, Ints
from roughkit.report.wording import listed
from roughkit.text import count

_FEWEST_DISTINCT_ROWS = 15
_MOST_COPIES = 25
_INSPECTED_ROWS = 1_000
_LISTED_GROUPS, _LISTED_ROWS = 10, 8
_BLOCK_CELLS = 1_000_000


def twin_groups(values: Floats, shuffle: np.random.Generator | None = None) -> Ints:
    """Number the distinct rows of encoded `values`."""
    return np.unique(row_hashes(values, shuffle), return_inverse=True)[1]


def row_hashes(values: Floats, shuffle: np.random.Generator | None = None) -> Bits:
    """Return a 64-bit hash of each row.

    Sorting the rows themselves would take several copies of a table that may fill the memory.
    With `shuffle`, each column is first put in an order of its own.
    """
    n_columns, n_rows = values.shape
    salts = np.random.default_rng(0).integers(0, 2**64, (n_columns, 1), dtype=np.uint64)
    hashes = np.zeros(n_rows, dtype=np.uint64)
    step = max(_BLOCK_CELLS // n_rows, 1)
    for start in range(0, n_columns, step):
        block = values[start : start + step] + 0.0  # -0.0 becomes 0.0
        block[np.isnan(block)] = np.inf  # NaN has many bit patterns
        if shuffle:
            shuffle.permuted(block, axis=1, out=block)
        bits = block.view(np.uint64) ^ salts[start : start + step]
        for _ in range(2):
            bits ^= bits >> np.uint64(32)
            bits *= np.uint64(0x9E3779B97F4A7C15)
        hashes += (bits ^ (bits >> np.uint64(32))).sum(axis=0)
    return hashes


def are_copies(values: Floats, groups: Ints) -> bool:
    """Say whether the repeated rows are copies, rather than all that the table can hold.

    A table of a few yes/no columns must repeat itself, and new rows will repeat it too: keeping
    those twins apart would score a model on a harder job than its own. So rows are copies only
    where shuffling each column by itself leaves clearly fewer repeats.
    """
    n_rows, n_distinct = len(groups), int(groups.max()) + 1
    is_coarse = n_distinct < max(_FEWEST_DISTINCT_ROWS, n_rows / _MOST_COPIES)
    if n_distinct == n_rows or (is_coarse and not _are_measured(values, groups)):
        return False
    distinct_by_chance = int(twin_groups(values, np.random.default_rng(0)).max()) + 1
    return distinct_by_chance > 1.15 * n_distinct or (
        n_rows - n_distinct > 1.5 * (n_rows - distinct_by_chance)
    )


def copies_of(data: Labelled, groups: Ints) -> tuple[Ints | None, list[str]]:
    """Return the sets of rows that no fold may part, if any, and a note if they are not `groups`.

    A record that was entered twice may have got a new serial number or time stamp.
    """
    values = data.table.values
    first = values[:, :_INSPECTED_ROWS]
    is_stamp = np.count_nonzero(first % 1, axis=1) == 0
    is_stamp[is_stamp] = _distinct_shares(first[is_stamp]) > 0.98
    if is_stamp.any() and np.count_nonzero(~is_stamp) >= 2:
        rest = values[~is_stamp]
        alike = twin_groups(rest)
        n_more = int(groups.max() - alike.max())
        if n_more > len(groups) / 50 and _are_measured(rest, alike) and are_copies(rest, alike):
            stamps = listed([data.names[at] for at in np.flatnonzero(is_stamp)])
            return alike, [
                f"Found {count(n_more, 'row')} equal to an earlier one but for {stamps}. In the "
                "folds, no row was scored by a model that had seen such a copy."
            ]
    return groups if are_copies(values, groups) else None, []


def _are_measured(values: Floats, groups: Ints) -> bool:
    """Say whether two columns of fractions each tell most groups apart, as measurements do."""
    rows = values[:, np.unique(groups, return_index=True)[1][:_INSPECTED_ROWS]]
    fractions = rows[(rows % 1 > 0).any(axis=1)]
    return rows.shape[1] >= 10 and int(np.sum(_distinct_shares(fractions) > 0.7)) >= 2


def _distinct_shares(values: Floats) -> Floats:
    return ((np.diff(np.sort(values)) > 0).sum(axis=1) + 1) / values.shape[1]


def summarize(data: Labelled, groups: Ints, are_copies: bool, kept: list[int]) -> Twins:
    rows = np.flatnonzero(_is_contradictory(groups, data.labels))
    mixed, first, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
    largest = []
    for group in mixed[np.lexsort((first, -sizes))[:_LISTED_GROUPS]]:
        members = rows[groups[rows] == group]
        present, counts = np.unique(data.labels[members], return_counts=True)
        tally = list(zip(data.classes[present].tolist(), counts.tolist(), strict=True))
        numbers = data.row_numbers[members[:_LISTED_ROWS]].tolist()
        largest.append(Contradiction(len(members), numbers, tally))
    on_kept = _is_contradictory(twin_groups(data.table.values[kept]), data.labels)
    repeated = len(groups) - int(groups.max()) - 1
    return Twins(repeated, are_copies, len(rows), int(on_kept.sum()), largest)


def _is_contradictory(groups: Ints, labels: Ints) -> Bools:
    """Mark the rows that have a twin in another class."""
    one_label = np.empty(groups.max() + 1, dtype=labels.dtype)
    one_label[groups] = labels
    return np.bincount(groups, labels != one_label[groups])[groups] > 0
