"""Rules from the rows' granules, shortened and thinned out to a cover."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.errors import check_number, warn
from roughkit.granules.cover import covering_granules
from roughkit.granules.radius import find_critical_radius
from roughkit.granules.tolerance import SLACK, Tolerance
from roughkit.model.explanation import Reason
from roughkit.model.kernels.nearest_rule import nearest_rules
from roughkit.model.matching import Matcher, Premise, measured_rules
from roughkit.model.rule import Condition
from roughkit.rules.base import VotingRuleClassifier
from roughkit.runtime.threads import run_blocks
from roughkit.table.units import format_value, from_number, tidy_threshold
from roughkit.text import count, quoted

_TILE_ROWS = 256
_WIDEST_RADIUS = 100  # past 1 an interval holds every training value; far past, its ends overflow


class Terms(NamedTuple):
    """What the distance to a rule sums: one closed interval for each column that it tests.

    Rule r has the terms `offsets[r] : offsets[r + 1]`, and `slots` index the matcher's columns.
    A `span` of 0 marks a test that is just met or not.
    """

    offsets: Ints
    slots: Ints
    low: Floats
    high: Floats
    span: Floats


class GranuleRuleClassifier(VotingRuleClassifier):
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
        `critical_radius`, and at most 1. One mislabelled near-twin shrinks that, and the rules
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
        training = self._learn(X, y)
        table, labels, radius = training.table, training.target, self.radius
        if radius is None:
            radius = min(2 * find_critical_radius(table, labels, self.n_jobs), 1.0)
        tolerance = Tolerance(table, labels, radius, self.n_jobs)
        tolerance.announce("Learning granule rules", 6)
        rows, kept, coverage = covering_granules(tolerance)
        premises = _premises(tolerance, rows, kept)
        self.rules_ = measured_rules(premises, labels[rows].tolist(), coverage.tolist(), training)
        self.radius_, self.class_counts_ = float(radius), np.bincount(labels)
        self._prepare()
        self._warn_of_poor_radius(table.n_rows, int(coverage.sum()))
        return self

    def _warn_of_poor_radius(self, n_rows: int, total_support: int) -> None:
        found = f"{count(len(self.rules_), 'rule')} for {count(n_rows, 'row')}"
        if len(self.rules_) > n_rows / 5:
            warn(
                f"{found} at radius {self.radius_:.3g}: they mostly repeat the table. Look for "
                "mislabelled rows, or try a larger radius or EvidenceRuleClassifier."
            )
        elif total_support < n_rows / 2:
            warn(
                f"Most rows have no rule, since at radius {self.radius_:.3g} their granules hold "
                "other classes too. Try a smaller radius or EvidenceRuleClassifier."
            )

    def _prepare(self) -> None:
        super()._prepare()
        self._terms = _terms(self._matcher)

    def _preamble(self) -> str:
        ranges = ", ".join(
            f"{quoted(column.name)} {format_value(from_number(column, column.low))} to "
            f"{format_value(from_number(column, column.high))}"
            for column in self._matcher.schema.columns
            if column.kind != "nominal"
        )
        if not self.rules_:
            majority = self.classes_[self.class_counts_.argmax()]
            return f"Every row gets the most frequent class, {quoted(majority)}."
        return (
            "The rules that fire add their weights to their classes, and the greatest sum wins "
            "(on a tie, the class that sorts first). If none fires, the first of the nearest rules "
            "decides: a missing value or another category adds 1 to the distance, and a number "
            "outside its interval adds the gap over the column's range."
        ) + (f" Ranges: {ranges}." if ranges else "")

    def _nearest(self, values: Floats) -> tuple[Ints, Floats]:
        """Return each row's nearest rule, and its distance."""
        offsets, slots, *bounds = self._terms
        terms, n_rows = np.column_stack(bounds), values.shape[1]
        nearest, least = np.empty(n_rows, np.int64), np.empty(n_rows)

        def work(start: int, stop: int) -> None:
            for first in range(start, stop, _TILE_ROWS):
                rows = slice(first, min(first + _TILE_ROWS, stop))
                tile = values[:, rows].copy()
                nearest_rules(tile, offsets, slots, terms, least[rows], nearest[rows])

        run_blocks(work, n_rows, self.n_jobs, seconds=n_rows * len(slots) * 0.4e-9, multiple=32)
        return nearest, least

    def _fallback_votes(self, values: Floats) -> Array:
        return self._labels[self._nearest(values)[0], None] == np.arange(len(self.classes_))

    def _fallback_reasons(self, values: Floats) -> tuple[list[Reason], str]:
        (nearest,), (distance,) = self._nearest(values)
        rule = self.rules_[nearest]
        reason = Reason(rule.label, rule.weight, rule, distance=float(distance))
        return [reason], "No rule fires, so the nearest one decides."


def _terms(matcher: Matcher) -> Terms:
    conditions = matcher.premise_conditions
    slots, (low, high) = matcher.tests[conditions, 0], matcher.bounds[conditions].T
    rules = np.repeat(np.arange(len(matcher.offsets) - 1), np.diff(matcher.offsets))
    firsts = np.flatnonzero(np.diff(slots, prepend=-1) | np.diff(rules, prepend=-1))
    spans = np.where(matcher.schema.nominal, 0.0, matcher.schema.span)
    return Terms(
        np.searchsorted(firsts, matcher.offsets),
        slots[firsts],
        np.maximum.reduceat(low, firsts),
        np.minimum.reduceat(high, firsts),
        spans[slots[firsts]],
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
