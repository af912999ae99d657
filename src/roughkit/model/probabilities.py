"""From votes and weights of evidence to probabilities whose argmax is the winner."""

import numpy as np

from roughkit.arrays import Array, Floats


def softmax(evidence: Array) -> Floats:
    """Return the probabilities for rows of weights of evidence, one weight a class."""
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    total = shares.cumsum(axis=1)[:, -1:]  # class by class, as a query adds them
    return _keep_winner(shares / total, evidence)


def vote_shares(votes: Array) -> Floats:
    """Return rows of votes, normalised. Every row needs a positive vote."""
    return _keep_winner(votes / votes.sum(axis=1, keepdims=True), votes)


def _keep_winner(shares: Floats, scores: Array) -> Floats:
    """Give the winner the next float up where rounding lost its lead."""
    winners = scores.argmax(axis=1)
    lost = np.flatnonzero(shares.argmax(axis=1) != winners)
    shares[lost, winners[lost]] = np.nextafter(shares[lost].max(axis=1), 2.0)
    return shares
