"""Files with more terms than can be summed into moments."""

import json

import numpy as np
import pytest

GRID = ("--folds", 3, "--lambda-count", 6, "--lambda-min-ratio", 0.1, "--select", "1se", "--json")


@pytest.fixture
def wide(tmp_path):
    """The same rows as CSV and as svmlight, sorted by their target."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (60, 5050))
    y = (X[:, :3] @ [3, -2, 2] + rng.normal(size=60)).round(2)
    X, y = X[np.argsort(y)], np.sort(y)
    header = ",".join([*(f"x{j}" for j in range(X.shape[1])), "y"])
    np.savetxt(tmp_path / "wide.csv", np.c_[X, y], "%g", ",", header=header, comments="")
    cells = (" ".join(f"{j + 1}:{row[j]}" for j in np.flatnonzero(row)) for row in X)
    (tmp_path / "wide.svm").write_text("".join(f"{target} {row}\n" for target, row in zip(y, cells, strict=True)))


def fit(riata, tmp_path, *arguments):
    summary = json.loads(riata("fit", *arguments, "-o", "m.json").stdout)
    return summary, json.loads((tmp_path / "m.json").read_text())["coefficients"]


@pytest.mark.usefixtures("wide")
@pytest.mark.parametrize("data", [("wide.csv", "--target", "y"), ("wide.svm",)])
def test_a_wide_sorted_file_gives_the_model_that_memory_gives(riata, tmp_path, data):
    found, coefficients = fit(riata, tmp_path, *data, *GRID, "--stream", "always")
    expected, in_memory = fit(riata, tmp_path, *data, *GRID, "--stream", "never")
    assert coefficients == pytest.approx(in_memory, abs=1e-9)
    assert found["converged"]
    for key in "lambda", "objective", "cv_mse":
        assert found[key] == pytest.approx(expected[key], rel=1e-9)


@pytest.mark.usefixtures("wide")
def test_descent_gives_way_to_the_exact_solver(riata):
    asked = ("fit", "wide.svm", "--lambda", 0.5, "--folds", 0, "--json")
    done = riata(*asked, "--stream", "always", "--solver", "minibatch", "--epochs", 3)
    assert "fitted exactly" in done.stdout + done.stderr
    assert json.loads(done.stdout)["objective"] == pytest.approx(json.loads(riata(*asked).stdout)["objective"])
