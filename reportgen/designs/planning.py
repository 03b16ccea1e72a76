"""Choosing the design, before any model is scored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset
from reportgen.dependence.near_copies import NONE_NEAR
from reportgen.dependence.serial import serial_dependence
from reportgen.dependence.units import Dependence, Merge, find_dependence
from reportgen.designs.blocked import in_blocks
from reportgen.designs.design import Design
from reportgen.designs.forward import Forward
from reportgen.errors import InputError
from reportgen.results import counted, listed, percent, quoted
from reportgen.settings import Settings

SEARCH_SEED = 0  # Judgement: not the user's, or a borderline table's design could be picked by trying seeds.
FEWEST_UNITS = 4  # Judgement: two to train on and two to test.
FEW_REPEATS = 0.2  # Judgement: subjects that account for a smaller share of the rows do not rule out blocks.
MOSTLY = 0.7  # Judgement: blocks take the place of near copies if this share of them are nearby.
NEARBY = 0.25  # Judgement: that is, within this share of a block.


def plan(dataset: Dataset, settings: Settings) -> tuple[Design, list[str]]:
    """The design, and notes on what was inferred or had to give way."""
    design = grouped_design(dataset, settings)
    _check(design, dataset)
    if dataset.time is not None:
        design, notes = _in_time(design, dataset, dataset.time)
        return design, _dependence_notes(design, settings) + notes
    if settings.group != "none" and not dataset.pairs.shape[1] and dataset.features.shape[1]:
        design = _blocked_if_dependent(design, dataset)
    notes = _dependence_notes(design, settings)
    if design.splitter.is_ordered:
        notes.append("Neighbouring rows depend on each other, so each fold is a block of the file (--group none).")
    return design, notes + _fewer_folds(design)


def grouped_design(dataset: Dataset, settings: Settings) -> Design:
    """Random folds that keep together whatever is found to belong together."""
    classes = dataset.target.strata
    found = Dependence() if settings.group == "none" else find_dependence(dataset, classes, SEARCH_SEED)
    return replace(Design.of(found.grouping(len(classes)), classes, settings, dataset.ranks), dependence=found)


def _grouped(design: Design, found: Dependence) -> Design:
    grouping = found.grouping(len(design.rows))
    return replace(design, dependence=found).regrouped(grouping.unit, grouping.units)


def _blocked_if_dependent(design: Design, dataset: Dataset) -> Design:
    design, are_dependent = _with_neighbours(design, dataset)
    found = design.dependence
    joined = sum(merge.joins for merge in found.merges if merge.cause != "duplicates")
    if found.relatives or joined >= FEW_REPEATS * len(design.rows):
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
    random = replace(design, seed=SEARCH_SEED).random("neighbours")
    found = serial_dependence(dataset, design.classes, design.units, random)
    return replace(design, dependence=replace(design.dependence, neighbours=found)), bool(found and found.are_dependent)


def _in_time(unordered: Design, dataset: Dataset, time: pd.Series) -> tuple[Design, list[str]]:
    forward = Forward(pd.factorize(time, sort=True)[0])
    if not forward.periods.any():
        raise InputError(f"--time needs earlier and later rows, but '{time.name}' has only one value.")
    design = forward.of(unordered)
    folds = design.splits[0]
    if not folds or folds[0].design is not design:
        raise InputError(
            f"Under --time '{time.name}', too few {design.unit}s come early enough to train on while others are "
            "tested. Leave out --time."
        )
    rows, count = np.concatenate([fold.test for fold in folds]), len(design.units_per_class)
    tested, trained = (np.bincount(design.classes[part], minlength=count) for part in (rows, folds[-1].train))
    if not tested.all() or np.count_nonzero(trained) < min(2, count):
        scarce, when = (trained, "late") if tested.all() else (tested, "early")
        raise InputError(
            f"Class '{dataset.target.stratum(int(scarce.argmin()))}' of '{dataset.target.name}' occurs only {when} in "
            f"'{time.name}', so it cannot be learned from the past and then tested. Leave out --time, or name that "
            "column with --batch."
        )
    share = percent(len(rows) / len(design.rows))
    note = f"Each fold trains on rows earlier in {quoted(time.name)}, so {share} of the rows are tested (--time)."
    lacks_times = design.fold_count == len(np.unique(forward.periods[forward.is_later(design)]))
    return design, [note, *_fewer_folds(design, "there are too few distinct times" if lacks_times else "")]


def _check(design: Design, dataset: Dataset) -> None:
    if design.unit_count < FEWEST_UNITS:
        subjects = design.dependence.subjects if design.dependence.merge("groups") else None
        source = f", {subjects.source}" if subjects else ""
        raise InputError(
            f"Too few groups: the rows come from {counted(design.unit_count, design.unit)}{source}, and an audit needs "
            f"at least {FEWEST_UNITS}. "
            + (
                "If they are sites or batches, name the column with --batch. For a score that holds only for these "
                "same ones, give --group none."
                if subjects
                else "The other rows repeat them; --group none takes all rows for independent."
            )
        )
    if design.fold_count < 2:
        label = dataset.target.stratum(int(design.units_per_class.argmin()))
        raise InputError(
            f"Class '{label}' of '{dataset.target.name}' has only one {design.unit}, so it cannot be both learned and "
            "tested. Remove it, or merge classes with --positive."
        )


def _dependence_notes(design: Design, settings: Settings) -> list[str]:
    found = design.dependence
    notes = [_about(merge, found) for merge in found.merges if merge.joins]
    if settings.group == "none":
        notes.append("On request, rows are treated as independent without any check (--group none).")
    elif found.subjects and not found.merge("groups"):
        notes.append(f"Each {found.subjects.noun} {found.subjects.source} has a single row.")
    return notes


def _fewer_folds(design: Design, why: str = "") -> list[str]:
    if not why and design.fold_count < design.unordered().fold_count:
        why = "more would leave one without some class"
    why = why or f"{'the smallest class has' if design.classes.any() else 'there are'} only that many {design.unit}s"
    note = f"{counted(design.fold_count, 'fold is', 'folds are')} used, not {design.folds}: {why}."
    return [note] if design.fold_count < design.folds else []


def _about(merge: Merge, found: Dependence) -> str:
    count = merge.after.count
    if found.subjects and merge.cause == "groups":
        return f"The rows come from {counted(count, merge.after.unit)}, {found.subjects.source} (--group)."
    what = {
        "pairs": "Repeated pairs",
        "homology": f"Similar sequences in {listed(quoted(some.column) for some in found.relatives)}",
        "duplicates": "Copies of a row" if found.copies and found.copies.near.are_tight else "Very similar rows",
    }
    return f"{what[merge.cause]} are kept together, which leaves {counted(count, merge.after.unit)} (--group none)."
