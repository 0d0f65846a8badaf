"""RidgeCV."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MethodMapping

from riata import _core
from riata._estimator import Bounded, Penalized, estimator, one_or_all
from riata._folds import is_routing, make_splits, route, splitter_router
from riata._inputs import Data, Floats, Integers, doubles, is_sparse, per_row
from riata._least_squares import Ridge
from riata._messages import warn_unless_converged
from riata._options import Select, Splits
from riata._parameters import COMMON_RULES, NON_NEGATIVES, NONE, either, one_of

_ENGINE_SCORES = (None, "r2", "neg_mean_squared_error")


class _Predicted(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer, which wants an estimator and its input, score predictions that are already made."""

    def predict(self, predictions: Floats) -> Floats:
        return predictions


def _mean_over_targets(errors: Floats, rows: Any) -> Floats:
    mean: Floats = errors[:, rows].mean(axis=2)
    return mean


def _rows_of(value: Any, rows: Integers, count: int) -> Any:
    """A scorer's keyword for some rows, if it has a value for each."""
    return _safe_indexing(value, rows) if np.shape(value)[:1] == (count,) else value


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
        x, y = self._read(X, y)
        self._check_combination()
        data = self._dataset(x, y, sample_weight)
        weights = None if sample_weight is None else per_row(sample_weight, "sample_weight", x.rows)
        split_params, score_params = route(self, weights, params)
        alphas = doubles(self.alphas, "alphas")
        self.__dict__.pop("cv_results_", None)
        self.approximate_ = False
        if self.cv is None:
            self._leave_one_out(data, alphas, y, weights, score_params)
            return self
        splits = make_splits(self.cv, X, y, split_params)
        # The engine makes a pass for each target, and a search makes one for each alpha and fold.
        if self.scoring in _ENGINE_SCORES and data.targets <= len(alphas) and not is_routing():
            self._cross_validate(data, alphas, y, splits)
        else:
            self._search(X, alphas, y, splits, weights, score_params)
        return self

    def _check_combination(self) -> None:
        if self.cv is not None:
            for name in ("store_cv_results", "alpha_per_target"):
                if getattr(self, name):
                    raise ValueError(f"cv!=None and {name}=True are incompatible")
        elif self.lower is not None or self.upper is not None:
            raise ValueError("lower and upper need cv: with bounds, leave-one-out has no closed form")

    def _ridge_options(self, data: _core.Dataset, alphas: Floats, splits: Splits | None = None) -> _core.Options:
        options = self._options(data, lambdas=alphas, l1_ratio=0, splits=splits)
        options.grid.per_total_weight = True
        return options

    def _choose(self, alphas: Floats, scores: Floats, parts: Callable[[], Floats]) -> int:
        """`parts` gives the terms that each score is the mean of, a row for each alpha."""
        best = int(np.argmax(np.where(np.isnan(scores), -np.inf, scores)))
        if self.select == "min" or (count := len(terms := parts()[best])) < 2:
            return best
        within = scores >= scores[best] - terms.std(ddof=1) / np.sqrt(count)
        return int(np.argmax(np.where(within, alphas, -np.inf))) if within.any() else best

    def _leave_one_out(
        self, data: _core.Dataset, alphas: Floats, y: Floats, weights: Floats | None, score_params: dict[str, Any]
    ) -> None:
        if self.select == "1se" and self.scoring is not None:
            raise ValueError('select="1se" with scoring needs cv: one score over all rows has no standard error')
        keep_rows = self.scoring is not None or self.store_cv_results or self.select == "1se"
        choose = partial(self._choose_by_rows, alphas, y, weights, score_params)
        found = _core.ridge_leave_one_out(data, self._ridge_options(data, alphas), bool(keep_rows), choose)
        self._store([each.path.solution(0) for each in found], y)
        self.approximate_ = found[0].approximate

    def _choose_by_rows(
        self,
        alphas: Floats,
        y: Floats,
        weights: Floats | None,
        params: dict[str, Any],
        found: Sequence[_core.LeaveOneOut],
    ) -> Integers:
        """Sets the attributes that describe the choice, and gives each target's position among the alphas."""
        # A result for each alpha, row and target: weighted squared errors, or for a scorer predictions.
        rows = np.stack([each.residuals.reshape(len(alphas), -1) for each in found], axis=2)
        per_target = bool(self.alpha_per_target) and len(found) > 1
        groups = [slice(target, target + 1) for target in range(len(found))] if per_target else [slice(None)]
        if self.scoring is None:
            mse = np.array([each.mse for each in found]) * (1 if weights is None else weights.mean())
            scores = [-mse[group].mean(axis=0) for group in groups]
            rows = rows**2 * (weights[:, None] if rows.size and weights is not None else 1)
        else:
            rows = y.reshape(len(y), -1) - rows
            scores = [self._score(rows[..., group], y.reshape(len(y), -1)[:, group], params) for group in groups]

        present = slice(None) if weights is None else weights > 0
        chosen = [
            self._choose(alphas, score, partial(_mean_over_targets, rows[..., group], present))
            for score, group in zip(scores, groups, strict=True)
        ]
        self.alpha_ = one_or_all([float(alphas[at]) for at in chosen], np.array)
        self.best_score_ = one_or_all([score[at] for score, at in zip(scores, chosen, strict=True)], np.array)
        if self.store_cv_results:
            self.cv_results_ = np.moveaxis(rows, 0, -1).reshape(*y.shape, len(alphas))
        return np.resize(chosen, len(found))

    def _score(self, predictions: Floats, y: Floats, params: dict[str, Any]) -> Floats:
        if y.shape[1] == 1:
            predictions, y = predictions[..., 0], y[:, 0]
        scorer = self._scorer()
        return np.array([scorer(_Predicted(), each, y, **params) for each in predictions])

    def _cross_validate(self, data: _core.Dataset, alphas: Floats, y: Floats, splits: Splits) -> None:
        options = self._ridge_options(data, alphas, splits)
        found = [_core.cross_validate(data.target(target), options) for target in range(data.targets)]
        warn_unless_converged(all(each.converged and each.path.converged for each in found))
        folds = np.mean([each.curves[0].fold_r2() for each in found], axis=0).reshape(len(alphas), -1)
        folds = folds[:, ~np.isnan(folds[0])]  # R² is undefined where a fold's target is constant.
        if self.scoring == "neg_mean_squared_error" or folds.size == 0:
            folds = -np.mean([each.curves[0].fold_mse() for each in found], axis=0).reshape(len(alphas), -1)
        chosen = self._choose_by_folds(alphas, folds)
        self._store([each.path.solution(chosen) for each in found], y)

    def _search(
        self, X: Data, alphas: Floats, y: Floats, splits: Splits, weights: Floats | None, score_params: dict[str, Any]
    ) -> None:
        """A scorer may look at the estimator and at X, so it gets a fitted `Ridge` for each alpha and fold."""
        shared = {name: value for name, value in self.get_params(deep=False).items() if hasattr(Ridge, name)}
        ridge, scorer = Ridge(**shared), self._scorer()
        X = X.tocsr() if is_sparse(X) else X
        folds = []
        for split in splits:
            train, test = (np.arange(len(y))[np.asarray(rows)] for rows in split)
            in_fold = np.bincount(train, minlength=len(y)) * (1 if weights is None else weights)
            held_out = _safe_indexing(X, test), y[test]
            params = {name: _rows_of(value, test, len(y)) for name, value in score_params.items()}
            folds.append([scorer(ridge.set_params(alpha=a).fit(X, y, in_fold), *held_out, **params) for a in alphas])
        ridge.set_params(alpha=alphas[self._choose_by_folds(alphas, np.transpose(folds))]).fit(X, y, weights)
        self.coef_, self.intercept_ = ridge.coef_, ridge.intercept_

    def _choose_by_folds(self, alphas: Floats, folds: Floats) -> int:
        scores = folds.mean(axis=1)
        chosen = self._choose(alphas, scores, lambda: folds)
        self.alpha_, self.best_score_ = alphas[chosen], scores[chosen]
        return chosen

    def _scorer(self) -> Any:
        if self.scoring is None and is_routing():
            return get_scorer("r2").set_score_request(sample_weight=True)
        return get_scorer(self.scoring or "r2")

    def get_metadata_routing(self) -> Any:
        mapping = MethodMapping().add(caller="fit", callee="score")
        return splitter_router(self).add(scorer=self._scorer(), method_mapping=mapping)
