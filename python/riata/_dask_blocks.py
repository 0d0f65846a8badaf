"""Cuts a Dask collection into blocks of rows, each with its own part of the values that go with the rows."""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from dask.utils import key_split

from riata._pairing import in_order, index_of

#: A Dask array, data frame or series. They share no base class.
Collection = Any

#: Some rows of X, and their values by role.
Block = tuple[Any, dict[str, Any]]

# Dask's tasks that move rows between partitions. After the first kinds, their order differs from run to run.
_UNORDERED_SHUFFLES = ("diskshuffle", "p2pshuffle", "hashjoinp2p")
_SHUFFLES = (*_UNORDERED_SHUFFLES, "taskshuffle", "simpleshuffle")


class _Attached(NamedTuple):
    """A series that travels as a column of X."""

    column: str
    name: Any


def _is_array(values: Any) -> bool:
    return isinstance(values, dask.array.Array)


def _has_sizes(values: Any) -> bool:
    return _is_array(values) and not np.isnan(values.shape[0])


def _blocks(values: Collection) -> list[Any]:
    """One for each run of rows, with all its columns."""
    if not _is_array(values):
        return list(values.to_delayed())
    return list(values.rechunk(dict.fromkeys(range(1, values.ndim), -1)).to_delayed().ravel())


def _tasks(blocks: list[Any], kinds: tuple[str, ...]) -> set[Any]:
    return {key for key in blocks[0].dask if any(kind in key_split(key) for kind in kinds)}


def _attach(X: Collection, per_row: dict[str, Any]) -> Collection:
    """Makes a column of each series that has the very partitions of X, so that one computation gives both."""
    for role, values in per_row.items():
        if _is_array(X) or _is_array(values) or not dask.is_dask_collection(values) or values.ndim != 1:
            continue
        column = f"riata {role}"
        both = X.assign(**{column: values})
        # Where the partitions differ, Dask has planned a join on the index in place of a plain assignment.
        if type(both.expr) is type(X.assign(**{column: 0}).expr):
            X, per_row[role] = both, _Attached(column, values.name)
    return X


class _Partitions:
    def __init__(self, X: Collection, scheduler: Any) -> None:
        self._X, self._scheduler = X, scheduler
        self.blocks = _blocks(X)

    def beside(self, values: Any, role: str) -> list[Any]:
        """The values, cut where X is."""
        if values is None or isinstance(values, _Attached) or np.isscalar(values):
            return [values] * len(self.blocks)
        if not dask.is_dask_collection(values):
            return self._cut(values, role)
        both_labelled = not _is_array(self._X) and not _is_array(values)
        if both_labelled and self._X.known_divisions and values.known_divisions:
            ends = [(each.divisions[0], each.divisions[-1]) for each in (self._X, values)]
            values = values.repartition(divisions=self._X.divisions) if ends[0] == ends[1] else values
        blocks = _blocks(values)
        by_labels = both_labelled and self._X.known_divisions and self._X.divisions == values.divisions
        if not by_labels and _tasks(blocks, _UNORDERED_SHUFFLES) != _tasks(self.blocks, _UNORDERED_SHUFFLES):
            raise _unordered(role, "X and it come from different runs of a merge or shuffle")
        if len(blocks) == len(self.blocks) and not (_has_sizes(self._X) and _has_sizes(values)):
            return blocks  # The workers compare their lengths and labels.
        if both_labelled:
            return self._cut(dask.compute(values, scheduler=self._scheduler)[0], role)
        if not _has_sizes(values):
            values = values.compute_chunk_sizes() if _is_array(values) else values.to_dask_array(lengths=True)
        self._check_length(values, role)
        return _blocks(values.rechunk({0: self._sizes}))

    def _cut(self, values: Any, role: str) -> list[Any]:
        self._check_length(values, role)
        shuffled = bool(_tasks(self.blocks, _SHUFFLES))
        labelled = index_of(values) is not None and not _is_array(self._X)
        if shuffled and not (labelled and self._index.is_unique):
            raise _unordered(role, "a merge or shuffle has moved the rows of X")
        if labelled:
            moved = shuffled or self._was_sorted()
            values = in_order(values, self._index, role, by_position=not moved).set_axis(self._index)
        elif self._was_sorted():
            raise _unordered(role, "from_pandas has sorted the rows of X by their index")
        rows = values.iloc if index_of(values) is not None else values
        return [rows[begin:end] for begin, end in pairwise(np.cumsum([0, *self._sizes]).tolist())]

    def _was_sorted(self) -> bool:
        sources = () if _is_array(self._X) else (node for node in self._X.expr.walk() if not node.dependencies())
        return any(getattr(node, "sort", False) is True and node.frame is not node.operand("frame") for node in sources)

    def _check_length(self, values: Any, role: str) -> None:
        if len(values) != sum(self._sizes):
            raise ValueError(f"{role} has {len(values)} values, but X has {sum(self._sizes)} rows")

    @cached_property
    def _indexes(self) -> tuple[Any, ...]:
        return tuple(dask.compute(*(block.index for block in self.blocks), scheduler=self._scheduler))

    @cached_property
    def _index(self) -> Any:
        return self._indexes[0].append(list(self._indexes[1:]))

    @cached_property
    def _sizes(self) -> tuple[int, ...]:
        if _has_sizes(self._X):
            return tuple(self._X.chunks[0])
        if not _is_array(self._X):
            return tuple(map(len, self._indexes))
        return tuple(dask.compute(*(block.shape[0] for block in self.blocks), scheduler=self._scheduler))


def _unordered(role: str, cause: str) -> ValueError:
    return ValueError(f"{role} cannot be paired with the rows by position, since {cause}; make it a column of X")


def _block(X: Any, roles: list[str], *parts: Any) -> Block:
    per_row = dict(zip(roles, parts, strict=True))
    attached = [part.column for part in parts if isinstance(part, _Attached)]
    for role, part in per_row.items():
        if isinstance(part, _Attached):
            per_row[role] = X[part.column].rename(part.name)
        else:
            per_row[role] = in_order(part, index_of(X), role, by_position=False)
    return X.drop(columns=attached) if attached else X, per_row


def paired_blocks(X: Collection, given: Mapping[str, Any], scheduler: Any) -> list[Any]:
    """A delayed `Block` for each partition. Each of `given` is lazy, in memory, a column's name or None."""
    per_row = {role: _series(values) for role, values in given.items()}
    # This shuffle keeps the order of the rows, so that each round finds them in the same folds.
    with dask.config.set({"dataframe.shuffle.method": "tasks"}):
        partitions = _Partitions(_attach(X, per_row), scheduler)
        parts = [partitions.beside(values, role) for role, values in per_row.items()]
    return [
        dask.delayed(_block)(rows, list(per_row), *own) for rows, *own in zip(partitions.blocks, *parts, strict=True)
    ]


def _series(values: Any) -> Any:
    """The column of a lazy frame that has only one."""
    is_frame = dask.is_dask_collection(values) and not _is_array(values) and values.ndim == 2
    return values[values.columns[0]] if is_frame and len(values.columns) == 1 else values
