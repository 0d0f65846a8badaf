"""Regularised linear regression with certified answers: OLS, ridge, lasso and elastic net."""

from importlib import import_module
from typing import TYPE_CHECKING

from riata import _core
from riata._accumulator import Accumulator, Digest, digest
from riata._comparison import Comparison, compare
from riata._diagnose import diagnose
from riata._diagnosis import Diagnosis
from riata._evaluation import Evaluation, evaluate
from riata._functions import cross_validate, lars_path, leave_one_out, path, paths
from riata._intervals import Intervals
from riata._messages import Note, Notice
from riata._model import Model
from riata._plots import plot_cost, plot_learning_rates
from riata._results import Curve, Fit, LeaveOneOut, Path

__version__: str = _core.version

# These need scikit-learn, which is slow to import, so each is loaded from its module on first use.
_LAZY = {
    "ElasticNet": "_elastic_net",
    "ElasticNetCV": "_elastic_net_cv",
    "GammaRegressor": "_glm",
    "HuberRegressor": "_glm",
    "Lars": "_lars",
    "Lasso": "_elastic_net",
    "LassoCV": "_elastic_net_cv",
    "LassoLars": "_lars",
    "LinearRegression": "_least_squares",
    "LogisticRegression": "_logistic",
    "LogisticRegressionCV": "_logistic",
    "PoissonRegressor": "_glm",
    "Ridge": "_least_squares",
    "RidgeCV": "_ridge_cv",
    "SGDClassifier": "_sgd",
    "SGDRegressor": "_sgd",
    "TweedieRegressor": "_glm",
}

if TYPE_CHECKING:
    from riata._elastic_net import ElasticNet, Lasso
    from riata._elastic_net_cv import ElasticNetCV, LassoCV
    from riata._glm import GammaRegressor, HuberRegressor, PoissonRegressor, TweedieRegressor
    from riata._lars import Lars, LassoLars
    from riata._least_squares import LinearRegression, Ridge
    from riata._logistic import LogisticRegression, LogisticRegressionCV
    from riata._ridge_cv import RidgeCV
    from riata._sgd import SGDClassifier, SGDRegressor
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'riata' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"riata.{_LAZY[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "Accumulator",
    "Comparison",
    "Curve",
    "Diagnosis",
    "Digest",
    "ElasticNet",
    "ElasticNetCV",
    "Evaluation",
    "Fit",
    "GammaRegressor",
    "HuberRegressor",
    "Intervals",
    "Lars",
    "Lasso",
    "LassoCV",
    "LassoLars",
    "LeaveOneOut",
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "Model",
    "Note",
    "Notice",
    "Path",
    "PoissonRegressor",
    "Ridge",
    "RidgeCV",
    "SGDClassifier",
    "SGDRegressor",
    "TweedieRegressor",
    "compare",
    "cross_validate",
    "diagnose",
    "digest",
    "evaluate",
    "lars_path",
    "leave_one_out",
    "path",
    "paths",
    "plot_cost",
    "plot_learning_rates",
]
