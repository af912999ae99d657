"""The two rows that Orange writes below a table's names: each column's type, and its role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|basket")
_NOMINAL = re.compile(r"[ds]|discrete|string|text|.+ .+")  # the last is a list of values
_ROLE = re.compile(r"[cmwi]|class|meta|weight|ignore|.+=.*")
_LONG_ROLES = {"class", "meta", "weight", "ignore"}


@dataclass(frozen=True)
class Declarations:
    """What a header says of the columns, by position. `not_data` has the reason for each."""

    nominal: Sequence[int] = ()
    target: int | None = None
    not_data: dict[int, str] = field(default_factory=dict)


def orange_declarations(rows: Sequence[Sequence[str]]) -> Declarations | None:
    """Return what the second and third rows declare, or None if they are no Orange header."""
    if len(rows) < 4 or not 1 < len(rows[0]) >= max(len(rows[1]), len(rows[2])):
        return None
    types = [cell.strip() for cell in rows[1]]
    roles = [set(re.findall(r"(?:\\.|\S)+", cell)) for cell in rows[2]]
    if not all(not one or _TYPE.fullmatch(one) or " " in one for one in types):
        return None
    if not all(_ROLE.fullmatch(role) for own in roles for role in own):
        return None
    # Data may be single letters too, but those recur.
    recurs = any(a and a == b for row in rows[3:] for a, b in zip(types, row, strict=False))
    is_typed = all(map(_TYPE.fullmatch, types)) and any(types) and not recurs
    is_spelt_out = any(own & _LONG_ROLES for own in roles)
    if (roles and all(roles) and not is_spelt_out) or not (is_typed or is_spelt_out):
        return None
    letters = [{role[0] for role in own if "=" not in role} for own in roles]
    targets = [at for at, own in enumerate(letters) if "c" in own]
    return Declarations(
        [at for at, one in enumerate(types) if _NOMINAL.fullmatch(one)],
        targets[0] if len(targets) == 1 else None,
        {
            at: f"the header marks it {rows[2][at]!r}"
            for at, own in enumerate(letters)
            if own - {"c"}
        },
    )
