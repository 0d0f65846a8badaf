"""Keywords turned into the engine's options. The engine holds their defaults and checks their ranges."""

import difflib
import operator
import os
import reprlib
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._descent import DescentKeywords, Start
from riata._inputs import Data, DataKeywords, Floats, Integers, dataset, doubles
from riata._messages import show_notices

Choice = TypeVar("Choice")
Progress = Callable[[str, float], None]
Select = Literal["min", "1se"]
Splits = Iterable[tuple[ArrayLike, ArrayLike]]

#: One value for all terms, a value for each, or values by the name of a column or term.
PerTerm = ArrayLike | Mapping[str, float] | None

RULES = {"min": _core.Rule.minimum, "1se": _core.Rule.one_standard_error}


class OptionKeywords(DescentKeywords, total=False):
    """None stands for the default of each."""

    lambdas: ArrayLike | None
    n_lambdas: int | None
    lambda_min_ratio: float | None
    l1_ratio: ArrayLike | None
    standardize: bool
    fit_intercept: bool
    penalty_factor: PerTerm
    lower: PerTerm
    upper: PerTerm
    solver: Literal["auto", "cd", "lars", "gd", "minibatch", "sgd"]
    tol: float | None
    max_iter: int | None
    start: ArrayLike | Start | None
    seed: int | None
    n_jobs: int | None
    progress: Progress | None


class FoldKeywords(TypedDict, total=False):
    folds: int | None
    repeats: int | None
    scheme: Literal["auto", "shuffled", "contiguous", "grouped", "time"]
    splits: Splits | None
    select: Select


class FitKeywords(DataKeywords, OptionKeywords, total=False):
    """What every fit takes."""


class ValidationKeywords(FitKeywords, FoldKeywords, total=False):
    """What a cross-validated fit takes."""


