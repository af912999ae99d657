"""The default classifier: a prior and a few rules whose weights of evidence add up."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Array, Floats
from roughkit.base.estimator import FromRecord
from roughkit.errors import InputError, check_number, option
from roughkit.model.given import GivenRules
from roughkit.model.matching import measured_rules
from roughkit.model.rule_set import RuleSet
from roughkit.rules.base import RuleClassifier
from roughkit.rules.directions import directions_of
from roughkit.rules.given import as_given, check_directions, knowing, with_given
from roughkit.rules.induction import Budget, induce
from roughkit.rules.reweighing import (
    class_shifts,
    count_rows,
    reweighed,
    weighted_rules,
    with_bands,
)
from roughkit.rules.search import Limits
from roughkit.table import Source, as_source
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
    given_rules : rules that stay whatever the rows say: `Rule`s, lines such as
        `IF age > 60 AND smoker = yes THEN ill`, or a printed model. One with a weight keeps it.
    max_rules : the most rules beside those given; 0 adds none.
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
        given_rules: Any = None,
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
        self.given_rules = given_rules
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
        source = as_source(X)
        return self._fit(source, learn_dataset(source, y, self.categorical_features, sample_weight))

    def fit_sample(self, X: Any, y: Any, class_sizes: Array) -> Self:
        """Learn from a sample of a table whose classes, all present in `y`, have those sizes."""
        self._check_parameters()
        source = as_source(X)
        return self._fit(source, learn_dataset(source, y, self.categorical_features), class_sizes)

    def _fit(self, source: Source, data: Dataset, sizes: Array | None = None) -> Self:
        sample, schema, given = data, data.table.schema, None
        if sizes is None:
            sizes = np.bincount(data.target, data.weights)
            if self.max_samples is not None and data.table.n_rows > self.max_samples:
                weighted = sizes * class_weights(self.class_weight, data.classes, sizes)
                counts = np.bincount(data.target)
                quotas = class_quotas(counts, weighted, self.max_samples, FEWEST_SAMPLED)
                sample = data.take(draw_rows(data.target, quotas, self.random_state))
        if self.given_rules is not None:
            # A fold may lack a category that the rules name, and the whole table has.
            whole = schema.with_columns(source.read_as or schema.columns)
            given = as_given(self.given_rules, whole, data.classes.tolist())
            ways = directions_of(self.monotonic_cst, schema, len(data.classes)).tolist()
            check_directions(
                given.rules, dict(zip(schema.names, ways, strict=True)), data.classes[-1]
            )
        record = self._search(sample, sizes, given)

        def count(rules: RuleSet) -> Any:
            tested = data.table.values[rules.matcher.columns]
            return count_rows(rules, tested, data.target, data.weights)

        if given or sample is not data:
            record = self._reweighed(record, given, count)
        return self._keep(with_bands(record, data), n_searched_=sample.table.n_rows)

    def reweighed(self, count: Callable[[RuleSet], Any]) -> RuleSet:
        record, text = self.record_, self.given_rules
        given = None if text is None else as_given(text, record.schema, record.classes.tolist())
        return self._reweighed(record, given, count)

    def _reweighed(
        self, record: RuleSet, given: GivenRules | None, count: Callable[[RuleSet], Any]
    ) -> RuleSet:
        if given is None:
            return reweighed(record, count(record), self.class_weight, self.max_points)
        record = replace(record, schema=knowing(record.schema, given.rules))
        return with_given(record, given, count, self.class_weight, self.max_points)

    def _check_parameters(self) -> None:
        for name in ("max_size", "max_points", "max_conditions"):
            check_number(name, getattr(self, name), 1, integer=True, optional=True)
        fewest = int(self.given_rules is None)
        check_number("max_rules", self.max_rules, fewest, integer=True, optional=True)
        check_number("condition_cost", self.condition_cost, 0.01, 1000)
        check_number("max_samples", self.max_samples, 10, integer=True, optional=True)

    def _search(self, sample: Dataset, sizes: Array, given: GivenRules | None) -> RuleSet:
        """Find rules on rows that stand for classes of the given sizes."""
        (table, labels, classes, weights), room = sample, self.max_size
        if given and room is not None:
            room -= sum(one.size for rule in given.rules for one in rule.conditions)
            if room < 0:
                limit = option("max_size", self.max_size)
                raise InputError(f"The given rules alone have more conditions than {limit}.")
        if 0 in (room, self.max_rules):
            return RuleSet(table.schema, classes, [], np.zeros(len(classes)))
        # Weights that sum to 1, as boosting gives, still stand for all those rows.
        counts = np.ones(table.n_rows) if weights is None else weights / min(weights.mean(), 1.0)
        class_weight = class_weights(self.class_weight, classes, sizes) * sizes
        class_weight /= np.bincount(labels, counts)
        directions = directions_of(self.monotonic_cst, table.schema, len(classes))
        limits = Limits(directions, self.max_rules, self.max_conditions, self.max_size is None)
        budget = Budget(limits, self.condition_cost, room, self.max_points, self.n_jobs)
        found = induce(table, labels, counts, class_weight, budget)
        rules = measured_rules(found.premises, found.labels, found.weights, sample)
        prior = found.prior + class_shifts(class_weight)
        return weighted_rules(table.schema, classes, rules, prior, found.point)
