"""A rule model as one Python file that needs only the standard library."""

import ast
import inspect
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from roughkit.errors import check_number, option
from roughkit.export import standalone
from roughkit.export.answers import Answers, heading
from roughkit.export.conditions import Input, Values, stand_in
from roughkit.export.syntax import LINE, Branch, Intervals, Program, Syntax, indented
from roughkit.model.pipelines import as_model
from roughkit.table import spellings, units, values

_IMPORTS = """from __future__ import annotations

import datetime as dt
import math
import re
import unicodedata
from decimal import Decimal
from types import SimpleNamespace as Column"""
_READ_FIELDS = ("name", "kind", "categories", "spellings", "missing", "decimal", "day_first")
_LONGEST_CASE = 50  # the parser limits how deep an expression may be


class Python(Syntax):
    AND, OR, EQUALS, COMMENT, INDENT = "and", "or", "==", "#", "    "

    def literal(self, value: object) -> str:
        return "math.nan" if value is None else self.result(value)

    def result(self, value: object) -> str:
        return repr(value if isinstance(value, int | float | None) else str(value))

    def among(self, expression: str, values: Iterable[object], *, negated: bool = False) -> str:
        listed = tuple(values)
        if len(listed) == 1:
            return f"{expression} {'!=' if negated else '=='} {listed[0]!r}"
        return f"{expression} {'not ' * negated}in {listed!r}"

    def is_missing(self, number: str, *, negated: bool = False) -> str:
        return f"{'not ' * negated}math.isnan({number})"

    def case(self, branches: Iterable[Branch], otherwise: str | None = None) -> str:
        branches, otherwise = list(branches), otherwise or "math.nan"
        lines = [self.noted(f"{result} if {test} else", note) for test, result, note in branches]
        if len(lines) > _LONGEST_CASE:
            lines = [self.noted(f"({test}, {result}),", note) for test, result, note in branches]
            pairs = indented(LINE + LINE.join(lines))
            return f"next((result for holds, result in ({pairs}{LINE}) if holds), {otherwise})"
        if len(lines) > 1 or any(one.note for one in branches):
            return f"({indented(LINE + LINE.join([*lines, otherwise]))}{LINE})"
        return f"({lines[0]} {otherwise})" if lines else otherwise

    def call(self, function: str, *arguments: str) -> str:
        if function == "greatest":
            return f"max([{', '.join(arguments)}])"
        return f"{'math.' * (function == 'exp')}{function}({', '.join(arguments)})"

    def as_double(self, number: str) -> str:
        return f"float({number})"

    def joined(self, *texts: str) -> str:
        return " + ".join(texts)

    def nearest(self, intervals: Intervals, distance: str) -> str:
        loop = f"for {', '.join(intervals.header)} in {intervals.name}"
        return f"min((({distance}), place, label) {loop})[2]"


def to_python(model: Any, *, reasons: int = 0) -> str:
    """Return a module whose `predict(row)` takes a dict of cells and returns a dict of answers."""
    check_number(option("reasons"), reasons, 0, 100, integer=True)
    model, python = as_model(model), Python()
    program = Program(python)
    constants = program.constants

    def read(inputs: Mapping[str, Input]) -> dict[str, str]:
        calls = []
        for name, (column, _) in inputs.items():
            fields = ", ".join(f"{field}={getattr(column, field)!r}" for field in _READ_FIELDS)
            reader = f"{'Numbers' if column.kind == 'number' else 'Times'}(Column({fields}))"
            if column.kind == "nominal":
                stand_ins = stand_in("missing", column), stand_in("other", column)
                reader = f"Categories(Column({fields}), {', '.join(map(repr, stand_ins))})"
            constants.append(f"{(variable := program.name('read', name))} = {reader}")
            calls.append(f"{variable}(row)")
        comment = "Each cell's value. A date or time counts microseconds from 1970."
        return dict(zip(inputs, program.add_each("", comment, inputs, calls), strict=True))

    def cell(name: str) -> str:
        return f"str(row[{name!r}]).strip()"

    answers = Answers(program, model, Values(program, model, read), cell).add(reasons)
    reading = _needed_by("\n".join(constants))
    if (intervals := program.intervals) is not None:
        rows = "".join(f"{LINE}({', '.join(row)})," for row in intervals.rows)
        constants.append(f"{intervals.name} = [{indented(rows)}{LINE}]")
    body = ['"""Return the answers for a dict of cells. An unreadable cell is a ValueError."""']
    for stage in program.stages:
        body.append(python.comment(stage.comment))
        body += [f"{name} = {expression}" for name, expression in stage.columns.items()]
    items = "".join(f"{LINE}{name!r}: {expression}," for name, expression in answers.items())
    body.append(f"return {{{indented(items)}{LINE}}}")
    parts = [
        LINE.join([*heading(python, model, "for Python 3.11 or later"), "", _IMPORTS]),
        "def predict(row):" + indented(LINE + LINE.join(body)),
        *reading,
        LINE.join(constants),
    ]
    return python.laid_out("\n\n\n".join(filter(None, parts))) + "\n"


def _needed_by(code: str) -> list[str]:
    """Return the source of roughkit's own definitions that `code` needs, in their order."""
    definitions, needed = _definitions(), set[str]()
    new = _names_in(ast.parse(code))
    while new := (new & definitions.keys()) - needed:
        needed |= new
        new = {name for one in new for name in definitions[one][1]}
    return [source for name, (source, _) in definitions.items() if name in needed]


@cache
def _definitions() -> dict[str, tuple[str, set[str]]]:
    """Return, by name, the source of each definition that reads cells, and the names in it."""
    found = {}
    for module in (spellings, units, values, standalone):
        lines = inspect.getsource(module).split("\n")
        for node in ast.parse("\n".join(lines)).body:
            target = node.targets[0] if isinstance(node, ast.Assign) else node
            if name := getattr(target, "name", None) or getattr(target, "id", None):
                found[name] = "\n".join(lines[node.lineno - 1 : node.end_lineno]), _names_in(node)
    return found


def _names_in(node: ast.AST) -> set[str]:
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
