"""Descent and online learning for the losses that are a sum over rows, against the exact optimum."""

import pickle

import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, mean_tweedie_deviance
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

FAMILIES = ["binomial", "multinomial", "poisson", "gamma", "tweedie", "huber"]
STOCHASTIC = {f"check_sample_weight_equivalence_on_{kind}_data": "descent is not exact" for kind in ("dense", "sparse")}


def problem(rng, family, rows=600):
    """Correlated columns in their own units, and a target of the family."""
    X = rng.normal(size=(rows, 4)) + 0.5 * rng.normal(size=(rows, 1))
    eta = X @ [0.8, -0.5, 0, 0.3]
    y = {
        "binomial": lambda: 1.0 * (eta + rng.logistic(size=rows) > 1),
        "multinomial": lambda: np.digitize(eta + rng.logistic(size=rows), [-1, 1]),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "gamma": lambda: rng.gamma(2, 1000 * np.exp(eta)),
        "tweedie": lambda: 50 * rng.gamma(rng.poisson(np.exp(eta))),
        "huber": lambda: 10 * eta + rng.standard_t(1.5, rows),
    }[family]()
    return X * [1, 300, 0.01, 2] + [0, 5000, -2, 1], y


def assert_reaches_the_optimum(X, y, solver, **given):
    found, exact = riata.path(X, y, solver=solver, **given), riata.path(X, y, tol=1e-10, **given)
    excess = found.objectives - exact.objectives
    assert np.all(found.converged)
    assert np.all(excess <= 1e-6 * exact.objectives)
    penalised = found.lambdas > 0
    assert np.all(excess[penalised] <= found.gaps[penalised] + 1e-12 * exact.objectives[penalised])
    return found, exact


@pytest.mark.parametrize(("solver", "rows"), [("gd", 600), ("minibatch", 600), ("sgd", 80)])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_variant_is_certified_at_the_optimum(rng, family, solver, rows):
    X, y = problem(rng, family, rows)
    given = {"family": family, "lambdas": [0.05, 0.01], "l1_ratio": 0.5, "sample_weight": rng.uniform(0.2, 2, rows)}
    if family != "multinomial":
        given["offset"] = rng.normal(size=rows) / 2
    found, exact = assert_reaches_the_optimum(X, y, solver, **given)
    assert_allclose(found.histories[-1].objective[-1], exact.objectives[-1], rtol=2e-6)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_every_storage_gives_the_same_optimum(rng, store, family):
    X, y = problem(rng, family, 300)
    found, exact = assert_reaches_the_optimum(store(X), y, "minibatch", family=family, lambdas=0.03)
    assert_allclose(found.objectives, exact.objectives, rtol=1e-6)


@pytest.mark.parametrize(
    "given",
    [
        {"lambdas": 0},
        {"lambdas": 0.02, "fit_intercept": False, "l1_ratio": 0},
        {"lambdas": 0.02, "lower": 0, "penalty_factor": [0, 1, 1, 2]},
        {"lambdas": 0.02, "start": [1, 0, 0, 1]},
    ],
)
def test_options_of_the_objective(rng, given):
    X, y = problem(rng, "poisson")
    assert_reaches_the_optimum((X - X.mean(axis=0)) / X.std(axis=0), y, "minibatch", family="poisson", **given)


@pytest.mark.parametrize("solver", ["gd", "minibatch"])
def test_huge_counts_and_long_tails_do_not_diverge(rng, solver):
    X = np.c_[rng.standard_t(3, 2000), rng.normal(size=2000)]
    y = rng.poisson(1e6 * np.exp(X.clip(-8, 8) @ [0.5, 1]))
    found = riata.path(X, y, family="poisson", lambdas=0, solver=solver)
    assert_allclose(found.coefs.toarray(), riata.path(X, y, family="poisson", lambdas=0).coefs.toarray(), rtol=1e-3)


@pytest.mark.parametrize(
    "given",
    [
        {"schedule": "decay", "average": True},
        {"schedule": "adaptive"},
        {"schedule": "search"},
        {"optimizer": "adam"},
        {"optimizer": "nesterov"},
        {"early_stopping": True},
    ],
)
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_other_schedules_come_near(rng, family, given):
    X, y = problem(rng, family, 2000)
    found = riata.path(X, y, family=family, lambdas=0.001, solver="minibatch", **given)
    assert_allclose(found.objectives, riata.path(X, y, family=family, lambdas=0.001).objectives, rtol=0.02)


def test_separated_classes_never_converge(rng):
    X = rng.normal(size=(60, 2))
    with pytest.warns(ConvergenceWarning):
        found = riata.path(X, X[:, 0] > 0, family="binomial", lambdas=0, solver="gd", max_iter=200)
    assert not np.any(found.converged)


