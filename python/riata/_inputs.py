"""Arrays, sparse matrices and data frames in the form that the engine reads."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._keywords import TransformKeywords
from riata._messages import Notice, warn
from riata._table import assign_all

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

#: A 2-D array, a SciPy sparse matrix, or a pandas, polars or Arrow table. They share no base class.
Data = Any

_ABSENT = np.empty(0)
_MIXED = ("mixed", "mixed-integer")  # What pandas calls a column that holds both numbers and text.
_READ_IN_PLACE = (np.dtype(np.float64), np.dtype(np.float32))


class DataKeywords(TransformKeywords, total=False):
    """With a table, the first three may each be the name of a column."""

    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    time: ArrayLike | None
    drop: Iterable[str]
    keep: Iterable[str]
    categorical: Iterable[str]


def is_sparse(X: Data) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def is_table(X: Data) -> bool:
    return hasattr(X, "__arrow_c_stream__")


def numbers(values: Any, name: str) -> NDArray[Any]:
    """The values as float64 or float32, copied only if the engine cannot read them where they are."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations; give them as numbers, or as a table's column")
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        array = np.where(values.mask, np.nan, array)
    elif array.dtype.kind == "O" and hasattr(values, "isna"):
        array = np.where(values.isna(), np.nan, array)  # pandas' NA has no float value.
    if array.dtype in _READ_IN_PLACE and array.flags.aligned:
        return array
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from None


def doubles(values: Any, name: str) -> Floats:
    """A number or a sequence of numbers as a vector."""
    array = numbers(values, name)
    if array.ndim > 1:
        raise ValueError(f"{name} has shape {array.shape}; it must be a number or a 1-D array")
    return np.ascontiguousarray(array, dtype=np.float64)


def per_row(values: Any, name: str, rows: int) -> Floats:
    """A value for each row; a single number stands for all of them."""
    if values is None:
        return _ABSENT
    if isinstance(values, str):
        raise ValueError(f"{name} is {values!r}, which names a column, so X must be a table")
    array = numbers(values, name)
    if array.ndim == 0:
        return np.full(rows, array, dtype=np.float64)
    vector = doubles(array, name)
    if len(vector) != rows:
        raise ValueError(f"{name} has {len(vector)} values, but X has {rows} rows")
    return vector


def targets(y: Any, rows: int) -> Floats:
    """A column for each target."""
    if y is None or isinstance(y, str):
        raise ValueError(f"y is {y!r}; it must hold the target's values, or name a column if X is a table")
    array = numbers(y, "y")
    if array.ndim not in (1, 2) or len(array) != rows:
        raise ValueError(f"y has shape {array.shape}; it must have a row for each of the {rows} rows of X")
    columns = array[:, None] if array.ndim == 1 else array
    return np.asarray(columns, dtype=np.float64, order="F" if columns.flags.f_contiguous else "C")


def matrix(X: Data) -> _core.Matrix:
    """A view of numeric X. The engine checks its values and sparse indices as it reads them."""
    sparse = is_sparse(X)
    if not sparse:
        X = numbers(X, "X")
    if X.ndim != 2:
        raise ValueError(f"X has shape {X.shape}; it must be 2-D. Reshape your data: one column is X.reshape(-1, 1)")
    return _sparse_matrix(X) if sparse else _core.Matrix.dense(X)


def _sparse_matrix(X: Data) -> _core.Matrix:
    if X.format not in ("csr", "csc"):
        # SciPy's conversions trust their indices, but this constructor checks them.
        X = sys.modules["scipy.sparse"].coo_array(X).tocsr()
    index_type = np.result_type(X.indptr, X.indices, np.int32)
    if index_type.kind != "i" or any(part.ndim != 1 for part in (X.indptr, X.indices, X.data)):
        raise ValueError("X is malformed: indptr, indices and data must be 1-D, and the first two must hold integers")
    offsets, indices = (np.require(part, index_type, ["C", "A"]) for part in (X.indptr, X.indices))
    rows, cols = X.shape
    values = np.ascontiguousarray(numbers(X.data, "X"))
    return _core.Matrix.sparse(X.format == "csr", rows, cols, offsets, indices, values)


def _exportable(column: Any, pandas: Any) -> Any:
    """A pandas column, changed if it is of a kind that Arrow has no plain type for."""
    if isinstance(column.dtype, pandas.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pandas.CategoricalDtype):
        is_plain = column.cat.categories.inferred_type not in ("interval", *_MIXED)
        return column if is_plain else column.cat.rename_categories(str)
    return column.astype("string") if pandas.api.types.infer_dtype(column) in _MIXED else column


