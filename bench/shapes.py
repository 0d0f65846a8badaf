"""Times riata's estimators beside scikit-learn's on awkward shapes and layouts, and prints a Markdown table.

Both get the same parameters, but scikit-learn's iterative solvers get a `tol` of 1e-6 and enough iterations. The
difference is the largest between their fitted values, over the target's standard deviation.
"""

import re
import sys
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import riata
from peers import synthetic
from peers.trial import best_time
from scipy import sparse
from sklearn import linear_model

ALPHAS = np.logspace(-1, 5, 30)
SECONDS_OF_RUNS = 1


class Case(NamedTuple):
    estimator: str
    about: str
    rows: int
    cols: int
    layout: str = "C"  # Or F, float32, csr, csc, or "even csr", whose columns are equally common.
    targets: int = 1
    strength: float = 0  # `alpha`, as a share of the least that keeps every coefficient at zero.
    parameters: dict[str, Any] | None = None
    weighted: bool = False


CASES = [
    Case("LinearRegression", "small", 100, 10),
    Case("LinearRegression", "thin", 5_000_000, 3),
    Case("LinearRegression", "weights", 500_000, 100, "float32", weighted=True),
    Case("LinearRegression", "square", 1_000, 1_000),
    Case("LinearRegression", "wide", 500, 10_000),
    Case("LinearRegression", "1,000 targets", 1_000, 20, targets=1_000),
    Case("LinearRegression", "positive", 1_000, 1_000, parameters={"positive": True}),
    Case("LinearRegression", "tall", 100_000, 2_000, "even csr"),
    Case("LinearRegression", "wide", 20_000, 100_000, "csr"),
    Case("Ridge", "nearly square", 4_000, 3_000),
    Case("Ridge", "nearly square", 4_000, 3_000, "float32"),
    Case("Ridge", "1,000 targets", 5_000, 500, targets=1_000),
    Case("Ridge", "500 targets", 300, 5_000, targets=500),
    Case("Ridge", "wide", 20_000, 100_000, "csr"),
    Case("Ridge", "few rows", 3_000, 100_000, "csr"),
    Case("RidgeCV", "square, 3 alphas", 1_500, 1_500),
    Case("RidgeCV", "300 targets", 300, 5_000, targets=300, parameters={"alphas": ALPHAS}),
    Case("Lasso", "small", 100, 10, strength=0.01),
    Case("Lasso", "most terms in", 20_000, 1_500, "F", strength=0.001),
    Case("Lasso", "square", 2_000, 2_000, "F", strength=0.002),
    Case("Lasso", "support near n", 500, 5_000, "F", strength=0.003),
    Case("Lasso", "support near n", 2_000, 50_000, "csr", strength=0.002),
    Case("Lasso", "weights", 1_000, 20_000, strength=0.05, weighted=True),
    Case("Lasso", "50 targets", 1_000, 2_000, "F", targets=50, strength=0.1),
    Case("ElasticNet", "more non-zeros than rows", 300, 20_000, "F", strength=0.01, parameters={"l1_ratio": 0.001}),
    Case("LassoLars", "ends early", 20_000, 2_000, strength=0.2),
    Case("LassoLars", "wide", 300, 20_000, strength=0.02),
]


def make_data(case: Case) -> tuple[Any, Any, Any]:
    random, shape = np.random.default_rng(0), (case.rows, case.cols)
    if case.layout == "even csr":
        X = sparse.random_array(shape, density=10 / case.cols, rng=random, format="csr")
    elif case.layout in ("csr", "csc"):
        X = synthetic.documents(random, *shape).asformat(case.layout)
    else:
        X = synthetic.chain(random, *shape, 0.5)
        X = X if case.layout == "F" else np.ascontiguousarray(X, np.float32 if case.layout == "float32" else float)
    y = np.squeeze(np.column_stack([synthetic.target(random, X) for _ in range(case.targets)]))
    return X, y, random.uniform(0.5, 2, case.rows) if case.weighted else None


def fit(model: Any, X: Any, y: Any, weights: Any, _: object) -> Any:
    return model.fit(X, y) if weights is None else model.fit(X, y, weights)


def compare(case: Case) -> list[str]:
    X, y, weights = make_data(case)
    parameters = dict(case.parameters or {})
    if case.strength:
        first = np.abs(X.T @ (y - y.mean(axis=0))).max() / case.rows / parameters.get("l1_ratio", 1)
        parameters["alpha"] = case.strength * first
    ours, theirs = (getattr(library, case.estimator)(**parameters) for library in (riata, linear_model))
    careful = {"tol": 1e-6, "max_iter": 100_000}
    theirs.set_params(**{name: value for name, value in careful.items() if name in theirs.get_params()})
    times = [best_time(partial(fit, model, X, y, weights), None, SECONDS_OF_RUNS) for model in (ours, theirs)]
    difference = np.abs(ours.predict(X) - theirs.predict(X)).max() / y.std()
    figures = [*(f"{seconds:.3g}" for seconds in times), f"{times[1] / times[0]:.1f}x", f"{difference:.0e}"]
    return [f"`{case.estimator}`, {case.about}", f"{case.rows:,} x {case.cols:,}", case.layout, *figures]


def main(pattern: str = "") -> None:
    """`pattern` is a regular expression for the cases to run."""
    warnings.simplefilter("ignore")
    headings = ["Case", "Rows x columns", "X", "riata, s", "scikit-learn, s", "Lead", "Difference"]
    print("| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for case in CASES:
        if re.search(pattern, f"{case.estimator}, {case.about}"):
            print("| " + " | ".join(compare(case)) + " |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
