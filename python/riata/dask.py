"""Fits to Dask arrays and data frames. Workers reduce their own blocks, and the rows never travel."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

from riata import _core
from riata._accumulator import Digest, SelectionKeywords, digest_by
from riata._batches import PER_ROW, BatchKeywords, DigestKeywords, answer, only
from riata._options import OptionKeywords, check_keywords, run_options
from riata._results import Fit, Path

try:
    import dask

    from riata._dask_blocks import Block, Collection, paired_blocks
except ImportError as error:
    raise ImportError("riata.dask needs Dask: pip install 'riata[dask]'") from error

__all__ = ["cross_validate", "digest", "path"]

_FAN_IN = 8  # Answers that one task merges, and so holds at once.


class PathKeywords(DigestKeywords, OptionKeywords, total=False):
    """What `path` takes."""


class ValidationKeywords(DigestKeywords, SelectionKeywords, total=False):
    """What `cross_validate` takes."""


class _Rows:
    """The blocks of X, each with its own part of the target and of the other roles."""

    def __init__(self, X: Collection, y: Any, keywords: Mapping[str, Any], client: Any) -> None:
        if not dask.is_dask_collection(X) or getattr(X, "ndim", None) != 2:
            raise TypeError("X must be a 2-D Dask array or a Dask data frame")
        self._scheduler = dask.base.get_scheduler(scheduler=client, collections=[X])
        per_row = {"y": y} | {name: keywords.get(name) for name in PER_ROW}
        self._blocks = paired_blocks(X, per_row, self._scheduler)
        names = {name: value for name, value in only(keywords, BatchKeywords).items() if name not in PER_ROW}
        self._names = {name: list(value) if isinstance(value, Iterator) else value for name, value in names.items()}

    def ask(self, request: bytes) -> bytes:
        """One round: every block answers, and a tree of tasks merges the answers in order."""
        shared = dask.delayed(request, traverse=False)
        answers = [dask.delayed(_answer)(shared, *block, self._names) for block in enumerate(self._blocks)]
        while len(answers) > 1:
            answers = [dask.delayed(_merge)(*answers[k : k + _FAN_IN]) for k in range(0, len(answers), _FAN_IN)]
        merged: bytes = dask.compute(answers[0], scheduler=self._scheduler, optimize_graph=False)[0]
        return merged


def _answer(request: bytes, block: int, rows: Block, names: dict[str, Any]) -> bytes:
    X, per_row = rows
    keywords = per_row | names
    # Dask runs a task on each core, so each keeps to one thread.
    return answer(request, block, X, keywords.pop("y"), keywords, run_options(n_jobs=1))


def _merge(*answers: bytes) -> bytes:
    return _core.merge_answers(list(answers))


def digest(X: Collection, y: Any, *, client: Any = None, **keywords: Unpack[DigestKeywords]) -> Digest:
    """Reduces the rows once, for any number of fits.

    Args:
        X: A Dask array, of dense or sparse blocks, or a Dask data frame.
        y: A Dask array or series, values in memory, or the name of a column. So are `sample_weight`, `groups`,
            `offset` and `exposure`. A series goes with a frame's rows by its index, and anything else by position.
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
