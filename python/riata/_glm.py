"""PoissonRegressor, GammaRegressor, TweedieRegressor and HuberRegressor."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import d2_tweedie_score

from riata import _core
from riata._estimator import DEFAULT_MAX_ITER, NEWTON_TOL, Bounded, Penalized, estimator, iterations
from riata._inputs import Data, Floats, per_row
from riata._messages import warn_unless_converged
from riata._parameters import COMMON_RULES, number, one_of

_FAMILIES_BY_POWER = {0: "gaussian", 1: "poisson", 2: "gamma"}


@estimator
class _RidgeOfLoss(Penalized, Bounded):
    """One fit of a family with a ridge penalty."""

    alpha: float = 1.0
    max_iter: int | None = DEFAULT_MAX_ITER
    tol: float = NEWTON_TOL
    warm_start: bool = False

    _multi_output = False

    def _fit(self, data: _core.Dataset, y: Floats, **keywords: Any) -> _core.Path:
        start = self._resumed((1, data.terms))
        options = self._options(data, l1_ratio=0, start=None if start is None else start[0], **keywords)
        path = _core.fit_path(data, options)
        solution = path.solution(0)
        self._store([solution], y)
        self.n_iter_ = iterations(solution)
        self.dual_gap_ = np.float64(solution.certificate.gap)
        return path


@estimator
class _Tweedie(_RidgeOfLoss):
    """A loss whose variance is a power of the mean."""

    solver: str = "lbfgs"
    verbose: int = 0

    _rules = COMMON_RULES | {"solver": one_of("lbfgs", "newton-cholesky")}

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        x, y = self._read(X, y)
        family = self._family()
        power = self.power if family == "tweedie" else None
        data = self._dataset(x, y, sample_weight)
        warn_unless_converged(self._fit(data, y, family=family, power=power, lambdas=self.alpha))
        return self

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """D², the share of the deviance that the model explains."""
        return float(d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=self.power))

    def _family(self) -> str:
        return _FAMILIES_BY_POWER.get(self.power, "tweedie")

    def _means(self, predictors: Floats) -> Floats:
        family = _core.Family.gaussian if self.power == 0 else _core.Family.poisson  # The others share its link.
        return _core.inverse_link(family, predictors).reshape(predictors.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.power != 0
        return tags


@estimator
class PoissonRegressor(_Tweedie):
    """Minimises ``(1/2W) Σ w deviance + alpha/2 ‖β‖²`` with a log link, as in scikit-learn. y is 0 or more.

    Args:
        solver: Accepted; the engine picks the method.
        standardize, penalty_factor, lower, upper, n_jobs, tol, max_iter: As for `ElasticNet`.
    """

    power = 1


@estimator
class GammaRegressor(_Tweedie):
    """`PoissonRegressor` with the Gamma deviance. y is above 0."""

    power = 2


@estimator
class TweedieRegressor(_Tweedie):
    """`PoissonRegressor` with the deviance of a variance that grows as the mean to this `power`.

    Args:
        power: 0 is least squares, 1 Poisson and 2 Gamma. Between those two, y may be 0 or any positive amount.
        link: "auto" is "identity" for power 0, and else "log". With any other power or link the loss is not convex, so
            that no fit could be certified, and it is refused.
    """

    power: float = 0.0
    link: str = "auto"

    _rules = _Tweedie._rules | {
        "power": number(lambda power: power == 0 or 1 <= power <= 2, "that is 0 or in [1, 2], as the loss is convex"),
        "link": one_of("auto", "identity", "log"),
    }

    def _family(self) -> str:
        if self.link == (other := "log" if self.power == 0 else "identity"):
            raise ValueError(f"link={other!r} is not provided for power={self.power}; use link='auto'")
        return super()._family()


@estimator
class HuberRegressor(_RidgeOfLoss):
    """Minimises ``Σ w (σ + σ H((y − b − x·β)/σ)) + alpha ‖β‖²`` over β and the scale σ, as in scikit-learn.

    H(z) is z² up to `epsilon`, and grows linearly from there. `scale_` is σ, and `outliers_` marks the rows past it.

    Args:
        standardize, penalty_factor, lower, upper, n_jobs, tol, max_iter: As for `ElasticNet`.
    """

    epsilon: float = 1.35
    alpha: float = 0.0001

    _rules = COMMON_RULES | {"epsilon": number(lambda epsilon: 1 <= epsilon < math.inf, "in [1, inf)")}

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        weights = per_row(1 if sample_weight is None else sample_weight, "sample_weight", x.rows)
        strength = self.alpha / weights.sum()
        path = self._fit(data, y, family="huber", huber_k=self.epsilon, huber_joint_scale=True, lambdas=strength)
        threshold = path.loss.threshold or 0
        self.scale_ = np.float64(threshold / self.epsilon)
        self.outliers_ = np.abs(y - self._linear_predictors(X)[0]) > threshold
        if not self.outliers_[weights > 0].any():
            # It is then ridge, whose factorisation is exact also where σ nears 0 because the terms fit every row.
            path = self._fit(data, y, lambdas=strength * self.scale_)
        warn_unless_converged(path)
        return self
