"""RidgeCV."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MethodMapping

from riata import _core
from riata._estimator import Bounded, Penalized, estimator, one_or_all
from riata._folds import held_out, is_routing, make_splits, route, splitter_router
from riata._inputs import Data, Floats, collected, doubles, is_sparse, per_row
from riata._keywords import Select
from riata._least_squares import Ridge
from riata._messages import warn_unless_converged
from riata._options import Splits
from riata._parameters import COMMON_RULES, NON_NEGATIVES, NONE, either, one_of

_ENGINE_SCORES = (None, "r2", "neg_mean_squared_error")


class _Predicted(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer, which wants an estimator and its input, score predictions that are already made."""

    def predict(self, predictions: Floats) -> Floats:
        return predictions


@estimator
class RidgeCV(Penalized, Bounded):
    """`Ridge` with `alpha` chosen by cross-validation, with scikit-learn's parameters and fitted attributes.

    Args:
        cv: None is exact leave-one-out in closed form, which cannot have bounds.
        gcv_mode: Accepted; the engine picks the factorisation.
        select: "min" takes the best score; "1se" the largest alpha within one standard error of it.
        standardize: With `cv` the scales are learnt inside each fold. Leave-one-out must take them from all rows, and
            then sets `approximate_`.
        penalty_factor, lower, upper, n_jobs: As for `Ridge`.
    """

    alphas: ArrayLike = field(default=(0.1, 1.0, 10.0), kw_only=False)
    scoring: Any = None
    cv: Any = None
    gcv_mode: str | None = None
    store_cv_results: bool = False
    alpha_per_target: bool = False
    select: Select = "min"

    _rules = COMMON_RULES | {"alphas": NON_NEGATIVES, "gcv_mode": either(NONE, one_of("auto", "svd", "eigen"))}

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any) -> Self:
        """`params` go to the splitter: ``groups``, or with metadata routing whatever it and the scorer ask for."""
        X = collected(X)
        x, y = self._read(X, y)
        self._check_combination()
        data = self._dataset(x, y, sample_weight)
        weights = None if sample_weight is None else per_row(sample_weight, "sample_weight", x.rows)
        split_params, score_params = route(self, weights, params)
        alphas = doubles(self.alphas, "alphas")
        splits = None if self.cv is None else make_splits(self.cv, X, y, split_params)
        options = self._options(data, lambdas=alphas, l1_ratio=0, lambda_total=True, splits=splits, select=self.select)
        per_target = bool(self.alpha_per_target)
        if splits is None:
            by_rows = None if self.scoring is None else self._row_scorer(y, score_params)
            found = _core.tune_by_leaving_out(data, options, per_target, bool(self.store_cv_results), by_rows)
        else:
            built_in = self.scoring in _ENGINE_SCORES and not is_routing()
            by_folds = None if built_in else self._fold_scorer(X, y, alphas, splits, score_params)
            found = _core.tune_on_folds(data, options, self.scoring == "neg_mean_squared_error", by_folds)
        warn_unless_converged(found)

        scores = found.scores
        if splits is None and self.scoring is None and weights is not None:
            scores = scores * weights.mean()  # scikit-learn divides by the count of the rows, and not by their weight.
        choices = slice(None if per_target else 1)
        self.alpha_ = one_or_all(alphas[found.chosen[choices]].tolist(), np.array)
        self.best_score_ = one_or_all(list(scores[choices]), np.array)
        self.approximate_ = found.approximate
        self.__dict__.pop("cv_results_", None)
        if self.store_cv_results:
            self.cv_results_ = found.by_row.reshape(*y.shape, len(alphas))
        self._store(found.solutions, y)
        return self

    def _check_combination(self) -> None:
        if self.cv is not None:
            for name in ("store_cv_results", "alpha_per_target"):
                if getattr(self, name):
                    raise ValueError(f"cv!=None and {name}=True are incompatible")
        elif self.lower is not None or self.upper is not None:
            raise ValueError("lower and upper need cv: with bounds, leave-one-out has no closed form")

    def _row_scorer(self, y: Floats, params: dict[str, Any]) -> Callable[[int, Floats], float]:
        scorer, columns = self._scorer(), y.reshape(len(y), -1)

        def score(first: int, values: Floats) -> float:
            predicted = values.reshape(-1, len(y)).T
            actual = columns[:, first : first + predicted.shape[1]]
            if predicted.shape[1] == 1:
                predicted, actual = predicted[:, 0], actual[:, 0]
            return float(scorer(_Predicted(), predicted, actual, **params))

        return score

    def _fold_scorer(
        self, X: Data, y: Floats, alphas: Floats, splits: Splits, params: dict[str, Any]
    ) -> Callable[[int, int, Sequence[_core.Solution]], float]:
        """A scorer may look at the estimator and at X, so it gets a `Ridge` that holds the engine's fit."""
        shared = {name: value for name, value in self.get_params(deep=False).items() if hasattr(Ridge, name)}
        ridge, scorer = Ridge(**shared), self._scorer()
        ridge._read_x(X, reset=True)
        X = X.tocsr() if is_sparse(X) else X
        tests = [np.arange(len(y))[np.asarray(test)] for _, test in splits]

        def score(fold: int, position: int, fits: Sequence[_core.Solution]) -> float:
            rows = tests[fold]
            ridge.set_params(alpha=alphas[position])._store(fits, y)
            return float(scorer(ridge, _safe_indexing(X, rows), y[rows], **held_out(params, rows, len(y))))

        return score

    def _scorer(self) -> Any:
        if self.scoring is None and is_routing():
            return get_scorer("r2").set_score_request(sample_weight=True)
        return get_scorer(self.scoring or "r2")

    def get_metadata_routing(self) -> Any:
        mapping = MethodMapping().add(caller="fit", callee="score")
        return splitter_router(self).add(scorer=self._scorer(), method_mapping=mapping)
