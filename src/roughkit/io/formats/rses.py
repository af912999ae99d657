"""The header of an RSES table."""

import re

from roughkit.io.formats.declared import QUOTED, Attribute, Lines, declared_table, unquoted
from roughkit.io.limits import check_shape
from roughkit.io.raw import RawTable, Request
from roughkit.io.stream import Stream

_RSES_ATTRIBUTE = re.compile(rf"(?i)({QUOTED}|\S+)\s+(numeric|symbolic|string)\b")


def read_rses(stream: Stream, request: Request) -> RawTable:
    """Read an RSES table. Its last attribute is the decision."""
    lines = Lines(stream, request.source)

    def counted(keyword: str) -> int:
        if found := re.match(rf"{keyword}\s+(\d+)", lines.next()):
            return int(found[1])
        raise lines.fault(f"should be {keyword} and their number.")

    lines.next()
    check_shape(request.source, 0, width := counted("ATTRIBUTES"))
    attributes = []
    for _ in range(width):
        if not (found := _RSES_ATTRIBUTE.match(lines.next())):
            raise lines.fault("should be an attribute's name, then numeric or symbolic.")
        is_number = found[2].lower() == "numeric"
        attributes.append(Attribute(unquoted(found[1]), "number" if is_number else "nominal"))
    markers = r"(?i)\?|missing|null"
    table = declared_table("RSES", attributes, lines, request, markers, counted("OBJECTS"))
    table.target = table.names[-1]
    return table
