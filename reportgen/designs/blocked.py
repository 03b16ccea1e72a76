"""Folds that are blocks of consecutive rows, for a file whose neighbouring rows depend on each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels, Random
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.distances import ranks, some_of
from reportgen.dependence.links import first_alike, firsts_of
from reportgen.designs.design import Design, Fold
from reportgen.designs.ordered import IN_ORDER, Ordered, cut, described, hold_every_class
from reportgen.designs.splitter import Description
from reportgen.scoring import Metric

FEWEST_STRETCHES = 10  # Judgement: enough for a jackknife.
LEEWAY = 0.5  # Judgement: how far a cut may move to fall between two runs, as a share of a stretch.
MOST_LEEWAY = 100  # Judgement: the same in rows.
LONG_STEP = 0.6  # Simulation: a run ends at this share of the squared distance between unrelated rows.
ROWS_AT_ONCE = 2_000  # Budget.
MOST_COLUMNS = 300  # Budget.


@dataclass(frozen=True, eq=False)
class Blocked(Ordered):
    """A period is a stretch of the file, and each fold tests a block of adjacent stretches."""

    runs: Integers  # For each row of the dataset, its run of adjacent rows that look like replicates.

    def describe(self, design: Design) -> Description:
        scheme = f"{design.fold_count}-fold cross-validation, on blocks of consecutive rows"
        return described("blocked", design.unit, scheme, "unseen blocks of rows", "leave-one-block-out")

    def leave_one_out(self, design: Design) -> list[Fold]:
        return design.leave_groups_out(self.when(design)) if np.ptp(self.when(design)) else design.splits[0]

    def jackknife_blocks(self, design: Design, scored: Integers) -> Integers:
        blocks = np.zeros(len(design.units), dtype=np.intp)
        blocks[scored] = np.unique(self.periods[scored], return_inverse=True)[1]
        return blocks

    def variance_inflation(self, metric: Metric) -> float:
        return IN_ORDER

    def informative_share(self, design: Design) -> float:
        """Rows count once for each run of like rows, or of one class."""
        changes = (np.diff(self._first_of_run(design)) != 0) | (np.diff(design.classes[design.rows]) != 0)
        return float(np.append(True, changes).mean())

    def arrival_order(self, design: Design, random: Random) -> Integers:
        """Consecutive rows from a random start. Thinning them would lose little, as their neighbours say the same."""
        firsts = np.unique(design.members, return_index=True)[1]
        return np.lexsort(((firsts - random.integers(len(design.rows))) % len(design.rows), design.strata))

    def first_half(self, design: Design, number: int) -> Labels:
        periods, period = np.unique(self.when(design), return_inverse=True)
        if len(periods) < 2:
            return super().first_half(design, number)
        return (period + number) % len(periods) < len(periods) / 2

    def permuted(self, design: Design, labels: Labels, order: Integers) -> Labels:
        """A run of replicates that has one label keeps to one. Mixing it would narrow the null distribution."""
        run, own = self._first_of_run(design), labels[design.rows]
        kept = np.where(np.bincount(run, own != own[run])[run] == 0, order[run], order)
        return super().permuted(design, labels, kept if hold_every_class(design, design.rows[kept]) else order)

    def applied_to(self, design: Design, dataset: Dataset) -> Design:
        return in_blocks(design, dataset)

    def independent_parts(self, units: Integers, training_rows: int) -> Integers:
        sizes = training_rows, len(units) - training_rows
        training, held = (np.arange(size) * FEWEST_STRETCHES // size for size in sizes)
        return np.append(training, FEWEST_STRETCHES + held)

    def interleaving(self, both: Dataset, training_rows: int, are_in_one_file: bool) -> tuple[float, str]:
        training, held = np.split(both.positions, [training_rows])
        share = float((np.isin(held - 1, training) | np.isin(held + 1, training)).mean()) if are_in_one_file else 0.0
        return share, "adjoin a training row, and neighbouring rows depend on each other"

    def _first_of_run(self, design: Design) -> Integers:
        return first_alike(self.runs[design.rows] * (self.periods.max() + 1) + self.when(design))

    def _candidates(self, design: Design) -> Iterator[list[Fold]]:
        return (design.leave_groups_out(cut(self.when(design), count)) for count in range(design.folds, 1, -1))


def in_blocks(design: Design, dataset: Dataset) -> Design:
    runs = runs_of_replicates(dataset, design.classes)
    return Blocked(stretches(dataset, design.units, runs, design.folds), runs).of(design)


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


def stretches(dataset: Dataset, units: Integers, runs: Integers, folds: int) -> Integers:
    """The stretch of the file that each row is in, numbered in order. A unit goes with its first row."""
    rows = firsts_of(units)
    count = folds * -(-FEWEST_STRETCHES // folds)
    strata = dataset.target.block_strata(rows, folds)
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
