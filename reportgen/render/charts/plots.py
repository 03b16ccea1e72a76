"""Each kind of chart but the dot chart, drawn on given axes."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from reportgen.render.charts.style import BLUE, COLOURS, DASHES, GREY, INK, PALE, SHADES, fitted, width_of
from reportgen.results import AtRisk, Bars, Density, Forest, Histogram, Lines, Matrix

RUG = 0.12  # Layout: the height of a distribution under a chart, as a share of the chart's.
REACH = 1.5  # Layout: a forest plot's axis runs so many times the spread of its values beyond them, at most.
BAR_LABELS, CLASS_LABELS = 125, 100  # Layout: the widest, in points.
CELL = 37  # Layout: the side of a matrix's cell, in points.


def _label_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)


def lines(axes: Axes, chart: Lines) -> None:
    for line in chart.lines:
        colour = COLOURS[line.tone]
        marker = "o" if len(line.x) < 20 and line.tone != "muted" and not chart.is_square else ""
        style = {"linestyle": DASHES[line.tone], "linewidth": 1.2, "marker": marker, "markersize": 3}
        if not line.is_joined:
            colour, style = INK, {"linestyle": "", "marker": "o", "markersize": 2.5}
        if chart.at_risk:
            style |= {"drawstyle": "steps-post", "marker": ""}
        axes.plot(line.x, line.y, color=colour, label=line.label, **style)
        if line.band:
            axes.fill_between(
                line.x, *line.band, color=colour, alpha=0.14, linewidth=0, step="post" if chart.at_risk else None
            )
    if all(line.x[0] == 0 and line.x[-1] == 1 and 0 <= min(line.y) <= max(line.y) <= 1 for line in chart.lines):
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
    if chart.zero:
        axes.axhline(0, color=INK, linewidth=0.6, label=chart.zero)
    if chart.cut_off is not None:
        axes.axvline(chart.cut_off, color=GREY, linewidth=0.5)
    if chart.x_range:
        axes.set(xlim=chart.x_range, ylim=chart.y_range)
    elif chart.is_square:
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    if chart.at_risk:
        _at_risk(axes, chart.at_risk)
    if chart.distribution:
        _distribution(axes, chart.distribution)
    # Above the axes, where no line can cross it.
    spacing: dict[str, Any] = {"handlelength": 1.8, "handletextpad": 0.4, "columnspacing": 0.9}
    if chart.is_square:
        spacing = {"handlelength": 1.1, "handletextpad": 0.25, "columnspacing": 0.55, "fontsize": 7.5}
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, borderpad=0.2, **spacing)


def _at_risk(axes: Axes, table: AtRisk) -> None:
    axes.set_xticks(table.times)
    under = axes.get_xaxis_transform()
    for place, (label, counts) in enumerate([("Number at risk", []), *table.counts.items()]):
        drop, weight = -34 - 10 * place, 400 if counts else 700
        axes.annotate(label, (0, 0), (-36, drop), "axes fraction", "offset points", size=7.5, weight=weight)
        for time, count in zip(table.times, counts, strict=False):
            axes.annotate(f"{count:,}", (time, 0), (0, drop), under, "offset points", ha="center", size=7.5)


def _distribution(axes: Axes, spread: Histogram) -> None:
    """In a strip between the plot and its x axis. Square roots keep the thin tail in sight."""
    strip = axes.inset_axes((0, -RUG, 1, 0.8 * RUG), xlim=axes.get_xlim())
    strip.stairs(np.sqrt(spread.counts), spread.edges, fill=True, color=GREY, alpha=0.55, linewidth=0)
    strip.set_axis_off()
    axes.spines["bottom"].set_position(("axes", -RUG))


def forest(axes: Axes, chart: Forest) -> None:
    summary = chart.summary
    marks = [(place, score.bounds) for place, score in enumerate(chart.sites.values()) if score]
    labels = [*chart.sites, *["Mean"] * bool(summary), *["New site"] * bool(summary and summary.new_site)]
    _label_rows(axes, labels)
    if chart.is_logarithmic:
        axes.set_xscale("log")
    low, high = _forest_range(chart)
    axes.set_xlim(low, high)
    if chart.is_logarithmic:
        ticks = LogLocator(subs=(1, 2, 5)) if high / low > 5 else MaxNLocator(4, steps=[1, 2, 5, 10])
        axes.xaxis.set(major_locator=LogLocator() if high / low > 100 else ticks, minor_locator=NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    if chart.ideal is not None:
        axes.axvline(chart.ideal, color=GREY, linewidth=1.2, linestyle=DASHES["muted"])
    for place, score in enumerate(chart.sites.values()):
        if score:
            axes.plot(score.bounds, [place, place], color=BLUE, linewidth=1, solid_capstyle="butt")
            axes.plot(score.value, place, "o", color=BLUE, markersize=3.5)
    if summary:
        place, (left, right), mean = len(chart.sites), summary.mean.bounds, summary.mean.value
        axes.fill([left, mean, right, mean], [place, place - 0.3, place, place + 0.3], color=BLUE, linewidth=0)
        marks.append((place, (left, right)))
        if span := summary.new_site:
            axes.plot([span.low, span.high], [place + 1] * 2, color=GREY, linewidth=3, solid_capstyle="butt")
            marks.append((place + 1, (span.low, span.high)))
    for place, (left, right) in marks:
        for end, arrow in [(low, "<")] * (left < low) + [(high, ">")] * (right > high):
            axes.plot(end, place, arrow, color=INK, markersize=3.5, clip_on=False)


def _forest_range(chart: Forest) -> tuple[float, float]:
    """One vague site, or the summary of a few, must not squeeze the rest."""
    scores = [score for score in chart.sites.values() if score]
    ends = [end for score in scores for end in score.bounds]
    if summary := chart.summary:
        ends += [*summary.mean.bounds, *([summary.new_site.low, summary.new_site.high] if summary.new_site else [])]
    values = [score.value for score in scores] + [chart.ideal] * (chart.ideal is not None)
    forth, back = (lambda x: np.log(np.maximum(x, 1e-3)), np.exp) if chart.is_logarithmic else (np.asarray, np.asarray)
    centres, reached = forth(np.array(values)), forth(np.array([*ends, *values]))
    room = max(REACH * np.ptp(centres), np.median([np.ptp(forth(np.array(score.bounds))) for score in scores]))
    low, high = max(reached.min(), centres.min() - room), min(reached.max(), centres.max() + room)
    pad = 0.04 * (high - low) or 0.01
    return float(back(low - pad)), float(back(high + pad))


def bars(axes: Axes, chart: Bars) -> None:
    bars = axes.barh(range(len(chart.counts)), list(chart.counts.values()), height=0.62, color=BLUE)
    axes.bar_label(bars, [f"{count:,}" for count in chart.counts.values()], padding=4)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(x=0.12)
    _label_rows(axes, [fitted(label, BAR_LABELS) for label in chart.counts])


def histogram(axes: Axes, chart: Histogram) -> None:
    axes.stairs(chart.counts, chart.edges, fill=True, color=PALE if chart.marker else BLUE)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    if chart.marker:
        value, above = chart.marker.measure.value, axes.get_xaxis_transform()
        axes.axvline(value, color=BLUE, linewidth=1.4)
        axes.annotate(chart.marker.label, (value, 1), (0, 3), above, "offset points", ha="center", color=BLUE)
        axes.margins(x=0.1)


def is_crowded(chart: Matrix) -> bool:
    """Whether the labels are too many or too wide to stand level under their columns."""
    wrapped = [textwrap.wrap(label, 9, break_long_words=False) for label in chart.labels]
    return len(wrapped) > 10 or any(lines[3:] or width_of("\n".join(lines)) > CELL for lines in wrapped)


def matrix(axes: Axes, chart: Matrix) -> None:
    counts = np.array(chart.counts)
    shares = counts / counts.sum(axis=1, keepdims=True)
    edges = np.arange(len(counts) + 1) - 0.5
    # Empty cells are left out of the drawing, which keeps the file small when there are many classes.
    for row, column in zip(*np.nonzero(shares >= 0.005), strict=True):
        axes.add_artist(Rectangle((column - 0.5, row - 0.5), 1, 1, color=SHADES(shares[row, column]), linewidth=0))
    for rule in (axes.hlines, axes.vlines):
        rule(edges, edges[0], edges[-1], color=PALE, linewidth=0.3, clip_on=False)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]))
    if len(counts) <= 12:
        # The counts are means over repeats, and 0.4 errors must not read as none.
        decimals = int(counts.max() < 100 and bool((counts % 1).any()))
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.62 else INK
            axes.text(column, row, f"{count:,.{decimals}f}", ha="center", va="center", color=colour)
    labels = [fitted(label, CLASS_LABELS) for label in chart.labels]
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded(chart) else {}
    axes.set_xticks(range(len(labels)), labels if slant else [textwrap.fill(label, 9) for label in labels], **slant)
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(length=0, labelsize=min(8.5, 220 / len(labels)))
    axes.spines[:].set_visible(False)


def density(axes: Axes, chart: Density) -> None:
    counts = np.sqrt(np.array(chart.counts))
    axes.pcolormesh(chart.edges, chart.edges, np.ma.masked_equal(counts, 0), cmap=SHADES, vmin=-0.1 * counts.max())
    axes.axline((chart.edges[0], chart.edges[0]), slope=1, color=INK, linewidth=0.6)
