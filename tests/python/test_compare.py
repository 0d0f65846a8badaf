"""`compare`, against nested cross-validation done by hand on copies of the rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal

from .outcomes import draw

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

FAMILIES = {"ols": {"lambdas": 0}, "ridge": {"l1_ratio": 0}, "lasso": {}, "enet": {"l1_ratio": [0.1, 0.5, 0.9]}}
GRID = {"n_lambdas": 12}


def outer_splits(X, y, **keywords):
    return riata.cross_validate(X, y, lambdas=1, **keywords).splits


def check_fold(scores, fold, fit, X, y, weights=None):
    error = np.average((y - fit.predict(X)) ** 2, weights=weights)
    assert_allclose([scores.fold_mse[fold], scores.fold_lambda[fold]], [error, fit.lambda_], rtol=1e-6)
    assert_allclose(scores.fold_r2[fold], 1 - error / np.cov(y, aweights=weights, bias=True), rtol=1e-6)
    assert scores.fold_nonzeros[fold] == np.count_nonzero(fit.coef)


@pytest.mark.parametrize("columns", [6, 150])
def test_the_other_outer_folds_are_the_inner_ones(rng, columns):
    X = rng.normal(size=(50, columns))
    y, weights = X[:, 0] + X[:, 1] + rng.normal(size=50), rng.uniform(0.5, 2, 50)
    found = riata.compare(X, y, folds=5, sample_weight=weights, **GRID)
    splits = outer_splits(X, y, folds=5)
    for name, family in FAMILIES.items():
        used = np.zeros(columns)
        for fold, (train, test) in enumerate(splits):
            inner = [(~np.isin(train, rows), np.isin(train, rows)) for _, rows in splits if rows is not test]
            fit = riata.cross_validate(X[train], y[train], sample_weight=weights[train], splits=inner, **GRID, **family)
            check_fold(found[name], fold, fit, X[test], y[test], weights[test])
            used += fit.coef != 0
        assert_allclose(found[name].selected, used / 5)
        whole = riata.cross_validate(X, y, folds=5, sample_weight=weights, **GRID, **family)
        assert_allclose(found[name].model.coef, whole.coef, atol=1e-7)
    assert found.best is min(found.models.values(), key=lambda scores: scores.fold_mse.mean())


@pytest.mark.parametrize("role", ["time", "groups", "splits"])
def test_other_schemes_deal_their_own_inner_folds(regression, rng, role):
    X, y = regression
    frame = pd.DataFrame(X).add_prefix("x").mask(rng.random(X.shape) < 0.05).assign(y=y, label=np.arange(80) // 2)
    inner = {"drop": "label"} if role == "splits" else {role: "label"}
    outer = {"splits": [(np.arange(50), np.arange(50, 80))]} if role == "splits" else {"folds": 3}
    found = riata.compare(frame, "y", select="1se", **inner, **outer, **GRID)
    for fold, (train, test) in enumerate(outer_splits(frame, "y", **inner, **outer)):
        for name, family in FAMILIES.items():
            fit = riata.cross_validate(frame.iloc[train], "y", select="1se", **inner, **GRID, **family)
            check_fold(found[name], fold, fit, frame.iloc[test], y[test])


def test_held_out_rows_cannot_change_their_folds_choice(regression):
    X, y = regression
    before = riata.compare(X, y, **GRID)
    test = outer_splits(X, y)[2][1]
    X[test], y[test] = 1e3 * X[test], -1e4 * y[test]
    after = riata.compare(X, y, **GRID)
    for name in FAMILIES:
        assert_allclose(after[name].fold_lambda[2], before[name].fold_lambda[2], rtol=1e-12)


def test_the_lassos_arbitrary_choice_among_twins_shows(rng):
    x = rng.normal(size=100)
    frame = pd.DataFrame({"a": x + 1e-3 * rng.normal(size=100), "b": x + 1e-3 * rng.normal(size=100)})
    frame["kind"] = rng.choice(list("uvw"), 100)
    found = riata.compare(frame, x + 3 * (frame.kind == "u").to_numpy() + rng.normal(size=100), **GRID)
    assert found.columns == ["a", "b", "kind"]
    assert_array_equal(found["enet"].selected, 1)
    assert found["lasso"].selected[:2].sum() < 1.5
    assert found["lasso"].selected[2] == 1
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


def test_too_few_groups_to_tune(regression):
    with pytest.raises(ValueError, match="training rows of fold 1"):
        riata.compare(*regression, groups=np.arange(80) % 2)


@pytest.mark.parametrize(
    ("family", "metric"),
    [
        ("binomial", "auc"),
        ("multinomial", "deviance"),
        ("poisson", "mae"),
        ("gamma", "deviance"),
        ("tweedie", "mse"),
        ("huber", "deviance"),
        ("cox", "deviance"),
    ],
)
def test_every_family_is_tuned_and_ranked_by_the_metric(rng, tmp_path, family, metric):
    X, y, _ = draw(rng, family)
    given = {"family": family, "metric": metric, "lambdas": [0.2, 0.02]}
    found = riata.compare(X, y, folds=5, l1_ratio=0.5, **given)
    splits = outer_splits(X, y, folds=5, family=family)
    train = splits[0][0]
    inner = [(~np.isin(train, rows), np.isin(train, rows)) for _, rows in splits[1:]]
    for name, own in {"ols": {"lambdas": 0}, "ridge": {"l1_ratio": 0}, "lasso": {}}.items():
        tuned = riata.cross_validate(X[train], y[train], splits=inner, **given | own)
        scored = riata.cross_validate(X, y, splits=splits[:1], **given | own | {"lambdas": tuned.lambda_})
        assert_allclose(found[name].fold_metric[0], scored.curve.metric[0], rtol=1e-5)
    best = (max if metric == "auc" else min)(scores.fold_metric.mean() for scores in found.models.values())
    assert found.best.metric == pytest.approx(best)
    assert [model[metric] for model in found.to_dict()["models"]] == [each.metric for each in found.models.values()]
    found.report(tmp_path / "page.html")
    assert_array_equal(found.plot_metric().data[2].y, found["lasso"].fold_metric)


@pytest.mark.parametrize(("columns", "reason"), [(2, "the rows are separated"), (40, "training rows for 40 terms")])
def test_a_model_without_an_estimate_is_left_out(rng, columns, reason):
    X = rng.normal(size=(40, columns))
    with pytest.warns(riata.Notice, match=reason):
        found = riata.compare(X, X[:, 0] > 0, family="binomial", folds=5, lambdas=[0.2, 0.05], l1_ratio=0.5)
    assert list(found.models) == ["ridge", "lasso", "enet"]
    assert found.converged
    assert found.to_dict()["selection"][0] == {"column": "x0", "lasso": 1, "elastic_net": 1}
