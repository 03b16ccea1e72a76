"""What would a random split add when rows share a subject?"""

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons import leaky_split as careless
from reportgen.engine.study import Study
from reportgen.results.finding import Finding
from reportgen.results.phrases import counted, percent


def run(study: Study) -> Finding:
    if study.settings.group == "none":
        return careless.TURNED_OFF
    tie = study.design.dependence.tie("groups")
    if tie is None:
        return skipped(_why_not(study))
    unit = tie.after.unit
    price, shared = careless.price_of(study, tie), careless.crossing(study, tie)
    return price.finding(
        "groups",
        f"The {counted(tie.before.count, 'row')} come from {counted(tie.after.count, unit)}, and "
        + price.scores(f"on unseen {unit}s"),
        ignored=f"{unit}s",
        advice=f"Keep each {unit}’s rows on one side of every split, tuning included, and say so in the paper.",
        detail=f"In a random split, {percent(shared)} of test rows have rows of the same {unit} in training.",
        shared=shared,
    )


def _why_not(study: Study) -> str:
    if study.dataset.group is not None:
        return "Every row is in a group of its own, so a grouped split and a random one are the same."
    return "No repeated subjects were found. If rows share a patient, animal or family, name that column with --group."


AUDIT = Audit(
    id="groups",
    title="Repeated subjects",
    section="Data",
    question="What would a random split add, when several rows come from one subject?",
    method="Scores the model with each subject’s rows kept together, and with rows split at random. It does the same "
    "for a nearest neighbour, which memorises and so shows a leak that a linear model can hide.",
    rule=f"{careless.RULE} Skipped when no groups are named or found.",
    limits="It knows only the groups that are named with --group or found in an identifier. Relatives, or one patient "
    "under two identifiers, go unseen. A random split is the right one if the model is meant for known subjects.",
    run=run,
)
