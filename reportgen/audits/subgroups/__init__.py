"""Does the score hold in every subgroup?"""

from itertools import groupby

from msgspec import structs

from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.subgroups.comparison import (
    INTERCEPT,
    MATTERS,
    SHIFT_MATTERS,
    Contrast,
    compared_metrics,
    comparisons,
)
from reportgen.audits.subgroups.members import FEWEST_OF_A_CLASS, Subgroup, subgroups_of
from reportgen.dataset.levels import FEWEST_UNITS_NAMED
from reportgen.engine.study import Study
from reportgen.results import Dot, Dots, Figure, Finding, Table, capitalised, counted, listed, number, percent, quoted
from reportgen.results.cohort_tables import key_metrics, measured_in, with_metrics
from reportgen.scoring import ROC_AUC
from reportgen.scoring.intervals import margin_between

SHOWN = 10  # Layout.
NAMED = 2  # Layout.
RATES_DIFFER = 1.25  # Judgement: the ratio of two shares of events from which they may explain a gap.

SUBGROUPS = Need(
    lambda study: not study.dataset.subgroups.empty,
    "No subgroups were named. Give a column such as sex or age with --subgroup.",
)


def check(study: Study) -> Finding:
    subgroups, unscored = subgroups_of(study)
    compared = [found for subgroup in subgroups for found in comparisons(study, subgroup)]
    if not any(one.rest for one in compared):
        units = counted(FEWEST_UNITS_NAMED, study.design.unit)
        return skipped(f"No two subgroups can be compared: each needs {units}, and {FEWEST_OF_A_CLASS} of any class.")

    names = [*(metric.name for metric in compared_metrics(study)), INTERCEPT]
    compared.sort(key=lambda one: (names.index(one.metric), -one.shortfall))
    behind = [one for one in compared if one.is_behind(len(compared))]
    doubtful = [one for one in compared if one.may_be_far_behind(len(subgroups))]
    unexplained = [one for one in behind if not _case_mix(one)]
    worst = (unexplained or behind or doubtful or compared)[0]
    alike = [one for one in compared if one.metric == worst.metric]
    summary = _gap(study, worst) if behind or doubtful else _no_gap(study, alike)
    if behind[1:]:
        summary += f" {_also_behind(study, [one for one in behind if one is not worst])}"
    if behind and not unexplained:
        summary += " The subgroup’s event rate also differs, which can explain this. Is one cut-off meant for all?"
    elif doubtful and not behind:
        summary += " There are too few rows to be sure. Does the model work as well in that subgroup?"
    details = [_case_mix(worst) if behind or doubtful else ""]
    details += [f"{counted(unscored, 'subgroup')} had too few rows or lacked a class, and could not be scored."] * bool(
        unscored
    )
    return Finding(
        status="warn" if unexplained else "open" if behind or doubtful else "pass",
        summary=summary,
        detail=" ".join(details).strip(),
        advice="Report the score by subgroup, and limit the claim to those where it holds." if behind else "",
        columns=list(dict.fromkeys(one.subgroup.column for one in behind or doubtful[:1])),
        measures={one.subgroup.label: one.score for one in alike},
        figures=[_figure(study, subgroups, alike, behind)],
        tables=[_table(study, list(some)) for _, some in groupby(subgroups, lambda subgroup: subgroup.cohort)],
    )


def _gap(study: Study, one: Contrast) -> str:
    assert one.rest is not None
    subgroup, label = one.subgroup, study.target.metric_labels[one.metric]
    ideal = ", where 0 is ideal" * (one.metric == INTERCEPT)
    lead = f"In {quoted(subgroup.cohort)}, {label}" if subgroup.cohort else capitalised(label)
    return (
        f"{lead} is {one.score.with_interval()} where {quoted(subgroup.column)} is {quoted(subgroup.level)}, against "
        f"{number(one.rest.value, one.score.digits)} in the other rows{ideal}."
    )


def _also_behind(study: Study, others: list[Contrast]) -> str:
    labels = [study.target.metric_labels[one.metric] for one in others]
    if len(others) > NAMED:
        return f"{len(others)} other differences are also clear, in {listed(dict.fromkeys(labels))}."
    gaps = (f"{label} for {quoted(one.subgroup.label)}" for label, one in zip(labels, others, strict=True))
    return f"The model is also clearly worse in {listed(gaps)}."


def _no_gap(study: Study, alike: list[Contrast]) -> str:
    ordered = sorted(alike, key=lambda one: one.score.value)
    (low, high), label = (ordered[0], ordered[-1]), study.target.metric_labels[alike[0].metric]
    if low is high:
        only = quoted(low.subgroup.label)
        return (
            f"Only {only} can be scored. Its {label}, {low.score.with_interval()}, is not clearly worse than in the "
            "other rows."
        )
    return (
        f"No subgroup does clearly worse than the rest. {capitalised(label)} ranges from {low.score.with_interval()} "
        f"for {quoted(low.subgroup.label)} to {high.score.with_interval()} for {quoted(high.subgroup.label)}."
    )


