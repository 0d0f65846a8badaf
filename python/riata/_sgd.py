"""SGDRegressor."""

import sys
from copy import copy
from dataclasses import field
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix, issparse
from sklearn.utils.validation import check_is_fitted, check_random_state

from riata import _core
from riata._estimator import DEFAULT_TOL, Bounded, LinearEstimator, Penalized, estimator, iterations
from riata._inputs import Data, Floats, doubles
from riata._keywords import Init, Optimizer
from riata._messages import Note, Notice, warn, warn_unless_converged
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
class SGDRegressor(Penalized, Bounded, DescentPlots):
    """Gradient descent on the elastic net's objective, with scikit-learn's parameters for the squared loss.

    Columns are centred and scaled inside, which leaves the objective as it is, so raw data needs no preparation.

    Args:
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
        epsilon: Accepted; the squared loss has no use for it.
        standardize, penalty_factor, lower, upper, n_jobs: As in `ElasticNet`.

    Attributes:
        history_: `training_loss`, `validation_loss`, `objective` and `learning_rate` by epoch, or by batch, and
            `stop`, the reason why the fit ended.
        advice_: One line on what went wrong, or "".
        dual_gap_: The duality gap or, without a penalty, the optimality residual. NaN after `partial_fit`.
    """

    loss: str = field(default="squared_error", kw_only=False)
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

    _multi_output = False
    _rules = COMMON_RULES | {
        "loss": one_of("squared_error"),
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

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """`intercept_init` is accepted; the intercept is always the best one for the coefficients."""
        x, y = self._read(X, y)
        data = self._dataset(x, y, sample_weight)
        self._seed = self._draw_seed()
        options = self._descent_options(data)
        if coef_init is None and self.warm_start and hasattr(self, "coef_"):
            coef_init = self._dense_coef()
        if coef_init is not None:
            start = doubles(np.ravel(coef_init), "coef_init")
            if len(start) != data.terms:
                raise ValueError(
                    f"coef_init or the warm start has {len(start)} values, but X has {data.terms} features"
                )
            assign(options, "start", start)
        path = _core.fit_path(data, options)
        # As in scikit-learn, a loss that has stopped falling is no cause for a warning.
        cut_short = path.solution(0).history.stop == _core.StopReason.iteration_limit
        if cut_short or path.convergence.precision_limit:
            warn_unless_converged(path)
        weight = data.rows if sample_weight is None else np.broadcast_to(np.asarray(sample_weight), data.rows).sum()
        self._state = _core.OnlineDescent(path, bool(self.fit_intercept), data.rows, float(weight)).save()
        self._store_descent(path.solution(0), y)
        self.n_iter_ = iterations(path.solution(0))
        self.t_ = float(self.n_iter_ * data.rows + 1)
        return self

    def partial_fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """One pass over a batch, carrying on from the last `fit` or `partial_fit`. Pickling keeps the whole state."""
        first = not hasattr(self, "_state")
        x, y = self._read(X, y, reset=first)
        if self.early_stopping:
            raise ValueError("early_stopping should be False with partial_fit")
        data = self._dataset(x, y, sample_weight)
        if first:
            self._seed = self._draw_seed()
        online = _core.OnlineDescent() if first else _core.OnlineDescent.load(self._state)
        online.update(data, self._descent_options(data))
        self._state = online.save()
        self._store_descent(online.path().solution(0), y)
        self.n_iter_ = 1
        self.t_ = (1.0 if first else self.t_) + data.rows
        return self

    def predict(self, X: Data) -> Floats:
        dense = copy(self).densify() if issparse(getattr(self, "coef_", None)) else self
        return LinearEstimator.predict(dense, X)

    def sparsify(self) -> Self:
        """Turns `coef_` into a CSR matrix of one row."""
        self.coef_ = csr_matrix(self._dense_coef())
        return self

    def densify(self) -> Self:
        """Turns `coef_` back into an array."""
        self.coef_ = self._dense_coef()
        return self

    def _dense_coef(self) -> Floats:
        check_is_fitted(self, "coef_")
        return np.ravel(csr_matrix(self.coef_).toarray() if issparse(self.coef_) else self.coef_)

    def _history(self) -> _core.DescentHistory:
        check_is_fitted(self)
        return self.history_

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
        given: dict[str, Any] = {name: getattr(self, name) for name in _SAME_KEYWORDS}
        given |= {"schedule": _SCHEDULES[name], "patience": self.n_iter_no_change}
        given |= {"average": bool(self.average), "average_after": int(self.average)}
        if self.eta0 is not None and name not in ("optimal", "search"):
            given |= {"learning_rate": self.eta0, "batch_size": self.batch_size or 1}
        if name == "invscaling":
            given |= {"decay": 1, "power": self.power_t}
        if self.tol is None:
            given |= {"epochs": self.max_iter, "tol": 0}
            if self.early_stopping:
                given["patience"] = self.max_iter
        options = self._options(data, lambdas=alpha, l1_ratio=mix, solver="minibatch", seed=self._seed, **given)
        _core.set_option(options, "until_certified", False, None)
        return options

    def _store_descent(self, solution: _core.Solution, y: Floats) -> None:
        self._store([solution], y)
        self.intercept_ = np.array([solution.intercept])
        self.dual_gap_ = solution.certificate.gap
        self.history_ = solution.history
        self.advice_ = self.history_.advice
        if self.advice_ and self.eta0 is not None:
            warn(Note(self.advice_, "descent_advice"), Notice)
        if self.verbose:
            for epoch, loss in enumerate(self.history_.objective, 1):
                print(f"epoch {epoch}: objective {loss:.6g}", file=sys.stderr)
