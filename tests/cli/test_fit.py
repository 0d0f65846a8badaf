"""`riata fit` against answers worked out with NumPy and scikit-learn."""

import json
import re

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sklearn.linear_model import ElasticNet

NAMES = ["a", "b", "c", "d"]
RNG = np.random.default_rng(7)
X = RNG.normal(size=(90, 4)) * [1, 10, 0.1, 1] + [0, 5, 0, -3]
Y = 20 + X @ [2, -0.3, 8, 0] + RNG.normal(size=90)
TRAIN, TEST = slice(0, 60), slice(60, None)


def write(path, **columns):
    rows = zip(*columns.values(), strict=True)
    path.write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]) + "\n")


def write_rows(path, rows, **more):
    write(path, **dict(zip(NAMES, X[rows].T, strict=True)), y=Y[rows], **more)


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def ols(x, y):
    return np.linalg.lstsq(with_ones(x), y)[0]


def parameters(result, names=NAMES):
    values = {row["term"]: row["coefficient"] for row in result["coefficients"]}
    return np.array([result["intercept"], *(values.get(name, 0) for name in names)])


@pytest.fixture
def fit(riata, tmp_path):
    write_rows(tmp_path / "data.csv", TRAIN)
    write_rows(tmp_path / "test.csv", TEST)
    return lambda *flags: json.loads(riata("fit", "data.csv", "--target", "y", "--json", *flags).stdout)


@pytest.mark.parametrize(
    ("flags", "name", "l1_ratio"),
    [
        ([], "lasso", 1),
        (["--solver", "cd", "--tol", "1e-14"], "lasso", 1),
        (["--solver", "lars"], "lasso", 1),
        (["--start", "a=5,b=-1"], "lasso", 1),
        (["--model", "enet"], "elastic net", 0.5),
        (["--l1-ratio", "0.2"], "elastic net", 0.2),
    ],
)
def test_given_lambda_matches_scikit_learn(fit, flags, name, l1_ratio):
    scales = X[TRAIN].std(axis=0)
    peer = ElasticNet(alpha=0.3, l1_ratio=l1_ratio, tol=1e-13).fit(X[TRAIN] / scales, Y[TRAIN])
    result = fit("--lambda", 0.3, *flags)
    assert (result["model"], result["converged"], result["cv_is_tuning_score"]) == (name, True, False)
    assert parameters(result) == pytest.approx([peer.intercept_, *(peer.coef_ / scales)], abs=1e-6)


def test_ridge_in_the_columns_own_units_through_the_origin(fit):
    result = fit("--model", "ridge", "--lambda", 4, "--lambda-total", "--no-standardize", "--no-intercept")
    expected = np.linalg.solve(X[TRAIN].T @ X[TRAIN] + 4 * np.eye(4), X[TRAIN].T @ Y[TRAIN])
    assert parameters(result) == pytest.approx([0, *expected])


@pytest.mark.parametrize("mix", [1, 0.4, 0])
@pytest.mark.parametrize("flags", [[], ["--stream", "always"], ["--criterion", "aic"]], ids=str)
def test_lambda_total_is_a_penalty_on_the_sum_of_squares(fit, mix, flags):
    """The optimality conditions of RSS + λ(a‖β‖₁ + (1 − a)‖β‖²)."""
    result = fit("--lambda", 40, "--lambda-total", "--l1-ratio", mix, "--no-standardize", "--tol", 1e-12, *flags)
    found = np.array(parameters(result))
    beta, slope = found[1:], 2 * X[TRAIN].T @ (Y[TRAIN] - with_ones(X[TRAIN]) @ found)
    assert slope[beta != 0] == pytest.approx(40 * (mix * np.sign(beta) + 2 * (1 - mix) * beta)[beta != 0])
    assert (abs(slope[beta == 0]) <= 40 * mix).all()


