"""An additive logistic model of two classes: it sees the small effects that noise hides nearby."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from roughkit.arrays import Floats, Ints
from roughkit.neighbors import constants
from roughkit.neighbors.directions import NUMBER, Directions, choose_terms, term_values
from roughkit.neighbors.points import Points
from roughkit.table.scaling import snapped

_FLAG, _LINE, _HINGE = range(3)


class AdditiveModel(NamedTuple):
    """The `log_odds` of class 1 but for a constant, and how well the rows determine them.

    `hessian` is that of the loss and the ridge `penalties`, in the terms' coefficients.
    `held_out` estimates each row's probability of its own class, had the row been left out.
    """

    log_odds: Directions
    hessian: Floats
    penalties: Floats
    held_out: Floats


def fit_additive(
    points: Points, labels: Ints, weights: Floats, importance: Floats
) -> AdditiveModel | None:
    """Fit a ridge logistic regression on flags, lines and hinges; None if it finds no signal.

    Each of the three kinds gets the penalty of greatest marginal likelihood (MacKay, 1992).
    """
    columns, codes, kinds = _additive_terms(points, importance)
    if not len(columns):
        return None
    used, inverse = np.unique(columns, return_inverse=True)
    means = snapped(np.nanmean(points.values[used], axis=1))[inverse]
    terms = np.ones((len(columns) + 1, len(labels)), np.float32)
    terms[1:] = term_values(points.values.astype(np.float32), columns, codes, means)
    terms[1:] -= terms[1:].mean(axis=1, keepdims=True)
    coefficients, by_kind = np.zeros(len(terms)), np.full(3, constants.FIRST_PENALTY)
    coefficients[0] = np.log(weights @ labels / (weights @ (1 - labels)))
    for _ in range(constants.NEWTON_STEPS):
        shares = expit(coefficients.astype(np.float32) @ terms, dtype=np.float64)
        variances = weights * shares * (1 - shares)
        scaled = terms * np.sqrt(variances, dtype=np.float32)
        information = (scaled @ scaled.T).astype(np.float64)
        target = terms @ (weights * (labels - shares)).astype(np.float32)
        target = target + information @ coefficients
        for _ in range(constants.PENALTY_STEPS):
            penalties = np.append(1e-6, by_kind[kinds])
            covariance = np.linalg.inv(information + np.diag(penalties))
            coefficients = covariance @ target
            freedom = np.bincount(kinds, (1 - penalties * covariance.diagonal())[1:], 3)
            squares = np.bincount(kinds, coefficients[1:] ** 2, 3)
            by_kind = (freedom / (squares + 1e-12)).clip(constants.MIN_PENALTY, 1e6)

    signs, scores = 2 * labels - 1, coefficients.astype(np.float32) @ terms
    spreads = np.einsum("ij,ij->j", covariance.astype(np.float32) @ terms, terms)
    own_pull = weights * expit(-signs * scores) * spreads / (1 - variances * spreads).clip(1e-3)
    held_out = expit(signs * scores - own_pull)
    prior = np.bincount(labels, weights) / weights.sum()
    if weights @ np.log(held_out.clip(1e-12) / prior[labels]) < constants.MIN_SIGNAL:
        return None
    return AdditiveModel(
        Directions(columns, codes, means, snapped(coefficients[None, 1:])),
        np.linalg.inv(covariance[1:, 1:]),
        penalties[1:],
        held_out,
    )


def _additive_terms(points: Points, importance: Floats) -> tuple[Ints, Floats, Ints]:
    """Return each term's column, code and kind. The most important columns get hinges first."""
    columns, codes = choose_terms(points, importance)
    kinds, hinges = np.full(len(codes), _FLAG), []
    for at in np.flatnonzero(codes == NUMBER):
        values = points.values[columns[at]]
        values = np.sort(values[values == values])
        inner = values[(values > values[0]) & (values < values[-1])]
        if len(inner):
            kinds[at] = _LINE
            places = np.linspace(0, len(inner), constants.KNOTS + 2)[1:-1].astype(np.intp)
            hinges += [(columns[at], NUMBER - knot) for knot in np.unique(inner[places])]
    bent, knots = np.array(hinges[: constants.MAX_HINGES]).reshape(-1, 2).T
    kinds = np.append(kinds, np.full(len(bent), _HINGE))
    return np.append(columns, bent.astype(np.int64)), np.append(codes, knots), kinds
