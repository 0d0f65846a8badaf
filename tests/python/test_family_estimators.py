"""The estimators of the other families give what scikit-learn's give, and pass its checks."""

import inspect
import warnings
from copy import copy

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

NAMES = ["LogisticRegression", "LogisticRegressionCV", "PoissonRegressor", "GammaRegressor", "TweedieRegressor"]
NAMES += ["HuberRegressor"]
NEWTON = {"solver": "newton-cholesky", "tol": 1e-12}
SAGA = {"solver": "saga", "tol": 1e-11, "max_iter": 100_000}


@pytest.fixture
def X(rng):
    return rng.normal(size=(90, 4)) * (rng.random((90, 4)) < 0.8)


@pytest.fixture
def weights(rng):
    return rng.uniform(0.3, 3, 90)


def labels(X, classes):
    scores = np.random.default_rng(1).gumbel(X[:, :classes] + np.linspace(0, 1, classes))
    return np.array(["oak", "ash", "elm"])[scores.argmax(axis=1)]


def assert_same(found, expected, name, atol):
    if isinstance(expected, dict):
        assert list(found) == list(expected), name
        found, expected = list(found.values()), list(expected.values())
    assert np.shape(found) == np.shape(expected), name
    if np.asarray(expected).dtype.kind != "f":
        assert name == "n_iter_" or np.all(np.equal(expected, None)) or np.array_equal(found, expected), name
    else:
        assert_allclose(found, expected, atol=atol, err_msg=name)


def assert_same_fit(name, parameters, tight, X, y, atol=1e-5, **fit):
    ours = getattr(riata, name)(**parameters).fit(X, y, **fit)
    theirs = getattr(linear_model, name)(**parameters, **tight).fit(X, y, **fit)
    for attribute, expected in vars(theirs).items():
        if attribute.endswith("_") and not attribute.startswith("_"):
            assert_same(getattr(ours, attribute), expected, attribute, atol)
    for method in "predict", "predict_proba", "predict_log_proba", "decision_function":
        if hasattr(theirs, method):
            assert_same(getattr(ours, method)(X), getattr(theirs, method)(X), method, 10 * atol)
    assert ours.score(X, y, **fit) == pytest.approx(theirs.score(X, y, **fit), abs=atol)


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_own_checks(name):
    estimator = getattr(riata, name)(**({"Cs": [0.1, 3], "cv": 3} if name.endswith("CV") else {}))
    check_estimator(estimator, on_skip=None)
    check_dataframe_column_names_consistency(name, estimator)


@pytest.mark.parametrize("name", NAMES)
def test_the_parameters_are_scikit_learns(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (riata, linear_model))
    for parameter, expected in theirs.items():
        assert ours[parameter].kind == expected.kind
        assert ours[parameter].default == expected.default or parameter in ("tol", "max_iter")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("parameters", "tight"),
    [
        ({}, NEWTON),
        ({"C": 0.05, "class_weight": "balanced"}, NEWTON),
        ({"C": 3, "class_weight": {"ash": 4}, "fit_intercept": False}, NEWTON),
        ({"C": np.inf}, {"tol": 1e-10, "max_iter": 1000}),
        ({"penalty": None}, {"tol": 1e-10, "max_iter": 1000}),
        ({"C": 0.2, "l1_ratio": 0.4}, SAGA),
        ({"C": 0.2, "penalty": "l1", "l1_ratio": 1}, SAGA),
    ],
)
def test_logistic_regression(X, weights, classes, parameters, tight):
    assert_same_fit("LogisticRegression", parameters, tight, X, labels(X, classes), sample_weight=weights)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("parameters", "tight"),
    [
        ({"Cs": 3}, NEWTON),
        ({"Cs": [1, 0.03], "refit": False, "scoring": "neg_log_loss", "fit_intercept": False}, NEWTON),
        ({"Cs": 3, "class_weight": "balanced", "scoring": "balanced_accuracy", "use_legacy_attributes": False}, NEWTON),
        ({"Cs": [0.5, 1, 5], "l1_ratios": [0.2, 0.9], "scoring": "neg_log_loss"}, SAGA),
        ({"Cs": [0.5, 1, 5], "l1_ratios": [0.2, 0.9], "use_legacy_attributes": False}, SAGA),
    ],
)
def test_logistic_regression_cv(X, weights, classes, parameters, tight):
    assert_same_fit("LogisticRegressionCV", parameters | {"cv": 3}, tight, X, labels(X, classes), sample_weight=weights)


def test_folds_that_lack_a_class_are_fitted_and_scored(X):
    y = labels(X, 2)
    y[:2] = "yew"
    model = riata.LogisticRegressionCV(Cs=[0.1, 1], cv=KFold(3), scoring="neg_log_loss").fit(X, y)
    assert np.isfinite(model.scores_["yew"]).all()
    assert_allclose(model.coef_, riata.LogisticRegression(C=model.C_[0]).fit(X, y).coef_, atol=1e-6)


