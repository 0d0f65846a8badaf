"""The figures of `diagnose`, against statsmodels and against refitting without each row."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from statsmodels.stats.outliers_influence import variance_inflation_factor

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


def agree(found, expected):
    assert_allclose(found, expected, rtol=1e-8, atol=1e-13)


def reference(X, y, weights=1.0, intercept=True, **covariance):
    return sm.WLS(y, sm.add_constant(X, prepend=False) if intercept else X, weights).fit(use_t=True, **covariance)


@pytest.fixture
def frame(rng):
    n = 150
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "z": rng.normal(size=n),
            "colour": rng.choice(["red", "green", "blue"], n, p=[0.5, 0.3, 0.2]),
            "size": rng.choice(["S", "M", "L", "XL"], n, p=[0.2, 0.5, 0.15, 0.15]),
        }
    )
    return frame.assign(y=frame.x + (frame.colour == "blue") + rng.normal(size=n))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("covariance", ["nonrobust", "HC0", "HC1", "HC2", "HC3", "cluster"])
def test_coefficient_table(regression, rng, covariance, weighted, intercept):
    X, y = regression
    weights = rng.uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    groups = {"groups": rng.integers(25, size=len(y))} if covariance == "cluster" else {}
    expected = reference(X, y, weights, intercept, cov_type=covariance, cov_kwds=groups)
    found = riata.diagnose(
        X, y, covariance=covariance, sample_weight=weights, fit_intercept=intercept, confidence=0.9, **groups
    )
    table = np.c_[found.coef, found.std_errors, found.t_values, found.p_values, found.lower, found.upper]
    agree(
        np.r_[table, [found.intercept]] if intercept else table,
        np.c_[expected.params, expected.bse, expected.tvalues, expected.pvalues, expected.conf_int(0.1)],
    )
    agree(
        [found.r2, found.adjusted_r2, found.aic, found.bic, found.sigma**2, *found.f_test[:2]],
        [getattr(expected, name) for name in ("rsquared", "rsquared_adj", "aic", "bic", "scale", "fvalue", "f_pvalue")],
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_rows_and_assumptions_in_every_storage(regression, rng, store, weighted):
    X, y = regression
    X = X * (rng.random(X.shape) < [1, 1, 0.3, 0.3, 0.8, 0.2])
    weights = rng.uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    found = riata.diagnose(store(X), y, sample_weight=weights)
    exog, roots = sm.add_constant(X), np.sqrt(weights)
    whitened = sm.OLS(y * roots, exog * roots[:, None]).fit()
    influence, residuals = whitened.get_influence(), whitened.resid
    agree(found.residuals * roots, residuals)
    agree(found.fitted, exog @ whitened.params)
    agree(found.leverage, influence.hat_matrix_diag)
    agree(found.standardized_residuals, influence.resid_studentized_internal)
    agree(found.studentized_residuals, influence.resid_studentized_external)
    agree(found.cooks_distance, influence.cooks_distance[0])
    agree(found.dffits, influence.dffits[0])
    agree(np.c_[found.intercept_dfbetas, found.dfbetas], influence.dfbetas)
    agree(found.breusch_pagan[:2], sm.stats.het_breuschpagan(residuals, exog)[:2])
    agree(found.variance_trend[:2], sm.stats.het_breuschpagan(residuals, sm.add_constant(found.fitted))[:2])
    agree(found.white[:2], sm.stats.het_white(residuals, exog)[:2])
    agree([*found.jarque_bera[:2], found.skewness, found.kurtosis], sm.stats.jarque_bera(residuals))
    agree(found.durbin_watson, sm.stats.durbin_watson(residuals))
    curved = reference(np.c_[X, found.fitted**2, found.fitted**3], y, weights)
    agree(found.reset[:2], curved.compare_f_test(reference(X, y, weights))[:2])


def test_collinearity(regression):
    X, y = regression
    found = riata.diagnose(X, y)
    agree(found.vif, [variance_inflation_factor(sm.add_constant(X), j + 1) for j in range(X.shape[1])])
    agree(found.condition_number, np.linalg.cond((X - X.mean(axis=0)) / X.std(axis=0)))


@pytest.mark.parametrize("covariance", ["HC3", "cluster"])
@pytest.mark.parametrize("clusters", [7, 2500])
@pytest.mark.parametrize("sparse", [False, True])
def test_many_blocks_of_rows(rng, covariance, clusters, sparse):
    X = rng.normal(size=(6000, 9)) * (rng.random((6000, 9)) < 0.4)
    y, groups = X[:, 0] + rng.normal(size=6000) * (1 + abs(X[:, 1])), rng.integers(clusters, size=6000)
    expected = reference(X, y, cov_type=covariance, cov_kwds={"groups": groups} if covariance == "cluster" else {})
    found = riata.diagnose(sp.csc_array(X) if sparse else X, y, covariance=covariance, groups=groups, n_jobs=3)
    agree(found.std_errors, expected.bse[:-1])
    agree(found.leverage, (np.linalg.qr(sm.add_constant(X)).Q ** 2).sum(axis=1))


def test_costly_checks_wait_until_they_are_read(rng):
    X = rng.normal(size=(110_000, 11))
    y = X[:, 0] + rng.normal(size=len(X))
    found = riata.diagnose(X, y)
    assert "white" not in [test["test"] for test in found.to_dict()["tests"]]
    assert found.white.df == 77
    full, without = reference(X, y), reference(X[1:], y[1:])
    agree(found.dfbetas[0], ((full.params - without.params) / full.bse * np.sqrt(full.scale / without.scale))[:-1])


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_units_and_offsets_change_nothing(regression, store):
    X, y = regression
    X = np.round(X * 1024) / 1024  # So that adding the offset is exact.
    units, offsets = np.array([1e9, 1, 1e-9, 1, 1, 1]), [0, 1.7e9, 0, 0, -1e6, 0]
    plain = riata.diagnose(X, y, covariance="HC3")
    moved = riata.diagnose(store(X * units + offsets), 1e-30 * y, covariance="HC3")
    agree(moved.std_errors * units * 1e30, plain.std_errors)
    for name in "p_values", "vif", "leverage", "cooks_distance", "white", "reset", "breusch_pagan", "condition_number":
        agree(getattr(moved, name), getattr(plain, name))


def test_dependent_terms_are_named_and_get_no_p_value(regression):
    X, y = regression
    plain = riata.diagnose(X, y, covariance="HC2")
    found = riata.diagnose(np.c_[X, X[:, 0] - 2 * X[:, 3], np.full(len(y), 0.1)], y, covariance="HC2")
    assert [sorted(names) for names in found.dependencies] == [["x0", "x3", "x6"]]
    assert_array_equal(np.flatnonzero(np.isnan(found.p_values)), [0, 3, 6, 7])
    assert found.standing[6:] == ["dependent", "constant"]
    agree(found.p_values[[1, 2, 4, 5]], plain.p_values[[1, 2, 4, 5]])
    for name in "intercept", "f_test", "aic", "cooks_distance", "white", "reset", "breusch_pagan":
        agree(getattr(found, name), getattr(plain, name))


def test_a_full_set_of_indicators_hides_the_intercept(rng):
    found = riata.diagnose(np.c_[np.eye(3)[rng.integers(3, size=50)], rng.normal(size=50)], rng.normal(size=50))
    assert_array_equal(np.isnan([found.intercept.p_value, *found.p_values]), [1, 1, 1, 1, 0])
    assert found.white.df == 2 + 3 + 1


def test_absent_rows_keep_their_places(regression):
    X, y = regression
    kept = np.arange(len(y)) % 3 != 1
    found = riata.diagnose(np.where(kept[:, None], X, np.nan), y, sample_weight=kept, covariance="HC1")
    dropped = riata.diagnose(X[kept], y[kept], covariance="HC1")
    for name in "std_errors", "bic", "durbin_watson", "white", "reset":
        agree(getattr(found, name), getattr(dropped, name))
    agree(found.dfbetas[kept], dropped.dfbetas)
    assert not found.cooks_distance[~kept].any()
    assert np.isnan(found.residuals[~kept]).all()


def test_durbin_watson_follows_the_times(regression, rng):
    X, y = regression
    order = rng.permutation(len(y))
    agree(riata.diagnose(X[order], y[order], time=order).durbin_watson, riata.diagnose(X, y).durbin_watson)


@pytest.mark.parametrize("covariance", ["nonrobust", "HC3"])
def test_text_columns(frame, covariance):
    frame.loc[::10, "z"], frame.loc[[3, 149], "y"] = np.nan, np.nan
    found = riata.diagnose(frame, "y", covariance=covariance)
    used = frame.dropna(subset=["y", "z"])
    terms = "x + z + C(colour, Treatment('red')) + C(size, Treatment('M'))"
    expected = smf.ols(f"y ~ {terms}", used).fit(cov_type=covariance, use_t=True)
    tests = expected.wald_test_terms(scalar=True).table
    agree([found.text_columns[name][:3] for name in ("colour", "size")], tests.iloc[1:3, :3].astype(float))
    agree(found.std_errors[found.names.index("colour=blue")], expected.bse.filter(like="T.blue"))
    assert found.standing[found.names.index("size=M")] == "reference"
    agree(found.residuals[used.index], expected.resid)


def test_a_text_column_is_tested_for_what_it_adds(frame):
    frame["large"] = frame["size"].isin(["L", "XL"]).astype(float)
    frame["again"] = frame.colour
    found = riata.diagnose(frame, "y")
    full = smf.ols("y ~ x + z + colour + size", frame).fit()
    agree(found.text_columns["size"][:3], full.compare_f_test(smf.ols("y ~ x + z + colour + large", frame).fit()))
    assert np.isnan(found.text_columns["again"].p_value)


@pytest.mark.parametrize("covariance", ["HC2", "HC3"])
def test_a_row_of_leverage_one_is_named_and_left_out(frame, covariance):
    frame.loc[17, "size"] = "tiny"
    found = riata.diagnose(frame, "y", covariance=covariance)
    without = riata.diagnose(frame.drop(17), "y", covariance=covariance)
    assert list(found.leverage_one) == [17]
    assert "row 17" in next(each.problem for each in found.findings if each.kind == "leverage_one")
    assert np.isnan([found.cooks_distance[17], found.studentized_residuals[17]]).all()
    lone = found.names.index("size=tiny")
    assert np.isnan(found.p_values[lone])
    agree(np.delete(found.p_values, lone), without.p_values)
    agree(found.text_columns["size"], without.text_columns["size"])


@pytest.mark.parametrize(
    ("rows", "target", "kind"),
    [
        (30, lambda X: np.full(len(X), 2.7), "constant_target"),
        (30, lambda X: X @ [0.1, 0.2, 0.3, 1e3, 0, 1] + 0.7, "exact_fit"),
        (7, lambda X: np.sin(X[:, 0]), "no_residual_df"),
        (4, lambda X: np.sin(X[:, 0]), "no_residual_df"),
        (1, lambda X: X[:, 0], "constant_target"),
    ],
)
@pytest.mark.parametrize("covariance", ["classical", "HC1", "HC3"])
def test_undefined_figures(regression, rows, target, kind, covariance):
    X = regression[0][:rows]
    found = riata.diagnose(X, target(X), covariance=covariance)
    assert found.findings[0].kind == kind
    tests = found.f_test, found.breusch_pagan, found.white, found.reset, found.jarque_bera
    assert np.isnan([*found.p_values, *found.cooks_distance, found.aic, *(test.p_value for test in tests)]).all()
    assert "undefined" in repr(found)


@pytest.mark.parametrize("shape", [(60, 8), (25, 70)])
@pytest.mark.parametrize("mix", [0, 0.4, 1])
def test_penalised_leverage_is_the_slope_of_a_fitted_value_in_its_target(rng, shape, mix):
    X = rng.normal(size=shape) * rng.uniform(0.5, 4, shape[1])
    y, weights = X[:, :3].sum(axis=1) + rng.normal(size=len(X)), rng.uniform(0.5, 2, len(X))
    shared = {"sample_weight": weights, "penalty_factor": np.r_[0, rng.uniform(0.5, 2, shape[1] - 1)]}
    shared["upper"] = np.r_[np.inf, 0.5, np.full(shape[1] - 2, np.inf)]

    def fit(y):
        return riata.path(X, y, lambdas=0.2, l1_ratio=mix, tol=1e-12, **shared).model()

    model = fit(y)
    found = riata.diagnose(X, y, model=pickle.loads(pickle.dumps(model)), sample_weight=weights)
    agree(found.residuals, y - model.predict(X))
    slopes = [(fit(y + 1e-4 * np.eye(len(y))[i]).predict(X) - model.predict(X))[i] / 1e-4 for i in range(5)]
    assert_allclose(found.leverage[:5], slopes, rtol=1e-5)
    assert np.isfinite([*found.cooks_distance, found.variance_trend.p_value, found.jarque_bera.p_value]).all()
    assert np.isnan([*found.p_values, *found.std_errors, found.f_test.p_value]).all()


@pytest.mark.parametrize("library", [riata, linear_model])
def test_estimators(regression, library):
    X, y = regression
    centred = X - X.mean(axis=0)
    hat = centred @ np.linalg.solve(centred.T @ centred + 30 * np.eye(6), centred.T) + 1 / len(y)
    agree(riata.diagnose(X, y, model=library.Ridge(30).fit(X, y)).leverage, np.diag(hat))
    lasso = library.Lasso(0.3).fit(X, y)
    found, used = riata.diagnose(X, y, model=lasso), sm.add_constant(X[:, lasso.coef_ != 0])
    agree(found.leverage, np.diag(used @ np.linalg.pinv(used)))
    agree(found.breusch_pagan[:2], sm.stats.het_breuschpagan(y - lasso.predict(X), used)[:2])
    agree(riata.diagnose(X, y, model=library.LinearRegression().fit(X, y)).p_values, reference(X, y).pvalues[:-1])


def test_a_saved_ols_model_has_p_values_only_on_its_own_rows(frame, tmp_path):
    frame["y"] = np.exp(frame.y)
    riata.path(frame, "y", lambdas=0, log_target=True, squares=True).model().save(tmp_path / "ols.json")
    expected = riata.diagnose(frame, "y", log_target=True, squares=True)
    agree(riata.diagnose(frame.iloc[:, ::-1], "y", model=tmp_path / "ols.json").p_values, expected.p_values)
    elsewhere = riata.diagnose(frame[:60], "y", model=tmp_path / "ols.json")
    agree(elsewhere.residuals, expected.residuals[:60])
    assert np.isnan(elsewhere.p_values).all()


def test_a_lasso_on_very_wide_sparse_data(rng):
    X = sp.random_array((400, 60_000), density=2e-3, rng=rng, format="csr")
    y = X[:, :3000].sum(axis=1) + 0.1 * rng.normal(size=400)
    model = riata.path(X, y, n_lambdas=3, lambda_min_ratio=0.5).model()
    used = sm.add_constant(X[:, np.flatnonzero(model.coef)].toarray())
    agree(riata.diagnose(X, y, model=model).leverage, np.diag(used @ np.linalg.pinv(used)))


def test_pickle(frame):
    found = riata.diagnose(frame, "y")
    copy = pickle.loads(pickle.dumps(found))
    assert repr(copy) == repr(found)
    assert_array_equal(copy.dfbetas, found.dfbetas)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariance": "HC9"}, "covariance is 'hc9'"),
        ({"covariance": "clustered"}, "need groups"),
        ({"groups": np.ones(80)}, "at least 2 groups"),
        ({"confidence": 95}, "confidence is 95"),
        ({"model": riata.Lasso()}, "no coef_"),
        ({"model": riata.Lasso(), "squares": True}, "no effect with a model"),
    ],
)
def test_bad_requests(regression, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        riata.diagnose(*regression, **keywords)
