"""Can the predictions be taken at face value?"""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.audits.audit import Audit, skipped
from reportgen.engine.study import Study
from reportgen.results import Chart, Figure, Finding, Line, Lines, Measure, Status, Tone
from reportgen.scoring import calibration, intervals
from reportgen.scoring.forecasts import Forecasts, Risks
from reportgen.scoring.metrics import BRIER_SCORE

SLOPES = 0.8, 1.25  # Judgement: the calibration slopes that are tolerated.
SHIFT = 0.2  # Judgement: the intercept that is tolerated, in log odds or in SDs of a quantity.
ERROR = 0.1  # Judgement: the mean error that matters, in SDs of the outcome: five points of risk at even odds.


def check(study: Study) -> Finding:
    target = study.target
    first = study.predictions.pooled[0]
    repeats = calibration.forecasts_in(study.predictions, target.forecasts)
    if not repeats:
        return skipped("The model gives no probabilities. Wrap it in CalibratedClassifierCV if it should.")
    if not all(forecasts.varies for forecasts in repeats):
        return skipped("The model says the same of every row, so there is no calibration curve.")
    if not all(forecasts.has_finite_slope for forecasts in repeats):
        return skipped("The model makes too few mistakes for its calibration to be measured. More rows would tell.")

    slope, intercept, error = calibration.line(repeats, study.design)
    if slope.bounds[0] <= 0 and not study.has_skill:
        return skipped("The predictions show no clear skill, so there is nothing to calibrate.")
    measures = {"slope": slope, "intercept": intercept, "mean_error": Measure(error)}
    predicted = float(np.mean([forecasts.predicted for forecasts in repeats]))
    observed = float(np.mean([forecasts.observed for forecasts in repeats]))
    spread, shift = float(repeats[0].observed.std()), SHIFT * target.scale
    faults = {
        "too extreme": slope.bounds[1] < SLOPES[0],
        "too cautious": slope.bounds[0] > SLOPES[1],
        "too high": intercept.bounds[1] < -shift and predicted - observed >= ERROR * spread,
        "too low": intercept.bounds[0] > shift and observed - predicted >= ERROR * spread,
    }
    found = " and ".join(fault for fault, is_found in faults.items() if is_found and error >= ERROR * spread)

    is_doubtful = error >= ERROR * spread and not (
        SLOPES[0] <= slope.value <= SLOPES[1] and abs(intercept.value) < shift
    )
    if found:
        verdict = f"are {found}"
    elif is_doubtful:
        verdict = "may be off, though the table is too small to be sure"
    elif SLOPES[0] <= slope.bounds[0] and slope.bounds[1] <= SLOPES[1] and abs(intercept.value) < shift:
        verdict = "match the outcomes overall"
    else:
        verdict = "show no fault that is both clear and large"
    summary = (
        f"The model’s {repeats[0].noun(target.positive)} {verdict}: the calibration slope is "
        f"{slope.with_interval()}, where 1 is ideal, and they average {repeats[0].text(predicted)} against "
        f"{repeats[0].text(observed)} observed."
    )
    detail = f"The intercept is {intercept.with_interval()}, where 0 is ideal."
    if BRIER_SCORE.applies_to(first):
        measures["brier_score"] = intervals.estimate(BRIER_SCORE, study.predictions, study.design)
        detail += f" The Brier score is {measures['brier_score'].with_interval()}."
    status: Status = "warn" if found else "open" if is_doubtful else "pass"
    advice = repeats[0].advice if status != "pass" else ""
    return Finding(status, summary, detail, advice, measures=measures, figures=_figure(study, repeats))


def _figure(study: Study, repeats: list[Forecasts]) -> list[Figure]:

    predicted, observed, low, high = calibration.curve(repeats, study.design.units).tolist()
    if len(predicted) < 2:
        return []
    ends = repeats[0].ideal(predicted)
    lines = [Line("The model", predicted, observed, "main", (low, high)), Line("Ideal", ends, ends, "muted")]

    panels: list[Chart] = [Lines(*repeats[0].axes, lines)]
    caption = "Outcomes against out-of-fold predictions, in bins of about equal size, with a 95% band."
    if isinstance(repeats[0], Risks):
        panels.append(_decision_curve(repeats))
        caption = (
            f"(a) {caption} (b) Net benefit: true positives per row, less false positives weighted by the odds of the "
            "threshold. The model helps where it is above acting on everyone, and above zero."
        )
    return [Figure("calibration", caption, panels)]


def _decision_curve(repeats: list[Forecasts]) -> Lines:
    prevalence = float(repeats[0].observed.mean())
    thresholds = np.linspace(0, min(0.95, 10 * prevalence), 39)
    everyone = calibration.net_benefit(replace(repeats[0], predicted=np.ones(len(repeats[0].rows))), thresholds)
    model = np.mean([calibration.net_benefit(forecasts, thresholds) for forecasts in repeats], axis=0)

    def shown(label: str, benefit: Floats, tone: Tone) -> Line:
        """Cut where it dives below zero, as it falls without limit."""
        kept = np.logical_and.accumulate(benefit >= -0.2 * prevalence)
        return Line(label, thresholds[kept].round(4).tolist(), benefit[kept].round(5).tolist(), tone)

    lines = [shown("The model", model, "main"), shown("Everyone", everyone, "muted")]
    return Lines("Risk threshold", "Net benefit", lines)


AUDIT = Audit(
    id="calibration",
    title="Calibration",
    section="Evaluation",
    question="Can the predicted probabilities, or values, be taken at face value?",
    method="Regresses the outcome on the out-of-fold predictions, in log odds for probabilities, for a slope and an "
    "intercept whose intervals count independent units. With several classes it asks whether the likeliest class is "
    "right as often as its probability says. For two classes it adds net benefit across risk thresholds.",
    rule=f"Warns when the slope’s interval lies wholly outside {SLOPES[0]} to {SLOPES[1]}, or the intercept’s wholly "
    f"beyond ±{SHIFT}, and the mean error is at least {ERROR} standard deviations of the outcome. It is open when "
    "only the estimates lie beyond those limits. Skipped for a model "
    "without probabilities, without clear skill, or with almost no mistakes.",
    limits="A small study cannot show miscalibration, so a pass with a wide interval says little. Probabilities hold "
    "only where the classes are as common as here, which in a case-control study they are not. The slope of a model "
    "that gives probabilities of exactly 0 or 1 shows the direction of its fault but not the size.",
    check=check,
    takes_predictions=True,
    is_about_the_model=True,
)
