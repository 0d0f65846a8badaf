"""However a role is passed, and through whichever door, it means the same rows and the same columns."""

import datetime as dt
import uuid
import warnings
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riata
import riata.dask
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

N = 60


@pytest.fixture
def frame(rng):
    rows = pd.DataFrame({"a": rng.uniform(1, 9, N), "b": rng.uniform(1, 5, N)})
    return rows.assign(y=20 + 2 * rows.a - rows.b + rng.normal(size=N))


def in_batches(X, y, **keywords):
    accumulator = riata.Accumulator()
    for begin, end in pairwise([0, 1, 25, N]):
        accumulator.add(X[begin:end], y if isinstance(y, str) else y[begin:end], **keywords)
    return accumulator.cross_validate(lambdas=0)


DOORS = {
    "memory": lambda X, y, **keywords: riata.cross_validate(X, y, lambdas=0, **keywords),
    "batches": in_batches,
    "digest": lambda X, y, **keywords: riata.digest(lambda: [(X, y)], **keywords).cross_validate(lambdas=0),
    "dask": lambda X, y, **keywords: riata.dask.cross_validate(
        dd.from_pandas(X, 3, sort=False), y, lambdas=0, client="sync", **keywords
    ),
}
doors = pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)

TARGETS = {
    "series": lambda frame: frame.y,
    "frame": lambda frame: frame[["y"]],
    "renamed": lambda frame: frame.y.rename("t"),
    "array": lambda frame: frame.y.to_numpy(),
    "column vector": lambda frame: frame[["y"]].to_numpy(),
    "list": lambda frame: frame.y.tolist(),
    "float32": lambda frame: frame.y.to_numpy(np.float32),
    "nullable": lambda frame: frame.y.astype("Float64"),
    "polars": lambda frame: pl.from_pandas(frame)["y"],
    "arrow": lambda frame: pa.table(frame)["y"],
}


@doors
@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_the_target_is_never_its_own_predictor(frame, door, target):
    frame.loc[7, "y"] = np.nan
    found, expected = door(frame, target(frame)), riata.cross_validate(frame, "y", lambdas=0)
    assert found.names == ["a", "b"]
    assert_allclose(found.coef, expected.coef, rtol=1e-5)


@doors
@pytest.mark.parametrize("derive", [np.log, lambda y: -y, lambda y: y > y.quantile(0.98), lambda y: y.clip(upper=28)])
def test_nor_is_the_column_that_it_was_computed_from(frame, door, derive):
    found = door(frame, derive(frame.y))
    assert found.names == ["a", "b"]
    assert [notice.code for notice in found.notices if notice.code != "other_family"] == ["target_column"]


@doors
def test_a_lagged_target_is_a_predictor_and_so_is_a_kept_one(frame, door):
    lagged = door(frame, frame.y.shift(-1))
    assert (lagged.names, [notice.code for notice in lagged.notices]) == (["a", "b", "y"], ["target_namesake"])
    assert door(frame, frame.y.to_numpy(), keep=["y"]).names == ["a", "b", "y"]


def test_a_column_that_is_the_target_in_one_batch_only_stays(frame):
    y = frame.y.to_numpy() + (np.arange(N) >= 25)
    assert_allclose(in_batches(frame, y).coef, riata.cross_validate(frame, y, lambdas=0).coef)
    assert in_batches(frame, y).names == ["a", "b", "y"]


@pytest.mark.parametrize("labels", [range(N), [f"r{row}" for row in range(N)], pd.date_range("2020", periods=N)])
@pytest.mark.parametrize("role", ["y", "sample_weight", "groups", "time"])
def test_a_series_goes_with_the_rows_by_its_index(frame, rng, labels, role):
    frame = frame.set_axis(labels)
    values = {"y": frame.pop("y"), role: pd.Series(rng.integers(1, 12, N), labels)}
    expected = riata.cross_validate(frame, **values, folds=3)
    shuffled = values | {role: values[role].sample(frac=1, random_state=0)}
    assert_array_equal(riata.cross_validate(frame, **shuffled, folds=3).curve.mse, expected.curve.mse)
    assert_array_equal(riata.diagnose(frame, **shuffled).std_errors, riata.diagnose(frame, **values).std_errors)
    model = riata.path(frame, values["y"], lambdas=0.1).model()
    assert riata.diagnose(frame, **shuffled, model=model).r2 == riata.diagnose(frame, **values, model=model).r2


def test_series_beside_an_array_follow_the_target(frame):
    X, weights = frame[["a", "b"]].to_numpy(), frame.a
    expected = riata.cross_validate(X, frame.y, sample_weight=weights, lambdas=0)
    assert_array_equal(riata.cross_validate(X, frame.y, sample_weight=weights[::-1], lambdas=0).coef, expected.coef)
    batch = riata.Accumulator().add(X, frame.y, sample_weight=weights[::-1])
    assert_allclose(batch.cross_validate(lambdas=0).coef, expected.coef)


