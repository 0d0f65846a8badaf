"""A class for each tool, with a method for each job that it can do.

A method is given one rung of the tool's ladder for that job: the tolerances, or epoch counts, to try in turn.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from peers.problems import FOLDS, RIDGE_ALPHAS, SGD_ALPHA, Problem

EPOCHS = (1, 2, 3, 4, 6, 9, 14, 20, 30, 50, 80)
TOLERANCES = tuple(10.0**-digits for digits in range(2, 11))
MANY = 100_000


class Run(NamedTuple):
    answer: Any
    seconds: float
    megabytes: float


class Tool:
    module: ClassVar[str]
    ladders: ClassVar[dict[str, Sequence[Any]]] = {"path": TOLERANCES, "cv": TOLERANCES, "sgd": EPOCHS}

    def __init__(self, problem: Problem) -> None:
        self.library, self.problem, self.mix = import_module(self.module), problem, problem.workload.l1_ratio

    def centred(self) -> tuple[Any, Any, dict[str, Any]]:
        """X, y and keywords for a path function that fits no intercept."""
        X, y = self.problem.X, self.problem.y
        means = np.ravel(X.mean(axis=0))
        if sparse.issparse(X):
            return X, y - y.mean(), {"X_offset": means, "X_scale": np.ones_like(means)}
        return np.subtract(X, means, order="F"), y - y.mean(), {}


class Riata(Tool):
    module = "riata"
    ladders: ClassVar = {"sgd": EPOCHS}

    def path(self, tol: float | None) -> Any:
        p = self.problem
        return self.library.path(p.X, p.y, lambdas=p.lambdas, l1_ratio=self.mix, standardize=False, tol=tol).coefs

    def cv(self, tol: float | None) -> Any:
        p = self.problem
        model = self.library.LassoCV(alphas=p.lambdas, cv=p.splits, **({"tol": tol} if tol else {}))
        return model.fit(p.X, p.y).mse_path_.mean(axis=1)

    def ols(self, _: object) -> Any:
        return self.library.LinearRegression().fit(self.problem.X, self.problem.y).coef_

    def loo(self, _: object) -> Any:
        model = self.library.RidgeCV(RIDGE_ALPHAS).fit(self.problem.X, self.problem.y)
        return [model.alpha_, model.best_score_]

    def lars(self, _: object) -> Any:
        found = self.library.lars_path(self.problem.X, self.problem.y, standardize=False)
        return found.lambdas, found.coefs

    def diagnose(self, _: object) -> Any:
        found = self.library.diagnose(self.problem.X, self.problem.y, covariance="HC3")
        return np.r_[
            found.std_errors, found.vif, found.leverage, found.cooks_distance.sum(), found.breusch_pagan.statistic
        ]

    def sgd(self, epochs: int) -> Any:
        model = self.library.SGDRegressor(alpha=SGD_ALPHA, max_iter=epochs, tol=None, random_state=0)
        return model.fit(self.problem.X, self.problem.y).coef_

    def csv(self, _: object) -> Any:
        command = os.environ.get("RIATA") or shutil.which("riata", path=Path(sys.executable).parent) or "riata"
        model = self.problem.folder / "model.json"
        arguments = ["fit", str(self.problem.csv), "--target", "y", "--folds", str(FOLDS), "--output", str(model)]
        subprocess.run([command, *arguments], check=True, capture_output=True)
        coefficients = json.loads(model.read_text())["coefficients"]
        return [coefficients.get(f"x{j}", 0) for j in range(self.problem.shape[1])]


class ScikitLearn(Tool):
    module = "sklearn.linear_model"
    ols, loo = Riata.ols, Riata.loo

    def path(self, tol: float) -> Any:
        X, y, offsets = self.centred()
        settings = {"alphas": self.problem.lambdas, "l1_ratio": self.mix, "tol": tol, "max_iter": MANY}
        return self.library.enet_path(X, y, copy_X=False, **settings, **offsets)[1].T

    def cv(self, tol: float) -> Any:
        p = self.problem
        n_jobs = -1 if p.X.size > MANY else 1  # A pool of threads only slows a small problem down.
        model = self.library.LassoCV(alphas=p.lambdas, cv=p.splits, tol=tol, max_iter=MANY, n_jobs=n_jobs)
        return model.fit(p.X, p.y).mse_path_.mean(axis=1)

    def lars(self, _: object) -> Any:
        X, y, _ = self.centred()
        knots, _, coefs = self.library.lars_path(X, y, Gram="auto", method="lasso", max_iter=MANY)
        return knots, coefs.T

    def sgd(self, epochs: int, average: bool = False) -> Any:
        """The default step does not suit these data; one in proportion to 1 / |row|² does."""
        X, y = self.problem.X, self.problem.y
        step = (1 if average else 0.2) / (1 if sparse.issparse(X) else X.shape[1])
        settings = {"max_iter": epochs, "tol": None, "eta0": step, "average": average, "random_state": 0}
        return self.library.SGDRegressor(alpha=SGD_ALPHA, **settings).fit(X, y).coef_


class ScikitLearnTuned(Tool):
    """The quicker routes that a practised user takes: a Gram matrix, normal equations, averaging."""

    module = ScikitLearn.module

    def path(self, tol: float) -> Any:
        X, y = self.problem.X, self.problem.y - self.problem.y.mean()
        if X.shape[0] < X.shape[1]:
            raise NotImplementedError("the Gram matrix would be larger than X")
        X = X - X.mean(axis=0)
        settings = {"alphas": self.problem.lambdas, "l1_ratio": self.mix, "tol": tol, "max_iter": MANY}
        return self.library.enet_path(X, y, precompute=X.T @ X, Xy=y @ X, check_input=False, **settings)[1].T

    def ols(self, _: object) -> Any:
        return self.library.Ridge(0, solver="cholesky").fit(self.problem.X, self.problem.y).coef_

    def sgd(self, epochs: int) -> Any:
        return ScikitLearn(self.problem).sgd(epochs, average=True)


class Polars(Tool):
    """With scikit-learn, as a whole process, like riata's command."""

    module = "polars"

    def csv(self, _: object) -> Any:
        script = (
            "import sys, polars, sklearn.linear_model as models; table = polars.read_csv(sys.argv[1]);"
            f"print(*models.LassoCV(cv={FOLDS}, n_jobs=-1).fit(table[:, :-1].to_numpy(), table['y'].to_numpy()).coef_)"
        )
        return subprocess.check_output([sys.executable, "-c", script, self.problem.csv], text=True).split()


