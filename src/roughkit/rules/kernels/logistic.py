"""Weights of evidence for sets of rows, fitted to the log-loss one weight at a time.

`odds[c, i]` is the exponential of row i's score for class c, and `totals[i]` their sum over the
classes. A set of rows is a bitset. Rows are padded to whole words with rows of no weight.
"""

import math

import numpy as np

from roughkit.arrays import Bits, Floats, Ints
from roughkit.runtime.jit import kernel, lowest_bit, popcount

_ONE = np.uint64(1)
_DENSE_WORD = 12
_LEAST_ODDS = 1e-280


@kernel
def penalty(weights: Floats, ridge: float, knee: float) -> float:
    """A ridge that straightens past the knee: else two halves of a rule would cost far less."""
    total = 0.0
    for weight in weights:
        total += ridge * knee * (weight - knee * math.log1p(weight / knee))
    return total


@kernel
def newton_step(
    gradient: float,
    hessian: float,
    weight: float,
    is_prior: bool,
    enough: float,
    ridge: float,
    knee: float,
) -> tuple[float, float]:
    """Return a weight's change and about what it gains, from the negative gradient of any loss."""
    pull = 0.0 if is_prior else ridge / (1 + weight / knee)
    gradient -= pull * weight
    newton = gradient / (hessian + pull * pull / ridge + 1e-12)
    # The logarithm of a Newton step never overshoots on the log-loss.
    change = math.copysign(math.log1p(abs(newton)), newton)
    change = change if is_prior else max(change, -weight)
    return (change, 0.5 * gradient * change) if gradient * change > 0.02 * enough else (0.0, 0.0)


@kernel(fastmath={"contract"})
def gradient_hessian(
    odds: Floats, totals: Floats, target: Floats, sample_weight: Floats, both: Floats
) -> None:
    gradients, hessians = both[0], both[1]
    for row in range(len(odds)):
        share = odds[row] / totals[row]
        gradients[row] = target[row] - sample_weight[row] * share
        hessians[row] = sample_weight[row] * share * (1 - share)


# Sums may be reordered so that they vectorise. The order is still fixed, and no value is NaN.
@kernel(fastmath={"reassoc", "contract"})
def _moments(
    odds: Floats, totals: Floats, sample_weight: Floats, cover: Bits
) -> tuple[float, float]:
    """Return the weight that the rows of `cover` expect of a class, and its variance."""
    expected, variance = 0.0, 0.0
    for word in range(len(cover)):
        rows, first = cover[word], np.uint64(64 * word)
        if popcount(rows) >= _DENSE_WORD:
            for bit in range(64):
                row = first + np.uint64(bit)
                share = odds[row] / totals[row]
                inside = sample_weight[row] * share * ((rows >> np.uint64(bit)) & _ONE)
                expected += inside
                variance += inside * (1 - share)
            continue
        while rows:
            row = first + np.uint64(lowest_bit(rows))
            share = odds[row] / totals[row]
            expected += sample_weight[row] * share
            variance += sample_weight[row] * share * (1 - share)
            rows &= rows - _ONE
    return expected, variance


@kernel
def shift(odds: Floats, totals: Floats, cover: Bits, change: float) -> None:
    """Add `change` to one class's score on the rows of `cover`."""
    factor = math.exp(change)
    for word in range(len(cover)):
        rows, first = cover[word], np.uint64(64 * word)
        if popcount(rows) >= _DENSE_WORD:
            for bit in range(64):
                row = first + np.uint64(bit)
                inside = np.float64((rows >> np.uint64(bit)) & _ONE)
                new = max(odds[row] * (factor * inside + (1 - inside)), _LEAST_ODDS)
                odds[row], totals[row] = new, max(totals[row] + (new - odds[row]), new)
            continue
        while rows:
            row = first + np.uint64(lowest_bit(rows))
            new = max(odds[row] * factor, _LEAST_ODDS)
            odds[row], totals[row] = new, max(totals[row] + (new - odds[row]), new)
            rows &= rows - _ONE


@kernel
def covered_sum(values: Floats, cover: Bits) -> float:
    total = 0.0
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            total += values[64 * word + lowest_bit(rows)]
            rows &= rows - _ONE
    return total


@kernel
def coordinate_descent(
    odds: Floats,
    totals: Floats,
    sample_weight: Floats,
    covers: Bits,
    labels: Ints,
    observed: Floats,
    weights: Floats,
    order: Ints,
    sweeps: int,
    enough: float,
    ridge: float,
    knee: float,
) -> None:
    """Take damped Newton steps on the weights in `order`, until a sweep gains under `enough`.

    The first `len(odds)` weights are the priors. The others are penalised and never negative.
    `observed[r]` is the weight of its own class that cover r holds.
    """
    for _ in range(sweeps):
        gained = 0.0
        for rule in order:
            own, is_prior = odds[labels[rule]], rule < len(odds)
            expected, variance = _moments(own, totals, sample_weight, covers[rule])
            change, gain = newton_step(
                observed[rule] - expected, variance, weights[rule], is_prior, enough, ridge, knee
            )
            if change:
                shift(own, totals, covers[rule], change)
                weights[rule] += change
                gained += gain
        if gained < enough:
            break
