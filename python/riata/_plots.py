"""The results' figures and reports. The engine defines each figure; here its JSON becomes a plotly Figure."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Protocol, Unpack

from riata import _core
from riata._inputs import Data, DataKeywords
from riata._options import choose, prepare
from riata._problem import Problem

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

File = str | PathLike[str]
Columns = Sequence[str | int]
CostModel = Literal["ols", "ridge", "lasso"]
CostKind = Literal["contours", "surface"]


class CostKeywords(DataKeywords, total=False):
    fit_intercept: bool
    n_jobs: int | None


class Descent(Protocol):
    def _history(self) -> _core.DescentHistory: ...


def to_plotly(figure: _core.Figure) -> Figure:
    try:
        from plotly.graph_objects import Figure
    except ImportError as error:
        raise ImportError("Figures need plotly: pip install 'riata[plot]'. Reports work without it.") from error
    return Figure(json.loads(figure.json))


def _save(report: _core.Report, file: File, title: str | None) -> None:
    if title is not None:
        report.title = title
    report.save(file)


def _names(columns: Columns, data: _core.Dataset) -> list[str]:
    """A position stands for the term that has it."""
    if isinstance(columns, str):
        raise TypeError(f"columns must be a pair of names or positions, not {columns!r}")
    names = data.term_names()
    if outside := [column for column in columns if not isinstance(column, str) and not 0 <= column < len(names)]:
        raise ValueError(f"columns has the position {outside[0]}, but the terms are 0 to {len(names) - 1}")
    return [column if isinstance(column, str) else names[column] for column in columns]


def _cost(
    problem: tuple[_core.Dataset, _core.Options], columns: Columns, model: str, kind: str, lambda_: float | None
) -> Figure:
    data, options = problem
    position = choose("model", model, {"ols": 0, "ridge": 1, "lasso": 2})
    figures = _core.cost_figures(data, _names(columns, data), lambda_, options)
    return to_plotly(choose("kind", kind, {"contours": figures.contours, "surface": figures.surfaces})[position])


def plot_cost(
    X: Data,
    y: Any,
    columns: Columns,
    *,
    model: CostModel = "lasso",
    kind: CostKind = "contours",
    lambda_: float | None = None,
    **keywords: Unpack[CostKeywords],
) -> Figure:
    """The cost of a model of two columns alone, with the constraint region, the optimum and a descent's steps.

    Args:
        X, y, keywords: As for `path`.
        columns: Two names or positions. The axes are their standardised coefficients.
        lambda_: By default, large enough for its effect to be seen.
    """
    return _cost(prepare(X, y, keywords, CostKeywords), columns, model, kind, lambda_)


def plot_learning_rates(*fits: Descent) -> Figure:
    """The training loss of several descents, overlaid. For one with ``schedule="search"``, each rate that it tried."""
    return to_plotly(_core.learning_rates_figure([fit._history() for fit in fits]))


class DescentPlots:
    def _history(self) -> _core.DescentHistory:
        raise NotImplementedError

    def plot_loss(self) -> Figure:
        """Training and validation loss by epoch, for a fit by gradient descent. Of a path, those at its last λ."""
        return to_plotly(_core.loss_figure(self._history()))


class PathPlots(DescentPlots):
    _native: _core.Path
    if TYPE_CHECKING:

        @property
        def names(self) -> list[str]: ...

        def _any_model(self) -> _core.Model: ...

    def plot_traces(self, chosen: float | None = None) -> Figure:
        """Each coefficient, times its term's standard deviation, against λ. A line marks the λ `chosen`."""
        return to_plotly(_core.traces_figure(self._native, self.names, chosen, self._any_model().classes()))

    def _history(self) -> _core.DescentHistory:
        return self._native.solution(len(self._native.lambdas()) - 1).history


class ValidationPlots:
    def _validation(self) -> tuple[_core.CrossValidation, list[str]]:
        """With the names of the terms."""
        raise NotImplementedError

    def _class_labels(self) -> list[str]:
        return []

    def plot_validation(self) -> Figure:
        """The held-out metric and the training error against λ, with the spread and both rules' choices."""
        return to_plotly(_core.validation_figure(self._validation()[0]))

    def plot_traces(self) -> Figure:
        """Each coefficient, times its term's standard deviation, against λ, with the chosen λ marked."""
        validation, names = self._validation()
        chosen = validation.path.lambdas()[validation.chosen]
        return to_plotly(_core.traces_figure(validation.path, names, chosen, self._class_labels()))


class AssessmentPlots:
    """Of a `Fit`, each row is predicted by the fold that held it out. Of an `Evaluation`, the rows are its test set."""

    if TYPE_CHECKING:

        @property
        def assessment(self) -> _core.Assessment: ...

    def plot_roc(self) -> Figure:
        """The ROC curve and its AUC. Of several classes, each one's against the rest."""
        return to_plotly(_core.roc_figure(self.assessment))

    def plot_confusion(self) -> Figure:
        """The rows of each class, by the class that is predicted as likeliest."""
        return to_plotly(_core.confusion_figure(self.assessment))

    def plot_calibration(self) -> Figure:
        """The observed mean against the predicted one, in each tenth of the rows by their prediction."""
        return to_plotly(_core.calibration_figure(self.assessment))

    def plot_lift(self) -> Figure:
        """The mean outcome of the rows with the highest predictions, over that of all rows."""
        return to_plotly(_core.lift_figure(self.assessment))

    def plot_survival(self) -> Figure:
        """Kaplan and Meier's curve for each third of the rows, by their predicted risk."""
        return to_plotly(_core.survival_figure(self.assessment))


