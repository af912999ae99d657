"""From probabilities to a label, and to whether a row is left to a person."""

from typing import Any

import msgspec
import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.text import quoted


class Decision(msgspec.Struct, frozen=True, eq=False):
    """How a row gets its label, and whether it is deferred. `reason` says why, in words.

    `positive` is the index of the class to find, or None if there is none, as among several
    classes of which none was named. The label comes from the first of these that applies:

    1. With `costs`, true classes by labels: the first label of least expected cost, where the
       products of probability and cost are added in the order of the classes. Of two classes,
       `cutoff` then only reports the probability at which both labels cost the same.
    2. With `cutoff`: the positive class if its probability is at least that, and otherwise the
       first most probable of the other classes.
    3. The first most probable class.

    A row's confidence is the probability of its label. It is deferred:

    - with `costs` that have one more column, for deferring, if that has strictly the least
      expected cost;
    - with `max_error`, if its confidence is below `threshold`; always, if that is None;
    - and otherwise never.
    """

    reason: str
    max_error: float | None = None
    threshold: float | None = None
    costs: np.ndarray | None = None
    positive: int | None = None
    cutoff: float | None = None

    @property
    def defers(self) -> bool:
        """Whether deferring is one of the actions."""
        if self.costs is None:
            return self.max_error is not None
        return self.costs.shape[1] > len(self.costs)

    @property
    def defers_all(self) -> bool:
        return self.max_error is not None and self.threshold is None

    def check(self, k: int) -> None:
        """Raise if the fields do not fit a model of k classes: a file may be damaged."""
        if self.costs is not None and self.costs.shape not in ((k, k), (k, k + 1)):
            raise ValueError("the costs do not match the classes")
        if self.positive not in (*range(k), *[None] * (self.cutoff is None)):
            raise ValueError("the positive class is not among the classes")

    def chosen(self, probabilities: Floats) -> Ints:
        """Return each row's label, deferred or not, as an index into the classes."""
        if self.costs is not None:
            return _expected(self.costs, probabilities)[:, : len(self.costs)].argmin(axis=1)
        if self.cutoff is None:
            return probabilities.argmax(axis=1)
        ranked = probabilities.copy()
        ranked[:, self.positive] = np.where(ranked[:, self.positive] >= self.cutoff, 2, -1)
        return ranked.argmax(axis=1)

    def deferred(self, probabilities: Floats) -> Bools:
        if self.costs is not None:
            return _expected(self.costs, probabilities).argmin(axis=1) == len(self.costs)
        if self.threshold is None:
            return np.full(len(probabilities), self.defers_all)
        return confidence_in(self.chosen(probabilities), probabilities) < self.threshold

    def legend(self, classes: list[Any]) -> list[str]:
        """Say how to get from a row's probabilities to its label, and whether to defer it."""
        if self.costs is not None:
            rule = (
                "An action's expected cost is the sum, over the classes, of the probability times "
                "the cost. A tie goes to the action listed first."
            )
        else:
            rule = "Predict the most probable class, and on a tie the first."
            if self.cutoff is not None:
                rule = (
                    f"Predict {quoted(classes[self.positive or 0])} if its probability is at least "
                    f"{self.cutoff}, and otherwise the first most probable of the other classes."
                )
            if self.threshold:
                rule += " A row's confidence is the probability of its label."
        return [rule, *self.reasons(classes)]

    def reasons(self, classes: list[Any]) -> list[str]:
        """Return the reason, and the costs behind it."""
        names, lines = [quoted(label) for label in classes], [self.reason]
        actions = [*(f"Predicting {name}" for name in names), "Deferring"]
        for action, costs in zip(actions, () if self.costs is None else self.costs.T, strict=False):
            parts = (
                f"{cost:.15g} if the row is {name}" for cost, name in zip(costs, names, strict=True)
            )
            lines.append(f"{action} costs {', '.join(parts)}.")
        return lines


def confidence_in(labels: Ints, probabilities: Floats) -> Floats:
    return probabilities[np.arange(len(labels)), labels]


def _expected(costs: Floats, probabilities: Floats) -> Floats:
    # Added class by class, as a query would: a matrix product may round a tie another way.
    expected = np.zeros((len(probabilities), costs.shape[1]))
    for share, own in zip(probabilities.T, costs, strict=True):
        expected += share[:, None] * own
    return expected
