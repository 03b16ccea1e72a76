"""The part of an identifier that names its subject, as S01 does in phon_R01_S01_3."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Integers, Random
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.likeness import keeps_outcome
from reportgen.dataset.subject_columns import are_many_and_small
from reportgen.dependence.intraclass import FEWEST_STEMS, are_alike
from reportgen.dependence.links import codes_of, firsts_of, nests
from reportgen.io import column_names as names

IDENTIFIERS_TRIED = 20_000  # Budget: a sample in which enough rows still share a stem.
MOST_PARTS = 8  # Budget.
FEW_FORMS = 5  # Judgement: identifiers are written to a few patterns; molecules and free text are not.
IN_FEW_FORMS = 0.8  # Judgement: the share of identifiers that must keep to them.
RECURRING = 1.5  # Judgement: visits have at most this many times as many names as the largest subject has rows.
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

    def rest_of(self, ids: pd.Series) -> pd.Series:
        def rest(text: str) -> str:
            parts = self.parts.findall(text)
            del parts[self.kept]
            return " ".join(parts)

        return ids.map(rest, na_action="ignore")


def stems_of(column: pd.Series, dataset: Dataset, random: Random) -> pd.Series | None:
    if pd.api.types.is_numeric_dtype(column):
        return None
    rows = np.sort(random.permutation(len(column))[:IDENTIFIERS_TRIED])
    sample = _text(column.iloc[rows])
    if sample.dropna().map(DONOR.match).notna().mean() > 0.5:
        stems = _text(column).str.extract(DONOR)[0]
    elif _keep_to_a_pattern(sample) and (stem := _alike_stem(sample, dataset, rows, random)):
        stems = stem.of(_text(column))
    else:
        return None
    # An identifier that lacks the stem still stands for itself.
    return stems.fillna(_text(column))


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(str, na_action="ignore").astype(object)


def _keep_to_a_pattern(ids: pd.Series) -> bool:
    separators = ids.dropna().map(lambda text: PARTS[0].sub("a", text))
    return bool(separators.value_counts(normalize=True).iloc[:FEW_FORMS].sum() >= IN_FEW_FORMS)


def _alike_stem(ids: pd.Series, dataset: Dataset, rows: Integers, random: Random) -> Stem | None:
    """From the finest stem upwards, take each one whose parts are more alike than chance: replicate, visit, subject.

    Starts come first, because an end that rows share is more often the number of a visit than a subject.
    """
    chosen, codes = None, codes_of(ids)
    coded = [(stem, stem.of(ids)) for stem in _stems(ids)]
    for stem, values in sorted(coded, key=lambda pair: (pair[0].kept.start is not None, -pair[1].nunique())):
        coarser = codes_of(values)
        if coarser.max() >= codes.max() or not nests(codes, coarser) or _ends_in_batch(values):
            continue
        one_each = firsts_of(codes, np.argsort(dataset.ranks[rows]))
        # A subtype in some of the names gives a few large sets, and leaves the other rows single.
        if np.count_nonzero(np.bincount(coarser) > 1) < FEWEST_STEMS:
            continue
        is_subject = keeps_outcome(dataset.target.columns[rows], coarser) or _precedes_visits(stem, ids, coarser)
        if is_subject and are_alike(dataset, rows[one_each], coarser[one_each], random):
            chosen, codes = stem, coarser
    return chosen


def _precedes_visits(stem: Stem, ids: pd.Series, codes: Integers) -> bool:
    """Whether the rest of each identifier tells a subject's visits apart, and not a hospital's patients."""
    rest = stem.rest_of(ids)
    recurs = rest.nunique() <= RECURRING * np.bincount(codes).max()
    if names.names_subject(str(ids.name)):
        # The name says that each is a patient, and three digits leave room for hundreds.
        return recurs and not re.search(r"\d{3}", str(rest.dropna().iloc[0]))
    return recurs or are_many_and_small(int(codes.max()) + 1, len(codes))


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
