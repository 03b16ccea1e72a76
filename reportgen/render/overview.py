"""The sentences that page one and the terminal share."""

from reportgen.checklists import facts, wording
from reportgen.results import UNREAD, Finding, Result, Status, capitalised, counted, listed, quoted

NAMES_PER_REASON = 5  # Layout.


def headline(result: Result) -> str:
    estimate = result.estimate
    return f"{capitalised(estimate.label)} {estimate.with_interval()} on {estimate.unseen}."


def other_scores(result: Result) -> list[str]:
    """The lines under the headline."""
    lines = []
    if corrected := result.corrected:
        is_asked = any(finding.corrected == corrected and finding.status == "open" for finding in result.audits)
        lead = "Open question: it would be" if is_asked else "Corrected:"
        lines.append(f"{lead} {corrected.with_interval()} {corrected.reason}.")
    if (finding := result.finding("holdout")) and "score" in finding.measures:
        overlap = ", which overlaps training" if finding.status == "fail" else ""
        lines.append(f"On the held-out set{overlap}: {finding.measures['score'].with_interval()}.")
    return lines


def caution(result: Result) -> list[str]:
    failed = [finding.title for finding in result.audits if finding.status == "fail"]
    return [f"Do not rely on it before reading what failed: {listed(failed)}."] if failed else []


def table(result: Result) -> str:
    return f"{facts.origin(result)}, {counted(result.data.features, 'feature')}"


def outcome(result: Result) -> str:
    return f"{quoted(result.data.target)}: {wording.of_task(result).outcome}"


def model(result: Result) -> str:
    return wording.of_model(result).on_page_one


def featured(result: Result) -> list[Finding]:
    """Worst first: what needs attention, and the core audits."""
    shown = [f for f in result.audits if f.needs_attention or (f.is_core and f.id not in result.turned_off)]
    shown += [f for f in result.audits if f.id in ("holdout", "claim") and f.status == "pass"]
    return sorted(shown, key=lambda finding: finding.rank)


def others(result: Result) -> dict[Status, list[Finding]]:
    rest = [finding for finding in result.audits if finding not in featured(result)]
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
