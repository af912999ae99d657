"""Accept a label or defer: Yao's three-way decisions around any probabilistic classifier."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Array, Bools, Floats, Ints
from roughkit.base.estimator import WholeEstimator
from roughkit.decisions.thresholds import lowest_threshold
from roughkit.errors import InputError, check_number, warn
from roughkit.model.explanation import Explanation
from roughkit.rules.evidence import EvidenceRuleClassifier
from roughkit.runtime.threads import run_each
from roughkit.table import as_source, encode_labels
from roughkit.table.folds import stratified_folds

DEFAULT_MAX_ERROR = 0.05


def _final_step(estimator: Any) -> Any:
    return _final_step(estimator[-1]) if hasattr(estimator, "steps") else estimator


class ThreeWayClassifier(ClassifierMixin, MetaEstimatorMixin, WholeEstimator):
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
    cv : the number of stratified folds behind the out-of-fold confidences.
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
    threshold_: float | None
    reason_: str

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_error: float | None = None,
        costs: Any = None,
        cv: int = 5,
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

    def _fresh(self) -> Any:
        estimator = clone(self._template())
        if self.categorical_features is not None:
            estimator.set_params(categorical_features=self.categorical_features)
        return estimator

    def fit(self, X: Any, y: Any) -> Self:
        source = as_source(X)
        classes, labels = encode_labels(y, source.n_rows)
        return self.fit_by(
            lambda fresh: fresh.fit(source.native, classes[labels]),
            lambda _: (self._out_of_fold(source, classes, labels), labels),
        )

    def fit_by(
        self, fit: Callable[[Any], Any], held_out: Callable[[Any], tuple[Floats, Ints]]
    ) -> Self:
        """Fit where the rows are elsewhere. `fit` fits a fresh estimator and returns it.

        `held_out` gets that one, and returns probabilities for unseen rows and their true classes.
        """
        check_number("max_error", self.max_error, 0, 1, optional=True, above=True, below=True)
        check_number("cv", self.cv, 2, integer=True)
        if self.max_error is not None and self.costs is not None:
            raise InputError("Give max_error or costs, not both.")
        if not hasattr(self._template(), "predict_proba"):
            raise InputError("estimator must be a classifier with predict_proba.")
        self.estimator_ = fit(self._fresh())
        self._prepare()
        if self.costs is None:
            self._calibrate(*held_out(self.estimator_))
        else:
            self.threshold_ = None
            self.reason_ = "A row is deferred if that has the least expected cost."
        return self

    @classmethod
    def calibrated(
        cls, estimator: Any, out_of_fold: Floats, labels: Ints, max_error: float
    ) -> Self:
        """Wrap a fitted estimator, given out-of-fold probabilities and the labels' indices."""
        check_number("max_error", max_error, 0, 1, above=True, below=True)
        model = cls(clone(estimator), max_error=max_error)
        model.estimator_ = estimator
        model._prepare()
        model._calibrate(out_of_fold, labels)
        return model

    def _prepare(self) -> None:
        self._costs = None
        if self.costs is not None:
            k = len(self.classes_)
            try:
                self._costs = np.array(self.costs, dtype=np.float64)
            except (TypeError, ValueError):
                self._costs = np.empty(0)
            if self._costs.shape != (k, k + 1) or not np.isfinite(self._costs).all():
                raise InputError(
                    f"costs must be {k} × {k + 1} finite numbers: a row for each true class, "
                    "with a column for each label and a last one for deferring."
                )

    def _out_of_fold(self, source: Any, classes: Array, labels: Ints) -> Floats:
        shares = np.zeros((len(labels), len(classes)))
        folds = stratified_folds(labels, self.cv, self.random_state)

        def fill(fold: int) -> None:
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            if len(train) and len(test):
                model = self._fresh().fit(source.take(train), classes[labels[train]])
                seen = np.searchsorted(classes, model.classes_)
                shares[np.ix_(test, seen)] = model.predict_proba(source.take(test))

        run_each(fill, range(self.cv), self.n_jobs, "Finding the threshold")
        return shares

    def _calibrate(self, shares: Floats, labels: Ints) -> None:
        target = self.max_error or DEFAULT_MAX_ERROR
        confidence, wrong = shares.max(axis=1), shares.argmax(axis=1) != labels
        self.threshold_ = lowest_threshold(confidence, wrong, target)
        goal = f"the error among accepted rows is at most {100 * target:g}%"
        if self.threshold_ is None:
            self.reason_ = (
                f"Every row is deferred: at no confidence do the {len(labels):,} held-out rows "
                f"show with 90% certainty that {goal}. Allow more error, or add rows."
            )
            warn(self.reason_)
        elif self.threshold_ == 0:
            self.reason_ = f"No row need be deferred: on held-out rows, {goal}."
        else:
            self.reason_ = (
                f"A row is deferred if its confidence is below {self.threshold_}, so that {goal}."
            )

    def predict_proba(self, X: Any) -> Floats:
        """Return the estimator's probabilities."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> Array:
        """Return a label for every row, deferred or not."""
        chosen = self.chosen_by(self.predict_proba(X))
        return self.classes_.take(chosen)

    def chosen_by(self, probabilities: Floats) -> Ints:
        """Return `predict`'s labels, as indices into `classes_`, from `predict_proba`'s answer."""
        if self._costs is None:
            return probabilities.argmax(axis=1)
        return self._expected_costs(probabilities)[:, :-1].argmin(axis=1)

    def deferred(self, X: Any) -> Bools:
        """Return True for each row that is too uncertain to decide."""
        return self.deferred_by(self.predict_proba(X))

    def deferred_by(self, probabilities: Floats) -> Bools:
        """Return `deferred` from probabilities that `predict_proba` has already given."""
        if self._costs is not None:
            expected = self._expected_costs(probabilities)
            return expected.argmin(axis=1) == len(self.classes_)
        if self.threshold_ is None:
            return np.ones(len(probabilities), dtype=bool)
        return probabilities.max(axis=1) < self.threshold_

    def _expected_costs(self, shares: Floats) -> Floats:
        # Added class by class, as a query would: a matrix product may round a tie another way.
        expected = np.zeros((len(shares), shares.shape[1] + 1))
        for share, costs in zip(shares.T, self._costs, strict=True):  # type: ignore[arg-type]
            expected += share[:, None] * costs
        return expected

    @available_if(lambda self: hasattr(_final_step(self._template()), "explain"))
    def explain(self, X: Any) -> list[Explanation]:
        """Return the estimator's reasons for each row, with a note on those that are deferred."""
        check_is_fitted(self)
        model, rows = self.estimator_, X
        while hasattr(model, "steps"):
            rows, model = model[:-1].transform(rows) if len(model) > 1 else rows, model[-1]
        shares, labels = self.predict_proba(X), self.classes_.tolist()
        decisions = zip(self.chosen_by(shares), self.deferred_by(shares), shares, strict=True)
        return [
            replace(
                record,
                label=labels[chosen],
                confidence=float(own[chosen]),
                note=f"{record.note} Deferred.".strip() if is_deferred else record.note,
            )
            for record, (chosen, is_deferred, own) in zip(
                model.explain(rows), decisions, strict=True
            )
        ]
