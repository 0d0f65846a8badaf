"""The figures of held-out predictions, against scikit-learn and statsmodels on plain refits."""

import pickle
import re

import numpy as np
import pytest
import riata
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn import metrics

from .outcomes import draw, refits


def out_of_fold(fit, X, y, **keywords):
    folds = refits(fit, X, y, lambdas=fit.lambda_, **keywords)
    order = np.argsort(np.concatenate([test for test, _ in folds]))
    return np.concatenate([model.predict(X[test]) for test, model in folds])[order]


def drawn(figure):
    """The series that are data."""
    return [each for each in figure.data if each.hoverinfo != "skip"]


def figures_in(page):
    return re.findall(r'^<figure class="([a-z0-9-]+)">', page.read_text(), re.MULTILINE)


def check_classes(result, y, p, w):
    columns = {1: p} if p.ndim == 1 else dict(enumerate(p.T))
    figures = result.plot_roc(), result.plot_lift(), result.plot_calibration()
    for (label, score), roc, lift, calibration in zip(columns.items(), *map(drawn, figures), strict=True):
        member = y == label
        false, true, thresholds = metrics.roc_curve(member, score, sample_weight=w, drop_intermediate=False)
        assert_allclose([roc.x, roc.y], [false, true], atol=1e-12)
        assert roc.name == f"{label} (AUC {metrics.auc(false, true):.3f})"
        taken = (score >= thresholds[1:, None]) * w
        expected = np.array([taken.sum(1) / w.sum(), taken @ member / taken.sum(1) / np.average(member, weights=w)])
        assert_allclose([lift.x, lift.y], expected[:, expected[0] >= 0.01])
        middle = (np.sign(score[:, None] - score) + 1) / 2 @ w / w.sum()
        bins = [(10 * middle).astype(int) == k for k in np.unique((10 * middle).astype(int))]
        for found, values in ((calibration.x, score), (calibration.y, member)):
            assert_allclose(found, [np.average(values[rows], weights=w[rows]) for rows in bins], atol=1e-6)
    confusion = metrics.confusion_matrix(y, 1 * (p > 0.5) if p.ndim == 1 else p.argmax(axis=1), sample_weight=w)
    cells = result.plot_confusion().data[0]
    assert_allclose(cells.z, confusion / confusion.sum(axis=1, keepdims=True))
    assert_allclose(np.array(cells.text, dtype=float), confusion, rtol=6e-3)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_a_fit_draws_each_row_as_its_fold_predicts_it(rng, family):
    X, y, w = draw(rng, family)
    fit = riata.cross_validate(X, y, family=family, sample_weight=w, lambdas=[1, 0.02, 0.5], folds=3)
    check_classes(fit, y, out_of_fold(fit, X, y, family=family, sample_weight=w), w)
    assert fit.plot_roc().layout.title.text.endswith("held out")


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_an_evaluation_draws_its_test_set(rng, family, tmp_path):
    fit = riata.cross_validate(*draw(rng, family)[:2], family=family, lambdas=0.02, folds=0)
    X, y, w = draw(rng, family)
    tested = riata.evaluate(fit, X, y, sample_weight=w)
    check_classes(tested, y, fit.predict(X), w)
    fit.report(tmp_path / "page.html", test=tested)
    assert "ROC curve, test set" in (tmp_path / "page.html").read_text()


def test_training_rows_never_stand_in_for_held_out_ones(rng, tmp_path):
    X, y, _ = draw(rng, "binomial")
    fit = riata.cross_validate(X, y, family="binomial", lambdas=0.02, folds=0)
    with pytest.raises(ValueError, match="no rows were held out"):
        fit.plot_roc()
    validated = riata.cross_validate(X, y, family="binomial", lambdas=0.02, folds=3)
    for each in (fit, pickle.loads(pickle.dumps(validated))):
        each.report(tmp_path / "page.html")
        assert "roc" not in figures_in(tmp_path / "page.html")
        assert "The predictions are not drawn" in (tmp_path / "page.html").read_text()


