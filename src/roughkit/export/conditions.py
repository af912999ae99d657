"""The columns that a model reads, and its conditions as tests of their values.

A value is a double, in microseconds for a date or time, or the text of a category.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from roughkit.errors import InputError
from roughkit.export.syntax import Branch, Program
from roughkit.model.bands import Bands
from roughkit.model.binning import Binning
from roughkit.model.record import Model, Selection
from roughkit.model.rule import Condition
from roughkit.model.rule_set import rule_set_of
from roughkit.table import Column
from roughkit.table.units import from_number, to_number


class Input(NamedTuple):
    """A column of the table, with the categories or the numbers that it is compared with."""

    column: Column
    compared: list[Any]


class _Bin(NamedTuple):
    """The column at `position` of a binning. Under "onehot", `flag` is the bin that is meant."""

    binning: Binning
    position: int
    flag: int

    @property
    def column(self) -> Column:
        return self.binning.schema.columns[self.position]

    @property
    def edges(self) -> list[float]:
        edges = self.binning.edges[self.position].tolist()
        return [to_number(from_number(self.column, edge)) for edge in edges]


def stand_in(word: str, column: Column) -> str:
    """Return the value of a "missing" or "other" category, which is no category's own text."""
    text = f"({word})"
    while text in column.categories:
        text = f"({text})"
    return text


