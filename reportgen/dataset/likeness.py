"""Whether rows that share a value are more alike than rows with neighbouring values.

A measurement such as age makes rows alike too, but almost as much so at the next value. A subject's number does not.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers
from reportgen.io.cells import as_text

MOST_VALUES = 200  # Budget.
MOST_ROWS_PER_VALUE = 30  # Budget.
MOST_COLUMNS = 100  # Budget.
CLEARLY = 0.17  # Simulation: the gap in correlation was over 0.2 for subjects, and under 0.14 for measurements.
SURELY = 4.0  # Simulation: in standard errors; high, because many columns are tried.
LIKELY = 2.5  # Judgement: in standard errors; enough where the table’s layout is evidence too.
CONSTANT = 0.9  # Judgement: a column is constant within groups if they explain this share of its variance.
SELDOM = 0.1  # Judgement: an occasion recurs within a subject less than this share of what chance gives.
FEWEST_EXPECTED = 8  # Judgement: fewer recurrences could all be absent by chance.


@dataclass(frozen=True)
class Likeness:
    gap: float  # The correlation between rows that share a value, less that between rows with neighbouring values.
    z: float

    @property
    def is_clear(self) -> bool:
        return self.gap >= CLEARLY and self.z >= SURELY

    @property
    def is_likely(self) -> bool:
        return self.gap >= CLEARLY and self.z >= LIKELY

    def strength(self) -> tuple[bool, float]:
        return self.is_likely, self.gap


def ordered_codes(column: pd.Series) -> Integers:
    """A code for each value, in the values' order, with P2 before P10. A missing value has -1."""
    if pd.api.types.is_numeric_dtype(column):
        return pd.factorize(column, sort=True)[0]
    codes, values = pd.factorize(as_text(column))
    order = sorted(range(len(values)), key=[(len(value), value) for value in values.tolist()].__getitem__)
    return np.append(np.argsort(order), -1)[codes].astype(np.intp)


def explained(values: Floats, codes: Integers) -> Floats:
    """The share of each column's variance that lies between groups, beyond chance: the intraclass correlation."""
    within = np.square(_centred(values, codes)).sum(axis=0) / max(1, len(codes) - len(np.unique(codes)))
    total = values.var(axis=0, ddof=1)
    return np.asarray(np.where(total > 0, 1 - within / np.maximum(total, 1e-12), 0))


def keeps_outcome(outcome: Floats, codes: Integers) -> bool:
    """Whether rows that share a code share their outcome too, which is given as columns."""
    return bool(np.average(explained(outcome, codes), weights=outcome.var(axis=0) + 1e-12) >= CONSTANT)


