"""The types of the keywords. Made by docs/make_reference.py from the engine's table of options."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

#: One value for all terms, a value for each, or values by the name of a column or term.
PerTerm = ArrayLike | Mapping[str, float] | None
Family = Literal["auto", "gaussian", "binomial", "multinomial", "poisson", "gamma", "tweedie", "huber", "cox"]
Ties = Literal["efron", "breslow"]
Criterion = Literal["cv", "aic", "bic", "loo", "gcv"]
Scheme = Literal["auto", "shuffled", "contiguous", "grouped", "time", "stratified"]
Metric = Literal["deviance", "mse", "mae", "error_rate", "auc", "concordance"]
Select = Literal["min", "1se"]
Solver = Literal["auto", "cd", "lars", "gd", "minibatch", "sgd"]
Optimizer = Literal["auto", "plain", "momentum", "nesterov", "adam"]
Schedule = Literal["auto", "constant", "decay", "adaptive", "search"]
Init = Literal["zeros", "random", "ridge", "ols", "auto"]


class TransformKeywords(TypedDict, total=False):
    """Terms derived from the columns."""

    log_target: bool | None
    squares: bool | None
    interactions: bool | None


class SolvingKeywords(TypedDict, total=False):
    """The problem, and how it is solved."""

    family: Family | None
    lambdas: ArrayLike | None
    fit_intercept: bool | None
    power: float | None
    ties: Ties | None
    huber_k: float | None
    huber_threshold: float | None
    huber_joint_scale: bool | None
    l1_ratio: float | ArrayLike | None
    n_lambdas: int | None
    lambda_min_ratio: float | None
    lambda_total: bool | None
    standardize: bool | None
    penalty_factor: PerTerm | None
    lower: PerTerm | None
    upper: PerTerm | None
    solver: Solver | None
    tol: float | None
    max_iter: int | None
    start: PerTerm | Init | None
    batch_size: int | None
    shuffle: bool | None
    optimizer: Optimizer | None
    momentum: float | None
    average: bool | None
    average_after: int | None
    subgradient: bool | None
    learning_rate: float | None
    schedule: Schedule | None
    decay: float | None
    decay_power: float | None
    search_rates: ArrayLike | None
    start_deviation: float | None
    epochs: int | None
    early_stopping: bool | None
    validation_fraction: float | None
    patience: int | None
    keep_coefficients: bool | None
    seed: int | None
    n_jobs: int | None


class ChoiceKeywords(TypedDict, total=False):
    """How λ is chosen."""

    criterion: Criterion | None
    folds: int | None
    repeats: int | None
    scheme: Scheme | None
    metric: Metric | None
    select: Select | None
