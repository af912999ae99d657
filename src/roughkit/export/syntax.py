"""What a printer must be able to spell, and the program that it prints."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from roughkit.text import printable

LINE = "\0"
"""Starts another line of an expression. A line feed would not do: a column's name may hold one."""
_DEEPER = "\1"

_LONGEST_CHAIN = 50  # SQLite and Python limit how deep an expression may be
_LONGEST_WORD = 32  # of a working name, which must stay within every database's limit


class Branch(NamedTuple):
    test: str
    result: str
    note: str = ""


class Stage(NamedTuple):
    """Named expressions over those of earlier stages."""

    name: str
    comment: str
    columns: dict[str, str]


class Intervals(NamedTuple):
    """A table of constants: each rule's `place`, its `label`, and the ends of its intervals."""

    name: str
    header: list[str]
    rows: list[list[str]]


def indented(expression: str) -> str:
    return expression.replace(LINE, LINE + _DEEPER)


class Syntax:
    """The expressions of one language. Arithmetic and `<` are spelt alike in all."""

    AND, OR, EQUALS, COMMENT, INDENT = "AND", "OR", "=", "--", "  "
    hides_working_columns = True

    def literal(self, value: object) -> str:
        raise NotImplementedError

    def result(self, value: object) -> str:
        """Return a constant for a branch to give."""
        return self.literal(value)

    def double(self, number: float) -> str:
        """Return a constant that is a double wherever it stands."""
        return self.literal(number)

    def among(self, expression: str, values: Iterable[object], *, negated: bool = False) -> str:
        raise NotImplementedError

    def is_missing(self, number: str, *, negated: bool = False) -> str:
        raise NotImplementedError

    def case(self, branches: Iterable[Branch], otherwise: str | None = None) -> str:
        """Return the result of the first test that holds, or else a missing number."""
        raise NotImplementedError

    def call(self, function: str, *arguments: str) -> str:
        """Apply exp, round or greatest."""
        raise NotImplementedError

    def as_double(self, number: str) -> str:
        raise NotImplementedError

    def joined(self, *texts: str) -> str:
        raise NotImplementedError

    def labels(self, classes: list[object]) -> Sequence[object]:
        """Return the classes as values that the language has."""
        return classes

    def nearest(self, intervals: Intervals, distance: str) -> str:
        """Return the label of the first row at the least distance."""
        raise NotImplementedError

    def noted(self, code: str, note: str) -> str:
        """Return a line of code with a comment. A new line must follow."""
        return f"{code}  {self.comment(note)}" if note else code

    def comment(self, text: str) -> str:
        return f"{self.COMMENT} {printable(text)}"

    def laid_out(self, code: str) -> str:
        return code.replace(_DEEPER, self.INDENT).replace(f" {LINE}", LINE).replace(LINE, "\n")

    def all_of(self, tests: Sequence[str], gap: str = " ") -> str:
        return self.chain(self.AND, tests, gap) or self.literal(True)

    def chain(self, operator: str, terms: Sequence[str], gap: str = " ") -> str:
        if len(terms) <= _LONGEST_CHAIN:
            return f"{gap}{operator} ".join(terms)
        groups = (terms[at : at + _LONGEST_CHAIN] for at in range(0, len(terms), _LONGEST_CHAIN))
        bracketed = [f"({self.chain(operator, group, gap)}{gap})" for group in groups]
        return self.chain(operator, bracketed, gap)


class Program:
    """Stages in the making. No working name is one of `taken`, in any letter case."""

    def __init__(self, syntax: Syntax, taken: Iterable[str] = ()) -> None:
        self.syntax, self._taken = syntax, {name.lower() for name in taken}
        self.stages: list[Stage] = []
        self.constants: list[str] = []
        """Definitions that stand outside the stages."""
        self.intervals: Intervals | None = None

    def name(self, *words: object) -> str:
        """Return a new name that needs no quotes."""
        parts = (re.sub("[^a-z0-9]+", "_", str(one).lower())[:_LONGEST_WORD] for one in words)
        prefix = "rk" if self.syntax.hides_working_columns else "roughkit"
        return self.free_name("_".join([prefix, *filter(None, (p.strip("_") for p in parts))]))

    def free_name(self, wanted: str) -> str:
        """Number a name that is taken, as `predict` does."""
        name, number = wanted, 1
        while name.lower() in self._taken:
            name = f"{wanted}_{(number := number + 1)}"
        self._taken.add(name.lower())
        return name

    def add(self, stage: str, comment: str, columns: Mapping[str, str]) -> None:
        if columns:
            self.stages.append(Stage(self.name("step", stage), comment, dict(columns)))

    def add_one(self, what: str, comment: str, expression: str) -> str:
        name = self.name(what)
        self.add(what, comment, {name: expression})
        return name

    def add_each(
        self, what: str, comment: str, keys: Iterable[object], expressions: Iterable[str]
    ) -> list[str]:
        """Add an expression for each key, such as a class. Return their names."""
        columns = {self.name(what, key): one for key, one in zip(keys, expressions, strict=True)}
        self.add(what, comment, columns)
        return list(columns)
