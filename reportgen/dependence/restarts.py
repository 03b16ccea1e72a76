"""Subject numbers that restart at each site, so that one number stands for several people."""

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.likeness import Groups, explained
from reportgen.dependence.links import codes_of, firsts_of

CROSSING = 1.3  # Judgement: the mean number of sites at which a number occurs; below it, a few subjects moved.
UNRELATED = 2.0  # Judgement: in standard errors; any sign of likeness across sites keeps the rows together.
FEWEST_NUMBERS = 10  # Judgement: with fewer, a likeness across sites could not be seen.
MOST_SITES = 50  # Judgement.
MOST_TRIED = 20  # Budget.


def within_sites(codes: Integers, dataset: Dataset) -> tuple[Integers, str] | None:
    """A code for each number at each site, and the site column, if a number's rows at two sites are unrelated."""
    if codes.max() + 1 < FEWEST_NUMBERS:
        return None
    outcome, classes = dataset.target.columns, dataset.target.strata
    ends = dataset.features.columns[:MOST_TRIED].union(dataset.features.columns[-MOST_TRIED:], sort=False)
    for name, column in [*dataset.batches.items(), *dataset.features[ends].items()]:
        sites = pd.factorize(column, use_na_sentinel=False)[0]
        if not 0 < sites.max() < MOST_SITES:
            continue
        both = codes_of(pd.Series(codes * (sites.max() + 1) + sites))
        if both.max() + 1 < CROSSING * (codes.max() + 1) or not _numbers_from_the_start(codes, sites):
            continue
        others = dataset.features.drop(columns=str(name), errors="ignore")
        # Rows that merely vary in a feature look the same, unless each number's rows at one site are alike.
        if name not in dataset.batches and not Groups.of(both, others, outcome, classes).likeness.is_clear:
            continue
        each = firsts_of(both)
        across = Groups.of(codes[each], others.iloc[each], outcome[each], classes[each])
        agreement = explained(outcome[each], codes[each]).max() * np.sqrt(len(each) - codes.max() - 1)
        if max(across.likeness.z, across.likeness_in_panel.z, agreement) < UNRELATED:
            return both, str(name)
    return None


def _numbers_from_the_start(codes: Integers, sites: Integers) -> bool:
    """Whether most of the numbers of the other sites are also in use at the largest."""
    used = pd.DataFrame({"code": codes, "site": sites}).drop_duplicates()
    is_largest = used["site"] == used["site"].value_counts().idxmax()
    return bool(used.loc[~is_largest, "code"].isin(used.loc[is_largest, "code"]).mean() > 0.5)
