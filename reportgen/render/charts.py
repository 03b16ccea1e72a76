"""Chart descriptions, drawn with matplotlib."""

import io
import textwrap
import warnings
from functools import cache
from typing import Any, NamedTuple, assert_never

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from reportgen.render import FONTS
from reportgen.results import (
    AtRisk,
    Bars,
    Chart,
    Density,
    Dots,
    Forest,
    Histogram,
    Lines,
    Matrix,
    Tone,
    number,
    shortened,
)

INK, GREY, PALE, BLUE, ORANGE = "#1c2530", "#66707c", "#c9ced5", "#1b5e91", "#b9500a"
COLOURS: dict[Tone, str] = {"main": BLUE, "alert": ORANGE, "muted": GREY, "claim": INK}
# A shape has one meaning in every figure. Colour only adds emphasis.
SCORE: Any = {"marker": "o", "markersize": 5, "linestyle": ""}
PROPER: Any = SCORE | {"markersize": 4, "markerfacecolor": "white", "markeredgewidth": 0.8}
CLAIM: Any = SCORE | {"marker": "*", "markersize": 9, "markeredgewidth": 0}
DASHES: dict[Tone, Any] = {"main": "solid", "alert": (0, (4, 1.5)), "muted": (0, (1, 1.8))}
SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", BLUE])
LABEL_WIDTH = 50  # Layout: characters.
FULL = 6.5  # Layout: the width of the text, in inches.
WIDE = 5.8  # Layout: of a chart alone.
HALF = 3.2  # Layout: of one panel of two.
THIRD = 2.15  # Layout: of one panel of three.
SQUARE = 1.5  # Layout: the side of a square plot.
MARGINS = 0.54, 0.43, 0.22  # Layout: to the left of it, below it and above it.
RUG = 0.12  # Layout: the height of a distribution under a chart, as a share of the chart's.
REACH = 1.5  # Layout: a forest plot's axis runs so many times the spread of its values beyond them, at most.
HEIGHT = 1.75  # Layout.
STYLE: Any = {
    "font.family": ["Report Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "text.parse_math": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.5),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset", "legend.frameon"], False),
    "ytick.alignment": "center",
    "xtick.major.pad": 1.5,
    "axes.labelpad": 2,
    "svg.hashsalt": "reportgen",
}


@cache
def _load_fonts() -> None:
    for path in FONTS.values():
        fontManager.addfont(path)


class Drawing(NamedTuple):
    inches: float
    svg: bytes
    png: bytes | None
    narrow: bytes | None  # For a phone, where a wide chart would shrink past reading.


def draw(chart: Chart, letter: str, with_png: bool, panels: int = 1) -> Drawing:
    """A lettered chart is one of so many panels."""
    _load_fonts()
    # The user's own matplotlib settings stay out, and a glyph that no font has must not warn once for each draw.
    with mpl.rc_context(mpl.rcParamsDefault | STYLE), warnings.catch_warnings(action="ignore"):
        figure = _laid_out(chart, letter, is_narrow=bool(letter), panels=panels)
        png = io.BytesIO()
        if with_png:
            figure.savefig(png, format="png", dpi=300, metadata={"Software": None}, pil_kwargs={"compress_level": 2})
        narrow = _svg(_laid_out(chart, "", is_narrow=True)) if isinstance(chart, Dots) and not letter else None
        return Drawing(figure.get_figwidth(), _svg(figure), png.getvalue() or None, narrow)


def _laid_out(chart: Chart, letter: str, is_narrow: bool, panels: int = 1) -> Figure:
    figure = Figure(_size(chart, is_narrow, panels), dpi=72)
    _draw(figure.subplots(), chart, is_narrow)
    figure.text(0.015, 0.99, letter, va="top", weight=700, size=10)
    if _is_square(chart):
        # By hand, so that squares side by side have one size whatever their labels.
        width, height = figure.get_size_inches()
        left, top = MARGINS[0] + (width - THIRD) * 0.6, height - MARGINS[2]
        figure.axes[0].set_position((left / width, (top - SQUARE) / height, SQUARE / width, SQUARE / height))
        return figure
    # Laid out once here; with a layout engine attached, each save would draw twice.
    ConstrainedLayoutEngine(rect=(0.04, 0, 0.95, 0.98) if letter else (0, 0, 1, 1)).execute(figure)
    return figure


