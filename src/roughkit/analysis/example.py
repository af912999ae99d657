"""One row to work by hand. It is made up, so that the report gives no real row away."""

import numpy as np
import polars as pl

from roughkit.analysis.summary import Example
from roughkit.arrays import Floats, Ints
from roughkit.model.record import Model
from roughkit.model.rule_set import RuleSet
from roughkit.model.scorecard import Scorecard
from roughkit.table import Column, Table
from roughkit.table.units import format_value, from_number

_FEWEST_ROWS = 10


def worked_example(
    model: Model, card: Scorecard | None, table: Table, rows: Ints, shares: Floats
) -> Example | None:
    """Score a row with the median or commonest values of the `rows` that have the highest risk.

    That is their share of the positive class in `shares`; past two classes, of the commonest.
    """
    rules = model.predictor
    if card is None or not isinstance(rules, RuleSet) or not rules.rules:
        return None
    k = len(card.classes)
    risks = shares[:, model.positive if k == 2 else shares.sum(axis=0).argmax()]
    n_typical = max(round(risks.sum() / 2), _FEWEST_ROWS)
    rows = rows[np.argsort(-risks, kind="stable")[:n_typical]]
    positions = [table.schema.positions[name] for name in rules.matcher.schema.names]
    cells = {
        table.schema.names[at]: _typical(table.schema.columns[at], table.values[at, rows])
        for at in positions
    }
    source = model.prepared(pl.DataFrame({name: [cells.get(name)] for name in rules.schema.names}))
    values, probabilities = rules.tested_values(source), rules.probabilities(source)
    (chosen,), _, deferred = model.decide_from(probabilities)

    fired = next(iter(rules.matcher.covered(values)))[0]
    by_position = dict(zip(rules.matcher.columns, values, strict=True))
    bands = {one.texts[one.of(by_position[one.position])[0]] for one in rules.bands}
    section = card.sections[0 if k == 2 else chosen]
    lines = [
        line
        for line in section.lines
        if (fired[line.rules[0] - 1] if line.column is None else line.band in bands)
    ]
    shown = {
        name
        for line in section.lines
        for number in line.rules
        for name in rules.rules[number - 1].columns
    }
    texts = {name: None if cell is None else format_value(cell) for name, cell in cells.items()}
    return Example(
        values={name: text for name, text in texts.items() if name in shown},
        label=section.label,
        start=section.start,
        lines=lines,
        score=round(section.start + sum(one.points for one in lines) * (card.point or 1), 2),
        probability=float(probabilities[0, card.classes.index(section.label)]),
        prediction=card.classes[chosen],
        deferred=bool(deferred is not None and deferred[0]),
    )


def _typical(column: Column, values: Floats) -> object:
    known = values[~np.isnan(values)]
    if len(known) < len(values) / 2:
        return None
    if column.kind == "nominal":
        return from_number(column, float(np.bincount(known.astype(np.int64)).argmax()))
    return from_number(column, float(np.quantile(known, 0.5, method="lower")))
