"""Weights and figures from all rows, for rules that were found on a sample of them.

Rows on which the same rules fire are alike to the model, so any number of rows, in any number of
partitions, comes down to a count of each class for each pattern of firing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.model.matching import Matcher
from roughkit.rules.weights import Evidence
from roughkit.table.groups import equal_rows


class Firings(NamedTuple):
    """`patterns[p]` packs one bit for each rule; `counts[c, p]` counts its rows of class c."""

    patterns: Ints
    counts: Floats

    def fired(self, rule: int) -> Ints:
        return self.patterns[:, rule // 8] >> (rule % 8) & 1


def count_firings(
    matcher: Matcher, values: Floats, labels: Ints, n_classes: int, weights: Floats | None = None
) -> Firings:
    """Count the rows whose tested columns hold `values`."""
    width = (len(matcher.offsets) - 1) // 8 + 1
    patterns, start = np.zeros((len(labels), width), dtype=np.uint8), 0
    for covered in matcher.covered(values):
        packed = np.packbits(covered, axis=1, bitorder="little")
        patterns[start : start + len(packed), : packed.shape[1]] = packed
        start += len(packed)
    firsts, groups = equal_rows(patterns)
    counts = np.bincount(labels * len(firsts) + groups, weights, n_classes * len(firsts))
    return Firings(patterns[firsts], counts.reshape(n_classes, -1).astype(np.float64))


def merge_firings(parts: Sequence[Firings]) -> Firings:
    patterns = np.concatenate([part.patterns for part in parts])
    firsts, groups = equal_rows(patterns)
    by_class = np.concatenate([part.counts for part in parts], axis=1)
    return Firings(patterns[firsts], np.array([np.bincount(groups, row) for row in by_class]))


def fitted_weights(
    firings: Firings, labels: Sequence[int], start: Sequence[float], emphasis: Floats
) -> tuple[Floats, Floats]:
    """Return the rules' weights and the priors that fit the counts best, beginning at `start`."""
    targets = firings.counts * emphasis[:, None]
    evidence = Evidence(targets * (firings.counts.sum() / targets.sum()))
    flags, slots = np.zeros(evidence.n_rows, dtype=np.uint8), []
    for rule, (label, weight) in enumerate(zip(labels, start, strict=True)):
        flags[: len(firings.patterns)] = firings.fired(rule)
        cover = np.packbits(flags, bitorder="little").view(np.uint64)
        slots.append(evidence.add(label, cover, weight))
    evidence.refit_all([], 30, 0.001)
    for _ in range(40):  # in short calls, so that Ctrl-C is answered
        evidence.refit_all(slots, 5, 0.001)
    return evidence.weights[slots], evidence.weights[: evidence.n_classes]
