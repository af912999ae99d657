"""Dates and times of day as people write them."""

import re
from collections.abc import Iterator

import polars as pl

_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_SHORT, _YEAR = "[0-9]{1,2}", "[0-9]{4}|[0-9]{2}"
_TIME = (
    rf"{_SHORT}:[0-9]{{2}}(:[0-9]{{2}}(?:\.[0-9]+)?)?( ?[AaPp][Mm])?"
    r"( ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?))?"
)
# In each pattern of a day, the groups are the two marks between its parts, and the year.
_DAYS = {
    "{year}{0}%m{1}%d": rf"[0-9]{{4}}([-/.]){_SHORT}([-/.]){_SHORT}()",
    "{first}{0}{second}{1}{year}": rf"{_SHORT}([-/]|\. ?){_SHORT}([-/]|\. ?)({_YEAR})",
    "%d{0}%B{1}{year}": rf"{_SHORT}(\.? |[-/]|){_MONTH}([.,]? |[-/]|)({_YEAR})",
    "%B{0}%d{1}{year}": rf"{_MONTH}(\.? |[-/]){_SHORT}(,? |[-/])({_YEAR})",
}
_MONTH_OF_YEAR = rf"{_MONTH}([.,]? |[-/])[0-9]{{4}}"  # stands for its first day
_BEFORE_TIME = "T|,? +"
_VERSION = rf"^\s*(?:[0-9]\.{_SHORT}|{_SHORT}\.[0-9])\.[0-9]{{2}}\s*$"
_MOST_SPELLINGS = 25  # formats tried on a column; each costs a pass, and later ones are strays
FIRST_SHORT_YEAR = 1950  # tables hold more past dates than future ones

_DAY = "|".join(_DAYS.values())
DATETIME = rf"^\s*(?:(?:{_DAY})(?:(?:{_BEFORE_TIME})(?:{_TIME}))?|{_MONTH_OF_YEAR}|{_TIME})\s*$"
_PAST_TWELVE, _UP_TO_TWELVE, _MARK = (
    "(?:1[3-9]|2[0-9]|3[01])",
    "(?:0?[1-9]|1[0-2])",
    r"(?:[-/]|\. ?)",
)
ORDER_MATTERS = rf"^\s*{_SHORT}[-/.]"
DAY_FIRST = rf"^\s*{_PAST_TWELVE}{_MARK}{_UP_TO_TWELVE}{_MARK}(?:{_YEAR})(?:[^0-9]|$)"
MONTH_FIRST = rf"^\s*{_UP_TO_TWELVE}{_MARK}{_PAST_TWELVE}{_MARK}(?:{_YEAR})(?:[^0-9]|$)"
EITHER_FIRST = rf"^\s*{_UP_TO_TWELVE}{_MARK}{_UP_TO_TWELVE}{_MARK}(?:{_YEAR})(?:[^0-9]|$)"


def open_order_rows(text: pl.Series) -> Iterator[int]:
    """Yield the rows whose date depends on whether the day or the month comes first."""
    for row in text.str.contains(EITHER_FIRST).arg_true():
        first, second = map(int, re.findall(r"\d+", text[row])[:2])
        if first != second:
            yield row


def usual_order(text: pl.Series) -> bool | None:
    """With points between the parts, the day comes first in every country."""
    return None if text.str.contains(r"^[0-9]+[-/]").any() else True


def parse_datetimes(text: pl.Series, *, day_first: bool) -> pl.Series:
    """Return a column of dates, datetimes or times, with null for each cell that is none.

    The first cell that is still unread shows a format, which is then tried on all the others.
    """
    result, unread, tried = None, text, set()
    for _ in range(_MOST_SPELLINGS):
        example = unread.drop_nulls().first()
        if example is None:
            break
        format = _format_of(str(example), day_first)
        if format is None or format in tried:
            is_left = (unread != example) & unread.str.contains(DATETIME)
            unread = unread.set(~is_left.fill_null(False), None)
            continue
        tried.add(format)
        parsed = _parsed(unread, format)
        unread = unread.set(parsed.is_not_null(), None)
        if parsed.count():
            result = parsed if result is None else _merged(result, parsed)
    return pl.Series(dtype=pl.Date).extend_constant(None, len(text)) if result is None else result


def _format_of(cell: str, day_first: bool) -> str | None:
    if re.match(_VERSION, cell):
        return None
    if re.fullmatch(_TIME, cell):
        return None if "+" in cell or "-" in cell else _time_format(cell)
    if found := re.fullmatch(_MONTH_OF_YEAR, cell):
        return f"%B{found[1]}%Y"
    first, second = ("%d", "%m") if day_first else ("%m", "%d")
    for template, pattern in _DAYS.items():
        if found := re.fullmatch(rf"{pattern}(?:({_BEFORE_TIME})({_TIME}))?", cell):
            year = "%y" if len(found[3]) == 2 else "%Y"
            day = template.format(found[1], found[2], year=year, first=first, second=second)
            return day + found[4] + _time_format(found[5]) if found[5] else day
    return None


def _time_format(time: str) -> str:
    found = re.fullmatch(_TIME, time)
    seconds, half, zone = found.groups() if found else (None, None, None)
    format = ("%I" if half else "%H") + ":%M" + (":%S%.f" if seconds else "")
    return format + re.sub(r"\S+", "%p", half or "") + re.sub(r"\S+", "%#z", zone or "")


def _parsed(text: pl.Series, format: str) -> pl.Series:
    if "%B" in format and "%d" not in format:
        text, format = "1 " + text, f"%d {format}"
    if "%d" not in format:
        return text.str.to_time(format, strict=False, cache=False)
    if "%M" in format:
        parsed = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    else:
        parsed = text.str.to_date(format, strict=False, cache=False)
    if "%y" in format:
        return parsed.dt.offset_by("-100y").zip_with(
            parsed.dt.year() >= FIRST_SHORT_YEAR + 100, parsed
        )
    # %Y also takes two digits, and would read 1/2/24 as the year 24.
    return parsed.set(parsed.dt.year() < 1000, None) if "%Y" in format else parsed


def _merged(known: pl.Series, more: pl.Series) -> pl.Series:
    if known.dtype != more.dtype:
        if pl.Time in (known.dtype, more.dtype):
            return known
        zone = "UTC" if pl.Datetime("us", "UTC") in (known.dtype, more.dtype) else None
        known, more = known.cast(pl.Datetime("us", zone)), more.cast(pl.Datetime("us", zone))
    return known.zip_with(known.is_not_null(), more)
