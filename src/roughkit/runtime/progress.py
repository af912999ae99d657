"""How long work reports its progress. The library is silent until a listener is installed."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from roughkit.errors import LongRunWarning, warn

Advance = Callable[[float], None]
Listener = Callable[[str, float | None], AbstractContextManager[Advance]]

LONG_RUN_SECONDS = 20

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the tasks begun inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def task(label: str | None, total: float | None = None) -> Iterator[Advance]:
    """Begin a task and yield the function that advances it. One without a label is silent."""
    listener = _listener.get()
    if listener is None or label is None:
        yield lambda _: None
    else:
        with listener(label, total) as advance:
            yield advance


def announce_cost(job: str, seconds: float, way_out: str) -> None:
    """Warn before a quadratic job whose estimated time is long, and say how to shorten it."""
    if seconds >= LONG_RUN_SECONDS:
        time = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
        sentence = f"{job} compares pairs of rows and will take roughly {time}. {way_out}"
        warn(sentence, LongRunWarning)
