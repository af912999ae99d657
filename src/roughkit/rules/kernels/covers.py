"""Sums over sets of rows. A set is a bitset, and the rows are padded to whole words."""

import numpy as np

from roughkit.arrays import Bits, Floats
from roughkit.runtime.jit import kernel, lowest_bit, popcount

_ONE = np.uint64(1)
_DENSE_WORD = 6


# Sums may be reordered so that they vectorise. The order is still fixed, and no value is NaN.
@kernel(fastmath={"reassoc"})
def joint_sums(values: Floats, first: Bits, second: Bits, is_symmetric: bool) -> Floats:
    """Sum `values` over the rows that each of `first` shares with each of `second`."""
    sums = np.empty((len(first), len(second)), np.float64)
    for one in range(len(first)):
        for other in range(one + 1 if is_symmetric else len(second)):
            total = 0.0
            for word in range(first.shape[1]):
                rows, start = first[one, word] & second[other, word], np.uint64(64 * word)
                part = np.float32(0)
                if popcount(rows) >= _DENSE_WORD:
                    low, high = np.uint32(rows), np.uint32(rows >> np.uint64(32))
                    for bit in range(32):
                        flag, row = np.uint32(1 << bit), start + np.uint64(bit)
                        left, right = values[row], values[row + np.uint64(32)]
                        part += left if np.uint32(low & flag) else np.float32(0)
                        part += right if np.uint32(high & flag) else np.float32(0)
                else:
                    while rows:
                        part += values[start + np.uint64(lowest_bit(rows))]
                        rows &= rows - _ONE
                total += float(part)
            sums[one, other] = total
            if is_symmetric:
                sums[other, one] = total
    return sums


@kernel
def add_weights(covers: Bits, weights: Floats, scores: Floats) -> None:
    """Add each weight to the scores of its rows."""
    for rule in range(len(covers)):
        weight = np.float32(weights[rule])
        for word in range(covers.shape[1]):
            rows, start = covers[rule, word], np.uint64(64 * word)
            if rows:
                low, high = np.uint32(rows), np.uint32(rows >> np.uint64(32))
                for bit in range(32):
                    flag, row = np.uint32(1 << bit), start + np.uint64(bit)
                    scores[row] += weight if np.uint32(low & flag) else np.float32(0)
                    scores[row + np.uint64(32)] += (
                        weight if np.uint32(high & flag) else np.float32(0)
                    )
