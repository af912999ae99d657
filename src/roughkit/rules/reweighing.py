"""Weights and figures from all rows, for rules that were found on a sample of them.

Rows on which the same rules fire are alike to the model, so any number of rows, in any number of
partitions, comes down to a count of each class for each pattern of firing.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Array, Floats, Ints
from roughkit.model.matching import rules_from_totals
from roughkit.model.profile import Profile
from roughkit.model.rule import Rule
from roughkit.model.rule_set import RuleSet
from roughkit.rules.weights import Evidence
from roughkit.table import Schema
from roughkit.table.dataset import Dataset
from roughkit.table.groups import class_totals, equal_rows
from roughkit.table.labels import class_weights


class Firings(NamedTuple):
    """`patterns[p]` packs one bit for each rule; `counts[c, p]` counts its rows of class c."""

    patterns: Ints
    counts: Floats

    def fired(self, rule: int) -> Ints:
        return self.patterns[:, rule // 8] >> (rule % 8) & 1


def count_rows(
    model: RuleSet, values: Floats, labels: Ints, weights: Floats | None = None
) -> Firings | Floats:
    """Return what `reweighed` needs to know of the rows whose tested columns hold `values`.

    For voting rules that is the rows of each class that each covers, and last all of them.
    """
    matcher, n_classes = model.matcher, len(model.classes)
    if model.is_voting:
        totals = matcher.class_totals(values, labels, n_classes, weights)
        return np.vstack([totals, np.bincount(labels, weights, n_classes)])
    patterns, start = np.zeros((len(labels), len(model.rules) // 8 + 1), dtype=np.uint8), 0
    for covered in matcher.covered(values):
        packed = np.packbits(covered, axis=1, bitorder="little")
        patterns[start : start + len(packed), : packed.shape[1]] = packed
        start += len(packed)
    firsts, groups = equal_rows(patterns.T)
    return Firings(patterns[firsts], class_totals(groups, labels, n_classes, weights))


def merge_counts(one: Firings | Floats, other: Firings | Floats) -> Firings | Floats:
    if not (isinstance(one, Firings) and isinstance(other, Firings)):
        return np.add(one, other)
    patterns = np.vstack([one.patterns, other.patterns])
    firsts, groups = equal_rows(patterns.T)
    by_class = np.hstack([one.counts, other.counts])
    return Firings(patterns[firsts], np.array([np.bincount(groups, row) for row in by_class]))


def reweighed(model: RuleSet, counts: Firings | Floats, class_weight: Any = None) -> RuleSet:
    """Keep the rules' conditions, and take everything else from the counts."""
    labels, premises = model.labels.tolist(), [rule.conditions for rule in model.rules]
    if isinstance(counts, Firings):
        sizes, start = counts.counts.sum(axis=1), [rule.weight for rule in model.rules]
        by_class = class_weights(class_weight, model.classes, sizes)
        weights, prior = fitted_weights(counts, labels, start, by_class)
        totals = np.array([counts.counts @ counts.fired(rule) for rule in range(len(labels))])
        rules = rules_from_totals(premises, labels, weights.tolist(), totals, sizes, model.classes)
        return weighted_rules(model.schema, model.classes, rules, prior)
    totals, sizes = counts[:-1], counts[-1].astype(np.int64)
    # A voting rule's weight grows with the rows that it gets right.
    votes = [
        rule.weight * covered[label] / (rule.support * rule.confidence or 1)
        for rule, covered, label in zip(model.rules, totals, labels, strict=True)
    ]
    rules = rules_from_totals(premises, labels, votes, totals, sizes, model.classes)
    rules = sorted((rule for rule in rules if rule.weight), key=lambda rule: -rule.weight)
    return replace(model, rules=rules, prior=sizes)


def with_bands(model: RuleSet, data: Dataset) -> RuleSet:
    """Return the model with the counts that its scorecard and its monitoring need."""
    return counted(model, data.table.values[model.matcher.columns], data.target, data.weights)


def counted(
    model: RuleSet,
    values: Floats,
    labels: Ints,
    weights: Floats | None = None,
    earlier: Profile | None = None,
) -> RuleSet:
    """Do as `with_bands` for some rows' tested columns, in the bins of an `earlier` profile."""
    counts = None if model.is_voting else model.count_bands(values, labels, weights)
    return replace(model, counts=counts, profile=model.profile_of(values, earlier))


def merge_bands(one: RuleSet, other: RuleSet) -> RuleSet:
    """Add up what `counted` gave for two sets of rows."""
    pairs = {name: (getattr(one, name), getattr(other, name)) for name in ("counts", "profile")}
    return replace(one, **{name: a + b for name, (a, b) in pairs.items() if a is not None})


def weighted_rules(schema: Schema, classes: Array, rules: list[Rule], prior: Floats) -> RuleSet:
    """Return the model of the rules that do anything, heaviest first, its least prior 0."""
    useful = (rule for rule in rules if rule.weight and rule.support)
    rules = sorted(useful, key=lambda rule: (-rule.weight, -rule.support))
    return RuleSet(schema, classes, rules, (prior - prior.min()).round(2))


def fitted_weights(
    firings: Firings, labels: Sequence[int], start: Sequence[float], class_weight: Floats
) -> tuple[Floats, Floats]:
    """Return the rules' weights and the priors that fit the counts best, beginning at `start`."""
    targets = firings.counts * class_weight[:, None]
    evidence = Evidence(targets * (firings.counts.sum() / targets.sum()))
    flags, slots = np.zeros(evidence.n_rows, dtype=np.uint8), []
    for rule, (label, weight) in enumerate(zip(labels, start, strict=True)):
        flags[: len(firings.patterns)] = firings.fired(rule)
        cover = np.packbits(flags, bitorder="little").view(np.uint64)
        slots.append(evidence.add(label, cover, weight))
    evidence.refit_all([], 30, 0.001)
    for _ in range(40):  # in short calls, so that Ctrl-C is answered
        evidence.refit_all(slots, 5, 0.001)
    return evidence.weights[slots], evidence.weights[: evidence.n_classes]
