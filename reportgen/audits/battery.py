"""The list of audits, and running one of them."""

import logging
from contextlib import suppress
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from reportgen.audits import claim, script
from reportgen.audits.audit import Audit, skipped
from reportgen.engine.study import Study
from reportgen.errors import WorkerError, unknown
from reportgen.results import Dot, Finding, Work
from reportgen.settings import Settings

ORDER = (
    *(
        "balance",
        "groups",
        "duplicates",
        "order",
        "homology",
        "pairs",
        "split",
        "data_quality",
        "target_leakage",
        "traces",
    ),
    *("confounding", "sample_size", "preprocessing", "choices", "tuning", "learning_curve", "features", "calibration"),
    *("baseline", "models", "covariates", "resampling", "cut_point", "subgroups", "sites", "holdout", "script"),
)
"""The modules of the audits, in the order in which they run and are printed. The paper's claim comes last."""
CORE = ("balance", "baseline", "groups", "preprocessing", "resampling", "learning_curve")
SHORTCUTS = ("groups", "duplicates", "order", "homology", "split", "preprocessing", "tuning")
"""The audits whose rungs are scores that a paper might have reported."""
LEAKS = ("target_leakage", "traces", "confounding")
"""The audits whose faults stay in the estimate, so that a claim gains nothing by agreeing with it."""

log = logging.getLogger("reportgen")


def _shortcuts(study: Study) -> list[Dot]:
    return [rung for name in SHORTCUTS for rung in _once(BATTERY[name], study).rungs]


def _leaks(study: Study) -> list[Finding]:
    return [_once(BATTERY[name], study) for name in LEAKS]


def _once(audit: Audit, study: Study) -> Finding:
    return study.engine.once((audit.id, study.model, study.metric), lambda: audit.run(study))


AUDITS: list[Audit] = [
    *(import_module(f"reportgen.audits.{name}").AUDIT for name in ORDER),
    claim.against(_shortcuts, _leaks, script.claim_of),
]
BATTERY = {audit.id: audit for audit in AUDITS}


def audit_named(name: str) -> Audit:
    if name not in BATTERY:
        raise unknown("audit", name, BATTERY)
    return BATTERY[name]


def chosen(settings: Settings) -> list[Audit]:
    only, skip = ([audit_named(name) for name in names] for names in (settings.only, settings.skip))
    return [audit for audit in BATTERY.values() if (audit in only or not only) and audit not in skip]


def forecasts(study: Study) -> dict[str, Work]:
    expected = dict.fromkeys(BATTERY, Work(0, 0))
    for audit in chosen(study.settings):
        # What ails a forecast will ail its audit, which reports it.
        with suppress(Exception):
            expected[audit.id] = audit.forecast(study)
    return expected


def run(audit: Audit, study: Study) -> Finding:
    heading: dict[str, Any] = {name: getattr(audit, name) for name in ("id", "title", "question", "section")}
    finding = _contained(audit, study)
    return replace(finding, **heading, advice=finding.advice * finding.was_checked, is_core=audit.id in CORE)


def _contained(audit: Audit, study: Study) -> Finding:
    if audit not in chosen(study.settings):
        return skipped(f"Left out on request ({'--skip' if audit.id in study.settings.skip else '--only'}).")
    try:
        return _once(audit, study)
    except WorkerError:
        raise
    except Exception as error:
        # The message may quote the data, so it goes to the terminal and not into the report.
        log.error("The %s audit crashed: %s: %s", audit.id, type(error).__name__, error)
        log.debug("Traceback", exc_info=True)
        return Finding(status="error", summary=f"The audit crashed ({type(error).__name__}) and checked nothing.")
