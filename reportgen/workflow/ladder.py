"""Page one's chart: every score that a reader should compare, on one axis."""

from msgspec.structs import replace

from reportgen.audits import claim
from reportgen.engine.study import Study
from reportgen.results import Cohort, Dot, Dots, Figure, Finding, Measure, capitalised
from reportgen.results.cohort_tables import short_names
from reportgen.results.phrases import uncapitalised
from reportgen.results.validation import Sites

SHORTCUT = "Shortcut: "
ROOM = 5  # Layout: lines, beyond which harmless shortcuts are left out.
MOST_COHORTS = 4  # Layout: of more, the worst and the best are drawn.


def ladder(study: Study, findings: list[Finding], cohorts: list[Cohort], sites: Sites | None) -> Figure:
    estimate = f"This audit, on {study.description.unseen}" if study.model.can_refit else "The authors’ predictions"
    dots = [Dot("Guessing", Measure(study.guess), "muted"), Dot(estimate, study.estimate)]
    dots += [*_corrected(findings), *_elsewhere(study, cohorts, sites), *_claimed(study, findings)]
    dots += _rungs(study, findings, ROOM - len(dots))
    caption = "Bars are 95% confidence intervals."
    if any(dot.label.startswith(SHORTCUT) for dot in dots):
        caption += " A shortcut is a common mistake, tried here on purpose."
    if any(dot.against is not None for dot in dots):
        caption += " After “vs” comes the same step done properly, drawn hollow where it differs."
    if any(dot.tone == "alert" for dot in dots):
        caption += " Orange marks a difference that matters."
    return Figure("ladder", caption, [Dots(capitalised(study.metric.label), dots, reference=study.estimate.value)])


def _corrected(findings: list[Finding]) -> list[Dot]:
    """One that a rung is drawn against is on the chart already."""
    drawn = {rung.against for finding in findings for rung in finding.rungs}
    scores = [score for finding in findings if (score := finding.corrected) and score.value not in drawn]
    return [Dot(capitalised(score.reason), Measure(score.value, score.low, score.high), "alert") for score in scores]


def _elsewhere(study: Study, cohorts: list[Cohort], sites: Sites | None) -> list[Dot]:
    names = [f"Held out: {name}" for name in short_names(cohorts)] if cohorts[1:] else ["The held-out set"]
    dots = [
        Dot(name + " (overlaps training)" * cohort.overlaps, score, "alert" if cohort.overlaps else "main")
        for cohort, name in zip(cohorts, names, strict=False)
        if (score := cohort.metrics.get(study.metric.name))
    ]
    if len(dots) > MOST_COHORTS:
        worst, *_, best = sorted(dots, key=lambda dot: study.metric.sign * dot.measure.value)
        ends = {"Worst": worst, "Best": best}
        dots = [Dot(f"{end} of {len(dots)} held-out cohorts", dot.measure, dot.tone) for end, dot in ends.items()]
    if sites and sites.pooled:
        how = ", each left out in turn" * sites.are_left_out
        dots.append(Dot(f"Mean over {sites.summaries[study.metric.name].sites} sites{how}", sites.pooled))
    return dots


def _claimed(study: Study, findings: list[Finding]) -> list[Dot]:
    """A claim in another metric has no place on this axis."""
    text = study.settings.claimed
    if not text or claim.read(text, study.target).metric != study.metric:
        return []
    compared = [finding for finding in findings if finding.id == "claim" and finding.was_checked]
    return [Dot("The paper’s score", finding.measures["claimed"], "claim") for finding in compared]


def _rungs(study: Study, findings: list[Finding], room: int) -> list[Dot]:
    offered = [
        rung
        if rung.against is None or finding.id == "split"
        else replace(rung, label=SHORTCUT + uncapitalised(rung.label))
        for finding in findings
        for rung in finding.rungs
    ]
    room = max(room, sum(rung.tone != "muted" for rung in offered))
    kept = sorted(offered, key=lambda rung: rung.tone == "muted")[:room]
    return sorted(kept, key=lambda rung: study.metric.sign * rung.measure.value)
