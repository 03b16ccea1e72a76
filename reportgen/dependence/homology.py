"""Finding sequences that are related, by the k-mers that they share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers
from reportgen.dataset.sequences import BASES, RESIDUES, Spelling, cleaned, is_nucleic
from reportgen.dependence.links import Links, first_alike, links_within

SIMILARITIES = (0.7, 0.4, 0.15, 0.05)  # Simulation: shares of the shorter sequence's k-mers, from close to distant.
USUAL_BASES = 3.8  # Judgement: one over the chance that two unrelated bases agree.
USUAL_RESIDUES = 15  # Judgement: the same for amino acids.
PARTNERS = 4  # Budget: each sequence is paired with the next few that hold a k-mer, which still chains a family.
COMMON = 0.1  # Judgement: a k-mer in a larger share of the sequences is more likely a motif or an adapter.
FEWEST_COMMON = 20  # Judgement: if it is also in more than this many.
COMMON_WEIGHT = 0.25  # Judgement: what such a k-mer counts for.
MOST_KMERS = 4_000_000  # Budget: beyond this many, every sequence keeps the same part of all possible k-mers.
SEQUENCES_AT_ONCE = 2_000  # Budget.


@dataclass(frozen=True, eq=False)
class Relatives:
    column: str
    k: int
    identical: Links
    similar: Links
    similarity: Floats

    @property
    def tiers(self) -> list[Links]:
        """From the closest links to the loosest."""
        return [self.identical, *(self.similar[:, self.similarity >= least] for least in SIMILARITIES)]

    def nearest_across(self, folds: Integers, identical: float) -> Floats:
        """Each row's greatest similarity to a row of another fold."""
        first = np.arange(len(folds))
        first[self.identical[0]] = self.identical[1]
        is_split = np.bincount(first, folds != folds[first], len(folds)) > 0
        nearest = np.where(is_split, identical, 0.0)
        for own, other in (self.similar, self.similar[::-1]):
            crosses = is_split[other] | (folds[own] != folds[other])
            np.maximum.at(nearest, own[crosses], self.similarity[crosses])
        return nearest[first]


def find_relatives(column: pd.Series) -> Relatives:
    text = cleaned(column).reset_index(drop=True)
    rows = np.arange(len(text))
    first = np.where(text == "", rows, first_alike(text.to_numpy()))
    distinct = rows[first == rows]
    text = text.iloc[distinct]
    letters, nucleic = max(2, int(text.str.len().sum())), is_nucleic(text)
    # A run of this many letters turns up about once by chance, and one twice as long is shared by about one pair.
    by_chance = np.log(letters) / np.log(USUAL_BASES if nucleic else USUAL_RESIDUES)
    k = int(by_chance) + 1 + nucleic
    thinning = 1 + letters // MOST_KMERS
    owners, kmers = _kmer_sets(text, nucleic, k, thinning)

    holders = np.unique(kmers, return_counts=True)[1]
    weights = np.repeat(np.where(holders > max(FEWEST_COMMON, COMMON * len(text)), COMMON_WEIGHT, 1.0), holders)
    shares = [(np.flatnonzero(kmers[step:] == kmers[:-step]), step) for step in range(1, PARTNERS + 1)]
    pair, pairs = pd.factorize(np.concatenate([owners[at] * len(text) + owners[at + step] for at, step in shares]))
    shared = np.bincount(pair, np.concatenate([weights[at] for at, _ in shares]))
    ends = np.array(np.divmod(pairs, len(text)))
    similarity = shared / np.bincount(owners, minlength=len(text))[ends].min(axis=0)
    is_related = (similarity >= SIMILARITIES[-1]) & (shared >= max(2, (2 * by_chance - k + 2) / thinning))
    return Relatives(str(column.name), k, links_within(first), distinct[ends[:, is_related]], similarity[is_related])


def _kmer_sets(text: pd.Series, nucleic: bool, k: int, thinning: int) -> tuple[Integers, Integers]:
    """Each sequence's distinct k-mers, sorted by k-mer and then by sequence."""
    entries = []
    for start in range(0, len(text), SEQUENCES_AT_ONCE):
        spelling = Spelling.of(text.iloc[start : start + SEQUENCES_AT_ONCE], BASES if nucleic else RESIDUES)
        owners, kmers = spelling.kmers(k)
        if nucleic:
            kmers = np.minimum(kmers, spelling.other_strand().kmers(k)[1][::-1])
        is_kept = pd.util.hash_array(kmers) % thinning == 0
        entries.append(kmers[is_kept] * len(text) + owners[is_kept] + start)
    kmers, owners = np.divmod(np.sort(pd.unique(np.concatenate(entries))), len(text))
    return owners, kmers
