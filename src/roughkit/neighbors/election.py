"""Electing the few rows whose largest neighbourhoods cover their class."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Ints
from roughkit.neighbors.kernels import agreement
from roughkit.runtime.progress import announce_cost, task
from roughkit.runtime.rounds import STEP_SECONDS, run_rounds
from roughkit.runtime.threads import run_blocks


class Elected(NamedTuple):
    """The representatives' rows, their thresholds t, and the sizes of their neighbourhoods."""

    rows: Ints
    thresholds: Ints
    sizes: Ints


def seconds_per_pair(rows: Ints) -> float:
    """Roughly what it costs to compare two such rows."""
    return (rows.shape[1] + 4) * rows.itemsize * 12e-12


def elect_representatives(codes: Ints, groups: Ints, labels: Ints, n_jobs: int) -> Elected:
    """Elect from the rows of `codes`, of which `groups` numbers the equal ones, class by class."""
    # The earliest row wins a tie, so it stands for its equals, with their number as its weight.
    keys = labels * len(labels) + groups
    _, firsts, weights = np.unique(keys, return_index=True, return_counts=True)
    order = np.lexsort((firsts, labels[firsts]))
    firsts, weights = firsts[order], weights[order].astype(np.int32)
    rows, classes = codes[firsts], labels[firsts]
    columns, offsets = rows.T.copy(), classes.searchsorted(np.arange(classes[-1] + 2))
    own = np.column_stack([offsets[classes], offsets[classes + 1]])
    thresholds, sizes = np.empty((2, len(rows)), dtype=np.int64)
    seconds = len(rows) ** 2 * seconds_per_pair(rows)
    way_out = "Fewer columns or a sample of the rows would be quicker."
    announce_cost("Electing representatives", 2 * seconds / n_jobs, way_out)

    def measure(start: int, stop: int) -> None:
        block = rows[start:stop], own[start:stop], thresholds[start:stop], sizes[start:stop]
        agreement.largest_neighborhoods(columns, weights, *block)

    run_blocks(measure, len(rows), n_jobs, seconds=seconds, label="Measuring neighbourhoods")
    by_class: dict[int, list[Ints]] = {start: [] for start in offsets[:-1].tolist()}

    def election(start: int, stop: int) -> Iterator[int]:
        candidates = rows[start:stop], thresholds[start:stop], sizes[start:stop].copy()
        uncovered, n_open = (
            (columns[:, start:stop].copy(), weights[start:stop].copy()),
            stop - start,
        )
        budget = int(STEP_SECONDS / seconds_per_pair(rows))
        while before := n_open:
            elected, n_open = agreement.elect(*candidates, *uncovered, n_open, budget)
            by_class[start].append(start + elected)
            yield before - n_open

    elections = [election(start, stop) for start, stop in pairwise(offsets.tolist())]
    with task("Electing representatives", len(rows)) as advance:
        for covered in run_rounds(elections, n_jobs if seconds > 0.001 else 1):
            advance(sum(covered))
    chosen = np.concatenate([part for parts in by_class.values() for part in parts])
    return Elected(firsts[chosen], thresholds[chosen], sizes[chosen])
