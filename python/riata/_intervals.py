"""Confidence and prediction intervals of an unpenalised model."""

from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from riata import _core
from riata._inputs import Floats, per_row
from riata._messages import show_notices
from riata._options import choose

IntervalKind = Literal["confidence", "prediction"]


class Intervals(NamedTuple):
    """A value for each row. The bounds are NaN where the training rows do not determine the prediction."""

    prediction: Floats
    lower: Floats
    upper: Floats


def with_intervals(
    predictions: Floats,
    model: _core.Model,
    rows: _core.Table | _core.Matrix,
    kind: IntervalKind,
    confidence: float,
    sample_weight: ArrayLike | None,
    run: _core.RunOptions,
    roles: _core.Roles | None = None,
) -> Intervals:
    predictor = _core.IntervalPredictor(
        model, choose("interval", kind, _core.Interval.__members__), confidence, roles or _core.Roles()
    )
    weights = per_row(sample_weight, "sample_weight", rows.rows)
    if isinstance(rows, _core.Table):
        found = predictor.predict_table(rows, weights, run)
    else:
        found = predictor.predict_matrix(rows, weights, run)
    show_notices(predictor.notices())
    return Intervals(predictions, found.lower, found.upper)
