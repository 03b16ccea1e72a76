"""Is there any skill?"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from reportgen.audits.audit import Audit, work_on
from reportgen.audits.baseline.permutation_tests import (
    FAIL_FROM,
    FAR_TAIL,
    FEWEST_AT_ONCE,
    SHOWN_BELOW,
    STOP_FROM,
    PermutationTest,
    permutation_test,
    statistic_for,
    without_refits,
)
from reportgen.audits.comparisons.ready_made import doubted
from reportgen.designs.design import each_fold
from reportgen.designs.permutation import is_small
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import FEW_TREES
from reportgen.results import Dot, Dots, Figure, Finding, Gap, Histogram, Measure, Status, Work
from reportgen.results.phrases import capitalised, counted, number, p_text
from reportgen.scoring import intervals

ENOUGH_UNITS = 100  # Judgement: with fewer, a p-value between the two limits may only mean too little data.
PROMISING = 0.10 / intervals.MATTERS  # Judgement: with so few, a lead of 0.10 over guessing is no fail.
NO_LEAD = 1 / 3  # Judgement: a lead of this share of the interval's margin has about the failing p-value.


def check(whole: Study) -> Finding:
    study = whole.two_sided
    if not study.model.can_refit:
        return doubted(_of_predictions(study), study)
    guess, guessed = study.dummy
    dummy, lead = study.guess, study.gap(study.predictions, guessed)
    test = permutation_test(study)

    guessing = number(dummy, study.estimate.digits)
    scores = f"{study.metric.label} is {study.estimate.text()} against {guessing} for guessing"
    p = p_text(test.p_value) + f", the smallest possible with {len(test.shuffled)} permutations" * test.is_cut_short
    status: Status
    measures = {"dummy": Measure(dummy), "p_value": Measure(test.p_value), "lead": lead.plain()}
    if test.model is None:
        measures["within_folds"] = Measure(float(len(test.shuffled)))
    is_shown = test.p_value < SHOWN_BELOW and lead.value > 0
    if not is_shown and (flexible := _reference(study)) and flexible.has_skill:
        status, measures["reference"] = "pass", flexible.estimate
        summary = (
            f"The table holds a signal that the stand-in misses: a random forest has {flexible.metric.label} "
            f"{flexible.estimate.with_interval()}. The stand-in’s {scores} (permutation test, {p})."
        )
        advice = "The estimate understates what the table allows. Audit your own model (--model)."
    elif test.p_value >= SHOWN_BELOW:
        has_few = study.design.unit_count < ENOUGH_UNITS
        is_far = test.p_value >= FAIL_FROM and not _forest_may_show_skill(study, lead)
        is_unsettled = has_few and (not is_far or lead.value >= PROMISING * lead.limit)
        status = "open" if is_unsettled else "fail" if is_far else "warn"
        summary = f"The model does not clearly beat guessing: {scores} (permutation test, {p})."
        summary += " Nor does a random forest." * (study.with_reference is not None)
        units = counted(study.design.unit_count, study.design.unit)
        summary += f" Has the model been tested on more than these {units}?" * (status == "open")
        advice = f"Do not claim that the model predicts the outcome. A weak signal may need more than {units} to show."
    elif lead.value <= 0:
        status = "warn" if study.with_reference is None else "pass"
        summary = f"The model finds a signal (permutation test, {p}), yet its {scores}."
        advice = "Check the decision threshold or the strength of regularisation before relying on the predictions."
    else:
        status, advice = "pass", ""
        verdict = "beats guessing" if study.has_skill else "finds a signal, but its advantage may be slight"
        summary = f"The model {verdict}: {scores} (permutation test, {p})."
        summary += " The confidence interval includes the score of guessing." * (not study.has_skill)

    figure = _figure(test, study, guess.name)
    return Finding(status, summary, _detail(test, study), advice, measures=measures, figures=[figure])


def _of_predictions(study: Study) -> Finding:
    """By the interval, as shuffling labels against fixed predictions ignores that the labels trained their model."""
    ranking, lead = (
        replace(study, metric=statistic_for(study, study.predictions)),
        study.gap(study.predictions, study.dummy[1]),
    )
    score, advice = ranking.estimate, "Do not claim that these predictions are better than guessing."
    scores = (
        f"{ranking.metric.label} is {score.with_interval()}, against {number(ranking.guess, score.digits)} for guessing"
    )
    status: Status
    if not ranking.has_skill:
        is_near = score.value - ranking.guess < NO_LEAD * (score.value - score.bounds[0])
        is_unsettled = study.design.unit_count < ENOUGH_UNITS and not is_near
        status = "open" if is_unsettled else "fail" if is_near else "warn"
        units = counted(study.design.unit_count, study.design.unit)
        summary = f"The predictions do not clearly beat guessing: {scores}."
        summary += f" Has the model been tested on more than these {units}?" * is_unsettled
    elif lead.value <= 0:
        status, advice = "warn", "Check the cut-off and the calibration before relying on the predictions."
        summary = f"{capitalised(scores)}, yet {study.metric.label} is no better than guessing."
    else:
        status, summary, advice = "pass", f"The predictions beat guessing: {scores}.", ""
    detail = "Without the model there is no permutation test, so the verdict rests on the confidence interval."
    return Finding(status, summary, detail, advice, measures={"dummy": Measure(study.guess), "lead": lead.plain()})


def _reference(study: Study) -> Study | None:
    flexible = study.with_reference
    return flexible and replace(flexible, metric=statistic_for(flexible, flexible.predictions))


def _forest_may_show_skill(study: Study, lead: Gap) -> bool:
    """Whether either model is halfway to clearing the guess, so that with another seed the forest might pass."""
    if (flexible := _reference(study)) is None:
        return False
    score = flexible.estimate
    return lead.value + lead.bounds[0] > 0 or (score.value + score.bounds[0]) / 2 > flexible.guess


def _detail(test: PermutationTest, whole: Study) -> str:
    design = test.study.design
    how = f", {moved}," if (moved := design.description.permutation) else ""
    sample = f", on a subsample of {len(design.rows):,} rows" if len(design.rows) < len(whole.design.rows) else ""
    outcome = (
        f"Of {len(test.shuffled)} permutations of the labels{how} {test.reached or 'none'} reached the "
        f"{'pooled ' * is_small(design)}{test.statistic.label} of the true labels, {number(test.observed)}."
    )
    if test.model is None:
        p_value = "approximate" if test.reached else "twice the median of the folds’ own p-values, which is cautious"
        return (
            f"{outcome} The labels were permuted within each of {design.fold_count} test folds{sample}. The result "
            f"was clear without refitting the model. The p-value is {p_value}."
        )
    forest = f", with a forest of {FEW_TREES} trees" if test.model != whole.model.uncorrected else ""
    ending = " The test stopped once the result was clear." * (len(test.shuffled) < whole.effort.permutations)
    return f"{outcome} The model was refitted to each permutation on one round of folds{sample}{forest}.{ending}"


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
    null = Histogram(capitalised(test.statistic.label), "Permutations", edges.tolist(), counts.tolist(), marker)
    caption = "(a) The model’s score and 95% confidence interval, beside guesses that ignore the features. The best "
    caption += f"guess is {best_guess}. (b) The scores with permuted labels, beside the score with the true labels."
    return Figure("baseline", caption, [scores, null])


def forecast(whole: Study) -> Work:
    effort, model = whole.effort, whole.model
    # Until there is an estimate, the model is taken to have clear skill, as most have.
    if not model.can_refit or (without_refits(whole.two_sided) if whole.engine.fits else effort.stops_early):
        return Work(0, 0)
    study = whole.for_comparisons(effort.permutation_rows)
    p_value = _rough_p_value(whole.two_sided) if whole.engine.fits else 0.0
    is_plain = whole.is_costly() and p_value < FAR_TAIL
    permutations = FEWEST_AT_ONCE if is_plain else round(effort.permutations * STOP_FROM / max(STOP_FROM, p_value))
    # A linear model's shuffles share the work on a wide table's columns.
    share = min(1, len(study.design.rows) / whole.dataset.matrix.shape[1]) if model.is_linear else 1
    is_lighter = p_value < FAR_TAIL and model.with_fewer_trees != model
    share *= model.uncorrected.learner.fits_per_search / (3 if is_lighter else 1)
    return work_on(study, whole, permutations * study.design.fold_count, weight=share)


def _rough_p_value(study: Study) -> float:
    ranking = replace(study, metric=statistic_for(study, study.predictions))
    low, high = ranking.estimate.bounds
    return float(ndtr((ranking.guess - ranking.estimate.value) / ((high - low) / 4)))


AUDIT = Audit(
    id="baseline",
    title="Baseline",
    section="Evaluation",
    question="Does the model do better than guessing?",
    method="Scores guesses that ignore the features on the same folds, and runs a permutation test. The statistic is "
    "ROC AUC where the model gives scores, else balanced accuracy, and R² for regression. Labels move between whole "
    "groups. They are first permuted within each test fold, which needs no refit. If that leaves doubt, the model is "
    f"refitted to permuted labels: first on a subsample and with {FEW_TREES} of a forest’s trees, then in full. The "
    "test stops once the result is clear.",
    rule=f"Passes below p = {SHOWN_BELOW}, warns from there, and fails from p = {FAIL_FROM}. With fewer than "
    f"{ENOUGH_UNITS} independent units, a warning becomes open, and so does a fail whose score is 0.10 above guessing. "
    "A stand-in also passes if a random forest clearly beats guessing, and does not fail if either model is halfway "
    "there. The authors’ model gets a warning if the test is significant but the headline score does not beat "
    "guessing. Ready-made predictions pass when their confidence interval lies above guessing.",
    limits="A fail does not prove that there is no signal: a few dozen rows often cannot show one. Data leakage in the "
    "table passes this test as if it were a real signal.",
    check=check,
    takes_predictions=True,
    forecast=forecast,
)
