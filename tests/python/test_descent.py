import pickle

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

VARIANTS = ["gd", "minibatch", "sgd"]
STOCHASTIC = {f"check_sample_weight_equivalence_on_{kind}_data": "descent is not exact" for kind in ("dense", "sparse")}


@pytest.fixture
def tall(rng):
    X = rng.normal(size=(3000, 6)) + 0.7 * rng.normal(size=(3000, 1))
    y = 3 + X @ [2, -1, 0, 0.5, 0, 1] + rng.normal(size=3000)
    return X * [1, 300, 0.5, 2, 1, 0.3] + [0, 5000, -2, 1, 0, 4], y


def mse(model, X, y):
    return np.mean((y - model.predict(X)) ** 2)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([riata.SGDRegressor()], expected_failed_checks=lambda _: STOCHASTIC)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_has_every_parameter_of_scikit_learn():
    assert set(linear_model.SGDRegressor().get_params()) <= set(riata.SGDRegressor().get_params())


@pytest.mark.parametrize(("penalty", "mix"), [("l2", 0), ("l1", 1), ("elasticnet", 0.15)])
@pytest.mark.filterwarnings("ignore:.*(coordinate descent|l1_ratio|Objective did not converge)")
def test_raw_data_gives_the_exact_model(tall, store, rng, penalty, mix):
    X, y = tall
    w = rng.exponential(size=len(y))
    exact = linear_model.ElasticNet(0.2, l1_ratio=mix, tol=1e-12).fit(X, y, sample_weight=w)
    model = riata.SGDRegressor(penalty=penalty, alpha=0.2, random_state=0).fit(store(X), y, sample_weight=w)
    assert_allclose(model.predict(X), exact.predict(X), atol=0.02)
    assert_array_equal(model.coef_ == 0, exact.coef_ == 0)
    assert model.intercept_.shape == (1,)


@pytest.mark.parametrize("schedule", ["constant", "invscaling"])
@pytest.mark.filterwarnings("ignore::riata.Notice")
def test_eta0_takes_the_steps_of_scikit_learn(rng, schedule):
    X = rng.normal(size=(200, 4))
    X /= np.sqrt((X**2).mean(axis=0))
    y = X @ [1, 2, 3, 4] + rng.normal(size=200)
    given = {"penalty": None, "fit_intercept": False, "shuffle": False, "max_iter": 3, "tol": None, "eta0": 0.002}
    ours, theirs = (each.SGDRegressor(learning_rate=schedule, **given).fit(X, y) for each in (riata, linear_model))
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-10)
    assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)


@pytest.mark.parametrize("schedule", ["auto", "optimal", "adaptive", "search"])
def test_without_tol_it_runs_exactly_max_iter(tall, schedule):
    model = riata.SGDRegressor(max_iter=40, tol=None, learning_rate=schedule, random_state=0).fit(*tall)
    assert model.n_iter_ == len(model.history_.training_loss) == 40
    assert_allclose(2 * model.history_.training_loss[-1], mse(model, *tall))
    assert mse(model, *tall) < 1.02 * mse(linear_model.LinearRegression().fit(*tall), *tall)


@pytest.mark.parametrize(("epochs", "tails"), [(1, 50), (1, 2.5), (2, 2.5)])
def test_large_sorted_data_needs_few_epochs(rng, epochs, tails):
    X = rng.standard_t(tails, size=(120_000, 40))
    y = X @ rng.normal(size=40) + 4 * rng.normal(size=len(X))
    X, y = X[np.argsort(y)], np.sort(y)
    model = riata.SGDRegressor(max_iter=epochs, tol=None, random_state=0).fit(X, y)
    assert mse(model, X, y) < (1.02 if epochs == 1 else 1.002) * mse(riata.LinearRegression().fit(X, y), X, y)
    assert_allclose(2 * model.history_.training_loss[-1], mse(model, X, y), rtol=0.1)


def test_it_warns_when_the_epochs_run_out(tall):
    with pytest.warns(ConvergenceWarning):
        riata.SGDRegressor(max_iter=1).fit(*tall)


