"""A rule model as one query that gives `predict`'s labels."""

from typing import Any

from roughkit.errors import InputError
from roughkit.export import sql_terms as sql
from roughkit.model.binning import Binning
from roughkit.model.fallbacks import NearestRule, PartialMatch
from roughkit.model.pipelines import as_model
from roughkit.model.record import Model, Selection, by_tag
from roughkit.model.rule import Condition
from roughkit.model.rule_set import RuleSet, rule_set_of
from roughkit.table.units import from_number

_LINE = "\n      "


class _Query:
    """Stages that each add working columns, all named roughkit_..., to the one before."""

    def __init__(self, table: str) -> None:
        self.tables: list[str] = []
        self._source = sql.name(table)

    def add(self, stage: str, expressions: list[str]) -> list[str]:
        names = [f"roughkit_{stage}_{at}" for at in range(len(expressions))]
        select = self._select(dict(zip(names, expressions, strict=True)))
        # Unless materialized, SQLite would work a column out again at every mention.
        self.tables.append(f"roughkit_{stage} AS MATERIALIZED (\n{select}\n)")
        self._source = f"roughkit_{stage}"
        return names

    def finish(self, columns: dict[str, str]) -> str:
        return "WITH " + ",\n".join(self.tables) + "\n" + self._select(columns)

    def _select(self, columns: dict[str, str]) -> str:
        added = "".join(f",\n    {expression} AS {name}" for name, expression in columns.items())
        return f"  SELECT t.*{added}\n  FROM {self._source} AS t"


def to_sql(model: Any, table: str = "data") -> str:
    """Return a query for SQLite or DuckDB: the rows of `table`, with a `prediction` column.

    `model` is a fitted rule classifier, alone, in a `ThreeWayClassifier`, or after reducers and
    discretizers in a `Pipeline`. A model that defers adds `confidence` and `deferred`. Missing
    values must be NULL, and `table` is one name, quoted as it is.
    """
    model, query = as_model(model), _Query(table)
    rules, decision, cells = rule_set_of(model), model.decision, _cells(model)
    tests = {
        condition: sql.predicate(condition, rules.schema.columns[at], cells[at])
        for condition in rules.matcher.conditions
        for at in [rules.schema.positions[condition.column]]
    }
    scores = query.add("scores", _scores(rules, tests))
    if rules.is_voting:
        scores = _with_fallbacks(query, rules, scores, tests, cells)
    (best,) = query.add("best", [sql.first_best(scores)])
    labels = [sql.literal(label) for label in rules.classes.tolist()]
    if decision is None:
        return query.finish({"prediction": sql.picked(best, labels)})
    if not rules.is_voting:
        (top,) = query.add("top", [sql.picked(best, scores)])
        scores = query.add("odds", [f"EXP(({score} - {top}) / 1e2)" for score in scores])
    (whole,) = query.add("total", [sql.as_double(sql.total(scores))])
    shares = query.add("shares", [f"{score} / {whole}" for score in scores])
    deferred = "TRUE"
    if decision.costs is not None:
        products = (zip(shares, costs, strict=True) for costs in decision.costs.T.tolist())
        sums = [" + ".join(f"{s} * {sql.literal(cost)}" for s, cost in one) for one in products]
        expected = query.add("costs", sums)
        (best,) = query.add("cheapest", [sql.first_best(expected[: len(shares)], "<=")])
        deferred = f"{expected[-1]} < {sql.picked(best, expected[: len(shares)])}"
    elif decision.cutoff is not None and (at := decision.positive) is not None:
        flag = f"CASE WHEN {shares[at]} >= {sql.literal(decision.cutoff)} THEN 2 ELSE -1 END"
        (best,) = query.add("flagged", [sql.first_best([*shares[:at], flag, *shares[at + 1 :]])])
    answers = {"prediction": sql.picked(best, labels), "confidence": sql.picked(best, shares)}
    if decision.threshold is not None:
        deferred = f"{answers['confidence']} < {sql.literal(decision.threshold)}"
    return query.finish(answers | ({"deferred": deferred} if decision.defers else {}))


def _cells(model: Model) -> list[str]:
    """Return, for each column that the rules see, its expression over the table."""
    cells = [f"t.{sql.name(name)}" for name in model.schema.names]
    for step in model.steps:
        if isinstance(step, Selection):
            cells = [cells[at] for at in sorted(step.reduct.tolist())]
        elif isinstance(step, Binning):
            cells = [one for at, cell in enumerate(cells) for one in _binned(step, at, cell)]
        else:
            raise InputError(f"A {type(step).__name__} step cannot be written as SQL.")
    return cells


def _binned(binning: Binning, position: int, cell: str) -> list[str]:
    column = binning.schema.columns[position]
    if column.kind == "nominal":
        return [cell]
    edges = binning.edges[position]
    ends = [Condition(column.name, "<", from_number(column, edge)) for edge in edges]
    ends.append(Condition(column.name, "is not missing"))
    cases = (f"WHEN {sql.predicate(end, column, cell)} THEN {at}" for at, end in enumerate(ends))
    ordinal = f"CASE {' '.join(cases)} END"
    if binning.encode == "onehot":
        return [f"CASE {ordinal} WHEN {at} THEN 1 ELSE 0 END" for at in range(len(ends))]
    if binning.encode == "interval":
        return [sql.picked(ordinal, list(map(sql.literal, binning.labels(position))))]
    return [ordinal]


