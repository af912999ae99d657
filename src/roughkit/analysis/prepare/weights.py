"""A column of sample weights, checked."""

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import InputError, check_column, option
from roughkit.table import Table


def weights_in(table: Table, name: str, target: str, rows: Ints, numbers: Ints) -> Floats:
    """Return the weights of some `rows`. `numbers` are all rows' places in the file, from 1."""
    check_column(name, table.schema.positions, "weight")
    position, subject = table.schema.positions[name], f"{option('weight')}: {name!r}"
    weights = table.values[position, rows]
    if name == target:
        raise InputError(f"{subject} is the target. Name that with {option('target')}.")
    if table.schema.columns[position].kind != "number" and not np.isnan(weights).all():
        raise InputError(f"{subject} must hold only numbers.")
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        value = "empty" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise InputError(
            f"{subject} is {value} in row {numbers[rows[bad[0]]]:,}. Give each row a finite "
            "weight of 0 or more."
        )
    return weights


def counted_rows(rows: Ints, weights: Floats, name: str) -> tuple[Ints, Floats]:
    """Leave out the rows of weight zero."""
    if len(rows) and not weights.any():
        raise no_weight(name)
    return rows[weights > 0], weights[weights > 0]


def no_weight(name: str) -> InputError:
    return InputError(f"{option('weight')}: {name!r} is zero in every labelled row.")
