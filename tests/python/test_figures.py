"""The numbers in each figure, against those worked out here."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import riata
import scipy.sparse as sp
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats


def trace(figure, name):
    (found,) = (each for each in figure.data if each.name.startswith(name))
    return found


def points(figure, name):
    found = trace(figure, name)
    return np.column_stack([found.x, found.y]).astype(float)


def test_traces_are_scaled_coefficients_with_the_choice_marked(regression):
    X, y = regression
    fit = riata.cross_validate(X, y, select="1se")
    figure = fit.plot_traces()
    scaled = fit.path.coefs.toarray() * X.std(axis=0)
    for j in range(6):
        assert_allclose(points(figure, f"x{j}"), np.column_stack([fit.path.lambdas, scaled[:, j]]), rtol=1e-10)
    assert {label.text: label.y for label in figure.layout.annotations} == pytest.approx(
        {f"x{j}": scaled[-1, j] for j in range(6)}
    )
    assert trace(figure, "Chosen").x == (fit.lambda_1se,) * 2


def test_traces_are_in_order_of_lambda_and_can_reach_zero(regression):
    figure = riata.path(*regression, lambdas=[0.1, 0, 1]).plot_traces()
    assert trace(figure, "x0").x == (1, 0.1, 0)
    assert figure.layout.xaxis.type == "linear"


def test_validation_has_the_spread_both_rules_and_the_training_error(regression):
    fit = riata.cross_validate(*regression, l1_ratio=[0.5, 1], folds=5)
    figure, curve = fit.plot_validation(), fit.curve
    held_out = next(each for each in figure.data if each.name == "Held out")
    assert_allclose(held_out.y, curve.fold_mse.mean(axis=1))
    assert_allclose(trace(figure, "Training").y, curve.training_mse)
    spread = stats.sem(curve.fold_mse, axis=1)
    assert_allclose(trace(figure, "±").y, [*(curve.mse - spread)[::-1], *(curve.mse + spread)])
    assert trace(figure, "Minimum (chosen)").x[0] == fit.lambda_min
    assert trace(figure, "One SE").x[0] == fit.lambda_1se


def test_estimators_and_leave_one_out_plot_their_own_choice(regression):
    lasso = pickle.loads(pickle.dumps(riata.LassoCV().fit(*regression)))
    assert trace(lasso.plot_traces(), "Chosen").x[0] == lasso.alpha_
    assert_allclose(trace(lasso.plot_validation(), "Held out").y, lasso.mse_path_.mean(axis=1))
    ridge = riata.leave_one_out(*regression)
    assert_allclose(trace(ridge.plot_validation(), "Leave-one-out").y, ridge.mse)
    assert trace(ridge.plot_traces(), "Chosen").x[0] == ridge.lambdas[ridge.mse.argmin()]


def test_residual_figures_agree_with_statsmodels(regression):
    X, y = regression
    diagnosis = riata.diagnose(X, y)
    ols = sm.OLS(y, sm.add_constant(X)).fit()
    influence = ols.get_influence()
    standardized = influence.resid_studentized_internal
    normal = stats.norm.ppf((np.arange(1, 81) - 3 / 8) / (80 + 1 / 4))
    for figure, expected in [
        (diagnosis.plot_residuals(), (ols.fittedvalues, ols.resid)),
        (diagnosis.plot_qq(), (normal, np.sort(standardized))),
        (diagnosis.plot_scale_location(), (ols.fittedvalues, np.abs(standardized) ** 0.5)),
        (diagnosis.plot_leverage(), (influence.hat_matrix_diag, standardized)),
        (diagnosis.plot_predicted(), (y, ols.fittedvalues)),
    ]:
        assert_allclose(points(figure, "Rows"), np.column_stack(expected), rtol=1e-8)

    figure = diagnosis.plot_leverage()
    assert int(figure.layout.annotations[0].text) == influence.cooks_distance[0].argmax()
    h, r = points(figure, "Cook's D = 0.5").T
    assert_allclose((r**2 * h / (7 * (1 - h)))[h > 0], 0.5)


def test_comparison_figures_have_every_fold_and_model(regression):
    X, y = regression
    comparison = riata.compare(X, y, folds=4)
    entries = comparison.models.values()
    for figure, field in [(comparison.plot_mse(), "fold_mse"), (comparison.plot_r2(), "fold_r2")]:
        assert [box.name for box in figure.data] == ["OLS", "ridge", "lasso", "elastic net"]
        assert_allclose([box.y for box in figure.data], [getattr(entry, field) for entry in entries])
    figure = comparison.plot_coefficients()
    ols = np.linalg.lstsq(sm.add_constant(X), y)[0][1:] * X.std(axis=0)
    assert_allclose(trace(figure, "OLS").x, [ols[int(name[1:])] for name in figure.layout.yaxis.ticktext])


@pytest.mark.filterwarnings("ignore:The descent crawls")
def test_loss_figures_follow_the_history(regression):
    fits = [riata.SGDRegressor(learning_rate="constant", eta0=rate, max_iter=8, tol=None) for rate in (0.001, 0.01)]
    figure = riata.plot_learning_rates(*(fit.fit(*regression) for fit in fits))
    assert [line.name for line in figure.data] == ["η = 0.001", "η = 0.01"]
    X, y = regression
    assert_allclose([line.y[-1] for line in figure.data], [np.mean((y - fit.predict(X)) ** 2) / 2 for fit in fits])

    stopped = riata.SGDRegressor(early_stopping=True, random_state=0).fit(X, y)
    figure = stopped.plot_loss()
    assert_allclose(trace(figure, "Validation").y, stopped.history_.validation_loss)
    assert trace(figure, "Kept").x[0] == stopped.history_.best_epoch


@pytest.mark.parametrize(("model", "l1", "l2"), [("ols", 0, 0), ("ridge", 0, 0.4), ("lasso", 0.4, 0)])
def test_cost_is_the_objective_of_the_two_columns(regression, rng, model, l1, l2):
    X, y = regression
    weights = rng.uniform(0.5, 2, len(y))
    share = weights / weights.sum()
    Z = X[:, [3, 0]] - share @ X[:, [3, 0]]
    Z, centred = Z / np.sqrt(share @ Z**2), y - share @ y

    def cost(beta):
        return share @ (centred - Z @ beta) ** 2 / 2 + l1 * np.abs(beta).sum() + l2 * beta @ beta / 2

    def step(beta, rate):
        moved = beta + rate * Z.T @ (share * (centred - Z @ beta))
        return np.sign(moved) * np.maximum(np.abs(moved) - rate * l1, 0) / (1 + rate * l2)

    for kind, storage in [("surface", sp.csr_array), ("contours", np.asarray)]:
        figure = riata.plot_cost(storage(X), y, [3, "x0"], model=model, kind=kind, lambda_=0.4, sample_weight=weights)
        field = trace(figure, "Cost")
        assert_allclose(field.z, [[cost(np.array([a, b])) for a in field.x] for b in field.y], rtol=1e-10)

    (optimum,) = points(figure, "Optimum")
    assert_allclose(step(optimum, 0.5), optimum, atol=1e-9)
    descent = points(figure, "Descent")
    assert (np.diff([cost(beta) for beta in descent]) <= 1e-12).all()
    assert np.linalg.norm(descent[-1] - optimum) < 0.05 * np.linalg.norm(descent[0] - optimum)
    if model != "ols":
        order = 1 if model == "lasso" else 2
        edge = points(figure, f"L{order} region")
        assert_allclose(np.linalg.norm(edge, order, axis=1), np.linalg.norm(optimum, order))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["x0"], "2 columns, not 1"),
        ([0, "x0"], "two different columns"),
        ([0, 7], "position 7"),
        ([0, "x11"], "x1"),
        ([0, 6], "'x6' is constant"),
    ],
)
def test_cost_refuses_unsuitable_columns(regression, columns, message):
    X, y = regression
    with pytest.raises(ValueError, match=message):
        riata.plot_cost(np.column_stack([X, np.ones(len(y))]), y, columns)


def test_a_figure_that_a_fit_cannot_give_is_refused(regression):
    fit = riata.cross_validate(*regression, lambdas=0.1, folds=0)
    with pytest.raises(ValueError, match="nothing was cross-validated"):
        fit.plot_validation()
    with pytest.raises(ValueError, match="not made by gradient descent"):
        fit.plot_loss()


def test_a_million_rows_are_thinned_and_keep_their_outliers(rng, tmp_path):
    X = rng.normal(size=(1_000_000, 2))
    y = X @ [1, 2] + rng.normal(size=len(X))
    y[123_456] += 30
    X[654_321] = [25, -12]
    diagnosis = riata.diagnose(X, y)
    for figure in [diagnosis.plot_residuals(), diagnosis.plot_qq(), diagnosis.plot_leverage()]:
        rows = [note for each in figure.data for note in each.hovertext or ()]
        assert 500 < len(rows) <= 3100
        assert "Row 123456" in rows
    assert "Row 654321" in rows
    diagnosis.report(tmp_path / "tall.html")
    assert (tmp_path / "tall.html").stat().st_size < 10e6


def test_100_000_columns_are_thinned_and_keep_the_largest(rng, tmp_path):
    X = rng.standard_normal((30, 100_000), dtype=np.float32)
    fit = riata.cross_validate(X, 50 * X[:, 77_777], l1_ratio=0, lambdas=[1000, 100], folds=2)
    figure = fit.plot_traces()
    assert len(figure.data) <= 61
    assert "x77777" in [label.text for label in figure.layout.annotations]
    fit.report(tmp_path / "wide.html")
    assert (tmp_path / "wide.html").stat().st_size < 10e6
    assert "and 99,500 more" in (tmp_path / "wide.html").read_text()


def test_a_pickled_fit_reports_what_needs_no_rows(regression, tmp_path):
    pickle.loads(pickle.dumps(riata.cross_validate(*regression))).report(tmp_path / "page.html", title="A & B")
    page = (tmp_path / "page.html").read_text()
    assert "<h1>A &amp; B</h1>" in page
    assert "were not checked" in page
    assert '<figure class="traces">' in page
    assert '<figure class="residuals">' not in page


def test_reports_need_no_plotly_and_figures_say_how_to_get_it(tmp_path):
    script = """
import sys; sys.modules["plotly"] = None
import numpy, riata
X = numpy.random.default_rng(0).normal(size=(30, 3))
fit = riata.cross_validate(X[:, :2], X.sum(axis=1))
fit.report(sys.argv[1])
fit.plot_traces()
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "page.html"], capture_output=True, text=True)
    assert "pip install 'riata[plot]'" in done.stderr
    assert (tmp_path / "page.html").exists()
