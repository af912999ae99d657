"""The options of an analysis that turn probabilities into decisions."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from roughkit.analysis.settings import Settings
from roughkit.decisions.goals import CUTOFFS
from roughkit.decisions.three_way import ThreeWayClassifier
from roughkit.errors import InputError, option
from roughkit.table.folds import N_FOLDS

_OPTIONS = ("max_error", *CUTOFFS, "pos_label")


def unwrapped(settings: Settings) -> Settings:
    """Return the settings with a `ThreeWayClassifier` parted into its estimator and its options."""
    model = settings.model
    if not isinstance(model, ThreeWayClassifier):
        return settings
    for name in (name for name in _OPTIONS if getattr(settings, name) is not None):
        raise InputError(f"The model defers already. Set {option(name)} on it alone.")
    if (model.cv, model.random_state) != (N_FOLDS, 0):
        raise InputError(
            "analyze makes its own folds. Leave the ThreeWayClassifier's cv and random_state "
            f"alone, and steer the folds with {option('group')} or {option('time')}."
        )
    return replace(settings, model=model.fresh())


def make_decider(settings: Settings, classifier: object, k: int) -> ThreeWayClassifier | None:
    """Return what decides around a classifier of k classes, or None if nothing was asked."""
    if isinstance(settings.model, ThreeWayClassifier):
        return clone(settings.model).set_params(estimator=clone(classifier))
    asked = {name: getattr(settings, name) for name in _OPTIONS}
    asked = {name: value for name, value in asked.items() if value is not None}
    if asked.keys() == {"pos_label"}:  # naming the class to find changes no label
        asked["costs"] = (1 - np.eye(k)).tolist()
    return ThreeWayClassifier(clone(classifier), **asked) if asked else None
