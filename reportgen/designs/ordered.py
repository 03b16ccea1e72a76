"""What the splitters for rows in an order share. Each runs one round of folds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Integers, Random
from reportgen.designs.design import Design, Fold
from reportgen.designs.splitter import Description, Splitter
from reportgen.results import DesignKind

IN_ORDER = 1.5  # Simulation: adjacent blocks are not quite independent, and the past is a smaller training set.


def cut(periods: Integers, count: int) -> Integers:
    """Up to that many runs of whole periods, about equal in size and numbered in order."""
    _, period, sizes = np.unique(periods, return_inverse=True, return_counts=True)
    runs = (np.cumsum(sizes) - sizes / 2) * count // len(periods)
    return np.unique(runs, return_inverse=True)[1][period]


@dataclass(frozen=True, eq=False)
class Ordered(Splitter, ABC):
    periods: Integers  # When each row of the dataset comes. Rows of one period are never split into earlier and later.

    is_ordered = True

    def of(self, design: Design) -> Design:
        return replace(design, splitter=self, repeats=1)

    def when(self, design: Design) -> Integers:
        """The period of each row in play. Rows that a sampler adds to the dataset go with its last one."""
        return self.periods.take(design.rows, mode="clip")

    def fold_count(self, design: Design) -> int:
        return len(design.splits[0])

    def partition(self, design: Design, repeat: int) -> list[Fold]:
        """The most folds that each test every class, or failing that the best that can be done."""
        folds: list[Fold] = []
        for candidate in self._candidates(design) if np.ptp(self.when(design)) else []:
            folds = folds or candidate
            if candidate and all(hold_every_class(design, fold.test) for fold in candidate):
                return candidate
        return folds or Splitter().inner_partition(design.unordered())

    def inner_partition(self, design: Design) -> list[Fold]:
        folds = design.splits[0]
        is_sound = folds and all(hold_every_class(design, fold.train) for fold in folds)
        return folds if is_sound else Splitter().inner_partition(design.unordered())

    def permute_within(self, sets: Integers, order: Integers, random: Random) -> Integers:
        """A circular shift of each set. A shuffle would destroy the outcome's autocorrelation, which the null needs."""
        owner = sets[order] - sets.min()
        sizes = np.bincount(owner)
        starts = (np.cumsum(sizes) - sizes)[owner]
        shifts = random.integers(0, np.maximum(1, sizes))[owner]
        return np.asarray(order[starts + (np.arange(len(order)) - starts + shifts) % sizes[owner]])

    @abstractmethod
    def _candidates(self, design: Design) -> Iterator[list[Fold]]:
        """Ways to make folds, from the most to the fewest."""


def hold_every_class(design: Design, rows: Integers) -> bool:
    return bool(np.count_nonzero(np.bincount(design.classes[rows])) == np.count_nonzero(design.units_per_class))


def described(kind: DesignKind, unit: str, scheme: str, unseen: str, leave_one_out: str) -> Description:
    whole, by = ("", "") if unit == "row" else (f", with each {unit} kept on one side", f" by whole {unit}s")
    shift = f"each a circular shift{by}"
    return Description(kind, scheme + whole, unseen, leave_one_out, shift, "stretches of consecutive rows")
