"""The rows of the text formats whose header declares each column: ARFF, KEEL and RSES."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from roughkit.arrays import Ints
from roughkit.errors import InputError
from roughkit.io.formats.names import unique_names
from roughkit.io.limits import check_shape
from roughkit.io.raw import RawRows, RawTable, Request, excerpt
from roughkit.io.stream import Stream, decoded
from roughkit.text import count

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_BETWEEN_COMMAS = rf"{QUOTED}|%.*|[^,\s](?:\s*[^,\s%]|%)*"
_BETWEEN_SPACES = rf"{QUOTED}|%.*|[^,\s]+"
_IN_BRACES = rf"{QUOTED}|%.*|[{{}}]|[^,\s{{}}]+"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BATCH_CELLS = 5_000_000


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Literal["number", "nominal", "date"]
    values: tuple[str, ...] = ()
    pattern: str = ""


class Lines:
    """The lines that are neither blank nor comments: one by one, and then the rest in blocks."""

    def __init__(self, stream: Stream, source: str) -> None:
        self._blocks = (
            re.split(r"\r\n?|\n", decoded(block, source)) for block in stream.text_blocks
        )
        self._held: list[str] = []
        self._source = source
        self.number = 0

    def _refill(self) -> bool:
        lines = next(self._blocks, None)
        self._held = [] if lines is None else lines[::-1][not lines[-1] :]
        return lines is not None

    def next(self) -> str:
        while self._held or self._refill():
            if self._held:
                self.number += 1
                if (line := self._held.pop().strip()) and not line.startswith("%"):
                    return line
        raise InputError(f"{self._source} ends within its header, so it is cut short.")

    def rest(self, step: int) -> Iterator[tuple[pl.Series, Ints]]:
        while self._held or self._refill():
            lines = pl.Series(self._held[::-1], dtype=pl.String).str.strip_chars()
            wanted = (lines != "") & ~lines.str.starts_with("%")
            numbers = np.flatnonzero(wanted.to_numpy()) + self.number + 1
            self._held, self.number, lines = [], self.number + len(lines), lines.filter(wanted)
            for start in range(0, len(lines), step):
                yield lines[start : start + step], numbers[start : start + step]

    def fault(self, what: str, number: int | None = None) -> InputError:
        return InputError(f"Line {number or self.number} of {self._source} {what}")


def declared_table(
    format: str,
    attributes: list[Attribute],
    lines: Lines,
    request: Request,
    markers: list[str],
    promised: int | None = None,
) -> RawTable:
    if not attributes:
        raise InputError(f"{request.source} declares no attributes.")
    names = unique_names([attribute.name for attribute in attributes], request)

    def parts() -> Iterator[RawRows]:
        n_rows = 0
        for text, numbers in lines.rest(max(_BATCH_CELLS // len(names), 100)):
            n_rows += len(text)
            check_shape(request.source, 0 if request.in_batches else n_rows, len(names))
            cells = _cells(text, numbers, attributes, lines, markers)
            if format == "ARFF":
                _check_declared(cells, numbers, attributes, lines)
            columns = [cells.slice(at * len(text), len(text)) for at in range(len(names))]
            for at, attribute in enumerate(attributes):
                if attribute.kind == "date":
                    columns[at] = _dates(columns[at], numbers, attribute, lines)
            yield RawRows(pl.DataFrame(list(map(pl.Series.alias, columns, names))), numbers)
        if promised not in (None, n_rows):
            raise InputError(
                f"{request.source} declares {promised:,} objects but holds {n_rows:,}. "
                "Correct the count, or check whether the file is cut short."
            )

    table = RawTable(format, names, parts(), verbatim=True, row_word="line")
    kinds = zip(names, (attribute.kind for attribute in attributes), strict=True)
    table.declared = {name: kind for name, kind in kinds if kind != "date"}
    return table


def _cells(
    text: pl.Series, numbers: Ints, attributes: list[Attribute], lines: Lines, markers: list[str]
) -> pl.Series:
    """Return the cells of some rows, dense or sparse, column after column."""
    width, is_sparse = len(attributes), text.str.starts_with("{")
    has_commas = text.str.replace_all(rf"{QUOTED}|\s%.*", "").str.contains(",", literal=True)
    patterns = np.where(
        is_sparse, _IN_BRACES, np.where(has_commas, _BETWEEN_COMMAS, _BETWEEN_SPACES)
    )
    split = text.str.extract_all(patterns[0] if len(set(patterns)) == 1 else pl.Series(patterns))
    tokens = split.explode(empty_as_null=False)
    rows = np.repeat(np.arange(len(text)), split.list.len().to_numpy())
    wanted = ~tokens.str.starts_with("%")
    tokens, rows = tokens.filter(wanted), rows[wanted.to_numpy()]
    sizes = np.bincount(rows, minlength=len(text))
    places = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]
    sparse = is_sparse.to_numpy()
    # A sparse row is "{", pairs of a column and its value, and "}".
    values = np.flatnonzero(~sparse[rows] | ((places % 2 == 0) & (places > 0)))
    columns, is_wrong = places[values], np.where(sparse, sizes % 2 == 1, sizes != width)
    if sparse.any():
        paired = sparse[rows[values]]
        indices = tokens.gather(values[paired] - 1).cast(pl.Int64, strict=False)
        columns[paired] = indices.fill_null(-1).to_numpy()
        is_wrong[rows[values][(columns < 0) | (columns >= width)]] = True
        is_wrong[sparse] |= (tokens.gather((np.cumsum(sizes) - 1)[sparse]) != "}").to_numpy()
    if is_wrong.any():
        at = int(is_wrong.argmax())
        what = f"has {count(sizes[at], 'value')}, but there are {count(width, 'attribute')}"
        if re.search(r",\s*\{[\d.]+\}$", text[at]):
            raise lines.fault("gives its row a weight, which is not read. Remove it.", numbers[at])
        what = f"is no sparse row of columns 0 to {width - 1}" if sparse[at] else what
        raise lines.fault(f"{what}. Correct it; the file may be cut short.", numbers[at])
    omitted = ["0" if one.kind == "number" else next(iter(one.values), None) for one in attributes]
    source = np.repeat(np.arange(width) + len(tokens), len(text))
    source[columns * len(text) + rows[values]] = values
    tokens = _unquote_all(tokens.set(tokens.is_in(markers), None))
    return pl.concat([tokens, pl.Series(omitted, dtype=pl.String)], rechunk=True).gather(source)


def _check_declared(
    cells: pl.Series, numbers: Ints, attributes: list[Attribute], lines: Lines
) -> None:
    for at, attribute in enumerate(attributes):
        if attribute.values:
            column = cells.slice(at * len(numbers), len(numbers))
            if strangers := set(column.unique().to_list()) - {None, *attribute.values}:
                row = column.is_in(list(strangers)).arg_true()[0]
                raise lines.fault(
                    f"gives {attribute.name!r} the value {excerpt(column[row])}, which the header "
                    "does not declare. Correct one or the other.",
                    numbers[row],
                )


def _dates(text: pl.Series, numbers: Ints, attribute: Attribute, lines: Lines) -> pl.Series:
    """Parse by the declared pattern, supplying the fields that it leaves out."""
    pattern, suffix = attribute.pattern, ""
    has_time = bool(re.search("%[HI]", pattern))
    defaults = {"Yy": "1970", "mbB": "01", "d": "01", "HI": "00", "M": "00"}
    for letters, default in defaults.items():
        if not re.search(f"%[{letters}]", pattern):
            pattern, suffix = f"{pattern}|%{letters[0]}", f"{suffix}|{default}"
    datetimes = (text + suffix).str.to_datetime(pattern, time_unit="us", strict=False)
    if len(wrong := (datetimes.is_null() & text.is_not_null()).arg_true()):
        what = f"gives {attribute.name!r} the value {excerpt(text[wrong[0]])}"
        raise lines.fault(f"{what}, which is no date in the declared format.", numbers[wrong[0]])
    return datetimes if has_time else datetimes.dt.date()


def split_values(text: str) -> list[str]:
    pattern = _BETWEEN_COMMAS if "," in re.sub(QUOTED, "", text) else _BETWEEN_SPACES
    return [unquoted(token) for token in re.findall(pattern, text) if token[0] != "%"]


def unquoted(token: str) -> str:
    if not re.fullmatch(QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _unquote_all(tokens: pl.Series) -> pl.Series:
    quoted = tokens.filter(tokens.str.contains("^['\"]")).unique().to_list()
    return tokens.replace(quoted, list(map(unquoted, quoted))) if quoted else tokens
