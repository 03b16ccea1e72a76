"""Finding rows that are nearly the same: jittered copies, and then looser replicates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Integers
from reportgen.dependence.links import FEWEST_LINKS_SHARE, NO_LINKS, Links, first_alike, firsts_of, joined, links_within
from reportgen.dependence.neighbour_distances import Neighbourhoods
from reportgen.dependence.replicates import replicates, replicates_if_evident

ROUNDS = 4  # Budget.
SURPRISE = 12.0  # Simulation: after a row's copies comes a spacing of this many means.
JUMP = 1.4  # Simulation: and a distance this many times as great.
TIGHT_JUMP = 4.0  # Judgement: from this jump on they are called near copies, and below it replicates.
TIMES_CHANCE = 3  # Simulation: how many times more copies there must be than in a shuffled table.
FEWEST_REPLICATED = 0.25  # Judgement: the share of rows that must have a loose replicate.
FEWEST_SETS = 5  # Simulation: one or two tight clusters may be a rare kind of row, or the sample's edge.


@dataclass(frozen=True, eq=False)
class NearCopies:
    links: Links
    are_tight: bool  # Whether they are plainly copies, and not looser replicates.


NONE_NEAR = NearCopies(NO_LINKS, are_tight=True)


def find_near_copies(
    samples: Callable[[Integers], Iterator[Neighbourhoods]], original: Integers, units: Integers, order: Integers
) -> NearCopies:
    """`original` is each row's first exact repeat, and `order` that in which rows are sampled.

    One sample tells whether there are any, and only then is the whole table searched. Each round goes on with one row
    of each set, and so finds what the cuts between samples have parted.
    """
    links, are_tight = NO_LINKS, True
    for _ in range(ROUNDS):
        others = samples(firsts_of(joined(original, links), order))
        if not (first := next(others, None)) or not (_copies(first).size if links.size else _has_copies(first, units)):
            break
        are_tight = are_tight if links.size else 2 * _copies(first, TIGHT_JUMP).size > _copies(first).size
        links = np.hstack([links, _copies(first), *map(_copies, others)])
    units = joined(units, links_within(original))
    loose = links
    for _ in range(ROUNDS):
        others = samples(firsts_of(joined(units, loose), order))
        if not (first := next(others, None)) or not (found := replicates_if_evident(first)).size:
            break
        loose = np.hstack([loose, found, *map(replicates, others)])
    # Replicates are part of a study's design. A few loose pairs are people who resemble each other.
    if len(np.unique(loose[:, links.shape[1] :])) < FEWEST_REPLICATED * (joined(units, links).max() + 1):
        return NearCopies(links, are_tight)
    return NearCopies(loose, are_tight=False)


def _copies(sample: Neighbourhoods, jump: float = JUMP) -> Links:
    """Each row is linked to the neighbours that come before a jump in its distances."""
    usual = sample.spacings[:, sample.most_copies :].mean(axis=1, keepdims=True)
    is_jump = (sample.spacings > SURPRISE * np.maximum(usual, np.median(usual))) & (sample.jumps > np.log(jump))
    radius = np.where(is_jump, sample.nearest[:, :-1], -np.inf)[:, : sample.most_copies].max(axis=1, keepdims=True)
    # An outlier sees a jump behind a small cluster that does not see the outlier.
    own, other = np.nonzero(sample.distances <= radius)
    pairs = np.array([own, other])[:, sample.distances[other, own] <= radius[other, 0]]
    places = np.arange(len(sample.rows))
    return sample.rows[links_within(first_alike(joined(places, pairs)))]


def _has_copies(sample: Neighbourhoods, units: Integers) -> bool:
    """Whether enough of them cross the units."""
    links = _copies(sample)
    later, first = links[:, units[links[0]] != units[links[1]]]
    are_many = len(later) >= FEWEST_LINKS_SHARE * len(sample.rows) and len(np.unique(first)) >= FEWEST_SETS
    return are_many and links.size > TIMES_CHANCE * _copies(sample.by_chance).size
