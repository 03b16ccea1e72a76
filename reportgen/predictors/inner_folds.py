"""Folds of the training rows, for whatever cross-validates inside a fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np

from reportgen.arrays import Integers, Labels
from reportgen.predictors.introspection import is_a, parts, splits_rows

Folds: TypeAlias = Sequence[tuple[Integers, Integers]]  # Training and test rows, by position.

UNKNOWN = -1
USUAL_FOLDS = 5  # Literature: scikit-learn's default.
MOST_FOLDS = 10  # Budget.
ONE_SPLIT = "one split"  # As `cv`, asks for the last of the design's inner folds alone.
PREDICT_EVERY_ROW = ("CalibratedClassifierCV", "StackingClassifier", "StackingRegressor")
NEED_THE_WHOLE_TABLE = (
    *("GroupKFold", "GroupShuffleSplit", "StratifiedGroupKFold", "LeaveOneGroupOut", "LeavePGroupsOut"),
    *("PredefinedSplit", "list", "tuple"),
)
"""As `cv`, these need groups or row numbers that a fit on some of the rows does not have."""


@dataclass(frozen=True, eq=False)
class InnerFolds:
    rows: Integers  # The dataset's row behind each training row, or UNKNOWN for one that a sampler made up.
    split: Callable[[Integers, int | None], Folds]
    """The design's folds of some distinct rows in order: so many, or else the design's own number."""
    rows_are_independent: bool
    is_classification: bool

    def __call__(self, count: int | None = None) -> Folds:
        """Folds that keep together what the design keeps together; none where its units are too few."""
        is_known = self.rows != UNKNOWN
        distinct, places = np.unique(self.rows[is_known], return_inverse=True)
        folds = self.split(distinct, count) if len(distinct) else []
        if np.array_equal(distinct, self.rows):
            return folds
        known, unknown = np.flatnonzero(is_known), np.flatnonzero(~is_known)
        return [
            (
                np.union1d(known[np.isin(places, train)], np.delete(unknown, np.s_[number :: len(folds)])),
                np.union1d(known[np.isin(places, test)], unknown[number :: len(folds)]),
            )
            for number, (train, test) in enumerate(folds)
        ]

    def among(self, positions: Integers) -> Self:
        return replace(self, rows=self.rows[positions])

    def after(self, sampler: Any, before: Labels, after: Labels) -> Self:
        """Samplers either say which rows they took, or add theirs at the end."""
        if hasattr(sampler, "sample_indices_"):
            return self.among(sampler.sample_indices_)
        rows = np.full(len(after), UNKNOWN)
        if np.array_equal(after[: len(before)], before):
            rows[: len(before)] = self.rows
        return replace(self, rows=rows)

    def govern(self, estimator: Any, labels: Labels, shown: Any) -> None:
        """Give these folds to every part that cross-validates, but leave the user's where they already suit."""
        holders = [part for part in parts(estimator) if splits_rows(part)]
        fewest = np.unique(labels, return_counts=True)[1].min() if self.is_classification else len(labels)
        known = {_signature(shown): self}
        for holder in holders:
            cv = holder.cv
            count = cv if isinstance(cv, int) else getattr(cv, "n_splits", None)
            is_single = isinstance(cv, str) and cv == ONE_SPLIT
            is_usable = type(cv).__name__ not in NEED_THE_WHOLE_TABLE and fewest >= (count or USUAL_FOLDS)
            if is_single or not (self.rows_are_independent and is_usable):
                count = count if count and 2 <= count <= MOST_FOLDS else None
                holder.cv = _Splitter(known, count, is_single, is_a(holder, *PREDICT_EVERY_ROW), len(holders) > 1)


@dataclass(frozen=True, eq=False)
class _Splitter:
    """A splitter is not told which rows it has been given, so this one recognises them by their sequence of labels."""

    known: dict[bytes, InnerFolds] = field(repr=False)
    """The fit's training rows, and each set of them that a splitter has handed on."""
    count: int | None
    is_single: bool
    tests_every_row: bool
    has_company: bool

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(list(self.split(X, y)))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Integers, Integers]]:
        key = next(iter(self.known)) if y is None else _signature(y)
        inner, labels = self.known.get(key), np.frombuffer(key, dtype=np.intp)
        folds = self._usable(inner(self.count), labels) if inner else []
        dealt = () if folds else _dealt(labels, self.count or USUAL_FOLDS)
        folds = folds or self._usable(dealt, labels) or dealt
        for train, test in folds[-1:] if self.is_single else folds:
            if inner and self.has_company:
                # Shuffled, because in a table sorted by class two folds would have the same sequence.
                train = np.random.default_rng(test).permutation(train)
                self.known.setdefault(_signature(labels[train]), inner.among(train))
            yield train, test

    def _usable(self, folds: Folds, labels: Integers) -> Folds:
        """Shuffled labels can leave an inner fold without a class to train on."""
        if self.tests_every_row and folds:
            folds = _partition(folds, len(labels))
        if not next(iter(self.known.values())).is_classification:
            return folds
        usable = [(train, test) for train, test in folds if len(np.unique(labels[train])) > labels.max()]
        return [] if self.tests_every_row and len(usable) < len(folds) else usable


def _signature(labels: Any) -> bytes:
    """Ranks, which survive a label encoder and a transformed target."""
    return np.unique(np.ravel(labels), return_inverse=True)[1].astype(np.intp).tobytes()


def _dealt(labels: Integers, count: int) -> Folds:
    """The last resort, for rows that cannot be traced or units too few to split."""
    order = np.argsort(labels, kind="stable")
    tests = [np.sort(order[number::count]) for number in range(min(count, len(labels)))]
    return [(np.setdiff1d(order, test), test) for test in tests]


def _partition(folds: Folds, rows: int) -> Folds:
    """Folds that train on the past never test the earliest rows, which stacking cannot do without."""
    tests = [test for _, test in folds]
    untested = np.setdiff1d(np.arange(rows), np.concatenate(tests))
    return [(np.delete(np.arange(rows), test), test) for test in (untested, *tests)] if len(untested) else folds
