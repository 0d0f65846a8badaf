"""Many targets share the work on X, and each must get the fit that it would get alone."""

import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose

TARGETS = 40
SHAPES = [(70, 9), (20, 45)]


def problem(rng, shape):
    X = rng.normal(size=shape) + rng.normal(size=shape[1])
    noise = rng.normal(size=(len(X), TARGETS)) * np.geomspace(0.01, 30, TARGETS)
    return X, X @ rng.normal(size=(shape[1], TARGETS)) + noise + rng.normal(size=TARGETS)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    "estimator",
    [riata.LinearRegression(), riata.Ridge(fit_intercept=False), riata.Lasso(0.1), riata.LassoLars(0.1)],
    ids=repr,
)
def test_each_target_gets_its_own_fit(rng, store, shape, order, estimator):
    X, Y = problem(rng, shape)
    together = estimator.fit(store(X), np.asarray(Y, order=order)).predict(X)
    for target in (0, 17, TARGETS - 1):
        assert_allclose(together[:, target], estimator.fit(X, Y[:, target]).predict(X), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_an_alpha_for_each_target_may_be_zero(rng, shape):
    X, Y = problem(rng, shape)
    alphas = np.where(np.arange(TARGETS) % 7 == 3, 0, np.geomspace(0.1, 100, TARGETS))
    coefs = riata.Ridge(alphas).fit(X, Y).coef_
    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    for coef, alpha, y in zip(coefs, alphas, Y.T, strict=True):
        stacked = np.r_[X, np.sqrt(alpha) * np.eye(shape[1])], np.r_[y, np.zeros(shape[1])]
        assert_allclose(coef, np.linalg.lstsq(*stacked)[0], atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_leave_one_out_fits_each_target_at_its_own_choice(rng, shape):
    X, Y = problem(rng, shape)
    alphas, weights = np.geomspace(0.01, 1e4, 12), rng.uniform(0.5, 2, len(X))
    together = riata.RidgeCV(alphas, alpha_per_target=True).fit(X, Y, weights)
    assert len(set(together.alpha_)) > 2
    for target, y in enumerate(Y.T):
        assert together.alpha_[target] == riata.RidgeCV(alphas).fit(X, y, weights).alpha_
        assert_allclose(
            together.coef_[target], riata.Ridge(together.alpha_[target]).fit(X, y, weights).coef_, atol=1e-9
        )
