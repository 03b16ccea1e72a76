"""What would a random split add when rows share a subject?"""

import numpy as np
import pandas as pd
from msgspec import structs

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons import leaky_split
from reportgen.dependence.links import firsts_of
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, capitalised, counted, listed, number, percent, quoted
from reportgen.results.finding import Corrected
from reportgen.scoring import intervals

UNEVEN = 0.5  # Judgement: the coefficient of variation from which subjects differ much in their number of rows.
AT_STAKE = 0.05  # Judgement: a loss that is worth a question.
DRAWS = 10  # Budget.


def check(study: Study) -> Finding:
    merge = study.design.dependence.merge("groups")
    if merge is None:
        return _if_they_are_subjects(study) or skipped(_why_not(study))
    unit = merge.after.unit
    bias, shared = leaky_split.bias_of(study, merge), leaky_split.crossing(study, merge)
    scores = bias.scores(f"on unseen {unit}s")
    origin = f"The {counted(merge.before.count, 'row')} come from {counted(merge.after.count, unit)}."
    finding = bias.finding(
        "groups",
        f"{origin} {capitalised(scores)}" if bias.is_trap else capitalised(scores),
        ignored=f"{unit}s",
        advice=f"Keep each {unit}’s rows on one side of every split, including any for tuning, and say so in the "
        "paper.",
        detail=f"{origin} " * (not bias.is_trap)
        + f"In a random split, {percent(shared)} of test rows have a row of the same {unit} in training.",
        shared=shared,
    )
    sizes = np.bincount(study.design.members)
    return _with_score_per_unit(finding, study) if sizes.std() > UNEVEN * sizes.mean() else finding


def _with_score_per_unit(finding: Finding, study: Study) -> Finding:
    """The estimate counts rows, so a subject who was sampled often counts often."""
    unit, sizes, each = study.design.unit, np.bincount(study.design.members), _score_per_unit(study)
    said = (
        f" Each {unit} has from {sizes.min():,} to {sizes.max():,} rows. With each {unit} counted once, the score is "
        f"{number(each.value, study.estimate.digits)}."
    )
    finding = structs.replace(finding, measures=finding.measures | {"per_unit": each})
    if not _is_far_below(each, study):
        return structs.replace(finding, detail=finding.detail + said)
    return structs.replace(
        finding,
        status="open",
        summary=f"{finding.summary}{said} Should the model be judged per {unit} or per row?",
        advice=f"{finding.advice} Also report the score with each {unit} counted once.".strip(),
        corrected=Corrected.of(each, f"with each {unit} counted once"),
    )


def _score_per_unit(study: Study) -> Measure:
    """The same predictions for one random row of each unit, averaged over draws."""
    design = study.design.among(study.predictions.rows)
    random, scores = design.random("rows of units"), []
    for _ in range(DRAWS):
        rows = np.sort(design.rows[firsts_of(design.members, random.permutation(design.order))])
        score = study.on(design.among(rows)).score(study.predictions.among(rows))
        scores.append([score.value, *score.bounds])
    return Measure(*np.mean(scores, axis=0).tolist())


def _if_they_are_subjects(study: Study) -> Finding | None:
    """A column that may name subjects is worth a question if the score hangs on it."""
    design = study.design
    if design.unit != "row" or design.splitter.is_ordered or not study.dataset.possible_subjects:
        return None
    column = study.dataset.possible_subjects[0]
    units = pd.factorize(study.dataset.table[column], use_na_sentinel=False)[0]
    grouped = study.on(design.regrouped("subject", units))
    if grouped.design.units_per_class.min() < design.folds or not _is_far_below(grouped.estimate, study):
        return None
    return Finding(
        status="open",
        summary=f"Rows with the same {quoted(column)} resemble each other. The score is {study.estimate.text()} when "
        f"they are split at random, and {grouped.estimate.text()} when they are kept together. Does that column "
        "identify subjects?",
        advice="If the column identifies subjects, name it with --group.",
        columns=[column],
        measures={"grouped": grouped.estimate},
        corrected=Corrected.of(grouped.estimate, f"on unseen values of {quoted(column)}"),
    )


def _is_far_below(score: Measure, study: Study) -> bool:
    loss = study.metric.sign * (study.estimate.value - score.value)
    return loss >= AT_STAKE * intervals.yardstick(study.metric, study.predictions)


def _why_not(study: Study) -> str:
    if study.dataset.group is not None:
        return "Every row is in a group of its own, so a grouped split and a random one are the same."
    if study.design.dependence.subjects:
        return "Every subject has a single row, so a grouped split and a random one are the same."
    if columns := study.dataset.possible_subjects:
        named = listed(map(quoted, columns), 4)
        return f"The values of {named} may identify subjects. If so, name the column with --group."
    return (
        "No repeated subjects were found, so this does not apply. If rows share a patient, animal or family, name that "
        "column with --group."
    )


AUDIT = Audit(
    id="groups",
    title="Repeated subjects",
    section="Data",
    question="Would a random split inflate the score, because several rows come from one subject?",
    method="Scores the model with each subject’s rows kept together, and with rows split at random. It repeats this "
    "for a nearest-neighbour model, which memorises rows and so reveals leakage that a linear model can hide.",
    rule=f"{leaky_split.RULE} Open when the score falls by {AT_STAKE} once unevenly sampled subjects count equally, or "
    "once rows are grouped by a column that may identify subjects. Skipped when no groups are named or found.",
    limits="It knows only groups named with --group or inferred from a column’s values. Relatives, or one patient "
    "under two identifiers, go unseen. A random split is the right one if the model is meant for known subjects.",
    check=check,
    ties_rows=True,
    needs=(leaky_split.SEARCHED,),
)
