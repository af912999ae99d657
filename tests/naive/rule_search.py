"""The rule optimiser from its definitions. A rule is a list of (column, test, value) on bins."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

AT_MOST, ABOVE, EQUAL, UNEQUAL, AMONG = range(5)


def passes(code, test, value, missing):
    if test == EQUAL:
        return code == value
    if test == AMONG:
        return bool(value >> code & 1)
    by_test = {AT_MOST: code <= value, ABOVE: code > value, UNEQUAL: code != value}
    return code != missing and by_test[test]


def covered(rule, codes, sizes):
    rows = codes.T.tolist()
    return np.array([all(passes(r[j], t, v, sizes[j] - 1) for j, t, v in rule) for r in rows])


def single_conditions(sizes, ordered):
    for column, size in enumerate(sizes):
        yield from ((column, test, size - 1) for test in (EQUAL, UNEQUAL))
        tests, n_values = (
            ((AT_MOST, ABOVE), size - 2) if ordered[column] else ((EQUAL, UNEQUAL), size - 1)
        )
        yield from ((column, test, value) for value in range(n_values) for test in tests)


def gain(mask, gradients, hessians, ridge):
    return max(gradients[mask].sum(), 0) ** 2 / (2 * (hessians[mask].sum() + ridge))


def penalised_log_loss(weights, targets, masks, labels, ridge, knee):
    """The first weights are the priors, and the others those of the `masks`."""
    prior, rest = weights[: len(targets)], weights[len(targets) :]
    scores = np.repeat(prior[:, None], targets.shape[1], axis=1)
    for mask, label, weight in zip(masks, labels, rest, strict=True):
        scores[label, mask] += weight
    penalty = ridge * knee * (rest - knee * np.log1p(rest / knee)).sum()
    return penalty - (targets * (scores - logsumexp(scores, axis=0))).sum()


def least_log_loss(targets, masks, *others):
    bounds = [(None, None)] * len(targets) + [(0, None)] * len(masks)
    start, args = np.zeros(len(bounds)), (targets, masks, *others)
    return minimize(penalised_log_loss, start, args, bounds=bounds, tol=1e-12).fun
