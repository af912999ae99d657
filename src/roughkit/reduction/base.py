"""What the reducers share: which columns compete, and the selector API."""

from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Bools, Floats, Ints
from roughkit.base.estimator import TableEstimator
from roughkit.errors import warn
from roughkit.reduction.search import Reduct
from roughkit.table import Table
from roughkit.table.dataset import Dataset


class Reducer(SelectorMixin, TableEstimator):
    """A selector whose `transform` passes the kept columns through untouched, in table order.

    `reduct_` lists them in the order chosen, and `significance_`, in that order too, the fall of
    the criterion that each brought, as a share of its value on no columns. `scores_` has one
    score for every column, by position.
    """

    reduct_: Ints
    significance_: Floats
    scores_: Floats

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _store(self, reduct: Reduct) -> None:
        """Keep a search's result. A column scores its significance, and 0 if it was dropped."""
        self.reduct_ = np.array(reduct.columns, dtype=np.int64)
        self.significance_ = np.array(reduct.gains) / (reduct.empty_loss or 1.0)
        self.scores_ = np.zeros(self.n_features_in_)
        self.scores_[self.reduct_] = self.significance_
        if reduct.loss >= reduct.empty_loss:
            name = self.schema_.names[self.reduct_[0]]
            warn(f"No column tells the classes apart. {name!r} is kept so that one remains.")

    def _prepare(self) -> None:
        if not 0 <= self.reduct_.min() <= self.reduct_.max() < self.n_features_in_:
            raise ValueError("the reduct names a column that the model does not have")

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.reduct_] = True
        return mask

    def transform(self, X: Any) -> Any:
        """Return the kept columns of `X`, with their types, as the same kind of table."""
        source = self._checked(X)
        kept = source.select(sorted(self.reduct_.tolist()))
        # After a fit without names, the later steps know no names either.
        return kept.to_numpy() if source.header and "feature_names_in_" not in vars(self) else kept


def identifier_columns(table: Table) -> Ints:
    """Return the nominal columns with over 20 values, of which over 90% occur once."""
    found = []
    for position in np.flatnonzero(table.schema.n_categories > 20):
        codes = table.values[position]
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
        n_values = np.count_nonzero(counts)
        if n_values > 20 and np.count_nonzero(counts == 1) > 0.9 * n_values:
            found.append(position)
    return np.array(found, dtype=np.int64)


def fisher_scores(values: Floats, labels: Ints) -> Floats:
    """Return each column's variance between the classes over that within them, holes left out."""
    between, within = np.zeros(len(values)), np.zeros(len(values))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=1) / (~np.isnan(values)).sum(axis=1)
        for label in np.unique(labels):
            members = values[:, labels == label]
            known = (~np.isnan(members)).sum(axis=1)
            class_mean = np.nansum(members, axis=1) / known
            between += np.nan_to_num(known * (class_mean - mean) ** 2)
            within += np.nansum((members - class_mean[:, None]) ** 2, axis=1)
        return np.where(between > 0, between / within, 0.0)


def candidate_columns(training: Dataset, preselect: int | None = None) -> Ints:
    """Return the columns that compete, ascending, and at least one.

    Identifiers discern everything and predict nothing, so they are skipped with a warning.
    `preselect` keeps that many numeric columns, those of highest Fisher score.
    """
    table = training.table
    competes = np.ones(table.n_columns, dtype=bool)
    identifiers = identifier_columns(table)
    if len(identifiers):
        names = ", ".join(repr(table.schema.names[position]) for position in identifiers[:5])
        more = f" and {len(identifiers) - 5} more" if len(identifiers) > 5 else ""
        warn(f"Skipped {names}{more}: nearly every value occurs once, as in an identifier.")
        competes[identifiers] = False
    numeric = np.flatnonzero(~table.schema.nominal)
    if preselect is not None and preselect < len(numeric):
        scores = fisher_scores(table.scaled()[numeric], training.target)
        competes[numeric[np.argsort(-scores, kind="stable")[preselect:]]] = False
    return np.flatnonzero(competes) if competes.any() else np.zeros(1, dtype=np.int64)