def choose(name: str, value: object, choices: Mapping[str, Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def assign(target: object, field: str, name: str, value: object) -> None:
    """Sets a field of the engine's options from the keyword `name`. None keeps the default."""
    if value is None:
        return
    try:
        setattr(target, field, value.item() if isinstance(value, np.generic) else value)
    except TypeError:
        default = getattr(target, field)
        kind = {bool: "True or False", int: "a non-negative integer of ordinary size"}.get(type(default), "a number")
        raise TypeError(f"{name} is {reprlib.repr(value)}; it must be {kind}") from None


def check_keywords(keywords: Iterable[str], accepted: type) -> None:
    """Raises the TypeError that Python would, had the keys of the TypedDict `accepted` been parameters."""
    for name in keywords:
        if name not in accepted.__annotations__:
            nearest = difflib.get_close_matches(name, accepted.__annotations__, n=1)
            raise TypeError(f"unexpected keyword {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))


def run_options(n_jobs: int | None = None, progress: Progress | None = None) -> _core.RunOptions:
    """Threads, counted as joblib counts them, and Ctrl-C. None and -1 leave the count to OpenMP's limit."""
    run = _core.RunOptions()
    if n_jobs == 0:
        raise ValueError("n_jobs is 0; it must be positive, or -1 for all cores, -2 for all but one, and so on")
    if n_jobs is not None and n_jobs != -1:
        threads = operator.index(n_jobs)
        assign(run, "threads", "n_jobs", threads if threads > 0 else max(1, (os.cpu_count() or 1) + 1 + threads))
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}; it must be a function of the stage and the share done")
    # Only the main thread gets signals; any other would take the GIL for nothing.
    if progress is not None or threading.current_thread() is threading.main_thread():
        run.watch(progress)
    return run


def per_term(values: PerTerm, name: str, default: float, data: _core.Dataset | _core.Digest | None) -> Floats:
    """Terms that a mapping leaves out take the default."""
    if values is None:
        return np.empty(0)
    labels = list(values.keys()) if hasattr(values, "keys") else [None]
    if not all(isinstance(label, str) for label in labels):
        if isinstance(values, Mapping):
            raise TypeError(f"the keys of {name} must be names; an array's columns go by x0, x1 and so on")
        return doubles(values, name)
    if data is None:
        raise ValueError(f"{name} cannot be given by name here; give a value for each term")
    found = np.full(data.terms, default)
    for label, value in values.items():  # type: ignore[union-attr]
        found[data.terms_named(label)] = value
    return found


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


def _set_penalty(found: _core.Options, given: Mapping[str, Any], data: _core.Dataset | _core.Digest | None) -> None:
    penalty = found.penalty
    if given.get("l1_ratio") is not None:
        mixes = doubles(given["l1_ratio"], "l1_ratio")
        if len(mixes) == 0:
            raise ValueError("l1_ratio is empty")
        penalty.l1_ratio = mixes[0]
        if len(mixes) > 1:
            found.validation.l1_ratios = mixes
    penalty.factors = per_term(given.get("penalty_factor"), "penalty_factor", 1.0, data)
    penalty.lower = per_term(given.get("lower"), "lower", -np.inf, data)
    penalty.upper = per_term(given.get("upper"), "upper", np.inf, data)


def _set_grid(grid: _core.GridOptions, given: Mapping[str, Any]) -> None:
    if given.get("lambdas") is not None:
        grid.lambdas = doubles(given["lambdas"], "lambdas")
        if len(grid.lambdas) == 0:
            raise ValueError("the grid of penalties is empty")
    assign(grid, "count", "n_lambdas", given.get("n_lambdas"))
    assign(grid, "min_ratio", "lambda_min_ratio", given.get("lambda_min_ratio"))


def _set_solver(solver: _core.SolverOptions, given: Mapping[str, Any]) -> None:
    if "solver" in given:
        solver.method = choose("solver", given["solver"], _core.Solver.__members__)
    assign(solver, "tolerance", "tol", given.get("tol"))
    assign(solver, "max_iterations", "max_iter", given.get("max_iter"))
    if not isinstance(given.get("start"), str | None):
        solver.start = doubles(given["start"], "start")


def _set_descent(descent: _core.DescentOptions, given: Mapping[str, Any]) -> None:
    names = [name for name in given if name in DescentKeywords.__annotations__ and given[name] is not None]
    if isinstance(given.get("start"), str):
        names.append("start")
    for name in names:
        solvers = ("minibatch",) if name == "batch_size" else ("gd", "minibatch", "sgd")
        if given.get("solver") not in solvers:
            raise ValueError(f"{name}={given[name]!r} has no effect unless solver is {' or '.join(map(repr, solvers))}")
        value = given[name]
        if name in ("optimizer", "schedule", "start"):
            value = choose(name, value, type(getattr(descent, name)).__members__)
        assign(descent, name, name, doubles(value, name) if name == "search_rates" else value)


def _set_folds(validation: _core.ValidationOptions, given: Mapping[str, Any]) -> None:
    assign(validation, "folds", "folds", given.get("folds"))
    assign(validation, "repeats", "repeats", given.get("repeats"))
    if "scheme" in given:
        validation.scheme = choose("scheme", given["scheme"], _core.FoldScheme.__members__)
    if "select" in given:
        validation.rule = choose("select", given["select"], RULES)


def _set_splits(validation: _core.ValidationOptions, splits: Splits, rows: int) -> None:
    if not isinstance(splits, Iterable):
        raise TypeError("splits must hold pairs of training and held-out rows; of a splitter, give splitter.split(X)")
    empty = True
    for train, test in splits:
        validation.add_split(_positions(train, rows), _positions(test, rows), rows)
        empty = False
    if empty:
        raise ValueError("there are no splits; a generator of them can be used only once")


def options(
    data: _core.Dataset | _core.Digest | None, rows: int | None = None, /, **given: Unpack[ValidationKeywords]
) -> _core.Options:
    """`data` is needed only for values given by name, and the input's `rows` for splits. Other keywords are skipped."""
    found = _core.Options()
    assign(found, "fit_intercept", "fit_intercept", given.get("fit_intercept"))
    assign(found, "standardize", "standardize", given.get("standardize"))
    _set_penalty(found, given, data)
    _set_grid(found.grid, given)
    _set_solver(found.solver, given)
    _set_descent(found.descent, given)
    _set_folds(found.validation, given)
    if (splits := given.get("splits")) is not None:
        if rows is None:
            raise ValueError("splits cannot be given here, because the rows are not kept")
        _set_splits(found.validation, splits, rows)
    found.run = run_options(given.get("n_jobs"), given.get("progress"))
    assign(found.run, "seed", "seed", given.get("seed"))
    return found


def prepare(X: Data, y: Any, keywords: Mapping[str, Any], accepted: type) -> tuple[_core.Dataset, _core.Options]:
    """All that a call into the engine needs. `accepted` is the TypedDict of the caller's keywords."""
    check_keywords(keywords, accepted)
    data = dataset(X, y, **keywords)
    show_notices(data.notices)
    rows = X.shape[0] if hasattr(X, "shape") else data.rows + data.rows_without_target
    found = options(data, rows, **keywords)
    if len(found.validation.l1_ratios) > 0 and "folds" not in accepted.__annotations__:
        raise ValueError("l1_ratio must be one number here; cross_validate chooses among several")
    return data, found
