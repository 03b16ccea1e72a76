"""What would tuning on the test folds add?"""

from collections import Counter
from collections.abc import Sequence
from numbers import Real

import numpy as np

from reportgen.audits.audit import Audit, skipped
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.printing import printed
from reportgen.predictors.search import Candidate, spread
from reportgen.results import Dot, Figure, Finding, Line, Lines, Measure, capitalised, counted, listed, number
from reportgen.scoring import Predictions, intervals

MOST_CANDIDATES = 50  # Budget.
FEWEST_POINTS = 3  # Layout.
MOST_POINTS = 10  # Layout.
LOGARITHMIC_FROM = 50  # Layout: the ratio of a hyperparameter's largest value to its smallest.


def check(whole: Study) -> Finding:
    if (model := whole.model.tuned("grid", whole.metric, whole.settings.seed)) is None:
        return _not_checked(whole.model)
    study = whole.for_comparisons(whole.effort.permutation_rows)
    study = study if whole.model.learner.has_search else study.one_round
    (nested,) = study.predict(model)
    searches = [searched for _, searched in study.engine.searches[model.learner]]
    if (blind := sum(not searched.scored for searched in searches)) >= len(searches) / 2:
        return _not_scored(whole, blind, len(searches))

    candidates = spread(next(searched.scored for searched in searches if searched.scored), MOST_CANDIDATES)
    tried = study.predict(*(model.fixed(candidate) for candidate in candidates))
    peeked = _best_in_each_repeat(study, tried)
    scores, gap = (study.score(peeked), study.score(nested)), study.gap(peeked, nested)
    # An unlucky search can lose to the defaults; then peeking has gained nothing that an author would report.
    counts = gap.counts and study.gap(peeked, study.predictions).value >= gap.limit
    is_nested = whole.model.learner.has_search or whole.model.learner.chooses_penalty
    opening = "The estimate is nested" if is_nested else "The estimate uses no tuning"
    peeking, honest = (number(score.value, gap.decimals) for score in scores)
    return Finding(
        status="avoided" if counts else "pass",
        summary=f"{opening}. Picking the best of {counted(len(candidates), 'setting')} on the test folds would have "
        f"reported {peeking}, against {honest} when picked inside the training folds"
        f"{'' if counts else ': no clear gain'}.{study.reduction(whole)}",
        detail=f"The gap is {gap.with_interval()}.{_chosen([s.chosen for s in searches])}{_context(study)}",
        advice="Report the nested score, and never a search’s own best score." if counts else "",
        measures={"gap": gap.plain(), "best": scores[0], "nested": scores[1], "candidates": Measure(len(candidates))},
        rungs=[Dot("Tuning on the test folds", scores[0], "alert", scores[1].value)] if counts else [],
        figures=_curve(study, candidates, tried, scores[1]),
    )


def _not_checked(model: Predictor) -> Finding:
    if model.learner.splits_rows or any(step.splits_rows for step in model.steps):
        return skipped(
            "What the model tunes by itself is tuned inside the training folds. Its fixed hyperparameters and features "
            "may have been chosen on these same rows, which would flatter the estimate; that is not checked."
        )
    return skipped(
        "The model’s fixed hyperparameters and features may have been chosen on these same rows, which would flatter "
        "the estimate. That is not checked; giving the search itself as the model would check it."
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
    texts = [listed(f"{_short(name)} = {printed(value, name)}" for name, value in each.items()) for each in choices]
    text, count = Counter(texts).most_common(1)[0]
    return f" The commonest choice was {text}, in {count} of {counted(len(choices), 'fold')}." if text else ""


def _context(study: Study) -> str:
    model = study.model
    if model.learner.chooses_penalty:
        return f" With its own choice of penalty in each fold, the model scores {study.estimate.text()} on these folds."
    if not model.learner.has_search:
        return f" Untuned, the model scores {study.estimate.text()} on these folds."

    return (
        " Other audits reuse a fold’s choice where they test only rows that it held out. In the permutation test the "
        f"model {model.search_in_permutations}, for true and shuffled labels alike."
    )


def _short(name: str) -> str:
    return name.split("__")[-1]


def _curve(study: Study, candidates: list[Candidate], tried: list[Predictions], nested: Measure) -> list[Figure]:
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
        Line("Picked inside folds", [x[0], x[-1]], [nested.value] * 2, "muted"),
    ]
    others = ", with the best setting of the others" if any(len(candidate) > 1 for candidate in candidates) else ""
    caption = f"The cross-validated score at each value of {_short(name)}{others}. The band is the 95% interval."
    label = f"log10 of {_short(name)}" if is_logarithmic else _short(name)
    return [Figure("tuning", caption, [Lines(label, capitalised(study.metric.label), lines)])]


AUDIT = Audit(
    id="tuning",
    title="Tuning",
    section="Optimization",
    question="What would tuning on the test folds add?",
    method="Scores each setting of a search on the outer folds and takes the best, as a search’s own best score does, "
    "and compares that with nested cross-validation, where the choice is made inside each training fold. With --tune "
    "or a search as the model, the estimate is the nested figure. Any other built-in model is priced by its grid.",
    rule=f"Avoided when the gap is at least {intervals.MATTERS} and its paired interval excludes zero. Warns when the "
    "search could score none of its settings. Skipped for the authors’ own model unless that is a search.",
    limits="It cannot see what was tried before: fixed hyperparameters, a list of features, or the grid itself may "
    f"have been chosen on these rows. Of a larger search it scores {MOST_CANDIDATES} settings, which understates the "
    "gap.",
    check=check,
)
