"""The header of Weka's ARFF, and of KEEL.

SciPy reads neither strings nor sparse rows, liac-arff no dates, and neither reads KEEL.
"""

import re

from roughkit.errors import InputError
from roughkit.io.formats.declared import (
    QUOTED,
    Attribute,
    Lines,
    declared_table,
    split_values,
    unquoted,
)
from roughkit.io.limits import check_shape
from roughkit.io.raw import RawTable, Request, excerpt
from roughkit.io.stream import Stream
from roughkit.text import listed

_ARFF_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)\s*(.*)")
_JAVA_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I"},
    **{"h": "%I", "a": "%p", "mm": "%M", "ss": "%S", "SSS": "%3f", "Z": "%#z", "XXX": "%#z"},
    **{"m": "%M", "s": "%S", "E": "%a", "X": "%#z", "XX": "%#z"},
}


def read_arff(stream: Stream, request: Request) -> RawTable:
    """Read ARFF, or KEEL: the same with ranges, and lists of inputs and outputs."""
    lines = Lines(stream, request.source)
    attributes: list[Attribute] = []
    roles: dict[str, list[str]] = {}
    while not (line := lines.next()).lower().startswith("@data"):
        if role := re.match(r"(?i)@(input|output)s?\s+(.*)", line):
            roles[role[1].lower()] = split_values(role[2])
        elif not line.lower().startswith("@relation"):
            attributes.append(_arff_attribute(line, lines))
            check_shape(request.source, 0, len(attributes))
    table = declared_table("KEEL" if roles else "ARFF", attributes, lines, request, r"\?|<null>")
    by_name = {one.name: name for one, name in zip(attributes, table.names, strict=True)}
    outputs = roles.get("output", [])
    if unknown := [name for name in outputs if name not in by_name]:
        raise InputError(f"{request.source} has no attribute for its output {excerpt(unknown[0])}.")
    table.target = by_name[outputs[0]] if len(outputs) == 1 else None
    if len(outputs) > 1:
        request.note(
            f"The file has several outputs: {listed(outputs, show=excerpt)}.", warning=True
        )
    return table


def _arff_attribute(line: str, lines: Lines) -> Attribute:
    found = _ARFF_ATTRIBUTE.match(line)
    if not found:
        raise lines.fault(f"should declare an attribute or be @data, but is {excerpt(line)}.")
    name, kind = unquoted(found[1]), found[2]
    if kind.startswith("{"):
        braced = re.match(rf"\{{((?:{QUOTED}|[^}}])*)", kind)
        return Attribute(name, "nominal", tuple(split_values(braced[1] if braced else "")))
    match kind.lower():
        case "numeric" | "real" | "integer":
            return Attribute(name, "number")
        case "string":
            return Attribute(name, "nominal")
        case "date":
            java = next(iter(split_values(found[3])), "yyyy-MM-dd'T'HH:mm:ss")
            return Attribute(name, "date", pattern=_strptime_pattern(java, lines))
    raise lines.fault(f"gives {name!r} the type {kind!r}. Use numeric, string, date or a list.")


def _strptime_pattern(java: str, lines: Lines) -> str:
    def field(found: re.Match[str]) -> str:
        if found[1] and found[0] not in _JAVA_FIELDS:
            raise lines.fault(f"has {found[0]!r} in a date format. Use yyyy-MM-dd HH:mm:ss.")
        return _JAVA_FIELDS.get(found[0], found[0].strip("'").replace("%", "%%"))

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", field, java)
