"""ElasticNetCV and LassoCV."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riata import _core
from riata._elastic_net import SparseEstimator
from riata._estimator import estimator
from riata._folds import make_splits, route, splitter_router
from riata._inputs import Data, doubles
from riata._keywords import Select
from riata._messages import warn_unless_converged
from riata._parameters import COMMON_RULES, FRACTIONS, NON_NEGATIVES, Rule, either, integer_from, number
from riata._plots import ValidationPlots

_GIVEN_GRID = Rule(lambda value: NON_NEGATIVES.accepts(value) and np.ndim(value) == 1, "numbers in [0, inf)")


@estimator
class _AlongPath(SparseEstimator, ValidationPlots):
    eps: float = 1e-3
    alphas: ArrayLike = 100
    precompute: Any = "auto"
    cv: Any = None
    verbose: int = False
    select: Select = "min"

    _rules = COMMON_RULES | {
        "eps": number(lambda eps: 0 < eps <= 1, "in (0, 1]"),
        "alphas": either(integer_from(1), _GIVEN_GRID),
        "l1_ratio": FRACTIONS,
    }
    _multi_output = False

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any) -> Self:
        """`params` go to the splitter: ``groups``, or with metadata routing whatever it asks for."""
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        splits = make_splits(self.cv, X, y, route(self, sample_weight, params)[0])
        automatic = isinstance(self.alphas, Integral)
        grid: dict[str, Any] = (
            {"n_lambdas": int(np.asarray(self.alphas)), "lambda_min_ratio": float(self.eps)}
            if automatic
            else {"lambdas": np.sort(doubles(self.alphas, "alphas"))[::-1]}
        )
        options = self._options(data, l1_ratio=getattr(self, "l1_ratio", 1), splits=splits, select=self.select, **grid)
        found = _core.cross_validate(data, options)
        warn_unless_converged(found)
        solution = found.path.solution(found.chosen)
        self._store_certified([solution], y)
        self.alpha_ = np.float64(solution.lambda_)
        if hasattr(self, "l1_ratio"):
            self.l1_ratio_ = np.float64(found.path.l1_ratio)
        self._validated = found
        curves = found.curves
        grids = np.array([curve.lambdas() for curve in curves])
        self.alphas_ = grids if automatic and len(curves) > 1 else grids[0]
        self.mse_path_ = np.squeeze(np.reshape([curve.fold_mse() for curve in curves], (*grids.shape, -1)))
        return self

    def _validation(self) -> tuple[_core.CrossValidation, list[str]]:
        check_is_fitted(self)
        return self._validated, list(getattr(self, "feature_names_in_", (f"x{j}" for j in range(self.n_features_in_))))

    def get_metadata_routing(self) -> Any:
        return splitter_router(self)


@estimator
class ElasticNetCV(_AlongPath):
    """`ElasticNet` with `alpha` and `l1_ratio` chosen by cross-validation, as in scikit-learn.

    Args:
        l1_ratio: One mix, or several to choose among. 0 has an automatic grid too.
        select: "min" takes the least error; "1se" the largest alpha within one standard error of it.
        standardize: The scales are learnt inside each fold.
        penalty_factor, lower, upper, n_jobs, tol, max_iter: As for `ElasticNet`.
    """

    l1_ratio: ArrayLike = 0.5


@estimator
class LassoCV(_AlongPath):
    """`Lasso` with `alpha` chosen by cross-validation. It is `ElasticNetCV` with an `l1_ratio` of 1."""
