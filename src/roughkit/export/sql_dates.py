"""Dates and times in a query, read from their text: SQLite has no type for them."""

import string
from itertools import product

from roughkit.export import sql_syntax as sql
from roughkit.export.sql_syntax import LINE, Columns
from roughkit.table import Column

_DAYS_BEFORE_1970 = 719_469  # by the count of days in `microseconds`


def year_first(text: str, column: Column) -> str:
    """Return the text with its day, if that is in digits, as YYYY-MM-DD."""
    if column.kind == "time":
        has_zone = sql.matches(text, "*[+Z-]*")
        return sql.case([(f"NOT {has_zone} AND {text} <> ''", f"'1970-01-01 ' || {text}")])
    branches = []
    for first, second in product((2, 1), repeat=2) if column.day_first is not None else ():
        shapes = (f"{'#' * first}{mark}{'#' * second}{mark}####*" for mark in "/.-")
        one, other = _two_digits(text, 1, first), _two_digits(text, first + 2, second)
        day, month = (one, other) if column.day_first else (other, one)
        year, rest = f"SUBSTR({text}, {first + second + 3}, 4)", first + second + 7
        reordered = f"{year} || '-' || {month} || '-' || {day} || SUBSTR({text}, {rest})"
        branches.append((sql.matches(text, *shapes), reordered))
    return sql.case(branches, text, LINE)


def _two_digits(text: str, start: int, length: int) -> str:
    return ("'0' || " if length == 1 else "") + f"SUBSTR({text}, {start}, {length})"


def parts(iso: str) -> Columns:
    """Split ISO 8601 text into its day, its time to the second, the digits after that, and zone."""
    has_seconds, has_fraction = (sql.matches(f"SUBSTR({iso}, 17)", one) for one in (":*", ":##.#*"))
    after_digits = f"LTRIM(SUBSTR({iso}, 21), '{string.digits}')"
    clocks = [
        (f"SUBSTR({iso}, 11) = ''", "' 00:00:00'"),
        (has_seconds, f"SUBSTR({iso}, 11, 9)"),
    ]
    fraction = f"SUBSTR({iso}, 21, LENGTH({iso}) - 20 - LENGTH({after_digits}))"
    zones = [(has_fraction, after_digits), (has_seconds, f"SUBSTR({iso}, 20)")]
    return {
        "day": f"SUBSTR({iso}, 1, 10)",
        "clock": sql.case(clocks, f"SUBSTR({iso}, 11, 6) || ':00'", LINE),
        "fraction": sql.case([(has_fraction, fraction)], "''", LINE),
        "zone": sql.case(zones, f"SUBSTR({iso}, 17)", LINE),
    }


def microseconds(day: str, clock: str, fraction: str, zone: str) -> str:
    """Return the microseconds since 1970 in UTC, or NULL if the parts make no instant."""

    def number(text: str, start: int, length: int = 2) -> str:
        return sql.as_integer(f"SUBSTR({text}, {start}, {length})")

    year, month, date = number(day, 1, 4), number(day, 6), number(day, 9)
    hour, minute, second = (number(clock, start) for start in (2, 5, 8))
    offsets = ("[+-][01]#", "[+-][01]#:[0-5]#", "[+-][01]#[0-5]#")
    is_shaped = (
        f"{sql.matches(day, '[1-9]###-##-##', '[1-9]###/##/##')} "
        f"AND {sql.matches(clock, '[ T]##:[0-5]#:[0-5]#')} AND LENGTH({fraction}) <= 9 "
        f"AND ({zone} IN ('', 'Z') OR {sql.matches(zone, *offsets)})"
    )
    is_leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    lengths = [(f"{month} IN (4, 6, 9, 11)", "30"), (f"{month} <> 2", "31"), (is_leap, "29")]
    exists = (
        f"{month} BETWEEN 1 AND 12 AND {date} BETWEEN 1 AND {sql.case(lengths, '28')} "
        f"AND {hour} < 24"
    )
    # Years that begin in March put the leap day last.
    years = f"({year} - {sql.case([(f'{month} < 3', '1')], '0')})"
    leaps = f"{sql.quotient(years, 4)} - {sql.quotient(years, 100)} + {sql.quotient(years, 400)}"
    months = sql.quotient(f"(153 * (({month} + 9) % 12) + 2)", 5)
    days = f"365 * {years} + {leaps}{LINE}+ {months} + {date} - {_DAYS_BEFORE_1970}"
    # With its sign, +0530 is 530.
    hhmm = number(f"REPLACE({zone}, ':', '') || '00'", 1, 5)
    ahead = sql.case([(f"LENGTH({zone}) > 1", f"{hhmm} - 40 * {sql.quotient(hhmm, 100)}")], "0")
    seconds = f"((({days}) * 24 + {hour}) * 60 + {minute}{LINE}- {ahead}) * 60 + {second}"
    millionths = number(f"{fraction} || '000000'", 1, 6)
    total = sql.as_double(f"{sql.as_integer(seconds)} * 1000000 + {millionths}")
    return sql.case([(is_shaped, sql.case([(exists, total)], gap=LINE))], gap=LINE)
