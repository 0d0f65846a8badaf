"""Every loss but Cox's, by passes over batches and over Dask's partitions, against the fit in memory."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import riata
import riata.dask
import scipy.sparse as sp
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

GRID = {"n_lambdas": 5, "lambda_min_ratio": 0.02, "tol": 1e-9}
ROWS = 240


@pytest.fixture
def table(rng):
    """A column for each family's target. It is sorted, so that batches lack classes and levels."""
    frame = pd.DataFrame({"size": 50 + rng.normal(size=ROWS), "town": rng.choice(list("abc"), ROWS)})
    eta = frame["size"] - 50 + (frame["town"] == "b")
    hours = rng.uniform(0.5, 3, ROWS)
    frame.loc[::11, "size"] = np.nan
    return frame.assign(
        hours=hours,
        base=rng.normal(size=ROWS) / 2,
        weight=rng.integers(4, size=ROWS),
        gaussian=eta + rng.normal(size=ROWS),
        binomial=np.where(eta + rng.logistic(size=ROWS) > 1, "sold", "kept"),
        multinomial=np.array(["low", "mid", "top"])[np.digitize(eta + rng.logistic(size=ROWS), [0, 2])],
        poisson=rng.poisson(hours * np.exp(eta / 2)),
        gamma=rng.gamma(2, np.exp(eta / 2)),
        tweedie=rng.gamma(rng.poisson(np.exp(eta / 2))),
        huber=eta + rng.standard_t(1.5, ROWS),
    )


def of_family(table, family, *roles):
    return table[["size", "town", family, *roles]].sort_values(family, ignore_index=True)


def batches(rows, size=70):
    return lambda: (rows[first : first + size] for first in range(0, len(rows), size))


def assert_same(found, expected):
    assert (found.family, found.names) == (expected.family, expected.names)
    assert np.array_equal(found.classes, expected.classes)
    assert [note.code for note in found.notices] == [note.code for note in expected.notices]
    assert found.lambda_ == pytest.approx(expected.lambda_, rel=1e-6)
    assert_allclose(found.coef, expected.coef, rtol=1e-5, atol=1e-6)
    for scores in "fold_deviance", "fold_mse", "fold_metric", "fold_r2":
        assert_allclose(getattr(found.curve, scores), getattr(expected.curve, scores), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("family", "roles", "more"),
    [
        ("gaussian", {"offset": "base"}, {"metric": "mae"}),
        ("binomial", {"offset": "base"}, {"metric": "auc"}),
        ("multinomial", {}, {"metric": "error_rate"}),
        ("multinomial", {}, {"metric": "auc", "l1_ratio": 0.5}),
        ("poisson", {"exposure": "hours", "offset": "base"}, {}),
        ("gamma", {}, {"l1_ratio": 0}),
        ("tweedie", {"exposure": "hours"}, {"power": 1.3}),
        ("huber", {"offset": "base"}, {}),
    ],
)
def test_batches_and_partitions_give_the_fit_of_memory(table, family, roles, more):
    rows = of_family(table, family, "weight", *roles.values())
    reading = {"family": family, "sample_weight": "weight", "folds": 3, **roles}
    expected = riata.cross_validate(rows, family, **reading, **GRID, **more)
    assert_same(riata.digest(batches(rows), family, **reading).cross_validate(**GRID, **more), expected)
    parts = dd.from_pandas(rows, npartitions=2)
    assert_same(riata.dask.cross_validate(parts, family, client="sync", **reading, **GRID, **more), expected)


@pytest.mark.parametrize("target", ["binomial", "multinomial", "poisson"])
def test_the_automatic_family_and_its_notice(table, target):
    rows = of_family(table, target)
    expected = riata.cross_validate(rows, target, folds=3, repeats=2, **GRID)
    assert {"chosen_family", "other_family"} & {note.code for note in expected.notices}
    assert_same(riata.digest(batches(rows), target, folds=3, repeats=2).cross_validate(**GRID), expected)


