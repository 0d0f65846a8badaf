"""Every route of the solver for other losses, against optimality conditions that are written out here."""

import numpy as np
import pytest
import riata
import scipy.sparse as sp
from pytest import approx
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning", "ignore:.*looks like")

FAMILIES = ["binomial", "multinomial", "poisson", "gamma", "tweedie", "huber", "cox"]
POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}
THRESHOLD = 0.8


def problem(family, n, p, density=None, seed=0):
    rng = np.random.default_rng(seed)
    if density is None:
        X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1)) + rng.uniform(-2, 2, p)
    else:
        X = sp.random_array((n, p), density=density, format="csc", rng=rng)
    signal = X[:, : min(p, 40)] @ rng.normal(size=(min(p, 40), 3))
    signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
    eta, more = signal[:, 0], {"family": family, "sample_weight": rng.integers(1, 4, n)}
    if family != "multinomial":
        more["offset"] = rng.normal(scale=0.3, size=n)
    if family == "cox":
        more |= {"event": rng.random(n) < 0.7, "strata": rng.integers(2, size=n)}
    if family == "huber":
        more["huber_threshold"] = THRESHOLD
    y = {
        "binomial": 1.0 * (rng.random(n) < expit(2 * eta)),
        "multinomial": np.argmax(signal + rng.gumbel(size=(n, 3)), axis=1),
        "poisson": rng.poisson(np.exp(eta)),
        "gamma": rng.gamma(2, np.exp(eta)),
        "tweedie": rng.poisson(np.exp(eta)) * rng.gamma(2, size=n),
        "huber": eta + rng.standard_t(2, n),
        "cox": np.ceil(20 * rng.exponential(np.exp(-eta))),
    }[family]
    return X, y, more


def efron_slopes(eta, time, event, strata, w):
    slopes = -w * event
    for stratum, moment in set(zip(strata[event], time[event], strict=True)):
        at_risk = (strata == stratum) & (time >= moment)
        dying = at_risk & event & (time == moment)
        for spent in np.arange(dying.sum()) / dying.sum():
            risks = w * np.exp(eta - eta.max()) * (at_risk - spent * dying)
            slopes = slopes + w[dying].mean() * risks / risks.sum()
    return slopes


def slopes_along_eta(eta, y, more):
    family, w = more["family"], more["sample_weight"] / more["sample_weight"].sum()
    if family == "multinomial":
        return w[:, None] * (softmax(eta, axis=1) - np.eye(3)[y])
    eta = eta[:, 0] + more["offset"]
    if family == "cox":
        return efron_slopes(eta, y, more["event"], more["strata"], w)[:, None]
    if family in POWERS:
        return (w * (np.exp(eta) - y) * np.exp((1 - POWERS[family]) * eta))[:, None]
    return (w * (expit(eta) - y if family == "binomial" else np.clip(eta - y, -THRESHOLD, THRESHOLD)))[:, None]


def assert_optimal(X, y, more, path, l1_ratio=1.0, accuracy=1e-5, every=1):
    assert path.converged
    for k in range(len(path.lambdas) - 1, -1, -every):
        lam, beta = path.lambdas[k], path.coefs[[k]].toarray().reshape(X.shape[1], -1)
        slopes = slopes_along_eta(X @ beta + path.intercepts[k], y, more)
        left = X.T @ slopes + lam * (1 - l1_ratio) * beta
        left = np.where(beta != 0, left + lam * l1_ratio * np.sign(beta), np.maximum(abs(left) - lam * l1_ratio, 0))
        assert max(abs(left).max(), abs(slopes.sum(axis=0)).max()) < max(accuracy * lam, 3e-7)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("n, p, density", [(300, 12, None), (60, 1500, None), (400, 15, 0.2), (150, 1500, 0.05)])
def test_a_path_is_optimal(family, n, p, density):
    X, y, more = problem(family, n, p, density)
    path = riata.path(X, y, standardize=False, n_lambdas=30, **more)
    assert len(path.lambdas) == 30
    assert abs(path.coefs[[0]]).max() < 1e-6 < abs(path.coefs[[1]]).max()
    assert_optimal(X, y, more, path, every=4)


@pytest.mark.parametrize("family", FAMILIES)
def test_one_fit_far_down_a_wide_path_is_optimal(family):
    X, y, more = problem(family, 80, 1200, seed=1)
    path = riata.path(X, y, standardize=False, lambdas=0.01, **more)
    assert_optimal(X, y, more, path)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio, density", [(0, None), (0, 0.03), (0.02, 0.03)])
def test_a_support_too_large_for_a_matrix_is_optimal(family, l1_ratio, density):
    X, y, more = problem(family, 100 if density is None else 500, 1200, density, seed=2)
    lambdas = np.geomspace(2, 1, 4) * (1 if density is None else 0.002)
    path = riata.path(X, y, standardize=False, lambdas=lambdas, l1_ratio=l1_ratio, tol=1e-9, **more)
    assert path.coefs[[3]].nnz > 700
    assert_optimal(X, y, more, path, l1_ratio, accuracy=1e-3, every=3)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_fit_without_a_penalty_is_optimal(family):
    X, y, more = problem(family, 300, 8, seed=3)
    X = np.column_stack([X, X[:, 0] - X[:, 1], np.ones(300)])
    assert_optimal(X, y, more, riata.path(X, y, lambdas=0, **more))


