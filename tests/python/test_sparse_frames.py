"""A pandas frame of sparse columns gives the model of the dense frame, without becoming one."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse
from numpy.testing import assert_allclose

ROWS = 60


@pytest.fixture
def dense():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 3)) * (rng.random((ROWS, 3)) < 0.4), columns=list("abc"))
    frame = frame.assign(flag=rng.random(ROWS) < 0.3, w=rng.uniform(1, 2, ROWS))
    return frame.assign(y=frame.a - 2 * frame.b + frame.flag + rng.normal(size=ROWS))


def stored_sparsely(frame):
    return frame.astype({name: pd.SparseDtype(dtype, dtype.type(0)) for name, dtype in frame.dtypes.items()})


@pytest.mark.filterwarnings("ignore::riata.Notice")
@pytest.mark.parametrize(
    "arguments",
    [
        lambda frame: (frame, "y", {"sample_weight": "w", "drop": ["c"]}),
        lambda frame: (frame.drop(columns="y"), frame.y[::-1], {}),
        lambda frame: (frame, frame.y, {}),
        lambda frame: (frame, frame.y.to_numpy(), {}),
        lambda frame: (frame.assign(id=np.arange(ROWS) * 7), "y", {}),
        lambda frame: (frame.assign(a=frame.a.mask(frame.index == 3)), "y", {}),
        lambda frame: (frame.assign(y=frame.y.mask(frame.index == 3)), "y", {}),
        lambda frame: (frame.assign(a=frame.a.mask(frame.index == 3, -999)), "y", {"missing": -999}),
    ],
    ids=["roles", "series", "namesake", "copy", "identifier", "gap", "no target", "code"],
)
def test_the_model_is_that_of_the_dense_frame(dense, arguments):
    X, y, keywords = arguments(dense)
    expected = riata.cross_validate(X, y, lambdas=0.01, folds=3, tol=1e-12, **keywords)
    found = riata.cross_validate(stored_sparsely(X), y, lambdas=0.01, folds=3, tol=1e-12, **keywords)
    assert found.names == expected.names
    assert_allclose(found.coef, expected.coef, atol=1e-8)
    assert_allclose(found.predict(stored_sparsely(X).iloc[:, ::-1]), expected.predict(X), atol=1e-8)


def test_no_column_is_made_dense():
    rows, levels = 20_000, 200
    codes = np.random.default_rng(0).integers(0, levels, rows)
    frame = pd.get_dummies(pd.Series(codes), sparse=True).assign(y=3.0 * (codes < 2))
    tracemalloc.start()
    try:
        predictions = riata.cross_validate(frame, "y", lambdas=0.001, folds=0).predict(frame)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows * levels  # A byte for each cell, as dense booleans take.
    assert_allclose(predictions, frame.y, atol=0.1)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array, scipy.sparse.csc_array])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_code_for_missing_gets_its_fill_in_any_matrix(dense, store, kind):
    model = riata.cross_validate(dense[["a", "b", "y"]], "y", lambdas=0, folds=0, missing=-999.9)
    expected = model.intercept + model.coef @ [[dense.a.mean(), 0], [1, 2]]
    assert_allclose(model.predict(store(np.array([[-999.9, 1], [0, 2]], dtype=kind))), expected)


@pytest.mark.parametrize("exposure", ["w", None])
def test_an_exposure_is_found_again_in_new_rows(dense, exposure):
    X = dense.assign(y=dense.y.abs().round())
    given = {} if exposure else {"exposure": X.pop("w")}
    fit = partial(riata.cross_validate, y="y", family="poisson", lambdas=0.01, folds=0, tol=1e-12)
    expected, found = (fit(frame, **({"exposure": exposure} | given)) for frame in (X, stored_sparsely(X)))
    assert_allclose(found.predict(stored_sparsely(X), **given), expected.predict(X, **given), rtol=1e-5)


def test_a_diagnosis_is_that_of_the_dense_frame(dense):
    found, expected = riata.diagnose(stored_sparsely(dense), "y"), riata.diagnose(dense, "y")
    assert_allclose(found.residuals, expected.residuals, atol=1e-8)
