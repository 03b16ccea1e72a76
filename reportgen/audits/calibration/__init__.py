"""Can the predictions be taken at face value?"""

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.calibration.judgement import ERROR, FAULTS, OF_EVENTS, SHIFT, SLOPES, Judgement
from reportgen.dataset.targets.panels import figure_of
from reportgen.engine.holdout import holdouts_of, overlap_of
from reportgen.engine.scored import Scored
from reportgen.engine.study import Study
from reportgen.results import STATUS_MEANINGS, Finding, Measure, quoted
from reportgen.scoring import calibration
from reportgen.scoring.metrics import BRIER_SCORE

IN_A_COHORT = (
    "Report this miscalibration. Before using the predictions in such a population, recalibrate the model’s intercept, "
    "and its slope if need be, and test it again on new rows."
)


def check(study: Study) -> Finding:
    internal = Judgement(Scored(study.target, study.predictions, study.design))
    cohorts = _in_cohorts(study)
    if not cohorts and (reason := _why_not(study, internal)):
        return skipped(reason)
    judged = sorted(cohorts.items(), key=lambda pair: list(STATUS_MEANINGS).index(pair[1].verdict[0]))
    (where, worst), *others = judged or [("The", internal)]
    slope, intercept, error = worst.line
    measures = {"slope": slope, "intercept": intercept, "mean_error": Measure(error)}
    details = [f"The calibration intercept is {intercept.with_interval()}, where 0 is ideal."]
    details *= worst.is_printed("intercept")
    if brier := worst.scored.score(BRIER_SCORE):
        measures["brier_score"] = brier
        details.append(f"The Brier score is {brier.with_interval()}.")
    details += [other.sentence(place) for place, other in others]
    lead = "Cross-validated predictions." if study.model.can_refit else "The authors’ predictions."
    if cohorts:
        details.append("Held-out calibration curves are under Results.")
        lead = f"For comparison, {study.own_rows}."
        if calibration.has_line(internal.scored.forecasts) and internal.is_printed("slope"):
            details.append(f"In {study.own_rows}, the slope is {internal.line.slope.with_interval()}.")
    status, panels = worst.verdict[0], study.target.calibration_panels(study.predictions, [study.design])
    advice = (
        "" if status == "pass" else IN_A_COHORT if worst.scored.design.is_held_out else worst.scored.forecasts[0].advice
    )
    figures = figure_of("calibration", lead, panels)
    return Finding(
        status,
        worst.sentence(where),
        " ".join(details),
        advice,
        causes=worst.faults,
        measures=measures,
        figures=figures,
    )


def _in_cohorts(study: Study) -> dict[str, Judgement]:
    """By the words that open a sentence. One that overlaps the training rows is no test."""
    usable = [
        holdout
        for holdout in holdouts_of(study)
        if holdout.design.unit_count > 1
        and calibration.has_line(holdout.forecasts)
        and not overlap_of(study, holdout.dataset).spoils_the_score
    ]
    names = ["the held-out rows" if study.settings.split else quoted(holdout.dataset.name) for holdout in usable]
    return {f"In {name}, the": Judgement(holdout, len(usable)) for name, holdout in zip(names, usable, strict=True)}


def _why_not(study: Study, judgement: Judgement) -> str:
    if not (repeats := judgement.scored.forecasts):
        return (
            "The model gives no probabilities."
            + " Wrap it in CalibratedClassifierCV if it should." * study.model.can_refit
        )
    if not all(forecasts.varies for forecasts in repeats):
        return "The model predicts the same for every row, so there is no calibration curve."
    if not calibration.has_line(repeats):
        return "The model makes too few mistakes for its calibration to be measured on this many rows."
    if judgement.line.slope.bounds[0] <= 0 and not study.has_skill:
        return "The predictions do not clearly beat guessing, so there is nothing to calibrate."
    return ""


AUDIT = Audit(
    id="calibration",
    title="Calibration",
    section="Evaluation",
    question="Can the predicted probabilities, or values, be taken at face value?",
    method="Regresses the outcome on the predictions, in log odds for probabilities. The slope’s and intercept’s "
    "intervals allow for related rows. It judges any held-out cohorts, and otherwise the cross-validated predictions. "
    "With several classes it asks whether the likeliest class is right as often as its probability says. For two "
    "classes it adds net benefit across risk thresholds.",
    rule=f"Warns when the slope’s interval lies wholly outside {SLOPES[0]} to {SLOPES[1]}, or the intercept’s wholly "
    f"beyond ±{SHIFT}, and the mean error is at least {ERROR} standard deviations of the outcome. It is open when only "
    "the point estimates lie beyond those limits. In held-out rows, it warns when an estimate is beyond those limits "
    f"and clearly not ideal, and a mean error of {OF_EVENTS:.0%} of the event rate is enough. Skipped for a model "
    "without probabilities, without clear skill, or with almost no mistakes.",
    limits="A small study cannot show miscalibration, so a pass with a wide interval says little. Probabilities hold "
    "only where the classes are as common as here, which in a case-control study they are not. The slope of a model "
    "that gives probabilities of exactly 0 or 1 shows the direction of its fault but not the size.",
    check=check,
    causes=FAULTS,
    takes_predictions=True,
    is_about_the_model=True,
)
