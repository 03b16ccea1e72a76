"""Does the score hold at a site that the model has not seen?"""

from reportgen.audits.audit import Audit, Need, skipped, work_on
from reportgen.engine.sites import MOST_FITS, site_key, sites_of
from reportgen.engine.study import Study
from reportgen.results import (
    Chart,
    Figure,
    Finding,
    Forest,
    Measure,
    Pooled,
    Sites,
    Status,
    Table,
    capitalised,
    counted,
    number,
    p_text,
    percent,
    quoted,
)
from reportgen.results.cohort_tables import (
    IDEALS,
    NO_VALUE,
    about_dashes,
    key_metrics,
    measured_in,
    says_nothing,
    side_by_side,
)
from reportgen.scoring import intervals

LOWER = 0.05  # Judgement: how far below the estimate the sites' mean raises a question.
APART = 0.1  # Judgement: the range of the sites' scores that does.
UNLIKE = 0.01  # Judgement: the p-value of Cochran's Q for that.
SHOWN = 20  # Layout.

NAMED = Need(
    lambda study: bool(site_key(study)),
    "No column divides the rows into two or more sites of a useful size. Name one with --batch.",
)


def check(study: Study) -> Finding:
    if (sites := sites_of(study)) is None:
        return skipped(
            "Fewer than two sites can be scored, because leaving a site out leaves too few rows of a class to train on."
        )
    name, label = study.metric.name, study.metric.label
    where = f"{counted(len(sites.levels), 'site')} of {quoted(sites.column)}"
    if (summary := sites.summaries.get(name)) is None:
        return skipped(f"Fewer than two of the {where} hold the range of outcomes that {label} needs.")
    scores = [level.metrics[name].value for level in sites.levels if name in level.metrics]
    low, high = (number(end(scores), study.estimate.digits) for end in (min, max))
    lead = f"With each of {where} left out of training in turn" if sites.are_left_out else f"Across {where}"
    status, verdict = _verdict(study, summary, max(scores) - min(scores))
    sentences = [f"{lead}, {label} ranges from {low} to {high}."]
    if summary.new_site:
        sentences.append(f"At a new site, expect {summary.new_site.text()} (95% prediction interval).")
    return Finding(
        status=status,
        summary=" ".join([*sentences, verdict]).strip(),
        detail=_detail(study, sites, summary),
        advice="Give the score in each site, and say where the model is meant to be used." if status == "open" else "",
        columns=[sites.column] if status == "open" else [],
        measures={"pooled": summary.mean, "i_squared": Measure(summary.i_squared)},
        figures=[_forest(study, sites)],
        tables=[_table(study, sites)],
    )


def _verdict(study: Study, summary: Pooled, spread: float) -> tuple[Status, str]:
    scale, estimate = intervals.yardstick(study.metric, study.predictions), study.estimate
    if not study.has_skill:
        return "skipped", "The model does not clearly beat guessing, so there is nothing to test at new sites."
    if study.metric.sign * (estimate.value - summary.mean.value) >= LOWER * scale:
        mean = number(summary.mean.value, estimate.digits)
        return (
            "open",
            f"The sites’ mean of {mean} is worse than the {estimate.text()} overall. Is the model meant for new sites?",
        )
    if summary.heterogeneity_p < UNLIKE and spread >= APART * scale:
        return "open", "The sites differ by more than chance. Where is the model meant to be used?"
    if (span := summary.new_site) is None:
        return "open", "Two sites are too few to say what to expect at a new one."
    if not study.clearly_beats(Measure(summary.mean.value, span.low, span.high), study.guess):
        return (
            "open",
            "That range includes guessing, so more or larger sites are needed to show that the model generalises.",
        )
    return "pass", ""


