"""How large a table may be. Reading in batches has no limit on length."""

from roughkit.errors import InputError

MAX_FILE_BYTES = 4_000_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_ROW_BYTES = 64_000_000
MAX_COLUMNS = 250_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 100_000_000

MAX_PACKING_RATIO = 200
"""Tables pack 3 to 50 times. A small file that unpacks far more would only exhaust memory."""
ANY_RATIO_BYTES = 250_000_000

MAX_CELLS_PER_BYTE = 25
"""A sparse file does not store its zeros, but each takes memory once the table is read."""
ANY_SPARSE_CELLS = 20_000_000

MAX_SPAN_PER_FILLED_CELL = 20
"""A sheet is loaded as one rectangle, in which an empty cell takes as much memory as any."""
ANY_SPAN_CELLS = 5_000_000


def check_file_size(source: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB for a table that is read "
            "whole. Use a sample of its rows."
        )


def check_unpacked_size(source: str, unpacked: int, packed: int) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed))
    if unpacked > limit:
        raise InputError(
            f"{source} unpacks to more than {limit / 1e6:,.0f} MB, the limit for a packed file "
            "of its size. Use a sample of its rows."
        )


def check_row_size(source: str, size: int) -> None:
    if size > MAX_ROW_BYTES:
        raise InputError(
            f"{source} has a row over the limit of {MAX_ROW_BYTES / 1e6:g} MB. "
            "Look for a quotation mark that is not closed."
        )


def check_shape(source: str, n_rows: int, n_columns: int, max_cells: int = MAX_CELLS) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save fewer, or check that its rows and columns are not swapped."
        )
    if n_rows * n_columns > max_cells:
        raise InputError(
            f"{source} spans {n_rows:,} rows by {n_columns:,} columns, and the limit is "
            f"{max_cells:,} cells. Save a part of it, and use that."
        )


def check_sparse_shape(source: str, n_rows: int, n_columns: int, n_bytes: int) -> None:
    check_shape(source, n_rows, n_columns)
    if n_rows * n_columns > (limit := max(ANY_SPARSE_CELLS, MAX_CELLS_PER_BYTE * n_bytes)):
        raise InputError(
            f"{source} has {n_rows:,} rows by {n_columns:,} columns with its zeros written out, "
            f"and the limit for a file of its size is {limit:,} cells. Save fewer rows or columns."
        )
