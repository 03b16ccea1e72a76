"""Columns that match a group one to one, and so only name it again."""

import numpy as np
import pandas as pd

from reportgen.dataset.likeness import ordered_codes
from reportgen.dataset.numbering import is_serial, is_whole
from reportgen.io import column_names as names

FEWEST_GROUPS = 10  # Judgement: with fewer, a category may match them by chance or by design.
FEWEST_REPEATS = 0.1  # Judgement: of the rows; where nearly all are distinct, any fine column matches.
ROWS_COMPARED = 50  # Budget: enough to rule out nearly all of a wide table's columns at once.


def group_aliases(group: pd.Series, features: pd.DataFrame) -> list[str]:
    if not FEWEST_GROUPS <= group.nunique() <= (1 - FEWEST_REPEATS) * group.count():
        return []
    codes = ordered_codes(group)
    rows = np.flatnonzero(codes >= 0)
    firsts = rows[np.unique(codes[rows], return_index=True)[1]]
    repeats = np.setdiff1d(rows, firsts)[:ROWS_COMPARED]
    later, first = (features.iloc[part].to_numpy(object, na_value="") for part in (repeats, firsts[codes[repeats]]))
    return [
        name
        for name in features.columns[(later == first).all(axis=0)].tolist()
        if _holds_names(features[name].iloc[firsts])
        and features[name].iloc[rows].groupby(codes[rows]).nunique().max() == 1
    ]


def _holds_names(each: pd.Series) -> bool:
    """Given a value for each group, in the groups' order. A weight may differ between all of them too."""
    if each.nunique() < len(each):
        return False
    if each.dtype.kind == "O" or names.may_end_in_id(str(each.name)):
        return True
    return is_whole(each) and (is_serial(each) or each.max() - each.min() + 1 == len(each))
