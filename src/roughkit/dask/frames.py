"""The public functions. Each runs on the current Dask scheduler, such as an open `Client`."""

import os
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta, meta_nonempty
from msgspec.structs import replace
from sklearn.utils.validation import check_is_fitted

from roughkit.dask.fitting import merge_discretizers, plan_for, sampling_note, search, weigh
from roughkit.dask.partitions import Partitions, Rows
from roughkit.dask.sampling import SAMPLE_ROWS, count_classes, draw_sample, refuse_empty
from roughkit.decisions.three_way import ThreeWayClassifier
from roughkit.discretize.discretizer import ThreeWayDiscretizer
from roughkit.errors import InputError, RoughkitWarning, unknown_name, warn
from roughkit.model.pipelines import parts_of, steps_of
from roughkit.rules.base import RuleClassifier
from roughkit.table import encode_labels
from roughkit.table.feed import Feed

_NUMBERS_A_PARTITION = 2**40


def fit(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    max_samples: int | None = None,
    random_state: Any = None,
) -> Any:
    """Fit an estimator, a `Pipeline` or a `ThreeWayClassifier` in place, and return it.

    A discretizer is fitted on every partition, and the results are merged. Any other step is
    fitted on a stratified sample of all partitions, and a warning says so. Rules then get their
    weights, support and confidence from all rows.

    Parameters
    ----------
    X : a Dask DataFrame, or the path of a folder of Parquet files.
    y : a Dask Series of labels, partitioned like `X`.
    target : instead of `y`, the name of the class column of `X`.
    max_samples : the sample's size. By default the estimator's own `max_samples`, else 100,000.
    random_state : seeds the sample. By default the estimator's own `random_state`, else 0.
    """
    partitions, plan = _labelled(X, y, target), plan_for(estimator, max_samples, random_state)
    if isinstance(estimator, ThreeWayDiscretizer):
        fitted = merge_discretizers(estimator, partitions) or refuse_empty()
    else:
        census = count_classes(partitions)
        defers = any(isinstance(part, ThreeWayClassifier) for part in parts_of(estimator))
        n_rows = int(census.counts.sum())
        drawn = draw_sample(partitions, census, plan, holds_out=defers and n_rows > plan.limit)
        fitted = search(estimator, partitions, drawn)
        if n_rows > plan.limit:
            if not drawn.held_out.any():  # else the rules were weighed before the cut-offs were set
                weigh(fitted, partitions)
            warn(sampling_note(estimator, int((~drawn.held_out).sum()), n_rows))
    last, name = steps_of(fitted)[-1], y.name if target is None else target
    if isinstance(last, RuleClassifier) and isinstance(name, str):  # the sample's labels had none
        last.record_ = replace(last.record_, schema=replace(last.schema_, target=name))
    vars(estimator).update(vars(fitted))
    return estimator


def sample(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    max_samples: int = SAMPLE_ROWS,
    random_state: Any = 0,
) -> tuple[pd.DataFrame, Any]:
    """Return a stratified sample as a pandas frame and its labels. The parameters are `fit`'s.

    The classes keep their shares, but that each has 20 rows or all that it has.
    """
    partitions, plan = _labelled(X, y, target), plan_for(None, max_samples, random_state)
    rows = draw_sample(partitions, count_classes(partitions), plan).rows
    return rows.X, rows.y


def predict(model: Any, X: Any) -> dd.Series:
    """Return each row's label, lazily and partitioned like `X`."""
    return _by_partition(model, X, _labels)


def predict_proba(model: Any, X: Any) -> dd.DataFrame:
    """Return each row's probabilities, lazily, with a column named for each class."""
    return _by_partition(model, X, _probabilities)


def deferred(model: ThreeWayClassifier, X: Any) -> dd.Series:
    """Return, lazily, True for each row that is too uncertain to decide."""
    return _by_partition(model, X, _deferrals)


def transform(model: Any, X: Any) -> dd.DataFrame:
    """Return what a reducer, a discretizer or a pipeline of them makes of `X`, lazily."""
    return _by_partition(model, X, _transformed)


def _labels(model: Any, X: pd.DataFrame) -> pd.Series:
    return pd.Series(model.predict(X), X.index, name="prediction")


def _probabilities(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(model.predict_proba(X), X.index, model.classes_)


def _deferrals(model: Any, X: pd.DataFrame) -> pd.Series:
    return pd.Series(model.deferred(X), X.index, name="deferred")


def _transformed(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(model.transform(X), X.index)


def _by_partition(model: Any, X: Any, answer: Callable[[Any, pd.DataFrame], Any]) -> Any:
    check_is_fitted(model)
    frame = _frame(X)
    if set(names := getattr(model, "feature_names_in_", frame.columns)) <= set(frame.columns):
        frame = frame[list(names)]  # the target may be among the others
    # An answer for made-up rows shows the result's types, and wrong columns at once. Made-up
    # text might stand where the model reads dates, so it is left out.
    example = meta_nonempty(make_meta(frame))
    for name in example.select_dtypes(["object", "string"]):
        example[name] = example[name].mask([True] * len(example))
    with Feed().watching():
        empty = answer(model, example).iloc[:0]

    def answered(partition: pd.DataFrame, model: Any) -> Any:
        with Feed().watching() as feed:
            result = answer(model, partition) if len(partition) else empty
        for sentence in feed.notices():
            distributed.warn(sentence, RoughkitWarning)  # a worker's goes to the client
        return result

    # The result is computed later, by when the model may have been fitted again.
    return frame.map_partitions(answered, dask.delayed(deepcopy(model)), meta=empty)


def _frame(X: Any) -> dd.DataFrame:
    if isinstance(X, str | os.PathLike):
        # Otherwise a column's type would depend on whether a partition has missing values.
        return dd.read_parquet(X, dtype_backend="numpy_nullable")
    if not isinstance(X, dd.DataFrame):
        raise InputError(
            f"X must be a Dask DataFrame or a folder of Parquet files, not a {type(X).__name__}. "
            "A table in memory goes to the estimator's own methods."
        )
    return X


def _labelled(X: Any, y: Any, target: str | None) -> Partitions:
    frame = _frame(X)
    if (y is None) == (target is None):
        raise InputError("Give either y, a Dask Series, or target, the name of the class column.")
    if target is not None:
        if target not in frame.columns:
            raise unknown_name("column", target, map(str, frame.columns))
        pairs = [(part, target) for part in frame.to_delayed()]
    elif isinstance(y, dd.Series) and y.npartitions == frame.npartitions:
        # Optimised apart, the two could be cut into different partitions.
        both = (one.to_delayed(optimize_graph=False) for one in (frame, y))
        pairs = list(zip(*both, strict=True))
    else:
        raise InputError(_NOT_ALIGNED)
    return Partitions([(at, *pair) for at, pair in enumerate(pairs)], (_rows,))


_NOT_ALIGNED = (
    "y must be a Dask Series with the partitions and the index of X. Take both from one frame, "
    "or name its class column as target=."
)


def _rows(source: tuple[int, pd.DataFrame, Any]) -> Rows | None:
    number, X, y = source
    if not isinstance(y, pd.Series):
        X, y = X.drop(columns=y), X[y]
    if not X.index.equals(y.index):
        raise InputError(_NOT_ALIGNED)
    if not len(X):
        return None
    return Rows(X, *encode_labels(y, len(X)), number * _NUMBERS_A_PARTITION + np.arange(len(X)))
