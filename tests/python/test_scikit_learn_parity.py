"""Changing the import gives the same model, with the same attributes in the same shapes."""

import inspect

import numpy as np
import pandas as pd
import pytest
import riata
import sklearn
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.metrics import make_scorer, mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, RepeatedKFold, ShuffleSplit, TimeSeriesSplit

TIGHT = {"tol": 1e-13, "max_iter": 100_000}
ALPHAS = [300, 0.1, 30, 3, 1000]
DEPENDS_ON_THE_METHOD = {"n_iter_", "dual_gap_", "solver_"}

ANY_TARGETS = [
    ("LinearRegression", {}),
    ("LinearRegression", {"positive": True}),
    ("Ridge", {"alpha": 7}),
    ("RidgeCV", {"alphas": ALPHAS, "store_cv_results": True}),
    ("RidgeCV", {"alphas": ALPHAS, "store_cv_results": True, "scoring": "neg_mean_absolute_error"}),
    ("RidgeCV", {"alphas": ALPHAS, "cv": 4}),
    ("RidgeCV", {"alphas": ALPHAS, "cv": 3, "scoring": "neg_mean_squared_error"}),
    ("RidgeCV", {"alphas": [3, 300], "cv": 2, "scoring": make_scorer(mean_absolute_error, greater_is_better=False)}),
    ("Lasso", {"alpha": 0.2}),
    ("ElasticNet", {"alpha": 0.1, "l1_ratio": 0.3, "positive": True}),
]
ONE_TARGET = [
    ("LassoCV", {"alphas": 12}),
    ("LassoCV", {"alphas": 6, "eps": 0.05, "positive": True}),
    ("ElasticNetCV", {"alphas": 7, "l1_ratio": [0.2, 0.9], "cv": 3}),
    ("ElasticNetCV", {"alphas": [0.01, 1, 0.1], "l1_ratio": [1, 0.1]}),
    ("ElasticNetCV", {"alphas": [0.1], "cv": 3}),
]


def assert_same_fit(name, parameters, X, y, **fit):
    ours = getattr(riata, name)(**parameters).fit(X, y, **fit)
    iterative = name.startswith(("Lasso", "Elastic")) and "Lars" not in name
    theirs = getattr(linear_model, name)(**parameters, **(TIGHT if iterative else {})).fit(X, y, **fit)
    for attribute, expected in vars(theirs).items():
        if not attribute.endswith("_") or attribute.startswith("_"):
            continue
        found = getattr(ours, attribute)
        if attribute == "feature_names_in_":
            assert list(found) == list(expected)
        elif attribute not in DEPENDS_ON_THE_METHOD:
            pairs = zip(found, expected, strict=True) if isinstance(expected, list) else [(found, expected)]
            for one, other in pairs:
                assert np.shape(one) == np.shape(other), attribute
                assert_allclose(one, other, rtol=1e-7, atol=1e-9, err_msg=attribute)
        elif iterative:
            assert np.shape(found) == np.shape(expected), attribute
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-7, atol=1e-9, strict=True)


def shaped(y, targets, rng):
    return y if targets is None else y[:, None] * np.arange(1, targets + 1) + 3 * rng.normal(size=(len(y), targets))


@pytest.mark.parametrize(("name", "parameters"), ANY_TARGETS)
@pytest.mark.parametrize(
    ("targets", "weighted", "intercept"), [(None, 0, True), (1, 1, True), (3, 1, False), (2, 0, True)]
)
def test_same_fit_for_each_shape_of_y(regression, rng, name, parameters, targets, weighted, intercept):
    X, y = regression
    weights = rng.uniform(0.2, 4, len(y)) if weighted else None
    assert_same_fit(name, parameters | {"fit_intercept": intercept}, X, shaped(y, targets, rng), sample_weight=weights)


