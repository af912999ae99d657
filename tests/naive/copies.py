"""Near-copies, pair by pair."""


def distance(first, second, apart, one_missing):
    return sum(
        one_missing if (a < 0) != (b < 0) else min(abs(a - b), apart)
        for a, b in zip(first, second, strict=True)
    )


def first_linked(distances, radius):
    """For each row, the first one that steps of at most `radius` lead to."""
    firsts = list(range(len(distances)))
    for _ in distances:
        firsts = [
            min(f for f, d in zip(firsts, row, strict=True) if d <= radius) for row in distances
        ]
    return firsts
