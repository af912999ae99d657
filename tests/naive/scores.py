"""AUC and its variance from every pair of rows (DeLong, DeLong and Clarke-Pearson, 1988)."""

import numpy as np


def auc_and_variance(scores, is_event):
    events = [score for score, own in zip(scores, is_event, strict=True) if own]
    others = [score for score, own in zip(scores, is_event, strict=True) if not own]
    wins = np.array([[(high > low) + (high == low) / 2 for low in others] for high in events])
    variance = wins.mean(axis=1).var() / len(events) + wins.mean(axis=0).var() / len(others)
    return wins.mean(), variance
