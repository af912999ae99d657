"""A file of any length, answered batch by batch: here, or by the workers of a cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from roughkit.errors import spelling_options_as_here
from roughkit.io.info import Reading
from roughkit.io.output import PathLike
from roughkit.io.read import Batch, read_batches
from roughkit.runtime.threads import result_of
from roughkit.table import Schema

Answer = TypeVar("Answer")


def answers_by_batch(
    table: PathLike,
    schema: Schema,
    reading: Reading | None,
    answer: Callable[[Batch], Answer],
    scheduler: str | None,
    options: dict[str, Any],
) -> Iterator[Answer]:
    """Yield, in order, what `answer` makes of each batch of a table with a model's columns."""
    if scheduler is None:
        return map(answer, _read_ahead(read_batches(table, schema.columns, reading, **options)))
    from roughkit.analysis.cluster import answered_batches

    return answered_batches(scheduler, table, schema, reading, answer, options)


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch on another thread while this one is answered and written."""
    pool, read = ThreadPoolExecutor(1), spelling_options_as_here(lambda: next(batches, None))
    try:
        coming = pool.submit(read)
        while batch := result_of(coming):
            coming = pool.submit(read)
            yield batch
    finally:
        pool.shutdown(wait=False)  # the reader may be waiting on a pipe
