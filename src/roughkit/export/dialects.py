"""All that depends on the database. `Sql` itself is what SQLite and DuckDB read alike."""

import json
import math
import re
import string
import textwrap
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from roughkit.errors import InputError
from roughkit.export.syntax import LINE, Branch, Intervals, Syntax, indented
from roughkit.table.units import format_value

_CONTROL_CODE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")  # tabs and line feeds are harmless
_NUMBER = "[-+]?[0-9]{0,50}[.]?[0-9]{1,50}([eE][-+]?1?[0-9]{1,2})?"  # which no cast overflows on
_PLAIN_RANGES = " -~à-ÿ一-龥가-힣"
"""Characters that the model folds as LOWER does in every database, or leaves as they are."""
_FEW_TERMS = 6


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _is_hard(number: float) -> bool:
    """Tell whether a decimal lies almost halfway between two doubles, where SQLite may err."""
    return abs(Fraction(format_value(number)) - Fraction(number)) > 0.499 * math.ulp(number)


class Sql(Syntax):
    title = "SQLite or DuckDB"
    QUOTE, DOUBLE, TEXT = '"', "DOUBLE", "VARCHAR"
    # As TYPEOF names them: SQLite's in lower case, for each cell, and DuckDB's in capitals.
    NUMBER_TYPES: Sequence[str] = ("integer", "real", "DOUBLE", "BIGINT", "INTEGER", "BOOLEAN")
    FENCE = "LIMIT 1000000000000 OFFSET 0"
    """Ends a stage, or the database would work a column out again at every mention."""
    most_columns = 2000
    ignores_case = True
    hides_working_columns = False

    def name(self, text: str) -> str:
        if not text or _CONTROL_CODE.search(text):
            raise InputError(f"SQL cannot spell the name {text!r}. Rename it.")
        return self.QUOTE + text.replace(self.QUOTE, 2 * self.QUOTE) + self.QUOTE

    def literal(self, value: object) -> str:
        if value is None or isinstance(value, int):
            return "NULL" if value is None else str(value).upper()
        if isinstance(value, float):
            text = format_value(value)
            # Digits without an exponent are a decimal, which is exact only while short.
            return text if len(text) < 15 and not _is_hard(value) else self.double(value)
        if "\0" in str(value):
            raise InputError(f"{value!r} holds a NUL character, which SQL cannot spell.")
        return self.string(str(value))

    def double(self, number: float) -> str:
        text = f"{number:.17e}" if _is_hard(number) else format_value(number)
        return text if "e" in text else f"{text}e0"

    def string(self, text: str) -> str:
        # SQLite has only CHAR and DuckDB only CHR, but both read JSON's escapes.
        return _quoted(text) if text.isprintable() else f"({_quoted(json.dumps(text))} ->> '$')"

    def among(self, expression: str, values: Iterable[object], *, negated: bool = False) -> str:
        listed = list(dict.fromkeys(map(self.literal, values)))
        if len(listed) < 2:
            op = "<>" if negated else "="
            return f"{expression} {op} {listed[0]}" if listed else self.literal(negated)
        return f"{expression} {'NOT ' * negated}IN ({', '.join(listed)})"

    def is_listed(self, text: str, categories: Sequence[str]) -> str:
        """Test for a column's categories, which nearly every row has to pass."""
        return self.among(text, categories)

    def is_missing(self, number: str, *, negated: bool = False) -> str:
        return f"{number} IS {'NOT ' * negated}NULL"

    def case(self, branches: Iterable[Branch], otherwise: str | None = None) -> str:
        branches = [one for one in branches if one.test != "FALSE"]
        lines = [self.noted(f"WHEN {test} THEN {result}", note) for test, result, note in branches]
        end = "END" if otherwise is None else f"ELSE {otherwise} END"
        if len(lines) > 1 or any(one.note for one in branches):
            return indented(LINE.join(["CASE", *lines, end]))
        return f"CASE {lines[0]} {end}" if lines else otherwise or "NULL"

    def call(self, function: str, *arguments: str) -> str:
        if function == "greatest":
            return self.greatest(arguments) if len(arguments) > 1 else arguments[0]
        return f"{function.upper()}({', '.join(arguments)})"

    def greatest(self, terms: Sequence[str]) -> str:
        if len(terms) > _FEW_TERMS:
            rows = indented(LINE + f",{LINE}".join(f"({term})" for term in terms))
            return f"(WITH terms (term) AS (VALUES{rows}) SELECT MAX(term) FROM terms)"
        branches = [
            Branch(self.all_of([f"{term} >= {later}" for later in terms[at + 1 :]]), term)
            for at, term in enumerate(terms[:-1])
        ]
        return self.case(branches, terms[-1])

    def as_double(self, number: str) -> str:
        return f"CAST({number} AS {self.DOUBLE})"

    def nearest(self, intervals: Intervals, distance: str) -> str:
        distances = f"SELECT place, label, ({distance}) AS distance FROM {intervals.name}"
        return f"(SELECT label FROM ({distances}) AS d ORDER BY distance, place LIMIT 1)"

    def constants(self, rows: Iterable[Sequence[str]]) -> str:
        return f"VALUES{LINE}" + f",{LINE}".join(f"({', '.join(row)})" for row in rows)

    def labels(self, classes: list[object]) -> Sequence[object]:
        is_long = any(isinstance(one, int) and abs(one) >= 2**63 for one in classes)
        return list(map(str, classes)) if is_long else classes

    def own_columns(self, rows: str, row: str, working: list[str]) -> tuple[str, str]:
        """Return what the first stage reads, and what stands for the table in the result."""
        return rows, "t.*"

    def as_text(self, cell: str) -> str:
        return self.exact(f"CAST({cell} AS {self.TEXT})")

    def as_iso_text(self, cell: str) -> str:
        """Return a cell as text, and a stored date or time in ISO 8601."""
        return self.as_text(cell)

    def exact(self, text: str) -> str:
        """Return text that compares byte by byte, whatever the collation."""
        return f'{text} COLLATE "binary"'

    def trimmed(self, text: str) -> str:
        return f"TRIM({text}, ' ')"

    def joined(self, *texts: str) -> str:
        return " || ".join(texts)

    def matches(self, text: str, *patterns: str) -> str:
        """Test for any of the patterns, which have `*`, `?`, `[...]`, and `#` for a digit."""
        tests = [f"{text} GLOB '{pattern.replace('#', '[0-9]')}'" for pattern in patterns]
        return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"

    def is_whole(self, text: str) -> list[str]:
        """Return the tests that text functions see all of it. SQLite's stop at a NUL."""
        return [f"SUBSTR({text}, 1) = {text}"]

    def is_plain(self, text: str, constant: Callable[[str], str]) -> str:
        """Test that LOWER folds the text as the model does. `constant` states a long text once."""
        accented = "".join(map(chr, range(ord("à"), ord("ÿ") + 1)))
        letters = f"{string.ascii_letters}{string.digits}{string.punctuation} {accented}"
        return f"LTRIM({text}, {constant(letters)}) = ''"

    def is_stored_number(self, cell: str) -> str:
        is_decimal = f"SUBSTR(TYPEOF({cell}), 1, 5) IN ('FLOAT', 'DECIM')"
        return f"({self.among(f'TYPEOF({cell})', self.NUMBER_TYPES)} OR {is_decimal})"

    def number_text(self, cell: str) -> str:
        """Return the text that `number` needs. By its digits, a FLOAT's 7.55 stays 7.55."""
        needs_text = self.among(f"TYPEOF({cell})", self.NUMBER_TYPES, negated=True)
        return self.case([Branch(needs_text, self.trimmed(self.as_text(cell)))])

    def stored_number(self, cell: str, text: str) -> list[Branch]:
        """Return the branch for a number whose text `number_text` spared."""
        return [Branch(f"{text} IS NULL", f"NULLIF({self.as_double(cell)}, 'NaN')")]

    def is_number(self, text: str) -> str:
        return f"JSON_VALID({text}) AND LTRIM({text}, '0123456789+-.eE') = ''"

    def number(self, text: str, thresholds: Iterable[float]) -> list[Branch]:
        """Return the branches that read text such as -1.5e3, on the right side of `thresholds`."""
        parsed = self.as_double(text)
        if any(map(_is_hard, thresholds)):  # a division of whole numbers rounds rightly
            whole = self.as_double(f"REPLACE({text}, '.', '')")
            scale = self.as_double(f"'1e' || (LENGTH({text}) - INSTR({text}, '.'))")
            is_short = f"LTRIM({text}, '0123456789-') GLOB '.*' AND LENGTH({text}) <= 16"
            is_short += f" AND NOT {text} GLOB '*[eE]*'"
            parsed = self.case([Branch(is_short, f"{whole} / {scale}")], parsed)
        return [Branch(self.is_number(text), parsed)]

    def is_grouped(self, text: str, group: str, point: str) -> str:
        """Test that the marks in a number stand between its thousands."""
        too_short = [f"*{group}{'?' * n}[{group}{point}]*" for n in range(3)]
        astray = [f"*[{point}eE]*{group}*", f"*####{group}*", f"*{group}####*", f"*{group}*[eE]*"]
        is_astray = self.matches(f"({text} || '{point}')", *too_short, *astray)
        return f"{self.matches(text, '[1-9]*', '-[1-9]*')}{LINE}  AND NOT {is_astray}"

    def seconds(self, iso: str) -> str:
        """Return the seconds from 1970 to a valid YYYY-MM-DD HH:MM:SS."""
        year, month, day, hour, minute, second = (
            self.as_double(f"SUBSTR({iso}, {start}, {length})")
            for start, length in ((1, 4), (6, 2), (9, 2), (12, 2), (15, 2), (18, 2))
        )
        years = f"({year} + FLOOR(({month} - 3) / 12))"  # begun in March, they end on leap days
        days = (
            f"FLOOR(365.25 * {years}){LINE}- FLOOR({years} / 100){LINE}+ FLOOR({years} / 400)"
            f"{LINE}+ FLOOR(30.6 * (({month} + 9) % 12) + 0.5) + {day} - 719469"
        )
        return indented(f"(86400 * ({days}){LINE}+ 3600 * {hour} + 60 * {minute} + {second})")

    def provisos(self, instants: Iterable[str]) -> list[str]:
        """Return what must hold of the session. `instants` are the cells that have a time zone."""
        return []


