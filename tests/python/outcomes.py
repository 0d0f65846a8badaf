"""Seeded problems of every family, and their folds fitted one by one."""

import numpy as np
import riata
from scipy.special import expit


def draw(rng, family, rows=120):
    """X, y and weights. X has few distinct rows, so that predictions tie, and Cox's times tie too."""
    X = rng.integers(-1, 2, size=(rows, 4)).astype(float)
    eta = X @ [0.9, -0.6, 0.3, 0]
    y = {
        "gaussian": lambda: eta + rng.normal(size=rows),
        "huber": lambda: eta + rng.standard_t(2, size=rows),
        "binomial": lambda: rng.binomial(1, expit(2 * eta)),
        "multinomial": lambda: np.argmax(np.c_[eta, -eta, X[:, 2]] + rng.gumbel(size=(rows, 3)), axis=1),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "gamma": lambda: rng.gamma(2, np.exp(eta)),
        "tweedie": lambda: rng.gamma(rng.poisson(np.exp(eta))),
        "cox": lambda: np.ceil(4 * rng.exponential(np.exp(-eta))),
    }[family]()
    return X, y, rng.uniform(0.5, 2, rows)


def of_rows(rows, keywords):
    return {name: value[rows] if isinstance(value, np.ndarray) else value for name, value in keywords.items()}


def refits(fit, X, y, **keywords):
    """For each fold, its held-out rows and a fit to a copy of its training rows."""
    return [
        (test, riata.cross_validate(X[train], y[train], folds=0, **of_rows(train, keywords)))
        for train, test in fit.splits
    ]
