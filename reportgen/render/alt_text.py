"""A chart in words, for readers who cannot see it."""

from typing import assert_never

from reportgen.results import Bars, Chart, Density, Dot, Dots, Forest, Histogram, Lines, Matrix, listed, number

MOST_ITEMS = 12  # Layout.


def _dot(dot: Dot) -> str:
    proper = "" if dot.against is None else f" against {number(dot.against, dot.measure.digits)} when done properly"
    return f"{dot.label}, {dot.measure.with_interval()}{proper}"


def alt_text(chart: Chart) -> str:
    match chart:
        case Dots():
            return f"Dot chart of {chart.x_label}: {'; '.join(map(_dot, chart.dots))}."
        case Lines():
            lines = (f"{line.label} from {line.y[0]:.2g} to {line.y[-1]:.2g}" for line in chart.lines if line.y)
            return f"Line chart of {chart.y_label} against {chart.x_label}: {'; '.join(lines)}."
        case Forest():
            sites = (f"{name} {score.in_brief()}" for name, score in chart.sites.items() if score)
            mean = f" Their mean is {chart.summary.mean.with_interval()}." if chart.summary else ""
            return f"Forest plot of {chart.x_label}: {listed(sites, MOST_ITEMS)}.{mean}"
        case Bars():
            bars = (f"{label} {count:,}" for label, count in chart.counts.items())
            return f"Bar chart of {chart.x_label}: {listed(bars, MOST_ITEMS)}."
        case Histogram():
            marker = f" {chart.marker.label}: {chart.marker.measure.text()}." if chart.marker else ""
            return f"Histogram of {chart.x_label}, from {chart.edges[0]:.3g} to {chart.edges[-1]:.3g}.{marker}"
        case Matrix():
            rows = enumerate(zip(chart.labels, chart.counts, strict=True))
            hits = (f"{label} {row[place]:,.0f} of {sum(row):,.0f}" for place, (label, row) in rows)
            return f"Confusion matrix. Predicted correctly: {listed(hits, MOST_ITEMS)}."
        case Density():
            span = f"from {chart.edges[0]:.3g} to {chart.edges[-1]:.3g}"
            return f"Density of {chart.y_label} against {chart.x_label}, {span}."
        case _:
            assert_never(chart)
