"""No penalty, ridge, lasso and elastic net, scored by nested cross-validation."""

from dataclasses import dataclass
from typing import Any, Unpack

from riata import _core
from riata._inputs import Data, Floats, Integers
from riata._messages import Note, Summarized, notes, show_notices, warn_unless_converged
from riata._model import Model
from riata._options import ValidationKeywords, prepare
from riata._plots import ComparisonPlots


@dataclass(frozen=True, eq=False)
class Scores:
    """How one kind of model did.

    Attributes:
        metric, standard_error: The mean of the chosen metric over the outer folds, whose rows had no part in choosing
            λ or the mix. By default it is the deviance, which for least squares is the MSE.
        deviance, mse, r2: Over the same folds.
        excess_standard_error: Of the amount by which `metric` is worse than the best model's, from paired folds.
        fold_metric, fold_mse, fold_r2, fold_lambda, fold_l1_ratio, fold_nonzeros: A value for each outer fold.
        selected: For each of the comparison's `columns`, the share of the folds whose model uses it.
        model: Tuned and fitted on all rows.
    """

    name: str
    mse: float
    standard_error: float
    r2: float
    excess_standard_error: float
    fold_mse: Floats
    fold_r2: Floats
    fold_lambda: Floats
    fold_l1_ratio: Floats
    fold_nonzeros: Integers
    selected: Floats
    model: Model
    metric: float
    deviance: float
    fold_metric: Floats

    @classmethod
    def _of(cls, native: _core.ComparisonEntry) -> "Scores":
        fields = {name: getattr(native, name) for name in cls.__dataclass_fields__ if name != "model"}
        return cls(model=Model(native.model), **fields)


class Comparison(Summarized, ComparisonPlots):
    """The four models side by side. ``comparison["lasso"]`` is short for ``comparison.models["lasso"]``.

    Attributes:
        models: The `Scores` of "ols", "ridge", "lasso" and "enet". In any family "ols" is the model without a
            penalty. It is absent where that has no estimate, as when classes are separated, and a notice says why.
        best: Those of the model with the best metric.
        metric: Its name.
        columns: The predictors, then any squares and interactions.
    """

    def __init__(self, native: _core.Comparison) -> None:
        self._native = native
        scores = [Scores._of(entry) for entry in native.entries]
        self.models = dict(zip(("ols", "ridge", "lasso", "enet")[-len(scores) :], scores, strict=True))
        self.metric: str = native.metric.name
        self.notices: list[Note] = notes(native.notices)
        self.best = scores[native.best]
        self.columns: list[str] = native.columns
        self.converged: bool = native.converged
        self.status: str = native.convergence.status

    def __getitem__(self, model: str) -> Scores:
        return self.models[model]

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparison, (self._native,)

    def _summary(self) -> _core.Summary:
        return self._native.summarize()


def compare(X: Data, y: Any, **keywords: Unpack[ValidationKeywords]) -> Comparison:
    """Scores no penalty, ridge, lasso and elastic net on the same folds, each tuned on a fold's training rows alone.

    It takes the keywords of `cross_validate`, but for `criterion`. They set the outer folds, and `l1_ratio` gives the
    elastic net's mixes (by default 0.1, 0.3, 0.5, 0.7 and 0.9).
    """
    data, options = prepare(X, y, keywords, ValidationKeywords)
    found = _core.compare(data, options)
    shown = len(data.notices) + len(_core.family_notices(data, options))
    show_notices(found.notices[shown:])
    warn_unless_converged(found)
    return Comparison(found)
