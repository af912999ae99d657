"""SMDNS: merge neighbouring values for as long as the table's positive region stays the same."""

import numpy as np

from roughkit.arrays import Floats, Ints, offsets_of
from roughkit.discretize.kernels import cuts
from roughkit.runtime.progress import task
from roughkit.table import Table


def smdns_cuts(table: Table, labels: Ints, max_width: float) -> tuple[Ints, Floats]:
    """Return the lowest value of every core, with the offsets of each column's."""
    numeric = np.flatnonzero(~table.schema.nominal).tolist()
    # A column is swept within the groups of rows that agree on the finished columns before it
    # and on the untouched ones after it.
    before: Ints = np.zeros(table.n_rows, dtype=np.int64)
    after = [before]
    for position in np.flatnonzero(table.schema.nominal).tolist():
        before = _refined(before, table.values[position])
    for position in numeric[:0:-1]:
        after.append(_refined(after[-1], table.values[position]))
    lows = [np.empty(0)] * table.n_columns
    with task("Merging values", len(numeric)) as advance:
        for position in numeric:
            values, groups = table.values[position], _refined(after.pop(), before)
            rows = np.flatnonzero(~np.isnan(values))
            if len(rows):
                rows = rows[values[rows].argsort()]
                rising, starts = values[rows], np.zeros(len(rows), dtype=bool)
                widest = max_width * max(float(rising[-1] - rising[0]), np.finfo(float).tiny)
                cuts.smdns(rising, groups[rows], labels[rows], widest, starts)
                lows[position], cores = rising[starts], np.zeros(table.n_rows, dtype=np.int64)
                cores[rows] = starts.cumsum()
                before = _refined(before, cores)
            advance(1)
    return offsets_of([len(column) for column in lows]), np.concatenate(lows)


def _refined(groups: Ints, values: Floats | Ints) -> Ints:
    """Number the rows from 0 by group and value, a missing value being a value."""
    if groups.max() == len(groups) - 1:  # every row is alone already
        return groups
    codes = values if values.dtype.kind == "i" else np.unique(values, return_inverse=True)[1]
    return np.unique(groups * (len(groups) + 1) + codes, return_inverse=True)[1]
