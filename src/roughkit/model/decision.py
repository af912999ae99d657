"""From probabilities to a label, and to whether a row is left to a person."""

import msgspec
import numpy as np

from roughkit.arrays import Bools, Floats, Ints


class Decision(msgspec.Struct, frozen=True, eq=False):
    """How a row gets its label, and whether it is deferred. `reason` says why, in words.

    `positive` is the index of the class to find, or None if none was named and no `cutoff` needs
    one. The label comes from the first of these that applies:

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


def confidence_in(labels: Ints, probabilities: Floats) -> Floats:
    return probabilities[np.arange(len(labels)), labels]


def _expected(costs: Floats, probabilities: Floats) -> Floats:
    # Added class by class, as a query would: a matrix product may round a tie another way.
    expected = np.zeros((len(probabilities), costs.shape[1]))
    for share, own in zip(probabilities.T, costs, strict=True):
        expected += share[:, None] * own
    return expected
