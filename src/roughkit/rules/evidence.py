"""The default classifier: a prior and a few rules whose weights of evidence add up."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from roughkit.arrays import Array, Floats, Ints
from roughkit.errors import check_number
from roughkit.model.explanation import Reason
from roughkit.model.matching import measured_rules, rules_from_totals
from roughkit.model.probabilities import softmax
from roughkit.model.rule import Rule
from roughkit.rules.base import RuleClassifier
from roughkit.rules.induction import induce
from roughkit.rules.reweighing import Firings, count_firings, fitted_weights
from roughkit.rules.search import Budget
from roughkit.table.dataset import Dataset
from roughkit.table.labels import class_weights
from roughkit.table.sampling import class_quotas, draw_rows
from roughkit.text import quoted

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

    prior_: Floats
    n_searched_: int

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
        training = self._learn(X, y, sample_weight)
        table, labels, classes, weights = training
        sizes = np.bincount(labels, weights)
        if self.max_samples is None or table.n_rows <= self.max_samples:
            self._search(training, sizes)
            return self
        counts, masses = (
            np.bincount(labels),
            sizes * class_weights(self.class_weight, classes, sizes),
        )
        quotas = class_quotas(counts, masses, self.max_samples, FEWEST_SAMPLED)
        rows = draw_rows(labels, quotas, self.random_state)
        kept = None if weights is None else weights[rows]
        self._search(Dataset(table.take(rows), labels[rows], classes, kept), sizes)
        tested = table.values[self._matcher.columns]
        self.reweigh(count_firings(self._matcher, tested, labels, len(classes), weights))
        return self

    def fit_sample(self, X: Any, y: Any, class_sizes: Array) -> Self:
        """Learn from a sample of a table whose classes, all present in `y`, have those sizes."""
        self._check_parameters()
        self._search(self._learn(X, y), class_sizes)
        return self

    def _check_parameters(self) -> None:
        check_number("max_rules", self.max_rules, 1, integer=True, optional=True)
        check_number("max_conditions", self.max_conditions, 1, integer=True, optional=True)
        check_number("condition_cost", self.condition_cost, 0.01, 1000)
        check_number("max_samples", self.max_samples, 10, integer=True, optional=True)

    def _search(self, sample: Dataset, sizes: Array) -> None:
        """Find rules on rows that stand for classes of the given sizes."""
        table, labels, classes, weights = sample
        # Weights that sum to 1, as boosting gives, still stand for all those rows.
        counts = np.ones(table.n_rows) if weights is None else weights / min(weights.mean(), 1.0)
        emphasis = class_weights(self.class_weight, classes, sizes) * sizes
        emphasis /= np.bincount(labels, counts)
        usual = 4 if counts.sum() <= 1500 else 6
        max_conditions = min(self.max_conditions or usual, 64)  # the beam's memory grows with it
        budget = Budget(
            self.condition_cost, self.max_rules or math.inf, max_conditions, self.n_jobs
        )
        found = induce(table, labels, counts, emphasis, budget)
        self.n_searched_ = table.n_rows
        self._store(measured_rules(*found[:2], found.weights.tolist(), sample), found.prior)

    def reweigh(self, firings: Firings) -> None:
        """Keep the rules' conditions, and take everything else from the counts."""
        sizes, labels = firings.counts.sum(axis=1), self._labels.tolist()
        emphasis = class_weights(self.class_weight, self.classes_, sizes)
        start = [rule.weight for rule in self.rules_]
        weights, prior = fitted_weights(firings, labels, start, emphasis)
        totals = np.array([firings.counts @ firings.fired(rule) for rule in range(len(labels))])
        premises = [rule.conditions for rule in self.rules_]
        rules = rules_from_totals(premises, labels, weights.tolist(), totals, sizes, self.classes_)
        self._store(rules, prior)

    def _store(self, rules: Sequence[Rule], prior: Floats) -> None:
        useful = (rule for rule in rules if rule.weight and rule.support)
        self.rules_ = sorted(useful, key=lambda rule: (-rule.weight, -rule.support))
        self.prior_ = (prior - prior.min()).round(2)
        self._prepare()

    def _prepare(self) -> None:
        super()._prepare()
        if self.prior_.shape != self.classes_.shape:
            raise ValueError("the priors do not match the classes")

    def _base_hundredths(self) -> Ints:
        return np.rint(100 * self.prior_).astype(np.int64)

    def _probabilities(self, values: Floats) -> Floats:
        return softmax(self._tally(values)[0] / 100)

    def predict(self, X: Any) -> Array:
        """Return each row's label: the first class of the highest score."""
        source, classes = self._checked(X), self.classes_
        return self._by_blocks(source, lambda rows: classes.take(self._tally(rows)[1]), classes)

    def _priors(self) -> str:
        pairs = zip(self.classes_.tolist(), self.prior_.tolist(), strict=True)
        return ", ".join(f"{quoted(label)}: {prior:g}" for label, prior in pairs)

    def _preamble(self) -> str:
        return (
            f"Start from the prior ({self._priors()}) and add the weight of every rule that "
            "holds. The highest score wins; a tie goes to the class listed first."
        )

    def _explained(self, values: Floats, fired: list[Reason]) -> tuple[list[Reason], str]:
        return fired, f"Prior ({self._priors()})."
