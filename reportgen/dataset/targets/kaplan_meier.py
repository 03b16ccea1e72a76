"""Kaplan–Meier curves by predicted risk, with the numbers at risk."""

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats
from reportgen.dataset.targets.panels import Panel
from reportgen.results import AtRisk, Line, Lines, Tone, round_edges
from reportgen.scoring.follow_up import FollowUp

GROUPS: dict[str, Tone] = {"Low": "main", "Middle": "muted", "High": "alert"}
POINTS = 100  # Layout: on round times, so that no step shows one patient's.
TICKS = 6  # Layout.
FEWEST_AT_RISK = 5  # Judgement: a curve stops where fewer are left.


def by_risk_group(follow_up: FollowUp, risks: Floats, duration: str) -> list[Panel]:
    """Nothing if the risks or the rows are too few for two groups."""
    thirds = np.searchsorted(np.quantile(risks, [1 / 3, 2 / 3]), risks)
    members = {name: thirds == code for code, name in enumerate(GROUPS) if np.sum(thirds == code) >= FEWEST_AT_RISK}
    if len(members) < 2:
        return []
    groups = {name: FollowUp(follow_up.times[own], follow_up.events[own]) for name, own in members.items()}
    end = max(np.sort(group.times)[-FEWEST_AT_RISK] for group in groups.values())
    grid, ticks = (_from_zero(end, count) for count in (POINTS, TICKS))
    lines = [_curve(name, group, grid) for name, group in groups.items()]
    counts = {name: [int(np.sum(group.times >= tick)) for tick in ticks] for name, group in groups.items()}
    lowest = np.floor(10 * min(min(line.band[0]) for line in lines if line.band)) / 10
    x_range, y_range = [0.0, float(grid[-1]) or 1.0], [min(float(lowest), 0.9), 1.01]
    chart = Lines(
        duration, "Share free of the event", lines, False, x_range, y_range, at_risk=AtRisk(ticks.tolist(), counts)
    )
    caption = (
        "Kaplan–Meier curves in thirds of predicted risk, with 95% confidence bands that treat rows as independent."
    )
    return [Panel(chart, caption)]


def _from_zero(end: float, count: int) -> Floats:
    edges = round_edges(np.array([0, end]), count).round(12)
    return np.asarray(edges[(edges >= 0) & (edges <= end)])


def _curve(name: str, group: FollowUp, grid: Floats) -> Line:
    """The band is Greenwood's, on the log scale."""
    times = grid[grid <= np.sort(group.times)[-FEWEST_AT_RISK]]
    at_risk, events = group.at_risk(), group.event_counts
    variance = group.at(np.cumsum(events / at_risk / np.maximum(at_risk - events, 1)), times, 0)
    survival, factor = group.survival(times), np.exp(ndtri(0.975) * np.sqrt(variance))
    centre, low, high = (
        np.minimum(values, 1).round(4).tolist() for values in (survival, survival / factor, survival * factor)
    )
    return Line(name, times.tolist(), centre, GROUPS[name], (low, high))