@pytest.mark.parametrize(("name", "parameters"), ONE_TARGET)
@pytest.mark.parametrize(("weighted", "intercept"), [(False, True), (True, True), (True, False)])
def test_same_grid_and_errors(regression, rng, name, parameters, weighted, intercept):
    X, y = regression
    weights = rng.uniform(0.2, 4, len(y)) if weighted else None
    assert_same_fit(name, parameters | {"fit_intercept": intercept}, X, y, sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("LinearRegression", {}),
        ("Ridge", {}),
        ("RidgeCV", {"alphas": ALPHAS}),
        ("LassoCV", {"alphas": 8, "eps": 0.05}),
        ("ElasticNet", {"alpha": 0.05}),
    ],
)
def test_same_fit_of_a_wide_data_frame(rng, name, parameters):
    X = pd.DataFrame(rng.normal(size=(20, 45))).add_prefix("gene")
    assert_same_fit(name, parameters, X, X.gene3 - X.gene7 + 0.3 * rng.normal(size=20))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Ridge", {"alpha": np.array([50, 0.5, 50])}),
        ("RidgeCV", {"alphas": ALPHAS, "alpha_per_target": True}),
        ("RidgeCV", {"alphas": ALPHAS, "alpha_per_target": True, "scoring": "r2", "store_cv_results": True}),
    ],
)
def test_an_alpha_for_each_target(regression, rng, name, parameters):
    X, y = regression
    assert_same_fit(name, parameters, X, y[:, None] + rng.normal(size=(80, 3)) * [0.1, 8, 50])


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Lars", {}),
        ("Lars", {"n_nonzero_coefs": 3, "fit_intercept": False}),
        ("LassoLars", {"alpha": 0.1}),
        ("LassoLars", {"alpha": 0.01, "max_iter": 2}),
        ("LassoLars", {"alpha": 0.2, "fit_path": False}),
    ],
)
@pytest.mark.parametrize("targets", [None, 1, 2])
def test_same_knots(regression, rng, name, parameters, targets):
    X, y = regression
    assert_same_fit(name, parameters, X, shaped(y, targets, rng))


def test_positive_lars_ends_at_the_positive_lasso(regression):
    """scikit-learn's LassoLars misses this optimum, so its Lasso is the reference."""
    expected = linear_model.Lasso(0.1, positive=True, **TIGHT).fit(*regression)
    assert_allclose(riata.LassoLars(0.1, positive=True).fit(*regression).coef_, expected.coef_, atol=1e-9)


def test_same_jitter(regression):
    assert_same_fit("LassoLars", {"alpha": 0.1, "jitter": 2.0, "random_state": 3}, *regression)


@pytest.mark.parametrize(
    "cv",
    [
        KFold(3, shuffle=True, random_state=0),
        RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0),
        TimeSeriesSplit(3, gap=4),
        LeaveOneOut(),
        [(np.arange(80) < 50, np.arange(80) >= 50)],
        [([*range(30), *range(20)], [-1, -2, -3, -3]), (range(20, 80), range(30))],
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_any_splitter(regression, cv):
    assert_same_fit("LassoCV", {"alphas": 4, "cv": cv}, *regression)


@pytest.mark.parametrize("name", ["LassoCV", "RidgeCV"])
def test_groups_reach_the_splitter(regression, rng, name):
    parameters, groups = {"alphas": [0.01, 0.3, 30], "cv": GroupKFold(3)}, rng.integers(9, size=80)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_same_fit(name, parameters, *regression, groups=groups, sample_weight=1.0 + groups)
        routed = getattr(linear_model, name)(**parameters).fit(*regression, groups=groups)
    assert_allclose(getattr(riata, name)(**parameters).fit(*regression, groups=groups).coef_, routed.coef_, atol=1e-2)


def test_bounded_ridge(regression):
    theirs = linear_model.Ridge(5, positive=True, tol=1e-12).fit(*regression)
    assert_allclose(riata.Ridge(5, positive=True).fit(*regression).coef_, theirs.coef_, atol=1e-4)


def test_one_number_as_the_weight_of_every_row(regression):
    assert_same_fit("Ridge", {"alpha": 20}, *regression, sample_weight=3.0)


@pytest.mark.parametrize("name", sorted({name for name, _ in ANY_TARGETS + ONE_TARGET} | {"Lars", "LassoLars"}))
def test_same_parameters_and_defaults(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (riata, linear_model))
    for parameter in theirs.values():
        assert ours[parameter.name].kind == parameter.kind
        if parameter.name not in ("tol", "max_iter"):
            assert ours[parameter.name].default == parameter.default
