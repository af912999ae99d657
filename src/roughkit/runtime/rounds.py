"""Several long sequential searches on threads, in rounds short enough for Ctrl-C."""

from collections import deque
from collections.abc import Iterator, Sequence
from time import monotonic
from typing import TypeVar

from roughkit.runtime.threads import run_each, thread_count

Report = TypeVar("Report")

STEP_SECONDS = 0.01
"""About how long a search should work before it yields."""

_ROUND_SECONDS = 0.25


def run_rounds(searches: Sequence[Iterator[Report]], n_jobs: int | None) -> Iterator[list[Report]]:
    """Let the searches take steps in turn until all end, and yield each round's reports."""
    waiting = deque(searches)

    def work(deadline: float) -> list[Report]:
        reports: list[Report] = []
        while not reports or monotonic() < deadline:
            try:
                search = waiting.popleft()
            except IndexError:
                break
            if (report := next(search, None)) is not None:
                reports.append(report)
                waiting.append(search)
        return reports

    while waiting:
        deadlines = [monotonic() + _ROUND_SECONDS] * min(thread_count(n_jobs), len(waiting))
        yield [report for reports in run_each(work, deadlines, n_jobs) for report in reports]
