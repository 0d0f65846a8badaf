"""A pandas frame in types that Arrow has, and the keywords that say how any frame's cells are read."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from riata import _core

_MIXED = ("mixed", "mixed-integer")  # What pandas calls a column that holds both numbers and text.
_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}
_ORDERS = {
    "dmy": _core.DateOrder.day_month_year,
    "mdy": _core.DateOrder.month_day_year,
    "ymd": _core.DateOrder.year_month_day,
}


class CellKeywords(TypedDict, total=False):
    """How to read a table's cells, where they do not show it themselves. A model remembers them."""

    missing: str | float | Iterable[str | float] | None
    usual_missing: bool
    decimal: Literal[".", ",", "point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None


def cell_options(keywords: Mapping[str, Any]) -> _core.CellOptions:
    def choice(name: str, choices: Mapping[str, Any], default: Any) -> Any:
        if (value := keywords.get(name)) is None:
            return default
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
        return choices[value]

    missing, usual = keywords.get("missing"), keywords.get("usual_missing", True)
    codes = [] if missing is None else [missing] if isinstance(missing, str) or not np.iterable(missing) else missing
    if isinstance(missing, Mapping | bool):
        raise ValueError(f"missing is {missing!r}; it must be a code for a missing cell, or a list of them")
    if not isinstance(usual, bool | np.bool_):
        raise ValueError(f"usual_missing is {usual!r}; it must be True or False")
    order = choice("date_order", _ORDERS, _core.DateOrder.automatic)
    return _core.CellOptions([str(code) for code in codes], bool(usual), choice("decimal", _MARKS, None), order)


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
