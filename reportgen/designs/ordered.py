"""Designs for rows that come in an order: blocks of the file, and training on the past. Each runs once."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from reportgen.arrays import Integers, Labels
from reportgen.dependence.links import first_alike
from reportgen.designs.design import Design, Fold, Splits
from reportgen.results.phrases import counted
from reportgen.results.result import DesignKind

JACKKNIFE_BLOCKS = 10
LEAD_IN, SHORTEST_LEAD_IN, LONGEST_LEAD_IN = 1 / 3, 1 / 6, 2 / 3
"""The share of the rows that come first, and so are only ever trained on."""
PAST_KEPT = 1 / 3
"""A fold must keep this much of its past once the rows of its test units are taken out."""


def cut(periods: Integers, count: int) -> Integers:
    """Up to that many runs of whole periods, about equal in size and numbered in order."""
    _, period, sizes = np.unique(periods, return_inverse=True, return_counts=True)
    runs = (np.cumsum(sizes) - sizes / 2) * count // len(periods)
    return np.unique(runs, return_inverse=True)[1][period]


@dataclass(frozen=True, eq=False, kw_only=True)
class Ordered(Design):
    KIND: ClassVar[DesignKind]
    periods: Integers
    """When each row of the dataset comes. Rows of one period are never split into earlier and later."""

    @classmethod
    def of(cls, design: Design, periods: Integers, **more: Integers) -> Self:
        given: dict[str, Any] = {field.name: getattr(design, field.name) for field in fields(Design)}
        given.update(kind=cls.KIND, repeats=1, periods=periods, **more)
        return cls(**given)

    @cached_property
    def when(self) -> Integers:
        """The period of each row in play. Rows that a sampler adds to the dataset go with its last one."""
        return self.periods.take(self.rows, mode="clip")

    @property
    def fold_count(self) -> int:
        return len(self._folds)

    def partition(self, repeat: int = 0) -> list[Fold]:
        return self._folds

    def inner_partition(self) -> list[Fold]:
        is_sound = all(self._hold_every_class(fold.train) for fold in self._folds)
        return self._folds if self._folds and is_sound else self.unordered().inner_partition()

    def unordered(self) -> Design:
        return self.regrouped(self.unit, self.units)

    @cached_property
    def _folds(self) -> list[Fold]:
        """The most folds that each test every class, or failing that the best that can be done."""
        folds: list[Fold] = []
        if self.when.min() < self.when.max():
            for candidate in self._candidates():
                folds = folds or candidate
                if candidate and all(self._hold_every_class(fold.test) for fold in candidate):
                    return candidate
        return folds or self.unordered().inner_partition()

    def _candidates(self) -> Iterator[list[Fold]]:
        raise NotImplementedError

    def _hold_every_class(self, rows: Integers) -> bool:
        return bool(np.count_nonzero(np.bincount(self.classes[rows])) == np.count_nonzero(self.units_per_class))

    def _mixed(self, sets: Integers, order: Integers, random: np.random.Generator) -> Integers:
        """Each set turned like a wheel: a shuffle would break up the runs of the label, which chance can follow."""
        owner = sets[order] - sets.min()
        sizes = np.bincount(owner)
        starts = (np.cumsum(sizes) - sizes)[owner]
        turns = random.integers(0, np.maximum(1, sizes))[owner]
        return np.asarray(order[starts + (np.arange(len(order)) - starts + turns) % sizes[owner]])

    @property
    def permutation_name(self) -> str:
        return "each a circular shift within the folds" + (f" by whole {self.unit}s" if self.unit != "row" else "")

    @property
    def _kept_whole(self) -> str:
        return f", with each {self.unit} kept on one side" if self.unit != "row" else ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Blocked(Ordered):
    """A period is a stretch of the file, and each fold tests a block of adjacent stretches."""

    KIND = "blocked"
    runs: Integers
    """For each row of the dataset, its run of adjacent rows that look like replicates."""

    @property
    def scheme(self) -> str:
        return f"{self.fold_count}-fold cross-validation, on blocks of consecutive rows{self._kept_whole}"

    @property
    def unseen(self) -> str:
        return "unseen blocks of rows"

    @property
    def leave_one_out_name(self) -> str:
        return "leave-one-block-out"

    @property
    def informative_share(self) -> float:
        """Rows count once for each run of like rows, or of one class."""
        changes = (np.diff(self._first_of_run) != 0) | (np.diff(self.classes[self.rows]) != 0)
        return float(np.append(True, changes).mean())

    def leave_one_out(self) -> Splits:
        return [self._folds_of(np.unique(self.when, return_inverse=True)[1]) if np.ptp(self.when) else self._folds]

    def jackknife_blocks(self, scored: Integers) -> Integers:
        blocks = np.zeros(len(self.units), dtype=np.intp)
        blocks[scored] = np.unique(self.periods[scored], return_inverse=True)[1]
        return blocks

    def less_data(self, units: int, random: np.random.Generator) -> Self:
        """A shorter run of rows. Thinning them would lose little, as their neighbours say the same."""
        firsts = np.unique(self.members, return_index=True)[1]
        after_start = (firsts - random.integers(len(self.rows))) % len(self.rows)
        return self._leading(np.lexsort((after_start, self.strata)), units, per_class=2)

    def halves(self, number: int) -> tuple[Self, Self]:
        periods, period = np.unique(self.when, return_inverse=True)
        if len(periods) < 2:
            return super().halves(number)
        chosen = (period + number) % len(periods) < len(periods) / 2
        return replace(self, rows=self.rows[chosen]), replace(self, rows=self.rows[~chosen])

    def permutations(self, labels: Labels) -> Iterator[Labels]:
        """A run of replicates that has one label keeps to one. A bare shift would mix it, and make luck look rare."""
        run, own = self._first_of_run, labels[self.rows]
        has_one_label = np.bincount(run, own != own[run])[run] == 0
        for shifted in super().permutations(labels):
            kept = shifted.copy()
            kept[self.rows[has_one_label]] = shifted[self.rows[run[has_one_label]]]
            loses_a_class = self.classes.any() and len(np.unique(kept[self.rows])) < len(np.unique(own))
            yield shifted if loses_a_class else kept

    @cached_property
    def _first_of_run(self) -> Integers:
        return first_alike(self.runs[self.rows] * (self.when.max() + 1) + self.when)

    def _candidates(self) -> Iterator[list[Fold]]:
        return (self._folds_of(cut(self.when, count)) for count in range(self.folds, 1, -1))


class Temporal(Ordered):
    """Each unit is tested in one period at most, by a model of the other units' earlier rows."""

    KIND = "temporal"

    @property
    def scheme(self) -> str:
        how = f"{counted(self.fold_count, 'fold')} in time, each predicted from earlier rows only"
        return f"forward validation with {how}{self._kept_whole}"

    @property
    def unseen(self) -> str:
        return "later rows" + (f" of unseen {self.unit}s" if self.unit != "row" else "")

    @property
    def leave_one_out_name(self) -> str:
        return "one-step-ahead"

    @property
    def later_periods(self) -> int:
        return len(np.unique(self.when[self.when >= self._start]))

    @property
    def informative_share(self) -> float:
        return float(np.mean(self.when >= self._start))

    def leave_one_out(self) -> Splits:
        """Each unit's tested rows, predicted from all that came before them."""
        tested = np.concatenate([fold.test for fold in self._folds])
        places = np.searchsorted(self.rows, np.sort(tested))
        folds = [self._fold_of(places[self.members[places] == unit]) for unit in np.unique(self.members[places])]
        return [[fold for fold in folds if len(fold.train)] or self._folds]

    def jackknife_blocks(self, scored: Integers) -> Integers:
        """Runs of whole units, because what is close in time errs alike."""
        scored = scored[np.argsort(self.periods[scored], kind="stable")]
        _, firsts, unit = np.unique(self.units[scored], return_index=True, return_inverse=True)
        blocks = np.zeros(len(self.units), dtype=np.intp)
        blocks[scored] = cut(firsts[unit], JACKKNIFE_BLOCKS)
        return blocks

    @property
    def _moments(self) -> Integers:
        return self.when

    @cached_property
    def _start(self) -> int:
        """The first period tested. It moves so that each class has two rows before it, and if possible two after."""
        classes = self.classes[self.rows[np.argsort(self.when, kind="stable")]]
        places = [np.flatnonzero(classes == label) for label in np.unique(classes)]
        learned, lost = max(own[:2][-1] for own in places) + 1, min(own[-2:][0] for own in places)
        fewest, usual, most = (share * len(classes) for share in (SHORTEST_LEAD_IN, LEAD_IN, LONGEST_LEAD_IN))
        needed = np.clip(min(learned, lost), fewest, most)
        wanted = max(needed, min(usual, lost))
        periods, sizes = np.unique(self.when, return_counts=True)
        before = np.cumsum(sizes) - sizes
        return int(periods[np.where(before >= min(needed, before[-1]), np.abs(before - wanted), np.inf).argmin()])

    def _candidates(self) -> Iterator[list[Fold]]:
        """A random one of each unit's later rows decides when it is tested.

        Where every unit spans a few periods, a whole period leaves no other units to train on, and so is shared out.
        """
        later = self.random("periods").permutation(np.flatnonzero(self.when >= self._start))
        anchors = later[np.sort(np.unique(self.members[later], return_index=True)[1])]
        anchors = anchors[np.argsort(self.when[anchors], kind="stable")]
        for order, fewest in ((self.when[anchors], 1), (np.arange(len(anchors)), 2)):
            for count in range(self.folds, fewest - 1, -1):
                runs = cut(order, count)
                folds = [self._fold_of(anchors[runs == run]) for run in range(runs.max() + 1)]
                pasts = [np.sum(self.when < self.periods.take(fold.test, mode="clip").min()) for fold in folds]
                if all(len(fold.train) >= PAST_KEPT * past for fold, past in zip(folds, pasts, strict=True)):
                    yield folds

    def _fold_of(self, places: Integers) -> Fold:
        """Tests the units of some rows in play, over the periods that those rows span."""
        is_tested = np.isin(self.members, self.members[places])
        is_past = self.when < self.when[places].min()
        is_test = is_tested & ~is_past & (self.when <= self.when[places].max())
        return Fold(self.rows[is_past & ~is_tested], self.rows[is_test], self)
