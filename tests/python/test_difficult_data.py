"""Ordinary data that is numerically awkward. Every fit runs at its default settings."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.model_selection import KFold

pytestmark = pytest.mark.filterwarnings("error")

FOLDS = list(KFold(4).split(range(80)))
UNPENALISED = {
    "ols": riata.LinearRegression,
    "ridge": lambda: riata.Ridge(0),
    "lasso": lambda: riata.Lasso(0),
    "enet": lambda: riata.ElasticNet(0),
    "lars": riata.Lars,
    "lasso-lars": lambda: riata.LassoLars(0),
}
STANDARDISED = {
    "ridge": lambda: riata.Ridge(4, standardize=True),
    "ridge-cv": lambda: riata.RidgeCV(standardize=True),
    "lasso": lambda: riata.Lasso(0.1, standardize=True),
    "enet-cv": lambda: riata.ElasticNetCV(alphas=9, cv=FOLDS, standardize=True),
    "lasso-lars": lambda: riata.LassoLars(0.1, standardize=True),
}
EVERY = UNPENALISED | {f"standardised-{name}": make for name, make in STANDARDISED.items()}

unpenalised = pytest.mark.parametrize("make", UNPENALISED.values(), ids=UNPENALISED)
every = pytest.mark.parametrize("make", EVERY.values(), ids=EVERY)
dense_and_sparse = pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])


def least_norm(X, y):
    return np.linalg.pinv(X - X.mean(axis=0), rcond=1e-10) @ (y - y.mean())


@every
@dense_and_sparse
def test_units_only_rescale_the_coefficients(regression, make, layout):
    X, y = regression
    units = np.array([1e-14, 1e15, 1, 1e-4, 1e7, 3])
    assert_allclose(make().fit(layout(X * units), y).coef_ * units, make().fit(X, y).coef_, atol=1e-9)


@every
@dense_and_sparse
def test_offsets_only_move_the_intercept(regression, make, layout):
    X, y = (np.round(64 * part) / 64 for part in regression)  # So that adding the offsets is exact.
    # An intercept of 4e12 is rounded by 5e-4, which moves held-out errors by more than neighbouring λ differ.
    largest = 2e9 if hasattr(make(), "cv") else 2e12
    shifted = make().fit(layout(X + np.array([largest, 0, -3e9, 1e6, 0, 1.6e9])), y + 4e10)
    assert_allclose(shifted.coef_, make().fit(X, y).coef_, atol=1e-9)


@every
def test_single_precision_is_only_storage(regression, make):
    X, y = (regression[0] + 3000).astype(np.float32), regression[1].astype(np.float32)
    assert_allclose(make().fit(X, y).coef_, make().fit(X.astype(float), y.astype(float)).coef_, atol=1e-10)


@every
@dense_and_sparse
def test_constant_columns_get_zero(regression, make, layout):
    X, y = regression
    padded = make().fit(layout(np.c_[np.full(80, 1 / 3), X, np.zeros(80), np.full(80, 1e17)]), y)
    assert_array_equal(padded.coef_[[0, 7, 8]], 0)
    assert_allclose(padded.coef_[1:7], make().fit(X, y).coef_, atol=1e-9)


@every
def test_constant_target(regression, make):
    model = make().fit(regression[0], np.full(80, -0.3))
    assert_array_equal(model.coef_, 0)
    assert model.intercept_ == pytest.approx(-0.3, rel=1e-15)


@unpenalised
def test_one_row_and_one_column(make):
    assert_allclose(make().fit([[3.0, 4.0]], [5.0]).predict([[0.0, 1.0]]), [5])
    assert_allclose(make().fit([[1.0], [3.0]], [2.0, 8.0]).predict([[2.0], [0.0]]), [5, -1])


@unpenalised
def test_nearly_collinear_columns(rng, make):
    X = rng.normal(size=(50, 1)) + 1e-3 * rng.normal(size=(50, 4))
    assert_allclose(make().fit(X, X @ [4, -1, 2, 3]).coef_, [4, -1, 2, 3], rtol=1e-7)


@pytest.mark.parametrize("name", ["ols", "ridge", "lasso"])
@dense_and_sparse
def test_dependent_columns_give_the_least_norm(regression, rng, name, layout):
    X, y = regression
    X = np.c_[X, 10 * X[:, 0], X[:, 1] - X[:, 2], np.eye(4)[rng.integers(4, size=80)]]
    assert_allclose(UNPENALISED[name]().fit(layout(X), y).coef_, least_norm(X, y), atol=1e-9)
    assert riata.LinearRegression().fit(layout(X), y).rank_ == 9


@dense_and_sparse
def test_more_columns_than_rows_give_the_least_norm(rng, layout):
    X, y = rng.normal(size=(12, 40)) * np.geomspace(0.1, 100, 40) + 50, rng.normal(size=12)
    assert_allclose(riata.LinearRegression().fit(layout(X), y).coef_, least_norm(X, y), atol=1e-11)


def exact_least_squares(X, y):
    """Gauss-Jordan elimination on the normal equations, in rational arithmetic."""
    A = np.vectorize(Fraction)(np.c_[np.ones(len(y)), X, y])
    system = A[:, :-1].T @ A
    for pivot in range(len(system)):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    return system[:, -1].astype(float)


@pytest.mark.parametrize(("start", "degree"), [(0, 7), (1990, 3)])
@dense_and_sparse
def test_polynomials_against_exact_arithmetic(rng, start, degree, layout):
    X, y = (start + np.arange(30.0))[:, None] ** np.arange(1, degree + 1), rng.normal(size=30)
    model = riata.LinearRegression().fit(layout(X), y)
    assert_allclose(np.r_[model.intercept_, model.coef_], exact_least_squares(X, y), rtol=1e-11)


@pytest.mark.parametrize("name", [name for name in EVERY if "lars" not in name and "enet-cv" not in name])
@dense_and_sparse
def test_a_row_of_zero_weight_is_absent(regression, name, layout):
    X, y = regression
    X[:10], y[:10] = 1e13, -1e15
    weighted = EVERY[name]().fit(layout(X), y, sample_weight=np.arange(80) >= 10)
    assert_allclose(weighted.coef_, EVERY[name]().fit(X[10:], y[10:]).coef_, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_unit_of_the_weights_has_no_effect(regression, rng, scale):
    weights = rng.uniform(0.5, 2, 80)
    scaled, plain = (riata.LassoCV(alphas=5).fit(*regression, sample_weight=weights * unit) for unit in (scale, 1))
    assert_allclose(scaled.mse_path_, plain.mse_path_, rtol=1e-9)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("name", ["Lasso", "LassoLars"])
def test_the_unit_of_the_target_scales_with_alpha(regression, name, unit):
    X, y = regression
    scaled = getattr(riata, name)(0.05 * unit).fit(X, y * unit)
    assert_allclose(scaled.coef_ / unit, linear_model.Lasso(0.05, tol=1e-13).fit(X, y).coef_, atol=1e-9)


@pytest.mark.parametrize("name", ["Lasso", "LassoLars"])
def test_a_tiny_penalty_recovers_a_sparse_signal(rng, name):
    X, truth = rng.normal(size=(50, 150)), np.r_[3, -2, 1, 1, np.zeros(146)]
    assert_allclose(getattr(riata, name)(1e-8).fit(X, X @ truth).coef_, truth, atol=1e-6)


@pytest.mark.parametrize("name", ["Lasso", "LassoLars"])
def test_tied_columns_enter_together(name):
    X = np.kron(np.kron([[1.0, 1], [1, -1]], [[1, 1], [1, -1]]), [[1, 1], [1, -1]])[:, 1:]
    signal = np.array([1, -1, 1, 1, 0.5, -0.5, 0.2])
    assert_allclose(getattr(riata, name)(0.3).fit(X, X @ signal).coef_, [0.7, -0.7, 0.7, 0.7, 0.2, -0.2, 0], atol=1e-12)


def test_the_ridge_end_among_the_mixes(regression):
    X, y = regression
    model = riata.ElasticNetCV(l1_ratio=[0, 1], cv=FOLDS).fit(X, y)
    assert model.alphas_.shape == (2, 100)
    assert model.mse_path_[0].mean(axis=1).min() < 1.05 * model.mse_path_[1].mean(axis=1).min()


@dense_and_sparse
def test_an_outlier_does_not_reach_the_folds_that_leave_it_out(regression, layout):
    X, y = regression
    splits = [(np.arange(1, 50), np.arange(50, 80)), (np.arange(30, 80), np.arange(30))]
    model = riata.LassoCV(alphas=[1, 0.1, 0.01], cv=splits, standardize=True)
    clean = model.fit(X, y).mse_path_[:, 0]
    X[0], y[0] = 1e12, 1e12
    assert_allclose(model.fit(layout(X), y).mse_path_[:, 0], clean, rtol=1e-9)


def test_held_out_error_of_a_nearly_perfect_fit(regression, rng):
    X = regression[0]
    y = X.sum(axis=1) + 1e-7 * rng.normal(size=80)
    expected = [np.mean((linear_model.LinearRegression().fit(X[a], y[a]).predict(X[b]) - y[b]) ** 2) for a, b in FOLDS]
    assert_allclose(riata.LassoCV(alphas=[1, 0], cv=FOLDS).fit(X, y).mse_path_[1], expected, rtol=1e-4)


@pytest.mark.parametrize("intercept", [True, False])
def test_singular_values_of_large_wide_data(rng, intercept):
    X = rng.normal(size=(100, 1500)) + 1
    model = riata.LinearRegression(fit_intercept=intercept).fit(X, rng.normal(size=100))
    assert_allclose(model.singular_, np.linalg.svd(X - intercept * X.mean(axis=0), compute_uv=False), atol=1e-8)


def test_errors_name_a_term_that_has_a_name(regression):
    X, y = regression
    with pytest.raises(ValueError, match="term 'c' has lower bound 2"):
        riata.Lasso(lower={"c": 2}, upper=1).fit(pd.DataFrame(X, columns=list("abcdef")), y)


def test_values_whose_squares_underflow_are_refused(regression):
    X, y = regression
    with pytest.raises(ValueError, match="term 2 holds only values below"):
        riata.LinearRegression().fit(X * [1, 1, 1e-170, 1, 1, 1], y)
