"""What the functions return. Each wraps the engine's result, `_native`, and shows its parts as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from riata import _core
from riata._inputs import Data, Floats, Integers
from riata._messages import Note, Summarized, notes, show_notices
from riata._model import Model
from riata._options import run_options
from riata._plots import FitPlots, LeaveOneOutPlots, PathPlots
from riata._prediction import NewRows, PredictionKind, RowKeywords, kind_named
from riata._problem import Problem


class Criteria(NamedTuple):
    """A value for each λ."""

    degrees_of_freedom: Floats
    aic: Floats
    bic: Floats


class Choice(NamedTuple):
    """How a criterion without folds chose λ: by the least of `scores`, which has a value for each λ of the path."""

    criterion: str
    scores: Floats
    approximate: bool


class Effect(NamedTuple):
    """`importance` is the change in the linear predictor over one standard deviation of the term."""

    term: str
    coefficient: float
    importance: float


class ClassEffect(NamedTuple):
    """An `Effect` of a multinomial model, on the class with this `label`."""

    term: str
    coefficient: float
    importance: float
    label: Any


def coefficient_rows(path: _core.Path) -> Any:
    from scipy.sparse import csr_array

    values, indices, offsets = path.compressed_rows()
    return csr_array((values, indices, offsets), shape=(len(offsets) - 1, path.terms * path.outputs))


class Path(Summarized, PathPlots):
    """A fit for each λ.

    Attributes:
        lambdas, intercepts, objectives, training_mse, deviance, iterations: A value for each fit. A multinomial path
            has a row of intercepts, with one for each class.
        gaps: The duality gap of each fit or, where `certificates` says so, its scaled optimality residual.
        converged, status: Whether every fit reached the tolerance: "converged", or else why not, "iteration_limit" or
            "precision_limit". `statuses` has that of each fit.
        method: How the engine solved the problem, in words.
    """

    def __init__(self, native: _core.Path, problem: Problem, model: _core.Model | None = None) -> None:
        self._native, self._problem, self._model = native, problem, model
        self.lambdas: Floats = native.lambdas()
        self.intercepts: Floats = native.intercepts()
        if native.outputs > 1:
            self.intercepts = self.intercepts.reshape(-1, native.outputs)
        self.gaps: Floats = native.gaps()
        self.objectives: Floats = native.objectives()
        self.training_mse: Floats = native.training_mse()
        self.deviance: Floats = native.deviance()
        self.iterations: Integers = native.iterations()
        self.l1_ratio: float = native.l1_ratio
        convergence = native.convergence
        self.converged: bool = convergence.converged
        self.status: str = convergence.status
        self.method: str = native.method

    @cached_property
    def coefs(self) -> Any:
        """A SciPy CSR array with a row for each λ and a column for each term, in the data's own units.

        With K classes of a multinomial model it has K columns for each term, those of the first term first.
        """
        return coefficient_rows(self._native)

    @cached_property
    def names(self) -> list[str]:
        """Of the terms: one for a numeric column, one for each level of a text column."""
        return self._any_model().term_names()

    @property
    def certificates(self) -> list[str]:
        """What each of `gaps` is: "duality_gap" or "optimality_residual"."""
        return [solution.certificate.kind.name for solution in self._native.solutions]

    @property
    def statuses(self) -> list[str]:
        return [solution.certificate.status.name for solution in self._native.solutions]

    @cached_property
    def histories(self) -> list[_core.DescentHistory]:
        """For each λ of a descent: its losses and rates by epoch, and its `advice`."""
        return [solution.history for solution in self._native.solutions]

    @property
    def rank(self) -> int | None:
        """Of the centred terms, if λ = 0 was solved by a factorisation."""
        return self._native.rank if self._native.rank >= 0 else None

    @property
    def dependent_terms(self) -> list[str]:
        """Those that such a factorisation found to be constant, or combinations of others."""
        return [self.names[term] for term in self._native.dependent_terms]

    @cached_property
    def criteria(self) -> Criteria:
        """Effective degrees of freedom, AIC and BIC. It reads X again, which must not have changed."""
        data, options = self._problem.parts()
        found = _core.information_criteria(data, self._native, options)
        return Criteria(*(np.array([getattr(each, name) for each in found]) for name in Criteria._fields))

    def model(self, position: int = -1) -> Model:
        """The fit at ``lambdas[position]``, to predict with or to save.

        For Cox's baseline hazard and an unpenalised GLM's intervals it reads X again, which must not have changed.
        """
        position = range(len(self))[position]
        model = self._any_model()
        needs_rows = model.family == _core.Family.cox or self.lambdas[position] == 0
        if not (needs_rows and self._problem.has_rows):
            return Model(model.along_path(self._native, position))
        data, options = self._problem.parts()
        return Model(_core.make_model(data, self._native, position, options))

    def predict(
        self, X: Data, *, kind: PredictionKind = "mean", n_jobs: int | None = None, **keywords: Unpack[RowKeywords]
    ) -> NDArray[Any]:
        """What `Model.predict` gives for each λ, along a new first axis."""
        sibling, run = self._any_model(), run_options(n_jobs)
        new = NewRows(X, sibling, keywords)
        found = [new.predict(sibling.along_path(self._native, k), kind_named(kind), run) for k in range(len(self))]
        show_notices(max((notices for _, notices in reversed(found)), key=len))
        return np.stack([values for values, _ in found])

    def _any_model(self) -> _core.Model:
        """It carries the encoding of the columns, which outlives the data."""
        if self._model is None:
            data, options = self._problem.parts()
            self._model = _core.make_model(data, self._native, 0, options)
        return self._model

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_model": self._any_model()}

    def __len__(self) -> int:
        return len(self.lambdas)

    def _summary(self) -> _core.Summary:
        return _core.summarize_path(self._native)


@dataclass(frozen=True, eq=False)
class Curve:
    """Held-out error of one mix: a value for each λ, or a row for each λ and a column for each fold.

    `metric` is what λ was chosen by, and `standard_error` is its own. By default it is the deviance.
    """

    l1_ratio: float
    lambdas: Floats
    mse: Floats
    standard_error: Floats
    r2: Floats
    training_mse: Floats
    fold_mse: Floats
    fold_r2: Floats
    deviance: Floats
    fold_deviance: Floats
    metric: Floats
    fold_metric: Floats

    @classmethod
    def _of(cls, native: _core.Curve) -> "Curve":
        lambdas = native.lambdas()
        means = native.mse(), native.standard_error(), native.r2(), native.training_mse()
        by_fold = native.fold_mse().reshape(len(lambdas), -1), native.fold_r2().reshape(len(lambdas), -1)
        fold_deviance = native.fold_deviance().reshape(len(lambdas), -1)
        metric = native.metric(), native.fold_metric().reshape(len(lambdas), -1)
        return cls(native.l1_ratio, lambdas, *means, *by_fold, native.deviance(), fold_deviance, *metric)


class Fit(Model, FitPlots):
    """The model that cross-validation chose, refitted on all rows, with the evidence for it.

    Attributes:
        metric, standard_error, deviance, mse, r2: Held out, at the chosen λ. They are a little optimistic, because λ
            was chosen on the same folds; `compare` gives unbiased ones. NaN if nothing was validated.
        metric_name: What `metric` is, such as "deviance" or "auc".
        lambda_min, lambda_1se: The choice of each rule.
        curves: The scores of each mix.
        path: The best mix on all rows, along the whole grid.
        effects: The non-zero coefficients, by falling importance.
        converged, status: As for a `Path`, of every fit in every fold.
        choice: With a `criterion` other than cross-validation, its scores. Else None.
        notices: What was left out or filled in.
    """

    def __init__(self, native: _core.Fit, problem: Problem) -> None:
        super().__init__(native.model)
        self._fit, self._problem = native, problem
        validation = native.validation
        self.curves = [Curve._of(curve) for curve in validation.curves]
        self.path = Path(validation.path, problem, native.model)
        self.lambda_min = float(self.path.lambdas[validation.minimum])
        self.lambda_1se = float(self.path.lambdas[validation.one_standard_error])
        self.metric_name: str = validation.metric.name
        self.metric = self.mse = self.deviance = self.standard_error = self.r2 = np.nan
        if self.curves:
            self.metric = float(self.curve.metric[validation.chosen])
            self.mse = float(self.curve.mse[validation.chosen])
            self.deviance = float(self.curve.deviance[validation.chosen])
            self.standard_error = float(self.curve.standard_error[validation.chosen])
            self.r2 = float(self.curve.r2[validation.chosen])
        self.converged = validation.converged
        self.status = validation.convergence.status
        self.choice: Choice | None = None
        if choice := native.choice:
            self.choice = Choice(choice.criterion.name, choice.scores, choice.leave_one_out.approximate)
        classes = self.classes if native.model.outputs > 1 else []
        self.effects: list[Effect | ClassEffect] = [
            ClassEffect(each.term, each.coefficient, each.importance, classes[each.output])
            if classes
            else Effect(each.term, each.coefficient, each.importance)
            for each in native.effects
        ]
        self.rows: int = native.rows
        self.rows_without_target: int = native.rows_without_target
        self.notices: list[Note] = notes(native.notices)

    @property
    def curve(self) -> Curve:
        """The scores of the best mix."""
        if not self.curves:
            raise AttributeError("nothing was validated, so there is no curve")
        return self.curves[self._fit.validation.best_curve]

    @property
    def splits(self) -> list[tuple[Integers, Integers]]:
        """The training and held-out rows of each fold."""
        return [(split.train, split.test) for split in _core.make_splits(*self._problem.parts())]

    def _summary(self) -> _core.Summary:
        return _core.summarize_fit(self._fit)


class LeaveOneOut(Summarized, LeaveOneOutPlots):
    """Ridge along a grid, validated in closed form.

    Attributes:
        path: The fits on all rows.
        mse: For each λ, the error of each row's prediction from the others.
        gcv: The same with every leverage at its mean.
        residuals: Held out, with a row for each λ; None unless asked for.
        approximate: Scales or fill values had to come from all rows.
    """

    def __init__(self, native: _core.LeaveOneOut, problem: Problem) -> None:
        self._native = native
        self.path = Path(native.path, problem)
        self.lambdas, self.converged, self.status = self.path.lambdas, self.path.converged, self.path.status
        self.mse: Floats = native.mse
        self.gcv: Floats = native.gcv
        self.degrees_of_freedom: Floats = native.degrees_of_freedom
        residuals = native.residuals
        self.residuals: Floats | None = residuals.reshape(len(self.path), -1) if residuals.size else None
        self.approximate: bool = native.approximate

    def _summary(self) -> _core.Summary:
        return _core.summarize_leave_one_out(self._native)
