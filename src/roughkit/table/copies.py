"""Rows that are copies of one another, exactly or nearly, and so belong in one fold.

The distance of two rows adds up their differences in rank, column by column. A difference counts
only up to `_APART`, as does another category, so that a new serial number or time stamp cannot hide
a copy. Rows are near-copies within a radius if widening it brings in few others, far fewer than
in a table of shuffled columns, and if they give away more of each other's class than the next rows.
"""

import numpy as np

from roughkit.arrays import Array, Floats, Ints
from roughkit.runtime.jit import kernel
from roughkit.table.groups import equal_rows
from roughkit.table.sampling import class_quotas, draw_rows
from roughkit.table.schema import Table

_RANKS = 256
_APART = 64  # ranks; lower forgives more changed cells, and less noise
_ONE_MISSING = 24  # ranks; lower forgives more missing values, and lets emptier rows pass as close
_GAP = 1.5  # how much farther the other rows must be, at least; lower groups looser clusters
# The more of the class that the nearest rows give away, the less isolated they need be. Lower
# values catch noisier copies, and take more real clusters for copies.
_LEAKED, _ISOLATION = (0.6, 0.8), (0.8, 0.3)
_Z_LEAK = 3.5  # standard errors; lower lets chance change the folds
_NEXT_ROWS = 5  # times the near ones; lower compares a row with more of its own copies
_FEWEST_GROUPS = 15  # fewer are the table's own structure, which new rows will share
_LARGEST_SET = 3  # times √rows; a larger cluster is a population that new rows will join
_MOST_OF_A_CLASS = 0.3  # a cluster that holds more of its class is what marks the class
_MOST_REPEATS = 25  # rows that recur more often are a coarse table's, unless they are measured

# These bound the work, and trade it against missing a copy.
_PROBES = 256
_SEARCHED_ROWS = 100_000
_MOST_COLUMNS = 500
_SAMPLED_ROWS = 4_096
_BLOCK_ROWS = 512
_ROUNDS = 10


def find_copies(
    table: Table, labels: Ints, equal: tuple[Ints, Ints], *, near: bool = True
) -> Ints | None:
    """Return each row's set of copies, or None if there are none. `equal` is from `equal_rows`."""
    firsts, groups = equal
    if near and (sets := _near_copies(table, labels, firsts)) is not None:
        return sets[groups]
    return groups if are_copies(table.values, groups) else None


def are_copies(values: Floats, groups: Ints) -> bool:
    """Say whether the equal rows are copies, rather than all that the table can hold.

    A table of a few yes/no columns must repeat itself, and new rows will repeat it too: keeping
    those duplicates apart would score a model on a harder job than its own. So rows are copies only
    where shuffling each column by itself leaves clearly fewer repeats.
    """
    n_rows, n_distinct = len(groups), int(groups.max()) + 1
    is_coarse = n_distinct < max(_FEWEST_GROUPS, n_rows / _MOST_REPEATS)
    if n_distinct == n_rows or (is_coarse and not _are_measured(values, groups)):
        return False
    distinct_by_chance = len(equal_rows(values, np.random.default_rng(0))[0])
    return distinct_by_chance > 1.15 * n_distinct or (
        n_rows - n_distinct > 1.5 * (n_rows - distinct_by_chance)
    )


def _are_measured(values: Floats, groups: Ints) -> bool:
    """Say whether two columns of fractions each tell most groups apart, as measurements do."""
    rows = values[:, np.unique(groups, return_index=True)[1][:_SAMPLED_ROWS]]
    fractions = np.sort(rows[(rows % 1 > 0).any(axis=1)])
    n_values = (np.diff(fractions) > 0).sum(axis=1) + 1
    return rows.shape[1] >= 10 and int(np.sum(n_values > 0.7 * rows.shape[1])) >= 2


