"""The report: a summary as one HTML page that needs no network and runs no script.

Its charts are markup, not Matplotlib's: importing that takes longer than most analyses.
"""

import math
from pathlib import PurePath
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from roughkit.analysis.summary import Summary
from roughkit.errors import option
from roughkit.model.printing import grids, heaviest_first
from roughkit.report import wording
from roughkit.report.text import CARD_RULES, PRINTED_RULES
from roughkit.table.units import format_value
from roughkit.text import count, listed, percent, printable

_MOST_RULES = 1_000
_MOST_COLUMNS = 60
_MOST_MATRIX_CLASSES = 30
_DEFERRED_SHARES = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
_ERROR_STEPS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.25)


def report_html(summary: Summary) -> str:
    environment = Environment(
        loader=PackageLoader("roughkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "count": count,
        "plain": lambda value: printable(format_value(value)),
        "number": "{:,.10g}".format,
    }
    lowest = min(
        summary.baseline, summary.interval[0], *(one.interval[0] for one in summary.comparisons)
    )
    return environment.get_template("report.html").render(
        s=summary,
        wording=wording,
        listed=listed,
        option=option,
        file_name=PurePath(summary.source).name,
        rules=heaviest_first(summary.rules),
        grids=grids(summary.scorecard, CARD_RULES) if summary.scorecard else (),
        shown_rules=PRINTED_RULES,
        most_rules=_MOST_RULES,
        most_columns=_MOST_COLUMNS,
        is_unstable=np.median([one.folds for one in summary.kept_columns]) < summary.folds / 2,
        has_matrix=len(summary.classes) <= _MOST_MATRIX_CLASSES,
        confusions=_commonest_confusions(summary),
        axis_start=max(math.floor(10 * lowest - 0.3) / 10, 0),
        trade_offs=_trade_offs(summary),
        error_step=_error_step(summary),
    )


def _commonest_confusions(summary: Summary) -> list[tuple[Any, Any, int]]:
    """Return the true class, the class given and the count, for the largest mistakes."""
    mistakes = np.array(summary.confusion)
    np.fill_diagonal(mistakes, 0)
    largest = np.unravel_index(np.argsort(-mistakes, None, kind="stable")[:15], mistakes.shape)
    return [
        (summary.classes[true], summary.classes[given], int(mistakes[true, given]))
        for true, given in zip(*largest, strict=True)
        if mistakes[true, given]
    ]


def _trade_offs(summary: Summary) -> list[tuple[float, float]]:
    """Return the points of the curve that are nearest to a few round shares."""
    points = (min(summary.curve, key=lambda at: abs(at[0] - share)) for share in _DEFERRED_SHARES)
    return list(dict.fromkeys(points))


def _error_step(summary: Summary) -> float:
    """Return a round step for the error axis, four of which hold the curve and the target."""
    marks = (
        (summary.deferral.max_error, summary.deferral.accepted_error) if summary.deferral else ()
    )
    top = max(*(error for _, error in summary.curve), *filter(None, marks), 0)
    return next(step for step in _ERROR_STEPS if 4 * step >= top)
