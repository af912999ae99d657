"""What fastexcel does not tell of a workbook, and must be known before it loads a sheet."""

import io
import posixpath
import re
import zipfile
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import polars as pl

from roughkit.errors import InputError
from roughkit.io import limits

_NS = r"(?:\w+:)?"  # an element's prefix, which some programs write
_FILLED_CELL = rf"<{_NS}c\s[^>]*[^/]>\s*<[^/]"
_FORMULA_CELL = rf"<{_NS}c\s[^>]*>\s*<{_NS}f(?:\s[^>]*)?(?:/>|>[^<]*</{_NS}f>)\s*(?:<{_NS}v>[^<]*)?"
_MERGE = rf"<{_NS}mergeCell\s[^>]*"
_ERROR_CELL = re.compile(rb"""\st=["']e["'][^<>]*(?<!/)>.*?</(?:\w+:)?c>""", re.DOTALL)
_ERROR_VALUE = re.compile(rb">[^<]+(?=</(?:\w+:)?v>)")


@dataclass(frozen=True)
class Sheet:
    """`book` is a fastexcel reader that can load it. Cells are named as in `B7`."""

    name: str
    book: Any
    merged: list[list[str]]
    """The first and the last cell of each merged range."""
    uncomputed: list[str]
    """The formulas whose values the file does not hold."""

    def load(self, **options: Any) -> Any:
        return self.book.load_sheet(self.name, header_row=None, **options)


class Workbook:
    def __init__(self, content: bytes, source: str) -> None:
        self._content, self._source = content, source
        self._archive = archive = zipfile.ZipFile(io.BytesIO(content))
        members = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist() or any(m.flag_bits & 1 for m in members):
            raise InputError(
                f"{source} is a zip archive, or a workbook other than xlsx. Unpack the archive, "
                "or save the workbook as xlsx."
            )
        limits.check_unpacked_size(source, sum(one.file_size for one in members), len(content))
        root = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.attrib["Target"] for link in links}
        self._parts: dict[str, str] = {}
        self.hidden: set[str] = set()
        for sheet in root.iterfind("{*}sheets/{*}sheet"):
            name = sheet.attrib["name"]
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if target := targets.get(link):
                self._parts[name] = posixpath.normpath(posixpath.join("/xl", target))[1:]
            if sheet.get("state", "visible") != "visible":
                self.hidden.add(name)
        self.names = list(self._parts)
        self.counts_from_1904 = _is_set(root, "workbookPr", "date1904")
        self._awaits_computing = _is_set(root, "calcPr", "fullCalcOnLoad")

    def sheet(self, name: str) -> Sheet:
        import fastexcel

        by_folded = {member.lower(): member for member in self._archive.namelist()}
        part = by_folded[self._parts[name].lower()]
        xml = self._archive.read(part)
        text = pl.Series([xml.decode(errors="replace")])
        self._check_span(name, _cell_names(_found(text, _FILLED_CELL)))
        formulas = _found(text, _FORMULA_CELL)
        # A formula that gives empty text has that type. XlsxWriter stores 0 for every formula.
        is_lacking = ~formulas.str.contains(r"""v>[^<]|\st=["']str""")
        if self._awaits_computing and formulas.str.ends_with("v>0").all():
            is_lacking = ~is_lacking
        merged = [re.findall("[A-Z]+[0-9]+", tag) for tag in _found(text, _MERGE)]
        return Sheet(
            name,
            fastexcel.read_excel(self._with_known_errors(part, xml)),
            [cells for cells in merged if len(cells) == 2],
            _cell_names(formulas.filter(is_lacking)).to_list(),
        )

    def _check_span(self, name: str, cells: pl.Series) -> None:
        """Go by the cells themselves: the size that a sheet states may be too large or absent."""
        if cells.is_empty():
            return
        letters = cells.str.strip_chars_end("0123456789")
        rows = cells.str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ").cast(pl.Int64)
        columns = sorted(letters.unique(), key=_column_number)
        lowest = cells[rows.arg_max() or 0]
        height = position(lowest)[0] + 1
        width = _column_number(columns[-1]) - _column_number(columns[0]) + 1
        if height * width > max(
            limits.ANY_SPAN_CELLS, limits.MAX_SPAN_PER_FILLED_CELL * len(cells)
        ):
            farthest = dict.fromkeys([lowest, cells.filter(letters == columns[-1])[-1]])
            raise InputError(
                f"Sheet {name!r} of {self._source} has only {len(cells):,} filled cells, but they "
                f"reach as far as {' and '.join(farthest)}. Delete the cells that lie far from "
                "the table, or save it as CSV."
            )
        limits.check_shape(self._source, height, width, limits.MAX_SHEET_CELLS)

    def _with_known_errors(self, part: str, xml: bytes) -> bytes:
        """Return the workbook with every error as #N/A, since fastexcel fails on some others."""
        known = _ERROR_CELL.sub(lambda cell: _ERROR_VALUE.sub(b">#N/A", cell[0]), xml)
        if known == xml:
            return self._content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for member in dict.fromkeys(self._archive.namelist()):
                archive.writestr(member, known if member == part else self._archive.read(member))
        return copy.getvalue()


def position(cell: str) -> tuple[int, int]:
    """Return the row and the column, from 0, of a cell such as `B7`."""
    letters = cell.rstrip("0123456789")
    return int(cell[len(letters) :]) - 1, _column_number(letters) - 1


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _is_set(root: ElementTree.Element, element: str, flag: str) -> bool:
    return any(one.get(flag) in ("1", "true") for one in root.iterfind("{*}" + element))


def _found(text: pl.Series, pattern: str) -> pl.Series:
    """Search with polars: parsing a sheet's XML in Python takes longer than loading it."""
    return text.str.extract_all(pattern).explode(empty_as_null=False)


def _cell_names(tags: pl.Series) -> pl.Series:
    return _found(tags, r"""\sr=["'][A-Z]{1,3}[0-9]{1,9}""").str.slice(4)