def test_a_bad_rate_is_never_silent(tall):
    with pytest.raises(ValueError, match=r"diverges on these data; [\d.e-]+ is safe"):
        riata.SGDRegressor(learning_rate="constant", eta0=5).fit(*tall)
    with pytest.warns(riata.Notice, match="crawls"):
        riata.SGDRegressor(eta0=1e-9, max_iter=3, tol=None).fit(*tall)


def test_starts(tall):
    X, y = tall
    exact = linear_model.LinearRegression().fit(X, y).coef_
    crawl = {"penalty": None, "max_iter": 1, "tol": None, "eta0": 1e-12}
    model = riata.SGDRegressor(warm_start=True, **crawl).fit(X, y, coef_init=exact)
    assert_allclose(model.fit(X, y).coef_, exact, atol=1e-8)
    assert_allclose(riata.SGDRegressor(start="ols", **crawl).fit(X, y).coef_, exact, atol=1e-8)
    with pytest.raises(ValueError, match="has 2 values"):
        model.fit(X, y, coef_init=[1, 2])


@pytest.mark.parametrize("optimizer", ["plain", "nesterov", "adam"])
def test_partial_fit_resumes_exactly_from_a_pickle(tall, optimizer):
    X, y = tall
    straight = riata.SGDRegressor(penalty="elasticnet", optimizer=optimizer, batch_size=16).partial_fit(X[:5], y[:5])
    resumed = pickle.loads(pickle.dumps(straight))
    for rows in np.array_split(np.arange(5, 3000), 20):
        straight.partial_fit(X[rows], y[rows])
        resumed = pickle.loads(pickle.dumps(resumed.partial_fit(X[rows], y[rows])))
    assert_array_equal(resumed.predict(X), straight.predict(X))
    assert resumed.t_ == 3001
    assert mse(resumed, X, y) < 1.02 * mse(linear_model.LinearRegression().fit(X, y), X, y)


def test_partial_fit_carries_on_from_fit(tall):
    X, y = tall
    model = riata.SGDRegressor(random_state=0).fit(X, y)
    before = mse(model, X, y)
    assert mse(model.partial_fit(X[:3], y[:3]), X, y) < 1.001 * before


def test_sparsify_keeps_the_predictions(tall):
    model = riata.SGDRegressor(penalty="l1", alpha=0.3).fit(*tall)
    expected = model.predict(tall[0])
    assert sp.issparse(model.sparsify().coef_)
    assert_array_equal(model.predict(tall[0]), expected)
    assert model.densify().coef_.shape == (6,)


@pytest.mark.parametrize("solver", VARIANTS)
@pytest.mark.filterwarnings("ignore::riata.Notice")
def test_cross_validation_of_a_table_agrees_with_the_exact_solver(tall, rng, solver):
    table = pd.DataFrame(tall[0][:600]).add_prefix("x").assign(kind=rng.choice(list("abc"), 600))
    table["y"] = tall[1][:600] + (table["kind"] == "b")
    table.loc[::9, "x3"] = np.nan
    given = {"lambdas": [0.5, 0.05, 0], "folds": 3}
    exact, found = riata.cross_validate(table, "y", **given), riata.cross_validate(table, "y", solver=solver, **given)
    assert_allclose(found.curve.fold_mse, exact.curve.fold_mse, rtol=5e-3)
    assert "gradient descent" in found.path.method


def test_path_takes_the_options_of_descent(tall):
    found = riata.path(*tall, lambdas=0.1, solver="minibatch", epochs=7, learning_rate=0.05, start="random")
    history = pickle.loads(pickle.dumps(found)).histories[0]
    assert_array_equal(history.learning_rate, [0.05] * 7)
    assert history.start.name == "random"
    with pytest.raises(ValueError, match="epochs=7 has no effect"):
        riata.path(*tall, epochs=7)
    with pytest.raises(ValueError, match="optimizer is 'adagrad'"):
        riata.path(*tall, solver="sgd", optimizer="adagrad")
