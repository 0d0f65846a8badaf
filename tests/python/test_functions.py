"""path, cross_validate and their kin, on arrays and on tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


@pytest.fixture
def homes(regression, rng):
    X, y = regression
    town = rng.choice(["Ash", "Birch", "Cedar"], 80)
    frame = pd.DataFrame({"area": X[:, 0], "age": X[:, 1], "town": town, "price": y + 2 * (town == "Ash")})
    frame.loc[[3, 40], "age"] = np.nan
    frame.loc[[5, 6, 70], "town"] = None
    return frame


def test_path_in_the_order_given(regression):
    X, y = regression
    path = riata.path(X, y, lambdas=[0.1, 2, 0.01], l1_ratio=0.7, standardize=False)
    assert isinstance(path.coefs, sp.csr_array)
    assert_array_equal(path.lambdas, [0.1, 2, 0.01])
    assert np.all(path.gaps <= 1e-6 * path.objectives)
    for position, alpha in enumerate(path.lambdas):
        expected = linear_model.ElasticNet(alpha, l1_ratio=0.7, tol=1e-13).fit(X, y)
        assert_allclose(path.coefs.toarray()[position], expected.coef_, atol=1e-9)
        assert path.intercepts[position] == pytest.approx(expected.intercept_)
        assert_allclose(path.model(position).predict(X), expected.predict(X), rtol=1e-8)


@pytest.mark.parametrize(
    ("solver", "excess"), [("cd", 1e-6), ("lars", 1e-12), ("gd", 1e-3), ("minibatch", 1e-3), ("sgd", 1e-3)]
)
def test_each_solver_reaches_the_same_objective(regression, solver, excess):
    X, y = regression
    exact, found = (riata.path(X, y, lambdas=[0.3, 0.03], solver=name) for name in ("auto", solver))
    assert_allclose(found.objectives, exact.objectives, rtol=excess)
    exact, found = (riata.cross_validate(X, y, lambdas=[3, 0.03], folds=3, solver=name) for name in ("auto", solver))
    assert found.mse == pytest.approx(exact.mse, rel=max(50 * excess, 1e-3))


def test_a_path_for_each_target(regression):
    X, y = regression
    first, second = riata.paths(X, np.c_[y, 1 - 2 * y], n_lambdas=5)
    assert_allclose(second.coefs.toarray(), -2 * first.coefs.toarray(), atol=1e-9)
    assert_allclose(second.model().predict(X), 1 - 2 * first.model().predict(X), rtol=1e-9)


def test_criteria_and_dependent_terms(regression):
    X, y = regression
    lasso = riata.path(X, y, n_lambdas=8)
    assert_allclose(lasso.criteria.degrees_of_freedom, 1 + np.diff(lasso.coefs.indptr))
    assert_allclose(
        lasso.criteria.bic - lasso.criteria.aic - (np.log(80) - 2) * lasso.criteria.degrees_of_freedom,
        0,
        atol=np.log(80) - 2 + 1e-9,
    )
    ols = riata.path(np.c_[X, np.ones(80)], y, lambdas=0)
    assert (ols.rank, ols.dependent_terms) == (6, ["x6"])


@pytest.mark.parametrize("method", ["lasso", "lar"])
def test_lars_path_of_the_diabetes_data(method):
    X, y = load_diabetes(return_X_y=True)
    alphas, _, coefs = linear_model.lars_path(X, y - y.mean(), method=method)
    path = riata.lars_path(X, y, method=method, standardize=False)
    assert_allclose(path.lambdas, alphas, atol=1e-10)
    assert_allclose(path.coefs.toarray(), coefs.T, atol=1e-7)


def test_least_angle_keeps_its_correlations_equal_when_a_coefficient_changes_sign(rng):
    X = rng.normal(size=(40, 100)) + rng.normal(size=(40, 1))
    y = X[:, :5].sum(axis=1) + rng.normal(size=40)
    model = riata.Lars(n_nonzero_coefs=35).fit(X, y)
    assert np.any(model.coef_path_[:, 1:] * model.coef_path_[:, :-1] < 0)
    assert len(model.active_) == 35
    assert_allclose(np.abs((y - model.predict(X)) @ X[:, model.active_]) / 40, model.alphas_[-1], rtol=1e-8)


def test_lars_path_ends_where_it_is_told(regression):
    X, y = regression
    assert riata.lars_path(X, y, max_terms=2).coefs[[-1]].count_nonzero() == 2
    end = riata.lars_path(X, y, min_lambda=0.1, l1_ratio=0.5, lower=0).model()
    assert_allclose(end.coef, riata.path(X, y, lambdas=0.1, l1_ratio=0.5, lower=0).model().coef, atol=1e-9)


def test_cross_validate_against_scikit_learn(regression):
    X, y = regression
    grid, splits = np.geomspace(2, 1e-3, 9), list(KFold(4).split(X))
    fit = riata.cross_validate(X, y, lambdas=grid, l1_ratio=[0.3, 1], splits=splits, standardize=False)
    expected = linear_model.ElasticNetCV(alphas=grid, l1_ratio=[0.3, 1], cv=splits, tol=1e-13).fit(X, y)
    assert_allclose([curve.fold_mse for curve in fit.curves], expected.mse_path_, rtol=1e-8)
    assert (fit.lambda_, fit.l1_ratio) == (expected.alpha_, expected.l1_ratio_)
    assert fit.mse == pytest.approx(expected.mse_path_.mean(axis=2).min())
    assert_allclose(fit.predict(X), expected.predict(X), rtol=1e-8)


def test_rules_repeats_and_no_folds(regression):
    fit = riata.cross_validate(*regression, folds=4, repeats=2, select="1se")
    assert fit.curve.fold_r2.shape == (100, 8)
    assert fit.lambda_ == fit.lambda_1se > fit.lambda_min
    unvalidated = riata.cross_validate(*regression, lambdas=fit.lambda_, folds=0)
    assert np.isnan(unvalidated.mse)
    assert_allclose(unvalidated.coef, fit.coef, atol=1e-9)


@pytest.mark.parametrize("labels", [np.array(list("abcdefgh")), 2**60 + np.arange(8)])
def test_groups_stay_together(regression, labels):
    groups = np.tile(labels, 10)
    splits = riata.cross_validate(*regression, groups=groups, folds=8).splits
    assert sorted(set(groups[test]).pop() for _, test in splits) == list(labels)
    assert all(len(test) == 10 for _, test in splits)


def test_times_order_the_folds(regression, rng):
    days = np.datetime64("2020-01-01") + rng.permutation(80)
    splits = riata.cross_validate(*regression, time=days, folds=3).splits
    assert [days[train].max() < days[test].min() for train, test in splits] == [True] * 3


def test_leave_one_out(regression):
    X, y = regression
    found = riata.leave_one_out(X, y, lambdas=[0.01, 1], standardize=False, residuals=True)
    expected = linear_model.RidgeCV([0.8, 80], store_cv_results=True).fit(X, y).cv_results_.T
    assert_allclose(found.residuals**2, expected, rtol=1e-7)
    assert_allclose(found.mse, expected.mean(axis=1), rtol=1e-9)
    assert not found.approximate


def test_a_table_is_encoded_as_it_would_be_by_hand(homes):
    by_hand = pd.get_dummies(homes.drop(columns="price").fillna({"age": homes.age.mean()}), dummy_na=True)
    expected = linear_model.Ridge(8).fit(by_hand, homes.price).predict(by_hand)
    path = riata.path(homes, "price", lambdas=0.1, l1_ratio=0, standardize=False)
    assert_allclose(path.model().predict(homes), expected, rtol=1e-9)
    assert path.names[:2] == ["area", "age"]


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"town": "category"}),
        lambda frame: frame.astype({"town": object}),
        lambda frame: frame.astype({"age": pd.SparseDtype(float)}),
        lambda frame: frame.assign(town=frame.town.astype(object).replace({"Ash": 1})),
        lambda frame: frame.assign(town=pd.cut(frame.town.map({"Ash": 0, "Birch": 1, "Cedar": 2}), 3)),
        lambda frame: frame.set_index(frame.price.to_numpy()),
    ],
)
def test_each_kind_of_table_gives_the_same_model(homes, convert):
    expected = riata.cross_validate(homes, "price")
    found = riata.cross_validate(convert(homes), "price")
    assert found.mse == pytest.approx(expected.mse, rel=1e-9)
    assert_allclose(found.predict(convert(homes)), expected.predict(homes[["town", "age", "area"]]), rtol=1e-9)


def test_roles_by_name_or_by_value(homes, rng):
    weights, groups = rng.uniform(1, 2, 80), rng.choice(list("uvwxyz"), 80)
    apart = riata.cross_validate(
        homes.drop(columns="price"), homes.price, sample_weight=weights, groups=groups, folds=6
    )
    homes = homes.assign(w=weights, g=groups, noise=rng.normal(size=80))
    named = riata.cross_validate(homes, "price", sample_weight="w", groups="g", drop="noise", folds=6)
    assert apart.names == named.names
    assert_allclose(apart.curve.mse, named.curve.mse, rtol=1e-9)


def test_the_target_does_not_predict_itself(homes):
    assert riata.path(homes, homes.price).names == riata.path(homes, "price").names
    assert riata.path(homes.set_axis(range(4), axis=1), 3).names[:3] == ["0", "1", "2=Ash"]
    with pytest.warns(riata.Notice, match="y is named 'price'"):
        riata.path(homes, homes.price * 2)


def test_splits_count_the_rows_that_have_no_target(homes):
    homes.loc[:9, "price"] = np.nan
    with_gaps = riata.cross_validate(homes, "price", splits=[(range(50), range(50, 80))])
    without = riata.cross_validate(homes[10:], "price", splits=[(range(40), range(40, 70))])
    assert (with_gaps.rows, with_gaps.rows_without_target) == (70, 10)
    assert with_gaps.mse == pytest.approx(without.mse, rel=1e-9)


def test_a_text_columns_name_stands_for_all_its_levels(homes):
    model = riata.path(homes, "price", lambdas=0.01, lower={"town": 0}, upper=pd.Series({"town": 0, "area": 1})).model()
    assert_array_equal(model.coef[2:], 0)
    assert model.coef[0] == 1
    with pytest.raises(ValueError, match="town"):
        riata.path(homes, "price", penalty_factor={"twon": 0})


def test_notices_are_warnings(homes):
    with pytest.warns(riata.Notice, match="id"):
        fit = riata.cross_validate(homes.assign(id=range(80)), "price")
    assert "id" not in fit.names
    assert "id" in riata.path(homes.assign(id=range(80)), "price", keep=["id"]).names
    with pytest.warns(riata.Notice, match="Dogwood"):
        fit.predict(homes.assign(town="Dogwood"))


def test_saving_and_pickling_lose_nothing(homes, tmp_path):
    fit = riata.cross_validate(homes.assign(price=homes.price + 20), "price", log_target=True, squares=True)
    fit.save(tmp_path / "model.json")
    copy = pickle.loads(pickle.dumps(fit))
    for model in (riata.Model.load(tmp_path / "model.json"), copy):
        assert_array_equal(model.predict(homes), fit.predict(homes))
    assert repr(copy) == repr(fit)
    assert copy.path.names == fit.names
    assert_array_equal(copy.path.coefs.toarray(), fit.path.coefs.toarray())


def test_results_print_and_names_stay_text(homes):
    fit = riata.cross_validate(homes.rename(columns={"area": "<b>area"}), "price")
    assert "<b>area" in repr(fit)
    assert "&lt;b&gt;area" in fit._repr_html_()
    assert "<b>area" not in fit._repr_html_()
    assert "<table" in fit.path._repr_html_()
