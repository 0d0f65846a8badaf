"""Confidence and prediction intervals, against statsmodels."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import riata
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal


def saved_ols(X, y, **keywords):
    return riata.Model.from_json(riata.path(X, y, lambdas=0, **keywords).model().to_json())


@pytest.mark.parametrize("kind", ["confidence", "prediction"])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_saved_weighted_model(regression, rng, store, kind, intercept):
    X, y = regression
    weights = rng.uniform(0.2, 3, len(y))
    model = saved_ols(X[:60], y[:60], sample_weight=weights[:60], fit_intercept=intercept)
    found = model.predict(store(X[60:]), interval=kind, confidence=0.8, sample_weight=weights[60:])
    exog = sm.add_constant(X) if intercept else X
    expected = sm.WLS(y[:60], exog[:60], weights[:60]).fit().get_prediction(exog[60:], weights=weights[60:])
    bounds = expected.conf_int(obs=kind == "prediction", alpha=0.2)
    assert_allclose(np.transpose(found), np.c_[expected.predicted_mean, bounds], rtol=1e-8)


def test_a_pickled_estimator(regression):
    X, y = regression
    estimator = pickle.loads(pickle.dumps(riata.LinearRegression().fit(X, y)))
    expected = sm.OLS(y, sm.add_constant(X)).fit().get_prediction().conf_int(obs=True)
    assert_allclose(np.transpose(estimator.predict(X, interval="prediction")[1:]), expected, rtol=1e-8)


def test_a_table_with_a_log_target_and_an_unseen_level(rng):
    frame = pd.DataFrame({"x": rng.normal(size=50), "kind": rng.choice(list("abc"), 50), "y": rng.lognormal(size=50)})
    model = riata.cross_validate(frame, "y", lambdas=0, log_target=True, squares=True)
    expected = smf.ols("np.log(y) ~ x + I(x**2) + kind", frame).fit().get_prediction().conf_int(obs=True)
    frame.loc[4, "kind"], expected[4] = "d", np.nan
    with pytest.warns(riata.Notice) as notices:
        found = model.predict(frame, interval="prediction")
    assert any("no interval for 1 row" in str(notice.message) for notice in notices)
    assert_allclose(np.c_[found.lower, found.upper], np.exp(expected), rtol=1e-8)


def test_a_row_that_breaks_a_dependence_has_no_interval(regression):
    X, y = regression
    wider = np.c_[X, X[:, 0] + X[:, 1]]
    model = saved_ols(wider, y)
    wider[0, -1] += 0.01
    with pytest.warns(riata.Notice, match="no interval"):
        found = model.predict(wider, interval="confidence")
    assert_array_equal(np.flatnonzero(np.isnan(found.lower)), [0])
    assert_allclose(found.lower[1:], saved_ols(X, y).predict(X, interval="confidence").lower[1:], rtol=1e-8)


@pytest.mark.parametrize(
    ("rows", "keywords", "message"),
    [(80, {"lambdas": 0.1}, "need an OLS model"), (80, {"lower": 0}, "no bounds"), (7, {}, "no intervals")],
)
def test_models_without_intervals(regression, rows, keywords, message):
    X, y = regression
    model = riata.path(X[:rows], y[:rows], **{"lambdas": 0} | keywords).model()
    with pytest.raises(ValueError, match=message):
        model.predict(X, interval="prediction")


def test_filled_cells_are_no_evidence(rng):
    frame = pd.DataFrame({"x": rng.normal(size=80), "kind": rng.choice(list("abc"), 80)})
    frame["y"] = 3 * frame.x + rng.normal(size=80)
    frame.loc[:19, "x"], frame.loc[:1, "kind"] = np.nan, "d"
    expected = smf.ols("y ~ x + kind", frame[20:]).fit().get_prediction().conf_int(obs=True)
    with pytest.warns(riata.Notice):
        model = saved_ols(frame, "y")
    frame.loc[0, "x"] = 0  # Its level has no complete row.
    with pytest.warns(riata.Notice) as notices:
        found = model.predict(frame, interval="prediction")
    assert any("no interval for 20 rows" in str(notice.message) for notice in notices)
    assert_allclose(np.c_[found.lower, found.upper][20:], expected, rtol=1e-8)


@pytest.mark.filterwarnings("ignore::riata.Notice")
def test_a_model_of_the_first_format_keeps_its_interval_for_a_missing_number(rng, tmp_path):
    frame = pd.DataFrame(rng.normal(size=(30, 2)), columns=["x", "y"])
    saved_ols(frame, "y").save(file := tmp_path / "model.json")
    document = json.loads(file.read_text()) | {"format_version": 1}
    del document["columns"][0]["range"]
    file.write_text(json.dumps(document))
    found = riata.Model.load(file).predict(pd.DataFrame({"x": [np.nan, frame.x.mean()]}), interval="prediction")
    assert_allclose(found.upper[0], found.upper[1], equal_nan=False)


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
def test_the_mean_of_a_glm(rng, family):
    X, offset = rng.normal([0, 3], size=(150, 2)), rng.normal(size=150) / 3
    mean = np.exp(X[:, 0] / 2 + offset)
    y, reference = {
        "binomial": (rng.binomial(1, mean / (1 + mean)), sm.families.Binomial()),
        "poisson": (rng.poisson(mean), sm.families.Poisson()),
        "gamma": (rng.gamma(2, mean / 2), sm.families.Gamma(sm.families.links.Log())),
    }[family]
    fit = sm.GLM(y, sm.add_constant(X), reference, offset=offset).fit(tol=1e-13, use_t=family == "gamma")
    model = saved_ols(X, y, family=family, offset=offset)
    found = model.predict(X, interval="confidence", offset=offset)
    expected = fit.get_prediction(sm.add_constant(X), offset=offset).conf_int()
    assert_allclose(np.c_[found.lower, found.upper], expected, rtol=1e-5)
    with pytest.raises(ValueError, match="no prediction intervals"):
        model.predict(X, interval="prediction", offset=offset)
