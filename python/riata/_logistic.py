"""LogisticRegression and LogisticRegressionCV."""

from __future__ import annotations

from dataclasses import field
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import UNUSED, MethodMapping, process_routing

from riata import _core
from riata._classifier import LinearClassifier
from riata._estimator import DEFAULT_MAX_ITER, NEWTON_TOL, estimator, iterations
from riata._folds import held_out, is_routing, make_splits, route, splitter_router
from riata._inputs import Data, Floats, Integers, collected, doubles, is_sparse, per_row
from riata._messages import show_notices, warn_unless_converged
from riata._parameters import (
    BOOLEAN,
    FRACTION,
    FRACTIONS,
    NONE,
    POSITIVE,
    Rule,
    either,
    integer_from,
    number,
    number_or_numbers,
    one_of,
)

_STRENGTHS = number_or_numbers(lambda Cs: Cs > 0, "in (0, inf]")
_MIXES = {"l1": 1.0, "l2": 0.0}
#: How far below the others lies the score of a class without weight, whose probability is then 0 to the last digit.
_ABSENT_SCORE = -np.log(np.finfo(np.float64).max)


class _Fits(NamedTuple):
    """Each array starts with an axis for C."""

    coefs: Floats  #: Then a row of `coef_`, and the features followed by the intercept.
    iterations: Integers
    path: _core.Path


@estimator
class _Logistic(LinearClassifier):
    dual: bool = False
    tol: float = NEWTON_TOL
    intercept_scaling: float = 1
    random_state: Any = None
    solver: str = "lbfgs"
    max_iter: int | None = DEFAULT_MAX_ITER
    verbose: int = 0

    _rules = LinearClassifier._rules | {
        "penalty": either(NONE, one_of("l1", "l2", "elasticnet", "deprecated")),
        "dual": BOOLEAN,
        "intercept_scaling": POSITIVE,
        "solver": one_of("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"),
    }

    @property
    def _outputs(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)

    def _weighted(self, x: _core.Matrix, codes: Integers, weights: Floats) -> _core.Dataset:
        """Its classes are those of `classes_` that have some weight."""
        data = self._named_dataset(x, codes, sample_weight=weights, family="multinomial")
        if len(data.classes) < 2:
            raise ValueError("a fit needs at least 2 classes, but only one class has rows with any weight")
        return data

    def _solve(self, data: _core.Dataset, weight: float, Cs: Floats, mix: float, start: Floats | None = None) -> _Fits:
        """C Σ w loss + penalty is the engine's objective at λ = 1/(C W), where W is `weight`."""
        binary = self._outputs == 1
        present = [0] if binary else [int(code) for code in data.classes]
        options = self._options(
            data,
            family="binomial" if binary else "multinomial",
            lambdas=1 / (Cs * weight),
            l1_ratio=mix,
            start=None if start is None else start[present].T.ravel(),
        )
        path = _core.fit_path(data, options)
        solutions = [path.solution(position) for position in range(len(Cs))]
        coefs = np.zeros((len(Cs), self._outputs, data.terms + 1))
        coefs[..., -1] = _ABSENT_SCORE
        for table, solution in zip(coefs, solutions, strict=True):
            own = np.vstack(
                [
                    solution.dense(data.terms).reshape(data.terms, -1),
                    solution.intercept if binary else solution.intercepts,
                ]
            ).T
            if not binary:  # What no penalty decides is free to shift in all classes alike; scikit-learn's sums to 0.
                free = 0 if solution.lambda_ == 0 and self.lower is None and self.upper is None else -1
                own[:, free:] -= own[:, free:].mean(axis=0)
            table[present] = own
        return _Fits(coefs, np.array([iterations(solution) for solution in solutions]), path)

    def _store(self, coefs: Floats) -> None:
        self.coef_, self.intercept_ = coefs[:, :-1].copy(), coefs[:, -1].copy()

    def _refit(self, data: _core.Dataset, weight: float, C: float, mix: float) -> _Fits:
        fits = self._solve(data, weight, np.array([C]), mix, self._resumed((self._outputs, data.terms)))
        self._store(fits.coefs[0])
        self.dual_gap_ = np.float64(fits.path.solution(0).certificate.gap)
        return fits


