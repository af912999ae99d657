"""Weights and figures from all rows, for rules that were found on a sample of them.

Rows on which the same rules fire are alike to the model, so any number of rows, in any number of
partitions, comes down to a count of each class for each pattern of firing.
"""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Array, Bits, Bools, Floats, Ints
from roughkit.model.matching import rules_from_totals
from roughkit.model.rule import Rule
from roughkit.model.rule_set import RuleSet
from roughkit.rules.losses import LogLoss
from roughkit.rules.selection import in_points, refit_prior
from roughkit.rules.weights import Fit, Objective, as_bits, padded, scores_of
from roughkit.table import Schema
from roughkit.table.dataset import Dataset
from roughkit.table.groups import class_totals, equal_rows
from roughkit.table.labels import class_weights

_TOLERANCE, _MOST_SWEEPS = 0.005, 30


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


def reweighed(
    model: RuleSet,
    counts: Firings | Floats,
    class_weight: Any = None,
    max_points: int | None = None,
) -> RuleSet:
    """Keep the rules' conditions, and take everything else from the counts.

    Each rule still speaks for its class, so a monotonic model stays so.
    """
    labels, premises = model.labels.tolist(), [rule.conditions for rule in model.rules]
    if isinstance(counts, Firings):
        sizes = counts.counts.sum(axis=1)
        weights, prior, point = fitted_weights(model, counts, max_points)
        prior += class_shifts(class_weights(class_weight, model.classes, sizes))
        rules = recounted(model, counts, weights).rules
        return weighted_rules(model.schema, model.classes, rules, prior, point)
    totals, sizes = counts[:-1], counts[-1].astype(np.int64)
    # A voting rule's weight grows with the rows that it gets right.
    votes = [
        rule.weight * covered[label] / (rule.support * rule.confidence or 1)
        for rule, covered, label in zip(model.rules, totals, labels, strict=True)
    ]
    rules = rules_from_totals(premises, labels, votes, totals, sizes, model.classes)
    rules = sorted((rule for rule in rules if rule.weight), key=lambda rule: -rule.weight)
    return replace(model, rules=rules, prior=sizes)


def recounted(model: RuleSet, firings: Firings, weights: Floats) -> RuleSet:
    """Return the model with those weights, and with its rules' figures from the firings."""
    labels, premises = model.labels.tolist(), [rule.conditions for rule in model.rules]
    totals = np.array([firings.counts @ firings.fired(rule) for rule in range(len(labels))])
    figures = totals, firings.counts.sum(axis=1), model.classes
    return replace(model, rules=rules_from_totals(premises, labels, weights.tolist(), *figures))


def with_bands(model: RuleSet, data: Dataset) -> RuleSet:
    """Return the model with the counts that its scorecard shows."""
    values = data.table.values[model.matcher.columns]
    return replace(model, counts=model.count_bands(values, data.target, data.weights))


def weighted_rules(
    schema: Schema, classes: Array, rules: list[Rule], prior: Floats, point: float | None
) -> RuleSet:
    """Return the model of the rules that do anything, heaviest first, its least prior 0."""
    useful = (rule for rule in rules if rule.weight and rule.support)
    rules = sorted(useful, key=lambda rule: (-rule.weight, -rule.support))
    return RuleSet(schema, classes, rules, (prior - prior.min()).round(2), point=point)


def class_shifts(class_weight: Floats) -> Floats:
    """Return what the weights add to the priors. A heavy row is still one row of evidence."""
    return np.log(class_weight / class_weight.max() + 1e-30)


def fitted_weights(
    model: RuleSet,
    firings: Firings,
    max_points: int | None,
    is_fixed: Bools | bool = False,
    penalties: Floats | None = None,
) -> tuple[Floats, Floats, float | None]:
    """Return the rules' weights, the priors and the size of a point that fit the counts best.

    A rule that `is_fixed` keeps its weight. One that gains less than its penalty gets none.
    """
    loss, targets = LogLoss(), padded(firings.counts)
    prior, everyone = loss.prior(targets), np.ones(len(firings.patterns), bool)
    signs = 2.0 * model.labels - 1 if len(prior) == 1 else np.ones(len(model.rules))
    start = signs * model.hundredths / 100
    belongs = [(model.labels == at) | (len(prior) == 1) for at in range(len(prior))]

    def covers_of(rules: Ints) -> Bits:
        return np.array([*map(as_bits, [everyone, *map(firings.fired, rules.tolist())])])

    fixed = [np.flatnonzero(own & is_fixed) for own in belongs]
    offsets = np.array([scores_of(covers_of(own), np.append(0.0, start[own])) for own in fixed])
    members = [np.flatnonzero(own & np.logical_not(is_fixed)) for own in belongs]
    covers = [*map(covers_of, members)]
    base = np.diff(model.prior) if len(prior) == 1 else model.prior
    weights = [np.append(first, start[own]) for first, own in zip(base, members, strict=True)]
    refit_prior(loss, targets, covers, weights, offsets)
    scores = offsets + np.array([*map(scores_of, covers, weights)])
    for _ in range(_MOST_SWEEPS):
        gain = 0.0
        for at, (own_targets, offset) in enumerate(loss.each_score(scores, targets)):
            objective = Objective(
                loss, own_targets, offsets[at] + (0 if offset is None else offset)
            )
            before = Fit(objective, covers[at], weights[at], np.append(0.0, signs[members[at]]))
            fit = before.refitted(_TOLERANCE)
            while penalties is not None and len(members[at]):
                surplus = [fit.worth(n + 1) - penalties[rule] for n, rule in enumerate(members[at])]
                if surplus[worst := int(np.argmin(surplus))] >= 0:
                    break
                start[members[at][worst]] = 0
                fit, members[at] = (
                    fit.minus(worst + 1).refitted(_TOLERANCE),
                    np.delete(members[at], worst),
                )
            covers[at], weights[at], scores[at] = fit.covers, fit.weights, offsets[at] + fit.scores
            gain += abs(before.value - fit.value)
        if gain < _TOLERANCE * len(prior):
            break
    point = None
    if max_points:
        weights, point = in_points(loss, targets, covers, weights, max_points)
    for own, fitted in zip(members, weights, strict=True):
        start[own] = fitted[1:]
    priors = np.zeros(len(model.classes))
    priors[-len(prior) :] = [fitted[0] for fitted in weights]
    return abs(start), priors, point
