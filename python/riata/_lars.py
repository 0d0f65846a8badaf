"""Lars and LassoLars."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from riata import _core
from riata._estimator import Penalized, estimator, one_or_all
from riata._inputs import Data
from riata._messages import warn_unless_converged
from riata._parameters import COMMON_RULES, NON_NEGATIVE, NONE, either, integer_from
from riata._results import coefficient_rows
from riata._table import assign_all


@estimator
class _AlongKnots(Penalized, ABC):
    verbose: int = False
    precompute: Any = "auto"
    eps: float = float(np.finfo(float).eps)
    copy_X: bool = True
    fit_path: bool = True
    jitter: float | None = None
    random_state: Any = None

    _rules = COMMON_RULES | {
        "eps": NON_NEGATIVE,
        "jitter": either(NONE, NON_NEGATIVE),
        "n_nonzero_coefs": integer_from(1),
        "max_iter": either(NONE, integer_from(0)),
    }

    def fit(self, X: Data, y: Any, Xy: ArrayLike | None = None) -> Self:
        """`Xy` is accepted; the engine forms it in its own pass over X."""
        x, y = self._read(X, y)
        if self.jitter is not None:
            y = (y.T + check_random_state(self.random_state).uniform(high=self.jitter, size=len(y))).T
        data = self._dataset(x, y)
        options = self._options(data, max_iter=None)
        paths = _core.lars_paths(data, options, self._limits())
        warn_unless_converged(*paths)

        knots = [path.lambdas() for path in paths]
        ends = [path.solution(len(alphas) - 1) for path, alphas in zip(paths, knots, strict=True)]
        self._store(ends, y if self.fit_path else y.reshape(len(y), -1))
        self.n_iter_ = one_or_all([max(1, len(alphas) - 1) for alphas in knots])
        if self.fit_path:
            coef_paths = [coefficient_rows(path).toarray().T for path in paths]
            self.alphas_ = one_or_all(knots)
            self.coef_path_ = one_or_all(coef_paths)
            self.active_ = one_or_all([path.order_of_entry().tolist() for path in paths])
        else:
            for stale in ("coef_path_", "active_"):
                self.__dict__.pop(stale, None)
            self.alphas_ = one_or_all([alphas[-1:] for alphas in knots])
            self.coef_ = np.atleast_2d(self.coef_)  # scikit-learn keeps the axis of targets here, even for one.
        return self

    @abstractmethod
    def _limits(self) -> _core.LarsOptions:
        """Which path to follow, and where to stop."""


@estimator
class Lars(_AlongKnots):
    """Least angle regression, with scikit-learn's parameters and fitted attributes.

    Args:
        precompute, eps, copy_X: Accepted; the engine picks the method and tells dependent columns by their own scale.
        standardize: Compare the columns in units of their standard deviations.
        penalty_factor: Divides each column's correlation: one value, one for each column, or a dict by column name.
        n_jobs: Threads; by default all cores.
    """

    n_nonzero_coefs: int = 500

    def _limits(self) -> _core.LarsOptions:
        return assign_all(_core.LarsOptions(), {"method": "lar", "max_terms": self.n_nonzero_coefs})


@estimator
class LassoLars(_AlongKnots):
    """`Lasso` by following its exact path down to `alpha`, with scikit-learn's parameters and fitted attributes.

    Args:
        max_iter: The most knots to pass. By default there is no limit.
        standardize, penalty_factor, n_jobs: As for `Lasso`.
    """

    alpha: float = field(default=1.0, kw_only=False)
    max_iter: int | None = None
    positive: bool = False

    def _limits(self) -> _core.LarsOptions:
        return assign_all(_core.LarsOptions(), {"min_lambda": self.alpha, "max_steps": self.max_iter})
