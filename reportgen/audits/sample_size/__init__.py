"""Are there enough independent cases for this many features?"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import euclidean_distances

from reportgen.audits.audit import Audit
from reportgen.audits.sample_size import riley
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.choice import stand_in
from reportgen.results.exhibits import Table
from reportgen.results.finding import Finding, Status
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, counted, number, percent, quoted
from reportgen.scoring import association
from reportgen.scoring.metrics import R2, ROC_AUC
from reportgen.scoring.predictions import Predictions

FEWEST_CASES, FEWEST_UNITS = 10, 20
"""Of the smallest class, and for regression of all."""
MANY_FEATURES, FEW_FEATURES, FAR_MORE = 100, 5, 100
"""DOME's prompts. It gives no figure for 'far more'."""
STRONGEST_AUC, STRONGEST_R2 = 0.9, 0.8
"""Riley's formulas break down near a perfect model."""
DISTANCE_ROWS, PROBE_ROWS = 200, 1_000
FAR_SHORT = 1 / 3
ADVICE_IF_SHORT = "Keep the model simple or penalised, and do not over-read single coefficients."


def run(study: Study) -> Finding:
    dataset, design = study.dataset, study.design
    classes = dataset.target.classes
    features = dataset.matrix.shape[1]
    # A category's levels add up to one, so one of them is no parameter.
    parameters = max(1, features - len(dataset.categorical))
    rare = int(design.cases_per_class.argmin())
    cases, total = _cases(study)
    noun = design.unit if total < len(design.rows) else "row"
    minimum, assumed = _riley(study, parameters, rare)
    concentration = _concentration(study)

    size = f"{counted(total, noun)} for {counted(features, 'feature')}"
    if features > dataset.features.shape[1]:
        size += " after encoding"
    scarce = f"{counted(cases, noun)} of class {quoted(classes[rare])}" if classes else counted(cases, noun)
    measures = {
        "units": Measure(design.unit_count),
        "features": Measure(features),
        "events_per_feature": Measure(cases / parameters),
        "riley_minimum": Measure(minimum),
        "distance_ratio": Measure(concentration),
    }
    rows = [
        [f"{capitalised(noun)}s", f"{total:,}", f"{minimum:,} (Riley)"],
        [
            f"{'Smallest-class ' + noun if classes else capitalised(noun)}s per feature",
            number(cases / parameters, int(np.clip(np.ceil(1 - np.log10(cases / parameters)), 0, 4))),
            "10 (by custom)",
        ],
        [
            "Distance to the most similar row, as a share of that to the least",
            percent(concentration),
            "well under 100%",
        ],
    ]
    detail = f"Riley’s minimum (see the table) is for an unpenalised regression with {assumed}. "
    detail += _dome_prompt(features, total)
    if features > MANY_FEATURES:
        scores = _curse(study)
        measures |= scores
        detail += (
            f" Many features hurt distance-based methods most: on one round of folds, 5-nearest neighbours score "
            f"{scores['neighbours'].text()} and a linear model {scores['linear'].text()}."
        )

    status: Status
    if cases < (FEWEST_CASES if classes else FEWEST_UNITS) and not _is_told(study):
        status = "warn"
        summary = f"The estimate rests on {scarce}, so its 95% interval runs from {study.estimate.interval()}."
        advice = f"Present the result as a pilot, quote the interval, and confirm it on new {noun}s."
    elif parameters >= total or total < FAR_SHORT * minimum:
        status = "avoided"
        if parameters >= total:
            measures["training"] = Measure(_training_score(study))
            risk = f"fit even noise: on its own training rows this one scores {measures['training'].text()}"
        else:
            risk = f"easily overfit: Riley’s minimum is about {minimum:,}"
        summary = f"With {size}, a model can {risk}. The estimate, {study.estimate.text()}, comes from test folds only."
        advice = "Make every choice, above all of features, inside the training folds, and confirm on new data."
    else:
        status = "pass"
        summary = f"There are {size}{f', with {scarce}' if classes else ''}. "
        if design.kind == "blocked":
            summary += f"Riley’s minimum is about {minimum:,} independent rows, but these depend on their neighbours."
        elif total >= minimum:
            summary += f"That meets Riley’s minimum of about {minimum:,}."
        else:
            summary += (
                f"That is short of Riley’s minimum for a stable model, about {minimum:,}, but the estimate’s interval "
                "allows for it."
            )
        advice = ADVICE_IF_SHORT if total < minimum else ""
    table = Table("The size of the study, beside common guides.", ["", "This table", "Guide"], rows)
    return Finding(
        status=status, summary=summary, detail=detail.strip(), advice=advice, measures=measures, tables=[table]
    )


