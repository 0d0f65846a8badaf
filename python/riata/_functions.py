"""The engine's entry points."""

from typing import Any, Literal, Unpack

from riata import _core
from riata._inputs import Data, is_table
from riata._messages import warn_unless_converged
from riata._options import FitKeywords, ValidationKeywords, prepare
from riata._parameters import BOOLEAN
from riata._problem import Problem
from riata._results import Fit, LeaveOneOut, Path
from riata._table import assign_all


def path(X: Data, y: Any, **keywords: Unpack[FitKeywords]) -> Path:
    """Fits the lasso, elastic net, ridge or OLS at each λ of a grid.

    It minimises ``(1/W) Σ w loss(y, b + x·β + offset) + λ Σ f (a |s β| + (1 − a)/2 (s β)²)``, where W is the sum of
    the weights. The loss is half the family's deviance, which for least squares is half the squared error.

    Args:
        X: An array, a SciPy sparse matrix, or a pandas, polars or Arrow table, which may have text and missing cells.
        y: The target's values, or the name of its column.
        family: "gaussian", "binomial", "multinomial", "poisson", "gamma", "tweedie", "huber" or "cox". By default
            text labels are binomial or multinomial, and numbers are gaussian.
        offset, exposure: Added to the linear predictor, the second by its logarithm. Values, or the name of a column.
        event, strata: For Cox, whose y is the time: which rows had an event, as booleans or as in "status=2", and
            which share a baseline hazard. Values, or the name of a column.
        power, ties: Tweedie's, between 1 and 2; and Cox's, "efron" or "breslow".
        huber_k, huber_threshold: Where Huber's loss turns linear, in robust scales or in the units of y.
        lambdas: One λ or several, in any order; 0 is OLS. By default a geometric grid from the least λ that
            keeps every coefficient at zero.
        n_lambdas, lambda_min_ratio: The size of that grid, and its last λ over its first.
        l1_ratio: The mix a: 1, the default, is the lasso and 0 is ridge.
        lambda_total: The given λ and a are those of ``RSS + λ (a ‖β‖₁ + (1 − a) ‖β‖²)``.
        standardize: Whether s is the column's standard deviation, the default, or 1. Coefficients are always in the
            data's own units.
        fit_intercept: Whether to fit b, which is never penalised. True by default.
        sample_weight: w. A row of weight 0 is absent.
        penalty_factor, lower, upper: f, where 0 leaves a term unpenalised, and bounds on β. Each is one value, a value
            for each term, or a dict by the name of a column or term.
        solver: "auto", "cd", "lars", or gradient descent: "gd", "minibatch" or "sgd".
        tol, max_iter: Each fit stops at a duality gap of `tol` times its objective, or with a ConvergenceWarning.
        start: Coefficients to start from.
        drop, keep, categorical: Columns to leave out, to keep although they look like identifiers, and to treat
            as text.
        log_target, squares, interactions: Derived terms, which a model remembers.
        seed: For folds and for descent.
        n_jobs: Threads; by default all cores.
        progress: Called now and then with the stage's name and the share of it that is done.
    """
    data, options = prepare(X, y, keywords, FitKeywords)
    if data.targets != 1:
        raise ValueError(f"y has {data.targets} columns; path takes one target, and paths takes several")
    found = _core.fit_path(data, options)
    warn_unless_converged(found)
    return Path(found, Problem(data, options))


def paths(X: Data, Y: Any, **keywords: Unpack[FitKeywords]) -> list[Path]:
    """A `path` for each column of Y. They share the work that depends on X alone. X is an array or sparse matrix."""
    if is_table(X):
        raise ValueError("paths takes an array or a sparse matrix; with a table, call path for each target")
    data, options = prepare(X, Y, keywords, FitKeywords)
    found = _core.fit_paths(data, options)
    warn_unless_converged(*found)
    return [Path(each, Problem(data.target(target), options)) for target, each in enumerate(found)]


def lars_path(
    X: Data,
    y: Any,
    *,
    method: Literal["lasso", "lar"] = "lasso",
    min_lambda: float = 0,
    max_terms: int | None = None,
    **keywords: Unpack[FitKeywords],
) -> Path:
    """The exact piecewise-linear path: a fit at each knot, from all zeros to the end.

    Args:
        method: "lasso" drops a term whose coefficient reaches zero; "lar", least angle regression, never does.
        min_lambda, max_terms: The path ends at this λ, or with this many terms in the model.
        keywords: As for `path`, but for the grid and the solver. ``lower=0`` gives the non-negative lasso. With
            `l1_ratio` below 1 the ridge term is held at its value for `min_lambda`.
    """
    for name in ("lambdas", "lambda_total", "n_lambdas", "lambda_min_ratio", "solver", "start"):
        if name in keywords:
            raise TypeError(f"lars_path takes no {name}: it follows the path from zero and finds the knots itself")
    lars = assign_all(_core.LarsOptions(), {"method": method, "min_lambda": min_lambda, "max_terms": max_terms})
    data, options = prepare(X, y, keywords, FitKeywords)
    found = _core.lars_path(data, options, lars)
    warn_unless_converged(found)
    return Path(found, Problem(data, options))


def cross_validate(X: Data, y: Any, **keywords: Unpack[ValidationKeywords]) -> Fit:
    """Chooses λ and the mix on held-out rows and refits on all rows, as the command's ``fit`` does.

    Centres, scales and fill values come from each fold's training rows alone. It takes the keywords of `path`, and:

    Args:
        l1_ratio: One mix, or several to choose among.
        folds, repeats: 10 folds by default, drawn once. 0 folds fits a single given λ without validation.
        groups: Rows with equal labels stay in one fold. Values, or the name of a column.
        time: Each period is predicted from those before it. Values, or the name of a column.
        scheme: "shuffled", "stratified", "contiguous", "grouped" or "time". The default follows `groups`, `time` and
            the family.
        metric: What scores the held-out rows: "deviance", "mse", "mae", "error_rate", "auc" or "concordance".
        splits: Pairs of training and held-out rows, in place of the above.
        criterion: "cv", or without folds "aic", "bic" or, for ridge, "loo" or "gcv".
        select: "min" takes the least error; "1se" the largest λ within one standard error of it.
    """
    data, options = prepare(X, y, keywords, ValidationKeywords)
    found = _core.fit(data, options)
    warn_unless_converged(found.validation)
    return Fit(found, Problem(data, options))


def leave_one_out(X: Data, y: Any, *, residuals: bool = False, **keywords: Unpack[FitKeywords]) -> LeaveOneOut:
    """Leave-one-out and generalised cross-validation of ridge along a grid, from one factorisation.

    It takes the keywords of `path`. It is exact with ``standardize=False`` and no missing cells; otherwise scales and
    fill values come from all rows, and the result says that it is approximate.
    """
    if not BOOLEAN.accepts(residuals):
        raise TypeError(f"residuals is {residuals!r}; it must be {BOOLEAN.wanted}")
    if keywords.setdefault("l1_ratio", 0) != 0:
        raise ValueError("l1_ratio must be 0: only ridge has leave-one-out in closed form")
    data, options = prepare(X, y, keywords, FitKeywords)
    if data.targets != 1:
        raise ValueError(f"y has {data.targets} columns; leave_one_out takes one target, and RidgeCV takes several")
    found = _core.ridge_leave_one_out(data, options, bool(residuals))[0]
    warn_unless_converged(found.path)
    return LeaveOneOut(found, Problem(data, options))
