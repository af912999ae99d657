"""The pipeline of `analyze` beside the same rules on all columns: accuracy in percent.

Where one class has over three quarters of the rows, "least recall" is that of the worst class
with 10 test rows or more, under balanced weights.
"""

import numpy as np

from roughkit.analysis.pipeline import fit_pipeline, make_classifier, make_reducer
from roughkit.analysis.prepare.labelled import read_labelled
from roughkit.analysis.settings import Settings


def fitted_classifier(X, y, **options):
    settings = Settings.of(target=y, **options)
    data = read_labelled(X, settings)
    pipeline = fit_pipeline(make_reducer(settings), make_classifier(settings), data.take(), data.y)
    return pipeline.classifier


def score(X_train, y_train, X_test, y_test):
    reduced = fitted_classifier(X_train, y_train)
    whole = fitted_classifier(X_train, y_train, reducer="none")
    figures = {
        "analyze": 100 * reduced.score(X_test, y_test),
        "all columns": 100 * whole.score(X_test, y_test),
        "columns kept": reduced.n_features_in_,
        "conditions": sum(rule.size for rule in reduced.rules_),
    }
    classes, sizes = np.unique(y_test, return_counts=True)
    if sizes.max() > 0.75 * len(y_test) and (sizes >= 10).sum() > 1:
        labels = fitted_classifier(X_train, y_train, class_weight="balanced").predict(X_test)
        recalls = [np.mean(labels[y_test == one] == one) for one in classes[sizes >= 10]]
        figures["least recall"] = 100 * min(recalls)
    return figures
