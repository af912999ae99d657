"""The rows of the text formats whose header declares each column: ARFF, KEEL and RSES."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
import polars as pl

from roughkit.arrays import Ints
from roughkit.errors import InputError
from roughkit.io.formats.names import unique_names
from roughkit.io.limits import check_sparse_shape
from roughkit.io.raw import RawRows, RawTable, Request, excerpt
from roughkit.io.stream import Stream
from roughkit.table.dates import FIRST_SHORT_YEAR
from roughkit.text import count

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WEIGHT = r".\{\s*[0-9.]+([eE][-+]?[0-9]+)?\s*\}\s*$"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BATCH_CELLS = 5_000_000


class _Tokens:
    """The patterns of a row's values. A comment starts at any `%`, or only before a value."""

    def __init__(self, *, percent_is_text: bool) -> None:
        stop, percent = ("", "|%") if percent_is_text else ("%", "")
        self.comment = r"\s%.*" if percent_is_text else "%.*"
        self.between_commas = rf"{QUOTED}|%.*|[^,\s](?:\s*[^,\s%]{percent})*"
        self.between_spaces = rf"{QUOTED}|%.*|[^,\s{stop}]+"
        self.in_braces = rf"{QUOTED}|%.*|[{{}}]|[^,\s{{}}{stop}]+"


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Literal["number", "nominal", "date"]
    values: tuple[str, ...] = ()
    pattern: str = ""


class Lines:
    """The lines that are neither blank nor comments: one by one, and then the rest in blocks."""

    def __init__(self, stream: Stream, source: str) -> None:
        self._blocks, self._source = stream.text_blocks, source
        self._held: Iterator[bytes] = iter(())
        self.number = 0

    def next(self) -> str:
        for held in chain([self._held], (iter(block.splitlines()) for block in self._blocks)):
            self._held = held
            for line in held:
                self.number += 1
                if (text := line.decode().strip()) and not text.startswith("%"):
                    return text
        raise InputError(f"{self._source} ends within its header, so it is cut short.")

    def rest(self, step: int) -> Iterator[tuple[pl.Series, Ints]]:
        for held in chain([list(self._held)], map(bytes.splitlines, self._blocks)):
            lines = pl.Series(held, dtype=pl.Binary).cast(pl.String).str.strip_chars()
            wanted = (lines != "") & ~lines.str.starts_with("%")
            numbers = np.flatnonzero(wanted.to_numpy()) + self.number + 1
            self.number, lines = self.number + len(lines), lines.filter(wanted)
            for start in range(0, len(lines), step):
                yield lines[start : start + step], numbers[start : start + step]

    def fault(self, what: str, number: int | None = None) -> InputError:
        return InputError(f"Line {number or self.number} of {self._source} {what}")

    def refuse(
        self, misfits: pl.Series, cells: pl.Series, numbers: Ints, name: str, why: str
    ) -> None:
        """Raise for the first of a column's cells that does not fit its declaration."""
        if misfits.any():
            at = misfits.arg_true()[0]
            what = f"gives {name!r} the value {excerpt(cells[at])}, which {why}"
            raise self.fault(f"{what}. Correct one or the other.", numbers[at])


