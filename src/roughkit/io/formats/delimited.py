"""CSV and its relatives, block by block.

polars reads the blocks that are regular. It refuses a stray quotation mark and pads a short row
in silence, so a block with anything odd in it goes through the `csv` module, row by row.
"""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import numpy as np
import polars as pl

from roughkit.errors import InputError, option
from roughkit.io.formats.dialect import Dialect, find_dialect, holds
from roughkit.io.formats.footer import is_remark, note_footer
from roughkit.io.formats.layout import HEAD_ROWS, Layout, Row, find_layout
from roughkit.io.formats.number_plan import Plan, fractional_columns, plain_numbers
from roughkit.io.raw import RawRows, RawTable, Request
from roughkit.io.stream import Stream, decoded
from roughkit.text import count

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_HEAD_BYTES = 500_000
_END = "\ufdd0"  # a noncharacter, so no text holds it
_BLOCK_BYTES_PER_COLUMN = 2000  # polars pays for every column of every block


def read_delimited(stream: Stream, request: Request) -> RawTable:
    block = next(stream.text_blocks)
    while block.count(b"\n", 0, 20 * _HEAD_BYTES) < 3 and len(block) < 20 * _HEAD_BYTES:
        if not (more := next(stream.text_blocks, b"")):
            break
        block += more
    start = block[:4096]
    if len(start) - len(start.translate(None, _CONTROLS)) > 2 + len(start) / 25:
        raise InputError(f"{request.source} is not text, nor a table in a format that is known.")
    skip = request.options.skip or 0
    raw = _head_lines(block, skip)
    lines = [decoded(line, request.source) for line in raw]
    dialect = find_dialect(lines[skip:], stream.ending, request)
    reader = dialect.reader(lines, padded=dialect.is_padded(b"".join(raw)))
    ends, head = [0], []
    for row in reader:
        head.append(row)
        ends.append(reader.line_num)
    layout = find_layout(head, request)
    request.note(f"The file was read as text with cells separated by {dialect.described()}.")
    if len(layout.names) == 1 and not request.needed and all(" " in line for line in lines):
        request.note(
            f"The file has one column. If spaces part its cells, "
            f"give {option('separator', 'space')}.",
            warning=True,
        )
    body = _Body(stream, dialect, layout, request)
    offset = sum(map(len, raw[: ends[layout.start]]))
    blocks = _from_offset(chain([block], stream.text_blocks), offset)
    below = head[layout.start :]
    return RawTable(
        "CSV",
        layout.names,
        body.batches(blocks) if request.in_batches else body.whole(blocks, below, offset),
        laid_out_by_hand=True,
        header=layout.header,
        unnamed=layout.unnamed,
        separator=dialect.separator,
    )


def _from_offset(blocks: Iterable[bytes], offset: int) -> Iterator[bytes]:
    for block in blocks:
        yield block[offset:]
        offset = max(offset - len(block), 0)


def _head_lines(block: bytes, skip: int) -> list[bytes]:
    size = _HEAD_BYTES
    while True:
        lines = block[:size].splitlines(keepends=True)[: None if size >= len(block) else -1]
        if len(lines) >= skip + 10 or size >= len(block):
            return lines[: skip + HEAD_ROWS]
        size *= 4


class _Body:
    """The rows below the header."""

    def __init__(self, stream: Stream, dialect: Dialect, layout: Layout, request: Request) -> None:
        self._stream, self._dialect, self._layout, self._request = stream, dialect, layout, request
        self._text = dict.fromkeys(layout.names, pl.String)
        self._footer: tuple[int, Row] | None = None  # a short remark, if no data follows it

    def batches(self, blocks: Iterable[bytes]) -> Iterator[RawRows]:
        first, unfinished = self._layout.start + 1, b""
        for block in self._widened(blocks):
            block, unfinished = unfinished + block, b""
            if (cells := self._regular(block, Plan(self._text, {}))) is not None:
                part, n_rows = RawRows(cells, np.arange(first, first + cells.height)), cells.height
            else:
                part, n_rows, unfinished = self._row_by_row(block, first)
                self._stream.check_row(len(unfinished))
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

    def whole(self, blocks: Iterable[bytes], head: list[Row], offset: int) -> Iterator[RawRows]:
        """Yield all rows, parsing plain numbers directly if the file is long and they stay plain.

        That only saves the detour through text: the typed table is the same. Otherwise the file
        is read again, from `offset` in its text.
        """
        blocks = self._widened(blocks)
        first = list(islice(blocks, 2))
        blocks = chain(first, blocks)
        names, separator = self._layout.names, self._dialect.separator
        is_long = len(first) == 2 and self._stream.can_rewind
        if is_long and (plan := plain_numbers(head, names, separator, self._request)):
            plan = plan.without_integers() if self._dialect.has_leading_zero(first[0]) else plan
            if (cells := self._parsed(plan, blocks)) is not None:
                yield RawRows(cells, np.arange(cells.height) + self._layout.start + 1, plan.mark)
                return
            self._stream.rewind()
            blocks = _from_offset(self._stream.text_blocks, offset)
        yield from self.batches(blocks)

    def _parsed(self, plan: Plan, blocks: Iterator[bytes]) -> pl.DataFrame | None:
        """Parse each block while the next is read. None if one does not fit the plan."""

        def parse(block: bytes) -> pl.DataFrame | None:
            nonlocal plan
            if pl.Int64 in plan.schema.values() and self._dialect.has_leading_zero(block):
                return None
            if plan.mark == "," and holds(block, r"\.[0-9]"):
                return None  # polars would take a thousands point for a decimal one
            cells = self._regular(block, plan)
            if cells is None:  # a column that began with whole numbers may go on with fractions
                loose = self._regular(block, plan.with_floats(plan.schema))
                if loose is not None:
                    fractional = fractional_columns(loose)
                    plan = widened = plan.with_floats(fractional)
                    cells = self._regular(block, widened)
            return cells

        frames = []
        with ThreadPoolExecutor(2) as pool:
            jobs = (pool.submit(parse, block) for block in blocks)
            pending = deque(islice(jobs, 2))
            while pending:
                pending.extend(islice(jobs, 1))
                if (cells := pending.popleft().result()) is None:
                    return None
                frames.append(cells)
        return pl.concat(frames, how="vertical_relaxed")

    def _widened(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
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
        if len(schema) == 1 or b"\n" not in block or self._dialect.is_padded(block):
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
        lines = io.StringIO(decoded(block, self._request.source), newline="").readlines()
        if lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += "\n"
        reader = self._dialect.reader([*lines, _END], padded=self._dialect.is_padded(block))
        width, cells, numbers = len(self._text), list[str](), list[int]()
        number, n_lines = first, 0
        for row in reader:
            if reader.line_num > len(lines):
                break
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