def test_survival_curves_are_kaplan_and_meiers_for_each_third(rng):
    X, time, _ = draw(rng, "cox")
    X += rng.normal(scale=0.1, size=X.shape)
    given = {"family": "cox", "event": (event := rng.binomial(1, 0.7, len(X))), "lambdas": 0.02}
    fit = riata.cross_validate(X, time, folds=3, **given)
    risk = np.empty(len(X))
    for test, model in refits(fit, X, time, **given):
        risk[test] = (X[test] - np.delete(X, test, axis=0).mean(axis=0)) @ model.coef
    for curve, rows in zip(fit.plot_survival().data, np.split(risk.argsort(), 3), strict=True):
        expected = sm.SurvfuncRight(time[rows], event[rows])
        steps = len(expected.surv_times) + 1
        assert_allclose([curve.x[1:steps], curve.y[1:steps]], [expected.surv_times, expected.surv_prob], atol=1e-12)
        assert curve.x[-1] == time[rows].max()
    with pytest.raises(ValueError, match="cox family has no ROC"):
        fit.plot_roc()


def test_exposure_alone_gives_no_lift(rng):
    exposure = rng.uniform(0.1, 10, 200)
    X, y = rng.normal(size=(200, 2)), rng.poisson(exposure)
    splits = [(np.arange(100), np.arange(100, 200))]
    fit = riata.cross_validate(X, y, family="poisson", exposure=exposure, lambdas=100, splits=splits)
    for result in (fit, riata.evaluate(fit, X, y, exposure=exposure)):
        (lift,) = drawn(result.plot_lift())
        assert_allclose([lift.x, lift.y], [[1], [1]])
    (calibration,) = drawn(fit.plot_calibration())
    rate = y[:100].sum() / exposure[:100].sum()
    assert_allclose(calibration.x, rate * np.sort(exposure[100:]).reshape(10, 10).mean(axis=1), rtol=1e-6)


def test_a_long_curve_is_thinned_and_keeps_its_area(rng):
    X = rng.normal(size=(12_000, 1))
    y = 1 * (X[:, 0] + rng.logistic(size=len(X)) > 0)
    fit = riata.cross_validate(X[:100], y[:100], family="binomial", lambdas=0.01, folds=0)
    (roc,) = drawn(riata.evaluate(fit, X, y).plot_roc())
    assert len(roc.x) <= 2002
    assert_allclose(metrics.auc(roc.x, roc.y), metrics.roc_auc_score(y, X[:, 0]), atol=1e-4)


def test_the_path_has_a_line_for_each_class_and_the_curve_has_the_metric(rng):
    X, y, _ = draw(rng, "multinomial")
    fit = riata.cross_validate(X, np.array(list("abc"))[y], family="multinomial", metric="auc", n_lambdas=8, folds=3)
    scaled = fit.path.coefs.toarray().reshape(8, 4, 3) * X.std(axis=0)[:, None]
    expected = {f"x{j} → {'abc'[k]}": scaled[:, j, k] for j, k in zip(*np.nonzero(scaled.any(axis=0)), strict=True)}
    for figure in (fit.plot_traces(), fit.path.plot_traces()):
        lines = {each.name: each.y for each in drawn(figure)}
        assert lines.keys() == expected.keys()
        assert_allclose([lines[name] for name in expected], list(expected.values()))
    figure = fit.plot_validation()
    (held_out,) = drawn(figure)
    assert_allclose(held_out.y, fit.curve.fold_metric.mean(axis=1))
    assert figure.layout.yaxis.title.text == "AUC"
    assert figure.layout.yaxis.range[1] > max(held_out.y)
    assert {each.name: each.x[0] for each in figure.data}["Maximum (chosen)"] == fit.lambda_


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("binomial", ["roc", "confusion", "calibration", "lift"]),
        ("multinomial", ["roc", "confusion", "calibration", "lift"]),
        ("poisson", ["calibration", "lift"]),
        ("gamma", ["calibration", "lift"]),
        ("tweedie", ["calibration", "lift"]),
        ("huber", ["calibration"]),
        ("cox", ["survival"]),
    ],
)
def test_a_report_has_the_figures_that_suit_the_family(rng, tmp_path, family, expected):
    riata.cross_validate(*draw(rng, family)[:2], family=family, n_lambdas=5, folds=3).report(tmp_path / "page.html")
    assert figures_in(tmp_path / "page.html")[: len(expected) + 3] == ["effects", *expected, "validation", "traces"]
