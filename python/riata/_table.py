"""Keywords set through the engine's table of options, which holds their types, defaults and ranges."""

import reprlib
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from riata import _core
from riata._parameters import InvalidParameterError

Owner = TypeVar("Owner", _core.Options, _core.Transforms, _core.ReadOptions, _core.LarsOptions, _core.DiagnoseOptions)
Terms = _core.Dataset | _core.Digest | None

_ROWS: dict[type, dict[str, list[_core.Option]]] = {}


def _by_keyword(rows: list[_core.Option]) -> dict[str, list[_core.Option]]:
    found: dict[str, list[_core.Option]] = {}
    for row in rows:
        if row.keyword and row.type != _core.OptionType.own:
            found.setdefault(row.keyword, []).append(row)
    return found


def _rows(owner: Owner) -> dict[str, list[_core.Option]]:
    if type(owner) not in _ROWS:
        _ROWS[type(owner)] = _by_keyword(_core.options_of(owner))
    return _ROWS[type(owner)]


def default(name: str) -> Any:
    return next(row.default for row in _core.all_options() if row.name == name)


def _plain(value: Any) -> Any:
    """The value as the engine takes one, whatever it is for. None if it has no such form."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool | int | float | str):
        return value
    try:
        if hasattr(value, "keys") and all(isinstance(key, str) for key in list(value.keys())):
            return _core.TermValues([(key, _plain(each)) for key, each in value.items()])
        array = np.asarray(value)
        if array.dtype.kind == "U":
            return array.tolist() if array.ndim == 1 else None
        if array.dtype.kind not in "biufO" or array.ndim > 1:
            return None
        array = np.where(value.mask, np.nan, array) if np.ma.isMaskedArray(value) else array
        return float(array) if array.ndim == 0 else np.ascontiguousarray(array, dtype=np.float64)
    except (TypeError, ValueError):
        return None


def assign(owner: Owner, keyword: str, value: object, data: Terms = None) -> _core.Option:
    """Sets one option, and gives its row. `data` is needed only for values by name."""
    rows, plain = _rows(owner)[keyword], _plain(value)
    for row in rows:
        if plain is not None and row.accepts(plain):
            _core.set_option(owner, row.name, plain, data)
            return row
    if isinstance(value, Mapping) and rows[0].type == _core.OptionType.term_values:
        raise TypeError(f"{keyword} must map names to numbers; an array's columns go by x0, x1 and so on")
    wanted = ", or ".join(row.wanted for row in rows)
    raise InvalidParameterError(f"{keyword} is {reprlib.repr(value)}; it must be {wanted}")


def assign_all(owner: Owner, given: Mapping[str, Any], data: Terms = None) -> Owner:
    """Sets those of the keywords that are the owner's. None keeps a default."""
    known = _rows(owner)
    own = {name: value for name, value in given.items() if name in known and value is not None}
    rows = {name: assign(owner, name, value, data) for name, value in own.items() if not known[name][0].otherwise}
    if isinstance(owner, _core.Options):
        for name in own.keys() - rows.keys():  # What these stand for depends on the others.
            rows[name] = assign(owner, _core.meant_option(name, owner).keyword, own[name], data)
        for name, row in rows.items():
            if (unmet := row.unmet_need(owner)) and not (
                row.type == _core.OptionType.flag and own[name] == row.default
            ):
                raise ValueError(f"{name}={reprlib.repr(own[name])} has no effect {unmet}")
    return owner
