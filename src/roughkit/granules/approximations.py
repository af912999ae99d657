"""Lower and upper approximations of the classes, and how far the columns decide the class."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.errors import InputError, check_choice, check_number, warn
from roughkit.granules.conflicts import Groups, announce_granules, positive_region
from roughkit.granules.tolerance import Tolerance
from roughkit.table.dataset import learn_dataset
from roughkit.table.encode import column_positions
from roughkit.text import count

# A membership of 1/5 is not above 1 − 0.8, although its float is.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Approximations:
    """Four arrays of rows by `classes`.

    `membership` is each class's share of the row's granule. `lower` marks the rows that surely
    belong to the class, `upper` those that may, and `boundary` those in `upper` but not `lower`.
    `left_out` counts the rows with no known value; they have membership 0 and are in no set.
    """

    lower: Bools
    upper: Bools
    boundary: Bools
    membership: Floats
    classes: Array
    left_out: int

    @property
    def positive(self) -> Bools:
        """A mask of the positive region: the rows in some lower approximation."""
        return np.asarray(self.lower.any(axis=1))

    def __repr__(self) -> str:
        sizes = (rows.sum(axis=0) for rows in (self.lower, self.upper, self.boundary))
        lines = [
            f"  {label!r}: lower {lower:,}, upper {upper:,}, boundary {boundary:,}"
            for label, lower, upper, boundary in zip(self.classes.tolist(), *sizes, strict=True)
        ]
        left_out = f", {self.left_out:,} of them left out" if self.left_out else ""
        return "\n".join([f"Approximations of {count(len(self.lower), 'row')}{left_out}", *lines])


class Universe(NamedTuple):
    """The rows that have a known value, which `is_kept` marks among all, at a radius."""

    tolerance: Tolerance
    classes: Array
    is_kept: Bools

    @property
    def columns(self) -> Ints:
        return np.arange(self.tolerance.table.n_columns)


def read_universe(
    X: Any,
    y: Any,
    columns: Any,
    radius: float,
    missing: str,
    categorical_features: Any,
    n_jobs: int | None,
) -> Universe:
    """Check and encode the arguments that the classical operations share."""
    check_number("radius", radius)
    check_choice("missing", missing, ["any", "value"])
    table, labels, classes, _ = learn_dataset(X, y, categorical_features)
    # Judged on all columns, so that every subset is measured on the same rows.
    is_kept = ~np.asarray(np.isnan(table.values).all(axis=0))
    if not is_kept.any():
        raise InputError("Every cell of the table is missing, so there are no rows to compare.")
    if columns is not None:
        table = table.select(column_positions(columns, table.schema.names, "columns"))
    if not is_kept.all():
        warn(f"Left out {count(int((~is_kept).sum()), 'row')} with no known value.")
        table, labels = table.take(np.flatnonzero(is_kept)), labels[is_kept]
    tolerance = Tolerance(table, labels, radius, n_jobs, missing_is_value=missing == "value")
    announce_granules(tolerance)
    return Universe(tolerance, classes, is_kept)


def approximations(
    X: Any,
    y: Any,
    *,
    columns: Any = None,
    radius: float = 0.0,
    precision: float = 1.0,
    missing: str = "any",
    categorical_features: Any = None,
    n_jobs: int | None = None,
) -> Approximations:
    """Return each class's lower and upper approximation, boundary and rough membership.

    A row's granule is the rows that it cannot be told from, and its membership in a class is that
    class's share of the granule. Rows with no known value in `X` are left out, with a warning.

    Parameters
    ----------
    columns : names, indices or a mask, default all
        The columns by which rows are told apart.
    radius : float, default 0
        Numbers that differ by at most this share of the column's range count as equal.
    precision : float in (0.5, 1], default 1
        The lower approximation holds the rows of membership ≥ `precision`, the upper those of
        membership > 1 − `precision`. Ziarko's β is 1 − `precision`.
    missing : "any" or "value"
        Whether a missing value matches everything, or only other missing values.
    """
    check_number("precision", precision, 0.5, 1, above=True)
    universe = read_universe(X, y, columns, radius, missing, categorical_features, n_jobs)
    membership = _memberships(universe)
    lower, upper = _is_lower(membership, precision), membership > 1 - precision + _ROUNDING
    upper |= lower
    left_out = int(np.count_nonzero(~universe.is_kept))
    return Approximations(lower, upper, upper & ~lower, membership, universe.classes, left_out)


def dependency(
    X: Any,
    y: Any,
    *,
    columns: Any = None,
    radius: float = 0.0,
    precision: float = 1.0,
    missing: str = "any",
    categorical_features: Any = None,
    n_jobs: int | None = None,
) -> float:
    """Return γ, the share of the rows that lie in some class's lower approximation.

    The parameters are those of `approximations`. Rows that are left out do not count.
    """
    check_number("precision", precision, 0.5, 1, above=True)
    universe = read_universe(X, y, columns, radius, missing, categorical_features, n_jobs)
    n_rows = universe.tolerance.table.n_rows
    if precision < 1:
        return int(np.count_nonzero(_is_lower(_memberships(universe), precision))) / n_rows
    conflicts = Groups.of(universe.tolerance).narrowed(universe.columns)
    return float(positive_region(conflicts, n_rows).mean())


def _is_lower(membership: Floats, precision: float) -> Bools:
    return (membership >= precision - _ROUNDING) & (membership > 0.5)


def _memberships(universe: Universe) -> Floats:
    tolerance, n_classes = universe.tolerance, len(universe.classes)
    rows = np.flatnonzero(universe.is_kept)
    membership = np.zeros((len(universe.is_kept), n_classes))
    membership[rows, tolerance.labels] = 1.0
    groups, others = Groups.of(tolerance).parted(universe.columns)
    if groups.count:
        counts = groups.class_counts(others, n_classes)
        membership[rows[groups.rows]] = counts / counts.sum(axis=1, keepdims=True)
    return membership
