"""New rows in the form that the engine predicts from, and its predictions as arrays."""

import json
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._frames import CellKeywords
from riata._inputs import Data, is_table, matrix, roles, table
from riata._options import check_keywords, choose
from riata._pairing import in_order, index_of
from riata._sparse_frames import sparse_columns

PredictionKind = Literal["mean", "link", "class"]


class RowKeywords(CellKeywords, total=False):
    """Each of the first two is a column's name, a value for each row, or one for all."""

    offset: ArrayLike | None
    exposure: ArrayLike | None


def kind_named(kind: PredictionKind) -> _core.PredictionKind:
    kinds = _core.PredictionKind
    return choose("kind", kind, {"mean": kinds.mean, "link": kinds.link, "class": kinds.label})


def labels(model: _core.Model) -> NDArray[Any]:
    """The classes, of the type that the target had."""
    if model.class_kind == _core.ColumnKind.text:
        return np.array(model.classes(), dtype=object)
    if model.class_kind == _core.ColumnKind.date:
        return np.array([label.removesuffix("Z") for label in model.classes()], dtype="datetime64[us]")
    return np.array([json.loads(label) for label in model.classes()])


class NewRows:
    """X and what goes with it, read once for any model that has the columns of this one."""

    def __init__(self, X: Data, model: _core.Model, keywords: Mapping[str, Any], strata: Any = None) -> None:
        check_keywords(keywords, RowKeywords)
        reading = {name: value for name, value in keywords.items() if name in CellKeywords.__annotations__}
        if reading and not is_table(X):
            raise ValueError(f"{min(reading)} is for the cells of a table, and X is none")
        given = {"offset": keywords.get("offset"), "exposure": keywords.get("exposure"), "strata": strata}
        needs_table = reading or any(isinstance(values, str) for values in given.values())
        cells = X if needs_table else sparse_columns(X, model)
        self.rows = table(X, None, model, **reading) if is_table(cells) else matrix(cells)
        self.options = _core.PredictOptions()
        self.options.roles = roles(
            self.rows.rows, None, **{name: in_order(values, index_of(X), name) for name, values in given.items()}
        )

    def predict(
        self, model: _core.Model, kind: _core.PredictionKind, run: _core.RunOptions
    ) -> tuple[NDArray[Any], list[_core.Notice]]:
        self.options.kind = kind
        if isinstance(self.rows, _core.Table):
            found = model.predict_table(self.rows, self.options, run)
        else:
            found = model.predict_matrix(self.rows, self.options, run)
        values: NDArray[Any] = found.values
        if kind == _core.PredictionKind.label:
            values = labels(model)[values.astype(int)] if model.classes() else values.astype(int)
        elif found.columns > 1:
            values = values.reshape(-1, found.columns)
        return values, found.notices
