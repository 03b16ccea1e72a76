"""Leave-one-out against k-fold: does the scheme change the answer?"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.audits.audit import REFIT, Audit, skipped, work_on
from reportgen.designs.design import Design
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, Table, Work, capitalised, counted, number
from reportgen.scoring import BALANCED_ACCURACY, ROC_AUC, Predictions, intervals, row_terms

OTHER_FOLD_COUNTS = (2, 5, 10)  # Judgement: the usual choices.
ROWS_PER_UNIT = 10  # Budget.
OPERATIONS_PER_UNIT = 2e7  # Budget: on a wide table, leave-one-out takes fewer units than the effort allows.
FEWEST_UNITS = 30  # Judgement: kept however wide the table is.
HALVES_CHEAP = (8, 40)  # Budget: pairs of half-samples, and the most units in a half.
HALVES_COSTLY = (3, 20)  # Budget: the same, for a model that is slow to fit.
NOT_MEASURED = "–"


@dataclass(frozen=True)
class AcrossDatasets:
    pairs: int
    units: int
    loo: float
    k_fold: float


def check(whole: Study) -> Finding:
    study = _sample(whole)
    design, metric = study.design, study.metric
    if design.fold_count < 2:
        return skipped("The dates allow only a single split, so there are no schemes to compare.")
    counts = sorted({replace(design, folds=k).fold_count for k in (*OTHER_FOLD_COUNTS, design.folds)})
    schemes = [design.leave_one_out(), *(replace(design, folds=k).splits for k in counts)]
    loo, *tried = study.engine.attempt([Trial(study.model, splits) for splits in schemes])
    by_count = {count: predictions for count, predictions in zip(counts, tried, strict=True) if predictions}
    k = design.fold_count
    if loo is None or k not in by_count:
        return skipped("The model cannot be fitted on half the rows, or cannot predict a single one.")
    k_fold, loo = by_count[k], _left_out(study, loo)
    loo_score, k_fold_score, gap = study.score(loo), study.score(k_fold), study.gap(loo, k_fold)
    differs = gap.counts or study.gap(k_fold, loo).counts
    beats_guessing = [study.clearly_beats(score, study.guess) for score in (loo_score, k_fold_score)]
    # Ranked together, left-out rows score too low, which is no fault of the study.
    is_fair = not metric.is_ranking or beats_guessing[0]
    changes_conclusion = differs and beats_guessing[0] != beats_guessing[1] and is_fair
    across = None if metric.is_ranking else _across_datasets(study)

    name = design.description.leave_one_out
    digits = k_fold_score.digits
    summary = (
        f"{capitalised(name)} gives {'' if metric == whole.metric else metric.label + ' '}"
        f"{number(loo_score.value, digits)} and {k}-fold {number(k_fold_score.value, digits)}"
    )
    if len(design.rows) < len(whole.design.rows):
        summary += f" on a subsample of {counted(len(design.rows), 'row')}"
    if changes_conclusion:
        summary += f": only {name if beats_guessing[0] else f'{k}-fold'} clearly beats guessing."
    else:
        same = f"they differ by {gap.size()}, " + (
            "but lead to the same conclusion" if is_fair else "as pooling predicts"
        )
        summary += f": {same}." if differs else ": no clear difference."
    measures = {"loo": loo_score, "k_fold": k_fold_score, "gap": gap.plain()}
    measures |= {f"k_{count}": study.score(predictions) for count, predictions in by_count.items()}
    if len(holdouts := metric.values(k_fold.folds)):
        measures["holdout"] = Measure(float(holdouts[0]))
    if across:
        measures |= {"loo_sd_datasets": Measure(across.loo), "k_fold_sd_datasets": Measure(across.k_fold)}
    # A stand-in's luck is no fault of the authors.
    is_own = study.model.kind != "stand-in"
    return Finding(
        status="pass" if not changes_conclusion else "warn" if is_own else "open",
        summary=summary + " Does the authors’ model do the same?" * (changes_conclusion and not is_own),
        detail=_detail(study, whole, loo, across),
        advice="Report both schemes, and do not pick the better one afterwards." if changes_conclusion else "",
        measures=measures,
        tables=[_table(study, whole, name, loo, by_count, across)],
    )


def _sample(whole: Study) -> Study:
    most = whole.effort.leave_one_out_units
    width, sizes = whole.dataset.matrix.shape[1], np.arange(1, most + 1, dtype=float)
    rows = np.minimum(sizes * len(whole.design.rows) / whole.design.unit_count, most * ROWS_PER_UNIT)
    operations = sizes * rows * width * np.minimum(rows, width)
    units = max(FEWEST_UNITS, int(np.count_nonzero(operations <= most * OPERATIONS_PER_UNIT)))
    study = whole.on(whole.design.at_most(most * ROWS_PER_UNIT, units))
    # A ranking metric has no value on a single row.
    return replace(study, metric=BALANCED_ACCURACY) if whole.metric.needs == "scores" else study


def _left_out(study: Study, predictions: Predictions) -> Predictions:
    """A concordance has no counterpart for a single row, so the rows that were left out are ranked together."""
    return Predictions([predictions.pooled]) if study.metric.is_ranking else predictions


def _across_datasets(study: Study) -> AcrossDatasets | None:
    """Two halves with no unit in common are independent datasets, so half their squared difference is a variance."""
    design = study.design
    # Where features outnumber rows, each fit of a classifier is calibrated by five more.
    is_calibrated = study.model.learner.calibrate != "never" and study.dataset.matrix.shape[1] >= len(design.rows)
    pairs, most = HALVES_CHEAP if study.model.is_linear and not is_calibrated else HALVES_COSTLY
    halves = [
        half.subsample(most, design.random("half", 2 * pair + side), per_class=3)
        for pair in range(pairs)
        for side, half in enumerate(design.halves(pair))
    ]
    if not all(_can_be_scored(half) for half in halves):
        return None
    model = study.model.with_default_penalty
    trials = [Trial(model, splits) for half in halves for splits in (half.leave_one_out(), [half.partition()])]
    scores = np.reshape([study.metric.value(p) if p else np.nan for p in study.engine.attempt(trials)], (pairs, 2, 2))
    loo, k_fold = np.sqrt(np.mean(np.square(scores[:, 0] - scores[:, 1]), axis=0) / 2)
    return AcrossDatasets(pairs, halves[0].unit_count, loo, k_fold) if np.isfinite(scores).all() else None


def _can_be_scored(half: Design) -> bool:
    return half.unit_count >= 10 and half.units_per_class.min() >= 3


def _detail(study: Study, whole: Study, loo: Predictions, across: AcrossDatasets | None) -> str:
    design = study.design
    if across:
        sentences = [
            f"Between datasets of {counted(across.units, design.unit)}, leave-one-out varies by about "
            f"{number(across.loo)} (SD) and k-fold by {number(across.k_fold)}; larger ones vary less. Those figures "
            f"come from {across.pairs} pairs of disjoint samples, and can be off by "
            f"{'a third' if across.pairs > 5 else 'half'} or more."
        ]
    elif study.metric.is_ranking:
        sentences = [
            "A single row has no concordance, so all left-out rows are ranked together, which tends to be low."
        ]
    else:
        sentences = [f"There are too few {design.unit}s for this model to measure the spread across datasets."]
    if design.rows_are_independent and study.metric.terms is row_terms.confusion:
        sentences.append("Leave-one-out’s spread across folds is not given: each fold is just right or wrong.")
    if study.metric != whole.metric:
        pooled = ROC_AUC.value(Predictions([loo.pooled]))
        sentences.append(
            f"Scores are {study.metric.label}, because a single row has no ROC AUC. Taken over all left-out rows "
            f"together it is {number(pooled)}, which tends to be too low."
        )
    return " ".join(sentences)


def _table(
    study: Study,
    whole: Study,
    name: str,
    loo: Predictions,
    by_count: dict[int, Predictions],
    across: AcrossDatasets | None,
) -> Table:
    metric, k = study.metric, study.design.fold_count
    digits = study.score(by_count[k]).digits

    def spread(values: object) -> str:
        values = np.asarray(values)
        return number(float(values.std(ddof=1)), digits + 1) if values.size > 1 else NOT_MEASURED

    loo_across, k_across = (number(sd, digits) for sd in (across.loo, across.k_fold)) if across else [NOT_MEASURED] * 2
    rows = [[capitalised(name), number(metric.value(loo), digits), NOT_MEASURED, "none", loo_across]]
    for count, predictions in reversed(by_count.items()):
        reshuffled = [metric.value(Predictions([repeat])) for repeat in predictions.repeats]
        score, folds = number(metric.value(predictions), digits), spread(metric.values(predictions.folds))
        rows.append([f"{count}-fold", score, folds, spread(reshuffled), k_across if count == k else NOT_MEASURED])
    if len(holdouts := metric.values(by_count[k].folds)):
        first = number(float(holdouts[0]), digits)
        rows.append([f"One holdout of {1 / k:.0%}", first, NOT_MEASURED, spread(holdouts), NOT_MEASURED])
    caption = (
        f"{capitalised(metric.label)} under each scheme, and its standard deviation (SD) from fold to fold, from one "
        f"shuffle of the rows to another, and from one dataset to another.{study.reduction(whole)}"
    )
    return Table(caption, ["Scheme", "Score", "SD, folds", "SD, reshuffles", "SD, datasets"], rows)


def forecast(whole: Study) -> Work:
    study = _sample(whole)
    return work_on(study, whole, study.design.unit_count + sum(OTHER_FOLD_COUNTS) * study.design.repeats)


AUDIT = Audit(
    id="resampling",
    title="Resampling",
    section="Evaluation",
    question="Does the result depend on leave-one-out or k-fold?",
    method="Scores leave-one-out (one group out, where rows are grouped), 2, 5 and 10 folds and a single holdout on "
    "the same rows; large tables are subsampled. It keeps three spreads apart: across folds, across reshuffles, and "
    "across datasets, which it estimates from disjoint half-samples.",
    rule=f"Warns when leave-one-out and k-fold differ by at least {intervals.MATTERS}, with a paired interval that "
    "excludes zero, and only one of them clearly beats guessing. For the stand-in it is then open.",
    limits="The spread across datasets is rough, and is that of samples smaller than the table. Leave-one-out trains "
    "on more rows, so a higher score from it need not be optimism.",
    check=check,
    needs=(REFIT,),
    forecast=forecast,
)
