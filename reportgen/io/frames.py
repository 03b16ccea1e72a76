"""DataFrames, brought to the few types that a file's columns have."""

import re
from typing import Any

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.cells import EXACT_BELOW, label_text, text_columns
from reportgen.io.table import RawTable, with_columns

ROWS_READ = 200  # Budget.


def from_frame(frame: pd.DataFrame) -> RawTable:
    """The index becomes a column, unless it only numbers the rows."""
    limits.check_cells(*frame.shape, "The table")
    given = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns.tolist()]
    index = _index(frame.index, given)
    frame = frame.reset_index(drop=True)
    if not index.columns.empty:
        frame = pd.concat([index, frame], axis=1)
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    unusual = [place for place, dtype in enumerate(frame.dtypes.tolist()) if not _is_usual(dtype)]
    frame = with_columns(frame, {place: _plain(frame[place]) for place in unusual})
    has_types = _has_types(frame)
    return RawTable(
        frame.set_axis([*index.columns, *given], axis=1), row_names=list(index.columns), has_types=has_types
    )


def _has_types(frame: pd.DataFrame) -> bool:
    """A table that is all text, fractions too, was read without types, and so declares nothing."""
    if len(text_columns(frame)) < frame.shape[1]:
        return True
    return not any(re.fullmatch(r"-?\d*[.,]\d+", str(cell)) for cell in frame.iloc[:ROWS_READ].to_numpy().ravel())


def _index(index: pd.Index, taken: list[str]) -> pd.DataFrame:
    levels = {}
    for place, name in enumerate(index.names):
        values = index.get_level_values(place)
        only_counts = name is None and index.nlevels == 1 and values.dtype.kind in "iuf"
        if not only_counts and (name is None or str(name) not in taken):
            levels[str(name) if name is not None else "index" if not place else f"index {place + 1}"] = values
    return pd.DataFrame(levels)


def _is_usual(dtype: Any) -> bool:
    if isinstance(dtype, pd.StringDtype):
        return dtype.na_value is not pd.NA
    return isinstance(dtype, np.dtype) and dtype.kind in "biufOM"


def _plain(column: pd.Series) -> Any:
    kind = column.dtype.kind
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        return column if levels.dtype.kind in "biuf" or levels.inferred_type == "string" else _spelled(column)
    if kind == "c":
        raise InputError("Complex numbers cannot be audited. Give the real and imaginary parts a column each.")
    if kind == "m":
        return column.dt.total_seconds().astype(float)
    if kind == "M":
        return pd.to_datetime(column.astype(object), utc=True).dt.tz_localize(None)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if kind in "biu" and not column.hasnans:
        return pd.Series(np.array(column.tolist()))
    if kind == "f" or (kind in "iu" and not (column.astype(float).abs() >= EXACT_BELOW).any()):
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
    return _spelled(column)


def _spelled(column: pd.Series) -> pd.Series:
    return column.astype(object).map(label_text, na_action="ignore").where(column.notna(), np.nan)