class FitPlots(ValidationPlots, AssessmentPlots, DescentPlots):
    _fit: _core.Fit
    _problem: Problem

    @cached_property
    def assessment(self) -> _core.Assessment:
        """The numbers behind `plot_roc` and its like. It fits the folds again, to X, which must not have changed."""
        return _core.assess(self._fit, *self._problem.parts())

    def plot_effects(self) -> Figure:
        """The most important terms, as bars."""
        return to_plotly(_core.effects_figure(self._fit))

    def plot_cost(
        self,
        columns: Columns | None = None,
        *,
        model: CostModel = "lasso",
        kind: CostKind = "contours",
        lambda_: float | None = None,
    ) -> Figure:
        """`riata.plot_cost` on this fit's data. By default the columns are its two most important terms."""
        columns = _core.leading_terms(self._fit) if columns is None else columns
        return _cost(self._problem.parts(), columns, model, kind, lambda_)

    def report(
        self, file: File, *, title: str | None = None, cost_columns: Columns = (), test: AssessmentPlots | None = None
    ) -> None:
        """Writes the page that ``riata fit --report`` does. It reads X again, which must not have changed.

        A pickled or streamed fit has no rows, so its page leaves out the parts that need them.

        Args:
            test: What `evaluate` found on a test set. Its predictions are drawn in place of the folds'.
        """
        tested = None if test is None else test.assessment
        if not self._problem.has_rows and not cost_columns:
            return _save(_core.make_report(self._fit, None, _core.Options(), [], tested), file, title)
        data, options = self._problem.parts()
        return _save(_core.make_report(self._fit, data, options, _names(cost_columns, data), tested), file, title)

    def _class_labels(self) -> list[str]:
        return self._fit.model.classes()

    def _validation(self) -> tuple[_core.CrossValidation, list[str]]:
        return self._fit.validation, self._fit.model.term_names()

    def _history(self) -> _core.DescentHistory:
        return self._fit.validation.path.solution(self._fit.validation.chosen).history


class LeaveOneOutPlots:
    _native: _core.LeaveOneOut
    path: PathPlots

    def plot_validation(self) -> Figure:
        """Leave-one-out, generalised and training error against λ."""
        return to_plotly(_core.validation_figure(self._native))

    def plot_traces(self) -> Figure:
        """Each coefficient, times its term's standard deviation, against λ, with the best λ marked."""
        return self.path.plot_traces(self._native.path.lambdas()[self._native.mse.argmin()])


class DiagnosisPlots:
    _native: _core.Diagnosis

    def plot_residuals(self) -> Figure:
        """Residuals against fitted values, with their trend."""
        return to_plotly(_core.residuals_figure(self._native))

    def plot_qq(self) -> Figure:
        """Standardised residuals against normal quantiles."""
        return to_plotly(_core.qq_figure(self._native))

    def plot_scale_location(self) -> Figure:
        """The root of each standardised residual's size against its fitted value, with their trend."""
        return to_plotly(_core.scale_location_figure(self._native))

    def plot_leverage(self) -> Figure:
        """Standardised residuals against leverage, with contours of Cook's distance."""
        return to_plotly(_core.leverage_figure(self._native))

    def plot_predicted(self) -> Figure:
        """Predicted against actual values."""
        return to_plotly(_core.predicted_figure(self._native))

    def plot_binned_residuals(self) -> Figure:
        """Mean residuals in bins of the fit, which show a bend where classes or small counts hide it."""
        return to_plotly(_core.binned_residuals_figure(self._native))

    def plot_influence(self) -> Figure:
        """Each row's Cook's distance."""
        return to_plotly(_core.influence_figure(self._native))

    def plot_hazards(self) -> Figure:
        """Of a Cox fit: scaled Schoenfeld residuals against time, for the term whose effect changes most."""
        return to_plotly(_core.hazards_figure(self._native))

    def report(self, file: File, *, title: str | None = None) -> None:
        """Writes the page that ``riata diagnose --report`` does."""
        _save(_core.make_report(self._native), file, title)


class ComparisonPlots:
    _native: _core.Comparison

    def plot_metric(self) -> Figure:
        """A box plot of each model's held-out metric over the folds: by default the deviance."""
        return to_plotly(_core.metric_figure(self._native))

    def plot_mse(self) -> Figure:
        """A box plot of each model's held-out MSE over the folds."""
        return to_plotly(_core.mse_figure(self._native))

    def plot_r2(self) -> Figure:
        """A box plot of each model's held-out R² over the folds."""
        return to_plotly(_core.r2_figure(self._native))

    def plot_coefficients(self) -> Figure:
        """Grouped bars of the models' coefficients, each times its term's standard deviation."""
        return to_plotly(_core.coefficients_figure(self._native))

    def report(self, file: File, *, title: str | None = None) -> None:
        """Writes the page that ``riata compare --report`` does."""
        _save(_core.make_report(self._native), file, title)
