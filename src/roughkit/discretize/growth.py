"""What a later batch may bring that the earlier ones lacked: classes, ranges and column kinds."""

from itertools import zip_longest

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Array, Bools, Ints
from roughkit.errors import InputError
from roughkit.table import Column, Schema, Source, Table, encode_labels, encode_table


def united_classes(one: Array, other: Array) -> tuple[Array, Ints, Ints]:
    """Return the sorted classes of both, and the places of each side's among them."""
    labels = np.concatenate([one.astype(object), other.astype(object)])
    if isinstance(labels[0], str) != isinstance(labels[-1], str):
        raise InputError(
            f"y held labels such as {labels[0]!r}, but now holds {labels[-1]!r}. "
            "Give the labels the same type in every batch."
        )
    classes, codes = encode_labels(labels, len(labels))
    dtype = one.dtype if len(classes) == len(one) else np.result_type(one, other)
    return classes.astype(dtype), codes[: len(one)], codes[len(one) :]


def columns_with_values(table: Table) -> Bools:
    has_values = ~np.isnan(table.values[:, 0])
    has_values[~has_values] = ~np.isnan(table.values[~has_values]).all(axis=1)
    return has_values


def conformed(batch: Table, source: Source, schema: Schema, is_settled: Bools) -> Table:
    """Return the batch with each settled column read as the kind that it has had so far."""
    columns = list(batch.schema.columns)
    for at in np.flatnonzero(is_settled).tolist():
        known = schema.columns[at]
        if known.kind == "nominal":
            columns[at] = known  # its values need only tell rows apart, and are never decoded
        elif columns[at].kind != known.kind:
            values = batch.values[at] = encode_table(source, schema.select([at]), [at]).values[0]
            low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)]).tolist()
            columns[at] = replace(known, low=low, high=high)
    return Table(schema.with_columns(columns), batch.values)


def check_same_columns(one: Schema, other: Schema) -> None:
    for position, (name, later) in enumerate(zip_longest(one.names, other.names)):
        if name != later:
            raise InputError(
                f"The column at position {position} is {name!r} in one discretizer and {later!r} "
                "in the other. Fit both on the same columns, in the same order."
            )


def united_schema(one: Schema, one_has: Bools, other: Schema, other_has: Bools) -> Schema:
    """Return the columns of `one`, widened by those of `other`. The masks say which had values."""
    columns = []
    sides = zip(one.columns, one_has.tolist(), other.columns, other_has.tolist(), strict=True)
    for column, has_values, later, later_has_values in sides:
        if has_values and later_has_values:
            column = _widened(column, later)
        elif later_has_values:
            column = replace(later, name=column.name)
        columns.append(column)
    return without_categories(one.with_columns(columns))


def without_categories(schema: Schema) -> Schema:
    """Keep what later batches can add to.

    Nominal columns only pass through, and the values of an identifier would pile up forever.
    """
    return schema.with_columns(
        Column.unused(one.name)
        if one.kind == "nominal"
        else replace(one, central=None, missing_share=None)
        for one in schema.columns
    )


def _widened(column: Column, later: Column) -> Column:
    if column.kind != later.kind and {column.kind, later.kind} != {"date", "datetime"}:
        raise InputError(
            f"Column {column.name!r} is of kind {column.kind} in one discretizer and {later.kind} "
            "in the other. Give it the same type in both, or list it in categorical_features."
        )
    return replace(column, low=min(column.low, later.low), high=max(column.high, later.high))
