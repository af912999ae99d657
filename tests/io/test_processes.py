"""Several processes at once: killed, forked, or saving to one folder."""

import os
import subprocess
import sys
import threading

import pytest

from roughkit.io.output import replacing, taking_turns
from roughkit.report.folder import write_together
from tests.io.files import saved

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and file locks")


def test_only_a_killed_runs_leftovers_are_removed(tmp_path):
    code = (
        "import os, sys; from roughkit.io.output import replacing\n"
        "with replacing(sys.argv[1]): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "killed.csv"], check=True)
    assert len(os.listdir(tmp_path)) == 1
    with replacing(tmp_path / "slow.csv") as slow:
        slow.write_text("slow")
        with replacing(tmp_path / "quick.csv") as quick:
            quick.write_text("quick")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["quick", "slow"]


def test_runs_that_save_to_one_folder_take_turns(tmp_path):
    other = threading.Thread(target=write_together, args=(tmp_path, {"a": b"1", "b": b"2"}))
    with taking_turns(tmp_path):
        other.start()
        other.join(0.2)
        assert not os.listdir(tmp_path)
    other.join()
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


FORKING = """
import multiprocessing, sys
from roughkit import read_table

def in_a_worker():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(count).get(60)

def count():
    return len(read_table(sys.argv[1]))

print(in_a_worker(), count())
in_a_worker()
"""


def test_a_forked_worker_reads_or_names_the_cure(tmp_path):
    line = [sys.executable, "-c", FORKING, saved(tmp_path, "v,y\n" + "1,a\n2,b\n" * 300)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.stdout == "600 600\n" and '"spawn"' in done.stderr
