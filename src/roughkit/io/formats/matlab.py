"""MATLAB files with a matrix X and classes Y, through SciPy."""

import io
from typing import Any

import numpy as np
import polars as pl

from roughkit.errors import InputError
from roughkit.io.formats.names import positional_names
from roughkit.io.limits import check_shape, check_sparse_shape, check_unpacked_size
from roughkit.io.raw import RawTable, Request
from roughkit.io.stream import Stream, damaged


def read_matlab(stream: Stream, request: Request) -> RawTable:
    """Read the matrix X, one row a sample, and the classes Y if the file has them."""
    source, content = request.source, stream.whole()
    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source} is in MATLAB's HDF5 format. Save it with save(..., '-v7').")
    listing = _matlab("whosmat", content, source)
    shapes = {name: shape for name, shape, _ in listing}
    x_name, y_name = (next((n for n in (c, c.lower()) if n in shapes), None) for c in "XY")
    if x_name is None or len(shapes[x_name]) != 2:
        raise InputError(f"{source} has no matrix X. Save the rows as X and their classes as Y.")
    check_shape(source, *shapes[x_name])
    if (x_name, shapes[x_name], "sparse") in listing:
        check_sparse_shape(source, shapes[x_name][0], shapes[x_name][1], len(content))
    wanted = [name for name in (x_name, y_name) if name]
    check_unpacked_size(source, sum(int(np.prod(shapes[name])) for name in wanted), len(content))
    variables = _matlab("loadmat", content, source, variable_names=wanted, spmatrix=False)
    X, *Y = (v.toarray() if hasattr(v, "toarray") else v for v in map(variables.get, wanted))
    if X.dtype.kind not in "biuf":
        raise InputError(f"X in {source} must be a matrix of real numbers.")
    # MATLAB packs a matrix of doubles into the smallest integers that hold it.
    frame = pl.from_numpy(X.astype(np.float64), positional_names(X.shape[1]), orient="row")
    frame = frame.hstack([_matlab_classes(Y[0], len(X), source)]) if Y else frame
    return RawTable.typed("MATLAB", frame.schema, [frame], "Y" if Y else None)


def _matlab(function: str, content: bytes, source: str, **options: Any) -> Any:
    import scipy.io

    try:
        return getattr(scipy.io, function)(io.BytesIO(content), **options)
    except MemoryError:
        raise
    except Exception:  # SciPy raises whatever the broken bytes happen to trip
        raise damaged(source, "MATLAB") from None


def _matlab_classes(Y: Any, n_rows: int, source: str) -> pl.Series:
    is_cells = Y.dtype.kind == "O" and all(np.size(cell) <= 1 for cell in Y.flat)
    if Y.size != n_rows or not (is_cells or Y.dtype.kind in "biufU"):
        raise InputError(f"Y in {source} must hold one class for each of the {n_rows:,} rows of X.")
    if is_cells:
        return pl.Series("Y", [str(cell.item()) if cell.size else None for cell in Y.flat])
    is_whole = Y.dtype.kind != "U" and bool(np.isfinite(Y).all() and not (Y % 1).any())
    return pl.Series("Y", Y.ravel().astype(np.int64) if is_whole else Y.ravel())
