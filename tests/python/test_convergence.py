"""Every call says when a fit has not converged, and why."""

import json

import numpy as np
import pytest
import riata as package
from riata import _core
from sklearn.exceptions import ConvergenceWarning

SHORT = {"solver": "cd", "max_iter": 1, "tol": 1e-14}


def summed(X, y):
    return package.Accumulator().add(X, y)


@pytest.mark.parametrize(
    "call",
    [
        package.path,
        lambda X, y, **short: package.paths(X, np.c_[y, y], **short)[1],
        package.cross_validate,
        lambda X, y, **short: package.cross_validate(X, y, criterion="bic", **short),
        package.compare,
        lambda X, y, **short: summed(X, y).path(**short),
        lambda X, y, **short: summed(X, y).cross_validate(**short),
    ],
)
def test_running_out_of_iterations_is_told(call, regression):
    with pytest.warns(ConvergenceWarning, match=r"\d+ of \d+ fits did not converge.*raise max_iter") as caught:
        result = call(*regression, n_lambdas=5, **SHORT)
    (warning,) = (each.message for each in caught)
    assert warning.code == result.status == result.to_dict()["status"] == "iteration_limit"
    assert 0 < warning.facts["count"] <= warning.facts["fits"]
    assert not result.converged
    assert "NOT CONVERGED" in repr(result)


def beyond_precision(result):
    """Marks an engine's result as the solvers do where rounding hides the gap."""
    if isinstance(result, list):
        return [beyond_precision(each) for each in result]
    if isinstance(result, _core.Path):
        solutions = result.solutions
        solutions[-1].certificate.status = _core.Status.precision_limit
        result.solutions = solutions
    elif hasattr(result, "convergence"):
        result.convergence.precision_limit = 1
    else:
        beyond_precision(result.validation if isinstance(result, _core.Fit) else result.path)
    return result


@pytest.mark.parametrize(
    ("entry", "call"),
    [
        ("fit_path", package.path),
        ("lars_path", package.lars_path),
        ("ridge_leave_one_out", package.leave_one_out),
        ("fit", package.cross_validate),
        ("compare", lambda X, y: package.compare(X, y, n_lambdas=3)),
        *(("fit_paths", kind().fit) for kind in (package.LinearRegression, package.Ridge, package.Lasso)),
        *(("lars_paths", kind().fit) for kind in (package.Lars, package.LassoLars)),
        *(("cross_validate", kind().fit) for kind in (package.LassoCV, package.ElasticNetCV)),
        ("fit_path", package.SGDRegressor().fit),
        ("tune_by_leaving_out", package.RidgeCV().fit),
        ("tune_on_folds", package.RidgeCV(cv=3).fit),
        ("tune_on_folds", package.RidgeCV(cv=3, scoring="neg_mean_absolute_error").fit),
    ],
)
def test_the_limit_of_precision_is_told(entry, call, regression, monkeypatch):
    engine = getattr(_core, entry)
    monkeypatch.setattr(_core, entry, lambda *arguments: beyond_precision(engine(*arguments)))
    with pytest.warns(ConvergenceWarning, match="rounding hides") as caught:
        result = call(*regression)
    assert [each.message.code for each in caught] == ["precision_limit"]
    assert getattr(result, "status", "precision_limit") == "precision_limit"


@pytest.mark.parametrize("name", ["fit", "compare"])
def test_the_command_tells_it_in_text_and_json(name, regression, riata, tmp_path):
    np.savetxt(tmp_path / "t.csv", np.c_[regression], delimiter=",", header="a,b,c,d,e,f,y", comments="")
    flags = [name, "t.csv", "--target", "y", "--lambda-count", 5, "--solver", "cd", "--max-iter", 1, "--tol", 1e-14]
    done = riata(*flags, status=3)
    assert "NOT CONVERGED" in done.stdout
    assert "raise --max-iter or --tol" in done.stderr
    found = json.loads(riata(*flags, "--json", status=3).stdout)
    assert (found["converged"], found["status"]) == (False, "iteration_limit")


@pytest.mark.parametrize("status", ["iteration_limit", "precision_limit"])
def test_a_model_file_keeps_the_reason(status, regression, riata, tmp_path):
    with pytest.warns(ConvergenceWarning):
        saved = json.loads(package.cross_validate(*regression, lambdas=1e-3, folds=0, **SHORT).to_json())
    assert saved["certificate"]["status"] == "iteration_limit"
    saved["certificate"]["status"] = status
    (tmp_path / "m.json").write_text(json.dumps(saved))
    assert "warning: the fit did not converge" in riata("export", "m.json", "--to", "c").stderr
    model = package.Model.load(tmp_path / "m.json")
    assert (model.to_dict()["converged"], model.to_dict()["status"]) == (False, status)
    assert "NOT CONVERGED" in repr(model)
    assert json.loads(model.to_json())["certificate"] == saved["certificate"]
