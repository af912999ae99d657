"""CSV and its relatives, block by block.

The `csv` module defines how rows are read, and polars is the fast path for regular blocks. It
cannot serve alone: it misreads stray quotation marks, and pads a short row in silence.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate, chain, repeat

import numpy as np
import polars as pl

from roughkit.errors import InputError, option
from roughkit.io.formats.dialect import Dialect, find_dialect, holds
from roughkit.io.formats.footer import is_remark, note_footer
from roughkit.io.formats.layout import HEAD_ROWS, Layout, Row, find_layout
from roughkit.io.formats.number_plan import Plan, plain_numbers
from roughkit.io.limits import check_row_size
from roughkit.io.raw import RawRows, RawTable, Request
from roughkit.io.stream import Stream, not_text
from roughkit.text import count

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_MOST_CONTROLS = 0.04  # as a share of the first bytes; random bytes have 0.1
_HEAD_BYTES = 500_000  # fewer rows show the layout of a wide table, as each is slow to split
_FEWEST_HEAD_ROWS = 10
_END = "\ufdd0"  # a noncharacter, so no text holds it
_BLOCK_BYTES_PER_COLUMN = 2000  # polars pays for every column of every block


def read_delimited(stream: Stream, request: Request) -> RawTable:
    skip, raw = request.options.skip or 0, []
    for block in stream.text_blocks:
        raw += block.splitlines(keepends=True)
        if len(raw) >= skip + _FEWEST_HEAD_ROWS:
            break
    n_small = bisect(list(accumulate(map(len, raw[: skip + HEAD_ROWS]))), _HEAD_BYTES)
    lines = [line.decode() for line in raw[: max(n_small, skip + _FEWEST_HEAD_ROWS)]]
    start = "".join(lines).encode()
    if len(start) - len(start.translate(None, _CONTROLS)) > 2 + _MOST_CONTROLS * len(start):
        raise not_text(request.source, "plain")
    dialect = find_dialect(lines[skip:], stream.ending, request)
    padded = dialect.is_padded(start)
    reader = dialect.reader(lines, padded=padded)
    ends, head = [0], []
    for row in reader:
        head.append(row)
        ends.append(reader.line_num)
    # Between commas, one cell more than the header has may come of a decimal comma.
    may_name_rows = dialect.separator != "," or lines[-1].startswith(dialect.quote)
    layout = find_layout(head, request, may_name_rows=may_name_rows)
    for at in range(skip, layout.start):
        above = lines[ends[at] : ends[at + 1]]
        is_title = len(above) == len(head[at]) == 1
        if not (is_title or dialect.is_well_quoted("".join(above), padded=padded)):
            raise _misquoted(at + 1, dialect, request)
    request.note(f"The file was read as text with cells separated by {dialect.described()}.")
    if len(layout.names) == 1 and not request.needed and all(" " in line for line in lines):
        request.note(
            f"The file has one column. If spaces part its cells, "
            f"give {option('separator', 'space')}.",
            warning=True,
        )
    body = _Body(dialect, layout, request)
    blocks = body.widened(chain([b"".join(raw[ends[layout.start] :])], stream.text_blocks))
    parts = body.batches(blocks) if request.in_batches else body.whole(blocks, head[layout.start :])
    return replace(layout.table("CSV", parts), separator=dialect.separator)


def _misquoted(number: int, dialect: Dialect, request: Request) -> InputError:
    q = dialect.quote
    return InputError(
        f"Row {number} of {request.source} has a cell that opens with a quotation mark but does "
        f"not end at the next one. Enclose the whole cell, and write each {q} within it as {q}{q}, "
        f"not as \\{q}."
    )


class _Body:
    """The rows below the header."""

    def __init__(self, dialect: Dialect, layout: Layout, request: Request) -> None:
        self._dialect, self._layout, self._request = dialect, layout, request
        self._text = dict.fromkeys(layout.names, pl.String)
        self._footer: tuple[int, Row] | None = None  # a short remark, if no data follows it

    def batches(self, blocks: Iterable[bytes]) -> Iterator[RawRows]:
        first, unfinished = self._layout.start + 1, b""
        for block in blocks:
            block, unfinished = unfinished + block, b""
            if (cells := self._regular(block, Plan(self._text, {}))) is not None:
                part, n_rows = RawRows(cells, np.arange(first, first + cells.height)), cells.height
            else:
                part, n_rows, unfinished = self._row_by_row(block, first)
                check_row_size(self._request.source, len(unfinished))
            if self._footer and len(part.rows) and part.rows[-1] > self._footer[0]:
                raise self._ragged(*self._footer)
            first += n_rows
            yield part
        if unfinished:
            raise InputError(
                f"Row {first} of {self._request.source} opens a quotation mark that is never "
                "closed. Close it, or check whether the file is cut short."
            )
        if self._footer:
            note_footer(*self._footer, self._request)

    def whole(self, blocks: Iterable[bytes], head: list[Row]) -> Iterator[RawRows]:
        """Yield all rows, parsing plain numbers directly if the file is long and they stay plain.

        That only saves the detour through text: the typed table is the same.
        """
        blocks = list(blocks)
        if plan := plain_numbers(head, blocks, self._layout.names, self._dialect, self._request):
            with ThreadPoolExecutor(2) as pool:
                parsed = pool.map(self._regular, blocks, repeat(plan))
                frames = [cells for cells in parsed if cells is not None]
            if len(frames) == len(blocks):
                cells = pl.concat(frames)
                yield RawRows(cells, np.arange(cells.height) + self._layout.start + 1, plan.mark)
                return
        yield from self.batches(blocks)

    def widened(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        held: list[bytes] = []
        for block in blocks:
            held.append(block)
            if sum(map(len, held)) >= _BLOCK_BYTES_PER_COLUMN * len(self._text):
                yield b"".join(held)
                held = []
        if any(held):
            yield b"".join(held)

    def _regular(self, block: bytes, plan: Plan) -> pl.DataFrame | None:
        schema = plan.schema
        separator, quote = self._dialect.separator, self._dialect.quote
        has_lone_return = b"\r" in block and holds(block, r"\r([^\n]|$)")
        if len(schema) == 1 or has_lone_return or self._dialect.is_padded(block):
            return None
        if not self._dialect.is_plainly_quoted(block):
            return None
        try:
            cells = pl.read_csv(
                block,
                has_header=False,
                separator=separator,
                quote_char=quote,
                schema=schema,
                null_values=plan.markers or None,
                decimal_comma=plan.mark == ",",
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        if cells.to_series(-1).has_nulls():
            unquoted = b"".join(block.split(quote.encode())[::2])
            n_separators = np.count_nonzero(np.frombuffer(unquoted, np.uint8) == ord(separator))
            if n_separators != cells.height * (len(schema) - 1):
                return None
        return cells

    def _row_by_row(self, block: bytes, first: int) -> tuple[RawRows, int, bytes]:
        """Return the rows, how many the block held, and the text of one that it leaves open."""
        lines = [line.decode() for line in block.splitlines(keepends=True)]
        padded = self._dialect.is_padded(block)
        reader = self._dialect.reader([*lines, _END], padded=padded)
        width, cells, numbers = len(self._text), list[str](), list[int]()
        number, n_lines = first, 0
        for row in reader:
            if reader.line_num > len(lines):
                break
            text = "".join(lines[n_lines : reader.line_num])
            if not self._dialect.is_well_quoted(text, padded=padded):
                if width > 1 or len(row) > 1 or reader.line_num > n_lines + 1:
                    raise _misquoted(number, self._dialect, self._request)
                row = [text.rstrip("\r\n")]  # with one column, the line is the cell
            after_gap = len(numbers) > 1 and number - numbers[-1] > numbers[-1] - numbers[-2]
            if len(row) == width or self._fits(row, number, after_gap=after_gap):
                cells += row
                numbers.append(number)
            number, n_lines = number + 1, reader.line_num
        flat = pl.Series(cells, dtype=pl.String).replace("", None)
        columns = [flat.gather_every(width, at).alias(name) for at, name in enumerate(self._text)]
        part = RawRows(pl.DataFrame(columns), np.array(numbers, dtype=np.int64))
        return part, number - first, "".join(lines[n_lines:]).encode()

    def _fits(self, row: Row, number: int, *, after_gap: bool) -> bool:
        """Bring a row to the table's width if only empty cells differ. False if it is no data."""
        width = len(self._text)
        if width > 1 and not "".join(row).strip(" \t\x1a"):
            return False
        is_short = 0 < len(row) < self._layout.least_width
        if is_short and is_remark(row, set_apart=after_gap):
            self._footer = self._footer or (number, row)
            return False
        if is_short or "".join(row[width:]).strip():
            raise self._ragged(number, row)
        row[:] = row[:width] + [""] * (width - len(row))
        return True

    def _ragged(self, number: int, row: Row) -> InputError:
        width = len(self._text)
        options = f"{option('separator')} or {option('skip')}"
        cure = (
            f"The file may be cut short, or need {options}."
            if len(row) < width
            else f"Quote the cells that hold the separator, or give {options}."
        )
        return InputError(
            f"Row {number} of {self._request.source} has {count(len(row), 'cell')}, but the "
            f"table has {count(width, 'column')}. {cure}"
        )