class Statsmodels(Tool):
    module = "statsmodels.api"

    def diagnose(self, _: object) -> Any:
        X = self.problem.X
        design = self.library.add_constant(X)
        fit = self.library.OLS(self.problem.y, design).fit()
        rows = fit.get_influence()
        vif = np.linalg.inv(np.corrcoef(X, rowvar=False)).diagonal()  # Its own function refits for each column.
        statistic = self.library.stats.het_breuschpagan(fit.resid, design)[0]
        return np.r_[fit.HC3_se[1:], vif, rows.hat_matrix_diag, rows.cooks_distance[0].sum(), statistic]


class Adelie(Tool):
    module = "adelie"
    ladders: ClassVar = dict.fromkeys(("path", "cv"), tuple(10.0**-digits for digits in range(6, 15)))

    def fit(self, X: Any, y: Any, tol: float) -> Any:
        threads = len(os.sched_getaffinity(0))
        X = self.library.matrix.sparse(X, n_threads=threads) if sparse.issparse(X) else np.asfortranarray(X)
        settings = {"lmda_path": self.problem.lambdas, "alpha": self.mix, "tol": tol, "n_threads": threads}
        return self.library.grpnet(X, self.library.glm.gaussian(y), early_exit=False, progress_bar=False, **settings)

    def path(self, tol: float) -> Any:
        return self.fit(self.problem.X, self.problem.y, tol).betas

    def cv(self, tol: float) -> Any:
        """Its own cross-validation takes neither given folds nor a given grid."""
        X, y, total = self.problem.X, self.problem.y, 0
        for train, test in self.problem.splits:
            fold = self.fit(X[train], y[train], tol)
            total += np.mean((X[test] @ fold.betas.T + fold.intercepts - y[test, None]) ** 2, axis=0)
        self.path(tol)  # The refit, which the others make too.
        return total / FOLDS


class Glmnet(Tool):
    """It runs in R, which measures it. RSCRIPT may name the program."""

    module = "subprocess"
    ladders = Adelie.ladders

    def fit(self, tol: float, folds: Any) -> Run:
        p = self.problem
        program = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
        if program is None:
            raise NotImplementedError("R is not installed")
        # glmnet scales y to unit variance, which changes the ridge term.
        spread = p.y.std()
        l1, l2 = self.mix / spread, 1 - self.mix
        arrays = {"y": p.y / spread, "lambdas": p.lambdas * (l1 + l2), "folds": folds}
        if sparse.issparse(p.X):
            arrays |= {name: getattr(p.X, name) for name in ("data", "indices", "indptr")}
        else:
            arrays["data"] = p.X.T
        for name, values in arrays.items():
            np.ascontiguousarray(values, dtype=float).tofile(p.folder / f"glmnet-{name}")
        command = [program, Path(__file__).with_name("glmnet.R"), p.folder, str(l1 / (l1 + l2)), str(tol)]
        seconds, megabytes = map(float, subprocess.check_output(command, text=True).split())
        answer = np.fromfile(p.folder / "glmnet-answer")
        return Run(spread**2 * answer if len(folds) else spread * answer.reshape(-1, p.shape[1]), seconds, megabytes)

    def path(self, tol: float) -> Run:
        return self.fit(tol, [])

    def cv(self, tol: float) -> Run:
        folds = np.empty(self.problem.shape[0])
        for fold, (_, test) in enumerate(self.problem.splits, 1):
            folds[test] = fold
        return self.fit(tol, folds)


class Skglm(Tool):
    module = "skglm"

    def path(self, tol: float) -> Any:
        p = self.problem  # Its tolerance is on the gradient, whose natural unit is λ.
        model = self.library.ElasticNet(l1_ratio=self.mix, tol=100 * tol * p.lambdas.min(), max_iter=500)
        return model.path(p.X, p.y, p.lambdas)[1][:-1].T


class Celer(Tool):
    module = "celer"

    def path(self, tol: float) -> Any:
        X, y, offsets = self.centred()
        settings = {"alphas": self.problem.lambdas, "l1_ratio": self.mix, "tol": tol, "max_iter": 200, "prune": True}
        return self.library.celer_path(X, y, "lasso", **settings, **offsets)[1].T


#: Those that tend to be quick come first, so that the others can be given up sooner.
TOOLS: dict[str, type[Tool]] = {
    "riata": Riata,
    "adelie": Adelie,
    "scikit-learn, tuned": ScikitLearnTuned,
    "glmnet": Glmnet,
    "skglm": Skglm,
    "celer": Celer,
    "scikit-learn": ScikitLearn,
    "statsmodels": Statsmodels,
    "polars and scikit-learn": Polars,
}