def test_a_class_without_weight_gets_no_probability(X):
    y = labels(X, 3)
    model = riata.LogisticRegression(class_weight={"elm": 0}).fit(X, y)
    # Two rows of coefficients, each half the difference, cost half the penalty of one.
    without = linear_model.LogisticRegression(C=2, **NEWTON).fit(X[y != "elm"], y[y != "elm"])
    assert_allclose(model.predict_proba(X), np.insert(without.predict_proba(X), 1, 0, axis=1), atol=1e-6)


def test_groups_are_routed_to_the_splitter_and_a_scorer_sees_the_labels(X):
    y, groups = labels(X, 2), np.arange(90) % 6

    def scoring(model, rows, actual):
        return np.mean((model.predict(rows) == "oak") == (actual == "oak"))

    parameters = {"Cs": 3, "cv": GroupKFold(3)}
    with sklearn.config_context(enable_metadata_routing=True):
        theirs = linear_model.LogisticRegressionCV(**parameters, **NEWTON).fit(X, y, groups=groups)
        routed = riata.LogisticRegressionCV(**parameters).fit(X, y, groups=groups)
    direct = riata.LogisticRegressionCV(scoring=scoring, **parameters).fit(
        pd.DataFrame(X).add_prefix("x"), y, groups=groups
    )
    for ours in routed, direct:
        assert_allclose(ours.scores_["oak"], theirs.scores_["oak"])


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("PoissonRegressor", {}),
        ("PoissonRegressor", {"alpha": 0, "fit_intercept": False}),
        ("GammaRegressor", {"alpha": 0.1}),
        *(("TweedieRegressor", {"alpha": 0.05, "power": power}) for power in (0, 1, 1.7, 2)),
    ],
)
def test_regressors_of_the_tweedie_family(X, weights, rng, name, parameters, store):
    y = rng.gamma(2, np.exp(1 + X @ [0.5, -0.3, 0, 0.2]))
    assert_same_fit(name, parameters, NEWTON, store(X), y, sample_weight=weights)


@pytest.mark.parametrize("parameters", [{}, {"alpha": 20, "epsilon": 1.1}, {"alpha": 0, "fit_intercept": False}])
def test_huber_regressor(X, weights, rng, parameters):
    y = 2 + X @ [3, -1, 0, 2] + 2 * rng.standard_t(2, len(X))
    # scikit-learn's L-BFGS stops at a relative change of 2e-9 in the objective, and so at the root of that in β.
    assert_same_fit("HuberRegressor", parameters, {"tol": 1e-12, "max_iter": 1000}, X, y, 5e-4, sample_weight=weights)


def test_huber_without_outliers(X, rng):
    y = X @ [3, -1, 0, 2] + rng.uniform(-1, 1, len(X))
    assert_same_fit("HuberRegressor", {"epsilon": 3, "alpha": 5}, {"tol": 1e-12, "max_iter": 1000}, X, y, 5e-4)


@pytest.mark.parametrize("parameters", [{"power": 3}, {"power": -1}, {"link": "log"}, {"power": 1, "link": "identity"}])
def test_a_tweedie_loss_without_a_certificate_is_refused(X, parameters):
    with pytest.raises(ValueError, match=r"power|link"):
        riata.TweedieRegressor(**parameters).fit(X, np.ones(len(X)))


@pytest.mark.parametrize("name", ["LogisticRegression", "PoissonRegressor"])
def test_warm_start_resumes_and_standardize_is_a_scaler_in_front(X, name):
    y, kind = np.unique(labels(X, 3), return_inverse=True)[1], getattr(riata, name)
    model = kind(warm_start=True, standardize=True).fit(X * 5, y)
    with warnings.catch_warnings(action="ignore"):
        warm, cold = (copy(model).set_params(max_iter=1, warm_start=warm).fit(X * 5, y) for warm in (True, False))
    assert np.abs(warm.coef_ - model.coef_).max() < np.abs(cold.coef_ - model.coef_).max() / 2
    pipeline = make_pipeline(StandardScaler(), kind()).fit(X, y)
    assert_allclose(model.coef_ * 5 * X.std(axis=0), pipeline[-1].coef_, atol=1e-6)


def test_sparse_coefficients_predict_the_same(X):
    model = riata.LogisticRegression(C=0.1, l1_ratio=1).fit(sp.csr_array(X), labels(X, 3))
    expected = model.predict_proba(X)
    assert sp.issparse(model.sparsify().coef_)
    assert_array_equal(model.predict_proba(X), expected)
