"""The two steps of the teacher's boosting: a smooth curve for each column, and a random tree."""

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.runtime.jit import kernel


@kernel(fastmath={"reassoc", "contract"})
def smooth(
    sums: Floats, starts: Ints, ordered: Bools, shares: Floats, lines: Floats, steps: Floats
) -> None:
    """Fill `steps` with each column's covariance times `sums`, its gradients by bin and model.

    A category, and a missing value, has an effect of its own. A number's effect is a multiple of
    `lines` plus a random walk along its ranks. Bin b holds `shares[b]` of the rows; each column's
    gradients sum to 0, and so do its steps over the rows.
    """
    for column in range(len(ordered)):
        first, missing = starts[column], starts[column + 1] - 1
        is_curve, known = ordered[column] and missing - first > 2, 1 - shares[missing] + 1e-12
        for model in range(sums.shape[1]):
            gradients, own = sums[:, model], steps[:, model]
            slope = walk = below = middle = mean = 0.0
            for code in range(first, missing + 1):
                own[code] = gradients[code]
                slope += lines[code] * gradients[code]
            if is_curve:
                for code in range(first, missing):
                    share = shares[code] / known
                    own[code] = walk + slope * lines[code]
                    middle += share * own[code]
                    below += gradients[code] + share * gradients[missing]
                    walk -= (share + shares[code + 1] / known) * below
                own[missing] = middle + 2 * gradients[missing]
            for code in range(first, missing + 1):
                mean += shares[code] * own[code]
            for code in range(first, missing + 1):
                own[code] -= mean


@kernel
def _partition(rows: Ints, start: int, stop: int, cells: Ints, low: int, high: int) -> int:
    middle = start
    for at in range(start, stop):
        row = rows[at]
        rows[at], rows[middle] = rows[middle], row
        middle += (cells[row] >= low) & (cells[row] <= high)
    return middle


@kernel(fastmath={"reassoc", "contract"})
def add_tree(
    codes: Ints,
    sizes: Ints,
    ordered: Bools,
    rows: Ints,
    n_training: int,
    gradients: Floats,
    hessians: Floats,
    draws: Floats,
    ridge: float,
    rate: float,
    scores: Floats,
) -> None:
    """Grow a tree on the first `n_training` of `rows`, and add it to the scores of them all.

    Node i has the children 2i + 1 and 2i + 2. It takes the best of the splits in `draws[i]`, each
    three numbers in [0, 1) that choose a column, a row whose value is the threshold, and a side.
    Its values are a Newton step, shrunk towards its parent's. `rows` is reordered.
    """
    n_scores, n_nodes = len(gradients), 2 * len(draws) + 1
    spans, values = np.empty((n_nodes, 4), np.int64), np.empty((n_nodes, n_scores), np.float64)
    own, sums = (
        np.empty((2 * n_scores, n_training), np.float32),
        np.empty((2, n_scores), np.float64),
    )
    inside = np.empty(n_training, np.float32)
    for node in range(n_nodes):
        spans[node, 0] = -1
    spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3] = 0, n_training, n_training, len(rows)
    for node in range(n_nodes):
        start, stop, first, last = spans[node, 0], spans[node, 1], spans[node, 2], spans[node, 3]
        if start < 0:
            continue
        training = rows[start:stop]
        for score in range(n_scores):
            gradient, hessian = 0.0, 1e-12
            for at in range(len(training)):
                own[score, at] = gradients[score, training[at]]
                own[n_scores + score, at] = hessians[score, training[at]]
                gradient, hessian = gradient + own[score, at], hessian + own[n_scores + score, at]
            parent = values[(node - 1) // 2, score] if node else 0.0
            values[node, score] = parent + (gradient - parent * hessian) / (hessian + ridge)
            sums[0, score], sums[1, score] = gradient, hessian
        best, best_column, best_low, best_high = 1e-6, -1, 0, 0
        for draw in range(draws.shape[1] if node < len(draws) and len(training) > 1 else 0):
            column = int(draws[node, draw, 0] * len(codes))
            cells = codes[column]
            low = high = int(np.int64(cells[training[int(draws[node, draw, 1] * len(training))]]))
            if ordered[column] and high < sizes[column] - 1:
                low, high = (0, high) if draws[node, draw, 2] < 0.5 else (low, sizes[column] - 2)
            for at in range(len(training)):
                inside[at] = (cells[training[at]] >= low) & (cells[training[at]] <= high)
            gain = 0.0
            for score in range(n_scores):
                left, weight = np.float32(0), np.float32(0)
                for at in range(len(training)):
                    left += inside[at] * own[score, at]
                    weight += inside[at] * own[n_scores + score, at]
                net, rest = left - weight * sums[0, score] / sums[1, score], sums[1, score] - weight
                gain += net * net * (1 / (weight + ridge) + 1 / (rest + ridge))
            if gain > best:
                best, best_column, best_low, best_high = gain, column, low, high
        if best_column < 0:
            for score in range(n_scores):
                for row in training:
                    scores[score, row] += rate * values[node, score]
                for row in rows[first:last]:
                    scores[score, row] += rate * values[node, score]
            continue
        middle = _partition(rows, start, stop, codes[best_column], best_low, best_high)
        between = _partition(rows, first, last, codes[best_column], best_low, best_high)
        under, over = spans[2 * node + 1], spans[2 * node + 2]
        under[0], under[1], under[2], under[3] = start, middle, first, between
        over[0], over[1], over[2], over[3] = middle, stop, between, last
