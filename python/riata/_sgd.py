"""SGDRegressor and SGDClassifier."""

import sys
from collections.abc import Sequence
from dataclasses import field
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.utils.validation import check_is_fitted, check_random_state

from riata import _core
from riata._classifier import LinearClassifier
from riata._estimator import DEFAULT_TOL, Bounded, Estimator, Penalized, dense, estimator, iterations, one_or_all
from riata._inputs import Data, Floats, Integers, doubles, per_row
from riata._keywords import Init, Optimizer
from riata._messages import Note, Notice, show_notices, warn, warn_unless_converged
from riata._parameters import (
    BOOLEAN,
    COMMON_RULES,
    FRACTION,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    either,
    integer_from,
    number,
    one_of,
)
from riata._plots import DescentPlots
from riata._table import assign, default

_SCHEDULES = {"auto": "auto", "invscaling": "decay", "optimal": "decay", "constant": "constant"}
_SCHEDULES |= {"adaptive": "adaptive", "search": "search"}
_REGRESSION_FAMILIES = {"squared_error": "gaussian"} | {name: name for name in ("huber", "poisson", "gamma", "tweedie")}
_SAME_KEYWORDS = (
    "batch_size",
    "shuffle",
    "optimizer",
    "momentum",
    "subgradient",
    "start",
    "early_stopping",
    "validation_fraction",
)


