"""Numbers that are not what they seem: missing values in disguise, gross outliers, and columns that repeat."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels

CODES = (99, 999, 9_999, 99_999, 999_999, 9_999_999, 888, 8_888, -1, -9, -88, -99, -888, -999, -9_999, -99_999)
STEPS_APART = 3  # Judgement: a value stands apart when it is this many of the finest steps from the next.
FEWEST_VALUES = 10  # Judgement: with fewer distinct values, a column is a scale or a code.
FAR = 3.5  # Judgement: how far zero is below the other values, in their robust SDs.
VERY_FAR = 6.0  # Judgement: the same, where that is the only sign.
MOST_ZEROS = 0.35  # Judgement: a commoner zero more likely means 'none', as in no capital gain.
MOST_DOUBTFUL_ZEROS = 0.6  # Judgement: the same, in a table that is known to write 0 for missing.
MOST_WITH_ZEROS = 50  # Judgement: zeros in more columns are an assay's floor, as in log counts.
SPARSE_COLUMNS = 20  # Judgement: a table is sparse when half its columns, and at least this many, hold zeros.
TAIL = 0.01  # Judgement: the share of values at each end that is left out of a column's usual range.
OUTLYING = 5  # Judgement: an outlier lies this many such ranges beyond that range.
MOST_SKEW = 4  # Judgement: one half of a compact column is at most this many times as wide as the other.
CELLS_AT_ONCE = 4_000_000  # Budget.


@dataclass(frozen=True, eq=False)
class SortedColumns:
    """Columns in ascending order, as rows, with missing values last."""

    values: Floats

    @cached_property
    def counts(self) -> Integers:
        return np.asarray(np.count_nonzero(~np.isnan(self.values), axis=1))

    def at(self, places: Labels) -> Floats:
        places = np.clip(places.astype(np.intp), 0, np.maximum(self.counts - 1, 0))
        return np.take_along_axis(self.values, places[:, None], axis=1)[:, 0]

    def equal_to(self, values: Floats) -> Integers:
        return np.asarray(np.count_nonzero(self.values == values[:, None], axis=1))


def profile(matrix: Floats) -> pd.DataFrame:
    """A row for each column: its distinct values, any code for missing, and how odd its zeros and extremes are."""
    size = max(1, CELLS_AT_ONCE // len(matrix))
    parts = (np.ascontiguousarray(matrix[:, start : start + size].T) for start in range(0, matrix.shape[1] or 1, size))
    with np.errstate(all="ignore"):
        return pd.concat(map(_profile, parts), ignore_index=True)


def _profile(columns: Floats) -> pd.DataFrame:
    ordered = SortedColumns(np.sort(columns, axis=1))
    rises = np.diff(ordered.values, axis=1)
    distinct = np.count_nonzero(rises > 0, axis=1) + 1
    step = rises.min(axis=1, where=rises > 0, initial=np.inf)
    code = _code(ordered, step, distinct)
    is_whole = ~(np.floor(columns) < columns).any(axis=1)
    hashes = [blake2b((column + 0.0).tobytes(), digest_size=12).digest() for column in columns]
    basics = {"distinct": distinct, "is_whole": is_whole, "fingerprint": hashes, "code": code}
    return pd.DataFrame({**basics, **_zeros(ordered, step, distinct), **_extremes(ordered, distinct)})


def _code(ordered: SortedColumns, step: Floats, distinct: Integers) -> Floats:
    """The highest or lowest value, if it is a usual code and far from the rest; else NaN."""
    last = ordered.counts - 1
    lowest, highest = ordered.values[:, 0], ordered.at(last)
    lows, highs = ordered.equal_to(lowest), ordered.equal_to(highest)
    above, below = ordered.at(lows), ordered.at(last - highs)

    def is_code(value: Floats, count: Integers, gap: Floats, room: Labels) -> Labels:
        recurs = (count > 1) | (np.abs(value) >= 999)
        is_apart = gap >= np.maximum(STEPS_APART * step, room)
        return np.asarray(np.isin(value, CODES) & recurs & (distinct > 2) & is_apart)

    # A negative number among positive ones is odd however near them it is.
    is_low = (lowest < 0) & is_code(lowest, lows, above - lowest, np.where(above >= 0, 0, highest - above))
    is_high = (highest > 0) & is_code(highest, highs, highest - below, below - np.where(is_low, above, lowest))
    return np.where(is_high, highest, np.where(is_low, lowest, np.nan))


def _zeros(ordered: SortedColumns, step: Floats, distinct: Integers) -> dict[str, Labels]:
    zeros = np.where(ordered.values[:, 0] == 0, ordered.equal_to(ordered.values[:, 0]), 0)
    others = ordered.counts - zeros
    lowest, low, lower, median, upper = (ordered.at(zeros + share * others) for share in (0, 0.05, 0.25, 0.5, 0.75))
    share, distance = zeros / ordered.counts, median / ((upper - lower) / 1.349)
    # The other values thin out well before zero, as those of a count or an amount do not.
    is_apart = (zeros > 0) & (distinct > FEWEST_VALUES) & (lowest >= STEPS_APART * step)
    is_apart &= (lowest >= median / 20) & (low >= median / 4) & (share <= MOST_DOUBTFUL_ZEROS)
    is_far = ((distance >= FAR) & (zeros >= 3) & (share <= MOST_ZEROS)) | (distance >= VERY_FAR)
    return {"zeros": zeros, "zeros_apart": is_apart, "zeros_far": is_apart & is_far & (low >= median / 2)}


def _extremes(ordered: SortedColumns, distinct: Integers) -> dict[str, Labels]:
    last, tail = ordered.counts - 1, np.ceil(TAIL * ordered.counts)
    lowest, low, median, high, highest = (ordered.at(place) for place in (0 * last, tail, last / 2, last - tail, last))
    # A long tail is in the nature of abundances and incomes, so only a column with a compact middle is judged.
    lower, upper = ordered.at(0.25 * last), ordered.at(0.75 * last)
    is_compact = (high - median <= MOST_SKEW * (median - low)) & (median - low <= MOST_SKEW * (high - median))
    span = np.where(is_compact & (distinct > FEWEST_VALUES) & (upper > lower), high - low, np.inf)
    reach = np.nan_to_num(np.maximum(highest - high, low - lowest) / span)
    return {"floor": low - OUTLYING * span, "ceiling": high + OUTLYING * span, "reach": reach}


def disguised_zeros(columns: pd.DataFrame) -> Labels:
    """Whether each profiled column's zeros look like missing values.

    Zeros that only stand apart may be real, so they count once some column shows that the table uses zero in this way.
    In a table that is sparse throughout, such as one of counts, most columns with zeros must show it.
    """
    zeros = columns["zeros"][columns["distinct"] > FEWEST_VALUES]
    holding = np.count_nonzero(zeros)
    is_sparse = holding > max(len(zeros) / 2, SPARSE_COLUMNS)
    is_habit = bool(holding <= MOST_WITH_ZEROS and columns["zeros_far"].sum() > (holding / 2 if is_sparse else 0))
    return np.asarray(columns["zeros_apart"] & is_habit)
