"""What the Results show of each held-out cohort."""

from msgspec import structs

from reportgen.dataset.targets.panels import figure_of
from reportgen.engine.holdout import Holdout, overlap_of
from reportgen.engine.scored import Scored
from reportgen.engine.study import Study
from reportgen.results import Cohort, Figure, Measure, Table, capitalised, counted, listed, quoted
from reportgen.results.cohort_tables import NO_VALUE, about_dashes, cell, counts_of, short_names

COHORTS_PER_TABLE = 3  # Layout.


def summary(study: Study, holdout: Holdout) -> Cohort:
    return structs.replace(
        holdout.summary(holdout.dataset.name),
        new_sites=holdout.new_sites,
        allows_for_sites=holdout.by_site is not None,
        overlaps=overlap_of(study, holdout.dataset).spoils_the_score,
    )


def own_rows(study: Study, measured: dict[str, Measure]) -> Cohort:
    return Scored(study.target, study.predictions, study.design).summary(capitalised(study.own_rows), measured)


def tables(study: Study, own: Cohort, cohorts: list[Cohort]) -> list[Table]:
    """Every metric, with a column for each cohort."""
    parts = [slice(start, start + COHORTS_PER_TABLE) for start in range(0, len(cohorts), COHORTS_PER_TABLE)]
    return [_table(study, [own, *cohorts[part]], [own.name, *short_names(cohorts)[part]]) for part in parts]


def _table(study: Study, cohorts: list[Cohort], names: list[str]) -> Table:
    rows = [[heading, *cells] for heading, cells in counts_of(cohorts).items()]
    for name, label in study.target.metric_labels.items():
        if set(cells := [cell(cohort, name) for cohort in cohorts]) != {NO_VALUE}:
            rows.append([capitalised(label), *cells])
    how = "of the model fitted on all training rows" if study.model.can_refit else "of the authors’ predictions"
    said = [
        f"Held-out performance {how}, beside {study.own_rows}, with 95% confidence intervals.",
        study.cut_off,
        *map(_about, cohorts),
    ]
    if few := listed(quoted(one.name) for one in cohorts if one.new_sites and not one.allows_for_sites):
        said.append(f"With fewer than three new sites, the intervals of {few} do not extend to other sites.")
    return Table(" ".join(filter(None, said)) + about_dashes(rows), ["Metric", *names], rows)


def _about(cohort: Cohort) -> str:
    name, sites = quoted(cohort.name), counted(cohort.new_sites, "new site")
    if cohort.overlaps:
        return f"{name} overlaps the training rows, so its scores are too optimistic."
    return f"The intervals of {name} allow for variation between its {sites}." * cohort.allows_for_sites


def figures(study: Study, holdout: Holdout) -> list[Figure]:
    target, predictions = holdout.target, holdout.predictions
    panels = [*target.panels(predictions), *target.calibration_panels(predictions, holdout.samples)]
    lead = "The held-out rows." if study.settings.split else f"The held-out cohort {quoted(holdout.dataset.name)}."
    return figure_of("cohort", lead, panels)