class Sqlite(Sql):
    title = "SQLite"
    DOUBLE, TEXT, NUMBER_TYPES, FENCE = "REAL", "TEXT", ("integer", "real"), "LIMIT -1 OFFSET 0"

    def is_stored_number(self, cell: str) -> str:
        return self.among(f"TYPEOF({cell})", self.NUMBER_TYPES)

    def stored_number(self, cell: str, text: str) -> list[Branch]:
        return [Branch(f"{text} IS NULL", self.as_double(cell))]

    def is_number(self, text: str) -> str:
        # The comparison converts the text only if all of it is a number.
        return self.all_of([f"{self.as_double(text)} = {text}", *self.is_whole(text)])

    def seconds(self, iso: str) -> str:
        return f"STRFTIME('%s', {iso})"


class _WithPatterns(Sql):
    """A database that has regular expressions and GREATEST."""

    def fits(self, text: str, pattern: str) -> str:
        """Test that all of the text fits a regular expression."""
        raise NotImplementedError

    def greatest(self, terms: Sequence[str]) -> str:
        return "GREATEST(" + indented(LINE + f",{LINE}".join(terms)) + ")"

    def matches(self, text: str, *patterns: str) -> str:
        def translated(found: re.Match[str]) -> str:
            if found[0][0] == "#":
                return "[0-9]" + (f"{{{len(found[0])}}}" if len(found[0]) > 1 else "")
            return {"*": ".*", "?": ".", ".": "[.]"}.get(found[0], found[0])

        own = (re.sub(r"\[.*?\]|#+|.", translated, pattern) for pattern in patterns)
        return self.fits(text, "|".join(own))

    def is_whole(self, text: str) -> list[str]:
        return []

    def is_plain(self, text: str, constant: Callable[[str], str]) -> str:
        return self.fits(text, f"[{_PLAIN_RANGES}]*")

    def is_number(self, text: str) -> str:
        return self.fits(text, _NUMBER)

    def number(self, text: str, thresholds: Iterable[float]) -> list[Branch]:
        return super().number(text, ())

    def is_grouped(self, text: str, group: str, point: str) -> str:
        return self.fits(text, f"-?[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+([{point}][0-9]+)?")


