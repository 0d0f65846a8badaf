"""The keywords of the gradient descent solvers."""

from typing import Literal, TypedDict

from numpy.typing import ArrayLike

Optimizer = Literal["auto", "plain", "momentum", "nesterov", "adam"]
Start = Literal["zeros", "random", "ridge", "ols", "auto"]


class DescentKeywords(TypedDict, total=False):
    """For the solvers "gd", "minibatch" and "sgd". None stands for the default of each."""

    batch_size: int | None
    shuffle: bool | None
    optimizer: Optimizer | None
    momentum: float | None
    subgradient: bool | None
    average: bool | None
    average_after: int | None
    schedule: Literal["auto", "constant", "decay", "adaptive", "search"] | None
    learning_rate: float | None
    decay: float | None
    power: float | None
    search_rates: ArrayLike | None
    start_deviation: float | None
    epochs: int | None
    early_stopping: bool | None
    validation_fraction: float | None
    patience: int | None
    keep_coefficients: bool | None
