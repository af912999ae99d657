"""A column's bands: the sets of its values on which the same single-column rules hold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from roughkit.arrays import Bools, Floats, Ints
from roughkit.model.matching import Matcher
from roughkit.model.rule import Condition, Rule, clauses_of
from roughkit.table import UNSEEN, Column, Schema
from roughkit.table.units import to_number
from roughkit.text import quoted

_LISTED_BESIDE_OTHERS = 6


@dataclass(frozen=True)
class Bands:
    """The bands of the column at `position`, the missing values' last.

    `fires[b, r]` says whether the model's rule `rules[r]` holds in band b. A known value lies in
    the stretch that begins at the last of `starts` that it reaches, and `band_of` maps stretches
    to bands.
    """

    position: int
    rules: list[int]
    texts: list[str]
    fires: Bools
    starts: Floats
    band_of: Ints

    def of(self, values: Floats) -> Ints:
        """Return the band of each encoded value."""
        # NaN sorts last, so it alone reaches the infinite start.
        return self.band_of[np.append(self.starts, math.inf).searchsorted(values, side="right")]


def bands_of(rules: list[Rule], schema: Schema) -> list[Bands]:
    """Return the bands of each column that some rule tests alone, in the order of those rules."""
    by_column: dict[str, list[int]] = {}
    for at, rule in enumerate(rules):
        if len(rule.columns) == 1:
            by_column.setdefault(rule.columns[0], []).append(at)
    return [
        _bands(schema, schema.positions[name], own, [rules[at] for at in own])
        for name, own in by_column.items()
    ]


def _bands(schema: Schema, position: int, numbers: list[int], rules: list[Rule]) -> Bands:
    column, matcher = schema.columns[position], Matcher([one.conditions for one in rules], schema)
    is_nominal = column.kind == "nominal"
    cuts = {} if is_nominal else cuts_of(matcher.conditions)
    starts = (
        np.arange(len(column.categories), dtype=float) if is_nominal else np.array(sorted(cuts))
    )
    examples = np.array([UNSEEN if is_nominal else -math.inf, *starts, math.nan])
    fires = np.vstack([*matcher.covered(examples[None])])
    thresholds = {threshold for threshold, _ in cuts.values()}
    if is_nominal:
        patterns = [one.tobytes() for one in fires[:-1]]
        places = {one: at for at, one in enumerate(dict.fromkeys([*patterns[1:], patterns[0]]))}
        band_of = np.array([places[one] for one in patterns])
        texts = [_among(column, band_of[1:] == at, band_of[0] == at) for at in range(len(places))]
    elif len(starts) == 2 and len(thresholds) == 1 and (fires[0] == fires[2]).all():
        band_of = np.array([0, 1, 0])  # one value against all others
        texts = [str(Condition(column.name, op, *thresholds)) for op in ("!=", "==")]
    else:
        band_of = np.arange(len(starts) + 1)
        ends = [None, *(cuts[start] for start in starts.tolist()), None]
        texts = [_between(column.name, *ends[at : at + 2]) for at in band_of.tolist()]
    band_of = np.append(band_of, len(texts))
    texts.append(str(Condition(column.name, "is missing")))
    firsts = np.unique(band_of, return_index=True)[1]
    return Bands(position, numbers, texts, fires[firsts], starts, band_of)


def cuts_of(conditions: Iterable[Condition]) -> dict[float, tuple[object, bool]]:
    """Return, by the least value above each cut, its threshold and whether that lies above it."""
    cuts: dict[float, tuple[object, bool]] = {}
    for condition in conditions:
        if condition.op in ("<", ">=", "==", "!="):
            cuts[to_number(condition.value)] = condition.value, True
        if condition.op in ("<=", ">", "==", "!="):
            cuts[math.nextafter(to_number(condition.value), math.inf)] = condition.value, False
    return cuts


def _between(name: str, low: tuple[object, bool] | None, high: tuple[object, bool] | None) -> str:
    if low and high and low[0] == high[0]:
        return str(Condition(name, "==", low[0]))
    conditions = [Condition(name, ">=" if low[1] else ">", low[0])] if low else []
    conditions += [Condition(name, "<" if high[1] else "<=", high[0])] if high else []
    return " ".join(clauses_of(conditions or [Condition(name, "is not missing")]))


def _among(column: Column, is_member: Bools, takes_unseen: bool) -> str:
    members = tuple(one for one, is_in in zip(column.categories, is_member, strict=True) if is_in)
    if takes_unseen and not 0 < len(members) <= _LISTED_BESIDE_OTHERS:
        return f"{quoted(column.name)} is any other value"
    condition = Condition(column.name, "in", members)
    if len(members) == 1:
        condition = Condition(column.name, "==", members[0])
    return f"{condition}, or any other value" if takes_unseen else str(condition)
