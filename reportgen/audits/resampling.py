"""Leave-one-out against k-fold: does the scheme change the answer?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.audits.audit import REFIT, Audit, skipped, work_on
from reportgen.designs.design import FEWEST_KEPT_PER_CLASS, Design, Splits
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Finding, Gap, Measure, Table, Work, capitalised, counted, number
from reportgen.scoring import BALANCED_ACCURACY, ROC_AUC, Predictions, intervals

OTHER_FOLD_COUNTS = (2, 5, 10)  # Judgement: the usual choices.
ROWS_PER_UNIT = 10  # Budget.
FEWEST_KEPT = 500  # Judgement: units in a subsample. With fewer, a model says little of one trained on the whole table.
KEPT_IF_COSTLY = 1_000  # Budget: the same where few are left out. A table up to this size shares the estimate's fits.
ALL_LEFT_OUT = 100  # Judgement: up to so many units the scheme matters most, so each is left out whatever the cost.
FIRST_LEFT_OUT = 30  # Budget: of more, a costly model first leaves out so many.
GROWTH = 4  # Budget: and so many times more, for as long as the conclusion is in doubt.
OPERATIONS_PER_UNIT = 2e7  # Budget: on a wide table, leave-one-out takes fewer units than the effort allows.
HALVES_CHEAP = (8, 40)  # Budget: pairs of half-samples, and the most units in a half.
HALVES_COSTLY = (3, 20)  # Budget: the same, for a model that is slow to fit.
FEWEST_IN_A_HALF = 6  # Judgement: units of each class. With fewer, the spread is only that of a handful of cases.
NOT_MEASURED = "–"


@dataclass(frozen=True)
class AcrossDatasets:
    pairs: int
    units: int
    loo: float
    k_fold: float


@dataclass(frozen=True)
class AgainstKFold:
    """Another scheme against k-fold, on the rows that are in play in its study."""

    study: Study
    other: Predictions
    k_fold: Predictions
    guess: float

    @cached_property
    def scores(self) -> tuple[Measure, Measure]:
        return self.study.score(self.other), self.study.score(self.k_fold)

    @cached_property
    def gap(self) -> Gap:
        return self.study.gap(self.other, self.k_fold)

    @property
    def differs(self) -> bool:
        return self.gap.counts or self.study.gap(self.k_fold, self.other).counts

    @property
    def beat_guessing(self) -> list[bool]:
        return [self.study.clearly_beats(score, self.guess) for score in self.scores]

    @property
    def is_fair(self) -> bool:
        """Ranked together, left-out rows score too low, which is no fault of the study."""
        return not self.study.metric.is_ranking or self.beat_guessing[0]

    @property
    def changes_conclusion(self) -> bool:
        return self.differs and self.beat_guessing[0] != self.beat_guessing[1] and self.is_fair


def check(whole: Study) -> Finding:
    study = _sample(whole)
    metric, k = study.metric, study.design.fold_count
    if k < 2:
        return skipped("The dates allow only a single split, so there are no schemes to compare.")
    schemes = _schemes(study)
    tried = study.engine.attempt([Trial(study.model, splits) for splits in schemes.values()])
    by_count = {count: predictions for count, predictions in zip(schemes, tried, strict=True) if predictions}
    if k not in by_count or (contrast := _leave_one_out(study, by_count)) is None:
        return skipped("The model cannot be fitted on these folds, or cannot predict a single row.")
    across = None if metric.is_ranking or study.is_costly() else _across_datasets(study)

    measures = {"loo": contrast.scores[0], "k_fold": contrast.scores[1], "gap": contrast.gap.plain()}
    measures |= {f"k_{count}": study.score(predictions) for count, predictions in by_count.items()}
    if len(holdouts := metric.values(by_count[k].folds)):
        measures["holdout"] = Measure(float(holdouts[0]))
    if across:
        measures |= {"loo_sd_datasets": Measure(across.loo), "k_fold_sd_datasets": Measure(across.k_fold)}
    # A stand-in's luck is no fault of the authors.
    is_own = study.model.kind != "stand-in"
    is_changed = contrast.changes_conclusion and not _is_sampled(study, contrast)
    return Finding(
        status="pass" if not is_changed else "warn" if is_own else "open",
        summary=_summary(study, whole, contrast)
        + " Does the authors’ model do the same?" * (is_changed and not is_own),
        detail=_detail(study, whole, contrast, by_count, across),
        advice="Report both schemes, and do not pick the better one afterwards." if is_changed else "",
        measures=measures,
        tables=[_table(study, whole, contrast, by_count, across)],
    )


def _sample(whole: Study) -> Study:
    most = max(FEWEST_KEPT, whole.effort.leave_one_out_units)
    if whole.is_costly():
        design = whole.design.at_most(whole.effort.permutation_rows, KEPT_IF_COSTLY)
    else:
        width, sizes = whole.dataset.matrix.shape[1], np.arange(1, most + 1, dtype=float)
        rows = np.minimum(sizes * len(whole.design.rows) / whole.design.unit_count, most * ROWS_PER_UNIT)
        operations = sizes * rows * width * np.minimum(rows, width)
        units = max(ALL_LEFT_OUT, int(np.count_nonzero(operations <= most * OPERATIONS_PER_UNIT)))
        design = whole.design.at_most(most * ROWS_PER_UNIT, units)
    study = whole.on(design)
    # The whole table's rounds are the estimate's, and so cost nothing.
    study = study if study is whole else study.sparing()
    # A ranking metric has no value on a single row.
    return replace(study, metric=BALANCED_ACCURACY) if whole.metric.needs == "scores" else study


def _schemes(study: Study) -> dict[int, Splits]:
    """By the number of folds. There is always one with more folds than the design's, if the classes allow it."""
    design, others = study.design, study.sparing().design
    asked = {*OTHER_FOLD_COUNTS, design.folds if design.folds < max(OTHER_FOLD_COUNTS) else 2 * design.folds}
    counts = sorted({replace(design, folds=k).fold_count for k in (*asked, design.folds)})
    return {k: design.splits if k == design.fold_count else replace(others, folds=k).splits for k in counts}


