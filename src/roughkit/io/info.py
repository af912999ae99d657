"""What a user can say about a file, and what roughkit says about how it read one."""

import codecs
from collections.abc import Collection, Sequence
from typing import TypedDict

import msgspec

from roughkit.errors import InputError, check_choice, check_number, option, unknown_name
from roughkit.table.schema import Column

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class OptionKeywords(TypedDict, total=False):
    """The fields of `Options`, for the signatures that pass them on."""

    sheet: str | int | None
    missing: Sequence[str]
    nominal: Sequence[str]
    numeric: Sequence[str]
    ignore: Sequence[str]
    header: bool | None
    skip: int | None
    decimal: str | None
    day_first: bool | None
    separator: str | None
    encoding: str | None


class Options(msgspec.Struct, kw_only=True):
    """The keyword arguments of `read_table`, checked."""

    sheet: str | int | None = None
    missing: Sequence[str] = ()
    nominal: Sequence[str] = ()
    numeric: Sequence[str] = ()
    ignore: Sequence[str] = ()
    header: bool | None = None
    skip: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for field in ("missing", "nominal", "numeric", "ignore"):
            given = getattr(self, field)
            items = [given] if isinstance(given, str | int | float) else given
            setattr(self, field, () if items is None else tuple(map(str, items)))
        check_number("skip", self.skip, integer=True, optional=True)
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.separator is not None:
            self.separator = mark = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(mark.encode()) != 1 or mark in '"\r\n':
                raise InputError(f"separator must be one character, tab or space, not {mark!r}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, UnicodeError):
                raise InputError(
                    f"There is no encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16."
                ) from None
            self.encoding = codecs.lookup(self.encoding).name

    def columns(self, key: str, names: Collection[str]) -> list[str]:
        """Return the columns that an option lists, as separate items or joined by commas."""
        found = []
        for item in getattr(self, key):
            for name in [item] if item in names else map(str.strip, item.split(",")):
                if name not in names:
                    raise InputError(f"{option(key)}: {unknown_name('column', name, names)}")
                found.append(name)
        return list(dict.fromkeys(found))


class Reading(msgspec.Struct, frozen=True, omit_defaults=True):
    """The habits of a training file, which a later file of a few rows may be too short to show.

    A model records them. They settle only what the later file itself leaves open.
    Without a header, columns are known by position alone: `width` is their number, and `target`
    the one that a later file may lack. `encoding` is a code page: Unicode shows itself.
    """

    header: bool = True
    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    width: int | None = None
    target: str | None = None
    encoding: str | None = None


class TableInfo(msgspec.Struct, frozen=True):
    """How a table was read.

    `target` is the class column that the file declares, if any. `notes` are sentences for a
    reader, and `warnings` those of them that tell of a choice or of a change to the data.
    `spellings` maps, by column, each folded spelling as it stands in the file to its category.
    `decimal` and `day_first` give, by column, how its numbers or dates were written, and
    `formatted` lists those whose numbers had a unit or marks between thousands. `verbatim`
    is true of a format whose text is taken as it is.
    """

    source: str
    format: str
    target: str | None = None
    ignored: tuple[str, ...] = ()
    spellings: dict[str, dict[str, str]] = {}
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    reading: Reading = Reading()
    decimal: dict[str, str] = {}
    day_first: dict[str, bool] = {}
    formatted: tuple[str, ...] = ()
    verbatim: bool = False

    def recorded_in(self, column: Column) -> Column:
        """Return a learnt column that also says how its cells were read."""
        name = column.name
        return msgspec.structs.replace(
            column,
            spellings=(*self.spellings.get(name, {}).items(), *column.spellings),
            missing=self.reading.missing,
            decimal=self.decimal.get(name),
            day_first=self.day_first.get(name),
            formatted=name in self.formatted,
        )
