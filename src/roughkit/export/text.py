"""A rule model as text or Markdown, for people to read."""

import re
from typing import Any

from roughkit.export.sql import deferral_of, rule_model
from roughkit.model.file import steps_of
from roughkit.table.units import format_value
from roughkit.text import quoted

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]|#~$!&@]|<(?![ =])|:(?=//)|(?<=www)\.")


def _around(model: Any) -> list[str]:
    """Return what happens to a row before and after the rules."""
    lines = []
    for step in steps_of(model)[:-1]:
        for table in step.tables() if hasattr(step, "tables") else ():
            bins = ", ".join(f"{at}: {one.label}" for at, one in enumerate(table.intervals))
            lines.append(f"{quoted(table.column)} is first binned ({bins}).")
    deferral = deferral_of(model)
    return [*lines, deferral.reason_] if deferral else lines


def to_text(model: Any) -> str:
    return "\n".join([rule_model(model).describe(), *_around(model)]) + "\n"


def _escaped(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(lambda found: "&lt;" if found[0] == "<" else f"\\{found[0]}", text)


def to_markdown(model: Any) -> str:
    rules = rule_model(model)
    lines = [f"{_escaped(line)}\n" for line in (*rules.legend(), *_around(model))]
    lines += ["| | if | then | weight | support | confidence |", "|--:|---|---|--:|--:|--:|"]
    lines += [
        f"| {number} | {_escaped(rule.premise)} | {_escaped(quoted(rule.label))} "
        f"| {format_value(rule.weight)} | {rule.support:,.10g} | {rule.confidence:.1%} |"
        for number, rule in enumerate(rules.rules_, 1)
    ]
    return "\n".join(lines) + "\n"
