"""Which cells are missing, and which spellings are one category."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from roughkit.table.schema import Column

MISSING = frozenset({"", "?", "N/A", "n/a", "N/a", "NULL", "null", "#N/A"})
MISSING_AMONG_NUMBERS = frozenset({"NA", "na", "NaN", "nan", "NAN", "<NA>", "NaT"})
"""Among text these are values: NA is North America, and Namibia."""

PADDING = " \t\r\n\0\u00a0\u2007\u202f\u3000\u200b\ufeff"

MOST_CATEGORIES = 20_000
"""A column with more values holds identifiers or prose. They are trimmed, but not folded."""

_SHORTEST_WORD = 3  # letters; in fewer, case tells units and grades apart
_SHORTEST_MIXED_CASE_WORD = 5  # from here, one irregular spelling is a name (iPhone) and no code
_SHORT_WORDS = {"yes", "no", "true", "false", "ok", "ja", "si", "sí"}
_ANSWER_PAIRS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_DECIMAL = re.compile(r"[-+]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DIGITS = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip(PADDING)).replace("\u00a0", " ")


def folded(text: str) -> str:
    """Also remove the differences of case, letter width, inner spacing and a final full stop."""
    return _cased(text).casefold()


def _cased(text: str) -> str:
    even = " ".join(unicodedata.normalize("NFKC", text.strip(PADDING)).split())
    return even.removesuffix(".") if even[-2:-1].isalpha() else even


def are_numbers(values: Iterable[str]) -> bool:
    return all(value in MISSING_AMONG_NUMBERS or _DIGITS.fullmatch(value) for value in values)


def marked_numbers(markers: Iterable[str]) -> list[float]:
    """Return the markers that are numbers, which mark that number however it is written."""
    return [float(text) for text in map(str.strip, markers) if PLAIN_NUMBER.fullmatch(text)]


def is_one_word(spellings: Collection[str], keys: Collection[str]) -> bool:
    """Tell whether spellings that fold alike are a word typed carelessly, not codes that differ.

    `keys` are all the folded values of their column. Case carries meaning in one or two letters
    (a and A, mW and MW), in pairs of letters (the genotypes AA, Aa and aa; AaBb), and where
    capitals stand irregularly (aBc and abC).
    """
    cased = set(map(_cased, spellings))
    key = folded(next(iter(spellings)))
    if len(cased) == 1 or key in _SHORT_WORDS:
        return True
    if len(keys) == 2 and set(keys) in _ANSWER_PAIRS:
        return True
    letters = "".join(filter(str.isalpha, key))
    if len(letters) < _SHORTEST_WORD or letters[::2] == letters[1::2] or len(set(letters)) == 1:
        return False
    irregular = [s for s in cased if s not in (s.lower(), s.upper(), s.title(), s.capitalize())]
    return len(irregular) <= (len(letters) >= _SHORTEST_MIXED_CASE_WORD)


def fold_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each other spelling of a category to its commonest, given how often each occurs."""
    groups: dict[str, dict[str, int]] = {}
    for cell, count in counts.items():
        group = groups.setdefault(folded(cell), {})
        group[tidy(cell)] = group.get(tidy(cell), 0) + count
    chosen = {}
    for group in groups.values():
        if len(group) > 1 and is_one_word(group, groups):
            best = min(group, key=lambda one: (-group[one], one not in counts, one.isupper(), one))
            chosen.update(dict.fromkeys(group, best))
    pairs = ((cell, chosen.get(tidy(cell), tidy(cell))) for cell in sorted(counts))
    return {cell: category for cell, category in pairs if cell != category}


def respelt(counts: Mapping[str, int], markers: Collection[str]) -> dict[str, str | None]:
    """Map each cell of a training column that is no category as it stands to one, or to None."""
    values = {cell: count for cell, count in counts.items() if tidy(cell) not in markers}
    if are_numbers(map(tidy, values)):
        values = {cell: n for cell, n in values.items() if tidy(cell) not in MISSING_AMONG_NUMBERS}
    changes: dict[str, str | None] = dict.fromkeys(counts.keys() - values.keys())
    if len(values) <= MOST_CATEGORIES:
        return changes | fold_spellings(values)
    return changes | {cell: bare for cell in values if (bare := cell.strip(PADDING)) != cell}


class Matcher:
    """Reads cells as the categories of a model's column. A category outranks a marker."""

    def __init__(self, column: Column, markers: Collection[str] = MISSING) -> None:
        markers = {*markers, *map(str.strip, column.missing)}
        own = [str(category) for category in column.categories]
        self._exact = {tidy(text): text for text in own}
        self._exact |= dict(column.spellings) | {text: text for text in own}
        self._markers = {*markers, *(MISSING_AMONG_NUMBERS if own and are_numbers(own) else ())}
        self._marked = marked_numbers(markers)
        self._alike: dict[str | float, list[str]] = {}
        for text in own:
            self._alike.setdefault(_value_or_key(text), []).append(text)
        self._keys = {folded(text) for text in own}

    def __call__(self, cell: str) -> str | None:
        """Return the cell's category, None if it is missing, or its own text if it is new."""
        for text in (cell, tidy(cell)):
            if text in self._exact:
                return self._exact[text]
        key = _value_or_key(text)
        if text in self._markers or key in self._marked:
            return None
        alike = self._alike.get(key, [])
        if len(alike) == 1 and (isinstance(key, float) or is_one_word([text, *alike], self._keys)):
            return alike[0]
        return text


def _value_or_key(text: str) -> str | float:
    """7 and 7.0 are one code, but 007 is another, and 1.10 is not 1.1."""
    is_whole = _DECIMAL.fullmatch(text) and float(text).is_integer()
    return float(text) if is_whole else folded(text)
