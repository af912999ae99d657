"""AUC and log-loss of the learned neighbourhoods on the risk tables."""

from sklearn.metrics import log_loss, roc_auc_score

from roughkit import NeighborhoodClassifier

FOLDER = "risk"


def score(X, y, new, truth):
    shares = NeighborhoodClassifier().fit(X, y).predict_proba(new)[:, 1]
    return {"AUC": 100 * roc_auc_score(truth, shares), "log-loss": log_loss(truth, shares)}
