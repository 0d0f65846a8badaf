"""Each way of holding X gives one answer, and bad input gets an error that names it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal


def coefs(X, y, **keywords):
    return riata.path(X, y, lambdas=[0.3, 0.01, 0], **keywords).coefs.toarray()


def test_each_layout_gives_the_same_fit_and_predictions(regression, store):
    X, y = regression
    assert_allclose(coefs(store(X), y), coefs(X, y), atol=1e-10)
    model = riata.Ridge().fit(X, np.c_[y, -y])
    assert_allclose(model.predict(store(X)), X @ model.coef_.T + model.intercept_, rtol=1e-12)


def in_records(X):
    records = np.zeros(len(X), dtype=[("flag", "i1"), ("x", "f8", X.shape[1])])
    records["x"] = X
    return records["x"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.tolist(),
        lambda X: X.astype(np.int16),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(object),
        lambda X: sp.csr_array(X.astype(np.int64)),
        in_records,
        np.ma.masked_invalid,
        pd.DataFrame,
        sp.coo_array,
        sp.lil_matrix,
        sp.dok_array,
        sp.bsr_array,
    ],
)
def test_other_containers_are_converted(regression, convert):
    X, y = regression[0].round(), regression[1]
    assert_allclose(coefs(convert(X), list(y)), coefs(X, y), atol=1e-10)
    assert_allclose(riata.Lasso(0.1).fit(convert(X), list(y)).coef_, riata.Lasso(0.1).fit(X, y).coef_, atol=1e-10)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_x_is_not_copied_in_python(rng, store, dtype):
    X, y = store(rng.normal(size=(2000, 100)).astype(dtype)), rng.normal(size=2000)
    model = riata.Lasso(0.1).fit(X, y)
    tracemalloc.start()
    model.fit(X, y).predict(X)
    riata.path(X, y, lambdas=0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 100 / 2  # Not even a mask of X.


def test_a_read_only_memory_map(regression, tmp_path):
    X, y = regression
    np.save(tmp_path / "X.npy", X)
    y.flags.writeable = False
    model = riata.LassoCV(copy_X=False).fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    assert_array_equal(model.coef_, riata.LassoCV().fit(X, y).coef_)


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
def test_unsorted_and_repeated_entries_add_up_and_stay_as_they_are(rng, layout, dtype):
    values, indices, y = rng.integers(1, 5, 300).astype(dtype), rng.integers(30, size=300), rng.normal(size=30)
    X = layout((values.copy(), indices.copy(), np.arange(0, 301, 10)), shape=(30, 30))
    assert_allclose(riata.Lasso(0.1).fit(X, y).coef_, riata.Lasso(0.1).fit(X.toarray(), y).coef_, atol=1e-10)
    assert_array_equal(X.data, values)
    assert_array_equal(X.indices, indices)


DAMAGE = {
    "index too large": lambda X: X.indices.put(3, 10**9),
    "negative index": lambda X: X.indices.put(3, -1),
    "falling offsets": lambda X: X.indptr.put(2, 0),
    "offset too large": lambda X: X.indptr.put(-1, 10**9),
    "negative offset": lambda X: X.indptr.put(0, -5),
    "few offsets": lambda X: setattr(X, "indptr", X.indptr[:-1]),
    "no offsets": lambda X: setattr(X, "indptr", X.indptr[:0]),
    "few values": lambda X: setattr(X, "data", X.data[:5]),
    "few indices": lambda X: setattr(X, "indices", X.indices[:5]),
    "fractional indices": lambda X: setattr(X, "indices", X.indices + 0.5),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
def test_malformed_sparse_matrices_are_refused(regression, layout, damage):
    X, y = regression
    estimator, model = riata.Ridge().fit(X, y), riata.path(X, y).model()
    X = layout(X)
    damage(X)
    for call in (lambda X: riata.path(X, y), lambda X: riata.LassoCV().fit(X, y), estimator.predict, model.predict):
        with pytest.raises(ValueError, match=r"ind|offset|values"):
            call(X)


def test_malformed_coordinates_are_refused(regression):
    X = sp.coo_array(regression[0])
    X.row[0] = 10**9
    with pytest.raises(ValueError, match="index"):
        riata.Lasso().fit(X, regression[1])


@pytest.mark.parametrize("cell", [np.nan, np.inf])
def test_a_cell_that_is_not_finite_is_refused(regression, store, cell):
    X, y = regression
    empty_model = riata.Lasso(1e9).fit(X, y)
    X[17, 4] = cell
    for call in (lambda X: riata.path(X, y), lambda X: riata.RidgeCV().fit(X, y), empty_model.predict):
        with pytest.raises(ValueError, match=r"NaN|inf"):
            call(store(X))


def test_a_masked_cell_is_not_read_as_a_number(regression):
    X, y = regression
    with pytest.raises(ValueError, match="NaN"):
        riata.Lasso().fit(np.ma.masked_greater(X, 8), y)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"y": np.ones(79)}, "80 rows"),
        ({"y": "price"}, "table"),
        ({"y": np.ones((80, 2))}, "paths"),
        ({"y": np.full(80, np.nan)}, "NaN"),
        ({"X": np.ones(80)}, "2-D"),
        ({"X": np.ones((80, 2), complex)}, "real"),
        ({"X": [["a"]] * 80}, "X must hold numbers"),
        ({"sample_weight": np.ones(3)}, "sample_weight"),
        ({"sample_weight": -np.ones(80)}, "weight"),
        ({"lambdas": [1, -1]}, "lambda"),
        ({"lambdas": []}, "empty"),
        ({"l1_ratio": [0.5, 1]}, "cross_validate"),
        ({"lower": 1, "upper": 0}, "lower"),
        ({"solver": "newton"}, "'cd'"),
        ({"max_iter": 2.5}, "max_iter"),
        ({"standardise": False}, "did you mean 'standardize'"),
        ({"penalty_factor": {0: 0}}, "x0"),
        ({"progress": True}, "progress"),
        ({"drop": ["x0"]}, "table"),
    ],
)
def test_bad_arguments_are_named(regression, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        riata.path(**{"X": regression[0], "y": regression[1]} | keywords)


@pytest.mark.parametrize("split", [([0, 80], [1]), ([0, -81], [1]), ([0.5], [1]), ([], [1]), ([True], [1])])
def test_bad_splits_are_refused(regression, split):
    with pytest.raises(ValueError, match="split"):
        riata.LassoCV(cv=[split]).fit(*regression)