def table(X: Data) -> _core.Table:
    """The columns of a data frame, through the Arrow C stream interface."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(X, pandas.DataFrame):
        X = X.reset_index(drop=True)  # Any other index would arrive as a column, and become a predictor.
        for position, dtype in enumerate(X.dtypes):
            if not isinstance(dtype, np.dtype) or dtype.kind == "O":
                X.isetitem(position, _exportable(X.iloc[:, position], pandas))
    return _core.Table.from_arrow(X.__arrow_c_stream__())


def _ranks(labels: Any, name: str) -> Any:
    """Labels of groups or times as numbers in the same order. Large integers would merge if made floats."""
    if labels is None or isinstance(labels, str):
        return labels
    array = np.asarray(labels)
    if array.dtype.kind == "f":
        return array
    try:
        distinct, ranks = np.unique(array, return_inverse=True)
        return np.where(distinct[ranks] == array, ranks, np.nan).reshape(array.shape)
    except TypeError as error:
        raise ValueError(f"{name} has missing labels, or labels of mixed types") from error


def _column(columns: _core.Table, values: Any, role: str) -> str:
    """The name of the column that has this role. Values that are given apart are added to the table."""
    if values is None or isinstance(values, str):
        return values or ""
    if role == "y" and np.ndim(values) == 0:
        return str(values)  # pandas' labels need not be strings.
    own_name = getattr(values, "name", None)
    name = own_name if isinstance(own_name, str) and own_name else role
    taken = set(columns.names)
    while name in taken:
        name += "_"
    if role == "y" and np.shape(values)[1:] == (1,):
        values = targets(values, columns.rows)[:, 0]
    columns.add(name, per_row(values, role, columns.rows))
    return name


def _names(names: Iterable[str]) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def roles(columns: _core.Table, y: Any, **keywords: Unpack[DataKeywords]) -> _core.Roles:
    """What each column is for. Adds to the table those that are given as arrays."""
    found = _core.Roles()
    found.target = _column(columns, y, "y")
    found.weights = _column(columns, keywords.get("sample_weight"), "sample_weight")
    found.groups = _column(columns, _ranks(keywords.get("groups"), "groups"), "groups")
    found.time = _column(columns, _ranks(keywords.get("time"), "time"), "time")
    found.drop = _names(keywords.get("drop", ()))
    found.keep = _names(keywords.get("keep", ()))
    found.categorical = _names(keywords.get("categorical", ()))
    return found


def transforms(**keywords: Unpack[DataKeywords]) -> _core.Transforms:
    return assign_all(_core.Transforms(), keywords)


def row_roles(rows: int, **keywords: Unpack[DataKeywords]) -> tuple[Floats, Floats, Floats]:
    """The weights, groups and times that go with an array."""
    weights = per_row(keywords.get("sample_weight"), "sample_weight", rows)
    groups = per_row(_ranks(keywords.get("groups"), "groups"), "groups", rows)
    return weights, groups, per_row(_ranks(keywords.get("time"), "time"), "time", rows)


def array_dataset(
    x: _core.Matrix, y: Any, names: Sequence[str] = (), **keywords: Unpack[DataKeywords]
) -> _core.Dataset:
    for name in ("drop", "keep", "categorical"):
        if name in keywords:
            raise ValueError(f"{name} names columns, so X must be a table")
    weights, groups, times = row_roles(x.rows, **keywords)
    return _core.Dataset.from_arrays(x, targets(y, x.rows), weights, groups, times, names, transforms(**keywords))


def dataset(X: Data, y: Any, **keywords: Unpack[DataKeywords]) -> _core.Dataset:
    """A table goes through the command's encoder; anything else is read in place."""
    if not is_table(X):
        return array_dataset(matrix(X), y, **keywords)
    columns = table(X)
    name = getattr(y, "name", None)
    if isinstance(name, str) and name in columns.names and name not in _names(keywords.get("drop", ())):
        if isinstance(X[name], type(y)) and y.equals(X[name]):
            y = name  # As in path(frame, frame.price): the target must not predict itself.
        else:
            warn(
                f"y is named {name!r}, as is a column of X that is used as a predictor; drop it if it should not be",
                Notice,
            )
    return _core.Dataset.from_table(columns, roles(columns, y, **keywords), transforms(**keywords))
