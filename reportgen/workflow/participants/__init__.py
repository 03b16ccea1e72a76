"""Who was studied: the participants by cohort and by outcome, with what is missing."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.targets.survival import Survival
from reportgen.designs.design import Design
from reportgen.engine.holdout import holdouts_of
from reportgen.engine.study import Study
from reportgen.results import Finding, Table, capitalised, counted, quoted
from reportgen.results.participants import Headcount, Participants
from reportgen.scoring.follow_up import FollowUp
from reportgen.workflow.participants.cells import NOT_RECORDED, WITHHELD, Stratum
from reportgen.workflow.participants.characteristics import (
    Population,
    TableLine,
    described,
    lines_of,
    measurement,
    tally,
)

MOST_LINES = 46  # Layout: a page.
MOST_COLUMNS = 6  # Layout.
MOST_CLASSES = 5  # Layout: the smaller are taken together.
UNSHOWN_GAPS = "Missing a feature that is not shown"


def participants(study: Study, findings: list[Finding]) -> Participants:
    dataset, populations = study.dataset, _populations(study)
    counted_lines, outcome = _counts(populations, study.design.unit), _outcome(populations)
    lines: list[TableLine] = []
    shown = []
    for name in described(dataset, study.settings, findings):
        own = lines_of(name, populations, study.settings)
        if len(lines) + len(own) <= MOST_LINES:
            lines += own
            shown.append(name)
    unshown = dataset.features.columns.difference(shown, sort=False)
    gaps = [each.dataset.features[unshown].isna().any(axis=1).to_numpy() for each in populations]
    note = f" The table leaves out {counted(len(unshown), 'feature')}." if len(unshown) else ""
    if has_gaps := any(gap.any() for gap in gaps):
        lines.append(tally(UNSHOWN_GAPS, gaps, populations))
    if study.design.unit != "row":
        note = f" The figures count rows, so a {study.design.unit} with more rows carries more weight.{note}"
    return Participants(
        headcounts=[_headcount(each) for each in populations],
        characteristics=shown,
        lists_every_gap=not has_gaps and len(dataset.target.classes) <= MOST_CLASSES,
        tables=_tables(populations, counted_lines, outcome, lines, note),
    )


def _populations(study: Study) -> list[Population]:
    design, holdouts = study.design, holdouts_of(study)
    every = np.arange(len(design.units))
    # Ready-made predictions may be of only some rows, and the others need not be what the model learned from.
    scored = every if study.model.can_refit else study.predictions.rows
    sizes = np.bincount(study.target.strata)
    largest = np.sort(np.argsort(-sizes, kind="stable")[: MOST_CLASSES - (len(sizes) > MOST_CLASSES)])
    found = [_population("Development" if study.model.can_refit else "Scored", study.dataset, design, scored, largest)]
    if len(others := np.setdiff1d(every, scored)):
        found.append(_population("Not scored", replace(study.dataset, unlabelled=0), design, others, largest))
    for each in holdouts:
        rows = np.arange(len(each.design.units))
        found.append(_population(each.dataset.name, each.dataset, each.design, rows, largest))
    return found


def _population(name: str, dataset: Dataset, design: Design, rows: Integers, largest: Integers) -> Population:
    def stratum(heading: str, own: Integers) -> Stratum:
        return Stratum(heading, own, None if design.unit == "row" else design.units[own])

    labels, codes = dataset.target.classes, dataset.target.strata[rows]
    classes = {quoted(labels[code]): codes == code for code in largest if labels}
    classes |= {"Other classes": ~np.isin(codes, largest)} if len(labels) > len(largest) else {}
    by_outcome = [stratum(heading, rows[is_in]) for heading, is_in in classes.items() if is_in.any()]
    return Population(dataset, stratum(name, rows), by_outcome)


def _headcount(population: Population) -> Headcount:
    whole, target = population.whole, population.dataset.target
    codes = target.strata[whole.rows]
    sizes = {label: int(np.count_nonzero(codes == code)) for code, label in enumerate(target.classes)}
    incomplete = int(population.dataset.features.isna().any(axis=1).to_numpy()[whole.rows].sum())
    return Headcount(
        whole.heading,
        len(whole.rows),
        sizes,
        incomplete,
        population.dataset.unlabelled,
        None if sizes else target.events(whole.rows),
    )


def _counts(populations: list[Population], unit: str) -> list[TableLine]:
    strata = [stratum for each in populations for stratum in each.strata]
    units = [f"{len(own.rows) if own.units is None else len(np.unique(own.units)):,}" for own in strata]
    rows = TableLine("Rows", [f"{len(own.rows):,}" for own in strata])
    return [rows, *[TableLine(f"{capitalised(unit)}s", units)] * (unit != "row")]


def _outcome(populations: list[Population]) -> list[TableLine]:
    target, values = populations[0].dataset.target, [each.dataset.target.values for each in populations]
    if isinstance(target, Survival):
        each = [FollowUp.of(own) for own in values]
        events = tally(f"{target.name}: event", [own.events for own in each], populations)
        return [events, measurement(target.duration, [own.times for own in each], populations)]
    if not target.classes:
        return [measurement(target.name, values, populations)]
    codes = [1] if target.positive else range(len(target.classes) * (len(target.classes) <= MOST_CLASSES))
    return [tally(f"{target.name}: {target.classes[c]}", [own == c for own in values], populations) for c in codes]


def _tables(
    populations: list[Population], counts: list[TableLine], outcome: list[TableLine], lines: list[TableLine], note: str
) -> list[Table]:
    strata, target = [stratum for each in populations for stratum in each.strata], populations[0].dataset.target

    def table(title: str, columns: dict[Stratum, str], own: list[TableLine], note: str) -> Table:
        rows = [[line.label, *(line.cells[strata.index(stratum)] for stratum in columns)] for line in own]
        return Table(f"{title}.{_key(rows)}{note}", ["Characteristic", *columns.values()], rows)

    by_outcome = f"Participants by {quoted(target.name)}"
    if len(populations) == 1:
        columns = {stratum: stratum.heading for stratum in strata} | {strata[0]: "All"}
        title, own = (by_outcome, []) if target.classes else ("Participants", outcome)
        return [table(title, columns, counts + own + lines, note)]
    tables = []
    for start in range(1, len(populations), MOST_COLUMNS - 1):
        some = [populations[0], *populations[start : start + MOST_COLUMNS - 1]]
        columns = {each.whole: each.whole.heading for each in some}
        tables.append(table("Participants by cohort", columns, counts + outcome + lines, note))
    step = MOST_COLUMNS // max(len(each.by_outcome) or 1 for each in populations)
    for start in range(0, len(populations) * bool(target.classes and lines), step):
        some = populations[start : start + step]
        columns = {own: f"{each.whole.heading}: {own.heading}" for each in some for own in each.by_outcome}
        tables.append(table(f"{by_outcome} in each cohort", columns, counts + lines, ""))
    return tables


def _key(rows: list[list[str]]) -> str:
    marks = {cell for row in rows for cell in row[1:]}
    has_gaps = any(row[0].endswith(": missing") or row[0] == UNSHOWN_GAPS for row in rows)
    key = " Measurements are given as median (lower to upper quartile)." * any(" to " in mark for mark in marks)
    key += " A category’s percentage is of the rows that have a value." * has_gaps
    key += " No value is missing." * (not has_gaps and NOT_RECORDED not in marks)
    key += f" {WITHHELD} Withheld, as it could single out a few people." * (WITHHELD in marks)
    return key + f" {NOT_RECORDED} Not recorded." * (NOT_RECORDED in marks)
