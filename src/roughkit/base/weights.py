"""Passing the rows' weights to any estimator or pipeline."""

from typing import Any

from sklearn import config_context
from sklearn.utils.validation import has_fit_parameter

from roughkit.arrays import Floats
from roughkit.errors import InputError


def fit_weighted(estimator: Any, X: Any, y: Any, weights: Floats | None) -> Any:
    """Fit an estimator, giving the weights to each of its steps."""
    if weights is None:
        return estimator.fit(X, y)
    with config_context(enable_metadata_routing=False):  # which would refuse step__parameter
        return estimator.fit(X, y, **dict.fromkeys(weight_keywords(estimator), weights))


def weight_keywords(estimator: Any) -> list[str]:
    """Return the keywords by which `fit` takes weights. Refuse a step that would ignore them."""
    if hasattr(estimator, "steps"):
        steps = (pair for pair in estimator.steps if pair[1] not in (None, "passthrough"))
        return [f"{name}__{keyword}" for name, step in steps for keyword in weight_keywords(step)]
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"{type(estimator).__name__} cannot honour sample weights. Drop them, or choose "
            "an estimator that can."
        )
    return ["sample_weight"]
