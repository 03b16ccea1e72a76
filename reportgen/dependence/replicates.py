"""Finding replicates that nothing names: many small sets of rows, each a little more alike than strangers are."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats
from reportgen.dependence.distances import ranks
from reportgen.dependence.links import NO_LINKS, Links, first_alike, links_within
from reportgen.dependence.neighbour_distances import ROWS_PER_MATE, Leaf

MOST_FACTORS, ROWS_PER_FACTOR = 20, 20
CROWDED, CROWDED_BY_LUCK, CROWDED_BY_RANK = 1.1, 3.0, 0.01
"""The mean spacing that shows replicates, plus so much over the root of the rows, plus so much for each rank: a curved
density also crowds, but mostly at the later ranks."""
CAPPED = 6.0
"""The most that one row adds to a mean spacing."""
HEAP, HEAPED = 2, 0.15
"""Clusters this many times the size of the crowding must hold less than this share of the clustered rows."""
WITHIN = 0.94
"""Replicates are clustered up to this share of the usual distance to the first row beyond them."""


def replicates_if_evident(leaf: Leaf) -> Links:
    evened = _evened(leaf)
    if not (_is_crowded(evened) and _is_crowded(evened, by_chance=_crowding(_evened(leaf.by_chance)))):
        return NO_LINKS
    links = _clustered(evened)
    # A density that is merely uneven also crowds, but clusters into a few heaps and many single rows.
    sizes = 1 + np.unique(links[1], return_counts=True)[1]
    heaped = sizes[sizes > HEAP * (_beyond(evened) + 1)].sum()
    return links if len(sizes) >= ROWS_PER_MATE and heaped < HEAPED * sizes.sum() else NO_LINKS


def replicates(leaf: Leaf) -> Links:
    return _clustered(_evened(leaf))


def _clustered(leaf: Leaf) -> Links:
    """By average linkage, which does not chain overlapping clumps into one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    reach = WITHIN * np.sqrt(np.maximum(0, np.median(leaf.nearest[:, _beyond(leaf)])))
    return leaf.rows[links_within(first_alike(fcluster(linkage(leaf.points, "average"), reach, "distance")))]


def _evened(leaf: Leaf) -> Leaf:
    """Rows as directions, in a space without long tails or leading factors: either would drown a faint likeness."""
    points = ndtri(ranks(leaf.points) - 0.5 / len(leaf.rows))
    points -= points.mean(axis=0)
    factors = min(MOST_FACTORS, points.shape[1] // 2, len(points) // ROWS_PER_FACTOR)
    variances, axes = (part[..., -factors - 1 :] for part in np.linalg.eigh(points.T @ points))
    points -= points @ axes * (1 - np.sqrt(np.maximum(variances[0], 0) / np.maximum(variances, 1e-12))) @ axes.T
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    rounding = leaf.rounding / (leaf.points.var(axis=0).sum() or 1)
    return replace(leaf, points=points / np.where(lengths > 0, lengths, 1), rounding=rounding)


def _crowding(leaf: Leaf) -> Floats:
    """The mean spacing at each of the first ranks, over that of the outer ones."""
    usual = leaf.spacings[:, leaf.mates :].mean() or 1.0
    return np.asarray(np.minimum(leaf.spacings[:, : leaf.mates] / usual, CAPPED).mean(axis=0))


def _is_crowded(leaf: Leaf, by_chance: Floats | float = 1) -> bool:
    limits = CROWDED + CROWDED_BY_LUCK / np.sqrt(len(leaf.rows)) + CROWDED_BY_RANK * np.arange(leaf.mates)
    return bool((_crowding(leaf) > limits * np.maximum(1, by_chance)).any())


def _beyond(leaf: Leaf) -> int:
    """The place of the first neighbour that is seldom a replicate."""
    crowding = _crowding(leaf)
    return 1 + int(np.flatnonzero(crowding >= min(CROWDED, crowding.max())).max())
