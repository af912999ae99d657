"""Conditions read back from text. The columns and categories guide the reading; nothing is run."""

import datetime as dt
import math
import re
from collections.abc import Iterable
from typing import Any, cast

from roughkit.errors import InputError, unknown_name
from roughkit.model.rule import Condition, Op
from roughkit.table import Column, Schema
from roughkit.table.units import format_value
from roughkit.text import quoted

_OPS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_OP = r"<=|>=|==|!=|<>|[<>=≠≤≥]"
_WORD_END = r"(?=\s*(?:$|[,}<>=!≠≤≥]|\b(?i:AND|THEN|is|in)\b|\s\())"
_WORD = re.compile(rf'"(?:[^"\\]|\\.)*"|.+?{_WORD_END}')
_DURATION = re.compile(r"(?:(-?\d+) days?, )?(\d+):(\d\d):(\d\d(?:\.\d+)?)")


class Cursor:
    """One line of text, consumed from the left."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.rest, self._schema = text.strip(), schema

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := re.match(pattern, self.rest):
            self.rest = self.rest[found.end() :].lstrip()
        return found

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        if not (found := self.take(pattern)):
            where = f"before {self.rest[:40]!r}" if self.rest else "at the end"
            raise InputError(f"{what} is needed {where}.")
        return found

    def known(self, values: Iterable[Any]) -> list[Any]:
        """Take the longest of the values that stands next, as it prints or in quotes."""
        spelt = [
            (text, value)
            for value in values
            for plain in [format_value(value)]
            for text in (quoted(plain), plain, f'"{plain}"', f"'{plain}'")
            if text and self.rest.startswith(text) and re.match(_WORD_END, self.rest[len(text) :])
        ]
        if not spelt:
            return []
        text, value = max(spelt, key=lambda pair: len(pair[0]))
        self.take(re.escape(text))
        return [value]

    def one_of(self, values: Iterable[Any], what: str) -> Any:
        values = list(values)
        for value in self.known(values):
            return value
        word = self.expect(_WORD.pattern, f"A {what}")[0].strip('"')
        raise unknown_name(what, word, map(format_value, values))

    def premise(self) -> list[Condition]:
        conditions = self.clause()
        while self.take(r"(?i)AND\b"):
            conditions += self.clause()
        return conditions

    def clause(self) -> list[Condition]:
        """Read one condition, or the two of an interval such as `18 <= age < 65`."""
        start, names = self.rest, self._schema.names
        if not self.known(names) and (low := self.take(r"(-?\d[^<>=≤]*?)\s*(<=|<|≤)(?=.*[<≤])")):
            column = self.column()
            bound = Cursor(low[1], self._schema).value(column)
            first = Condition(column.name, ">" if low[2] == "<" else ">=", bound)
            return [first, self._test(column)]
        self.rest = start
        return [self._test(self.column())]

    def column(self) -> Column:
        return self._schema.columns[
            self._schema.positions[self.one_of(self._schema.names, "column")]
        ]

    def _test(self, column: Column) -> Condition:
        if found := self.take(r"(?i)is( not)? missing\b"):
            return Condition(column.name, "is not missing" if found[1] else "is missing")
        if column.kind == "nominal" and self.take(r"(?i)in\s*\{"):
            values = [self.value(column)]
            while self.expect("[,}]", "A comma or a closing brace")[0] == ",":
                values.append(self.value(column))
            return Condition(column.name, "in", tuple(dict.fromkeys(values)))
        sign = self.expect(_OP, "A comparison such as = or >=")[0]
        op = cast(Op, _OPS.get(sign, sign))
        if op not in ("==", "!=") and column.kind == "nominal" and not column.ordered:
            raise InputError(f"The categories of {column.name!r} have no order. Use =, != or in.")
        return Condition(column.name, op, self.value(column))

    def value(self, column: Column) -> Any:
        if column.kind == "nominal":
            return self.one_of(column.categories, f"value of {column.name!r} called")
        if column.kind == "duration" and (found := self.take(_DURATION)):
            days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
            return dt.timedelta(days, seconds, hours=hours, minutes=minutes)
        word = self.expect(_WORD.pattern, "A value")[0].strip('"')
        try:
            if column.kind == "number" and math.isfinite(float(word)):
                return float(word)
            if column.kind == "time":
                return dt.time.fromisoformat(word)
            if column.kind in ("date", "datetime"):
                return dt.datetime.fromisoformat(word)
        except ValueError:
            pass
        raise InputError(f"{column.name!r} holds {column.kind}s, and {word!r} is none.")
