"""Classification by a few elected training rows."""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.base.estimator import FromRecord, TableClassifier
from roughkit.discretize.sketch import METHODS
from roughkit.errors import check_choice
from roughkit.model.binning import Edges
from roughkit.model.explanation import Explanation, Reason
from roughkit.model.probabilities import vote_shares
from roughkit.model.record import Predictor
from roughkit.neighbors.election import elect_representatives, seconds_per_pair
from roughkit.neighbors.kernels import agreement
from roughkit.neighbors.symbols import as_codes, bin_training, code_type
from roughkit.runtime.threads import run_blocks, thread_count
from roughkit.table import Source, encode_table
from roughkit.table.dataset import learn_dataset
from roughkit.text import count

TIE_BREAKS = ("density", "size", "vote")

_EXPLAINED_CELLS = 4_000_000


class _Ranked(NamedTuple):
    """The representatives by rising threshold, as `agreement.nearest_votes` takes them."""

    columns: Ints
    groups: Ints
    thresholds: Ints
    strengths: Ints
    labels: Ints


class Representatives(Predictor, frozen=True):
    """The record of `RepresentativeClassifier`. `codes` holds the elected rows, binned."""

    representatives: Array
    thresholds: Array
    sizes: Array
    codes: Array
    labels: Array
    packed_edges: Edges
    class_counts: Array
    tie_break: str

    holds_training_rows: ClassVar[bool] = True

    @property
    def class_sizes(self) -> Array:
        return self.class_counts

    def __post_init__(self) -> None:
        check_choice("tie_break", self.tie_break, TIE_BREAKS)

    def check(self) -> None:
        shape, n_classes = (len(self.labels), len(self.schema.columns)), len(self.classes)
        vectors = self.representatives, self.thresholds, self.sizes, self.labels
        self.packed_edges.check(self.schema)
        if self.codes.shape != shape or any(vector.shape != shape[:1] for vector in vectors):
            raise ValueError("the representatives do not match the columns")
        is_known = (self.labels >= 0) & (self.labels < n_classes)
        if self.class_counts.shape != (n_classes,) or not is_known.all():
            raise ValueError("the representatives do not match the classes")

    @cached_property
    def _order(self) -> Ints:
        return self.thresholds.argsort(kind="stable")

    @cached_property
    def _ranked(self) -> _Ranked:
        order, dtype = self._order, code_type(self.schema, self.packed_edges)
        thresholds = np.rint(self.thresholds[order] * len(self.schema.columns)).astype(np.int64)
        sizes = self.sizes[order].astype(np.int64)
        strengths = sizes * thresholds**2, sizes, np.ones_like(sizes)
        return _Ranked(
            self.codes[order].T.astype(dtype, order="C"),
            np.flatnonzero(np.diff(thresholds, prepend=-1, append=-2)),
            thresholds,
            strengths[TIE_BREAKS.index(self.tie_break)],
            self.labels[order].astype(np.int64),
        )

    def probabilities(self, source: Source, n_jobs: int | None = None) -> Floats:
        """Return each class's share of the deciding representatives."""
        return self._shares(self._rows(source, n_jobs), n_jobs)[0]

    def explain(self, source: Source, n_jobs: int | None = None) -> list[Explanation]:
        rows, labels, records = self._rows(source, n_jobs), self.classes.tolist(), []
        step = _EXPLAINED_CELLS // (len(self.labels) + 1) + 1
        for start in range(0, len(rows), step):
            found = self._shares(rows[start : start + step], n_jobs, explained=True)
            for shares, is_nearest, distance in zip(*found, strict=True):
                reasons, note = self._reasons(is_nearest.nonzero()[0], float(distance), labels)
                winner = shares.argmax()
                records.append(Explanation(labels[winner], float(shares[winner]), reasons, note))
        return records

    def _rows(self, source: Source, n_jobs: int | None) -> Ints:
        table = encode_table(source, self.schema)
        return as_codes(table, self.packed_edges, self._ranked.columns.dtype, n_jobs)

    def _shares(
        self, rows: Ints, n_jobs: int | None, *, explained: bool = False
    ) -> tuple[Floats, Bools, Floats]:
        """Return the probabilities and, if asked, which representatives are nearest, how near."""
        votes = np.zeros((len(rows), len(self.classes)))
        is_nearest = np.zeros((len(rows) * explained, len(self.labels)), dtype=bool)
        distances = np.zeros(len(is_nearest))

        def work(start: int, stop: int) -> None:
            results = votes[start:stop], is_nearest[start:stop], distances[start:stop]
            agreement.nearest_votes(*self._ranked, rows[start:stop], *results)

        if len(self.labels):
            seconds = len(rows) * (len(self.labels) + 200) * seconds_per_pair(rows)
            run_blocks(work, len(rows), n_jobs, seconds=seconds)
        else:
            votes[:] = self.class_counts
        return vote_shares(votes), is_nearest, distances

    def _reasons(
        self, nearest: Ints, distance: float, labels: list[Any]
    ) -> tuple[tuple[Reason, ...], str]:
        if not len(nearest):
            return (), "There is no representative, so the class frequencies decide."
        strengths = self._ranked.strengths[nearest]
        deciding = np.sort(self._order[nearest[strengths == strengths.max()]])
        pairs = zip(self.labels[deciding], self.representatives[deciding].tolist(), strict=True)
        reasons = tuple(
            Reason(labels[code], 1.0, row=row, distance=distance) for code, row in pairs
        )
        if len(deciding) == len(nearest):
            return reasons, ""
        others = count(len(nearest) - len(deciding), "other representative")
        return reasons, f"{others} at the same distance lost by {self.tie_break}."


