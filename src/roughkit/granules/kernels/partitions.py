"""Groups of equal rows, and lists of pairs: tolerance where no bitsets are needed.

A partition is three arrays. `rows` is sorted by group and then by class, `runs` holds the offsets
into `rows` at which a class or a group begins, and `groups` the offsets into `runs`. The code 0
is a missing value.
"""

from roughkit.arrays import Bools, Floats, Ints
from roughkit.runtime.jit import kernel


@kernel
def wmissing_codes(
    values: Floats, low: Floats, missing_codes: Ints, codes: Ints, coded: Bools, incomplete: Bools
) -> None:
    """Code the `coded` columns as 1 + value − low, and unmark those where that is not whole."""
    for column in range(len(values)):
        cells, out = values[column], codes[column]
        for start in range(0, len(cells), 256):
            if not coded[column]:
                break
            block, block_out = cells[start : start + 256], out[start : start + 256]
            origin, missing_code, n_missing, fractions = low[column], missing_codes[column], 0, 0
            for row in range(len(block)):
                is_missing = block[row] != block[row]
                steps = 0.0 if is_missing else block[row] - origin
                block_out[row] = missing_code if is_missing else int(steps) + 1
                n_missing += is_missing
                fractions += int(steps) != steps
            coded[column] = fractions == 0
            incomplete[column] |= n_missing > 0 and missing_code == 0


@kernel
def conflicts_in_groups(
    codes: Ints,
    n_codes: Ints,
    columns: Ints,
    rows: Ints,
    runs: Ints,
    groups: Ints,
    seen: Ints,
    counts: Ints,
) -> None:
    """Count for each column the pairs of one group and two classes that it tolerates.

    `seen` is zeroed room for a count of every code.
    """
    for at in range(len(columns)):
        cells, total = codes[columns[at]], 0
        for group in range(len(groups) - 1):
            first, last = groups[group], groups[group + 1] - 1
            for run in range(first + 1, last + 1):
                for position in range(runs[run - 1], runs[run]):
                    seen[cells[rows[position]]] += 1
                # Every row tolerates the earlier rows that lack the value, and those tolerate all.
                n_missing = seen[0]
                seen[0] = runs[run] - runs[first] - n_missing
                total += n_missing * (runs[run + 1] - runs[run])
                members = rows[runs[run] : runs[run + 1]]
                for member in range(len(members)):
                    total += seen[cells[members[member]]]
                seen[0] = n_missing
            if n_codes[columns[at]] < runs[last] - runs[first]:
                for code in range(n_codes[columns[at]]):
                    seen[code] = 0
            else:
                for position in range(runs[first], runs[last]):
                    seen[cells[rows[position]]] = 0
        counts[at] = total


@kernel
def split_groups(
    cells: Ints,
    labels: Ints,
    rows: Ints,
    runs: Ints,
    groups: Ints,
    slots: Ints,
    room: Ints,
) -> tuple[int, int, int]:
    """Split each group by a column's codes, and drop the parts that hold one class.

    `slots` is zeroed room for every code. `room` gets the new rows, runs and groups in its first
    three lines. Returns how many runs and groups there are, and their pairs of two classes.
    """
    new_rows, new_runs, new_groups, found, parted = room[0], room[1], room[2], room[3], room[4]
    n_rows = n_runs = n_groups = conflicts = 0
    for group in range(len(groups) - 1):
        members = rows[runs[groups[group]] : runs[groups[group + 1]]]
        n_found = 0
        for member in range(len(members)):
            code = cells[members[member]]
            found[n_found] = code
            n_found += slots[code] == 0
            slots[code] += 1
        stop = 0
        for part in range(n_found):
            slots[found[part]], stop = stop, stop + slots[found[part]]
        for member in range(len(members)):
            code = cells[members[member]]
            parted[slots[code]] = members[member]
            slots[code] += 1
        stop = 0
        for part in range(n_found):
            start, stop = stop, slots[found[part]]
            slots[found[part]] = 0
            if labels[parted[start]] == labels[parted[stop - 1]]:
                continue
            new_groups[n_groups] = n_runs
            n_groups += 1
            part_rows, label, earlier = parted[start:stop], -1, 0
            for member in range(len(part_rows)):
                if labels[part_rows[member]] != label:
                    label, earlier = labels[part_rows[member]], member
                    new_runs[n_runs] = n_rows + member
                    n_runs += 1
                new_rows[n_rows + member] = part_rows[member]
                conflicts += earlier
            n_rows += len(part_rows)
    new_runs[n_runs], new_groups[n_groups] = n_rows, n_runs
    return n_runs, n_groups, conflicts


@kernel
def tolerated_counts(
    values: Floats, reach: Floats, columns: Ints, pairs: Ints, counts: Ints
) -> None:
    """Count for each column the pairs of rows that it tolerates."""
    for at in range(len(columns)):
        cells, limit, apart = values[columns[at]], reach[columns[at]], 0
        for pair in range(len(pairs)):
            apart += abs(cells[pairs[pair, 0]] - cells[pairs[pair, 1]]) > limit
        counts[at] = len(pairs) - apart


@kernel
def keep_tolerated(values: Floats, reach: Floats, columns: Ints, pairs: Ints) -> int:
    """Move the pairs that every column tolerates to the front, and return how many they are."""
    size = len(pairs)
    for at in range(len(columns)):
        cells, limit, kept = values[columns[at]], reach[columns[at]], 0
        for pair in range(size):
            one, other = pairs[pair, 0], pairs[pair, 1]
            pairs[kept, 0], pairs[kept, 1] = one, other
            kept += not abs(cells[one] - cells[other]) > limit
        size = kept
    return size
