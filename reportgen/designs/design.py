"""Which rows stay together, and the folds and subsamples that respect it."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any, Self, TypeAlias
from zlib import crc32

import numpy as np

from reportgen.arrays import Floats, Integers, Labels, Random
from reportgen.dependence.links import first_ranks, firsts_of
from reportgen.dependence.units import Dependence, Grouping
from reportgen.designs.splitter import Description, Splitter
from reportgen.results import DesignKind
from reportgen.scoring import Metric
from reportgen.settings import Settings

FEWEST_UNITS_KEPT = 100  # Judgement: a subsample thins the rows of so many units sooner than keep fewer whole.
FEWEST_KEPT_PER_CLASS = 5  # Judgement: one for each fold.


@dataclass(frozen=True, eq=False)
class Fold:
    train: Integers
    test: Integers
    design: "Design"

    @cached_property
    def key(self) -> bytes:
        return b"".join(blake2b(rows.astype(np.int32).tobytes(), digest_size=12).digest() for rows in self.rows)

    @property
    def rows(self) -> tuple[Integers, Integers]:
        return self.train, self.test

    @cached_property
    def training(self) -> "Design":
        return replace(self.design, rows=self.train)

    def smaller(self, share: float, pool: "Design | None" = None) -> "Fold":
        """The fold with a share of its training units, or of a pool of them. Each share holds the smaller ones."""
        pool = pool or self.training
        random = pool.random("training", crc32(np.sort(self.design.ranks_of(self.test)).astype(np.int32).tobytes()))
        return replace(self, train=pool.less_data(max(4, round(share * pool.unit_count)), random).rows)

    def inner_folds(self) -> list[tuple[Integers, Integers]]:
        """Folds of the training rows, by position, for calibration and searches."""
        inner = self.design.splitter.inner_partition(self.training)
        return [(np.searchsorted(self.train, fold.train), np.searchsorted(self.train, fold.test)) for fold in inner]


Splits: TypeAlias = list[list[Fold]]  # The folds of each repeat.


def each_fold(splits: Splits, change: Callable[[Fold], Fold]) -> Splits:
    return [[change(fold) for fold in repeat] for repeat in splits]


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is a set of rows that never part: a subject's, or a single row where rows are independent."""

    unit: str  # What to call a unit.
    units: Integers  # The unit of each row of the dataset.
    classes: Integers  # The class of each row of the dataset; all zero for regression.
    rows: Integers  # The rows in play, in order: all of them, or a subsample.
    folds: int
    repeats: int
    seed: int
    splitter: Splitter = field(default_factory=Splitter)
    dependence: Dependence = field(default_factory=Dependence)
    """What was found to tie rows together, for the audits that price it."""
    is_held_out: bool = False  # Whether the rows are scored by a model that none of them trained.
    ranks: Integers | None = None  # The dataset's. Without them, random draws follow the order of its rows.

    def __getstate__(self) -> dict[str, Any]:
        """What a worker needs: not the cached folds, nor how the units were found."""
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"dependence": Dependence()}

    @classmethod
    def of(cls, grouping: Grouping, classes: Integers, settings: Settings, ranks: Integers | None = None) -> Self:
        rows = np.arange(len(classes), dtype=np.int32)
        folds, repeats, seed = settings.folds, settings.repeats, settings.seed
        return cls(grouping.unit, grouping.units, classes, rows, folds, repeats, seed, ranks=ranks)

    @property
    def description(self) -> Description:
        return self.splitter.describe(self)

    @property
    def kind(self) -> DesignKind:
        return self.description.kind

    @property
    def rows_are_independent(self) -> bool:
        return self.unit == "row" and not self.splitter.is_ordered

    @property
    def tests_every_row(self) -> bool:
        return self.splitter.tests_every_row

    def random(self, purpose: str, number: int = 0) -> Random:
        """A stream of its own for each purpose, so that no audit's numbers depend on which others ran."""
        return np.random.default_rng([self.seed, crc32(purpose.encode()), number])

    def ranks_of(self, rows: Integers) -> Integers:
        """What sorts rows before a random draw: their content, unless their order means something."""
        return rows if self.ranks is None or self.splitter.is_ordered else self.ranks[rows]

    def ranked(self, rows: Integers) -> Integers:
        return rows[np.argsort(self.ranks_of(rows))]

    @cached_property
    def order(self) -> Integers:
        """The places that sort the rows in play by rank."""
        return np.argsort(self.ranks_of(self.rows))

    def draws(self, random: Random) -> Floats:
        """A uniform number for each row in play."""
        draws = np.empty(len(self.rows))
        draws[self.order] = random.random(len(draws))
        return draws

    @cached_property
    def members(self) -> Integers:
        """The unit of each row in play, numbered from 0 by its lowest rank."""
        return np.unique(first_ranks(self.units[self.rows], self.ranks_of(self.rows)), return_inverse=True)[1]

    @property
    def one_row_each(self) -> Integers:
        """The first row of each unit, with both in the order of their ranks."""
        return firsts_of(self.units, self.rows[self.order])

    @cached_property
    def holds(self) -> Labels:
        """Whether each unit holds each class."""
        holds = np.zeros((self.members.max() + 1, self.classes.max() + 1), dtype=bool)
        holds[self.members, self.classes[self.rows]] = True
        return holds

    @property
    def unit_count(self) -> int:
        return len(self.holds)

    @cached_property
    def replication(self) -> float:
        """How many rows may repeat an average row: those of its unit, or any number if rows are in order."""
        return np.inf if self.splitter.is_ordered else float(np.bincount(self.members)[self.members].mean())

    @cached_property
    def units_per_class(self) -> Integers:
        return np.asarray(self.holds.sum(axis=0))

    @cached_property
    def strata(self) -> Integers:
        """The rarest class of each unit: the one that folds are most likely to lack."""
        return np.asarray(np.where(self.holds, self.units_per_class, np.inf).argmin(axis=1))

    @cached_property
    def cases_per_class(self) -> Integers:
        """Independent labels in each class: from its units, if a unit's rows all agree, to its rows, if by chance."""
        rows = np.bincount(self.classes[self.rows], minlength=self.holds.shape[1])
        sizes, pairs = np.bincount(self.members), self.members * len(rows) + self.classes[self.rows]
        in_unit = np.bincount(pairs, minlength=self.holds.size).reshape(self.holds.shape)
        within = (in_unit * (1 - in_unit / sizes[:, None])).sum(axis=0) / max(1, len(self.rows) - self.unit_count)
        overall = rows / len(self.rows) * (1 - rows / len(self.rows))
        likeness = np.clip(1 - within / np.maximum(overall, 1e-12), 0, 1)
        design_effect = 1 + (rows / np.maximum(self.units_per_class, 1) - 1) * likeness
        return np.asarray(np.round(rows / np.maximum(design_effect, 1)), dtype=np.intp)

    @property
    def effective_cases(self) -> Floats:
        """Those of them that are independent evidence for a score."""
        return self.cases_per_class * self.splitter.informative_share(self)

    @property
    def fold_count(self) -> int:
        return self.splitter.fold_count(self)

    @property
    def fits(self) -> int:
        return self.fold_count * self.repeats

    @cached_property
    def splits(self) -> Splits:
        return [self.partition(repeat) for repeat in range(self.repeats)]

    def partition(self, repeat: int = 0) -> list[Fold]:
        return self.splitter.partition(self, repeat)

    def holding_out(self, is_test: Labels, may_train: Labels | bool = True) -> Fold:
        """Tests some of the rows in play, and trains on those that may and that share no unit with them."""
        is_tested = np.zeros(self.unit_count, dtype=bool)
        is_tested[self.members[is_test]] = True
        return Fold(self.rows[~is_tested[self.members] & may_train], self.rows[is_test], self)

    def leave_groups_out(self, groups: Integers) -> list[Fold]:
        """A fold for each group. There is a code for each row in play."""
        return [self.holding_out(groups == group) for group in np.flatnonzero(np.bincount(groups))]

    def leave_one_out(self) -> Splits:
        return [self.splitter.leave_one_out(self)]

    def jackknife_blocks(self, scored: Integers) -> Integers:
        return self.splitter.jackknife_blocks(self, scored)

    def variance_inflation(self, metric: Metric) -> float:
        return self.splitter.variance_inflation(metric)

    def regrouped(self, unit: str, units: Integers) -> Self:
        """The same rows, split at random by other units."""
        return replace(self, unit=unit, units=units, splitter=Splitter())

    def unordered(self) -> Self:
        """The design of someone who keeps the units whole but ignores their order."""
        return self.regrouped(self.unit, self.units) if self.splitter.is_ordered else self

    def among(self, rows: Integers) -> Self:
        return replace(self, rows=rows)

    def held_out(self) -> Self:
        return replace(self, is_held_out=True)

    def against_the_rest(self, label: int) -> Self:
        return replace(self, classes=(self.classes == label).astype(np.intp))

    def subsample(self, units: int, random: Random, per_class: int = FEWEST_KEPT_PER_CLASS) -> Self:
        """About that many whole units, with the classes in proportion but none starved."""
        return self._leading(self.shuffled_by_class(random), units, per_class)

    def less_data(self, units: int, random: Random) -> Self:
        """What a smaller study would have collected."""
        return self._leading(self.splitter.arrival_order(self, random), units, per_class=2)

    def _leading(self, order: Integers, units: int, per_class: int) -> Self:
        """The first units of each class, from an order that is sorted by class."""
        if units >= self.unit_count:
            return self
        sizes = np.bincount(self.strata)
        place = np.empty(self.unit_count, dtype=np.intp)
        place[order] = np.arange(self.unit_count) - (np.cumsum(sizes) - sizes)[self.strata[order]]
        quota = np.maximum(np.round(sizes * units / self.unit_count), per_class)
        return self.among(self.rows[(place < quota[self.strata])[self.members]])

    def at_most(self, rows: int, units: int | None = None) -> Self:
        """A subsample that keeps an audit's work in bounds."""
        if (rows, units) not in self._samples:
            self._samples[rows, units] = self._sample(rows, units)
        return self._samples[rows, units]

    @cached_property
    def _samples(self) -> dict[tuple[int, int | None], Self]:
        """Audits ask for the same few, and then share their folds."""
        return {}

    def _sample(self, rows: int, units: int | None) -> Self:
        random = self.random("subsample")
        wanted = max(min(FEWEST_UNITS_KEPT, rows), rows * self.unit_count // len(self.rows))
        sample = self.subsample(min(wanted, units or wanted), random)
        if len(sample.rows) <= 1.25 * rows:
            return sample
        is_kept = sample.draws(random) < rows / len(sample.rows)
        unit_and_class = sample.members * sample.holds.shape[1] + self.classes[sample.rows]
        is_kept[firsts_of(unit_and_class, sample.order)] = True
        return replace(self, rows=sample.rows[is_kept])

    def halves(self, number: int) -> tuple[Self, Self]:
        """Two subsamples with no unit in common."""
        is_first = self.splitter.first_half(self, number)
        return self.among(self.rows[is_first]), self.among(self.rows[~is_first])

    def shuffled_by_class(self, random: Random) -> Integers:
        return np.argsort(self.strata + random.random(self.unit_count))
