"""Threads, forks and unwritable installs."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from sklearn.base import clone

from benchmarks.tables import made_up_table
from tests.estimators import estimators, output
from tests.tables import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")


def fitted_output(estimator):
    X, y = made_up_table(1500, 6, 2, holes=0.02)
    return output(clone(estimator).fit(X, y), X[:200])


def test_four_threads_at_once_give_the_serial_result():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(fitted_output, estimators(), timeout=600))
    assert together == [fitted_output(one.set_params(n_jobs=1)) for one in estimators()]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gives_the_parents_result():
    expected = [fitted_output(estimator) for estimator in estimators()]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(fitted_output, estimators()).get(timeout=300) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_needs_none_of_polars_threads():
    frame, labels = mixed_table(600)
    X, y = pl.from_pandas(frame), pl.Series(labels.tolist())
    X = X.with_columns(pl.col("size").cast(pl.String).cast(pl.Enum(list("SML"))))

    def answers():
        return [
            one.fit(X, y).predict(X).tolist()
            if hasattr(one, "predict")
            else one.fit_transform(X, y).rows()
            for one in estimators()
        ]

    expected = answers()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(answers() != expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place stops even root, whom permissions do not.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    script = tmp_path / "script.py"
    script.write_text(
        "from roughkit.runtime.jit import kernel\n"
        "@kernel\n"
        "def double(x):\n"
        "    return 2 * x\n"
        "print(double(21), double.stats.cache_path)\n"
    )
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    environment.pop("NUMBA_CACHE_DIR", None)
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["42", "None"], done.stderr
