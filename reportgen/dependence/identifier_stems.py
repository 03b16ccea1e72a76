"""The part of an identifier that names its subject, as S01 does in phon_R01_S01_3."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Random
from reportgen.dependence.intraclass import FEWEST_STEMS, are_alike
from reportgen.dependence.links import codes_of, firsts_of, nests
from reportgen.io import column_names as names

IDENTIFIERS_TRIED = 20_000  # Budget: a sample in which enough rows still share a stem.
MOST_PARTS = 8  # Budget.
PARTS = re.compile(r"[^\W_]+"), re.compile(r"[^\W\d_]*\d+|[^\W\d_]+")
"""An identifier is cut at separators, or after numbers too."""
DONOR = re.compile(r"^((?:TCGA|TARGET)[-._]\w\w[-._][^\W_]{4,6}|GTEX[-._][^\W_]{4,5})(?![^\W_])", re.IGNORECASE)
"""The start of these consortia's barcodes names the donor. Other shared parts name sites and plates."""


@dataclass(frozen=True)
class Stem:
    """A way to keep some of an identifier's parts."""

    parts: re.Pattern[str]
    kept: slice

    def of(self, ids: pd.Series) -> pd.Series:
        return ids.map(lambda text: " ".join(self.parts.findall(text)[self.kept]) or None, na_action="ignore")


def stems_of(column: pd.Series, matrix: Floats, classes: Integers, random: Random) -> pd.Series | None:
    if pd.api.types.is_numeric_dtype(column):
        return None
    rows = np.sort(random.permutation(len(column))[:IDENTIFIERS_TRIED])
    sample = _text(column.iloc[rows])
    if sample.dropna().map(DONOR.match).notna().mean() > 0.5:
        stems = _text(column).str.extract(DONOR)[0]
    elif stem := _alike_stem(sample, matrix, rows, classes, random):
        stems = stem.of(_text(column))
    else:
        return None
    # An identifier that lacks the stem still stands for itself.
    return stems.fillna(_text(column))


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(str, na_action="ignore").astype(object)


def _alike_stem(ids: pd.Series, matrix: Floats, rows: Integers, classes: Integers, random: Random) -> Stem | None:
    """From the finest stem upwards, take each one whose parts are more alike than chance: replicate, visit, subject.

    Starts come first, because an end that rows share is more often the number of a visit than a subject.
    """
    chosen, codes = None, codes_of(ids)
    coded = [(stem, stem.of(ids)) for stem in _stems(ids)]
    for stem, values in sorted(coded, key=lambda pair: (pair[0].kept.start is not None, -pair[1].nunique())):
        coarser = codes_of(values)
        if FEWEST_STEMS <= coarser.max() + 1 <= codes.max() and nests(codes, coarser) and not _ends_in_batch(values):
            one_each = firsts_of(codes)
            if are_alike(matrix, rows[one_each], classes, coarser[one_each], random):
                chosen, codes = stem, coarser
    return chosen


def _stems(ids: pd.Series) -> Iterator[Stem]:
    """Each way to keep the start, the end or one part."""
    counts = {int(ids.dropna().map(parts.findall).map(len).median()): parts for parts in reversed(PARTS)}
    for usual, parts in counts.items():
        for cut in range(1, min(usual, MOST_PARTS)):
            yield from (Stem(parts, kept) for kept in (slice(cut), slice(cut, None), slice(cut, cut + 1)))


def _ends_in_batch(stems: pd.Series) -> bool:
    """As in plate07 and site_12."""
    words = [word for word in names.words(str(stems.dropna().iloc[0])) if word.isalpha()]
    return bool(words) and names.names_batch(words[-1])
