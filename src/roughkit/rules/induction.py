"""From a table to evidence rules: fitted to the labels where they are clean, else to a teacher."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.model.rule import Condition
from roughkit.rules import constants
from roughkit.rules.binning import BinnedRows, Bins, Conditions, bin_table
from roughkit.rules.kernels.conditions import AMONG
from roughkit.rules.losses import LogLoss
from roughkit.rules.proposals import Covers, Proposer
from roughkit.rules.search import Draft, Level, Limits, RuleSearch, Terms, draft_size, rules_of
from roughkit.rules.selection import Path, Rounded, best_within, in_points
from roughkit.rules.teacher import teach
from roughkit.rules.weights import padded, scores_of
from roughkit.runtime.progress import task
from roughkit.table import Table

_LOSS = LogLoss()


class Budget(NamedTuple):
    """The estimator's parameters. `limits.directions` are of the second class's probability."""

    limits: Limits
    condition_cost: float = 1.0
    max_size: int | None = None
    max_points: int | None = None
    n_jobs: int | None = None


class Induced(NamedTuple):
    """Each rule's conditions, class and weight, each class's prior, and the size of a point."""

    premises: list[list[Condition]]
    labels: list[int]
    weights: list[float]
    prior: Floats
    point: float | None


def induce(
    table: Table, labels: Ints, counts: Floats, class_weight: Floats, budget: Budget
) -> Induced:
    """Learn rules from rows that occur `counts` times each. `class_weight` shapes only the bins."""
    if not labels.any():
        return Induced([], [], [], np.zeros(1), None)
    # No rule on a toy table could pay its way, yet whoever tries one expects some.
    counts = counts * max(constants.TOY_ROWS / counts.sum(), 1)
    bins, rows = bin_table(table, labels, counts, class_weight, budget.n_jobs)
    # The classes go in an order of the data's own, so that their names change nothing.
    places = (rows.targets * np.arange(rows.targets.shape[1])).sum(axis=1)
    classes = np.lexsort((places, -rows.targets.sum(axis=1)))
    rows = rows._replace(targets=rows.targets[classes])
    columns = _promising_columns(rows)
    directions = budget.limits.directions[columns] * (-1 if classes[0] else 1)
    with task("Learning rules"):
        path, fitted = _path(bins, rows, columns, budget.limits._replace(directions=directions))
        level = path.level(budget.condition_cost)
    own = rows.select(columns)
    rounded = partial(_rounded, own, fitted, Covers(own), Covers(fitted), budget.max_points)
    draft, _, point = best_within(budget.max_size, level.draft, path.drafts_before(level), rounded)
    found = Induced([], [], [], np.zeros(len(classes)), point)
    for label, rule, weight in _by_class(draft, own, classes):
        if not rule:
            found.prior[label] += weight
            continue
        found.premises.append(
            [
                bins.condition((int(columns[j]), test, values), bool(directions[j]))
                for j, test, values in rule
            ]
        )
        found.labels.append(label)
        found.weights.append(weight)
    return found


def _promising_columns(rows: BinnedRows) -> Ints:
    """Return all columns or, if they outnumber the rows, the best alone for some class."""
    (n_columns, n_rows), most = rows.codes.shape, constants.MOST_COLUMNS
    if n_columns <= max(most, n_rows):
        return np.arange(n_columns)
    proposer, places = Proposer(rows, np.zeros(n_columns, np.int64), None), np.full(n_columns, most)
    prior = _LOSS.prior(rows.targets).astype(np.float32)[:, None]
    for gradients, hessians in zip(*_LOSS.evaluate(prior, padded(rows.targets))[1:], strict=True):
        proposer.look_at(gradients, hessians, 1.0)
        for place, (_, ((column, _, _),), _) in enumerate(
            proposer.narrowed((), np.array([1]), most)
        ):
            places[column] = min(places[column], place)
    return np.sort(places.argsort(kind="stable")[:most])


def _path(bins: Bins, rows: BinnedRows, columns: Ints, limits: Limits) -> tuple[Path, BinnedRows]:
    """Return the path on the labels or on the teacher's scores, and the rows that it fits."""
    own, n_rows, prior = rows.select(columns), rows.codes.shape[1], _LOSS.prior(rows.targets)
    empty_loss = _LOSS.value(prior[:, None], rows.targets)
    # About what the best of all conditions takes off the loss of random labels.
    chance = math.log(max(np.minimum(rows.sizes - 1, 32).sum() * (len(rows.targets) - 1), 2))

    def above_noise(level: Level) -> float:
        if not rules_of(level.draft):
            return chance / constants.PENALTY_STEP  # the last level that is beyond chance
        if _is_exact(level, own):
            return level.penalty
        noise = min(max(level.loss / empty_loss / constants.NOISY, constants.LEAST_NOISE), 1)
        return max(chance * noise, _worth_reading(level))

    on_labels = Path(
        RuleSearch(own, _LOSS, limits, n_rows, prefers_bands=False), above_noise, chance
    )
    crisp = on_labels.level()
    doubt = chance * draft_size(crisp.draft)
    is_exact = empty_loss - crisp.loss > constants.EXACT_LEAD * doubt and _is_exact(crisp, own)
    is_clean = crisp.loss < constants.NOISY * empty_loss
    most_scores = constants.MOST_CLEAN_SCORES if is_clean else constants.MOST_TAUGHT_SCORES
    is_too_large = n_rows * len(prior) > most_scores
    if is_exact or is_too_large or rows.sizes.sum() * len(prior) > constants.MOST_TAUGHT_BINS:
        return on_labels, own
    fitted = bins.jittered(own, columns)
    # The teacher reads every column, since the choice of a few has seen all the labels.
    codes = rows.codes if len(columns) < len(rows.codes) else fitted.codes
    if n_rows < constants.BLIND_ROWS * len(codes):
        codes = bins.blinded(codes)
    taught = teach(rows._replace(codes=codes[:, :n_rows]), bins.lines(), _LOSS, codes)
    handicap = constants.LENGTH_HANDICAP * _n_tests(crisp) * _worth_reading(crisp)
    if crisp.loss + doubt + handicap < taught.unseen_loss + constants.TEACHER_LEAD:
        return on_labels, own
    scores = np.tile(taught.scores, fitted.codes.shape[1] // taught.scores.shape[1])
    expected = _LOSS.expected(scores) * _LOSS.sample_weight(fitted.targets)
    fitted = fitted._replace(targets=expected + constants.LABEL_SHARE * (fitted.targets - expected))
    return Path(
        RuleSearch(fitted, _LOSS, limits, n_rows, prefers_bands=True), _worth_reading, chance
    ), fitted


def _worth_reading(level: Level) -> float:
    """Return the least that a condition must gain: more in a long model with much loss left."""
    return max(constants.LEAST_PENALTY, constants.PENALTY_BY_LOSS * level.loss * _n_tests(level))


def _n_tests(level: Level) -> float:
    """Return the mean number of tests for a score. A set of values is one."""
    return sum(map(len, rules_of(level.draft))) / len(level.draft)


def _scores(draft: Draft, covers: Covers) -> Floats:
    return np.array([scores_of(covers.of(terms.rules), terms.weights) for terms in draft])


def _is_exact(level: Level, rows: BinnedRows) -> bool:
    winners = _LOSS.expected(_scores(level.draft, Covers(rows))).argmax(axis=0)
    labels, members = rows.targets.nonzero()
    return bool((winners[members] == labels).all())


def _rounded(
    own: BinnedRows,
    fitted: BinnedRows,
    own_covers: Covers,
    fitted_covers: Covers,
    max_points: int | None,
    draft: Draft,
) -> Rounded:
    weights, point = [terms.weights for terms in draft], None
    if max_points:
        covers = [fitted_covers.of(terms.rules) for terms in draft]
        weights, point = in_points(_LOSS, padded(fitted.targets), covers, weights, max_points)
    printed = []
    for terms, exact in zip(draft, weights, strict=True):
        kept = [0, *(exact[1:].round(2).nonzero()[0] + 1).tolist()]
        rules = tuple(terms.rules[at] for at in kept)
        printed.append(Terms(rules, exact[kept].round(2), terms.signs[kept]))
    loss = _LOSS.value(_scores(tuple(printed), own_covers), padded(own.targets))
    return Rounded(tuple(printed), loss, point)


def _by_class(
    draft: Draft, rows: BinnedRows, classes: Ints
) -> Iterator[tuple[int, Conditions, float]]:
    """Yield each term's class, rule and weight. An empty rule adds to the prior.

    Of two classes, a single condition and its opposite say the same. The one on fewer rows is
    given, so that a missing or unseen value scores as most rows do.
    """
    weights = _LOSS.sample_weight(rows.targets)
    for label, terms in zip(classes[-len(draft) :].tolist(), draft, strict=True):
        for rule, weight in zip(terms.rules, terms.weights.tolist(), strict=True):
            if len(classes) == 2 and len(rule) == 1 and rule[0][1] != AMONG:
                ((column, test, values),) = rule
                inside, opposite = rows.passing(rule[0]), (column, test ^ 1, values)
                is_most = weights[inside].sum() > weights[~inside].sum()
                if is_most and (rows.passing(opposite) != inside).all():
                    yield label, (), weight
                    rule, weight = (opposite,), -weight
            is_against = rule and weight < 0
            yield (int(classes[0]), rule, -weight) if is_against else (label, rule, weight)
