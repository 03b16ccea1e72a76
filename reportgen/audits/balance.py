"""Are the classes skewed, and does the headline allow for it?"""

from collections.abc import Callable

import numpy as np
from scipy.stats import skew
from sklearn.utils.validation import has_fit_parameter

from reportgen.audits.audit import Audit
from reportgen.dataset.targets.target import Target
from reportgen.engine.study import Study
from reportgen.predictors.builtin.samplers import resamplers
from reportgen.results import Bars, Figure, Finding, Histogram, Measure, Status, Table, Task, digits_for, round_edges
from reportgen.results.measure import common_digits, in_column
from reportgen.results.phrases import capitalised, counted, measurement, number, percent, quoted, time_text
from reportgen.scoring import ACCURACY, BALANCED_ACCURACY, ROC_AUC, SENSITIVITY, intervals
from reportgen.scoring.follow_up import FollowUp

SKEWED_RATIO = 3  # Judgement: up to this, always guessing the largest class is right at most 75% of the time.
FEWEST_MINORITY_CASES = 10  # Judgement: with fewer, each case moves sensitivity by over 0.1.
EXTREME_SHARE = 0.01  # Judgement: the share of a quantity's values that count as extreme.
DOMINANT_VARIANCE = 0.5  # Judgement: above this share of the variance, those values decide R².
MOST_BARS = 12  # Layout.
REMEDY_ROWS = 5_000  # Budget.
ABOUT_EXTREMES = (
    "Check the extreme values. If they are real, predict the logarithm of the outcome or make MAE the main metric."
)


def _classes(study: Study) -> Finding:
    target, design = study.target, study.design
    counts = np.bincount(target.values)
    rare, common = int(counts.argmin()), int(len(counts) - 1 - counts[::-1].argmax())
    ratio, majority = counts[common] / counts[rare], counts[common] / counts.sum()
    per_fold = [int(np.sum(fold.observed == rare)) for fold in study.predictions.folds]
    cases = int(design.cases_per_class[rare])

    which = "The classes" if len(counts) == 2 else "The largest and smallest classes"
    sizes = f"{which} have {counts[common]:,} and {counts[rare]:,} rows ({ratio:.1f} to 1)"
    guess = f"always guessing {quoted(target.classes[common])} is right {percent(majority)} of the time"
    summary = f"{sizes}, so {guess}."
    details = []
    status: Status
    if ratio <= SKEWED_RATIO:
        status, summary, advice = "pass", f"{sizes}, which is balanced enough.", ""
        details.append(f"{capitalised(guess)}.")
    elif not _resists_skew(study, rare):
        status = "warn"
        summary = f"{capitalised(study.metric.label)} can look good even if the model misses the rare class. {summary}"
        advice = (
            "Make balanced accuracy, MCC or average precision the main metric (--metric), and give each class’s "
            "sensitivity."
        )
    elif cases < FEWEST_MINORITY_CASES:
        status = "warn"
        noun, units = design.unit, int(design.units_per_class[rare])
        details.append(summary)
        summary = f"Class {quoted(target.classes[rare])} has only {counted(units, noun)}, too few to score it reliably."
        advice = f"Quote the confidence interval with every score, and collect more {noun}s of the rare class."
    else:
        status = "avoided"
        summary += f" This report uses {study.metric.label}, which the imbalance does not inflate."
        advice = "If you report plain accuracy, give the accuracy of always guessing the largest class beside it."

    fewest, most = min(per_fold), max(per_fold)
    in_folds = counted(most, "row") if fewest == most else f"{fewest:,} to {most:,} rows"
    details += [f"Each test fold holds {in_folds} of class {quoted(target.classes[rare])}."] * (len(per_fold) > 1)
    return Finding(
        status=status,
        summary=summary,
        detail=" ".join(details),
        advice=advice,
        measures={
            "ratio": Measure(ratio),
            "majority_accuracy": Measure(majority),
            "minority_per_fold": Measure(float(np.mean(per_fold))),
            "minority_cases": Measure(cases),
        },
        figures=[_sizes(target)] if len(counts) > 2 or ratio <= SKEWED_RATIO else [],
        tables=[_remedies(study, rare)] if ratio > SKEWED_RATIO and study.model.can_refit else [],
    )


def _sizes(target: Target) -> Figure:
    if len(target.classes) <= MOST_BARS:
        return Figure("balance", f"Rows in each class of {quoted(target.name)}.", [Bars("Rows", target.counts)])
    counts, edges = np.histogram(list(target.counts.values()))
    chart = Histogram("Rows in the class", "Classes", edges.tolist(), counts.tolist())
    return Figure("balance", f"The sizes of the classes of {quoted(target.name)}.", [chart])


def _resists_skew(study: Study, rare: int) -> bool:
    """Whether ignoring the rare class would show in the headline metric."""
    name = study.metric.name
    if name in ("specificity", "negative_predictive_value"):
        return study.target.positive not in (None, study.target.classes[rare])
    if name in ("sensitivity", "precision", "f1", "average_precision"):
        return study.target.positive in (None, study.target.classes[rare])
    return name in ("balanced_accuracy", "matthews_corrcoef", "roc_auc")


