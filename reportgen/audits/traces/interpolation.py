"""Rows that lie on the straight line between two others, as SMOTE and its relatives make them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from reportgen.arrays import Floats, Random

FEWEST_COLUMNS = 5  # Simulation: in fewer dimensions, rows fall on lines by chance.
MOST_COLUMNS = 50  # Budget.
FEWEST_ROWS = 12  # Judgement: in a class.
PROBED_ROWS = 300  # Budget.
NEIGHBOURS = 12  # Judgement: about twice the five among which SMOTE picks.
BENDS = (0.1, 1.0, 4.0, 8.0, 12.0, 24.0)  # Simulation: degrees of bend, from none to what coarse rounding leaves.
FEWEST_ON_LINES = 6  # Simulation: beyond the number of near misses.
SMALLEST_SHARE = 0.02  # Simulation: of a class's rows.
EXCESS = 5  # Simulation: rows on lines must be this many times those in a shuffled table or an untouched class.


class Lined(NamedTuple):
    share: float  # Of a class's rows, those on a line.
    by_chance: float
    is_singled_out: bool  # Whether another class is free of lines, as oversampling leaves the largest.


def lined_classes(classes: Sequence[Floats], random: Random) -> dict[int, Lined]:
    """The classes in which clearly more rows lie between two neighbours than the shape of the data explains."""
    clouds = {code: cloud for code, rows in enumerate(classes) if (cloud := _cloud(rows, random)) is not None}
    bends = {code: _bends(cloud) for code, cloud in clouds.items()}
    lined, others = {}, bends.values()
    for code, own in bends.items():
        # A smooth trajectory runs through every class, so without a class free of lines only exact ones count.
        apart = [b for b in BENDS if any(EXCESS * np.mean(other < 1.5 * b) < np.mean(own < b) for other in others)]
        sharp = [bend for bend in apart or BENDS[:1] if _stands_out(own, bend)]
        if not sharp:
            continue
        # Shuffled columns keep their tails and grids; shuffled principal components keep the columns' correlations.
        cloud = clouds[code]
        axes = np.linalg.svd(cloud / _spread(cloud), full_matrices=False)[2]
        rotated = random.permuted(cloud / _spread(cloud) @ axes.T, axis=0) @ axes * _spread(cloud)
        nulls = [_bends(random.permuted(cloud, axis=0)), _bends(rotated)]
        for bend in sharp:
            share, by_chance = float(np.mean(own < bend)), max(float(np.mean(null < bend)) for null in nulls)
            if share >= EXCESS * by_chance:
                lined[code] = Lined(share, by_chance, is_singled_out=bool(apart))
    return lined


def _cloud(values: Floats, random: Random) -> Floats | None:
    """The distinct complete rows, shuffled and centred, if there are enough."""
    values = values[~np.isnan(values).any(axis=1)]
    values = values[np.unique((values * random.normal(size=values.shape[1])).sum(axis=1), return_index=True)[1]]
    if len(values) < FEWEST_ROWS:
        return None
    varies = _spread(values) > 0
    return random.permutation(values - values.mean(axis=0))[:, varies] if varies.sum() >= FEWEST_COLUMNS else None


def _spread(values: Floats) -> Floats:
    return np.asarray(np.subtract(*np.quantile(values, [0.9, 0.1], axis=0)))


def _stands_out(bends: Floats, bend: float) -> bool:
    """Rows that fall on a line by chance are outnumbered by those that just miss it."""
    on_line = int(np.sum(bends < bend))
    near_misses = int(np.sum(bends < 2 * bend)) - on_line
    return on_line >= max(FEWEST_ON_LINES + near_misses, SMALLEST_SHARE * len(bends))


def _bends(values: Floats) -> Floats:
    """For each probed row, the least bend in degrees of a path from one of its neighbours, through it, to another."""
    scaled = values / _spread(values)
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, len(values)), algorithm="brute")
    # SMOTE joins rows that are neighbours in the units that it was given, which may or may not be the file's.
    nearest = [search.fit(space).kneighbors(space[:PROBED_ROWS], return_distance=False) for space in (values, scaled)]
    arms = scaled[np.hstack(nearest)] - scaled[:PROBED_ROWS, None]
    # Rows of a designed experiment differ in a column or two, and are in line by design.
    arms *= np.count_nonzero(arms, axis=2, keepdims=True) > values.shape[1] / 2
    lengths = np.linalg.norm(arms, axis=2, keepdims=True)
    arms /= np.where(lengths > 0, lengths, 1)
    cosines = (arms @ arms.transpose(0, 2, 1)).min(axis=(1, 2))
    return np.asarray(np.degrees(np.arccos(np.clip(-cosines, -1, 1))))
