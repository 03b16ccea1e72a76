"""The dot chart: labelled scores, one to a line. It is laid out by hand, so that no labels can collide."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reportgen.render.charts.style import CLAIM, COLOURS, DASHES, GREY, INK, PALE, PROPER, SCORE, fitted, width_of
from reportgen.results import Dot, Dots, number

WIDE, NARROW = 440, 230  # Layout: in points, like all lengths here.
LABELS = 215  # Layout: the widest that labels may be, beside their lines.
LEADING, GAP = 10, 5  # Layout: of a line of text, and between rows or columns.
BELOW, ABOVE = 29, 3  # Layout: the plot's margins.
INDENT = 16  # Layout: leaves room for a panel's letter, and for the first tick's label.


def dot_chart(chart: Dots, is_narrow: bool, least_height: float = 0) -> Figure:
    """In a narrow one, each label stands above its line."""
    width = NARROW if is_narrow else WIDE
    labels = [fitted(dot.label, width - INDENT - GAP if is_narrow else LABELS, lines=2) for dot in chart.dots]
    # The main score's decimals serve for all.
    digits = min(chart.dots, key=lambda dot: (dot.tone != "main", not dot.measure.interval())).measure.digits
    values = [number(dot.measure.value, digits) for dot in chart.dots]
    proper = ["" if dot.against is None else f"vs {number(dot.against, digits)}" for dot in chart.dots]
    left = INDENT if is_narrow else max(map(width_of, labels)) + 2 * GAP
    value_end = 1.5 * GAP + max(map(width_of, values))
    right = width - value_end - (GAP + max(map(width_of, proper)) if any(proper) else 0) - 2

    rows = np.array([LEADING * (label.count("\n") + 1 + is_narrow) + GAP for label in labels])
    spare = max(0, least_height - BELOW - ABOVE - rows.sum()) / len(rows)
    ends = np.cumsum(rows + spare)
    places = ends - spare / 2 - ((LEADING + GAP) / 2 if is_narrow else rows / 2)
    height = ends[-1] + BELOW + ABOVE
    figure = Figure((width / 72, height / 72), dpi=72)
    axes = figure.add_axes((left / width, BELOW / height, (right - left) / width, ends[-1] / height))
    axes.set(ylim=(ends[-1], 0), yticks=[], xlabel=fitted(chart.x_label, right - left + 2 * INDENT))
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4 if max(map(len, values)) > 5 else 6, steps=[1, 2, 5, 10]))
    across = axes.get_yaxis_transform()
    axes.hlines(places, 0, 1, transform=across, color=PALE, linewidth=0.3, zorder=0)
    if chart.reference is not None:
        # In the colour of the score that it continues.
        colour = next((COLOURS[dot.tone] for dot in chart.dots if dot.measure.value == chart.reference), GREY)
        axes.axvline(chart.reference, color=colour, linewidth=0.6, linestyle=DASHES["muted"])

    def write(text: str, x: float, y: float, **style: Any) -> None:
        axes.text((x - left) / (right - left), y, text, transform=across, **style)

    for dot, place, label, value, versus in zip(chart.dots, places, labels, values, proper, strict=True):
        _mark(axes, dot, place)
        weight = 700 if dot.tone == "main" and chart.reference == dot.measure.value else 400
        if is_narrow:
            blank = {"facecolor": "white", "linewidth": 0, "pad": 0}
            write(label, left, place - GAP - 1, va="bottom", weight=weight, bbox=blank)
        else:
            write(label, left - 1.5 * GAP, place, ha="right", va="center", weight=weight, linespacing=1)
        # Bold as well as orange, for print in black and white.
        emphasis = (
            {"color": COLOURS["alert"], "weight": 700} if dot.tone == "alert" else {"color": INK, "weight": weight}
        )
        write(value, right + value_end, place + 3, ha="right", **emphasis)
        write(versus, right + value_end + GAP, place + 3, color=GREY)
    return figure


def _mark(axes: Axes, dot: Dot, place: float) -> None:
    colour, score = COLOURS[dot.tone], dot.measure
    axes.plot(score.bounds, [place, place], color=colour, linewidth=1.4, solid_capstyle="butt")
    axes.plot(score.value, place, color=colour, clip_on=False, zorder=3, **(CLAIM if dot.tone == "claim" else SCORE))
    if dot.against is not None:
        axes.plot([dot.against, score.value], [place, place], color=colour, linewidth=0.8, linestyle=":")
        axes.plot(dot.against, place, color=colour, **PROPER)