def _case_mix(one: Contrast) -> str:
    """At one cut-off, even true risks find fewer cases in a group at low risk, and clear fewer in one at high risk.

    Empty unless that can explain the gap: it runs that way, and the subgroup's rows are ranked as well as the rest.
    """
    if one.metric not in ("sensitivity", "specificity", "balanced_accuracy") or one.subgroup.rest is None:
        return ""
    sides = [
        (side.target.events(side.design.rows), len(side.design.rows)) for side in (one.subgroup.own, one.subgroup.rest)
    ]
    shares = [events / rows for events, rows in sides if events is not None]
    if not shares or max(shares) < RATES_DIFFER * min(shares):
        return ""
    is_the_other_way = one.metric == ("sensitivity" if shares[0] > shares[1] else "specificity")
    own, rest = one.subgroup.own.score(ROC_AUC), one.subgroup.rest.score(ROC_AUC)
    if is_the_other_way or not (own and rest) or rest.value - own.value > max(MATTERS, margin_between(own, rest)):
        return ""
    return (
        f"The event rate is {percent(shares[0])} in {quoted(one.subgroup.name)} and {percent(shares[1])} in the other "
        "rows. One cut-off misses more cases where risks are low, and raises more false alarms where they are high, "
        "even if the risks are right."
    )


def _figure(study: Study, subgroups: list[Subgroup], alike: list[Contrast], behind: list[Contrast]) -> Figure:
    """`alike` are in one metric."""
    shown = sorted(alike, key=lambda one: (one not in behind, -one.weakness))[:SHOWN]
    dots = [
        Dot(one.subgroup.label, one.score, "alert" if one in behind else "main")
        for one in sorted(shown, key=lambda one: subgroups.index(one.subgroup))
    ]
    label = capitalised(study.target.metric_labels[alike[0].metric])
    which = f"the weakest {SHOWN} of {len(alike)} subgroups" if len(alike) > SHOWN else "each subgroup"
    caption = f"{label} in {which}, with 95% confidence intervals."
    caption += " Orange marks those that are clearly behind the rest of their rows." * bool({*behind} & {*alike})
    caption += "".join(f" {study.cut_off_for(m)}" for m in compared_metrics(study) if m.name == alike[0].metric)
    return Figure("subgroups", caption.strip(), [Dots(label, dots)])


def _table(study: Study, subgroups: list[Subgroup]) -> Table:
    rows = [structs.replace(one.own.summary(one.name), groups=None) for one in subgroups]
    first, *others = (metric.name for metric in compared_metrics(study))
    known = measured_in(rows)
    # Sensitivity and specificity give the balanced accuracy, and the page has room for five intervals.
    lead = "roc_auc" if others and "roc_auc" in known else first
    lead, *calibrated = key_metrics(lead, known)
    sides = ["sensitivity", "specificity"] * (study.target.positive is not None)
    labels = {name: study.target.metric_labels[name] for name in (lead, *sides, *calibrated)}
    where = f"in {quoted(subgroups[0].cohort)}" if subgroups[0].cohort else f"in {study.own_rows}"
    caption = (
        f"Subgroups {where}, with 95% confidence intervals."
        if study.dataset.cohorts
        else "Subgroups, with 95% confidence intervals."
    )
    return with_metrics(f"{caption} {study.cut_off}".strip(), "Subgroup", rows, labels)


AUDIT = Audit(
    id="subgroups",
    title="Subgroups",
    section="Evaluation",
    question="Does the score hold in every subgroup?",
    method="Scores the estimate’s own predictions, and those of each held-out cohort, in each level of the --subgroup "
    "columns, and compares each level with all other rows. A measurement such as age is cut into thirds. With two "
    "classes, sensitivity and specificity are compared too, and for the authors’ model the calibration intercept. The "
    "mean absolute error replaces R², since R² falls wherever the outcome varies less.",
    rule=f"Warns when a level is worse than the rest by {MATTERS} or more (for an error, in standard deviations of the "
    f"target; {SHIFT_MATTERS} for the intercept), with an interval that excludes zero after correction for multiple "
    "comparisons. It is open when a level is worse by twice that, but not clearly; or when its event rate can explain "
    "a difference at the cut-off, and its ROC AUC is not clearly worse.",
    limits="A pass does not show that the model is fair in every respect. Sensitivity and specificity differ between "
    "groups at different risk, even if every risk is right. Accuracy, precision, F1 and the losses also move with a "
    "subgroup’s mix of classes. Subgroups are taken one column at a time, and their intervals do not allow for sites.",
    check=check,
    takes_predictions=True,
    needs=(SUBGROUPS,),
)
