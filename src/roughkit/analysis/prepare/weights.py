"""A column of sample weights, checked."""

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.errors import InputError, option
from roughkit.table import Column


def checked_weights(column: Column, values: Floats, row_numbers: Ints) -> Floats:
    """Return a column's encoded `values`, unless one is no weight. Rows count from 1."""
    subject = f"{option('weight')}: {column.name!r}"
    is_bad = ~(np.isfinite(values) & (values >= 0))
    if column.kind != "number" and not np.isnan(values).all():
        raise InputError(f"{subject} holds no numbers. Name a column that does.")
    if is_bad.any():
        value, row = values[is_bad][0], row_numbers[is_bad][0]
        raise InputError(
            f"{subject} is {'empty' if np.isnan(value) else f'{value:g}'} in row {row:,}. "
            "Give each row a finite weight of 0 or more."
        )
    return values


def refuse_no_weight(name: str) -> InputError:
    return InputError(f"{option('weight')}: {name!r} is zero in every labelled row.")
