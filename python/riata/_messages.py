"""How results and warnings reach the user."""

import json
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from types import FrameType, MappingProxyType
from typing import Any, Self

from riata import _core


class Note(str):
    """The sentence of a notice, with its ``code`` and ``facts`` for programs."""

    code: str
    facts: dict[str, Any]

    def __new__(cls, text: str, code: str = "", /, **facts: Any) -> Self:
        note = super().__new__(cls, text)
        note.code, note.facts = code, facts
        return note


def notes(notices: Iterable[_core.Notice]) -> list[Note]:
    return [Note(notice.text, notice.code, **dict(notice.facts)) for notice in notices]


class Notice(UserWarning):
    """Something in the data was left out or filled in. ``code`` and ``facts`` say what."""

    code: str = ""
    facts: Mapping[str, Any] = MappingProxyType({})


class Summarized(ABC):
    """A result that shows the engine's summary of it, in a terminal and in a notebook."""

    @abstractmethod
    def _summary(self) -> _core.Summary: ...

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain data, as the command's ``--json`` gives it."""
        fields: dict[str, Any] = json.loads(self._summary().to_json())
        return fields

    def __repr__(self) -> str:
        return self._summary().to_text().rstrip()

    def _repr_html_(self) -> str:
        return self._summary().to_html()


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the nearest caller outside this package. A `Note` gives the warning its code and facts."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warning = category(message)
    if isinstance(message, Note):
        vars(warning).update(vars(message))
    warnings.warn(warning, stacklevel=level)


def show_notices(notices: Iterable[_core.Notice]) -> None:
    for note in notes(notices):
        warn(note, Notice)


def warn_unless_converged(*results: Any) -> None:
    """Warns once for each reason why fits have not converged. Each result is the engine's, with a `convergence`."""
    fits = _core.Convergence()
    for result in results:
        fits.add(result.convergence)
    if not (reasons := notes(fits.notices())):
        return
    try:
        from sklearn.exceptions import ConvergenceWarning as category
    except ImportError:
        category = UserWarning
    for note in reasons:
        warn(note, category)
