"""Answers that others have certified, and the conversions that docs/methods.md gives."""

import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("error")

# Problems of NIST's Statistical Reference Datasets for linear regression (Wampler, 1970), by their formulas.
X = np.arange(21.0)[:, None] ** np.arange(1, 6)
SOLVERS = [{}, {"solver": "lars"}, {"lower": -1e6}]


def parameters(X, y, **settings):
    path = riata.path(X, y, lambdas=0, **settings)
    return np.r_[path.intercepts, path.coefs.toarray()[0]]


@pytest.mark.parametrize("settings", SOLVERS)
@pytest.mark.parametrize("ratio", [1, 0.1])
def test_wampler_1_and_2_are_exact_quintics(ratio, settings):
    certified = ratio ** np.arange(6)
    y = np.round(certified[0] + X @ certified[1:], 5)
    assert_allclose(parameters(X, y, **settings), certified, rtol=1e-6 if settings else 1e-12)


@pytest.mark.parametrize("noise", [1, 100, 10_000])
def test_wampler_3_to_5_add_ever_more_that_no_quintic_can_fit(noise):
    """A sixth difference is orthogonal to every quintic, as NIST's disturbances are, so each coefficient stays 1."""
    disturbance = np.diff(np.eye(21), 6) @ (100.0 * (-1) ** np.arange(15))
    assert_allclose(parameters(X, 1 + X.sum(axis=1) + noise * disturbance), 1, rtol=1e-12)


def test_no_intercept_1():
    x = np.arange(60.0, 71)
    found = riata.diagnose(x[:, None], x + 70, fit_intercept=False)
    assert_allclose([found.coef[0], found.std_errors[0]], [2.07438016528926, 0.165289256198347e-01], rtol=1e-13)


def glmnet_problem():
    i = np.arange(1.0, 41)
    X = np.c_[np.sin(i), 5 * np.cos(2 * i) + 3, i % 7, np.sin(i) + np.cos(3 * i) / 2]
    return X, 10 + X @ [3, -1, 0.2, 2] + 2 * np.sin(5 * i), 1 + i % 3


# glmnet(X, y, weights, alpha, lambda = 0.4, penalty.factor, intercept, thresh = 1e-20), from glmnet 5.0.
GLMNET = [
    (1, [1, 1, 1, 1], True, [10.16034359, 2.1066358, -0.8565009, 0, 2.49022071]),
    (0.3, [1, 1, 1, 1], True, [10.0028351, 2.33388658, -0.88842372, 0.07978356, 2.52207763]),
    (0, [1, 1, 1, 1], True, [9.87102457, 2.41368917, -0.90112994, 0.13509034, 2.54743991]),
    (0.5, [0, 1, 2, 3], True, [10.23398441, 4.97370413, -0.90491493, 0.02279056, 0.04147326]),
    (0.5, [1, 1, 1, 1], False, [0, 2.68088945, -0.29400899, 2.04123128, 2.39972012]),
]


@pytest.mark.parametrize(("alpha", "factors", "intercept", "expected"), GLMNET)
def test_the_conversions_give_glmnets_answers(alpha, factors, intercept, expected):
    X, y, w = glmnet_problem()
    sigma = np.sqrt(np.average((y - intercept * np.average(y, weights=w)) ** 2, weights=w))
    lam = 0.4 * (alpha + (1 - alpha) / sigma)
    scale = np.ones(4) if intercept else np.sqrt(np.cov(X.T, aweights=w, ddof=0).diagonal())
    path = riata.path(
        X / scale,
        y,
        sample_weight=w,
        lambdas=lam,
        l1_ratio=0.4 * alpha / lam,
        penalty_factor=factors / np.mean(factors),
        fit_intercept=intercept,
        standardize=intercept,
    )
    assert_allclose(np.r_[path.intercepts, path.coefs.toarray()[0] / scale], expected, atol=1e-7)