def test_the_weights_of_new_rows_go_by_their_index(frame):
    model = riata.path(frame, "y", lambdas=0).model()
    found, expected = (model.predict(frame, interval="prediction", sample_weight=w) for w in (frame.a[::-1], frame.a))
    assert_array_equal(found.upper, expected.upper)


def test_an_index_made_anew_pairs_by_position_and_a_foreign_one_is_refused(frame):
    train, test = frame.sample(30, random_state=0), frame.sample(30, random_state=1)
    scaled = pd.DataFrame(train[["a", "b"]].to_numpy())
    expected = riata.cross_validate(train, "y", lambdas=0).coef
    assert_array_equal(riata.cross_validate(scaled, train.y, lambdas=0).coef, expected)
    with pytest.raises(ValueError, match="has other labels"):
        riata.path(train[["a", "b"]], test.y)
    twice = pd.concat([frame, frame])
    with pytest.raises(ValueError, match="repeats its labels"):
        riata.path(twice[["a", "b"]], twice.y.sort_values())
    with pytest.warns(riata.Notice, match="paired by index"):
        riata.path(frame[["a", "b"]], frame.y.sort_values())


def test_estimators_pair_by_position(frame):
    X, y = frame[["a", "b"]], frame.y.sort_values()
    assert_array_equal(riata.Ridge().fit(X, y).coef_, riata.Ridge().fit(X, y.to_numpy()).coef_)


@pytest.fixture
def joined(rng):
    def join(**how):
        parts = dd.from_pandas(left, 4), dd.from_pandas(right, 4, sort=False)
        return parts[0].merge(parts[1], on="k", **how)

    left = pd.DataFrame({"k": range(400), "a": rng.normal(size=400)})
    right = left.assign(y=3 * left.a, w=1 + left.k % 3)[["k", "y", "w"]].sample(frac=1, random_state=0)
    return join


@pytest.mark.parametrize("how", [{}, {"shuffle_method": "disk"}])
def test_a_dask_frame_and_its_own_columns_stay_paired_after_a_merge(joined, how):
    rows = joined(**how)
    for X, y, slope in (rows[["a"]], rows.y, 3), (rows[["a", "y"]], 2 * rows.y, 6), (rows[["a"]], rows[["y"]], 3):
        assert_allclose(riata.dask.path(X, y, sample_weight=rows.w, lambdas=0).model().coef, [slope])


def test_what_a_shuffle_leaves_unpaired_is_refused(joined):
    rows = joined()
    for X, y in (rows[["a"]], rows.y.compute()), (rows[["a"]], np.zeros(400)), (rows[["a"]].values, joined().k.values):
        with pytest.raises(ValueError, match="make it a column of X"):
            riata.dask.path(X, y, lambdas=0)
    with pytest.raises(TypeError, match=r"riata\.dask"):
        riata.path(rows[["a"]], rows.y)


def test_a_dask_frame_is_paired_by_index(frame):
    expected = riata.cross_validate(frame, "y", lambdas=0).coef
    frame = frame.sample(frac=1, random_state=0)
    X = dd.from_pandas(frame[["a", "b"]], 3)
    for y in frame.y, dd.from_pandas(frame.y, 3), dd.from_pandas(frame.y, 2), dd.from_pandas(frame.y, 2, sort=False):
        assert_allclose(riata.dask.path(X, y, lambdas=0).model().coef, expected)
    with pytest.raises(ValueError, match="sorted the rows"):
        riata.dask.path(X, frame.y.to_numpy())
    array = da.from_array(frame[["a", "b"]].to_numpy(), chunks=(25, 2))
    assert_allclose(riata.dask.path(array, frame.y, lambdas=0).model().coef, expected)


def test_dask_files_of_other_lengths_are_paired_by_position(frame, tmp_path):
    frame[["a", "b"]].to_csv(tmp_path / "x.csv", index=False)
    frame[["y"]].to_csv(tmp_path / "y.csv", index=False)
    X, y = (dd.read_csv(tmp_path / name, blocksize=500) for name in ("x.csv", "y.csv"))
    assert_allclose(riata.dask.path(X, y, lambdas=0).model().coef, riata.path(frame, "y", lambdas=0).model().coef)


