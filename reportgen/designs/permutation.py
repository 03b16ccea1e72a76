"""Permutations that move whole units, as permutation tests need where rows are not independent."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats, Integers, Labels
from reportgen.designs.design import Design, Splits
from reportgen.scoring import association

FEW_UNITS = 30  # Simulation: with fewer, a fold is too small to permute or rank within.
PERIODIC = 0.9  # Judgement: the correlation of the labels with their own shift.
PERMUTATIONS = 399  # Budget.
ENOUGH_AS_LARGE = 8  # Budget: a test stops once so many permutations have reached the observed statistic.


class UnitRows:
    """The rows in play, sorted by unit and then by time."""

    def __init__(self, members: Integers, times: Integers) -> None:
        self.members, self.sizes, self.order = members, np.bincount(members), np.lexsort((times, members))
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.places = np.argsort(self.order) - self.starts[members]

    def exchanged(self, donors: Integers, order: Integers, shift: int = 0) -> Integers:
        """A row order in which each unit takes its donor's rows, as `order` lists them, recycled to its own size."""
        donor = donors[self.members]
        return np.asarray(order[self.starts[donor] + (self.places + shift) % self.sizes[donor]])


def is_small(design: Design) -> bool:
    return design.unit_count < FEW_UNITS and not design.splitter.is_ordered


def permuted_labels(design: Design, labels: Labels, tested: list[Integers] | None = None) -> Iterator[Labels]:
    """Labels with no link to the features, for the first repeat's folds, or for those that test the given rows.

    Each unit takes the labels of another in its fold, which leaves the folds as stratified as the true labels did. In a
    small study, labels move between folds too. So they do where rows are in order: the true labels run on across the
    edge of a fold, which helps the model a little, and the permuted ones must get the same help.
    """
    random, splitter = design.random("permutations"), design.splitter
    in_order = labels[design.rows][np.argsort(splitter.times(design), kind="stable")]
    crosses_folds = is_small(design) or (splitter.is_ordered and not _is_periodic(in_order))
    fold_of_unit = np.full(design.unit_count, -1)
    for number, test in enumerate(tested or ([] if crosses_folds else [fold.test for fold in design.splits[0]])):
        fold_of_unit[design.members[np.searchsorted(design.rows, test)]] = number
    rows = UnitRows(design.members, splitter.times(design))
    by_fold = np.lexsort((splitter.times(design)[rows.order[rows.starts]], fold_of_unit))
    donors = np.empty(design.unit_count, dtype=np.intp)
    while True:
        donors[by_fold] = splitter.permute_within(fold_of_unit, by_fold, random)
        order = splitter.permute_within(design.members, rows.order, random)
        yield splitter.permuted(design, labels, rows.exchanged(donors, order))


def _is_periodic(labels: Labels) -> bool:
    """Whether a long circular shift gives the same labels again, or their opposite, and so would be no null."""
    centred = labels - labels.mean()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centred)) ** 2, len(centred))
    return bool(np.abs(covariances[len(centred) // 4 : len(centred) // 2 + 1]).max() > PERIODIC * covariances[0])


def folds_for(design: Design, strata: Integers) -> Splits:
    """The first repeat's folds, or new ones if those are no longer stratified for the permuted labels' strata."""
    is_moved = is_small(design) and design.classes.any()
    return [(is_moved and design.splitter.inner_partition(replace(design, classes=strata))) or design.splits[0]]


def p_value_between(design: Design, levels: Integers, values: Floats, given: Floats) -> float:
    """Whether the values differ between levels, beyond what the given columns explain (Freedman and Lane).

    The arrays hold the design's rows. Whole units are permuted, until the result is plainly not significant.
    """
    known = association.basis(np.column_stack([np.ones(len(levels)), given]))
    level_axes, residuals = (array - known @ (known.T @ array) for array in (association.indicators(levels), values))
    axes = association.basis(level_axes)

    def between(part: Floats) -> float:
        rest = np.square(part).sum() - np.square(known.T @ part).sum()
        return float(np.square(axes.T @ part).sum() / rest) if rest > 1e-12 * np.square(values).sum() else 0.0

    observed, as_large = between(residuals), 0
    random, rows = design.random("batches"), UnitRows(design.members, design.ranks_of(design.rows))
    for tried in range(1, PERMUTATIONS + 1):
        order = rows.exchanged(random.permutation(design.unit_count), rows.order, int(random.integers(len(levels))))
        as_large += between(residuals[order]) >= observed - 1e-12
        if as_large == ENOUGH_AS_LARGE:
            return as_large / tried
    return (as_large + 1) / (PERMUTATIONS + 1)
