"""What drives the predictions, and is that the same in every fold?"""

import numpy as np

from reportgen.arrays import Labels
from reportgen.audits.audit import Audit, Need, skipped, work_on
from reportgen.audits.features.rankings import MOST_SHUFFLED, ranking_of
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, Table, Work, capitalised, counted, listed, number, quoted

TOP = 5  # Judgement: a feature leads in a fold when it is among the first so many.
NAMED = 3  # Layout.
SHUFFLING = 2.5  # Simulation: what a fit and its shuffled predictions cost, in fits.
ADVICE = "Do not present the leading features as a signature without new data."
CAVEAT = (
    "An important feature need not be a cause, and correlated features can hide each other. The folds share most of "
    "their training rows, so a new dataset would agree less."
)

SEVERAL = Need(lambda study: study.dataset.features.shape[1] > 1, "A single feature leaves nothing to rank.")


def check(whole: Study) -> Finding:
    ranking, count = ranking_of(whole), whole.dataset.features.shape[1]
    if not ranking.leading:
        return skipped("No single feature changes the predictions enough to be ranked.")
    names = [*map(str, whole.dataset.features.columns), *ranking.products]
    tallies, top = {} if ranking.kept is None else {"kept": ranking.kept}, min(TOP, count // 2)
    if (by_fold := ranking.by_fold) is not None:
        is_top = (by_fold >= np.sort(by_fold, axis=1)[:, -top, None]) & (by_fold > 0)
        tallies[f"among the top {top}" if top > 1 else "first"] = is_top
    *_, (place_in, leads) = tallies.items()
    times, folds, has_skill = leads.sum(axis=0), len(leads), whole.has_skill
    steady = [place for place in ranking.leading if times[place] > folds / 2][:NAMED]
    is_unsteady = has_skill and not ranking.is_stand_in and times.max() <= folds / 2

    who = f"{whole.default_model.name}, standing in for the model," if ranking.is_stand_in else "the model"
    if steady:
        fewest = times[steady].min()
        in_folds = f"in {'all' if fewest == folds else f'{fewest} or more of'} {folds} folds"
        which, each = listed(quoted(names[place]) for place in steady), "each " * (len(steady) > 1)
        summary = (
            f"{capitalised(who)} relies most on {which}, {each}{place_in} of {counted(count, 'feature')} {in_folds}."
        )
        if by_fold is None:
            summary = f"Among the features that the model selects most often are {which}, {each}kept {in_folds}."
    else:
        summary = f"The features that {who} relies on change between folds: none is {place_in} in most folds."
    measures = {
        "top_importance": next(iter(ranking.leading.values())),
        "stability": Measure(float(np.sort(times)[-top:].mean() / folds)),
    }
    detail = CAVEAT
    if ranking.kept is not None:
        kept = ranking.kept[:, :count]
        summary += _selection(kept)
        measures |= {
            "selected": Measure(float(kept.sum(axis=1).mean())),
            "selection_stability": Measure(nogueira(kept)),
        }
        index = number(nogueira(kept))
        detail = f"Nogueira’s stability index is {index}, on a scale from chance (0) to identical lists (1). {CAVEAT}"
    if not has_skill:
        summary += " The model does not clearly beat guessing, so the ranking may be noise."
    columns = {"Feature": [names[place] for place in ranking.leading]} | ranking.columns
    for what, tally in tallies.items():
        columns[f"Folds {what}"] = [f"{tally[:, place].sum()} of {folds}" for place in ranking.leading]
    rows = []
    for place, *row in zip(ranking.leading, *columns.values(), strict=True):
        rows += [row, *([*line, *[""] * (len(row) - len(line))] for line in ranking.levels.get(place, []))]
    return Finding(
        status="warn" if is_unsteady else "pass",
        summary=summary,
        detail=detail,
        advice=ADVICE if not steady or not has_skill else "",
        columns=[names[place] for place in ranking.leading if place < count],
        measures=measures,
        tables=[Table(ranking.caption + ranking.study.reduction(whole), list(columns), rows)],
    )


def _selection(kept: Labels) -> str:
    sizes, (folds, count) = kept.sum(axis=1), kept.shape
    size = f"{sizes.min():,}" + f" to {sizes.max():,}" * bool(np.ptp(sizes))
    always, ever = int(kept.all(axis=0).sum()), int(kept.any(axis=0).sum())
    return (
        f" Each fold keeps {size} of the {count:,} features. All {folds} folds agree on {always or 'none'}, and "
        f"{ever:,} are kept at least once."
    )


def nogueira(kept: Labels) -> float:
    """The stability of a selection (Nogueira, Sechidis and Brown 2018), from a row for each fold."""
    share = kept.mean()
    return float(1 - kept.var(axis=0, ddof=1).mean() / (share * (1 - share))) if 0 < share < 1 else 1.0


def forecast(whole: Study) -> Work:
    study = whole.for_comparisons().one_round
    return work_on(study, whole, study.design.fits, weight=SHUFFLING)


AUDIT = Audit(
    id="features",
    title="Features",
    section="Model",
    question="Which features drive the predictions, and are they the same in every fold?",
    method="Ranks the table’s own columns on one round of folds, with a category’s levels taken together. Columns are "
    "followed through the authors’ pipeline, to give a linear model’s coefficients and the folds that select each "
    f"feature. Any other model is ranked by permutation importance or, above {MOST_SHUFFLED} features, by its trees’ "
    f"own importances. Failing those, the linear model stands in. The audit counts the folds in which each feature is "
    f"among the top {TOP}.",
    rule=f"Warns when the model clearly beats guessing, yet no feature is among its top {TOP}, or is selected, in most "
    "folds. The warning concerns any list of important features, not the score.",
    limits="Importance describes the model and not the biology. Correlated features share their importance, and may "
    "each seem unimportant. Folds overlap, so a feature that ranks high by chance tends to do so in several. The "
    "authors’ own code is followed only if it selects or rescales columns. Coefficients inside an ensemble or "
    "CalibratedClassifierCV are not read.",
    check=check,
    is_about_the_model=True,
    needs=(SEVERAL,),
    forecast=forecast,
)
