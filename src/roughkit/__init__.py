"""Rough sets for mixed, incomplete tables: which columns matter, which rules explain the class."""

import lazy_loader

from roughkit.runtime import fork as _fork  # noqa: F401  (it must see every fork)

__version__ = "0.1.0"

# The stub beside this file lists the names. They load on first use, so that `roughkit --help`
# imports neither Numba nor scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
