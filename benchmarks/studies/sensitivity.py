"""`ThreeWayClassifier(min_sensitivity=0.95)` on the risk tables, in percent of the test rows."""

from roughkit import ThreeWayClassifier

FOLDER = "risk"


def score(X_train, y_train, X_test, y_test):
    model = ThreeWayClassifier(min_sensitivity=0.95, pos_label=True).fit(X_train, y_train)
    flagged = model.predict(X_test)
    return {
        "sensitivity": 100 * flagged[y_test].mean(),
        "specificity": 100 * (~flagged[~y_test]).mean(),
    }
