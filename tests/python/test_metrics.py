"""Held-out scores of every family, against scikit-learn's metrics of plain refits."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn import metrics

from .outcomes import draw, refits

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

LAMBDAS = [0.1, 0.02]


def huber_deviance(y, mean, w, threshold):
    return 2 * np.average(special.huber(threshold, y - mean), weights=w)


def auc(y, p, w):
    return metrics.roc_auc_score(y, p, sample_weight=w, multi_class="ovr", average="weighted")


def members(y, p):
    return y if p.ndim == 1 else np.eye(p.shape[1])[y]


SCORERS = {
    "mse": lambda y, p, w: np.sum(np.average((members(y, p) - p) ** 2, weights=w, axis=0)),
    "mae": lambda y, p, w: np.sum(np.average(np.abs(members(y, p) - p), weights=w, axis=0)),
    "auc": auc,
    "error_rate": lambda y, p, w: metrics.zero_one_loss(y, p > 0.5 if p.ndim == 1 else p.argmax(1), sample_weight=w),
}
POWERS = {"gaussian": 0, "poisson": 1, "tweedie": 1.5, "gamma": 2}


def deviance(family, y, p, w):
    if family in POWERS:
        return metrics.mean_tweedie_deviance(y, p, sample_weight=w, power=POWERS[family])
    return 2 * metrics.log_loss(y, p, sample_weight=w)


@pytest.mark.parametrize(
    ("family", "metric"),
    [(family, metric) for family in ("binomial", "multinomial") for metric in SCORERS]
    + [(family, metric) for family in POWERS for metric in ("mse", "mae")],
)
def test_each_fold_scores_as_a_plain_refit(rng, family, metric):
    X, y, w = draw(rng, family)
    fit = riata.cross_validate(X, y, family=family, sample_weight=w, metric=metric, lambdas=LAMBDAS, folds=3)
    for k, lambda_ in enumerate(LAMBDAS):
        for f, (test, model) in enumerate(refits(fit, X, y, family=family, sample_weight=w, lambdas=lambda_)):
            rows = y[test], model.predict(X[test]), w[test]
            assert_allclose(fit.curve.fold_metric[k, f], SCORERS[metric](*rows), rtol=1e-5)
            assert_allclose(fit.curve.fold_mse[k, f], SCORERS["mse"](*rows), rtol=1e-5)
            assert_allclose(fit.curve.fold_deviance[k, f], deviance(family, *rows), rtol=1e-5)


def test_huber_scores_each_fold_by_its_own_threshold(rng):
    X, y, w = draw(rng, "huber")
    fit = riata.cross_validate(X, y, family="huber", sample_weight=w, lambdas=0.05, folds=3)
    for f, (test, model) in enumerate(refits(fit, X, y, family="huber", sample_weight=w, lambdas=0.05)):
        expected = huber_deviance(y[test], model.predict(X[test]), w[test], model.to_dict()["huber_threshold"])
        assert_allclose(fit.curve.fold_deviance[0, f], expected, rtol=1e-5)


def harrell(time, event, strata, w, risk):
    outlives = (time[None] > time[:, None]) | ((time[None] == time[:, None]) & (event[None] == 0))
    pairs = (w * event)[:, None] * w * outlives * (strata[:, None] == strata)
    return (pairs * (1 + np.sign(risk[:, None] - risk)) / 2).sum() / pairs.sum()


def breslow_deviance(time, event, strata, w, eta):
    same = strata[:, None] == strata
    at_risk = (same & (time[None] >= time[:, None])) @ (w * np.exp(eta))
    tied = (same & (time[None] == time[:, None])) @ (w * event)
    return 2 * np.sum((w * (np.log(at_risk) - eta - special.xlogy(event, tied)))[event == 1])


@pytest.mark.parametrize("scheme", ["stratified", "time"])
def test_cox_has_harrells_concordance_and_the_deviance_that_the_fold_adds(rng, scheme):
    X, time, w = draw(rng, "cox")
    event, strata = rng.binomial(1, 0.7, len(X)), rng.integers(2, size=len(X))
    given = {"family": "cox", "ties": "breslow", "event": event, "strata": strata, "sample_weight": w, "lambdas": 0.02}
    fit = riata.cross_validate(X, time, metric="concordance", folds=3, scheme=scheme, **given)
    for f, (test, model) in enumerate(refits(fit, X, time, **given)):
        columns, train = np.array([time, event, strata, w, X @ model.coef]), fit.splits[f][0]
        assert_allclose(fit.curve.fold_metric[0, f], harrell(*columns[:, test]), rtol=1e-10)
        added = breslow_deviance(*columns[:, np.r_[train, test]]) - breslow_deviance(*columns[:, train])
        assert_allclose(fit.curve.fold_deviance[0, f], added / w[test].sum(), rtol=1e-5)


@pytest.mark.parametrize(("metric", "sign"), [("auc", -1), ("error_rate", 1)])
def test_the_metric_chooses_lambda_and_the_mix(rng, metric, sign):
    X, y, _ = draw(rng, "binomial")
    fit = riata.cross_validate(X, y, family="binomial", metric=metric, l1_ratio=[0.3, 1], n_lambdas=15, folds=4)
    losses = np.round(sign * fit.curve.fold_metric.mean(axis=1), 10)
    assert losses.min() == min(np.round(sign * curve.metric, 10).min() for curve in fit.curves)
    assert fit.lambda_min == fit.curve.lambdas[losses.argmin()]
    spread = stats.sem(fit.curve.fold_metric, axis=1)
    assert_allclose(fit.curve.standard_error, spread, atol=1e-12)
    assert fit.lambda_1se == fit.curve.lambdas[losses <= losses.min() + spread[losses.argmin()]].max()
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()


@pytest.mark.parametrize(("family", "metric"), [("gaussian", "auc"), ("binomial", "concordance"), ("cox", "mae")])
def test_a_metric_must_suit_the_family(rng, family, metric):
    X, y, _ = draw(rng, family)
    for job in (riata.cross_validate, riata.compare):
        with pytest.raises(ValueError, match=f"{metric}.* does not suit the {family} family"):
            job(X, y, family=family, metric=metric)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox"])
def test_each_class_is_spread_evenly_over_the_folds(rng, family):
    X, y, _ = draw(rng, family)
    labels = rng.binomial(1, 0.15, len(y)) if family == "cox" else y
    given = {"family": family, "lambdas": 0.1, "folds": 7} | ({"event": labels} if family == "cox" else {})
    for scheme, even in (({}, True), ({"scheme": "shuffled"}, False)):
        splits = riata.cross_validate(X, y, repeats=2, **scheme, **given).splits
        counts = np.array([np.bincount(labels[test], minlength=labels.max() + 1) for _, test in splits])
        assert (np.ptp(counts, axis=0).max() <= 1) == even
        assert_array_equal(np.bincount(np.concatenate([test for _, test in splits])), 2)
        assert set(splits[0][1]) != set(splits[7][1])


def test_leaving_out_each_row_still_does_and_has_no_auc(rng):
    X, y, _ = draw(rng, "binomial", rows=20)
    given = {"family": "binomial", "lambdas": 0.1, "folds": 20}
    assert sorted(test[0] for _, test in riata.cross_validate(X, y, **given).splits) == list(range(20))
    with pytest.raises(ValueError, match="no fold has a value of the AUC"):
        riata.cross_validate(X, y, metric="auc", **given)


def test_folds_without_an_auc_are_left_out_of_the_curve(rng):
    X = rng.normal(size=(60, 2))
    fit = riata.cross_validate(X, 1 * (np.arange(60) < 3), family="binomial", metric="auc", lambdas=LAMBDAS, folds=5)
    assert_array_equal(np.isnan(fit.curve.fold_metric).sum(axis=1), 2)
    assert_allclose(fit.curve.metric, np.nanmean(fit.curve.fold_metric, axis=1))
    assert_allclose(fit.curve.standard_error, stats.sem(fit.curve.fold_metric, axis=1, nan_policy="omit"), atol=1e-12)
    assert [note.facts for note in fit.notices if note.code == "unscored_folds"] == [{"count": 2, "folds": 5}]


def test_a_class_of_one_row_is_not_scored_by_the_fold_that_never_saw_it(rng):
    X, y, _ = draw(rng, "multinomial")
    y[0] = 3
    fit = riata.cross_validate(X, y, family="multinomial", lambdas=0.05, folds=3)
    assert fit.converged
    for f, (test, model) in enumerate(refits(fit, X, y, family="multinomial", lambdas=0.05)):
        if 0 in test:
            expected = 2 * metrics.log_loss(y[test[1:]], model.predict(X[test[1:]]))
            assert_allclose(fit.curve.fold_deviance[0, f], expected, rtol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_one_positive_row_breaks_no_fold(rng, family):
    X, y = rng.normal(size=(40, 2)), 1 * (np.arange(40) == 7)
    fit = riata.cross_validate(X, y, family=family, lambdas=LAMBDAS, folds=5)
    assert fit.converged
    assert_array_equal(np.isnan(fit.curve.fold_deviance[0]), [7 in test for _, test in fit.splits])
    assert np.isfinite(riata.compare(X, y, family=family, folds=5, lambdas=LAMBDAS, l1_ratio=0.5).best.metric)


def test_a_level_that_a_fold_never_saw_gets_the_average_effect_on_each_class(rng):
    X, y, _ = draw(rng, "multinomial")
    shops = np.array(["a", "b", "c"])[np.where(rng.random(len(y)) < 0.6, y, 0)]
    frame = pd.DataFrame({"x": X[:, 0], "shop": np.r_[["new"] * 5, shops[5:]], "y": y})
    given = {"family": "multinomial", "lambdas": 0.01}
    fit = riata.cross_validate(frame, "y", splits=[(np.arange(30, len(y)), np.arange(30))], **given)
    model = riata.cross_validate(frame[30:], "y", folds=0, **given)
    assert_allclose(fit.deviance, 2 * metrics.log_loss(y[:30], model.predict(frame[:30])), rtol=1e-5)


def test_a_fold_that_is_separated_is_named():
    x = np.linspace(-1, 1, 30)[:, None]
    y = 1 * ((x[:, 0] > 0) | (np.arange(30) == 4))
    with pytest.warns(UserWarning, match="separated"):
        fit = riata.cross_validate(x, y, family="binomial", lambdas=0, folds=3)
    assert fit.path.converged
    assert not fit.converged
    named = [note.facts["folds"] for note in fit.notices if note.code == "unconverged_folds"]
    assert named == [[str(f + 1) for f, (_, test) in enumerate(fit.splits) if 4 in test]]


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson", "gamma", "cox"])
def test_aic_and_bic_without_a_penalty_are_those_of_statsmodels(rng, family):
    X, y, _ = draw(rng, family)
    ones, n, given = sm.add_constant(X), len(y), {}
    if family == "cox":
        given = {"event": rng.binomial(1, 0.7, n), "strata": rng.integers(2, size=n)}
        found = sm.PHReg(y, X, status=given["event"], strata=given["strata"], ties="efron").fit()
        likelihood, n = found.llf, given["event"].sum()
    elif family == "gamma":
        found = sm.GLM(y, ones, sm.families.Gamma(sm.families.links.Log())).fit(tol=1e-12)
        shape = n / found.deviance
        likelihood = stats.gamma.logpdf(y, shape, scale=found.mu / shape).sum()
    elif family == "binomial":
        given = {"sample_weight": (trials := rng.integers(1, 6, n))}
        y = rng.binomial(trials, 0.2 + 0.5 * y) / trials
        found = sm.GLM(np.c_[y * trials, (1 - y) * trials], ones, sm.families.Binomial()).fit()
        likelihood = found.llf
    else:
        found = (sm.MNLogit if family == "multinomial" else sm.Poisson)(y, ones).fit(disp=0)
        likelihood = found.llf
    df = found.params.size
    criteria = riata.path(np.c_[X, X[:, 0]], y, family=family, lambdas=0, **given).criteria
    assert_allclose(np.ravel(criteria), [df, 2 * df - 2 * likelihood, np.log(n) * df - 2 * likelihood], rtol=1e-7)


def test_degrees_of_freedom_are_the_trace_of_the_weighted_hat_matrix(rng):
    X, y, w = draw(rng, "poisson")
    for mix in (0, 0.5, 1):
        path = riata.path(X, y, family="poisson", sample_weight=w, lambdas=0.2, l1_ratio=mix, standardize=False)
        used = sm.add_constant(X[:, path.model().coef != 0])
        hessian = used.T * (w * path.model().predict(X)) @ used / w.sum()
        ridge = np.diag([0] + [0.2 * (1 - mix)] * (len(hessian) - 1))
        assert_allclose(path.criteria.degrees_of_freedom, np.trace(np.linalg.solve(hessian + ridge, hessian)))


def test_bic_chooses_where_there_is_a_likelihood(rng):
    X, y, _ = draw(rng, "poisson")
    fit = riata.cross_validate(X, y, family="poisson", criterion="bic", n_lambdas=10)
    assert fit.lambda_ == fit.path.lambdas[fit.path.criteria.bic.argmin()]
    with pytest.raises(ValueError, match="which the tweedie family lacks"):
        riata.cross_validate(X, y, family="tweedie", criterion="aic")
