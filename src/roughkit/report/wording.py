"""The sentences that the terminal and the report share."""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping

from roughkit.analysis.summary import Deferral, Duplicates, Evaluation, Summary
from roughkit.errors import option
from roughkit.model.rule import Condition, Rule
from roughkit.table.units import format_value
from roughkit.text import count, listed, percent, printable, quoted

_FEW_ROWS = 5
_LOPSIDED = 0.7
"""With a majority class of more than this share, accuracy alone says too little."""

_PHRASES = {
    "<": "below",
    "<=": "at most",
    ">": "above",
    ">=": "at least",
    "!=": "not",
    "is missing": "missing",
    "is not missing": "not missing",
}
_PHRASES_IN_TIME = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than"}


def verdict(scores: Evaluation) -> str:
    rows = "these rows"
    if isinstance(scores, Summary):
        rows = "the test rows" if scores.seen_test_rows else "rows that it had not seen"
    guess = f"always answering {quoted(scores.majority)}"
    accuracy, baseline = percent(scores.accuracy), percent(scores.baseline)
    balanced, chance = percent(scores.balanced_accuracy), percent(scores.chance)
    if scores.verdict == "better":
        overall = f"The model is right on {accuracy} of {rows}, against {baseline} for {guess}."
        by_class = f" Counting every class alike, it is right on {balanced}."
        return overall + by_class * (scores.baseline > _LOPSIDED)
    if scores.verdict == "better than chance":
        return (
            f"Counting every class alike, the model is right on {balanced} of {rows}, against "
            f"{chance} by chance. Counting every row alike it has no clear lead: {accuracy}, "
            f"against {baseline} for {guess}."
        )
    lead = ", a lead that chance could give" if scores.accuracy > scores.baseline else ""
    return (
        f"Found nothing better than the baseline: the model is right on {accuracy} of {rows}, "
        f"against {baseline} for {guess}{lead}."
    )


def deferring(deferral: Deferral) -> str:
    if deferral.deferred == deferral.threshold == 0:
        return deferral.reason
    if deferral.accepted_error is None:
        outcome = " In the test, every scored row was deferred: expect few to be accepted."
        return deferral.reason + ("" if deferral.threshold is None else outcome)
    return (
        f"{deferral.reason} That deferred {percent(deferral.deferred)} of the scored rows, and "
        f"{percent(deferral.accepted_error)} of the rest were wrong."
    )


def cautions(summary: Summary) -> list[str]:
    """Return what a reader must know before trusting the scores."""
    found = []
    if summary.verdict == "no better":
        found.append(
            "The columns and rules below may be accidents of this table. Do not rely on them."
        )
    if summary.drift:
        found.append(f"{summary.drift} So the folds hold out later rows instead.")
    if summary.seen_test_rows:
        found.append(
            f"The test table repeats {count(summary.seen_test_rows, 'training row')}, which may "
            "flatter the scores. Take them out of one of the two tables."
        )
    for name in summary.possible_groups[:1]:
        found.append(
            f"Several rows share each {quoted(name)}, and tend to share their class. If new rows "
            f"will have a new {quoted(name)}, the scores may be too good: run again with "
            f"{printable(option('group', name))}."
        )
    if leaks := [name for name in summary.giveaways if name not in summary.possible_groups]:
        verb = "gives" if len(leaks) == 1 else "each give"
        found.append(
            f"{listed(leaks, 4)} {verb} the target away almost alone. If that is known only "
            "after the outcome, it is a leak and the scores are too good: run again with "
            f"{printable(option('ignore', leaks[0]))}."
        )
    if few := [one.label for one in summary.per_class if 0 < one.rows < _FEW_ROWS]:
        found.append(f"Too few rows (under {_FEW_ROWS}) to judge the class {listed(few)}.")
    missed = [one for one in summary.per_class if one.rows >= 10 and (one.recall or 0) < 0.25]
    if missed and summary.verdict != "no better":
        is_rare = min(one.rows for one in missed) < summary.chance * summary.scored_rows / 2
        can_help = is_rare and "class_weight" not in summary.model
        cure = f" {option('class_weight', 'balanced')} may help." if can_help else ""
        labels = listed([one.label for one in missed])
        found.append(f"The model misses over three quarters of the class {labels}.{cure}")
    return found


def left_out(unlabelled: int, ignored: Mapping[str, str]) -> list[str]:
    """Say which rows and columns were not learnt from, and why."""
    by_reason = defaultdict(list)
    for name, reason in ignored.items():
        by_reason[reason].append(name)
    reasons = "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())
    sentences = [f"Left out {count(unlabelled, 'row')} with no label."] if unlabelled else []
    return sentences + ([f"Set aside: {reasons}."] if reasons else [])


def repeats(duplicates: Duplicates) -> list[str]:
    if not duplicates.repeated:
        return []
    rows = count(duplicates.repeated, "duplicate row")
    if duplicates.are_copies:
        return [f"Found {rows}. In the folds, no row was scored by a model that had seen its copy."]
    return [f"Found {rows}, as is natural with so few distinct values. Each counts as a case."]


def premise_parts(rule: Rule) -> list[tuple[str, str]]:
    """Return a rule's conditions in words: for each column, its name and what must hold."""
    by_column = defaultdict(list)
    for condition in sorted(rule.conditions, key=lambda one: one.op.startswith("<")):
        by_column[condition.column].append(_phrase(condition))
    columns = dict.fromkeys(condition.column for condition in rule.conditions)
    return [(column, f"is {' but '.join(by_column[column])}") for column in columns]


def _phrase(condition: Condition) -> str:
    values = condition.value if condition.op == "in" else [condition.value]
    shown = [quoted(format_value(value)) for value in values if value is not None]
    if condition.op == "in":
        return " or ".join(shown) if len(shown) < 3 else f"one of {', '.join(shown)}"
    phrases = _PHRASES | (_PHRASES_IN_TIME if isinstance(values[0], dt.date | dt.time) else {})
    return " ".join([phrases.get(condition.op, ""), *shown]).strip()