@estimator
class _Descent(Estimator, DescentPlots):
    """One descent or, for classes that each stand against the rest, several on the same X."""

    penalty: str | None = "l2"
    alpha: float = 1e-4
    l1_ratio: float | None = 0.15
    max_iter: int = 1000
    tol: float | None = DEFAULT_TOL
    shuffle: bool = True
    verbose: int = 0
    epsilon: float = 0.1
    random_state: Any = None
    learning_rate: str = "auto"
    eta0: float | None = None
    power_t: float = 0.25
    early_stopping: bool = False
    validation_fraction: float = default("validation_fraction")
    n_iter_no_change: int = default("patience")
    warm_start: bool = False
    average: bool | int = False
    batch_size: int | None = None
    optimizer: Optimizer = "auto"
    momentum: float = default("momentum")
    subgradient: bool = False
    start: Init = "zeros"

    _rules = COMMON_RULES | {
        "penalty": either(one_of("l2", "l1", "elasticnet"), NONE),
        "l1_ratio": either(FRACTION, NONE),
        "max_iter": integer_from(1),
        "tol": either(NON_NEGATIVE, NONE),
        "shuffle": BOOLEAN,
        "epsilon": NON_NEGATIVE,
        "learning_rate": one_of(*_SCHEDULES),
        "eta0": either(POSITIVE, NONE),
        "power_t": NON_NEGATIVE,
        "early_stopping": BOOLEAN,
        "validation_fraction": number(lambda value: 0 < value < 1, "in (0, 1)"),
        "n_iter_no_change": integer_from(1),
        "average": either(BOOLEAN, integer_from(0)),
        "batch_size": either(integer_from(1), NONE),
        "optimizer": one_of(*get_args(Optimizer)),
        "subgradient": BOOLEAN,
        "start": one_of(*get_args(Init)),
    }

    def _loss_keywords(self) -> dict[str, Any]:
        raise NotImplementedError

    def _fit(self, problems: Sequence[tuple[_core.Dataset, float]], outputs: int, coef_init: ArrayLike | None) -> None:
        """Each problem is its rows and their total weight, and has so many rows of `coef_`."""
        self._seed = self._draw_seed()
        rows, terms = problems[0][0].rows, problems[0][0].terms
        if coef_init is None and self.warm_start and hasattr(self, "coef_"):
            coef_init = dense(self.coef_)
        starts = None if coef_init is None else doubles(np.ravel(coef_init), "coef_init")
        if starts is not None and len(starts) != (needed := len(problems) * outputs * terms):
            raise ValueError(f"coef_init or the warm start has {len(starts)} values, but `coef_` needs {needed}")
        paths, states = [], []
        for position, (data, weight) in enumerate(problems):
            options = self._descent_options(data)
            if starts is not None:
                assign(options, "start", starts.reshape(-1, outputs, terms)[position].T.ravel())
            paths.append(
                (_fit_absent_class if len(problems) > 1 and data.target_range[1] == 0 else _core.fit_path)(
                    data, options
                )
            )
            states.append(_core.OnlineDescent(paths[-1], bool(self.fit_intercept), rows, weight).save())
        warn_unless_converged(*filter(_has_failed, paths))
        self._keep(paths, states)
        self.n_iter_ = max(iterations(path.solution(0)) for path in paths)
        self.t_ = float(self.n_iter_ * rows + 1)

    def _update(self, batches: Sequence[_core.Dataset]) -> None:
        if self.early_stopping:
            raise ValueError("early_stopping should be False with partial_fit")
        first = not hasattr(self, "_state")
        if first:
            self._seed = self._draw_seed()
            descents = [_core.OnlineDescent() for _ in batches]
        else:
            descents = [_core.OnlineDescent.load(state) for state in _each(self._state)]
        if len(descents) != len(batches):
            raise ValueError("loss must stay as it was for the batches before this one")
        for descent, data in zip(descents, batches, strict=True):
            descent.update(data, self._descent_options(data))
        self._keep([descent.path() for descent in descents], [descent.save() for descent in descents])
        self.n_iter_ = 1
        self.t_ = (1.0 if first else self.t_) + batches[0].rows

    def _keep(self, paths: list[_core.Path], states: list[Floats]) -> None:
        solutions = [path.solution(0) for path in paths]
        terms = paths[0].terms
        self._state = one_or_all(states)
        self.coef_ = np.vstack([solution.dense(terms).reshape(terms, -1).T for solution in solutions])
        self.intercept_ = np.hstack([each.intercepts if len(each.intercepts) else each.intercept for each in solutions])
        self.dual_gap_ = max(solution.certificate.gap for solution in solutions)
        self.history_ = one_or_all([solution.history for solution in solutions])
        self.advice_ = next((history.advice for history in _each(self.history_) if history.advice), "")
        if self.advice_ and self.eta0 is not None:
            warn(Note(self.advice_, "descent_advice"), Notice)
        for history in _each(self.history_) if self.verbose else ():
            for epoch, loss in enumerate(history.objective, 1):
                print(f"epoch {epoch}: objective {loss:.6g}", file=sys.stderr)

    def _history(self) -> _core.DescentHistory:
        check_is_fitted(self)
        longest: _core.DescentHistory = max(_each(self.history_), key=lambda history: len(history.objective))
        return longest

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, int | np.integer) and self.random_state >= 0:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(np.iinfo(np.int32).max))

    def _descent_options(self, data: _core.Dataset) -> _core.Options:
        mix = {"l2": 0.0, "l1": 1.0, "elasticnet": self.l1_ratio, None: 0.0}[self.penalty]
        if mix is None:
            raise ValueError("l1_ratio must be set when penalty is 'elasticnet'")
        alpha = 0 if self.penalty is None else self.alpha
        name = "invscaling" if self.learning_rate == "auto" and self.eta0 is not None else self.learning_rate
        given: dict[str, Any] = {name: getattr(self, name) for name in _SAME_KEYWORDS} | self._loss_keywords()
        given |= {"schedule": _SCHEDULES[name], "patience": self.n_iter_no_change}
        given |= {"average": bool(self.average), "average_after": int(self.average)}
        if self.eta0 is not None and name not in ("optimal", "search"):
            given |= {"learning_rate": self.eta0, "batch_size": self.batch_size or 1}
        if name == "invscaling":
            given |= {"decay": 1, "decay_power": self.power_t}
        if self.tol is None:
            given |= {"epochs": self.max_iter, "tol": 0}
            if self.early_stopping:
                given["patience"] = self.max_iter
        options = self._options(data, lambdas=alpha, l1_ratio=mix, solver="minibatch", seed=self._seed, **given)
        _core.set_option(options, "until_certified", False, None)
        return options


