"""A rule model as text or Markdown, for people to read."""

import re

from roughkit.model.binning import Binning
from roughkit.model.record import Model
from roughkit.model.rule_set import rule_set_of
from roughkit.table.units import format_value
from roughkit.text import quoted

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]|#~$!&@]|<(?![ =])|:(?=//)|(?<=www)\.")


def _around(model: Model) -> list[str]:
    """Return what happens to a row before and after the rules."""
    lines = []
    for step in model.steps:
        if isinstance(step, Binning):
            for position in step.numeric:
                bins = ", ".join(f"{at}: {one}" for at, one in enumerate(step.labels(position)))
                lines.append(f"{quoted(step.schema.names[position])} is first binned ({bins}).")
    return [*lines, model.decision.reason] if model.decision else lines


def to_text(model: Model) -> str:
    return "\n".join([rule_set_of(model).describe(), *_around(model)]) + "\n"


def _escaped(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(lambda found: "&lt;" if found[0] == "<" else f"\\{found[0]}", text)


def to_markdown(model: Model) -> str:
    rules = rule_set_of(model)
    lines = [f"{_escaped(line)}\n" for line in (*rules.legend(), *_around(model))]
    lines += ["| | if | then | weight | support | confidence |", "|--:|---|---|--:|--:|--:|"]
    lines += [
        f"| {number} | {_escaped(rule.premise)} | {_escaped(quoted(rule.label))} "
        f"| {format_value(rule.weight)} | {rule.support:,.10g} | {rule.confidence:.1%} |"
        for number, rule in enumerate(rules.rules, 1)
    ]
    return "\n".join(lines) + "\n"