def _cases(study: Study) -> tuple[int, int]:
    """Independent outcomes in the smallest class, and in all."""
    design = study.design
    if design.unit == "row":
        counts = np.bincount(design.classes[design.rows])
        return int(counts.min()), int(counts.sum())
    return int(design.units_per_class.min()), design.unit_count


def _is_told(study: Study) -> bool:
    """Whether the balance audit has already warned of too few cases."""
    told = (f.measures.get("minority_cases") for f in study.findings if f.id == "balance" and f.status == "warn")
    return any(cases and cases.value < FEWEST_CASES for cases in told)


def _riley(study: Study, parameters: int, rare: int) -> tuple[int, str]:
    """The minimum, and the strength that it assumes: the cross-validated one, but no less than a modest one."""
    target = study.dataset.target
    predictions = Predictions(study.predictions.repeats[:1])
    if not target.classes:
        r2 = float(np.clip(R2.value(predictions), riley.MODEST_SHARE, STRONGEST_R2))
        return max(riley.for_continuous(parameters, r2)), f"an R² of {r2:.2f}"
    prevalence = float(np.mean(target.values == rare))
    r2 = riley.MODEST_SHARE * riley.greatest_r2(prevalence)
    assumed = "modest skill"
    if ROC_AUC.applies_to(predictions.pooled[0]):
        auc = min(ROC_AUC.value(predictions.against_the_rest(rare)), STRONGEST_AUC)
        if auc > 0.5 and (measured := riley.r2_from_auc(auc, prevalence)) > r2:
            r2, assumed = measured, f"a ROC AUC of {auc:.2f}"
    if target.task == "multiclass":
        assumed += ", for the smallest class against the rest"
    return max(riley.for_binary(parameters, r2, prevalence)), assumed


def _dome_prompt(features: int, units: int) -> str:
    if features > min(MANY_FEATURES, units):
        return "With this many features, DOME asks how overfitting was ruled out."
    if features < FEW_FEATURES or units > FAR_MORE * features:
        return "With this few features for the rows, DOME asks how underfitting was ruled out."
    return ""


def _concentration(study: Study) -> float:
    """The median over rows, one to a unit, of the distance to the nearest other row over that to the farthest."""
    design = study.design.at_most(DISTANCE_ROWS)
    rows = design.one_row_each
    values = association.centred(study.dataset.matrix[rows])
    spread = values.std(axis=0)
    distances = np.sort(euclidean_distances(values / np.where(spread > 0, spread, 1)), axis=1)
    return float(np.median(distances[:, 1] / np.maximum(distances[:, -1], np.finfo(float).tiny)))


def _curse(whole: Study) -> dict[str, Measure]:
    study = whole.for_comparisons(PROBE_ROWS).one_round
    neighbours = stand_in("knn", study.dataset, study.metric.name, study.settings.seed)
    return dict(
        zip(("linear", "neighbours"), map(study.score, study.predict(study.default_model, neighbours)), strict=True)
    )


def _training_score(study: Study) -> float:
    fold = max(study.design.splits[0], key=lambda fold: len(fold.train))
    (fitted,) = study.predict(Trial(study.model.uncorrected, [[replace(fold, test=fold.train)]]))
    return study.metric.value(fitted)


AUDIT = Audit(
    id="sample_size",
    title="Sample size",
    section="Optimization",
    question="Are there enough independent cases for this many features?",
    method="Counts independent units, features after encoding and cases of the smallest class per feature, and works "
    "out Riley’s minimum sample size for a model as strong as this one. For the curse of dimensionality it measures "
    f"how alike the distances between rows are and, above {MANY_FEATURES} features, scores nearest neighbours beside "
    "a linear model.",
    rule=f"Warns with fewer than {FEWEST_CASES} independent cases of a class, or {FEWEST_UNITS} units for regression, "
    "unless the balance audit has said so. Avoided when features outnumber units or there are under a third of Riley’s "
    "minimum, since only a held-out score then means anything. Otherwise falling short of Riley’s minimum is reported "
    "and passes: it makes the model unstable, not the estimate wrong.",
    limits="Riley’s formulas are for unpenalised regression, and want a strength known from earlier studies. They ask "
    "too much of a penalised model on correlated features, and too little of a flexible one.",
    run=run,
)
