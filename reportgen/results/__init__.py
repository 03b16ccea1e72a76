"""What an audit run found, as plain data that survives a trip through JSON, and the words for its numbers."""

from .exhibits import (
    AtRisk,
    Bars,
    Chart,
    Density,
    Dot,
    Dots,
    Figure,
    Forest,
    Histogram,
    Line,
    Lines,
    Matrix,
    Table,
    Tone,
    round_edges,
)
from .expected_work import Work
from .finding import SECTIONS, STATUS_MEANINGS, Corrected, Finding, Section, Status
from .measure import Gap, Measure, digits_for
from .phrases import capitalised, counted, listed, number, p_text, percent, quoted, shortened, signed, time_text
from .result import UNREAD, DesignKind, ModelKind, ModelSummary, PageLayout, Result, Run, Statement, Task, option_for
from .validation import Cohort, Pooled, Sites, Span