def _each(one_or_several: Any) -> list[Any]:
    return one_or_several if isinstance(one_or_several, list) else [one_or_several]


def _fit_absent_class(data: _core.Dataset, options: _core.Options) -> _core.Path:
    """A class whose rows have no weight, as in a bootstrap sample, has no optimum. One pass leaves it unlikely."""
    assign(options, "early_stopping", False)
    assign(options, "schedule", "auto")
    descent = _core.OnlineDescent()
    descent.update(data, options)
    return descent.path()


def _has_failed(path: _core.Path) -> bool:
    """As in scikit-learn, a loss that has stopped falling is no cause for a warning."""
    cut_short = path.solution(0).history.stop == _core.StopReason.iteration_limit
    return cut_short or path.convergence.precision_limit > 0


@estimator
class SGDRegressor(_Descent, Penalized, Bounded):
    """Gradient descent on a loss plus the elastic net's penalty, with scikit-learn's parameters.

    Columns are centred and scaled inside, which leaves the objective as it is, so raw data needs no preparation.

    Args:
        loss: "squared_error" or "huber", whose threshold is `epsilon`; or, with the log link, "poisson", "gamma" or
            "tweedie", whose variance goes with the mean to the `power`.
        learning_rate: "auto" finds a safe rate and converges to the exact optimum. "constant", "invscaling" and
            "adaptive" start from `eta0`; "optimal" decays as 1/t; "search" tries a grid on held-out rows.
        eta0: The first rate, on scaled columns. By default it is automatic. With "auto" it selects "invscaling",
            which is scikit-learn's default. A rate that diverges raises a ValueError that names a safe one.
        batch_size: Rows in a step. By default 256 or, since `eta0` is a rate for one row in scikit-learn, 1 with it.
        optimizer, momentum: "plain", "momentum", "nesterov" or "adam"; "auto" is plain, or FISTA for a full batch.
        max_iter, tol, n_iter_no_change: The fit stops when that many epochs have not lowered the loss by `tol` times
            its value. With ``tol=None`` it runs exactly `max_iter` epochs; otherwise it warns if they come first.
        subgradient: Use the L1 term's subgradient, and not the proximal step that gives exact zeros.
        start: "zeros", "random", "ridge", "ols" or "auto". `coef_init` and `warm_start` override it.
        standardize, penalty_factor, lower, upper, n_jobs: As in `ElasticNet`.

    Attributes:
        history_: `training_loss`, `validation_loss`, `objective` and `learning_rate` by epoch, or by batch, and
            `stop`, the reason why the fit ended.
        advice_: One line on what went wrong, or "".
        dual_gap_: The duality gap or, without a penalty, the optimality residual. NaN after `partial_fit`.
    """

    loss: str = field(default="squared_error", kw_only=False)
    power: float = default("power")

    _multi_output = False
    _rules = _Descent._rules | {"loss": one_of(*_REGRESSION_FAMILIES)}

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """`intercept_init` is accepted; the intercept starts as the best one for the coefficients."""
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        weight = data.rows if sample_weight is None else per_row(sample_weight, "sample_weight", data.rows).sum()
        self._fit([(data, float(weight))], 1, coef_init)
        return self.densify()

    def partial_fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """One pass over a batch, carrying on from the last `fit` or `partial_fit`. Pickling keeps the whole state."""
        x, y = self._read(X, y, reset=not hasattr(self, "_state"))
        self._update([self._dataset(x, y, sample_weight)])
        return self.densify()

    def predict(self, X: Data) -> Floats:
        return super().predict(X).ravel()

    def sparsify(self) -> Self:
        """Turns `coef_` into a CSR matrix of one row."""
        self.coef_ = csr_matrix(self.densify().coef_)
        return self

    def densify(self) -> Self:
        """Turns `coef_` back into an array."""
        check_is_fitted(self, "coef_")
        self.coef_ = np.ravel(dense(self.coef_))
        return self

    def _means(self, predictors: Floats) -> Floats:
        family = _core.Family[_REGRESSION_FAMILIES[self.loss]]
        return predictors if family == _core.Family.gaussian else _core.inverse_link(family, predictors)[None]

    def _loss_keywords(self) -> dict[str, Any]:
        own = {"huber": {"huber_threshold": self.epsilon}, "tweedie": {"power": self.power}}
        return {"family": _REGRESSION_FAMILIES[self.loss], **own.get(self.loss, {})}


