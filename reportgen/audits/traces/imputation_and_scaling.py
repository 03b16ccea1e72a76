"""Marks that scaling and imputation leave in a table's columns."""

from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.audit import skipped
from reportgen.engine.study import Study
from reportgen.predictors.steps import SCALE
from reportgen.results import Finding, Measure, counted, listed, percent, quoted

FEWEST_VALUES = 20  # Judgement: distinct values of a continuous column; in a small table, half its rows.
TOLERANCE = 0.002  # Judgement: what rounding leaves of a mean of 0 and an SD of 1.
FEWEST_FILLED = 5  # Simulation: rows that hold an imputed value.
SPIKE = 3  # Simulation: an imputed value is this many times as common as any other.
MOST_CELLS = 500_000  # Budget.
FEWEST_FILLED_COLUMNS = 0.01  # Judgement: a share, because among thousands of columns a few spike by chance.
FILLED_BY_CLASS_FAILS = 0.05  # Judgement: the share of rows with a cell that was imputed by class.
TOO_FEW = skipped("too few continuous columns")


class Spikes(NamedTuple):
    is_filled: Labels  # For each column.
    cells: Labels  # The cells that hold their column's filled-in value.
    values: Floats


def check_imputation(study: Study, columns: Integers) -> Finding | None:
    """On one row of each subject, as a value that a subject repeats would pass for a spike."""
    if not len(columns):
        return TOO_FEW
    design = study.design
    rows = design.one_row_each
    values, names = study.dataset.numeric[np.ix_(rows, columns)], study.dataset.origins[columns]
    return _filled_by_class(values, names, design.classes[rows]) or _filled(values, names)


def _filled_by_class(values: Floats, names: Labels, classes: Integers) -> Finding | None:
    found = [spikes(values[classes == code]) for code in np.unique(classes)]
    fills = np.array([np.where(own.is_filled, own.values, np.nan) for own in found])
    differs = np.fmax.reduce(fills, axis=0) > np.fmin.reduce(fills, axis=0)
    if differs.mean() < FEWEST_FILLED_COLUMNS:
        return None
    share = sum(int(own.cells[:, differs].any(axis=1).sum()) for own in found) / len(values)
    return Finding(
        status="fail" if share >= FILLED_BY_CLASS_FAILS else "warn",
        summary=f"In {listed(map(quoted, names[differs]), at_most=3)}, missing cells seem to have been filled with the "
        f"average of each row’s own class. This leaks the outcome into {percent(share)} of the rows.",
        columns=list(names[differs]),
        measures={"filled_by_class": Measure(share)},
    )


def _filled(values: Floats, names: Labels) -> Finding | None:
    found = spikes(values)
    if found.is_filled.mean() < FEWEST_FILLED_COLUMNS:
        return None
    share = float(found.cells.any(axis=1).mean())
    return Finding(
        status="pass",
        summary=f"In {listed(map(quoted, names[found.is_filled]), at_most=3)}, missing cells seem to have been filled "
        f"with the column’s average, test rows included ({percent(share)} of rows have such a cell). This step does "
        "not use the outcome, and seldom changes a score.",
        columns=list(names[found.is_filled]),
        measures={"filled": Measure(share)},
    )


def check_scaling(study: Study, columns: Integers) -> Finding | None:
    """On every row: only there are the means and ranges exact."""
    if not len(columns):
        return TOO_FEW
    columns = columns[: max(10, MOST_CELLS // len(study.design.units))]
    is_standard, is_ranged = scaled(study.dataset.numeric[:, columns])
    count, how = max((int(is_standard.sum()), "mean 0 and SD 1"), (int(is_ranged.sum()), "a range of exactly 0 to 1"))
    if count < max(2, len(columns) / 4):
        return None
    is_redone = SCALE in study.model.steps
    effect = "Scaling does not use the outcome, and is harmless in practice."
    if is_redone:
        effect = "This estimate is not affected, as the model scales the columns again inside each fold."
    return Finding(
        status="avoided" if is_redone else "pass",
        summary=f"The file was scaled on all its rows: {count:,} of {counted(len(columns), 'continuous column')} "
        f"checked have {how}. {effect}",
        measures={"scaled": Measure(count / len(columns))},
    )


def _runs(ordered: Floats) -> Floats:
    """For each sorted cell, how many in a row so far have had its value."""
    places = np.arange(len(ordered))[:, None]
    is_new = np.vstack([np.ones(ordered.shape[1], dtype=bool), ordered[1:] != ordered[:-1]])
    return np.asarray(places + 1 - np.maximum.accumulate(np.where(is_new, places, 0), axis=0))


def are_continuous(values: Floats) -> Labels:
    """Whether each column has many values, none of them in most rows."""
    ordered = np.sort(values, axis=0)
    distinct = 1 + np.count_nonzero(np.diff(ordered, axis=0) > 0, axis=0)
    reach = int(0.6 * len(values))
    is_mostly_one = (ordered[reach:] == ordered[: len(values) - reach]).any(axis=0)
    return np.asarray((distinct >= min(FEWEST_VALUES, len(values) / 2)) & ~is_mostly_one)


def scaled(values: Floats) -> tuple[Labels, Labels]:
    """Whether each column has mean 0 and SD 1, and whether it runs from exactly 0 to exactly 1."""
    count = np.count_nonzero(~np.isnan(values), axis=0)
    spread = np.nanstd(values, axis=0)
    off = np.minimum(np.abs(spread - 1), np.abs(spread * np.sqrt(count / (count - 1)) - 1))
    # Draws from a standard normal distribution come ever closer to it as the rows grow.
    tolerance = np.minimum(TOLERANCE, 0.05 / np.sqrt(count))
    is_standard = (np.abs(np.nanmean(values, axis=0)) < tolerance) & (off < tolerance)
    spans = (np.nanmin(values, axis=0) == 0) & (np.abs(np.nanmax(values, axis=0) - 1) < 1e-6)
    # A proportion reaches its bounds in many rows; a rescaled measurement, in one or two.
    at_ends = np.count_nonzero((values == 0) | (values > 1 - 1e-6), axis=0)
    return is_standard, spans & (at_ends <= 2 + 0.002 * count)


def spikes(values: Floats) -> Spikes:
    """Columns in which one value is far the most common, and is the mean or the median of the others."""
    ordered = np.sort(values, axis=0)
    runs = _runs(ordered)
    modes = ordered[runs.argmax(axis=0), np.arange(values.shape[1])]
    cells = values == modes
    count, runner_up = cells.sum(axis=0), np.where(ordered == modes, 0, runs).max(axis=0)
    below, above = (values < modes).sum(axis=0), (values > modes).sum(axis=0)
    offsets = np.nan_to_num(values - modes)
    is_mean = np.abs(offsets.sum(axis=0)) < 0.01 * np.sqrt((below + above) * np.square(offsets).sum(axis=0))
    is_median = np.abs(below - above) <= runner_up
    is_spike = (count >= SPIKE * runner_up + FEWEST_FILLED - SPIKE) & (np.minimum(below, above) > SPIKE * runner_up)
    # Zero is the natural resting place of a change or a log ratio.
    is_filled = is_spike & (is_mean | is_median) & (modes != 0) & ~np.isnan(values).any(axis=0)
    return Spikes(is_filled, cells & is_filled, modes)
