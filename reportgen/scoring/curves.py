"""The smooth calibration curve and the decision curve, each with a 95% band.

Where several samples count the same rows in different ways (by patient and by site), a band is the widest of theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Integers
from reportgen.scoring import calibration, intervals
from reportgen.scoring.forecasts import Forecasts
from reportgen.scoring.intervals import Sample

KNOTS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}  # Literature: Harrell's quantiles.
CASES_FOR_FOUR_KNOTS = 100  # Literature: about where Harrell moves from three knots to four.
FEWEST_CASES_TO_BEND = 20  # Judgement: with fewer, the curve is the calibration line.


class Band(NamedTuple):
    centre: Floats
    low: Floats
    high: Floats


def smooth_calibration(repeats: Sequence[Forecasts], at: Floats, samples: Sequence[Sample], widening: float) -> Band:
    """The mean outcome at these forecasts, by a restricted cubic spline on the scale of the calibration line."""
    stacked = type(repeats[0]).joined(repeats)
    linear = stacked.linear
    cases = stacked.cases / len(repeats)
    knots = np.unique(np.quantile(linear, KNOTS[4 if cases >= CASES_FOR_FOUR_KNOTS else 3]))
    knots = knots[:0] if cases < FEWEST_CASES_TO_BEND else knots
    basis = _spline(linear, knots)
    centre, spread = basis.mean(axis=0), basis.std(axis=0)
    columns, grid = (
        np.column_stack([(values - centre) / spread, np.ones(len(values))])
        for values in (basis, _spline(stacked.linear_at(at), knots))
    )
    weights = stacked.coefficients(columns[:, :-1])
    fitted = stacked.mean_at(columns @ weights)
    margins = [
        intervals.margins(calibration.effects(columns, fitted, stacked, sample) @ grid.T, widening)
        for sample in samples
    ]
    # The jackknife sees no doubt in a stretch where every outcome is the same.
    margin = np.max([*margins, stacked.wald_margin(columns / np.sqrt(len(repeats)), fitted, grid)], axis=0)
    return Band(*(stacked.mean_at(grid @ weights + side * margin) for side in (0, -1, 1)))


def _spline(values: Floats, knots: Floats) -> Floats:
    """The values, and a column for each bend. It is a straight line beyond the outer knots."""
    if len(knots) < 3:
        return values[:, None]
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    ramps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([values, ramps[:, :-1] - ramps[:, -1:]])


def net_benefit(repeats: Sequence[Forecasts], thresholds: Floats, samples: Sequence[Sample], widening: float) -> Band:
    """True positives per row, less false positives weighted by the threshold's odds (Vickers and Elkin)."""
    stacked = type(repeats[0]).joined(repeats)
    cleared = np.searchsorted(thresholds, stacked.predicted, "right")

    def by_block(blocks: Integers, weights: Floats) -> Floats:
        """The sums over the rows that are called positive at each threshold."""
        shape = blocks.max() + 1, len(thresholds) + 1
        sums = np.bincount(blocks * shape[1] + cleared, weights, shape[0] * shape[1]).reshape(shape)
        return sums[:, :0:-1].cumsum(axis=1)[:, ::-1]

    margins, rows = [], len(cleared)
    for sample in samples:
        blocks = calibration.blocks_of(stacked, sample)
        gains = (by_block(blocks, stacked.observed) - thresholds * by_block(blocks, np.ones(rows))) / (1 - thresholds)
        total = gains.sum(axis=0)
        margins.append(intervals.margins((total - gains) / (rows - np.bincount(blocks))[:, None], widening))
    return Band(*(total / rows + side * np.max(margins, axis=0) for side in (0, -1, 1)))
