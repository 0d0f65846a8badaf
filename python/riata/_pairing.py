"""Which row of X each value of a pandas Series belongs to. The engine pairs rows by position."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from riata._messages import Note, Notice, warn

#: The keywords that hold a value for each row, as y does.
PER_ROW = ("sample_weight", "groups", "time", "offset", "exposure", "event", "strata")


def index_of(values: Any) -> Any:
    """That of a pandas frame or series, or None."""
    pandas = sys.modules.get("pandas")
    return values.index if pandas is not None and isinstance(values, pandas.DataFrame | pandas.Series) else None


def _is_numbering(index: Any) -> bool:
    """Whether the labels count from 0, perhaps again for each file or partition, as those of new rows do."""
    labels = np.asarray(index)
    return labels.dtype.kind in "iu" and bool(((labels == 0) | (np.diff(labels, prepend=0) == 1)).all())


def in_order(values: Any, index: Any, name: str, *, by_position: bool = True) -> Any:
    """The values in the order of the index, if they have its labels.

    Other labels are refused, unless `by_position` allows it and one side merely numbers its rows. Such an index was
    made anew, as after a scikit-learn transformer, and says nothing of where a row came from.
    """
    own = index_of(values)
    if index is None or own is None or len(own) != len(index) or own.equals(index):
        return values
    renumbered = by_position and (_is_numbering(own) or _is_numbering(index))
    if own.is_unique and index.is_unique and own.nlevels == index.nlevels:
        positions = own.get_indexer(index)
        if (positions >= 0).all():
            if renumbered:
                text = (
                    f"The index of {name} is in another order than that of the rows, so they are paired by index. "
                    f"If one index was reset, pass {name}.to_numpy() to pair them by position."
                )
                warn(Note(text, "paired_by_index", role=name), Notice)
            return values.iloc[positions]
    same_labels = own.nlevels == index.nlevels and own.isin(index).all() and index.isin(own).all()
    if renumbered and not same_labels:
        return values
    cause = "repeats its labels in another order than" if same_labels else "has other labels than"
    raise ValueError(
        f"the index of {name} {cause} that of the rows, so they cannot be paired; make {name} a column of X"
        + (f", or pass {name}.to_numpy() to pair them by position" if by_position else "")
    )


def paired(X: Any, y: Any, keywords: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """y and the keywords, with each Series in the order of X or, if X has no index, of the first that has one."""
    given = {"y": y} | {name: keywords[name] for name in PER_ROW if name in keywords}
    index = next((index for index in map(index_of, (X, *given.values())) if index is not None), None)
    given = {name: in_order(values, index, name) for name, values in given.items()}
    return given.pop("y"), {**keywords, **given}
