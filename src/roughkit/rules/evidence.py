"""The default classifier: a prior and a few rules whose weights of evidence add up."""

import math
from typing import Any, Self

import numpy as np

from roughkit.arrays import Array, Floats
from roughkit.base.estimator import FromRecord
from roughkit.errors import check_number
from roughkit.model.matching import measured_rules
from roughkit.model.rule_set import RuleSet
from roughkit.rules.base import RuleClassifier
from roughkit.rules.induction import induce
from roughkit.rules.reweighing import count_rows, reweighed, weighted_rules, with_bands
from roughkit.rules.search import Budget
from roughkit.table.dataset import Dataset, learn_dataset
from roughkit.table.labels import class_weights
from roughkit.table.sampling import class_quotas, draw_rows

FEWEST_SAMPLED = 2000
"""A sample for the search holds this many rows of each class, or all that it has."""


class EvidenceRuleClassifier(RuleClassifier):
    """A short list of rules, each adding a positive weight of evidence to one class.

    A row's score for a class is its prior plus the weights of its rules that fire, and
    `predict_proba` is the softmax of the scores. Rules are added, reshaped and dropped while the
    fall in log-loss pays for their conditions. If the best first rule is no better than chance
    would give, there are no rules.

    Parameters
    ----------
    max_rules : the most rules, or None for as many as pay.
    max_conditions : the most conditions in one rule; `in` counts once for each value. None
        allows 4, and 6 past 1,500 rows.
    condition_cost : scales what a condition must gain. 2.5 gives a compact list, 0.5 a longer one.
    class_weight : None, "balanced", or a dict from labels to weights.
    max_samples : past this many rows, rules are searched for on a stratified sample of this
        size; their weights and figures still come from all rows. None searches all rows.
    categorical_features : the nominal columns, as names, indices or a mask.
    random_state : seeds that sample. Nothing else is left to chance.
    n_jobs : threads; None uses every core.

    Attributes
    ----------
    rules_ : list of `Rule`, greatest weight first.
    prior_ : each class's score before any rule fires, in `classes_` order.
    n_searched_ : the rows that the search read; fewer than the table has if it sampled.
    """

    n_searched_: int

    prior_ = FromRecord[Floats]()

    def __init__(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        condition_cost: float = 1.0,
        class_weight: Any = None,
        max_samples: int | None = 100_000,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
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
        record = reweighed(
            found, count_rows(found, tested, data.target, data.weights), self.class_weight
        )
        return self._keep(with_bands(record, data), n_searched_=sample.table.n_rows)

    def fit_sample(self, X: Any, y: Any, class_sizes: Array) -> Self:
        """Learn from a sample of a table whose classes, all present in `y`, have those sizes."""
        self._check_parameters()
        data = learn_dataset(X, y, self.categorical_features)
        return self._keep(
            with_bands(self._search(data, class_sizes), data), n_searched_=data.table.n_rows
        )

    def _check_parameters(self) -> None:
        check_number("max_rules", self.max_rules, 1, integer=True, optional=True)
        check_number("max_conditions", self.max_conditions, 1, integer=True, optional=True)
        check_number("condition_cost", self.condition_cost, 0.01, 1000)
        check_number("max_samples", self.max_samples, 10, integer=True, optional=True)

    def _search(self, sample: Dataset, sizes: Array) -> RuleSet:
        """Find rules on rows that stand for classes of the given sizes."""
        table, labels, classes, weights = sample
        # Weights that sum to 1, as boosting gives, still stand for all those rows.
        counts = np.ones(table.n_rows) if weights is None else weights / min(weights.mean(), 1.0)
        class_weight = class_weights(self.class_weight, classes, sizes) * sizes
        class_weight /= np.bincount(labels, counts)
        usual = 4 if counts.sum() <= 1500 else 6
        max_conditions = min(self.max_conditions or usual, 64)  # the beam's memory grows with it
        budget = Budget(
            self.condition_cost, self.max_rules or math.inf, max_conditions, self.n_jobs
        )
        found = induce(table, labels, counts, class_weight, budget)
        rules = measured_rules(*found[:2], found.weights.tolist(), sample)
        return weighted_rules(table.schema, classes, rules, found.prior)
