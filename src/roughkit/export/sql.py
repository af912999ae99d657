"""A rule model as one query: it reads the cells, adds up the rules, and decides."""

from typing import Any

from roughkit.errors import InputError
from roughkit.export import sql_syntax as sql
from roughkit.export.sql_cells import Input, add_reading
from roughkit.export.sql_syntax import LINE, Answer, Query
from roughkit.model.binning import Binning
from roughkit.model.decision import Decision
from roughkit.model.fallbacks import NearestRule, PartialMatch
from roughkit.model.pipelines import as_model
from roughkit.model.record import Model, Selection, by_tag
from roughkit.model.rule import Condition
from roughkit.model.rule_set import RuleSet, rule_set_of
from roughkit.table import Column
from roughkit.table.encode import namesakes
from roughkit.table.units import format_value, from_number, to_number

Values = dict[str, str]
"""For each column that the rules test, by name, the expression of its plain value."""


def to_sql(model: Any, table: str = "data") -> str:
    """Return a query for SQLite or DuckDB: the rows of `table`, with a `prediction` column.

    `model` is a fitted rule classifier, alone, in a `ThreeWayClassifier`, or after reducers and
    discretizers in a `Pipeline`. A model that defers adds `confidence` and `deferred`. A row gets
    the answers of `predict`, or NULL if the query cannot read one of its cells as the model would.
    `table` is one name, quoted as it is.
    """
    model = as_model(model)
    rules, query = rule_set_of(model), Query(table, model.schema.names)
    values, readable = _add_values(query, model, rules)
    scores = _add_scores(query, rules, values)
    answers = _add_decision(query, rules, model.decision, scores)
    taken = {name.lower() for name in model.schema.names}
    return query.finish(
        {
            _free_name(name, taken): Answer(sql.case([(readable, expression)]), kind)
            for name, (expression, kind) in answers.items()
        }
    )


def _free_name(name: str, taken: set[str]) -> str:
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(one for one in names if one not in taken)


def _add_values(query: Query, model: Model, rules: RuleSet) -> tuple[Values, str]:
    """Read the columns that the rules need. Return their values, and whether all were read."""
    origins = _origins(model)
    inputs: dict[str, Input] = {}
    values = {}
    for at, column in zip(rules.matcher.columns, rules.matcher.schema.columns, strict=True):
        name, binnings = origins[at]
        value = sql.name(name)
        if binnings:
            first, position, _ = binnings[0]
            inputs[name] = Input(first.schema.columns[position], [])
            for binning in binnings:
                value = _binned(value, *binning)
            value = sql.as_text(value) if column.kind == "nominal" else value
        else:
            inputs[name] = Input(column, _tested_categories(rules, column))
        values[column.name] = value
    _refuse_namesakes(model, inputs)
    return values, add_reading(query, inputs)


def _origins(model: Model) -> list[tuple[str, list[tuple[Binning, int, int]]]]:
    """Return, for each column that the rules see, its name in the table and how it is binned.

    A binning comes with the column's position in it and, under "onehot", the bin that is meant.
    """
    origins: list[tuple[str, list[tuple[Binning, int, int]]]]
    origins = [(name, []) for name in model.schema.names]
    for step in model.steps:
        if isinstance(step, Selection):
            origins = [origins[at] for at in sorted(step.reduct.tolist())]
        elif isinstance(step, Binning):
            origins = [
                (name, earlier if step.schema.nominal[at] else [*earlier, (step, at, flag)])
                for at, (name, earlier) in enumerate(origins)
                for flag in range(len(step.edges[at]) + 1 if step.encode == "onehot" else 1)
            ]
        else:
            raise InputError(f"A {type(step).__name__} step cannot be written as SQL.")
    return origins


def _refuse_namesakes(model: Model, inputs: dict[str, Input]) -> None:
    alike = {model.schema.names[at] for at in namesakes(model.schema.names)}
    for name, (column, _) in inputs.items():
        if column.has_namesake or name in alike:
            raise InputError(
                f"Column {name!r} differs from another only in letter case, which SQL ignores. "
                "Rename one of them, and fit the model again."
            )


def _binned(value: str, binning: Binning, position: int, flag: int) -> str:
    column, edges = binning.schema.columns[position], binning.edges[position].tolist()
    tests = [f"{value} < {_bound(column, from_number(column, edge))}" for edge in edges]
    tests.append(f"{value} IS NOT NULL")
    results: Any = binning.labels(position) if binning.encode == "interval" else range(len(tests))
    chosen = sql.case(zip(tests, map(sql.literal, results), strict=True))
    return sql.case([(f"{chosen} = {flag}", "1")], "0") if binning.encode == "onehot" else chosen


