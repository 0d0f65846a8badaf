import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def with_64_bit_indices(matrix):
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


STORAGES = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "csr": sp.csr_array,
    "csc": sp.csc_matrix,
    "csr-64": lambda X: with_64_bit_indices(sp.csr_array(X)),
}


@pytest.fixture(params=STORAGES)
def store(request):
    """Turns a dense array into the same matrix in each layout that is read in place."""
    return STORAGES[request.param]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def regression(rng):
    """80 rows of 6 correlated columns with their own units and offsets; the target depends on four."""
    X = rng.normal(size=(80, 6)) + 0.5 * rng.normal(size=(80, 1))
    y = 3 + X @ [2, -1, 0, 0.5, 0, 1] + 0.7 * rng.normal(size=80)
    return X * [1, 3, 0.5, 2, 1, 0.3] + [0, 5, -2, 1, 0, 4], y
