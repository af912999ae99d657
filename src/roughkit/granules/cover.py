"""Each row's granule as a rule, cut down to the columns it needs; and a cover by such rules."""

import numpy as np

from roughkit.arrays import Bools, Ints
from roughkit.granules.kernels.tolerance import claim_rows, value_reducts
from roughkit.granules.tolerance import RankIndex, Tolerance, distinct_rows


def covering_granules(tolerance: Tolerance) -> tuple[Ints, Bools, Ints]:
    """Return the chosen rules in order: their rows, the columns they test, and their coverage."""
    table, (rows, runs) = tolerance.table, tolerance.by_class
    index = RankIndex(tolerance, rows)
    windows = index.windows(np.arange(table.n_columns))
    # A repeated row would propose the same rule, and lose the tie.
    proposers = distinct_rows(table, tolerance.labels)
    positions = np.argsort(rows)[proposers]
    run = np.searchsorted(runs, positions, side="right")
    queries = np.column_stack([positions, runs[run - 1], runs[run]]).astype(np.int64)
    kept = np.zeros((len(queries), table.n_columns), dtype=bool)
    coverage = np.zeros(len(queries), dtype=np.int64)

    def propose(start: int, stop: int) -> None:
        meeting, rivals = np.empty((2, table.n_columns + 1, index.n_words), np.uint64)
        block = slice(start, stop)
        value_reducts(windows, queries[block], meeting, rivals, kept[block], coverage[block])

    def owners_after(rules: Ints, unless: Ints) -> Ints:
        turns, owners = np.column_stack([rules, unless]), np.full(table.n_rows, -1)
        room, members = index.room()
        room[2] = ~room[2]

        def work(start: int, stop: int) -> None:
            claim_rows(windows, queries, kept, turns[start:stop], room, members, owners)

        index.run(work, len(turns), min(table.n_columns, 8), n_jobs=1, label="Choosing rules")
        return owners

    index.run(propose, len(queries), 2 * table.n_columns, label="Shortening rules")
    by_coverage = np.argsort(-coverage, kind="stable")
    valid = by_coverage[: np.count_nonzero(coverage)]
    waiting = positions[by_coverage]
    widest = owners_after(valid, np.full(len(valid), -1))[waiting]
    waiting, widest = waiting[widest >= 0], widest[widest >= 0]
    # A row's turn was taken if its rule came to own it and no earlier turn had named that rule.
    taken = widest[owners_after(widest, waiting)[waiting] == widest]
    chosen = taken[np.sort(np.unique(taken, return_index=True)[1])]
    return proposers[chosen], kept[chosen], coverage[chosen]