def _detail(study: Study, sites: Sites, summary: Pooled) -> str:
    said = [f"The random-effects mean is {summary.mean.with_interval()}."]
    if summary.new_site:  # From two sites, I² means nothing.
        share, p_value = percent(summary.i_squared), p_text(summary.heterogeneity_p)
        said.append(f"Of the variation between sites, {share} is beyond chance (I²; {p_value}).")
    if not sites.are_left_out:
        said.append("Nothing was refitted, so the model may have been trained on these sites.")
    elif study.design.splitter.is_ordered:
        said.append("This check ignores time: the model trains on all rows of the other sites.")
    for name in ("calibration_slope", "calibration_intercept"):
        if name in sites.summaries and (p := sites.summaries[name].heterogeneity_p) < UNLIKE:
            said.append(f"The {study.target.metric_labels[name]} differs between sites ({p_text(p)}).")
    if unscored := sites.count - summary.sites:
        said.append(f"The mean leaves out {counted(unscored, 'site')} with too few rows, a missing class or no name.")
    return " ".join([*said, "Sites are lettered from the largest down, and only the authors were shown their names."])


def _table(study: Study, sites: Sites) -> Table:
    headline = study.metric.name
    caption = f"Performance in each site of {quoted(sites.column)}, with 95% confidence intervals."
    table = side_by_side("", "Site", sites.levels, headline, study.target.metric_labels)
    is_of_risks = sites.levels[0].events is not None
    shown = {name: one for name, one in sites.summaries.items() if not says_nothing(name, one.mean, is_of_risks)}
    summaries = [shown.get(name) for name in key_metrics(headline, measured_in(sites.levels))]
    blanks = [""] * (len(table.header) - len(summaries) - 1)
    rows = [*table.rows, ["Mean", *blanks, *(one.mean.in_brief() if one else NO_VALUE for one in summaries)]]
    if sites.new_site:
        spans = (one.new_site.text() if one and one.new_site else NO_VALUE for one in summaries)
        rows.append(["New site", *blanks, *spans])
    caption += about_dashes(rows)
    return Table(f"{caption} {study.cut_off_for(study.metric)}".strip(), table.header, rows)


def _forest(study: Study, sites: Sites) -> Figure:
    which = "each site" if len(sites.levels) <= SHOWN else f"the {SHOWN} largest sites"
    headline, panels = study.metric.name, list[Chart]()
    for name in [name for name in key_metrics(headline, measured_in(sites.levels)) if name in sites.summaries]:
        scores = {level.name: level.metrics.get(name) for level in sites.levels[:SHOWN]}
        label, is_ratio = capitalised(study.target.metric_labels[name]), name == "observed_over_expected"
        panels.append(Forest(label, scores, sites.summaries[name], IDEALS.get(name), is_ratio))
    how = "left out of training in turn" if sites.are_left_out else "with the predictions as given"
    caption = (
        f"Forest plots of {which}, {how}. Dots and whiskers are sites with 95% confidence intervals; the diamond spans "
        "the confidence interval of their random-effects mean."
    )
    caption += " The bar is the 95% prediction interval for a new site." * (sites.new_site is not None)
    caption += " Dotted lines mark the ideal." * any(name in IDEALS for name in sites.summaries)
    return Figure(
        "sites",
        f"{caption} Any arrow marks an interval that runs off the axis. {study.cut_off_for(study.metric)}".strip(),
        panels,
    )


AUDIT = Audit(
    id="sites",
    title="Sites",
    section="Evaluation",
    question="Does the score hold at a site that the model has not seen?",
    method="Leaves each level of the first batch or site column out of training in turn, and scores it "
    "(internal–external cross-validation). Ready-made predictions are scored as given in each site. A random-effects "
    "meta-analysis pools the scores and, with three or more sites, predicts the score at a new one.",
    rule=f"It is open when the sites’ mean is {LOWER} worse than the estimate; when their scores span {APART} and "
    f"differ clearly (p < {UNLIKE}); and when there are two sites, or the prediction interval includes guessing. It "
    "never warns: the estimate makes no claim about new sites, and the confounding audit judges dependence on sites.",
    limits="A new site must come from the same population of sites. With fewer than five sites the prediction interval "
    f"is very wide. Scores within a site are lower wherever its patients are more alike. Beyond {MOST_FITS} sites, "
    "several are left out at a time.",
    check=check,
    needs=(NAMED,),
    takes_predictions=True,
    forecast=lambda study: work_on(study, study, min(MOST_FITS, len(site_key(study)))),
)
