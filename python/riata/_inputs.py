"""Arrays, sparse matrices and data frames in the form that the engine reads."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._frames import CellKeywords, cell_options, import_pandas
from riata._keywords import TransformKeywords
from riata._pairing import PER_ROW, index_of, paired
from riata._sparse_frames import sparse_rows
from riata._table import assign_all

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

#: A 2-D array, a SciPy sparse matrix, or a pandas, polars or Arrow table. They share no base class.
Data = Any

_ABSENT = np.empty(0)
_EXACT_INTEGERS = 2**53
_CLASSES = {name: _core.classes_for(family) for name, family in _core.Family.__members__.items()}
_READ_IN_PLACE = (np.dtype(np.float64), np.dtype(np.float32))


class DataKeywords(CellKeywords, TransformKeywords, total=False):
    """With a table, those that have a value for each row may each be the name of a column."""

    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    time: ArrayLike | None
    offset: ArrayLike | None
    exposure: ArrayLike | None
    event: ArrayLike | None
    strata: ArrayLike | None
    drop: Iterable[str]
    keep: Iterable[str]
    categorical: Iterable[str]


def is_sparse(X: Data) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def _is_a(X: Data, module: str, *kinds: str) -> bool:
    """A library that was never imported has made no objects."""
    return module in sys.modules and isinstance(X, tuple(getattr(sys.modules[module], kind) for kind in kinds))


def is_table(X: Data) -> bool:
    """Old releases of pandas and polars have no Arrow stream of their own, nor have lazy frames."""
    return (
        hasattr(X, "__arrow_c_stream__")
        or _is_a(X, "pandas", "DataFrame")
        or _is_a(X, "polars", "DataFrame", "LazyFrame")
        or _is_a(X, "dask.dataframe", "DataFrame")
    )


def is_sparse_frame(X: Data) -> bool:
    return _is_a(X, "pandas", "DataFrame") and X.shape[1] > 0 and hasattr(X, "sparse")


def collected(X: Data) -> Data:
    """A lazy frame in memory. Anything else stays as it is."""
    if _is_a(X, "polars", "LazyFrame"):
        return X.collect()
    return X.compute() if _is_a(X, "dask.dataframe", "DataFrame") else X


def arrow_stream(X: Data) -> Any:
    """The capsule of a table's Arrow stream. A polars query gives its rows as it computes them."""
    X = X.collect_batches() if hasattr(X, "collect_batches") else collected(X)
    if not hasattr(X, "__arrow_c_stream__"):
        import pyarrow

        X = pyarrow.Table.from_pandas(X, preserve_index=False) if index_of(X) is not None else X.to_arrow()
    return X.__arrow_c_stream__()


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
    if is_sparse_frame(X):
        zeros_left_out = all(np.isscalar(dtype.fill_value) and dtype.fill_value == 0 for dtype in X.dtypes)
        of_doubles = sys.modules["pandas"].SparseDtype(float, 0)
        X = X.astype(of_doubles).sparse.to_coo() if zeros_left_out else X.sparse.to_dense()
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


def table(X: Data, y: Any = None, model: _core.Model | None = None, /, **keywords: Any) -> _core.Table:
    """The columns of a data frame, through the Arrow C stream interface. The keywords are those of a fit."""

    def read(frame: Data) -> _core.Table:
        return _core.Table.from_arrow(arrow_stream(frame), model)

    X = collected(X)
    named = {each for each in (y, *keywords.values()) if isinstance(each, str)}
    named |= {name.partition("=")[0] for name in named}  # As in event="status=2".
    drop = keywords.get("drop")
    unused = set(_names(drop)) - named if isinstance(drop, Collection) else set()
    found = import_pandas(X, unused, read) if _is_a(X, "pandas", "DataFrame") else read(X)
    found.options = cell_options(keywords)
    return found


def _arrow_array(array: NDArray[Any]) -> Any:
    """Objects that Arrow has no plain type for, or no one type, go by their spelling."""
    import pyarrow

    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0] in "YMWDhm":
        array = array.astype(f"{array.dtype.kind}8[s]")
    if array.dtype.kind in "biumM":
        return pyarrow.array(array)
    with suppress(pyarrow.ArrowException, OverflowError):
        found = pyarrow.array(array, from_pandas=True)
        if pyarrow.types.is_primitive(found.type) or pyarrow.types.is_string(found.type):
            return found
    return pyarrow.array([None if cell is None or _is_nan(cell) else str(cell) for cell in array], pyarrow.string())


def _is_nan(cell: Any) -> bool:
    return bool(sys.modules["pandas"].isna(cell) is True) if "pandas" in sys.modules else cell != cell


def _cells(values: Any, role: str) -> _core.Column:
    """Whatever holds them, the cells are read as those of a data frame's column are."""
    if _is_a(values, "polars", "Series"):
        values = values.to_frame()
    elif _is_a(values, "pyarrow", "Array", "ChunkedArray"):
        values = sys.modules["pyarrow"].table({"": values})
    elif _is_a(getattr(values, "dtype", None), "pandas.api.extensions", "ExtensionDtype"):
        values = sys.modules["pandas"].Series(values).to_frame("")
    if is_table(values) and not _is_a(values, "pandas", "Series"):
        frame = table(values)
        if len(frame.names) != 1:
            raise ValueError(f"{role} has {len(frame.names)} columns; it must have one")
        return frame.column(0)
    array = np.asarray(values)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # NumPy would spell a NaN among strings.
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{role} has shape {array.shape}; it must have one value for each row")
    short = array.dtype.kind in "iu" and max(-int(array.min(initial=0)), array.max(initial=0)) < _EXACT_INTEGERS
    if short or array.dtype.kind in "fc" or np.ma.is_masked(values):
        return _core.Column(doubles(numbers(values, role).ravel(), role))
    cells = _arrow_array(array.ravel())
    return table(sys.modules["pyarrow"].table({"": cells})).column(0)


