"""The charts of one set of predictions, each with the sentence that explains it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.results import Chart, Figure, Histogram, Line, Lines, round_edges
from reportgen.scoring import calibration, curves
from reportgen.scoring.forecasts import Forecasts
from reportgen.scoring.intervals import Sample

POINTS = 41  # Layout.
BINS = 40  # Layout.
TAIL = 0.01  # Judgement: the share of forecasts at each end, where a curve would rest on too few.
FEWEST_IN_TAIL = 3  # Judgement.
REACH = 5  # Layout: a decision curve runs to this many times the share of events.
DIP = 0.2  # Layout: and down to this share of its height below zero.


class Panel(NamedTuple):
    chart: Chart
    caption: str


def figure_of(name: str, lead: str, panels: Sequence[Panel]) -> list[Figure]:
    marks = [f"({letter}) " for letter in "abcd"] if panels[1:] else [""]
    caption = " ".join([lead, *(mark + panel.caption for mark, panel in zip(marks, panels, strict=False))])
    return [Figure(name, caption.strip(), [panel.chart for panel in panels])] if panels else []


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.4g}") for value in values] if np.abs(values).max() <= 1 else values.tolist()


def calibration_plot(repeats: Sequence[Forecasts], samples: Sequence[Sample], widening: float) -> list[Panel]:
    """Nothing where the line cannot be fitted."""
    if not calibration.has_line(repeats):
        return []
    first, predicted = repeats[0], np.concatenate([forecasts.predicted for forecasts in repeats])
    tail = min(0.25, max(TAIL, FEWEST_IN_TAIL / len(first.rows)))
    inner = np.quantile(predicted, [tail, 1 - tail])
    # On round numbers, so that no end of the curve is one patient's forecast.
    steps = round_edges(inner, BINS)
    fine = (steps[1] - steps[0]) / 10
    at = first.possible(np.unique(np.clip(steps, *(np.round(inner / fine) * fine))), fine)
    band = curves.smooth_calibration(repeats, at, samples, widening)
    smooth = Line("Smoothed", _rounded(at), _rounded(band.centre), band=(_rounded(band.low), _rounded(band.high)))
    means, observed = calibration.bins(repeats, samples[0].units)
    limits = first.possible(round_edges(np.concatenate([inner, band.centre, means, observed]), BINS))[[0, -1]].tolist()
    lines = [smooth, Line("Ideal", limits, limits, "muted")]
    caption = "Calibration plot. The curve is a spline with its 95% band"
    if len(means) > 1:
        lines.insert(1, Line("Grouped", _rounded(means), _rounded(observed), is_joined=False))
        caption += f", and the dots are {len(means)} groups of about equal size"
    counts, edges = np.histogram(predicted, np.linspace(limits[0], limits[1], BINS + 1))
    spread = Histogram("", "Rows", edges.tolist(), (counts / len(repeats)).tolist())
    caption += f". The bars show how the {first.plural} are distributed (square-root scale)"
    if beyond := round((len(predicted) - counts.sum()) / len(repeats)):
        caption += f", except for {beyond:,} beyond the axis"
    chart = Lines(*first.axes, lines, is_square=True, x_range=limits, y_range=limits, distribution=spread)
    return [Panel(chart, f"{caption}.")]


def decision_curve(
    repeats: Sequence[Forecasts], samples: Sequence[Sample], widening: float, threshold: float | None
) -> list[Panel]:
    if not repeats or not 0 < (share := float(repeats[0].observed.mean())) < 1:
        return []
    end = max(min(0.95, REACH * share), min(2 * (threshold or 0), (1 + (threshold or 0)) / 2))
    thresholds = np.linspace(0, end, POINTS)
    at, band = _rounded(thresholds), curves.net_benefit(repeats, thresholds, samples, widening)
    lines = [
        Line("Model", at, _rounded(band.centre), band=(_rounded(band.low), _rounded(band.high))),
        Line("Treat all", at, _rounded((share - thresholds) / (1 - thresholds)), "muted"),
    ]
    heights = [-DIP * share, (1 + DIP) * share]
    chart = Lines("Risk threshold", "Net benefit", lines, True, [0, at[-1]], heights, zero="None", cut_off=threshold)
    caption = (
        "Decision curve with its 95% band. The model is useful at the thresholds where its net benefit is higher than "
        "that of treating everyone and that of treating no one."
    )
    return [Panel(chart, caption + " The upright line marks the cut-off." * (threshold is not None))]
