"""The search for one rule on binned columns, from histograms of a loss's gradient and Hessian.

A condition is a row (column, test, value). A column's last bin holds its missing values. A row's
negative gradient and Hessian are packed into one integer, so that a histogram needs one exact
addition a cell.
"""

import numpy as np

from roughkit.arrays import Bits, Bools, Floats, Ints
from roughkit.runtime.jit import kernel, popcount

AT_MOST, ABOVE, EQUAL, UNEQUAL, AMONG = range(5)
"""The tests. `AMONG`'s value is a mask over the first `MASK_BINS` bins."""

MASK_BINS = 62

STEP, RIDGE, COST, GRADIENT, HESSIAN = range(5)
"""The entries of `terms`: the unit of packed sums, the penalties, and the sums over all rows."""

_LOW_HALF = (1 << 32) - 1
_CERTAIN = 1 << 20


@kernel(fastmath={"reassoc", "contract"})
def pack_gradients(
    gradients: Floats, hessians: Floats, floor: float, rows: Ints, packed: Ints, terms: Floats
) -> int:
    """List and pack the rows that matter to one label, and return their number.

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
    terms[STEP], terms[GRADIENT] = step, max(whole >> 32, 0) * step
    terms[HESSIAN] = ((whole & _LOW_HALF) + 1) * step
    return int(count)


@kernel
def _passes(code: int, test: int, value: int, missing: int) -> bool:
    if test == AT_MOST:
        return code <= value
    if test == ABOVE:
        return (code > value) & (code != missing)
    if test == EQUAL:
        return code == value
    if test == UNEQUAL:
        return (code != value) & (code != missing)
    return (code < MASK_BINS) & ((value >> (code & 63)) & 1 == 1)


@kernel
def cover_bits(by_column: Ints, starts: Ints, conditions: Ints, cover: Bits) -> None:
    """Fill `cover` with the rows that meet all the conditions."""
    flags = np.empty(64 * len(cover), np.uint8)
    for row in range(len(flags)):
        flags[row] = row < by_column.shape[1]
    for at in range(len(conditions)):
        column, test, value = conditions[at, 0], conditions[at, 1], conditions[at, 2]
        codes, missing = by_column[column], starts[column + 1] - starts[column] - 1
        for row in range(len(codes)):
            flags[row] &= _passes(np.int64(codes[row]), test, value, missing)
    eights, packed = flags.view(np.uint64), cover.view(np.uint8)
    for byte in range(len(packed)):
        packed[byte] = (eights[byte] * np.uint64(0x0102040810204080)) >> np.uint64(56)


@kernel
def _gain(packed: int, step: float, ridge: float, gradient: float, hessian: float) -> float:
    """The second-order fall in loss from a weight on some rows, the prior moving with it."""
    inside = (packed & _LOW_HALF) * step
    share = inside * (1 / hessian)
    net = max((packed >> 32) * step - share * gradient, 0.0)
    return net * net / (2 * (inside * (1 - share) + ridge))


@kernel
def _narrow(
    by_column: Ints, starts: Ints, condition: Ints, rows: Ints, count: int, kept: Ints
) -> int:
    column, test, value = condition[0], condition[1], condition[2]
    codes, missing, n_kept = by_column[column], starts[column + 1] - starts[column] - 1, 0
    for at in range(count):
        kept[np.uint64(n_kept)] = row = rows[at]
        n_kept += _passes(np.int64(codes[row]), test, value, missing)
    return n_kept


@kernel
def _size(condition: Ints) -> int:
    return popcount(np.uint64(condition[2])) if condition[1] == AMONG else 1


@kernel
def best_conditions(
    by_row: Ints,
    starts: Ints,
    ordered: Bools,
    packed: Ints,
    rows: Ints,
    terms: Floats,
    room: int,
    found: Ints,
    scores: Floats,
) -> int:
    """Find each column's best condition on `rows`, of size `room` at most; return their sum.

    `found` gets the condition and the packed sum of its rows, `scores` its gain less its cost.
    """
    step, ridge, cost = terms[STEP], terms[RIDGE], terms[COST]
    gradient, hessian = terms[GRADIENT], terms[HESSIAN]
    histogram, whole = np.empty(starts[-1], np.int64), 0
    for at in range(len(histogram)):
        histogram[at] = 0
    for row in rows:
        amount = packed[row]
        whole += amount
        for column in range(by_row.shape[1]):
            histogram[by_row[row, column]] += amount
    for column in range(len(ordered)):
        bins = histogram[starts[column] : starts[column + 1]]
        missing = len(bins) - 1
        known = whole - bins[missing]
        best, test, value, covered = -1.0, EQUAL, missing, 0
        if ordered[column]:
            below, since = 0, -1
            for code in range(missing):
                if bins[code] == 0:
                    continue
                if since >= 0:
                    under = _gain(below, step, ridge, gradient, hessian)
                    over = _gain(known - below, step, ridge, gradient, hessian)
                    if max(under, over) > best:
                        # Of the thresholds that part these rows alike, the middle is safest.
                        best, value = max(under, over), (since + code - 1) // 2
                        test, covered = (AT_MOST, below) if under > over else (ABOVE, known - below)
                below, since = below + bins[code], code
        for code in range(missing if ordered[column] else 0, missing + 1):
            if bins[code] == 0 or bins[code] == whole:
                continue
            others = known - bins[code] if code < missing else known
            same = _gain(bins[code], step, ridge, gradient, hessian)
            other = _gain(others, step, ridge, gradient, hessian)
            if same > best or (same == best and test == UNEQUAL):
                best, test, value, covered = same, EQUAL, code, bins[code]
            if other > best and others:
                best, test, value, covered = other, UNEQUAL, code, others
        mask, members, gain = 0, 0, 0.0
        for size in range(1, 1 if ordered[column] else min(room, missing - 2) + 1):
            joins, before = -1, gain
            for code in range(min(missing, MASK_BINS)):
                if bins[code] >> 32 > 0 and not (mask >> code) & 1:
                    wider = _gain(members + bins[code], step, ridge, gradient, hessian)
                    if wider > gain:
                        joins, gain = code, wider
            if gain <= before + cost:
                break
            mask, members = mask | (1 << joins), members + bins[joins]
            if size > 1 and gain - cost * (size - 1) > best:
                best, test, value, covered = gain - cost * (size - 1), AMONG, mask, members
        found[column, 0], found[column, 1], found[column, 2] = column, test, value
        found[column, 3], scores[column] = covered, best - cost if covered else -np.inf
    return whole


@kernel
def _copy(source: Ints, target: Ints) -> None:
    for at in range(3):
        target[at] = source[at]


@kernel
def grow_rule(
    by_row: Ints,
    by_column: Ints,
    starts: Ints,
    ordered: Bools,
    packed: Ints,
    rows: Ints,
    terms: Floats,
    width: int,
    rule: Ints,
) -> int:
    """Fill `rule`, to a size of `len(rule)` at most, by a beam search; return its length."""
    found, scores = np.empty((len(ordered), 4), np.int64), np.empty(len(ordered), np.float64)
    # Two generations of the beam: slots 0 to width - 1, and the rest.
    beam_rows = np.empty((2 * width, len(rows) + 1), np.uint32)
    beam_rules = np.empty((2 * width, len(rule) + 1, 4), np.int64)
    beam = np.empty((2 * width, 4), np.int64)  # rows, size, packed sum, parent
    beam_scores = np.empty(2 * width, np.float64)
    for at in range(len(rows)):
        beam_rows[0, at] = rows[at]
    beam[0, 0], beam[0, 1], beam_scores[0] = len(rows), 0, 0.0
    n_parents, best, length, cost = 1, -np.inf, 0, terms[COST]
    for depth in range(len(rule)):
        parents, children, n_children = width * (depth % 2), width * (1 - depth % 2), 0
        for parent in range(parents, parents + n_parents):
            spent, room = beam[parent, 1], len(rule) - beam[parent, 1]
            if room == 0:
                continue
            own = beam_rows[parent, : beam[parent, 0]]
            best_conditions(by_row, starts, ordered, packed, own, terms, room, found, scores)
            # A step may lose part of its cost, in the hope that the next one pays for both.
            least = beam_scores[parent] - cost * (0.5 if depth else 1.001)
            for column in range(len(ordered)):
                score, slot = scores[column] - cost * spent, children
                if score <= least:
                    continue
                for other in range(children, children + n_children):
                    if beam[other, 2] == found[column, 3]:  # the same rows by another route
                        slot = other
                        break
                    if beam_scores[other] < beam_scores[slot]:
                        slot = other
                is_new = n_children == 0 or beam[slot, 2] != found[column, 3]
                if is_new and n_children < width:
                    slot, n_children = children + n_children, n_children + 1
                elif score <= beam_scores[slot]:
                    continue
                beam_scores[slot], beam[slot, 2], beam[slot, 3] = score, found[column, 3], parent
                _copy(found[column], beam_rules[slot, depth])
        for child in range(children, children + n_children):
            parent, last = beam[child, 3], beam_rules[child, depth]
            for at in range(depth):
                _copy(beam_rules[parent, at], beam_rules[child, at])
            beam[child, 1] = beam[parent, 1] + _size(last)
            beam[child, 0] = _narrow(
                by_column, starts, last, beam_rows[parent], beam[parent, 0], beam_rows[child]
            )
            if beam_scores[child] > best:
                best, length = beam_scores[child], depth + 1
                for at in range(length):
                    _copy(beam_rules[child, at], rule[at])
        n_parents = n_children
    return length


@kernel
def polish_rule(
    by_row: Ints,
    by_column: Ints,
    starts: Ints,
    ordered: Bools,
    packed: Ints,
    rows: Ints,
    terms: Floats,
    length: int,
    rule: Ints,
) -> int:
    """Replace, drop or add one condition at a time while that pays; return the new length."""
    found, scores = np.empty((len(ordered), 4), np.int64), np.empty(len(ordered), np.float64)
    own = np.empty(len(rows) + 1, np.uint32)
    step, ridge, cost = terms[STEP], terms[RIDGE], terms[COST]
    gradient, hessian = terms[GRADIENT], terms[HESSIAN]
    place, n_settled = 0, 0
    for _ in range(3 * len(rule) + 3):
        count, room, source = len(rows), len(rule), rows
        for at in range(length):
            if at != place:
                count = _narrow(by_column, starts, rule[at], source, count, own)
                room, source = room - _size(rule[at]), own
        n_settled += 1
        if room:
            others = source[:count]
            whole = best_conditions(
                by_row, starts, ordered, packed, others, terms, room, found, scores
            )
            without = current = _gain(whole, step, ridge, gradient, hessian)
            if place < length:
                covered = 0
                for row in own[: _narrow(by_column, starts, rule[place], source, count, own)]:
                    covered += packed[row]
                current = _gain(covered, step, ridge, gradient, hessian) - cost * _size(rule[place])
            best = 0
            for column in range(len(scores)):
                best = column if scores[column] > scores[best] else best
            if place < length and length > 1 and without >= max(current, scores[best]):
                length, n_settled = length - 1, 0
                _copy(rule[length], rule[place])
            elif scores[best] > current + 1e-9:
                length, n_settled = max(length, place + 1), 1
                _copy(found[best], rule[place])
        if n_settled > length:
            break
        place = (place + 1) % (length + 1)
    return length
