"""What one audit concluded."""

from typing import Literal, Self, TypeAlias

from msgspec import Struct

from reportgen.results.exhibits import Dot, Figure, Table
from reportgen.results.measure import Measure

Status: TypeAlias = Literal["fail", "error", "warn", "open", "avoided", "pass", "skipped"]
Section: TypeAlias = Literal["Data", "Optimization", "Model", "Evaluation"]

STATUS_MEANINGS: dict[Status, str] = {
    "fail": "the score should not be trusted, or is no better than guessing",
    "error": "the audit crashed",
    "warn": "there is evidence that the score or the model misleads",
    "open": "the table cannot settle it, so ask the authors; this accuses no one",
    "avoided": "a common mistake would inflate the score here; this audit did not make it, but the paper may have",
    "pass": "checked, and nothing that matters was found",
    "skipped": "not checked, or does not apply",
}
"""Worst first."""
SECTIONS: tuple[Section, ...] = ("Data", "Optimization", "Model", "Evaluation")


class Corrected(Measure, frozen=True, kw_only=True):
    """The estimate with what is suspect taken out, in the same metric."""

    reason: str  # To follow the score in a sentence: 'without “pIC50”'.

    @classmethod
    def of(cls, score: Measure, reason: str) -> Self:
        return cls(score.value, score.low, score.high, reason=reason)


class Finding(Struct, frozen=True):
    status: Status
    summary: str  # The finding with its numbers. It must stand alone on page one.
    detail: str = ""
    advice: str = ""
    columns: list[str] = []
    causes: list[str] = []  # Which of its checks found something, where an audit holds several.
    measures: dict[str, Measure] = {}
    rungs: list[Dot] = []  # What each shortcut would have reported, for the ladder.
    corrected: Corrected | None = None
    figures: list[Figure] = []
    tables: list[Table] = []
    # The battery fills these five.
    id: str = ""
    title: str = ""
    question: str = ""
    section: Section = "Data"
    is_core: bool = False  # The core audits have a line on page one whatever they find.

    @property
    def needs_attention(self) -> bool:
        return self.status not in ("pass", "skipped")

    @property
    def was_checked(self) -> bool:
        return self.status not in ("skipped", "error")

    @property
    def rank(self) -> int:
        return list(STATUS_MEANINGS).index(self.status)