class DuckDb(_WithPatterns):
    title = "DuckDB"
    NUMBER_TYPES, FENCE = ("DOUBLE", "BIGINT", "INTEGER", "BOOLEAN"), ""
    most_columns = 100_000
    hides_working_columns = True

    def own_columns(self, rows: str, row: str, working: list[str]) -> tuple[str, str]:
        return rows, LINE.join(textwrap.wrap(f"t.* EXCLUDE ({', '.join(working)})", 90))

    def among(self, expression: str, values: Iterable[object], *, negated: bool = False) -> str:
        listed = list(dict.fromkeys(values))
        if len(listed) < _FEW_TERMS or not isinstance(listed[0], str):
            return super().among(expression, listed, negated=negated)
        # A long list in round brackets becomes a join, which even the rows that skip it pay for.
        return f"{expression} {'NOT ' * negated}IN [{', '.join(map(self.literal, listed))}]"

    def is_listed(self, text: str, categories: Sequence[str]) -> str:
        if len(categories) < 3 or not "".join(categories).isprintable():
            return self.among(text, categories)
        return f"TRY_CAST({text} AS ENUM({', '.join(map(_quoted, categories))})) IS NOT NULL"

    def trimmed(self, text: str) -> str:
        is_padded = f"{text} LIKE ' %' OR {text} LIKE '% '"  # far quicker than TRIM itself
        return self.case([Branch(is_padded, super().trimmed(text))], text)

    def fits(self, text: str, pattern: str) -> str:
        return f"{text} SIMILAR TO '{pattern}'"

    def seconds(self, iso: str) -> str:
        return f"EPOCH(CAST({iso} AS TIMESTAMP))"


