"""AUC of two fixed models on all columns, and on those that the default reducer keeps."""

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks.tables import peer_encoder
from roughkit import NeighborhoodReducer

FOLDER = "risk"
JUDGES = {
    "boosting": lambda: HistGradientBoostingClassifier(max_depth=3, early_stopping=False),
    "logistic": lambda: LogisticRegression(C=0.1, max_iter=500),
}


def score(X, y, new, truth):
    kept = X.columns[NeighborhoodReducer().fit(X, y).get_support()]
    scores = {"columns": X.shape[1], "kept": len(kept)}
    for judge, build in JUDGES.items():
        for name, columns in ("all", X.columns), ("kept", kept):
            model = make_pipeline(peer_encoder(), build()).fit(X[columns], y)
            shares = model.predict_proba(new[columns])[:, 1]
            scores[f"{judge}, {name}"] = 100 * roc_auc_score(truth, shares)
    return scores
