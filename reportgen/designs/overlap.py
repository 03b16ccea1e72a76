"""What a held-out set has in common with the training set."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Integers, Labels
from reportgen.dataset.dataset import Dataset, stacked
from reportgen.dependence.copies import find_copies
from reportgen.dependence.distances import some_of
from reportgen.dependence.links import joined
from reportgen.dependence.subjects import find_subjects
from reportgen.dependence.units import Cause, Dependence, find_dependence
from reportgen.designs.design import Design
from reportgen.io import column_names as names
from reportgen.io.cells import as_text
from reportgen.settings import Settings

MOSTLY = 0.9  # Judgement: the share of identifiers that must be the first ones for numbering to have restarted.
OWN_VALUES = 3  # Judgement: a repeated row with so many values that no other row has is a copy.
MOST_COLUMNS = 100  # Budget.
FAILING_SHARE = 0.01  # Judgement: a smaller share of shared rows cannot move the score.


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each mask is over the held-out rows."""

    copied: Labels  # Rows with an exact or near copy in training that chance does not explain, or whose pair is there.
    repeated: Labels  # Rows whose features also occur in training, by chance or not.
    related: Labels  # Rows whose subject is also in training.
    similar: Labels  # Other rows with a related sequence, or what looks like a replicate, in training.
    subjects: int
    noun: str
    is_checked: bool  # Whether both sets identify their subjects.
    restarted: list[str]  # Identifiers that seem to be numbered afresh in each set, and so prove no overlap.
    is_doubtful: bool  # Whether one of those names subjects that have several rows.
    units: Integers  # Of all rows, the training ones first.

    @property
    def shared(self) -> Labels:
        return self.copied | self.related

    @property
    def spoils_the_score(self) -> bool:
        return bool(self.shared.mean() >= FAILING_SHARE)


def find_overlap(training: Dataset, held: Dataset, design: Design, settings: Settings) -> Overlap:
    both, count = stacked(training, held), len(training.features)
    rows, seed, infers = np.arange(len(both.features)), settings.seed, settings.group != "none"
    is_held, classes = rows >= count, both.target.strata
    named = both.identifiers if both.group is None else both.group.to_frame()
    columns = named.columns.tolist() if infers else []
    renumbered = [name for name in columns if _restarts(named[name], is_held)]
    restarted = [name for name in renumbered if not _pairs_are_alike(both, named[name], is_held, seed)]
    apart = named.assign(**{name: as_text(named[name]) + np.where(is_held, "b", "a") for name in restarted})
    both = replace(both, identifiers=apart) if both.group is None else replace(both, group=apart.iloc[:, 0])
    found = find_dependence(both, classes, seed) if infers else Dependence()

    def crossing(units: Integers) -> Labels:
        return np.isin(units[count:], units[:count])

    def tied_by(cause: Cause) -> Labels:
        merge = found.merge(cause)
        return crossing(merge.after.units) & ~crossing(merge.before.units) if merge else crossing(rows)

    copies = found.copies or find_copies(both, classes, rows, design.random("held-out copies"))
    repeated = copies.original[count:] < count
    exact, near = (crossing(joined(rows, links)) for links in (copies.exact, copies.near.links))
    copied = exact | (near & copies.near.are_tight) | tied_by("pairs")
    copied |= _are_unmistakable(both, copies.original, rows[count:][repeated & ~copied])[count:]
    related, subjects = tied_by("groups"), found.subjects

    return Overlap(
        copied=copied,
        repeated=repeated,
        related=related,
        similar=(tied_by("homology") | near) & ~copied & ~related,
        subjects=len(np.unique(subjects.codes[count:][related])) if subjects else 0,
        noun=subjects.noun if subjects else "subject",
        is_checked=any(named[name][is_held].notna().any() for name in columns if name not in restarted),
        restarted=restarted,
        is_doubtful=any(not named[name][~is_held].dropna().is_unique for name in restarted),
        units=design.splitter.independent_parts(found.grouping(len(rows)).units, count),
    )


def _are_unmistakable(both: Dataset, original: Integers, suspects: Integers) -> Labels:
    """A repeat is a copy, however few there are, if it has a sequence or several values that no other row has."""
    own = np.zeros(len(original), dtype=np.intp)
    if len(suspects):
        alike = np.bincount(original)[original[suspects]]
        for column in some_of(both.numeric.shape[1], MOST_COLUMNS):
            codes = pd.factorize(both.numeric[:, column], use_na_sentinel=False)[0]
            own[suspects] += np.bincount(codes)[codes[suspects]] == alike
        own[suspects] += OWN_VALUES * both.sequences.iloc[suspects].notna().any(axis=1).to_numpy()
    return own >= OWN_VALUES


def _restarts(column: pd.Series, is_held: Labels) -> bool:
    """Whether the shorter set's names are just the first of the longer set's, as 1, 2, 3… are in any two files."""
    text = as_text(column).astype(object)
    shorter, longer = sorted((set(text[part].dropna()) for part in (is_held, ~is_held)), key=len)
    first = sorted(longer, key=lambda name: (len(name), name))[: len(shorter)]
    return len(shorter.intersection(first)) > MOSTLY * len(shorter)


def _pairs_are_alike(both: Dataset, column: pd.Series, is_held: Labels, seed: int) -> bool:
    """Whether a subject's first rows in the two sets resemble each other. Mere row numbers are never asked."""
    is_subject = column.name == both.subject_column or names.names_subject(str(column.name))
    if both.group is None and not is_subject and column[~is_held].is_unique:
        return False
    is_first = ~pd.DataFrame({"name": column, "set": is_held}).duplicated() & column.notna()
    # A column whose name says nothing is taken for subjects only if rows that share a value are alike.
    tags = pd.DataFrame({"tag": np.where(is_first, pd.factorize(column)[0], np.nan)})
    return find_subjects(replace(both, group=None, identifiers=tags), both.target.strata, seed) is not None
