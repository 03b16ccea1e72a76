"""Would more data help, and does the model overfit or underfit?"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.audits.audit import Audit, skipped, work_on
from reportgen.designs.design import Fold, Splits, each_fold
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Figure, Finding, Gap, Line, Lines, Measure, Status, Table, Tone, Work, counted
from reportgen.results.phrases import capitalised, number, percent
from reportgen.scoring import RMSE, Metric, Predictions

SHARES = (0.125, 0.25, 0.375, 0.5, 0.75, 1.0)  # Judgement: of each training fold.
SHARES_IF_COSTLY = (0.125, 0.25, 0.5, 1.0)  # Budget.
FEWEST_TRAINING_UNITS = 12  # Judgement: with fewer, the sizes hardly differ.
RISE = 0.01  # Judgement: a gain from doubling the training rows that is worth mentioning.
WIDE = 0.2  # Judgement: a wide gap, on a scale from guessing (0) to perfect (1).
NARROW = 0.1  # Judgement: a narrow one.
CARRIED_OVER = 1 / 3  # Judgement: an overfitted model keeps less than this share of its training skill.


@dataclass(frozen=True)
class CurvePoint:
    units: float
    training: list[float]  # The score on the training rows of each fit.
    validation: Predictions


@dataclass(frozen=True)
class ErrorSplit:
    units: int
    error: float
    variance: float


def check(whole: Study) -> Finding:
    study = whole.two_sided.for_comparisons().sparing()
    design = study.design
    if np.mean([fold.training.unit_count for fold in design.splits[0]]) < FEWEST_TRAINING_UNITS:
        return skipped(f"A curve needs at least {FEWEST_TRAINING_UNITS} {design.unit}s in each training fold.")
    by_share = _curve(study, _shares(study))
    if not {0.5, 1.0} <= by_share.keys():
        return skipped("The model cannot be fitted on half of a training fold. More rows would allow a curve.")
    if study.is_costly() and len(design.rows) == len(whole.design.rows):
        by_share = _steadied(whole.two_sided, by_share)
    points, full, half = list(by_share.values()), by_share[1.0], by_share[0.5]
    training, validation = float(np.mean(full.training)), study.score(full.validation)
    rise = study.gap(full.validation, half.validation, RISE)
    status, diagnosis, advice = _diagnose(study, training, validation, rise)

    scores = "scores" if study.metric == whole.metric else f"has a {study.metric.label} of"
    summary = (
        f"{diagnosis}. The model {scores} {number(training, validation.digits)} on its training rows and "
        f"{validation.text()} on test rows, and doubling the training set to {counted(round(full.units), design.unit)} "
        f"{_change(rise, study.metric)}."
    )
    measures = {"training": Measure(training), "validation": validation, "rise": rise.plain()}
    tables = []
    # Only a squared error parts into bias and variance.
    shares = () if RMSE not in study.target.metrics else (1.0,) if study.is_costly() else (0.25, 0.5, 1.0)
    if splits := [split for share in shares if (split := _error_split(study, share))]:
        largest = splits[-1]
        measures |= {"variance": Measure(largest.variance), "bias_and_noise": Measure(largest.error - largest.variance)}
        tables.append(_table(splits, design.unit))
    detail = f"The gain from {half.units:,.0f} to {full.units:,.0f} training {design.unit}s is {rise.with_interval()}."
    figure = _figure(study, whole, points)
    return Finding(status, summary, detail, advice, measures=measures, figures=[figure], tables=tables)


def _change(rise: Gap, metric: Metric) -> str:
    if not round(rise.value, rise.decimals):
        return "changes nothing"
    better, worse = (
        ("raises the test score by", "lowers the test score by")
        if metric.sign > 0
        else ("lowers the error by", "raises the error by")
    )
    return f"{better if rise.value > 0 else worse} {rise.size()}"


def _shares(study: Study) -> tuple[float, ...]:
    return SHARES_IF_COSTLY if study.is_costly() else SHARES


def _curve(study: Study, shares: tuple[float, ...]) -> dict[float, CurvePoint]:
    by_share = [each_fold(study.design.splits, partial(Fold.smaller, share=share)) for share in shares]
    trials = [Trial(study.model, each_fold(splits, _tested_on_training_too)) for splits in by_share]
    tried = zip(shares, by_share, study.engine.attempt(trials), strict=True)
    return {share: _point(study, splits, both) for share, splits, both in tried if both}


def _steadied(whole: Study, by_share: dict[float, CurvePoint]) -> dict[float, CurvePoint]:
    """The verdict rests on the full size and on half of it, which get every round if it is near a limit."""
    full, training = replace(by_share[1.0], validation=whole.predictions), np.array(by_share[1.0].training)
    ends = training.mean() + np.array([-2, 2]) * training.std() / np.sqrt(max(1, len(training) - 1))
    rise = whole.gap(full.validation, by_share[0.5].validation, RISE)
    rises = [structs.replace(rise, counts=end >= rise.limit) for end in rise.bounds]
    is_near = len({_diagnose(whole, end, whole.estimate, each)[0] for end in ends for each in rises}) > 1
    return by_share | (_curve(whole, (0.5, 1.0)) if is_near else {1.0: full})


def _tested_on_training_too(fold: Fold) -> Fold:
    return replace(fold, test=np.append(fold.test, fold.train))


def _point(study: Study, splits: Splits, both: Predictions) -> CurvePoint:
    repeats = [list(zip(*pair, strict=True)) for pair in zip(splits, both.repeats, strict=True)]
    fits = [fit for repeat in repeats for fit in repeat]
    return CurvePoint(
        units=float(np.mean([fold.training.unit_count for fold, _ in fits])),
        training=study.metric.values([part.among(fold.train) for fold, part in fits]).tolist(),
        validation=Predictions([[part.among(fold.test) for fold, part in repeat] for repeat in repeats]),
    )


def _diagnose(study: Study, training: float, validation: Measure, rise: Gap) -> tuple[Status, str, str]:
    guess = study.guess
    room = (1.0 if study.metric.sign > 0 else 0.0) - guess
    learned, kept, *ends = ((score - guess) / (room or 1) for score in (training, validation.value, *validation.bounds))
    more = f"More {study.design.unit}s"
    # Forests and nearest neighbours fit their training rows perfectly by construction, which alone is no fault.
    is_memorising = learned > 0.98 and min(ends) > 0
    if learned - kept > WIDE and kept < CARRIED_OVER * learned and not is_memorising:
        advice = f"{more}, fewer features or a simpler model may reduce the overfitting."
        return "warn", "There is overfitting", advice
    # The test score cannot rise past the training score, so curves that have met are level.
    if rise.counts and learned - kept > NARROW / 2:
        return "pass", "More data would probably help", ""
    if learned < WIDE and learned - kept < NARROW:
        advice = f"{more} will not help much. Either the features say little, or the model is too simple."
        return "warn", "There is underfitting", advice
    is_level = rise.bounds[1] < 3 * rise.limit or learned - kept <= NARROW / 2
    return (
        "pass",
        "The learning curve has levelled off" if is_level else "It is unclear whether more data would help",
        "",
    )


def _figure(study: Study, whole: Study, points: list[CurvePoint]) -> Figure:
    sizes = [point.units for point in points]
    scores = [study.score(point.validation) for point in points]

    def line(label: str, measures: list[Measure], tone: Tone) -> Line:
        band = [measure.bounds[0] for measure in measures], [measure.bounds[1] for measure in measures]
        return Line(label, sizes, [measure.value for measure in measures], tone, band)

    training = [Measure(float(np.mean(p.training)), *np.quantile(p.training, [0.1, 0.9]).tolist()) for p in points]
    unit = study.design.unit
    guess = Line("Guessing", sizes, [study.guess] * len(sizes), "muted")
    lines = [line("Training rows", training, "alert"), line("Test rows", scores, "main"), guess]
    caption = (
        "The score as the training set grows. The training band holds the middle 80% of fits, and the test band is the "
        f"95% confidence interval.{study.reduction(whole)}"
    )
    if len(points[-1].validation.repeats) > study.design.repeats:
        caption += " The scores that decide the verdict use more rounds."
    return Figure("learning_curve", caption, [Lines(f"Training {unit}s", capitalised(study.metric.label), lines)])


def _error_split(study: Study, share: float) -> ErrorSplit | None:
    """Two models trained on disjoint rows err independently, so what their errors share is bias and noise."""

    def half(side: int) -> Splits:
        return each_fold(study.design.splits, lambda fold: fold.smaller(share, fold.training.halves(0)[side]))

    halves = half(0), half(1)
    both = list(filter(None, study.engine.attempt([Trial(study.model, splits) for splits in halves])))
    if len(both) < 2:
        return None
    first, second = (np.concatenate([part.predicted - part.observed for part in each.folds]) for each in both)
    error, variance = float(np.mean(first**2 + second**2) / 2), float(np.mean((first - second) ** 2) / 2)
    return ErrorSplit(halves[0][0][0].training.unit_count, error, min(variance, error))


def _table(splits: list[ErrorSplit], unit: str) -> Table:
    digits = Measure(splits[-1].error, 0.9 * splits[-1].error, splits[-1].error).digits
    rows = []
    for split in splits:
        parts = (number(part, digits) for part in (split.error, split.error - split.variance, split.variance))
        rows.append([f"{split.units:,}", *parts, percent(split.variance / (split.error or 1))])
    return Table(
        "The parts of the mean squared error on test rows, from pairs of models trained on separate halves of each "
        "fold. More data reduces the variance, but not the noise.",
        [f"Training {unit}s", "Squared error", "Bias² and noise", "Variance", "Share due to variance"],
        rows,
    )


def forecast(whole: Study) -> Work:
    study, shares = whole.for_comparisons().sparing(), _shares(whole)
    return work_on(study, whole, len(shares) * study.design.fits, float(np.mean(shares)))


AUDIT = Audit(
    id="learning_curve",
    title="Learning curve",
    section="Optimization",
    question="Would more data help, and does the model overfit or underfit?",
    method=f"Refits the model on {len(SHARES)} sizes of each training fold ({len(SHARES_IF_COSTLY)} for a slow model), "
    "subsampled by class and group. Each fit is scored on its training rows and on the test fold. For regression, the "
    "squared error is split into variance and the rest.",
    rule="Scores are put on a scale from guessing (0) to perfect (1). Warns of overfitting when the test score is "
    f"under a third of the training score and {WIDE} below it, unless the model fits perfectly by construction and "
    f"still clearly beats guessing. Warns of underfitting when the training score is below {WIDE} and the test score "
    "is close to it.",
    limits="Overfitting does not bias the estimate, but shows that the model could be better. The curve cannot tell a "
    "model that is too simple from features that say little.",
    check=check,
    is_about_the_model=True,
    forecast=forecast,
)
