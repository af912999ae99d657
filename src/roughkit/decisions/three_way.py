"""Accept a label or defer: Yao's three-way decisions around any probabilistic classifier."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.base.estimator import Estimator, FromRecord, TableEstimator
from roughkit.decisions.drift import find_drift
from roughkit.decisions.validation import OutOfFold, cross_validate
from roughkit.errors import InputError, check_number, option, warn
from roughkit.model.decision import Decision
from roughkit.model.explanation import Explanation
from roughkit.model.pipelines import steps_of
from roughkit.rules.evidence import EvidenceRuleClassifier
from roughkit.table import Source, as_source, encode_labels, learn_table
from roughkit.table.copies import find_copies
from roughkit.table.folds import Fold, Splitter
from roughkit.table.groups import equal_rows
from roughkit.table.sources import column_source

DEFAULT_MAX_ERROR = 0.05


class ThreeWayClassifier(ClassifierMixin, MetaEstimatorMixin, Estimator):
    """Label every row, and say which rows are too uncertain to decide.

    Parameters
    ----------
    estimator : a classifier or pipeline with `predict_proba`; `EvidenceRuleClassifier()` if None.
    max_error : the error to allow among the accepted rows; 0.05 if `costs` is None too. A row
        is accepted if its confidence reaches the lowest threshold at which a one-sided 90% upper
        bound on the out-of-fold error meets this target.
    costs : k × (k + 1) costs of each action (the classes, then deferring) for each true class,
        in `classes_` order. A row is deferred if that has strictly the least expected cost, and
        `predict` gives the label of least expected cost.
    cv : the number of stratified folds behind the out-of-fold confidences. As in `analyze`,
        copies and near-copies stay in one fold, and later rows are held out instead if the
        estimator leans on a date and does much worse on them. Or a scikit-learn splitter, or a
        list of (train, test) indices, whose folds are used as they are.
    categorical_features : passed to the estimator, if given.
    random_state : seeds the folds.
    n_jobs : threads for the folds; None uses every core.

    Attributes
    ----------
    estimator_ : the estimator, fitted on all rows.
    threshold_ : the least confidence accepted; None with `costs`, or where the target cannot
        be met and every row is deferred.
    reason_ : a sentence that says which rows are deferred, and why.

    References
    ----------
    Y. Yao, Three-way decisions with probabilistic rough sets, Information Sciences, 2010.
    """

    estimator_: BaseEstimator
    record_: Decision

    threshold_ = FromRecord[float | None]()
    reason_ = FromRecord[str]()

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_error: float | None = None,
        costs: Any = None,
        cv: Any = 5,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.max_error = max_error
        self.costs = costs
        self.cv = cv
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        tags.input_tags.sparse = False
        return tags

    def __getattr__(self, name: str) -> Any:
        shared = ("classes_", "n_features_in_", "feature_names_in_", "schema_", "rules_")
        if name in shared and "estimator_" in vars(self):
            return getattr(self.estimator_, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _template(self) -> Any:
        return EvidenceRuleClassifier() if self.estimator is None else self.estimator

    @property
    def wrapped(self) -> Any:
        """The estimator inside: the fitted one, if there is one."""
        return self.estimator_ if self.__sklearn_is_fitted__() else self._template()

    def fresh(self) -> Any:
        """Return an unfitted copy of the estimator inside."""
        estimator = clone(self._template())
        if self.categorical_features is not None:
            estimator.set_params(categorical_features=self.categorical_features)
        return estimator

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the estimator and the threshold. Rows of one of `groups` are held out together."""
        source = as_source(X)
        classes, labels = encode_labels(y, source.n_rows)
        codes = None if groups is None else _group_codes(groups, source.n_rows)
        return self.fit_by(
            lambda fresh: fresh.fit(source.native, classes[labels]),
            partial(self._held_out, source, classes, labels, codes),
        )

    def _held_out(
        self, source: Source, classes: Array, labels: Ints, groups: Floats | None, fitted: Any
    ) -> OutOfFold:
        def validate(folds: list[Fold]) -> OutOfFold:
            if not folds:
                what = "1 sample" if source.n_rows == 1 else "so few distinct rows or groups"
                raise InputError(f"A threshold cannot be found from {what}. Add rows.")
            return cross_validate(fit, source.take, classes, splitter, folds, self.n_jobs)

        def fit(X: Any, y: Array) -> Any:
            return self.fresh().fit(X, y)

        splitter = Splitter(labels, None, groups, random_state=self.random_state)
        if _gives_folds(self.cv):
            pairs = check_cv(self.cv).split(source.native, classes[labels], groups)
            return validate(
                [Fold(*(np.arange(len(labels))[side] for side in two)) for two in pairs]
            )
        splitter, first = replace(splitter, n_folds=self.cv), steps_of(fitted)[0]
        try:
            table = learn_table(
                source, first.categorical_features if isinstance(first, TableEstimator) else None
            )
        except InputError as error:  # another library's estimator may accept more
            warn(f"The folds take no account of copies or dates. {error}")
            return validate(splitter.shuffled())
        splitter = replace(splitter, copies=find_copies(table, labels, equal_rows(table.values)))
        shuffled = validate(folds := splitter.shuffled())
        if drift := find_drift(fitted, table, splitter, folds, shuffled, validate):
            warn(f"{drift} The threshold comes from the later rows.")
        return drift.held_out if drift else shuffled

    def fit_by(self, fit: Callable[[Any], Any], held_out: Callable[[Any], OutOfFold]) -> Self:
        """Fit where the rows are elsewhere. `fit` fits a fresh estimator and returns it.

        `held_out` gets that one, and returns its probabilities for unseen rows.
        """
        check_number("max_error", self.max_error, 0, 1, optional=True, above=True, below=True)
        if not _gives_folds(self.cv):
            check_number("cv", self.cv, 2, integer=True)
        if self.max_error is not None and self.costs is not None:
            raise InputError("Give max_error or costs, not both.")
        if not hasattr(self._template(), "predict_proba"):
            raise InputError("estimator must be a classifier with predict_proba.")
        estimator = fit(self.fresh())
        if self.costs is None:
            decision = _by_error(held_out(estimator), self.max_error or DEFAULT_MAX_ERROR)
        else:
            costs = _checked_costs(self.costs, len(estimator.classes_))
            reason = "A row is deferred if that has the least expected cost."
            decision = Decision(reason, costs=costs)
        return self._keep(decision, estimator_=estimator)

    def _check(self) -> None:
        if self.record_.costs is not None:
            _checked_costs(self.record_.costs, len(self.classes_))

    def predict_proba(self, X: Any) -> Floats:
        """Return the estimator's probabilities."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> Array:
        """Return a label for every row, deferred or not."""
        shares = self.predict_proba(X)
        return self.classes_.take(self.record_.chosen(shares))

    def deferred(self, X: Any) -> Bools:
        """Return True for each row that is too uncertain to decide."""
        shares = self.predict_proba(X)
        return self.record_.deferred(shares)

    @available_if(lambda self: hasattr(steps_of(self)[-1], "explain"))
    def explain(self, X: Any) -> list[Explanation]:
        """Return the estimator's reasons for each row, with a note on those that are deferred."""
        shares, labels = self.predict_proba(X), self.classes_.tolist()
        *transformers, classifier = steps_of(self)
        for transformer in transformers:
            X = transformer.transform(X)
        decided = self.record_.chosen(shares), self.record_.deferred(shares), shares
        return [
            replace(
                record,
                label=labels[chosen],
                confidence=float(own[chosen]),
                note=f"{record.note} Deferred.".strip() if is_deferred else record.note,
            )
            for record, chosen, is_deferred, own in zip(
                classifier.explain(X), *decided, strict=True
            )
        ]


