import json
from pathlib import Path

import pytest

HOUSES = Path(__file__).parents[2] / "examples" / "houses.csv"
FIT = ("fit", HOUSES, "--target", "price", "--model", "ridge", "--lambda", "0.1", "--folds", "3", "--json")


@pytest.mark.parametrize(
    "flags",
    [
        "--solver gd",
        "--solver sgd --optimizer adam",
        "--solver minibatch --batch-size 32 --optimizer nesterov --momentum 0.5 --init random",
        "--solver minibatch --batch-size 32 --schedule search",
        "--solver sgd --schedule decay --average --init auto",
    ],
)
def test_descent_reaches_the_exact_objective(riata, flags):
    exact, found = (json.loads(riata(*FIT, *more).stdout) for more in ([], flags.split()))
    assert found["objective"] == pytest.approx(exact["objective"], rel=1e-3)
    assert "gradient descent" in found["method"]


def test_the_history_and_the_advice_are_shown(riata):
    found = json.loads(riata(*FIT, "--solver", "sgd", "--epochs", "4", "--learning-rate", "1e-7").stdout)
    assert [epoch["learning_rate"] for epoch in found["history"]] == [1e-7] * 4
    assert "crawls" in found["advice"]


def test_a_rate_that_diverges_is_an_error_and_saves_nothing(riata, tmp_path):
    done = riata(*FIT, "--solver", "gd", "--learning-rate", "5", "--output", "model.json", status=1)
    assert "is safe" in done.stderr
    assert not (tmp_path / "model.json").exists()


@pytest.mark.parametrize("flags", ["--epochs 3", "--solver sgd --batch-size 8", "--solver gd --momentum 0.5"])
def test_a_flag_without_effect_is_refused(riata, flags):
    assert "has no effect" in riata(*FIT, *flags.split(), status=2).stderr
