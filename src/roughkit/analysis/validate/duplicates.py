"""Rows that are equal in every column: copies, chance repeats and contradictions."""

import numpy as np

from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.summary import Contradiction, Duplicates
from roughkit.arrays import Floats, Ints
from roughkit.table.groups import equal_rows, in_mixed_group
from roughkit.text import count, listed

_FEWEST_DISTINCT_ROWS = 15
_MOST_COPIES = 25
_INSPECTED_ROWS = 1_000
_LISTED_GROUPS, _LISTED_ROWS = 10, 8


def are_copies(values: Floats, groups: Ints) -> bool:
    """Say whether the repeated rows are copies, rather than all that the table can hold.

    A table of a few yes/no columns must repeat itself, and new rows will repeat it too: keeping
    those duplicates apart would score a model on a harder job than its own. So rows are copies only
    where shuffling each column by itself leaves clearly fewer repeats.
    """
    n_rows, n_distinct = len(groups), int(groups.max()) + 1
    is_coarse = n_distinct < max(_FEWEST_DISTINCT_ROWS, n_rows / _MOST_COPIES)
    if n_distinct == n_rows or (is_coarse and not _are_measured(values, groups)):
        return False
    distinct_by_chance = len(equal_rows(values, np.random.default_rng(0))[0])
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
        alike = equal_rows(rest)[1]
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


def summarize(
    data: Labelled, firsts: Ints, groups: Ints, are_copies: bool, kept: list[int]
) -> Duplicates:
    rows = np.flatnonzero(in_mixed_group(firsts, groups, data.labels))
    mixed, first, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
    largest = []
    for group in mixed[np.lexsort((first, -sizes))[:_LISTED_GROUPS]]:
        members = rows[groups[rows] == group]
        present, counts = np.unique(data.labels[members], return_counts=True)
        tally = list(zip(data.classes[present].tolist(), counts.tolist(), strict=True))
        numbers = data.row_numbers[members[:_LISTED_ROWS]].tolist()
        largest.append(Contradiction(len(members), numbers, tally))
    on_kept = in_mixed_group(*equal_rows(data.table.values[kept]), data.labels)
    repeated = len(groups) - len(firsts)
    return Duplicates(repeated, are_copies, len(rows), int(on_kept.sum()), largest)
