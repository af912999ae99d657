"""Each column's best condition on some rows, from histograms of a loss's gradient and Hessian.

A column's last bin holds its missing values. A row's negative gradient and Hessian are packed
into one integer, so that a histogram needs one exact addition a cell.
"""

import numpy as np

from roughkit.arrays import Bits, Bools, Floats, Ints
from roughkit.runtime.jit import kernel

AT_MOST, ABOVE, EQUAL, UNEQUAL, AMONG = range(5)
"""The tests. The first four are pairs of opposites, which differ in the last bit."""

STEP, GRADIENT, HESSIAN, RIDGE = range(4)
"""The entries of `terms`: the unit of packed sums, the sums over all rows, and the ridge."""

_LOW_HALF = (1 << 32) - 1
_CERTAIN = 1 << 20


@kernel(fastmath={"reassoc", "contract"})
def pack_gradients(
    gradients: Floats, hessians: Floats, floor: float, rows: Ints, packed: Ints, terms: Floats
) -> int:
    """List and pack the rows that matter, and return their number.

    Rows that matter less than `floor` are sampled in proportion, and weigh more to match.
    """
    chances, size, per_floor = np.empty(len(gradients), np.int32), 0.0, _CERTAIN / floor
    for row in range(len(gradients)):
        importance = max(abs(gradients[row]), hessians[row])
        chances[row] = np.int32(min(importance * per_floor, _CERTAIN))
        size += importance
    # A row is drawn whenever the running sum of the chances passes a whole number.
    drawn = np.uint64(_CERTAIN // 2)
    for row in range(len(gradients)):
        rows[drawn // np.uint64(_CERTAIN)] = row
        drawn += np.uint64(chances[row])
    count, step, whole = np.int64(drawn) // _CERTAIN, (size + 2 * floor) / (1 << 29), 0
    for row in rows[:count]:
        scale = _CERTAIN / (chances[row] * step)
        packed[row] = (int(gradients[row] * scale) << 32) + int(max(hessians[row], 0.0) * scale)
        whole += packed[row]
    terms[STEP], terms[GRADIENT] = step, (whole >> 32) * step
    terms[HESSIAN] = ((whole & _LOW_HALF) + 1) * step
    return int(count)


@kernel
def _moments(packed: int, terms: Floats, sign: int) -> tuple[float, float]:
    """The gradient and Hessian by a weight of that sign on some rows, the prior moving with it."""
    inside = (packed & _LOW_HALF) * terms[STEP]
    share = inside / terms[HESSIAN]
    return sign * ((packed >> 32) * terms[STEP] - share * terms[GRADIENT]), inside * (1 - share)


@kernel
def _gain(packed: int, terms: Floats, sign: int, most_hessian: float) -> float:
    """The second-order fall in loss from that weight."""
    gradient, hessian = _moments(packed, terms, sign)
    return max(gradient, 0.0) ** 2 / (2 * (min(hessian, most_hessian) + terms[RIDGE]))


@kernel
def _best_threshold(
    bins: Ints, cuts: Bools, known: int, terms: Floats, sign: int, way: int
) -> tuple[float, int, int, int]:
    """Return the gain, test, value and packed sum. `way` 1 allows only ABOVE, and -1 AT_MOST.

    Between `cuts`, which the model has already, a threshold parts only the rows of its band.
    """
    best, test, value, covered, missing = 0.0, AT_MOST, 0, 0, len(bins) - 1
    below, since, end, band_start, band_end = 0, -1, -1, 0, 0
    for code in range(missing):
        if code > end:
            end, band_start, band_end = code, below, below + bins[code]
            while end < missing - 1 and not cuts[end]:
                end += 1
                band_end += bins[end]
        if bins[code] == 0:
            continue
        if since >= 0:
            left, right = (below - band_start) & _LOW_HALF, (band_end - below) & _LOW_HALF
            most = np.inf
            if left and band_end - band_start != known:
                most = terms[STEP] * left * right / (left + right)
            under = _gain(below, terms, sign, most) if way <= 0 else 0.0
            over = _gain(known - below, terms, sign, most) if way >= 0 else 0.0
            if max(under, over) > best:
                # Of the thresholds that part these rows alike, the middle is safest.
                best, value = max(under, over), (since + code - 1) // 2
                test, covered = (AT_MOST, below) if under > over else (ABOVE, known - below)
        below, since = below + bins[code], code
    return best, test, value, covered


@kernel
def _best_set(
    bins: Ints, taken: Bools, terms: Floats, sign: int, penalty: float, members: Bools
) -> tuple[float, int]:
    """Mark the categories, not `taken`, that each gain `penalty` at the weight that they share.

    Return their gain, less the penalty for all but one, and their packed sum. The set and its
    weight are found in turn, from the weight of all categories that lean that way.
    """
    weight, covered, count = 0.0, 0, 0
    for turn in range(4):
        covered = count = 0
        for code in range(len(bins) - 1):
            gradient, hessian = _moments(bins[code], terms, sign)
            gain = weight * (gradient - weight * hessian / 2) if turn else gradient
            members[code] = not taken[code] and gain > (penalty if turn else 0.0)
            covered, count = covered + members[code] * bins[code], count + members[code]
        inside = (covered & _LOW_HALF) * terms[STEP]
        weight = _moments(covered, terms, sign)[0] / (inside + terms[RIDGE])
    gain = _gain(covered, terms, sign, np.inf) - penalty * (count - 1)
    return gain if count > 1 else 0.0, covered


@kernel
def best_conditions(
    by_row: Ints,
    starts: Ints,
    ordered: Bools,
    directions: Ints,
    packed: Ints,
    rows: Ints,
    terms: Floats,
    value_penalties: Floats,
    cuts: Bools,
    cover: Bits,
    signs: Ints,
    found: Ints,
    gains: Floats,
    members: Bools,
) -> int:
    """List the best conditions on the `rows` of `cover`, one for a column and sign; say how many.

    `found` gets the column, test, value and packed sum of each, in the order of their `gains`.
    The value of AMONG says which row of `members` marks its bins. `cuts` marks, for a positive
    weight and for a negative, the bins that already end a band or that may not join a set.
    """
    own, n_own = np.empty(len(rows) + 1, np.uint32), 0
    for row in rows:
        own[np.uint64(n_own)] = row
        n_own += (cover[row >> np.uint32(6)] >> np.uint64(row & 63)) & np.uint64(1) != 0
    histogram, whole, n_found = np.empty(starts[-1], np.int64), 0, 0
    for at in range(len(histogram)):
        histogram[at] = 0
    for row in own[:n_own]:
        amount = packed[row]
        whole += amount
        for column in range(by_row.shape[1]):
            histogram[by_row[row, column]] += amount
    for column in range(len(ordered)):
        first, last = starts[column], starts[column + 1]
        bins, missing = histogram[first:last], last - first - 1
        known = whole - bins[missing]
        for side in range(len(signs)):
            sign, best, test, value, covered = signs[side], 0.0, AMONG, side, 0
            if ordered[column]:
                way = directions[column] * sign
                best, test, value, covered = _best_threshold(
                    bins, cuts[int(sign < 0), first:last], known, terms, sign, way
                )
            elif missing > 3:
                best, covered = _best_set(
                    bins,
                    cuts[int(sign < 0), first:last],
                    terms,
                    sign,
                    value_penalties[column],
                    members[side, first:last],
                )
            for code in range(missing if ordered[column] else 0, missing + 1):
                if bins[code] == 0 or bins[code] == whole:
                    continue
                others = known - bins[code] if code < missing else known
                same = _gain(bins[code], terms, sign, np.inf)
                other = _gain(others, terms, sign, np.inf)
                if same > best or (same == best and test == UNEQUAL):
                    best, test, value, covered = same, EQUAL, code, bins[code]
                if other > best:
                    best, test, value, covered = other, UNEQUAL, code, others
            if best <= (gains[-1] if n_found == len(gains) else 0.0):
                continue
            n_found = min(n_found + 1, len(gains))
            at = n_found - 1
            while at and gains[at - 1] < best:
                for entry in range(4):
                    found[at, entry] = found[at - 1, entry]
                gains[at], at = gains[at - 1], at - 1
            found[at, 0], found[at, 1], found[at, 2], found[at, 3] = column, test, value, covered
            gains[at] = best
    return n_found
