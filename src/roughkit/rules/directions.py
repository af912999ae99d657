"""The directions that a user gives to columns, checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roughkit.arrays import Ints
from roughkit.errors import InputError, check_column, option
from roughkit.table import Schema


def directions_of(monotonic_cst: Any, schema: Schema, n_classes: int) -> Ints:
    """Return each column's direction, 1, -1 or 0, from a dict by name, a list or None."""
    directions, name = np.zeros(len(schema.columns), np.int64), "monotonic_cst"
    if monotonic_cst is None:
        return directions
    if not isinstance(monotonic_cst, Mapping):
        if np.shape(monotonic_cst) != directions.shape:
            raise InputError(f"{name} must be a dict, or list all {len(directions)} columns.")
        monotonic_cst = dict(zip(schema.names, monotonic_cst, strict=True))
    for column, direction in monotonic_cst.items():
        check_column(str(column), schema.names, name)
        if direction not in (-1, 0, 1):
            raise InputError(f"{name} must be -1, 0 or 1 for {column!r}, not {direction!r}.")
        if direction:
            check_direction(str(column), schema, n_classes, name)
            directions[schema.positions[str(column)]] = direction
    return directions


def check_direction(column: str, schema: Schema, n_classes: int, given_as: str) -> None:
    """Refuse a direction where the column's values, or the classes, have no order."""
    if not schema.ordered[schema.positions[column]]:
        raise InputError(f"{option(given_as)}: the values of {column!r} have no order.")
    if n_classes > 2:
        raise InputError(
            f"{option(given_as)}: a direction needs two classes, and these {n_classes} have no "
            "order."
        )
