"""What a model of each family predicts and scores, against its formula and other tools."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import riata
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn import metrics

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


@pytest.fixture
def rows(rng):
    frame = pd.DataFrame(rng.normal(size=(150, 2)), columns=["a", "b"])
    frame["years"] = rng.uniform(0.5, 3, 150)
    frame["claims"] = rng.poisson(frame.years * np.exp(frame.a / 2))
    frame["kind"] = np.argmax(frame[["a", "b"]].assign(c=0).to_numpy() + rng.gumbel(size=(150, 3)), axis=1)
    frame["days"] = np.ceil(8 * rng.exponential(np.exp(-frame.a)))
    frame["died"] = rng.random(150) < 0.7
    frame["ward"] = rng.choice(["east", "west"], 150)
    return frame


def fitted(rows, target, family, lambdas=0.0, **roles):
    names = [name for name in roles.values() if isinstance(name, str) and name in rows]
    return riata.path(rows[["a", "b", target, *names]], target, family=family, lambdas=lambdas, **roles).model()


def test_a_multinomial_path_has_a_column_for_each_term_and_class(rows):
    X = rows[["a", "b"]].to_numpy()
    path = riata.path(X, rows.kind, family="multinomial", lambdas=[0.1, 0.01])
    eta = path.intercepts[:, None] + X @ path.coefs.toarray().reshape(2, 2, 3)
    assert path.coefs.nnz == np.count_nonzero(path.coefs.toarray()) < 12
    for held in path, pickle.loads(pickle.dumps(path)):
        for new in X, sparse.csr_array(X), pd.DataFrame(X, columns=["x0", "x1"]):
            assert_allclose(held.predict(new, kind="link"), eta)
            assert_allclose(held.predict(new), softmax(eta, axis=2))
        assert_array_equal(held.predict(X, kind="class"), eta.argmax(axis=2))
    model = riata.Model.from_json(path.model().to_json())
    assert_allclose(model.intercept + X @ model.coef, eta[1])


def test_effects_and_the_summary_name_their_class(rows):
    table = rows[["a", "b"]].assign(y=np.array(["x", "y", "z"])[rows.kind])
    fit = riata.cross_validate(table, "y", family="multinomial", n_lambdas=5, folds=3, metric="error_rate")
    for effect in fit.effects:
        assert effect.coefficient == fit.coef[fit.names.index(effect.term), fit.classes.index(effect.label)]
    facts = fit.to_dict()
    assert [(row["term"], row["class"]) for row in facts["coefficients"]] == [(e.term, e.label) for e in fit.effects]
    assert [row["intercept"] for row in facts["classes"]] == fit.intercept.tolist()
    assert (facts["cv_error_rate"], facts["cv_deviance"]) == (fit.curve.metric.min(), fit.deviance)
    assert not {"cv_mse", "cv_r2", "intercept"} & facts.keys()


@pytest.mark.parametrize(
    "labels",
    [
        [0, 1],
        [-1, 1],
        [False, True],
        ["no", "yes"],
        ["1", "2", "10"],
        [3, 20, 100],
        [0.5, 1.5, 2.5],
        [2**62 + 1, 2**62 + 2, 5],
        pd.to_datetime(["2020-01-01 00:00", "2021-06-01 12:30"]),
        pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
    ],
)
def test_classes_come_back_as_they_were_given(labels):
    table = pd.DataFrame({"x": np.repeat(np.arange(len(labels)), 4), "y": pd.Series(labels).repeat(4).array})
    family = "binomial" if len(labels) == 2 else "multinomial"
    for X, y in (table, "y"), (table[["x"]].to_numpy(), table.y):
        model = pickle.loads(pickle.dumps(riata.path(X, y, family=family, lambdas=0.01).model()))
        assert (model.predict(X, kind="class") == table.y).all()


def test_the_exposure_is_read_from_the_new_rows(rows):
    model = riata.Model.from_json(fitted(rows, "claims", "poisson", exposure="years").to_json())
    X = rows[["a", "b"]]
    expected = sm.GLM(rows.claims, sm.add_constant(X), sm.families.Poisson(), exposure=rows.years).fit().fittedvalues
    assert_allclose(model.predict(rows), expected, rtol=1e-5)
    assert_allclose(model.predict(rows, kind="link"), np.log(expected), atol=1e-5)
    assert_allclose(model.predict(rows.rename(columns={"years": "t"}), exposure="t"), expected, rtol=1e-5)
    assert_allclose(model.predict(X, exposure=rows.years[::-1]), expected, rtol=1e-5)
    assert_allclose(model.predict(X.to_numpy(), exposure=1), expected / rows.years, rtol=1e-5)
    assert not model.predict(X, exposure=0).any()
    found = riata.evaluate(model, rows, "claims")
    assert found.deviance == pytest.approx(metrics.mean_poisson_deviance(rows.claims, expected))
    assert found.mae == pytest.approx(metrics.mean_absolute_error(rows.claims, expected), rel=1e-5)


def test_an_offset_of_least_squares_is_added_back(rows):
    model = fitted(rows, "claims", "gaussian", offset="years")
    expected = rows.years + sm.OLS(rows.claims - rows.years, sm.add_constant(rows[["a", "b"]])).fit().fittedvalues
    assert_allclose(model.predict(rows), expected)
    assert riata.evaluate(model, rows, "claims").r2 == pytest.approx(metrics.r2_score(rows.claims, expected))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, rows: model.predict(rows[["a", "b"]]), "exposure, and the data has no column 'years'"),
        (lambda model, rows: model.predict(np.ones((2, 2))), "needs the rows' exposure"),
        (lambda model, rows: riata.evaluate(model, np.ones((2, 2)), [1, 2]), "needs the rows' exposure"),
        (lambda model, rows: model.predict(rows.assign(years=rows.years.shift(-1))), "'years' is empty in row 150"),
        (lambda model, rows: model.predict(rows, exposure=-1), "0 or more"),
        (lambda model, rows: model.predict(rows, exposure=[1, 2]), "2 values"),
        (lambda model, rows: model.predict(rows, offset=0), "fitted without"),
        (lambda model, rows: model.predict(rows, kind="class"), "this one is poisson"),
        (lambda model, rows: model.predict(rows, kind="odds"), "'mean', 'link', 'class'"),
        (lambda model, rows: model.survival(rows, [1]), "need a cox model"),
        (lambda model, rows: riata.evaluate(model, rows.assign(claims=-1), "claims"), "-1 in row 1"),
    ],
)
def test_mistakes_are_named(rows, call, message):
    with pytest.raises(ValueError, match=message):
        call(fitted(rows, "claims", "poisson", exposure="years"), rows)


def survival_by_loops(training, risk, weights, efron, time):
    """exp(−H) of a row of risk 1."""
    hazard = 0
    for t in np.unique(training.days[training.died & (training.days <= time)]):
        dead = training.died & (training.days == t)
        at_risk, dying = ((weights * risk)[rows].sum() for rows in (training.days >= t, dead))
        hazard += sum(weights[dead].mean() / (at_risk - efron * dying * k / dead.sum()) for k in range(dead.sum()))
    return np.exp(-hazard)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_survival_curves_follow_strata_weights_and_offsets(rows, rng, ties):
    weights, times = pd.Series(rng.integers(4, size=150)), [0, 1, 2.5, 8, 1e6]
    rows.loc[::7, "a"] = np.nan
    model = fitted(
        rows, "days", "cox", 0.01, event="died", strata="ward", offset="years", ties=ties, sample_weight=weights
    )
    risk = np.exp(
        rows[["a", "b"]].fillna((rows.a * weights).sum() / weights[rows.a.notna()].sum()) @ model.coef + rows.years
    )
    assert_allclose(model.predict(rows), risk)
    found = riata.Model.from_json(model.to_json()).survival(rows, times)
    for ward in "east", "west":
        own, used = rows.ward == ward, (rows.ward == ward) & (weights > 0)
        baseline = [survival_by_loops(rows[used], risk[used], weights[used], ties == "efron", t) for t in times]
        assert_allclose(found[own], np.power(baseline, risk[own].to_numpy()[:, None]), rtol=1e-9)
    with pytest.raises(ValueError, match="'north' in row 1, which is none of the model's strata"):
        model.survival(rows.assign(ward="north"), times)


def test_survival_curves_match_statsmodels_however_far_the_terms_lie_from_zero(rows):
    X = rows[["a", "b"]].to_numpy()
    other = sm.PHReg(rows.days, X, rows.died).fit()
    times, hazard_before, _ = other.baseline_cumulative_hazard[0]
    expected = np.exp(-np.outer(np.exp(X @ other.params), hazard_before))
    for shift in 0, 1e4:
        path = riata.path(X + shift, rows.days, family="cox", event=rows.died, ties="breslow", lambdas=0)
        assert_allclose(path.model().survival(X + shift, times - 0.5), expected, atol=1e-5)
    with pytest.raises(ValueError, match="no baseline hazard"):
        pickle.loads(pickle.dumps(path)).model().survival(X, [1])


def test_a_test_set_gets_the_scores_of_its_family(rows, rng):
    weights = rng.integers(3, size=150)
    model = fitted(rows, "kind", "multinomial", 0.01)
    found = pickle.loads(pickle.dumps(riata.evaluate(model, rows, "kind", sample_weight=weights)))
    assert found.deviance == pytest.approx(2 * metrics.log_loss(rows.kind, model.predict(rows), sample_weight=weights))
    assert found.error_rate == pytest.approx(
        np.average(model.predict(rows, kind="class") != rows.kind, weights=weights)
    )
    assert (found.mse, found.r2, found.concordance) == (None, None, None)

    model = fitted(rows, "died", "binomial")
    assert riata.evaluate(model, rows, "died").auc == pytest.approx(
        metrics.roc_auc_score(rows.died, model.predict(rows))
    )

    rows["days"] += rng.random(150)
    model = fitted(rows, "days", "cox", event="died")
    risk, days = model.predict(rows), rows.days.to_numpy()
    comparable = rows.died.to_numpy()[:, None] & (days[:, None] < days)
    found = riata.evaluate(model, rows, "days")
    assert found.concordance == pytest.approx((risk[:, None] > risk)[comparable].mean())
    assert not {"test_mse", "test_r2"} & found.to_dict().keys()


@pytest.mark.parametrize(
    ("target", "family", "roles"),
    [
        ("died", "binomial", {}),
        ("kind", "multinomial", {}),
        ("claims", "poisson", {"exposure": "years"}),
        ("days", "cox", {"event": "died"}),
    ],
)
def test_only_a_far_cell_is_noticed_where_predictions_have_no_range(rows, target, family, roles):
    model = fitted(rows, target, family, 0.001, **roles)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.predict(rows.assign(years=1e4))
    with pytest.warns(riata.Notice, match="Row 1 lies outside because its 'a' is 500"):
        model.predict(rows.assign(a=500))


@pytest.mark.parametrize(
    ("family", "change", "message"),
    [
        ("multinomial", {"intercept": [0, 0]}, "must hold 2 numbers"),
        ("multinomial", {"intercept": 0}, "'intercept' cannot be"),
        ("multinomial", {"classes": {"name": "y", "kind": "text", "levels": ["a"], "missing_level": False}}, "1 label"),
        ("tweedie", {"power": 2}, "'power' is 2"),
        ("cox", {"ties": "exact"}, "no rule for ties"),
        ("cox", {"baseline": []}, "baseline hazard for each"),
        ("cox", {"baseline": [{"times": [2, 1], "log_cumulative_hazard": [0, 1]}]}, "must not fall"),
    ],
)
def test_a_damaged_file_is_refused(rows, family, change, message):
    saved = json.loads(fitted(rows, "days" if family == "cox" else "kind", family, 0.01).to_json())
    with pytest.raises(ValueError, match=message):
        riata.Model.from_json(json.dumps(saved | change))
