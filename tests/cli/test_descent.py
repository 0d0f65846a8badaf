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


def test_descent_takes_another_family(riata):
    exact, found = (json.loads(riata(*FIT, "--family", "gamma", *more).stdout) for more in ([], ["--solver", "gd"]))
    assert found["converged"]
    assert found["objective"] == pytest.approx(exact["objective"], rel=1e-6)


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


@pytest.mark.parametrize(
    ("flags", "stop", "status", "exit_status"),
    [
        ("--solver minibatch", "tolerance", "converged", 0),
        ("--solver gd --epochs 2", "epochs", "stopped", 0),
        ("--solver gd --max-iter 2", "iteration_limit", "iteration_limit", 3),
        ("--solver sgd --schedule constant", "no_progress", "stopped", 0),
        ("--solver sgd --schedule constant --early-stopping", "early_stopping", "stopped", 0),
    ],
)
def test_it_says_why_it_stopped_and_converges_only_with_a_certificate(riata, flags, stop, status, exit_status):
    found = json.loads(riata(*FIT, *flags.split(), status=exit_status).stdout)
    assert (found["stop"], found["status"]) == (stop, status)
    assert found["converged"] == (found["gap"] <= 1e-6 * found["objective"])


def test_a_result_worse_than_the_empty_model_is_a_failure(riata):
    flags = "--solver gd --epochs 1 --learning-rate 1e-6 --init random --init-deviation 3"
    found = json.loads(riata(*FIT, *flags.split(), status=3).stdout)
    assert not found["converged"]
    assert "worse than the model with no terms" in found["advice"]
