"""LinearRegression and Ridge."""

from __future__ import annotations

from dataclasses import field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._estimator import DEFAULT_TOL, Bounded, Penalized, estimator, iterations
from riata._inputs import Data, Floats
from riata._intervals import IntervalKind, with_intervals
from riata._messages import warn_unless_converged
from riata._options import run_options
from riata._parameters import COMMON_RULES, NON_NEGATIVES, one_of


@estimator
class LinearRegression(Bounded):
    """Ordinary or weighted least squares, with scikit-learn's parameters and fitted attributes.

    Rank is decided on scaled columns, so `tol` has no part in it; it only ends the iteration on large sparse X. With
    dependent columns the answer is the one of least norm.

    Args:
        lower, upper: Bounds on the coefficients: one value, one for each column, or a dict by column name.
        n_jobs: Threads; by default all cores.
    """

    copy_X: bool = True
    tol: float = DEFAULT_TOL
    positive: bool = False

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        options = self._options(data, lambdas=0)
        paths = _core.fit_paths(data, options)
        warn_unless_converged(*paths)
        self._store([path.solution(0) for path in paths], y)
        if y.ndim == 2:
            self.coef_ = np.atleast_2d(self.coef_)
        for stale in ("rank_", "singular_", "_factored"):
            self.__dict__.pop(stale, None)
        if paths[0].rank >= 0:
            self.rank_ = paths[0].rank
        if paths[0].has_factor():
            self._factored = paths[0]
        self._model = _core.make_model(data, paths[0], 0, options) if y.ndim == 1 else None
        return self

    def predict(self, X: Data, interval: IntervalKind | None = None, confidence: float = 0.95) -> Any:
        """With `interval`, "confidence" or "prediction", it gives `Intervals` as `Model.predict` does."""
        values = super().predict(X)
        if interval is None:
            return values
        if self._model is None:
            raise ValueError("intervals need a fit to a 1-D target")
        x = self._read_x(X, reset=False)
        return with_intervals(values, self._model, x, interval, confidence, None, run_options(self.n_jobs))

    @cached_property
    def singular_(self) -> Floats:
        """Of the centred, weighted X. They can cost more than the fit, so they are worked out on first use."""
        if "_factored" not in self.__dict__:
            raise AttributeError("singular_ exists only after a fit by a factorisation")
        return self._factored.singular_values()

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the singular values in place of the much larger factor."""
        state = dict(super().__getstate__())
        if state.pop("_factored", None) is not None:
            state["singular_"] = self.singular_
        return state


@estimator
class Ridge(Penalized, Bounded):
    """Minimises ``Σ w (y − b − x·β)² + alpha ‖β‖²``, with scikit-learn's parameters and fitted attributes.

    Args:
        alpha: One value, or one for each target.
        solver: Accepted; the engine picks the method, and `solver_` names it.
        standardize: Penalise each coefficient in units of its column's standard deviation.
        penalty_factor, lower, upper: A multiplier of the penalty, and bounds on the coefficients: one value, one for
            each column, or a dict by column name.
        n_jobs: Threads; by default all cores.
    """

    alpha: ArrayLike = field(default=1.0, kw_only=False)
    copy_X: bool = True
    max_iter: int | None = None
    tol: float = DEFAULT_TOL
    solver: str = "auto"
    positive: bool = False
    random_state: Any = None

    _rules = COMMON_RULES | {
        "alpha": NON_NEGATIVES,
        "solver": one_of("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"),
    }

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        alphas = np.ravel(self.alpha)
        if len(alphas) not in (1, data.targets):
            raise ValueError(f"alpha has {len(alphas)} values; it must have one, or one for each target in y")
        options = self._options(data, lambdas=alphas, l1_ratio=0, lambda_total=True)
        if len(alphas) > 1:
            options.set_per_target()
        paths = _core.fit_paths(data, options)
        solutions = [path.solution(0) for path in paths]
        warn_unless_converged(*paths)
        self._store(solutions, y)
        self.n_iter_ = np.array([iterations(solution) for solution in solutions])
        self.solver_ = paths[0].method
        return self
