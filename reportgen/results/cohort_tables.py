"""Cohorts, sites or subgroups as a table, with a row for each."""

from collections.abc import Collection, Mapping, Sequence

from reportgen.results.exhibits import Table
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, shortened
from reportgen.results.validation import Cohort

IDEALS = {"calibration_slope": 1.0, "calibration_intercept": 0.0, "observed_over_expected": 1.0}
NAME_WIDTH = 18  # Layout: characters.
NO_VALUE = "–"
TOO_WIDE = 1.0  # Judgement: an interval this wide holds a slope of 0.5 or 1.5, or odds that are off by 1.6 times.


def says_nothing(metric: str, measure: Measure, is_of_risks: bool) -> bool:
    """Whether a calibration figure's interval holds both the ideal and a gross fault, so that it is not printed.

    Few events do that, and so do risks that are nearly all close to 0 or 1. A quantity's intercept has its own units.
    """
    low, high = measure.bounds
    is_judged = metric == "calibration_slope" or (metric == "calibration_intercept" and is_of_risks)
    return is_judged and low <= IDEALS[metric] <= high and high - low > TOO_WIDE


def about_dashes(rows: Sequence[Sequence[str]]) -> str:
    """To end a caption."""
    return " A dash means that there are too few data to estimate that figure." * any(NO_VALUE in row for row in rows)


def key_metrics(headline: str, known: Collection[str]) -> list[str]:
    """The headline, then discrimination and calibration."""
    level = "observed_over_expected" if "observed_over_expected" in known else "calibration_intercept"
    return list(dict.fromkeys([headline, *(name for name in ("roc_auc", "calibration_slope", level) if name in known)]))


def short_names(cohorts: Sequence[Cohort]) -> list[str]:
    """To fit a column, and numbered where they then read alike."""
    names = [shortened(cohort.name, NAME_WIDTH) for cohort in cohorts]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, start=1)]


def measured_in(cohorts: Sequence[Cohort]) -> set[str]:
    return {name for cohort in cohorts for name in cohort.metrics}


def label_of(name: str, labels: Mapping[str, str]) -> str:
    """A cohort may have a calibration line where the estimate has none."""
    return labels.get(name, name.replace("_", " "))


def side_by_side(caption: str, noun: str, cohorts: Sequence[Cohort], headline: str, labels: Mapping[str, str]) -> Table:
    names = key_metrics(headline, measured_in(cohorts))
    return with_metrics(caption, noun, cohorts, {name: label_of(name, labels) for name in names})


def with_metrics(caption: str, noun: str, cohorts: Sequence[Cohort], labels: Mapping[str, str]) -> Table:
    counts = counts_of(cohorts)
    rows = [
        [cohort.name, *(cells[place] for cells in counts.values()), *(cell(cohort, name) for name in labels)]
        for place, cohort in enumerate(cohorts)
    ]
    return Table(caption + about_dashes(rows), [noun, *counts, *map(capitalised, labels.values())], rows)


def counts_of(cohorts: Sequence[Cohort]) -> dict[str, list[str]]:
    """By heading, a cell for each."""
    counts = {"Rows": [f"{cohort.rows:,}" for cohort in cohorts]}
    if units := {cohort.unit for cohort in cohorts if cohort.groups}:
        counts[capitalised(units.pop()) + "s" if len(units) == 1 else "Groups"] = [
            f"{cohort.groups or cohort.rows:,}" for cohort in cohorts
        ]
    if cohorts[0].events is not None:
        counts["Events"] = [f"{cohort.events:,}" for cohort in cohorts]
    return counts


def cell(cohort: Cohort, metric: str) -> str:
    measure = cohort.metrics.get(metric)
    is_shown = measure and not says_nothing(metric, measure, cohort.events is not None)
    return measure.in_brief() if measure and is_shown else NO_VALUE
