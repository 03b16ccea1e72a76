"""Chart descriptions, drawn with matplotlib."""

import io
import warnings
from typing import NamedTuple, assert_never

import msgspec
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from reportgen.render.charts import plots
from reportgen.render.charts.dots import dot_chart
from reportgen.render.charts.style import fitted, styled, width_of
from reportgen.results import AtRisk, Bars, Chart, Density, Dots, Forest, Histogram, Lines, Matrix

ALONE = 3.7  # Layout: the width in inches of a chart alone, which a phone shows at nearly full size.
HALF = 3.2  # Layout: of one panel of two.
THIRD = 2.15  # Layout: of one panel of three.
SQUARE = 2.45  # Layout: of a panel with a square plot.
MARGINS = 0.54, 0.11, 0.4, 0.22  # Layout: to the left of that plot, to its right, below it and above it.
MATRIX = 4.2  # Layout: the largest side, beyond which it would leave much of the page before it empty.
HEIGHT = 1.85  # Layout.


class Drawing(NamedTuple):
    inches: float
    svg: bytes
    png: bytes | None
    narrow: bytes | None  # For a phone, where a wide chart would shrink past reading.


def draw(chart: Chart, letter: str, with_png: bool, panels: int = 1) -> Drawing:
    """A lettered chart is one of so many panels."""
    # A character that no font has is reported once for the whole report, and not at each draw.
    with styled(msgspec.json.encode(chart).decode()), warnings.catch_warnings(action="ignore"):
        figure = laid_out(chart, panels)
        figure.text(0.015, 0.99, letter, va="top", weight=700, size=10)
        png = io.BytesIO()
        if with_png:
            figure.savefig(png, format="png", dpi=300, metadata={"Software": None}, pil_kwargs={"compress_level": 2})
        narrow = _svg(dot_chart(chart, is_narrow=True)) if isinstance(chart, Dots) and not letter else None
        return Drawing(figure.get_figwidth(), _svg(figure), png.getvalue() or None, narrow)


def laid_out(chart: Chart, panels: int) -> Figure:
    if isinstance(chart, Dots):
        return dot_chart(chart, is_narrow=panels > 1, least_height=72 * HEIGHT * (panels > 1))
    figure = Figure(_size(chart, panels), dpi=72)
    _draw(figure.subplots(), chart)
    if _is_square(chart):
        # By hand, so that squares side by side have one size whatever their labels.
        width, height = figure.get_size_inches()
        side, top = width - MARGINS[0] - MARGINS[1], height - MARGINS[3]
        figure.axes[0].set_position((MARGINS[0] / width, (top - side) / height, side / width, side / height))
        return figure
    # Laid out once here; with a layout engine attached, each save would draw twice.
    ConstrainedLayoutEngine(rect=(0.04, 0, 0.95, 0.98) if panels > 1 else (0, 0, 1, 1)).execute(figure)
    return figure


def _is_square(chart: Chart) -> bool:
    return isinstance(chart, Density) or (isinstance(chart, Lines) and chart.is_square)


def _svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return svg.getvalue()


def _size(chart: Chart, panels: int) -> tuple[float, float]:
    match chart:
        case Forest():
            return THIRD if panels == 3 else HALF, 0.62 + 0.15 * (len(chart.sites) + 2)
        case Lines(is_square=True) | Density():
            width = THIRD if panels == 3 else SQUARE
            rug = plots.RUG if isinstance(chart, Lines) and chart.distribution else 0
            return width, (width - sum(MARGINS[:2])) * (1 + rug) + sum(MARGINS[2:])
        case Lines(at_risk=AtRisk()):
            return HALF if panels > 1 else ALONE, HEIGHT + 1
        case _ if panels > 1:
            return HALF, HEIGHT
        case Bars():
            return ALONE, 0.45 + 0.18 * len(chart.counts)
        case Matrix():
            margin = min(max(map(width_of, chart.labels)), plots.CLASS_LABELS) / 72
            side = min(plots.CELL / 72 * len(chart.labels) + 0.65, MATRIX)
            return side + margin, side + (0.7 * margin if plots.is_crowded(chart) else 0)
    return ALONE, HEIGHT


def _draw(axes: Axes, chart: Lines | Forest | Bars | Histogram | Matrix | Density) -> None:
    axes.set_xlabel(fitted(chart.x_label, 0.75 * axes.figure.bbox.width))
    steps = 6 if _is_square(chart) else 5
    axes.xaxis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))
    if not isinstance(chart, Bars | Forest):
        axes.set_ylabel(fitted(chart.y_label, 0.9 * axes.figure.bbox.height))
        axes.yaxis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))
    match chart:
        case Lines():
            plots.lines(axes, chart)
        case Forest():
            plots.forest(axes, chart)
        case Bars():
            plots.bars(axes, chart)
        case Histogram():
            plots.histogram(axes, chart)
        case Matrix():
            plots.matrix(axes, chart)
        case Density():
            plots.density(axes, chart)
        case _:
            assert_never(chart)
