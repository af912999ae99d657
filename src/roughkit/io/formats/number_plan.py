"""The columns of a long text file that polars can parse straight to numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl

from roughkit.io.formats.dialect import Dialect, holds
from roughkit.io.formats.layout import Row
from roughkit.io.raw import Request
from roughkit.table.numbers import EITHER_MARK
from roughkit.table.spellings import MISSING, MISSING_AMONG_NUMBERS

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


def plain_numbers(
    head: Sequence[Row], blocks: list[bytes], names: list[str], dialect: Dialect, request: Request
) -> Plan | None:
    """Plan by the first rows, unless an option or a model has a say in what the cells mean."""
    options, separator = request.options, dialect.separator
    if len(blocks) < 2 or options.missing or options.nominal or request.needed:
        return None
    has_commas = separator != "," and any(_COMMA.fullmatch(cell) for row in head for cell in row)
    mark = options.decimal or ("," if has_commas else ".")
    # With a decimal comma, polars would take a thousands point for a decimal one.
    if mark == separator or (mark == "," and any(holds(one, r"\.[0-9]") for one in blocks)):
        return None
    has_codes = cache(lambda: any(_has_leading_zero(block, dialect) for block in blocks))
    as_points = str.maketrans(",.", ".,") if mark == "," else {}
    schema: dict[str, Any] = dict.fromkeys(names, pl.String)
    markers: set[str] = set()
    rows = [row for row in head if len(row) == len(names)]
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        filled = {cell.translate(as_points) for cell in set(cells) - _MARKERS}
        if filled and all(map(_INTEGER.fullmatch, filled)) and not has_codes():
            schema[name] = pl.Int64
        elif all(map(_DECIMAL.fullmatch, filled)) and any(map(_shows_point, filled)):
            schema[name] = pl.Float64
        else:
            continue
        markers |= _MARKERS.intersection(cells)
    # Looking out for a word slows the parser by a third, so it does only if the file uses one.
    numeric = [name for name in names if schema[name] is not pl.String]
    return Plan(schema, dict.fromkeys(numeric, min(markers - {""})) if markers - {""} else {}, mark)


def _has_leading_zero(block: bytes, dialect: Dialect) -> bool:
    """The first cell is tested apart, since an anchor in the pattern slows the search."""
    starts = rf"[\n {dialect.quote}\x{ord(dialect.separator):02x}]"
    return bool(re.match(rb"0[0-9]", block)) or holds(block, f"{starts}0[0-9]")


def _shows_point(cell: str) -> bool:
    return "." in cell and not re.fullmatch(EITHER_MARK, cell)
