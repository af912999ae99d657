"""What a reducer found, column by column."""

from collections import Counter
from typing import Any

import numpy as np

from roughkit.analysis.prepare.labelled import Labelled
from roughkit.analysis.summary import ColumnScore
from roughkit.text import count

_RUNNERS_UP = 10
_KINDS = {"nominal": "category", "datetime": "date and time"}


def kept_columns(data: Labelled, reducer: Any, times_kept: Counter[int]) -> list[ColumnScore]:
    """Return the kept columns in the order chosen; without a reducer, all of them."""
    kept = range(data.table.n_columns) if reducer is None else reducer.reduct_.tolist()
    stand_ins = dict(zip(kept, getattr(reducer, "stand_ins_", []), strict=False))
    return [_scored(data, reducer, at, times_kept[at], stand_ins.get(at, [])) for at in kept]


def runners_up(data: Labelled, reducer: Any, times_kept: Counter[int]) -> list[ColumnScore]:
    """Return the dropped columns that the folds kept most often, or that score highest."""
    if reducer is None:
        return []
    folds = np.zeros(data.table.n_columns, dtype=np.int64)
    folds[list(times_kept)] = list(times_kept.values())
    order = np.lexsort((-reducer.scores_, -folds))
    order = order[~np.isin(order, reducer.reduct_) & ((folds > 0) | (reducer.scores_ > 0))[order]]
    return [_scored(data, reducer, at, times_kept[at], []) for at in order[:_RUNNERS_UP].tolist()]


def sampling_notes(reducer: Any, n_rows: int) -> list[str]:
    """Say so if the reducer scored sets of columns on a sample."""
    probes = getattr(reducer, "n_probes_", n_rows)
    if probes < n_rows:
        return [f"Sets of columns were scored on a seeded sample of {count(probes, 'row')}."]
    return []


def _scored(data: Labelled, reducer: Any, at: int, folds: int, stand_ins: Any) -> ColumnScore:
    column = data.table.schema.columns[at]
    return ColumnScore(
        name=column.name,
        kind=_KINDS.get(column.kind, column.kind),
        missing=float(np.isnan(data.table.values[at]).mean()),
        score=None if reducer is None else float(reducer.scores_[at]),
        folds=folds,
        stand_ins=[data.names[other] for other in stand_ins],
    )
