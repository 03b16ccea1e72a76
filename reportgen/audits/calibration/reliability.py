"""Whether predictions can be taken at face value: the calibration line, the reliability curve and net benefit."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.special import betaincinv, expit, logit, stdtrit

from reportgen.arrays import Floats, Integers
from reportgen.predictors.solvers import newton
from reportgen.results.measure import Measure
from reportgen.scoring import intervals
from reportgen.scoring.association import units_per_level
from reportgen.scoring.predictions import Predicted

SUREST = 1e-4
"""Probabilities nearer than this to 0 or 1 are taken to be this near, so that their log odds are finite."""
MOST_BINS, UNITS_PER_BIN, FEWEST_IN_BIN = 10, 20, 5


class Forecasts(NamedTuple):
    """What one repeat said of each row, and what came about."""

    rows: Integers
    said: Floats
    happened: Floats
    are_chances: bool

    @classmethod
    def of(cls, part: Predicted) -> Self:
        """A quantity, the chance of the positive class, or of several classes the chance of the likeliest."""
        if part.scores is None:
            return cls(part.rows, part.predicted, part.observed, are_chances=False)
        named = np.ones(len(part.rows), dtype=int) if part.classes == 2 else part.scores.argmax(axis=1)
        return cls(part.rows, part.scores[np.arange(len(named)), named], 1.0 * (part.observed == named), True)

    @property
    def linear(self) -> Floats:
        return np.asarray(logit(np.clip(self.said, SUREST, 1 - SUREST))) if self.are_chances else self.said

    def mean_at(self, linear: Floats) -> Floats:
        return np.asarray(expit(linear)) if self.are_chances else linear

    @property
    def overlap(self) -> int:
        """How many of the rarer outcome lie among the other's forecasts. With none, the slope is infinite."""
        ones, zeros = self.linear[self.happened == 1], self.linear[self.happened == 0]
        if not (len(ones) and len(zeros)):
            return 0
        among = np.sum(ones <= zeros.max()), np.sum(zeros >= ones.min())
        return int(min(*among, np.sum(ones >= zeros.min()), np.sum(zeros <= ones.max())))


class Line(NamedTuple):
    slope: Measure
    """Of the outcome on the forecast, in log odds for chances. Below 1, forecasts are too extreme."""
    intercept: Measure
    """What must be added to every forecast to make them right on average."""
    error: float
    """The mean distance between the forecasts and the fitted line."""


def line(repeats: Sequence[Forecasts], blocks: Integers) -> Line:
    """`blocks` gives each row of the dataset a block that is independent of the others."""
    slopes, intercepts, errors = [], [], []
    for forecasts in repeats:
        linear, ones = forecasts.linear, np.ones((len(forecasts.rows), 1))
        standard = (linear - linear.mean()) / linear.std()
        if forecasts.are_chances:
            weights = newton(standard[:, None], forecasts.happened, penalty=1e-6)
            shift = brentq(lambda by, f=forecasts, x=linear: expit(x + by).sum() - f.happened.sum(), -50, 50)
        else:
            weights = np.array([np.mean(standard * forecasts.happened), forecasts.happened.mean()])
            shift = float(np.mean(forecasts.happened - linear))
        columns = np.column_stack([standard, ones])
        fitted = forecasts.mean_at(columns @ weights)
        slopes.append(np.append(weights[0], _effects(columns, fitted, forecasts, blocks)) / linear.std())
        intercepts.append(np.append(shift, _effects(ones, forecasts.mean_at(linear + shift), forecasts, blocks)))
        errors.append(np.abs(fitted - forecasts.said).mean())
    return Line(_measure(np.array(slopes)), _measure(np.array(intercepts)), float(np.mean(errors)))


def _effects(columns: Floats, fitted: Floats, forecasts: Forecasts, blocks: Integers) -> Floats:
    """How far the first coefficient moves when each block is left out, by one Newton step."""
    block, width = np.unique(blocks[forecasts.rows], return_inverse=True)[1], columns.shape[1]
    by_block = csr_array((np.ones(len(block)), (block, np.arange(len(block)))))
    weighted = columns * (fitted * (1 - fitted))[:, None] if forecasts.are_chances else columns
    curvatures = (by_block @ (weighted[:, :, None] * columns[:, None]).reshape(len(block), -1)).reshape(
        -1, width, width
    )
    gradients = by_block @ (columns * (fitted - forecasts.happened)[:, None])
    rest = curvatures.sum(axis=0) - curvatures + 1e-9 * np.eye(width)
    return np.linalg.solve(rest, gradients[..., None])[:, 0, 0]


def _measure(by_repeat: Floats) -> Measure:
    """Each row holds a repeat's value, then its effects."""
    value, *effects = by_repeat.mean(axis=0)
    inflation = intervals.OVERLAP if len(by_repeat) > 1 else intervals.SINGLE_ROUND
    margin = stdtrit(max(1, len(effects) - 1), 0.975) * np.sqrt(inflation * (len(effects) - 1) * np.var(effects))
    return Measure(float(value), float(value - margin), float(value + margin))


def curve(repeats: Sequence[Forecasts], units: Integers) -> Floats:
    """Rows of mean forecast, mean outcome and the ends of its interval, over bins of about equal size."""
    rows, said, happened = (np.concatenate([forecasts[field] for forecasts in repeats]) for field in range(3))
    count = int(np.clip(len(np.unique(units[rows])) // UNITS_PER_BIN, 3, MOST_BINS))
    edges = np.unique(np.quantile(said, np.linspace(0, 1, count + 1)[1:-1]))
    bins = np.searchsorted(edges, said)
    points = []
    for number, size in enumerate(units_per_level(bins, units[rows])):
        if size >= FEWEST_IN_BIN:
            inside = bins == number
            # A row counts once, however many repeats put it here.
            cases, mean = min(size, np.sum(inside) / len(repeats)), happened[inside].mean()
            margin = 1.96 * happened[inside].std() / np.sqrt(cases)
            ends = mean - margin, mean + margin
            if repeats[0].are_chances:
                ends = betaincinv(mean * cases + 0.5, (1 - mean) * cases + 0.5, [0.025, 0.975])
            points.append([said[inside].mean(), mean, *ends])
    return np.reshape(points, (-1, 4)).T


def net_benefit(forecasts: Forecasts, thresholds: Floats) -> Floats:
    """True positives per row, less false positives weighted by the threshold's odds (Vickers and Elkin)."""
    found, false = (
        np.sum(forecasts.happened == outcome)
        - np.searchsorted(np.sort(forecasts.said[forecasts.happened == outcome]), thresholds)
        for outcome in (1, 0)
    )
    return np.asarray((found - false * thresholds / (1 - thresholds)) / len(forecasts.rows))
