"""The command's reports, opened in a browser."""

import base64
import csv
import re
from pathlib import Path

import numpy as np
import pytest

HOUSES = Path(__file__).parents[2] / "examples" / "houses.csv"
RESIDUALS = ["residuals", "qq", "scale-location", "leverage", "predicted"]
MARKUP = ["</script><!--", "<b>x</b> &amp; y", "%{x} $a$ \"'", "<img src=//a.invalid>", "2024-01-01"]

# For each figure, its kind and the marks that are on the screen.
MARKS = """[...document.querySelectorAll("figure")].map((figure) => [
  figure.className,
  figure.querySelectorAll(".point, .js-line, .box, .contourlevel path, .hm image").length
    + (figure.querySelector(".plot")._fullLayout.scene?._scene.glplot?.objects.length ?? 0),
])"""
HOVERED_TRACES = """(async () => {
  const plot = document.querySelector(".traces .plot");
  const shown = [];
  for (const curveNumber of plot.data.slice(0, -1).keys()) {
    Plotly.Fx.unhover(plot);
    Plotly.Fx.hover(plot, [{ curveNumber, pointNumber: 5 }]);
    await new Promise((go) => setTimeout(go, 60));
    shown.push(plot.querySelector(".hovertext tspan").textContent);
  }
  return shown;
})()"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent)")


def drawn_figures(browser):
    figures = browser.evaluate(MARKS)
    assert [kind for kind, marks in figures if marks == 0] == []
    assert browser.complaints() == []
    return [kind for kind, _ in figures]


def figures_in(page):
    return re.findall(r'^<figure class="([a-z0-9-]+)">', page.read_text(), re.MULTILINE)


@pytest.fixture
def marked_up(tmp_path):
    """A table whose target, columns and levels are all named in markup."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(60, len(MARKUP)))
    levels = rng.choice(["<i>a</i>", "b<br>c"], 60)
    y = X.sum(axis=1) + 2 * (levels == levels[0]) + rng.normal(size=60)
    with (tmp_path / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*MARKUP, "k", "<u>y"], *zip(*X.T, levels, y, strict=True)])
    return "table.csv", "--target", "<u>y"


def test_a_descent_draws_every_figure_and_keeps_names_as_text(riata, browser, marked_up, tmp_path):
    riata("fit", *marked_up, "--solver", "minibatch", "--early-stopping", "--folds", 3, "--report", "page.html")
    browser.open(tmp_path / "page.html")
    cost = ["cost-contours"] * 3 + ["cost-surface"] * 3
    assert drawn_figures(browser) == ["effects", "validation", "traces", "loss", "learning-rates", *RESIDUALS, *cost]
    assert texts(browser, "h2")[0] == "Findings"
    assert texts(browser, "h1") == ["Lasso model of <u>y"]
    for selector in (".traces .annotation-text", ".effects .ytick", "td"):
        assert set(MARKUP) <= set(texts(browser, selector)), selector
    assert texts(browser, ".predicted .xtitle") == ["Actual <u>y"]
    assert browser.evaluate("document.querySelectorAll('main :is(b, i, u, img), svg a').length") == 0
    assert not browser.evaluate("document.querySelector('.plot')._context.showSendToCloud")
    assert set(MARKUP) <= set(browser.evaluate(HOVERED_TRACES))


