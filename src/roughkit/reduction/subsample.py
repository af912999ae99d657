"""The rows on which sets of columns are scored, and what each class of them counts for."""

from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.reduction import constants
from roughkit.table import Table
from roughkit.table.dataset import Dataset
from roughkit.table.labels import class_weights
from roughkit.table.sampling import class_quotas, draw_rows


class Subsample(NamedTuple):
    """The classes of rows, none of them empty. A row counts for its entry in `class_weights`."""

    labels: Ints
    class_weights: Floats

    @property
    def weights(self) -> Floats:
        return self.class_weights[self.labels]

    @property
    def shares(self) -> Floats:
        """Each row's share of the weight."""
        return self.weights / self.weights.sum()

    @property
    def prior(self) -> Floats:
        """Each class's share of the weight."""
        totals = np.bincount(self.labels, self.weights)
        return totals / totals.sum()


def draw_subsample(
    training: Dataset, class_weight: Any, limit: int | None, random_state: Any
) -> tuple[Table, Subsample]:
    """Return the rows of positive weight, or a sample of `limit` of them, sorted by class.

    The sample shares its places by the classes' weights, but gives a rare class enough rows to
    be each other's neighbours. The weights make up for both.
    """
    counts = np.bincount(training.target)
    weights = class_weights(class_weight, training.classes, counts)
    wanted = np.where(weights > 0, counts, 0)
    quotas = class_quotas(
        wanted, weights * counts, limit or wanted.sum(), constants.MIN_ROWS_PER_CLASS
    )
    rows, present = draw_rows(training.target, quotas, random_state), np.flatnonzero(quotas)
    weights = weights[present] * (counts[present] / quotas[present])
    labels = np.repeat(np.arange(len(present)), quotas[present])
    return training.table.take(rows), Subsample(labels, weights / weights.max())
