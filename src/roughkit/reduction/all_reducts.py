"""The core and all reducts: the minimal sets of columns that keep the positive region."""

import math
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba.core.event import TimingListener, install_listener

from roughkit.errors import check_number, option, warn
from roughkit.granules.approximations import read_universe
from roughkit.granules.conflicts import Groups, positive_region
from roughkit.granules.tolerance import Tolerance, distinct_rows
from roughkit.reduction.clauses import Deadline, find_clauses, hitting_sets, most_clauses
from roughkit.text import count

_ROWS_WORTH_PARTING = 10_000


class Reducts(list[list[int]]):
    """Reducts, shortest first, each an ascending list of column indices.

    If the search stopped at a limit, `partial` is true and `note` says which. Every entry is a
    true reduct even then.
    """

    def __init__(self, found: Iterable[list[int]] = (), note: str = "") -> None:
        super().__init__(found)
        self.partial, self.note = bool(note), note

    def __repr__(self) -> str:
        return super().__repr__() + (" (partial)" if self.partial else "")


class _Region:
    """The positive region on all columns, and which columns can go without shrinking it."""

    def __init__(self, tolerance: Tolerance) -> None:
        self.groups, self._n_rows = Groups.of(tolerance), tolerance.table.n_rows
        self._columns = np.arange(tolerance.table.n_columns)
        self._conflicts = self.groups.cheapest()
        self.is_positive = positive_region(self._conflicts.narrowed(self._columns), self._n_rows)

    def core(self, is_late: Deadline = lambda: False) -> list[int]:
        """Return the columns that cannot go even singly; past the deadline, some of them."""
        return self._sift(is_late, drop_for_good=False)[0]

    def one_reduct(self, is_late: Deadline) -> list[list[int]]:
        """Return the reduct left by dropping columns from the last on; none past the deadline."""
        needed, is_finished = self._sift(is_late, drop_for_good=True)
        return [needed] if is_finished else []

    def _sift(self, is_late: Deadline, *, drop_for_good: bool) -> tuple[list[int], bool]:
        """Try columns in halving blocks: if a whole block can go, each column of it can."""
        is_present, blocks = np.ones(len(self._columns), dtype=bool), [self._columns]
        needed: list[int] = []
        while blocks and not is_late():
            block = blocks.pop()
            is_present[block] = False
            conflicts = self._conflicts.narrowed(self._columns[is_present])
            can_go = not self.is_positive[conflicts.involved()].any()
            is_present[block] = not (can_go and drop_for_good)
            if not can_go and len(block) == 1:
                needed.append(int(block[0]))
            elif not can_go:
                blocks += np.array_split(block, 2)
        return sorted(needed), not blocks


def _read_region(
    X: Any, y: Any, radius: float, missing: str, categorical_features: Any, n_jobs: int | None
) -> _Region:
    tolerance = read_universe(X, y, None, radius, missing, categorical_features, n_jobs).tolerance
    return _Region(tolerance.take(distinct_rows(tolerance.table, tolerance.labels)))


def core(
    X: Any,
    y: Any,
    *,
    radius: float = 0.0,
    missing: str = "any",
    categorical_features: Any = None,
    n_jobs: int | None = None,
) -> list[int]:
    """Return the indices of the columns that every reduct has.

    Those are the columns without which, one at a time, the positive region shrinks, so no reduct
    has to be found. `radius` and `missing` are as in `approximations`.
    """
    return _read_region(X, y, radius, missing, categorical_features, n_jobs).core()


def reducts(
    X: Any,
    y: Any,
    *,
    radius: float = 0.0,
    missing: str = "any",
    limit: int | None = 10_000,
    max_seconds: float | None = 20,
    categorical_features: Any = None,
    n_jobs: int | None = None,
) -> Reducts:
    """Return all minimal sets of columns that keep the positive region, shortest first.

    Where no column is needed, because there is one class or the region is empty, that is `[[]]`.
    There can be exponentially many. A search that stops at a limit warns, and its result has
    `partial` set. `radius` and `missing` are as in `approximations`.

    Parameters
    ----------
    limit : int or None, default 10,000
        Return only that many, the shortest. Even with None, the result holds at most ten million
        column indices in all.
    max_seconds : float or None, default 20
        Stop after about that long with the shortest found so far; shorter ones may then exist.
        Compiling on first use does not count.
    """
    check_number("limit", limit, 1, integer=True, optional=True)
    check_number("max_seconds", max_seconds, above=True, optional=True)
    region = _read_region(X, y, radius, missing, categorical_features, n_jobs)
    with install_listener("numba:compiler_lock", TimingListener()) as compiling:
        start = time.monotonic()

        def elapsed() -> float:
            return time.monotonic() - start - (compiling.duration if compiling.done else 0)

        found = _search(region, limit or sys.maxsize, max_seconds or math.inf, elapsed)
    if found.partial:
        warn(found.note)
    return found


def _search(region: _Region, limit: int, seconds: float, elapsed: Callable[[], float]) -> Reducts:
    def after(share: float) -> Deadline:
        return lambda: elapsed() > share * seconds

    groups, needed = region.groups, []
    table = groups.tolerance.table
    if table.n_rows > _ROWS_WORTH_PARTING and groups.tolerance.coding.crisp.all():
        # Every reduct has the core, so only the pairs that it does not discern matter.
        needed = region.core(after(0.5))
        groups = groups.parted(np.array(needed, dtype=np.int64))[0]
    # The rest of the time is for finding at least one reduct in another way.
    is_late = after(0.8)
    clauses = find_clauses(groups, region.is_positive, needed, is_late)
    reason, advice = (
        f"at its time limit (max_seconds={seconds:g})",
        "Raise it, or use fewer columns.",
    )
    sets: list[list[int]] = []
    if clauses is not None:
        sets, has_more, is_finished = hitting_sets(clauses, table.n_columns, limit, is_late)
        if is_finished and not has_more:
            return Reducts(sets)
        if is_finished:
            reason = option("limit", limit) if len(sets) == limit else "the limit on its size"
            note = f"There are more reducts than the {len(sets):,} shortest: the list is partial"
            return Reducts(sets, f"{note}, and stops at {reason}.")
    elif not is_late():
        reason = f"at its limit of {most_clauses(table.n_columns):,} different sets of columns"
        reason, advice = f"{reason} that tell two rows apart", "Use fewer columns."
    sets = sets or region.one_reduct(after(1))
    return Reducts(
        sets,
        f"The search for reducts stopped {reason}. The list of {count(len(sets), 'reduct')} is "
        f"partial, and shorter ones may exist. {advice}",
    )
