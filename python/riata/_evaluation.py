"""A model's errors on a test set."""

import math
from typing import Any

from numpy.typing import ArrayLike

from riata import _core
from riata._inputs import Data, dataset
from riata._messages import Summarized, show_notices
from riata._model import Model
from riata._options import run_options


class Evaluation(Summarized):
    """Weighted errors in the target's own units, as ``riata fit --test`` gives them.

    Attributes:
        rows: Those that have a target and a weight above 0.
        mse, rmse, mae: The mean squared error, its root, and the mean absolute error.
        r2: About the test rows' own mean. NaN if their target is constant.
        log_mse: With a log target, the error of the logarithm, which compares with a fit's held-out error. Else None.
    """

    def __init__(self, native: _core.Evaluation) -> None:
        self._native = native
        self.rows, self.mse, self.mae, self.r2 = native.rows, native.mse, native.mae, native.r2
        self.rmse, self.log_mse = math.sqrt(native.mse), native.log_mse

    def _summary(self) -> _core.Summary:
        return self._native.summarize()


def evaluate(
    model: Model, X: Data, y: Any, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> Evaluation:
    """Scores a model on rows that had no part in its fit. X, y and `sample_weight` are as for `path`."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be a Model or a Fit, and this is a {type(model).__name__}")
    data = dataset(X, y, model._native, sample_weight=sample_weight)
    show_notices(data.notices)
    return Evaluation(_core.evaluate(model._native, data, run_options(n_jobs)))
