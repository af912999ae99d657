"""`ThreeWayClassifier(min_sensitivity=0.95)` on the risk tables, in percent of the test rows."""

from benchmarks.tables import folds, load_table, manifest
from roughkit import ThreeWayClassifier

FOLDER = "risk"


def scores(name):
    X, labels = load_table(name, FOLDER)
    y = labels == manifest(FOLDER)[name]["positive"]
    for X_train, y_train, X_test, y_test in folds(X, y, every_fold=True):
        model = ThreeWayClassifier(min_sensitivity=0.95, pos_label=True).fit(X_train, y_train)
        flagged = model.predict(X_test)
        yield {
            "sensitivity": 100 * flagged[y_test].mean(),
            "specificity": 100 * (~flagged[~y_test]).mean(),
        }
