"""What the scikit-learn estimators share. Each is a dataclass, whose fields are its parameters."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, Unpack, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from riata import _core
from riata._inputs import Data, Floats, array_dataset, collected, is_sparse, is_sparse_frame, matrix, numbers
from riata._keywords import PerTerm
from riata._messages import show_notices
from riata._options import ValidationKeywords, options, run_options
from riata._parameters import COMMON_RULES, Rule
from riata._table import assign, default

Class = TypeVar("Class")

_NO_RANGE = (np.inf, -np.inf)
DEFAULT_TOL: float = default("tol")
#: Newton's method stops at the tolerance, and scikit-learn's checks compare two fits to seven digits.
NEWTON_TOL = 1e-8
DEFAULT_MAX_ITER: int = default("max_iter")


@dataclass_transform(eq_default=False, kw_only_default=True)
def estimator(cls: type[Class]) -> type[Class]:
    """Writes the ``__init__`` that scikit-learn asks for: it stores each parameter and does nothing else."""
    return dataclass(cls, repr=False, eq=False, kw_only=True)


def _is_plain(values: object, dimensions: tuple[int, ...]) -> bool:
    """Whether scikit-learn's checks, which take longer than a small fit, would let an array through as it is."""
    return type(values) is np.ndarray and values.dtype.kind == "f" and values.ndim in dimensions and values.size > 0


def dense(coefficients: Any) -> Any:
    """`sparsify` leaves `coef_` as a sparse array."""
    return coefficients.toarray() if is_sparse(coefficients) else coefficients


def _print_progress(stage: str, done: float) -> None:
    print(f"\r{stage}: {done:.0%}", end="", file=sys.stderr, flush=True)


