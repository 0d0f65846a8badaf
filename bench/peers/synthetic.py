"""Seeded synthetic data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Random = np.random.Generator

EXPLAINED_SHARE = 0.75  # Of the target's variance.
WORDS_PER_DOCUMENT = 100


def chain(random: Random, rows: int, cols: int, correlation: float) -> Floats:
    """Columns j and k have the correlation `correlation` ** |j − k|, as in a spectrum."""
    X = np.empty((rows, cols), order="F")
    column = random.normal(size=rows)
    for j, mean in enumerate(random.normal(scale=0.3, size=cols)):
        column = correlation * column + random.normal(scale=np.sqrt(1 - correlation**2), size=rows)
        X[:, j] = column + mean
    return X


def pathways(random: Random, rows: int, cols: int, shared: float) -> Floats:
    """A few hidden variables drive about the share `shared` of every column, as in gene expression."""
    hidden = 6
    X = random.normal(size=(rows, hidden)) @ random.normal(scale=np.sqrt(shared / hidden), size=(hidden, cols))
    X += random.normal(loc=random.normal(scale=0.3, size=cols), scale=np.sqrt(1 - shared), size=X.shape)
    return X


def documents(random: Random, rows: int, cols: int) -> Any:
    """CSR rows of unit length: counts of words with Zipf's frequencies, weighted by their rarity."""
    head = 10  # The rank of the commonest word, as if stop words had been removed.
    ranks = head * (1 + cols / head) ** random.random(rows * WORDS_PER_DOCUMENT) - head
    words = np.minimum(ranks.astype(np.int32), cols - 1)
    starts = WORDS_PER_DOCUMENT * np.arange(rows + 1, dtype=np.int32)
    X = sparse.csr_matrix((np.ones(len(words)), words, starts), shape=(rows, cols))
    X.sum_duplicates()
    X.data *= np.log(np.e * rows / np.bincount(X.indices)[X.indices])
    X.data /= np.repeat(np.sqrt(np.add.reduceat(X.data**2, X.indptr[:-1])), np.diff(X.indptr))
    return X


def target(random: Random, X: Any) -> Floats:
    """A noisy sum of a few columns, with unit variance. In sparse data they are among the commoner ones."""
    cols = X.shape[1]
    candidates, most = (max(2, cols // 20), 500) if sparse.issparse(X) else (cols, 50)
    coef = np.zeros(cols)
    chosen = random.permutation(candidates)[: min(most, candidates // 2)]
    coef[chosen] = random.normal(size=len(chosen))
    signal = X @ coef
    noise = random.normal(scale=np.sqrt(1 - EXPLAINED_SHARE), size=len(signal))
    y: Floats = 2 + np.sqrt(EXPLAINED_SHARE) * signal / signal.std() + noise
    return y
