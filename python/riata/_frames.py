"""A pandas frame in types that Arrow has, and the keywords that say how any frame's cells are read."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from riata import _core
from riata._table import assign_all

_MIXED = ("mixed", "mixed-integer")  # What pandas calls a column that holds both numbers and text.


class CellKeywords(TypedDict, total=False):
    """How to read a table's cells, where they do not show it themselves. A model remembers them."""

    missing: str | float | Iterable[str | float] | None
    usual_missing: bool
    decimal: Literal[".", ",", "point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None


def cell_options(keywords: Mapping[str, Any]) -> _core.CellOptions:
    given = {name: keywords.get(name) for name in CellKeywords.__annotations__}
    if (missing := given["missing"]) is not None and not isinstance(missing, Mapping | bool):
        codes = [missing] if isinstance(missing, str) or not np.iterable(missing) else missing
        given["missing"] = [str(code) for code in codes] or None
    return assign_all(_core.ReadOptions(), given).cells()


def _exportable(column: Any) -> Any:
    """A pandas column, changed if it is of a kind that Arrow has no plain type for."""
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pandas.CategoricalDtype):
        is_plain = column.cat.categories.inferred_type not in ("interval", *_MIXED)
        return column if is_plain else column.cat.rename_categories(str)
    held = pandas.api.types.infer_dtype(column) if column.dtype == object else ""
    if held == "period":
        return pandas.Series(pandas.PeriodIndex(column))
    too_long = held == "integer" and max(map(abs, column.dropna())) > np.iinfo(np.int64).max
    return column.astype("string") if held in _MIXED or too_long else column


def import_pandas(X: Any, unused: Collection[str], read: Callable[[Any], _core.Table]) -> _core.Table:
    """The unused columns are left empty. One that cannot be converted is an error only once it is used."""
    X = X.reset_index(drop=True)  # Any other index would arrive as a column, and become a predictor.
    faults: dict[int, Exception] = {}

    def attempt(position: int, convert: Callable[[int], object]) -> None:
        try:
            convert(position)
        except (ArithmeticError, NotImplementedError, TypeError, ValueError) as error:
            faults[position] = error
            X.isetitem(position, np.nan)

    for position, (name, dtype) in enumerate(X.dtypes.items()):
        if unused and str(name) in unused:
            X.isetitem(position, np.nan)
        elif not isinstance(dtype, np.dtype) or dtype.kind == "O":
            attempt(position, lambda own: X.isetitem(own, _exportable(X.iloc[:, own])))
    try:
        found = read(X)
    except (ArithmeticError, NotImplementedError, TypeError, ValueError):
        for position in range(X.shape[1]):
            attempt(position, lambda own: read(X.iloc[:, [own]]))
        found = read(X)
    for position, error in faults.items():
        found.refuse(position, f"column {str(X.columns[position])!r} cannot be read ({error}); convert it or drop it")
    return found
