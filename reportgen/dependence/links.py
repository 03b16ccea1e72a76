"""Links between rows, and the units that they join."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from reportgen.arrays import Integers, Labels

Links: TypeAlias = Integers  # Two rows of row numbers: each column is a pair that belongs together.
NO_LINKS: Links = np.empty((2, 0), dtype=np.intp)

FEWEST_LINKS = 3  # Judgement: fewer links cannot move a score.
FEWEST_LINKS_SHARE = 0.01  # Judgement: nor can a smaller share of every class.
GIANT = 0.5  # Judgement: a unit with more of a class would leave too little of it to train or to test on.


def codes_of(values: pd.Series) -> Integers:
    """A code for each value. Rows with no value are not taken to share one."""
    codes = pd.factorize(values)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def first_alike(values: Labels) -> Integers:
    """For each row, the first with the same value."""
    codes = pd.factorize(values)[0]
    first = np.empty(codes.max() + 1, dtype=np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first[codes]


def firsts_of(units: Integers, order: Integers | None = None) -> Integers:
    """The first row of each unit, in this order of the rows or else the file's."""
    if order is not None:
        return order[firsts_of(units[order])]
    return np.flatnonzero(first_alike(units) == np.arange(len(units)))


def first_ranks(units: Integers, ranks: Integers) -> Integers:
    """For each row, the lowest rank in its unit: a code that does not depend on which unit the file lists first."""
    lowest = np.full(units.max() + 1, ranks.max())
    np.minimum.at(lowest, units, ranks)
    return lowest[units]


def nests(inner: Integers, outer: Integers) -> bool:
    """Whether each inner code lies within a single outer one."""
    return len(pd.unique(inner * (outer.max() + 1) + outer)) == int(inner.max()) + 1


def links_within(first: Integers) -> Links:
    later = np.flatnonzero(first != np.arange(len(first)))
    return np.array([later, first[later]])


def matter(links: Links, classes: Integers, units: Integers) -> bool:
    """Whether enough of the links cross the units to be worth joining."""
    crossing = np.bincount(classes[links[0, units[links[0]] != units[links[1]]]], minlength=classes.max() + 1)
    return bool(crossing.sum() >= FEWEST_LINKS and (crossing >= FEWEST_LINKS_SHARE * np.bincount(classes)).any())


def joined(units: Integers, links: Links) -> Integers:
    """The connected components, numbered from 0."""
    count = units.max() + 1
    graph = coo_array((np.ones(links.shape[1], dtype=bool), tuple(units[links])), (count, count))
    components: Integers = connected_components(graph, directed=False)[1]
    return components[units]


def joined_short_of_giants(units: Integers, links: Links, classes: Integers) -> tuple[Integers, int]:
    """The components, with each giant left in the units that it was made of; and the number of rows so left."""
    components = joined(units, links)
    count = components.max() + 1
    _, cell, sizes = np.unique(classes.astype(np.int64) * count + components, return_inverse=True, return_counts=True)
    is_giant = np.zeros(count, dtype=bool)
    is_giant[components[sizes[cell] > GIANT * np.bincount(classes)[classes]]] = True
    is_new = np.bincount(components)[components] > np.bincount(units)[units]
    is_loose = is_giant[components] & is_new
    return pd.factorize(np.where(is_loose, count + units, components))[0], int(is_loose.sum())
