"""Whether a column is what it seemed, and the messages for the cells that do not fit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from roughkit.arrays import Bools, Ints
from roughkit.errors import InputError, option
from roughkit.io.columns.conventions import Convention
from roughkit.io.columns.stacks import Named, Stack
from roughkit.io.raw import Request, excerpt
from roughkit.table import dates, numbers
from roughkit.text import listed

# Words among numbers are slips, and so an error, if the column has many different values and few
# words. Lower bounds refuse more scales (1, 2, none); higher ones take more slips for categories.
_MANY_MEASURES = 5  # different dates, or numbers with fractions
_MANY_INTEGERS = 10
_FEW_WORDS = 5
_CELLS_PER_SLIP = 10  # more words are still few if this many values stand against each
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?\+")


@dataclass(frozen=True)
class Checks:
    """Checks one run of rows. The columns in `kinds` are settled, and every cell must fit."""

    kinds: Mapping[str, str]
    request: Request
    rows: Ints
    row_word: str
    whole: str

    def are_numbers(self, text: Stack, values: pl.Series, is_whole: Bools) -> Bools:
        """Return which columns hold numbers, given each cell's value, if any."""
        is_free = np.array([name not in self.kinds for name in text.names])
        n_strays = text.count(values.is_null() & text.cells.is_not_null())
        kept = ~is_free | (n_strays == 0) | (text.count(values.is_not_null()) > _MANY_MEASURES)
        if (may_be_codes := kept & is_free & is_whole).any():
            for at in np.flatnonzero(may_be_codes & (text.matches(numbers.CODE) > 0)).tolist():
                kept[at] = False
                self._note_codes(text.one(at))
        for at in np.flatnonzero(kept & (n_strays > 0)).tolist():
            self._weigh_strays(text.one(at), text.holding(values).column(at), "number")
            kept[at] = False
        return kept

    def are_datetimes(self, text: Named, values: pl.Series) -> bool:
        if values.null_count() == text.cells.null_count():
            return True
        self._weigh_strays(text, values, "date")
        return False

    def _note_codes(self, text: Named) -> None:
        distinct = text.cells.unique().drop_nulls()
        if len(distinct) > _MANY_INTEGERS:
            code = str(distinct.filter(distinct.str.contains(numbers.CODE)).max())
            self.request.note(
                f"Column {text.name!r} was read as codes, since a number would lose digits of "
                f"{excerpt(code)}. If it holds amounts, give {option('numeric')}."
            )

    def _weigh_strays(self, text: Named, values: pl.Series, seeming: str) -> None:
        """Raise if a column's words are slips among its values. Otherwise it is nominal."""
        is_stray = values.is_null() & text.cells.is_not_null()
        name, strays = text.name, text.cells.filter(is_stray)
        words = strays.unique(maintain_order=True).to_list()
        where = f"{listed(words, show=excerpt)} ({self._place(is_stray.arg_true()[0])})"
        cure = f"Correct those cells, or give {option('missing')} for a word that means no value"
        if kind := self.kinds.get(name):
            raise InputError(f"Column {name!r} must hold {kind}s, but has {where}. {cure}.")
        distinct = values.drop_nulls().unique()
        is_scale = all(map(_OPEN_ENDED.fullmatch, words))
        is_measured = seeming == "date" or (distinct != distinct.round()).any()
        many = (_MANY_MEASURES if is_measured else _MANY_INTEGERS) * (2 if is_scale else 1)
        is_few = len(words) <= _FEW_WORDS or _CELLS_PER_SLIP * len(strays) <= values.count()
        if is_few and len(distinct) > max(many, 2 * len(words)):
            raise InputError(
                f"Column {name!r} holds {seeming}s, but also {where}. {cure}, or "
                f"{option('nominal')} or {option('ignore')} for the column."
            )
        if values.count() > len(strays):
            self.request.note(
                f"Column {name!r} was read as categories, since beside {seeming}s it has {where}.",
                warning=not is_scale,
            )

    def check_units(self, text: Stack, kept: Bools) -> None:
        signs = text.holding(numbers.units(text.cells))
        for at in np.flatnonzero(kept & (signs.count(signs.cells.is_not_null()) > 0)).tolist():
            name, found = text.names[at], signs.column(at).drop_nulls().unique().sort().to_list()
            if len(found) > 1:
                raise InputError(
                    f"Column {name!r} mixes the units {listed(found, show=excerpt)}. "
                    f"Convert its numbers to one, or give {option('nominal')} or "
                    f"{option('ignore')} for it."
                )
            self.request.note(f"Column {name!r} was read as numbers in {found[0]}.")

    def refuse_open_mark(self, text: Stack, kept: Bools) -> None:
        for at in np.flatnonzero(kept & (text.matches(numbers.EITHER_MARK) > 0)).tolist():
            column = text.one(at)
            row = column.cells.str.contains(numbers.EITHER_MARK).arg_true()[0]
            raise InputError(
                f"{self._cell(column, row)}, an ambiguous number: its mark may be a decimal or a "
                f"thousands separator. Give {option('decimal')} as '.' or ','."
            )

    def refuse_both_orders(self, text: Named) -> None:
        rows = [
            text.cells.str.contains(sign).arg_true()
            for sign in (dates.DAY_FIRST, dates.MONTH_FIRST)
        ]
        if all(map(len, rows)) and text.cells.str.contains(dates.DATETIME).all():
            raise InputError(
                f"{self._cell(text, rows[0][0])} with the day first, and "
                f"{text.cells[rows[1][0]]!r} with the month first. Write its dates in one order, "
                f"or give {option('nominal')} or {option('ignore')}."
            )

    def refuse_open_order(self, text: Named) -> None:
        for row in dates.open_order_rows(text.cells):
            raise InputError(
                f"{self._cell(text, row)}, an ambiguous date: the day or the month may come "
                f"first. Give {option('day_first', True)} or {option('day_first', False)}."
            )

    def refuse_change(self, text: Named, convention: Convention[Any]) -> None:
        """Refuse a cell that contradicts how the earlier batches of its column were read."""
        way, name = convention.settled.get(text.name), convention.ways.option
        proofs = {} if way is None else convention.ways.proofs(text.cells)
        for other, is_proof in proofs.items():
            if other != way and is_proof.any():
                raise InputError(
                    f"{self._cell(text, is_proof.arg_true()[0])}, which needs "
                    f"{option(name, other)}, but the rows before it were read as with "
                    f"{option(name, way)}. Give the one that holds for the whole file, and correct "
                    "any cell that differs."
                )

    def refuse_infinity(self, columns: Mapping[str, pl.Series]) -> None:
        for name, column in columns.items():
            if column.dtype.is_float() and len(rows := column.is_infinite().arg_true()):
                raise InputError(
                    f"Column {name!r} holds an infinite value in {self._place(rows[0])}. "
                    "Correct it, or leave the cell empty."
                )

    def _cell(self, text: Named, row: int) -> str:
        return f"Column {text.name!r} has {excerpt(text.cells[row])} ({self._place(row)})"

    def _place(self, row: int) -> str:
        return f"{self.row_word} {self.rows[row]} of the {self.whole}"
