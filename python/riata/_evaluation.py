"""A model's errors on a test set."""

import math
from typing import Any

from numpy.typing import ArrayLike

from riata import _core
from riata._inputs import Data, dataset
from riata._messages import Summarized, show_notices
from riata._model import Model
from riata._options import run_options
from riata._plots import AssessmentPlots


class Evaluation(Summarized, AssessmentPlots):
    """Weighted scores, as ``riata fit --test`` gives them. One that does not suit the model's family is None.

    Attributes:
        rows: Those that have a target and a weight above 0.
        mse, rmse, mae: The mean squared error in the target's own units, its root, and the mean absolute error. For two
            classes `mse` is the Brier score.
        r2: About the test rows' own mean. NaN if their target is constant.
        log_mse: With a log target, the error of the logarithm, which compares with a fit's held-out error.
        deviance: The mean deviance, for every family but the Gaussian.
        error_rate, auc: For classes.
        concordance: For Cox.
    """

    def __init__(self, native: _core.Evaluation) -> None:
        self._native = native
        self.rows, self.mse, self.mae, self.r2 = native.rows, native.mse, native.mae, native.r2
        self.rmse = None if native.mse is None else math.sqrt(native.mse)
        self.log_mse, self.deviance = native.log_mse, native.deviance
        self.error_rate, self.auc, self.concordance = native.error_rate, native.auc, native.concordance

    @property
    def assessment(self) -> _core.Assessment:
        """The numbers behind `plot_roc` and its like."""
        return self._native.assessment

    def _summary(self) -> _core.Summary:
        return self._native.summarize()


def evaluate(
    model: Model,
    X: Data,
    y: Any,
    *,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    event: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Scores a model on rows that had no part in its fit. The arguments are as for `path`.

    The offset, exposure, event and strata are by default the table's columns of the same names as in the fit.
    """
    if not isinstance(model, Model):
        raise TypeError(f"model must be a Model or a Fit, and this is a {type(model).__name__}")
    data = dataset(
        X, y, model._native, sample_weight=sample_weight, offset=offset, exposure=exposure, event=event, strata=strata
    )
    show_notices(data.notices)
    return Evaluation(_core.evaluate(model._native, data, run_options(n_jobs)))
