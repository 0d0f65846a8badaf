"""The result of `diagnose`. A figure that is undefined is NaN."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from riata import _core
from riata._inputs import Floats, Integers
from riata._messages import Note, Summarized, notes
from riata._plots import DiagnosisPlots
from riata._problem import Problem


class Test(NamedTuple):
    """Only an F test has `df_denominator`."""

    statistic: float
    p_value: float
    df: float
    df_denominator: float

    @classmethod
    def _of(cls, native: _core.Test) -> "Test":
        return cls(native.statistic, native.p_value, native.df, native.df_denominator)


class Estimate(NamedTuple):
    coefficient: float
    std_error: float
    t: float
    p_value: float
    lower: float
    upper: float


class Finding(NamedTuple):
    """`severity` is "serious", "warning" or "note"; `kind` is a fixed name for programs."""

    severity: str
    kind: str
    problem: str
    remedy: str


class Diagnosis(Summarized, DiagnosisPlots):
    """The checks of a fit.

    Arrays by row follow the input. A row that was left out (no target, a missing number, or weight 0) has no
    influence, so its leverage, Cook's distance, DFFITS and DFBETAS are 0; its fitted value and residuals are NaN.

    Attributes:
        findings: What is wrong and what to do about it, worst first.
        rows, rows_without_target, rows_incomplete: How many rows were used, and how many left out for each reason.
        notices: What was left out or filled in.
        names, coef, std_errors, t_values, p_values, lower, upper, vif: A value for each term. Only the exact OLS fit
            of these rows has standard errors and what follows from them.
        standing: For each term, "estimated" or why it has no p-value.
        intercept: Its `Estimate`, or None.
        text_columns: The F test of each, by name.
        dependencies: Lists of terms, of which the first is a combination of the others.
        parameters, residual_df, sigma, r2, adjusted_r2, log_likelihood, aic, bic, f_test: Of the whole fit.
        breusch_pagan, variance_trend: Koenker's test against the terms, and against the fitted values.
        reset, jarque_bera, durbin_watson, skewness, kurtosis, condition_number: The other checks.
        leverage_one: The positions of the rows that the fit is forced through.
    """

    def __init__(self, native: _core.Diagnosis, rows: int, problem: Problem, model: _core.Model | None) -> None:
        self._native, self._rows, self._problem, self._model = native, rows, problem, model
        self.findings = [Finding(each.severity.name, each.kind, each.problem, each.remedy) for each in native.findings]
        self.rows_without_target, self.rows_incomplete = native.rows_without_target, native.rows_incomplete
        self.notices: list[Note] = notes(native.notices)
        terms = native.terms
        self.names: list[str] = [term.term for term in terms]
        self.standing: list[str] = [term.standing.name for term in terms]
        by_field = (np.array([getattr(term, field) for term in terms]) for field in (*Estimate._fields, "vif"))
        self.coef, self.std_errors, self.t_values, self.p_values, self.lower, self.upper, self.vif = by_field
        intercept = native.intercept
        self.intercept = intercept and Estimate(*(getattr(intercept, field) for field in Estimate._fields))
        self.text_columns = {each.column: Test._of(each.test) for each in native.text_columns}
        self.dependencies = [[self.names[term] for term in each] for each in native.dependencies]
        self.covariance: str | None = native.covariance.name if native.least_squares else None
        self.parameters, self.residual_df, self.sigma = native.parameters, native.residual_df, native.sigma
        self.r2, self.adjusted_r2 = native.r2, native.adjusted_r2
        self.log_likelihood, self.aic, self.bic = native.log_likelihood, native.aic, native.bic
        self.f_test, self.reset, self.jarque_bera = map(Test._of, (native.f_test, native.reset, native.jarque_bera))
        self.breusch_pagan, self.variance_trend = map(Test._of, (native.breusch_pagan, native.variance_trend))
        self.durbin_watson, self.skewness, self.kurtosis = native.durbin_watson, native.skewness, native.kurtosis
        self.condition_number = native.condition_number
        self.leverage_one: Integers = native.leverage_one

    @cached_property
    def rows(self) -> int:
        return len(self._native.rows.position)

    @cached_property
    def fitted(self) -> Floats:
        """With a log target, this and the residuals are on the scale of log y."""
        return self._by_input_row(self._native.rows.fitted, np.nan)

    @cached_property
    def residuals(self) -> Floats:
        return self._by_input_row(self._native.rows.residual, np.nan)

    @cached_property
    def standardized_residuals(self) -> Floats:
        return self._by_input_row(self._native.rows.standardized, np.nan)

    @cached_property
    def studentized_residuals(self) -> Floats:
        """Each scaled by the noise of the other rows."""
        return self._by_input_row(self._native.rows.studentized, np.nan)

    @cached_property
    def leverage(self) -> Floats:
        return self._by_input_row(self._native.rows.leverage, 0)

    @cached_property
    def cooks_distance(self) -> Floats:
        return self._by_input_row(self._native.rows.cooks_distance, 0)

    @cached_property
    def dffits(self) -> Floats:
        return self._by_input_row(self._native.rows.dffits, 0)

    @cached_property
    def dfbetas(self) -> Floats:
        """A column for each term. Unless they were cheap or asked for, X is read again and must not have changed."""
        return self._all_dfbetas[:, : len(self.names)]

    @cached_property
    def intercept_dfbetas(self) -> Floats | None:
        return self._all_dfbetas[:, -1] if self.intercept else None

    @cached_property
    def white(self) -> Test:
        """White's test. Unless it was cheap or asked for, X is read again and must not have changed."""
        found = self._native.white or self._again(white=True, dfbetas=False).white
        assert found is not None
        return Test._of(found)

    @cached_property
    def _all_dfbetas(self) -> Floats:
        columns = len(self.names) + (self.intercept is not None)
        if not self._native.least_squares:
            return np.broadcast_to(np.nan, (self._rows, columns))
        values = self._native.rows.dfbetas
        if values.size == 0:
            values = self._again(white=False, dfbetas=True).rows.dfbetas
        return self._by_input_row(values.reshape(columns, -1).T, 0)

    def _again(self, *, white: bool, dfbetas: bool) -> _core.Diagnosis:
        checks = _core.DiagnoseOptions()
        checks.white, checks.dfbetas = white, dfbetas
        return run_checks(self._problem, self._model, checks)

    def _by_input_row(self, values: Floats, absent: float) -> Floats:
        if len(values) == self._rows:
            return values
        spread = np.full((self._rows, *values.shape[1:]), absent, dtype=np.float64)
        spread[self._native.rows.position] = values
        return spread

    def _summary(self) -> _core.Summary:
        return self._native.summarize()


def run_checks(problem: Problem, model: _core.Model | None, checks: _core.DiagnoseOptions) -> _core.Diagnosis:
    data, options = problem.parts()
    return (
        _core.diagnose(data, options, checks) if model is None else _core.diagnose_model(data, model, options, checks)
    )
