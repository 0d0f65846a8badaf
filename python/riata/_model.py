"""A fitted model, the same that the command saves and loads."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, Self, Unpack, overload

from numpy.typing import ArrayLike

from riata import _core
from riata._frames import CellKeywords
from riata._inputs import Data, Floats, is_table, matrix, table
from riata._intervals import IntervalKind, Intervals, with_intervals
from riata._messages import Summarized, show_notices, warn_unless_converged
from riata._options import check_keywords, run_options
from riata._pairing import in_order, index_of


class Model(Summarized):
    """Coefficients in the data's own units, with the encoding of the columns that they belong to."""

    def __init__(self, native: _core.Model) -> None:
        self._native = native
        self.converged: bool = native.certificate.convergence.converged
        self.status: str = native.certificate.convergence.status

    @classmethod
    def load(cls, file: str | PathLike[str]) -> Self:
        """Reads a file written by `save` or by ``riata fit --output``."""
        return cls._opened(_core.Model.load(file))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls._opened(_core.Model.from_json(text))

    @classmethod
    def _opened(cls, native: _core.Model) -> Self:
        warn_unless_converged(native.certificate)
        return cls(native)

    def save(self, file: str | PathLike[str]) -> None:
        """Writes JSON with no digit lost. The file is replaced whole or not at all."""
        self._native.save(file)

    def to_json(self) -> str:
        return self._native.to_json()

    def to_c(self, name: str = "model") -> str:
        """A header that defines ``NAME_predict`` and needs only the C standard library."""
        return _core.export_c(self._native, name)

    def to_sql(
        self,
        table: str = "data",
        *,
        dialect: Literal["sqlite", "duckdb", "postgresql", "mariadb"] = "sqlite",
        keys: str | Sequence[str] = (),
    ) -> str:
        """A query that gives the column ``prediction`` for each row of the table.

        Args:
            dialect: The database that runs it.
            keys: Columns to give unchanged, before the prediction.
        """
        dialects = _core.SqlDialect.__members__
        if dialect not in dialects:
            raise ValueError(f"dialect is {dialect!r}; it must be one of {', '.join(dialects)}")
        return _core.export_sql(self._native, table, dialects[dialect], [keys] if isinstance(keys, str) else list(keys))

    @overload
    def predict(self, X: Data, *, n_jobs: int | None = None, **reading: Unpack[CellKeywords]) -> Floats: ...

    @overload
    def predict(
        self,
        X: Data,
        *,
        interval: IntervalKind,
        confidence: float = ...,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        **reading: Unpack[CellKeywords],
    ) -> Intervals: ...

    def predict(
        self,
        X: Data,
        *,
        interval: IntervalKind | None = None,
        confidence: float = 0.95,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        **reading: Unpack[CellKeywords],
    ) -> Floats | Intervals:
        """A table's columns are matched by name, and an array's by position.

        Args:
            interval: For OLS, also gives bounds on the target's mean ("confidence") or on a new value ("prediction").
            confidence: Their level.
            sample_weight: The weights of the new rows, for the prediction intervals of a weighted fit.
            reading: For a table: `decimal` and `date_order` come before the model's, and `missing` adds to its codes.
        """
        check_keywords(reading, CellKeywords)
        if reading and not is_table(X):
            raise ValueError(f"{min(reading)} is for the cells of a table, and X is none")
        native, run = self._native, run_options(n_jobs)
        rows = table(X, None, native, **reading) if is_table(X) else matrix(X)
        found = native.predict_table(rows, run) if isinstance(rows, _core.Table) else native.predict_matrix(rows, run)
        show_notices(found.notices)
        if interval is None:
            return found.values
        weights = in_order(sample_weight, index_of(X), "sample_weight")
        return with_intervals(found.values, native, rows, interval, confidence, weights, run)

    @property
    def names(self) -> list[str]:
        """Of the terms: one for a numeric column, one for each level of a text column."""
        return self._native.term_names()

    @property
    def coef(self) -> Floats:
        """One for each of `names`."""
        return self._native.coefficients

    @property
    def intercept(self) -> float:
        return self._native.intercept

    @property
    def lambda_(self) -> float:
        return self._native.lambda_

    @property
    def l1_ratio(self) -> float:
        return self._native.l1_ratio

    @property
    def family(self) -> str:
        return self._native.family.name

    @property
    def classes(self) -> list[str]:
        """The labels of a binomial target. `predict` gives the probability of the last. Empty for numbers."""
        return self._native.classes()

    @property
    def gap(self) -> float:
        """The duality gap or, where there is none to be had, the scaled optimality residual."""
        return self._native.certificate.gap

    def _summary(self) -> _core.Summary:
        return _core.summarize_model(self._native)