@dataclass(frozen=True, eq=False)
class Groups:
    """A bounded sample of the rows that share a value, and of those with the values next to it."""

    codes: Integers
    ranks: Floats  # Of the other columns.
    outcome: Floats
    classes: Integers

    @classmethod
    def of(cls, codes: Integers, others: pd.DataFrame, outcome: Floats, classes: Integers) -> Self:
        rows = _sampled(codes)
        columns = np.linspace(0, others.shape[1] - 1, min(others.shape[1], MOST_COLUMNS)).astype(np.intp)
        part = others.iloc[:, columns].iloc[rows]
        coded = np.column_stack([codes[rows], *(ordered_codes(column) for _, column in part.items())])
        # Copies of a row agree in every column, and so would make subjects of any of them.
        kept = np.sort(np.unique(np.column_stack([coded, outcome[rows]]), axis=0, return_index=True)[1])
        rows, coded = rows[kept], coded[kept, 1:]
        return cls(codes[rows], _ranks(np.where(coded < 0, np.nan, coded)), _ranks(outcome[rows]), classes[rows])

    @cached_property
    def likeness(self) -> Likeness:
        """Within each class, and without the most alike column, which may only be a coarser form of the values."""
        gaps, variances = self._gaps(_centred(self.ranks, self.classes))
        rest = np.argsort(gaps.sum(axis=0))[:-1]
        return _pooled(gaps[:, rest], variances[rest])

    @cached_property
    def likeness_in_panel(self) -> Likeness:
        """Where each value occurs once on each occasion: in features and outcome, with the occasion allowed for."""
        expected = np.array([self._missed_recurrences(column) for column in self.ranks.T])
        if not (expected >= FEWEST_EXPECTED).any():
            return Likeness(0, 0)
        occasions = np.unique(self.ranks[:, expected.argmax()], return_inverse=True)[1]
        gaps, variances = self._gaps(_centred(np.hstack([self.ranks[:, expected == 0], self.outcome]), occasions))
        # The outcome is often all that a panel measures, and the other columns only lay out its design.
        last = slice(-self.outcome.shape[1], None)
        return max(_pooled(gaps, variances), _pooled(gaps[:, last], variances[last]), key=Likeness.strength)

    @property
    def likeness_in_outcome(self) -> Likeness:
        return _pooled(*self._gaps(self.outcome))

    @property
    def keeps_outcome(self) -> bool:
        return keeps_outcome(self.outcome, self.codes)

    @property
    def traits(self) -> int:
        """How many other columns never change within a group, as sex does not."""
        return int(np.count_nonzero(np.isclose(explained(self.ranks, self.codes), 1)))

    def _missed_recurrences(self, column: Floats) -> float:
        """How many pairs of a group's rows chance would give one value in this column, if next to none have."""
        values = np.unique(column, return_inverse=True)[1]
        expected = _pairs(self.codes) * _pairs(values) / max(1, _pairs(np.zeros_like(values)))
        is_missed = _pairs(self.codes * len(values) + values) <= SELDOM * expected and expected >= FEWEST_EXPECTED
        return expected if is_missed else 0

    def _gaps(self, points: Floats) -> tuple[Floats, Floats]:
        """For each group and column, the semivariance with the groups next to it, less that within it."""
        if not len(points):
            return points, points.sum(axis=0)
        grouped = pd.DataFrame(points).groupby(self.codes)
        means, spreads, sizes = grouped.mean().to_numpy(), grouped.var(ddof=0).to_numpy(), grouped.size().to_numpy()
        is_next = np.diff(np.unique(self.codes)) == 1
        between = (spreads[1:] + spreads[:-1] + np.square(np.diff(means, axis=0))) / 2 * is_next[:, None]
        between, sides = np.pad(between, [(1, 1), (0, 0)]), np.pad(is_next, 1).astype(int)
        between, sides = between[1:] + between[:-1], sides[1:] + sides[:-1]
        kept = (sizes > 1) & (sides > 0)
        within = spreads[kept] * (sizes[kept] / (sizes[kept] - 1))[:, None]
        return between[kept] / sides[kept, None] - within, points.var(axis=0)


def _sampled(codes: Integers) -> Integers:
    sizes = np.bincount(codes[codes >= 0])
    shared = np.flatnonzero(sizes > 1)
    chosen = shared[np.linspace(0, len(shared) - 1, min(len(shared), MOST_VALUES)).astype(np.intp)]
    rows = np.flatnonzero(np.isin(codes, chosen[:, None] + [-1, 0, 1]) & (codes >= 0))
    # A small table is taken whole, so that the order of its rows cannot matter.
    limit = max(MOST_ROWS_PER_VALUE, MOST_VALUES * MOST_ROWS_PER_VALUE // max(1, len(chosen)))
    is_small = len(rows) <= MOST_VALUES * MOST_ROWS_PER_VALUE
    return rows if is_small else rows[np.random.default_rng(0).random(len(rows)) < limit / sizes[codes[rows]]]


def _ranks(values: Floats) -> Floats:
    return pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()


def _centred(values: Floats, codes: Integers) -> Floats:
    _, groups, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, groups, values)
    return np.asarray(values - (sums / sizes[:, None])[groups])


def _pairs(codes: Integers) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int((sizes * (sizes - 1)).sum()) // 2


def _pooled(gaps: Floats, variances: Floats) -> Likeness:
    if len(gaps) < 2 or variances.sum() < 1e-9:
        return Likeness(0, 0)
    each = gaps.sum(axis=1) / variances.sum()
    return Likeness(float(each.mean()), float(each.mean() * np.sqrt(len(each)) / (each.std(ddof=1) + 1e-9)))