@estimator
class Estimator(BaseEstimator):  # type: ignore[misc]
    """Reads X, turns parameters into the engine's options, and gives b + x·β from `coef_` and `intercept_`."""

    fit_intercept: bool = True
    n_jobs: int | None = None

    _rules: ClassVar[dict[str, Rule]] = COMMON_RULES
    if TYPE_CHECKING:
        coef_: Floats = field(init=False)
        intercept_: Any = field(init=False)

    def _linear_predictors(self, X: Data) -> Floats:
        """A row of the result for each row of `coef_`."""
        check_is_fitted(self, "coef_")
        x = self._read_x(X, reset=False)
        coefs = np.ascontiguousarray(np.atleast_2d(dense(self.coef_)), dtype=np.float64)
        intercepts = np.full(len(coefs), self.intercept_, dtype=np.float64)
        return _core.predict(x, coefs, intercepts, run_options(self.n_jobs)).reshape(len(coefs), x.rows)

    def _read_x(self, X: Data, *, reset: bool) -> _core.Matrix:
        """Records the columns' count and names, or checks them against those recorded."""
        if _is_plain(X, (2,)) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == getattr(self, "n_features_in_", None):
                return matrix(X)
        X = collected(X)
        if is_sparse(X) or is_sparse_frame(X) or np.ma.isMaskedArray(X):
            x = matrix(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
            return x
        return matrix(validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False))

    def _start(self, X: Data, y: Any, *, reset: bool = True) -> _core.Matrix:
        """Starts a fit: checks the parameters, and gives X's view."""
        for name, rule in self._rules.items():
            if name in vars(self) and not rule.accepts(getattr(self, name)):
                raise rule.error(self, name)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return self._read_x(X, reset=reset)

    def _named_dataset(self, x: _core.Matrix, y: Any, **keywords: Any) -> _core.Dataset:
        return array_dataset(x, y, list(getattr(self, "feature_names_in_", ())), **keywords)

    def _options(self, data: _core.Dataset | None, **more: Unpack[ValidationKeywords]) -> _core.Options:
        """The options that the shared parameters stand for, and `more`."""
        given: dict[str, Any] = {name: value for name, value in vars(self).items() if name in _SHARED_KEYWORDS}
        given.setdefault("standardize", False)
        given["family"] = "gaussian"
        if getattr(self, "verbose", False):
            given["progress"] = _print_progress
        given.update(more)
        found = options(data, None if data is None else data.rows, **given)
        if getattr(self, "positive", False):
            lower = _core.get_option(found, "lower")
            assign(found, "lower", np.maximum(lower, 0) if isinstance(lower, np.ndarray) else 0)
        return found

    def _resumed(self, shape: tuple[int, ...]) -> Floats | None:
        """With `warm_start`, the coefficients of the last fit, which must have this shape."""
        if not getattr(self, "warm_start", False) or not hasattr(self, "coef_"):
            return None
        starts = np.atleast_2d(dense(self.coef_))
        if starts.shape != shape:
            raise ValueError(f"warm_start needs the shapes of the last fit: coef_ is {starts.shape}, and not {shape}")
        return starts

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@estimator
class LinearEstimator(RegressorMixin, Estimator):  # type: ignore[misc]
    """A regressor."""

    _multi_output: ClassVar[bool] = True
    _target_range = _NO_RANGE

    def predict(self, X: Data) -> Floats:
        """A value for each row or, if `coef_` has a row for each target, a column for each."""
        values = self._means(self._linear_predictors(X))
        show_notices(_core.far_predictions(values.ravel(), self._target_range))
        return values.ravel() if np.ndim(self.coef_) == 1 else values.T

    def _means(self, predictors: Floats) -> Floats:
        return predictors

    def _read(self, X: Data, y: Any, *, reset: bool = True) -> tuple[_core.Matrix, Floats]:
        """Starts a fit, and gives X's view and y with the dimensions that it came with."""
        x = self._start(X, y, reset=reset)
        if reset:
            self._target_range = _NO_RANGE
        if not _is_plain(y, (1, 2)) and not np.ma.isMaskedArray(y):
            y = check_array(collected(y), dtype=np.float64, ensure_2d=False, input_name="y", estimator=self)
        y = numbers(y, "y")
        if y.ndim == 1 or self._multi_output:
            return x, y
        return x, column_or_1d(y, warn=True)

    def _dataset(self, x: _core.Matrix, y: Floats, sample_weight: Any = None) -> _core.Dataset:
        data = self._named_dataset(x, y, sample_weight=sample_weight)
        show_notices(data.notices)
        least, greatest = zip(self._target_range, data.target_range, strict=True)
        self._target_range = min(least), max(greatest)
        return data

    def _store(self, solutions: Sequence[_core.Solution], y: Floats) -> None:
        """Sets `coef_` and `intercept_` from a solution for each target, in scikit-learn's shapes."""
        coefs = [solution.dense(self.n_features_in_) for solution in solutions]
        intercepts = np.array([solution.intercept for solution in solutions])
        self.coef_ = coefs[0] if len(coefs) == 1 else np.array(coefs)
        self.intercept_ = 0.0 if not self.fit_intercept else intercepts[0] if y.ndim == 1 else intercepts

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._multi_output
        return tags


_SHARED_KEYWORDS = {"fit_intercept", "n_jobs", "standardize", "penalty_factor", "lower", "upper", "tol", "max_iter"}


@estimator
class Bounded(LinearEstimator):
    lower: PerTerm = None
    upper: PerTerm = None


@estimator
class Penalized(LinearEstimator):
    standardize: bool = False
    penalty_factor: PerTerm = None


def one_or_all(values: list[Any], combine: Callable[[list[Any]], Any] = list) -> Any:
    """A fitted attribute with a value for each target, which scikit-learn unwraps if there is just one."""
    return values[0] if len(values) == 1 else combine(values)


def iterations(solution: _core.Solution) -> int:
    """scikit-learn counts the check that finds the start to be optimal as an iteration."""
    return max(1, solution.iterations)
