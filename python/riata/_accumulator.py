"""Fits to rows that are never in memory together."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, Unpack

from riata import _core
from riata._batches import (
    PER_ROW,
    BatchKeywords,
    DigestKeywords,
    SumKeywords,
    array_batch,
    reading,
    settings,
    table_batch,
)
from riata._frames import cell_options
from riata._inputs import Data, arrow_stream, is_table, roles
from riata._keywords import Metric, Select
from riata._messages import show_notices, warn_unless_converged
from riata._options import OptionKeywords, check_keywords, options, require_one_mix
from riata._problem import Problem
from riata._results import Fit, Path


class SelectionKeywords(OptionKeywords, total=False):
    """The folds were settled when the rows were summed."""

    select: Select
    metric: Metric


class Digest:
    """Rows reduced to what a fit needs. Any number of fits can be made from it.

    A fit has the digest's family, unless it names another, for which the rows are reduced again.
    """

    def __init__(self, native: _core.Digest, keywords: SumKeywords) -> None:
        self._native, self._validates = native, keywords.get("folds") != 0
        self._family = keywords.get("family") or "auto"

    @property
    def rows(self) -> int:
        return self._native.rows

    def path(self, **keywords: Unpack[OptionKeywords]) -> Path:
        """What `riata.path` gives for these rows."""
        check_keywords(keywords, OptionKeywords)
        chosen = self._options(keywords)
        require_one_mix(chosen)
        rows = self._native.suited_to(chosen)
        found = rows.fit_path(chosen)
        accuracy = rows.accuracy_notice(found, int(found.lambdas().argmin()), chosen)
        show_notices([*rows.notices, *rows.family_notices(chosen), *([accuracy] if accuracy else [])])
        warn_unless_converged(found)
        return Path(found, Problem(), rows.model(found, chosen))

    def cross_validate(self, **keywords: Unpack[SelectionKeywords]) -> Fit:
        """What `riata.cross_validate` gives for these rows."""
        check_keywords(keywords, SelectionKeywords)
        found = self._native.fit(self._options({**keywords, "folds": None if self._validates else 0}))
        show_notices(found.notices)
        warn_unless_converged(found.validation)
        return Fit(found, Problem())

    def _options(self, keywords: Mapping[str, Any]) -> _core.Options:
        given: dict[str, Any] = {**keywords, "family": keywords.get("family") or self._family}
        return options(self._native, **given)


class Accumulator:
    """Sums batches of rows into moments for each fold, from which exact least-squares fits can be made at any time.

    Its memory grows with the square of the terms, and not with the rows. It can be pickled and merged.

    Args:
        first_row: The position of its first row among all rows in use. Accumulators that are given theirs, and then
            merged, have the folds that all the rows would get in memory.
        keywords: The folds, seed, derived terms and threads, as for `riata.cross_validate`. With ``folds=0`` it keeps
            one set of moments in place of ten, and cannot choose λ.
    """

    def __init__(self, *, first_row: int = 0, **keywords: Unpack[SumKeywords]) -> None:
        check_keywords(keywords, SumKeywords)
        self._keywords = keywords
        self._native = _core.Accumulator(*settings(keywords), first_row)
        self._lock = threading.Lock()

    def add(self, X: Data, y: Any, **keywords: Unpack[BatchKeywords]) -> Self:
        """Adds an array, a sparse matrix, a table or a whole Arrow stream. One that is refused changes nothing."""
        check_keywords(keywords, BatchKeywords)
        run = settings(self._keywords)[0].run
        with self._lock:
            if not is_table(X):
                self._native.add_arrays(*array_batch(X, y, keywords), run)
            elif _is_stream(X, y, keywords):
                self._native.add_stream(arrow_stream(X), cell_options(keywords), roles(0, y, **keywords), run)
            else:
                self._native.add_table(*table_batch(X, y, keywords), run)
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Adds the rows of another with the same folds, seed and derived terms. The other stays as it is."""
        first, second = sorted((self._lock, other._lock), key=id)
        with first, second if second is not first else threading.Lock():
            self._native.merge(other._native)
        return self

    @property
    def rows(self) -> int:
        """In use so far: those that have a target and a positive weight."""
        with self._lock:
            return self._native.rows

    def digest(self) -> Digest:
        """Of the rows so far."""
        with self._lock:
            return Digest(self._native.digest(settings(self._keywords)[0].run), self._keywords)

    def path(self, **keywords: Unpack[OptionKeywords]) -> Path:
        """What `riata.path` gives for the rows so far."""
        return self.digest().path(**keywords)

    def cross_validate(self, **keywords: Unpack[SelectionKeywords]) -> Fit:
        """What `riata.cross_validate` gives for the rows so far."""
        return self.digest().cross_validate(**keywords)

    def __getstate__(self) -> tuple[bytes, SumKeywords]:
        with self._lock:
            return self._native.serialize(), self._keywords | {"progress": None}

    def __setstate__(self, state: tuple[bytes, SumKeywords]) -> None:
        self._native, self._keywords = _core.Accumulator.deserialize(state[0]), state[1]
        self._lock = threading.Lock()


def _is_stream(X: Data, y: Any, keywords: BatchKeywords) -> bool:
    """Whether X may be long, and can be read a piece at a time because it holds every role itself."""
    if hasattr(X, "iloc") or not isinstance(y, str):
        return False
    return all(isinstance(keywords.get(role), str | None) for role in PER_ROW)


def digest(batches: Callable[[], Iterable[Any]], y: str | None = None, **keywords: Unpack[DigestKeywords]) -> Digest:
    """Reads rows that can be read again, which allows any family but Cox's, any number of terms and full accuracy.

    Args:
        batches: Starts at the first batch each time that it is called. A batch is a table, or a tuple
            ``(X, y, sample_weight, groups, offset, exposure)``, whose last four may be None or left off.
        y: The name of the target's column, if the batches are tables.
    """
    check_keywords(keywords, DigestKeywords)
    if not callable(batches):
        raise TypeError("batches must be a function that returns them anew; Accumulator takes those that come once")
    return digest_by(reading(batches, y, keywords), keywords)


def digest_by(ask: Callable[[bytes], bytes], keywords: DigestKeywords) -> Digest:
    return Digest(_core.digest_blocks(ask, *settings(keywords)), keywords)
