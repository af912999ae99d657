"""The rule optimiser from its definitions. A rule is a list of (column, test, values) on bins."""

import numpy as np
from scipy.optimize import minimize

AT_MOST, ABOVE, EQUAL, UNEQUAL, AMONG = range(5)


def passes(code, test, values, missing):
    if test in (EQUAL, AMONG):
        return code in values
    by_test = {AT_MOST: code <= values[0], ABOVE: code > values[0], UNEQUAL: code != values[0]}
    return code != missing and by_test[test]


def covered(rule, codes, sizes):
    rows = codes.T.tolist()
    return np.array([all(passes(r[j], t, v, sizes[j] - 1) for j, t, v in rule) for r in rows])


def single_conditions(sizes, ordered):
    for column, size in enumerate(sizes):
        yield from ((column, test, (size - 1,)) for test in (EQUAL, UNEQUAL))
        tests, n_values = (
            ((AT_MOST, ABOVE), size - 2) if ordered[column] else ((EQUAL, UNEQUAL), size - 1)
        )
        yield from ((column, test, (value,)) for value in range(n_values) for test in tests)


def gain(mask, gradients, hessians, ridge):
    """The second-order fall in loss from a positive weight on `mask`, the prior moving with it."""
    share = hessians[mask].sum() / hessians.sum()
    net = gradients[mask].sum() - share * gradients.sum()
    return max(net, 0) ** 2 / (2 * (hessians[mask].sum() * (1 - share) + ridge))


def penalised_log_loss(weights, targets, masks, ridge, knee):
    """Of two classes. The first weight is the prior, whose mask holds every row."""
    scores, sizes = weights @ masks, abs(weights[1:])
    penalty = ridge * knee * (sizes - knee * np.log1p(sizes / knee)).sum()
    return penalty + targets[0] @ np.logaddexp(0, scores) + targets[1] @ np.logaddexp(0, -scores)


def least_log_loss(signs, *problem):
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    return minimize(penalised_log_loss, np.zeros(len(signs)), problem, bounds=bounds, tol=1e-12).fun


def covariance(shares, line, is_curve):
    """Between the effects of a column's bins, the last of which is for missing values."""
    if not is_curve:
        basis = np.eye(len(shares))
    else:
        known = shares[:-1] / shares[:-1].sum()
        steps = np.tri(len(known), len(known) - 1, -1) * np.sqrt(known[:-1] + known[1:])
        basis = np.zeros((len(shares), len(shares)))
        basis[:-1, :-2], basis[:, -2], basis[-1, -1] = steps - known @ steps, line, np.sqrt(2)
    basis = basis - shares @ basis
    return basis @ basis.T


def tree_values(codes, sizes, ordered, rows, gradients, hessians, draws, ridge, node=0, parent=0):
    """Return each row's value in a tree grown on `rows`."""
    g, h = gradients[:, rows].sum(axis=1), hessians[:, rows].sum(axis=1)
    value, best, chosen = parent + (g - parent * h) / (h + ridge), 1e-6, None
    for first, pick, side in draws[node] if node < len(draws) and len(rows) > 1 else []:
        column = int(first * len(codes))
        cells, threshold = codes[column], codes[column, rows[int(pick * len(rows))]]
        inside = cells == threshold
        if ordered[column] and threshold < sizes[column] - 1:
            inside = (cells <= threshold if side < 0.5 else cells >= threshold) & (
                cells < sizes[column] - 1
            )
        left = rows[inside[rows]]
        net = gradients[:, left].sum(axis=1) - hessians[:, left].sum(axis=1) * g / h
        weight = hessians[:, left].sum(axis=1)
        gained = (net**2 * (1 / (weight + ridge) + 1 / (h - weight + ridge))).sum()
        if gained > best:
            best, chosen = gained, inside
    if chosen is None:
        return np.repeat(value[:, None], codes.shape[1], axis=1)
    under = rows[chosen[rows]]
    # The kernel's partition keeps the order of the rows inside, and turns that of the others.
    queue = []
    for row in rows:
        queue = [row] * (not chosen[row]) + queue[1:] + queue[:1]
    over, table = np.array(queue, int), (codes, sizes, ordered)
    rest = (gradients, hessians, draws, ridge)
    return np.where(
        chosen,
        tree_values(*table, under, *rest, 2 * node + 1, value),
        tree_values(*table, over, *rest, 2 * node + 2, value),
    )
