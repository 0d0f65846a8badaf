"""Held-out scores against those of the held-out predictions themselves."""

import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
import riata
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score


def noisy_line(rows, offset=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    return X, offset + X @ [1, -1] + rng.normal(size=rows), rng.uniform(0.5, 2, rows)


def held_out_r2(X, y, weights, splits):
    predicted = [
        riata.LinearRegression().fit(X[train], y[train], weights[train]).predict(X[test]) for train, test in splits
    ]
    rows = np.concatenate([test for _, test in splits])
    return r2_score(y[rows], np.concatenate(predicted), sample_weight=weights[rows])


@pytest.mark.parametrize(
    "keywords",
    [{"folds": 15}, {"folds": 30}, {"folds": 4, "repeats": 3}, {"folds": 5, "time": np.arange(30)}],
    ids=["pairs", "single_rows", "repeats", "time"],
)
@pytest.mark.parametrize("offset", [0, 1e8])
def test_r2_is_that_of_all_held_out_rows(keywords, offset):
    X, y, weights = noisy_line(30, offset)
    fit = riata.cross_validate(X, y, sample_weight=weights, lambdas=0, **keywords)
    expected = held_out_r2(X, y, weights, fit.splits)
    assert fit.r2 == pytest.approx(expected, abs=1e-6)
    if "repeats" not in keywords:
        found = riata.compare(X, y, sample_weight=weights, n_lambdas=3, **keywords)
        assert found["ols"].r2 == pytest.approx(expected, abs=1e-6)


def test_r2_of_batches_is_pooled():
    X, y, weights = noisy_line(30)
    summed = riata.Accumulator(folds=15).add(X, y, sample_weight=weights).cross_validate(lambdas=0)
    assert summed.r2 == pytest.approx(riata.cross_validate(X, y, sample_weight=weights, lambdas=0, folds=15).r2)


@pytest.mark.parametrize("value", [0.1, 0, 1e9 / 3])
def test_r2_of_a_constant_target_is_undefined(value):
    X, _, weights = noisy_line(31)
    assert np.isnan(riata.cross_validate(X, np.full(31, value), sample_weight=weights, lambdas=0, folds=4).r2)


def test_repeats_do_not_shrink_the_standard_error_of_a_comparison():
    X, y, _ = noisy_line(40)
    found = riata.compare(X, y, folds=5, repeats=4, n_lambdas=3)["ols"]
    assert found.standard_error == pytest.approx(found.fold_mse.std(ddof=1) / np.sqrt(5))


@pytest.mark.parametrize("log_target", [False, True])
def test_a_test_set_is_scored_as_by_the_command(log_target, command, tmp_path):
    X, y, weights = noisy_line(60, offset=20)
    weights[45] = 0
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": list("uvw") * 20, "w": weights, "y": y})
    frame.loc[50, "y"] = np.nan
    train, test = frame[:40], frame[40:]
    fit = riata.cross_validate(train, "y", sample_weight="w", lambdas=0.001, log_target=log_target, folds=0)
    found = riata.evaluate(fit, test, "y", sample_weight="w")

    known = test.dropna()
    outcomes, weighted = (known.y, fit.predict(known)), {"sample_weight": known.w}
    expected = [metric(*outcomes, **weighted) for metric in (mean_squared_error, mean_absolute_error, r2_score)]
    assert [found.rows, found.mse, found.mae, found.r2] == pytest.approx([18, *expected])
    assert found.log_mse == (pytest.approx(mean_squared_error(*np.log(outcomes), **weighted)) if log_target else None)
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()

    train.to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False)
    flags = "train.csv --target y --weights w --lambda 0.001 --test test.csv --json" + " --log-target" * log_target
    by_command = json.loads(subprocess.check_output([command, "fit", *flags.split()], cwd=tmp_path))
    assert {key: by_command[key] for key in found.to_dict()} == pytest.approx(found.to_dict())


@pytest.mark.parametrize("derived", [{}, {"squares": True}, {"lambdas": 1e6}], ids=str)
def test_arrays_are_scored_in_any_storage(derived, store):
    X, y, _ = noisy_line(30)
    fit = riata.cross_validate(X, y, **{"lambdas": 0.01} | derived)
    assert riata.evaluate(fit, store(X), y).mse == pytest.approx(mean_squared_error(y, fit.predict(X)))
    assert np.isnan(riata.evaluate(fit, X, np.full(30, 0.1)).r2)
