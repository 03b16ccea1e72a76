"""Telling DNA, RNA and protein from other text, and turning them into numbers."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers
from reportgen.io import column_names as names

Letters: TypeAlias = tuple[str, ...]
BASES = tuple("ACGT")
RESIDUES = tuple("ACDEFGHIKLMNPQRSTVWY")
RESIDUE_KINDS = {
    "small": "AGPST",
    "cysteine": "C",
    "acid or amide": "DENQ",
    "aromatic": "FWY",
    "basic": "HKR",
    "hydrophobic": "ILMV",
}
"""Dayhoff's groups. Their 36 pairs stand in for 400 dipeptides, most of which a short protein lacks."""

FEWEST_SEQUENCES = 8  # Judgement: fewer distinct values are categories.
SHORTEST = 7  # Judgement: the median length.
PURITY = 0.98  # Judgement: of letters in the alphabet; a tenth of those in words are B, J, O, U or Z.
FEWEST_RESIDUES_USED = 15  # Judgement: real proteins use nearly all twenty.
MOST_POSITION_FEATURES = 800  # Budget.
VALUES_READ = 1_000  # Budget.
UNKNOWN = -1


def is_sequence(column: pd.Series) -> bool:
    """Whether the column holds DNA, RNA or protein. A cell's barcode is DNA too, but serves as a name."""
    if pd.api.types.is_numeric_dtype(column) or "barcode" in names.words(str(column.name)):
        return False
    distinct = pd.Series(column.dropna().unique()[:VALUES_READ], dtype=object).map(str)
    if len(distinct) < FEWEST_SEQUENCES or distinct.str.fullmatch(r"\s*[A-Za-z*.\r\n-]+\s*").mean() < PURITY:
        return False
    text = cleaned(distinct)
    if text.str.len().median() < SHORTEST:
        return False
    known = _usage(text).drop("X", errors="ignore")
    residues = known[known.index.isin(RESIDUES)]
    return is_nucleic(text) or (len(residues) >= FEWEST_RESIDUES_USED and residues.sum() >= PURITY * known.sum())


def cleaned(column: pd.Series) -> pd.Series:
    """Capital letters only, without gaps or stops. A missing sequence is an empty one."""
    return column.astype(object).fillna("").map(str).str.upper().str.replace("[^A-Z]", "", regex=True)


def is_nucleic(text: pd.Series) -> bool:
    shares = _usage(text)
    return bool(shares[shares.index.isin([*BASES, "U", "N"])].sum() >= PURITY)


def _usage(text: pd.Series) -> pd.Series:
    return pd.Series(list("".join(text.iloc[:VALUES_READ].str[:VALUES_READ]))).value_counts(normalize=True)


@dataclass(frozen=True, eq=False)
class Spelling:
    """Many sequences end to end, as codes of an alphabet whose every symbol stands for one letter or several."""

    codes: Integers
    owners: Integers  # The sequence that each code belongs to.
    symbols: int

    @classmethod
    def of(cls, text: pd.Series, alphabet: Letters) -> Self:
        table = np.full(256, UNKNOWN, dtype=np.int8)
        for code, letters in enumerate(alphabet):
            table[list(letters.encode())] = code
        if alphabet == BASES:
            table[ord("U")] = table[ord("T")]
        codes = table[np.frombuffer("".join(text).encode(), dtype=np.uint8)]
        return cls(codes, np.repeat(np.arange(len(text), dtype=np.int32), text.str.len()), len(alphabet))

    def other_strand(self) -> Self:
        """For BASES, whose order pairs the first with the last."""
        complement = np.where(self.codes == UNKNOWN, UNKNOWN, self.symbols - 1 - self.codes)
        return replace(self, codes=complement[::-1], owners=self.owners[::-1])

    def kmers(self, k: int) -> tuple[Integers, Integers]:
        """The sequence and the number of every run of k known letters."""
        count = max(0, len(self.codes) - k + 1)
        numbers = np.zeros(count, dtype=np.int64)
        is_whole = self.owners[:count] == self.owners[k - 1 :]
        for step in range(k):
            codes = self.codes[step : step + count]
            numbers = numbers * self.symbols + codes
            is_whole &= codes != UNKNOWN
        return self.owners[:count][is_whole], numbers[is_whole]


def kmer_features(column: pd.Series, like: pd.Series | None = None) -> pd.DataFrame:
    """Length and k-mer shares, and the letter at each position where the sequences are short and of one length.

    Each row's values come from its own sequence alone. `like` is the column that decides which features there are:
    give the training column there to get the same ones for a held-out table. Missing sequences give missing values.
    """
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    text = cleaned(pd.Series(distinct))
    pattern = text if like is None else cleaned(like.drop_duplicates())
    pattern = pattern[pattern != ""]
    alphabet = BASES if is_nucleic(pattern) else RESIDUES
    if alphabet == BASES:
        shares = {"".join(kmer): share for k in (1, 2, 3) for kmer, share in _shares(text, BASES, BASES, k).items()}
    else:
        kinds = _shares(text, tuple(RESIDUE_KINDS.values()), tuple(RESIDUE_KINDS), 2)
        shares = {" then ".join(kmer): share for kmer, share in (_shares(text, RESIDUES, RESIDUES, 1) | kinds).items()}
    features = {"length": text.str.len().to_numpy(dtype=float)} | {f"share of {kmer}": s for kmer, s in shares.items()}

    lengths = pattern.str.len().unique()
    if len(lengths) == 1 and lengths[0] * len(alphabet) <= MOST_POSITION_FEATURES:
        length = int(lengths[0])
        letters = Spelling.of(text.str[:length].str.ljust(length, "X"), alphabet).codes.reshape(-1, length)
        for place, (code, letter) in product(range(length), enumerate(alphabet)):
            features[f"{letter} at {place + 1}"] = (letters[:, place] == code).astype(float)

    values = np.column_stack(list(features.values()))
    values[(text == "").to_numpy()] = np.nan
    return pd.DataFrame(values[codes], index=column.index, columns=[f"{column.name}: {name}" for name in features])


def letter_shares(text: pd.Series, alphabet: Letters) -> Floats:
    return np.column_stack(list(_shares(text, alphabet, alphabet, 1).values()))


def _shares(text: pd.Series, alphabet: Letters, named: Letters, k: int) -> dict[Letters, Floats]:
    owners, numbers = Spelling.of(text, alphabet).kmers(k)
    width = len(alphabet) ** k
    counts = np.bincount(owners.astype(np.int64) * width + numbers, minlength=len(text) * width).reshape(-1, width)
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    return dict(zip(product(named, repeat=k), shares.T, strict=True))
