"""ElasticNet and Lasso."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils.metadata_routing import UNUSED

from riata import _core
from riata._estimator import DEFAULT_MAX_ITER, DEFAULT_TOL, Bounded, Penalized, estimator, iterations, one_or_all
from riata._inputs import Data, Floats
from riata._messages import warn_unless_converged
from riata._table import assign


@estimator
class SparseEstimator(Penalized, Bounded):
    """The parameters of the lasso and the elastic net, with or without cross-validation."""

    precompute: Any = False
    max_iter: int | None = DEFAULT_MAX_ITER
    copy_X: bool = True
    tol: float = DEFAULT_TOL
    positive: bool = False
    random_state: Any = None
    selection: str = "cyclic"

    def _store_certified(self, solutions: list[_core.Solution], y: Any) -> None:
        self._store(solutions, y)
        self.dual_gap_ = one_or_all([np.float64(solution.certificate.gap) for solution in solutions], np.array)
        self.n_iter_ = one_or_all([iterations(solution) for solution in solutions])


@estimator
class _AtOneAlpha(SparseEstimator):
    alpha: float = field(default=1.0, kw_only=False)
    warm_start: bool = False

    __metadata_request__fit: ClassVar = {"check_input": UNUSED}

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, check_input: bool = True) -> Self:
        """`check_input` is accepted; the engine checks X as it reads it, at no cost."""
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        options = self._options(data, lambdas=self.alpha, l1_ratio=self.l1_ratio)
        starts = self._resumed((data.targets, data.terms))
        paths = _core.fit_paths(data, options) if starts is None else self._resume(data, options, starts)
        warn_unless_converged(*paths)
        self._store_certified([path.solution(0) for path in paths], y)
        return self

    def _resume(self, data: _core.Dataset, options: _core.Options, starts: Floats) -> list[_core.Path]:
        paths = []
        for target, start in enumerate(starts):
            assign(options, "start", start)
            paths.append(_core.fit_path(data.target(target), options))
        return paths

    @property
    def sparse_coef_(self) -> Any:
        """`coef_` as a CSR array, with a row for each target."""
        return csr_array(np.atleast_2d(self.coef_))


@estimator
class ElasticNet(_AtOneAlpha):
    """The elastic net, with scikit-learn's parameters and fitted attributes.

    It minimises ``(1/2W) Σ w (y − b − x·β)² + alpha (l1_ratio ‖β‖₁ + (1 − l1_ratio)/2 ‖β‖²)``.

    Args:
        tol, max_iter: The fit stops at a duality gap of `tol` times its objective, or with a ConvergenceWarning.
        precompute, selection, random_state, copy_X: Accepted; the engine picks the method, and never changes X.
        standardize: Penalise each coefficient in units of its column's standard deviation.
        penalty_factor, lower, upper: A multiplier of the penalty, and bounds on the coefficients: one value, one for
            each column, or a dict by column name.
        n_jobs: Threads; by default all cores.
    """

    l1_ratio: float = 0.5


@estimator
class Lasso(_AtOneAlpha):
    """Minimises ``(1/2W) Σ w (y − b − x·β)² + alpha ‖β‖₁``. It is `ElasticNet` with an `l1_ratio` of 1."""

    l1_ratio: ClassVar[float] = 1.0
