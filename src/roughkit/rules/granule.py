"""Rules from the rows' granules, shortened and thinned out to a cover."""

import math
from typing import Any, Self

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.base.estimator import FromRecord
from roughkit.errors import check_number, warn
from roughkit.granules.cover import covering_granules
from roughkit.granules.radius import find_critical_radius
from roughkit.granules.tolerance import SLACK, Tolerance
from roughkit.model.matching import Premise, measured_rules
from roughkit.model.rule import Condition
from roughkit.model.rule_set import RuleSet
from roughkit.rules.base import RuleClassifier
from roughkit.rules.reweighing import with_bands
from roughkit.table.dataset import learn_dataset
from roughkit.table.units import from_number, tidy_threshold
from roughkit.text import count

_WIDEST_RADIUS = 100  # past 1 an interval holds every training value; far past, its ends overflow


class GranuleRuleClassifier(RuleClassifier):
    """Rules that are never wrong on the training rows, each grown from one row's granule.

    Every row proposes a rule with a condition for each known value: equality for a category, and
    an interval of ± the radius for a number. If the rule covers no row of another class, it loses,
    in column order, each condition that it does not need for that. Then, from the widest rule's
    row down, each row that is not yet covered gets the widest rule that covers it.

    The rules that fire vote with their support. If none does, the nearest rule decides, and the
    first of them on a tie.

    Parameters
    ----------
    radius : float, optional
        Half the width of an interval, as a share of the column's range. By default twice the
        `critical_radius`, and at most 1. One mislabelled near-duplicate shrinks that, and the rules
        multiply: `fit` warns if there are more rules than a fifth of the rows. It also warns if
        the radius is so wide that their supports add up to less than half the rows.
    categorical_features : names, indices or a mask, optional
        The nominal columns. By default, those of text, categories and booleans.
    n_jobs : int, optional
        Threads, by default one a core.

    Attributes
    ----------
    rules_ : list of `Rule`, in the order chosen
    radius_ : the radius used
    class_counts_ : training rows by class, which decide if there are no rules

    References
    ----------
    Meng, Shen, Gan and Qin, "A data classification method using an adaptive granulation model".
    The vote and the nearest rule are roughkit's choices.
    """

    radius_: float

    class_counts_ = FromRecord[Ints]("prior")

    def __init__(
        self,
        radius: float | None = None,
        *,
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.radius = radius
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules from the labelled table."""
        check_number("radius", self.radius, optional=True)
        data = learn_dataset(X, y, self.categorical_features)
        table, labels, radius = data.table, data.target, self.radius
        if radius is None:
            radius = min(2 * find_critical_radius(table, labels, self.n_jobs), 1.0)
        tolerance = Tolerance(table, labels, radius, self.n_jobs)
        tolerance.announce("Learning granule rules", 6)
        rows, kept, coverage = covering_granules(tolerance)
        premises = _premises(tolerance, rows, kept)
        rules = measured_rules(premises, labels[rows].tolist(), coverage.tolist(), data)
        _warn_of_poor_radius(radius, coverage, table.n_rows)
        counts = np.bincount(labels)
        record = RuleSet(table.schema, data.classes, rules, counts, "votes", "nearest rule")
        return self._keep(with_bands(record, data), radius_=float(radius))


def _warn_of_poor_radius(radius: float, supports: Ints, n_rows: int) -> None:
    if len(supports) > n_rows / 5:
        warn(
            f"{count(len(supports), 'rule')} for {count(n_rows, 'row')} at radius {radius:.3g}: "
            "they mostly repeat the table. Look for mislabelled rows, or try a larger radius or "
            "EvidenceRuleClassifier."
        )
    elif supports.sum() < n_rows / 2:
        warn(
            f"Most rows have no rule, since at radius {radius:.3g} their granules hold other "
            "classes too. Try a smaller radius or EvidenceRuleClassifier."
        )


def _premises(tolerance: Tolerance, rows: Ints, kept: Bools) -> list[Premise]:
    """Return the conditions of those rows' rules, in the user's units."""
    premises: list[list[Condition]] = [[] for _ in rows]
    for position in np.flatnonzero(kept.any(axis=0)).tolist():
        rules = np.flatnonzero(kept[:, position])
        centres, which = np.unique(
            tolerance.table.values[position, rows[rules]], return_inverse=True
        )
        tests = _tests(tolerance, position, centres)
        for rule, at in zip(rules.tolist(), which.tolist(), strict=True):
            premises[rule] += tests[at]
    return list(premises)


def _tests(tolerance: Tolerance, position: int, centres: Floats) -> list[tuple[Condition, ...]]:
    """Return for each value of a column the conditions that the rows which it tolerates meet."""
    column = tolerance.table.schema.columns[position]
    name, span = column.name, column.high - column.low
    if column.kind == "nominal":
        return [(Condition(name, "==", from_number(column, code)),) for code in centres]
    if span == 0:
        return [(Condition(name, "is not missing"),)]
    cells = tolerance.table.values[position]
    seen = np.concatenate([[-math.inf], np.unique(cells[~np.isnan(cells)]), [math.inf]])
    ranks = np.searchsorted(seen, centres)
    scaled, reach = (seen - column.low) / span, tolerance.reach[position]
    starts, stops = (
        _first_in_reach(scaled, ranks, reach),
        len(seen) - _first_in_reach(-scaled[::-1], len(seen) - 1 - ranks, reach),
    )
    half = min(tolerance.radius, _WIDEST_RADIUS) * span

    def end(threshold: float, rank: int, includes: str) -> Any:
        below, above = float(seen[rank - 1]), float(seen[rank])
        # What is left of a subtraction that should give 0 would print as 1.39e-17.
        threshold = 0.0 if abs(threshold) < SLACK * half else threshold
        threshold = min(max(threshold, below), above)
        return from_number(
            column, tidy_threshold(column, threshold, below, above, includes=includes)
        )

    return [
        (
            Condition(name, ">=", end(centre - half, start, "above")),
            Condition(name, "<=", end(centre + half, stop, "below")),
        )
        for centre, start, stop in zip(
            centres.tolist(), starts.tolist(), stops.tolist(), strict=True
        )
    ]


def _first_in_reach(ascending: Floats, ranks: Ints, reach: float) -> Ints:
    """Bisect on the very subtraction that the kernels make, so that no rounding differs."""
    outside, inside = np.zeros_like(ranks), ranks
    for _ in range(len(ascending).bit_length()):
        middle = (outside + inside) // 2
        is_near = ascending[ranks] - ascending[middle] <= reach
        outside, inside = np.where(is_near, outside, middle), np.where(is_near, middle, inside)
    return inside
