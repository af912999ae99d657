"""The stages of a query that read each cell as the model does, or mark its row as unreadable."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from roughkit.errors import InputError
from roughkit.export.conditions import Input, stand_in
from roughkit.export.dialects import Sql
from roughkit.export.syntax import LINE, Branch, Program
from roughkit.table import Column
from roughkit.table.encode import LARGEST_NUMBER
from roughkit.table.spellings import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    Matcher,
    folded,
    marked_numbers,
    tidy,
)

_STAGES = {
    "text": "Each cell as text, without the spaces around it.",
    "form": "Without a currency sign, or with the year first.",
    "zone": "The offset from UTC.",
    "plain": "Without marks between thousands, or with every part of a time.",
    "value": "Each cell's value. A date or time counts microseconds from 1970.",
}
_MARKERS = ("", "?", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A")
"""The common markers of a missing number or date. A rarer one costs its row the answers."""
_MIDNIGHT = "0000-00-00 00:00:00.000000"


class Cells:
    """Reads the inputs of a query, whose table is `t`. `readable` tests that it read them all."""

    def __init__(self, program: Program, sql: Sql) -> None:
        self._program, self._sql = program, sql
        self._stages: dict[str, dict[str, str]] = {stage: {} for stage in _STAGES}
        self._letters = program.name("plain")
        self.readable = "TRUE"

    def read(self, inputs: Mapping[str, Input]) -> dict[str, str]:
        values, tests = {}, []
        for name, (column, compared) in inputs.items():
            if column.kind == "duration":
                raise InputError(f"{name!r} holds durations, which SQL lacks. Use seconds.")
            read = {"nominal": self._category, "number": self._number}.get(column.kind, self._time)
            values[name], test = read(name, column, compared)
            tests.append(test)
        for stage, comment in _STAGES.items():
            self._program.add(stage, comment, self._stages[stage])
        tests += self._sql.provisos(self._cell(n) for n, one in inputs.items() if one.column.utc)
        comment = "A row gets answers only if each cell was read, or is missing."
        every = f"({LINE}  {self._sql.all_of(tests, f'{LINE}  ')}{LINE})"
        self.readable = self._program.add_one("readable", comment, every)
        return values

    def text(self, name: str) -> str:
        return self._sql.trimmed(self._sql.as_iso_text(self._cell(name)))

    def _plain(self, letters: str) -> str:
        table = f"{self._letters} AS (SELECT {self._sql.literal(letters)} AS letters)"
        self._program.constants[:] = [table]
        return f"(SELECT letters FROM {self._letters})"

    def _cell(self, name: str) -> str:
        return f"t.{self._sql.name(name)}"  # bare, SQLite would take an absent column for a string

    def _add(self, stage: str, name: str, expression: str) -> str:
        working = self._program.name(name, "" if stage == "value" else stage)
        self._stages[stage][working] = expression
        return working

    def _category(self, name: str, column: Column, tested: list[Any]) -> tuple[str, str]:
        sql, cell, match = self._sql, self._cell(name), Matcher(column)
        meanings = {text: match(text) for text in _spellings(column, tested)}
        # No database writes a stored date as Python does, so such text must be listed.
        has_dates = any(re.search("[0-9]{2}[-:][0-9]{2}[-:]", str(one)) for one in tested)
        # Spaces around a cell count only where they tell two categories apart.
        has_padded = any(match(text.strip(" ")) != one for text, one in meanings.items())
        text = sql.as_iso_text(cell) if has_dates else sql.as_text(cell)
        text = self._add("text", name, sql.exact(text) if has_padded else sql.trimmed(text))
        missing, other = stand_in("missing", column), stand_in("other", column)
        known, own = dict.fromkeys(map(str, column.categories)), list(map(str, tested))
        as_they_are = [one for one in known if has_padded or one == one.strip(" ")]
        groups: dict[str, list[str]] = {one: [] for one in (*own, other, missing)}

        def value_of(meaning: str | None) -> str:
            return missing if meaning is None else meaning if meaning in groups else other

        for spelling in meanings.keys() - as_they_are:
            listed = spelling if has_padded else spelling.strip(" ")
            groups[value_of(meanings[spelling])].append(listed)
        tests = {value: sql.among(text, sorted(texts)) for value, texts in groups.items()}
        tests[missing] = f"{text} IS NULL OR {tests[missing]}"
        for digit, flag in (("0", "False"), ("1", "True")):  # how SQLite and MySQL store flags
            if match(flag) in known and match(digit) not in known:
                is_flag = f"{text} = '{digit}' AND {sql.is_stored_number(cell)}"
                tests[value_of(match(flag))] += f" OR ({is_flag})"
        branches = [Branch(sql.is_listed(text, as_they_are), text)]
        branches += [Branch(test, sql.result(value)) for value, test in tests.items()]
        if not (has_dates or has_padded):
            branches.append(Branch(self._is_surely_other(text, column, own), sql.result(other)))
        value = self._add("value", name, sql.exact(sql.case(branches)))
        return value, sql.is_missing(value, negated=True)

    def _is_surely_other(self, text: str, column: Column, tested: list[str]) -> str:
        """Test that no folding could make text that is not listed a tested category, or missing."""
        sql, numbers = self._sql, marked_numbers([*map(folded, tested), *column.missing])
        keys = {folded(one).replace(" ", "").replace(".", "") for one in tested}
        if {0, 1}.intersection(numbers) or {"true", "false"} & keys:  # each may store the other
            keys, numbers = keys | {"true", "false", "nan"}, [*numbers, 0.0, 1.0]
        bare = f"REPLACE(REPLACE(LOWER({text}), ' ', ''), '.', '')"
        is_other = sql.among(bare, sorted(keys), negated=True)
        if numbers:
            numbers += [float(f"{one:.15g}") for one in numbers]  # SQLite prints 15 digits
            (is_number, number, _), *_ = sql.number(text, numbers)
            branches = [
                Branch(is_number, sql.among(number, numbers, negated=True)),
                # Numbers to the model that a dialect may not read.
                Branch(sql.matches(text, "[+]#*", "*#.#####*"), "FALSE"),
            ]
            is_other = sql.case(branches, is_other)
        return f"{sql.is_plain(text, self._plain)}{LINE}  AND {is_other}"

    def _number(self, name: str, column: Column, thresholds: list[float]) -> tuple[str, str]:
        sql, cell = self._sql, self._cell(name)
        text = self._add("text", name, sql.number_text(cell))
        digits = self._digits(name, column, text)
        own, marked = [one.strip() for one in column.missing], marked_numbers(column.missing)
        is_missing = sql.among(text, [*_MARKERS, *own])
        number = sql.case(
            [
                *sql.stored_number(cell, text),
                Branch(sql.among(text, own), "NULL"),
                *sql.number(digits, [*thresholds, *marked]),
            ]
        )
        for marker in marked:
            number = f"NULLIF({number}, {sql.literal(marker)})"
        if marked:
            is_missing = f"{is_missing} OR {text} IS NOT NULL AND ({sql.is_number(digits)}) IS TRUE"
        value = self._add("value", name, number)
        return value, f"COALESCE(ABS({value}) <= {sql.literal(LARGEST_NUMBER)}, {is_missing}, TRUE)"

    def _digits(self, name: str, column: Column, text: str) -> str:
        """Undo what training showed of a currency sign, thousands marks and a decimal comma."""
        sql, branches = self._sql, []
        point, group = (",", ".") if column.decimal == "," else (".", ",")
        if column.formatted:
            signed = [sql.among(f"SUBSTR({text}, 1, 1)", "$€£"), f"SUBSTR({text}, 2, 1) <> '+'"]
            unsigned = Branch(sql.all_of([*signed, *sql.is_whole(text)]), f"SUBSTR({text}, 2)")
            text = self._add("form", name, sql.case([unsigned], text))
        if column.formatted and column.decimal:
            bare = f"REPLACE(REPLACE({text}, '{group}', ''), ',', '.')"
            branches.append(Branch(sql.is_grouped(text, group, point), bare))
        if point == ",":
            branches.insert(0, Branch(sql.is_stored_number(self._cell(name)), text))
            branches.append(Branch(f"{text} NOT LIKE '%.%'", f"REPLACE({text}, ',', '.')"))
        otherwise = text if point == "." else None
        return self._add("plain", name, sql.case(branches, otherwise)) if branches else text

    def _time(self, name: str, column: Column, thresholds: list[float]) -> tuple[str, str]:
        sql = self._sql
        iso = text = self._add("text", name, self.text(name))
        if column.kind == "time":
            iso = self._add("form", name, sql.joined("'1970-01-01 '", f"NULLIF({text}, '')"))
        elif column.day_first is not None:
            iso = self._add("form", name, _year_first(sql, text, day_first=column.day_first))
        local, length, ahead = iso, f"LENGTH({iso})", ""
        if column.utc:
            zone = self._add("zone", name, _zone(sql, iso))
            length, ahead = f"({length} - LENGTH({zone}))", f"{LINE}  - {_offset(sql, zone)}"
            local = f"SUBSTR({iso}, 1, {length})"
        local = f"REPLACE({local}, 'T', ' ')"
        is_whole = sql.all_of([f"({length} IN (10, 16, 19) OR {length} > 20)", *sql.is_whole(text)])
        filled = sql.joined(local, f"SUBSTR('{_MIDNIGHT}', {length} + 1)")
        full = self._add("plain", name, sql.case([Branch(is_whole, filled)]))
        seconds, millionths = sql.seconds(f"SUBSTR({full}, 1, 19)"), f"SUBSTR({full}, 21)"
        total = f"{LINE}  1000000 * ({seconds}{ahead}) + {sql.as_double(millionths)}"
        own = [one.strip() for one in column.missing]
        # A marker such as 1900-01-01 marks text and no stored date, so it is left unread.
        dated = [one for one in own if re.match("[0-9]+[-:/.][0-9]+[-:/.]", one)]
        branches = [Branch(sql.among(text, dated), "NULL"), Branch(_exists(sql, full), total)]
        value = self._add("value", name, sql.case(branches))
        is_missing = sql.among(text, [*_MARKERS, *(one for one in own if one not in dated)])
        return value, f"({value} IS NOT NULL OR {text} IS NULL OR {is_missing})"


def _spellings(column: Column, tested: list[Any]) -> list[str]:
    """Return the texts to list: those seen, the markers, and the likely cases of a category."""
    own = [str(category) for category in column.categories]
    # Any other category may pass for unseen, in any case, but for those that the guard declines.
    unsure = [one for one in own if not one.isascii() or one.lower() in ("true", "false")]
    cased = (
        form
        for word in map(tidy, [*map(str, tested), *unsure])
        for form in (word, word.upper(), word.lower(), word.title(), word.capitalize())
    )
    match, markers = Matcher(column), {*MISSING, *map(str.strip, column.missing)}
    markers |= {one for one in MISSING_AMONG_NUMBERS if match(one) is None}
    whole = (f"{one}.0" for one in (*own, *sorted(markers)) if re.fullmatch("-?[0-9]+", str(one)))
    return [*own, *(other for other, _ in column.spellings), *cased, *whole, *sorted(markers)]


def _year_first(sql: Sql, text: str, *, day_first: bool) -> str:
    """Return the text with a day such as 1/2/2021 as YYYY-MM-DD."""

    def two_digits(start: int, length: int) -> list[str]:
        return ["'-'" if length == 2 else "'-0'", f"SUBSTR({text}, {start}, {length})"]

    branches = []
    for first, second in product((2, 1), repeat=2):
        shapes = (f"{'#' * first}{mark}{'#' * second}{mark}####*" for mark in "/.-")
        one, other = two_digits(1, first), two_digits(first + 2, second)
        year = first + second + 3
        parts = [f"SUBSTR({text}, {year}, 4)", *(other + one if day_first else one + other)]
        reordered = sql.joined(*parts, f"SUBSTR({text}, {year + 4})")
        branches.append(Branch(sql.matches(text, *shapes), f"{LINE}  {reordered}"))
    return sql.case(branches, text)


def _zone(sql: Sql, iso: str) -> str:
    shapes = {"Z": 1, "[+-][01]#:[0-5]#": 6, "[+-][01]#[0-5]#": 5, "[+-][01]#": 3}
    branches = [
        Branch(sql.matches(iso, f"*:*#{shape}"), f"SUBSTR({iso}, LENGTH({iso}) - {length - 1})")
        for shape, length in shapes.items()
    ]
    return sql.case(branches, "''")


def _offset(sql: Sql, zone: str) -> str:
    """Return the seconds by which a zone such as -03:30 is ahead of UTC."""
    digits = sql.joined(f"REPLACE({zone}, ':', '')", "'00'")
    hours, minutes = (sql.as_double(f"SUBSTR({digits}, {start}, 2)") for start in (2, 4))
    sign = sql.case([Branch(f"{zone} LIKE '-%'", "-60")], "60")
    return sql.case([Branch(f"LENGTH({zone}) > 1", f"{sign} * (60 * {hours} + {minutes})")], "0")


def _exists(sql: Sql, full: str) -> str:
    """Test that text is YYYY-MM-DD HH:MM:SS.FFFFFF, and that the calendar has it."""
    year, month, day = (f"SUBSTR({full}, {at})" for at in ("1, 4", "6, 2", "9, 2"))
    leap_years = ("??0[48]", "??[2468][048]", "??[13579][26]", "[02468][048]00", "[13579][26]00")
    lengths = [
        Branch(f"{month} IN ('04', '06', '09', '11')", "'30'"),
        Branch(f"{month} <> '02'", "'31'"),
        Branch(sql.matches(year, *leap_years), "'29'"),
    ]
    tests = [
        sql.matches(full, "[1-9]###-##-## ##:[0-5]#:[0-5]#.######"),
        f"{month} BETWEEN '01' AND '12' AND SUBSTR({full}, 12, 2) < '24'",
        f"{day} BETWEEN '01' AND {sql.case(lengths, sql.literal('28'))}",
    ]
    return sql.all_of(tests, f"{LINE}  ")
