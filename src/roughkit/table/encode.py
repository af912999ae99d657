"""Learning a schema from a table, and encoding rows by it."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.errors import InputError, unknown_name
from roughkit.table.schema import UNSEEN, Category, Column, Kind, Schema, Table
from roughkit.table.sources import Source, as_source
from roughkit.table.units import format_value, kind_of, to_number

LARGEST_NUMBER = 1e300
"""Past this, the difference of two values could overflow."""

_TEMPORAL: dict[str, Kind] = {
    "date": "date",
    "datetime": "datetime",
    "utc": "datetime",
    "duration": "duration",
}


def learn_table(X: Any, categorical_features: Any = None) -> Table:
    """Decide what each column holds, and encode the rows.

    By default text, categorical and boolean columns are nominal. `categorical_features` (names,
    indices or a mask) lists the nominal columns instead; a column that it leaves out is still
    nominal if its values are not numbers.
    """
    source = as_source(X)
    names, storage = source.names, source.storage
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(f"Two columns are named {repeated!r}. Give each a name of its own.")
    listed = None
    if categorical_features is not None:
        listed = set(column_positions(categorical_features, names, "categorical_features"))
    plain = [at for at, held in enumerate(storage) if held == "number" and at not in (listed or ())]
    values = _with_numbers(source, range(len(names)), plain)
    others = {}
    for position in sorted(set(range(len(names))).difference(plain)):
        nominal = None if listed is None else position in listed
        others[position], values[position] = _learn_column(source, position, nominal)
    low, high = (np.nan_to_num(bound).tolist() for bound in _checked_bounds(values, names))
    columns = [Column(name, "number", *ends) for name, *ends in zip(names, low, high, strict=True)]
    for at, found in others.items():
        columns[at] = Column(names[at], low=low[at], high=high[at], **found)
    return Table(Schema(tuple(columns), source.header is not None), values)


def encode_table(X: Any, schema: Schema, positions: Sequence[int] | None = None) -> Table:
    """Encode new rows by a learnt schema; its column j is at `positions[j]` in `X`.

    Categories match by value, whatever type holds them. An unknown one becomes `UNSEEN`.
    """
    source = as_source(X)
    positions = range(len(schema.columns)) if positions is None else positions
    plain = _plain_slots(source, schema, positions)
    values = _with_numbers(source, positions, plain)
    for at in sorted(set(range(len(values))).difference(plain)):
        values[at] = _encode_column(source, positions[at], schema, at)
    _checked_bounds(values, schema.names)
    return Table(schema, values)


def block_encoder(
    source: Source, schema: Schema, positions: Sequence[int]
) -> Callable[[slice], Floats]:
    """Return a function from a range of rows to what `encode_table` makes of them.

    Blocks that fit the processor's cache spare a long table a trip through memory.
    """
    plain = set(_plain_slots(source, schema, positions))
    columns = [
        source.number_column(at) if slot in plain else _encode_column(source, at, schema, slot)
        for slot, at in enumerate(positions)
    ]

    def encode(rows: slice) -> Floats:
        values = np.array([column[rows] for column in columns], dtype=np.float64)
        values = values.reshape(len(columns), rows.stop - rows.start)
        _checked_bounds(values, schema.names, rows.start)
        return values

    return encode


def _plain_slots(source: Source, schema: Schema, positions: Sequence[int]) -> list[int]:
    """Return the schema's number columns that also arrive as numbers."""
    storage, pairs = source.storage, zip(positions, schema.columns, strict=True)
    return [slot for slot, (at, one) in enumerate(pairs) if storage[at] == "number" == one.kind]


def _encode_column(source: Source, position: int, schema: Schema, slot: int) -> Floats:
    column = schema.columns[slot]
    if _comparable(column.kind, _TEMPORAL.get(source.storage[position])):
        return source.microseconds(position)
    indices, distinct = source.factorize(position)
    if column.kind == "nominal":
        return _spread(_codes(distinct, schema.codes[slot]), indices)
    return _spread([_number(value, column) for value in _present(indices, distinct)], indices)


def column_positions(columns: Any, names: Sequence[str], parameter: str) -> list[int]:
    """Return the positions of the columns that a parameter gives as names, indices or a mask."""
    items = [columns] if np.isscalar(columns) else list(columns)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise InputError(f"{parameter} is a mask of {len(items)} for {len(names)} columns.")
        return np.flatnonzero(np.array(items)).tolist()
    by_name = {name: position for position, name in enumerate(names)}
    positions = []
    for item in items:
        if isinstance(item, str):
            if item not in by_name:
                raise InputError(f"{parameter}: {unknown_name('column', item, names)}")
            positions.append(by_name[item])
        elif isinstance(item, int | np.integer) and -len(names) <= item < len(names):
            positions.append(int(item) % len(names))
        else:
            raise InputError(f"{parameter} holds {item!r}, but there are {len(names)} columns.")
    return list(dict.fromkeys(positions))


