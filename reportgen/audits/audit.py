"""What an audit is."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.engine.study import Study
from reportgen.results.finding import Finding, Section
from reportgen.results.work import Work

LIGHT = 0.2
"""Most audits fit only the default model, or do not apply."""


def work_on(sample: Study, whole: Study, fits: int, share: float = 1) -> Work:
    """For so many fits, each on that share of a fold of the sample."""
    return Work(fits, fits * share * len(sample.design.rows) / len(whole.design.rows))


def _little(whole: Study) -> Work:
    study = whole.for_comparisons()
    return work_on(study, whole, study.design.fits, LIGHT)


@dataclass(frozen=True)
class Audit:
    id: str
    title: str
    section: Section
    question: str
    method: str
    rule: str
    """When it gives each status."""
    limits: str
    """What it misses, and its known false alarms."""
    run: Callable[[Study], Finding]
    foresee: Callable[[Study], Work] = _little


def skipped(reason: str) -> Finding:
    """Say why, and what would enable the audit."""
    return Finding(status="skipped", summary=reason)
