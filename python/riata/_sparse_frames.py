"""A pandas frame of sparse columns as a SciPy matrix, where the engine would read its cells as they are stored."""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from riata import _core
from riata._frames import CellKeywords
from riata._pairing import PER_ROW

#: A model keeps the names of these columns for new rows, which it cannot if they are given as values.
_READ_AGAIN = ("offset", "exposure", "strata")


class SparseRows(NamedTuple):
    """The arguments of a fit, with every role given by its values."""

    X: Any
    names: list[str]
    y: Any
    keywords: dict[str, Any]


def _columns_by_name(X: Any) -> dict[str, Any]:
    """Empty unless X is a pandas frame with different names and a sparse column."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(X, pandas.DataFrame):
        return {}
    if not any(isinstance(dtype, pandas.SparseDtype) for dtype in X.dtypes):
        return {}
    columns = {str(name): column for name, column in X.items()}
    return columns if len(columns) == X.shape[1] else {}


def _leaves_out_zeros(dtype: Any) -> bool:
    fill = getattr(dtype, "fill_value", None)
    return dtype.kind in "biuf" and np.isscalar(fill) and bool(fill == 0)


def _matrix(columns: Sequence[Any]) -> Any:
    """None if a column is not sparse, or has a cell that is missing or infinite."""
    if not columns or not all(column is not None and _leaves_out_zeros(column.dtype) for column in columns):
        return None
    from scipy.sparse import csc_array

    values = np.concatenate([column.array.sp_values for column in columns], dtype=np.float64)
    rows = np.concatenate([column.array.sp_index.to_int_index().indices for column in columns])
    offsets = np.cumsum([0, *(column.array.npoints for column in columns)])
    shape = len(columns[0]), len(columns)
    return csc_array((values, rows, offsets), shape=shape) if np.isfinite(values).all() else None


def sparse_columns(X: Any, model: _core.Model) -> Any:
    """The model's columns as a matrix if they can be, and otherwise X as it is."""
    columns = _columns_by_name(X)
    matrix = _matrix([columns.get(name) for name in model.matrix_columns()]) if columns else None
    return X if matrix is None else matrix


def _may_be_identifier(column: Any) -> bool:
    values = column.array.sp_values
    return 2 * len(values) > len(column) and not (values % 1).any() and 2 * len(np.unique(values)) > len(column)


def _may_hold(y: Any, columns: Mapping[str, Any]) -> bool:
    """Whether the target may be among the columns, by its name or by its values."""
    if str(getattr(y, "name", None)) in columns:
        return True
    cells = np.asarray(y)
    if cells.dtype.kind not in "biuf":
        return False
    for target in cells.reshape(len(cells), -1).T:
        count = np.count_nonzero(target)
        if any(np.count_nonzero(x.array.sp_values) == count and np.allclose(x, target) for x in columns.values()):
            return True
    return False


def sparse_rows(X: Any, y: Any, keywords: Mapping[str, Any]) -> SparseRows | None:
    """None if X must be read as a table, since the engine may have a cell to fill, or a row or column to leave out."""
    columns = _columns_by_name(X)
    given = {"y": y, **keywords}
    drop = given.pop("drop", ())
    about_cells = {"keep", "categorical", *CellKeywords.__annotations__}
    if not columns or given.keys() & about_cells or not isinstance(drop, Collection):
        return None
    named = {role: given[role] for role in ("y", *PER_ROW) if isinstance(given.get(role), str)}
    unused = {*named.values(), *map(str, [drop] if isinstance(drop, str) else drop)}
    if not unused <= columns.keys() or named.keys() & _READ_AGAIN:
        return None
    given |= {role: columns[name] for role, name in named.items()}
    y = given.pop("y")
    predictors = {name: column for name, column in columns.items() if name not in unused}
    matrix = _matrix(list(predictors.values()))
    if matrix is None or np.shape(y)[:1] != (len(X),) or sys.modules["pandas"].isna(np.asarray(y)).any():
        return None
    if _may_hold(y, predictors) or any(map(_may_be_identifier, predictors.values())):
        return None
    return SparseRows(matrix, list(predictors), y, given)
