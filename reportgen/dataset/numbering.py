"""Telling numbers that were issued, to rows or to subjects, from numbers that were measured."""

import numpy as np
import pandas as pd

LAST_START = 3  # Judgement: numbering starts at 0 or 1, or 101 or 201, and the first few may have dropped out.
BEYOND_MEASURES = 300  # Judgement: ages, heights, weights and pressures lie below this.
YEARS = (1900, 2100)  # Judgement.
FEWEST_DIGITS = 5  # Judgement: many measurements have four.
MOST_THINNED = 10  # Judgement: row numbers stay this dense after filtering; sparser ones are a sorted feature.
TIES_IF_RISING = 3  # Judgement: a sorted measurement that should have so many ties seldom has none.
TIES_IF_SHUFFLED = 25  # Judgement: far more, because any of a wide table's columns could lack them.


def is_whole(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return column.dtype.kind in "iu"
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return not ((np.floor(values) < values) | np.isinf(values)).any()


def is_code(column: pd.Series) -> bool:
    """Whether whole numbers could be those of subjects. An age or a year could not, unless each has as many rows."""
    lowest, highest = column.min(), column.max()
    if column.count() == 0 or lowest < 0 or YEARS[0] <= lowest <= highest <= YEARS[1]:
        return False
    return bool(lowest % 100 <= LAST_START or highest >= BEYOND_MEASURES or column.value_counts().nunique() == 1)


def is_dense(column: pd.Series) -> bool:
    """Whether most whole numbers in its range are in use."""
    return bool(float(column.max()) - float(column.min()) < 2 * column.nunique())


def is_long_code(column: pd.Series) -> bool:
    """Whether the numbers have one length, as a hospital's do, and are not rounded, as prices are."""
    lowest, highest = int(column.min()), int(column.max())
    return len(str(lowest)) == len(str(highest)) >= FEWEST_DIGITS and bool((column % 10 == 0).mean() < 0.5)


def is_serial(values: pd.Series) -> bool:
    """Whether distinct whole numbers lie so close that a measurement would have repeated some."""
    span = float(values.max()) - float(values.min()) + 1
    if span > MOST_THINNED * len(values) or not values.is_unique:
        return False
    steps = np.diff(values.to_numpy(dtype=float))
    is_sorted = (steps > 0).all() or (steps < 0).all()
    return bool(len(values) ** 2 / (2 * span) >= (TIES_IF_RISING if is_sorted else TIES_IF_SHUFFLED))