def column(values: Any, role: str, rows: int) -> _core.Column:
    """Values that are given apart from X, under their own name if they have one. One number stands for all rows."""
    if isinstance(values, str):
        raise ValueError(f"{role} is {values!r}, which names a column, so X must be a table")
    found = _cells(np.full(rows, values) if np.isscalar(values) else values, role)
    if found.rows != rows:
        raise ValueError(f"{role} has {found.rows} values, but X has {rows} rows")
    if getattr(values, "name", None) is not None:
        found.name = str(values.name)
    return found


def _names(names: Iterable[str]) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def _per_row(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {role: keywords[role] for role in PER_ROW if keywords.get(role) is not None}


def roles(rows: int, y: Any, **keywords: Unpack[DataKeywords]) -> _core.Roles:
    """What the user said of each column of a table with this many rows. The engine resolves it."""
    found = _core.Roles()
    given = {"y": str(y) if np.isscalar(y) else y} | _per_row(keywords)  # A column's label may be a number.
    for keyword, values in given.items():
        role = "target" if keyword == "y" else keyword
        if isinstance(values, str):
            found.name(role, values)
        elif values is not None:
            found.give(role, column(values, keyword, rows))
    found.drop = _names(keywords.get("drop", ()))
    found.keep = _names(keywords.get("keep", ()))
    found.categorical = _names(keywords.get("categorical", ()))
    return found


def transforms(**keywords: Unpack[DataKeywords]) -> _core.Transforms:
    found = assign_all(_core.Transforms(), keywords)
    found.classes = _CLASSES.get(str(keywords.get("family")), _core.Classes.never)
    return found


def row_roles(rows: int, **keywords: Unpack[DataKeywords]) -> dict[str, Floats]:
    """The numbers that go with each row of an array, by keyword."""
    if names := keywords.keys() & {"drop", "keep", "categorical"}:
        raise ValueError(f"{min(names)} names columns, so X must be a table")

    if names := keywords.keys() & CellKeywords.__annotations__:
        raise ValueError(f"{min(names)} is for the cells of a table, and X is none")

    def read(role: str, values: Any) -> Floats:
        if role in ("sample_weight", "offset", "exposure"):
            return per_row(values, role, rows)
        return _core.role_numbers(role, column(values, role, rows))

    return {role: read(role, values) for role, values in _per_row(keywords).items()}


def _holds_labels(y: Any, classes: _core.Classes) -> bool:
    """Whether the engine should get the cells of y as they are, and not numbers."""
    if classes != _core.Classes.if_text:
        return classes != _core.Classes.never
    array = np.asarray(y)
    return array.dtype.kind in "OSTU" and array.shape[1:] in ((), (1,))


def array_dataset(
    x: _core.Matrix,
    y: Any,
    names: Sequence[str] = (),
    model: _core.Model | None = None,
    **keywords: Unpack[DataKeywords],
) -> _core.Dataset:
    """Rows are paired by position. With a model, the result has its terms."""
    derived = transforms(**keywords)
    may_be_labels = y is not None and (model is not None or _holds_labels(y, derived.classes))
    labels = column(y, "y", x.rows) if may_be_labels else None
    values = np.empty((0, 1)) if may_be_labels else targets(y, x.rows)
    given = keywords.pop("strata", None)  # A model keeps their labels.
    strata = None if given is None else column(given, "strata", x.rows)
    return _core.Dataset.from_arrays(x, values, labels, row_roles(x.rows, **keywords), strata, names, derived, model)


def in_memory(X: Data, y: Any, keywords: Mapping[str, Any]) -> tuple[Data, Any, dict[str, Any]]:
    """The arguments of a function, with lazy frames computed and with every Series in the order of the rows."""
    for name, values in {"y": y, **keywords}.items():
        if _is_a(values, "dask.dataframe", "DataFrame", "Series"):
            raise TypeError(f"{name} is lazy, and its rows may come in another order than those of X; use riata.dask")
    X = collected(X)
    return X, *paired(X, collected(y), keywords)


def dataset(X: Data, y: Any, model: _core.Model | None = None, **keywords: Unpack[DataKeywords]) -> _core.Dataset:
    """A table goes through the command's encoder; anything else is read in place. With a model, it has its terms."""
    X, y, given = in_memory(X, y, keywords)
    if not is_table(X):
        return array_dataset(matrix(X), y, (), model, **given)
    if model is None and (sparse := sparse_rows(X, y, given)):
        return array_dataset(matrix(sparse.X), sparse.y, sparse.names, **sparse.keywords)
    columns = table(X, y, model, **given)
    found = roles(columns.rows, y, **given)
    if model is not None:
        return _core.model_dataset_of_table(model, columns, found)
    return _core.Dataset.from_table(columns, found, transforms(**given))
