"""What a result keeps of the call that made it."""

from typing import Any

from riata import _core


class Problem:
    """The data and options of a fit, for what is worked out only on request. A pickle holds neither."""

    def __init__(self, data: _core.Dataset | None = None, options: _core.Options | None = None) -> None:
        self._data, self._options = data, options

    @property
    def has_rows(self) -> bool:
        return self._data is not None

    def parts(self) -> tuple[_core.Dataset, _core.Options]:
        if self._data is None or self._options is None:
            raise ValueError("this needs the training data, which a pickled, copied or streamed result does not hold")
        return self._data, self._options

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, ()