def _with_numbers(source: Source, positions: Sequence[int], plain: list[int]) -> Floats:
    """Return the array for the columns at `positions`, filled in at the slots `plain`."""
    if plain and len(plain) == len(positions):
        return source.numbers(positions)
    values = np.empty((len(positions), source.n_rows))
    step = max(4_000_000 // source.n_rows, 1)  # never a second copy of a long table
    for start in range(0, len(plain), step):
        slots = plain[start : start + step]
        values[slots] = source.numbers([positions[slot] for slot in slots])
    return values


def _checked_bounds(
    values: Floats, names: Sequence[str], first_row: int = 0
) -> tuple[Floats, Floats]:
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    for position in np.flatnonzero(np.fmax(high, -low) > LARGEST_NUMBER).tolist():
        row = int(np.argmax(np.abs(values[position]) > LARGEST_NUMBER))
        what = "an infinite value" if np.isinf(values[position, row]) else "a value beyond 1e300"
        raise InputError(
            f"Column {names[position]!r} holds {what} in row {first_row + row + 1} "
            "(counting from 1). Correct it, or leave the cell empty."
        )
    return low, high


def _learn_column(
    source: Source, position: int, nominal: bool | None
) -> tuple[dict[str, Any], Floats]:
    """Return the fields of a `Column` that is not plain numbers, and its encoded values."""
    storage = source.storage[position]
    if storage in _TEMPORAL and not nominal:
        return {"kind": _TEMPORAL[storage], "utc": storage == "utc"}, source.microseconds(position)
    indices, distinct = source.factorize(position)
    is_ordered = storage == "ordered"
    if not is_ordered:
        distinct = _present(indices, distinct)
    known = [value for value in distinct if value is not None]
    if nominal is False and not is_ordered and known and all(map(_reads_as_number, known)):
        return {}, _spread([np.nan if v is None else float(v) for v in distinct], indices)
    if storage == "values" and not nominal:
        kind = _common_kind(known, source.names[position])
        if kind != "nominal":
            utc = kind == "datetime" and any(getattr(value, "tzinfo", None) for value in known)
            numbers = [np.nan if value is None else to_number(value) for value in distinct]
            return {"kind": kind, "utc": utc}, _spread(numbers, indices)
    categories = list(dict.fromkeys(map(_category, known)))
    if not is_ordered:
        categories.sort(key=lambda category: (isinstance(category, str), category))
    codes = _codes(distinct, {category: code for code, category in enumerate(categories)})
    fields = {"kind": "nominal", "categories": tuple(categories), "ordered": is_ordered}
    return fields, _spread(codes, indices)


def _present(indices: Ints, distinct: list[Any]) -> list[Any]:
    """Return `distinct` with None for each value that no row has."""
    used: Bools = np.zeros(len(distinct) + 1, dtype=bool)
    used[indices] = True
    return [value if is_used else None for value, is_used in zip(distinct, used, strict=False)]


def _spread(encoded: Sequence[float], indices: Ints) -> Floats:
    return np.array([*encoded, np.nan]).take(indices)


def _common_kind(values: list[Any], name: str) -> Kind:
    kinds = {kind_of(example) for example in {type(value): value for value in values}.values()}
    if kinds == {"date", "datetime"}:
        return "datetime"
    if kinds == {"number", "nominal"}:
        words = [value for value in values if isinstance(value, str)]
        if 0 < len(words) <= 5 and len(values) > 20:
            raise InputError(
                f"Column {name!r} holds numbers, and also {', '.join(map(repr, words))}. Replace "
                "those with numbers or NaN, or list the column in categorical_features."
            )
    return kinds.pop() if len(kinds) == 1 else "nominal"


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def _category(value: Any) -> Category:
    if isinstance(value, float) and value.is_integer():
        return int(value)  # a missing value turns a column of codes into floats
    is_plain = type(value) in (str, bool, int) or (type(value) is float and np.isfinite(value))
    return value if is_plain else format_value(value)


def _codes(distinct: list[Any], codes: dict[Category, int]) -> list[float]:
    found = [np.nan if value is None else codes.get(_category(value), UNSEEN) for value in distinct]
    if UNSEEN not in found:
        return found
    # The code 7 and the flag True may come back as text from a file, or the other way round.
    by_text = {_as_text(category): code for category, code in codes.items()}
    return [
        by_text.get(_as_text(_category(value)), UNSEEN) if code == UNSEEN else code
        for value, code in zip(distinct, found, strict=True)
    ]


def _as_text(category: Category) -> str:
    text = str(category)
    return text.lower() if text.lower() in ("true", "false") else text


def _comparable(kind: Kind, other: Kind | None) -> bool:
    return kind == other or {kind, other} == {"date", "datetime"}


def _number(value: Any, column: Column) -> float:
    if value is None:
        return np.nan
    try:
        if column.kind == "number":
            return float(value)
        if isinstance(value, str):
            value = cast(Any, dt.time if column.kind == "time" else dt.datetime).fromisoformat(
                value
            )
        if _comparable(column.kind, kind_of(value)):
            return to_number(value)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"Column {column.name!r} held {column.kind}s in training, but now holds {value!r}."
    )
