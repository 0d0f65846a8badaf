"""Imports, threads, forks and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import riata
from numpy.testing import assert_array_equal


def run(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_the_functions_need_no_heavy_library():
    code = """
import sys, numpy, riata
X = numpy.random.default_rng(0).normal(size=(30, 3))
repr(riata.path(X, X[:, 0])), repr(riata.cross_validate(X, X[:, 0]))
print([name for name in ("sklearn", "scipy", "pandas", "pyarrow", "plotly", "dask") if name in sys.modules])
"""
    assert run(code) == "[]"


def test_every_public_name_resolves():
    assert all(callable(getattr(riata, name)) for name in riata.__all__)
    assert not hasattr(riata, "Lassoo")


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="counts threads through /proc")
def test_threads_are_limited():
    code = """
import os
os.environ["OMP_NUM_THREADS"] = "3"
import numpy, riata, threadpoolctl
X = numpy.random.default_rng(0).normal(size=(20_000, 50))
before = len(os.listdir("/proc/self/task"))
def threads(**keywords):
    riata.path(X, X[:, 0], lambdas=0.1, **keywords)
    print(len(os.listdir("/proc/self/task")) - before + 1)
threads(n_jobs=1)
with threadpoolctl.threadpool_limits(1):
    threads()
threads(n_jobs=2)
threads()
"""
    assert run(code).split() == ["1", "1", "2", "3"]


@pytest.fixture
def fit(rng):
    """Large enough to be shared among threads."""
    X, y = rng.normal(size=(3000, 40)), rng.normal(size=3000)
    return lambda: riata.cross_validate(X, y, n_lambdas=5, folds=3, n_jobs=2).curve.fold_mse


def test_fits_from_several_threads(fit):
    expected = fit()
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: fit(), range(40)):
            assert_array_equal(found, expected)


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_child_forked_after_a_fit_can_fit(fit):
    for _ in range(8):
        expected = fit()
        child = multiprocessing.get_context("fork").Process(target=lambda: assert_array_equal(fit(), expected))  # noqa: B023
        child.start()
        child.join(60)
        child.kill()
        assert child.exitcode == 0


@pytest.fixture
def long_fit(rng):
    X, y = rng.normal(size=(300, 3000)), rng.normal(size=300)
    return lambda **keywords: riata.cross_validate(X, y, repeats=50, **keywords)


def test_ctrl_c_stops_a_fit_while_python_runs_on(long_fit, fit):
    shares = {}

    def press_ctrl_c():
        while not shares:
            time.sleep(0.005)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        long_fit(progress=shares.__setitem__)  # It runs no Python code, which would see the signal by itself.
    signal.signal(signal.SIGINT, previous)
    assert max(shares.values()) < 0.5
    assert np.isfinite(fit()).all()


def test_an_error_in_the_progress_callback_reaches_the_caller(long_fit):
    with pytest.raises(ZeroDivisionError):
        long_fit(progress=lambda stage, done: 1 / 0)
