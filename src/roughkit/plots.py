"""Plots of an analysis. Each takes its `summary`, draws on `ax` or a new figure, and returns it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from roughkit.discretize.plot import plot_cores
from roughkit.errors import InputError
from roughkit.text import printable

if TYPE_CHECKING:
    from roughkit.analysis.summary import Evaluation, Summary

__all__ = ["plot_accuracy", "plot_columns", "plot_confusion", "plot_cores", "plot_deferral"]

_BLUE, _GREY, _AMBER = "#1f5f99", "#8793a0", "#b45f06"
_MOST_BARS = 30
_MOST_COUNTED_CLASSES = 15
_LONGEST_NAME = 32


def plot_columns(summary: "Summary", ax: Axes | None = None) -> Axes:
    """Draw the scores of the kept columns, and in grey those of the best dropped ones."""
    if any(column.score is None for column in summary.kept_columns):
        raise InputError("The columns have no scores, since the analysis used no reducer.")
    columns = [*summary.kept_columns, *summary.runners_up][:_MOST_BARS]
    colours = [_BLUE if at < len(summary.kept) else _GREY for at in range(len(columns))]
    ax = _axes(ax)
    ax.barh(range(len(columns)), [column.score or 0 for column in columns], color=colours)
    _name_ticks(ax.yaxis, [column.name for column in columns])
    ax.set(xlabel="Score", ylim=(len(columns) - 0.4, -0.6))
    return ax


def plot_accuracy(summary: "Summary", ax: Axes | None = None) -> Axes:
    """Draw the accuracy and its 95% interval beside the other models' and the baseline."""
    models: list[Any] = [summary, *summary.comparisons]
    ax = _axes(ax)
    for at, model in enumerate(models):
        colour = _GREY if at else _BLUE
        ax.hlines(at, *model.interval, color=colour)
        ax.plot(model.accuracy, at, "o", color=colour)
    ax.axvline(summary.baseline, color=_AMBER, linestyle="--", label="Baseline")
    _name_ticks(ax.yaxis, ["This model", *(model.name for model in summary.comparisons)])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Accuracy", ylim=(len(models) - 0.5, -0.5))
    ax.legend(frameon=False)
    return ax


def plot_confusion(scores: "Evaluation", ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix, shaded by each true class's share."""
    ax, counts = _axes(ax), np.array(scores.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(counts) <= _MOST_COUNTED_CLASSES:
        for (row, column), number in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            ax.text(column, row, f"{number:,}", ha="center", va="center", color=colour)
    is_long = max(len(str(label)) for label in scores.classes) * len(counts) > 40
    _name_ticks(ax.xaxis, scores.classes, rotation=90 if is_long else 0)
    _name_ticks(ax.yaxis, scores.classes)
    ax.set(xlabel="Predicted", ylabel="True")
    return ax


def plot_deferral(scores: "Evaluation", ax: Axes | None = None) -> Axes:
    """Draw the error on the accepted rows against the share deferred, least confident first."""
    ax, (deferred, errors) = _axes(ax), np.array(scores.curve).T
    marker = "o" if len(errors) < 20 else ""
    ax.plot(deferred, errors, color=_BLUE, marker=marker, markersize=4, clip_on=False, zorder=3)
    top, deferral = max(errors.max(), 0.01), scores.deferral
    if deferral and deferral.max_error:
        ax.axhline(deferral.max_error, color=_AMBER, linestyle="--", linewidth=1, label="Target")
        top = max(top, deferral.max_error, deferral.accepted_error or 0)
        if deferral.accepted_error is not None:
            point = deferral.deferred, deferral.accepted_error
            ax.plot(*point, "o", color=_AMBER, label="This model", clip_on=False, zorder=4)
        ax.legend(frameon=False)
    ax.set(xlim=(0, 1), ylim=(0, 1.1 * top), xlabel="Rows deferred", ylabel="Error on the rest")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _name_ticks(axis: Any, names: Iterable[Any], **style: Any) -> None:
    """Label ticks with users' names, which are never read as mathematics or TeX."""
    texts = [printable(str(name)) for name in names]
    texts = [one if len(one) <= _LONGEST_NAME else one[: _LONGEST_NAME - 1] + "…" for one in texts]
    axis.set_ticks(range(len(texts)), texts, parse_math=False, usetex=False, **style)
