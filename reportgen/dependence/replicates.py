"""Finding replicates that nothing names: many small sets of rows, each a little more alike than strangers are."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats
from reportgen.dependence.distances import ranks
from reportgen.dependence.links import NO_LINKS, Links, first_alike, links_within
from reportgen.dependence.neighbour_distances import ROWS_PER_COPY, Neighbourhoods

MOST_FACTORS = 20  # Simulation: principal components that are damped.
ROWS_PER_FACTOR = 20  # Simulation: and at most one for so many rows.
CROWDED = 1.1  # Simulation: the mean spacing that shows replicates.
CROWDED_BY_CHANCE = 3.0  # Simulation: plus this over the root of the number of rows.
CROWDED_BY_RANK = 0.01  # Simulation: plus this for each rank, as a curved density crowds the later ones.
CAPPED = 6.0  # Simulation: the most that one row adds to a mean spacing.
DENSE_REGION = 2  # Simulation: a cluster this many times the size of a set of replicates is a dense region.
IN_DENSE_REGIONS = 0.15  # Simulation: such regions must hold less than this share of the clustered rows.
WITHIN = 0.94  # Simulation: replicates lie within this share of the distance to the first row beyond them.


def replicates_if_evident(sample: Neighbourhoods) -> Links:
    whitened = _whitened(sample)
    if not (_is_crowded(whitened) and _is_crowded(whitened, by_chance=_crowding(_whitened(sample.by_chance)))):
        return NO_LINKS
    links = _clustered(whitened)
    # A density that is merely uneven also crowds, but clusters into a few dense regions and many single rows.
    sizes = 1 + np.unique(links[1], return_counts=True)[1]
    in_dense_regions = sizes[sizes > DENSE_REGION * (_beyond(whitened) + 1)].sum()
    return links if len(sizes) >= ROWS_PER_COPY and in_dense_regions < IN_DENSE_REGIONS * sizes.sum() else NO_LINKS


def replicates(sample: Neighbourhoods) -> Links:
    return _clustered(_whitened(sample))


def _clustered(sample: Neighbourhoods) -> Links:
    """By average linkage, which does not chain overlapping clumps into one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    reach = WITHIN * np.sqrt(np.maximum(0, np.median(sample.nearest[:, _beyond(sample)])))
    return sample.rows[links_within(first_alike(fcluster(linkage(sample.points, "average"), reach, "distance")))]


def _whitened(sample: Neighbourhoods) -> Neighbourhoods:
    """Rows as directions, in a space without long tails or leading factors: either would drown a faint likeness."""
    points = ndtri(ranks(sample.points) - 0.5 / len(sample.rows))
    points -= points.mean(axis=0)
    factors = min(MOST_FACTORS, points.shape[1] // 2, len(points) // ROWS_PER_FACTOR)
    variances, axes = (part[..., -factors - 1 :] for part in np.linalg.eigh(points.T @ points))
    points -= points @ axes * (1 - np.sqrt(np.maximum(variances[0], 0) / np.maximum(variances, 1e-12))) @ axes.T
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    rounding = sample.rounding / (sample.points.var(axis=0).sum() or 1)
    return replace(sample, points=points / np.where(lengths > 0, lengths, 1), rounding=rounding)


def _crowding(sample: Neighbourhoods) -> Floats:
    """The mean spacing at each of the first ranks, over that of the outer ones."""
    usual = sample.spacings[:, sample.most_copies :].mean() or 1.0
    return np.asarray(np.minimum(sample.spacings[:, : sample.most_copies] / usual, CAPPED).mean(axis=0))


def _is_crowded(sample: Neighbourhoods, by_chance: Floats | float = 1) -> bool:
    limits = CROWDED + CROWDED_BY_CHANCE / np.sqrt(len(sample.rows)) + CROWDED_BY_RANK * np.arange(sample.most_copies)
    return bool((_crowding(sample) > limits * np.maximum(1, by_chance)).any())


def _beyond(sample: Neighbourhoods) -> int:
    """The place of the first neighbour that is seldom a replicate."""
    crowding = _crowding(sample)
    return 1 + int(np.flatnonzero(crowding >= min(CROWDED, crowding.max())).max())
