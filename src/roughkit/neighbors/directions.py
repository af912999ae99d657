"""Oblique directions that a distance can use beside the columns."""

import msgspec
import numpy as np
from scipy.linalg import eigh

from roughkit.arrays import Floats, Ints
from roughkit.neighbors import constants
from roughkit.neighbors.points import Points
from roughkit.table.scaling import snapped

NUMBER = -2.0


class Directions(msgspec.Struct, frozen=True):
    """Linear combinations of terms, with one row of `loadings` each.

    Term t reads the scaled column `columns[t]`. For a code in `codes[t]` it is 1 on that category
    and 0 elsewhere; for −2 it is the value, with `means[t]` in a missing value. For −2 − k it
    is a hinge: that value, or k if k is greater.
    """

    columns: np.ndarray
    codes: np.ndarray
    means: np.ndarray
    loadings: np.ndarray

    def apply(self, scaled: Floats) -> Floats:
        # Both factors lie on a coarse binary grid, so the sums are exact in any order, and a row
        # gets the same result in any batch.
        return self.loadings @ term_values(scaled, self.columns, self.codes, self.means)

    def credit(self, scaled: Floats, amounts: Floats) -> Floats:
        """Share out an amount a direction among the columns, by their part in its variance."""
        spreads = term_values(scaled, self.columns, self.codes, self.means).var(axis=1)
        parts = self.loadings**2 * spreads
        by_term = (amounts / parts.sum(axis=1)) @ parts
        return np.asarray(np.bincount(self.columns, by_term, len(scaled)), np.float64)


def term_values(scaled: Floats, columns: Ints, codes: Floats, means: Floats) -> Floats:
    values, is_number = scaled[columns], codes <= NUMBER
    numbers, others = values[is_number], values[~is_number]
    np.copyto(numbers, means[is_number, None], where=np.isnan(numbers))
    values[is_number] = np.maximum(numbers, NUMBER - codes[is_number, None], out=numbers)
    values[~is_number] = others == codes[~is_number, None]
    return values


def learn_directions(points: Points, labels: Ints, importance: Floats) -> Directions | None:
    """Return Fisher's discriminants and the classes' principal axes.

    The discriminants part the classes. Along the minor axes lie the small contrasts between
    correlated columns, which their common factor drowns. None if there are too few rows.
    """
    columns, codes = choose_terms(points, importance)
    if not 2 <= len(columns) <= points.n_rows / constants.ROWS_PER_TERM:
        return None
    means = snapped(np.nanmean(points.values[columns], axis=1))
    terms = term_values(points.values, columns, codes, means)
    terms -= terms.mean(axis=1, keepdims=True)
    sizes = np.maximum(np.bincount(labels), 1)
    centres = np.array([np.bincount(labels, term) for term in terms]) / sizes
    between = (centres * sizes) @ centres.T
    total = terms @ terms.T
    within, ridge = total - between, constants.RIDGE * np.trace(total - between) / points.n_rows
    within[np.diag_indices(len(terms))] += ridge + 1e-6 * np.trace(total)

    n_discriminants = min(len(sizes) - 1, constants.MAX_DISCRIMINANTS)
    discriminants = eigh(between, within)[1].T[::-1][:n_discriminants]
    axes = eigh(within)[1].T[::-1][: constants.MAX_AXES]
    found = np.vstack([discriminants / np.linalg.norm(discriminants, axis=1)[:, None], axes])
    # Copies of a column, and the flags of one, leave directions along which nothing varies.
    varies = ((found @ total) * found).sum(axis=1) > 1e-6 * np.trace(total)
    return Directions(columns, codes, means, snapped(found[varies]))


def choose_terms(points: Points, importance: Floats) -> tuple[Ints, Floats]:
    """Return the column and the code of each term, the most important columns first."""
    terms: list[tuple[int, float]] = []
    nominal = points.nominal
    for at in np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)].tolist():
        values = points.values[at]
        known = values[values == values]
        if nominal[at]:
            counts = np.bincount(known.astype(np.intp))
            common = np.argsort(-counts, kind="stable")[: constants.MAX_CATEGORIES].tolist()
            terms += [
                (at, code) for code in common if constants.MIN_COUNT <= counts[code] < len(values)
            ]
        else:
            terms.append((at, NUMBER))
        if len(terms) >= constants.MAX_TERMS:
            break
    columns, codes = np.array(terms[: constants.MAX_TERMS], dtype=np.float64).reshape(-1, 2).T
    return columns.astype(np.int64), codes.copy()
