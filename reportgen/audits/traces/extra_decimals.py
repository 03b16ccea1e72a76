"""Rows of some classes with more decimals than were measured, such as 2.4501 meals a day.

Weka's SMOTE draws a separate gap for each column, so its rows lie on no line. But like any interpolation it leaves the
grid on which a column was recorded, spares the largest class, and never goes beyond the real rows of a class.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from reportgen.arrays import Floats, Integers, Labels
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, capitalised, counted, listed, percent, quoted

MOST_COLUMNS = 100  # Budget.
MOST_DECIMALS = 7  # Judgement: beyond these, a number counts as not rounded.
PRECISION = 2e-7  # Literature: about twice the relative error of a number that was stored in single precision.
FEWEST_CELLS = 10  # Judgement: to show a column's grid, or to have left it.
ON_GRID = 0.98  # Judgement: the share of an untouched class on the grid, which leaves room for slips.
SMALLEST_SHARE = 0.1  # Judgement: of a class's rows.
BEYOND = 0.1  # Simulation: of the columns' extremes, the share that rows off the grid may hold and still be blends.
CHANCE = 0.01  # Judgement: that real rows would hold so few of the extremes.


class OffGrid(NamedTuple):
    share: float  # Of the class's rows.
    columns: Labels  # Whether each is one that they leave the grid in.
    are_blends: bool


def check(study: Study, rows: Integers, columns: Integers) -> Finding | None:
    columns = np.sort(columns[:MOST_COLUMNS])
    values, codes = study.dataset.numeric[np.ix_(rows, columns)], study.design.classes[rows]
    classes = {int(code): values[codes == code] for code in np.unique(codes)}
    if len(classes) < 2:
        return None
    digits = {code: _digits(own) for code, own in classes.items()}
    grids = {code: _grid(own, digits[code]) for code, own in classes.items()}
    plain = min(grids, key=lambda code: grids[code].sum())
    grid, is_rounded = grids[plain], grids[plain][0] < MOST_DECIMALS
    if not is_rounded.any():
        return None
    # Among many columns, a few seem coarser than the rest by chance.
    grid[0] = np.maximum(grid[0], np.median(grid[0, is_rounded]))
    is_off = {code: np.logical_and(*(own > grid[:, None])) for code, own in digits.items()}
    found = {code: off for code, own in classes.items() if (off := _off_grid(own, is_off[code]))}
    if not found:
        return None
    first, *rest = sorted(found, key=lambda code: (not found[code].are_blends, -found[code].share))
    most, labels = found[first], {code: quoted(study.target.stratum(code)) for code in classes}
    names = list(study.dataset.origins[columns[most.columns]])
    evidence = (
        f"{percent(most.share)} of the rows of class {labels[first]} have extra decimals in "
        f"{counted(len(names), 'column')}, against {percent(is_off[plain][:, most.columns].any(axis=1).mean())} of "
        f"class {labels[plain]}"
    )
    summary = f"{capitalised(evidence)}. Were some rows synthesised, imputed or taken from another source?"
    if most.are_blends:
        summary = (
            f"Many rows seem to be synthetic: {evidence}, and they lie between the other rows of their class. This is "
            "typical of SMOTE. Test rows are then blends of training rows, which inflates the score."
        )
    others = f" Rows of {listed(labels[code] for code in rest)} have extra decimals too." if rest else ""
    return Finding(
        status="fail" if most.are_blends else "open",
        summary=summary,
        detail=f"The columns are {listed(map(quoted, names))}.{others}",
        columns=names,
        measures={"off_grid": Measure(most.share)},
    )


def _digits(values: Floats) -> Floats:
    """Each cell's decimals, and its significant digits: a file may be rounded to a fixed number of either."""
    sizes = np.abs(np.nan_to_num(values)).clip(max=1 / PRECISION**2)
    decimals = np.sum([np.abs(sizes - sizes.round(d)) > PRECISION * sizes for d in range(MOST_DECIMALS)], axis=0)
    return np.array([decimals, decimals + np.floor(np.log10(np.where(sizes > 0, sizes, 1)))])


def _grid(values: Floats, digits: Floats) -> Floats:
    """The digits to which each column is recorded. A column that is nearly always one value, such as 0, shows none."""
    grid = np.full((2, values.shape[1]), 2.0 * MOST_DECIMALS)
    for place, column in enumerate(values.T):
        is_telling = np.abs(column - np.sort(column)[np.isfinite(column).sum() // 2]) > 0
        if is_telling.sum() >= FEWEST_CELLS:
            grid[:, place] = np.quantile(digits[:, is_telling, place], ON_GRID, axis=1, method="higher")
    return grid


def _off_grid(values: Floats, is_off: Labels) -> OffGrid | None:
    """None unless many rows leave the grid in several columns at once, and with values that differ, unlike a mean."""
    distinct = np.array([len(np.unique(column[off])) for column, off in zip(values.T, is_off.T, strict=True)])
    columns = distinct >= np.maximum(max(FEWEST_CELLS, SMALLEST_SHARE * len(values) / 2), is_off.sum(axis=0) / 2)
    counts = is_off[:, columns].sum(axis=1)
    is_new, share = counts > 0, float(np.mean(counts > 0))
    if share < SMALLEST_SHARE or np.mean(counts[is_new] > 1) < 0.5:
        return None
    if is_new.all():
        return OffGrid(share, columns, are_blends=False)
    both_ends = np.hstack([values[:, columns], -values[:, columns]])
    is_beyond = np.fmax.reduce(both_ends[is_new]) > np.fmax.reduce(both_ends[~is_new])
    by_chance = binom.cdf(is_beyond.sum(), len(is_beyond), share)
    return OffGrid(share, columns, bool(is_beyond.mean() <= BEYOND and by_chance <= CHANCE))