def test_ordered_classes_keep_their_order_though_no_batch_has_two(table):
    rows = of_family(table, "binomial").astype({"binomial": pd.CategoricalDtype(["sold", "kept"], ordered=True)})
    digest = riata.digest(lambda: (part for _, part in rows.groupby("binomial")), "binomial", folds=0)
    found, expected = digest.path(lambdas=0.01), riata.path(rows, "binomial", lambdas=0.01)
    assert_allclose(found.coefs.toarray(), expected.coefs.toarray(), atol=1e-5)


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), (-1.0, 1.0), (False, True), ("n", "p"), (0.0, 0.75)])
def test_arrays_whose_first_block_has_one_label(rng, labels):
    X = rng.normal(size=(90, 3))
    X = X[np.argsort(X[:, 0] + rng.logistic(size=90))]
    y = np.repeat(labels, [50, 40])
    given = {"family": "binomial", "offset": rng.normal(size=90), "folds": 3, **GRID}
    found = riata.dask.cross_validate(da.from_array(X, chunks=40).map_blocks(sp.csr_array), y, client="sync", **given)
    assert_same(found, riata.cross_validate(X, y, **given))


def test_a_class_of_one_row_breaks_no_fold(table):
    rows = of_family(table, "multinomial")
    rows.loc[100, "multinomial"] = "odd"
    found = riata.digest(batches(rows), "multinomial", folds=3).cross_validate(**GRID)
    assert_same(found, riata.cross_validate(rows, "multinomial", folds=3, **GRID))


def test_the_auc_of_many_rows_is_pooled_closely(rng):
    X = rng.normal(size=(30_000, 2))
    y = X @ [1, 0.5] + rng.logistic(size=len(X)) > 3
    given = {"lambdas": [0.01], "metric": "auc"}
    pieces = list(zip(np.array_split(X, 12), np.array_split(y, 12), strict=True))
    found = riata.digest(lambda: pieces, family="binomial", folds=2).cross_validate(**given)
    expected = riata.cross_validate(X, y, family="binomial", folds=2, **given)
    assert_allclose(found.curve.fold_metric, expected.curve.fold_metric, atol=5e-5)


def test_folds_share_their_passes(table):
    def passes(folds):
        calls = []
        read = batches(of_family(table, "poisson"))
        riata.digest(lambda: calls.append(1) or read(), "poisson", family="poisson", folds=folds).cross_validate(**GRID)
        return len(calls)

    assert passes(12) < 1.5 * passes(2)


def test_a_digest_is_reduced_again_for_another_family(table):
    rows = of_family(table, "poisson", "base")
    digest = riata.digest(batches(rows), "poisson", offset="base", folds=3)
    expected = riata.cross_validate(rows, "poisson", family="poisson", offset="base", folds=3, **GRID)
    assert_same(digest.cross_validate(family="poisson", **GRID), expected)


@pytest.mark.parametrize("size", [5, 100])
def test_an_accumulator_takes_an_offset(regression, rng, size):
    X, y = regression
    offset = rng.normal(size=len(y))
    accumulator = riata.Accumulator(folds=3)
    for first in range(0, len(y), size):
        accumulator.add(X[first : first + size], y[first : first + size], offset=offset[first : first + size])
    assert_same(accumulator.cross_validate(**GRID), riata.cross_validate(X, y, offset=offset, folds=3, **GRID))
    with pytest.raises(ValueError, match="some batches have offset"):
        accumulator.add(X, y)


def test_an_accumulator_says_that_it_serves_only_least_squares(table):
    counts = riata.Accumulator().add(of_family(table, "poisson"), "poisson")
    for attempt in (
        lambda: riata.Accumulator(family="poisson"),
        lambda: counts.cross_validate(family="poisson"),
        lambda: riata.Accumulator().add(of_family(table, "binomial"), "binomial"),
    ):
        with pytest.raises(ValueError, match="serve only least squares"):
            attempt()


def test_what_cannot_be_fitted_is_named(table):
    rows = of_family(table, "poisson")
    with pytest.raises(ValueError, match="needs the rows in memory"):
        riata.digest(batches(rows), "poisson", family="cox")
    with pytest.raises(ValueError, match="is 0 in every row"):
        riata.digest(batches(rows.assign(poisson=0)), "poisson", family="poisson")
    rows.loc[75, "poisson"] = -2
    with pytest.raises(ValueError, match=r"block 1 .* is -2 in row 6 "):
        riata.digest(batches(rows), "poisson", family="poisson")
