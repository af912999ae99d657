"""From a table to evidence rules: bin, test for any signal, search blurred rows, then sharpen."""

import math
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.model.rule import Condition
from roughkit.rules.binning import BinnedRows, bin_table
from roughkit.rules.proposals import Conditions, Proposer
from roughkit.rules.search import Budget, RuleSearch
from roughkit.rules.signal import chance_gain, warranted_rules
from roughkit.rules.weights import Evidence
from roughkit.table import Table

_TOY_ROWS = 24
_BLURRED_ROWS = 3000
_MOST_COPIES = 20
_MOST_COLUMNS = 500


class Induced(NamedTuple):
    """Each rule's conditions, class and weight, and each class's prior."""

    premises: list[list[Condition]]
    labels: list[int]
    weights: Floats
    prior: Floats


def induce(table: Table, labels: Ints, counts: Floats, emphasis: Floats, budget: Budget) -> Induced:
    """Learn rules from rows that occur `counts` times each; a class's rows weigh its `emphasis`.

    `budget.cost` is a multiple of the cost that suits a table of this shape.
    """
    n_rows = float(counts.sum())
    emphasis = emphasis * n_rows / (emphasis @ np.bincount(labels, counts))
    # No rule on a toy table could pay its way, yet whoever tries one expects some.
    mass = counts * emphasis[labels] * max(_TOY_ROWS / n_rows, 1)
    n_bins = int(np.clip(n_rows / 6, 32, 128))
    bins, rows = bin_table(table, labels, mass, n_bins, budget.n_jobs)
    chance, columns = chance_gain(rows), _promising_columns(rows)
    if len(columns) < table.n_columns:
        rows = BinnedRows(
            rows.codes[columns], rows.sizes[columns], rows.ordered[columns], rows.targets
        )
    budget = budget._replace(cost=budget.cost * _usual_cost(n_rows, table.n_columns))
    search = RuleSearch(rows, budget, emphasis)
    warranted = warranted_rules(search, chance)
    if n_rows <= _TOY_ROWS and table.n_columns <= _TOY_ROWS:
        warranted = max(warranted, 2 * len(emphasis))
    search.budget = budget = budget._replace(max_rules=min(budget.max_rules, warranted))
    # A row is split by its share of the mass: all rows of a short table, or a heavy class's few.
    by_class = emphasis.clip(min=1) * _BLURRED_ROWS // rows.codes.shape[1]
    copies = np.minimum(by_class, _MOST_COPIES).astype(np.int64)
    if copies.max() > 1 and warranted and not table.schema.nominal.all():
        # On few rows, many thresholds fit equally well. Blurring favours the wide margins.
        blurred = RuleSearch(
            bins.blurred(rows, columns, copies[rows.targets.argmax(axis=0)]), budget, emphasis
        )
        blurred.run()
        search.adopt(blurred)
        search.revise_rules(margin=2.0, thrift=0.5)
        search = _crisp_if_as_good(search, rows, chance)
    else:
        search.run()
    search.settle(30, 0.001)
    rules, prior = _without_repeats(search)
    premises = [
        [bins.condition(int(columns[at]), test, value) for at, test, value in conditions]
        for _, conditions in rules
    ]
    return Induced(premises, [label for label, _ in rules], np.array([*rules.values()]), prior)


def _usual_cost(n_rows: float, n_columns: int) -> float:
    """More rows and columns give chance more to pick from, but few rows need every hint."""
    by_rows = 1 + 0.8 * math.log(max(n_rows / 1000, 1))
    by_columns = 1 + 0.5 * math.log(max(min(n_columns, n_rows / 5) / 20, 1))
    return 0.6 * by_rows * by_columns


def _promising_columns(rows: BinnedRows) -> Ints:
    """Return all columns or, if they far outnumber the rows, the best alone for some class."""
    n_columns, n_rows = rows.codes.shape
    if n_columns <= max(_MOST_COLUMNS, n_rows):
        return np.arange(n_columns)
    evidence, proposer = Evidence(rows.targets), Proposer(rows, 1, 0.01)
    gains = np.array([proposer.column_gains(evidence, c) for c in range(evidence.n_classes)])
    places = (-gains).argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    return np.sort(places.argsort(kind="stable")[:_MOST_COLUMNS])


def _crisp_if_as_good(search: RuleSearch, rows: BinnedRows, chance: float) -> RuleSearch:
    """Blurring makes stairs of a sharp boundary. Prefer a few rules beyond doubt, if they serve."""
    dearer = search.budget._replace(cost=max(chance, search.budget.cost))
    crisp = RuleSearch(rows, dearer, search.emphasis)
    crisp.adopt(search)
    crisp.revise_rules()
    crisp.run()
    is_beyond_doubt = crisp.rules and crisp.empty_loss - crisp.loss > 4 * chance * crisp.size
    more_errors = crisp.evidence.errors() - search.evidence.errors()
    return crisp if is_beyond_doubt and more_errors <= 0.2 * (search.size - crisp.size) else search


def _without_repeats(search: RuleSearch) -> tuple[dict[tuple[int, Conditions], float], Floats]:
    """Return the weight by class and rule, and the priors, with every row's scores as they were.

    Conditions that exclude no row go. So does a rule on the same rows as another of its class
    or, between two classes, on just the rows that a rule of the other class leaves.
    """
    evidence, cover_of = search.evidence, search.proposer.cover
    prior, everyone = evidence.weights[: evidence.n_classes].copy(), cover_of(())
    rules: dict[tuple[int, Conditions], float] = {}
    by_rows: dict[tuple[int, bytes], tuple[int, Conditions]] = {}
    for slot in sorted(search.rules, key=lambda slot: len(search.rules[slot])):
        label, weight, cover = (
            int(evidence.labels[slot]),
            evidence.weights[slot],
            evidence.covers[slot],
        )
        rule = search.rules[slot]
        for condition in search.rules[slot]:
            rest = tuple(other for other in rule if other != condition)
            rule = rest if np.array_equal(cover_of(rest), cover) else rule
        opposite = by_rows.get((1 - label, (everyone & ~cover).tobytes()))
        if not rule:
            prior[label] += weight
        elif opposite and evidence.n_classes == 2:
            prior[label] += weight
            rules[opposite] += weight
        else:
            key = by_rows.setdefault((label, cover.tobytes()), (label, rule))
            rules[key] = rules.get(key, 0.0) + weight
    return rules, prior