@estimator
class SGDClassifier(_Descent, LinearClassifier):
    """Logistic regression by gradient descent, with scikit-learn's parameters. Those of `SGDRegressor` mean the same.

    Args:
        loss: "log_loss", with which each of several classes stands against the rest, as in scikit-learn; or
            "multinomial" for one model of them all.
        epsilon: Accepted; neither loss has a use for it.

    Attributes:
        history_: As for `SGDRegressor`, or a list of them with one for each class against the rest.
    """

    loss: str = field(default="log_loss", kw_only=False)
    power_t: float = 0.5

    _rules = LinearClassifier._rules | _Descent._rules | {"loss": one_of("log_loss", "multinomial")}

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """`intercept_init` is accepted; the intercept starts as the best one for the coefficients."""
        x = self._start(X, y)
        problems = self._problems(x, self._learn_classes(y, x.rows), sample_weight)
        self._fit(problems, len(self.classes_) if self._is_joint() else 1, coef_init)
        return self

    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One pass over a batch, carrying on from the last `fit` or `partial_fit`. Pickling keeps the whole state.

        Args:
            classes: All that will ever come. The first call needs them, since a batch may lack some.
        """
        first = not hasattr(self, "_state")
        x = self._start(X, y, reset=first)
        if self.class_weight == "balanced":
            raise ValueError("class_weight 'balanced' is not supported for partial_fit; give each class's weight")
        labels = self._labels(y, x.rows)
        if first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if first:
            self._learn_classes(classes, np.size(classes))  # type: ignore[arg-type]
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"`classes={classes!r}` is not the same as on last call, was: {self.classes_!r}")
        if len(unknown := labels[~np.isin(labels, self.classes_)]):
            raise ValueError(f"y holds {unknown.tolist()[0]!r}, which is none of the classes {self.classes_.tolist()}")
        self._update([data for data, _ in self._problems(x, np.searchsorted(self.classes_, labels), sample_weight)])
        return self

    def predict_proba(self, X: Data) -> Floats:
        """A column for each of `classes_`. Those of classes that stood against the rest are scaled to sum to 1."""
        check_is_fitted(self, "coef_")
        if self._is_joint() or len(self.classes_) == 2:
            return super().predict_proba(X)
        logs = -np.logaddexp(0, -self._linear_predictors(X))  # They cannot all underflow.
        return _core.inverse_link(_core.Family.multinomial, logs).reshape(logs.shape).T

    def _is_joint(self) -> bool:
        return self.loss == "multinomial" and len(self.classes_) > 2

    def _problems(self, x: _core.Matrix, codes: Integers, sample_weight: Any) -> list[tuple[_core.Dataset, float]]:
        weights = self._weights(codes, sample_weight)
        targets = [(codes, weights)]
        if len(self.classes_) > 2 and not self._is_joint():
            # As in scikit-learn, a class's weight counts only where it is the one against the rest.
            own = per_row(1 if sample_weight is None else sample_weight, "sample_weight", x.rows)
            targets = [(codes == k, np.where(codes == k, weights, own)) for k in range(len(self.classes_))]
        problems = [(self._named_dataset(x, y, sample_weight=w), float(w.sum())) for y, w in targets]
        show_notices(problems[0][0].notices)
        return problems

    def _loss_keywords(self) -> dict[str, Any]:
        return {"family": "multinomial" if self._is_joint() else "binomial"}

    def _descent_options(self, data: _core.Dataset) -> _core.Options:
        options = super()._descent_options(data)
        _core.set_class_count(options, len(self.classes_) if self._is_joint() else 0)
        return options
