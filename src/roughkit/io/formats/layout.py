"""Where the table lies on a page that a person laid out: titles, the header and units."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from roughkit.errors import InputError, option
from roughkit.io.formats.names import positional_names, unique_names
from roughkit.io.formats.orange import Declarations, orange_declarations
from roughkit.io.limits import check_shape
from roughkit.io.raw import RawRows, RawTable, Request, row_excerpt
from roughkit.table.spellings import MISSING, MISSING_AMONG_NUMBERS, folded
from roughkit.text import listed

HEAD_ROWS = 100  # more rows show the layout more surely, and slow the reading of small files
_MOST_TITLE_ROWS = 40  # leaves most of the head as evidence of what the data looks like
_EDGE_COLUMNS = 60  # looked at on each side; bounds the time on a wide table
_FEW_ROWS = 5  # in fewer, categories have no room to repeat, so repeats prove little
_ROWS_PER_CATEGORY = 10  # with fewer, a word that is never repeated may well be data
_VALUE = re.compile(r"(?i)[^\w<>]*(\d[\d\W]*(e[-+]?\d+|t[\d\W]+z?)?|inf)|\d+\W[a-z]{3}\W[\d\W]+")
_DAY_OR_MONTH = re.compile(r"\d+[-/]\d.*|\d+\.\d+\.\d{4}")
_COUNT = re.compile("[0-9]{1,6}")
_YEAR = re.compile("(19|20)[0-9]{2}")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """`start` counts the rows above the data. Every row has at least `least_width` cells."""

    start: int
    names: list[str]
    header: bool
    unnamed: list[str]
    least_width: int
    declared: Declarations = field(default_factory=Declarations)

    def table(self, format: str, parts: Iterator[RawRows]) -> RawTable:
        names, declared = self.names, self.declared
        return RawTable(
            format,
            names,
            parts,
            target=None if declared.target is None else names[declared.target],
            declared={names[at]: "nominal" for at in declared.nominal},
            laid_out_by_hand=True,
            header=self.header,
            unnamed=self.unnamed,
            not_data={names[at]: why for at, why in declared.not_data.items()},
        )


def find_layout(head: Sequence[Row], request: Request, *, may_name_rows: bool = False) -> Layout:
    """Find the header among the first rows of a file."""
    options, reading = request.options, request.reading
    numbers = [at for at, row in enumerate(head) if at >= (options.skip or 0) and _extent(row)]
    if not numbers:
        below = f" below the rows of {option('skip', options.skip)}" if options.skip else ""
        raise InputError(f"{request.source} is empty{below}.")
    width = max(len(head[at]) for at in numbers)
    check_shape(request.source, 0, width)
    page = _Page([head[at] for at in numbers], numbers, width, request)
    if options.header is not False:
        first = page.whole_rows[0]
        if declared := orange_declarations(head[numbers[0] :]):
            request.note("The header has Orange's three rows: names, types and roles.")
            return _headed(first, numbers[0] + 3, declared, request)
        if may_name_rows and page.has_row_names():
            request.note(
                "The header is one cell short, so each row was taken to begin with its name, as R "
                "writes it. If the last column lacks a name instead, add one.",
                warning=True,
            )
            return _headed(["", *first], numbers[0] + 1, page.row_numbers(1), request)
    top = None if options.header is False else _naming_row(page.whole_rows, request)
    header = top is not None or options.header
    if top is None:
        top = 0 if options.skip is not None else page.top()
    if header is None:
        header = page.is_header(top, by_default=reading is None or reading.header)
        if not header and reading is None:
            request.note(
                "The first row looks like data, so the columns are named x0, x1 and so on. "
                f"If it holds their names, give {option('header', True)}.",
                warning=True,
            )
    if top:
        request.note(
            f"The table starts in row {numbers[top] + 1}. What stands above it was passed over: "
            f"{listed(page.whole_rows[:top], 2, row_excerpt)}.",
            warning=True,
        )
    first = page.whole_rows[top]
    if not header:
        names = _names_by_position(first, request)
        unnamed = [] if request.needed else names[_extent(first) :]
        return Layout(numbers[top], names, False, unnamed, len(names) - len(unnamed))
    last = top
    # A model's new rows may hold categories that are all new.
    while page.continues_header(last + 1, by_categories=not request.needed):
        last += 1
        request.note(
            f"Row {numbers[last] + 1} holds only words unlike the cells below them, so it was "
            f"passed over as a line of the header: {row_excerpt(page.whole_rows[last])}.",
            warning=True,
        )
    is_index = first[0].strip() in ("", "Unnamed: 0")
    declared = page.row_numbers(last + 1) if is_index else Declarations()
    return _headed(first, numbers[last] + 1, declared, request)


def _headed(header: Row, start: int, declared: Declarations, request: Request) -> Layout:
    names = unique_names(header, request)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    return Layout(start, names, True, unnamed, _extent(header), declared)


def names_needed(row: Row, request: Request) -> int:
    """Count the columns of a model that a row names."""
    return len({folded(name) for name in request.needed} & set(map(folded, row)))


def _naming_row(rows: Sequence[Row], request: Request) -> int | None:
    if not request.needed:
        return None
    for at, row in enumerate(rows[: _MOST_TITLE_ROWS if request.options.skip is None else 1]):
        if names_needed(row, request) == len(request.needed):
            # A title may be a column's name too, but it is narrower than the table.
            return at if at + 1 == len(rows) or 2 * _extent(row) > _extent(rows[at + 1]) else None
    return None


def _names_by_position(first: Row, request: Request) -> list[str]:
    reading, width = request.reading, len(first)
    if reading is None or reading.width in (None, width):
        return positional_names(width)
    names = [name for name in positional_names(reading.width or 0) if name != reading.target]
    if len(names) != width:
        raise InputError(
            f"{request.source} has no header and {width} columns, but the model learnt from "
            f"{reading.width}. Give the same columns, or a header that names them x0, x1 and so on."
        )
    return names


def _extent(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


class _Page:
    """The first rows that are not empty; of a wide table, the columns at its two edges."""

    def __init__(self, rows: list[Row], numbers: list[int], width: int, request: Request) -> None:
        self.whole_rows, self._numbers = rows, numbers
        shown = [at for at in range(width) if min(at, width - 1 - at) < _EDGE_COLUMNS]
        self._rows = [[row[at].strip() if at < len(row) else "" for at in shown] for row in rows]
        self._markers = MISSING | MISSING_AMONG_NUMBERS | set(request.options.missing)
        self._sorts = [[self._sort(cell) for cell in row] for row in self._rows]

    def _sort(self, cell: str) -> str:
        return "missing" if cell in self._markers else "value" if _VALUE.fullmatch(cell) else "word"

    def _over_values(self, at: int) -> Counter[str]:
        """Count a row's words and values in the columns that hold numbers or dates below it."""
        found: Counter[str] = Counter()
        for column, sorts in enumerate(zip(*self._sorts[at:], strict=True)):
            own, below = sorts[0], sorts[1:]
            if below.count("value") > 2 * below.count("word"):
                own = "word" if self._is_date_over_numbers(at, column) else own
                is_repeated = own == "word" and self._recurs(at, column)
                found["missing" if is_repeated else own] += 1
        return found

    def _is_date_over_numbers(self, at: int, column: int) -> bool:
        are_dates = (_DAY_OR_MONTH.fullmatch(row[column]) for row in self._rows[at:])
        return bool(next(are_dates)) and not any(are_dates)

    def _recurs(self, at: int, column: int) -> bool:
        own = self._rows[at]
        return any(row[column] == own[column] and row != own for row in self._rows[at + 1 :])

    def _repeats_any(self, at: int) -> bool:
        filled = (column for column, sort in enumerate(self._sorts[at]) if sort != "missing")
        return any(self._recurs(at, column) for column in filled)

    def top(self) -> int:
        """Return the table's first row: the last to be fuller than all above it, and set apart."""
        filled = [sum(map(bool, row)) for row in self._rows]
        extents = [_extent(row) for row in self.whole_rows]
        top = 0
        for at in range(1, min(len(filled) - 1, _MOST_TITLE_ROWS)):
            after_gap = self._numbers[at] > self._numbers[at - 1] + 1
            if filled[at] + after_gap <= max(filled[:at]):
                continue
            if top == at - 1 and not self._rows[top][0] and filled[top] == filled[at] - 1:
                break  # the header of a frame saved with its index
            over = self._over_values(at)
            is_narrow = extents[at - 1] < min(extents[at], median(extents[at + 1 :]))
            is_title = is_narrow and (
                after_gap
                or 2 * filled[at - 1] <= filled[at]
                or all(self._heads_categories(at, column) for column in range(filled[at]))
            )
            is_remark = all(self._is_remark(above, filled[at]) for above in range(at))
            if over["word"] > over["value"] or (
                is_title and (is_remark or self.is_header(at, by_default=True))
            ):
                top = at
                if not is_title or over["word"]:
                    break
        return top

    def _is_remark(self, at: int, width: int) -> bool:
        """Tell whether a row can be neither the header nor a row of a table so wide."""
        row = self.whole_rows[at]
        is_short = 3 * _extent(row) <= width and "value" not in self._sorts[at]
        return is_short or len(row) == 1 or row[0].startswith("#")

    def is_header(self, at: int, *, by_default: bool) -> bool:
        sorts = self._sorts[at]
        over = self._over_values(at)
        words = [column for column, sort in enumerate(sorts) if sort == "word"]
        recurring = sum(self._recurs(at, column) for column in words)
        if over["word"]:
            # Among numbers, a word is either a slip in a row of data or one name beside years.
            is_slip = self._repeats_any(at) and len(self._rising(at)) < 2
            return over["word"] >= over["value"] or not is_slip
        if "value" not in sorts:
            return by_default and not self._words_are_data(at, words)
        if not by_default or recurring:
            return False
        if over["value"] or len(self._rows) - at == 1:
            return self._is_numbering(at) or self._names_are_numbers(at, words)
        return True

    def _words_are_data(self, at: int, words: list[int]) -> bool:
        """Tell whether a row of words recurs in most of the columns that repeat their values."""
        below = self._rows[at + 1 :]
        recurring = sum(self._recurs(at, column) for column in words)
        if len(below) < _FEW_ROWS:
            return recurring > 3
        repeating = sum(len({row[column] for row in below}) < len(below) for column in words)
        return "?" in self._rows[at] or 2 * recurring > max(repeating, min(len(words), 2))

    def _is_numbering(self, at: int) -> bool:
        """Tell whether a row counts years, or columns, that the cells below it cannot be."""
        columns = [column for column, sort in enumerate(self._sorts[at]) if sort == "value"]
        cells = [self._rows[at][column] for column in columns]
        below = [[row[column] for row in self._rows[at + 1 :]] for column in columns]
        if len(cells) < 2 or len(below[0]) < 3 or not all(map(_COUNT.fullmatch, cells)):
            return False
        steps = {b - a for a, b in pairwise(map(int, cells))}
        if steps in ({1}, {-1}) and all(map(_YEAR.fullmatch, cells)):
            return any(not any(map(_YEAR.match, column)) for column in below)
        is_counting = steps == {1} and cells[0] in ("0", "1") and len(cells) > 2
        return is_counting and any(not any(map(_COUNT.fullmatch, column)) for column in below)

    def _names_are_numbers(self, at: int, words: list[int]) -> bool:
        """Tell whether a row is like `0, 1, 2` or `400, 402, 404, class` above a longer table."""
        rising = self._rising(at)
        if words:
            return len(rising) > 1 and any(self._heads_categories(at, one) for one in words)
        return rising[:4] == [0, 1, 2, 3] and len(self._rows) - at > 8

    def _rising(self, at: int) -> list[float]:
        """Return a row's values if they are numbers that rise from left to right."""
        cells = zip(self._rows[at], self._sorts[at], strict=True)
        try:
            values = [float(cell) for cell, sort in cells if sort == "value"]
        except ValueError:
            return []
        return values if all(a < b for a, b in pairwise(values)) else []

    def _heads_categories(self, at: int, column: int) -> bool:
        """Tell whether a cell is the only one in its column not to be repeated."""
        below = Counter(row[column] for row in self._rows[at + 1 :])
        return (
            below.total() > _FEW_ROWS
            and min(below.values()) > 1
            and self._rows[at][column] not in below
        )

    def continues_header(self, at: int, *, by_categories: bool) -> bool:
        """Tell whether a row holds units, questions or the like, and nothing that data would."""
        if len(self._rows) - at < _FEW_ROWS - 1 or "value" in self._sorts[at]:
            return False
        over_values = self._over_values(at)["word"]
        if over_values > 1 or not by_categories:
            return over_values > 1 and not self._repeats_any(at)
        words = [column for column, sort in enumerate(self._sorts[at]) if sort == "word"]
        unlike = 0
        for column in words:
            below = Counter(row[column] for row in self._rows[at + 1 :] if row[column])
            if self._rows[at][column] not in below:
                unlike += 0 < _ROWS_PER_CATEGORY * len(below) <= below.total()
            elif len(below) > 1:  # a survey's tick box repeats its own heading, and only that
                return False
        is_alone = len(words) == 1 < len(self._rows[at]) and bool(over_values)
        return unlike > 1 or (unlike > 0 and "missing" in self._sorts[at]) or is_alone

    def has_row_names(self) -> bool:
        """Tell whether the header lacks a cell for a first column in which no two rows agree."""
        header, *rows = self.whole_rows
        return (
            len(header) > 1
            and {len(row) for row in rows} == {len(header) + 1}
            and any(row[-1].strip() for row in rows)
            and len({row[0] for row in rows}) == len(rows)
            and set(self._sorts[0][: len(header) - 1]) == {"word"}
            and not self.is_header(1, by_default=False)
        )

    def row_numbers(self, start: int) -> Declarations:
        """Set aside a nameless first column of distinct whole numbers, as pandas and R write."""
        cells = [row[0] for row in self._rows[start:]]
        if len(set(cells)) == len(cells) > _FEW_ROWS and all(map(str.isdecimal, cells)):
            return Declarations(not_data={0: "it has no name and numbers the rows"})
        return Declarations()
