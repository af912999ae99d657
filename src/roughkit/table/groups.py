"""Groups of rows with equal codes."""

import numpy as np

from roughkit.arrays import Ints


def equal_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Return the earliest row of each group of equal ones, and each row's group."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, groups = np.unique(whole, return_index=True, return_inverse=True)
    return firsts, groups
