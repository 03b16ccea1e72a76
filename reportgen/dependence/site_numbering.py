"""Subject numbers that restart at each site, so that one number stands for several people."""

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.likeness import MOST_COLUMNS, Groups, explained
from reportgen.dependence.links import codes_of, firsts_of

CROSSING = 1.3  # Judgement: the mean number of sites at which a number occurs; below it, a few subjects moved.
UNRELATED = 2.0  # Judgement: in standard errors; any sign of likeness across sites keeps the rows together.
FEWEST_NUMBERS = 5  # Judgement: with fewer, a likeness across sites could not be seen.
MANY_NUMBERS = 30  # Judgement: with fewer, a test may miss a likeness, so the gap itself must be next to none.
NO_GAP = 0.02  # Judgement.
IN_COMMON = 0.75  # Judgement: sites that each count from 1 share their numbers, but for dropouts.
MOST_SITES = 50  # Judgement.
MOST_TRIED = 20  # Budget.
ROWS_READ = 1_000  # Budget.


def within_sites(codes: Integers, dataset: Dataset, only_batches: bool) -> tuple[Integers, str] | None:
    """A code for each number at each site, and the site column, if a number's rows at two sites are unrelated."""
    if codes.max() + 1 < FEWEST_NUMBERS:
        return None
    outcome, classes = dataset.target.columns, dataset.target.strata
    features = dataset.features.iloc[:, :: 1 + dataset.features.shape[1] // MOST_COLUMNS]
    ends = dataset.features.columns[:MOST_TRIED].union(dataset.features.columns[-MOST_TRIED:], sort=False)
    for name, column in [*dataset.batches.items(), *dataset.features[ends[:0] if only_batches else ends].items()]:
        if column.iloc[:ROWS_READ].nunique() > MOST_SITES:
            continue
        sites = pd.factorize(column, use_na_sentinel=False)[0]
        if not 0 < sites.max() < MOST_SITES:
            continue
        both = codes_of(pd.Series(codes * (sites.max() + 1) + sites))
        if both.max() + 1 < CROSSING * (codes.max() + 1) or not _numbers_from_the_start(codes, sites):
            continue
        others = features.drop(columns=str(name), errors="ignore")
        if name not in dataset.batches:
            # Any feature that varies within subjects divides them too, but seldom into single rows or alike ones.
            is_key = column.dtype.kind == "O" and both.max() + 1 == len(both) and codes.max() + 1 >= MANY_NUMBERS
            if not (is_key or Groups.of(both, others, outcome, classes).likeness.is_clear):
                continue
        each = firsts_of(both)
        across = Groups.of(codes[each], others.iloc[each], outcome[each], classes[each])
        agreement = explained(outcome[each], codes[each]).max() * np.sqrt(len(each) - codes.max() - 1)
        is_seen = codes.max() + 1 >= MANY_NUMBERS or across.likeness.gap < NO_GAP
        if is_seen and max(across.likeness.z, across.likeness_in_panel.z, agreement) < UNRELATED:
            return both, str(name)
    return None


def _numbers_from_the_start(codes: Integers, sites: Integers) -> bool:
    """Whether most of the numbers of the other sites are also in use at the largest."""
    used = pd.DataFrame({"code": codes, "site": sites}).drop_duplicates()
    is_largest = used["site"] == used["site"].value_counts().idxmax()
    return bool(used.loc[~is_largest, "code"].isin(used.loc[is_largest, "code"]).mean() > IN_COMMON)
