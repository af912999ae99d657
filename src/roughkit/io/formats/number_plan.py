"""The columns of a long text file that polars can parse straight to numbers."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from roughkit.io.columns.numbers import EITHER_MARK
from roughkit.io.columns.spellings import MISSING, MISSING_AMONG_NUMBERS
from roughkit.io.formats.layout import Row
from roughkit.io.raw import Request

_INTEGER = re.compile(r" *[-+]?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r" *[-+]?(0|[1-9][0-9]*)?(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_MARKERS = MISSING | MISSING_AMONG_NUMBERS


@dataclass(frozen=True)
class Plan:
    """Each column's type, and the one missing marker that a column of numbers may have."""

    schema: dict[str, Any]
    markers: dict[str, str]
    mark: str = "."

    def with_floats(self, names: Container[str]) -> "Plan":
        schema = {
            n: pl.Float64 if t is pl.Int64 and n in names else t for n, t in self.schema.items()
        }
        return replace(self, schema=schema)

    def without_integers(self) -> "Plan":
        schema = {name: pl.String if t is pl.Int64 else t for name, t in self.schema.items()}
        return Plan(
            schema,
            {n: marker for n, marker in self.markers.items() if schema[n] is pl.Float64},
            self.mark,
        )


def plain_numbers(
    head: Sequence[Row], names: list[str], separator: str, request: Request
) -> Plan | None:
    """Plan by the first rows, unless an option or a model has a say in what the cells mean."""
    options = request.options
    if options.missing or options.nominal or request.needed:
        return None
    has_commas = separator != "," and any(_COMMA.fullmatch(cell) for row in head for cell in row)
    mark = options.decimal or ("," if has_commas else ".")
    if mark == separator:
        return None
    as_points = str.maketrans(",.", ".,") if mark == "," else {}
    schema: dict[str, Any] = dict.fromkeys(names, pl.String)
    markers: set[str] = set()
    rows = [row for row in head if len(row) == len(names)]
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        filled = {cell.translate(as_points) for cell in set(cells) - _MARKERS}
        if filled and all(map(_INTEGER.fullmatch, filled)):
            schema[name] = pl.Int64
        elif all(map(_DECIMAL.fullmatch, filled)) and any(map(_shows_point, filled)):
            schema[name] = pl.Float64
        else:
            continue
        markers |= _MARKERS.intersection(cells)
    # Looking out for a word slows the parser by a third, so it does only if the file uses one.
    numeric = [name for name in names if schema[name] is not pl.String]
    return Plan(schema, dict.fromkeys(numeric, min(markers - {""})) if markers - {""} else {}, mark)


def fractional_columns(cells: pl.DataFrame) -> set[str]:
    """Name the columns with a fraction that cannot be a whole number with a thousands point."""
    found = set()
    for column in cells.get_columns():
        if column.dtype == pl.Float64:
            size = np.abs(column.to_numpy())
            size = size[size > np.floor(size)]
            if ((size < 1) | (size >= 1000) | (size.round(3) != size)).any():
                found.add(column.name)
    return found


def _shows_point(cell: str) -> bool:
    return "." in cell and not re.fullmatch(EITHER_MARK, cell)
