"""A large table as the iterative solvers read it. Their time goes into reading, which single precision halves."""

import threading
import weakref
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats

_last = threading.local()


class Compact(NamedTuple):
    rows: Floats  # Centred, in single precision, with a last column of ones.
    centre: Floats
    squares: Floats  # The sum of squares in each column of `rows`.

    @property
    def total_variance(self) -> float:
        return max(float(self.squares[:-1].sum()) / len(self.rows), 1e-12)


def compact(features: Floats) -> Compact:
    """The last is kept while its table lives, as a fold's permutations and penalties follow one another."""
    if getattr(_last, "table", lambda: None)() is not features:
        rows, centre = np.empty((len(features), features.shape[1] + 1), dtype=np.float32), features.mean(axis=0)
        np.subtract(features, centre, out=rows[:, :-1], casting="same_kind")
        rows[:, -1] = 1
        kept = _last.kept = [Compact(rows, centre, np.einsum("ij,ij->j", rows, rows).astype(float))]
        _last.table = weakref.ref(features, lambda _: kept.clear())
    found: Compact = _last.kept[0]
    return found
