"""The default classifier: a prior and a few rules whose weights of evidence add up."""

from typing import Any, Self

import numpy as np

from roughkit.arrays import Array, Floats
from roughkit.base.estimator import FromRecord
from roughkit.errors import check_number
from roughkit.model.matching import measured_rules
from roughkit.model.rule_set import RuleSet
from roughkit.rules.base import RuleClassifier
from roughkit.rules.directions import directions_of
from roughkit.rules.induction import Budget, induce
from roughkit.rules.reweighing import (
    class_shifts,
    count_rows,
    reweighed,
    weighted_rules,
    with_bands,
)
from roughkit.rules.search import Limits
from roughkit.table.dataset import Dataset, learn_dataset
from roughkit.table.labels import class_weights
from roughkit.table.sampling import class_quotas, draw_rows

FEWEST_SAMPLED = 2000
"""A sample for the search holds this many rows of each class, or all that it has."""


class EvidenceRuleClassifier(RuleClassifier):
    """A short list of rules, each adding a positive weight of evidence to one class.

    A row's score for a class is its prior plus the weights of its rules that fire, and
    `predict_proba` is the softmax of the scores. Where the labels are noisy, the rules are fitted
    to the scores of a smooth model, which carry far less noise. Rules are added, reshaped and
    dropped while the fall in log-loss is worth a penalty for each condition. If nothing beats
    chance, there are no rules.

    Parameters
    ----------
    max_size : the most conditions in the whole model; `in` counts once for each value. A higher
        limit never gives a smaller model, nor one that fits the training rows worse.
    max_points : make each weight a whole number of `point_`, at most this many.
    monotonic_cst : 1 for a column with which the probability of `classes_[1]` may only rise, and
        -1 for one with which it may only fall: a dict by name, or a list with 0 for the others.
    max_rules : the most rules.
    max_conditions : the most conditions in one rule, counted as for `max_size`. None allows 5
        tests, and any number of values in an `in`.
    condition_cost : scales what a condition must gain. 2.5 gives a compact list, 0.5 a longer one.
    class_weight : None, "balanced", or a dict from labels to weights. They move the prior.
    max_samples : past this many rows, rules are searched for on a stratified sample of this
        size; their weights and figures still come from all rows. None searches all rows.
    categorical_features : the nominal columns, as names, indices or a mask.
    random_state : seeds that sample. Nothing else is left to chance.
    n_jobs : threads; None uses every core.

    Attributes
    ----------
    rules_ : list of `Rule`, greatest weight first.
    prior_ : each class's score before any rule fires, in `classes_` order.
    point_ : the weight of one point under `max_points`, else None.
    n_searched_ : the rows that the search read; fewer than the table has if it sampled.
    """

    n_searched_: int

    prior_ = FromRecord[Floats]()
    point_ = FromRecord[float | None]()

    def __init__(
        self,
        *,
        max_size: int | None = None,
        max_points: int | None = None,
        monotonic_cst: Any = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        condition_cost: float = 1.0,
        class_weight: Any = None,
        max_samples: int | None = 100_000,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_size = max_size
        self.max_points = max_points
        self.monotonic_cst = monotonic_cst
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.condition_cost = condition_cost
        self.class_weight = class_weight
        self.max_samples = max_samples
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules. A row of weight k counts as k copies of it."""
        self._check_parameters()
        data = learn_dataset(X, y, self.categorical_features, sample_weight)
        sizes = np.bincount(data.target, data.weights)
        if self.max_samples is None or data.table.n_rows <= self.max_samples:
            return self._keep(
                with_bands(self._search(data, sizes), data), n_searched_=data.table.n_rows
            )
        weighted = sizes * class_weights(self.class_weight, data.classes, sizes)
        quotas = class_quotas(np.bincount(data.target), weighted, self.max_samples, FEWEST_SAMPLED)
        sample = data.take(draw_rows(data.target, quotas, self.random_state))
        found = self._search(sample, sizes)
        tested = data.table.values[found.matcher.columns]
        counts = count_rows(found, tested, data.target, data.weights)
        record = reweighed(found, counts, self.class_weight, self.max_points)
        return self._keep(with_bands(record, data), n_searched_=sample.table.n_rows)

    def fit_sample(self, X: Any, y: Any, class_sizes: Array) -> Self:
        """Learn from a sample of a table whose classes, all present in `y`, have those sizes."""
        self._check_parameters()
        data = learn_dataset(X, y, self.categorical_features)
        return self._keep(
            with_bands(self._search(data, class_sizes), data), n_searched_=data.table.n_rows
        )

    def _check_parameters(self) -> None:
        for name in ("max_size", "max_points", "max_rules", "max_conditions"):
            check_number(name, getattr(self, name), 1, integer=True, optional=True)
        check_number("condition_cost", self.condition_cost, 0.01, 1000)
        check_number("max_samples", self.max_samples, 10, integer=True, optional=True)

    def _search(self, sample: Dataset, sizes: Array) -> RuleSet:
        """Find rules on rows that stand for classes of the given sizes."""
        table, labels, classes, weights = sample
        # Weights that sum to 1, as boosting gives, still stand for all those rows.
        counts = np.ones(table.n_rows) if weights is None else weights / min(weights.mean(), 1.0)
        class_weight = class_weights(self.class_weight, classes, sizes) * sizes
        class_weight /= np.bincount(labels, counts)
        directions = directions_of(self.monotonic_cst, table.schema, len(classes))
        limits = Limits(directions, self.max_rules, self.max_conditions, self.max_size is None)
        budget = Budget(limits, self.condition_cost, self.max_size, self.max_points, self.n_jobs)
        found = induce(table, labels, counts, class_weight, budget)
        rules = measured_rules(found.premises, found.labels, found.weights, sample)
        prior = found.prior + class_shifts(class_weight)
        return weighted_rules(table.schema, classes, rules, prior, found.point)