def test_unpenalised_classes_may_rest_on_a_bound():
    X, y, more = problem("multinomial", 40, 1, seed=337)
    assert riata.path(X, y, lambdas=0, lower=0, **more).converged


def test_a_sampled_hessian_may_miss_a_rare_column():
    X, y, more = problem("binomial", 60_000, 4)
    X[:, 3] = 0
    X[1000:1006, 3], y[1000:1006] = 1, [0, 1, 1, 1, 0, 1]
    assert_optimal(X, y, more, riata.path(X, y, standardize=False, lambdas=[1e-3, 1e-6, 0], **more))


@pytest.mark.parametrize("size", [1e-6, 1e6, 1e14])
@pytest.mark.parametrize("family", POWERS)
def test_the_size_of_a_target_moves_only_the_intercept(family, size):
    X, y, more = problem(family, 200, 5)
    plain, scaled = (riata.path(X, y * unit, n_lambdas=10, **more) for unit in (1, size))
    assert scaled.coefs.toarray() == approx(plain.coefs.toarray(), abs=1e-6)
    assert scaled.intercepts == approx(plain.intercepts + np.log(size), abs=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_grid_begins_with_the_unpenalised_terms_alone(family):
    X, y, more = problem(family, 200, 6)
    path = riata.path(X, y, penalty_factor=[0, 1, 1, 1, 1, 1], lower=[-5, 0, 0, 0, 0, 0], n_lambdas=20, **more)
    used = [np.flatnonzero(path.coefs[[k]].toarray().reshape(6, -1).any(axis=1)) for k in (0, 1)]
    assert list(used[0]) == [0] and len(used[1]) > 1


def test_huge_counts_with_a_huge_offset_are_fitted_to_their_own_noise():
    rng = np.random.default_rng(0)
    X, offset = rng.normal(size=(500, 3)), rng.uniform(10, 25, 500)
    y = rng.poisson(np.exp(offset + X @ [2, -1, 0.5]))
    path = riata.path(X, y, family="poisson", offset=offset, lambdas=[1, 0])
    assert path.coefs.toarray() == approx(np.tile([2, -1, 0.5], (2, 1)), abs=1e-5)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson", "tweedie", "cox"])
@pytest.mark.parametrize("keywords", [{"lambdas": 0}, {"lambdas": [0.1, 0.01], "penalty_factor": [1, 1, 0, 1]}])
def test_a_term_that_separates_some_rows_is_named(family, keywords):
    X, y, more = problem(family, 200, 4)
    chosen = ~more["event"] if family == "cox" else y == 0
    X[:, 2] = chosen & (np.cumsum(chosen) <= 5)
    with pytest.warns(ConvergenceWarning, match=r"separated by \D*2\D*, so"):
        assert not riata.path(X, y, **keywords, **more).converged


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson", "tweedie", "cox"])
def test_more_terms_than_rows_are_separated(family):
    X, y, more = problem(family, 30, 100)
    with pytest.warns(ConvergenceWarning, match="separated"):
        riata.path(X, y, lambdas=0, **more)


@pytest.mark.parametrize("group", [0, 1])
def test_small_counts_beside_huge_ones_are_not_separated(group):
    x = np.arange(40) % 2
    y = np.where(x == group, 1e10, 2.0)
    path = riata.path(x[:, None], y, family="poisson", lambdas=0)
    assert abs(path.coefs[0, 0]) == approx(np.log(5e9), abs=1e-3)


def test_classes_that_barely_overlap_are_not_separated():
    x = np.r_[np.linspace(-1, -0.01, 50), 1e-3, -1e-3, np.linspace(0.01, 1, 50)][:, None]
    y = np.r_[np.zeros(51), np.ones(51)]
    path = riata.path(x, y, family="binomial", lambdas=0)
    assert x[:, 0] @ (y - expit(x[:, 0] * path.coefs[0, 0] + path.intercepts[0])) == approx(0, abs=1e-6)


@pytest.mark.parametrize("n, p", [(400, 5), (60, 300)])
def test_hubers_threshold_follows_the_units_and_ignores_outliers(n, p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    y = 3 * X[:, 0] + rng.normal(size=n)
    y[: n // 20] = 1e7
    plain, scaled = (riata.path(X, unit * y, family="huber", n_lambdas=20, lambda_min_ratio=0.2) for unit in (1, 1e-4))
    assert scaled.coefs.toarray() == approx(1e-4 * plain.coefs.toarray(), abs=1e-9)
    assert 2 < plain.coefs[19, 0] < 3.3


def test_a_tiny_threshold_gives_least_absolute_deviations():
    from sklearn.linear_model import QuantileRegressor

    X, y, _ = problem("huber", 200, 10)
    path = riata.path(X, y, family="huber", huber_threshold=1e-5, lambdas=0)
    assert path.coefs.toarray()[0] == approx(QuantileRegressor(alpha=0).fit(X, y).coef_, abs=1e-3)