def _bound(column: Column, value: Any) -> str:
    number = sql.literal(to_number(value))
    return number if column.kind == "number" else f"{number} /* {format_value(value)} */"


def _categories(condition: Condition, column: Column) -> tuple[Any, ...]:
    """Return the categories that a condition names, or that meet it if it compares levels."""
    if condition.op.startswith("is"):
        return ()
    if condition.op in ("in", "==", "!="):
        return condition.value if condition.op == "in" else (condition.value,)
    split = column.categories.index(condition.value) + (condition.op in ("<=", ">"))
    return column.categories[:split] if "<" in condition.op else column.categories[split:]


def _tested_categories(rules: RuleSet, column: Column) -> list[Any]:
    if column.kind != "nominal":
        return []
    own = (one for one in rules.matcher.conditions if one.column == column.name)
    tested = {category for condition in own for category in _categories(condition, column)}
    return [category for category in column.categories if category in tested]


def _test(condition: Condition, rules: RuleSet, values: Values) -> str:
    """Return a test that is true just where the condition is."""
    column = rules.schema.columns[rules.schema.positions[condition.column]]
    value, op = values[column.name], condition.op
    if op.startswith("is"):
        return f"{value} {'IS NULL' if op == 'is missing' else 'IS NOT NULL'}"
    if column.kind == "nominal":
        test = sql.among(value, map(str, _categories(condition, column)))
        return f"NOT ({test})" if op == "!=" else test
    return f"{value} {op.replace('==', '=')} {_bound(column, condition.value)}"


def _add_scores(query: Query, rules: RuleSet, values: Values) -> list[str]:
    """Add each class's score in whole hundredths, so that ties are exact."""
    tests = {one: _test(one, rules, values) for one in rules.matcher.conditions}
    terms = [[sql.as_integer(str(base))] for base in rules.base_hundredths.tolist()]
    for at, rule in enumerate(rules.rules):
        premise = " AND ".join(tests[condition] for condition in rule.conditions) or "TRUE"
        points = sql.case([(premise, str(rules.hundredths[at]))], "0")
        terms[rules.labels[at]].append(f"/* rule {at + 1} */ {points}")
    scores = query.add_list("scores", [sql.chain("+", own, LINE) for own in terms])
    if not rules.is_voting:
        return scores
    writers = {"class frequencies": None, "nearest rule": _nearest, "partial match": _partial}
    write: Any = by_tag(writers, rules.fallback, "fallback")
    if write and tests:
        (silent,) = query.add_list("no_rule", [_is_silent(scores)])
        scores = _add_votes(query, "fallback", silent, scores, write(query, rules, values, silent))
    (silent,) = query.add_list("no_vote", [_is_silent(scores)])
    return _add_votes(query, "votes", silent, scores, list(map(sql.literal, rules.prior.tolist())))


def _is_silent(votes: list[str]) -> str:
    return f"{sql.chain('+', votes)} = 0"


def _add_votes(
    query: Query, stage: str, silent: str, votes: list[str], instead: list[str]
) -> list[str]:
    pairs = zip(votes, instead, strict=True)
    return query.add_list(stage, [sql.case([(silent, other)], own) for own, other in pairs])


def _partial(query: Query, rules: RuleSet, values: Values, silent: str) -> list[str]:
    assert isinstance(rules.otherwise, PartialMatch)
    terms = [[sql.as_integer("0")] for _ in rules.classes]
    for condition, label, votes in zip(*rules.otherwise.ballots, strict=True):
        test = _test(rules.matcher.conditions[condition], rules, values)
        terms[label].append(sql.case([(test, str(votes))], "0"))
    return [sql.chain("+", own, LINE) for own in terms]