@estimator
class LogisticRegression(_Logistic):
    """Binomial or multinomial logistic regression, with scikit-learn's parameters and fitted attributes.

    It minimises ``C Σ w loss + l1_ratio ‖β‖₁ + (1 − l1_ratio)/2 ‖β‖²``, where w includes `class_weight`.

    Args:
        penalty: The older way to set the mix: "l1", "l2", "elasticnet" for `l1_ratio`, or None for no penalty.
        solver, dual, intercept_scaling, random_state: Accepted; the engine picks the method, for any penalty and any
            number of classes, and never penalises the intercept.
        standardize, penalty_factor, lower, upper, n_jobs, tol, max_iter: As for `ElasticNet`.
    """

    penalty: str | None = field(default="deprecated", kw_only=False)
    C: float = 1.0
    l1_ratio: float | None = 0.0
    warm_start: bool = False

    _rules = _Logistic._rules | {"C": number(lambda C: C > 0, "in (0, inf]"), "l1_ratio": either(NONE, FRACTION)}

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        x = self._start(X, y)
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise ValueError("l1_ratio must be specified when penalty is elasticnet")
        codes = self._learn_classes(y, x.rows)
        weights = self._weights(codes, sample_weight)
        data = self._weighted(x, codes, weights)
        show_notices(data.notices)
        mix = _MIXES.get(str(self.penalty), self.l1_ratio or 0)
        fits = self._refit(data, weights.sum(), np.inf if self.penalty is None else self.C, mix)
        warn_unless_converged(fits.path)
        self.n_iter_ = fits.iterations
        return self


