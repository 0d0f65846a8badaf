"""Held-out scores against those of the held-out predictions themselves."""

import numpy as np
import pytest
import riata
from sklearn.metrics import r2_score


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