def _nearest(query: Query, rules: RuleSet, values: Values, silent: str) -> list[str]:
    """Add the rules as a table of intervals, and return a vote for the first nearest's class."""
    assert isinstance(rules.otherwise, NearestRule)
    terms, schema = rules.otherwise.terms, rules.matcher.schema
    ends = [["NULL"] * (2 * len(schema.columns)) for _ in rules.rules]
    for rule, row in enumerate(ends):
        for term in range(terms.offsets[rule], terms.offsets[rule + 1]):
            slot, bounds = terms.slots[term], terms.bounds[term, :2].tolist()
            row[2 * slot : 2 * slot + 2] = (sql.as_double(sql.literal(end)) for end in bounds)
    names = [f"{end}{slot}" for slot in range(len(schema.columns)) for end in ("low", "high")]
    rows = [[str(at), str(rules.labels[at]), *row] for at, row in enumerate(ends)]
    intervals = query.add_constants("intervals", ["place", "label", *names], rows)
    points = query.add_list("points", [_coded(rules, one, values) for one in schema.columns])
    gaps = [_gap(schema.columns[slot], point, slot) for slot, point in enumerate(points)]
    # Added in the kernel's order, without groups, so that sums round alike.
    distances = f"SELECT place, label, {f'{LINE}+ '.join(gaps)} AS distance FROM {intervals}"
    nearest = f"(SELECT label FROM ({distances}) AS d ORDER BY distance, place LIMIT 1)"
    (label,) = query.add_list("nearest", [sql.case([(silent, nearest)])])
    return [sql.case([(f"{label} = {at}", "1")], "0") for at in range(len(rules.classes))]


def _coded(rules: RuleSet, column: Column, values: Values) -> str:
    value = values[column.name]
    if column.kind != "nominal":
        return value
    codes = rules.schema.codes[rules.schema.positions[column.name]]
    tested = _tested_categories(rules, column)
    known = [(sql.among(value, [str(one)]), str(codes[one])) for one in tested]
    return sql.case([*known, (f"{value} IS NOT NULL", "-1")])


def _gap(column: Column, point: str, slot: int) -> str:
    low, high, span = f"low{slot}", f"high{slot}", sql.literal(float(column.high - column.low))
    branches = [(f"{low} IS NULL OR {point} BETWEEN {low} AND {high}", "0")]
    if column.kind != "nominal" and column.high > column.low:
        branches.append((f"{point} < {low}", f"({low} - {point}) / {span}"))
        branches.append((f"{point} > {high}", f"({point} - {high}) / {span}"))
    return sql.case(branches, "1")


def _add_decision(
    query: Query, rules: RuleSet, decision: Decision | None, scores: list[str]
) -> dict[str, Answer]:
    """Add what it takes to get from the scores to the answers, and return those."""
    (best,) = query.add_list("best", [_first_best(scores, ">=")])
    classes = rules.classes.tolist()
    # Labels that are no SQL integers are all written as text.
    is_long = any(isinstance(one, int) and abs(one) >= 2**63 for one in classes)
    classes = list(map(str, classes)) if is_long else classes
    labels, kind = list(map(sql.literal, classes)), type(classes[0])
    if decision is None:
        return {"prediction": Answer(_picked(best, labels), kind)}
    if not rules.is_voting:
        (top,) = query.add_list("top", [_picked(best, scores)])
        scores = query.add_list("odds", [f"EXP(({score} - {top}) / 1e2)" for score in scores])
    (total,) = query.add_list("total", [sql.as_double(sql.chain("+", scores))])
    shares = query.add_list("shares", [f"{score} / {total}" for score in scores])
    deferred = "TRUE"
    if decision.costs is not None:
        products = (zip(shares, costs, strict=True) for costs in decision.costs.T.tolist())
        sums = [" + ".join(f"{s} * {sql.literal(cost)}" for s, cost in one) for one in products]
        expected = query.add_list("costs", sums)
        (best,) = query.add_list("cheapest", [_first_best(expected[: len(shares)], "<=")])
        deferred = f"{expected[-1]} < {_picked(best, expected[: len(shares)])}"
    elif decision.cutoff is not None and (at := decision.positive) is not None:
        flag = sql.case([(f"{shares[at]} >= {sql.literal(decision.cutoff)}", "2")], "-1")
        ranked = [*shares[:at], flag, *shares[at + 1 :]]
        (best,) = query.add_list("flagged", [_first_best(ranked, ">=")])
    if decision.threshold is not None:
        deferred = f"{_picked(best, shares)} < {sql.literal(decision.threshold)}"
    return {
        "prediction": Answer(_picked(best, labels), kind),
        "confidence": Answer(_picked(best, shares), float),
    } | ({"deferred": Answer(deferred, bool)} if decision.defers else {})


def _first_best(scores: list[str], op: str) -> str:
    """Return the position of the first greatest score, or with "<=" of the first least."""
    branches = [
        (sql.chain("AND", [f"{score} {op} {later}" for later in scores[at + 1 :]]), str(at))
        for at, score in enumerate(scores[:-1])
    ]
    return sql.case(branches, str(len(branches)), LINE)


def _picked(position: str, options: list[str]) -> str:
    return sql.case((f"{position} = {at}", option) for at, option in enumerate(options))
