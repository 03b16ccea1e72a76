"""Is the paper's figure compatible with this estimate, and which way of scoring is it nearest to?"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons.ready_made import doubted
from reportgen.dataset.targets.target import Target
from reportgen.engine.holdout import holdouts_of, overlap_of
from reportgen.engine.study import Study
from reportgen.errors import InputError
from reportgen.results import Dot, Dots, Figure, Finding, Measure, capitalised, number, quoted
from reportgen.results.finding import Status
from reportgen.scoring import Metric, intervals, row_terms

NEAR = 0.05  # Judgement: a claim this close to a score is borne out by it, and a stand-in may well be that much worse.
NO_CLAIM = "Give the paper’s score to compare it, as in --claimed roc_auc=0.91."
ADVICE = "Audit the paper’s own model (--model), and say how its split differs from this one."
ABOUT_PREDICTIONS = "Say which predictions, rows and cut-off gave the paper’s score."


# The battery supplies these, as no audit imports another.
Shortcuts: TypeAlias = Callable[[Study], list[Dot]]  # Scores that a paper might have reported. They decide no status.
Leaks: TypeAlias = Callable[[Study], list[Finding]]  # Of the audits whose faults stay in the estimate.
Printed: TypeAlias = Callable[[Study], str | None]  # The score of the authors' script, which stands in for --claimed.


@dataclass(frozen=True)
class Claim:
    metric: Metric
    value: float


def read(text: str, target: Target) -> Claim:
    name, _, written = (part.strip() for part in text.partition("="))
    try:
        value = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
    except ValueError:
        raise InputError(f"--claimed takes METRIC=SCORE, as in roc_auc=0.91, not '{text}'.") from None
    metric = target.metric_named(name)
    value = abs(value) if name.startswith("neg_") else value
    low, high = metric.range
    if not (low <= value <= high and math.isfinite(value)):
        raise InputError(f"--claimed: {metric.label} cannot be {written}. Write a percentage with its sign, as in 91%.")
    return Claim(metric, value)


def check(whole: Study, shortcuts: Shortcuts, leaks: Leaks, printed: Printed) -> Finding:
    if (text := whole.settings.claimed or printed(whole)) is None:
        return skipped(NO_CLAIM)
    claim, whose = read(text, whole.target), "paper’s" if whole.settings.claimed else "script’s"
    if not claim.metric.applies_to(whole.predictions.pooled[0]):
        return skipped(f"The claim is in {claim.metric.label}, which needs {claim.metric.needs} that this model lacks.")
    study = _in_the_metric_of(claim, whole)
    if held := _held_out(study, claim):
        # The shortcuts were priced on the training rows, so they say nothing about this score.
        reference, rungs = held, [Dot("Cross-validation on training rows", study.estimate)]
    else:
        name = "this report’s estimate" if study.model == whole.model else "the estimate at its most favourable cut-off"
        reference = Dot(name, study.estimate)
        rungs = [rung for rung in shortcuts(study) if _flatters(rung, study) and study.model.can_refit]
    flexible = study.with_reference if _excess(claim, reference.measure, study) > NEAR else None
    if flexible and claim.metric.applies_to(flexible.predictions.pooled[0]):
        also_held = held and _held_out(replace(study, model=flexible.model), claim)
        score = also_held.measure if also_held else flexible.estimate
        if _excess(claim, score, study) < _excess(claim, reference.measure, study):
            rungs.append(Dot(capitalised(reference.label), reference.measure, "muted"))
            reference = Dot("a random forest on the same table", score)
    nearest = min([reference, *rungs], key=lambda dot: abs(dot.measure.value - claim.value))

    low, high = reference.measure.bounds
    digits = reference.measure.digits
    decimals = Measure(claim.value).decimals_given if whole.settings.claimed else digits
    # A figure that prints as an end of the interval is not called outside it.
    is_inside = min(low, round(low, digits)) <= claim.value <= max(high, round(high, digits))
    is_higher = not is_inside and study.metric.sign * (claim.value - reference.measure.value) > 0
    where = "within" if is_inside else "beyond" if is_higher else "worse than"
    summary = (
        f"The {whose} {claim.metric.label} of {number(claim.value, decimals)} "
        f"is {where} the confidence interval of {reference.label}, {reference.measure.with_interval()}."
    )
    if nearest is not reference and abs(_excess(claim, nearest.measure, study)) <= NEAR:
        summary += f" The nearest score measured here is “{nearest.label}” ({number(nearest.measure.value, digits)})"
        summary += ", which may be chance." if is_inside else "."
    is_far = _excess(claim, reference.measure, study) > NEAR
    status: Status = "warn" if is_higher and (is_far or not study.with_reference) else "open" if is_far else "pass"
    if status == "open":
        summary += " The table is too small to confirm that score or rule it out. What else supports it?"
    if status == "warn" and _cut_off_is_ours(study):
        status, summary = "open", f"{summary} {study.cut_off} Which cut-off did the paper use?"
    if status == "pass" and study.model.can_refit and (doubt := _shared_doubt(claim, study, leaks(study))):
        status, summary = "open", f"{summary} {doubt} Does the same apply to the paper’s score?"
    detail = "A similar score does not prove that the paper used the same method."
    if study.model.kind == "stand-in":
        detail += f" This report scores {study.model.name}, and the paper’s own model may be better or worse."
    if study.model != whole.model:
        detail += " The decision threshold here is the one that favours the claim, so the score differs from Results."
    claimed = Dot("The paper’s score", Measure(claim.value), "claim")
    dots = [Dot(capitalised(reference.label), reference.measure), *rungs, claimed]
    caption = f"The paper’s score beside the scores measured here, in {claim.metric.label}, with 95% CIs."
    caption += " The line marks the paper’s score."
    finding = Finding(
        status=status,
        summary=summary,
        detail=detail,
        advice=(ADVICE if study.model.can_refit else ABOUT_PREDICTIONS) * (status != "pass"),
        measures={"claimed": claimed.measure, "estimate": reference.measure, "nearest": nearest.measure},
        figures=[Figure("claim", caption, [Dots(capitalised(claim.metric.label), dots, claim.value)])],
    )
    return doubted(finding, whole)


def _shared_doubt(claim: Claim, study: Study, leaks: list[Finding]) -> str:
    """Why agreeing with the estimate is no support, if that is so."""
    for finding in leaks:
        if finding.corrected and _excess(claim, finding.corrected, study) > NEAR:
            return f"But the score is {finding.corrected.text()} {finding.corrected.reason}."
    return "But a leak in the table spoils that score." * any(f.status == "fail" and not f.corrected for f in leaks)


def _cut_off_is_ours(study: Study) -> bool:
    stored, is_cut = study.dataset.predictions, study.metric.terms is row_terms.confusion
    return is_cut and stored is not None and not stored.has_decisions and study.target.threshold is None


def _excess(claim: Claim, score: Measure, study: Study) -> float:
    """How much better the claim is. An error is taken in standard deviations of the target."""
    return claim.metric.sign * (claim.value - score.value) / intervals.yardstick(claim.metric, study.predictions)


def _in_the_metric_of(claim: Claim, study: Study) -> Study:
    """A stand-in's threshold is ours and not the paper's, so the claim is met with the kinder of the two usual ones."""
    plain, learner = replace(study, metric=claim.metric), study.model.learner
    if not study.model.editable or claim.metric.terms is not row_terms.confusion:
        return plain
    other = replace(plain, model=study.model.with_learner(divide_by_share=not learner.divide_by_share))
    is_within_reach = claim.value <= plain.estimate.bounds[1]
    return plain if is_within_reach or other.estimate.value <= plain.estimate.value else other


def _held_out(study: Study, claim: Claim) -> Dot | None:
    """The cohort's score that is nearest to the claim, but not one on rows or subjects that were also trained on."""
    holdouts, scores = holdouts_of(study), []
    for holdout in holdouts:
        if not overlap_of(study, holdout.dataset).spoils_the_score and (score := holdout.score(study.metric)):
            name = f"the score in {quoted(holdout.dataset.name)}" if holdouts[1:] else "the held-out score"
            scores.append(Dot(name, score))
    return min(scores, key=lambda dot: abs(dot.measure.value - claim.value), default=None)


def _flatters(rung: Dot, study: Study) -> bool:
    return rung.tone == "alert" and study.metric.sign * (rung.measure.value - study.estimate.value) > 0


def against(shortcuts: Shortcuts, leaks: Leaks, printed: Printed) -> Audit:
    return Audit(
        id="claim",
        title="The paper’s score",
        section="Evaluation",
        question="Is the score in the paper compatible with this one?",
        method="Compares the figure given with --claimed, or else printed by --script, with the estimate’s confidence "
        "interval in the same metric. A sound held-out set takes the estimate’s place. The nearest score is named.",
        rule="Warns when the figure is better than the whole interval. With a stand-in, the figure must also beat both "
        f"the stand-in and a random forest by over {NEAR}. Open when the figure is within the interval but over {NEAR} "
        "better than the score, or than a score corrected for a leak.",
        limits="A warning accuses no one: a better model than the one audited would cause it too.",
        check=partial(check, shortcuts=shortcuts, leaks=leaks, printed=printed),
        takes_predictions=True,
    )
