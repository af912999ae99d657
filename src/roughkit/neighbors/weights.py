"""One weight a column, under which a row's soft neighbourhood best predicts its class."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from roughkit.arrays import Floats, Ints
from roughkit.neighbors import constants
from roughkit.neighbors.index import Index
from roughkit.neighbors.kernels.soft_votes import soft_vote_loss
from roughkit.neighbors.points import Points, class_rows, sample_rows
from roughkit.runtime.lanes import LANES, aligned
from roughkit.runtime.progress import task
from roughkit.runtime.threads import run_each

_LEFT_OUT_PER_PART = 256


class Weighing(NamedTuple):
    """A weight for each column, and the penalised loss that they leave on the rows `left_out`."""

    weights: Floats
    loss: float
    left_out: Ints

    def loss_of(self, own_shares: Floats) -> float:
        """Return the same loss for another model's probability of each row's own class."""
        floor = constants.SHARE_FLOOR
        return float(np.log((1 + floor) / (own_shares[self.left_out] + floor)).sum())


def learn_weights(
    points: Points, labels: Ints, random_state: object, n_jobs: int | None
) -> Weighing | None:
    """Return a weight for each column of a Manhattan distance; None if no column varies.

    The weights start from what each column says alone. They are then fitted together, which
    finds the columns that matter only in company. `weights * points.gaps` is what each column
    adds to the distance between two rows on average.
    """
    varying = np.flatnonzero(points.gaps > 0)
    if not len(varying):
        return None
    merits = explained_shares(points.select(varying), labels)
    best = np.sort(np.argsort(-merits, kind="stable")[: constants.MAX_COLUMNS])
    chance = np.sqrt(labels.max() + 1) / len(labels)
    kept = points.select(varying[best])
    prior = np.sqrt(merits[best] + constants.MERIT_FLOOR * merits.mean() + chance) / kept.gaps
    found = fit_weights(kept, labels, prior, random_state, n_jobs)
    weights = np.zeros(len(points.values))
    weights[varying[best]] = found.weights
    return found._replace(weights=weights)


def explained_shares(points: Points, labels: Ints) -> Floats:
    """Return the share of variance that each column has in common with the class, past chance."""
    order = np.argsort(labels, kind="stable")
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    values = points.values.take(order, axis=1)
    known = values == values
    sizes = np.add.reduceat(known, firsts, axis=1, dtype=np.float64)
    n_known = np.maximum(sizes.sum(axis=1), 1)
    values[~known] = 0
    values -= (values.sum(axis=1) / n_known)[:, None]
    values *= known
    between = (np.add.reduceat(values, firsts, axis=1) ** 2 / np.maximum(sizes, 1)).sum(axis=1)
    shares = between / np.maximum(np.einsum("ij,ij->i", values, values), 1e-12)
    shares -= (len(firsts) - 1) / n_known

    # Goodman and Kruskal's τ for categories, so that the order of their codes does not count.
    n_classes = labels.max() + 1
    for at in np.flatnonzero(points.nominal):
        has = points.values[at] == points.values[at]
        codes = points.values[at, has].astype(np.int64)
        cells, counts = np.unique(codes * n_classes + labels[has], return_counts=True)
        by_code, guessed = np.bincount(codes), (sizes[at] ** 2).sum() / n_known[at]
        gained = (counts**2 / by_code[cells // n_classes]).sum() - guessed
        chance = (np.count_nonzero(by_code) - 1) / max(n_known[at] - 1, 1)
        shares[at] = gained / max(n_known[at] - guessed, 1e-12) - chance
    return np.maximum(shares, 0) * n_known / len(labels)


def choose_left_out(points: Points, random_state: object) -> Ints:
    """Return the rows to leave out in turn: as many as can be searched in under a second."""
    affordable = int(constants.MAX_SEARCHED_DIFFERENCES / points.values.size)
    size = min(max(affordable, constants.MIN_LEFT_OUT), constants.MAX_LEFT_OUT)
    return sample_rows(points.n_rows, size, random_state)


def fit_weights(
    points: Points, labels: Ints, prior: Floats, random_state: object, n_jobs: int | None
) -> Weighing:
    """Minimise the leave-one-out log-loss, with a penalty on the log-weights' way from `prior`.

    Each left-out row is judged by a shortlist of the rows that are nearest under the prior.
    """
    left_out = choose_left_out(points, random_state)
    if len(left_out) < points.n_rows:  # a sample would leave a rare class no say
        quota = min(constants.LEFT_OUT_PER_CLASS, len(left_out) // (labels.max() + 1))
        left_out = np.union1d(left_out, np.hstack([rows[:quota] for rows in class_rows(labels)]))
    with task("Weighing the columns") as advance:
        weighted = points.weighted(prior)
        index = Index(weighted, "manhattan", n_jobs=n_jobs)
        totals, shortlists = index.others(weighted.values, left_out, constants.SHORTLIST, n_jobs)
        spread = (totals[:, -1] - totals[:, 0]).mean()
        # Among many duplicates the shortlists have no spread to go by.
        spread = max(spread, constants.MIN_SPREAD * weighted.gaps.sum())
        prior = prior * constants.FIRST_FADE / spread
        found = minimize(
            _Objective(points, labels, n_jobs),
            np.zeros(len(prior)),
            args=(prior, left_out, shortlists),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": constants.WEIGHT_STEPS, "ftol": constants.WEIGHT_TOLERANCE},
        )
        advance(1)
    loss = found.fun + len(left_out) * np.log1p(constants.SHARE_FLOOR)
    return Weighing(prior * np.exp(found.x), loss, left_out)


class _Objective:
    """The penalised loss and its gradient, as a function of the log-weights."""

    def __init__(self, points: Points, labels: Ints, n_jobs: int | None) -> None:
        self.rows = _padded(points.values.T)
        self.caps, self.gaps = _padded(points.caps), _padded(points.gaps)
        self.mean_differences, self.labels, self.n_jobs = points.gaps, labels, n_jobs

    def __call__(
        self, logs: Floats, prior: Floats, left_out: Ints, shortlists: Ints
    ) -> tuple[float, Floats]:
        weights = prior * np.exp(np.minimum(logs, 30))
        space = self.rows, self.caps, self.gaps, _padded(weights), self.labels

        def evaluate(start: int) -> tuple[float, Floats]:
            part = slice(start, start + _LEFT_OUT_PER_PART)
            votes, gradient = np.empty(shortlists.shape[1]), np.zeros(self.caps.size, np.float32)
            loss = soft_vote_loss(
                *space, left_out[part], shortlists[part], constants.SHARE_FLOOR, votes, gradient
            )
            return loss, gradient[: len(logs)].astype(np.float64)

        # Parts of a fixed length keep the sums the same on any number of threads.
        parts = run_each(evaluate, range(0, len(left_out), _LEFT_OUT_PER_PART), self.n_jobs)
        loss, gradient = map(sum, zip(*parts, strict=True))
        penalty, pull = _penalty(logs, np.log(prior * self.mean_differences))
        return loss + penalty, gradient * weights + pull


def _penalty(logs: Floats, log_prior: Floats) -> tuple[float, Floats]:
    """Return the squared way from the prior, and its gradient.

    Two common moves cost about as much as one column's: scaling every weight, and raising the
    prior to a power, which mutes a thousand noise columns at once.
    """
    scale, contrast = logs.mean(), log_prior - log_prior.mean()
    power = (
        logs
        @ contrast
        / (contrast @ contrast + constants.COMMON_PENALTY / constants.COLUMN_PENALTY)
    )
    own = logs - scale - power * contrast
    penalty = (
        constants.COLUMN_PENALTY * own @ own + constants.COMMON_PENALTY * (scale**2 + power**2)
    ) / 2
    return penalty, constants.COLUMN_PENALTY * own + constants.COMMON_PENALTY * scale / len(logs)


def _padded(values: Floats) -> Floats:
    """Return the values with their last axis cut into runs of `LANES`, filled up with zeros."""
    *others, size = values.shape
    padded = aligned(*others, -(-size // LANES), dtype=np.float32)
    flat = padded.reshape(*others, -1)
    flat[..., :size], flat[..., size:] = values, 0
    return padded
