"""The plain results of an analysis. Text, JSON, the report and the plots all render these."""

from typing import Any, Literal

import msgspec

from roughkit.model.rule import Rule
from roughkit.model.scorecard import Scorecard

Verdict = Literal["better", "better than chance", "no better"]


class ClassScore(msgspec.Struct, frozen=True):
    """One class on the scored rows. A share of no rows is None."""

    label: Any
    rows: int
    recall: float | None
    precision: float | None
    deferred: float | None = None
    accepted_error: float | None = None


class Deferral(msgspec.Struct, frozen=True):
    """What deferring did to the scored rows: the share deferred, and the error on the rest."""

    max_error: float | None
    threshold: float | None
    reason: str
    deferred: float
    accepted_error: float | None


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """Scores on rows that the model had not seen, as fractions.

    `confusion[i][j]` counts the rows of `classes[i]` that were given `classes[j]`. `curve` holds
    pairs of a share deferred, least confident rows first, and the error on the rest.
    """

    target: str
    rows: int
    unlabelled: int
    classes: list[Any]
    scored_rows: int
    accuracy: float
    interval: tuple[float, float]
    balanced_accuracy: float
    baseline: float
    majority: Any
    verdict: Verdict
    per_class: list[ClassScore]
    confusion: list[list[int]]
    curve: list[tuple[float, float]]
    deferral: Deferral | None

    @property
    def chance(self) -> float:
        """The balanced accuracy of any answer that ignores the row."""
        return 1 / sum(one.rows > 0 for one in self.per_class)


class ColumnScore(msgspec.Struct, frozen=True):
    """A column with its reducer's score, and the number of folds that kept it."""

    name: str
    kind: str
    missing: float
    score: float | None
    folds: int
    stand_ins: list[str]


class Comparison(msgspec.Struct, frozen=True):
    """Another model's scores on the same held-out rows, or on the folds that `note` names."""

    name: str
    accuracy: float
    interval: tuple[float, float]
    balanced_accuracy: float
    note: str


class Contradiction(msgspec.Struct, frozen=True):
    """Rows that agree on every column and not on the class; `first_rows` count from 1."""

    rows: int
    first_rows: list[int]
    classes: list[tuple[Any, int]]


class Duplicates(msgspec.Struct, frozen=True):
    """Rows that are equal in every column used.

    `repeated` counts those that equal an earlier row. If `are_copies`, chance does not explain
    them, and no row was scored by a model that had seen its duplicate.
    """

    repeated: int
    are_copies: bool
    contradictory: int
    contradictory_on_kept: int
    contradictions: list[Contradiction]


class Summary(Evaluation, frozen=True, kw_only=True):
    """Everything that `analyze` found. `kept` is in the order chosen."""

    source: str
    columns: int
    kept: list[str]
    ignored: list[str]
    ignored_because: dict[str, str]
    giveaways: list[str]
    possible_groups: list[str]
    drift: str | None
    seen_test_rows: int
    kept_columns: list[ColumnScore]
    runners_up: list[ColumnScore]
    model: str
    reducer: str | None
    has_rules: bool
    holds_training_rows: bool
    rules: list[Rule]
    legend: list[str]
    scorecard: Scorecard | None
    folds: int
    validation: str
    comparisons: list[Comparison]
    twins: Duplicates
    notes: list[str]
    reading: list[str]
    command: str | None = None
    python: str = ""
    version: str