class RepresentativeClassifier(TableClassifier):
    """Elect a few training rows of each class, and give a new row the class of the nearest.

    The similarity s of two rows is the number of the m columns on which they are equal. Numbers
    are first binned as `ThreeWayDiscretizer` bins them, and a missing value is a value of its own.
    A row's threshold t is one more than its greatest similarity to another class, and its
    neighbourhood N holds the rows at least that similar. Each class elects, again and again, the
    row whose N covers most rows not yet covered. A new row's distance to a representative is m/s −
    m/t, compared as an exact fraction. The fitted model holds the elected rows, binned.

    Parameters
    ----------
    tie_break : {"density", "size", "vote"}
        Which of several nearest representatives decide: those of greatest |N|·θ², those of
        greatest |N|, or all. Any still tied vote, and `predict_proba` gives the shares.
    binning : {"auto", "adaptive", "smdns", "mdlp", "cacc"}
        The discretizer's method. "auto" is "adaptive", unless that leaves over a third of the rows
        with a duplicate in another class. Then "smdns" bins the columns that had a cut (all, if
        none had), provided that it leaves fewer duplicates.
    categorical_features : names, indices or a mask, optional
        The nominal columns. By default: text, categorical and boolean ones.
    n_jobs : int, optional
        Threads, by default one a core.

    Attributes
    ----------
    representatives_ : array of int
        The elected training rows, class by class in the order of election. A row with a duplicate
        in another class is never elected; with no representative, the class frequencies decide.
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

    record_: Representatives
    binning_: str

    representatives_ = FromRecord[Ints]()
    thresholds_ = FromRecord[Floats]()
    sizes_ = FromRecord[Ints]()

    _needing_no_refit = ("tie_break",)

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
        data, n_jobs = learn_dataset(X, y, self.categorical_features), thread_count(self.n_jobs)
        binned, labels = bin_training(data, self.binning, n_jobs), data.target
        rows, thresholds, sizes = elect_representatives(binned.codes, binned.groups, labels, n_jobs)
        elected = rows, thresholds / data.table.n_columns, sizes, binned.codes[rows], labels[rows]
        rest = binned.edges, np.bincount(labels), self.tie_break
        record = Representatives(data.table.schema, data.classes, *elected, *rest)
        return self._keep(record, binning_=binned.method)
