"""Talking to a scheduler that is already running. Nothing here listens on a port."""

import logging
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec
from operator import call
from typing import Any

import dask
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from roughkit.errors import InputError, option, spelling_options_as_here

CONNECT_SECONDS = 5
WORKER_SECONDS = 30

# Given anything less, `Client` might start a cluster of its own, with a dashboard.
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?(\[[\w:.]+\]|[\w.-]+):\d{1,5}")


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """Run the block's Dask work on that scheduler, and tell of the cluster's faults in a line."""
    if not _ADDRESS.fullmatch(address):
        raise InputError(
            f"{option('scheduler')} must be an address such as tcp://host:8786, not {address!r}."
        )
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, TypeError):  # the second is how Dask refuses TLS without certificates
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}. Check that it runs, the address and "
            "any TLS settings."
        ) from None
    # Named outright, so that a lost scheduler's work does not fall to this machine.
    with silence_logging_cmgr(logging.CRITICAL), client, dask.config.set(scheduler=client):
        try:
            _check_workers(client, address)
            yield client
        except KilledWorker:
            raise InputError(
                "One part of the table killed several workers in turn. Give each more memory."
            ) from None
        except (CancelledError, CommClosedError, ClosedClientError):
            raise InputError(f"Lost the Dask scheduler at {address}. See its log.") from None


def _check_workers(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"The scheduler at {address} has no worker. Start one.") from None
    found = client.run(find_spec, "roughkit", on_error="ignore")
    found["the scheduler"] = client.run_on_scheduler(find_spec, "roughkit")
    for place in (place for place, spec in found.items() if spec is None):
        raise InputError(f"roughkit is missing on {place}. There: pip install 'roughkit[dask]'")


def in_order(client: Client, work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Yield `work(item)` for each item. The workers run only a few items ahead of the reader."""
    # Sent once, as a task: scattered data would be lost with the worker that held it.
    job = client.compute(dask.delayed(spelling_options_as_here(work), traverse=False))
    ahead, pending = 2 * sum(client.nthreads().values()), deque[Any]()
    for item in items:
        pending.append(client.submit(call, job, item, pure=False))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
