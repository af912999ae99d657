"""The command and the Python that repeat an analysis."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from roughkit.analysis.prepare.labelled import is_path
from roughkit.analysis.settings import flag

_OPPOSITES = {"day_first": "--month-first"}


def as_command(table: Any, options: dict[str, Any]) -> str | None:
    """Return the command, or None where a frame or an estimator was given in Python."""
    if not is_path(table):
        return None
    path = os.fspath(table)
    words = ["roughkit", "analyze", f"./{path}" if path.startswith("-") and path != "-" else path]
    for option, value in options.items():
        if isinstance(value, bool):
            words.append(flag(option) if value else _OPPOSITES.get(option, flag(f"no_{option}")))
            continue
        if isinstance(value, Mapping) and option.endswith("_param"):
            value = [f"{name}={setting}" for name, setting in value.items()]
        for item in value if isinstance(value, list | tuple) else [value]:
            if not (item is None or is_path(item) or isinstance(item, int | float)):
                return None
            words += [flag(option), "none" if item is None else str(item)]
    return shlex.join([*words, "--out", "result"])


def as_python(table: Any, options: dict[str, Any]) -> str:
    arguments = [_literal(table, "table")]
    arguments += [f"{option}={_literal(value, option)}" for option, value in options.items()]
    call = f"analysis = roughkit.analyze({', '.join(arguments)})"
    return f'import roughkit\n\n{call}\nanalysis.save("result")'


def _literal(value: Any, name: str) -> str:
    """Return a value as code; data, which cannot be spelt out, as a variable."""
    if is_path(value):
        return repr(os.fspath(value))
    if name in ("table", "test", "target"):
        return name
    return f"roughkit.{value!r}" if hasattr(value, "get_params") else repr(value)
