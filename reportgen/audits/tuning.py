"""What would tuning on the test folds add?"""

from collections import Counter
from collections.abc import Sequence
from numbers import Real

import numpy as np

from reportgen.audits.audit import Audit, skipped, work_on
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.printing import printed
from reportgen.predictors.search import INNER_FOLDS, Candidate, spread
from reportgen.results import Dot, Figure, Finding, Line, Lines, Measure, Work, capitalised, counted, listed, number
from reportgen.scoring import Predictions, intervals

MOST_CANDIDATES = 50  # Budget.
FEWEST_POINTS = 3  # Layout.
MOST_POINTS = 10  # Layout.
LOGARITHMIC_FROM = 50  # Layout: the ratio of a hyperparameter's largest value to its smallest.
UNTUNED = "The estimate uses no tuning"


def check(whole: Study) -> Finding:
    if (model := whole.model.tuned("grid", whole.metric, whole.settings.seed)) is None:
        return _not_checked(whole.model)
    study = _sample(whole)
    is_optional = whole.model.is_slow and whole.is_costly() and not whole.model.learner.has_search
    if is_optional and (finding := _no_better_than_untuned(study, whole, model)):
        return finding
    (nested,) = study.predict(model)
    searches = [searched for _, searched in study.engine.searches[model.learner]]
    if (blind := sum(not searched.scored for searched in searches)) >= len(searches) / 2:
        return _not_scored(whole, blind, len(searches))

    candidates = spread(next(searched.scored for searched in searches if searched.scored), MOST_CANDIDATES)
    tried = _each(study, model, candidates)
    peeked = _best_in_each_repeat(study, tried)
    scores, gap = (study.score(peeked), study.score(nested)), study.gap(peeked, nested)
    # An unlucky search can lose to the defaults; then peeking has gained nothing that an author would report.
    counts = gap.counts and study.gap(peeked, study.predictions).value >= gap.limit
    is_nested = whole.model.learner.has_search or whole.model.learner.chooses_penalty
    opening = "The estimate comes from nested cross-validation" if is_nested else UNTUNED
    peeking, honest = (number(score.value, gap.decimals) for score in scores)
    return Finding(
        status="avoided" if counts else "pass",
        summary=f"{_effect(counts, candidates)}: {peeking}, against {honest} when the choice is made inside the "
        f"training folds. {opening}.",
        detail=f"The difference is {gap.with_interval()}.{study.reduction(whole)}"
        f"{_chosen([searched.chosen for searched in searches])}{_context(study)}",
        advice="Report the score from nested cross-validation, and never a search’s own best score." if counts else "",
        measures={"gap": gap.plain(), "best": scores[0], "nested": scores[1], "candidates": Measure(len(candidates))},
        rungs=[Dot("Tuning on the test folds", scores[0], "alert", scores[1].value)] if counts else [],
        figures=_curve(study, candidates, tried, Dot("Chosen inside the folds", scores[1])),
    )


def _sample(whole: Study) -> Study:
    study = whole.for_comparisons(whole.effort.permutation_rows)
    if not whole.model.learner.has_search:
        return study.one_round
    # The whole table's searches are the estimate's, and so cost nothing.
    return study if len(study.design.rows) == len(whole.design.rows) else study.sparing()


def _each(study: Study, model: Predictor, candidates: list[Candidate]) -> list[Predictions]:
    return study.engine.once((_each, model, study.design), lambda: study.predict(*map(model.fixed, candidates)))


def _effect(counts: bool, candidates: list[Candidate]) -> str:
    effect = "would inflate" if counts else "would not clearly inflate"
    return f"Choosing the best of {counted(len(candidates), 'setting')} on the test folds {effect} the score"


def _no_better_than_untuned(study: Study, whole: Study, model: Predictor) -> Finding | None:
    """Then the nested search, which is most of the work, cannot change the verdict."""
    assert model.learner.search is not None
    candidates = model.learner.search.candidates
    tried = _each(study, model, candidates)
    peeked = _best_in_each_repeat(study, tried)
    best, gap = study.score(peeked), study.gap(peeked, study.predictions)
    if gap.value >= gap.limit:
        return None
    peeking, untuned = (number(score.value, gap.decimals) for score in (best, study.estimate))
    return Finding(
        status="pass",
        summary=f"{_effect(False, candidates)}: {peeking}, against {untuned} without tuning. {UNTUNED}.",
        detail=f"The difference is {gap.with_interval()}, so no nested search was needed.{study.reduction(whole)}",
        measures={"gap": gap.plain(), "best": best, "candidates": Measure(len(candidates))},
        figures=_curve(study, candidates, tried, Dot("Without tuning", study.estimate)),
    )


def _not_checked(model: Predictor) -> Finding:
    if model.learner.splits_rows or any(step.splits_rows for step in model.steps):
        return skipped(
            "The model’s own tuning stays inside the training folds. Whether its fixed hyperparameters and features "
            "were chosen on these same rows, which would inflate the estimate, is not checked."
        )
    return skipped(
        "Whether the model’s hyperparameters and features were chosen on these same rows, which would inflate the "
        "estimate, is not checked. To check the tuning, give the search itself as the model."
    )


