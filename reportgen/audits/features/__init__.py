"""What drives the predictions, and is that the same in every fold?"""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.features import importance
from reportgen.dataset.targets.target import Target
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, Table, capitalised, counted, listed, number, quoted, signed
from reportgen.scoring import Predictions

SHOWN = 8  # Layout.
TOP = 5  # Judgement: a feature leads in a fold when it is among the first so many.
NAMED = 3  # Layout.
MOST_SHUFFLED = 100  # Budget: among more features, shuffling one costs much and shows little.
MOST_SHUFFLED_CELLS = 20_000  # Budget: features × encoded columns, as each test row is copied for each feature.
SHUFFLED_ROWS = 1_000  # Budget.
SHUFFLES = 3  # Budget.
ADVICE = "Do not present the leading features as a signature without new data."


@dataclass(frozen=True)
class Ranking:
    study: Study
    by_fold: Floats  # Each feature's importance in each fold.
    leading: dict[int, tuple[Measure, str]]
    """The most important features, by place, with their importance and its text."""
    heading: str
    caption: str
    is_stand_in: bool = False


SEVERAL = Need(lambda study: study.dataset.features.shape[1] > 1, "A single feature leaves nothing to rank.")


def check(whole: Study) -> Finding:
    names = whole.dataset.features.columns
    is_wide = len(names) > MOST_SHUFFLED or len(names) * whole.dataset.matrix.shape[1] > MOST_SHUFFLED_CELLS
    ranking = _by_weight(whole) if whole.model.is_linear or is_wide else _by_shuffling(whole)
    if not ranking.leading:
        return skipped("No single feature changes the predictions enough to be ranked.")
    top, folds = min(TOP, len(names) // 2), len(ranking.by_fold)
    cut = np.sort(ranking.by_fold, axis=1)[:, -top, None]
    times = ((ranking.by_fold >= cut) & (ranking.by_fold > 0)).sum(axis=0)
    steady = [place for place in ranking.leading if times[place] > folds / 2][:NAMED]
    has_skill = whole.has_skill
    is_unsteady = has_skill and not ranking.is_stand_in and times.max() <= folds / 2

    place_in = f"among the top {top}" if top > 1 else "first"
    who = f"{whole.default_model.name}, standing in for the model," if ranking.is_stand_in else "the model"
    if steady:
        fewest = times[steady].min()
        summary = (
            f"{capitalised(who)} leans most on {listed(quoted(names[place]) for place in steady)}, "
            f"{'each ' if len(steady) > 1 else ''}{place_in} of {counted(len(names), 'feature')} in "
            f"{'all' if fewest == folds else f'{fewest} or more of'} {folds} folds."
        )
    else:
        summary = f"What {who} leans on changes from fold to fold: no leading feature is {place_in} in most of them."
    if not has_skill:
        summary += " Its score is not clearly above guessing, so the ranking may be noise."
    rows = [[str(names[place]), text, f"{times[place]} of {folds}"] for place, (_, text) in ranking.leading.items()]
    header = ["Feature", ranking.heading, f"Folds {place_in}"]
    return Finding(
        status="warn" if is_unsteady else "pass",
        summary=summary,
        detail="Importance is not cause, and correlated features share it or hide each other. The folds share most of "
        "their training rows, so a new dataset would agree less than they do.",
        advice=ADVICE if not steady or not has_skill else "",
        measures={
            "top_importance": next(iter(ranking.leading.values()))[0],
            "stability": Measure(float(np.sort(times)[-top:].mean() / folds)),
        },
        tables=[Table(ranking.caption + ranking.study.reduction(whole), header, rows)],
    )


def _by_weight(whole: Study) -> Ranking:
    study = whole.for_comparisons().one_round
    model, target = study.model if study.model.is_linear else study.default_model, study.target
    weights = importance.weights(study, model, study.design.splits[0])
    mean = weights.mean(axis=0)
    order = np.argsort(-np.abs(mean), kind="stable")[: min(SHOWN, np.count_nonzero(mean))]
    digits = max(0, 1 - int(np.floor(np.log10(np.abs(mean).max() or 1))))
    names, leading = study.dataset.features.columns, {}
    for place in order.tolist():
        has_sign = target.score_count == 1 and names[place] not in study.dataset.categorical
        leading[place] = Measure(float(mean[place])), (signed if has_sign else number)(float(mean[place]), digits)
    caption = (
        f"The largest weights of {model.name}, averaged over folds: how far one standard deviation of a feature moves "
        f"the {target.linear_predictor}."
    )
    if study.dataset.categorical and target.score_count == 1:
        caption += " A category’s levels count together, and have no sign."
    if is_stand_in := model != study.model:
        caption += " The table is too wide to shuffle its features one by one for the audited model."
    return Ranking(study, np.abs(weights), leading, "Weight", caption, is_stand_in)


def _by_shuffling(whole: Study) -> Ranking:
    study = whole.for_comparisons(SHUFFLED_ROWS).one_round
    metric = study.metric
    intact, shuffled = importance.shuffled(study, SHUFFLES)
    losses = metric.sign * (metric.value(intact) - np.array([metric.value(each) for each in shuffled]))
    leading = {}
    for place in np.argsort(-losses, kind="stable")[: min(SHOWN, np.count_nonzero(losses > 0))].tolist():
        gap = study.gap(intact, shuffled[place])
        leading[place] = gap.plain(), gap.in_brief()
    by_fold = np.array([_moved(study.target, intact, each) for each in shuffled]).T
    caption = (
        f"The {metric.label} {'lost' if metric.sign > 0 else 'added'} when one feature is shuffled among the test "
        "rows. Within a fold, features are ranked by how far that moves the predictions."
    )
    return Ranking(study, by_fold, leading, "Cost of shuffling (95% CI)", caption)


def _moved(target: Target, intact: Predictions, shuffled: Predictions) -> Floats:
    """By fold. One fold's score would be too coarse to rank by, and undefined where it lacks a class."""

    pairs = zip(intact.folds, shuffled.folds, strict=True)
    distances = [np.abs(target.outputs(first) - target.outputs(second)).mean() for first, second in pairs]
    return np.asarray(np.reshape(distances, (len(intact.repeats), -1)).mean(axis=0))


AUDIT = Audit(
    id="features",
    title="Features",
    section="Model",
    question="What drives the predictions, and is that the same in every fold?",
    method="Ranks the table’s own columns, with a category’s levels taken together: by standardised weight for the "
    "built-in linear model, and otherwise by what shuffling the column among test rows costs. Above "
    f"{MOST_SHUFFLED} features the linear model stands in. It counts the folds in which each is among the top {TOP}.",
    rule=f"Warns when the model clearly beats guessing, yet no feature is among its top {TOP} in most folds. That "
    "casts doubt on any list of important features, not on the score.",
    limits="Importance describes the model and not the biology. Correlated features split their weight, and can each "
    "be shuffled at no cost. Folds overlap, so even a feature that leads by chance tends to lead in several.",
    check=check,
    is_about_the_model=True,
    needs=(SEVERAL,),
)
