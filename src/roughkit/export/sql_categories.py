"""Which text a query can tell to be a known category, or to be none.

No database folds text as the model does. So the query lists the likely spellings, each as the
model reads it, and takes other text for unseen only if no folding could make it one of those.
"""

import contextlib
import math
import string
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache

from roughkit.errors import InputError
from roughkit.export import sql_syntax as sql
from roughkit.table import Column
from roughkit.table.spellings import MISSING, MISSING_AMONG_NUMBERS, Matcher, folded, tidy

_ASCII = string.ascii_letters + string.digits + string.punctuation + " "
_SCRIPTS = ((0xC0, 0x2AF), (0x370, 0x167F), (0x1E00, 0x1FFF), (0x3041, 0x30FF), (0x4E00, 0xD7A3))
"""Code points of everyday scripts. Between them lie spaces and the many variants of a letter."""


def known_spellings(column: Column) -> dict[str, str | None]:
    """Map each likely spelling to its category's text, to None if missing, or else to itself."""
    own = [str(category) for category in column.categories]
    if len(set(own)) < len(own):
        raise InputError(
            f"Column {column.name!r} has a number and a text that are spelt alike, which SQL "
            "cannot tell apart. Give the column one type, and fit the model again."
        )
    exact = [*own, *(other for other, _ in column.spellings)]
    cased = (
        form
        for text in map(tidy, own)
        for form in (text, text.upper(), text.lower(), text.title(), text.capitalize())
    )
    markers = sorted({*MISSING, *MISSING_AMONG_NUMBERS, *map(str.strip, column.missing)})
    whole = [f"{text}.0" for text in (*own, *markers) if text.lstrip("-").isdecimal()]
    read = Matcher(column)
    return {text: read(text) for text in (*exact, *cased, *whole, *markers)}


def is_plainly_unseen(text: str, known: Collection[str], number: str) -> str:
    """Test that text folds to none of the `known` spellings. `number` is its value, if any."""
    keys = {_decomposed(one) for one in known}
    skeletons = {key.replace(".", "") for key in keys if key.isascii()}
    values = _numbers_among(known)
    # A flag may be stored as a number, and the other way round.
    if {0, 1}.intersection(values) or {"true", "false"} & skeletons:
        skeletons, values = skeletons | {"true", "false"}, [*values, 0, 1]
    skeleton = f"REPLACE(REPLACE(LOWER({text}), ' ', ''), '.', '')"
    is_other = f"NOT {sql.among(skeleton, sorted(skeletons))}"
    if values:
        is_other = f"COALESCE(NOT {sql.among(number, values)}, {is_other})"
    # Text is also unseen if it has a letter that folds to no part of a known spelling.
    strange = f"UNICODE(LTRIM({text}, {sql.literal(_ASCII + _familiar(keys))}))"
    is_letter = f"{sql.LINE}OR ".join(
        f"{strange} BETWEEN {low} AND {high}" for low, high in _SCRIPTS
    )
    return sql.case([(sql.made_of(text, _ASCII), is_other)], is_letter, sql.LINE)


def _numbers_among(texts: Iterable[str]) -> list[float]:
    numbers = []
    for text in texts:
        with contextlib.suppress(ValueError):
            numbers.append(float(text))
    return [number for number in numbers if math.isfinite(number)]


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFKD", folded(text)).replace(" ", "")


def _without_marks(text: str) -> str:
    return "".join(one for one in text if not unicodedata.combining(one))


@cache
def _script_letters() -> dict[str, str]:
    letters = (chr(point) for low, high in _SCRIPTS for point in range(low, high + 1))
    return {letter: _decomposed(letter) for letter in letters}


def _familiar(keys: Collection[str]) -> str:
    """Return the letters beyond ASCII that could fold to a part of one of the keys."""
    alphabet, bases = set().union(*keys), "\n".join(map(_without_marks, keys))
    return "".join(
        letter
        for letter, key in _script_letters().items()
        if alphabet.issuperset(key) and _without_marks(key) in bases
    )