def test_ols_is_scored_on_folds_and_on_a_test_file(fit):
    result = fit("--model", "ols", "--folds", 3, "--fold-scheme", "contiguous", "--test", "test.csv")
    folds = [np.arange(60) // 20 == k for k in range(3)]
    x, y = X[TRAIN], Y[TRAIN]
    errors = [np.mean((y[out] - with_ones(x[out]) @ ols(x[~out], y[~out])) ** 2) for out in folds]
    assert [fold["mse"] for fold in result["folds"]] == pytest.approx(errors)
    assert result["cv_standard_error"] == pytest.approx(np.std(errors, ddof=1) / np.sqrt(3))
    residuals = Y[TEST] - with_ones(X[TEST]) @ ols(x, y)
    assert result["test_mse"] == pytest.approx(np.mean(residuals**2))
    assert result["test_mae"] == pytest.approx(np.mean(np.abs(residuals)))
    assert result["test_r2"] == pytest.approx(1 - np.mean(residuals**2) / Y[TEST].var())


def test_test_file_is_weighted_like_the_training_file(fit, tmp_path):
    weights = np.arange(90) % 3
    write_rows(tmp_path / "data.csv", TRAIN, w=weights[TRAIN])
    write_rows(tmp_path / "test.csv", TEST, w=weights[TEST])
    result = fit("--model", "ols", "--weights", "w", "--test", "test.csv")
    beta = ols(np.repeat(X[TRAIN], weights[TRAIN], axis=0), np.repeat(Y[TRAIN], weights[TRAIN]))
    assert result["test_rows"] == 20
    assert result["test_mse"] == pytest.approx(
        np.average((Y[TEST] - with_ones(X[TEST]) @ beta) ** 2, weights=weights[TEST])
    )


def test_own_splits(fit, tmp_path):
    (tmp_path / "splits.json").write_text(json.dumps([{"train": list(range(40)), "test": [50, 55]}]))
    residuals = Y[[50, 55]] - with_ones(X[[50, 55]]) @ ols(X[:40], Y[:40])
    assert fit("--model", "ols", "--splits", "splits.json")["cv_mse"] == pytest.approx(np.mean(residuals**2))


def test_log_target_with_squares_and_interactions(fit):
    result = fit("--model", "ols", "--log-target", "--squares", "--interactions", "--drop", "c,d", "--test", "test.csv")
    a, b = X[:, 0], X[:, 1]
    terms = np.column_stack([a, b, a * a, b * b, a * b])
    predicted = with_ones(terms[TEST]) @ ols(terms[TRAIN], np.log(Y[TRAIN]))
    assert result["test_mse"] == pytest.approx(np.mean((Y[TEST] - np.exp(predicted)) ** 2))
    assert result["test_log_mse"] == pytest.approx(np.mean((np.log(Y[TEST]) - predicted) ** 2))


def test_bounds_by_name_and_for_the_rest(fit):
    result = fit("--model", "ols", "--lower", "0,d=-inf", "--upper", "a = 1.5", "--upper", "c=6")
    bounds = [-np.inf, 0, 0, 0, -np.inf], [np.inf, 1.5, np.inf, 6, np.inf]
    assert parameters(result) == pytest.approx(lsq_linear(with_ones(X[TRAIN]), Y[TRAIN], bounds, "bvls").x, abs=1e-7)


def test_penalty_factor_of_a_text_column_covers_its_levels(fit, tmp_path):
    write(tmp_path / "data.csv", a=X[:, 0], **{'"kind, or sort"': np.tile(["p", "q", "r"], 30)}, y=Y)
    result = fit("--lambda", 1e6, "--penalty-factor", '"kind, or sort"=0')
    intercept, slope, *levels = parameters(result, ["a", *(f"kind, or sort={level}" for level in "pqr")])
    assert slope == 0
    assert intercept + np.array(levels) == pytest.approx(Y.reshape(30, 3).mean(axis=0))


def test_both_rules_follow_from_the_listed_path(fit):
    least, simplest = fit("--path", "--lambda-count", 30), fit("--select", "1se", "--lambda-count", 30)
    best = min(least["path"], key=lambda row: row["cv_mse"])
    near = [row for row in least["path"] if row["cv_mse"] <= best["cv_mse"] + best["cv_standard_error"]]
    assert len(least["path"]) == 30
    assert (least["lambda"], least["cv_is_tuning_score"]) == (best["lambda"], True)
    assert simplest["lambda"] == pytest.approx(max(row["lambda"] for row in near))
    assert [row["degrees_of_freedom"] for row in near] == pytest.approx([row["nonzero"] + 1 for row in near])


def test_elastic_net_takes_the_mix_of_least_error(fit):
    result = fit("--model", "enet")
    assert len(result["mixes"]) == 5
    assert result["l1_ratio"] == min(result["mixes"], key=lambda row: row["cv_mse"])["l1_ratio"]


@pytest.mark.parametrize(("criterion", "price"), [("aic", 2), ("bic", np.log(60))])
def test_information_criteria_choose_lambda(fit, criterion, price):
    result = fit("--criterion", criterion, "--path")
    best = min(result["path"], key=lambda row: 60 * np.log(row["training_mse"]) + price * row["nonzero"])
    assert (result["lambda"], result[criterion]) == (best["lambda"], best[criterion])
    assert "cv_mse" not in result


def test_ridge_leave_one_out_and_gcv(fit):
    x, y = with_ones(X[TRAIN]), Y[TRAIN]
    hats = {t: x @ np.linalg.solve(x.T @ x + 60 * t * np.diag([0, 1, 1, 1, 1]), x.T) for t in (1e-5, 1e-3, 0.1)}
    for criterion, leverage in [("loo", np.diag), ("gcv", lambda hat: np.trace(hat) / 60)]:
        errors = {t: np.mean(((y - hat @ y) / (1 - leverage(hat))) ** 2) for t, hat in hats.items()}
        result = fit("--model", "ridge", "--no-standardize", "--lambda", "1e-5,1e-3,0.1", "--criterion", criterion)
        assert result["lambda"] == pytest.approx(min(errors, key=errors.get))
        assert result[criterion] == pytest.approx(min(errors.values()))


def test_seed_alone_decides_the_folds(fit):
    assert fit("--seed", 1) == fit("--seed", 1)
    assert fit("--seed", 1)["cv_mse"] != fit("--seed", 2)["cv_mse"]
    assert len(fit("--folds", 4, "--repeats", 3, "--threads", 1)["folds"]) == 12


def test_text_shows_the_main_figures_and_notices_go_apart(riata, tmp_path):
    write(tmp_path / "data.csv", id=[f"r{i}" for i in range(90)], a=X[:, 0], b=X[:, 1], y=["", *Y[1:]])
    done = riata("fit", "data.csv", "--target", "y")
    assert re.search(r"Rows used +89 \(1 without a target", done.stdout)
    assert re.search(r"Held-out MSE +[\d.]+ ± [\d.]+ .*tuning score", done.stdout)
    assert re.findall(r"^  ([ab]) ", done.stdout, re.MULTILINE) == ["b", "a"]
    assert "Duality gap" in done.stdout
    assert "'id'" in done.stderr
    assert "\x1b" not in done.stderr


def test_fit_that_runs_out_of_iterations_warns_and_fails_but_is_kept(riata, tmp_path):
    write(tmp_path / "data.csv", a=X[:, 0], b=X[:, 0] + X[:, 2] / 10, c=X[:, 0] - X[:, 1] / 1000, y=Y)
    flags = ["--solver", "cd", "--max-iter", 1, "--lambda", 1e-4, "--json", "-o", "model.json"]
    done = riata("fit", "data.csv", "--target", "y", *flags, status=3)
    assert "did not converge" in done.stderr
    assert json.loads(done.stdout)["converged"] is False
    assert (tmp_path / "model.json").exists()
