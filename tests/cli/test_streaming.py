"""Files that are fitted by passes: those with too many terms for moments, and those of other losses."""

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


@pytest.fixture
def claims(tmp_path):
    """Two files, of which the first has only one of the three grades."""
    rng = np.random.default_rng(0)
    age, years = np.sort(rng.normal(size=200)), rng.uniform(0.5, 2, 200)
    grades = np.array(["fair", "good", "poor"])[np.digitize(age + rng.normal(size=200), [-0.5, 1]) * (age > -1)]
    lines = [",".join(map(str, row)) for row in zip(age, years, rng.poisson(years * np.exp(age)), grades, strict=True)]
    for name, some in ("a.csv", lines[:20]), ("b.csv", lines[20:]):
        (tmp_path / name).write_text("\n".join(["age,years,count,grade", *some, ""]))


@pytest.mark.usefixtures("claims")
@pytest.mark.parametrize(
    "flags",
    [
        "--target grade",
        "--target count --family poisson --exposure years",
        "--target count --family huber",
        "--target count --offset years",
    ],
)
def test_other_losses_give_the_model_that_memory_gives(riata, tmp_path, flags):
    asked = ("a.csv", "b.csv", *flags.split(), *GRID, "--tol", 1e-9, "--stream")
    (found, coefficients), (expected, in_memory) = (fit(riata, tmp_path, *asked, way) for way in ("always", "never"))
    assert coefficients == {term: pytest.approx(values, abs=1e-6) for term, values in in_memory.items()}
    assert found["notices"] == expected["notices"]
    for key in "lambda", "objective":
        assert found[key] == pytest.approx(expected[key], rel=1e-6)


@pytest.mark.usefixtures("claims")
def test_a_target_out_of_range_is_named_by_its_row_among_all(riata, tmp_path):
    with (tmp_path / "b.csv").open("a") as file:
        file.write("0,1,-3,good\n")
    asked = ("fit", "a.csv", "b.csv", "--target", "count", "--stream", "always", "--family")
    assert "is -3 in row 201 " in riata(*asked, "poisson", status=1).stderr
    assert "--family cox needs all rows in memory" in riata(*asked, "cox", status=2).stderr
