"""What the reducers share: which columns compete, and the selector API."""

from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Bools, Floats, Ints
from roughkit.base.estimator import FromRecord, TableEstimator
from roughkit.errors import warn
from roughkit.model.record import Selection
from roughkit.reduction.search import Reduct
from roughkit.table import Table
from roughkit.table.dataset import Dataset
from roughkit.text import listed


class Reducer(SelectorMixin, TableEstimator):
    """A selector whose `transform` passes the kept columns through untouched, in table order.

    `reduct_` lists them in the order chosen, and `significance_`, in that order too, the fall of
    the criterion that each brought, as a share of its value on no columns. `scores_` has one
    score for every column, by position.
    """

    record_: Selection
    significance_: Floats
    scores_: Floats

    reduct_ = FromRecord[Ints]()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _keep_reduct(
        self, data: Dataset, reduct: Reduct, scores: Floats | float = 0.0, **attributes: object
    ) -> Self:
        """Keep a search's result. A column scores its significance, and at least `scores`."""
        schema, columns = data.table.schema, np.array(reduct.columns, dtype=np.int64)
        if reduct.loss >= reduct.empty_loss:
            name = schema.names[columns[0]]
            warn(f"No column tells the classes apart. {name!r} is kept so that one remains.")
        significance, own = (
            np.array(reduct.gains) / (reduct.empty_loss or 1.0),
            np.zeros(len(schema.columns)),
        )
        own[columns] = significance
        record = Selection(schema, data.classes, columns)
        return self._keep(
            record, significance_=significance, scores_=np.maximum(own, scores), **attributes
        )

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.reduct_] = True
        return mask

    def transform(self, X: Any) -> Any:
        """Return the kept columns of `X`, with their types, as the same kind of table."""
        source = self._checked(X)
        return self.record_.transform(source)


def identifier_columns(table: Table, weights: Floats | None = None) -> Ints:
    """Return the nominal columns with over 20 values, of which over 90% occur once."""
    found, once = [], 1 if weights is None else min(weights.max(), 1)
    for position in np.flatnonzero(table.schema.n_categories > 20):
        counts = np.bincount(np.nan_to_num(table.values[position] + 1).astype(np.intp), weights)[1:]
        counts = counts[counts > 0]
        if len(counts) > 20 and np.mean(counts <= once) > 0.9:
            found.append(position)
    return np.array(found, dtype=np.int64)


def fisher_scores(values: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    """Return each column's variance between the classes over that within them, on known values."""
    between, within = np.zeros(len(values)), np.zeros(len(values))
    counts = ~np.isnan(values) if weights is None else ~np.isnan(values) * weights
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values * counts, axis=1) / counts.sum(axis=1)
        for label in np.unique(labels):
            members, own = values[:, labels == label], counts[:, labels == label]
            known = own.sum(axis=1)
            class_mean = np.nansum(members * own, axis=1) / known
            between += np.nan_to_num(known * (class_mean - mean) ** 2)
            within += np.nansum(own * (members - class_mean[:, None]) ** 2, axis=1)
        return np.where(between > 0, between / within, 0.0)


def candidate_columns(training: Dataset, preselect: int | None = None) -> Ints:
    """Return the columns that compete, ascending, and at least one.

    Identifiers discern everything and predict nothing, so they are skipped with a warning.
    `preselect` keeps that many numeric columns, those of highest Fisher score.
    """
    table = training.table
    competes = np.ones(table.n_columns, dtype=bool)
    identifiers = identifier_columns(table, training.weights)
    if len(identifiers):
        names = listed([table.schema.names[position] for position in identifiers], 5, repr)
        warn(f"Skipped {names}: nearly every value occurs once, as in an identifier.")
        competes[identifiers] = False
    numeric = np.flatnonzero(~table.schema.nominal)
    if preselect is not None and preselect < len(numeric):
        scores = fisher_scores(table.scaled()[numeric], training.target, training.weights)
        competes[numeric[np.argsort(-scores, kind="stable")[preselect:]]] = False
    return np.flatnonzero(competes) if competes.any() else np.zeros(1, dtype=np.int64)
