"""A gap bounds the true excess, and `converged` means right, on columns that a Gram matrix cannot tell apart."""

import itertools
import warnings
from decimal import Decimal, localcontext

import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose

exact = np.vectorize(Decimal, otypes=[object])
TOLERANCE = 1e-6


@pytest.fixture(autouse=True)
def many_digits():
    with localcontext(prec=150):
        yield


def solve(system, right):
    """Gauss–Jordan elimination of a positive semi-definite system. None if it is singular."""
    diagonal, system = system.diagonal().copy(), np.c_[system, right]
    for k in range(len(system)):
        if system[k, k] <= diagonal[k] * Decimal("1e-100"):
            return None
        pivot_row = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot_row)
        system[k] = pivot_row
    return system[:, len(system) :].reshape(np.shape(right))


class Problem:
    """The objective of docs/methods.md, with 150 digits."""

    def __init__(self, X, y, **settings):
        self.settings = {"l1_ratio": 1, "standardize": True, "fit_intercept": True} | settings
        given = self.settings.get
        n, p = X.shape
        self.X, self.y, self.w = exact(X), exact(y), exact(given("sample_weight", np.ones(n)))
        self.w /= self.w.sum()
        self.centred, self.target = (z - self.w @ z if given("fit_intercept") else z for z in (self.X, self.y))
        self.gram, self.xy = self.centred.T * self.w @ self.centred, self.centred.T * self.w @ self.target
        self.null = self.w @ self.target**2 / 2
        scale = np.array([each.sqrt() if given("standardize") else Decimal(1) for each in self.gram.diagonal()])
        factors, mix = exact(given("penalty_factor", np.ones(p))), Decimal(given("l1_ratio"))
        self.l1, self.l2 = mix * factors * scale, (1 - mix) * factors * scale**2
        self.lower = exact(given("lower", np.full(p, -np.inf)))
        self.upper = exact(given("upper", np.full(p, np.inf)))

    def penalty(self, beta, lam):
        return Decimal(lam) * (self.l1 @ np.abs(beta) + self.l2 @ beta**2 / 2)

    def mse(self, intercept, beta):
        return self.w @ (self.y - Decimal(intercept) - self.X @ exact(beta)) ** 2

    def minimum(self, lam):
        """Each term is at zero, at a bound, or free with a sign. The best feasible point of them all is the optimum."""
        best, l1, l2 = Decimal("inf"), Decimal(lam) * self.l1, Decimal(lam) * self.l2
        states = [
            [(None, sign) for sign in ((-1, 1) if kink else (0,))]
            + [(value, 0) for value in {low, high, Decimal(0)} if value.is_finite() and low <= value <= high]
            for kink, low, high in zip(l1, self.lower, self.upper, strict=True)
        ]
        for state in itertools.product(*states):
            free = np.array([value is None for value, _ in state])
            beta = np.array([value or Decimal(0) for value, _ in state])
            right = self.xy - self.gram @ beta - l1 * [sign for _, sign in state]
            found = solve((self.gram + np.diag(l2))[np.ix_(free, free)], right[free])
            if found is not None:
                beta[free] = found
                if (self.lower <= beta).all() and (beta <= self.upper).all():
                    best = min(best, self.null - beta @ (self.xy - self.gram @ beta / 2) + self.penalty(beta, lam))
        return best

    def check(self, path, minima=None, must_converge=True):
        representable = True
        for k, (lam, beta) in enumerate(zip(path.lambdas, path.coefs.toarray()[:, : len(self.xy)], strict=True)):
            mse = self.mse(path.intercepts[k], beta)
            objective = mse / 2 + self.penalty(exact(beta), lam)
            excess = float(objective - (self.minimum(lam) if minima is None else minima[k]))
            allowed = TOLERANCE * float(objective) + 1e-15 * float(self.null)
            # What rounding the best coefficients to doubles can cost. Beyond the tolerance, no answer could meet it.
            rounding = (np.finfo(float).eps * np.abs(self.X.astype(float) * beta).sum(axis=1).max()) ** 2
            representable &= rounding < allowed
            if path.certificates[k] == "duality_gap":
                assert excess <= path.gaps[k], (path.method, lam)
            if path.converged:
                assert excess <= allowed + rounding, (path.method, lam)
                assert abs(path.training_mse[k] - float(mse)) <= 4 * allowed + 100 * rounding, (path.method, lam)
        assert path.converged or not (must_converge and representable), path.method


