"""Fitting in two stages: search on a sample, then weigh the rules on all rows."""

from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from roughkit.arrays import Array, Floats, Ints
from roughkit.dask.partitions import Partitions, Rows
from roughkit.dask.sampling import SAMPLE_ROWS, Plan, Sample
from roughkit.decisions.three_way import ThreeWayClassifier
from roughkit.discretize.discretizer import ThreeWayDiscretizer
from roughkit.errors import check_number
from roughkit.model.file import steps_of
from roughkit.model.matching import Matcher, rules_from_totals
from roughkit.rules.base import RuleClassifier, VotingRuleClassifier
from roughkit.rules.evidence import FEWEST_SAMPLED, EvidenceRuleClassifier
from roughkit.rules.reweighing import count_firings, merge_firings
from roughkit.table import as_source, encode_table
from roughkit.text import count

_FEWEST_UNWEIGHED = 20
"""A model that is not weighed afterwards takes the sample's class shares for the table's."""


def plan_for(model: Any, limit: int | None = None, random_state: Any = None) -> Plan:
    """Plan the sample by the last step's own parameters, where the caller gives none."""
    last = _last_step(model)
    if limit is None:
        limit = getattr(last, "max_samples", None)
    check_number("max_samples", limit, 10, integer=True, optional=True)
    seed = getattr(last, "random_state", 0) if random_state is None else random_state
    fewest = FEWEST_SAMPLED if isinstance(last, RuleClassifier) else _FEWEST_UNWEIGHED
    is_balanced = getattr(last, "class_weight", None) == "balanced"
    return Plan(limit or SAMPLE_ROWS, fewest, seed, is_balanced)


def sampling_note(model: Any, n_sampled: int, n_rows: int) -> str:
    sample = f"a seeded, stratified sample of {n_sampled:,} of the {count(n_rows, 'row')}"
    if isinstance(_last_step(model), RuleClassifier):
        return (
            f"The search read {sample}. The rules' weights, support and confidence come from "
            "all rows."
        )
    return f"The model was learnt from {sample}."


def _last_step(model: Any) -> Any:
    if isinstance(model, ThreeWayClassifier):
        return _last_step(EvidenceRuleClassifier() if model.estimator is None else model.estimator)
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def merge_discretizers(template: ThreeWayDiscretizer, partitions: Partitions) -> Any:
    """Return the discretizer of all rows, or None if there is no row."""
    return partitions.reduce(
        "Discretizing", lambda rows: clone(template).fit(rows.X, rows.y), ThreeWayDiscretizer.merge
    )


def search(model: Any, partitions: Partitions, sample: Sample) -> Any:
    """Return a copy of the model, fitted on the sample's rows that are not held out.

    A discretizer among its steps reads the partitions instead.
    """
    model, rows = clone(model), sample.rows.where(~sample.held_out)
    if isinstance(model, ThreeWayDiscretizer):
        return merge_discretizers(model, partitions)
    if isinstance(model, Pipeline):
        for at, (name, step) in enumerate(model.steps):
            if step not in (None, "passthrough"):
                fitted = search(step, partitions, sample)
                model.steps[at] = name, fitted
                if at + 1 < len(model):
                    partitions = partitions.through(fitted)
                    sample = replace(sample, rows=sample.rows.transformed(fitted))
        return model
    if isinstance(model, ThreeWayClassifier) and sample.held_out.any():
        held_out = sample.rows.where(sample.held_out)
        others = partitions.without(held_out.numbers)
        return model.fit_by(
            lambda inner: weigh(search(inner, others, sample), others),
            lambda inner: (inner.predict_proba(held_out.X), held_out.labels),
        )
    if isinstance(model, EvidenceRuleClassifier) and not sample.is_whole:
        return model.fit_sample(rows.X, rows.y, sample.sizes)
    return model.fit(rows.X, rows.y)


def weigh(model: Any, partitions: Partitions) -> Any:
    """Keep the conditions of the model's rules, and take all else about them from these rows."""
    if not isinstance(_last_step(model), RuleClassifier):
        return model
    *before, last = steps_of(model)
    for step in before:
        partitions = partitions.through(step)
    matcher = Matcher([rule.conditions for rule in last.rules_], last.schema_)
    label, facts = "Weighing the rules on all rows", (matcher, last.classes_)
    if isinstance(last, EvidenceRuleClassifier):
        work = partial(_firings, *facts)
        last.reweigh(partitions.reduce(label, work, lambda *both: merge_firings(both)))
    else:
        _recount(last, partitions.reduce(label, partial(_totals, *facts), add))
    return model


def _tested(matcher: Matcher, classes: Array, rows: Rows) -> tuple[Floats, Ints, int]:
    source = as_source(rows.X)
    positions = [source.names.index(name) for name in matcher.schema.names]
    return encode_table(source, matcher.schema, positions).values, rows.codes(classes), len(classes)


def _firings(matcher: Matcher, classes: Array, rows: Rows) -> Any:
    return count_firings(matcher, *_tested(matcher, classes, rows))


def _totals(matcher: Matcher, classes: Array, rows: Rows) -> Floats:
    """Count the rows by class: those that each rule covers, and last all of them."""
    values, labels, k = _tested(matcher, classes, rows)
    return np.vstack([matcher.class_totals(values, labels, k), np.bincount(labels, minlength=k)])


def _recount(model: VotingRuleClassifier, counts: Floats) -> None:
    totals, sizes, old = counts[:-1], counts[-1].astype(np.int64), model.rules_
    labels = np.searchsorted(model.classes_, [rule.label for rule in old]).tolist()
    # A voting rule weighs a fixed multiple of the rows that it gets right.
    weights = [
        round(rule.weight / (rule.support * rule.confidence)) * covered[label]
        for rule, covered, label in zip(old, totals, labels, strict=True)
    ]
    premises = [rule.conditions for rule in old]
    rules = rules_from_totals(premises, labels, weights, totals, sizes, model.classes_)
    model.rules_ = sorted((rule for rule in rules if rule.weight), key=lambda rule: -rule.weight)
    model.class_counts_ = sizes
    model._prepare()
