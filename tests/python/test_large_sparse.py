"""Sparse problems that are large enough to be iterated must still get the answer of a factorisation."""

import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("error")


def mse(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


@pytest.fixture
def scattered(rng):
    X = sp.random_array((4500, 2100), density=0.003, rng=rng, format="csr")
    return X, X @ rng.normal(size=2100) + 0.1 * rng.normal(size=4500)


@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_iterated_sparse_ridge_is_exact_beside_a_large_offset(rng, layout, offset):
    X = sp.random_array((1500, 2500), density=0.002, rng=rng).toarray()
    X[:, 0] = rng.integers(-5, 5, len(X))
    y = X[:, :50].sum(axis=1) + rng.normal(size=len(X))
    expected = riata.Ridge(5).fit(X, y)
    X[:, 0] += offset
    found = riata.Ridge(5).fit(layout(X), y)
    assert found.solver_ == "conjugate gradients" != expected.solver_
    assert_allclose(found.coef_, expected.coef_, atol=1e-9)


def test_collinear_columns_do_not_end_the_iteration_early(scattered, rng):
    X, y = scattered
    years = rng.integers(1990, 2021, (len(y), 1))
    y = y + ((years[:, 0] - 2005) / 10) ** 3
    raw, centred = (sp.hstack([X, t ** [1, 2, 3]], format="csr") for t in (years / 2000, (years - 2005) / 10))
    assert_allclose(*(mse(riata.LinearRegression().fit(Z, y), Z, y) for Z in (raw, centred)), rtol=1e-6)


def test_units_only_rescale_the_coefficients(scattered):
    X, y = scattered
    units = np.logspace(-3, 3, X.shape[1])
    scaled = riata.LinearRegression().fit(X @ sp.diags_array(units), y)
    assert_allclose(scaled.coef_ * units, riata.LinearRegression().fit(X, y).coef_, atol=1e-8)


@pytest.mark.parametrize("levels", [2200, 12_000])
def test_many_levels_beside_a_timestamp(rng, levels):
    level = rng.permutation(3 * levels) % levels
    time = 1.7e9 + rng.uniform(0, 3e7, len(level))
    y = rng.normal(size=levels)[level] + time / 1e7 + 0.1 * rng.normal(size=len(level))
    X = sp.hstack([sp.csr_array((np.ones(len(y)), (np.arange(len(y)), level))), time[:, None]], format="csr")
    within_time, within_y = (values - (np.bincount(level, values) / 3)[level] for values in (time, y))
    slope = within_time @ within_y / (within_time @ within_time)
    model = riata.LinearRegression().fit(X, y)
    assert_allclose(model.coef_[-1], slope, rtol=1e-8)
    assert_allclose(y - model.predict(X), within_y - slope * within_time, atol=1e-7)


def test_wide_data_with_one_huge_column_is_fitted_as_when_dense(rng):
    X = rng.normal(size=(250, 300)) * (rng.random((250, 300)) < 0.1)
    X[:, 0], X[:, 200:], y = rng.uniform(5e8, 9e8, 250), X[:, 100:200], rng.normal(size=250)
    assert_allclose(*(riata.LinearRegression().fit(Z, y).coef_ for Z in (sp.csr_array(X), X)), atol=1e-9)


def test_a_lasso_whose_support_nears_the_number_of_rows_takes_few_iterations(rng):
    X, y = sp.random_array((2500, 12_000), density=0.01, rng=rng, format="csc"), rng.normal(size=2500)
    alpha = 0.01 * np.abs(X.T @ (y - y.mean())).max() / len(y)
    model = riata.Lasso(alpha).fit(X, y)
    assert np.count_nonzero(model.coef_) > 2300
    assert np.abs(X.T @ (y - model.predict(X))).max() / len(y) < alpha * (1 + 1e-5)
    assert model.n_iter_ < 3000
