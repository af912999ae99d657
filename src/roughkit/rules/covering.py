"""Certain and possible rules by LEM2, with the voting of LERS."""

from typing import Any, Self

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import check_choice
from roughkit.model.explanation import Reason
from roughkit.model.kernels.matching import tally
from roughkit.model.matching import measured_rules
from roughkit.rules.base import VotingRuleClassifier
from roughkit.rules.lem2 import learn_covering
from roughkit.runtime.threads import run_blocks
from roughkit.table import as_source
from roughkit.table.dataset import learn_dataset

APPROXIMATIONS = ("lower", "upper")

_TILE_ROWS = 1024


class CoveringRuleClassifier(VotingRuleClassifier):
    """Cover each class's rough approximation with minimal rules: LEM2, and MLEM2 on numbers.

    A rule grows by the condition that is true of most goal rows not yet covered, then of fewest
    rows overall, until it lies inside the approximation. Needless conditions are dropped, and at
    the end needless rules. Conditions are `==` on categories, and `<` and `>` between a number's
    neighbouring values. A hole meets none, so a row's granule is the rows that have all of its
    known values. Nothing is pruned for noise: a noisy table gets many rules.

    A rule that fires votes with its weight: its correct training rows times its conditions. If
    none fires, every rule votes with its weight times the share of its conditions that are met.

    Parameters
    ----------
    approximation : {"lower", "upper"}
        "lower" gives certain rules, which are never wrong on the training rows. "upper" gives
        possible rules, which also cover the rows that contradict each other.
    categorical_features : names, indices or a mask, optional
        The nominal columns. By default: text, categorical and boolean ones.
    n_jobs : int, optional
        Threads, by default one a core.

    Attributes
    ----------
    rules_ : list of Rule
        The rules by falling weight.
    n_left_out_ : int
        Training rows with no known value, which no rule is asked to cover.
    class_counts_ : array of int
        The training rows of each class. They decide for a row that meets no condition at all.

    References
    ----------
    Grzymala-Busse (1992) for LEM2 and LERS, and (2002) for MLEM2.
    """

    n_left_out_: int

    def __init__(
        self,
        approximation: str = "lower",
        *,
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.approximation = approximation
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules."""
        check_choice("approximation", self.approximation, APPROXIMATIONS)
        source = as_source(X)
        training = learn_dataset(source, y, self.categorical_features)
        found = learn_covering(training, self.approximation == "upper", self.n_jobs)
        labels, premises = [rule[0] for rule in found], [rule[1] for rule in found]
        # A rule without conditions counts as having one, or it would have no vote.
        weights = [correct * max(len(premise), 1) for _, premise, correct in found]
        rules = measured_rules(premises, labels, weights, training)
        self._record(training.table.schema, training.classes, source)
        self.rules_ = sorted(rules, key=lambda rule: -rule.weight)
        self.class_counts_ = np.bincount(training.target)
        self.n_left_out_ = int(np.isnan(training.table.values).all(axis=0).sum())
        self._prepare()
        return self

    def _prepare(self) -> None:
        super()._prepare()
        # Weight times share met is correct rows times conditions met. So each condition carries
        # a whole number of votes for a class, and partial matching needs no rules and no floats.
        matcher, n_classes = self._matcher, len(self.classes_)
        lengths = np.diff(matcher.offsets)
        self._correct = self._hundredths // 100 // np.maximum(lengths, 1)
        keys = matcher.premise_conditions * n_classes + self._labels.repeat(lengths)
        pairs, pair_of = np.unique(keys, return_inverse=True)
        self._voting_conditions, self._voting_labels = np.divmod(pairs, n_classes)
        self._votes = np.bincount(pair_of, self._correct.repeat(lengths)).astype(np.int64)

    def _preamble(self) -> str:
        return (
            "Each rule that holds adds its weight to its class, and the greatest sum wins (the "
            "first class on a tie). If none holds, every rule adds its weight times the share of "
            "its conditions that hold, an interval being two. If no condition holds, the most "
            "frequent class wins."
        )

    def _fallback_votes(self, values: Floats) -> Ints:
        n_rows, base = values.shape[1], self._base_hundredths()
        votes, winners = np.empty((n_rows, len(base)), np.int64), np.empty(n_rows, np.int64)

        def work(start: int, stop: int) -> None:
            for first in range(start, stop, _TILE_ROWS):
                rows = slice(first, min(first + _TILE_ROWS, stop))
                met = self._matcher.passed(values, rows.start, rows.stop)[self._voting_conditions]
                tally(met, self._voting_labels, self._votes, base, votes[rows], winners[rows])

        run_blocks(work, n_rows, self.n_jobs, seconds=n_rows * len(self._votes) * 1e-9, multiple=64)
        return votes

    def _fallback_reasons(self, values: Floats) -> tuple[list[Reason], str]:
        matcher = self._matcher
        is_met = matcher.passed(values, 0, 1)[matcher.premise_conditions, 0].astype(np.int64)
        votes = np.diff(np.append(0, is_met.cumsum())[matcher.offsets]) * self._correct
        counted = (-votes).argsort(kind="stable")[: np.count_nonzero(votes)].tolist()
        reasons = [
            Reason(self.rules_[at].label, float(votes[at]), self.rules_[at]) for at in counted
        ]
        return reasons, "No rule holds in full, so each votes by the share of its conditions met."
