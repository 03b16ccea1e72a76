"""Rows as points, for the searches that ask which rows are alike."""

import numpy as np
from scipy.stats import rankdata

from reportgen.arrays import Floats, Integers


def some_of(count: int, most: int) -> Integers:
    """Evenly spaced places among `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def filled(values: Floats) -> Floats:
    """Each column less its median, with missing cells at the median."""
    middle = np.maximum(0, np.count_nonzero(~np.isnan(values), axis=0) - 1) // 2
    medians: Floats = np.sort(values, axis=0)[middle, np.arange(values.shape[1])]
    return np.nan_to_num(values - medians)


def ranks(values: Floats) -> Floats:
    """Each column from 0 to 1, where no outlier can outweigh the rest."""
    return np.asarray(rankdata(filled(values), axis=0) / len(values))


def squared_distances(points: Floats) -> Floats:
    """Between all the points of a bounded sample. No point is its own neighbour."""
    norms = np.square(points).sum(axis=1)
    distances: Floats = points @ (-2 * points.T)
    distances += norms
    distances += norms[:, None]
    np.fill_diagonal(distances, np.inf)
    return distances
