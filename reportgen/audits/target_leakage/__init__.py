"""Is the answer among the features?"""

from typing import Any

import numpy as np

from reportgen.audits.audit import Audit
from reportgen.audits.target_leakage import classes, quantity, scan
from reportgen.audits.target_leakage.scan import Scan, ScannedColumn, Suspect
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.results import Dot, Dots, Figure, Finding, Measure, Task, capitalised, counted, listed, number, quoted
from reportgen.scoring import ROC_AUC, association, intervals

SCAN_ROWS = 5_000  # Budget.
REFIT_ROWS = 20_000  # Budget.
SHOWN = 4  # Layout.
SCANS: dict[Task, type[Scan]]
SCANS = {"binary": classes.ClassScan, "multiclass": classes.ClassScan, "regression": quantity.QuantityScan}


def check(whole: Study) -> Finding:
    study = whole.for_comparisons(SCAN_ROWS)
    scanned = SCANS[study.target.task](study.dataset, study.design)
    suspects = scanned.suspects()
    names = list(dict.fromkeys(name for suspect in suspects for name in suspect.columns))
    alone = _alone(study, sorted(scanned.columns, key=lambda column: column.name not in names)[:SHOWN])
    if suspects:
        return _priced(whole, suspects, names, alone)
    best = max(alone, key=lambda name: whole.metric.sign * alone[name].value)
    return Finding(
        status="pass",
        summary=f"No sign that a feature gives the outcome away ({whole.dataset.features.shape[1]:,} checked). The "
        f"strongest, {quoted(best)}, scores {number(alone[best].value, whole.estimate.digits)} alone; the model scores "
        f"{whole.estimate.text()}.",
        detail="That column was picked with hindsight, which flatters its score. Only the authors can confirm that "
        "every feature is known before the outcome is.",
        measures={"alone": alone[best]},
    )


def _priced(whole: Study, suspects: list[Suspect], names: list[str], alone: dict[str, Measure]) -> Finding:
    study, digits = whole.for_comparisons(REFIT_ROWS), whole.estimate.digits
    # Held constant and not removed, since a pipeline may ask for them by name.
    (blinded,) = study.predict(_trial(study, study.model, study.model.blinded(study.dataset, names, study.design.rows)))
    without, gap = study.score(blinded), study.gap(study.predictions, blinded)
    measures = {"alone": next(iter(alone.values())), "without": without, "gap": gap.plain()}
    before, after = (number(score.value, digits) for score in (study.estimate, without))
    scores = f"{study.metric.label} " + ("is unchanged" if before == after else f"goes from {before} to {after}")
    is_costly = gap.counts
    if study.metric != ROC_AUC and ROC_AUC.applies_to(blinded.pooled[0]):
        # Decisions are coarser than rankings, and can hide in their noise a loss that is real.
        ranking = intervals.gap(ROC_AUC, study.predictions, blinded, study.design)
        measures["roc_auc_gap"] = ranking.plain()
        if ranking.counts and not gap.counts:
            is_costly = True
            scores += f", and ROC AUC from {ROC_AUC.value(study.predictions):.2f} to {ROC_AUC.value(blinded):.2f}"

    first, them = suspects[0], "it" if len(names) == 1 else "them"
    is_leak = first.is_copy or is_costly
    is_sure = first.is_copy and whole.design.unit_count >= scan.COPY_UNITS
    if not is_costly:
        scores += ", but another model could read the answer off" if is_leak else ", which is no clear loss"
    others = listed((quoted(name) for name in names if name not in first.columns), at_most=2)
    label = f"Stricter: without {quoted(names[0]) if len(names) == 1 else counted(len(names), 'suspect column')}"
    dots = [Dot("All columns", study.estimate), Dot(label, without, "alert")]
    dots += [Dot(f"{quoted(name)} alone", score, "muted") for name, score in alone.items()]
    caption = "Scores with 95% intervals with and without the suspects, and of a linear model given one column."
    figure = Figure("target_leakage", caption + study.reduction(whole), [Dots(capitalised(study.metric.label), dots)])
    return Finding(
        status="fail" if is_sure else "warn" if is_leak else "pass",
        summary=f"{_described(first)}{f'; also suspect: {others}' if others else ''}. Without {them}, {scores}.",
        detail="".join(f"{_described(suspect)}. " for suspect in suspects[1:SHOWN])
        + f"The gap is {gap.with_interval()}. Suspects stay in this report’s estimate until they are dropped.",
        advice=_advice(first, them) if is_leak else "",
        columns=names if is_leak else [],
        measures=measures,
        rungs=[Dot(label, without, "alert")] if is_costly else [],
        figures=[figure] if is_leak else [],
    )


