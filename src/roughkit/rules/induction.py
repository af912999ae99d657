"""From a table to evidence rules: bin, test for any signal, search jittered rows, then revise."""

import math
from typing import NamedTuple, cast

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.model.rule import Condition
from roughkit.rules import constants
from roughkit.rules.binning import BinnedRows, bin_table
from roughkit.rules.losses import LogLoss
from roughkit.rules.proposals import Conditions, Proposer
from roughkit.rules.search import Budget, RuleSearch
from roughkit.rules.signal import chance_gain, warranted_rules
from roughkit.table import Table


class Induced(NamedTuple):
    """Each rule's conditions, class and weight, and each class's prior."""

    premises: list[list[Condition]]
    labels: list[int]
    weights: Floats
    prior: Floats


def induce(
    table: Table, labels: Ints, counts: Floats, class_weight: Floats, budget: Budget
) -> Induced:
    """Learn rules from rows that occur `counts` times each, weighted by their class.

    `budget.cost` is a multiple of the cost that suits a table of this shape.
    """
    n_rows = float(counts.sum())
    class_weight = class_weight * n_rows / (class_weight @ np.bincount(labels, counts))
    # No rule on a toy table could pay its way, yet whoever tries one expects some.
    weights = counts * class_weight[labels] * max(constants.TOY_ROWS / n_rows, 1)
    n_bins = int(
        np.clip(n_rows / constants.ROWS_PER_BIN, constants.FEWEST_BINS, constants.MOST_BINS)
    )
    bins, rows = bin_table(table, labels, weights, n_bins, budget.n_jobs)
    chance, columns = chance_gain(rows), _promising_columns(rows)
    if len(columns) < table.n_columns:
        rows = BinnedRows(
            rows.codes[columns], rows.sizes[columns], rows.ordered[columns], rows.targets
        )
    budget = budget._replace(cost=budget.cost * _usual_cost(n_rows, table.n_columns))
    search = RuleSearch(rows, budget, class_weight)
    warranted = warranted_rules(search, chance)
    if n_rows <= constants.TOY_ROWS and table.n_columns <= constants.TOY_ROWS:
        warranted = max(warranted, 2 * len(class_weight))
    search.budget = budget = budget._replace(max_rules=min(budget.max_rules, warranted))
    # A row is split by its share of the weight: all rows of a short table, or a heavy class's few.
    by_class = class_weight.clip(min=1) * constants.JITTERED_ROWS // rows.codes.shape[1]
    copies = np.minimum(by_class, constants.MOST_COPIES).astype(np.int64)
    if copies.max() > 1 and warranted and not table.schema.nominal.all():
        # On few rows, many thresholds fit equally well. Jitter favours the wide margins.
        jittered = RuleSearch(
            bins.jittered(rows, columns, copies[rows.targets.argmax(axis=0)]), budget, class_weight
        )
        jittered.run()
        search.adopt(jittered)
        search.revise_rules(constants.UNJITTERED_MARGIN, constants.UNJITTERED_COST_SHARE)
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
    n_penalised = min(n_columns, n_rows / constants.ROWS_PER_PENALISED_COLUMN)
    log_rows = math.log(max(n_rows / constants.PENALTY_ROWS, 1))
    log_columns = math.log(max(n_penalised / constants.PENALTY_COLUMNS, 1))
    by_rows = 1 + constants.PENALTY_BY_ROWS * log_rows
    by_columns = 1 + constants.PENALTY_BY_COLUMNS * log_columns
    return constants.PENALTY_PER_CONDITION * by_rows * by_columns


def _promising_columns(rows: BinnedRows) -> Ints:
    """Return all columns or, if they far outnumber the rows, the best alone for some class."""
    n_columns, n_rows = rows.codes.shape
    if n_columns <= max(constants.MOST_COLUMNS, n_rows):
        return np.arange(n_columns)
    loss, proposer = LogLoss(rows.targets), Proposer(rows, 1, 0.01)
    gains = np.array([proposer.column_gains(loss, c) for c in range(len(loss.prior))])
    places = (-gains).argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    return np.sort(places.argsort(kind="stable")[: constants.MOST_COLUMNS])


def _crisp_if_as_good(search: RuleSearch, rows: BinnedRows, chance: float) -> RuleSearch:
    """Jitter makes stairs of a sharp boundary. Prefer a few rules beyond doubt, if they serve."""
    dearer = search.budget._replace(cost=max(chance, search.budget.cost))
    crisp = RuleSearch(rows, dearer, search.class_weight)
    crisp.adopt(search)
    crisp.revise_rules()
    crisp.run()
    gain = crisp.empty_loss - crisp.loss
    is_beyond_doubt = crisp.rules and gain > constants.CRISP_LEAD * chance * crisp.size
    more_errors = _errors(crisp) - _errors(search)
    allowed = constants.CRISP_ERRORS * (search.size - crisp.size)
    return crisp if is_beyond_doubt and more_errors <= allowed else search


def _errors(search: RuleSearch) -> float:
    return cast(LogLoss, search.evidence.objective).errors()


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
