"""The scikit-learn contract, kept once for every estimator."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from roughkit.arrays import Array, Floats
from roughkit.table import (
    Schema,
    Source,
    Table,
    as_source,
    encode_table,
)
from roughkit.table.dataset import Dataset, learn_dataset


class WholeEstimator(BaseEstimator):
    """An estimator that a failed or interrupted `fit` leaves as it was.

    Otherwise the new table's schema could stand beside the old model, and give wrong answers.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        if "fit" in vars(cls):
            cls.fit = _undone_on_failure(cls.fit)
        super().__init_subclass__(**kwargs)


def _undone_on_failure(fit: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fit)
    def whole_fit(self: BaseEstimator, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return whole_fit


class TableEstimator(WholeEstimator):
    """An estimator on mixed, incomplete tables.

    Its fitted state is the attributes that end in an underscore and are annotated on its class.
    `save` writes exactly those, and `_prepare` rebuilds whatever follows from them.
    """

    categorical_features: Any

    schema_: Schema
    classes_: Array
    n_features_in_: int
    feature_names_in_: Array

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in vars(self)

    def _learn(self, X: Any, y: Any, sample_weight: Any = None) -> Dataset:
        """Encode the training rows, and record their schema, classes and column names."""
        source = as_source(X)
        training = learn_dataset(source, y, self.categorical_features, sample_weight)
        self._record(training.table.schema, training.classes, source)
        return training

    def _record(self, schema: Schema, classes: Array, source: Source) -> None:
        self.schema_, self.classes_, self.n_features_in_ = schema, classes, source.n_columns
        self.__dict__.pop("feature_names_in_", None)
        if source.header:
            self.feature_names_in_ = np.array(source.header, dtype=object)

    def _prepare(self) -> None:
        """Build the private state that follows from the fitted one, after `fit` and `load`.

        Raise `ValueError` if the fitted attributes do not agree with each other: kernels check
        no bounds, and a model file may be damaged.
        """

    def _checked(self, X: Any) -> Source:
        """Wrap new rows, which must have the training columns."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        source = as_source(X)
        header = self.schema_.names if "feature_names_in_" in vars(self) else None
        if source.header != header or source.n_columns != self.n_features_in_:
            validate_data(self, source.native, reset=False, skip_check_array=True)
        return source

    def _encode(self, X: Any) -> Table:
        source = self._checked(X)
        return encode_table(source, self.schema_)


class TableClassifier(ClassifierMixin, TableEstimator, metaclass=ABCMeta):
    """A classifier whose label is the first of the most probable classes."""

    def _checked(self, X: Any) -> Source:
        """Also accept a frame with more columns than the model's, and find those by name."""
        source = as_source(X) if self.__sklearn_is_fitted__() else None
        if source and "feature_names_in_" in vars(self) and source.n_columns > self.n_features_in_:
            positions = _positions_by_name(self.schema_.names, source.header or [])
            source = source if positions is None else as_source(source.select(positions))
        return super()._checked(source or X)

    @abstractmethod
    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each class, in `classes_` order."""

    def predict(self, X: Any) -> Array:
        """Return each row's label, in the type that the training labels had."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_.take(winners)


def _positions_by_name(wanted: Sequence[str], header: list[str]) -> list[int] | None:
    if any(header.count(name) != 1 for name in wanted):
        return None
    return [header.index(name) for name in wanted]
