"""The list of audits, and running one of them."""

import logging

from msgspec.structs import replace

from reportgen.audits import (
    balance,
    baseline,
    calibration,
    choices,
    claim,
    confounding,
    data_quality,
    duplicates,
    features,
    groups,
    holdout,
    homology,
    learning_curve,
    models,
    order,
    pairs,
    preprocessing,
    resampling,
    sample_size,
    subgroups,
    target_leakage,
    traces,
    tuning,
)
from reportgen.audits.audit import Audit, skipped
from reportgen.engine.study import Study
from reportgen.errors import WorkerError, unknown
from reportgen.results.finding import Finding
from reportgen.results.work import Work
from reportgen.settings import Settings

SHORTCUTS = (groups.AUDIT, duplicates.AUDIT, order.AUDIT, homology.AUDIT, preprocessing.AUDIT, tuning.AUDIT)
"""The audits whose rungs are scores that a paper might have reported."""
AUDITS = (
    balance.AUDIT,
    groups.AUDIT,
    duplicates.AUDIT,
    order.AUDIT,
    homology.AUDIT,
    pairs.AUDIT,
    data_quality.AUDIT,
    target_leakage.AUDIT,
    traces.AUDIT,
    confounding.AUDIT,
    sample_size.AUDIT,
    preprocessing.AUDIT,
    choices.AUDIT,
    tuning.AUDIT,
    learning_curve.AUDIT,
    features.AUDIT,
    calibration.AUDIT,
    baseline.AUDIT,
    models.AUDIT,
    resampling.AUDIT,
    subgroups.AUDIT,
    holdout.AUDIT,
    claim.against(SHORTCUTS),
)
"""In the order in which they run and are printed."""
BATTERY = {audit.id: audit for audit in AUDITS}
CORE = ("balance", "baseline", "groups", "preprocessing", "resampling", "learning_curve")

log = logging.getLogger("reportgen")


def audit_named(name: str) -> Audit:
    if name not in BATTERY:
        raise unknown("audit", name, BATTERY)
    return BATTERY[name]


def chosen(settings: Settings) -> list[Audit]:
    only, skip = ([audit_named(name) for name in names] for names in (settings.only, settings.skip))
    return [audit for audit in BATTERY.values() if (audit in only or not only) and audit not in skip]


def foresee(audit: Audit, study: Study) -> Work:
    return audit.foresee(study) if audit in chosen(study.settings) else Work(0, 0)


def run(audit: Audit, study: Study) -> Finding:
    if audit not in chosen(study.settings):
        finding = skipped(f"Left out on request ({'--skip' if audit.id in study.settings.skip else '--only'}).")
    else:
        try:
            finding = audit.run(study)
        except WorkerError:
            raise
        except Exception as error:
            # The message may quote the data, so it goes to the terminal and not into the report.
            log.error("The %s audit crashed: %s: %s", audit.id, type(error).__name__, error)
            log.debug("Traceback", exc_info=True)
            finding = Finding(
                status="error", summary=f"The audit crashed ({type(error).__name__}) and checked nothing."
            )
    return replace(
        finding,
        id=audit.id,
        title=audit.title,
        question=audit.question,
        section=audit.section,
        is_core=audit.id in CORE,
    )
