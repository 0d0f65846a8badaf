"""The keywords of a call turned into the engine's data and options."""

import difflib
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._inputs import Data, DataKeywords, Integers, dataset
from riata._keywords import ChoiceKeywords, SolvingKeywords
from riata._messages import show_notices
from riata._table import Terms, assign_all

Choice = TypeVar("Choice")
Progress = Callable[[str, float], None]
Splits = Iterable[tuple[ArrayLike, ArrayLike]]


class OptionKeywords(SolvingKeywords, total=False):
    """None stands for the default of each."""

    progress: Progress | None


class FitKeywords(DataKeywords, OptionKeywords, total=False):
    """What every fit takes."""


class ValidationKeywords(FitKeywords, ChoiceKeywords, total=False):
    """What a fit that chooses λ takes."""

    splits: Splits | None


def choose(name: str, value: object, choices: Mapping[str, Choice]) -> Choice:
    """For an argument that is no option of the engine."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def check_keywords(keywords: Iterable[str], accepted: type) -> None:
    """Raises the TypeError that Python would, had the keys of the TypedDict `accepted` been parameters."""
    for name in keywords:
        if name not in accepted.__annotations__:
            nearest = difflib.get_close_matches(name, accepted.__annotations__, n=1)
            raise TypeError(f"unexpected keyword {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))


def run_options(n_jobs: int | None = None, progress: Progress | None = None) -> _core.RunOptions:
    """Threads, counted as joblib counts them, and Ctrl-C. None and -1 leave the count to OpenMP's limit."""
    run = _core.RunOptions()
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or abs(n_jobs) >= 2**31):
        raise TypeError(f"n_jobs is {n_jobs!r}; it must be a whole number of ordinary size")
    if n_jobs == 0:
        raise ValueError("n_jobs is 0; it must be positive, or -1 for all cores, -2 for all but one, and so on")
    if n_jobs is not None and n_jobs != -1:
        threads = int(n_jobs)
        run.threads = threads if threads > 0 else max(1, (os.cpu_count() or 1) + 1 + threads)
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}; it must be a function of the stage and the share done")
    # Only the main thread gets signals; any other would take the GIL for nothing.
    if progress is not None or threading.current_thread() is threading.main_thread():
        run.watch(progress)
    return run


def _positions(rows: ArrayLike, count: int) -> Integers:
    """One side of a split, given as anything that would index an array of `count` rows."""
    array = np.asarray(rows)
    if array.ndim != 1 or (array.size > 0 and array.dtype.kind not in "iub"):
        raise ValueError("each split must be a pair of 1-D arrays, of row positions or of booleans")
    if array.dtype.kind == "b":
        if array.size != count:
            raise ValueError(f"a split's mask has {array.size} values, but X has {count} rows")
        return np.flatnonzero(array)
    return np.ascontiguousarray(array, dtype=np.int64)


def _add_splits(found: _core.Options, splits: Splits, rows: int | None) -> None:
    if rows is None:
        raise ValueError("splits cannot be given here, because the rows are not kept")
    if not isinstance(splits, Iterable):
        raise TypeError("splits must hold pairs of training and held-out rows; of a splitter, give splitter.split(X)")
    empty = True
    for train, test in splits:
        found.add_split(_positions(train, rows), _positions(test, rows), rows)
        empty = False
    if empty:
        raise ValueError("there are no splits; a generator of them can be used only once")


def options(data: Terms, rows: int | None = None, /, **given: Unpack[ValidationKeywords]) -> _core.Options:
    """`data` is needed only for values given by name, and the input's `rows` for splits. Other keywords are skipped."""
    found = _core.Options()
    found.run = run_options(given.pop("n_jobs", None), given.get("progress"))
    assign_all(found, given, data)
    if (splits := given.get("splits")) is not None:
        _add_splits(found, splits, rows)
    return found


def require_one_mix(found: _core.Options) -> None:
    mixes = _core.get_option(found, "l1_ratios")
    if isinstance(mixes, np.ndarray) and len(mixes) > 1:
        raise ValueError("l1_ratio must be one number here; cross_validate chooses among several")


def prepare(X: Data, y: Any, keywords: Mapping[str, Any], accepted: type) -> tuple[_core.Dataset, _core.Options]:
    """All that a call into the engine needs. `accepted` is the TypedDict of the caller's keywords."""
    check_keywords(keywords, accepted)
    if keywords.get("family") is None:
        keywords = {**keywords, "family": "auto"}
    data = dataset(X, y, **keywords)
    show_notices(data.notices)
    found = options(data, data.rows_given, **keywords)
    if "folds" not in accepted.__annotations__:
        require_one_mix(found)
    show_notices(_core.family_notices(data, found))
    return data, found
