"""Checks of the estimators' parameters, so that a message uses scikit-learn's name for what is wrong."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class InvalidParameterError(ValueError, TypeError):
    """Both, as scikit-learn's is."""


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str

    def error(self, owner: object, name: str) -> InvalidParameterError:
        found = getattr(owner, name)
        return InvalidParameterError(
            f"The {name!r} parameter of {type(owner).__name__} must be {self.wanted}. Got {found!r} instead."
        )


def either(*rules: Rule) -> Rule:
    return Rule(lambda value: any(rule.accepts(value) for rule in rules), " or ".join(rule.wanted for rule in rules))


def one_of(*choices: str) -> Rule:
    return Rule(lambda value: isinstance(value, str) and value in choices, f"one of {', '.join(map(repr, choices))}")


def integer_from(least: int) -> Rule:
    return Rule(lambda value: isinstance(value, Integral) and int(value) >= least, f"an integer of at least {least}")


def number(accepts: Callable[[Any], Any], wanted: str) -> Rule:
    return Rule(lambda value: isinstance(value, Real) and bool(accepts(value)), f"a number {wanted}")


def number_or_numbers(accepts: Callable[[Any], Any], wanted: str) -> Rule:
    def accepts_all(value: Any) -> bool:
        array = np.asarray(value)
        return array.dtype.kind in "iuf" and array.size > 0 and bool(accepts(array).all())

    return Rule(accepts_all, f"one or more numbers {wanted}")


def is_non_negative(value: Any) -> Any:
    return (value >= 0) & (value < math.inf)


def is_fraction(value: Any) -> Any:
    return (value >= 0) & (value <= 1)


NONE = Rule(lambda value: value is None, "None")
BOOLEAN = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")
NON_NEGATIVE = number(is_non_negative, "in [0, inf)")
POSITIVE = number(lambda value: 0 < value < math.inf, "in (0, inf)")
FRACTION = number(is_fraction, "in [0, 1]")
NON_NEGATIVES = number_or_numbers(is_non_negative, "in [0, inf)")
FRACTIONS = number_or_numbers(is_fraction, "in [0, 1]")

_FLAGS = "fit_intercept standardize positive copy_X warm_start fit_path store_cv_results alpha_per_target"

#: A parameter has one rule in every estimator that takes it, unless that estimator replaces it.
COMMON_RULES = dict.fromkeys(_FLAGS.split(), BOOLEAN) | {
    "alpha": NON_NEGATIVE,
    "l1_ratio": FRACTION,
    "tol": NON_NEGATIVE,
    "max_iter": either(NONE, integer_from(1)),
    "n_jobs": either(NONE, Rule(lambda value: isinstance(value, Integral), "an integer")),
    "selection": one_of("cyclic", "random"),
    "select": one_of("min", "1se"),
}
