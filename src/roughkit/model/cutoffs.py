"""A decision between two classes as cut-offs on the printed score."""

from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Bools, Ints
from roughkit.model.decision import Decision
from roughkit.model.probabilities import softmax
from roughkit.text import quoted

_SATURATED = 75_000
"""Past this score in hundredths, a probability is exactly 0 or 1."""


class Scale(NamedTuple):
    """A score in hundredths: within `reach` of `start`, in whole `point`s unless that is 0."""

    start: int
    point: int
    reach: int


def decided_totals(decision: Decision, shown: int, scale: Scale) -> tuple[Ints, Bools, Bools]:
    """Return every possible total, whether it gets the label `shown`, and whether it is deferred.

    The decision itself is asked about each, so cut-offs taken from these hold for ties too.
    """
    start, point, reach = scale
    step, reach = point or 1, min(reach, _SATURATED + abs(start))
    totals = np.arange(-(reach // step), reach // step + 1)
    scores = np.zeros((len(totals), 2))
    scores[:, shown] = (start + step * totals) / 100
    probabilities = softmax(scores)
    return totals, decision.chosen(probabilities) == shown, decision.deferred(probabilities)


def on_the_score(decision: Decision, classes: list[Any], shown: int, scale: Scale) -> str:
    """Say which scores of the class `shown` get its label, and which are deferred."""
    totals, flagged, deferred = decided_totals(decision, shown, scale)
    own, other = quoted(classes[shown]), quoted(classes[1 - shown])
    labelling = f"Predict {own if flagged[0] else other} for every row."
    if flagged.any() and not flagged.all():
        labelling = f"Predict {own} if {_where(flagged, totals, scale)}, and otherwise {other}."
    if not decision.defers:
        return labelling
    if deferred.any() and not deferred.all():
        return f"{labelling} Defer the row if {_where(deferred, totals, scale)}."
    return f"{labelling} Defer {'every' if deferred[0] else 'no'} row."


def _where(holds: Bools, totals: Ints, scale: Scale) -> str:
    """Describe the one run of scores for which something `holds`."""
    ends = totals[holds][[0, -1]].tolist()
    low, high = (str(end) if scale.point else f"{(scale.start + end) / 100:.2f}" for end in ends)
    subject = "its points add up to" if scale.point else "its score is"
    if holds[0] or holds[-1]:
        return f"{subject} {high} or less" if holds[0] else f"{subject} {low} or more"
    return f"{subject} {low}" if low == high else f"{subject} at least {low} and at most {high}"
