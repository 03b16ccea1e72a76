"""The authors' own folds, as a column spells them."""

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.given_roles import TESTING, TRAINING, held_out_rows, marks_a_split
from reportgen.io.cells import as_text
from reportgen.io.column_names import words

TRAINS = -2  # Layout: in place of the fold of a row that only ever trains.
UNKNOWN = -1  # Layout: pandas' code for an empty cell.


def fold_codes(column: pd.Series) -> Integers:
    """Folds are numbered from 0. As in scikit-learn's PredefinedSplit, −1 marks a row that is never tested."""
    filled, said = column.dropna(), set(words(str(column.name)))
    is_flag = filled.nunique() == 2 and "fold" not in said and not said.isdisjoint(TESTING | TRAINING)
    if marks_a_split(column) or is_flag:
        codes = np.full(len(column), UNKNOWN)
        codes[column.notna()] = np.where(held_out_rows(filled.reset_index(drop=True))[0], 0, TRAINS)
        return codes
    trains = as_text(column).str.lower().isin({"-1", *TRAINING}).to_numpy() if len(filled) else column.notna()
    return np.where(trains, TRAINS, pd.factorize(column.mask(trains), sort=True)[0])