class _Server(_WithPatterns):
    """A database that checks types before it runs a query, so numbers too are read from text."""

    def trimmed(self, text: str) -> str:
        return f"TRIM({text})"

    def number_text(self, cell: str) -> str:
        return self.trimmed(self.as_text(cell))

    def stored_number(self, cell: str, text: str) -> list[Branch]:
        return []


class Postgres(_Server):
    title = "PostgreSQL"
    DOUBLE, TEXT, FENCE = "FLOAT8", "TEXT", "OFFSET 0"
    most_columns = 1664
    ignores_case = False
    hides_working_columns = True

    def name(self, text: str) -> str:
        if len(text.encode(errors="replace")) > 63:
            raise InputError(f"The name {text!r} is past PostgreSQL's limit of 63 bytes.")
        return super().name(text)

    def string(self, text: str) -> str:
        if text.isprintable() and "\\" not in text:
            return _quoted(text)
        # In this form a backslash means the same under any standard_conforming_strings.
        escaped = (c if c.isprintable() and c != "\\" else f"\\U{ord(c):08x}" for c in text)
        return "E" + _quoted("".join(escaped))

    def constants(self, rows: Iterable[Sequence[str]]) -> str:
        doubles = ([f"{one}::FLOAT8" if "e" in one else one for one in row] for row in rows)
        return super().constants(doubles)

    def own_columns(self, rows: str, row: str, working: list[str]) -> tuple[str, str]:
        return f"(SELECT {row}, * FROM {rows} AS {row})", f"(t.{row}).*"

    def as_iso_text(self, cell: str) -> str:
        return self.exact(f"(TO_JSONB({cell}) #>> '{{}}')")  # unlike a cast, under any DateStyle

    def exact(self, text: str) -> str:
        return f'{text} COLLATE "C"'

    def fits(self, text: str, pattern: str) -> str:
        # As escapes, the letters need not exist in the database's encoding.
        return f"{text} ~ '^({pattern.encode('unicode_escape').decode()})$'".replace("\\x", "\\u00")

    def is_stored_number(self, cell: str) -> str:
        return f"JSONB_TYPEOF(TO_JSONB({cell})) = 'number'"

    def seconds(self, iso: str) -> str:
        return self.as_double(f"EXTRACT(EPOCH FROM CAST({iso} AS TIMESTAMP))")

    def provisos(self, instants: Iterable[str]) -> list[str]:
        test = "CAST(CURRENT_SETTING('extra_float_digits') AS INTEGER) > 0"
        return [self.noted(test, "or the text of a stored number would be rounded")]


