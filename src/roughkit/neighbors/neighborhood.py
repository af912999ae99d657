"""Classification by the rows in a neighbourhood: by majority, or by combining their evidence."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import check_choice, check_number
from roughkit.model.explanation import Explanation, Reason
from roughkit.model.probabilities import softmax, vote_shares
from roughkit.neighbors.base import NeighborClassifier
from roughkit.neighbors.index import Index
from roughkit.neighbors.points import Points
from roughkit.neighbors.reach import LeftOut, neighborhoods
from roughkit.neighbors.space import learn_space, range_space
from roughkit.neighbors.tiles import METRICS
from roughkit.neighbors.voting import (
    Ballots,
    Majority,
    Masses,
    SoftVote,
    fit_masses,
    with_ties,
)
from roughkit.neighbors.weights import SHORTLIST, choose_probes
from roughkit.runtime.threads import thread_count


class NeighborhoodClassifier(NeighborClassifier):
    """Classify a row by the training rows near it.

    With distances d to the training rows, the neighbourhood is d ≤ min d + w·(max d − min d), so
    it is never empty. Each neighbour adds a weight of evidence to its class. Dempster's rule
    comes to summing those, and `predict_proba` is the softmax of the sums.

    Parameters
    ----------
    voting : {"evidence", "majority"}
        Combine the neighbours' evidence (DSNEC), or count them (NEC).
    w : float in [0, 1] or None
        The width of the neighbourhood: 0 for the nearest rows only, 1 for all. None chooses it
        from training rows that are left out in turn.
    metric : {"manhattan", "euclidean", "chebyshev", "rbf"} or None
        None is Manhattan with learned weights and Euclidean with uniform ones. "rbf" is
        √(2 − 2·exp(−Σd² / (2σ²))).
    sigma : float
        σ of the rbf metric.
    attribute_weights : {"learned", "uniform"}
        "uniform" is the paper's method: numbers are scaled by their range, and a neighbour of
        class q is a mass 0.95·exp(−γ_q·d²) on q. "learned" scales numbers robustly, keeps the
        order of ordered categories, and fits a weight to each column and to a few combinations
        of columns. It also fits how fast evidence fades with distance, and its temperature.
    categorical_features : names, indices, a mask or None
        The nominal columns; by default text, categorical and boolean ones.
    random_state : int, RandomState or None
        Seeds the rows that are sampled from a table of over 2,000.
    n_jobs : int or None
        Threads; None for all cores. The result does not depend on it.

    Attributes
    ----------
    attribute_weights_ : ndarray of shape (n_features,)
        How much each column counts. They average 1; a learned one is in proportion to what the
        column adds to the distance between two rows, alone and in combinations.
    w_, margin_ : float or None, float
        The width in use. Learned evidence fades with the distance past the nearest row's, so by
        default each row gets the w that ends its neighbourhood `margin_` past it; `w_` is None.
    metric_ : str
        The metric in use.
    evidence_ : Masses or SoftVote
        How distances become evidence.
    training_values_, training_labels_ : ndarray
        Every training row, encoded. A saved model holds them too.

    Notes
    -----
    Where either value is missing, two rows differ by the column's mean difference in training.
    A row within 1e-9 of the boundary is inside. Tied classes go to the first in `classes_`.

    References
    ----------
    Ju, Ding, Yin, Fan and Liu, "Neighbourhood rough classification driven by Dempster-Shafer
    evidence". The masses follow Denœux (1995).
    """

    attribute_weights_: Floats
    w_: float | None
    margin_: float
    metric_: str
    evidence_: Masses | SoftVote

    def __init__(
        self,
        voting: str = "evidence",
        *,
        w: float | None = None,
        metric: str | None = None,
        sigma: float = 1.0,
        attribute_weights: str = "learned",
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.voting = voting
        self.w = w
        self.metric = metric
        self.sigma = sigma
        self.attribute_weights = attribute_weights
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows, and fit how they are compared and how they vote."""
        self._check_parameters()
        table, labels, *_ = self._learn(X, y)
        self.training_values_, self.training_labels_ = table.values, labels
        is_learned = self.attribute_weights == "learned"
        self.metric_ = self.metric or ("manhattan" if is_learned else "euclidean")
        if is_learned:
            self.space_, shares = learn_space(table, labels, self.random_state, self.n_jobs)
            self.attribute_weights_ = shares * table.n_columns
        else:
            self.space_, self.attribute_weights_ = range_space(table), np.ones(table.n_columns)
        points = self._training_points()
        self._index = Index(points, self.metric_, self.sigma, self.n_jobs)
        self._fit_votes(points, is_learned and table.n_rows > 1)
        return self

    def _check_parameters(self) -> None:
        check_choice("voting", self.voting, ("evidence", "majority"))
        check_number("w", self.w, 0, 1, optional=True)
        if self.metric is not None:
            check_choice("metric", self.metric, METRICS)
        check_number("sigma", self.sigma, 1e-30, 1e30)
        check_choice("attribute_weights", self.attribute_weights, ("learned", "uniform"))
        if not isinstance(self.random_state, np.random.RandomState):
            check_number(
                "random_state", self.random_state, 0, 2**32 - 1, integer=True, optional=True
            )
        thread_count(self.n_jobs)

    def _fit_votes(self, points: Points, is_soft: bool) -> None:
        """Set the width, to suit the voting, and `evidence_`, which `belief` needs under either."""
        labels, measure = self.training_labels_, (self.metric_, self.sigma)
        self.w_, self.margin_ = None if self.w is None else float(self.w), 0.0
        if not is_soft:
            self.evidence_ = fit_masses(points, labels, *measure, self.random_state, self.n_jobs)
            if self.w is not None or points.n_rows == 1:
                return
        probes = choose_probes(points, self.random_state)
        left_out = LeftOut(self._index, points, labels, probes, self.n_jobs)
        if self.w is None and not (is_soft and self.voting == "evidence"):
            self.w_ = left_out.best_w(self._voter)
        if is_soft:
            self.evidence_, self.margin_ = left_out.soft_vote(self.w_)

    def _prepare(self) -> None:
        self._check_parameters()
        check_number("w_", self.w_, 0, 1, optional=True)
        check_number("margin_", self.margin_)
        self.evidence_.check(len(self.classes_))
        self._index = Index(self._training_points(), self.metric_, self.sigma, self.n_jobs)

    @property
    def _voter(self) -> Any:
        return self.evidence_ if self.voting == "evidence" else Majority()

    def _ballots(self, queries: Floats) -> Iterator[tuple[Ints, Ballots]]:
        """Yield the neighbours of some queries at a time: their rows, and what voting needs."""
        for found in neighborhoods(self._index, queries, self.w_, self.margin_):
            labels = self.training_labels_.take(found.rows)
            distances = self._index.distances(found.totals)
            yield found.rows, Ballots(found.counts, labels, distances, len(self.classes_))

    def _seconds(self, queries: Floats) -> float:
        return self._index.seconds(len(queries), SHORTLIST + (self.w_ or 0) * self._index.n_rows)

    def _scores(self, queries: Floats, voter: Any) -> Floats:
        def tally(some: Floats) -> Floats:
            return np.vstack([part.tally(voter.added(part)) for _, part in self._ballots(some)])

        return np.vstack(self._in_blocks(tally, queries, self._seconds(queries)))

    def _probabilities(self, scores: Floats) -> Floats:
        return (softmax if self.voting == "evidence" else vote_shares)(with_ties(scores))

    def predict_proba(self, X: Any) -> Floats:
        """Return the normalised plausibilities; under majority voting, the shares of the votes."""
        return self._probabilities(self._scores(self._queries(X), self._voter))

    def belief(self, X: Any) -> Floats:
        """Return the mass that the neighbours commit to each class, whatever `voting` is.

        What a row's beliefs lack of 1 is ignorance.
        """
        return self._masses(X)[0]

    def plausibility(self, X: Any) -> Floats:
        """Return the mass that does not speak against each class: its belief plus ignorance."""
        belief, ignorance = self._masses(X)
        return np.minimum(belief + ignorance, 1)

    def _masses(self, X: Any) -> tuple[Floats, Floats]:
        """Apply Dempster's rule, with every term divided by the greatest so that none overflows."""
        evidence = with_ties(self._scores(self._queries(X), self.evidence_))
        greatest = evidence.max(axis=1, keepdims=True)
        committed, free = np.exp(evidence - greatest) * -np.expm1(-evidence), np.exp(-greatest)
        total = free + committed.sum(axis=1, keepdims=True)
        return committed / total, free / total

    def explain(self, X: Any) -> list[Explanation]:
        """Return for each row its neighbours, strongest first, with what each added to its class.

        The weights of a class add up to its weight of evidence, or to its votes.
        """
        queries = self._queries(X)
        blocks = self._in_blocks(
            lambda some: [*self._explain(some)], queries, self._seconds(queries)
        )
        return [explanation for block in blocks for explanation in block]

    def _explain(self, queries: Floats) -> Iterator[Explanation]:
        classes = self.classes_.tolist()
        for rows, ballots in self._ballots(queries):
            added = self._voter.added(ballots)
            probabilities = self._probabilities(ballots.tally(added))
            owners = np.arange(len(ballots.counts)).repeat(ballots.counts)
            order = np.lexsort((rows, ballots.distances, -added, owners))
            fields = (a[order].tolist() for a in (ballots.labels, added, rows, ballots.distances))
            reasons = (
                Reason(classes[label], weight, row=row, distance=distance)
                for label, weight, row, distance in zip(*fields, strict=True)
            )
            for shares, count in zip(probabilities, ballots.counts.tolist(), strict=True):
                own = tuple(islice(reasons, count))
                yield Explanation(classes[shares.argmax()], float(shares.max()), own)