def _described(suspect: Suspect) -> str:
    return f"{listed(map(quoted, suspect.columns))} {suspect.sign}"


def _advice(suspect: Suspect, them: str) -> str:
    if suspect.is_copy:
        return f"Unless this is truly known before the outcome, leave {them} out (--drop) and report that score."
    return (
        f"Say when and how this was recorded. If it follows from the outcome, or is not known at the time of "
        f"prediction, leave {them} out (--drop)."
    )


def _alone(study: Study, columns: list[ScannedColumn]) -> dict[str, Measure]:
    """One round of folds with the default model. Levels get a weight each, as their codes may be in any order."""
    study = study.one_round
    trials = []
    for column in columns:
        if column.values is None or (column.has_levels and column.codes.max() < scan.BINS):
            features = association.indicators(column.codes)
        else:
            features = column.values[:, None]
        trials.append(_trial(study, study.default_model, features))
    return {column.name: study.score(p) for column, p in zip(columns, study.predict(*trials), strict=True)}


def _trial(study: Study, model: Predictor, features: Any) -> Trial:
    """`features` holds the design's rows only."""
    places = np.searchsorted(study.design.rows, np.arange(len(study.design.units)))
    return Trial(model, study.design.splits, features, places=places)


AUDIT = Audit(
    id="target_leakage",
    title="Target leakage",
    section="Data",
    question="Is the answer, or something recorded after it, among the features?",
    method="Ranks every column by how closely it goes with the outcome, and cross-validates the strongest alone. It "
    "looks for levels that determine the outcome, for numbers that track it almost exactly, for up to "
    f"{scan.LARGEST_SET} columns that determine it together, and for names such as follow-up time or discharge. "
    "It then refits the model without the suspects.",
    rule=f"Fails for a copy: repeated levels that give the class of {scan.COPY_AGREEMENT:.0%} of rows, classes "
    f"{classes.COPY_DISTANCE:g} standard deviations apart, a rank correlation of {quantity.COPY_CORRELATION}, or the "
    f"target cut into bands. Under {scan.COPY_UNITS} independent units a copy only warns. Other suspects warn when "
    f"leaving them out costs at least {intervals.MATTERS}, in the headline metric or ROC AUC, with an interval that "
    "excludes zero. Such a suspect has a telling name; or is the outcome plus an error; or is a flag raised in one "
    f"class only; or has one level for each class and clearly over {classes.MIRROR_AGREEMENT:.0%} agreement; or is "
    f"clearly beyond {classes.CLOSE_DISTANCE:g} standard deviations or a rank correlation of "
    f"{quantity.CLOSE_CORRELATION}; or belongs to a set that determines the outcome. A column that is merely strong "
    "passes.",
    limits="A noisy copy under an innocent name has the same distribution as a strong honest feature, so below these "
    "limits no test can tell them apart. Above them an honest column is flagged too: a near-perfect assay, a rough "
    "device for measuring the outcome itself, a physical law, a simulation without noise, or a “time” that was set by "
    "design. Only English names are understood.",
    check=check,
    tasks=SCANS,
)
