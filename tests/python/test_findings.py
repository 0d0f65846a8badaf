"""Each planted flaw is found, and clean data raises no alarm."""

import numpy as np
import pandas as pd
import pytest
import riata


def kinds(found):
    return [finding.kind for finding in found.findings]


@pytest.fixture
def clean(rng):
    X = rng.normal(size=(500, 4))
    return X, X @ [1, 2, 0, -1], rng.normal(size=500)


@pytest.mark.parametrize(("rows", "columns"), [(25, 3), (100, 10), (3000, 5)])
def test_clean_data_rarely_raises_an_alarm(rng, rows, columns):
    alarms = 0
    for _ in range(100):
        X = rng.normal(size=(rows, columns))
        alarms += bool(riata.diagnose(X, X.sum(axis=1) + rng.normal(size=rows)).findings)
    assert alarms <= 4


def test_slight_flaws_in_many_rows_are_not_findings(rng):
    X = rng.normal(size=(300_000, 2))
    found = riata.diagnose(X, X[:, 0] + 0.02 * X[:, 0] ** 2 + rng.normal(size=len(X)) * (1 + 0.02 * X[:, 0]))
    assert max(found.reset.p_value, found.breusch_pagan.p_value) < 1e-6
    assert not found.findings


def test_many_outliers_make_one_short_finding(rng):
    X = rng.normal(size=(300_000, 2))
    found = riata.diagnose(X, X[:, 0] + rng.standard_t(5, len(X)))
    assert kinds(found) == ["outliers", "not_normal"]
    assert f"({np.abs(found.residuals).argmax()}, " in found.findings[0].problem
    assert len(repr(found)) < 4000


def test_growing_variance_calls_for_hc3_until_it_is_used(clean):
    X, mean, noise = clean
    y = mean + noise * (8 + mean) / 4
    finding = riata.diagnose(X, y).findings[0]
    assert "grows with the fit" in finding.problem
    assert "HC3" in finding.remedy
    assert "log" not in finding.remedy  # The target has negative values.
    assert {each.severity for each in riata.diagnose(X, y, covariance="HC3").findings} == {"note"}
    assert not riata.diagnose(X, y, sample_weight=(8 + mean) ** -2).findings


@pytest.mark.parametrize(
    ("remedy", "target"),
    [
        ("log_target", lambda X, mean, noise: np.exp((mean + noise) / 4)),
        ("squares", lambda X, mean, noise: mean + X[:, 1] ** 2 + noise),
        ("interactions", lambda X, mean, noise: mean + 2 * X[:, 0] * X[:, 1] + noise),
    ],
)
def test_the_remedy_that_is_named_cures_curvature(clean, remedy, target):
    X, y = clean[0], target(*clean)
    assert f"{remedy}=True" in next(each.remedy for each in riata.diagnose(X, y).findings if each.kind == "curvature")
    assert not riata.diagnose(X, y, **{remedy: True}).findings


def test_a_slip_of_the_keyboard_comes_first_with_its_row(clean):
    X, mean, noise = clean
    frame = pd.DataFrame(X, columns=list("abcd")).assign(y=mean + noise)
    frame.loc[5, "y"], frame.loc[40, "b"] = np.nan, 100
    first = riata.diagnose(frame, "y").findings[0]
    assert (first.kind, first.severity) == ("influential_rows", "serious")
    assert "row 40," in first.problem


def test_autocorrelation_but_not_a_file_sorted_by_its_target(clean):
    X, mean, noise = clean
    assert kinds(riata.diagnose(X, mean + np.convolve(noise, np.ones(4), "same"))) == ["autocorrelation"]
    y = mean + 3 * noise
    found = riata.diagnose(X[np.argsort(y)], np.sort(y))
    assert found.durbin_watson < 1.2
    assert not found.findings


def test_collinear_columns_are_named(clean, rng):
    X, mean, noise = clean
    (finding,) = riata.diagnose(np.c_[X, X[:, 1] + 0.1 * rng.normal(size=len(X))], mean + noise).findings
    assert finding.kind == "collinearity"
    assert [f"'x{j}'" in finding.problem for j in range(5)] == [False, True, False, False, True]


def test_a_model_that_has_gone_stale(clean):
    X, mean, noise = clean
    model = riata.cross_validate(X, mean + noise)
    assert not riata.diagnose(X, mean + noise, model=model).findings
    assert "too low by 2" in riata.diagnose(X, mean + noise + 2.01, model=model).findings[0].problem
