"""Checks of an OLS fit, of a `Model`, or of a scikit-learn estimator."""

from os import PathLike
from typing import Any, NamedTuple, Unpack

import numpy as np

from riata import _core
from riata._diagnosis import Diagnosis, run_checks
from riata._inputs import Data, DataKeywords, array_dataset, dataset, doubles, in_memory, matrix, row_roles
from riata._messages import show_notices
from riata._model import Model
from riata._options import Progress, check_keywords, options
from riata._problem import Problem
from riata._table import assign_all

_STATSMODELS_COVARIANCES = {"nonrobust": "classical", "cluster": "clustered"}
_PENALTY = ("penalty_factor", "lower", "upper")


class DiagnoseKeywords(DataKeywords, total=False):
    fit_intercept: bool
    n_jobs: int | None
    progress: Progress | None


class _Subject(NamedTuple):
    data: _core.Dataset
    options: _core.Options
    model: _core.Model | None = None


def diagnose(
    X: Data,
    y: Any,
    *,
    model: Any = None,
    covariance: str | None = None,
    confidence: float | None = None,
    white: bool | None = None,
    dfbetas: bool | None = None,
    **keywords: Unpack[DiagnoseKeywords],
) -> Diagnosis:
    """Fits OLS, or takes a fitted model, and checks whether it can be trusted.

    X, y, `sample_weight` and the keywords for columns, terms and threads are those of `path`. OLS leaves out the rows
    that have a missing number, and `rows_incomplete` counts them.

    Args:
        model: A `Model`, the path of a saved one, or a fitted linear estimator. Unless it is the exact OLS fit of these
            rows, it gets the checks of residuals and influence, and no standard errors or p-values.
        covariance: "classical", "HC0", "HC1", "HC2", "HC3" or "clustered". The default is clustered if there are
            `groups`, and else classical.
        confidence: Of the coefficients' intervals; 0.95 by default.
        white, dfbetas: Whether to compute these costly checks at once. By default they wait until they are read,
            unless they are cheap.
        groups: The cluster of each row.
        time: The order of the rows for Durbin-Watson.
    """
    check_keywords(keywords, DiagnoseKeywords)
    if isinstance(covariance, str):
        covariance = _STATSMODELS_COVARIANCES.get(covariance.lower(), covariance.lower())
    given = {"covariance": covariance, "confidence": confidence, "white": white, "dfbetas": dfbetas}
    checks = assign_all(_core.DiagnoseOptions(), given)
    subject = _subject(X, y, model, dict(keywords))
    problem = Problem(subject.data, subject.options)
    found = run_checks(problem, subject.model, checks)
    show_notices(found.notices)
    return Diagnosis(found, subject.data.rows_given, problem, subject.model)


def _subject(X: Data, y: Any, model: Any, keywords: dict[str, Any]) -> _Subject:
    if model is None:
        data = dataset(X, y, **keywords)
        return _Subject(data, options(data, **keywords))
    for name in ("fit_intercept", "log_target", "squares", "interactions"):
        if name in keywords:
            raise TypeError(f"{name} has no effect with a model, which has its own")
    if isinstance(model, str | PathLike):
        model = Model.load(model)
    if isinstance(model, Model):
        data = dataset(X, y, model._native, **keywords)
        return _Subject(data, options(data, **keywords), model._native)
    return _estimator_subject(model, *in_memory(X, y, keywords))


def _estimator_subject(estimator: Any, X: Data, y: Any, keywords: dict[str, Any]) -> _Subject:
    """scikit-learn's own linear models will do too, since riata's have their attributes."""
    if not hasattr(estimator, "coef_"):
        raise TypeError(
            f"this {type(estimator).__name__} has no coef_; model must be a Model or a fitted linear estimator"
        )
    names = [str(name) for name in getattr(X, "columns", ())]
    fitted_names = list(getattr(estimator, "feature_names_in_", names))
    if names and names != fitted_names:
        raise ValueError("X must have the columns that the estimator was fitted to, in the same order")
    data = array_dataset(matrix(X), y, fitted_names, **keywords)
    coefficients = doubles(np.ravel(estimator.coef_), "coef_")
    if len(coefficients) != data.terms:
        raise ValueError(
            f"the estimator has {len(coefficients)} coefficients; it must have one for each of {data.terms} columns"
        )

    weights = row_roles(data.rows, **keywords).get("sample_weight", np.empty(0))
    strength, mix = _penalty(estimator, float(weights.sum()) or data.rows)
    own: dict[str, Any] = {name: getattr(estimator, name, None) for name in ("fit_intercept", *_PENALTY)}
    own |= {"l1_ratio": mix, "standardize": getattr(estimator, "standardize", False)}
    found = options(data, **own | keywords)
    intercept = float(np.ravel(estimator.intercept_)[0])
    return _Subject(data, found, _core.model_of(data, coefficients, intercept, strength, found))


def _penalty(estimator: Any, total_weight: float) -> tuple[float, float]:
    """An estimator's λ and mix."""
    alpha = float(np.ravel(getattr(estimator, "alpha_", getattr(estimator, "alpha", 0)))[0])
    if any(kind.__name__ in ("Ridge", "RidgeCV") for kind in type(estimator).__mro__):
        return alpha / total_weight, 0
    kind = getattr(estimator, "penalty", "elasticnet")
    mix = getattr(estimator, "l1_ratio_", getattr(estimator, "l1_ratio", 1))
    return (0, 1) if kind is None else (alpha, {"l1": 1, "l2": 0}.get(kind, mix))
