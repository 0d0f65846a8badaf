"""A fitted model, the same that the command saves and loads."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Self, Unpack, overload

from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._inputs import Data, Floats, doubles
from riata._intervals import IntervalKind, Intervals, with_intervals
from riata._messages import Summarized, show_notices, warn_unless_converged
from riata._options import run_options
from riata._pairing import in_order, index_of
from riata._prediction import NewRows, PredictionKind, RowKeywords, kind_named, labels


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
        kind: PredictionKind = "mean",
        offset: str | None = None,
        exposure: str | None = None,
    ) -> str:
        """A query that gives ``prediction`` for each row of the table, or ``prediction_CLASS`` for each class.

        Args:
            dialect: The database that runs it.
            keys: Columns to give unchanged, before the prediction.
            kind: As for `predict`.
            offset, exposure: The table's columns of them, in place of the model's own names.
        """
        dialects = _core.SqlDialect.__members__
        if dialect not in dialects:
            raise ValueError(f"dialect is {dialect!r}; it must be one of {', '.join(dialects)}")
        names = [keys] if isinstance(keys, str) else list(keys)
        return _core.export_sql(
            self._native, table, dialects[dialect], names, kind_named(kind), offset or "", exposure or ""
        )

    @overload
    def predict(
        self, X: Data, *, kind: PredictionKind = ..., n_jobs: int | None = None, **keywords: Unpack[RowKeywords]
    ) -> NDArray[Any]: ...

    @overload
    def predict(
        self,
        X: Data,
        *,
        interval: IntervalKind,
        confidence: float = ...,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        **keywords: Unpack[RowKeywords],
    ) -> Intervals: ...

    def predict(
        self,
        X: Data,
        *,
        kind: PredictionKind = "mean",
        interval: IntervalKind | None = None,
        confidence: float = 0.95,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        **keywords: Unpack[RowKeywords],
    ) -> NDArray[Any] | Intervals:
        """A table's columns are matched by name, and an array's by position.

        Args:
            kind: "mean" is the expected value, the probability of the last class, or Cox's relative risk. "link" is
                b + x·β + offset. For a multinomial model both have a column for each of `classes`. "class" is the
                likeliest label.
            offset, exposure: Needed if the fit had them. By default, the table's columns of the same names as then.
            interval: For an unpenalised model, also gives bounds on the target's mean ("confidence") or, for OLS, on a
                new value ("prediction").
            confidence: Their level.
            sample_weight: The weights of the new rows, for the prediction intervals of a weighted fit.
            keywords: For a table: `decimal` and `date_order` come before the model's, and `missing` adds to its codes.
        """
        if interval is not None and kind != "mean":
            raise ValueError(f"kind is {kind!r}; an interval is only for the mean")
        native, run = self._native, run_options(n_jobs)
        new = NewRows(X, native, keywords)
        values, notices = new.predict(native, kind_named(kind), run)
        show_notices(notices)
        if interval is None:
            return values
        weights = in_order(sample_weight, index_of(X), "sample_weight")
        return with_intervals(values, native, new.rows, interval, confidence, weights, run, new.options.roles)

    def survival(
        self,
        X: Data,
        times: ArrayLike,
        *,
        strata: ArrayLike | None = None,
        n_jobs: int | None = None,
        **keywords: Unpack[RowKeywords],
    ) -> Floats:
        """For a Cox model, the probability of no event up to each time: a row for each row, a column for each time.

        `strata` is given as an offset is to `predict`.
        """
        new = NewRows(X, self._native, keywords, strata)
        new.options.times = doubles(times, "times")
        values, notices = new.predict(self._native, _core.PredictionKind.survival, run_options(n_jobs))
        show_notices(notices)
        return values.reshape(-1, len(new.options.times))

    @property
    def names(self) -> list[str]:
        """Of the terms: one for a numeric column, one for each level of a text column."""
        return self._native.term_names()

    @property
    def coef(self) -> Floats:
        """One for each of `names`. A multinomial model has a row for each, and a column for each of `classes`."""
        outputs = self._native.outputs
        return self._native.coefficients.reshape(-1, outputs) if outputs > 1 else self._native.coefficients

    @property
    def intercept(self) -> Any:
        """A number, which is 0 for Cox. A multinomial model has an array, with one for each of `classes`."""
        return self._native.intercepts if self._native.outputs > 1 else self._native.intercept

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
    def classes(self) -> list[Any]:
        """The target's labels, in the order of the probabilities. Empty for numbers, and for a binomial 0 and 1."""
        return list(labels(self._native).tolist())

    @property
    def gap(self) -> float:
        """The duality gap or, where there is none to be had, the scaled optimality residual."""
        return self._native.certificate.gap

    def _summary(self) -> _core.Summary:
        return _core.summarize_model(self._native)
