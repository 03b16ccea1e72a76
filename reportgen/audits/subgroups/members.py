"""The subgroups of the table and of each held-out cohort, each with the rest of its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.levels import FEWEST_UNITS_NAMED, Levels, is_private
from reportgen.engine.holdout import holdouts_of
from reportgen.engine.scored import Scored
from reportgen.engine.study import Study
from reportgen.results.phrases import measurement
from reportgen.scoring import Predictions

MOST_LEVELS = 30  # Budget.
BANDS = 3  # Judgement: a measurement is cut into thirds.
FEW_NUMBERS = 10  # Judgement: a numeric column with more values is a measurement.
FEWEST_OF_A_CLASS = 2  # Judgement: the least that gives an interval.
MOST_PREDICTIONS = 200_000  # Budget.


@dataclass(frozen=True, eq=False)
class Subgroup:
    cohort: str  # Empty for the table itself.
    column: str
    level: str
    own: Scored
    rest: Scored | None  # All other rows of its cohort.

    @property
    def name(self) -> str:
        return f"{self.column}: {self.level}"

    @property
    def label(self) -> str:
        return f"{self.cohort}, {self.name}" if self.cohort else self.name


def subgroups_of(study: Study) -> tuple[list[Subgroup], int]:
    """And how many levels are too small to be scored."""
    repeats = study.predictions.repeats[: max(1, MOST_PREDICTIONS // len(study.predictions.rows))]
    sets: list[tuple[Dataset, Scored]] = [(study.dataset, Scored(study.target, Predictions(repeats), study.design))]
    sets += [(holdout.dataset, holdout) for holdout in holdouts_of(study)]
    found, levels_seen = list[Subgroup](), 0
    for dataset, whole in sets:
        for name in dataset.subgroups.columns.difference(list(dataset.absent), sort=False):
            column, training = dataset.subgroups[name], study.dataset.subgroups[name]
            banded, is_site = _banded(column, training), name in dataset.batches
            # The thirds of a date name no day, but those of a record number are record numbers.
            is_safe = not is_private(study.dataset, name) or (banded is not column and column.dtype.kind == "M")
            is_named = is_safe and not is_site
            levels = Levels.of(banded if is_named else column, whole.design.units)
            if not is_named:
                levels = _lettered(levels, Levels.of(training, study.design.units), "site" if is_site else "level")
            found += _in_column(dataset.name, whole, levels)
            levels_seen += len(levels.names)
    return found, levels_seen - len(found)


def _lettered(levels: Levels, training: Levels, kind: str) -> Levels:
    """Private levels go by their letters among the training rows, and any new ones by number."""
    known = {training.names[code]: f"{kind} {letter}" for code, letter in training.letters.items()}
    new = (f"new {kind} {number}" for number in count(1))
    return replace(levels, names=[known.get(name) or next(new) for name in levels.names])


def _banded(column: pd.Series, training: pd.Series) -> pd.Series:
    """A measurement such as age, cut where the training rows' thirds part; or a date, as its own thirds."""
    if training.dtype.kind not in "iufM" or training.nunique() <= FEW_NUMBERS:
        return column
    if training.dtype.kind == "M":
        return pd.cut(column.rank(pct=True), BANDS, labels=["earliest", "middle", "latest"])
    values = training.astype(float)
    # Rounded, so that a cut is a figure for the whole table and not one row's value.
    digits = 1 - int(np.floor(np.log10(values.std())))
    cuts = np.unique(values.quantile(np.arange(1, BANDS) / BANDS).round(digits))
    texts = [measurement(cut, 0 if cut.is_integer() else digits) for cut in cuts]
    names = [f"up to {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"over {texts[-1]}"]
    return pd.cut(pd.to_numeric(column, errors="coerce").astype(float), [-np.inf, *cuts, np.inf], labels=names)


def _in_column(cohort: str, whole: Scored, levels: Levels) -> Iterator[Subgroup]:
    tested = whole.predictions.rows
    for code in sorted(levels.largest(MOST_LEVELS), key=lambda code: _place(levels.names[code])):
        is_in = levels.codes[tested] == code
        if own := _among(whole, tested[is_in]):
            yield Subgroup(cohort, levels.column, levels.names[code], own, _among(whole, tested[~is_in]))


def _place(name: str) -> tuple[bool, bool, bool, str]:
    """Bands from the lowest, other levels by name, and the missing ones last."""
    return name.startswith("("), name.startswith("over "), not name.startswith("up to "), name


def _among(whole: Scored, rows: Integers) -> Scored | None:
    if len(rows) < FEWEST_UNITS_NAMED:
        return None
    design = whole.design.among(rows)
    has_each_class = len(design.units_per_class) >= len(whole.target.classes)
    if design.unit_count < FEWEST_UNITS_NAMED or design.units_per_class.min() < FEWEST_OF_A_CLASS or not has_each_class:
        return None
    return whole.among(rows)
