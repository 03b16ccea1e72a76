"""A large table as the iterative solvers read it: centred, and with a last column of ones.

Their time goes into reading it, so it is held in single precision, or as a sparse matrix where it can be.
"""

import threading
import weakref
from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import csr_array

from reportgen.arrays import Floats

SPARSE_BELOW = 0.1  # Budget: the share of cells off their column's usual value, below which sparse products are faster.
SAMPLED_ROWS = 31  # Budget: from which the usual values are found.

_last = threading.local()


class Compact(ABC):
    length: int
    centre: Floats
    squares: Floats  # The sum of squares in each column.

    @abstractmethod
    def scores(self, weights: Floats) -> Floats:
        """weights @ table.T"""

    @abstractmethod
    def sums(self, by_row: Floats) -> Floats:
        """by_row @ table"""

    @property
    def total_variance(self) -> float:
        return float(self.squares[:-1].sum()) / self.length


class _Dense(Compact):
    def __init__(self, features: Floats) -> None:
        self.length, self.centre = len(features), features.mean(axis=0)
        self.rows = np.empty((len(features), features.shape[1] + 1), dtype=np.float32)
        np.subtract(features, self.centre, out=self.rows[:, :-1], casting="same_kind")
        self.rows[:, -1] = 1
        self.squares = np.einsum("ij,ij->j", self.rows, self.rows).astype(float)

    def scores(self, weights: Floats) -> Floats:
        return np.asarray(weights.astype(np.float32).dot(self.rows.T))

    def sums(self, by_row: Floats) -> Floats:
        return np.asarray(by_row.astype(np.float32, copy=False).dot(self.rows))


class _Sparse(Compact):
    """Scaled fingerprints and one-hot columns have no zeros left, but most of their cells still share one value."""

    def __init__(self, features: Floats, usual: Floats) -> None:
        self.length, width = features.shape
        rows, columns = np.divmod(np.flatnonzero(features != usual), width)
        values, starts = features[rows, columns] - usual[columns], np.searchsorted(rows, np.arange(self.length + 1))
        self.by_row = csr_array((values, columns, starts), shape=(self.length, width + 1))
        self.by_column = self.by_row.T.tocsr()
        means = np.bincount(columns, values, width) / self.length
        self.centre, self.offsets = usual + means, np.append(-means, 1)
        self.squares = np.append(np.bincount(columns, values**2, width) - self.length * means**2, self.length)

    def scores(self, weights: Floats) -> Floats:
        return np.ascontiguousarray((self.by_row @ weights.T + weights @ self.offsets).T)

    def sums(self, by_row: Floats) -> Floats:
        return np.asarray(by_row.sum(axis=1, keepdims=True) * self.offsets + (self.by_column @ by_row.T).T)


def compact(features: Floats) -> Compact:
    """The last is kept while its table lives, as a fold's permutations and penalties follow one another."""
    if getattr(_last, "table", lambda: None)() is not features:
        sample = features[:: max(1, len(features) // SAMPLED_ROWS)]
        usual = np.sort(sample, axis=0)[len(sample) // 2]
        is_sparse = np.count_nonzero(sample != usual) < SPARSE_BELOW * sample.size
        kept = _last.kept = [_Sparse(features, usual) if is_sparse else _Dense(features)]
        _last.table = weakref.ref(features, lambda _: kept.clear())
    found: Compact = _last.kept[0]
    return found
