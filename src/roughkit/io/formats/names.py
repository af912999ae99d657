"""Column names that are unique and never empty."""

from collections import Counter
from collections.abc import Sequence

from roughkit.io.raw import Request, excerpt
from roughkit.table.spellings import tidy
from roughkit.text import listed


def positional_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def unique_names(header: Sequence[str], request: Request) -> list[str]:
    """Trim the names, call an empty one by its position and number those that repeat."""
    given = [tidy(name) for name in header]
    taken = set(given)
    seen: Counter[str] = Counter()
    names, renamed = [], []
    for position, own in enumerate(given):
        name = stem = own or f"x{position}"
        if not own or seen[stem]:
            while name in taken:
                seen[stem] = max(seen[stem], 1) + 1
                name = f"{stem}_{seen[stem]}"
            taken.add(name)
            renamed += [name] if own else []
        else:
            seen[stem] = 1
        names.append(name)
    if renamed:
        request.note(
            f"Repeated column names were numbered: {listed(renamed, show=excerpt)}.", warning=True
        )
    return names