def _gives_folds(cv: Any) -> bool:
    return hasattr(cv, "get_n_splits") or (isinstance(cv, Iterable) and not isinstance(cv, str))


def _group_codes(groups: Any, n_rows: int) -> Floats:
    """Return the groups as numbers in their own order, with NaN for a row that has none."""
    table = learn_table(column_source(groups) or np.array(groups, dtype=object).reshape(-1, 1))
    if table.n_rows != n_rows:
        raise InputError(f"{option('groups')} has {table.n_rows:,} values for {n_rows:,} rows.")
    return table.values[0]


def _checked_costs(given: Any, k: int) -> Floats:
    try:
        costs = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        costs = np.empty(0)
    if costs.shape != (k, k + 1) or not np.isfinite(costs).all():
        raise InputError(
            f"costs must be {k} × {k + 1} finite numbers: a row for each true class, "
            "with a column for each label and a last one for deferring."
        )
    return costs


def _by_error(held_out: OutOfFold, max_error: float) -> Decision:
    threshold = held_out.threshold(max_error)
    goal = f"the error among accepted rows is at most {100 * max_error:g}%"
    reason = f"A row is deferred if its confidence is below {threshold}, so that {goal}."
    if threshold == 0:
        reason = f"No row need be deferred: on held-out rows, {goal}."
    elif threshold is None:
        reason = (
            f"Every row is deferred: at no confidence do the {len(held_out.truth):,} held-out rows "
            f"show with 90% certainty that {goal}. Allow more error, or add rows."
        )
        warn(reason)
    return Decision(reason, max_error, threshold)