def _remedies(whole: Study, rare: int) -> Table:
    study = whole.for_comparisons(REMEDY_ROWS).sparing(whole.editable_model)
    model = study.editable_model.with_default_penalty
    plain = model.uncorrected
    variants = {"None": plain}
    if model.learner.divide_by_share:
        variants["Cut-off set by class shares"] = model
    if has_fit_parameter(plain.learner.template, "sample_weight"):
        variants["Class weights"] = plain.with_learner(weigh_classes=True)
    variants |= {capitalised(step.name): plain.then(step) for step in resamplers(study.settings.seed)}

    tried = study.predict(*variants.values())
    balanced = [intervals.estimate(BALANCED_ACCURACY, predictions, study.design) for predictions in tried]
    digits, rows = common_digits(balanced), []
    for name, predictions, score in zip(variants, tried, balanced, strict=True):
        rare_only = predictions.against_the_rest(rare)
        others = ACCURACY.value(predictions), SENSITIVITY.value(rare_only), ROC_AUC.value(predictions)
        rows.append([name, in_column(score, digits), *(number(value, digits) for value in others)])
    caption = (
        f"Remedies for class imbalance, tried with {model.name} and applied inside the training folds. A remedy that "
        f"raises sensitivity but not ROC AUC has only moved the cut-off.{study.reduction(whole)}"
    )
    if study.target.positive is not None:
        caption += f" Unless a remedy moves it, the cut-off is a risk of {study.target.threshold or 0.5:g}."
    header = ["Remedy", "Balanced accuracy (95% CI)", "Accuracy", "Rare-class sensitivity", "ROC AUC"]
    return Table(caption, header, rows)


def _quantity(study: Study) -> Finding:
    target = study.target
    values = target.values
    squares = np.sort(np.square(values - values.mean()))
    extremes = max(1, int(EXTREME_SHARE * len(values)))
    dominance = float(squares[-extremes:].sum() / squares.sum())
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    digits = digits_for(values.std(), median)
    spread = (
        f"The outcome has a median of {measurement(median, digits)}, with quartiles of {measurement(lower, digits)} "
        f"and {measurement(upper, digits)}."
    )
    which = "most extreme value makes" if extremes == 1 else f"{extremes:,} most extreme values make"
    share = f"the {which} up {percent(dominance)} of the outcome’s variance."
    is_dominated = dominance > DOMINANT_VARIANCE and study.metric.name in (
        "r2",
        "root_mean_squared_error",
        "mean_squared_error",
    )
    counts, edges = np.histogram(values, round_edges(values, int(np.clip(len(values) // 8, 8, 40))))
    chart = Histogram(target.name, "Rows", edges.tolist(), counts.tolist())
    return Finding(
        status="warn" if is_dominated else "pass",
        summary=f"{capitalised(study.metric.label)} mostly reflects a few rows: {share}" if is_dominated else spread,
        detail=spread if is_dominated else capitalised(share),
        advice=ABOUT_EXTREMES if is_dominated else "",
        measures={"skewness": Measure(float(skew(values))), "extreme_variance_share": Measure(dominance)},
        figures=[Figure("balance", f"The distribution of {quoted(target.name)}.", [chart])],
    )


def _censoring(study: Study) -> Finding:
    target, follow_up = study.target, FollowUp.of(study.target.values)
    events, censored = int(follow_up.events.sum()), 1 - float(follow_up.events.mean())
    risk, horizon = 1 - float(follow_up.survival(target.horizon)), time_text(target.horizon)
    followed = int(np.sum(follow_up.times >= target.horizon))
    counts = f"The data hold {counted(events, 'event')}, and {percent(censored)} of rows are censored."
    at_horizon = (
        f"At the horizon of {horizon}, the Kaplan–Meier risk is {percent(risk)}, with {counted(followed, 'row')} still "
        "in follow-up."
    )
    measures = {"events": events, "censored_share": censored, "risk": risk, "followed": followed}
    is_thin = followed < FEWEST_MINORITY_CASES
    return Finding(
        status="open" if is_thin else "pass",
        summary=f"{at_horizon} Would an earlier horizon, with more rows left, serve as well?" if is_thin else counts,
        detail=f"{counts if is_thin else at_horizon} Every score assumes that censoring is unrelated to risk. "
        "Harrell’s concordance depends on the length of follow-up, and Uno’s corrects for that.",
        advice="Judge the risks at an earlier time (--horizon)." * is_thin,
        measures={name: Measure(value) for name, value in measures.items()},
    )


CHECKS: dict[Task, Callable[[Study], Finding]] = {"binary": _classes, "multiclass": _classes, "regression": _quantity}
CHECKS["survival"] = _censoring
AUDIT = Audit(
    id="balance",
    title="Balance",
    section="Data",
    question="Is the outcome so skewed that a score could mislead?",
    method="Counts the classes and the accuracy of always guessing the largest. For imbalanced classes it compares "
    "class weights, oversampling, undersampling and SMOTE inside the training folds. For regression it describes the "
    "outcome’s distribution, and for survival it counts events and censoring.",
    rule=f"Passes up to {SKEWED_RATIO} to 1. Greater imbalance is avoided if the metric allows for it, and warns "
    f"otherwise, or with fewer than {FEWEST_MINORITY_CASES} independent cases of the rare class. For regression it "
    f"warns under R² or RMSE when the most extreme {EXTREME_SHARE:.0%} of values hold over {DOMINANT_VARIANCE:.0%} of "
    f"the variance. For survival it is open when fewer than {FEWEST_MINORITY_CASES} rows are followed to the horizon.",
    limits="It cannot tell whether the classes are as common here as where the model will be used.",
    check=lambda study: CHECKS[study.target.task](study),
    takes_predictions=True,
    tasks=CHECKS,
)
