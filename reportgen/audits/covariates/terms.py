"""Covariates as the columns of a regression, free to act in a curve."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, one_hot
from reportgen.dataset.levels import FEWEST_UNITS_NAMED

KNOTS = {
    0: (0.1, 0.5, 0.9),
    100: (0.05, 0.35, 0.65, 0.95),
    500: (0.05, 0.275, 0.5, 0.725, 0.95),
}
"""Harrell's quantiles (Regression Modeling Strategies, 2.4.6), by the fewest rows for which each is used."""
MOST_LEVELS = 20  # Budget: rarer levels are taken together.


def terms_of(columns: list[pd.Series]) -> Floats:
    """The columns hold no missing cell."""
    return np.hstack([spline(c.to_numpy()) if c.dtype.kind == "f" else _indicators(c) for c in columns])


def spline(values: Floats) -> Floats:
    """A restricted cubic spline: the values, and a term for each inner knot."""
    quantiles = KNOTS[max(rows for rows in KNOTS if rows <= len(values))]
    scaled = (values - np.median(values)) / (np.ptp(values) or 1)
    knots = np.unique(np.quantile(scaled, quantiles))
    cubes = np.maximum(scaled[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([scaled, slopes[:, :-1] - slopes[:, -1:]])


def is_usable(column: pd.Series) -> bool:
    return column.dtype.kind == "f" or (
        column.nunique() > 1 and 2 * column.isin(_common(column)).sum() > column.count()
    )


def _common(column: pd.Series) -> pd.Index:
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return counts[counts >= FEWEST_UNITS_NAMED].head(MOST_LEVELS).index


def _indicators(column: pd.Series) -> Floats:
    common = _common(column)
    return one_hot(common.get_indexer(pd.Index(column)), max(1, len(common)))