def _is_square(chart: Chart) -> bool:
    return isinstance(chart, Density) or (isinstance(chart, Lines) and chart.is_square)


def _svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return svg.getvalue()


def _size(chart: Chart, is_narrow: bool, panels: int) -> tuple[float, float]:
    match chart:
        case Forest():
            return THIRD if panels == 3 else HALF, 0.62 + 0.15 * (len(chart.sites) + 2)
        case Lines(is_square=True) | Density():
            rug = RUG * SQUARE if isinstance(chart, Lines) and chart.distribution else 0
            return THIRD if panels == 3 else THIRD + 0.5, SQUARE + sum(MARGINS[1:]) + rug
        case Lines(at_risk=AtRisk()):
            return HALF if is_narrow else 5.2, HEIGHT + 1.1
        case Dots() if is_narrow:
            return HALF, max(HEIGHT + 0.15, 0.5 + 0.34 * len(chart.dots))
        case _ if is_narrow:
            return HALF, HEIGHT + 0.15
        case Dots():
            row = 0.28 if any(len(dot.label) > LABEL_WIDTH for dot in chart.dots) else 0.21
            return WIDE, 0.45 + row * len(chart.dots)
        case Bars():
            return 4.6, 0.45 + 0.18 * len(chart.counts)
        case Matrix():
            margin = 0.06 * max(len(shortened(label, 24)) for label in chart.labels)
            side = min(0.52 * len(chart.labels) + 0.65, FULL - 1.9)
            return side + margin + 0.4, side + (0.7 * margin if _is_crowded(chart) else 0)
    return 4.6, HEIGHT


def _draw(axes: Axes, chart: Chart, is_narrow: bool) -> None:
    axes.set_xlabel(shortened(chart.x_label, 50))
    is_square = _is_square(chart)
    axes.xaxis.set_major_locator(MaxNLocator(6 if is_square else 5 if is_narrow else 7, steps=[1, 2, 5, 10]))
    if not isinstance(chart, Dots | Bars | Forest):
        axes.set_ylabel(chart.y_label)
        axes.yaxis.set_major_locator(MaxNLocator(6 if is_square else 5, steps=[1, 2, 5, 10]))
    match chart:
        case Dots():
            _dots(axes, chart, 24 if is_narrow else LABEL_WIDTH)
        case Lines():
            _lines(axes, chart, is_narrow or chart.is_square)
        case Forest():
            _forest(axes, chart)
        case Bars():
            _bars(axes, chart)
        case Histogram():
            _histogram(axes, chart)
        case Matrix():
            _matrix(axes, chart)
        case Density():
            _density(axes, chart)
        case _:
            assert_never(chart)


def _label_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)


def _dots(axes: Axes, chart: Dots, label_width: int) -> None:
    _label_rows(axes, [textwrap.fill(shortened(dot.label, 2 * label_width - 4), label_width) for dot in chart.dots])
    if chart.reference is not None:
        axes.axvline(chart.reference, color=BLUE, linewidth=0.6, linestyle=DASHES["muted"])
    digits = min(chart.dots, key=lambda dot: (dot.tone != "main", not dot.measure.interval())).measure.digits
    for place, (dot, label) in enumerate(zip(chart.dots, axes.get_yticklabels(), strict=True)):
        colour, weight = COLOURS[dot.tone], 700 if dot.tone == "main" and chart.reference == dot.measure.value else 400
        axes.axhline(place, color=PALE, linewidth=0.3, zorder=0)
        axes.plot(dot.measure.bounds, [place, place], color=colour, linewidth=1.4, solid_capstyle="butt")
        axes.plot(dot.measure.value, place, color=colour, **(CLAIM if dot.tone == "claim" else SCORE))
        value, beside = number(dot.measure.value, digits), axes.get_yaxis_transform()
        axes.annotate(value, (1, place), (8, 0), beside, "offset points", va="center", weight=weight)
        label.set_fontweight(weight)
        if dot.against is not None:
            axes.plot([dot.against, dot.measure.value], [place, place], color=colour, linewidth=0.6)
            axes.plot(dot.against, place, color=colour, **PROPER)
            versus = f"vs {number(dot.against, digits)}"
            axes.annotate(versus, (1, 0), (3, 0), axes.texts[-1], "offset points", va="bottom", color=GREY)


