"""Figures and tables, described as data. Charts hold binned or aggregated values, never single rows."""

from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.results.measure import Measure
from reportgen.results.validation import Pooled

ROUND_STEPS = np.array([1, 2, 5, 10])  # Layout.
Tone: TypeAlias = Literal["main", "alert", "muted", "claim"]  # A claim is a figure that this run did not measure.


class Dot(Struct, frozen=True):
    label: str
    measure: Measure
    tone: Tone = "main"
    against: float | None = None  # The score of the same procedure, done properly.


class Dots(Struct, frozen=True, tag="dots", tag_field="kind"):
    """Labelled values with whiskers, one to a line."""

    x_label: str
    dots: list[Dot]
    reference: float | None = None


class Line(Struct, frozen=True):
    label: str
    x: list[float]
    y: list[float]
    tone: Tone = "main"
    band: tuple[list[float], list[float]] | None = None
    is_joined: bool = True  # Or else dots.


class Bars(Struct, frozen=True, tag="bars", tag_field="kind"):
    x_label: str
    counts: dict[str, int]


class Histogram(Struct, frozen=True, tag="histogram", tag_field="kind"):
    x_label: str
    y_label: str
    edges: list[float]
    counts: list[float]
    marker: Dot | None = None


class AtRisk(Struct, frozen=True):
    """The numbers under a survival plot."""

    times: list[float]
    counts: dict[str, list[int]]  # By line.


class Lines(Struct, frozen=True, tag="lines", tag_field="kind"):
    x_label: str
    y_label: str
    lines: list[Line]
    is_square: bool = False
    x_range: list[float] = []
    y_range: list[float] = []
    distribution: Histogram | None = None  # Of x, drawn under the lines.
    at_risk: AtRisk | None = None  # Where there is one, the lines are drawn as steps.
    zero: str = ""  # The name of a level line at zero, if there is one.
    cut_off: float | None = None  # An upright line.


class Forest(Struct, frozen=True, tag="forest", tag_field="kind"):
    """A score in each site, and under them their summary."""

    x_label: str
    sites: dict[str, Measure | None]
    summary: Pooled | None
    ideal: float | None = None
    is_logarithmic: bool = False


class Matrix(Struct, frozen=True, tag="matrix", tag_field="kind"):
    """Counts in a square table, shaded by their share of each row."""

    x_label: str
    y_label: str
    labels: list[str]
    counts: list[list[float]]


class Density(Struct, frozen=True, tag="density", tag_field="kind"):
    """Counts on a square grid (rows are y), with the line of equality."""

    x_label: str
    y_label: str
    edges: list[float]
    counts: list[list[float]]


Chart: TypeAlias = Dots | Lines | Forest | Bars | Histogram | Matrix | Density


class Figure(Struct, frozen=True):
    name: str
    caption: str
    panels: list[Chart]


class Table(Struct, frozen=True):
    """The first column labels the rows; the others are set as numbers."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def round_edges(values: Floats, bins: int) -> Floats:
    """At most about that many bins, on round numbers: the usual edges would be one patient's exact value."""
    rough = (float(np.ptp(values)) or 1.0) / bins
    magnitude = 10.0 ** np.floor(np.log10(rough))
    step = magnitude * ROUND_STEPS[np.searchsorted(ROUND_STEPS, rough / magnitude - 1e-9)]
    return np.asarray(np.arange(np.ceil(values.min() / step) - 1, np.floor(values.max() / step) + 2) * step)
