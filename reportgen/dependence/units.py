"""Everything that ties rows together, joined into units one cause at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.copies import Copies, find_copies
from reportgen.dependence.homology import Relatives, find_relatives
from reportgen.dependence.links import Links, codes_of, first_alike, joined_short_of_giants, links_within, matter
from reportgen.dependence.serial import SerialDependence
from reportgen.dependence.subjects import Subjects, find_subjects

Cause: TypeAlias = Literal["groups", "pairs", "homology", "duplicates"]
"""By the audit that prices it, in the order of joining: a repeated pair is also a duplicate, but is called a pair."""
SHARED_MEMBERS = 0.1  # Judgement: with this share of values in common, two columns name one kind of thing.


@dataclass(frozen=True, eq=False)
class Grouping:
    unit: str
    units: Integers

    @property
    def count(self) -> int:
        return int(self.units.max()) + 1


@dataclass(frozen=True, eq=False)
class Merge:
    cause: Cause
    before: Grouping
    after: Grouping
    loose: int  # Rows that are linked but were not joined, because they would make one giant unit.

    @property
    def joins(self) -> int:
        return self.before.count - self.after.count


@dataclass(frozen=True, eq=False)
class Dependence:
    merges: tuple[Merge, ...] = ()
    subjects: Subjects | None = None
    relatives: tuple[Relatives, ...] = ()
    copies: Copies | None = None
    neighbours: SerialDependence | None = None

    def merge(self, cause: Cause) -> Merge | None:
        return next((merge for merge in self.merges if merge.cause == cause), None)

    def grouping(self, rows: int) -> Grouping:
        return self.merges[-1].after if self.merges else Grouping("row", np.arange(rows, dtype=np.int32))

    def joining(self, cause: Cause, unit: str, tiers: Sequence[Links], classes: Integers) -> Self:
        """Join the closest links first, so that they hold even where the loosest would make a giant."""
        before = self.grouping(len(classes))
        units, loose = before.units, 0
        for tier in (links for links in tiers if links.size):
            units, left = joined_short_of_giants(units, tier, classes)
            loose = max(loose, left)
        # Under a name of their own, so that no page gives two counts of one thing.
        after = Grouping({"row": unit, "group": "merged group"}.get(before.unit, "group"), units)
        merge = Merge(cause, before, after if after.count < before.count else before, loose)
        return replace(self, merges=(*self.merges, merge)) if merge.joins or loose else self

    def with_copies(self, copies: Copies, classes: Integers) -> Self:
        """In place of any that were joined before."""
        others = replace(self, copies=copies, merges=tuple(kept for kept in self.merges if kept.cause != "duplicates"))
        unit = "distinct row" if copies.near.are_tight else "group"
        return others.joining("duplicates", unit, [copies.exact, copies.near.links], classes)


def find_dependence(dataset: Dataset, classes: Integers, seed: int) -> Dependence:
    found = Dependence(subjects=find_subjects(dataset, classes, seed))
    if (subjects := found.subjects) and subjects.count < len(classes):
        merge = Merge("groups", found.grouping(len(classes)), Grouping(subjects.noun, subjects.codes), loose=0)
        found = replace(found, merges=(merge,))
    if dataset.pairs.shape[1]:
        pairs = np.sort(pair_members(dataset.pairs), axis=1)
        repeated = links_within(first_alike(pairs[:, 0] * (pairs.max() + 1) + pairs[:, 1]))
        found = found.joining("pairs", "pair", [repeated], classes)
    # Pairs that share a member chain into one unit, so members are not joined, however alike.
    columns = dataset.sequences.drop(columns=dataset.pairs.columns, errors="ignore")
    relatives = tuple(find_relatives(column) for _, column in columns.items())
    tiers = [np.hstack(tier) for tier in zip(*(some.tiers for some in relatives), strict=True)]
    if tiers and not matter(tiers[-1], classes, found.grouping(len(classes)).units):
        tiers = tiers[:1]
    found = replace(found, relatives=relatives).joining("homology", "sequence cluster", tiers, classes)

    if dataset.features.columns.empty:
        return found
    copies = find_copies(dataset, classes, found.grouping(len(classes)).units, np.random.default_rng(seed))
    return found.with_copies(copies, classes)


def pair_members(pairs: pd.DataFrame) -> Integers:
    """A code for each member of each pair. The two columns share codes only where they name one kind of thing."""
    first, second = (column.astype(object) for _, column in pairs.items())
    common = len(set(first.dropna()) & set(second.dropna()))
    are_numbered = all(pd.api.types.is_numeric_dtype(column) for _, column in pairs.items())
    if are_numbered:
        # Users and items are both numbered from 1. Only the names can tell, as in gene_a and gene_b.
        is_one_kind = len({str(name).rstrip("12abAB") for name in pairs.columns}) == 1
    else:
        is_one_kind = common >= SHARED_MEMBERS * min(first.nunique(), second.nunique())
    if is_one_kind:
        return codes_of(pd.concat([first, second])).reshape(2, -1).T
    codes = codes_of(first)
    return np.column_stack([codes, codes.max() + 1 + codes_of(second)])
