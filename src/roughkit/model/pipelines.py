"""Estimators, in any nesting of pipelines and wrappers, as one flat `Model`."""

from typing import Any

from roughkit.errors import InputError
from roughkit.model.record import Model
from roughkit.registry import is_registered


def parts_of(estimator: Any) -> list[Any]:
    """Return the estimators that see a row in turn. A wrapper follows what it has `wrapped`."""
    if hasattr(estimator, "steps"):
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        return [part for step in steps for part in parts_of(step)]
    inner = parts_of(estimator.wrapped) if hasattr(estimator, "wrapped") else []
    return [*inner, estimator]


def steps_of(estimator: Any) -> list[Any]:
    """Return the parts that are no wrappers: transformers, and perhaps a classifier last."""
    return [part for part in parts_of(estimator) if not hasattr(part, "wrapped")]


def records_of(estimator: Any) -> list[Any]:
    """Return what each part learnt, refusing a part whose behaviour is not all in its record."""
    from sklearn.utils.validation import check_is_fitted

    parts = parts_of(estimator)
    for part in parts:
        if not is_registered(type(part)):
            raise InputError(
                f"A {type(part).__name__} cannot be saved or exported, nor monitored: only "
                "roughkit's own estimators can, and pipelines of them."
            )
        check_is_fitted(part)
    return [part.record_ for part in parts]


def as_model(estimator: Any) -> Model:
    """Return the record of a fitted classifier or pipeline. A `Model` is returned as it is."""
    return estimator if isinstance(estimator, Model) else Model.of(records_of(estimator))