def test_what_descent_cannot_do_is_refused(rng):
    X, y = problem(rng, "gamma", 50)
    with pytest.raises(ValueError, match="sum over rows"):
        riata.path(X, y, family="cox", solver="sgd")
    with pytest.raises(ValueError, match="only for least squares"):
        riata.path(X, y, family="gamma", solver="sgd", start="ols")
    with pytest.raises(ValueError, match="is safe"):
        riata.path(X, y, family="poisson", lambdas=0.1, solver="gd", learning_rate=1)
    with pytest.raises(ValueError, match="is -1 in row 2 "):
        riata.SGDRegressor("poisson").partial_fit(X[:2], [1, -1])


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([riata.SGDClassifier()], expected_failed_checks=lambda _: STOCHASTIC)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_has_every_parameter_of_scikit_learn():
    assert set(linear_model.SGDClassifier().get_params()) <= set(riata.SGDClassifier().get_params())


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_eta0_takes_the_steps_of_scikit_learn(rng, family):
    X, y = problem(rng, family, 100)
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), np.array(["a", "b", "c"])[y.astype(int)]
    given = {"loss": "log_loss", "penalty": None, "fit_intercept": False, "shuffle": False, "max_iter": 2, "tol": None}
    given |= {"learning_rate": "invscaling", "eta0": 0.1}
    ours, theirs = (each.SGDClassifier(**given).fit(X, y) for each in (riata, linear_model))
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-9)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), rtol=1e-9)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize(("family", "loss"), [("binomial", "log_loss"), ("multinomial", "multinomial")])
def test_the_classifier_minimises_the_objective_of_logistic_regression(rng, family, loss):
    X, y = problem(rng, family)
    X = (X - X.mean(axis=0)) / X.std(axis=0) + 1
    weights = np.where(y == 1, 3, 1)
    exact = linear_model.LogisticRegression(C=1 / (0.01 * weights.sum()), tol=1e-10).fit(X, y, weights)
    model = riata.SGDClassifier(loss, alpha=0.01, class_weight={1: 3}, random_state=0).fit(X, y)
    assert_allclose(model.predict_proba(X), exact.predict_proba(X), atol=3e-3)


def test_a_class_without_weight_is_never_predicted(rng):
    X, y = problem(rng, "multinomial", 200)
    model = riata.SGDClassifier(alpha=0.01, early_stopping=True, random_state=0).fit(X, y, sample_weight=y != 1)
    assert set(model.predict(X)) == {0, 2}


def learn(model, X, y, size, **keywords):
    for first in range(0, len(y), size):
        model.partial_fit(X[first : first + size], y[first : first + size], **keywords)
    return model


@pytest.mark.parametrize(("family", "power"), [("poisson", 1), ("gamma", 2), ("tweedie", 1.5)])
def test_online_regression_comes_near_the_fit_of_all_rows(rng, family, power):
    X, y = problem(rng, family, 10_000)
    exact = riata.path(X, y, family=family, lambdas=0)
    least = mean_tweedie_deviance(y, np.exp(exact.intercepts[0] + X @ exact.coefs.toarray()[0]), power=power)
    model = learn(riata.SGDRegressor(family, penalty=None, random_state=0).partial_fit(X[:2], y[:2]), X, y, 100)
    assert mean_tweedie_deviance(y, model.predict(X), power=power) < 1.01 * least


def test_online_huber_regression_ignores_outliers(rng):
    X, y = problem(rng, "huber", 10_000)
    exact = riata.path(X, y, family="huber", huber_threshold=1, lambdas=0)
    model = learn(riata.SGDRegressor("huber", epsilon=1, penalty=None, random_state=0), X, y, 100)
    assert_allclose(model.predict(X), exact.intercepts[0] + X @ exact.coefs.toarray()[0], atol=0.5)


def test_a_sparse_stream_of_rare_clicks(rng):
    rows, fields, levels = 40_000, 4, 50
    columns = rng.zipf(1.5, (rows, fields)) % levels + levels * np.arange(fields)
    X = sp.csr_array((np.ones(columns.size), columns.ravel(), np.arange(0, columns.size + 1, fields)))
    chance = expit(X @ rng.normal(size=X.shape[1]) - 4)
    y = rng.random(rows) < chance
    y[:500] = False
    model = learn(riata.SGDClassifier(random_state=0), X, y, 500, classes=[False, True])
    best, empty = log_loss(y, chance), log_loss(y, np.full(rows, y.mean()))
    assert log_loss(y, model.predict_proba(X)) < best + 0.15 * (empty - best)


@pytest.mark.parametrize("loss", ["log_loss", "multinomial"])
def test_partial_fit_resumes_from_a_pickle_and_carries_on_from_fit(rng, loss):
    X, y = problem(rng, "multinomial", 2000)
    straight = riata.SGDClassifier(loss, random_state=0).partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    resumed = pickle.loads(pickle.dumps(straight))
    assert_array_equal(learn(resumed, X, y, 100).coef_, learn(straight, X, y, 100).coef_)
    fitted = riata.SGDClassifier(loss, random_state=0).fit(X, y)
    least = log_loss(y, fitted.predict_proba(X))
    assert log_loss(y, resumed.predict_proba(X)) < 1.02 * least
    assert log_loss(y, fitted.partial_fit(X[:3], y[:3]).predict_proba(X)) < 1.001 * least
    with pytest.raises(ValueError, match="y holds 7, which is none of the classes"):
        fitted.partial_fit(X[:2], [0, 7])