def test_classes_are_drawn_on_a_phone_and_their_labels_stay_text(riata, browser, tmp_path):
    rng = np.random.default_rng(1)
    for name in ("train.csv", "test.csv"):
        classes = rng.integers(len(MARKUP), size=100)
        with (tmp_path / name).open("w", newline="") as file:
            rows = zip(classes + rng.normal(size=100), np.array(MARKUP)[classes], strict=True)
            csv.writer(file).writerows([["x", "y"], *rows])
    fit = "fit", "train.csv", "--target", "y", "--metric", "auc", "--folds", 3, "--lambda-count", 8
    riata(*fit, "--test", "test.csv", "--report", "page.html")
    browser.open(tmp_path / "page.html", width=360)
    assert drawn_figures(browser)[:7] == ["effects", "roc", "confusion", "calibration", "lift", "validation", "traces"]
    assert texts(browser, ".roc h3") == ["ROC curve, test set"]
    for selector in (".confusion .xtick text", ".confusion .ytick text", ".lift .legendtext"):
        assert set(texts(browser, selector)) == set(MARKUP), selector
    assert sum(map(int, texts(browser, ".confusion .heatmap-label"))) == 100
    assert browser.evaluate("document.querySelectorAll('main :is(b, i, u, img), svg a').length") == 0
    assert browser.evaluate(OVERFLOW) == 0


def test_a_comparison_draws_on_a_phone(riata, browser, marked_up, tmp_path):
    riata("compare", *marked_up, "--folds", 4, "--report", "page.html")
    browser.open(tmp_path / "page.html", width=360)
    assert drawn_figures(browser) == ["mse", "r2", "coefficients"]
    assert set(MARKUP) <= set(texts(browser, ".coefficients .ytick"))
    assert browser.evaluate(OVERFLOW) == 0


def test_a_diagnosis_follows_the_window_and_prints(riata, browser, tmp_path):
    riata("diagnose", HOUSES, "--target", "price", "--report", "page.html")
    browser.open(tmp_path / "page.html")
    browser.resize(360)
    widths = "[...document.querySelectorAll('.plot')].map((plot) => plot.layout.width - plot.clientWidth)"
    browser.evaluate("new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
    assert browser.evaluate(widths) == [0] * 5
    assert browser.evaluate(OVERFLOW) == 0
    browser.evaluate("addEventListener('beforeprint', () => printed = document.querySelector('.plot').layout.width)")
    assert base64.b64decode(browser.call("Page.printToPDF")["data"]).startswith(b"%PDF")
    assert browser.evaluate("printed") > 400
    assert drawn_figures(browser) == RESIDUALS
    assert texts(browser, "h2")[0] == "Findings"


@pytest.mark.parametrize(
    ("arguments", "present", "absent"),
    [
        (["--model", "ols"], "leverage", "traces"),
        (["--lambda", 2], "traces", "validation"),
        (["--lambda", 1e9], "effects", "loss"),
        (["--stream", "always"], "validation", "residuals"),
    ],
)
def test_a_fit_has_the_figures_that_apply(riata, tmp_path, arguments, present, absent):
    riata("fit", HOUSES, "--target", "price", *arguments, "--report", "page.html")
    figures = figures_in(tmp_path / "page.html")
    assert present in figures
    assert absent not in figures


@pytest.mark.parametrize("job", ["fit", "diagnose", "compare"])
@pytest.mark.parametrize("target", [lambda x: 5, lambda x: 2 * x], ids=["constant", "exact"])
def test_one_column_without_noise_still_gives_a_page(riata, tmp_path, job, target):
    (tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{x / 4},{target(x)}\n" for x in range(24)))
    riata(job, "table.csv", "--target", "y", "--report", "page.html")
    assert figures_in(tmp_path / "page.html")


def test_the_cost_takes_any_two_columns(riata, tmp_path):
    fit = "fit", HOUSES, "--target", "price", "--report", "page.html", "--cost-columns"
    assert "name one, such as 'district" in riata(*fit, "age,district", status=1).stderr
    assert not (tmp_path / "page.html").exists()
    riata(*fit, "rooms,floor")
    assert "&#39;rooms&#39; and &#39;floor&#39; alone" in (tmp_path / "page.html").read_text()


def test_the_page_names_the_file_but_not_its_folder(riata, tmp_path):
    riata("diagnose", HOUSES, "--target", "price", "--report", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "houses.csv" in page
    assert str(HOUSES.parent) not in page
