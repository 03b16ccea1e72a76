"""Sentences on the participants, cohorts and sites, which TRIPOD+AI and REFORMS ask for."""

from collections.abc import Callable

from reportgen.checklists import facts
from reportgen.results import Result, capitalised, counted, listed, percent, quoted
from reportgen.results.cohort_tables import key_metrics, label_of
from reportgen.results.participants import Headcount


def _headcount(count: Headcount) -> str:
    classes = listed((f"{size:,} of {quoted(label)}" for label, size in count.classes.items()), at_most=8)
    classes = classes if count.events is None else counted(count.events, "event")
    unlabelled = f", after leaving out {count.unlabelled:,} with no outcome" * bool(count.unlabelled)
    return f"{count.name}: {counted(count.rows, 'row')}{f' ({classes})' * bool(classes)}{unlabelled}."


def _flow(result: Result) -> str:
    if result.participants is None:
        return facts.FACTS["size"](result)
    return " ".join(map(_headcount, result.participants.headcounts))


def _analyses(result: Result) -> str:
    if result.model.kind == "predictions":
        return ""
    tuning = " Tuning uses only the training rows of each fold." * result.model.is_tuned
    final = " The model for held-out rows is fitted on all development rows." * bool(result.cohorts)
    sites = " The table of sites gives the counts in each." * bool(result.sites and result.finding("sites"))
    return f"Cross-validation tests {result.estimate.tested_rows:,} of the development rows.{tuning}{final}{sites}"


def _characteristics(result: Result) -> str:
    if not (found := result.participants) or not found.characteristics:
        return ""
    by = ["cohort"] * (len(found.headcounts) > 1) + ["outcome"] * bool(result.data.classes)
    names = listed(map(quoted, found.characteristics), 4)
    return f"The table of participants describes {names}{f', by {listed(by)}' * bool(by)}."


def _gaps(result: Result) -> str:
    if not ((found := result.participants) and result.data.features):
        return facts.FACTS["missing"](result)
    if not any(count.incomplete for count in found.headcounts):
        unseen = " The model may have used features that are not in the table." * (result.model.kind == "predictions")
        return f"No feature has a missing value.{unseen}"
    shares = listed(f"{count.incomplete:,} of {count.rows:,} ({count.name})" for count in found.headcounts)
    which = "each feature" if found.lists_every_gap else "only some features"
    by_class = ", in each class" * bool(result.data.classes)
    return (
        f"The number of rows with a missing feature is {shares}. The table of participants counts the missing values "
        f"of {which}{by_class}."
    )


def _partition(result: Result) -> str:
    splits = facts.FACTS["splits"](result)
    if result.model.kind == "predictions":
        return splits
    cohorts = listed((f"{quoted(cohort.name)} ({facts.size_of(cohort)})" for cohort in result.cohorts), 10)
    final = f" The model was then fitted on all development rows, and evaluated on {cohorts}." * bool(cohorts)
    return f"{facts.FACTS['scheme'](result)} {splits}{final}"


def _site_method(result: Result) -> str:
    if not ((sites := result.sites) and sites.pooled):
        return ""
    how = "left out of training in turn" if sites.are_left_out else "scored with the predictions as given"
    return (
        f"Each level of {quoted(sites.column)} was {how}. The scores were pooled by random-effects meta-analysis, and "
        "their heterogeneity is given as I². Differences in the model’s parameters were not examined."
    )


def _site_results(result: Result) -> str:
    if not ((sites := result.sites) and sites.pooled):
        return ""
    sentences = []
    for name in filter(sites.summaries.__contains__, key_metrics(result.estimate.metric, sites.summaries)):
        pooled = sites.summaries[name]
        # Two sites give no prediction interval, and an I² that means nothing.
        span = pooled.new_site
        spread = f", with I² {percent(pooled.i_squared)}, and a new site may give {span.text()}" if span else ""
        sentences.append(
            f"{capitalised(label_of(name, result.metric_labels))} averages {pooled.mean.in_brief()} over "
            f"{pooled.sites} sites{spread}."
        )
    return " ".join(sentences)


def _predicted_by(result: Result) -> str:
    if result.model.kind == "predictions":
        return ""
    file, version = result.run.argument("model"), result.run.versions.get("scikit-learn")
    source = f", from {file}" if file else ""
    return (
        f"The predictions come from the fitted estimator itself ({result.model.name}{source}), under scikit-learn "
        f"{version}."
    )


def _cut_off(result: Result) -> str:
    """Where the model's own rule of decision has not stated it."""
    return "" if result.model.decision else result.estimate.cut_off


def _run_time(result: Result) -> str:
    return f"The audit took {sum(result.run.seconds.values()):,.0f} s on {counted(result.run.workers, 'worker')}."


FACTS: dict[str, Callable[[Result], str]] = {
    "flow": _flow,
    "partition": _partition,
    "analyses": _analyses,
    "characteristics": _characteristics,
    "gaps": _gaps,
    "cohort_scores": lambda result: " ".join(facts.cohort_sentences(result)),
    "predicted_by": _predicted_by,
    "cut_off": _cut_off,
    "run_time": _run_time,
    "site_method": _site_method,
    "site_results": _site_results,
}
