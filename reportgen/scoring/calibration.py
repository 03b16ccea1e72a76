"""Whether predictions can be taken at face value: the calibration line, the reliability curve and net benefit."""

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
MOST_BINS = 10  # Literature: tenths of risk, as in the Hosmer–Lemeshow test.
UNITS_PER_BIN = 20  # Judgement: enough for a usable band.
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
    blocks = design.jackknife_blocks(repeats[0].rows)
    slopes, intercepts, errors = [], [], []
    for forecasts in repeats:
        linear, ones = forecasts.linear, np.ones((len(forecasts.rows), 1))
        standard = (linear - linear.mean()) / linear.std()
        weights, shift = forecasts.regress(standard)
        columns = np.column_stack([standard, ones])
        fitted = forecasts.mean_at(columns @ weights)
        slopes.append(np.append(weights[0], _effects(columns, fitted, forecasts, blocks)) / linear.std())
        intercepts.append(np.append(shift, _effects(ones, forecasts.mean_at(linear + shift), forecasts, blocks)))
        errors.append(np.abs(fitted - forecasts.predicted).mean())
    widening = 1 if design.is_held_out else intervals.OVERLAP if len(repeats) > 1 else intervals.SINGLE_ROUND
    # Each holds a repeat's value, and then its effects.
    means = (np.mean(by_repeat, axis=0) for by_repeat in (slopes, intercepts))
    slope, intercept = (intervals.around(float(mean[0]), mean[1:], widening) for mean in means)
    return CalibrationLine(slope, intercept, float(np.mean(errors)))


def _effects(columns: Floats, fitted: Floats, forecasts: Forecasts, blocks: Integers) -> Floats:
    """How far the first coefficient moves when each block is left out, by one Newton step."""
    block, width = np.unique(blocks[forecasts.rows], return_inverse=True)[1], columns.shape[1]
    by_block = csr_array((np.ones(len(block)), (block, np.arange(len(block)))))
    weighted = columns * forecasts.variance_at(fitted)[:, None]
    by_row = (weighted[:, :, None] * columns[:, None]).reshape(len(block), -1)
    hessians = (by_block @ by_row).reshape(-1, width, width)
    gradients = by_block @ (columns * (fitted - forecasts.observed)[:, None])
    rest = hessians.sum(axis=0) - hessians + 1e-9 * np.eye(width)
    return np.linalg.solve(rest, gradients[..., None])[:, 0, 0]


def curve(repeats: Sequence[Forecasts], units: Integers) -> Floats:
    """Rows of mean forecast, mean outcome and the ends of its interval, over bins of about equal size."""
    parts = ((forecasts.rows, forecasts.predicted, forecasts.observed) for forecasts in repeats)
    rows, predicted, observed = map(np.concatenate, zip(*parts, strict=True))
    count = int(np.clip(len(np.unique(units[rows])) // UNITS_PER_BIN, 3, MOST_BINS))
    edges = np.unique(np.quantile(predicted, np.linspace(0, 1, count + 1)[1:-1]))
    bins = np.searchsorted(edges, predicted)
    points = []
    for number, size in enumerate(units_per_level(bins, units[rows])):
        if size >= FEWEST_IN_BIN:
            inside = bins == number
            # A row counts once, however many repeats put it here.
            ends = repeats[0].band(observed[inside], cases=min(size, np.sum(inside) / len(repeats)))
            points.append([predicted[inside].mean(), observed[inside].mean(), *ends])
    return np.reshape(points, (-1, 4)).T


def net_benefit(forecasts: Forecasts, thresholds: Floats) -> Floats:
    """True positives per row, less false positives weighted by the threshold's odds (Vickers and Elkin)."""
    risks = (np.sort(forecasts.predicted[forecasts.observed == outcome]) for outcome in (1, 0))
    found, false = (len(ordered) - np.searchsorted(ordered, thresholds) for ordered in risks)
    return np.asarray((found - false * thresholds / (1 - thresholds)) / len(forecasts.rows))
