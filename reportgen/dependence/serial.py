"""Finding out whether rows that are close in the file depend on each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Integers, Labels, Random
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.distances import ranks, some_of, squared_distances
from reportgen.dependence.links import firsts_of

SHORTEST_REACH = 3  # Simulation: rows are close within so many lines.
REACH = 0.01  # Simulation: or within this share of a long file.
EXCESS = 0.20  # Simulation: how far the share of rows with a close nearest neighbour must exceed chance.
SIGNIFICANCE = 0.01  # Simulation: the significance level.
SHUFFLES = 499  # Budget.
FEWEST_ROWS = 20  # Judgement: with fewer, most rows are close.
MOST_ROWS = 1_500  # Budget.
MOST_COLUMNS = 300  # Budget.
RUN = 10  # Judgement: a long file is sampled in runs of this many rows.
OUT_OF_ORDER = 0.05  # Judgement: a column sorts the file if a smaller share of its steps go the other way.
FEWEST_STEPS = 15  # Judgement: fewer steps can be in order by chance.
JITTER = 0.02  # Judgement: noise in ranks from 0 to 1, which breaks ties and hides what sorting left behind.


@dataclass(frozen=True)
class SerialDependence:
    share: float  # Of rows whose most similar row is close by in the file.
    chance: float
    p_value: float
    reach: int
    sorted_by: list[str]  # The columns whose order was allowed for.

    @property
    def are_dependent(self) -> bool:
        return self.p_value < SIGNIFICANCE and self.share - self.chance >= EXCESS


def serial_dependence(dataset: Dataset, classes: Integers, units: Integers, random: Random) -> SerialDependence | None:
    """On the first row of each unit, so that what the units explain is not found again. None if they are too few."""
    firsts = firsts_of(units)
    if len(firsts) < FEWEST_ROWS:
        return None
    lines = np.arange(len(firsts))
    if len(firsts) > MOST_ROWS:
        lines = (some_of(len(firsts) - RUN + 1, MOST_ROWS // RUN)[:, None] + np.arange(RUN)).ravel()
    rows = firsts[lines]
    keys = _sort_keys(dataset, rows)
    columns = np.flatnonzero(~pd.Index(dataset.origins).isin(list(keys)))
    points = ranks(dataset.matrix[np.ix_(rows, columns[some_of(len(columns), MOST_COLUMNS)])])
    if keys:
        trends = np.hstack([np.vander(key, 4) for key in ranks(np.column_stack(list(keys.values())[:3])).T])
        points -= trends @ np.linalg.lstsq(trends, points)[0]
    points = np.column_stack([points, np.zeros(len(rows))]) + random.normal(0, JITTER, (len(rows), points.shape[1] + 1))
    nearest = squared_distances(points.astype(np.float32)).argmin(axis=1)

    # Rows of one class or batch are alike, and often filed together, without depending on each other.
    kinds = dataset.batches.iloc[rows].reset_index(drop=True).set_axis(range(dataset.batches.shape[1]), axis=1)
    strata = kinds.assign(label=classes[rows]).groupby([*kinds.columns, "label"], dropna=False).ngroup().to_numpy()
    shuffled = np.empty((SHUFFLES, len(rows)), dtype=np.int32)
    for stratum in range(strata.max() + 1):
        members = np.flatnonzero(strata == stratum)
        shuffled[:, members] = random.permuted(np.tile(lines[members], (SHUFFLES, 1)), axis=1)
    reach = max(SHORTEST_REACH, round(REACH * len(firsts)))
    share = float(np.mean(np.abs(lines - lines[nearest]) <= reach))
    chance = np.mean(np.abs(shuffled - shuffled[:, nearest]) <= reach, axis=1)
    p_value = (1 + np.sum(chance >= share)) / (1 + SHUFFLES)
    return SerialDependence(share, float(chance.mean()), p_value, reach, list(keys))


def _sort_keys(dataset: Dataset, rows: Integers) -> dict[str, Labels]:
    """The columns that the rows are sorted by, the first key first, in either direction."""
    codes = [pd.factorize(dataset.features[name].iloc[rows])[0] for name in dataset.categorical]
    values = np.column_stack([dataset.target.values[rows], dataset.numeric[rows], *codes])
    names = [dataset.target.name, *dataset.origins[: dataset.numeric.shape[1]], *dataset.categorical]
    steps = np.diff(values, axis=0)
    keys = {}
    while len(steps) >= FEWEST_STEPS:
        up, down = np.count_nonzero(steps > 0, axis=0), np.count_nonzero(steps < 0, axis=0)
        candidates = np.flatnonzero(np.minimum(up, down) < OUT_OF_ORDER * (up + down))
        if not len(candidates):
            break
        key = candidates[(up + down)[candidates].argmin()]
        keys[names[key]] = values[:, key]
        steps = steps[steps[:, key] == 0]
    return keys