def _scores(rules: RuleSet, tests: dict[Condition, str]) -> list[str]:
    """Return each class's score in whole hundredths, so that ties are exact."""
    terms = [[f"CAST({base} AS BIGINT)"] for base in rules.base_hundredths.tolist()]
    for rule, label, weight in zip(rules.rules, rules.labels, rules.hundredths, strict=True):
        premise = " AND ".join(tests[condition] for condition in rule.conditions) or "TRUE"
        terms[label].append(f"CASE WHEN {premise} THEN {weight} ELSE 0 END")
    return [sql.total(own, _LINE) for own in terms]


def _with_fallbacks(
    query: _Query,
    rules: RuleSet,
    scores: list[str],
    tests: dict[Condition, str],
    cells: list[str],
) -> list[str]:
    """Return the votes, with the model's fallback and then the class counts where none fire."""

    def otherwise(stage: str, votes: list[str], fallback: list[str]) -> list[str]:
        (cast,) = query.add(f"{stage}_needed", [f"{sql.total(votes)} = 0"])
        pairs = zip(votes, fallback, strict=True)
        return query.add(stage, [f"CASE WHEN {cast} THEN {b} ELSE {a} END" for a, b in pairs])

    writers = {"class frequencies": None, "nearest rule": _nearest, "partial match": _partial}
    write: Any = by_tag(writers, rules.fallback, "fallback")
    if write and tests:
        scores = otherwise("fallback", scores, write(query, rules.otherwise, scores, tests, cells))
    return otherwise("votes", scores, list(map(str, rules.prior.tolist())))


def _partial(
    query: _Query,
    fallback: PartialMatch,
    scores: list[str],
    tests: dict[Condition, str],
    cells: list[str],
) -> list[str]:
    terms = [["CAST(0 AS BIGINT)"] for _ in scores]
    for condition, label, votes in zip(*fallback.ballots, strict=True):
        test = tests[fallback.matcher.conditions[condition]]
        terms[label].append(f"CASE WHEN {test} THEN {votes} ELSE 0 END")
    return [sql.total(own, _LINE) for own in terms]


def _nearest(
    query: _Query,
    fallback: NearestRule,
    scores: list[str],
    tests: dict[Condition, str],
    cells: list[str],
) -> list[str]:
    nearest = _nearest_class(query, fallback, cells)
    (label,) = query.add("nearest", [f"CASE WHEN {sql.total(scores)} = 0 THEN {nearest} END"])
    return [f"CASE {label} WHEN {at} THEN 1 ELSE 0 END" for at in range(len(scores))]


def _nearest_class(query: _Query, fallback: NearestRule, cells: list[str]) -> str:
    """Add the rules as a table of intervals, and return the class of the first nearest."""
    terms, matcher = fallback.terms, fallback.matcher
    rows = [["NULL"] * (2 * len(matcher.columns)) for _ in fallback.rules]
    for rule, row in enumerate(rows):
        for term in range(terms.offsets[rule], terms.offsets[rule + 1]):
            slot, ends = terms.slots[term], terms.bounds[term, :2]
            row[2 * slot : 2 * slot + 2] = (f"{sql.finite(end):.17e}" for end in ends)
    values, gaps = [], []
    for slot, column in enumerate(matcher.schema.columns):
        cell, low, high = cells[matcher.columns[slot]], f"low{slot}", f"high{slot}"
        if column.kind == "nominal":
            tested = (c for c in matcher.conditions if c.column == column.name and c.op == "==")
            codes = matcher.schema.codes[slot]
            cases = (f"WHEN {sql.predicate(c, column, cell)} THEN {codes[c.value]}" for c in tested)
            values.append(f"CASE WHEN {cell} IS NULL THEN NULL {' '.join(cases)} ELSE -1 END")
        else:
            values.append(sql.encoded(column, cell))
        value, span = f"t.roughkit_values_{slot}", f"{column.high - column.low:.17e}"
        outside = "ELSE 1"
        if column.kind != "nominal" and column.high > column.low:
            under, over = f"({low} - {value}) / {span}", f"({value} - {high}) / {span}"
            outside = f"WHEN {value} < {low} THEN {under} WHEN {value} > {high} THEN {over} ELSE 1"
        inside = f"{low} IS NULL OR {value} BETWEEN {low} AND {high}"
        gaps.append(f"CASE WHEN {inside} THEN 0 {outside} END")
    query.add("values", values)
    bounds = "".join(f", low{slot}, high{slot}" for slot in range(len(values)))
    lines = (f"({at}, {fallback.labels[at]}, {', '.join(row)})" for at, row in enumerate(rows))
    listed = ",\n  ".join(lines)
    query.tables.append(f"roughkit_rules (place, label{bounds}) AS (VALUES\n  {listed}\n)")
    distances = f"SELECT place, label, {f'{_LINE}+ '.join(gaps)} AS distance FROM roughkit_rules"
    return f"(SELECT label FROM ({distances}) AS d ORDER BY distance, place LIMIT 1)"
