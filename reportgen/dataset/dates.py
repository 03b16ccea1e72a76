"""Dates: telling them from other text, and reading them without guessing."""

import re

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io.cells import as_text

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d:?\d\d)?"
_DAYS = (
    r"(?:1[89]|2[01])\d\d[-/](?:0?[1-9]|1[0-2])(?:[-/][0-3]?\d)?",
    r"\d{4}\.[01]?\d\.[0-3]?\d",
    r"[0-3]?\d(?P<mark>[-/.])[0-3]?\d(?P=mark)(?:\d\d|\d{4})",
    rf"(?:[a-z]+,? )?(?:{_DAY}[-/ ]?)?{_MONTH}[-/ ]?(?:{_DAY},? )?(?:\d{{4}}|\d\d)",
)
DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(?:[T, ]+{_CLOCK})?|{_CLOCK}", re.IGNORECASE)
NUMERIC_DATE = r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)(?!\d)"
MOSTLY = 0.9  # Judgement: the share of a date column's cells that are dates.
VALUES_READ = 200  # Budget.


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind == "M"
    cells = column.dropna().iloc[:VALUES_READ].tolist()
    return sum(bool(DATE.fullmatch(str(cell))) for cell in cells) > MOSTLY * len(cells)


def read_times(column: pd.Series) -> pd.Series:
    """When each row was collected, as numbers or dates. Every row must have a time."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes.where(column.notna()) if column.cat.ordered else as_text(column)
        if not holds_dates(column):
            column = pd.to_numeric(column, errors="coerce").fillna(column).infer_objects()
    times = as_dates(column) if column.dtype.kind == "O" else column
    unknown = times.isna() if times.dtype.kind == "M" else ~np.isfinite(times)
    if unknown.any():
        raise InputError(
            f"--time needs a time for every row, but '{column.name}' has none in row {times.index[unknown][0]} "
            f"({unknown.sum():,} in all). Fill them in, or remove those rows."
        )
    return times


def as_dates(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        return column
    text = as_text(column).dropna().astype(str)
    is_date = text.map({cell: bool(DATE.fullmatch(cell)) for cell in text.unique()}).astype(bool)
    dates = _parsed(_year_first(text)) if is_date.all() else None
    is_read = is_date if dates is None else dates.notna()
    if dates is None or not is_read.all():
        row = text.index[~is_read][0]
        raise InputError(f"'{text[row]}' in row {row} of '{column.name}' is not a date. Write dates as 2024-01-31.")
    return dates.reindex(column.index)


def _year_first(text: pd.Series) -> pd.Series:
    """31/01/2024 and 01/31/2024 as 2024-01-31. Only a number above 12 tells which of the two a column uses."""
    parts = text.str.extract(NUMERIC_DATE).dropna().astype(int)
    if parts.empty:
        return text
    day_first, month_first = (bool((parts[place] > 12).any()) for place in (0, 1))
    if day_first == month_first and (parts[0] != parts[1]).any():
        row = parts.index[parts[0] != parts[1]][0]
        raise InputError(
            f"Cannot tell the day from the month in '{text[row]}' (row {row} of '{text.name}'). Write dates as "
            "2024-01-31."
        )

    def reordered(match: re.Match[str]) -> str:
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        # As in strptime, a year of two digits lies between 1969 and 2068.
        year = int(match[3]) if len(match[3]) == 4 else 1969 + (int(match[3]) - 69) % 100
        return f"{year}-{month:0>2}-{day:0>2}"

    return text.str.replace(NUMERIC_DATE, reordered, regex=True)


def _parsed(text: pd.Series) -> pd.Series:
    # A time of day alone would be given today's date.
    text = text.str.replace(r"^(?=\d{1,2}:)", "1970-01-01 ", regex=True)
    # Jan-24 is how a spreadsheet shows January 2024.
    text = text.str.replace(r"^([A-Za-z]+\.?[-/ ]?\d\d)$", r"1 \1", regex=True)
    return pd.to_datetime(text, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
