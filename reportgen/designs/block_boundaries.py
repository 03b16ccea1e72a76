"""Where to cut a file whose neighbouring rows depend on each other."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.distances import ranks, some_of
from reportgen.dependence.links import first_alike, firsts_of

FEWEST_STRETCHES = 10
SCARCE = 0.25
"""Stretches are cut within each class if a block would otherwise hold less than this much of its due of one."""
SORTED_TARGET_PARTS = 3
LEEWAY, MOST_LEEWAY = 0.5, 100
"""How far a cut may move to fall between two runs, as a share of a stretch, and in rows."""
LONG_STEP = 0.6
"""A run ends where the next row is this far off, in squared distance as a share of that between strangers."""
ROWS_AT_ONCE, MOST_COLUMNS = 2_000, 300


def runs_of_replicates(dataset: Dataset, classes: Integers) -> Integers:
    """The run of like rows that each row is in, numbered in order."""
    count = len(classes)
    parts = (np.arange(start, min(start + ROWS_AT_ONCE + 1, count)) for start in range(0, count - 1, ROWS_AT_ONCE))
    ends = [_steps(dataset, classes, rows) > LONG_STEP for rows in parts]
    return np.append(0, np.cumsum(np.concatenate(ends)))


def _steps(dataset: Dataset, classes: Integers, rows: Integers) -> Floats:
    """Within classes, or the rows of a well separated class would all seem close."""
    points = ranks(dataset.matrix[np.ix_(rows, some_of(dataset.matrix.shape[1], MOST_COLUMNS))])
    points -= pd.DataFrame(points).groupby(classes[rows]).transform("mean").to_numpy()
    return np.asarray(np.square(np.diff(points, axis=0)).sum(axis=1) / (2 * points.var(axis=0).sum() or 1))


def stretches(dataset: Dataset, classes: Integers, units: Integers, runs: Integers, folds: int) -> Integers:
    """The stretch of the file that each row is in, numbered in order. A unit goes with its first row."""
    rows = firsts_of(units)
    count = folds * -(-FEWEST_STRETCHES // folds)
    strata = _strata(dataset, classes, rows, folds)
    stretch = np.zeros(len(units), dtype=np.intp)
    for stratum in np.unique(strata):
        own = rows[strata == stratum]
        cuts = np.round(np.arange(1, count) * len(own) / count)
        if len(ends := 1 + np.flatnonzero(np.diff(runs[own]))):
            ends = np.r_[0, ends, len(own)]
            nearest = ends[np.abs(ends - cuts[:, None]).argmin(axis=1)]
            cuts = np.where(np.abs(nearest - cuts) <= min(LEEWAY * len(rows) / count, MOST_LEEWAY), nearest, cuts)
        stretch[own] = np.searchsorted(np.sort(cuts), np.arange(len(own)), side="right")
    return stretch[first_alike(units)]


def _strata(dataset: Dataset, classes: Integers, rows: Integers, folds: int) -> Integers:
    """What to cut within: nothing, unless blocks would then be tested on outcomes that training lacks."""
    place = np.arange(len(rows))
    if not dataset.target.classes:
        steps = np.diff(dataset.target.values[rows])
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        return place * SORTED_TARGET_PARTS // len(rows) if is_sorted else np.zeros_like(place)
    held = pd.crosstab(place * folds // len(rows), classes[rows]).to_numpy()
    return classes[rows] if (held < SCARCE * held.mean(axis=0)).any() else np.zeros_like(place)