def start_and_end(rng, n):
    start = np.round(1.7e12 + rng.uniform(0, 3e10, n))
    duration = np.round(rng.exponential(10 ** rng.uniform(1, 4), n))
    return np.c_[start, start + duration, rng.normal(size=(n, 2))], duration / duration.std()


def powers_of_the_year(rng, n):
    year = rng.integers(1990, 2025, n) * 1.0
    return year[:, None] ** np.arange(1, 5), ((year - 2007) / 10) ** 3


def twins(rng, n):
    X, part = rng.normal(size=(n, 4)) * 10 ** rng.uniform(-3, 6, 4), rng.normal(size=n)
    X[:, 1] = X[:, 0] + X[:, 0].std() * 10 ** rng.uniform(-10, -4) * part
    return X, part


def total_and_its_parts(rng, n):
    X = rng.integers(-(10**8), 10**8, (n, 4)) * 1.0
    X[:, 2] = X[:, 0] + X[:, 1]
    X[:, 3] = X[:, 2] + (fee := rng.integers(0, 5, n))
    return X, fee * 1.0


def plain(rng, n):
    X = rng.normal(size=(n, 4)) * [1, 1e3, 1e-3, 1] + [0, 1e6, 0, 5]
    return X, X[:, 3]


COLUMNS = [start_and_end, powers_of_the_year, twins, total_and_its_parts, plain]


def draw(make, seed):
    rng = np.random.default_rng([COLUMNS.index(make), seed])
    X, signal = make(rng, n := rng.integers(12, 40))
    y = 3 + signal + X[:, 2] / X[:, 2].std() + rng.normal(size=n) * rng.choice([0.3, 1e-3])
    options = {
        "l1_ratio": [1, 1, 0.5, 0],
        "standardize": [True, False],
        "fit_intercept": [True, True, False],
        "sample_weight": [np.ones(n), rng.uniform(0.2, 3, n)],
        "penalty_factor": [np.ones(4), np.ones(4), np.array([0.0, 0, 1, 2])],
        "lower": [np.full(4, -np.inf), np.full(4, -np.inf), np.array([-1e15, -1e15, 0, -np.inf])],
    }
    settings = {name: values[rng.integers(len(values))] for name, values in options.items()}
    return X, y, settings, [10 ** rng.uniform(-3, 0), 10 ** rng.uniform(-12, -4), 0]


