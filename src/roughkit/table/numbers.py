"""Numbers as people write them: with grouped thousands, a decimal comma, a currency or percent."""

import re

import polars as pl

_UNIT = r"(?:[A-Z]{0,2}\p{Sc}|%|USD|EUR|GBP|CHF|PLN|zł|kr\.?)"
_GAP = r"[ '’\u00a0\u202f\u2009]"
_ZERO = r"\p{Sc}\s*-|-\s*\p{Sc}"  # in Excel's accounting format


def _body(point: str, group: str) -> str:
    thousands = rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)"
    lakhs = rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{thousands}" + (f"|{lakhs})" if group == "," else ")")
    return rf"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"


def _number(body: str) -> str:
    amount = rf"(?:{_UNIT}\s*[-−]?)?{body}(?:\s*{_UNIT})?"
    return rf"^\s*(?:[-+−]?{amount}|(?:{_UNIT}\s*)?\({amount}\)|{amount}-|{_ZERO})\s*$"


WITH_MARK = {".": _number(_body(r"\.", ",")), ",": _number(_body(",", r"\."))}
"""For each decimal mark, the pattern of a number that is written with it."""
NUMBER = "|".join(WITH_MARK.values())
EITHER_MARK = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
"""Like 1,234: a thousand times larger by one reading than by the other."""
CODE = r"^(?:0[0-9]+|-?(?:9[2-9][0-9]{17}|[0-9]{20,}))$"
"""Digits that would not survive as a number: with a leading zero, or too many for 64 bits."""


def bare(text: pl.Series, mark: str | None) -> tuple[pl.Series, pl.Series]:
    """Return the cells with a decimal point, and the values of those that need nothing more."""
    if mark == ",":
        has_point = text.str.contains(".", literal=True)
        text = text.set(has_point, None) if has_point.any() else text
        text = text.str.replace(",", ".", literal=True)
    return text, text.cast(pl.Float64, strict=False)


def plain_digits(text: pl.Series, mark: str) -> pl.Series:
    """Respell the numbers that use a decimal mark so that they can be cast; the rest is null."""
    cell = pl.first()
    # A lone digit in brackets or before a minus is an item's number or a grade.
    is_number = cell.str.contains(WITH_MARK[mark]) & ~cell.str.contains(r"^\([0-9]\)$|^[0-9]-$")
    digits = cell.str.replace_all(rf"{_UNIT}|^[-+]|-$|[^-+0-9eE{mark}]", "").str.strip_chars_start(
        "-"
    )
    digits = digits.str.replace(",", ".", literal=True) if mark == "," else digits
    is_negative = cell.str.contains(r"^[^0-9]*[-−(]|-$")
    signed = pl.when(is_negative).then("-" + digits).otherwise(digits)
    signed = pl.when(digits == "").then(pl.lit("0")).otherwise(signed)
    return text.to_frame().select(pl.when(is_number).then(signed).alias("")).to_series()


def digits_by_either(text: pl.Series, mark: str, *, only: bool = False) -> pl.Series:
    """Like `plain_digits`, but a cell that just the other mark can read is clear, unless `only`."""
    digits = plain_digits(text, mark)
    if digits.null_count() > text.null_count() and not only:
        digits = digits.fill_null(plain_digits(text, "," if mark == "." else "."))
    if digits.null_count() > text.null_count():
        digits = digits.fill_null(text.set(~text.str.contains("(?i)^[-+]?inf(inity)?$"), None))
    return digits


def without_point(text: pl.Series) -> pl.Series:
    """Respell 1.125 as 1125e-3, which is the same number whatever the decimal mark."""
    pattern = re.compile(r"(-?[0-9]+)\.([0-9]+)(?:[eE](.+))?")
    cells = [
        f"{found[1]}{found[2]}e{int(found[3] or 0) - len(found[2])}"
        if (found := pattern.fullmatch(cell))
        else cell
        for cell in text.to_list()
    ]
    return pl.Series(cells, dtype=pl.String)


def units(text: pl.Series) -> pl.Series:
    """Return the currency or percent sign of each cell, or null."""
    return text.str.extract(_UNIT, 0)
