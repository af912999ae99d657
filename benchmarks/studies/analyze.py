"""The model of `analyze` beside the same rules on all columns: percent correct and AUC.

Only wide tables are listed. On the others `analyze` tries no reducer, and the two are one model.
"""

import numpy as np
from sklearn.metrics import roc_auc_score

import roughkit as rk
from benchmarks.tables import load_table


def applies(name):
    return load_table(name)[0].shape[1] > 40


def score(X_train, y_train, X_test, y_test):
    analysis = rk.analyze(X_train, y_train, compare=False)
    whole = rk.EvidenceRuleClassifier().fit(X_train, y_train)
    figures = {"share reduced": float(analysis.reducer is not None)}
    for name, model in {"analyze": analysis.model, "all columns": whole}.items():
        figures[name] = 100 * model.score(X_test, y_test)
        if len(np.unique(y_train)) == 2:
            figures[f"{name}, AUC"] = 100 * roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
    return figures
