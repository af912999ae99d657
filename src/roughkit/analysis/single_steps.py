"""Single steps of the analysis, on all rows and without scores: `reduce` and `rules`."""

from collections import Counter
from typing import Any

import msgspec

import roughkit
from roughkit.analysis.columns import kept_columns, sampling_notes
from roughkit.analysis.pipeline import make_classifier, make_reducer, remember_spellings
from roughkit.analysis.prepare.labelled import Labelled, read_labelled
from roughkit.analysis.saved import About, SavedModel
from roughkit.analysis.settings import RULE_MODELS, Settings, flag
from roughkit.analysis.summary import ColumnScore
from roughkit.errors import InputError, check_choice, unknown_name
from roughkit.model.rule import Rule
from roughkit.report import text
from roughkit.report.wording import listed, percent
from roughkit.text import count, quoted

_PRINTED_RANKS = 50


class _Part(msgspec.Struct, frozen=True, kw_only=True):
    source: str
    rows: int
    unlabelled: int
    columns: int
    target: str
    classes: list[Any]
    ignored: list[str]
    ignored_because: dict[str, str]
    notes: list[str]

    def lines(self) -> list[str]:
        raise NotImplementedError

    def __str__(self) -> str:
        return text.paragraphs(text.heading(self), self.lines())


class KeptColumns(_Part, frozen=True, kw_only=True):
    kept: list[str]
    kept_columns: list[ColumnScore]

    def lines(self) -> list[str]:
        return text.column_lines(self.kept_columns, self.columns)


class Core(_Part, frozen=True, kw_only=True):
    core: list[str]

    def lines(self) -> list[str]:
        if not self.core:
            return ["The core is empty: any one column can be dropped."]
        return [f"Core, the columns in every reduct: {listed(self.core, len(self.core))}."]


class AllReducts(_Part, frozen=True, kw_only=True):
    reducts: list[list[str]]
    partial: bool

    def lines(self) -> list[str]:
        extent = "a partial list" if self.partial else "all that there are"
        names = [", ".join(map(quoted, reduct)) or "(no column)" for reduct in self.reducts]
        return [f"{count(len(names), 'reduct')}, {extent}:", *(f"  {one}" for one in names)]


class Ranking(_Part, frozen=True, kw_only=True):
    ranking: list[dict[str, Any]]

    def lines(self) -> list[str]:
        rows = [["column", "score", "in reducts"]]
        for one in self.ranking[:_PRINTED_RANKS]:
            rows.append([quoted(one["column"]), f"{one['score']:.3f}", percent(one["frequency"])])
        hidden = len(self.ranking) - _PRINTED_RANKS
        more = [f"  ... and {hidden:,} more: see --json"] if hidden > 0 else []
        return ["Columns, ranked by reducts of resampled rows:", *text.aligned(rows, "<>>"), *more]


class RuleList(_Part, frozen=True, kw_only=True):
    rules: list[Rule]
    legend: list[str]

    def lines(self) -> list[str]:
        return text.rule_lines(self.rules, self.legend)


def _facts(data: Labelled, notes: list[str]) -> dict[str, Any]:
    return {
        "source": data.source,
        "rows": len(data.labels),
        "unlabelled": data.unlabelled,
        "columns": data.table.n_columns,
        "target": data.target,
        "classes": data.classes.tolist(),
        "ignored": list(data.ignored),
        "ignored_because": data.ignored,
        "notes": notes,
    }


def reduce_table(table: Any, searches: list[str], search: dict[str, Any], **options: Any) -> _Part:
    """Fit a reducer, or run the one of `searches` ("all", "core", "rank") with `search`."""
    settings = Settings.of(**options)
    _refuse_mixed_options(searches, search, settings)
    reducer = make_reducer(settings)
    if reducer is None:
        raise InputError("--reducer none keeps every column. Name a reducer.")
    data = read_labelled(table, settings)
    rows, names = (data.take(), data.y), data.names
    if searches == ["core"]:
        return Core(core=[names[at] for at in roughkit.core(*rows, **search)], **_facts(data, []))
    if searches == ["all"]:
        found = roughkit.reducts(*rows, **search)
        named = [[names[at] for at in reduct] for reduct in found]
        return AllReducts(reducts=named, partial=found.partial, **_facts(data, []))
    if searches == ["rank"]:
        ranking = [
            {"column": one.column, "score": float(one.score), "frequency": float(one.frequency)}
            for one in roughkit.rank_columns(*rows)
        ]
        return Ranking(ranking=ranking, **_facts(data, []))
    kept = kept_columns(data, reducer.fit(*rows), Counter())
    facts = _facts(data, sampling_notes(reducer, len(data.labels)))
    return KeptColumns(kept=[column.name for column in kept], kept_columns=kept, **facts)


def _refuse_mixed_options(searches: list[str], search: dict[str, Any], settings: Settings) -> None:
    if len(searches) > 1:
        raise InputError(f"Give only one of {' and '.join(map(flag, searches))}.")
    check_choice("--holes", search.get("missing", "any"), ["any", "value"])
    for option in search:
        owners = ["all"] if option == "limit" else ["all", "core"]
        if not set(searches) & set(owners):
            name = "--holes" if option == "missing" else flag(option)
            cure = " For a reducer, use --reducer-param radius=R." if option == "radius" else ""
            raise InputError(f"{name} goes with {' or '.join(map(flag, owners))}.{cure}")
    for option in settings.changed().keys() - {"target", *settings.reading} if searches else ():
        raise InputError(f"{flag(searches[0])} cannot honour {flag(option)}. Drop one of them.")


def learn_rules(table: Any, **options: Any) -> tuple[RuleList, SavedModel]:
    """Fit a rule learner on every usable column."""
    settings = Settings.of(**options)
    if settings.model not in RULE_MODELS:
        raise unknown_name("rule learner", settings.model, RULE_MODELS)
    model = make_classifier(settings)
    data = read_labelled(table, settings)
    remember_spellings(model.fit(data.take(), data.y), data.info)
    rules = RuleList(rules=model.rules_, legend=model.legend(), **_facts(data, []))
    return rules, SavedModel(model, About.of(data))
