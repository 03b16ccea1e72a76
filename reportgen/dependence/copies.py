"""Finding rows that are copies of each other, exactly or nearly, more often than chance would have it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from reportgen.arrays import Floats, Integers, Labels, Random
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.row_order import cell_hashes, row_hashes
from reportgen.dependence.distances import some_of
from reportgen.dependence.links import NO_LINKS, Links, first_alike, firsts_of, links_within, matter
from reportgen.dependence.near_copies import NONE_NEAR, NearCopies, find_near_copies
from reportgen.dependence.neighbour_distances import measurements, samples_of

MOST_COLUMNS = 200  # Budget.

RARE = 0.5  # Simulation: a row is rare if chance would give it fewer repeats than this.
EXCESS = 5  # Simulation: rare rows must repeat this many times as often as expected, as features are correlated.
COARSE_DECIMALS = 2  # Judgement: doses and scores seldom have more.
MOST_COPIED = 0.5  # Judgement: as a share of the repeats.
SIGNIFICANCE = 0.001  # Simulation: the significance level.


@dataclass(frozen=True, eq=False)
class Copies:
    original: Integers  # For each row, the first with the same features.
    are_by_chance: bool  # Whether the features are coarse enough to explain the repeats.
    exact: Links
    near: NearCopies  # Both are empty unless there are enough to matter.
    sought_near: bool

    @property
    def repeats(self) -> int:
        return int(np.count_nonzero(self.original != np.arange(len(self.original))))


def find_copies(dataset: Dataset, classes: Integers, units: Integers, random: Random) -> Copies:
    """Only copies that cross the units found so far are evidence: the rest have been explained."""
    if dataset.features.columns.empty:
        return Copies(np.arange(len(classes)), False, NO_LINKS, NONE_NEAR, sought_near=False)
    codes = [pd.factorize(dataset.features[name])[0] for name in dataset.categorical]
    # Different sequences can have the same k-mers.
    codes += [pd.factorize(column)[0] for _, column in dataset.sequences.items()]
    cells = np.column_stack([dataset.numeric, *codes]) if codes else dataset.numeric
    original = first_alike(row_hashes(cells))
    # Related sequences are alike, and so are pairs that share a member. Each has an audit of its own.
    is_explained = not (dataset.sequences.empty and dataset.pairs.empty)
    order = np.argsort(dataset.ranks)
    columns = measurements(dataset.numeric[:, : 0 if is_explained else None], firsts_of(original, order))
    exact, are_by_chance = links_within(original), False
    if matter(exact, classes, units):
        is_copy = _are_copied(_untied(cells), original, is_fine=bool(len(columns)))[exact[0]]
        # Where most repeats are plainly copies, the common rows were copied with the rare ones.
        exact = exact if is_copy.mean() > MOST_COPIED else exact[:, is_copy]
        are_by_chance = not exact.size
    samples = partial(samples_of, dataset.numeric, columns, classes, random)
    near = find_near_copies(samples, original, units, order) if len(columns) else NONE_NEAR
    return Copies(original, are_by_chance, exact if matter(exact, classes, units) else NO_LINKS, near, len(columns) > 0)


def _untied(cells: Floats) -> Floats:
    """With each block of dummies as one code, and without totals: tied columns never differ one at a time."""
    if cells.shape[1] > min(MOST_COLUMNS, len(cells) / 2):
        return cells
    columns: list[Floats] = []
    is_block = False
    for column in cells.T:
        is_flag = bool(np.isin(column, (0, 1)).all())
        if is_block and is_flag and not (column * columns[-1]).any():
            columns[-1] = columns[-1] + column * (columns[-1].max() + 1)
        else:
            columns.append(column)
        is_block = is_flag
    coded = np.column_stack(columns)
    centred = np.nan_to_num(coded - np.nan_to_num(coded).mean(axis=0))
    is_free = np.abs(np.diag(np.linalg.qr(centred, mode="r"))) > 1e-8 * np.linalg.norm(centred, axis=0)
    return coded[:, is_free | np.isnan(coded).any(axis=0)] if is_free.any() else coded


def _are_copied(cells: Floats, original: Integers, is_fine: bool) -> Labels:
    """Whether each row is rare, in a table whose rare rows repeat far more than chance allows.

    A row that repeats by chance has near misses: rows that agree with it in all columns but one. Their number, times
    the odds of agreeing in that column too, gives its expected repeats. Independent columns give a second estimate.
    """
    hashes = row_hashes(cells)
    alike = _counts(hashes)
    columns = some_of(cells.shape[1], MOST_COLUMNS)
    by_misses, by_independence = np.zeros(len(cells)), np.full(len(cells), float(len(cells)))
    for column in columns:
        own = cell_hashes(cells[:, [column]], np.array([column]))[:, 0]
        sharing = _counts(own)
        by_misses += (_counts(hashes - own) - alike) * (sharing - 1) / np.maximum(1, len(cells) - sharing)
        # A value with many decimals is common only if other kinds of row have it too.
        is_precise = np.abs(cells[:, column] - cells[:, column].round(COARSE_DECIMALS)) > 1e-9
        by_independence *= (sharing - is_precise * (alike - 1)) / len(cells)
    expected = np.maximum(by_misses / len(columns), by_independence)
    # In sparse data, rows with next to nothing in them are no copies of each other.
    is_rare = (expected < RARE) & ((np.abs(cells) > 0).sum(axis=1) > 1)
    kinds = is_rare & (original == np.arange(len(cells)))
    # A coarse or sparse row may repeat many times, at a floor or a ceiling, so it counts once.
    repeated = np.minimum(alike[kinds] - 1, np.where(is_fine & cells[kinds].all(axis=1), len(cells), 1)).sum()
    are_too_many = repeated > 0 and pdtrc(repeated - 1, EXCESS * expected[kinds].sum() / 2) < SIGNIFICANCE
    return np.asarray(is_rare & are_too_many)


def _counts(values: Integers) -> Integers:
    codes = pd.factorize(values)[0]
    return np.bincount(codes)[codes]
