"""How closely columns go with the outcome, in the sample itself and without fitting a model."""

import numpy as np

from reportgen.arrays import Floats, Integers, one_hot


def indicators(codes: Integers) -> Floats:
    """A column for each code that occurs."""
    distinct, places = np.unique(codes, return_inverse=True)
    return one_hot(places, len(distinct))


def centred(values: Floats) -> Floats:
    """Each column less its mean, with zero for a missing cell."""
    is_present = ~np.isnan(values)
    filled = np.where(is_present, values, 0.0)
    return np.where(is_present, filled - filled.sum(axis=0) / np.maximum(is_present.sum(axis=0), 1), 0.0)


def basis(columns: Floats) -> Floats:
    """Orthonormal columns that span the same space."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-8 * max(1.0, lengths[0])])


def explained_linearly(values: Floats, outcome: Floats) -> Floats:
    """The share of each centred column's variance that lies along the outcome."""
    total = np.einsum("ij,ij->j", values, values)
    return np.asarray(np.square(basis(outcome).T @ values).sum(axis=0) / np.where(total > 0, total, np.inf))


def explained_by_levels(codes: Integers, outcome: Floats) -> float:
    """The share of the outcome's variance that lies between levels, beyond what so many levels explain by chance."""
    sizes = np.bincount(codes)
    levels, total = np.count_nonzero(sizes), np.square(outcome).sum()
    if levels == len(codes) or not total:
        return 0.0
    between = sum(np.sum(np.bincount(codes, column) ** 2 / np.maximum(sizes, 1)) for column in outcome.T)
    return float(max(0.0, 1 - (1 - between / total) * (len(codes) - 1) / (len(codes) - levels)))


def cross_table(codes: Integers, classes: Integers) -> Integers:
    """Counts by level and class."""
    width = classes.max() + 1
    return np.bincount(codes * width + classes, minlength=(codes.max() + 1) * width).reshape(-1, width)


def units_per_level(codes: Integers, units: Integers) -> Integers:
    """How many independent units have a row in each level."""
    count = int(units.max()) + 1
    return np.bincount(np.unique(codes.astype(np.int64) * count + units) // count)
