"""The one place that knows how NumPy, pandas and polars hold their columns."""

import sys
from typing import Any

import numpy as np

from roughkit.arrays import Array
from roughkit.errors import InputError
from roughkit.table.sources.base import Source
from roughkit.table.sources.in_numpy import NumpySource
from roughkit.table.sources.in_pandas import PandasSource
from roughkit.table.sources.in_polars import PolarsSource


def as_source(X: Any) -> Source:
    """Wrap a frame, an array or a list of rows, refusing what is no table."""
    if isinstance(X, Source):
        return X
    source: Source
    if _is_instance(X, "pandas", "DataFrame"):
        source = PandasSource(X)
    elif _is_instance(X, "polars", "DataFrame"):
        source = PolarsSource(X)
    elif _is_instance(X, "pyarrow", "Table"):
        import polars as pl

        source = PolarsSource(pl.DataFrame(X))
    elif _is_instance(X, "dask.dataframe", "DataFrame") or _is_instance(X, "dask.array", "Array"):
        raise InputError(
            "A Dask table may not fit in memory. Use roughkit.dask.fit(estimator, X, y) and "
            "roughkit.dask.predict(model, X) on a Dask DataFrame, or call X.compute() first."
        )
    elif type(X) is dict or _is_instance(X, "polars", "LazyFrame"):
        cure = "pandas.DataFrame(X)" if type(X) is dict else "X.collect()"
        raise InputError(f"X must be a frame or an array, not a {type(X).__name__}. Use {cure}.")
    else:
        return NumpySource(_as_matrix(X))
    if not source.n_rows or not source.n_columns:
        raise InputError(f"The table is empty: {source.n_rows} rows, {source.n_columns} columns.")
    return source


def column_source(column: Any) -> Source | None:
    """Wrap a pandas or polars series as a table of one column; None for anything else."""
    if _is_instance(column, "pandas", "Series"):
        return PandasSource(column.to_frame())
    return PolarsSource(column.to_frame()) if _is_instance(column, "polars", "Series") else None


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _as_matrix(X: Any) -> Array:
    if isinstance(X, list | tuple):
        # Left to NumPy, the row [1.5, "a"] would become two strings.
        inferred = np.asarray(X)
        X = np.asarray(X, dtype=object) if inferred.dtype.kind == "U" else inferred
    if isinstance(X, np.ma.MaskedArray):
        missing: Any = np.nan if X.dtype.kind in "fiu" else None
        X = np.where(np.ma.getmaskarray(X), missing, X.data)
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind != "c":
        return X
    from sklearn.utils import check_array

    return np.asarray(check_array(X, dtype=None, ensure_all_finite=False))
