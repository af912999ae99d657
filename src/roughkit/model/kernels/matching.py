"""Which rows meet which conditions and rules, as bitsets of 64 rows to a word."""

import numpy as np

from roughkit.arrays import Bits, Bools, Floats, Ints
from roughkit.runtime.jit import kernel, lowest_bit

BETWEEN, OUTSIDE, MISSING, AMONG = range(4)
"""The kinds of test: inside a closed interval, outside it, a missing value, or a code in a set."""


@kernel
def passing_bits(
    values: Floats, tests: Ints, bounds: Floats, members: Bools, start: int, stop: int
) -> Bits:
    """Return, for each test (column, kind, offset into `members`), the rows that pass it."""
    passed = np.empty((len(tests), (stop - start + 63) // 64), np.uint64)
    flags = np.zeros(64 * passed.shape[1], np.uint8)
    eights = flags.view(np.uint64)
    for test in range(len(tests)):
        cells = values[tests[test, 0], start:stop]
        kind, low, high = tests[test, 1], bounds[test, 0], bounds[test, 1]
        if kind == BETWEEN:
            for row in range(len(cells)):
                flags[row] = (cells[row] >= low) & (cells[row] <= high)
        elif kind == OUTSIDE:
            for row in range(len(cells)):
                flags[row] = (cells[row] < low) | (cells[row] > high)
        elif kind == MISSING:
            for row in range(len(cells)):
                flags[row] = cells[row] != cells[row]
        else:
            for row in range(len(cells)):
                flags[row] = cells[row] >= 0 and members[tests[test, 2] + int(cells[row])]
        packed = passed[test].view(np.uint8)
        for byte in range(len(packed)):
            # The product gathers the low bits of eight bytes into the top byte.
            packed[byte] = (eights[byte] * np.uint64(0x0102040810204080)) >> np.uint64(56)
    return passed


@kernel
def rule_bits(passed: Bits, offsets: Ints, rule_tests: Ints, n_rows: int) -> Bits:
    """Return, for rule r, the rows that pass all of `rule_tests[offsets[r] : offsets[r + 1]]`."""
    fired = np.empty((len(offsets) - 1, passed.shape[1]), np.uint64)
    for rule in range(len(fired)):
        words = fired[rule]
        for word in range(len(words)):
            words[word] = ~np.uint64(0)
        words[-1] >>= np.uint64(-n_rows % 64)
        for test in rule_tests[offsets[rule] : offsets[rule + 1]]:
            rows = passed[test]
            for word in range(len(words)):
                words[word] &= rows[word]
    return fired


@kernel
def tally(
    fired: Bits, labels: Ints, weights: Ints, base: Ints, scores: Ints, winners: Ints
) -> None:
    """Fill `scores` with `base` plus the weights that fire, and `winners` with the first best."""
    for row in range(len(scores)):
        for label in range(len(base)):
            scores[row, label] = base[label]
    for rule in range(len(fired)):
        label, weight = labels[rule], weights[rule]
        for word in range(fired.shape[1]):
            rows = fired[rule, word]
            while rows:
                scores[np.uint64(64 * word + lowest_bit(rows)), np.uint64(label)] += weight
                rows &= rows - np.uint64(1)
    for row in range(len(scores)):
        best, winner = scores[row, 0], 0
        for label in range(1, len(base)):
            winner = label if scores[row, label] > best else winner
            best = max(best, scores[row, label])
        winners[row] = winner


@kernel
def class_totals(fired: Bits, labels: Ints, weights: Floats, totals: Floats) -> None:
    """Add to `totals[r, c]` the weights of the rows of class c that rule r covers."""
    for rule in range(len(fired)):
        for word in range(fired.shape[1]):
            rows = fired[rule, word]
            while rows:
                row = 64 * word + lowest_bit(rows)
                totals[rule, labels[row]] += weights[row]
                rows &= rows - np.uint64(1)
