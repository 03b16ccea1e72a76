"""Whether predictions can be taken at face value: the calibration line, and outcomes in bins of forecasts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from reportgen.arrays import Floats, Integers
from reportgen.results import Measure
from reportgen.scoring import intervals
from reportgen.scoring.association import units_per_level
from reportgen.scoring.forecasts import Forecasts
from reportgen.scoring.intervals import Sample
from reportgen.scoring.predictions import Predictions

MOST_PREDICTIONS = 100_000  # Budget: further repeats are left out.
WALD_HOLDS = 1.1  # Judgement: while the jackknife's margin is within this factor of Wald's, that covers 92.5%.
MOST_BINS = 10  # Literature: tenths of risk, as in the Hosmer–Lemeshow test.
UNITS_PER_BIN = 20  # Judgement: enough for a usable mean.
FEWEST_IN_BIN = 5  # Judgement: a smaller bin could point to a person.


class CalibrationLine(NamedTuple):
    slope: Measure  # Of the outcome on the forecast, in log odds for probabilities. Below 1, forecasts are too extreme.
    intercept: Measure  # What must be added to every forecast to make them right on average.
    error: float  # The mean distance between the forecasts and the fitted line.


def forecasts_in(predictions: Predictions, kind: type[Forecasts]) -> list[Forecasts]:
    """Each repeat's, or none if the model gives no probabilities."""
    repeats = predictions.pooled[: max(1, MOST_PREDICTIONS // len(predictions.pooled[0].rows))]
    return list(filter(None, map(kind.of, repeats)))


def has_line(repeats: Sequence[Forecasts]) -> bool:
    return bool(repeats) and all(forecasts.varies and forecasts.has_finite_slope for forecasts in repeats)


def line(repeats: Sequence[Forecasts], design: Sample) -> CalibrationLine:
    slopes, errors = [], []
    for forecasts in repeats:
        linear = forecasts.linear
        columns = np.column_stack([(linear - linear.mean()) / linear.std(), np.ones(len(linear))])
        weights = forecasts.coefficients(columns[:, :1])
        fitted = forecasts.mean_at(columns @ weights)
        own = forecasts.own_slope(blocks_of(forecasts, design))
        slopes.append(
            _first_coefficient(weights[0], columns, fitted, forecasts, design) / linear.std() if own is None else own
        )
        errors.append(np.abs(fitted - forecasts.predicted).mean())
    slope = _measure(slopes, design)
    return CalibrationLine(slope, intercept(repeats, design), float(np.mean(errors)))


def intercept(repeats: Sequence[Forecasts], design: Sample) -> Measure:
    """Calibration-in-the-large, with the slope held at 1."""
    shifts = []
    for forecasts in repeats:
        shift, ones = forecasts.shift(), np.ones((len(forecasts.rows), 1))
        shifts.append(_first_coefficient(shift, ones, forecasts.mean_at(forecasts.linear + shift), forecasts, design))
    return _measure(shifts, design)


def blocks_of(forecasts: Forecasts, design: Sample) -> Integers:
    """Each forecast's independent block, numbered from 0."""
    return np.unique(design.jackknife_blocks(np.unique(forecasts.rows))[forecasts.rows], return_inverse=True)[1]


def effects(columns: Floats, fitted: Floats, forecasts: Forecasts, design: Sample) -> Floats:
    """How far the coefficients move when each block is left out, by one Newton step."""
    block, width = blocks_of(forecasts, design), columns.shape[1]
    by_block = csr_array((np.ones(len(block)), (block, np.arange(len(block)))))
    weighted = columns * forecasts.variance_at(fitted)[:, None]
    by_row = (weighted[:, :, None] * columns[:, None]).reshape(len(block), -1)
    hessians = (by_block @ by_row).reshape(-1, width, width)
    gradients = by_block @ (columns * (fitted - forecasts.observed)[:, None])
    rest = hessians.sum(axis=0) - hessians + 1e-9 * np.eye(width)
    return np.linalg.solve(rest, gradients[..., None])[..., 0]


def _first_coefficient(value: float, columns: Floats, fitted: Floats, forecasts: Forecasts, design: Sample) -> Floats:
    """Its value, Wald's margin, and then its effects."""
    wald = forecasts.wald_margin(columns, fitted, np.eye(columns.shape[1])[:1])
    return np.concatenate([[value], wald, effects(columns, fitted, forecasts, design)[:, 0]])


def _measure(by_repeat: list[Floats], design: Sample) -> Measure:
    """Held-out rows get Wald's interval, which other software prints, unless the jackknife shows it too narrow."""
    value, wald, *moves = map(float, np.mean(by_repeat, axis=0))
    margin = float(intervals.margins(np.array(moves), intervals.overlap(len(by_repeat), design)))
    margin = wald if design.is_held_out and margin <= WALD_HOLDS * wald else margin
    return Measure(value, value - margin, value + margin)


def bins(repeats: Sequence[Forecasts], units: Integers) -> Floats:
    """The mean forecasts and the mean outcomes, in bins of about equal size."""
    stacked = Forecasts.joined(repeats)
    count = int(np.clip(len(np.unique(units[stacked.rows])) // UNITS_PER_BIN, 3, MOST_BINS))
    edges = np.unique(np.quantile(stacked.predicted, np.linspace(0, 1, count + 1)[1:-1]))
    places = np.searchsorted(edges, stacked.predicted)
    kept = np.flatnonzero(units_per_level(places, units[stacked.rows]) >= FEWEST_IN_BIN)
    sums = [np.bincount(places, values)[kept] for values in (stacked.predicted, stacked.observed)]
    return np.array(sums) / np.bincount(places)[kept]
