"""Which rows stay together, and every split, subsample and permutation that respects it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any, Self, TypeAlias
from zlib import crc32

import numpy as np

from reportgen.arrays import Integers, Labels
from reportgen.dependence.links import firsts_of
from reportgen.dependence.units import Dependence
from reportgen.results.result import DesignKind

FEWEST_UNITS_KEPT = 100
"""A subsample keeps this many units, and thins their rows, sooner than fewer units whole."""
FEWEST_KEPT_PER_CLASS = 5
FEW_UNITS = 30
MOST_BLOCKS = 1_000
"""Above this many units the jackknife leaves out random blocks of them, which costs less and says the same."""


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
        random = pool.random("training", crc32(self.key))
        return replace(self, train=pool.less_data(max(4, round(share * pool.unit_count)), random).rows)

    def inner_folds(self) -> list[tuple[Integers, Integers]]:
        """Folds of the training rows, by position, for calibration and searches."""
        inner = self.training.inner_partition()
        return [(np.searchsorted(self.train, fold.train), np.searchsorted(self.train, fold.test)) for fold in inner]


Splits: TypeAlias = list[list[Fold]]
"""The folds of each repeat."""


def each_fold(splits: Splits, change: Callable[[Fold], Fold]) -> Splits:
    return [[change(fold) for fold in repeat] for repeat in splits]


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is a set of rows that never part: a subject's, or a single row where rows are independent."""

    kind: DesignKind
    unit: str
    """What to call a unit."""
    units: Integers
    """The unit of each row of the dataset."""
    classes: Integers
    """The class of each row of the dataset; all zero for regression."""
    rows: Integers
    """The rows in play, in order: all of them, or a subsample."""
    folds: int
    repeats: int
    seed: int
    dependence: Dependence = field(default_factory=Dependence)
    """What was found to tie rows together, for the audits that price it."""

    def __getstate__(self) -> dict[str, Any]:
        """What a worker needs: not the cached folds, nor how the units were found."""
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"dependence": Dependence()}

    @property
    def scheme(self) -> str:
        how = {
            "grouped": "with each group kept whole" if self.unit == "group" else f"grouped by {self.unit}",
            "stratified": "stratified by class",
            "shuffled": "on shuffled rows",
        }
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{self.fold_count}-fold cross-validation, {how[self.kind]}{repeated}"

    @property
    def unseen(self) -> str:
        """What a score under this design generalises to."""
        return "unseen pairs, whose members may have been seen" if self.unit == "pair" else f"unseen {self.unit}s"

    @property
    def leave_one_out_name(self) -> str:
        return "leave-one-out" if self.unit == "row" else f"leave-one-{self.unit.split()[-1]}-out"

    @property
    def permutation_name(self) -> str:
        """How the labels move, to end the phrase 'the labels, …'. Empty for a plain shuffle."""
        return "" if self.unit == "row" else f"moved between whole {self.unit}s"

    def random(self, purpose: str, number: int = 0) -> np.random.Generator:
        """A stream of its own for each purpose, so that no audit's numbers depend on which others ran."""
        return np.random.default_rng([self.seed, crc32(purpose.encode()), number])

    @cached_property
    def members(self) -> Integers:
        """The unit of each row in play, numbered from 0."""
        return np.unique(self.units[self.rows], return_inverse=True)[1]

    @property
    def one_row_each(self) -> Integers:
        """The first row of each unit."""
        return self.rows[firsts_of(self.members)]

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
    def units_per_class(self) -> Integers:
        counts: Integers = self.holds.sum(axis=0)
        return counts

    @cached_property
    def strata(self) -> Integers:
        """The rarest class of each unit: the one that folds are most likely to lack."""
        strata: Integers = np.where(self.holds, self.units_per_class, np.inf).argmin(axis=1)
        return strata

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
    def informative_share(self) -> float:
        """The share of those cases that are independent evidence for a score."""
        return 1.0

    @property
    def fold_count(self) -> int:
        """The folds asked for, or fewer if some would lack a class."""
        return min(self.folds, int(self.units_per_class[self.units_per_class > 0].min()))

    @property
    def fits(self) -> int:
        return self.fold_count * self.repeats

    @cached_property
    def splits(self) -> Splits:
        return [self.partition(repeat) for repeat in range(self.repeats)]

    def partition(self, repeat: int = 0) -> list[Fold]:
        """Shuffle the units of each class and deal them to the folds like cards.

        scikit-learn's StratifiedGroupKFold is greedy, and gives the same folds for every seed when group sizes differ.
        """
        dealt = np.empty(self.unit_count, dtype=np.intp)
        dealt[self._shuffled_by_class(self.random("folds", repeat))] = np.arange(self.unit_count) % self.fold_count
        return self._folds_of(dealt[self.members])

    def inner_partition(self) -> list[Fold]:
        """Folds whose training rows hold every class in play, or none."""
        return self.partition() if self.fold_count > 1 else []

    def leave_one_out(self) -> Splits:
        return [self._folds_of(self.members)]

    def jackknife_blocks(self, scored: Integers) -> Integers:
        """For each row of the dataset, a block that is independent of the others. `scored` are the rows predicted."""
        blocks = np.zeros(len(self.units), dtype=np.intp)
        blocks[self.rows] = self.random("jackknife").permutation(self.unit_count)[self.members] % MOST_BLOCKS
        return blocks

    def regrouped(self, unit: str, units: Integers) -> "Design":
        """The same rows, split at random by other units."""
        kind: DesignKind = "grouped" if unit != "row" else "stratified" if self.classes.any() else "shuffled"
        return Design(kind, unit, units, self.classes, self.rows, self.folds, self.repeats, self.seed, self.dependence)

    def unordered(self) -> "Design":
        """The design of someone who keeps the units whole but ignores their order."""
        return self

    def among(self, rows: Integers) -> Self:
        return replace(self, rows=rows)

    def against_the_rest(self, label: int) -> Self:
        return replace(self, classes=(self.classes == label).astype(np.intp))

    def subsample(self, units: int, random: np.random.Generator, per_class: int = FEWEST_KEPT_PER_CLASS) -> Self:
        """About that many whole units, with the classes in proportion but none starved."""
        return self._leading(self._shuffled_by_class(random), units, per_class)

    def less_data(self, units: int, random: np.random.Generator) -> Self:
        """What a smaller study would have collected."""
        return self.subsample(units, random, per_class=2)

    def _leading(self, order: Integers, units: int, per_class: int) -> Self:
        """The first units of each class, from an order that is sorted by class."""
        if units >= self.unit_count:
            return self
        sizes = np.bincount(self.strata)
        place = np.empty(self.unit_count, dtype=np.intp)
        place[order] = np.arange(self.unit_count) - (np.cumsum(sizes) - sizes)[self.strata[order]]
        quota = np.maximum(np.round(sizes * units / self.unit_count), per_class)
        return replace(self, rows=self.rows[(place < quota[self.strata])[self.members]])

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
        is_kept = random.random(len(sample.rows)) < rows / len(sample.rows)
        unit_and_class = sample.members * sample.holds.shape[1] + self.classes[sample.rows]
        is_kept[np.unique(unit_and_class, return_index=True)[1]] = True
        return replace(self, rows=sample.rows[is_kept])

    def halves(self, number: int) -> tuple[Self, Self]:
        """Two subsamples with no unit in common."""
        is_first = np.empty(self.unit_count, dtype=bool)
        is_first[self._shuffled_by_class(self.random("halves", number))] = np.arange(self.unit_count) % 2 == 0
        chosen = is_first[self.members]
        return replace(self, rows=self.rows[chosen]), replace(self, rows=self.rows[~chosen])

    @property
    def is_small(self) -> bool:
        """Too few units in a fold to move labels within it, or to rank them there."""
        return self.unit_count < FEW_UNITS and self.kind not in ("blocked", "temporal")

    def folds_for(self, permuted: Labels) -> Splits:
        """The first repeat's folds, or new ones if those are no longer stratified for the labels."""
        is_moved = self.is_small and self.classes.any()
        return [(is_moved and replace(self, classes=permuted).inner_partition()) or self.splits[0]]

    def permutations(self, labels: Labels) -> Iterator[Labels]:
        """Labels with no tie to the features, for the first repeat's folds.

        Each unit takes the labels of another in its fold, shuffled and recycled to its own size. That moves whole
        groups where the label belongs to the group, and leaves the folds as stratified as the true labels did. In a
        small study, labels move between folds too.
        """
        random = self.random("permutations")
        fold_of_unit = np.full(self.unit_count, -1)
        for number, fold in enumerate([] if self.is_small else self.splits[0]):
            fold_of_unit[self.members[np.searchsorted(self.rows, fold.test)]] = number
        sizes = np.bincount(self.members)
        starts = np.cumsum(sizes) - sizes
        by_unit = np.lexsort((self._moments, self.members))
        by_fold = np.lexsort((self._moments[by_unit[starts]], fold_of_unit))
        owner = self.members[by_unit]
        place = np.arange(len(self.rows)) - starts[owner]
        donors = np.empty(self.unit_count, dtype=np.intp)
        while True:
            donors[by_fold] = self._mixed(fold_of_unit, by_fold, random)
            shuffled = labels[self.rows[self._mixed(self.members, by_unit, random)]]
            permuted = labels.copy()
            permuted[self.rows[by_unit]] = shuffled[starts[donors[owner]] + place % sizes[donors[owner]]]
            yield permuted

    @property
    def _moments(self) -> Integers:
        """What puts the rows in play in order."""
        return self.rows

    def _mixed(self, sets: Integers, order: Integers, random: np.random.Generator) -> Integers:
        """Another order, which like the given one is sorted by set."""
        return np.argsort(sets + random.random(len(sets)))

    def _shuffled_by_class(self, random: np.random.Generator) -> Integers:
        return np.argsort(self.strata + random.random(self.unit_count))

    def _folds_of(self, fold_of_row: Integers) -> list[Fold]:
        tests = (fold_of_row == number for number in range(fold_of_row.max() + 1))
        return [Fold(self.rows[~is_test], self.rows[is_test], self) for is_test in tests]