def declared_table(
    format: str,
    attributes: list[Attribute],
    lines: Lines,
    request: Request,
    markers: str,
    promised: int | None = None,
) -> RawTable:
    """`markers` is the pattern of a missing value, and `promised` the number of rows."""
    if not attributes:
        raise InputError(f"{request.source} declares no attributes.")
    names = unique_names([attribute.name for attribute in attributes], request)

    # Weka ends a value at `%`, but other programs declare values such as 10% without quotes.
    has_percent = any("%" in value for attribute in attributes for value in attribute.values)
    syntax = _Tokens(percent_is_text=has_percent or format != "ARFF")

    def parts() -> Iterator[RawRows]:
        runs: Iterable[tuple[pl.Series, Ints]] = lines.rest(max(_BATCH_CELLS // len(names), 100))
        if not request.in_batches:
            runs = list(runs)
            n_bytes = sum(int(text.str.len_bytes().sum()) for text, _ in runs)
            height = sum(len(text) for text, _ in runs)
            check_sparse_shape(request.source, height, len(names), n_bytes)
        n_rows = 0
        for text, numbers in runs:
            n_rows += len(text)
            cells = _cells(text, numbers, attributes, lines, markers, syntax)
            columns = {}
            for at, (name, attribute) in enumerate(zip(names, attributes, strict=True)):
                column = columns[name] = cells.slice(at * len(text), len(text))
                if attribute.kind == "date":
                    columns[name] = _dates(column, attribute.pattern)
                    misfits = columns[name].is_null() & column.is_not_null()
                    lines.refuse(
                        misfits, column, numbers, name, "is no date in the declared format"
                    )
                elif attribute.values and format == "ARFF":
                    misfits = ~column.is_in(list(attribute.values))
                    lines.refuse(misfits, column, numbers, name, "the header does not declare")
            yield RawRows(pl.DataFrame(columns), numbers)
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
    text: pl.Series,
    numbers: Ints,
    attributes: list[Attribute],
    lines: Lines,
    markers: str,
    syntax: _Tokens,
) -> pl.Series:
    """Return the cells of some rows, dense or sparse, column after column."""
    width, is_sparse = len(attributes), text.str.starts_with("{")
    bare = text.str.replace_all(rf"{QUOTED}|{syntax.comment}", "")
    if (is_weighted := bare.str.contains(_WEIGHT)).any():
        number = numbers[is_weighted.arg_true()[0]]
        raise lines.fault("gives its row a weight, which is not read. Remove it.", number)
    has_commas = bare.str.contains(",", literal=True)
    dense = np.where(has_commas, syntax.between_commas, syntax.between_spaces)
    patterns = np.where(is_sparse, syntax.in_braces, dense)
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
        what = f"is no sparse row of columns 0 to {width - 1}" if sparse[at] else what
        raise lines.fault(f"{what}. Correct it; the file may be cut short.", numbers[at])
    omitted = ["0" if one.kind == "number" else next(iter(one.values), None) for one in attributes]
    source = np.repeat(np.arange(width) + len(tokens), len(text))
    source[columns * len(text) + rows[values]] = values
    tokens = _unquote_all(tokens.set(tokens.str.contains(f"^(?:{markers})$"), None))
    return pl.concat([tokens, pl.Series(omitted, dtype=pl.String)], rechunk=True).gather(source)


def _dates(text: pl.Series, pattern: str) -> pl.Series:
    """Parse by the declared pattern, supplying the fields that it leaves out."""
    has_time, suffix = bool(re.search("%[HIMS]", pattern)), ""
    defaults = {"Yy": "1970", "mbB": "01", "d": "01", "HI": "00", "M": "00"}
    if "%I" in pattern:
        defaults["p"] = "AM"
    for letters, default in defaults.items():
        if not re.search(f"%[{letters}]", pattern):
            pattern, suffix = f"{pattern}|%{letters[0]}", f"{suffix}|{default}"
    datetimes = (text + suffix).str.to_datetime(pattern, time_unit="us", strict=False)
    if "%y" in pattern:
        is_early = (datetimes.dt.year() < FIRST_SHORT_YEAR + 100).fill_null(True)
        datetimes = datetimes.zip_with(is_early, datetimes.dt.offset_by("-100y"))
    return datetimes if has_time else datetimes.dt.date()


def split_values(text: str) -> list[str]:
    syntax = _Tokens(percent_is_text=True)
    pattern = syntax.between_commas if "," in re.sub(QUOTED, "", text) else syntax.between_spaces
    return [unquoted(token) for token in re.findall(pattern, text) if token[0] != "%"]


def unquoted(token: str) -> str:
    if not re.fullmatch(QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _unquote_all(tokens: pl.Series) -> pl.Series:
    quoted = tokens.filter(tokens.str.contains("^['\"]")).unique().to_list()
    return tokens.replace(quoted, list(map(unquoted, quoted))) if quoted else tokens
