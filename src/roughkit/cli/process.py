"""The process around a command: its exit status, its one-line errors, Ctrl-C and closed pipes."""

import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from roughkit.cli.commands import app
from roughkit.cli.terminal import notice, notices_at_the_end
from roughkit.errors import InputError, option_spelling
from roughkit.report.reproduce import as_flag

MISTAKE, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main() -> NoReturn:
    """Run the command line, and end the process."""
    gc.set_threshold(100_000)  # the imports make many objects and no garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _prepare_streams()
    status = run(sys.argv[1:])
    if status:
        # Python would wait for the threads that are still at work, and flush a dead pipe.
        os._exit(status)
    gc.freeze()  # spares a last search of all those objects
    sys.exit()


def _prepare_streams() -> None:
    """Discard what goes to a closed stream, and write UTF-8 to all but a terminal."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    # Under PYTHONUNBUFFERED, the rest of a write that a pipe or a full disk cut short is lost.
    descriptor = os.dup(sys.stdout.fileno())
    sys.stdout = os.fdopen(descriptor, "w", -1, encoding, "backslashreplace", closefd=False)


def run(arguments: Sequence[str]) -> int:
    """Run one command in this process, and return its exit status."""
    spelling = option_spelling.set(as_flag)
    try:
        with notices_at_the_end():
            status = _invoke(list(arguments) or ["--help"])
            sys.stdout.flush()
    except KeyboardInterrupt:
        notice("Interrupted. Earlier outputs are whole.")
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except (InputError, typer.TyperException, OSError, MemoryError) as error:
        notice(f"Error: {_described(error)}")
        return MISTAKE
    finally:
        option_spelling.reset(spelling)
    return status


def _invoke(arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    # Typer's own main loop would draw a box around an error, and exit 1 on a closed pipe.
    try:
        with command.make_context("roughkit", arguments) as context:
            command.invoke(context)
    except typer.Exit as end:
        return end.exit_code
    return 0


def _described(error: Exception) -> str:
    if isinstance(error, typer.TyperException):
        return f"{re.sub(r'(?<![.?])$', '.', error.format_message())} See --help."
    if isinstance(error, MemoryError):
        return "The table does not fit in memory. Save a part of its rows or columns, and use that."
    if isinstance(error, OSError) and error.strerror:
        place = f": {os.fsdecode(error.filename)!r}" if error.filename else ""
        return f"{error.strerror}{place}."
    return str(error)
