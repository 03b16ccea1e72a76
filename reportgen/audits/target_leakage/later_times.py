"""The signs that a column times something during the follow-up, or says whether that thing happened."""

import numpy as np

from reportgen.arrays import Floats, Integers
from reportgen.scoring import association

OFTEN = 0.25  # Judgement: the share of the rows in which two endpoints' times are the same.
FEWEST_SHARED = 10  # Judgement: distinct such times.
BY_CHANCE = 1e-6  # Judgement: the chance that an honest column would show such a sign.
FEW_OUTLAST = 0.05  # Judgement: errors of entry, as a share of the values that would outlast follow-up by chance.
BEFORE_ENTRY = 0.05  # Judgement: the share of such times that may precede follow-up, and so be negative.
ITS_FLAG = 0.9  # Judgement: the agreement of an endpoint's flag with whether its time comes before follow-up ends.


def often_equals(cells: Floats, times: Floats) -> bool:
    """In any unit of time: the commonest ratio of the two is taken as the conversion."""
    is_usable = (times > 0) & (cells > 0)
    ratios = np.log(cells[is_usable] / times[is_usable]).round(2)
    distinct, counts = np.unique(ratios, return_counts=True)
    shared = times[is_usable][ratios == distinct[counts.argmax()]] if len(ratios) else times[:0]
    return len(shared) >= OFTEN * len(times) and len(np.unique(shared)) >= FEWEST_SHARED


def never_outlasts(cells: Floats, times: Floats, units: int) -> bool:
    is_known = ~np.isnan(cells + times)
    cells, times, units_per_row = cells[is_known], times[is_known], units / len(is_known)
    by_chance = np.searchsorted(np.sort(times), cells).sum() / max(1, len(times)) * units_per_row
    outlasting = (cells > times).sum() * units_per_row
    is_beyond_chance = np.exp(-by_chance) < BY_CHANCE and outlasting <= FEW_OUTLAST * by_chance
    return bool(is_beyond_chance and np.mean(cells < 0) <= BEFORE_ENTRY)


def is_flag_of(codes: Integers, cells: Floats, times: Floats) -> bool:
    """Whether a column's levels tell the rows in which `cells` ends before `times`, by balanced accuracy."""
    is_sooner = cells < times
    if not 0 < is_sooner.mean() < 1:
        return False
    table = association.cross_table(codes, is_sooner.astype(int))
    return bool((table / table.sum(axis=0)).max(axis=1).sum() / 2 >= ITS_FLAG)
