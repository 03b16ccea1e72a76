"""Can the predictions be taken at face value?"""

import numpy as np

from reportgen.arrays import Floats
from reportgen.audits.audit import Audit, skipped
from reportgen.audits.calibration import reliability
from reportgen.audits.calibration.reliability import Forecasts
from reportgen.engine.study import Study
from reportgen.results.exhibits import Chart, Figure, Line, Lines, Tone
from reportgen.results.finding import Finding
from reportgen.results.measure import Measure, digits_for
from reportgen.results.phrases import number, percent, quoted
from reportgen.scoring import intervals
from reportgen.scoring.metrics import metric_named
from reportgen.scoring.predictions import Predictions

SLOPES = 0.8, 1.25
SHIFT = 0.2
"""Tolerated on either side of zero: in log odds, or in standard deviations of a quantity."""
ERROR = 0.1
"""The mean error that matters, in standard deviations of the outcome: five points of risk at even odds."""
FEWEST_OVERLAPPING = 3
MOST_PREDICTIONS = 100_000


def run(study: Study) -> Finding:
    target = study.dataset.target
    first = study.predictions.pooled[0]
    if target.classes and not first.are_probabilities:
        return skipped("The model gives no probabilities. Wrap it in CalibratedClassifierCV if it should.")
    predictions = Predictions(study.predictions.repeats[: max(1, MOST_PREDICTIONS // len(first.rows))])
    repeats = [Forecasts.of(part) for part in predictions.pooled]
    if not all(np.ptp(forecasts.linear) > 1e-9 * np.abs(forecasts.linear).max() for forecasts in repeats):
        return skipped("The model says the same of every row, so there is no calibration curve.")
    if target.classes and min(forecasts.overlap for forecasts in repeats) < FEWEST_OVERLAPPING:
        return skipped("The model makes too few mistakes for its calibration to be measured. More rows would tell.")

    slope, intercept, error = reliability.line(repeats, study.design.jackknife_blocks(first.rows))
    if slope.bounds[0] <= 0 and not study.has_skill:
        return skipped("The predictions show no clear skill, so there is nothing to calibrate.")
    measures = {"slope": slope, "intercept": intercept, "mean_error": Measure(error)}
    said, happened = (
        float(np.mean([forecasts.said for forecasts in repeats])),
        float(np.mean([forecasts.happened for forecasts in repeats])),
    )
    spread = float(repeats[0].happened.std())
    if target.classes:
        measures["brier_score"] = intervals.estimate(
            metric_named("brier_score", target.task), predictions, study.design
        )
        means = percent(said), percent(happened)
    else:
        digits = digits_for(spread, happened)
        means = number(said, digits), number(happened, digits)

    shift = SHIFT * (1 if target.classes else spread)
    faults = {
        "too extreme": slope.bounds[1] < SLOPES[0],
        "too cautious": slope.bounds[0] > SLOPES[1],
        "too high": intercept.bounds[1] < -shift and said - happened >= ERROR * spread,
        "too low": intercept.bounds[0] > shift and happened - said >= ERROR * spread,
    }
    found = " and ".join(fault for fault, is_found in faults.items() if is_found and error >= ERROR * spread)
    what = {
        "binary": f"probabilities of class {quoted(target.positive)}",
        "multiclass": "probabilities for the likeliest class",
        "regression": "predictions",
    }[target.task]
    if found:
        verdict = f"are {found}"
    elif SLOPES[0] <= slope.bounds[0] and slope.bounds[1] <= SLOPES[1] and abs(intercept.value) < shift:
        verdict = "match the outcomes overall"
    else:
        verdict = "show no fault that is both clear and large"
    summary = (
        f"The model’s {what} {verdict}: the calibration slope is {slope.with_interval()}, where 1 is ideal, and they "
        f"average {means[0]} against {means[1]} observed."
    )
    detail = f"The intercept is {intercept.with_interval()}, where 0 is ideal."
    if target.classes:
        detail += f" The Brier score is {measures['brier_score'].with_interval()}."
    return Finding(
        status="warn" if found else "pass",
        summary=summary,
        detail=detail,
        advice=_advice(study) if found else "",
        measures=measures,
        figures=_figure(study, repeats),
    )


def _advice(study: Study) -> str:
    if not study.dataset.target.classes:
        return "Change the penalty, or rescale the predictions on inner folds, before quoting any one of them."
    return (
        "This matters if the probabilities are read as risks, and not if they only rank. Recalibrate inside the "
        "training folds (CalibratedClassifierCV), above all after class weights or resampling."
    )


def _figure(study: Study, repeats: list[Forecasts]) -> list[Figure]:
    task = study.dataset.target.task
    said, happened, low, high = reliability.curve(repeats, study.design.units).tolist()
    if len(said) < 2:
        return []
    ends = [said[0], said[-1]] if task == "regression" else [0, 1]
    lines = [Line("The model", said, happened, "main", (low, high)), Line("Ideal", ends, ends, "muted")]
    labels = ("Predicted", "Mean observed") if task == "regression" else ("Predicted probability", "Observed share")
    panels: list[Chart] = [Lines(*labels, lines)]
    caption = "Outcomes against out-of-fold predictions, in bins of about equal size, with a 95% band."
    if task == "binary":
        panels.append(_decision_curve(repeats))
        caption = (
            f"(a) {caption} (b) Net benefit: true positives per row, less false positives weighted by the odds of the "
            "threshold. The model helps where it is above acting on everyone, and above zero."
        )
    return [Figure("calibration", caption, panels)]


def _decision_curve(repeats: list[Forecasts]) -> Lines:
    prevalence = float(repeats[0].happened.mean())
    thresholds = np.linspace(0, min(0.95, 10 * prevalence), 39)
    everyone = reliability.net_benefit(repeats[0]._replace(said=np.ones(len(repeats[0].rows))), thresholds)
    model = np.mean([reliability.net_benefit(forecasts, thresholds) for forecasts in repeats], axis=0)

    def shown(label: str, benefit: Floats, tone: Tone) -> Line:
        """Cut where it dives below zero, as it falls without limit."""
        kept = np.logical_and.accumulate(benefit >= -0.2 * prevalence)
        return Line(label, thresholds[kept].round(4).tolist(), benefit[kept].round(5).tolist(), tone)

    return Lines(
        "Risk threshold", "Net benefit", [shown("The model", model, "main"), shown("Everyone", everyone, "muted")]
    )


AUDIT = Audit(
    id="calibration",
    title="Calibration",
    section="Evaluation",
    question="Can the predicted probabilities, or values, be taken at face value?",
    method="Regresses the outcome on the out-of-fold predictions, in log odds for probabilities, for a slope and an "
    "intercept whose intervals count independent units. With several classes it asks whether the likeliest class is "
    "right as often as its probability says. For two classes it adds net benefit across risk thresholds.",
    rule=f"Warns when the slope’s interval lies wholly outside {SLOPES[0]} to {SLOPES[1]}, or the intercept’s wholly "
    f"beyond ±{SHIFT}, and the mean error is at least {ERROR} standard deviations of the outcome. Skipped for a model "
    "without probabilities, without clear skill, or with almost no mistakes.",
    limits="A small study cannot show miscalibration, so a pass with a wide interval says little. Probabilities hold "
    "only where the classes are as common as here, which in a case-control study they are not. The slope of a model "
    "that gives probabilities of exactly 0 or 1 shows the direction of its fault but not the size.",
    run=run,
)