class MySql(_Server):
    title = "MySQL or MariaDB"
    QUOTE, FENCE = "`", "LIMIT 18446744073709551615"
    most_columns = 4096

    def name(self, text: str) -> str:
        if len(text) > 64:
            raise InputError(f"The name {text!r} is past MySQL's limit of 64 characters.")
        if text.endswith((" ", "\t", "\n")) or max(text, default="") > "\uffff":
            raise InputError(
                f"MySQL allows no name like {text!r}, which ends in a space or holds a character "
                "such as an emoji. Rename it."
            )
        return super().name(text)

    def string(self, text: str) -> str:
        if not text.isprintable() or "\\" in text:  # what a backslash means depends on sql_mode
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return _quoted(text) if text.isascii() else f"_utf8mb4{_quoted(text)}"

    def result(self, value: object) -> str:
        constant = self.literal(value)  # the branches of a CASE must settle on one collation
        return f"{constant} COLLATE utf8mb4_bin" if constant.startswith("_") else constant

    def nearest(self, intervals: Intervals, distance: str) -> str:
        return f"(SELECT label FROM {intervals.name} ORDER BY ({distance}), place LIMIT 1)"

    def constants(self, rows: Iterable[Sequence[str]]) -> str:
        return f"{LINE}UNION ALL ".join(f"SELECT {', '.join(row)}" for row in rows)

    def as_text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"

    def exact(self, text: str) -> str:
        return f"CAST({text} AS BINARY)"  # even utf8mb4_bin ignores trailing spaces

    def joined(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def fits(self, text: str, pattern: str) -> str:
        # A dollar sign would also match before a last line feed.
        return f"{text} REGEXP {self.string(f'(?s)^({pattern})(?!.)')}"

    def is_stored_number(self, cell: str) -> str:
        return f"COERCIBILITY({cell}) >= 5"

    def seconds(self, iso: str) -> str:
        return self.as_double(f"TIMESTAMPDIFF(SECOND, '1970-01-01', {iso})")

    def provisos(self, instants: Iterable[str]) -> list[str]:
        note = "a stored time does not show its zone, so the session must be in UTC"
        test = "(COERCIBILITY({0}) < 5 OR CONVERT_TZ({0}, @@time_zone, '+00:00') <=> {0})"
        return [self.noted(test.format(cell), note) for cell in instants]


DIALECTS: dict[str, type[Sql]] = {
    "sqlite": Sqlite,
    "duckdb": DuckDb,
    "postgres": Postgres,
    "mysql": MySql,
}
