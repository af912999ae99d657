"""Bins for the rule search."""

import math

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.runtime.jit import kernel


@kernel
def _purest_split(
    order: Ints, ends: Ints, first: int, last: int, labels: Ints, weights: Floats, sides: Floats
) -> int:
    """Return the value, from `first` to before `last`, after which a cut lowers Gini most."""
    for label in range(sides.shape[1]):
        sides[0, label] = sides[1, label] = 0.0
    left = right = left_squares = right_squares = 0.0
    for row in order[ends[first] : ends[last + 1]]:
        right_squares += weights[row] * (2 * sides[1, labels[row]] + weights[row])
        sides[1, labels[row]] += weights[row]
        right += weights[row]
    best, split = -1.0, first
    for value in range(first, last):
        for row in order[ends[value] : ends[value + 1]]:
            label, weight = labels[row], weights[row]
            left_squares += weight * (2 * sides[0, label] + weight)
            right_squares -= weight * (2 * sides[1, label] - weight)
            sides[0, label] += weight
            sides[1, label] -= weight
            left, right = left + weight, right - weight
        purity = left_squares / (left + 1e-12) + right_squares / (right + 1e-12)
        if purity > best * (1 + 1e-9):
            best, split = purity, value
    return split


@kernel
def cut_column(
    values: Floats,
    order: Ints,
    labels: Ints,
    weights: Floats,
    focus: Floats,
    sides: Floats,
    codes: Ints,
    gaps: Floats,
    reach: Floats,
    blind: Ints,
) -> int:
    """Bin a column whose rows sort as `order`, NaN last; return the number of bins but NaN's.

    Half of the `len(gaps)` cuts are evenly spaced on a scale where a value's length is the root
    of its weight, stretched in the tails: a dominant value leaves bins for the rest, and rare
    classes get finer ones. Each of those bins is then cut once where it is purest under the
    weights in `focus`, so that a sharp boundary is met exactly.

    `gaps[b]` gets the values on either side of bin b's upper end,
    and `reach[b]` that end's place on the scale, from 0 to 1. `blind[b]` gets one bin for
    both halves of such a pair.
    """
    ends, lengths = np.empty(len(order) + 1, np.int64), np.empty(len(order), np.float64)
    n_values, whole, previous, ends[0] = 0, 1e-300, np.nan, 0
    for at in range(len(order)):
        value = values[order[at]]
        if value != value:
            break
        if value != previous:
            lengths[n_values], previous, n_values = 0.0, value, n_values + 1
        lengths[n_values - 1] += weights[order[at]]
        ends[n_values] = at + 1
        whole += weights[order[at]]
    seen = length = 0.0
    for at in range(n_values):
        middle, seen = (seen + lengths[at] / 2) / whole, seen + lengths[at]
        length += math.sqrt(lengths[at] / math.sqrt(max(middle * (1 - middle), 1e-12))) + 1e-12
        lengths[at] = length
    n_bins = first = 0
    while first < n_values:
        last, start = first, lengths[first - 1] if first else 0.0
        if n_values - first > len(gaps) - n_bins:
            n_pairs = (len(gaps) - n_bins) // 2
            goal = start + (length - start) / n_pairs * (1 + 1e-9)
            while last + 1 < n_values and (n_pairs == 1 or lengths[last + 1] <= goal):
                last += 1
        split = (
            _purest_split(order, ends, first, last, labels, focus, sides) if last > first else last
        )
        pair = n_bins
        while first <= last:
            top = split if first <= split else last
            for row in order[ends[first] : ends[top + 1]]:
                codes[row] = n_bins
            gaps[n_bins, 0] = values[order[ends[top]]]
            gaps[n_bins, 1] = values[order[ends[min(top + 1, n_values - 1)]]]
            reach[n_bins], blind[n_bins] = lengths[top] / length, pair
            n_bins, first = n_bins + 1, top + 1
    for row in order[ends[n_values] :]:
        codes[row] = n_bins
    blind[n_bins] = n_bins
    return n_bins


@kernel
def cut_columns(
    values: Floats,
    orders: Ints,
    columns: Ints,
    labels: Ints,
    weights: Floats,
    focus: Floats,
    sides: Floats,
    codes: Ints,
    gaps: Floats,
    reach: Floats,
    blind: Ints,
    sizes: Ints,
) -> None:
    for at in range(len(columns)):
        j = columns[at]
        sizes[j] = 1 + cut_column(
            values[j],
            orders[at],
            labels,
            weights,
            focus,
            sides,
            codes[j],
            gaps[j],
            reach[j],
            blind[j],
        )
