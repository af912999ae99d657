import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from roughkit.rules.binning import BinnedRows
from roughkit.rules.kernels import conditions as kernels
from roughkit.rules.losses import RIDGE, LogLoss, Loss
from roughkit.rules.search import Budget, RuleSearch
from roughkit.rules.weights import Evidence
from tests.naive import rule_search as naive

seeds = st.integers(0, 10_000)


def bits(mask):
    return np.packbits(np.pad(mask, (0, -len(mask) % 64)), bitorder="little").view(np.uint64)


class Problem:
    """Random bins and gradients. No column has enough categories for a test of membership."""

    def __init__(self, seed, cost):
        random, n_rows = np.random.default_rng(seed), 40
        self.ordered = random.random(3) < 0.6
        self.sizes = np.where(self.ordered, random.integers(2, 7, 3), random.integers(2, 5, 3))
        self.codes = random.integers(0, self.sizes[:, None], (3, n_rows)).astype(np.uint16)
        self.gradients = random.integers(-9999, 9999, n_rows)
        self.hessians, self.cost = random.integers(1, 5000, n_rows), cost
        starts = np.concatenate([[0], np.cumsum(self.sizes)])
        by_row = np.add(self.codes.T, starts[:-1].astype(np.uint32), order="C")
        packed, rows = (self.gradients << 32) + self.hessians, np.arange(n_rows, dtype=np.uint32)
        terms = np.array([1.0, 0.5, cost, 0.0, np.inf])
        self.arguments = (by_row, self.codes, starts, self.ordered, packed, rows, terms)
        self.conditions = list(naive.single_conditions(self.sizes.tolist(), self.ordered))

    def mask(self, rule):
        return naive.covered(rule, self.codes, self.sizes)

    def score(self, rule):
        gain = naive.gain(self.mask(rule), self.gradients, self.hessians, 0.5)
        return gain - self.cost * len(rule)

    def narrowed(self, rule):
        """Every rule of one more condition that keeps some of the rows, but not all."""
        longer, count = ([*rule, c] for c in self.conditions), self.mask(rule).sum()
        return [other for other in longer if 0 < self.mask(other).sum() < count]


@given(seeds, st.integers(1, 3), st.sampled_from([100.0, 3000.0]))
def test_a_beam_of_one_is_the_greedy_search(seed, most, cost):
    problem, found = Problem(seed, cost), np.zeros((most, 3), np.int64)
    length = kernels.grow_rule(*problem.arguments, 1, found)
    rule, scores = [], [0.0]
    while len(rule) < most and problem.narrowed(rule):
        longer = max(problem.narrowed(rule), key=problem.score)
        if problem.score(longer) <= scores[-1] - cost * (0.5 if rule else 1.001):
            break
        rule, scores = longer, [*scores, problem.score(longer)]
    assert problem.score(found[:length].tolist()) == pytest.approx(max(scores[1:]))


@given(seeds)
def test_a_wide_beam_extends_each_columns_best_condition(seed):
    problem, found = Problem(seed, 100.0), np.zeros((2, 3), np.int64)
    length = kernels.grow_rule(*problem.arguments, 3, found)
    by_column = ([r for r in problem.narrowed([]) if r[0][0] == j] for j in range(3))
    firsts = [max(rules, key=problem.score) for rules in by_column if rules]
    assume(all(problem.score(first) > -problem.cost for first in firsts))  # else all tie at no gain
    rules = firsts + [longer for first in firsts for longer in problem.narrowed(first)]
    assert problem.score(found[:length].tolist()) == pytest.approx(max(map(problem.score, rules)))


@given(seeds, st.integers(1, 3))
def test_no_single_change_improves_a_polished_rule(seed, length):
    problem, found = Problem(seed, 1000.0), np.zeros((3, 3), np.int64)
    found[:length] = start = np.random.default_rng(seed).permutation(problem.conditions)[:length]
    rule = found[: kernels.polish_rule(*problem.arguments, length, found)].tolist()
    shorter = [rule[:at] + rule[at + 1 :] for at in range(len(rule))]
    rivals = [start.tolist(), *filter(None, shorter)]
    for stem in shorter + [rule] * (len(rule) < 3):
        rivals += problem.narrowed(stem)
    assert problem.score(rule) >= max(map(problem.score, rivals)) - 1e-6


class PlainLogLoss(LogLoss):
    coordinate_descent = Loss.coordinate_descent


@pytest.mark.parametrize("loss", [LogLoss, PlainLogLoss])
@given(seeds, st.integers(2, 3), st.sampled_from([0.1, 0.5]))
def test_coordinate_descent_finds_the_least_penalised_loss(loss, seed, n_classes, density):
    random = np.random.default_rng(seed)
    targets, masks = random.random((n_classes, 70)) ** 4 * 9, random.random((3, 70)) < density
    evidence, labels = Evidence(targets, loss), random.integers(0, n_classes, 3)
    slots = [evidence.add(label, bits(mask)) for label, mask in zip(labels, masks, strict=True)]
    evidence.refit_all(slots, 500, 1e-9)
    problem = (targets, masks, labels, *RIDGE)
    reached = naive.penalised_log_loss(evidence.weights[: n_classes + 3], *problem)
    assert evidence.loss() == pytest.approx(reached)
    assert reached == pytest.approx(naive.least_log_loss(*problem), abs=1e-4)


class SquaredError(Loss):
    """The targets are each row's weight and outcome. Label 0 lowers a prediction, 1 raises it."""

    def __init__(self, targets):
        super().__init__(targets)
        self.prior, self.label_sizes = np.zeros(2), np.ones(2)
        self.weights, self.residuals = self.targets.copy()

    def gradient_hessian(self, label, other_class_penalty=0.0):
        return np.array([(2 * label - 1) * self.weights * self.residuals, self.weights])

    def shift(self, label, cover, change):
        inside = np.unpackbits(cover.view(np.uint8), bitorder="little")
        self.residuals = self.residuals - (2 * label - 1) * change * inside

    def value(self):
        return self.weights @ self.residuals**2 / 2

    def snapshot(self, labels):
        residuals = self.residuals
        return lambda: setattr(self, "residuals", residuals)


def test_the_same_search_fits_a_squared_error():
    codes = np.random.default_rng(0).integers(0, 8, (4, 2000)).astype(np.uint16)
    y = 3.0 * ((codes[0] > 4) & (codes[1] <= 2)) - 2.0 * ((codes[2] <= 1) & (codes[3] > 3))
    rows = BinnedRows(codes, np.full(4, 9), np.ones(4, bool), np.array([np.ones(2000), y]))
    search = RuleSearch(rows, Budget(2.0, math.inf, 4, 1), np.ones(2), SquaredError)
    search.run()
    search.settle(30, 0.001)
    assert {rule: search.evidence.weights[slot] for slot, rule in search.rules.items()} == {
        ((0, kernels.ABOVE, 4), (1, kernels.AT_MOST, 2)): pytest.approx(3, abs=0.05),
        ((2, kernels.AT_MOST, 1), (3, kernels.ABOVE, 3)): pytest.approx(2, abs=0.05),
    }
