"""From the settings to a reducer and a classifier, and fitting the two as one pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

import roughkit
from roughkit.analysis.prepare.frames import select
from roughkit.analysis.settings import Settings
from roughkit.arrays import Array, Floats
from roughkit.base.estimator import TableClassifier
from roughkit.base.weights import fit_weighted
from roughkit.errors import InputError, option, unknown_name
from roughkit.registry import REDUCERS, classifier_choices, estimator_class
from roughkit.table import Source


@dataclass(frozen=True)
class Fitted:
    """A classifier fitted on the columns at `kept`, which ascend, and the reducer behind them."""

    classifier: Any
    reducer: Any
    kept: list[int]

    def predict_proba(self, rows: Source) -> Floats:
        return self.classifier.predict_proba(select(rows, self.kept))


def fit_pipeline(
    reducer: Any, classifier: Any, rows: Source, y: Array, weights: Floats | None = None
) -> Fitted:
    """Fit copies of the two on `rows`. Without a reducer, every column is kept."""
    kept = list(range(rows.n_columns))
    if reducer is not None:
        reducer = fit_weighted(clone(reducer), rows, y, weights)
        kept = sorted(reducer.reduct_.tolist())
    return Fitted(fit_weighted(clone(classifier), select(rows, kept), y, weights), reducer, kept)


def make_classifier(settings: Settings) -> Any:
    model = settings.model
    if isinstance(model, str):
        if model not in (choices := classifier_choices()):
            raise unknown_name("model", model, choices)
        model = estimator_class(choices[model])()
    if not isinstance(model, TableClassifier):
        raise InputError(
            f"{option('model')} must be a roughkit classifier, not a {type(model).__name__}."
        )
    options = {
        "max_rules": settings.max_rules,
        "max_conditions": settings.max_conditions,
        "class_weight": settings.class_weight,
    }
    return _configured(clone(model), "model", settings, options, settings.model_param)


def make_reducer(settings: Settings) -> Any:
    """Return the reducer, or None where all columns are to be kept."""
    reducer = settings.reducer
    if reducer is None or reducer == "none":
        if settings.max_features is not None or settings.reducer_param:
            given = option("reducer_param" if settings.reducer_param else "max_features")
            raise InputError(
                f"{given} needs a reducer. Drop it, or drop {option('reducer', 'none')}."
            )
        return None
    if reducer == "discernibility":
        reducer = roughkit.DiscernibilityReducer()
    elif isinstance(reducer, str):
        if reducer not in REDUCERS:
            raise unknown_name("reducer", reducer, REDUCERS)
        reducer = roughkit.NeighborhoodReducer(criterion=reducer)
    options = {
        "max_features": settings.max_features,
        "keep": list(settings.keep) or None,
        "class_weight": settings.class_weight,
    }
    return _configured(clone(reducer), "reducer", settings, options, settings.reducer_param)


def _configured(
    estimator: Any,
    role: str,
    settings: Settings,
    options: dict[str, Any],
    parameters: Mapping[str, Any] | None,
) -> Any:
    """Set the options that were given, and refuse one that the estimator would ignore."""
    known, name = estimator.get_params(deep=False), type(estimator).__name__
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() - known.keys():
        raise InputError(
            f"{name} cannot honour {option(key)}. Drop it, or choose another {option(role)}."
        )
    for parameter in parameters or {}:
        if parameter not in known:
            raise InputError(f"{name}: {unknown_name('parameter', parameter, known)}")
        if parameter in given:
            raise InputError(f"{parameter} is set by {option(parameter)} too. Give it once.")
    if settings.n_jobs is not None and "n_jobs" in known:
        given["n_jobs"] = settings.n_jobs
    return estimator.set_params(**given | dict(parameters or {}))
