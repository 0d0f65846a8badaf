"""Ridge whose penalty is far below the rounding of the Gram matrix, against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("error")

exact = np.vectorize(Fraction, otypes=[object])


def exact_ridge(X, y, penalties, weights):
    """The coefficients, the leave-one-out error and GCV."""
    Z, w, y = exact(np.c_[np.ones(len(X)), X]), exact(weights), exact(y)
    system = np.c_[Z.T * w @ Z + np.diag(exact(np.r_[0, penalties])), Z.T * w]
    for k in range(len(system)):
        pivot_row = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot_row)
        system[k] = pivot_row
    solver = system[:, len(system) :]
    residuals, slack = y - Z @ (solver @ y), 1 - (Z * solver.T).sum(axis=1)
    scores = (w @ (residuals / each) ** 2 / w.sum() for each in (slack, slack.sum() / len(y)))
    return (solver @ y)[1:].astype(float), *map(float, scores)


def equal_rows(rng):
    X = rng.integers(-9, 10, (9, 14)) * 1e7
    X[1] = X[5] = X[0]
    X[2] = (X[3] + X[4]) / 2
    return X


def equal_columns(rng):
    X = rng.integers(-9, 10, (16, 5)) * 1.0
    X[:, 3] = X[:, 4] = 1e9 * rng.integers(500, 600, 16)
    return X


def amounts_and_their_total(rng):
    X = rng.integers(-9, 10, (16, 5)) * [1, 1e5, 1e5, 1, 1]
    X[:, 3] = X[:, 1] + X[:, 2]
    return X


def wide(rng):
    return rng.integers(-9, 10, (9, 14)) * 1e5


@pytest.mark.parametrize("make", [equal_rows, equal_columns, amounts_and_their_total, wide])
@pytest.mark.parametrize("unpenalised", [0, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_fit_and_scores(rng, make, unpenalised, weighted):
    X = make(rng)
    y, factors = rng.integers(-50, 50, len(X)) / 8, np.r_[np.zeros(unpenalised), np.ones(X.shape[1] - unpenalised)]
    weights = rng.integers(1, 5, len(X)) if weighted else np.ones(len(X))
    coef, mse, gcv = exact_ridge(X, y, factors, 1.0 * weights)
    size = np.abs(coef * X.std(axis=0)).max()
    for model in riata.Ridge(1, penalty_factor=factors), riata.RidgeCV([1], penalty_factor=factors):
        assert_allclose((model.fit(X, y, weights).coef_ - coef) * X.std(axis=0), 0, atol=1e-8 * size)
    settings = {"penalty_factor": factors, "sample_weight": weights, "standardize": False}
    found = riata.leave_one_out(X, y, lambdas=1 / weights.sum(), **settings)
    assert_allclose([found.mse[0], found.gcv[0]], [mse, gcv], rtol=1e-7)


def test_wide_least_squares_with_equal_rows(rng, store):
    X, y = rng.normal(size=(100, 1500)), rng.normal(size=100)
    X[[7, 50]] = X[3]
    model = riata.LinearRegression().fit(store(X), y)
    assert model.rank_ == 97 == np.count_nonzero(model.singular_)
    assert_allclose(model.coef_, np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0], atol=1e-12)


def test_a_row_with_its_own_unpenalised_term_is_left_out_in_earnest(rng):
    X, y, factors = rng.normal(size=(12, 30)), rng.normal(size=12), np.r_[0, np.ones(29)]
    X[:, 0] = np.arange(12) == 4
    found = riata.RidgeCV([2], penalty_factor=factors, store_cv_results=True).fit(X, y)
    refits = [riata.Ridge(2, penalty_factor=factors).fit(X, y, np.arange(12) != i).predict(X)[i] for i in range(12)]
    assert_allclose(found.cv_results_[:, 0], (y - refits) ** 2, rtol=1e-8)


def test_wide_least_squares_fits_nearly_equal_rows(rng):
    X, y = rng.normal(size=(100, 1500)) * (rng.random((100, 1500)) < 0.1), rng.normal(size=100)
    X[1] = X[0] * (1 + 1e-6 * rng.normal(size=1500))
    assert_allclose(riata.LinearRegression().fit(X, y).predict(X), y, atol=1e-7)
