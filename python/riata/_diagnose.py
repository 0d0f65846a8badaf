"""Checks of an unpenalised fit, of a `Model`, or of a scikit-learn estimator."""

from os import PathLike
from typing import Any, NamedTuple, Unpack

import numpy as np

from riata import _core
from riata._diagnosis import Diagnosis, run_checks
from riata._inputs import Data, DataKeywords, array_dataset, dataset, doubles, in_memory, matrix
from riata._messages import show_notices
from riata._model import Model
from riata._options import Progress, check_keywords, options
from riata._problem import Problem
from riata._table import assign_all

_STATSMODELS_COVARIANCES = {"nonrobust": "classical", "cluster": "clustered"}
_OF_AN_ESTIMATOR = ("fit_intercept", "penalty_factor", "lower", "upper")
_OF_A_MODEL = (
    "fit_intercept",
    "log_target",
    "squares",
    "interactions",
    "family",
    "power",
    "ties",
    "huber_k",
    "huber_threshold",
)


class DiagnoseKeywords(DataKeywords, total=False):
    family: str | None
    power: float | None
    ties: str | None
    huber_k: float | None
    huber_threshold: float | None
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
    reference_class: Any = None,
    **keywords: Unpack[DiagnoseKeywords],
) -> Diagnosis:
    """Fits with no penalty, or takes a fitted model, and checks whether it can be trusted.

    X, y, `sample_weight` and the keywords for the family, columns, terms and threads are those of `path`. The fit
    leaves out the rows that have a missing number, and `rows_incomplete` counts them.

    Args:
        model: A `Model`, the path of a saved one, or a fitted linear estimator. Unless it is the exact unpenalised fit
            of these rows, it gets the checks of residuals and influence, and no standard errors or p-values.
        covariance: "classical", "HC0", "HC1", "HC2", "HC3" or "clustered". The default is clustered if there are
            `groups`, and else classical.
        confidence: Of the coefficients' intervals; 0.95 by default.
        white, dfbetas: Whether to compute these costly checks at once. By default they wait until they are read,
            unless they are cheap.
        reference_class: The class that multinomial coefficients are measured from. By default the first.
        groups: The cluster of each row.
        time: The order of the rows for Durbin-Watson.
    """
    check_keywords(keywords, DiagnoseKeywords)
    if isinstance(covariance, str):
        covariance = _STATSMODELS_COVARIANCES.get(covariance.lower(), covariance.lower())
    given: dict[str, Any] = {"covariance": covariance, "confidence": confidence, "white": white, "dfbetas": dfbetas}
    if reference_class is not None:
        given["reference_class"] = str(reference_class)
    checks = assign_all(_core.DiagnoseOptions(), given)
    subject = _subject(X, y, model, dict(keywords))
    problem = Problem(subject.data, subject.options)
    found = run_checks(problem, subject.model, checks)
    show_notices(found.notices)
    return Diagnosis(found, subject.data.rows_given, problem, subject.model)


def _subject(X: Data, y: Any, model: Any, keywords: dict[str, Any]) -> _Subject:
    if model is None:
        keywords["family"] = keywords.get("family") or "auto"
        data = dataset(X, y, **keywords)
        return _Subject(data, options(data, **keywords))
    for name in _OF_A_MODEL:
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
    family = _family(estimator)
    data = array_dataset(matrix(X), y, fitted_names, **keywords, **family)
    labels = [str(label) for label in getattr(estimator, "classes_", ())]
    if sorted(labels) == sorted(data.classes) and labels != data.classes:
        raise ValueError(f"y orders its classes as {data.classes}, and the estimator as {labels}")
    intercepts = doubles(np.ravel(estimator.intercept_), "intercept_")
    outputs = len(labels) if family["family"] == "multinomial" else 1
    coefficients = doubles(np.ravel(np.transpose(estimator.coef_)), "coef_")
    if len(coefficients) != data.terms * outputs:
        raise ValueError(
            f"the estimator has {len(coefficients)} coefficients; it must have one for each of {data.terms} columns"
        )

    strength, mix, of_summed_loss = _penalty(estimator)
    own: dict[str, Any] = {name: getattr(estimator, name, None) for name in _OF_AN_ESTIMATOR}
    own |= {"lambdas": strength, "l1_ratio": mix, "standardize": getattr(estimator, "standardize", False)}
    found = options(data, **own | family | keywords)
    return _Subject(data, found, _core.model_of(data, coefficients, intercepts, found, of_summed_loss))


def _is_a(estimator: Any, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(estimator).__mro__)


def _family(estimator: Any) -> dict[str, Any]:
    """The keywords of an estimator's loss."""
    if hasattr(estimator, "classes_"):
        binary = len(estimator.classes_) == 2
        if _is_a(estimator, "LogisticRegression", "LogisticRegressionCV") or (
            binary and getattr(estimator, "loss", None) == "log_loss"
        ):
            return {"family": "binomial" if binary else "multinomial"}
        raise TypeError(f"this {type(estimator).__name__} is no logistic regression, so it cannot be diagnosed")
    if _is_a(estimator, "HuberRegressor"):
        return {"family": "huber", "huber_threshold": estimator.epsilon * estimator.scale_}
    power = 1 if _is_a(estimator, "PoissonRegressor") else 2 if _is_a(estimator, "GammaRegressor") else 0
    if _is_a(estimator, "TweedieRegressor"):
        power = estimator.power
        if estimator.link == ("log" if power == 0 else "identity"):
            raise ValueError(f"there is no family with power {power} and the {estimator.link} link")
    return (
        {"family": {0: "gaussian", 1: "poisson", 2: "gamma"}[power]}
        if power in (0, 1, 2)
        else {"family": "tweedie", "power": power}
    )


def _penalty(estimator: Any) -> tuple[float, float, bool]:
    """An estimator's strength and mix, and whether they stand beside the sum of the losses, and not their mean."""

    def fitted(name: str, otherwise: float) -> float:
        value = np.ravel(getattr(estimator, f"{name}_", getattr(estimator, name, otherwise)))[0]
        return otherwise if value is None else float(value)

    kind, alpha = getattr(estimator, "penalty", "elasticnet"), fitted("alpha", 0)
    if kind is None:
        return 0, 1, False
    if _is_a(estimator, "Ridge", "RidgeCV", "HuberRegressor"):
        return alpha * fitted("scale", 1), 0, True
    ridge = _is_a(
        estimator,
        "LogisticRegression",
        "LogisticRegressionCV",
        "PoissonRegressor",
        "GammaRegressor",
        "TweedieRegressor",
    )
    mix = {"l1": 1, "l2": 0}.get(kind, fitted("l1_ratio", 0 if ridge else 1))
    return (
        (1 / fitted("C", 1), mix, True) if hasattr(estimator, "C") or hasattr(estimator, "C_") else (alpha, mix, False)
    )
