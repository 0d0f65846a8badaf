"""Keywords by the table of options, and what Python shares with the command."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import riata as package
from numpy.testing import assert_allclose
from riata import _core
from sklearn import metrics

Type = _core.OptionType
ROWS = [
    row
    for owner in (_core.Options(), _core.Transforms())
    for row in _core.options_of(owner)
    if row.keyword and row.type != Type.own
]
WRONG = {
    Type.flag: [["a"], "no", 0, 1.0, {"a": 1}, np.array([True, False]), []],
    Type.integer: [True, "3", 2.5, [3], 10**30],
    Type.number: [True, "0.5", {"a": 1}, 1j],
    Type.numbers: [True, "0.5", ["a"], [[1]], {"a": 1}],
    Type.term_values: [True, ["a"], [[1]], {0: 1}, {"a": "b"}],
    Type.choice: [True, ["auto"], "nonsense"],
}


def needed_by(row):
    other, choices = row.need
    return {other: choices[0] if choices else 1} if other else {}


@pytest.fixture
def frame(regression):
    X, y = regression
    return pd.DataFrame(X, columns=list("abcdef")).assign(y=y + 30)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_value_of_the_wrong_type_is_refused(row, frame):
    for value in WRONG[row.type]:
        with pytest.raises((TypeError, ValueError), match=row.keyword):
            package.cross_validate(frame, "y", **needed_by(row), **{row.keyword: value})


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: package.Accumulator(squares=["a"]),
        lambda frame: package.diagnose(frame, "y", interactions=["a"]),
        lambda frame: package.diagnose(frame, "y", white="no"),
        lambda frame: package.path(frame, "y", usual_missing=["NA"]),
        lambda frame: package.leave_one_out(frame, "y", residuals="no"),
        lambda frame: package.Lasso(standardize=["a"]).fit(frame, frame.y),
    ],
)
def test_no_other_call_reads_a_list_or_a_word_as_true(call, frame):
    with pytest.raises(TypeError, match="True or False"):
        call(frame)


@pytest.mark.parametrize("row", [row for row in ROWS if row.range], ids=lambda row: row.name)
def test_each_door_names_an_option_that_is_out_of_range_in_its_own_way(row, frame, riata, tmp_path):
    bad = -1 if row.type == Type.integer or "least" in row.range else np.inf
    value = np.full(6, bad) if row.name == "start" else bad
    with pytest.raises(ValueError, match=rf"^{row.keyword} .*{row.range}$"):
        package.cross_validate(frame, "y", **needed_by(row), **{row.keyword: value})
    if row.flag:
        frame.to_csv(tmp_path / "t.csv", index=False)
        deciding = [f"--{name}={value}" for name, value in needed_by(row).items() if row.otherwise]
        done = riata("fit", "t.csv", "--target", "y", f"{row.flag}={bad}", *deciding, status=None)
        assert done.returncode != 0
        assert f"error: {row.flag} " in done.stderr
        assert row.range in done.stderr


def test_every_flag_is_in_the_help_of_fit_and_compare(riata):
    for command, absent in ("fit", []), ("compare", ["--criterion"]):
        words = riata(command, "--help").stdout.split()
        assert [row.flag for row in ROWS if row.flag and row.flag not in words] == absent


def test_defaults_may_be_spelt_out_or_left_as_none(frame):
    plain = package.cross_validate(frame, "y")
    defaults = {row.keyword: row.default for row in ROWS if row.group not in ("Loss", "Gradient descent", "Running")}
    for keywords in defaults, dict.fromkeys(row.keyword for row in ROWS):
        assert package.cross_validate(frame, "y", **keywords).to_dict() == plain.to_dict()


def test_fit_and_compare_try_the_same_mixes(frame, riata, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    fitted = json.loads(riata("fit", "t.csv", "--target", "y", "--model", "enet", "--lambda-count", 5, "--json").stdout)
    mixes = [each["l1_ratio"] for each in fitted["mixes"]]
    by_default, given = (package.compare(frame, "y", n_lambdas=5, l1_ratio=each) for each in (None, mixes))
    assert by_default._native.convergence.fits == given._native.convergence.fits
    assert by_default.to_dict() == given.to_dict()


@pytest.mark.parametrize(("criterion", "mix"), [("aic", 1), ("bic", 0.5), ("loo", 0), ("gcv", 0)])
def test_a_criterion_chooses_as_in_the_command(criterion, mix, frame, riata, tmp_path):
    fit = package.cross_validate(frame, "y", criterion=criterion, l1_ratio=mix, lower={"b": -np.inf})
    if mix:
        scores = getattr(package.path(frame, "y", l1_ratio=mix).criteria, criterion)
    else:
        scores = getattr(package.leave_one_out(frame, "y"), "mse" if criterion == "loo" else "gcv")
    assert_allclose(fit.choice.scores, scores)
    assert (fit.choice.criterion, fit.lambda_, fit.curves) == (criterion, fit.path.lambdas[scores.argmin()], [])
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()
    frame.to_csv(tmp_path / "t.csv", index=False)
    flags = ["--criterion", criterion, "--l1-ratio", mix, "--json", "--report", "r.html"]
    found = json.loads(riata("fit", "t.csv", "--target", "y", *flags).stdout)
    assert [found["lambda"], found[criterion]] == pytest.approx([fit.lambda_, fit.to_dict()[criterion]])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"folds": 5}, 'folds=5 has no effect without criterion="cv"'),
        ({"groups": np.arange(80) % 5}, "groups has no effect"),
        ({"splits": [(range(40), range(40, 80))]}, "splits has no effect"),
        ({"l1_ratio": [0.5, 1]}, "several l1_ratio"),
        ({"criterion": "loo"}, "only for ridge, which is l1_ratio=0"),
    ],
)
def test_a_criterion_refuses_what_needs_folds(keywords, message, frame):
    with pytest.raises(ValueError, match=message):
        package.cross_validate(frame, "y", **{"criterion": "bic"} | keywords)


def test_compare_takes_no_criterion(frame):
    with pytest.raises(ValueError, match='compare takes only criterion="cv"'):
        package.compare(frame, "y", criterion="aic")


def test_lambda_total_holds_for_each_mix_and_fold(regression):
    """RSS + λ(a‖β‖₁ + (1 − a)‖β‖²), divided by 2W, is riata's objective at λ(2 − a)/2W and a/(2 − a)."""
    X, y = regression
    fit = package.cross_validate(X, y, lambdas=30, l1_ratio=[0.2, 0.8], lambda_total=True, folds=4, tol=1e-12)
    train, test = fit.splits[0]
    for a, curve in zip([0.2, 0.8], fit.curves, strict=True):
        model = package.path(X[train], y[train], lambdas=30 * (2 - a) / 120, l1_ratio=a / (2 - a), tol=1e-12).model()
        assert curve.fold_mse[0, 0] == pytest.approx(metrics.mean_squared_error(y[test], model.predict(X[test])))
        assert [curve.l1_ratio, *curve.lambdas] == pytest.approx([a / (2 - a), 30 * (2 - a) / 160])


def test_a_start_may_be_given_by_name(frame):
    found = package.path(frame, "y", lambdas=0, solver="gd", start={"b": 2}, epochs=500, keep_coefficients=True)
    assert_allclose(found.histories[0].coefficients[:6], [0, 2, 0, 0, 0, 0])
