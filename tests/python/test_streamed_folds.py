"""Folds made from moments, or by passes over batches, against least squares on each fold's own rows."""

import threading

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

FOLDS = 4


class Batches:
    """Counts the passes over a table, or over (X, y), and notes the threads that made them."""

    def __init__(self, *data, size=25):
        self.data, self.size, self.passes, self.threads = data, size, 0, set()

    def __call__(self):
        self.passes += 1
        self.threads.add(threading.get_ident())
        for first in range(0, self.data[0].shape[0], self.size):
            batch = tuple(each[first : first + self.size] for each in self.data)
            yield batch if len(batch) > 1 else batch[0]


def extreme_table(seed, sentinel):
    """A few cells hold a sentinel and others are missing; one column is hardly observed. The groups are the folds."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 3)).round(2)
    y = X @ [1, -1, 0] + 0.1 * rng.normal(size=80)
    X[rng.choice(80, 1 + seed % 2), 0] = sentinel
    X[rng.choice(80, 6), 0] = X[rng.choice(80, 30), 1] = np.nan
    X[rng.permutation(80)[seed % 4 + 3 :], 2] = np.nan
    table = pd.DataFrame(X + np.array([0, 1e6, 0]), columns=list("abc"))
    return table.assign(y=y, w=rng.integers(1, 4, 80), fold=np.arange(80) % FOLDS)


def ridge_errors_by_fold(table, strength):
    errors = []
    for fold in range(FOLDS):
        train, test = table[table.fold != fold], table[table.fold == fold]
        x, w = train[list("abc")], train.w.to_numpy() / train.w.sum()
        anchor = x.median()
        fill = (anchor + (x - anchor).mul(w, axis=0).sum() / x.notna().mul(w, axis=0).sum()).fillna(0)
        centred, held = ((part[list("abc")] - fill).fillna(0).to_numpy() for part in (train, test))
        scale = np.sqrt(w @ centred**2)
        scale[scale == 0] = np.inf
        level = w @ train.y
        design = np.r_[np.sqrt(w)[:, None] * centred / scale, np.sqrt(strength) * np.eye(3)]
        beta = np.linalg.lstsq(design, np.r_[np.sqrt(w) * (train.y - level), np.zeros(3)])[0] / scale
        errors.append(np.average((test.y - level - held @ beta) ** 2, weights=test.w))
    return sorted(errors)


@pytest.mark.parametrize("sentinel", [-999, 99999999, 1e20])
@pytest.mark.parametrize("strength", [0, 0.01])
def test_a_sentinel_in_one_fold_costs_the_others_no_digits(sentinel, strength):
    roles = {"sample_weight": "w", "groups": "fold"}
    ridge = {"lambdas": strength, "l1_ratio": 0}
    for seed in range(4):
        table = extreme_table(seed, sentinel)
        accumulator = riata.Accumulator(folds=FOLDS)
        for batch in Batches(table, size=17)():
            accumulator.add(batch, "y", **roles)
        for found in (
            riata.cross_validate(table, "y", folds=FOLDS, **roles, **ridge),
            riata.digest(Batches(table, size=17), "y", folds=FOLDS, **roles).cross_validate(**ridge),
            accumulator.cross_validate(**ridge),
        ):
            assert_allclose(np.sort(found.curve.fold_mse.ravel()), ridge_errors_by_fold(table, strength), rtol=1e-7)


@pytest.mark.parametrize("sentinel", [0, 1e20])
def test_folds_that_go_back_to_the_rows_share_their_passes(rng, sentinel):
    """Start and end times differ by 1e-8 of their spread, which moments cannot see."""
    start = np.round(1.7e12 + rng.uniform(0, 3e10, 200))
    duration, z = np.round(rng.exponential(200, 200)), rng.normal(size=200)
    y = duration / 20 + z + rng.normal(size=200)
    z[3], z[[10, 20]] = sentinel, np.nan
    batches = Batches(pd.DataFrame({"start": start, "end": start + duration, "z": z, "y": y}))
    found = riata.digest(batches, "y").cross_validate(lambdas=0)
    expected = riata.cross_validate(
        pd.DataFrame({"start": start, "duration": duration, "z": z, "y": y}), "y", lambdas=0
    )
    assert_allclose(found.curve.fold_mse, expected.curve.fold_mse, rtol=1e-4)
    assert batches.passes <= 10


def wide(rng, rows, columns):
    X = rng.normal(size=(rows, columns))
    y = X[:, :4] @ [3, -2, 2, 1] + rng.normal(size=rows)
    order = np.argsort(y)
    return X[order], y[order]


def test_all_folds_of_wide_rows_share_each_pass(rng):
    X, y = wide(rng, 75, 1600)
    grid = {"n_lambdas": 12, "lambda_min_ratio": 0.1}
    alone, together = Batches(X, y), Batches(X, y)
    riata.digest(alone, folds=0).path(**grid)
    found = riata.digest(together, folds=5).cross_validate(select="1se", **grid)
    expected = riata.cross_validate(X, y, folds=5, select="1se", **grid)
    assert_allclose(found.coef, expected.coef, atol=1e-9)
    assert_allclose(found.curve.fold_mse, expected.curve.fold_mse, rtol=1e-9)
    assert together.passes <= alone.passes + 5
    assert together.threads == {threading.get_ident()}


def test_a_wide_table_with_a_sentinel_missing_cells_and_weights(rng):
    X, y = wide(rng, 60, 1510)
    X[:, :40][rng.random((60, 40)) < 0.15] = np.nan
    X[5, 1], X[2:, 7] = 99999999, np.nan
    table = pd.DataFrame(X).add_prefix("x").assign(y=y + 1e6, w=rng.integers(0, 4, 60))
    found = riata.digest(Batches(table), "y", sample_weight="w", folds=3).cross_validate(lambdas=[1, 0.5])
    expected = riata.cross_validate(table, "y", sample_weight="w", folds=3, lambdas=[1, 0.5])
    assert_allclose(found.coef, expected.coef, atol=1e-8)
    assert_allclose(found.curve.fold_mse, expected.curve.fold_mse, rtol=1e-7)


@pytest.mark.parametrize(
    "model",
    [
        {"lambdas": [100, 1, 0.01], "l1_ratio": 0},
        {"lambdas": 0},
        {"lambdas": [3, 0.3], "l1_ratio": 0, "lower": 0},
        {"lambdas": [0.1, 0.05], "start": np.full(6000, 1e-3), "penalty_factor": np.r_[0, np.ones(5999)]},
    ],
)
def test_models_that_use_more_terms_than_a_gram_matrix_may_have(rng, model):
    X = sp.random_array((100, 6000), density=0.04, rng=rng, format="csr")
    y = X[:, :50].sum(axis=1) + 0.1 * rng.normal(size=100)
    found, expected = riata.digest(Batches(X, y, size=50), folds=0).path(**model), riata.path(X, y, **model)
    assert found.converged
    assert "matrix-free" in found.method
    assert_allclose(found.objectives, expected.objectives, rtol=2e-6, atol=1e-12)
    assert abs(found.coefs - expected.coefs).max() < 3e-3 * abs(expected.coefs).max()


def test_a_failure_or_a_cancellation_ends_every_fold(rng):
    X, y = wide(rng, 50, 1600)
    batches = Batches(X, y)

    def failing():
        if batches.passes == 4:
            raise OSError("the disk went away")
        return batches()

    rows = riata.digest(failing, folds=5)
    with pytest.raises(OSError, match="went away"):
        rows.cross_validate()
    with pytest.raises(KeyboardInterrupt):
        riata.digest(Batches(X, y), folds=5).cross_validate(progress=interrupt)


def interrupt(*_):
    raise KeyboardInterrupt
