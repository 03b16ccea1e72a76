"""Rows of a text table that are not samples: blank ones, repeats of the header, totals and footnotes."""

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.io.cells import EXACT_BELOW, is_number, is_word, text_columns
from reportgen.io.header import COLUMNS_READ, Row, filled
from reportgen.io.table import with_columns

FEWEST_SUMMED = 10  # Judgement: among fewer rows, the last can equal the sum of the others by chance.
ROWS_READ = 300  # Budget.
TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "median"}
TOTALS |= {"summe", "gesamt", "gesamtergebnis", "mittelwert", "somme", "moyenne", "total général"}
SPREADS = {"sd", "std", "stdev", "sem", "n", "min", "max"}
"""Summaries only below one of the totals: SD is also stable disease."""


def without_footer(frame: pd.DataFrame, header: Row | None) -> tuple[pd.DataFrame, int]:
    """Without blank rows, repeats of the header, and notes or totals at the foot, of which the count is returned."""
    is_blank = frame[0].isna().to_numpy(copy=True)
    if is_blank.any():
        is_blank[is_blank] = frame[is_blank].isna().all(axis=1)
    if header and len(text_columns(frame)) == len(header):
        is_blank |= (frame.to_numpy(dtype=object, na_value="") == np.array(header, dtype=object)).all(axis=1)
    rows = np.flatnonzero(~is_blank)
    end = len(rows)
    while end > 1 and (_is_footer(frame, rows[end - 1]) or _is_sum(frame, rows[:end])):
        end -= 1
    if end == len(frame):
        return frame, 0
    # Their empty cells had turned whole numbers into floats.
    floats = frame.iloc[rows[:end]].select_dtypes(float)
    whole = floats.loc[:, ((floats % 1 == 0) & (floats.abs() < EXACT_BELOW)).all()].astype(np.int64)
    return with_columns(frame.iloc[rows[:end]], dict(whole.items())), len(rows) - end


def _is_footer(frame: pd.DataFrame, place: int) -> bool:
    row = frame.iloc[[place]].to_numpy(dtype=object, na_value="")[0].tolist()
    column, first = next(((column, str(cell)) for column, cell in enumerate(row) if cell != ""), (0, ""))
    if first.strip(" :").lower() in TOTALS:
        # 'Average' may also be a category.
        return int((frame[column] == first).sum()) == 1
    if first.lower() in SPREADS:
        return any(str(cell).lower() in TOTALS for cell in frame[column].iloc[max(0, place - len(SPREADS)) : place])
    is_prose = " " in first.strip() or first.startswith(("#", "!"))
    if not (is_prose and is_word(first) and filled(row) <= max(1, len(row) // 4)):
        return False
    # A sparse sample has numbers further along, or values that other samples have too.
    above = frame.iloc[: min(place // 2, ROWS_READ)]
    has_numbers = any(is_number(str(cell)) for cell in row[column + 2 :])
    return not has_numbers and not any(cell in set(above[at]) for at, cell in enumerate(row) if cell != "")


def _is_sum(frame: pd.DataFrame, rows: Integers) -> bool:
    """Whether the last of the rows adds up the others, under any label or none."""
    numbers = frame.iloc[:, :COLUMNS_READ].select_dtypes("number")
    last = numbers.iloc[rows[-1]].to_numpy(dtype=float)
    is_large = np.abs(last) > numbers.iloc[rows[:-1][:ROWS_READ]].abs().max().to_numpy(dtype=float)
    if len(rows) < FEWEST_SUMMED or not is_large.any():
        return False
    adds_up = np.isclose(numbers.iloc[: rows[-1]].sum().to_numpy(dtype=float), last, rtol=1e-4, atol=0)
    return bool((adds_up & is_large).any() and adds_up[~np.isnan(last)].mean() > 0.5)
