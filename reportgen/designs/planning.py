"""Choosing the design, before any model is scored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.near_copies import NONE_NEAR
from reportgen.dependence.serial import find_neighbours
from reportgen.dependence.units import Dependence, Tie, find_dependence
from reportgen.designs.block_boundaries import runs_of_replicates, stretches
from reportgen.designs.design import Design
from reportgen.designs.ordered import Blocked, Temporal
from reportgen.errors import InputError
from reportgen.results.phrases import counted, listed, percent, quoted
from reportgen.results.result import DesignKind
from reportgen.settings import Settings

FEWEST_UNITS = 4
FEW_REPEATS = 0.2
"""Subjects that account for a smaller share of the rows do not stand in the way of blocks."""
MOSTLY, NEARBY = 0.7, 0.25
"""Blocks take the place of near copies if this share of them lie within this share of a block of each other."""


def independent_kind(dataset: Dataset) -> DesignKind:
    return "stratified" if dataset.target.classes else "shuffled"


def classes_of(dataset: Dataset) -> Integers:
    """All zero for regression."""
    target = dataset.target
    return target.values if target.classes else np.zeros(len(target.values), dtype=np.intp)


def plan(dataset: Dataset, settings: Settings) -> tuple[Design, list[str]]:
    """The design, and notes on what was inferred or had to give way."""
    target, infers = dataset.target, settings.group != "none"
    rows = np.arange(len(target.values), dtype=np.int32)
    classes = classes_of(dataset)
    found = find_dependence(dataset, classes, settings.seed) if infers else Dependence()
    independent = Design(
        independent_kind(dataset), "row", rows, classes, rows, settings.folds, settings.repeats, settings.seed
    )
    design = _grouped(independent, found)
    _check(design, dataset)
    if dataset.time is not None:
        design = _temporal(design, dataset, dataset.time)
    elif infers and not dataset.pairs.shape[1]:
        design = _blocked_if_dependent(design, dataset)
    return design, _notes(design, dataset, settings)


def in_blocks(design: Design, dataset: Dataset) -> Blocked:
    runs = runs_of_replicates(dataset, design.classes)
    return Blocked.of(design, stretches(dataset, design.classes, design.units, runs, design.folds), runs=runs)


def _grouped(design: Design, found: Dependence) -> Design:
    grouping = found.grouping(len(design.rows))
    return replace(design, dependence=found).regrouped(grouping.unit, grouping.units)


def _blocked_if_dependent(design: Design, dataset: Dataset) -> Design:
    design, are_dependent = _with_neighbours(design, dataset)
    found = design.dependence
    if found.relatives or sum(t.joins for t in found.ties if t.cause != "duplicates") >= FEW_REPEATS * len(design.rows):
        return design
    # Near copies that are also neighbours are one cause. Blocks are the surer cure, unless the copies are plain to see.
    if (copies := found.copies) and copies.near.links.size and (are_dependent or not copies.near.are_tight):
        without = _grouped(design, found.with_copies(replace(copies, near=NONE_NEAR), design.classes))
        without, are_neighbours = _with_neighbours(without, dataset)
        if are_neighbours and _lie_together(design):
            return in_blocks(without, dataset)
    return in_blocks(design, dataset) if are_dependent else design


def _lie_together(design: Design) -> bool:
    by_unit = np.argsort(design.members, kind="stable")
    lines_apart = np.diff(by_unit)[np.diff(design.members[by_unit]) == 0]
    return not len(lines_apart) or bool(np.mean(lines_apart < NEARBY * len(design.rows) / design.folds) >= MOSTLY)


def _with_neighbours(design: Design, dataset: Dataset) -> tuple[Design, bool]:
    found = find_neighbours(dataset, design.classes, design.units, design.random("neighbours"))
    return replace(design, dependence=replace(design.dependence, neighbours=found)), bool(found and found.are_dependent)


def _temporal(unordered: Design, dataset: Dataset, time: pd.Series) -> Temporal:
    design = Temporal.of(unordered, pd.factorize(time, sort=True)[0])
    if not design.periods.any():
        raise InputError(f"--time needs earlier and later rows, but '{time.name}' has only one value.")
    folds = design.partition()
    if not folds or folds[0].design is not design:
        raise InputError(
            f"Under --time '{time.name}', too few {design.unit}s come early enough to train on while others are "
            "tested. Leave out --time."
        )
    if labels := dataset.target.classes:
        tested = np.bincount(design.classes[np.concatenate([fold.test for fold in folds])], minlength=len(labels))
        if not tested.all() or not np.ptp(design.classes[folds[-1].train]):
            scarce = tested if not tested.all() else np.bincount(design.classes[folds[-1].train], minlength=len(labels))
            raise InputError(
                f"Class '{labels[scarce.argmin()]}' of '{dataset.target.name}' occurs only "
                f"{'late' if tested.all() else 'early'} in '{time.name}', so it cannot be learned from the past and "
                "then tested. Leave out --time, or name that column with --batch."
            )
    return design


def _check(design: Design, dataset: Dataset) -> None:
    if design.unit_count < FEWEST_UNITS:
        raise InputError(
            f"Too few groups: the rows come from {design.unit_count}, and an audit needs at least {FEWEST_UNITS}. "
            + (
                "If they are sites or batches, name the column with --batch."
                if design.dependence.tie("groups")
                else "The other rows repeat them; --group none takes all rows for independent."
            )
        )
    if design.fold_count < 2:
        label = dataset.target.classes[design.units_per_class.argmin()]
        raise InputError(
            f"Class '{label}' of '{dataset.target.name}' has only one {design.unit}, so it cannot be both learned and "
            "tested. Remove it, or merge classes with --positive."
        )


def _notes(design: Design, dataset: Dataset, settings: Settings) -> list[str]:
    found = design.dependence
    notes = [_about(tie, found) for tie in found.ties if tie.joins]
    if settings.group == "none":
        notes.append("Rows are taken to be independent on request, unchecked (--group none).")
    elif found.subjects and not found.tie("groups"):
        notes.append(f"Each {found.subjects.noun} {found.subjects.source} has a single row.")
    if design.kind == "blocked":
        notes.append("Neighbouring rows depend on each other, so each fold is a block of the file (--group none).")
    if design.kind == "temporal":
        tested = sum(len(fold.test) for fold in design.partition()) / len(design.rows)
        notes.append(
            f"Each fold trains on rows earlier in {quoted(settings.time)}, so {percent(tested)} of the rows are "
            "tested (--time)."
        )
    if design.fold_count < settings.folds:
        scarce = "the smallest class has" if dataset.target.classes else "there are"
        why = f"{scarce} only that many {design.unit}s"
        if design.fold_count < design.unordered().fold_count:
            why = "more would leave one without some class"
        if isinstance(design, Temporal) and design.fold_count == design.later_periods:
            why = "there are too few distinct times"
        notes.append(f"{counted(design.fold_count, 'fold is', 'folds are')} used, not {settings.folds}: {why}.")
    return notes


def _about(tie: Tie, found: Dependence) -> str:
    count = tie.after.count
    if found.subjects and tie.cause == "groups":
        return f"The rows come from {counted(count, tie.after.unit)}, {found.subjects.source} (--group)."
    what = {
        "pairs": "Repeated pairs",
        "homology": f"Similar sequences in {listed(quoted(some.column) for some in found.relatives)}",
        "duplicates": "Copies of a row" if found.copies and found.copies.near.are_tight else "Very similar rows",
    }
    return f"{what[tie.cause]} are kept together, which leaves {counted(count, tie.after.unit)} (--group none)."
