"""The benchmark against other tools runs, and refuses a wrong answer."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")


def test_a_tiny_comparison_gives_a_row():
    command = [sys.executable, BENCH / "compare.py", "ols", "--scale", "0.001", "--peers", "tuned"]
    row = subprocess.check_output(command, text=True).splitlines()[-1].strip("| ").split(" | ")
    assert [row[0], row[1], row[3]] == ["ols", "500 x 4", "scikit-learn, tuned"]
    assert row[5].endswith("x")


@pytest.mark.parametrize("name", ["path-sparse", "path-enet", "cv-small", "ridge-loo-wide"])
def test_only_accurate_answers_count(name, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(BENCH)
    from compare import write_inputs
    from peers.problems import Problem
    from peers.tools import ScikitLearn

    problem = Problem(name, 0, 0.002, tmp_path)
    write_inputs(problem)
    answer = getattr(ScikitLearn(problem), problem.workload.job)(1e-9)
    assert problem.is_accurate(answer)
    assert not problem.is_accurate([1.02 * part for part in answer])


def test_the_table_of_shapes_gives_the_same_fit_twice():
    output = subprocess.check_output([sys.executable, BENCH / "shapes.py", "LinearRegression, small"], text=True)
    assert float(output.splitlines()[-1].strip("| ").split(" | ")[-1]) < 1e-12
