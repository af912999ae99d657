"""A forked child inherits polars' thread pool without its threads, and would wait for ever."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_POOL_THREAD = re.compile(r"polars-\d|async-executor|tokio")

_pool_owner: int | None = None


def _note_pool() -> None:
    """Polars starts its threads on first use. Where they cannot be listed, assume that it has."""
    global _pool_owner
    if _pool_owner is None and "polars" in sys.modules:
        names = []
        for thread in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):  # the thread has just ended
                names.append(thread.read_text(errors="replace"))
        if not names or any(map(_POOL_THREAD.match, names)):
            _pool_owner = os.getpid()


def check_polars_can_run() -> None:
    if _pool_owner not in (None, os.getpid()):
        raise RuntimeError(
            "This process was forked from one that had used polars, so polars would hang in it. "
            'Start the workers with multiprocessing.get_context("spawn"), or use joblib.'
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_note_pool)
