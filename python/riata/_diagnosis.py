"""The result of `diagnose`. A figure that is undefined is NaN."""

from functools import cached_property
from typing import Any, NamedTuple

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
    """In a multinomial fit each field is an array, with a value for each of `Diagnosis.classes`."""

    coefficient: float
    std_error: float
    t: float
    p_value: float
    lower: float
    upper: float


class Schoenfeld(NamedTuple):
    """A term's scaled Schoenfeld residuals plus its coefficient. Their trend is its effect over time."""

    term: str
    time: Floats
    effect: Floats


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
        names, coef, std_errors, t_values, p_values, lower, upper, vif: A value for each term. Only the exact
            unpenalised fit of these rows has standard errors and what follows from them. `t_values` are z for the
            binomial, multinomial, Poisson and Cox families.
        ratios, ratio_lower, ratio_upper: exp(coef) and its interval: odds, rate, mean or hazard ratios.
        standing: For each term, "estimated" or why it has no p-value.
        classes, reference_class: Of a multinomial fit. All but `names` above have a column for each of `classes`, whose
            coefficients are measured from the reference's.
        intercept: Its `Estimate`, or None.
        text_columns: Wald's test of each, by name.
        dependencies: Lists of terms, of which the first is a combination of the others.
        family, parameters, residual_df, sigma, r2, adjusted_r2, deviance, null_deviance, dispersion, events,
            log_likelihood, aic, bic: Of the whole fit.
        f_test, likelihood_ratio: That all slopes are zero. The first is Wald's, with the chosen covariance.
        breusch_pagan, variance_trend: Koenker's test against the terms, and against the fitted values.
        overdispersion, excess_zeros: The tests of counts.
        proportional_hazards, hazard_tests, schoenfeld: Of a Cox fit: the test of all terms, that of each column by
            name, and the residuals of the term whose effect changes most.
        reset, jarque_bera, durbin_watson, skewness, kurtosis, condition_number: The other checks.
        leverage_one: The positions of the rows that the fit is forced through.
    """

    def __init__(self, native: _core.Diagnosis, rows: int, problem: Problem, model: _core.Model | None) -> None:
        self._native, self._rows, self._problem, self._model = native, rows, problem, model
        self.findings = [Finding(each.severity.name, each.kind, each.problem, each.remedy) for each in native.findings]
        self.rows_without_target, self.rows_incomplete = native.rows_without_target, native.rows_incomplete
        self.notices: list[Note] = notes(native.notices)
        self.family: str = native.family.name
        self.classes: list[str] = native.classes
        self.reference_class = native.reference_class or None
        self._read_estimates(native.terms, native.intercepts)
        self.text_columns = {each.column: Test._of(each.test) for each in native.text_columns}
        self.dependencies = [[self.names[term] for term in each] for each in native.dependencies]
        self.covariance: str | None = native.covariance.name if native.has_std_errors else None
        self.parameters, self.residual_df, self.sigma = native.parameters, native.residual_df, native.sigma
        self.r2, self.adjusted_r2 = native.r2, native.adjusted_r2
        self.log_likelihood, self.aic, self.bic = native.log_likelihood, native.aic, native.bic
        self.f_test, self.reset, self.jarque_bera = map(Test._of, (native.f_test, native.reset, native.jarque_bera))
        self.breusch_pagan, self.variance_trend = map(Test._of, (native.breusch_pagan, native.variance_trend))
        self.durbin_watson, self.skewness, self.kurtosis = native.durbin_watson, native.skewness, native.kurtosis
        self.condition_number = native.condition_number
        self.leverage_one: Integers = native.leverage_one
        self.deviance, self.null_deviance = native.deviance, native.null_deviance
        self.dispersion, self.events = native.dispersion, native.events
        self.overdispersion, self.excess_zeros = map(Test._of, (native.overdispersion, native.excess_zeros))
        self.likelihood_ratio = Test._of(native.likelihood_ratio)
        self.proportional_hazards = Test._of(native.proportional_hazards)
        self.hazard_tests = {each.column: Test._of(each.test) for each in native.hazard_tests}
        trend = native.schoenfeld
        self.schoenfeld = Schoenfeld(trend.term, trend.time, trend.effect) if trend.term else None

    def _read_estimates(self, terms: list[_core.Estimate], intercepts: list[_core.Estimate]) -> None:
        def of_terms(field: str) -> Floats:
            return self._by_class(np.array([getattr(term, field) for term in terms]))

        def of_intercepts(field: str) -> Any:
            values = [getattr(each, field) for each in intercepts]
            return np.array(values) if self.classes else values[0]

        self.names: list[str] = [term.term for term in terms[: len(terms) // (len(self.classes) or 1)]]
        self.standing: list[Any] = self._by_class(np.array([term.standing.name for term in terms])).tolist()
        self.coef, self.std_errors, self.t_values, self.p_values, self.lower, self.upper = map(
            of_terms, Estimate._fields
        )
        self.ratios, self.ratio_lower, self.ratio_upper = map(of_terms, ("ratio", "ratio_lower", "ratio_upper"))
        self.vif = of_terms("vif")
        self.intercept = Estimate(*map(of_intercepts, Estimate._fields)) if intercepts else None

    def _by_class(self, values: Floats) -> Floats:
        """The last axis has the terms of one class after another. The classes become an axis after it."""
        return values.reshape(*values.shape[:-1], len(self.classes), -1).swapaxes(-1, -2) if self.classes else values

    @cached_property
    def rows(self) -> int:
        return len(self._native.rows.position)

    @cached_property
    def fitted(self) -> Floats:
        """The mean: for Cox the expected number of events, and for classes the probability of the row's own.

        With a log target, this and the residuals are on the scale of log y.
        """
        return self._by_input_row(self._native.rows.fitted, np.nan)

    @cached_property
    def residuals(self) -> Floats:
        """The outcome less `fitted`. For Cox these are the martingale residuals."""
        return self._by_input_row(self._native.rows.residual, np.nan)

    @cached_property
    def deviance_residuals(self) -> Floats | None:
        """Their squares sum to the deviance, but for Cox. None for the Gaussian family."""
        values = self._native.rows.deviance_residual
        return self._by_input_row(values, np.nan) if values.size else None

    @cached_property
    def standardized_residuals(self) -> Floats:
        return self._by_input_row(self._native.rows.standardized, np.nan)

    @cached_property
    def studentized_residuals(self) -> Floats:
        """Each scaled by the noise of the other rows. Only OLS has them."""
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
        return self._by_class(self._all_dfbetas[:, : self.coef.size])

    @cached_property
    def intercept_dfbetas(self) -> Floats | None:
        if self.intercept is None:
            return None
        return self._all_dfbetas[:, self.coef.size :] if self.classes else self._all_dfbetas[:, -1]

    @cached_property
    def white(self) -> Test:
        """White's test. Unless it was cheap or asked for, X is read again and must not have changed."""
        if self.family not in ("gaussian", "huber"):
            return Test._of(_core.Test())
        found = self._native.white or self._again(white=True, dfbetas=False).white
        assert found is not None
        return Test._of(found)

    @cached_property
    def _all_dfbetas(self) -> Floats:
        columns = self.coef.size + len(self._native.intercepts)
        if not self._native.has_std_errors:
            return np.broadcast_to(np.nan, (self._rows, columns))
        values = self._native.rows.dfbetas
        if values.size == 0:
            values = self._again(white=False, dfbetas=True).rows.dfbetas
        return self._by_input_row(values.reshape(columns, -1).T, 0)

    def _again(self, *, white: bool, dfbetas: bool) -> _core.Diagnosis:
        checks = _core.DiagnoseOptions()
        checks.white, checks.dfbetas, checks.reference_class = white, dfbetas, self._native.reference_class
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