class Values:
    """Adds the stages that find each value that the rules test, and writes tests of those.

    `read` adds the reading of the inputs, and returns the name of each one's value.
    """

    def __init__(
        self, program: Program, model: Model, read: Callable[[dict[str, Input]], dict[str, str]]
    ) -> None:
        rules = rule_set_of(model)
        self._syntax, self._rules = program.syntax, rules
        self.columns = {column.name: column for column in rules.matcher.schema.columns}
        origins = _origins(model)
        used = {rules.schema.names[at]: origins[at] for at in rules.matcher.columns}
        self.sources = {name: source for name, (source, _) in used.items()}
        self.flags = {
            name for name, (_, bins) in used.items() if bins and bins[-1].binning.encode == "onehot"
        }
        self.inputs = {
            source: Input(replace(bins[0].column, name=source), bins[0].edges)
            if bins
            else Input(replace(self.columns[name], name=source), self.compared(self.columns[name]))
            for name, (source, bins) in used.items()
        }
        for column, _ in self.inputs.values():
            if len(set(map(str, column.categories))) < len(column.categories):
                raise InputError(
                    f"Column {column.name!r} has a number and a text that are spelt alike, which "
                    "an export cannot tell apart. Give it one type, and fit the model again."
                )
        read_as = read(self.inputs)
        self.names = {name: read_as[source] for name, (source, _) in used.items()}
        for depth in range(len(model.steps)):
            binned = {}
            for name, (source, bins) in used.items():
                if depth < len(bins):
                    tested = self.columns[name] if depth == len(bins) - 1 else None
                    expression = self._binned(self.names[name], bins[depth], tested)
                    self.names[name] = program.name(source, "bin")
                    binned[self.names[name]] = expression
            program.add("bins", "The discretizer's bins.", binned)

    def compared(self, column: Column) -> list[Any]:
        """Return the categories that a column's conditions name, or else their thresholds."""
        own = [one for one in self._rules.matcher.conditions if one.column == column.name]
        own = [one for one in own if not one.op.startswith("is")]
        if column.kind != "nominal":
            return [to_number(one.value) for one in own]
        named = {category for one in own for category in _categories(one, column)}
        return [category for category in column.categories if category in named]

    def test(self, condition: Condition) -> str:
        column, op, syntax = self.columns[condition.column], condition.op, self._syntax
        value = self.names[column.name]
        if op.startswith("is") and column.kind != "nominal":
            return syntax.is_missing(value, negated=op != "is missing")
        if op.startswith("is"):
            return syntax.among(value, [stand_in("missing", column)], negated=op != "is missing")
        if column.kind == "nominal":
            return self.among(column, _categories(condition, column), negated=op == "!=")
        number = syntax.literal(to_number(condition.value))
        if op == "!=":
            return f"({value} < {number} {syntax.OR} {value} > {number})"
        return f"{value} {syntax.EQUALS if op == '==' else op} {number}"

    def premise(self, conditions: Iterable[Condition]) -> str:
        return self._syntax.all_of([self.test(condition) for condition in conditions])

    def among(self, column: Column, categories: Iterable[Any], *, negated: bool = False) -> str:
        """Test for some categories, or for all others. A missing value passes neither test."""
        texts = [*map(str, categories), *[stand_in("missing", column)] * negated]
        return self._syntax.among(self.names[column.name], texts, negated=negated)

    def band_tests(self, bands: Bands) -> list[str]:
        column, syntax = self.columns[self._rules.schema.names[bands.position]], self._syntax
        if column.kind == "nominal":
            other, *places = bands.band_of[:-1].tolist()
            pairs = list(zip(column.categories, places, strict=True))
            tests = [
                self.among(column, (one for one, at in pairs if at != band), negated=True)
                if band == other
                else self.among(column, (one for one, at in pairs if at == band))
                for band in range(len(bands.texts) - 1)
            ]
        else:
            value, thresholds = self.names[column.name], set(self.compared(column))
            ends: list[list[str]] = [[]]
            for start in bands.starts.tolist():
                is_open = start not in thresholds  # the band starts just above a threshold
                cut = syntax.literal(math.nextafter(start, -math.inf) if is_open else start)
                ends[-1].append(f"{value} {'<=' if is_open else '<'} {cut}")
                ends.append([f"{value} {'>' if is_open else '>='} {cut}"])
            stretches: list[list[str]] = [[] for _ in bands.texts[:-1]]
            for band, own in zip(bands.band_of[:-1], ends, strict=True):
                stretches[band].append(
                    syntax.all_of(own or [syntax.is_missing(value, negated=True)])
                )
            tests = [syntax.chain(syntax.OR, own) for own in stretches]
        return [*tests, self.test(Condition(column.name, "is missing"))]

    def has_dates(self, names: Iterable[str]) -> bool:
        """Tell whether tests of these columns show microseconds, and so need a comment."""
        return any(self.columns[name].kind not in ("number", "nominal") for name in names)

    def _binned(self, value: str, step: _Bin, tested: Column | None) -> str:
        syntax, encode = self._syntax, step.binning.encode
        tests = [f"{value} < {syntax.literal(edge)}" for edge in step.edges]
        tests.append(syntax.is_missing(value, negated=True))
        labels = step.binning.labels(step.position)
        results: list[Any] = [*(labels if encode == "interval" else range(len(tests))), None]
        if encode == "onehot":
            results = [int(one == step.flag) for one in results]
        if tested and tested.kind == "nominal":
            results = [stand_in("missing", tested) if one is None else str(one) for one in results]
        *given, otherwise = (None if one is None else syntax.result(one) for one in results)
        return syntax.case(map(Branch, tests, map(str, given), labels), otherwise)


def _origins(model: Model) -> list[tuple[str, list[_Bin]]]:
    """Return, for each column that the rules see, its name in the table and how it is binned."""
    origins: list[tuple[str, list[_Bin]]] = [(name, []) for name in model.schema.names]
    for step in model.steps:
        if isinstance(step, Selection):
            origins = [origins[at] for at in sorted(step.reduct.tolist())]
        elif isinstance(step, Binning):
            origins = [
                (name, earlier if step.schema.nominal[at] else [*earlier, _Bin(step, at, flag)])
                for at, (name, earlier) in enumerate(origins)
                for flag in range(len(step.edges[at]) + 1 if step.encode == "onehot" else 1)
            ]
        else:
            raise InputError(f"A {type(step).__name__} step cannot be exported.")
    return origins


def _categories(condition: Condition, column: Column) -> tuple[Any, ...]:
    """Return the categories that a condition names, or that meet it if it compares levels."""
    if condition.op in ("in", "==", "!="):
        return condition.value if condition.op == "in" else (condition.value,)
    split = column.categories.index(condition.value) + (condition.op in ("<=", ">"))
    return column.categories[:split] if "<" in condition.op else column.categories[split:]