def _lines(axes: Axes, chart: Lines, is_narrow: bool) -> None:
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
    if is_narrow:
        # Above the axes, where no line can cross it.
        spacing = {"handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 0.9}
        if chart.is_square:
            spacing = {"handlelength": 1.1, "handletextpad": 0.25, "columnspacing": 0.55, "fontsize": 7.5}
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, borderpad=0.2, **spacing)
    else:
        axes.legend(loc="center left", bbox_to_anchor=(1.02, 0.5), handlelength=2.2)


def _at_risk(axes: Axes, table: AtRisk) -> None:
    axes.set_xticks(table.times)
    under = axes.get_xaxis_transform()
    for place, (label, counts) in enumerate([("Number at risk", []), *table.counts.items()]):
        drop, weight = -34 - 10 * place, 400 if counts else 700
        axes.annotate(label, (0, 0), (-16, drop), "axes fraction", "offset points", ha="right", size=7.5, weight=weight)
        for time, count in zip(table.times, counts, strict=False):
            axes.annotate(f"{count:,}", (time, 0), (0, drop), under, "offset points", ha="center", size=7.5)


def _distribution(axes: Axes, spread: Histogram) -> None:
    """In a strip between the plot and its x axis. Square roots keep the thin tail in sight."""
    strip = axes.inset_axes((0, -RUG, 1, 0.8 * RUG), xlim=axes.get_xlim())
    strip.stairs(np.sqrt(spread.counts), spread.edges, fill=True, color=GREY, alpha=0.55, linewidth=0)
    strip.set_axis_off()
    axes.spines["bottom"].set_position(("axes", -RUG))


def _forest(axes: Axes, chart: Forest) -> None:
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


def _bars(axes: Axes, chart: Bars) -> None:
    bars = axes.barh(range(len(chart.counts)), list(chart.counts.values()), height=0.62, color=BLUE)
    axes.bar_label(bars, [f"{count:,}" for count in chart.counts.values()], padding=4)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(x=0.12)
    _label_rows(axes, [shortened(label, 36) for label in chart.counts])


def _histogram(axes: Axes, chart: Histogram) -> None:
    axes.stairs(chart.counts, chart.edges, fill=True, color=PALE if chart.marker else BLUE)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    if chart.marker:
        value, above = chart.marker.measure.value, axes.get_xaxis_transform()
        axes.axvline(value, color=BLUE, linewidth=1.4)
        axes.annotate(chart.marker.label, (value, 1), (0, 3), above, "offset points", ha="center", color=BLUE)
        axes.margins(x=0.1)


def _is_crowded(chart: Matrix) -> bool:
    longest_word = max(len(word) for label in chart.labels for word in label.split() or [""])
    return len(chart.labels) > 10 or longest_word > 9 or max(map(len, chart.labels)) > 20


def _matrix(axes: Axes, chart: Matrix) -> None:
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
    labels = [shortened(label, 24) for label in chart.labels]
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if _is_crowded(chart) else {}
    axes.set_xticks(range(len(labels)), labels if slant else [textwrap.fill(label, 9) for label in labels], **slant)
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(length=0, labelsize=min(8.5, 220 / len(labels)))
    axes.spines[:].set_visible(False)


def _density(axes: Axes, chart: Density) -> None:
    counts = np.sqrt(np.array(chart.counts))
    axes.pcolormesh(chart.edges, chart.edges, np.ma.masked_equal(counts, 0), cmap=SHADES, vmin=-0.1 * counts.max())
    axes.axline((chart.edges[0], chart.edges[0]), slope=1, color=INK, linewidth=0.6)
