"""Additive rules as a scorecard: a table of bands for each column, then the other rules."""

import math
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from roughkit.arrays import Floats
from roughkit.errors import InputError
from roughkit.model.decision import Decision
from roughkit.model.record import Predictor
from roughkit.model.rule_set import RuleSet

if TYPE_CHECKING:
    import polars as pl


class Line(msgspec.Struct, frozen=True):
    """A band of `column`, or a rule on several columns. `rules` numbers those behind its points.

    `rows` counts the training rows in it, and `rate` is the share of them that have the class.
    """

    column: str | None
    band: str
    points: float
    rows: float | None
    rate: float | None
    rules: list[int]


class Section(msgspec.Struct, frozen=True):
    """The score for one class, which begins at `start`. `rate` is the class's share of all rows."""

    label: Any
    start: float
    rate: float | None
    lines: list[Line]


class Scorecard(msgspec.Struct, frozen=True):
    """Of two `classes` only one has a section, whose points are signed. Otherwise each has.

    Points are log-odds, or whole numbers of `point`. Then `risks` pairs each total of the lines'
    points with the class's probability, if there are two classes.
    """

    target: str | None
    classes: list[Any]
    sections: list[Section]
    point: float | None
    risks: list[tuple[int, float]]

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        lines = [(section.label, line) for section in self.sections for line in section.lines]
        numbers = ("points", "rows", "rate")
        return pl.DataFrame(
            [
                pl.Series("column", [line.column for _, line in lines], pl.String),
                pl.Series("band", [line.band for _, line in lines], pl.String),
                pl.Series("label", [label for label, _ in lines]),
                *(
                    pl.Series(name, [getattr(line, name) for _, line in lines], pl.Float64)
                    for name in numbers
                ),
            ]
        )


def scorecard_of(model: Predictor, decision: Decision | None = None) -> Scorecard | None:
    """Return the scorecard, which only rules that add up to log-odds have."""
    if not isinstance(model, RuleSet) or model.is_voting:
        return None
    classes, risks = model.classes.tolist(), []
    scored = [model.shown_class(decision)] if len(classes) == 2 else range(len(classes))
    sections = [_section(model, code) for code in scored]
    if model.point and len(classes) == 2:
        risks = [
            (total, (1 + math.tanh((sections[0].start + total * model.point) / 2)) / 2)
            for total in _totals(sections[0].lines)
        ]
    return Scorecard(model.schema.target, classes, sections, model.point, risks)


def scorecard_frame(model: RuleSet, decision: Decision | None = None) -> "pl.DataFrame":
    if (card := scorecard_of(model, decision)) is None:
        raise InputError("Rules that vote have no scorecard. Print the model instead.")
    return card.to_frame()


def _section(model: RuleSet, code: int) -> Section:
    signs = model.signs(code)
    hundredths, unit = model.hundredths * signs[model.labels], round(100 * (model.point or 1))
    counts = iter(() if model.counts is None else model.counts)
    lines = []
    for bands in model.bands:
        name, own = model.schema.names[bands.position], hundredths[bands.rules]
        for text, fires in zip(bands.texts, bands.fires, strict=True):
            points, (rows, rate) = int(own @ fires) / unit, _figures(next(counts, None), code)
            numbers = [bands.rules[at] + 1 for at in np.flatnonzero(fires * own)]
            if own.any() and (points or rows != 0):
                lines.append(Line(name, text, points, rows, rate, numbers))
    for at, rule in enumerate(model.rules):
        if len(rule.columns) != 1 and hundredths[at]:
            rate = rule.confidence if hundredths[at] > 0 else 1 - rule.confidence
            points = int(hundredths[at]) / unit
            lines.append(Line(None, rule.premise, points, rule.support, rate, [at + 1]))
    start = int(model.base_hundredths @ signs) / 100
    return Section(
        model.classes.tolist()[code], start, _figures(next(counts, None), code)[1], lines
    )


def _figures(by_class: Floats | None, code: int) -> tuple[float | None, float | None]:
    if by_class is None:  # a model of format 1
        return None, None
    rows = float(by_class.sum())
    return rows, float(by_class[code] / rows) if rows else None


def _totals(lines: list[Line]) -> list[int]:
    """Return the sums that one band of each column, and any of the other rules, can make."""
    choices: dict[str | int, set[int]] = {}
    for at, line in enumerate(lines):
        choices.setdefault(at if line.column is None else line.column, {0}).add(round(line.points))
    totals = {0}
    for points in choices.values():
        totals = {total + one for total in totals for one in points}
    return sorted(totals)
