"""Is there any skill?"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from reportgen.arrays import Floats
from reportgen.audits.audit import Audit, work_on
from reportgen.audits.comparisons.ready_made import doubted
from reportgen.designs.design import each_fold
from reportgen.designs.permutation import folds_for, is_small, permuted_labels
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import FEW_TREES, Predictor
from reportgen.results import Dot, Dots, Figure, Finding, Gap, Histogram, Measure, Status, Work
from reportgen.results.phrases import capitalised, counted, number, p_text
from reportgen.scoring import ROC_AUC, Metric, Predictions, intervals

SHOWN_BELOW = 0.05  # Literature: the conventional significance level.
FAIL_FROM = 0.25  # Judgement: so far from that level that no choice of seed turns a pass into a fail.
ENOUGH_UNITS = 100  # Judgement: with fewer, a p-value between the two may only mean too little data.
PROMISING = 0.10 / intervals.MATTERS  # Judgement: with so few, a lead of 0.10 over guessing is no fail.
NO_LEAD = 1 / 3  # Judgement: a lead of this share of the interval's margin has about that failing p-value.
STOP_FROM = 0.10  # Budget: the test stops once the p-value cannot fall below this.
SETTLED_AT_FIRST_LOOK = 0.01  # Simulation: so small that a second look adds little to the error rate.
FEWEST_AT_ONCE = 25  # Budget: permutations in one batch.
MOST_LABELS_AT_ONCE = 3_000_000  # Budget.


@dataclass(frozen=True)
class PermutationTest:
    study: Study
    model: Predictor
    statistic: Metric
    observed: float
    shuffled: Floats
    p_value: float

    @property
    def reached(self) -> int:
        return int(np.count_nonzero(self.shuffled >= self.observed - 1e-12))


def check(whole: Study) -> Finding:
    study = whole.two_sided
    if not study.model.can_refit:
        return doubted(_of_predictions(study), study)
    guess, guessed = study.dummy
    dummy, lead = study.guess, study.gap(study.predictions, guessed)
    # Calibration would only cost time here, as it does not change a model's ranking of the rows.
    model, larger = study.model.uncorrected, study.for_comparisons()
    test = _permutation_test(study.for_comparisons(study.effort.permutation_rows), model.with_fewer_trees)
    # A subsample or a small forest can miss a weak signal that the whole shows.
    is_whole = test.model == model and len(larger.design.rows) <= len(test.study.design.rows)
    if test.p_value > SETTLED_AT_FIRST_LOOK and not is_whole:
        test = _permutation_test(larger, model)

    guessing = number(dummy, study.estimate.digits)
    scores = f"{study.metric.label} is {study.estimate.text()} against {guessing} for guessing"
    p = p_text(test.p_value)
    status: Status
    measures = {"dummy": Measure(dummy), "p_value": Measure(test.p_value), "lead": lead.plain()}
    is_shown = test.p_value < SHOWN_BELOW and lead.value > 0
    if not is_shown and (flexible := _reference(study)) and flexible.has_skill:
        status, measures["reference"] = "pass", flexible.estimate
        summary = (
            f"The table holds a signal that the stand-in misses: a random forest has {flexible.metric.label} "
            f"{flexible.estimate.with_interval()}. The stand-in’s {scores} ({p})."
        )
        advice = "The estimate understates what the table allows. Audit your own model (--model)."
    elif test.p_value >= SHOWN_BELOW:
        has_few = study.design.unit_count < ENOUGH_UNITS
        is_far = test.p_value >= FAIL_FROM and not _forest_may_show_skill(study, lead)
        is_unsettled = has_few and (not is_far or lead.value >= PROMISING * lead.limit)
        status = "open" if is_unsettled else "fail" if is_far else "warn"
        summary = f"Skill is not shown: {scores}, and shuffled labels do as well too often to rule out luck ({p})."
        summary += " A random forest shows none either." * (study.with_reference is not None)
        units = counted(study.design.unit_count, study.design.unit)
        summary += f" Does it hold on more than these {units}?" * (status == "open")
        advice = (
            "Do not claim that the model predicts the outcome. This does not prove that there is no signal: "
            f"{units} may be too few to show a weak one."
        )
    elif lead.value <= 0:
        status = "warn" if study.with_reference is None else "pass"
        summary = f"The model beats shuffled labels ({p}), yet {scores}: it finds a signal but does not profit from it."
        advice = "Check the decision threshold or the strength of regularisation before relying on the predictions."
    else:
        status, advice = "pass", ""
        summary = f"{capitalised(scores)}, and the model beats shuffled labels ({p})."
        if not study.has_skill:
            summary += " The estimate’s interval still reaches the guess, so the skill may be slight."

    figure = _figure(test, study, guess.name)
    return Finding(status, summary, _detail(test, study), advice, measures=measures, figures=[figure])


def _of_predictions(study: Study) -> Finding:
    """By the interval, as shuffling labels against fixed predictions ignores that the labels trained their model."""
    ranking, lead = (
        replace(study, metric=_statistic(study, study.predictions)),
        study.gap(study.predictions, study.dummy[1]),
    )
    score, advice = ranking.estimate, "Do not claim that these predictions tell the outcome."
    scores = (
        f"{ranking.metric.label} is {score.with_interval()}, against {number(ranking.guess, score.digits)} for guessing"
    )
    status: Status
    if not ranking.has_skill:
        is_near = score.value - ranking.guess < NO_LEAD * (score.value - score.bounds[0])
        is_unsettled = study.design.unit_count < ENOUGH_UNITS and not is_near
        status = "open" if is_unsettled else "fail" if is_near else "warn"
        units = counted(study.design.unit_count, study.design.unit)
        summary = f"Skill is not shown: {scores}." + f" Does it hold on more than these {units}?" * is_unsettled
    elif lead.value <= 0:
        status, advice = "warn", "Check the cut-off and the calibration before relying on the predictions."
        summary = f"{capitalised(scores)}, yet {study.metric.label} is no better than guessing."
    else:
        status, summary, advice = "pass", f"The predictions beat guessing: {scores}.", ""
    detail = "Without the model there is no permutation test, so this rests on the interval."
    return Finding(status, summary, detail, advice, measures={"dummy": Measure(study.guess), "lead": lead.plain()})


def _reference(study: Study) -> Study | None:
    flexible = study.with_reference
    return flexible and replace(flexible, metric=_statistic(flexible, flexible.predictions))


def _forest_may_show_skill(study: Study, lead: Gap) -> bool:
    """Whether either model is halfway to clearing the guess, so that with another seed the forest might pass."""
    if (flexible := _reference(study)) is None:
        return False
    score = flexible.estimate
    return lead.value + lead.bounds[0] > 0 or (score.value + score.bounds[0]) / 2 > flexible.guess


def _statistic(study: Study, predictions: Predictions) -> Metric:
    return ROC_AUC if ROC_AUC.applies_to(predictions.folds[0]) else study.target.metrics[0]


def _permutation_test(study: Study, model: Predictor) -> PermutationTest:
    """Besag and Clifford's sequential test.

    The true labels are scored on every repeat, so that no lucky round decides. Each permutation gets one round, which
    widens the null distribution and so errs towards no skill.
    """
    (true,) = study.predict(model)
    statistic = _statistic(study, true)

    def value(predictions: Predictions) -> float:
        return statistic.value(
            Predictions([[part] for part in predictions.pooled]) if is_small(study.design) else predictions
        )

    observed = value(true)

    planned = study.effort.permutations
    enough = round(STOP_FROM * (planned + 1))
    labels = islice(permuted_labels(study.design, study.target.values), planned)
    shuffled: list[float] = []
    count = FEWEST_AT_ONCE
    while batch := [
        Trial(model, folds_for(study.design, study.target.strata_of(y)), labels=y) for y in islice(labels, count)
    ]:
        # A shuffle for which the statistic is undefined counts against the model.
        scores = [value(p) if p else np.nan for p in study.engine.attempt(batch)]
        shuffled += np.nan_to_num(scores, nan=observed).tolist()
        reached = np.cumsum(np.array(shuffled) >= observed - 1e-12)
        if reached[-1] >= enough:
            stop = int(np.searchsorted(reached, enough)) + 1
            return PermutationTest(study, model, statistic, observed, np.array(shuffled[:stop]), enough / stop)
        # As many as the test is expected to need: each batch prepares the folds anew.
        expected = (enough - reached[-1]) * len(shuffled) // (reached[-1] + 1)
        count = max(FEWEST_AT_ONCE, min(expected, MOST_LABELS_AT_ONCE // len(study.design.units)))
    return PermutationTest(study, model, statistic, observed, np.array(shuffled), (reached[-1] + 1) / (planned + 1))


def _detail(test: PermutationTest, whole: Study) -> str:
    design = test.study.design
    how = f", {moved}," if (moved := design.description.permutation) else ""
    is_early = len(test.shuffled) < whole.effort.permutations
    sample = f", on a subsample of {len(design.rows):,} rows" if len(design.rows) < len(whole.design.rows) else ""
    forest = f", with a forest of {FEW_TREES} trees" if test.model != whole.model.uncorrected else ""
    return (
        f"The test compares {'pooled ' if is_small(design) else ''}{test.statistic.label} over the "
        f"repeats with that of one round on shuffled labels{sample}{forest}. "
        f"Of {len(test.shuffled)} shuffles of the labels{how} {test.reached or 'none'} reached "
        f"the true labels’ {number(test.observed)}{', and the test stopped there' if is_early else ''}."
    )


def _figure(test: PermutationTest, study: Study, best_guess: str) -> Figure:
    guessers = study.guessers(with_random=True)
    splits = each_fold(study.design.splits, lambda fold: replace(fold, test=study.design.ranked(fold.test)))
    guessed = study.predict(*(Trial(model, splits) for model in guessers))
    dots = [Dot("The model", study.estimate)] + [
        Dot(capitalised(model.name), Measure(study.metric.value(predictions)), "muted")
        for model, predictions in zip(guessers, guessed, strict=True)
    ]
    counts, edges = np.histogram(test.shuffled, bins=min(20, len(test.shuffled) // 3))
    marker = Dot("True labels", Measure(test.observed))
    scores = Dots(capitalised(study.metric.label), dots)
    null = Histogram(capitalised(test.statistic.label), "Shuffles", edges.tolist(), counts.tolist(), marker)
    caption = "(a) The model, with its 95% interval, against guesses that ignore the features; the one to beat is "
    caption += f"{best_guess}. (b) The model refitted on shuffled labels, against the true ones."
    return Figure("baseline", caption, [scores, null])


def forecast(whole: Study) -> Work:
    effort, model = whole.effort, whole.model
    study = whole.for_comparisons(effort.permutation_rows)
    # A linear model's shuffles share the work on a wide table's columns.
    share = min(1, len(study.design.rows) / whole.dataset.matrix.shape[1]) if model.is_linear else 1
    is_lighter = model.with_fewer_trees != model or model.learner.has_search
    return work_on(study, whole, effort.permutations * study.design.fold_count, share / 3 if is_lighter else share)


AUDIT = Audit(
    id="baseline",
    title="Baseline",
    section="Evaluation",
    question="Does the model do better than guessing?",
    method="Scores guesses that ignore the features on the same folds, then refits the model on shuffled labels. The "
    "statistic is ROC AUC where the model gives scores, else balanced accuracy, and R² for regression. Labels move "
    "between whole groups. The test stops early once significance is out of reach. It first runs on a subsample of "
    f"a large table, and with {FEW_TREES} of a forest’s trees; unless that gives p ≤ {SETTLED_AT_FIRST_LOOK}, it runs "
    "again with more rows and the whole forest.",
    rule=f"Passes below p = {SHOWN_BELOW}, warns from there, and fails from p = {FAIL_FROM}. With fewer than "
    f"{ENOUGH_UNITS} independent units it is open instead of warning, and instead of failing if the score leads "
    "guessing by 0.10. A stand-in also passes if a random forest clearly beats guessing, and does not fail if either "
    "model is halfway to that. The authors’ model is warned when it beats shuffled labels but its headline score does "
    "not beat guessing. Ready-made predictions pass when their interval lies above guessing.",
    limits="A fail means that skill is not shown, not that there is none: a few dozen rows often cannot show a real "
    "signal. A leak in the table passes this test as skill.",
    check=check,
    takes_predictions=True,
    forecast=forecast,
)
