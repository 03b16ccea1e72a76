"""What would a random split add when rows share a subject?"""

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons import leaky_split
from reportgen.engine.study import Study
from reportgen.results import Finding, counted, listed, percent, quoted


def check(study: Study) -> Finding:

    merge = study.design.dependence.merge("groups")
    if merge is None:
        return skipped(_why_not(study))
    unit = merge.after.unit
    bias, shared = leaky_split.bias_of(study, merge), leaky_split.crossing(study, merge)
    return bias.finding(
        "groups",
        f"The {counted(merge.before.count, 'row')} come from {counted(merge.after.count, unit)}, and "
        + bias.scores(f"on unseen {unit}s"),
        ignored=f"{unit}s",
        advice=f"Keep each {unit}’s rows on one side of every split, tuning included, and say so in the paper.",
        detail=f"In a random split, {percent(shared)} of test rows have rows of the same {unit} in training.",
        shared=shared,
    )


def _why_not(study: Study) -> str:
    if study.dataset.group is not None:
        return "Every row is in a group of its own, so a grouped split and a random one are the same."
    if study.design.dependence.subjects:
        return "Every subject has a single row, so a grouped split and a random one are the same."
    if columns := study.dataset.possible_subjects:
        named = listed(map(quoted, columns), 4)
        return f"The values of {named} may stand for subjects. If they do, name the column with --group."
    return "No repeated subjects were found. If rows share a patient, animal or family, name that column with --group."


AUDIT = Audit(
    id="groups",
    title="Repeated subjects",
    section="Data",
    question="What would a random split add, when several rows come from one subject?",
    method="Scores the model with each subject’s rows kept together, and with rows split at random. It does the same "
    "for a nearest neighbour, which memorises and so shows a leak that a linear model can hide.",
    rule=f"{leaky_split.RULE} Skipped when no groups are named or found.",
    limits="It knows only the groups that are named with --group or told by a column’s values. Relatives, or one "
    "patient under two identifiers, go unseen. A random split is the right one if the model is meant for known "
    "subjects.",
    check=check,
    needs=(leaky_split.SEARCHED,),
)