def _first_left_out(study: Study) -> int:
    """How many units. A subsample is rounded class by class, so it may be a little larger than was asked for."""
    units = study.design.unit_count
    if study.is_costly() and units > ALL_LEFT_OUT:
        return FIRST_LEFT_OUT
    return units if units < 2 * study.effort.leave_one_out_units else study.effort.leave_one_out_units


def _leave_one_out(study: Study, by_count: dict[int, Predictions]) -> AgainstKFold | None:
    """Each unit that is left out is predicted from all the others, however few are left out.

    A few units would miss a small difference. The scheme with the most folds trains on nearly as many rows and tests
    them all, so every unit is left out if that scheme changes the conclusion.
    """
    design, k_fold = study.design, by_count[study.design.fold_count]
    (every,), count = design.leave_one_out(), _first_left_out(study)
    if count < len(every) and AgainstKFold(study, by_count[max(by_count)], k_fold, study.guess).changes_conclusion:
        count = len(every)
    tested = design.among(k_fold.rows)
    while True:
        per_class = int(np.clip(count // len(design.units_per_class), 2, FEWEST_KEPT_PER_CLASS))
        chosen = tested.subsample(count, design.random("left out"), per_class).rows
        folds = every if len(every) <= count else [fold for fold in every if np.isin(fold.test, chosen).any()]
        (loo,) = study.engine.attempt([Trial(study.model, [folds])])
        if loo is None:
            return None
        if len(folds) == len(every):
            return AgainstKFold(study, _left_out(study, loo), k_fold, study.guess)
        contrast = AgainstKFold(
            study.on(design.among(loo.rows)), _left_out(study, loo), k_fold.among(loo.rows), study.guess
        )
        if not (contrast.differs and _would_change_conclusion(study, k_fold, contrast.gap)):
            return contrast
        count *= GROWTH


def _would_change_conclusion(study: Study, k_fold: Predictions, gap: Gap) -> bool:
    """If a sample's difference held for every row."""
    score, shifts = study.score(k_fold), (0, study.metric.sign * gap.value)
    return len({study.clearly_beats(score, study.guess - shift) for shift in shifts}) > 1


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
    return half.unit_count >= 10 and half.units_per_class.min() >= FEWEST_IN_A_HALF


def _is_sampled(study: Study, contrast: AgainstKFold) -> bool:
    return contrast.study is not study


def _summary(study: Study, whole: Study, contrast: AgainstKFold) -> str:
    design, digits = contrast.study.design, contrast.scores[1].digits
    name, k_fold = design.description.leave_one_out, f"{study.design.fold_count}-fold cross-validation"
    both = f"{capitalised(name)} and {k_fold}"
    loo, usual = (number(score.value, digits) for score in contrast.scores)
    scores = (
        f"{name} gives {'' if study.metric == whole.metric else study.metric.label + ' '}{loo} and {k_fold} {usual}"
    )
    if _is_sampled(study, contrast):
        sampled = counted(design.unit_count, f"sampled {design.unit}")
        return f"{both} lead to the same conclusion. For the same {sampled}, {scores}."
    if len(design.rows) < len(whole.design.rows):
        scores += f", on a subsample of {counted(len(design.rows), 'row')}"
    if contrast.changes_conclusion:
        return f"Only {name if contrast.beat_guessing[0] else k_fold} clearly beats guessing: {scores}."
    if not contrast.differs:
        return f"{both} do not clearly differ. {capitalised(scores)}."
    if contrast.is_fair:
        return f"{both} give different scores but the same conclusion. {capitalised(scores)}."
    return f"{both} differ, as is expected for a concordance. {capitalised(scores)}."


def _detail(
    study: Study, whole: Study, contrast: AgainstKFold, by_count: dict[int, Predictions], across: AcrossDatasets | None
) -> str:
    design, sentences = study.design, []
    k, most = design.fold_count, max(by_count)
    if _is_sampled(study, contrast):
        units = counted(design.unit_count, design.unit)
        sentences.append(
            f"To save time, {contrast.study.design.unit_count:,} of {units} were left out in turn, so the difference "
            f"from {k}-fold is imprecise: {contrast.gap.with_interval()}."
        )
        if most > k:
            gap = study.gap(by_count[most], by_count[k])
            sentences.append(
                f"The verdict also rests on {most}-fold cross-validation of all {units}, which trains on nearly as "
                f"many and differs from {k}-fold by {gap.with_interval()}."
            )
    if across:
        sentences.append(
            f"The SD between datasets is rough. It comes from {across.pairs} pairs of separate samples of "
            f"{counted(across.units, design.unit)}, and would be smaller for the whole table."
        )
    if study.metric.is_ranking:
        sentences.append("A single row has no concordance, so all left-out rows are ranked together, which scores low.")
    if study.metric != whole.metric:
        sentences.append(f"Scores are {study.metric.label}, because a single row has no {whole.metric.label}.")
        if not _is_sampled(study, contrast):
            pooled = number(ROC_AUC.value(Predictions([contrast.other.pooled])))
            sentences.append(f"ROC AUC over all left-out rows together is {pooled}, which tends to be too low.")
    return " ".join(sentences)


def _table(
    study: Study, whole: Study, contrast: AgainstKFold, by_count: dict[int, Predictions], across: AcrossDatasets | None
) -> Table:
    metric, k, left_out = study.metric, study.design.fold_count, contrast.study.design
    digits = study.score(by_count[k]).digits

    def spread(values: object) -> str:
        values = np.asarray(values)
        return number(float(values.std(ddof=1)), digits + 1) if values.size > 1 else NOT_MEASURED

    loo_across, k_across = (number(sd, digits) for sd in (across.loo, across.k_fold)) if across else [NOT_MEASURED] * 2
    name, (loo, usual) = capitalised(left_out.description.leave_one_out), contrast.scores
    rows = [[name, number(loo.value, digits), NOT_MEASURED, NOT_MEASURED, loo_across]]
    if _is_sampled(study, contrast):
        sampled = counted(left_out.unit_count, f"sampled {left_out.unit}")
        rows[0][0] += f", {sampled}"
        rows.append([f"{k}-fold, the same {left_out.unit}s", number(usual.value, digits), *[NOT_MEASURED] * 3])
    for count, predictions in reversed(by_count.items()):
        reshuffled = [metric.value(Predictions([repeat])) for repeat in predictions.repeats]
        score, folds = number(metric.value(predictions), digits), spread(metric.values(predictions.folds))
        rows.append([f"{count}-fold", score, folds, spread(reshuffled), k_across if count == k else NOT_MEASURED])
    if len(holdouts := metric.values(by_count[k].folds)):
        first = number(float(holdouts[0]), digits)
        rows.append([f"One holdout of {1 / k:.0%}", first, NOT_MEASURED, spread(holdouts), NOT_MEASURED])
    caption = (
        f"{capitalised(metric.label)} under each scheme, with its standard deviation (SD).{study.reduction(whole)}"
    )
    if study.is_costly() and study.design.repeats > 1:
        caption += f" Only {k}-fold cross-validation was repeated."
    header = ["Scheme", "Score", "SD between folds", "SD between repeats", "SD between datasets"]
    shown = len(header) if across else -1
    return Table(caption, header[:shown], [row[:shown] for row in rows])


def forecast(whole: Study) -> Work:
    study = _sample(whole)
    others = (
        sum(OTHER_FOLD_COUNTS) - (study.design is whole.design) * whole.design.folds
    ) * study.sparing().design.repeats
    # Two folds never lie within the estimate's, so they search afresh, as do all those of a subsample.
    searches = min(OTHER_FOLD_COUNTS) if study.design is whole.design else others
    fits = _first_left_out(study) + others
    return work_on(study, whole, fits, weight=1 + searches * (whole.model.learner.fits_per_search - 1) / fits)


AUDIT = Audit(
    id="resampling",
    title="Resampling",
    section="Evaluation",
    question="Does the result depend on the cross-validation scheme?",
    method="Scores leave-one-out (one group out, where rows are grouped), 2, 5 and 10 folds and a single holdout on "
    f"the same rows. Large tables are subsampled. With a slow model and over {ALL_LEFT_OUT} independent units, "
    f"{FIRST_LEFT_OUT} are left out, and more if those or the 10 folds put the conclusion in doubt.",
    rule=f"Warns when leave-one-out and k-fold differ by at least {intervals.MATTERS}, the confidence interval of the "
    "difference excludes zero, and only one scheme clearly beats guessing. For the stand-in the finding is then open.",
    limits="The SD between datasets comes from small samples, and is rough. Leave-one-out trains on more rows, so a "
    "higher score need not be too optimistic.",
    check=check,
    needs=(REFIT,),
    forecast=forecast,
)
