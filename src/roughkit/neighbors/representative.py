"""Classification by a few elected training rows."""

from typing import Any, Self

import numpy as np

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.base.estimator import TableClassifier
from roughkit.discretize.edges import Edges
from roughkit.discretize.sketch import METHODS
from roughkit.errors import check_choice
from roughkit.model.explanation import Explanation, Reason
from roughkit.model.probabilities import vote_shares
from roughkit.neighbors.election import elect_representatives, seconds_per_pair
from roughkit.neighbors.kernels import agreement
from roughkit.neighbors.symbols import as_codes, bin_training, code_type
from roughkit.runtime.threads import run_blocks, thread_count
from roughkit.table import as_source
from roughkit.table.dataset import learn_dataset
from roughkit.text import count

TIE_BREAKS = ("density", "size", "vote")

_EXPLAINED_CELLS = 4_000_000


class RepresentativeClassifier(TableClassifier):
    """Elect a few training rows of each class, and give a new row the class of the nearest.

    The similarity s of two rows is the number of the m columns on which they are equal. Numbers
    are first binned as `ThreeWayDiscretizer` bins them, and a hole is a value of its own. A
    row's threshold t is one more than its greatest similarity to another class, and its
    neighbourhood N holds the rows at least that similar. Each class elects, again and again, the
    row whose N covers most rows not yet covered. A new row's distance to a representative is
    m/s − m/t, compared as an exact fraction. The fitted model holds the elected rows, binned.

    Parameters
    ----------
    tie_break : {"density", "size", "vote"}
        Which of several nearest representatives decide: those of greatest |N|·θ², those of
        greatest |N|, or all. Any still tied vote, and `predict_proba` gives the shares.
    binning : {"auto", "adaptive", "smdns", "mdlp", "cacc"}
        The discretizer's method. "auto" is "adaptive", unless that leaves over a third of the rows
        with a twin in another class. Then "smdns" bins the columns that had a cut (all, if none
        had), provided that it leaves fewer twins.
    categorical_features : names, indices or a mask, optional
        The nominal columns. By default: text, categorical and boolean ones.
    n_jobs : int, optional
        Threads, by default one a core.

    Attributes
    ----------
    representatives_ : array of int
        The elected training rows, class by class in the order of election. A row with a twin in
        another class is never elected; with no representative, the class frequencies decide.
    thresholds_ : array of float
        Their thresholds θ = t/m.
    sizes_ : array of int
        Their neighbourhoods' sizes |N|.
    binning_ : str
        The method that binned the numbers.

    References
    ----------
    Shi, Wang, Wang and Wang (2018), "Comparison of classification strategies for representative
    elections".
    """

    holds_training_rows = True

    representatives_: Array
    thresholds_: Array
    sizes_: Array
    binning_: str
    codes_: Array
    labels_: Array
    packed_edges_: Edges
    class_counts_: Array

    def __init__(
        self,
        tie_break: str = "density",
        *,
        binning: str = "auto",
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.tie_break = tie_break
        self.binning = binning
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Bin the numeric columns and elect the representatives."""
        check_choice("tie_break", self.tie_break, TIE_BREAKS)
        check_choice("binning", self.binning, ("auto", *METHODS))
        source, n_jobs = as_source(X), thread_count(self.n_jobs)
        training = learn_dataset(source, y, self.categorical_features)
        binned, labels = bin_training(training, self.binning, n_jobs), training.target
        rows, thresholds, sizes = elect_representatives(binned.codes, binned.groups, labels, n_jobs)
        self._record(training.table.schema, training.classes, source)
        self.binning_, self.packed_edges_ = binned.method, binned.edges
        self.representatives_, self.sizes_ = rows, sizes
        self.thresholds_ = thresholds / source.n_columns
        self.codes_, self.labels_ = binned.codes[rows], labels[rows]
        self.class_counts_ = np.bincount(labels)
        self._prepare()
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the deciding representatives, in `classes_` order."""
        return self._shares(self._rows(X))[0]

    def explain(self, X: Any) -> list[Explanation]:
        """Return for each row its label, its confidence and the representatives that decided."""
        rows, labels, records = self._rows(X), self.classes_.tolist(), []
        step = _EXPLAINED_CELLS // (len(self._order) + 1) + 1
        for start in range(0, len(rows), step):
            found = self._shares(rows[start : start + step], explained=True)
            for shares, is_nearest, distance in zip(*found, strict=True):
                reasons, note = self._reasons(is_nearest.nonzero()[0], float(distance), labels)
                winner = shares.argmax()
                records.append(Explanation(labels[winner], float(shares[winner]), reasons, note))
        return records

    def _prepare(self) -> None:
        shape, n_classes = (len(self.labels_), len(self.schema_.columns)), len(self.classes_)
        vectors = self.representatives_, self.thresholds_, self.sizes_, self.labels_
        self.packed_edges_.check(self.schema_)
        if self.codes_.shape != shape or any(vector.shape != shape[:1] for vector in vectors):
            raise ValueError("the representatives do not match the columns")
        is_known = (self.labels_ >= 0) & (self.labels_ < n_classes)
        if self.class_counts_.shape != (n_classes,) or not is_known.all():
            raise ValueError("the representatives do not match the classes")
        thresholds = np.rint(self.thresholds_ * shape[1]).astype(np.int64)
        self._order = order = thresholds.argsort(kind="stable")
        self._thresholds, self._labels = thresholds[order], self.labels_[order].astype(np.int64)
        self._columns = self.codes_[order].T.astype(
            code_type(self.schema_, self.packed_edges_), order="C"
        )
        self._groups = np.flatnonzero(np.diff(self._thresholds, prepend=-1, append=-2))
        sizes = self.sizes_[order].astype(np.int64)
        strengths = sizes * self._thresholds**2, sizes, np.ones_like(sizes)
        self._strengths = dict(zip(TIE_BREAKS, strengths, strict=True))

    def _rows(self, X: Any) -> Ints:
        table = self._encode(X)
        check_choice("tie_break", self.tie_break, TIE_BREAKS)
        return as_codes(table, self.packed_edges_, self._columns.dtype, self.n_jobs)

    def _shares(self, rows: Ints, *, explained: bool = False) -> tuple[Floats, Bools, Floats]:
        """Return the probabilities and, if asked, which representatives are nearest, how near."""
        votes = np.zeros((len(rows), len(self.classes_)))
        is_nearest = np.zeros((len(rows) * explained, len(self._order)), dtype=bool)
        distances = np.zeros(len(is_nearest))
        strengths = self._strengths[self.tie_break]
        model = self._columns, self._groups, self._thresholds, strengths, self._labels

        def work(start: int, stop: int) -> None:
            results = votes[start:stop], is_nearest[start:stop], distances[start:stop]
            agreement.nearest_votes(*model, rows[start:stop], *results)

        if len(self._order):
            seconds = len(rows) * (len(self._order) + 200) * seconds_per_pair(rows)
            run_blocks(work, len(rows), self.n_jobs, seconds=seconds)
        else:
            votes[:] = self.class_counts_
        return vote_shares(votes), is_nearest, distances

    def _reasons(
        self, nearest: Ints, distance: float, labels: list[Any]
    ) -> tuple[tuple[Reason, ...], str]:
        if not len(nearest):
            return (), "There is no representative, so the class frequencies decide."
        strengths = self._strengths[self.tie_break][nearest]
        deciding = np.sort(self._order[nearest[strengths == strengths.max()]])
        pairs = zip(self.labels_[deciding], self.representatives_[deciding].tolist(), strict=True)
        reasons = tuple(
            Reason(labels[code], 1.0, row=row, distance=distance) for code, row in pairs
        )
        if len(deciding) == len(nearest):
            return reasons, ""
        others = count(len(nearest) - len(deciding), "other representative")
        return reasons, f"{others} at the same distance lost by {self.tie_break}."
