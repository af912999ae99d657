"""The one rule matcher. It is built from the printed conditions, so they are the model."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from roughkit.arrays import Array, Bits, Bools, Floats, Ints
from roughkit.model.kernels import matching
from roughkit.model.rule import Condition, Rule
from roughkit.table import Schema
from roughkit.table.dataset import Dataset
from roughkit.table.units import to_number

Premise = Sequence[Condition]


class Matcher:
    """Premises compiled against a schema.

    Its methods take the encoded values of `columns` alone, the columns that the premises test.
    `conditions` lists the distinct conditions; premise p has those numbered
    `premise_conditions[offsets[p] : offsets[p + 1]]`.
    """

    def __init__(self, premises: Sequence[Premise], schema: Schema) -> None:
        numbers: dict[Condition, int] = {}
        flat = [numbers.setdefault(one, len(numbers)) for premise in premises for one in premise]
        self.conditions = list(numbers)
        self.premise_conditions = np.array(flat, dtype=np.int64)
        self.offsets = np.cumsum([0, *map(len, premises)], dtype=np.int64)
        self.columns = sorted({schema.positions[condition.column] for condition in numbers})
        self.schema = schema.select(self.columns)
        tests, bounds, members = [], [], [False]
        for condition in self.conditions:
            slot = self.schema.positions[condition.column]
            kind, low, high = _as_test(condition, self.schema, slot)
            tests.append((slot, kind, len(members)))
            bounds.append((low, high))
            if kind == matching.AMONG:
                categories, chosen = self.schema.columns[slot].categories, set(condition.value)
                members.extend(category in chosen for category in categories)
        self.tests = np.array(tests, dtype=np.int64).reshape(-1, 3)
        self.bounds = np.array(bounds, dtype=np.float64).reshape(-1, 2)
        self._members = np.array(members)

    def passed(self, values: Floats, start: int, stop: int) -> Bits:
        """Return a bitset of the rows from `start` to `stop` for each distinct condition."""
        return matching.passing_bits(values, self.tests, self.bounds, self._members, start, stop)

    def tiles(self, values: Floats) -> Iterator[tuple[slice, Bits]]:
        """Yield tiles of rows, each with a bitset of the rows covered for each premise."""
        step = 2048 if len(self.offsets) > 2000 else 16_384  # a tile's bitsets stay in cache
        for first in range(0, values.shape[1], step):
            last = min(first + step, values.shape[1])
            passed = self.passed(values, first, last)
            fired = matching.rule_bits(passed, self.offsets, self.premise_conditions, last - first)
            yield slice(first, last), fired

    def covered(self, values: Floats) -> Iterator[Bools]:
        """Yield tiles of the matrix, rows by premises, that says which cover which."""
        for rows, fired in self.tiles(values):
            flags = np.unpackbits(fired.view(np.uint8), 1, rows.stop - rows.start, "little")
            yield flags.T.view(bool)

    def n_covered(self, values: Floats) -> Ints:
        """Return how many rows each premise covers."""
        totals = np.zeros(len(self.offsets) - 1, np.int64)
        for _, fired in self.tiles(values):
            totals += np.bitwise_count(fired).sum(axis=1, dtype=np.int64)
        return totals

    def class_totals(
        self, values: Floats, labels: Ints, n_classes: int, weights: Floats | None = None
    ) -> Floats:
        """Return how many rows of each class each premise covers."""
        totals = np.zeros((len(self.offsets) - 1, n_classes))
        weights = np.ones(len(labels)) if weights is None else weights
        for rows, fired in self.tiles(values):
            matching.class_totals(fired, labels[rows], weights[rows], totals)
        return totals


def _as_test(condition: Condition, schema: Schema, position: int) -> tuple[int, float, float]:
    """Return a condition's kind of test, and its closed interval in encoded values."""
    if condition.op in ("in", "is missing", "is not missing"):
        kinds = {"in": matching.AMONG, "is missing": matching.MISSING}
        return kinds.get(condition.op, matching.BETWEEN), -math.inf, math.inf
    is_nominal = schema.nominal[position]
    value = schema.codes[position][condition.value] if is_nominal else to_number(condition.value)
    if condition.op in ("==", "!="):
        return matching.BETWEEN if condition.op == "==" else matching.OUTSIDE, value, value
    if condition.op in (">", ">="):
        low = value if condition.op == ">=" else math.nextafter(value, math.inf)
        return matching.BETWEEN, low, math.inf
    high = value if condition.op == "<=" else math.nextafter(value, -math.inf)
    # An unseen level has a negative code, but no place in the order.
    return matching.BETWEEN, 0 if is_nominal else -math.inf, high


def measured_rules(
    premises: Sequence[Premise], labels: Sequence[int], weights: Sequence[float], training: Dataset
) -> list[Rule]:
    """Return the rules for classes `labels`, with the figures that their conditions earn."""
    matcher, n_classes = Matcher(premises, training.table.schema), len(training.classes)
    values = training.table.values[matcher.columns]
    totals = matcher.class_totals(values, training.target, n_classes, training.weights)
    class_sizes = np.bincount(training.target, training.weights, n_classes)
    return rules_from_totals(premises, labels, weights, totals, class_sizes, training.classes)


def rules_from_totals(
    premises: Sequence[Premise],
    labels: Sequence[int],
    weights: Sequence[float],
    totals: Floats,
    class_sizes: Array,
    classes: Array,
) -> list[Rule]:
    """Return the rules, given how many rows of each class each premise covers."""
    rules, names, sizes = [], classes.tolist(), class_sizes.tolist()
    for premise, label, weight, row in zip(premises, labels, weights, totals.tolist(), strict=True):
        support, correct = float(sum(row)), row[label]
        confidence = correct / support if support else 0.0
        rules.append(
            Rule(
                conditions=tuple(premise),
                label=names[label],
                weight=round(float(weight), 2),
                support=int(support) if support.is_integer() else support,
                confidence=confidence,
                coverage=correct / sizes[label],
                lift=confidence * sum(sizes) / sizes[label],
                laplace=(correct + 1) / (support + len(names)),
            )
        )
    return rules
