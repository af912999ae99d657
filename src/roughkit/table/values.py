"""A frame's distinct cells as the encoded values of a learnt column."""

import math
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from roughkit.errors import InputError
from roughkit.table.schema import UNSEEN, Category, Column, Kind, Schema
from roughkit.table.spellings import MISSING, MISSING_AMONG_NUMBERS, PADDING, PLAIN_NUMBER, Matcher
from roughkit.table.units import format_value, kind_of, to_number

if TYPE_CHECKING:
    import polars as pl

    from roughkit.table.ways import Choice, Ways


def category_of(value: Any) -> Category:
    if isinstance(value, float) and value.is_integer():
        return int(value)  # a missing value turns a column of codes into floats
    is_plain = type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value))
    return value if is_plain else format_value(value)


def comparable(kind: Kind, other: Kind | None) -> bool:
    return kind == other or {kind, other} == {"date", "datetime"}


def codes_of(cells: list[Any], schema: Schema, slot: int) -> list[float]:
    """Return each cell's code. One that is no category as it stands is matched as text."""
    codes, column = schema.codes[slot], schema.columns[slot]
    found = [np.nan if cell is None else codes.get(category_of(cell), UNSEEN) for cell in cells]
    if UNSEEN not in found:
        return found
    if slot not in schema.matchers:
        schema.matchers[slot] = Matcher(column)
    match, by_text = schema.matchers[slot], {str(one): code for one, code in codes.items()}
    for at in [at for at, code in enumerate(found) if code == UNSEEN]:
        text = match(str(category_of(cells[at])))
        found[at] = np.nan if text is None else by_text.get(text, UNSEEN)
    return found


def numbers_of(cells: list[Any], column: Column) -> list[float]:
    """Return the cells of a column that is not nominal as numbers."""
    markers = MISSING | MISSING_AMONG_NUMBERS | set(map(str.strip, column.missing))
    cells = [cell.strip(PADDING) if isinstance(cell, str) else cell for cell in cells]
    texts = [cell for cell in cells if isinstance(cell, str) and cell not in markers]
    parsed = dict(zip(texts, _parsed(texts, column), strict=True)) if texts else {}
    return [
        _number(parsed.get(cell) if isinstance(cell, str) else cell, cell, column) for cell in cells
    ]


def _number(value: Any, cell: Any, column: Column) -> float:
    if value is None:
        return np.nan
    if not comparable(column.kind, "number" if isinstance(value, bool) else kind_of(value)):
        _refuse(column, cell)
    return to_number(value)


def _parsed(texts: list[str], column: Column) -> list[Any]:
    if (
        column.kind == "number"
        and column.decimal != ","
        and all(map(PLAIN_NUMBER.fullmatch, texts))
    ):
        return list(map(float, texts))  # spares loading polars
    import polars as pl

    from roughkit.table import dates, numbers
    from roughkit.table.ways import DAY_FIRST, DECIMAL_MARK

    text = pl.Series(texts, dtype=pl.String)
    if column.kind == "number":
        if len(units := numbers.units(text).drop_nulls().unique().sort()) > 1:
            raise InputError(f"Column {column.name!r} mixes the units {units[0]} and {units[1]}.")
        mark = _way(DECIMAL_MARK, text, column.decimal, column) or "."
        values = numbers.digits_by_either(text, mark).cast(pl.Float64, strict=False)
    else:
        day_first = _way(DAY_FIRST, text, column.day_first, column)
        day_first = dates.usual_order(text) if day_first is None else day_first
        for row in dates.open_order_rows(text) if day_first is None else ():
            _refuse_ambiguous(column, texts[row])
        values = dates.parse_datetimes(text, day_first=bool(day_first))
    if values.null_count():
        _refuse(column, texts[values.is_null().arg_true()[0]])
    return values.to_list()


def _way(
    ways: "Ways[Choice]", text: "pl.Series", recorded: "Choice | None", column: Column
) -> "Choice | None":
    """Return the one way that training and the cells show. With two, no cell may depend on it.

    A frame may be one partition of many, so its own cells cannot overrule training.
    """
    shown = {way for way, proofs in ways.proofs(text).items() if proofs.any()}
    if len(both := shown | ({recorded} if recorded is not None else set())) > 1:
        for cell in text.filter(text.str.contains(ways.either)):
            _refuse_ambiguous(column, cell)
    return next(iter(shown or both)) if len(shown or both) == 1 else None


def _refuse(column: Column, cell: Any) -> NoReturn:
    raise InputError(
        f"Column {column.name!r} held {column.kind}s in training, but now holds {cell!r}."
    )


def _refuse_ambiguous(column: Column, cell: str) -> NoReturn:
    raise InputError(
        f"Column {column.name!r} has {cell!r}, which can be read in two ways, and training and the "
        f"other cells do not agree on one. Convert the column from text to {column.kind}s."
    )