@estimator
class LogisticRegressionCV(_Logistic):
    """`LogisticRegression` with `C` and `l1_ratio` chosen by cross-validation, as in scikit-learn.

    Args:
        Cs: The values to try, or how many to spread evenly in the logarithm from 1e-4 to 1e4.
        l1_ratios: The mixes to try; by default ridge alone.
        scoring: By default accuracy.
        refit: Whether to fit all rows at the best C, or else to average the best fit of each fold.
        use_legacy_attributes: Unless it is False, `scores_`, `coefs_paths_` and `C_` have an entry for each class.
        standardize: The scales are learnt inside each fold.
    """

    Cs: ArrayLike = 10
    l1_ratios: Any = "warn"
    cv: Any = None
    penalty: str = "deprecated"
    scoring: Any = "warn"
    refit: bool = True
    use_legacy_attributes: bool | str = "warn"

    _rules = _Logistic._rules | {
        "penalty": one_of("l1", "l2", "elasticnet", "deprecated"),
        "Cs": either(integer_from(1), Rule(lambda Cs: np.ndim(Cs) == 1 and _STRENGTHS.accepts(Cs), "numbers above 0")),
        "l1_ratios": either(NONE, one_of("warn"), FRACTIONS),
        "scoring": Rule(lambda s: s is None or callable(s) or s in ("warn", *get_scorer_names()), "a scorer or None"),
        "refit": BOOLEAN,
        "use_legacy_attributes": either(BOOLEAN, one_of("warn")),
    }
    __metadata_request__score: ClassVar = {"sample_weight": UNUSED}

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any) -> Self:
        """`params` go to the splitter: ``groups``, or with metadata routing whatever it and the scorer ask for."""
        X = collected(X)
        x = self._start(X, y)
        mixes = self._mixes()
        codes = self._learn_classes(y, x.rows)
        weights = self._weights(codes, sample_weight)
        data = self._weighted(x, codes, weights)
        show_notices(data.notices)
        Cs = np.logspace(-4, 4, int(self.Cs)) if isinstance(self.Cs, Integral) else doubles(self.Cs, "Cs")
        self.Cs_ = Cs
        split_params, score_params = route(
            self, None if sample_weight is None else per_row(sample_weight, "sample_weight", x.rows), params
        )
        X = X.tocsr() if is_sparse(X) else X if hasattr(X, "columns") else np.asarray(X)
        everyone, folds, scores = np.arange(x.rows), [], []
        for train, test in make_splits(self.cv, X, self.classes_[codes], split_params, classifier=True):
            own = weights * np.bincount(everyone[np.asarray(train)], minlength=x.rows)  # A fold is a set of weights.
            rows = self._weighted(x, codes, own)
            folds.append([self._solve(rows, own.sum(), Cs, mix) for mix in mixes])
            scores.append(self._held_out_scores(folds[-1], X, codes, everyone[np.asarray(test)], score_params))

        # The axes are the fold, the mix and C. Of equal scores the first C wins, and then the first mix.
        self.scores_: Any = np.array(scores)
        self.coefs_paths_: Any = np.array([[fits.coefs for fits in fold] for fold in folds])
        self.n_iter_ = np.array([[fits.iterations for fits in fold] for fold in folds])
        judged = self.scores_.sum(axis=0, keepdims=True) if self.refit else self.scores_
        best_C, best_mix = np.divmod(judged.swapaxes(1, 2).reshape(len(judged), -1).argmax(axis=1), len(mixes))
        self.C_: Any = float(Cs[best_C].mean())
        self.l1_ratio_: Any = float(mixes[best_mix].mean())
        if self.refit:
            folds.append([self._refit(data, weights.sum(), self.C_, self.l1_ratio_)])
        else:
            self._store(self.coefs_paths_[np.arange(len(judged)), best_mix, best_C].mean(axis=0))
        warn_unless_converged(*(fits.path for fold in folds for fits in fold))
        self._lay_out(mixes)
        return self

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, **score_params: Any) -> float:
        """By `scoring`."""
        given = score_params if sample_weight is None else score_params | {"sample_weight": sample_weight}
        if is_routing():
            given = process_routing(self, "score", **given)["scorer"]["score"]
        elif score_params:
            raise ValueError(f"score takes {sorted(score_params)} only if enable_metadata_routing=True")
        return float(self._scorer()(self, X, y, **given))

    def get_metadata_routing(self) -> Any:
        mapping = MethodMapping().add(caller="fit", callee="score").add(caller="score", callee="score")
        return splitter_router(self).add(scorer=self._scorer(), method_mapping=mapping)

    def _scorer(self) -> Any:
        return get_scorer("accuracy" if self.scoring in (None, "warn") else self.scoring)

    def _has_mixes(self) -> bool:
        return self.l1_ratios is not None and not isinstance(self.l1_ratios, str)

    def _mixes(self) -> Floats:
        if self.penalty == "elasticnet" and not self._has_mixes():
            raise ValueError("l1_ratios must be specified when penalty is elasticnet")
        mixes = np.atleast_1d(doubles(self.l1_ratios if self._has_mixes() else 0, "l1_ratios"))
        return np.full_like(mixes, _MIXES[self.penalty]) if self.penalty in _MIXES else mixes

    def _held_out_scores(
        self, fold: list[_Fits], X: Data, codes: Integers, test: Integers, params: dict[str, Any]
    ) -> list[list[float]]:
        """For each mix and C. A scorer may look at the estimator and at X, so it gets one that holds each fit."""
        model, scorer = LogisticRegression(n_jobs=self.n_jobs), self._scorer()
        # The named scorers take the label 1 for the positive class, whatever the labels are.
        model.classes_ = self.classes_ if callable(self.scoring) else np.arange(len(self.classes_))
        model._read_x(X, reset=True)
        params = held_out(params, test, len(codes))
        lacking = np.setdiff1d(codes, codes[test])
        if len(lacking) > 0 and self.scoring in ("neg_log_loss", "neg_brier_score", "d2_log_loss_score"):
            # They want to see every class, so a row of weight 0 stands for each that the fold lacks.
            weights = np.r_[params.get("sample_weight", np.ones(len(test))), np.zeros(len(lacking))]
            params["sample_weight"] = weights
            test = np.r_[test, np.unique(codes, return_index=True)[1][lacking]]
        rows: NDArray[Any] = _safe_indexing(X, test)

        def score(coefs: Floats, C: float) -> float:
            model.C = C
            model._store(coefs)
            return float(scorer(model, rows, model.classes_[codes[test]], **params))

        return [[score(*each) for each in zip(fits.coefs, self.Cs_, strict=True)] for fits in fold]

    def _lay_out(self, mixes: Floats) -> None:
        """Gives the attributes scikit-learn's shapes, of which it has an older and a newer set."""
        self.l1_ratios_ = mixes if self._has_mixes() else np.array([None])
        self.coefs_paths_ = self.coefs_paths_[..., : self.n_features_in_ + bool(self.fit_intercept)]
        if not self.use_legacy_attributes:
            return

        def older(values: NDArray[Any]) -> NDArray[Any]:
            return values.swapaxes(1, 2) if self._has_mixes() else values[:, 0]

        labels = self.classes_[-self._outputs :]
        self.scores_ = dict.fromkeys(labels, older(self.scores_))
        self.coefs_paths_ = {label: older(self.coefs_paths_[..., k, :]) for k, label in enumerate(labels)}
        self.n_iter_ = older(self.n_iter_)[None]
        self.C_, self.l1_ratio_ = np.full(len(labels), self.C_), np.full(len(labels), self.l1_ratio_)
