"""`riata diagnose`, `riata compare` and the intervals of `riata predict`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file

FORMULA = "y ~ x + C(kind, Treatment('a'))"


@pytest.fixture
def frame(tmp_path):
    """Also saved as data.csv. Its third row has no target."""
    rng = np.random.default_rng(3)
    kinds = rng.choice(["a", "b", '=c,"d"'], 90, p=[0.6, 0.2, 0.2])
    frame = pd.DataFrame({"x": rng.normal(size=90), "kind": kinds, "w": rng.uniform(1, 2, 90), "g": np.arange(90) % 30})
    frame["y"] = 2 * frame.x + (frame.kind == "b") + rng.normal(size=90)
    frame.loc[2, "y"] = np.nan
    frame.to_csv(tmp_path / "data.csv", index=False)
    return frame


def by(key, rows):
    return {row[key]: row for row in rows}


def test_cox_with_strata(riata, frame, tmp_path):
    frame = frame.dropna().assign(y=lambda rows: np.ceil(np.exp(rows.y / 2)), died=lambda rows: rows.g % 4 > 0)
    frame[["x", "kind", "died", "y"]].to_csv(tmp_path / "data.csv", index=False)
    flags = ["--target=y", "--family=cox", "--event=died", "--strata=kind", "--ties=breslow"]
    found = json.loads(riata("diagnose", "data.csv", *flags, "--json").stdout)
    expected = smf.phreg("y ~ x", frame, status=frame.died.to_numpy(), strata=frame.kind.to_numpy()).fit()
    (x,) = found["coefficients"]
    assert_allclose([x["ratio"], x["std_error"]], [np.exp(expected.params[0]), expected.bse[0]], 1e-6)
    assert [test["test"] for test in found["tests"]] == ["likelihood_ratio", "wald", "proportional_hazards"]


@pytest.mark.usefixtures("frame")
def test_text_labels_are_classes(riata, tmp_path):
    flags = ["--target=kind", "--drop=y,g", "--reference-class=a", "--rows=rows.csv", "--dfbetas", "--json"]
    found = json.loads(riata("diagnose", "data.csv", *flags).stdout)
    assert (found["family"], found["reference_class"]) == ("multinomial", "a")
    assert [row["class"] for row in found["coefficients"]] == ['=c,"d"', "b"] * 3
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert_allclose((rows.deviance_residual**2).sum(), found["deviance"])
    assert "dfbetas:b:x" in rows


def test_weighted_and_clustered(riata, frame):
    found = json.loads(riata("diagnose", "data.csv", "--target=y", "--weights=w", "--groups=g", "--json").stdout)
    used = frame.dropna()
    expected = smf.wls(FORMULA, used, weights=used.w).fit(cov_type="cluster", cov_kwds={"groups": used.g}, use_t=True)
    terms = by("term", found["coefficients"])
    assert_allclose([terms[name]["p_value"] for name in ("(intercept)", "x")], expected.pvalues.iloc[[0, -1]], 1e-8)
    assert terms["kind=a"]["p_value"] is None
    assert_allclose(found["text_columns"][0]["p_value"], expected.wald_test_terms(scalar=True).pvalues[1], 1e-8)
    assert (found["rows"], found["rows_without_target"], found["covariance"]) == (89, 1, "clustered")


def test_rows_file(riata, frame, tmp_path):
    shown = riata("diagnose", "data.csv", "--target=y", "--drop=w,g", "--rows=rows.csv", "--dfbetas").stdout
    assert shown.index("Findings") < shown.index("F(2) =") < shown.index("reference level")
    rows, influence = pd.read_csv(tmp_path / "rows.csv"), smf.ols(FORMULA, frame).fit().get_influence()
    assert list(rows.row[:3]) == [1, 2, 4]
    assert_allclose(rows.cooks_distance, influence.cooks_distance[0], 1e-8)
    assert_allclose(rows[["dfbetas:(intercept)", 'dfbetas:kind==c,"d"']], influence.dfbetas[:, :2], 1e-8)


@pytest.mark.parametrize("model", ["ols", "ridge", "lasso"])
def test_a_saved_model(riata, frame, tmp_path, model):
    riata("fit", "data.csv", "--target=y", "--drop=w", "--categorical=g", "--model", model, "--output=model.json")
    found = json.loads(riata("diagnose", "data.csv", "--from=model.json", "--rows=rows.csv", "--json").stdout)
    predictions = pd.read_csv(io.StringIO(riata("predict", "model.json", "data.csv").stdout)).prediction
    assert_allclose(pd.read_csv(tmp_path / "rows.csv").residual, (frame.y - predictions).dropna(), atol=1e-10)
    assert ("p_value" in found["coefficients"][0]) == (model == "ols")


def test_svmlight(riata, frame, tmp_path):
    used = frame.dropna()
    dump_svmlight_file(used[["x", "w"]].to_numpy().copy(), used.y, str(tmp_path / "data.svm"), zero_based=False)
    riata("fit", "data.svm", "--model=ols", "--output=model.json")
    expected = smf.ols("y ~ x + w", used).fit()
    found = json.loads(riata("diagnose", "data.svm", "--from=model.json", "--json").stdout)
    assert_allclose([term["std_error"] for term in found["coefficients"]], expected.bse, 1e-8)
    bounds = pd.read_csv(io.StringIO(riata("predict", "model.json", "data.svm", "--interval=confidence").stdout))
    assert_allclose(bounds[["lower", "upper"]], expected.get_prediction().conf_int(), 1e-8)


@pytest.mark.parametrize("stream", ["never", "always"])
def test_prediction_intervals(riata, frame, stream):
    riata("fit", "data.csv", "--target=y", "--drop=g", "--weights=w", "--model=ols", "--stream", stream, "-o", "m.json")
    expected = smf.wls(FORMULA, frame, weights=frame.w).fit().get_prediction(frame, weights=frame.w).conf_int(True, 0.1)
    frame.loc[7, "kind"], expected[7] = "new", np.nan
    options = "--interval=prediction", "--confidence=0.9", "--weights=w"
    done = riata("predict", "m.json", "-", *options, stdin=frame.to_csv(index=False))
    assert_allclose(pd.read_csv(io.StringIO(done.stdout))[["lower", "upper"]], expected, 1e-8)
    assert "no interval for 1 row" in done.stderr


def test_compare(riata, frame, tmp_path):
    splits = [{"train": list(range(60)), "test": list(range(60, 90))}]
    (tmp_path / "splits.json").write_text(json.dumps(splits))
    found = json.loads(
        riata("compare", "data.csv", "--target=y", "--drop=w,g", "--splits=splits.json", "--json").stdout
    )
    errors = frame.y[60:] - smf.ols(FORMULA, frame[:60]).fit().predict(frame[60:])
    assert_allclose(found["folds"][0]["ols_mse"], np.mean(errors**2), 1e-8)
    assert_allclose(by("term", found["coefficients"])["x"]["ols"], smf.ols(FORMULA, frame).fit().params["x"], 1e-8)
    assert by("column", found["selection"])["x"]["lasso"] == 1
    assert "The least error is that of" in riata("compare", "data.csv", "--target=y", "--folds=5").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("diagnose data.csv --target y --covariance clustered", "needs --groups"),
        ("diagnose data.csv --target y --dfbetas", "without --rows"),
        ("diagnose data.csv --target y --rows data.csv", "data.csv"),
        ("diagnose data.csv --from lasso.json --squares", "its own terms"),
        ("diagnose data.csv --from lasso.json --covariance hc3", "only the exact OLS fit"),
        ("predict lasso.json data.csv --interval prediction", "need an OLS model"),
        ("predict lasso.json data.csv --confidence 0.9", "without --interval"),
    ],
)
def test_refusals(riata, frame, arguments, message):
    riata("fit", "data.csv", "--target=y", "--lambda=0.1", "--output=lasso.json")
    done = riata(*arguments.split(), status=None)
    assert done.returncode in (1, 2)
    assert message in done.stderr
    assert not done.stdout
