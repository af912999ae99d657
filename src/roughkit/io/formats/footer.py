"""The rows that a person or a program adds below a table: totals, averages and remarks."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from roughkit.io.raw import RawRows, Request, row_excerpt
from roughkit.table.numbers import NUMBER, plain_digits

_MOST_ROWS = 20  # more would find longer footers, and put more data at risk
_MOST_COLUMNS = 60  # summed to test a row; bounds the time on a wide table
_LABELLED_TOLERANCE = 1e-3  # relative; a printed total or mean is rounded
# A row with no label could be data, so it must be the exact sum of many rows and dwarf each.
_UNLABELLED_TOLERANCE = 1e-6
_FEWEST_SUMMED_ROWS = 11
_LEAST_TOTAL_RATIO = 3
_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal|average|mean|mittelwert|moyenne)\W*"
)
_REMARK = re.compile(
    r"(?i)(sources?|notes?|quelle) ?:|(exported|generated|printed|copyright) |[*©] ?\w|# "
    r"|\(?\d+ rows\b|```"
)


def is_remark(cells: Sequence[str], *, set_apart: bool) -> bool:
    """Tell whether the filled cells of a row below a table are prose about it."""
    is_prose = len(cells) == 1 and bool(re.search(r"[^\W\d]{2}", cells[0]))
    return bool(_REMARK.match(cells[0].strip())) or (set_apart and is_prose)


def note_footer(row: int, cells: Sequence[str], request: Request) -> None:
    request.note(
        f"The table ends above row {row}. What stands below it was passed over: "
        f"{row_excerpt(cells)}.",
        warning=True,
    )


def without_footer(part: RawRows, request: Request) -> RawRows:
    """Leave out the longest run of last rows that are all remarks or summaries of the rest."""
    height, width = part.cells.shape
    last: list[dict[int, str]] = []
    for at in range(height - 1, max(height - _MOST_ROWS, 1), -1):
        cells = ("" if cell is None else str(cell).strip() for cell in part.cells.row(at))
        filled = {column: cell for column, cell in enumerate(cells) if cell}
        words = [cell for cell in filled.values() if not re.match(r"\W*\d[\d\W]*$", cell)]
        is_labelled = any(map(_SUMMARY.fullmatch, words))
        if not (is_labelled or len(filled) == 1 or (not words and len(filled) < width)):
            break
        last.insert(0, filled)
    for end in range(height - len(last), height):
        footer = last[end - height :]
        # An empty row sets a footer apart, unless the table's own rows are spaced so too.
        set_apart = part.rows[end] - part.rows[end - 1] > part.rows[end - 1] - part.rows[end - 2]
        if all(
            (len(row) == 1 < width and is_remark([*row.values()], set_apart=set_apart))
            or _is_summary(row, part.cells, end, at)
            for at, row in enumerate(footer, end)
        ):
            note_footer(part.rows[end], [*footer[0].values()], request)
            return part.without(np.arange(end, height))
    return part


def _is_summary(row: dict[int, str], cells: pl.DataFrame, end: int, at: int) -> bool:
    """With a label, a row needs the sum or mean of one column; without, the sum of each."""
    columns = [cells.to_series(column).alias("") for column in list(row)[:_MOST_COLUMNS]]
    if labels := [column for column, cell in row.items() if _SUMMARY.fullmatch(cell)]:
        # "Average" may be a rating, and a constant column is its own mean.
        is_rating = (cells.to_series(labels[0]).cast(pl.String) == row[labels[0]]).sum() > 1
        may_be_mean = len(row) < cells.width and not is_rating
        return any(
            abs(summary / own - 1) < _LABELLED_TOLERANCE
            for column in columns
            for above, own in _readings(column, end, at)
            for summary in (above.sum(), above.mean() if may_be_mean else 0)
        )
    return end >= _FEWEST_SUMMED_ROWS and all(
        any(
            abs(above.sum() / own - 1) < _UNLABELLED_TOLERANCE
            and own > _LEAST_TOTAL_RATIO * above.max() > 0
            for above, own in _readings(column, end, at)
        )
        for column in columns
    )


def _readings(column: pl.Series, end: int, at: int) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the numbers above `end` and the one in row `at`, by either decimal mark."""
    if column.dtype.is_numeric():
        readings = iter([column])
    elif column.dtype == pl.String and column[at : at + 1].str.contains(NUMBER).any():
        readings = (plain_digits(column.str.strip_chars(), mark) for mark in ".,")
    else:
        return
    for reading in readings:
        values = reading.cast(pl.Float64, strict=False)
        if values[at] and values[:end].count():
            yield values[:end].drop_nulls().to_numpy(), values[at]
