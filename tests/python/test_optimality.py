"""Random problems against the optimality conditions, worked out here in plain NumPy."""

import numpy as np
import pytest
import riata
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("error", "ignore::riata.Notice")


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, cols = draw(st.integers(1, 40)), draw(st.integers(1, 50))
    X = rng.normal(size=(rows, cols)) + draw(st.sampled_from([0, 5])) * rng.normal(size=(rows, 1))
    X *= rng.random(X.shape) < draw(st.sampled_from([1, 0.3]))
    y = X[:, :3].sum(axis=1) + draw(st.sampled_from([1, 0])) * rng.normal(size=rows)
    if draw(st.booleans()):  # Ties: few distinct values, a repeated column and a constant one.
        X, y = X.round(), y.round()
        X[:, rng.integers(cols)], X[:, rng.integers(cols)] = X[:, 0], 2
    X = (X + draw(st.sampled_from([0, 100]))) * 10.0 ** (draw(st.sampled_from([0, 3])) * rng.uniform(-1, 1, cols))
    X = X.astype(draw(st.sampled_from([np.float64, np.float32])))
    keywords = {
        "l1_ratio": draw(st.sampled_from([1, 0.5, 0])),
        "standardize": draw(st.booleans()),
        "fit_intercept": draw(st.booleans()),
    }
    if draw(st.booleans()):
        keywords["sample_weight"] = np.r_[1, rng.choice([0, 0.1, 1, 7], rows - 1)]
    if draw(st.booleans()):
        keywords["penalty_factor"] = rng.choice([0, 0.5, 1, 3], cols, p=[0.1, 0.3, 0.3, 0.3])
    if draw(st.booleans()):
        keywords["lower"], keywords["upper"] = rng.choice([-np.inf, -0.1, 0], cols), rng.choice([np.inf, 0.2], cols)
    storage = draw(st.sampled_from([np.ascontiguousarray, np.asfortranarray, sp.csr_array, sp.csc_array]))
    return X, y * draw(st.sampled_from([1, 1e-6, 1e6])), storage, keywords


def worst_breach(X, y, keywords, strength, coef, intercept):
    """The largest slope at which a coefficient could still lower the objective, with columns and y of unit size."""
    weights = keywords.get("sample_weight", np.ones(len(y)))
    weights = weights / weights.sum()
    X = X.astype(np.float64)
    centred = X - X[0] - weights @ (X - X[0]) if keywords["fit_intercept"] else X
    deviations = np.sqrt(weights @ centred**2)
    scales = deviations if keywords["standardize"] else 1
    penalty, mix = strength * keywords.get("penalty_factor", 1), keywords["l1_ratio"]
    lower, upper = keywords.get("lower", -np.inf), keywords.get("upper", np.inf)
    assert np.all((lower <= coef) & (coef <= upper))

    residuals = y - intercept - X @ coef
    size = max(np.abs(y).max(), 1e-6 * (np.abs(X) @ np.abs(coef)).max(), 1e-300)
    assert abs(weights @ residuals) < 1e-8 * size if keywords["fit_intercept"] else intercept == 0
    smooth = penalty * (1 - mix) * scales**2 * coef - centred.T @ (weights * residuals)
    kink = penalty * mix * scales
    rising = np.where(coef < upper, -smooth - np.where(coef >= 0, kink, -kink), 0)
    falling = np.where(coef > lower, smooth - np.where(coef <= 0, kink, -kink), 0)
    curvature = np.sqrt(deviations**2 + penalty * (1 - mix) * scales**2)
    return (np.maximum(rising, falling) / np.where(curvature > 0, curvature, 1)).max() / size


def assert_optimal(X, y, keywords, path):
    for strength, coef, intercept in zip(path.lambdas, path.coefs.toarray(), path.intercepts, strict=True):
        assert worst_breach(X, y, keywords, strength, coef, intercept) < 1e-6


@given(problems())
def test_automatic_path(problem):
    X, y, storage, keywords = problem
    assert_optimal(X, y, keywords, riata.path(storage(X), y, n_lambdas=6, **keywords))


@given(problems(), st.sampled_from([0, 1e-6, 1e-2, 1]))
def test_one_lambda(problem, share):
    X, y, storage, keywords = problem
    assert_optimal(X, y, keywords, riata.path(storage(X), y, lambdas=share * np.abs(y).max(), **keywords))


@given(problems())
def test_every_knot_of_lars(problem):
    X, y, storage, keywords = problem
    keywords = {name: value for name, value in keywords.items() if name not in ("lower", "upper")} | {"l1_ratio": 1}
    assert_optimal(X, y, keywords, riata.lars_path(storage(X), y, **keywords))
