"""A rule learner written from outside, as the architecture page describes."""

import numpy as np

from roughkit.model.matching import measured_rules
from roughkit.model.rule import Condition
from roughkit.model.rule_set import RuleSet
from roughkit.rules.base import RuleClassifier
from roughkit.rules.reweighing import with_bands
from roughkit.table.dataset import learn_dataset


class MedianRuleClassifier(RuleClassifier):
    """One rule: above the first column's median, the class that is commonest there."""

    def __init__(self, *, categorical_features=None, n_jobs=None):
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(self, X, y):
        data = learn_dataset(X, y, self.categorical_features)
        schema, first = data.table.schema, data.table.values[0]
        median = float(np.nanmedian(first))
        label = int(np.bincount(data.target[first > median]).argmax())
        rules = measured_rules([[Condition(schema.names[0], ">", median)]], [label], [0.5], data)
        record = RuleSet(schema, data.classes, rules, np.bincount(data.target), "votes")
        return self._keep(with_bands(record, data))
