"""Fits to Dask arrays and data frames. Workers reduce their own blocks, and the rows never travel."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Unpack

import numpy as np

from riata import _core
from riata._accumulator import Digest, SelectionKeywords, digest_by
from riata._batches import BatchKeywords, DigestKeywords, answer, only
from riata._options import OptionKeywords, check_keywords, run_options
from riata._results import Fit, Path

try:
    import dask
    import dask.array
except ImportError as error:
    raise ImportError("riata.dask needs Dask: pip install 'riata[dask]'") from error

__all__ = ["cross_validate", "digest", "path"]

#: A Dask array, data frame or series. They share no base class.
Collection = Any

_FAN_IN = 8  # Answers that one task merges, and so holds at once.
_PER_ROW = ("sample_weight", "groups")


class PathKeywords(DigestKeywords, OptionKeywords, total=False):
    """What `path` takes."""


class ValidationKeywords(DigestKeywords, SelectionKeywords, total=False):
    """What `cross_validate` takes."""


def _is_array(values: Any) -> bool:
    return isinstance(values, dask.array.Array)


def _blocks(values: Collection) -> list[Any]:
    """One for each run of rows, with all its columns."""
    if not _is_array(values):
        return list(values.to_delayed())
    return list(values.rechunk(dict.fromkeys(range(1, values.ndim), -1)).to_delayed().ravel())


class _Rows:
    """The blocks of X, each with its own part of the target, the weights and the groups."""

    def __init__(self, X: Collection, y: Any, keywords: Mapping[str, Any], client: Any) -> None:
        if not dask.is_dask_collection(X) or getattr(X, "ndim", None) != 2:
            raise TypeError("X must be a 2-D Dask array or a Dask data frame")
        self._scheduler = dask.base.get_scheduler(scheduler=client, collections=[X])
        self._X, self._blocks = X, _blocks(X)
        self._y = self._beside(y, "y")
        self._per_row = {name: self._beside(keywords.get(name), name) for name in _PER_ROW}
        names = {name: value for name, value in only(keywords, BatchKeywords).items() if name not in _PER_ROW}
        self._names = {name: value if isinstance(value, str) else list(value) for name, value in names.items()}

    def _sizes(self, values: Collection) -> tuple[int, ...]:
        if _is_array(values) and not np.isnan(values.shape[0]):
            return tuple(values.chunks[0])
        return tuple(dask.compute(*(block.shape[0] for block in _blocks(values)), scheduler=self._scheduler))

    def _beside(self, values: Any, name: str) -> list[Any]:
        """The values, cut where X is."""
        if values is None or isinstance(values, str | int | float):
            return [values] * len(self._blocks)
        lazy = dask.is_dask_collection(values)
        known = all(_is_array(each) and not np.isnan(each.shape[0]) for each in (self._X, values))
        if lazy and not known and len(blocks := _blocks(values)) == len(self._blocks):
            return blocks  # Their lengths are compared on the workers.
        sizes = self._sizes(self._X)
        if lazy and not known:
            values = values.compute_chunk_sizes() if _is_array(values) else values.to_dask_array(lengths=True)
        if len(values) != sum(sizes):
            raise ValueError(f"{name} has {len(values)} values, but X has {sum(sizes)} rows")
        if lazy:
            return _blocks(values.rechunk({0: sizes}))
        array = np.asarray(values)
        return [array[begin:end] for begin, end in pairwise(np.cumsum([0, *sizes]))]

    def ask(self, request: bytes) -> bytes:
        """One round: every block answers, and a tree of tasks merges the answers in order."""
        shared = dask.delayed(request, traverse=False)
        answers = [
            dask.delayed(_answer)(shared, block, *parts, self._names)
            for block, parts in enumerate(zip(self._blocks, self._y, *self._per_row.values(), strict=True))
        ]
        while len(answers) > 1:
            answers = [dask.delayed(_merge)(*answers[k : k + _FAN_IN]) for k in range(0, len(answers), _FAN_IN)]
        merged: bytes = dask.compute(answers[0], scheduler=self._scheduler, optimize_graph=False)[0]
        return merged


def _answer(request: bytes, block: int, X: Any, y: Any, weights: Any, groups: Any, names: dict[str, Any]) -> bytes:
    for values in y, weights, groups:
        if hasattr(X, "iloc") and hasattr(values, "iloc") and not X.index.equals(values.index):
            raise ValueError(f"the index of a series differs from that of X in block {block}; make it a column of X")
    # Dask runs a task on each core, so each keeps to one thread.
    return answer(request, block, X, y, {"sample_weight": weights, "groups": groups, **names}, run_options(n_jobs=1))


def _merge(*answers: bytes) -> bytes:
    return _core.merge_answers(list(answers))


def digest(X: Collection, y: Any, *, client: Any = None, **keywords: Unpack[DigestKeywords]) -> Digest:
    """Reduces the rows once, for any number of fits.

    Args:
        X: A Dask array, of dense or sparse blocks, or a Dask data frame.
        y: A Dask array or series, values in memory, or the name of a column. So are `sample_weight` and `groups`.
        client: A `distributed.Client` or the name of a scheduler. By default Dask's current one.
    """
    check_keywords(keywords, DigestKeywords)
    return digest_by(_Rows(X, y, keywords, client).ask, keywords)


def path(X: Collection, y: Any, *, client: Any = None, **keywords: Unpack[PathKeywords]) -> Path:
    """What `riata.path` gives for the same rows on one machine."""
    check_keywords(keywords, PathKeywords)
    summing = only(keywords, DigestKeywords)
    summing["folds"] = 0
    rows = digest(X, y, client=client, **summing)
    return rows.path(**only(keywords, OptionKeywords))


def cross_validate(X: Collection, y: Any, *, client: Any = None, **keywords: Unpack[ValidationKeywords]) -> Fit:
    """What `riata.cross_validate` gives for the same rows on one machine, on the same folds."""
    check_keywords(keywords, ValidationKeywords)
    rows = digest(X, y, client=client, **only(keywords, DigestKeywords))
    return rows.cross_validate(**only(keywords, SelectionKeywords))
