"""The rule that lies nearest to each row that none covers."""

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.runtime.jit import kernel


@kernel
def nearest_rules(
    values: Floats, offsets: Ints, slots: Ints, terms: Floats, least: Floats, nearest: Ints
) -> None:
    """Fill in each row's `least` distance to a rule, and the first rule that is so `nearest`.

    A term is (low, high, span). Outside its interval a value adds its gap over the span, or 1 if
    the span is 0. A missing value adds 1. The sum runs in the terms' order, so that SQL can repeat
    it.
    """
    distances = np.empty(len(least))
    for rule in range(len(offsets) - 1):
        for row in range(len(distances)):
            distances[row] = 0.0
        for term in range(offsets[rule], offsets[rule + 1]):
            cells = values[slots[term]]
            low, high, span = terms[term, 0], terms[term, 1], terms[term, 2]
            if span > 0:
                for row in range(len(distances)):
                    gap = max(low - cells[row], cells[row] - high, 0.0) / span
                    distances[row] += gap if cells[row] == cells[row] else 1.0
            else:
                for row in range(len(distances)):
                    distances[row] += 0.0 if (cells[row] >= low) & (cells[row] <= high) else 1.0
        for row in range(len(distances)):
            if rule == 0 or distances[row] < least[row]:
                least[row], nearest[row] = distances[row], rule