def test_the_index_that_dask_stores_is_no_predictor(frame, tmp_path):
    dd.from_pandas(frame.set_axis(np.arange(N) // 2), 1).to_parquet(tmp_path / "rows")
    stored = pl.read_parquet(tmp_path / "rows" / "*.parquet")
    assert "__null_dask_index__" in stored.columns
    assert riata.path(stored, "y").names == ["a", "b"]


GROUP = np.arange(N) // 3
LABELS = {
    "int64": 1_500_000_000_000_000_001 + GROUP,
    "uint64": np.uint64(2**64 - 100) + GROUP.astype(np.uint64),
    "huge": [10**30 + int(group) for group in GROUP],
    "text": [f"g{group}" for group in GROUP],
    "uuid": [uuid.UUID(int=int(group)) for group in GROUP],
    "mixed": [int(group) if group % 2 else f"g{group}" for group in GROUP],
    "nullable": pd.Series(1_500_000_000_000_000_001 + GROUP, dtype="Int64"),
    "categorical": pd.Categorical(GROUP),
}


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_labels_of_groups_stay_apart(frame, labels):
    expected = riata.diagnose(frame, "y", groups=GROUP).std_errors
    X = frame[["a", "b"]].to_numpy()
    assert_allclose(riata.diagnose(frame, "y", groups=labels).std_errors, expected)
    assert_allclose(riata.diagnose(X, frame.y, groups=labels).std_errors, expected)
    in_memory = riata.cross_validate(X, frame.y, groups=labels)
    assert_allclose(riata.Accumulator().add(X, frame.y, groups=labels).cross_validate().curve.mse, in_memory.curve.mse)


MONTH = np.random.default_rng(0).permutation(np.arange(N) // 5)
TIMES = {
    "numerals": [str(month + 1) for month in MONTH],
    "iso": [f"2023-{month + 1:02}-15" for month in MONTH],
    "american": [f"{month + 1}/15/2023" for month in MONTH],
    "weeks": [f"week {month + 1}" for month in MONTH],
    "quarters": [f"Q{month % 4 + 1} {2020 + month // 4}" for month in MONTH],
    "ordered": pd.Categorical.from_codes(MONTH, list("zyxwvutsrqpo"), ordered=True),
    "dates": [dt.date(2023, month + 1, 1) for month in MONTH],
    "datetime64": MONTH.astype("datetime64[M]"),
    "periods": pd.period_range("2020-01", periods=12, freq="M")[MONTH],
    "nanoseconds": 1_700_000_000_000_000_001 + MONTH,
}


@pytest.mark.parametrize("time", TIMES.values(), ids=TIMES)
def test_folds_in_time_never_train_on_the_future(frame, time):
    expected = riata.cross_validate(frame, "y", time=MONTH, folds=3)
    assert all(MONTH[train].max() < MONTH[test].min() for train, test in expected.splits)
    for X, y, role in (frame, "y", time), (frame.assign(t=time), "y", "t"), (frame[["a", "b"]].values, frame.y, time):
        assert_allclose(riata.cross_validate(X, y, time=role, folds=3).curve.mse, expected.curve.mse)


@pytest.mark.parametrize("names", [["spring", "summer", "autumn", "winter"], ["t-3", "t-2", "t-1", "t-0"]])
def test_labels_of_unknown_order_are_no_time(frame, names):
    with pytest.raises(ValueError, match="place in time is unknown"):
        riata.cross_validate(frame, "y", time=np.repeat(names, 15), folds=2)


def test_frames_without_an_arrow_stream_are_matched_by_name(frame, monkeypatch):
    """As those of pandas before 2.2 are."""
    expected = riata.cross_validate(frame, "y")
    predicted = expected.predict(frame)
    monkeypatch.delattr(pd.DataFrame, "__arrow_c_stream__")
    assert riata.cross_validate(frame, "y").names == ["a", "b"]
    assert_array_equal(expected.predict(frame[["b", "a"]]), predicted)


def test_lazy_frames(frame):
    lazy, expected = pl.from_pandas(frame).lazy(), riata.cross_validate(frame, "y")
    for found in riata.cross_validate(lazy, "y"), riata.Accumulator().add(lazy, "y").cross_validate():
        assert_allclose(found.coef, expected.coef)
    assert_array_equal(riata.cross_validate(lazy, lazy.select("y")).coef, expected.coef)
    for new in lazy.select("b", "a"), dd.from_pandas(frame[["b", "a"]], 2):
        assert_array_equal(expected.predict(new), expected.predict(frame))
    assert len(riata.diagnose(lazy, "y").residuals) == N
    for kind in riata.LassoCV, riata.RidgeCV:
        X = lazy.drop("y")
        assert_allclose(
            kind(cv=3).fit(X, frame.y).predict(X), kind(cv=3).fit(X.collect(), frame.y).predict(X.collect())
        )


@pytest.mark.parametrize("kind", [riata.LinearRegression, riata.Ridge, riata.LassoCV, riata.RidgeCV, riata.Lars])
@pytest.mark.parametrize("fill", [0, np.nan, 1])
def test_frames_of_sparse_columns(frame, kind, fill):
    dense = (frame[["a", "b"]] // 2).astype(float)
    sparse = dense.astype(pd.SparseDtype(float, fill))
    with warnings.catch_warnings(action="error"):
        fitted = kind().fit(sparse, frame.y)
    assert list(fitted.feature_names_in_) == ["a", "b"]
    assert_allclose(fitted.predict(sparse), kind().fit(dense, frame.y).predict(dense), rtol=1e-6)
    assert_allclose(riata.cross_validate(sparse, frame.y).coef, riata.cross_validate(dense, frame.y).coef)
