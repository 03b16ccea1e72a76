"""Are there enough independent cases for this many features?"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import euclidean_distances

from reportgen.audits.audit import Audit
from reportgen.audits.sample_size import riley
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, Status, Table, Task, capitalised, counted, number, percent, quoted
from reportgen.scoring import association, intervals
from reportgen.scoring.follow_up import FollowUp

FEWEST_CASES = 10  # Judgement: independent cases of the smallest class.
FEWEST_UNITS = 20  # Judgement: independent values of a quantity.
MANY_FEATURES = 100  # Literature: DOME asks about overfitting above this.
FEW_FEATURES = 5  # Literature: DOME asks about underfitting below this.
FAR_MORE = 100  # Judgement: DOME gives no figure for 'far more' rows than features.
DISTANCE_ROWS = 200  # Budget.
PROBE_ROWS = 1_000  # Budget.
WIDE = 0.15  # Judgement: an interval this wide leaves a poor model and a useful one both possible.
FAR_SHORT = 1 / 3  # Judgement: as a share of Riley's minimum.
TO_VALIDATE = 100  # Literature: events for an external validation (Collins, Ogundimu and Altman 2016).
ADVICE_IF_SHORT = "Keep the model simple or penalised, and interpret single coefficients with caution."


class Guide(NamedTuple):
    minimum: int
    assumed: str  # Riley's default strength. The study's own would let a leak lower the minimum.
    fewest_cases: int
    case: str
    scarce: str  # The cases that limit the study, in words.


def check(study: Study) -> Finding:
    if not study.model.can_refit:
        return _for_validation(study)
    dataset, design = study.dataset, study.design
    features = dataset.matrix.shape[1]
    # A category's levels add up to one, so one of them is no parameter.
    parameters = max(1, features - len(dataset.categorical))
    cases, total = _cases(study)
    noun = design.unit if total < len(design.rows) else "row"
    minimum, assumed, fewest_cases, case, scarce = GUIDES[dataset.target.task](study, parameters, cases, noun)
    concentration = _concentration(study)

    size = f"{counted(total, noun)} for {counted(features, 'feature')}"
    if features > dataset.features.shape[1]:
        size += " after encoding"

    measures = {
        "units": Measure(design.unit_count),
        "features": Measure(features),
        "events_per_feature": Measure(cases / parameters),
        "riley_minimum": Measure(minimum),
        "distance_ratio": Measure(concentration),
    }
    ratio = number(cases / parameters, int(np.clip(np.ceil(1 - np.log10(cases / parameters)), 0, 4)))
    # With few features the distances say nothing about the size of the study.
    is_wide = features > MANY_FEATURES
    rows = [
        [f"{capitalised(noun)}s", f"{total:,}", f"{minimum:,} (Riley’s minimum)"],
        [f"{capitalised(case)}s per feature", ratio, "10 (rule of thumb)"],
        *[["Nearest-neighbour distance ÷ farthest distance", percent(concentration), "well under 100%"]] * is_wide,
    ]
    detail = (
        f"Riley’s minimum is the sample size that an unpenalised regression needs to be stable, assuming {assumed}. "
    )
    detail += _dome_prompt(features, total)
    if is_wide:
        scores = _neighbours_against_linear(study)
        measures |= scores
        detail += (
            " With many features, all rows become almost equally far apart, which hurts distance-based models most. In "
            f"one round of cross-validation, 5-nearest neighbours score {scores['neighbours'].text()} and a linear "
            f"model {scores['linear'].text()}."
        )

    if parameters >= total:
        measures["training"] = Measure(_training_score(study))
    width = np.ptp(study.estimate.bounds) / intervals.yardstick(study.metric, study.predictions)
    status: Status
    if cases < fewest_cases:
        status = "warn"
        summary = (
            f"The sample is very small. With only {scarce}, the score could be anywhere from "
            f"{study.estimate.interval()}."
        )
        advice = f"Present the result as a pilot, quote the interval, and confirm it on new {noun}s."
    elif total < FAR_SHORT * minimum and width >= WIDE:
        status = "open"
        summary = (
            f"The sample is small, so the score could be anywhere from {study.estimate.interval()}. There are {size}, "
            f"and Riley’s minimum is about {minimum:,}. Does a second sample confirm the result?"
        )
        advice = f"Quote the interval, and confirm the result on new {noun}s."
    elif parameters >= total:
        status = "avoided"
        summary = (
            f"With {size}, a model can fit even pure noise. This one scores {measures['training'].text()} on its own "
            f"training rows, but the estimate of {study.estimate.text()} comes from test rows only."
        )
        advice = (
            "Make every choice, especially of features, inside the training folds, and confirm the result on new data."
        )
    else:
        status = "pass"
        summary = f"There are {size}{f', with {scarce}' if case != noun else ''}. "
        if design.kind == "blocked":
            summary += (
                f"Riley’s minimum is about {minimum:,} independent rows, but neighbouring rows here are not "
                "independent."
            )
        elif total >= minimum:
            summary += f"That meets Riley’s minimum of about {minimum:,}."
        else:
            summary += (
                f"That is below Riley’s minimum of about {minimum:,} for a stable model, but the confidence interval "
                "allows for the small sample."
            )
        advice = ADVICE_IF_SHORT if total < minimum else ""
    table = Table("The size of the study, beside common guides.", ["Quantity", "This study", "Guide"], rows)
    return Finding(status, summary, detail.strip(), advice, measures=measures, tables=[table])


def _for_validation(study: Study) -> Finding:
    """The size of the model is not known, so this asks only whether there are enough cases to score it."""
    cases, total = _cases(study)
    noun = study.design.unit if total < len(study.design.rows) else "row"
    guide = GUIDES[study.target.task](study, 1, cases, noun)
    width = np.ptp(study.estimate.bounds) / intervals.yardstick(study.metric, study.predictions)
    is_unsure = cases < TO_VALIDATE and width >= WIDE
    status: Status = "warn" if cases < guide.fewest_cases else "open" if is_unsure else "pass"
    return Finding(
        status=status,
        summary=f"The score rests on {guide.scarce}, and its 95% confidence interval runs from "
        f"{study.estimate.interval()}." + " Does a second sample confirm the result?" * (status == "open"),
        detail=f"A common guide asks for at least {TO_VALIDATE} such cases to validate a model. Predictions alone do "
        "not show whether there were enough cases to develop it.",
        advice="" if status == "pass" else f"Quote the interval, and confirm the result on new {noun}s.",
        measures={"units": Measure(study.design.unit_count), "cases": Measure(cases)},
    )


def _cases(study: Study) -> tuple[int, int]:
    """Independent events or outcomes of the smallest class, and independent rows."""
    design = study.design
    if study.target.task == "survival":
        events = FollowUp.of(study.target.values[design.rows]).events
        return len(np.unique(design.members[events])), design.unit_count
    return int(design.units_per_class.min()), design.unit_count


def _for_quantity(study: Study, parameters: int, cases: int, noun: str) -> Guide:
    minimum = max(riley.for_continuous(parameters, riley.MODEST_SHARE))
    return Guide(minimum, f"an R² of {riley.MODEST_SHARE}", FEWEST_UNITS, noun, counted(cases, noun))


def _for_classes(study: Study, parameters: int, cases: int, noun: str) -> Guide:
    target = study.target
    rare = int(study.design.cases_per_class.argmin())
    prevalence = float(np.mean(target.values == rare))
    r2, assumed = riley.MODEST_SHARE * riley.greatest_r2(prevalence), "a modest signal"

    if target.score_count > 1:
        assumed += " for the smallest class against the rest"
    scarce = f"{counted(cases, noun)} of class {quoted(target.classes[rare])}"
    minimum = max(riley.for_binary(parameters, r2, prevalence))
    return Guide(minimum, assumed, FEWEST_CASES, f"smallest-class {noun}", scarce)


def _for_survival(study: Study, parameters: int, cases: int, noun: str) -> Guide:
    rows = study.design.rows
    minimum = max(riley.for_survival(parameters, (study.target.events(rows) or 1) / len(rows)))
    return Guide(minimum, "a modest signal", FEWEST_CASES, "event", counted(cases, "event"))


GUIDES: dict[Task, Callable[[Study, int, int, str], Guide]]
GUIDES = {"binary": _for_classes, "multiclass": _for_classes, "regression": _for_quantity, "survival": _for_survival}


def _dome_prompt(features: int, units: int) -> str:
    if features > min(MANY_FEATURES, units):
        return "With this many features, DOME asks how overfitting was ruled out."
    if features < FEW_FEATURES or units > FAR_MORE * features:
        return "With so few features for this many rows, DOME asks how underfitting was ruled out."
    return ""


def _concentration(study: Study) -> float:
    """The median over rows, one to a unit, of the distance to the nearest other row over that to the farthest."""
    design = study.design.at_most(DISTANCE_ROWS)
    rows = design.one_row_each
    values = association.centred(study.dataset.matrix[rows])
    spread = values.std(axis=0)
    distances = np.sort(euclidean_distances(values / np.where(spread > 0, spread, 1)), axis=1)
    return float(np.median(distances[:, 1] / np.maximum(distances[:, -1], np.finfo(float).tiny)))


def _neighbours_against_linear(whole: Study) -> dict[str, Measure]:
    study = whole.for_comparisons(PROBE_ROWS).one_round
    linear, neighbours = map(study.score, study.predict(study.default_model, study.stand_in("knn")))
    return {"linear": linear, "neighbours": neighbours}


def _training_score(study: Study) -> float:
    fold = max(study.design.splits[0], key=lambda fold: len(fold.train))
    (fitted,) = study.predict(Trial(study.model.uncorrected, [[replace(fold, test=fold.train)]]))
    return study.metric.value(fitted)


AUDIT = Audit(
    id="sample_size",
    title="Sample size",
    section="Optimization",
    question="Are there enough independent cases for this many features?",
    method="Counts independent units, features after encoding and cases of the smallest class per feature, and "
    "computes Riley’s minimum sample size for a modest signal. For the curse of dimensionality it measures how alike "
    f"the distances between rows are and, above {MANY_FEATURES} features, scores nearest neighbours beside a linear "
    "model.",
    rule=f"Warns with fewer than {FEWEST_CASES} independent cases of a class or events, or {FEWEST_UNITS} units for "
    f"regression. It is open with under a third of Riley’s minimum and a confidence interval at least {WIDE} wide. "
    "Otherwise it is avoided when features outnumber units, since training scores then mean nothing. Merely missing "
    "Riley’s minimum passes: that makes the model unstable, but does not bias the estimate. For ready-made predictions "
    f"it is open with under {TO_VALIDATE} cases and such an interval.",
    limits="Riley’s formulas are for unpenalised regression, and need a signal strength from earlier studies. They ask "
    "too much of a penalised model on correlated features, and too little of a flexible one.",
    check=check,
    takes_predictions=True,
    tasks=GUIDES,
)