def _near_copies(table: Table, labels: Ints, rows: Ints) -> Ints | None:
    """Return the set of near-copies of each of the distinct `rows`, which are in no order."""
    if _largest_set(len(rows)) < 2:
        return None
    searched = rows[:_SEARCHED_ROWS]
    radius = _radius(_ranks(table, searched), labels[searched].astype(np.int64))
    if radius is None:
        return None
    ranks, sets = _ranks(table, rows), np.arange(len(rows))
    # Where the rows are dense, chance links chain many sets together. Those get a smaller radius.
    chained = np.arange(len(rows))
    while len(chained) and radius:
        firsts = _linked(ranks.take(chained, axis=1), radius)
        is_chained = np.bincount(firsts)[firsts] > 2 * _largest_set(len(rows))
        sets[chained[~is_chained]] = chained[firsts[~is_chained]]
        chained, radius = chained[is_chained], radius * 3 // 4
    distinct, sets = np.unique(sets, return_inverse=True)
    return sets if len(distinct) < len(rows) else None


def _largest_set(n_rows: int) -> float:
    return min(n_rows / _FEWEST_GROUPS, _LARGEST_SET * n_rows**0.5)


def _ranks(table: Table, rows: Ints) -> Array:
    """Return the rows as ranks, with categories `_APART` from each other and -1 if missing."""
    columns = np.random.default_rng(0).permutation(table.n_columns)[:_MOST_COLUMNS]
    ranks = np.empty((len(columns), len(rows)), dtype=np.int16)
    for own, at in zip(ranks, columns.tolist(), strict=True):
        values = table.values[at][rows]
        if table.schema.columns[at].kind == "nominal":
            own[:] = np.nan_to_num(values % 509 * _APART, nan=-1)  # as many as 16 bits can hold
            continue
        sample = np.sort(values[:_SAMPLED_ROWS])
        n_known = int(np.count_nonzero(sample == sample))
        knots = sample[np.arange(_RANKS) * n_known // _RANKS]
        # Tied values share their middle rank.
        middles = (knots.searchsorted(values) + knots.searchsorted(values, "right")) // 2
        own[:] = np.where(np.isnan(values), -1, middles)
    return ranks


def _radius(ranks: Array, labels: Ints) -> int | None:
    """Return the radius that best isolates rows with their near-copies, if one does."""
    random, sizes = np.random.default_rng(0), np.bincount(labels)
    quotas = class_quotas(sizes, np.sqrt(sizes), _PROBES, fewest=2)
    probes = random.permutation(draw_rows(labels, quotas, random_state=0))[:_PROBES]
    radii = np.unique(np.geomspace(2, len(ranks) * _APART / 2, 100).astype(np.int64))
    near, around, leak = _surroundings(ranks, labels, probes, radii)
    is_leaking = leak.sum(axis=0) > _Z_LEAK * np.sqrt((leak**2).sum(axis=0))
    if not is_leaking.any():
        return None
    class_sizes = sizes[labels[probes], None]
    leaked = leak.sum(axis=0) / _total((near > 0) * (1 - class_sizes / len(labels)))

    # Isolation is the share of the wider radius's rows that lie within the narrower one.
    # Large sets lose some of it, so that they must be the tighter.
    is_small = near < np.minimum(_largest_set(len(labels)), _MOST_OF_A_CLASS * class_sizes)
    shares = near / around.clip(1) - (near / _LARGEST_SET) ** 2 / len(labels)
    isolated, n_probes = (is_small * shares).sum(axis=0), _total(around > 0)
    near, around, _ = _surroundings(random.permuted(ranks, axis=1), labels, probes, radii)
    by_chance = (near / around.clip(1)).sum(axis=0) / np.maximum(n_probes, _total(around > 0))
    needed = by_chance + np.interp(leaked, _LEAKED, _ISOLATION)
    is_found = is_leaking & (isolated / n_probes >= needed)
    return int(radii[(isolated * is_found).argmax()]) if is_found.any() else None


def _total(by_probe: Array) -> Floats:
    return np.maximum(by_probe.sum(axis=0), 1)


def _surroundings(ranks: Array, labels: Ints, probes: Ints, radii: Ints) -> Floats:
    """Return three arrays of probes by radii.

    They hold the number of other rows within the radius, the number within a wider one, and how
    much more often the former have the probe's class than the next rows.
    """
    # In coarse columns the next rows are a whole step away, so the gap must span one.
    wider = np.clip(radii + _APART, _GAP * radii, 2 * radii).astype(np.int64)
    found = np.empty((3, len(probes), len(radii)))
    for at, probe in enumerate(probes.tolist()):
        alike, unlike = _tally(ranks, labels, probe).cumsum(axis=1)
        within = alike + unlike - 1
        near = within[radii]
        beyond = within.searchsorted(_NEXT_ROWS * near).clip(radii, len(within) - 1)
        inside = unlike[radii] / np.maximum(near, 1)
        outside = (unlike[beyond] - unlike[radii]) / np.maximum(within[beyond] - near, 1)
        found[:, at] = near, within[wider], outside - inside
    return found


def _linked(ranks: Array, radius: int) -> Ints:
    """Return for each row the first one that steps of at most `radius` lead to.

    A long table is sorted by random cuts, which seldom part close rows, and searched in blocks.
    """
    n_columns, n_rows = ranks.shape
    parents, random = np.arange(n_rows), np.random.default_rng(0)
    is_short = n_rows <= _ROUNDS * _BLOCK_ROWS
    size = n_rows if is_short else _BLOCK_ROWS
    for _ in range(1 if is_short else _ROUNDS):
        keys = np.zeros(n_rows, dtype=np.uint16)
        for at in random.integers(n_columns, size=16):
            keys = 2 * keys + (ranks[at] > np.median(random.choice(ranks[at], 5)))
        order = keys.argsort(kind="stable")
        for start in range(0, n_rows, size):
            rows = order[start : start + size]
            _link(ranks.take(rows, axis=1), rows, radius, parents)
    while (parents != (above := parents[parents])).any():
        parents = above
    return parents


@kernel
def _measure(ranks: Array, row: int, start: int, distances: Array) -> None:
    """Fill in the distances from `row` to the rows from `start` on. The casts keep lanes narrow."""
    for at in range(len(distances)):
        distances[at] = 0
    for column in range(len(ranks)):
        own, others = ranks[column, row], ranks[column][start:]
        for at in range(len(distances)):
            other = others[at]
            step = min(np.int16(abs(np.int16(own - other))), np.int16(_APART))
            distances[at] += np.int16(_ONE_MISSING) if (own < 0) != (other < 0) else step


@kernel
def _tally(ranks: Array, labels: Ints, row: int) -> Ints:
    """Count the rows at each distance from `row`: those of its class, then the others."""
    counts = np.zeros((2, len(ranks) * _APART + 1), dtype=np.int64)
    block = np.empty(_SAMPLED_ROWS, dtype=np.int16)
    for start in range(0, ranks.shape[1], len(block)):
        distances = block[: ranks.shape[1] - start]
        _measure(ranks, row, start, distances)
        for at in range(len(distances)):
            counts[int(labels[start + at] != labels[row]), distances[at]] += 1
    return counts


@kernel
def _link(ranks: Array, rows: Ints, radius: int, parents: Ints) -> None:
    """Join the sets of every two `rows` within `radius`, in the union-find forest `parents`."""
    block = np.empty(len(rows), dtype=np.int16)
    for row in range(len(rows)):
        distances = block[: len(rows) - row]
        _measure(ranks, row, row, distances)
        for at in range(1, len(distances)):
            if distances[at] <= radius:
                first, second = rows[row], rows[row + at]
                while parents[first] != parents[second]:  # Rem's algorithm, with splicing
                    if parents[first] < parents[second]:
                        first, second = second, first
                    above = parents[first]
                    parents[first] = parents[second]
                    first = above
