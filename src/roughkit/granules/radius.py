"""How the granules grow impure with the radius, and the radius at which that begins."""

from typing import Any

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import check_number
from roughkit.granules.conflicts import Groups, announce_granules, positive_region
from roughkit.granules.kernels.tolerance import least_distance
from roughkit.granules.tolerance import RankIndex, Tolerance, distinct_rows
from roughkit.table import Table
from roughkit.table.dataset import learn_dataset

_ROWS_FOR_FIRST_BOUND = 16


def inconsistency(
    X: Any,
    y: Any,
    radius: float = 0.0,
    *,
    categorical_features: Any = None,
    n_jobs: int | None = None,
) -> float:
    """Return the share of the rows whose granule holds two classes.

    A row's granule is the rows that it tolerates on every column: numbers that differ by at most
    `radius` times the column's range, equal categories, and a missing value on either side. The
    share never falls as the radius grows. Unlike `dependency`, it counts rows with no known value.
    """
    check_number("radius", radius)
    table, labels, *_ = learn_dataset(X, y, categorical_features)
    tolerance = Tolerance(table, labels, radius, n_jobs)
    announce_granules(tolerance)
    conflicts = Groups.of(tolerance).narrowed(np.arange(table.n_columns))
    return float(np.mean(~positive_region(conflicts, table.n_rows)))


def critical_radius(
    X: Any, y: Any, *, categorical_features: Any = None, n_jobs: int | None = None
) -> float:
    """Return δ₀, the radius at which granules begin to take in rows of other classes.

    It is the least positive Chebyshev distance, over the range-scaled numbers known in both rows,
    between rows of different classes that tolerate each other on the nominal columns. If there is
    no such pair, the nominal columns are ignored; if there is still none, it is 0.

    References
    ----------
    Meng, Shen, Gan and Qin, "A data classification method using an adaptive granulation model",
    which finds δ₀ by bisection. Here it is exact.
    """
    table, labels, *_ = learn_dataset(X, y, categorical_features)
    return find_critical_radius(table, labels, n_jobs)


def find_critical_radius(table: Table, labels: Ints, n_jobs: int | None) -> float:
    numeric = np.flatnonzero(~table.schema.nominal & (table.schema.span > 0))
    nominal = np.flatnonzero(table.schema.nominal)
    if not len(numeric):
        return 0.0
    rows = distinct_rows(table, labels)  # repeats would make many pairs at distance 0
    tolerance = Tolerance(table.take(rows), labels[rows], 1.0, n_jobs)
    tolerance.announce("The critical radius", 0.1)
    least = _least_distance(tolerance, nominal, numeric)
    if least == np.inf and len(nominal):
        least = _least_distance(tolerance, nominal[:0], numeric)
    return least if least < np.inf else 0.0


def _least_distance(tolerance: Tolerance, nominal: Ints, numeric: Ints) -> float:
    """A few rows give a first bound; for the others, bitsets leave only the pairs within it."""
    groups, incomplete = Groups.of(tolerance).parted(nominal)
    if not groups.count:
        return np.inf
    index, queries = RankIndex(tolerance, groups.rows), groups.queries()
    numbers: Floats = tolerance.values[numeric].take(groups.rows, axis=1)

    def search(columns: Ints, some: Ints) -> float:
        windows = index.windows(columns)

        def work(start: int, stop: int) -> float:
            return least_distance(windows, columns, some[start:stop], *index.room(), numbers)

        return min(index.run(work, len(some), len(columns) + 8))

    bound = search(incomplete, queries[:: len(queries) // _ROWS_FOR_FIRST_BOUND + 1].copy())
    tolerance.reach[numeric] = np.nextafter(bound, 0)
    # In a wide table a few dozen columns already shut out nearly every pair.
    return min(bound, search(np.concatenate([incomplete, numeric[:64]]), queries))
