"""The error and the warning that roughkit raises, and the checks of parameters."""

import difflib
import math
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextvars import ContextVar, copy_context
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from sys import _getframe
from typing import TypeVar

from roughkit.text import listed

Result = TypeVar("Result")


class InputError(ValueError):
    """Something is wrong with a table, a file or a parameter. The message says what, in a line."""


class RoughkitWarning(UserWarning):
    """The result stands, but the user should know how it came about."""


class LongRunWarning(RoughkitWarning):
    """The job that is about to start will take long."""


def warn(message: str, category: type[RoughkitWarning] = RoughkitWarning) -> None:
    """Issue a `RoughkitWarning` that points at the first caller outside the package."""
    package, frame, level = str(Path(__file__).parent), _getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not among `known`, with the nearest that is."""
    by_folded = {other.casefold(): other for other in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return InputError(f"There is no {what} {name!r}. Did you mean {by_folded[nearest[0]]!r}?")
    choices = listed(by_folded.values(), show=repr, last="or")
    return InputError(f"There is no {what} {name!r}. Choose from {choices}.")


def check_column(name: str, names: Collection[str], given_as: str) -> None:
    """Refuse a column that an option names and the table lacks."""
    if name not in names:
        raise InputError(f"{option(given_as)}: {unknown_name('column', name, names)}")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_number(
    name: str,
    value: object,
    low: float = 0,
    high: float = math.inf,
    *,
    integer: bool = False,
    optional: bool = False,
    above: bool = False,
    below: bool = False,
) -> None:
    """Refuse a parameter outside [low, high]; `above` and `below` exclude those ends."""
    if value is None and optional:
        return
    if isinstance(value, Integral if integer else Real) and not isinstance(value, bool):
        number = float(value)  # type: ignore[arg-type]
        at_open_end = (above and number == low) or (below and number == high)
        if low <= number <= high and math.isfinite(number) and not at_open_end:
            return
    wanted = f"{'a whole' if integer else 'a'} number {'>' if above else '>='} {low:g}"
    if high < math.inf:
        wanted += f" and {'<' if below else '<='} {high:g}"
    raise InputError(f"{name} must be {wanted}{', or None' if optional else ''}, not {value!r}.")


def _as_keyword(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


option_spelling: ContextVar[Callable[[str, object], str]] = ContextVar(
    "option_spelling", default=_as_keyword
)
"""The command sets its own, so that advice names the option that its reader can give."""


def option(name: str, value: object = None) -> str:
    """Return an option for a message, with its value if that matters: `header=False`."""
    return option_spelling.get()(name, value)


def spelling_options_as_here(work: Callable[..., Result]) -> Callable[..., Result]:
    """Return `work`, for another thread or process, with this one's spelling of options."""
    return partial(_with_spelling, option_spelling.get(), work)


def _with_spelling(
    spelling: Callable[[str, object], str], work: Callable[..., Result], *arguments: object
) -> Result:
    context = copy_context()
    context.run(option_spelling.set, spelling)
    return context.run(work, *arguments)