def quietly(function, *arguments, **keywords):
    """Calls a fit, and checks that it warns just if it has not converged."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        path = function(*arguments, **keywords)
    assert path.converged or caught or keywords.get("solver") in ("gd", "minibatch", "sgd")
    return path


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("make", COLUMNS)
def test_every_solver_bounds_its_excess(make, seed):
    X, y, settings, lambdas = draw(make, seed)
    problem = Problem(X, y, **settings)
    minima = [problem.minimum(lam) for lam in lambdas]
    for store in np.asarray, sp.csc_array:
        problem.check(quietly(riata.path, store(X), y, lambdas=lambdas, **settings), minima)
    if np.isinf(settings["lower"]).all():
        problem.check(quietly(riata.path, X, y, lambdas=lambdas, solver="lars", **settings), minima)
    for solver, limit in ("cd", "max_iter"), ("gd", "epochs"), ("minibatch", "epochs"), ("sgd", "epochs"):
        for lam, minimum in zip(lambdas, minima, strict=True):
            found = quietly(riata.path, X, y, lambdas=lam, solver=solver, **{limit: 60}, **settings)
            problem.check(found, [minimum], must_converge=False)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", COLUMNS)
def test_a_working_set_bounds_its_excess(make, seed):
    """Columns whose penalty keeps them out make the data wide, and leave the optimum where it was."""
    X, y, settings, lambdas = draw(make, seed)
    settings["l1_ratio"] = settings["l1_ratio"] or 1
    problem = Problem(X, y, **settings)
    wide = np.c_[X, np.random.default_rng(seed).normal(size=(len(X), 140))]
    settings["penalty_factor"] = np.r_[settings["penalty_factor"], np.full(140, 1e14)]
    settings["lower"] = np.r_[settings["lower"], np.full(140, -np.inf)]
    for store in np.asarray, sp.csc_array:
        path = quietly(riata.path, store(wide), y, lambdas=lambdas[:2], **settings)
        assert "working set" in path.method
        problem.check(path)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", COLUMNS)
def test_every_knot_of_lars_is_optimal(make, seed):
    X, y, settings, _ = draw(make, seed)
    settings = {name: value for name, value in settings.items() if name not in ("lower", "l1_ratio")}
    problem = Problem(X, y, **settings)
    problem.check(quietly(riata.lars_path, X, y, **settings))
    lar = quietly(riata.lars_path, X, y, method="lar", **settings)
    assert lar.converged
    mse = problem.mse(lar.intercepts[-1], lar.coefs.toarray()[-1])
    assert float(mse) == pytest.approx(float(2 * problem.minimum(0)), rel=TOLERANCE)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", COLUMNS)
def test_moments_alone_vouch_for_no_wrong_answer(make, seed):
    X, y, settings, lambdas = draw(make, seed)
    problem = Problem(X, y, **settings)
    moments = riata.Accumulator()
    moments.add(X, y, sample_weight=settings.pop("sample_weight"))
    for lam in lambdas:
        problem.check(quietly(moments.path, lambdas=lam, **settings), must_converge=make is plain)


def replicates(rng):
    X = np.repeat(np.round(rng.lognormal(rng.uniform(8, 20), 2, 140) * rng.lognormal(0, 0.3, (6, 140))), 2, 0)
    X[:, 0] = np.repeat(1.7e9 + rng.uniform(0, 3e7, 6), 2).round() + np.arange(12) % 2 * 60
    return X


def nanoseconds_beside_scores(rng):
    return np.c_[1.7e18 + rng.uniform(0, 3e16, (12, 2)), rng.normal(size=(12, 138))]


def repeated_rows_far_from_zero(rng):
    X = rng.normal(size=(12, 140)) + 1e6
    X[[1, 2]] = X[0]
    return X


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", [replicates, nanoseconds_beside_scores, repeated_rows_far_from_zero])
def test_wide_ridge_and_its_leave_one_out(make, seed):
    rng = np.random.default_rng(seed)
    X, y, lam = make(rng), rng.normal(size=12), 10 ** rng.uniform(-4, 0)
    weights = rng.uniform(0.5, 2, 12) if seed > 1 else np.ones(12)
    settings = {"standardize": False, "fit_intercept": seed % 2 == 0, "sample_weight": weights}
    problem = Problem(X, y, l1_ratio=0, **settings)
    # An intercept is a column whose penalty is next to nothing.
    kernel = problem.X @ problem.X.T + (Decimal("1e80") if settings["fit_intercept"] else 0)
    inverse = solve(kernel + np.diag(Decimal(lam) / problem.w), exact(np.eye(12)))
    alpha = inverse @ problem.y
    minimum = Decimal(lam) * (alpha @ problem.y) / 2
    problem.check(quietly(riata.path, X, y, lambdas=lam, l1_ratio=0, **settings), [minimum])
    found = riata.leave_one_out(X, y, lambdas=lam, **settings)
    problem.check(found.path, [minimum])
    assert_allclose(found.mse[0], float(problem.w @ (alpha / inverse.diagonal()) ** 2), rtol=1e-6)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", COLUMNS)
def test_tall_leave_one_out(make, seed):
    X, y, settings, lambdas = draw(make, seed)
    settings = {name: value for name, value in settings.items() if name not in ("lower", "l1_ratio")}
    problem = Problem(X, y, l1_ratio=0, **settings)
    found = riata.leave_one_out(X, y, lambdas=lambdas[:2], **settings)
    problem.check(found.path)
    for lam, mse in zip(lambdas, found.mse, strict=False):
        solver = solve(problem.gram + np.diag(Decimal(lam) * problem.l2), problem.centred.T * problem.w)
        leverage = (problem.centred * solver.T).sum(axis=1) + problem.w * settings["fit_intercept"]
        errors = (problem.target - problem.centred @ (solver @ problem.target)) / (1 - leverage)
        assert mse == pytest.approx(float(problem.w @ errors**2), rel=1e-2)


@pytest.mark.parametrize("settings", [{}, {"l1_ratio": 0}, {"penalty_factor": [0, 0, 1, 1]}])
def test_folds_score_as_exact_refits_do_in_memory_and_streamed(rng, settings):
    X, signal = start_and_end(rng, 90)
    y = signal + X[:, 2] + rng.normal(size=90) / 10
    settings = {"lambdas": 1e-3, "standardize": False} | settings
    found = riata.cross_validate(X, y, folds=3, **settings)
    assert found.mse < 0.03
    batches = riata.digest(lambda: ((X[i : i + 30], y[i : i + 30]) for i in range(0, 90, 30)), folds=3)
    assert batches.cross_validate(**settings).mse == pytest.approx(found.mse, rel=1e-5)
