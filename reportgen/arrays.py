"""The NumPy types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Random: TypeAlias = np.random.Generator
Labels: TypeAlias = NDArray[Any]  # Class codes from 0, or the values of a regression target.


def one_hot(codes: Integers, levels: int) -> Floats:
    """An indicator column for each level. A code of -1 belongs to none of them."""
    return np.asarray(codes[:, None] == np.arange(levels), dtype=float)
