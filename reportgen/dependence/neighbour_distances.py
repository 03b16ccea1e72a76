"""Bounded samples of rows, and how the distances to each row's neighbours are spaced.

Where rows are drawn independently from a smooth density, j times the log of the ratio of a row's distances to its
neighbours j + 1 and j is exponential, with one mean for every j. The farther neighbours give that mean. A copy makes
one such spacing far too large; looser replicates make the first few too large on average.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Integers, Random
from reportgen.dependence.distances import filled, some_of, squared_distances

FEWEST_MEASUREMENTS = 4  # Simulation: in fewer finely measured columns, rows come close by chance.
FEWEST_VALUES = 20  # Simulation: distinct values of a finely measured column.
MOST_COLUMNS = 400  # Budget.
COLUMNS_TRIED = 1_000  # Budget.
SAMPLE_ROWS = 2_000  # Budget.
MOST_COPYS = 30  # Simulation: a larger cluster is a kind of row, and not a set of copies.
ROWS_PER_COPY = 20  # Simulation: so is one that holds more than one in so many rows.
CLASS_ROWS_PER_COPY = 5  # Simulation: or more than one in so many of a class.
OUTER_NEIGHBOURS = 20  # Simulation: the farther neighbours, which give the mean spacing.
SPIKE = 0.05  # Judgement: one value in this share of a column may stand for missing.


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """A sample of rows among which all distances are taken."""

    rows: Integers
    points: Floats
    rounding: float  # The squared distance that rounding alone can hide.
    most_copies: int  # The most copies that a row is taken to have.

    @cached_property
    def by_chance(self) -> "Neighbourhoods":
        """With each column shuffled. Columns that have two humps, or many zeros, make clumps by themselves.

        So do rows that lack the same panel of tests, so the cells that hold a column's commonest value stay put.
        """
        points, random = self.points.copy(), np.random.default_rng(0)
        for column in points.T:
            values, counts = np.unique(column, return_counts=True)
            moves = (column != values[counts.argmax()]) | (counts.max() < SPIKE * len(column))
            column[moves] = random.permutation(column[moves])
        return replace(self, points=points)

    @cached_property
    def distances(self) -> Floats:
        return squared_distances(self.points)

    @cached_property
    def nearest(self) -> Floats:
        last = self.most_copies + OUTER_NEIGHBOURS
        return np.sort(np.partition(self.distances, last, axis=1)[:, : last + 1])

    @cached_property
    def jumps(self) -> Floats:
        return np.diff(np.log(np.maximum(self.nearest, 0) + self.rounding), axis=1) / 2

    @cached_property
    def spacings(self) -> Floats:
        return self.jumps * np.arange(1, self.jumps.shape[1] + 1)


def measurements(numeric: Floats, rows: Integers) -> Integers:
    """The columns in which near copies can be sought; none if they or the rows are too few."""
    columns = some_of(numeric.shape[1], COLUMNS_TRIED)
    values = np.sort(numeric[np.ix_(rows[some_of(len(rows), SAMPLE_ROWS)], columns)], axis=0)
    columns = columns[np.count_nonzero(np.diff(values, axis=0) > 0, axis=0) >= FEWEST_VALUES]
    are_enough = len(columns) >= FEWEST_MEASUREMENTS and len(rows) >= 2 * ROWS_PER_COPY
    return np.asarray(columns[some_of(len(columns), MOST_COLUMNS if are_enough else 0)])


def samples_of(
    numeric: Floats, columns: Integers, classes: Integers, random: Random, rows: Integers
) -> Iterator[Neighbourhoods]:
    """Halve the rows at the median of a random column, again and again. Near copies seldom part."""
    if len(rows) > SAMPLE_ROWS:
        halves = np.array_split(np.argpartition(numeric[rows, random.choice(columns)], len(rows) // 2), 2)
        for half in random.permutation(2):
            yield from samples_of(numeric, columns, classes, random, rows[halves[half]])
        return
    points, rounding = _scaled(numeric[np.ix_(rows, columns)])
    is_measured = np.count_nonzero(points, axis=1) >= FEWEST_MEASUREMENTS
    rows, points = rows[is_measured], points[is_measured]
    if len(rows) >= 2 * ROWS_PER_COPY:
        class_rows = int(np.median(np.bincount(classes[rows])[classes[rows]]))
        most_copies = min(MOST_COPYS, len(rows) // ROWS_PER_COPY - 1, max(1, class_rows // CLASS_ROWS_PER_COPY))
        yield Neighbourhoods(rows, points, rounding, most_copies)


def _scaled(values: Floats) -> tuple[Floats, float]:
    """Points that outliers do not distort, and the squared distance that rounding alone can hide."""
    centred = filled(values)
    low, high = np.quantile(centred, [0.1, 0.9], axis=0)
    spread = np.where(high > low, high - low, np.ptp(centred, axis=0))
    points = np.arcsinh(centred / np.where(spread > 0, spread, 1))
    steps = np.diff(np.sort(points, axis=0), axis=0)
    finest = np.min(steps, axis=0, where=steps > 0, initial=1.0)
    return points, float(np.square(finest).sum() / 6) + 1e-12
