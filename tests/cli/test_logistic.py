"""A binomial model is the same through the command, Python, its file and its exports."""

import json
import sqlite3
import subprocess

import numpy as np
import pandas as pd
import pytest
import riata as package
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

FIT = ("fit", "mail.csv", "--target", "kind", "--family", "binomial")


@pytest.fixture
def mail(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"links": rng.poisson(3, 300), "size": rng.normal(50, 9, 300), "noise": rng.normal(size=300)})
    eta = 0.8 * (table.links - 3) - (table["size"] - 50) / 10
    table["kind"] = np.where(rng.logistic(eta) > 0, "spam", "ham")
    table.to_csv(tmp_path / "mail.csv", index=False)
    return table


def test_every_door_gives_the_same_probabilities(riata, mail, tmp_path):
    flags = ("--folds", 4, "--lambda-count", 15, "--test", "mail.csv", "--path", "--report", "r.html")
    found = json.loads(riata(*FIT, *flags, "-o", "m.json", "--json").stdout)
    fit = package.cross_validate(mail, "kind", family="binomial", folds=4, n_lambdas=15)
    assert (found["family"], found["event"], found["converged"]) == ("binomial", "spam", True)
    assert [found["lambda"], found["cv_deviance"]] == pytest.approx([fit.lambda_, fit.deviance])
    assert fit.deviance == fit.curve.deviance.min()
    expected = 1 / (1 + np.exp(-fit.intercept - mail.iloc[:, :3].to_numpy() @ fit.coef))
    assert found["test_deviance"] == pytest.approx(2 * log_loss(mail.kind, expected))
    assert found["training_deviance"] == pytest.approx(found["test_deviance"])
    assert found["test_error_rate"] == pytest.approx(np.mean((expected > 0.5) != (mail.kind == "spam")))

    model = package.Model.load(tmp_path / "m.json")
    assert (model.family, model.classes) == ("binomial", ["ham", "spam"])
    assert_allclose(model.predict(mail), expected)
    assert_allclose(np.array(riata("predict", "m.json", "mail.csv").stdout.split()[1:], float), expected)
    database = sqlite3.connect(":memory:")
    mail.to_sql("data", database)
    assert_allclose([row[0] for row in database.execute(model.to_sql())], expected)
    database.close()
    main = 'int main(void) { printf("%.17g", model_predict(&(struct model_row){.links = 2, .size = 40})); }'
    (tmp_path / "main.c").write_text(f"{model.to_c()}#include <stdio.h>\n{main}")
    subprocess.run(["cc", "main.c", "-lm"], cwd=tmp_path, check=True)
    printed = subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx(model.predict([[2, 40, 0]])[0])


def test_agrees_with_other_tools(mail):
    X, y = mail.iloc[:, :3].to_numpy(), (mail.kind == "spam").to_numpy()
    ridge = package.path(X, y, family="binomial", lambdas=1 / len(y), l1_ratio=0, standardize=False).model()
    other = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose([ridge.intercept, *ridge.coef], [*other.intercept_, *other.coef_[0]], atol=1e-5)

    groups = mail.assign(y=y).groupby("links").y.agg(["mean", "size"])
    links = groups.index.to_numpy()[:, None]
    path = package.path(links, groups["mean"], sample_weight=groups["size"], family="binomial", lambdas=0)
    glm = sm.GLM(groups["mean"], sm.add_constant(links), sm.families.Binomial(), var_weights=groups["size"]).fit()
    assert_allclose([path.intercepts[0], path.coefs[0, 0]], glm.params, atol=1e-5)
    assert path.deviance[0] == pytest.approx(glm.deviance / len(y))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--target", "links", "--drop", "kind"), "different values"),
        (("--target", "kind", "--log-target"), "log"),
        (("--target", "kind", "--solver", "lars"), "only for least squares"),
    ],
)
def test_refusals_name_the_cause(riata, mail, arguments, words):
    done = riata("fit", "mail.csv", "--family", "binomial", *arguments, status=None)
    assert done.returncode != 0 and words in done.stderr


def test_what_is_only_for_least_squares_refuses_the_binomial_family(mail):
    X, y = mail.iloc[:, :3].to_numpy(), (mail.kind == "spam").to_numpy(float)
    for function in package.lars_path, package.leave_one_out:
        with pytest.raises((TypeError, ValueError), match=r"least squares|family"):
            function(X, y, family="binomial")
    with pytest.raises(ValueError, match="both classes"):
        package.path(X, np.ones(len(y)), family="binomial")
