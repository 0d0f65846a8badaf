import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import riata
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


def assert_same(found, expected):
    assert found.names == expected.names
    assert_allclose(found.coef, expected.coef, rtol=1e-9, atol=1e-10)
    assert found.intercept == pytest.approx(expected.intercept, rel=1e-9, abs=1e-9)
    assert_allclose(found.curve.fold_mse, expected.curve.fold_mse, rtol=1e-8)


def test_least_squares_at_any_time(regression, store):
    X, y = regression
    accumulator = riata.Accumulator(folds=0)
    for begin, end in (0, 20), (20, 20), (20, 21), (21, 80):
        accumulator.add(store(X[begin:end]), y[begin:end])
        model = accumulator.cross_validate(lambdas=0)
        expected = np.linalg.lstsq(np.c_[np.ones(end), X[:end]], y[:end])[0]
        assert_allclose([model.intercept, *model.coef], expected, rtol=1e-9)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.lists(st.integers(0, 200), max_size=6), st.sampled_from([0, 0.5, 1]), st.booleans())
def test_any_cuts_give_the_fit_in_memory(seed, cuts, mix, grouped):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 4)) * 10.0 ** rng.integers(-3, 4, 4) + 100 * rng.normal(size=4)
    y = (X - X.mean(axis=0)) / X.std(axis=0) @ [1, 0, -1, 0.2] + rng.normal(size=200)
    rows = {"sample_weight": rng.integers(3, size=200), "groups": rng.integers(15, size=200) if grouped else None}
    merged = riata.Accumulator(seed=seed)
    for part in np.split(np.arange(200), sorted(cuts)):
        own = {name: values[part] for name, values in rows.items() if values is not None}
        piece = riata.Accumulator(seed=seed, first_row=merged.rows).add(X[part], y[part], **own)
        merged.merge(pickle.loads(pickle.dumps(piece)))
    assert_same(merged.cross_validate(l1_ratio=mix), riata.cross_validate(X, y, l1_ratio=mix, seed=seed, **rows))


def test_many_groups_still_stay_together(rng):
    """Each group is two copies of a row, so rows that were parted would have weight 1 in each of two folds."""
    X, y, groups = rng.normal(size=(3000, 2)), rng.normal(size=3000), np.arange(3000)
    twice, weighted = riata.Accumulator(), riata.Accumulator().add(X, y, groups=groups, sample_weight=2)
    for part in [*np.split(groups, 6), groups[::-1]]:
        twice.add(X[part], y[part], groups=part)
    assert_same(twice.cross_validate(l1_ratio=0), weighted.cross_validate(l1_ratio=0))
    assert "too many to balance" in twice.cross_validate().notices[0]


def test_an_arrow_stream(rng):
    rows = 300_000  # More than one of the engine's batches.
    table = pa.table({"a": rng.normal(size=rows), "b": rng.random(rows), "c": rng.choice(list("pqr"), rows)})
    table = table.append_column("y", [table["a"].to_numpy() + rng.normal(size=rows)])
    found = riata.Accumulator().add(table.to_reader(max_chunksize=70_001), "y").cross_validate(penalty_factor={"b": 0})
    assert_same(found, riata.cross_validate(table, "y", penalty_factor={"b": 0}))


def test_a_memory_mapped_array(regression, tmp_path):
    X, y = regression
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_same(riata.Accumulator().add(mapped, y).cross_validate(), riata.cross_validate(X, y))


def test_batches_that_can_be_read_again_may_be_wide(rng):
    X = sp.random_array((300, 6000), density=0.02, rng=rng, format="csr")
    y = X[:, :20].sum(axis=1) + 0.1 * rng.normal(size=300)
    rows = riata.digest(lambda: ((X[k : k + 100], y[k : k + 100]) for k in (0, 100, 200)), folds=0)
    found, expected = rows.path(n_lambdas=8, lambda_min_ratio=0.3), riata.path(X, y, n_lambdas=8, lambda_min_ratio=0.3)
    assert_allclose(found.objectives, expected.objectives, rtol=1e-9)
    with pytest.raises(ValueError, match="at most 5000 can be summed"):
        riata.Accumulator().add(X, y)


def test_the_digits_vouched_for_are_there(rng):
    X = rng.normal(size=(500, 1)) + 1e-4 * rng.normal(size=(500, 3))
    y = X @ [1, 2, 3]
    with pytest.warns(riata.Notice, match="digits") as caught:
        once = riata.Accumulator(folds=0).add(X, y).path(lambdas=0).model()
    digits = int(str(caught[0].message).split("only ")[1].split()[0])
    assert digits >= 5
    assert_allclose(once.coef, [1, 2, 3], atol=3 * 10.0**-digits)
    assert_allclose(riata.digest(lambda: [(X, y)], folds=0).path(lambdas=0).model().coef, [1, 2, 3], rtol=1e-9)


def test_refusals(regression):
    X, y = regression
    accumulator = riata.Accumulator()
    with pytest.raises(ValueError, match="no rows"):
        accumulator.cross_validate()
    accumulator.add(X, y)
    with pytest.raises(ValueError, match="has 5 columns, but earlier ones have 6"):
        accumulator.add(X[:, 1:], y)
    with pytest.raises(ValueError, match="NaN at row 79, column 0"):
        accumulator.add(np.r_[X[:-1], X[-1:] * np.nan], y)
    with pytest.raises(ValueError, match="all tables or all arrays"):
        accumulator.add(pd.DataFrame(X).add_prefix("x"), y)
    with pytest.raises(ValueError, match="need a fit in memory"):
        riata.Accumulator(scheme="contiguous")
    assert_same(accumulator.cross_validate(), riata.cross_validate(X, y))
