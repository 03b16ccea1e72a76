"""The ways to split a design's units into folds. The default one deals them at random."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reportgen.arrays import Integers, Labels, Random
from reportgen.dataset.dataset import Dataset
from reportgen.results import DesignKind
from reportgen.scoring import Metric

if TYPE_CHECKING:
    from reportgen.designs.design import Design, Fold


MOST_BLOCKS = 1_000  # Budget: above this many units, the jackknife leaves out random blocks of them.


class Description(NamedTuple):
    kind: DesignKind
    scheme: str
    unseen: str  # What a score generalises to.
    leave_one_out: str
    permutation: str  # How the labels move, to end the phrase 'the labels, …'. Empty for a plain shuffle.
    jackknife: str  # What it leaves out in turn.


class Splitter:
    """Random folds of whole units, stratified by class. Other splitters override what differs."""

    is_ordered = False
    tests_every_row = True

    def describe(self, design: "Design") -> Description:
        unit, folds = design.unit, f"{design.fold_count}-fold cross-validation"
        repeated = f", repeated {design.repeats} times" if design.repeats > 1 else ""
        if unit == "row":
            kind: DesignKind = "stratified" if design.classes.any() else "shuffled"
            how = {"stratified": "stratified by outcome", "shuffled": "on shuffled rows"}[kind]
            return Description(kind, f"{folds}, {how}{repeated}", "unseen rows", "leave-one-out", "", "rows")
        how = "with each group kept whole" if unit == "group" else f"grouped by {unit}"
        plainer = {"pair": "unseen pairs, whose members may have been seen", "distinct row": "unseen rows"}
        unseen = plainer.get(unit, f"unseen {unit}s")
        loo, moved = f"leave-one-{unit.split()[-1]}-out", f"moved between whole {unit}s"
        return Description("grouped", f"{folds}, {how}{repeated}", unseen, loo, moved, f"{unit}s")

    def fold_count(self, design: "Design") -> int:
        """The folds asked for, or fewer if some would lack a class."""
        return min(design.folds, int(design.units_per_class[design.units_per_class > 0].min()))

    def partition(self, design: "Design", repeat: int) -> list["Fold"]:
        """Shuffle the units of each class and deal them to the folds like cards.

        scikit-learn's StratifiedGroupKFold is greedy, and gives the same folds for every seed when group sizes differ.
        """
        dealt = np.empty(design.unit_count, dtype=np.intp)
        dealt[design.shuffled_by_class(design.random("folds", repeat))] = np.arange(len(dealt)) % design.fold_count
        return design.leave_groups_out(dealt[design.members])

    def inner_partition(self, design: "Design") -> list["Fold"]:
        """Folds whose training rows hold every class in play, or none."""
        return design.partition() if design.fold_count > 1 else []

    def leave_one_out(self, design: "Design") -> list["Fold"]:
        return design.leave_groups_out(design.members)

    def jackknife_blocks(self, design: "Design", scored: Integers) -> Integers:
        """For each row of the dataset, a block that is independent of the others. `scored` are the rows predicted."""
        blocks = np.zeros(len(design.units), dtype=np.intp)
        blocks[design.rows] = design.random("jackknife").permutation(design.unit_count)[design.members] % MOST_BLOCKS
        return blocks

    def variance_inflation(self, metric: Metric) -> float:
        """The factor on the jackknife's variance, for what dependence is left between its blocks."""
        return 1

    def informative_share(self, design: "Design") -> float:
        """The share of the design's cases that are independent evidence for a score."""
        return 1.0

    def arrival_order(self, design: "Design", random: Random) -> Integers:
        """The units, sorted by class, in the order in which a growing study would have collected them."""
        return design.shuffled_by_class(random)

    def first_half(self, design: "Design", number: int) -> Labels:
        """Which rows in play make one of two halves that have no unit in common."""
        is_first = np.empty(design.unit_count, dtype=bool)
        is_first[design.shuffled_by_class(design.random("halves", number))] = np.arange(design.unit_count) % 2 == 0
        return np.asarray(is_first[design.members])

    def times(self, design: "Design") -> Integers:
        """What puts the rows in play in order."""
        return design.ranks_of(design.rows)

    def permute_within(self, sets: Integers, order: Integers, random: Random) -> Integers:
        """Another order which, like the given one, is sorted by set."""
        return order[np.argsort(sets[order] + random.random(len(sets)))]

    def permuted(self, design: "Design", labels: Labels, order: Integers) -> Labels:
        """The labels after each row in play has taken that of the row that `order` gives it."""
        permuted = labels.copy()
        permuted[design.rows] = labels[design.rows[order]]
        return permuted

    def applied_to(self, design: "Design", dataset: Dataset) -> "Design":
        """The design of a held-out table, given its units."""
        return design

    def independent_parts(self, units: Integers, training_rows: int) -> Integers:
        """Of training rows followed by held-out ones, the sets that do not depend on each other."""
        return units

    def interleaving(self, both: Dataset, training_rows: int, are_in_one_file: bool) -> tuple[float, str]:
        """The share of held-out rows that break this splitter's order, and how, to follow 'held-out rows'."""
        return 0.0, ""
