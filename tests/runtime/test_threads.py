import threading

import pytest

from roughkit import InputError
from roughkit.runtime.threads import run_blocks, run_each, thread_count


@pytest.mark.parametrize("size", [0, 1, 64, 1000])
def test_blocks_cover_the_range_in_order(size):
    blocks = run_blocks(range, size, 2, seconds=1, multiple=64)
    assert [item for block in blocks for item in block] == list(range(size))
    assert all(block.start % 64 == 0 for block in blocks)


def test_nested_work_stays_on_its_thread():
    def outer(_):
        return set(run_each(lambda _: threading.get_ident(), range(20), 2)), threading.get_ident()

    assert all(inner == {own} for inner, own in run_each(outer, range(8), 2))


def test_an_interrupt_stops_the_other_threads():
    started = []

    def work(item):
        started.append(item)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_each(work, range(1000), 2)
    assert len(started) <= 2


def test_thread_count(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(3)) == (1, 3)
    with pytest.raises(InputError, match="n_jobs"):
        thread_count(0)
