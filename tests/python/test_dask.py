"""A real cluster of worker processes, on loopback, against the fit on one machine."""

import os
import signal
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import riata
import riata.dask
import scipy.sparse as sp
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**settings, scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False}) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def assert_same(found, expected):
    assert found.names == expected.names
    assert found.lambda_ == pytest.approx(expected.lambda_, rel=1e-9)
    assert_allclose([found.intercept, *found.coef], [expected.intercept, *expected.coef], rtol=1e-9, atol=1e-11)
    assert_allclose(found.curve.fold_mse, expected.curve.fold_mse, rtol=1e-9)


def test_an_array_in_uneven_and_empty_blocks(client, regression, rng):
    X, y = regression
    weights = rng.integers(3, size=80)
    blocks = da.from_array(X, chunks=((3, 0, 50, *[3] * 9), 4))
    found = riata.dask.cross_validate(blocks, da.from_array(y, chunks=7), sample_weight=weights, l1_ratio=[0, 0.5, 1])
    assert_same(found, riata.cross_validate(X, y, sample_weight=weights, l1_ratio=[0, 0.5, 1]))


def test_another_family_by_rounds(client, regression):
    X, y = regression
    given = {"family": "binomial", "groups": np.arange(80) % 7, "folds": 2, "lambdas": [0.1, 0.03], "tol": 1e-9}
    found = riata.dask.cross_validate(da.from_array(X, chunks=((30, 0, 50), 6)), y > 3, **given)
    assert_allclose(found.curve.fold_deviance, riata.cross_validate(X, y > 3, **given).curve.fold_deviance, rtol=1e-6)


def shops(rng, rows):
    frame = pd.DataFrame({"size": rng.normal(size=rows), "town": np.sort(rng.choice(list("abcde"), rows))})
    frame["y"] = frame["size"] + (frame["town"] == "e") + rng.normal(size=rows)
    frame.loc[rows // 2 :: 3, "size"] = np.nan
    frame.loc[5::40, "y"] = np.nan
    return frame.assign(name=[f"n{row}" for row in range(rows)], chain=rng.choice(list("klmnopqrstuvw"), rows))


def test_a_frame_whose_partitions_have_different_levels(client, rng):
    frame = shops(rng, 400)
    parts = dd.concat([dd.from_pandas(frame[begin:end], 1) for begin, end in pairwise([0, 3, 150, 150, 330, 400])])
    assert_same(riata.dask.cross_validate(parts, "y"), riata.cross_validate(frame, "y"))
    found = riata.dask.cross_validate(parts.drop(columns="y"), parts["y"], groups="chain", lambdas=0)
    assert_same(found, riata.cross_validate(frame, "y", groups="chain", lambdas=0))


def test_ill_conditioned_least_squares_takes_more_rounds(client):
    X = np.arange(100.0, 400)[:, None] ** np.arange(1, 6)
    found = riata.dask.path(da.from_array(X, chunks=(70, 5)), 1 + X.sum(axis=1), lambdas=0)
    assert_allclose(found.model().coef, 1, rtol=1e-9)


def test_too_wide_for_a_gram_matrix(client, rng):
    X = rng.normal(size=(90, 3000))
    y = X[:, :5].sum(axis=1) + rng.normal(size=90)
    rounds = []

    def counting(graph, keys, **others):
        rounds.append(keys)
        return client.get(graph, keys, **others)

    found = riata.dask.path(da.from_array(X, chunks=(40, -1)).persist(), y, client=counting)
    assert_allclose(found.coefs.toarray(), riata.path(X, y).coefs.toarray(), atol=1e-9)
    assert len(rounds) < 60


def test_wide_cross_validation_of_sparse_blocks_and_of_many_levels(rng):
    settings = {"folds": 3, "n_lambdas": 4, "lambda_min_ratio": 0.4}
    X = sp.random_array((200, 2000), density=0.1, rng=rng, format="csr")
    y = X[:, :10].sum(axis=1) + 0.1 * rng.normal(size=200)
    found = riata.dask.cross_validate(da.from_array(X, chunks=(120, -1), asarray=False), y, client="sync", **settings)
    assert_same(found, riata.cross_validate(X, y, **settings))
    frame = shops(rng, 5000).assign(street=rng.integers(2500, size=5000))
    found = riata.dask.cross_validate(dd.from_pandas(frame, 2), "y", categorical=["street"], client="sync", **settings)
    assert_same(found, riata.cross_validate(frame, "y", categorical=["street"], **settings))


def test_a_bad_cell_is_named(client, regression):
    X, y = regression
    X[45, 2] = np.nan
    with pytest.raises(ValueError, match=r"block 1 .* NaN at row 5, column 2"):
        riata.dask.path(da.from_array(X, chunks=(40, -1)), y)


def test_a_worker_is_killed_while_summing(client, regression, tmp_path):
    X, y = regression

    def load(begin):
        if begin == 40:
            with (tmp_path / "reads").open("a") as reads:
                reads.write("x")
            if (tmp_path / "reads").read_text() == "xx":  # The first read is the survey's.
                os.kill(os.getpid(), signal.SIGKILL)
        return X[begin : begin + 10]

    blocks = [da.from_delayed(dask.delayed(load)(begin), (10, 6), float) for begin in range(0, 80, 10)]
    assert_same(riata.dask.cross_validate(da.concatenate(blocks), y), riata.cross_validate(X, y))
    assert len((tmp_path / "reads").read_text()) >= 3
