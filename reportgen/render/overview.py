"""The sentences that page one and the terminal share."""

import re

from msgspec import structs

from reportgen.checklists import facts, wording
from reportgen.checklists.bottom_line import caveats
from reportgen.render.glossary import term_in
from reportgen.results import (
    STATUS_MEANINGS,
    UNREAD,
    Figure,
    Finding,
    Result,
    Status,
    Table,
    capitalised,
    counted,
    listed,
    number,
    quoted,
    time_text,
)
from reportgen.results.cohort_tables import says_nothing, short_names, side_by_side
from reportgen.results.phrases import uncapitalised

GROUPS: dict[str, tuple[Status, ...]]
GROUPS = {
    "What needs attention": ("fail", "error", "warn", "open", "avoided"),
    "What passed, and what was not checked": ("pass", "skipped"),
}
FIRST_SENTENCE = re.compile(r"(?:“[^”]*”|[^“])*?\.(?= [A-Z“]|$)")
NAMES_PER_REASON = 5  # Layout.
MOST_COHORTS = 10  # Layout.
AT_THE_CUT_OFF = {"sensitivity": "sensitivity", "specificity": "specificity", "precision": "PPV"}
AT_THE_CUT_OFF |= {"negative_predictive_value": "NPV", "net_benefit": "net benefit"}
AT_THE_HORIZON = {"roc_auc": "ROC AUC", "calibration_slope": "calibration slope"}


def chart(result: Result) -> Figure:
    """Its caption defines the metric, so that page one can be read alone."""
    term = term_in(result.estimate.label)
    meaning = f"{term.name}: {uncapitalised(term.meaning)} " if term else ""
    return structs.replace(result.ladder, caption=meaning + result.ladder.caption)


def about_the_score(result: Result) -> dict[str, str]:
    """By heading: the score that no cut-off affects, and what the horizon and the cut-off give."""
    lines, metrics = {}, result.metrics
    if result.data.task == "binary" and result.estimate.metric != "roc_auc" and not result.cohorts:
        auc = metrics.get("roc_auc")
        lines["ROC AUC"] = auc.with_interval() if auc else "none, as the model gives classes and no scores"
    if result.data.horizon is not None:
        at_horizon = listed(
            f"{label} {metrics[name].in_brief()}"
            for name, label in AT_THE_HORIZON.items()
            if name in metrics and not says_nothing(name, metrics[name], True)
        )
        lines["Horizon"] = (
            f"When {quoted(result.data.duration)} reaches {time_text(result.data.horizon)}: {at_horizon or 'no score'}"
        )
    if result.estimate.cut_off:
        figures = listed(
            f"{label} {number(metrics[name].value, 3 if name == 'net_benefit' else 2)}"
            for name, label in AT_THE_CUT_OFF.items()
            if name in metrics
        )
        lead = f"In {result.own_rows.name.lower()}, that" if result.own_rows else "That"
        lines["Cut-off"] = f"{result.estimate.cut_off} {lead} gives {figures}"
        if result.settings.get("threshold") is None and "brier_score" in metrics:
            lines["Cut-off"] += " (--threshold sets another)"
    return lines


def cohorts(result: Result) -> Table | None:
    """The estimate's own rows, and under them each held-out cohort."""
    if (own := result.own_rows) is None:
        return None
    shown = [
        structs.replace(cohort, name=name + " †" * cohort.overlaps + " *" * cohort.allows_for_sites)
        for cohort, name in zip(result.cohorts[:MOST_COHORTS], short_names(result.cohorts), strict=False)
    ]
    ratio = (
        ", as is observed over expected" if "observed_over_expected" in own.metrics else ", and the ideal intercept 0"
    )
    is_calibrated = any("calibration_slope" in cohort.metrics for cohort in [own, *shown])
    notes = ["With 95% intervals.", *[f"The ideal calibration slope is 1{ratio}."] * is_calibrated]
    notes += ["* Its intervals allow for sites."] * any(cohort.allows_for_sites for cohort in shown)
    notes += ["† It overlaps the training rows, which inflates its score."] * any(cohort.overlaps for cohort in shown)
    if more := len(result.cohorts) - len(shown):
        notes.append(f"Results has {counted(more, 'more cohort')}.")
    return side_by_side(" ".join(notes), "Cohort", [own, *shown], result.estimate.metric, result.metric_labels)


def cohort_lines(result: Result) -> list[str]:
    """That table, for the terminal."""
    return [
        f"{cohort.name} ({facts.size_of(cohort)}{', overlapping training' * cohort.overlaps}): "
        f"{facts.scores_of(cohort, result) or 'no score'}."
        for cohort in result.cohorts
    ]


def scoring(result: Result) -> dict[str, str]:
    """By heading: what the bottom line leaves out of how the score was got."""
    lines = {"Outcome": f"{quoted(result.data.target)}: {wording.of_task(result).outcome}"}
    return lines | {"Design": capitalised(result.estimate.scheme)} | about_the_score(result)


def featured(result: Result, with_passes: bool = True) -> list[Finding]:
    """Worst first: what needs attention, and the core audits. Within a status, as the bottom line ranks them."""
    shown = [f for f in result.audits if f.needs_attention or (f.is_core and f.id not in result.turned_off)]
    asked_for = ["holdout", "sites", *["covariates"] * bool(result.settings.get("covariate"))]
    shown += [f for f in result.audits if f.id in asked_for and f.status == "pass"]
    # A script that could not be judged is said to be so, with the reason.
    shown += [f for f in result.audits if f.id == "script" and "script" in result.inputs and f not in shown]
    shown = [finding for finding in shown if with_passes or finding.needs_attention]
    ranked = [*(caveat.finding.id for caveat in caveats(result)), *(finding.id for finding in shown)]
    return sorted(shown, key=lambda finding: (finding.rank, finding.id != "claim", ranked.index(finding.id)))


def line_of(finding: Finding) -> str:
    """A core audit that found nothing gives only its conclusion, which is its first sentence."""
    if finding.needs_attention or not finding.is_core:
        return finding.summary
    return match[0] if (match := FIRST_SENTENCE.match(finding.summary)) else finding.summary


def legend(result: Result) -> dict[str, str]:
    statuses = {finding.status for finding in result.audits}
    return {status.capitalize(): meaning for status, meaning in STATUS_MEANINGS.items() if status in statuses}


def others(result: Result, with_passes: bool = True) -> dict[Status, list[Finding]]:
    shown = {finding.id for finding in featured(result, with_passes)}
    rest = [finding for finding in result.audits if finding.id not in shown]
    statuses: tuple[Status, ...] = ("pass", "skipped")
    return {status: some for status in statuses if (some := [f for f in rest if f.status == status])}


def left_out(excluded: dict[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in excluded.items():
        by_reason.setdefault(reason, []).append(quoted(name))
    unread = listed(by_reason.pop(UNREAD, []), NAMES_PER_REASON)
    columns = "; ".join(f"{listed(names, NAMES_PER_REASON)} ({reason})" for reason, names in by_reason.items())
    notes = {"Not used as features (undo with --keep)": columns, "Not read by the model, so not audited": unread}
    return [f"{heading}: {names}." for heading, names in notes.items() if names]


def notes(result: Result) -> list[str]:
    turned_off = [finding.id for finding in result.audits if finding.id in result.turned_off]
    by_request = [f"Not run, on request (--only, --skip): {listed(turned_off)}."] if turned_off else []
    return [*result.notes, *left_out(result.data.excluded), *by_request]
