"""Notices and progress, on standard error."""

import contextvars
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from roughkit.errors import LongRunWarning, RoughkitWarning
from roughkit.runtime.progress import Advance, listening
from roughkit.text import printable

Result = TypeVar("Result")


def notice(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


@contextmanager
def notices_at_the_end() -> Iterator[None]:
    """Show each warning once, if the block succeeds, so that an error stands alone."""
    held: dict[str, None] = {}

    def hold(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, LongRunWarning):
            notice(f"Note: {message}")
        else:
            held[f"Note: {message}"] = None

    with warnings.catch_warnings(action="always", category=RoughkitWarning):
        warnings.showwarning = hold
        yield
    for line in held:
        notice(line)


@contextmanager
def long_work(*, has_bars: bool = True) -> Iterator[None]:
    """Answer Ctrl-C, and show a bar for each task if someone is watching."""
    # Importing polars installs a handler under which a blocked read or wait is resumed.
    signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
    if not (has_bars and sys.stderr.isatty()):
        yield
        return
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = label, progress.BarColumn(), progress.TimeElapsedColumn()
    console = Console(stderr=True)
    bars = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)

    @contextmanager
    def show(description: str, total: float | None) -> Iterator[Advance]:
        bar = bars.add_task(printable(description), total=total)
        try:
            yield lambda step: bars.advance(bar, step) if bar in bars.task_ids else None
        finally:
            bars.remove_task(bar)

    with bars, listening(show):
        yield


def working(job: Callable[..., Result], /, *arguments: Any, **options: Any) -> Result:
    """Run a job that writes nothing, with progress.

    It gets a thread of its own, so that Ctrl-C is answered even inside a long native call.
    """
    from roughkit.runtime.threads import result_of

    pool = ThreadPoolExecutor(1)
    try:
        with long_work():
            return result_of(
                pool.submit(contextvars.copy_context().run, job, *arguments, **options)
            )
    finally:
        pool.shutdown(wait=False)
