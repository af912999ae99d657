"""From probabilities to a label, and to whether a row is left to a person."""

import msgspec
import numpy as np

from roughkit.arrays import Bools, Floats, Ints


class Decision(msgspec.Struct, frozen=True, eq=False):
    """When to defer, which `reason` says in a sentence.

    With `costs`, true classes by actions with deferring last, a row gets the action of least
    expected cost. Otherwise it is deferred if its confidence is below `threshold`, which was
    chosen to meet `max_error`; always, if there is none.
    """

    reason: str
    max_error: float | None = None
    threshold: float | None = None
    costs: np.ndarray | None = None

    @property
    def defers_all(self) -> bool:
        return self.costs is None and self.threshold is None

    def chosen(self, probabilities: Floats) -> Ints:
        """Return each row's label, deferred or not, as an index into the classes."""
        if self.costs is None:
            return probabilities.argmax(axis=1)
        return _expected(self.costs, probabilities)[:, :-1].argmin(axis=1)

    def deferred(self, probabilities: Floats) -> Bools:
        if self.costs is not None:
            return _expected(self.costs, probabilities).argmin(axis=1) == len(self.costs)
        return probabilities.max(axis=1) < (np.inf if self.threshold is None else self.threshold)


def _expected(costs: Floats, probabilities: Floats) -> Floats:
    # Added class by class, as a query would: a matrix product may round a tie another way.
    expected = np.zeros((len(probabilities), costs.shape[1]))
    for share, own in zip(probabilities.T, costs, strict=True):
        expected += share[:, None] * own
    return expected