def _not_scored(study: Study, blind: int, fits: int) -> Finding:
    if not study.model.learner.has_search:
        return skipped(f"Nothing was tuned, and a training fold has too few {study.design.unit}s to try a search.")
    return Finding(
        status="warn",
        summary=f"In {blind} of {counted(fits, 'training fold')} the search could score none of its settings, so the "
        "estimate is not that of a tuned model.",
        advice="Check that the search’s scoring suits these labels, and that each inner fold can hold every class.",
    )


def _best_in_each_repeat(study: Study, tried: list[Predictions]) -> Predictions:
    """What a search's own best score reports: the winner of one round of folds, scored on that round."""
    scores = [[study.metric.value(Predictions([repeat])) for repeat in each.repeats] for each in tried]
    winners = np.nanargmax(study.metric.sign * np.array(scores), axis=0)
    return Predictions([tried[winner].repeats[repeat] for repeat, winner in enumerate(winners)])


def _chosen(choices: Sequence[Candidate]) -> str:
    # Counted by value, as two values that are withheld print alike.
    keys = [repr(each) for each in choices]
    key, count = Counter(keys).most_common(1)[0]
    text = listed(f"{_short(name)} = {printed(value, name)}" for name, value in choices[keys.index(key)].items())
    return f" The commonest choice was {text}, in {count} of {counted(len(choices), 'fold')}." if text else ""


def _context(study: Study) -> str:
    model = study.model
    if model.learner.chooses_penalty:
        return f" With its own choice of penalty in each fold, the model scores {study.estimate.text()} on these folds."
    if not model.learner.has_search:
        return f" Untuned, the model scores {study.estimate.text()} on these folds."

    return (
        " Other audits reuse a fold’s choice only for that fold’s test rows. If the permutation test needs refits, the "
        f"model {model.search_in_permutations}, for true and permuted labels alike."
    )


def _short(name: str) -> str:
    return name.split("__")[-1]


def _curve(study: Study, candidates: list[Candidate], tried: list[Predictions], level: Dot) -> list[Figure]:
    """Of the numeric hyperparameter with the most values, each with the best setting of the others."""
    values: dict[str, dict[int, float]] = {}
    for place, candidate in enumerate(candidates):
        for name, value in candidate.items():
            if isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value)):
                values.setdefault(name, {})[place] = float(value)
    name = max(values, key=lambda name: len(set(values[name].values())), default="")
    distinct = np.unique(list(values.get(name, {}).values()))
    if len(distinct) < FEWEST_POINTS:
        return []
    merit = {place: study.metric.sign * study.metric.value(tried[place]) for place in values[name]}
    best = [
        max((place for place in merit if values[name][place] in near), key=merit.__getitem__)
        for near in np.array_split(distinct, min(MOST_POINTS, len(distinct)))
    ]
    is_logarithmic = distinct[0] > 0 and distinct[-1] / distinct[0] >= LOGARITHMIC_FROM
    x = [float(np.log10(values[name][place])) if is_logarithmic else values[name][place] for place in best]
    scores = [study.score(tried[place]) for place in best]
    band = [score.bounds[0] for score in scores], [score.bounds[1] for score in scores]
    lines = [
        Line("Each setting", x, [score.value for score in scores], "main", band),
        Line(level.label, [x[0], x[-1]], [level.measure.value] * 2, "muted"),
    ]
    others = ", with the best setting of the others" if any(len(candidate) > 1 for candidate in candidates) else ""
    caption = f"The cross-validated score at each value of {_short(name)}{others}. The band is the 95% CI."
    label = f"log10 of {_short(name)}" if is_logarithmic else _short(name)
    return [Figure("tuning", caption, [Lines(label, capitalised(study.metric.label), lines)])]


def forecast(whole: Study) -> Work:
    if (model := whole.model.tuned("grid", whole.metric, whole.settings.seed)) is None:
        return Work(0, 0)
    study, each = _sample(whole), model.learner.fits_per_search
    is_fresh = not whole.model.learner.has_search or len(study.design.rows) < len(whole.design.rows)
    return work_on(study, whole, study.design.fits * min(MOST_CANDIDATES, each // INNER_FOLDS), weight=1 + is_fresh)


AUDIT = Audit(
    id="tuning",
    title="Tuning",
    section="Optimization",
    question="Would tuning on the test folds inflate the score?",
    method="Scores each setting of a search on the test folds and takes the best, as a search’s own best score does. "
    "That score is compared with nested cross-validation, which chooses inside each training fold. With --tune or a "
    "search as the model, the estimate is the nested score. Any other built-in model is tried with its own grid.",
    rule=f"Avoided when the difference is at least {intervals.MATTERS} and its confidence interval excludes zero. "
    "Warns when the search could score none of its settings. Skipped for an authors’ model that is not a search.",
    limits="The audit cannot see earlier attempts: fixed hyperparameters, the features or the grid may have been "
    f"chosen on these rows. At most {MOST_CANDIDATES} settings are scored, which understates a larger search’s effect.",
    check=check,
    forecast=forecast,
)
