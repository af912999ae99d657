"""The population stability index, and whether chance explains it."""

import numpy as np
from scipy.special import chdtri, xlogy

from roughkit.analysis.monitor.summary import Status
from roughkit.arrays import Array

MAX_PSI = 0.1  # the customary limit; lower names shifts that are real, but too slight to matter
MAJOR_PSI = 0.25  # customarily a major shift: rows that might hide one are too few
FALSE_ALARMS = 0.001  # for a whole run; higher finds drift in fewer rows, and cries wolf more
FEWEST_ROWS = 30  # below this, the chi-squared distribution does not hold
EMPTY_SHARE = 1e-6  # of a band that is surely empty; higher misses a rare value that was respelt


def stability(
    training: Array, new: Array, max_psi: float, n_tests: int
) -> tuple[Status, float, float]:
    """Compare two counts by band: return the verdict, the index, and what chance may make it.

    A drift must reach `max_psi`, and pass a G-test that allows for `n_tests` comparisons.
    """
    counts = np.array([training, new], float)[:, (training + new) > 0]
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / sizes
    # A band that is empty by chance counts as half a row, but never as more than the other side's.
    is_chance = (sizes[::-1] / sizes.sum()) ** counts[::-1] > FALSE_ALARMS / n_tests
    floors = np.minimum(np.where(is_chance, 0.5 / sizes, EMPTY_SHARE), shares[::-1])
    before, after = np.where(counts > 0, shares, floors)
    psi = float((after - before) @ np.log(after / before))
    g = 2 * xlogy(counts, shares / (counts.sum(axis=0) / sizes.sum())).sum()
    critical = float(chdtri(max(len(before) - 1, 1), FALSE_ALARMS / n_tests))
    chance = critical * float((1 / sizes).sum())
    if sizes[1] >= FEWEST_ROWS and psi >= max_psi and g > critical:
        return "drifted", psi, chance
    is_blind = sizes[1] < FEWEST_ROWS or chance > max(max_psi, MAJOR_PSI)
    return "too few rows" if is_blind else "stable", psi, chance
