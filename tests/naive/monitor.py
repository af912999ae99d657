"""Monitoring's counts and its index, row by row from their definitions."""

import math


def histogram(values, edges):
    counts = [0] * (len(edges) + 2)
    for value in values:
        counts[-1 if math.isnan(value) else sum(value >= edge for edge in edges)] += 1
    return counts


def psi(training, new):
    """Return the index of two lists of shares, none of which is 0."""
    return sum((b - a) * math.log(b / a) for a, b in zip(training, new, strict=True))
