"""The estimators among scikit-learn's tools, and the parameters that riata adds."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

NAMES = ["LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV", "Lars", "LassoLars"]


@pytest.fixture(params=NAMES)
def estimator(request):
    return getattr(riata, request.param)()


def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator, on_skip=None)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_pickle_joblib_and_clone(estimator, regression, tmp_path):
    X, y = regression
    expected = estimator.fit(X, y).predict(X)
    joblib.dump(estimator, tmp_path / "model")
    assert_array_equal(joblib.load(tmp_path / "model", mmap_mode="r").predict(X), expected)
    assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(X), expected)
    with pytest.raises(NotFittedError):
        clone(estimator).predict(X)


def test_grid_search_over_a_pipeline(regression):
    def search(lasso):
        pipeline = make_pipeline(StandardScaler(), lasso)
        return GridSearchCV(pipeline, {"lasso__alpha": [1, 0.1, 0.01]}, cv=3).fit(*regression).cv_results_

    ours, theirs = search(riata.Lasso()), search(linear_model.Lasso(tol=1e-12))
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"], rtol=1e-8)


def test_feature_selection_knows_a_lasso(regression):
    ours, theirs = (SelectFromModel(module.Lasso(0.1)).fit(*regression) for module in (riata, linear_model))
    assert_array_equal(ours.get_support(), theirs.get_support())


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("Lasso", "alpha", -1),
        ("Lasso", "alpha", np.nan),
        ("Lasso", "alpha", "0.1"),
        ("Lasso", "selection", "greedy"),
        ("Lasso", "max_iter", 0),
        ("Lasso", "n_jobs", 0),
        ("Lasso", "penalty_factor", [1, 2]),
        ("Lasso", "lower", [0, 0]),
        ("ElasticNet", "l1_ratio", 1.5),
        ("ElasticNetCV", "l1_ratio", [0.5, -1]),
        ("LassoCV", "alphas", []),
        ("LassoCV", "alphas", 0.5),
        ("LassoCV", "select", "best"),
        ("Ridge", "alpha", [1, 2]),
        ("Ridge", "solver", "newton"),
        ("RidgeCV", "lower", 0),
        ("LinearRegression", "fit_intercept", "no"),
        ("Lars", "n_nonzero_coefs", 0),
    ],
)
def test_a_bad_parameter_is_refused_by_name(regression, name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        getattr(riata, name)(**{parameter: value}).fit(*regression)


def test_parameters_that_pick_a_route_change_nothing(regression):
    X, y = regression
    routed = riata.Lasso(0.1, precompute=X.T @ X, selection="random", random_state=1, copy_X=False)
    assert_array_equal(routed.fit(X, y, check_input=False).coef_, riata.Lasso(0.1).fit(X, y).coef_)
    assert_array_equal(riata.Ridge(solver="saga").fit(X, y).coef_, riata.Ridge().fit(X, y).coef_)


def test_running_out_of_iterations_warns_at_the_callers_line(rng):
    X, y = rng.normal(size=(60, 1)) + 0.1 * rng.normal(size=(60, 200)), rng.normal(size=60)
    with pytest.warns(ConvergenceWarning) as caught:
        model = riata.Lasso(1e-4, max_iter=1).fit(X, y)
    assert caught[0].filename == __file__
    assert model.dual_gap_ > 1e-6


def test_warm_start_resumes_each_target(rng):
    X, Y = rng.normal(size=(60, 1)) + 0.3 * rng.normal(size=(60, 200)), rng.normal(size=(60, 2))
    model = riata.Lasso(1e-3, warm_start=True).fit(X, Y)
    coefs, iterations = model.coef_, model.n_iter_
    assert_allclose(model.fit(X, Y).coef_, coefs, atol=1e-8)
    assert np.all(np.less(model.n_iter_, iterations))
    with pytest.raises(ValueError, match="warm_start"):
        model.fit(X[:, :5], Y)


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet", "LassoLars"])
def test_standardize_is_a_scaler_in_front(regression, name):
    X, y = regression
    pipeline = make_pipeline(StandardScaler(), getattr(riata, name)(0.3)).fit(X, y)
    assert_allclose(getattr(riata, name)(0.3, standardize=True).fit(X, y).predict(X), pipeline.predict(X), rtol=1e-9)


def test_ridge_learns_its_scales_inside_each_fold(regression):
    X, y = regression
    X[0, 0] = 300
    pipeline = make_pipeline(StandardScaler(), linear_model.Ridge(20))
    model = riata.RidgeCV([20], cv=4, standardize=True).fit(X, y)
    assert model.best_score_ == pytest.approx(cross_val_score(pipeline, X, y, cv=KFold(4)).mean(), rel=1e-9)
    assert not model.approximate_
    assert riata.RidgeCV([20], standardize=True).fit(X, y).approximate_


def test_a_penalty_factor_is_a_change_of_unit(regression):
    X, y = regression
    factors = np.array([1, 4, 0.5, 2, 1, 0.1])
    expected = linear_model.Lasso(0.2, tol=1e-13, max_iter=10_000).fit(X / factors, y).coef_ / factors
    assert_allclose(riata.Lasso(0.2, penalty_factor=factors).fit(X, y).coef_, expected, atol=1e-9)


def test_an_unpenalised_column_by_name(regression):
    X, y = regression
    model = riata.Lasso(1e3, penalty_factor={"b": 0}).fit(pd.DataFrame(X, columns=list("abcdef")), y)
    assert_allclose(model.coef_, [0, np.polyfit(X[:, 1], y, 1)[0], 0, 0, 0, 0], rtol=1e-9)


def test_bounds(regression):
    X, y = regression
    lower, upper = np.array([-1, -0.1, 0.2, -np.inf, 0, 0]), np.array([1, 1, 1, np.inf, 0, 9])
    expected = lsq_linear(X - X.mean(axis=0), y - y.mean(), (lower, upper + 1e-14), method="bvls", tol=1e-14).x
    assert_allclose(riata.LinearRegression(lower=lower, upper=upper).fit(X, y).coef_, expected, atol=1e-9)
    assert_allclose(riata.Lasso(0, lower=lower, upper=upper).fit(X, y).coef_, expected, atol=1e-9)


def test_positive_tightens_lower(regression):
    model = riata.Lasso(0.01, positive=True, lower=[-5, -5, 0.7, -5, -5, -5]).fit(*regression)
    assert_array_equal(model.coef_[1:3], [0, 0.7])


def within_one_standard_error(alphas, errors):
    means = errors.mean(axis=1)
    return alphas[means <= means.min() + errors[means.argmin()].std(ddof=1) / np.sqrt(errors.shape[1])].max()


def test_one_standard_error_rule(regression):
    model = riata.LassoCV(select="1se").fit(*regression)
    assert model.alpha_ == within_one_standard_error(model.alphas_, model.mse_path_)
    assert model.alpha_ > riata.LassoCV().fit(*regression).alpha_
    assert_allclose(model.coef_, riata.Lasso(model.alpha_).fit(*regression).coef_, atol=1e-9)


def test_one_standard_error_rule_for_ridge(regression):
    alphas = np.geomspace(0.01, 100, 30)
    by_row = linear_model.RidgeCV(alphas, store_cv_results=True).fit(*regression).cv_results_.T
    assert riata.RidgeCV(alphas, select="1se").fit(*regression).alpha_ == within_one_standard_error(alphas, by_row)
    by_fold = -np.array([cross_val_score(riata.Ridge(alpha), *regression, cv=3) for alpha in alphas])
    chosen = riata.RidgeCV(alphas, cv=3, select="1se").fit(*regression).alpha_
    assert chosen == within_one_standard_error(alphas, by_fold)


def test_ridge_scores_single_row_folds_by_squared_error(regression):
    alphas = [1e4, 1, 100]
    by_folds, closed_form = riata.RidgeCV(alphas, cv=80).fit(*regression), riata.RidgeCV(alphas).fit(*regression)
    assert by_folds.alpha_ == closed_form.alpha_ == 1
    assert by_folds.best_score_ == pytest.approx(closed_form.best_score_, rel=1e-9)
