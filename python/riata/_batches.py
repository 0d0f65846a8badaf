"""Batches of rows in the form that the engine reads, and its requests to them."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._frames import CellKeywords
from riata._inputs import (
    Data,
    Floats,
    column,
    in_memory,
    is_table,
    matrix,
    roles,
    row_roles,
    table,
    targets,
    transforms,
)
from riata._keywords import Family, TransformKeywords
from riata._options import Progress, options

#: What goes with each row, in the order that follows X and y in a batch.
PER_ROW = ("sample_weight", "groups", "offset", "exposure")


class BatchKeywords(CellKeywords, total=False):
    """What goes with each batch. With a table, the first four may each be the name of a column."""

    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    offset: ArrayLike | None
    exposure: ArrayLike | None
    drop: Iterable[str]
    keep: Iterable[str]
    categorical: Iterable[str]


class SumKeywords(TransformKeywords, total=False):
    """What must be known before any row is summed."""

    family: Family | None
    folds: int | None
    repeats: int | None
    scheme: Literal["auto", "shuffled", "stratified", "grouped"]
    seed: int | None
    n_jobs: int | None
    progress: Progress | None


class DigestKeywords(BatchKeywords, SumKeywords, total=False):
    """What rows that are read in one call take."""


def only(keywords: Mapping[str, Any], accepted: type) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if name in accepted.__annotations__}


def settings(keywords: Mapping[str, Any]) -> tuple[_core.Options, _core.Transforms]:
    given: dict[str, Any] = only(keywords, SumKeywords) | {"family": keywords.get("family") or "auto"}
    return options(None, **given), transforms(**given)


def table_batch(X: Data, y: Any, keywords: Mapping[str, Any]) -> tuple[_core.Table, _core.Roles]:
    X, y, given = in_memory(X, y, keywords)
    columns = table(X, y, **given)
    return columns, roles(columns.rows, y, **given)


def array_batch(
    X: Data, y: Any, keywords: Mapping[str, Any]
) -> tuple[_core.Matrix, Floats, _core.Column | None, dict[str, Floats]]:
    """A target that is not of floats goes as labels, since the family may take it for classes."""
    X, y, given = in_memory(X, y, keywords)
    x = matrix(X)
    values = row_roles(x.rows, **given)
    if y is not None and not isinstance(y, str) and np.asarray(y).dtype.kind != "f" and np.ndim(y) == 1:
        return x, np.empty(0), column(y, "y", x.rows), values
    target = targets(y, x.rows)
    if target.shape[1] != 1:
        raise ValueError(f"y has {target.shape[1]} columns; rows in batches take one target")
    return x, target[:, 0], None, values


def answer(request: bytes, block: int, X: Data, y: Any, keywords: Mapping[str, Any], run: _core.RunOptions) -> bytes:
    """One block's share of a pass over all the rows."""
    try:
        if is_table(X):
            return _core.answer_table(request, block, *table_batch(X, y, keywords), run)
        return _core.answer_arrays(request, block, *array_batch(X, y, keywords), run)
    except ValueError as error:
        raise ValueError(f"in block {block} (counted from 0): {error}") from None


def reading(
    batches: Callable[[], Iterable[Any]], y: str | None, keywords: Mapping[str, Any]
) -> Callable[[bytes], bytes]:
    """Answers each request by reading the batches once more."""

    def ask(request: bytes) -> bytes:
        with lock:
            merged = _core.merge_answers([])
            for block, batch in enumerate(batches()):
                X, target, own = batch, y, only(keywords, BatchKeywords)
                if isinstance(batch, tuple):
                    X, target, *others = batch
                    own |= dict(zip(PER_ROW, others, strict=False))
                merged = _core.merge_answers([merged, answer(request, block, X, target, own, run)])
            return merged

    lock = threading.Lock()  # The folds of a fit ask from several threads.
    run = settings(keywords)[0].run
    return ask
