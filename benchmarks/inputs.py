"""The tables that jobs are timed on, by name, and the setups that call something on them."""

from functools import cache, partial

import numpy as np
import polars as pl

from benchmarks.tables import folds, load_table, made_up_table, peer_encoder

SMALL, SMALL_NUMBERS = "200 × 20 mixed", "200 × 20 numbers"
HOLED, WIDE = "20,000 × 30 holed", "200 × 50,000"
LONG, LONG_NUMBERS = "100,000 × 30", "100,000 × 20 numbers"
HUGE, HUGE_NOMINAL = "1,000,000 × 30", "1,000,000 × 10 nominal"

# Rows, numeric columns, text columns, and the share of holes.
MADE_UP = {
    SMALL: (200, 14, 6, 0.05),
    SMALL_NUMBERS: (200, 20),
    HOLED: (20_000, 20, 10, 0.1),
    WIDE: (200, 50_000),
    LONG: (100_000, 20, 10, 0.02),
    LONG_NUMBERS: (100_000, 20),
    HUGE: (1_000_000, 20, 10, 0.02),
    HUGE_NOMINAL: (1_000_000, 0, 10),
}
LIBRARIES = {"NumPy": lambda X: X.to_numpy(), "pandas": lambda X: X, "polars": pl.from_pandas}


def table(name, library="pandas"):
    """Return a whole made-up or public table, such as "risk/hmeq", and its labels."""
    folder, _, stem = name.rpartition("/")
    X, y = (
        made_up_table(*MADE_UP[name]) if name in MADE_UP else load_table(stem, folder or "tables")
    )
    return LIBRARIES[library](X), y


@cache
def split(name, library="pandas"):
    """Return the training rows, their labels and the test rows of the first fold."""
    X, y, new, _ = next(folds(*table(name)))
    return LIBRARIES[library](X), y, LIBRARIES[library](new)


@cache
def encoded(name):
    """Return `split` as numbers, for peers that take nothing else. This is not timed."""
    X, y, new = split(name)
    encoder = peer_encoder().fit(X)
    return encoder.transform(X), np.unique(y, return_inverse=True)[1], encoder.transform(new)


def on_table(function, name, library="pandas", **options):
    """Return the setup that times `function(X, y)` on a whole table."""
    return lambda: partial(function, *table(name, library), **options)


def on_split(make, method, name, library="pandas", n_rows=None):
    """Return the setup that times a new model's `fit`, or another method on the test rows.

    The library "encoded" is for peers. With `n_rows`, the test rows are cut or repeated.
    """

    def setup():
        X, y, new = encoded(name) if library == "encoded" else split(name, library)
        if method == "fit":
            return lambda: make().fit(X, y)
        if n_rows:
            new = getattr(new, "iloc", new)[np.arange(n_rows) % len(new)]
        return partial(getattr(make().fit(X, y), method), new)

    return setup
