"""The table, ready to audit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels, one_hot
from reportgen.dataset.predictions.stored import StoredPredictions
from reportgen.dataset.row_order import content_ranks
from reportgen.dataset.targets.target import Target
from reportgen.io.cells import as_text, label_text
from reportgen.io.table import with_columns


@dataclass(frozen=True, eq=False)
class Dataset:
    features: pd.DataFrame  # Original names and unencoded values: numbers, or text for categories.
    table: (
        pd.DataFrame
    )  # Every column but the target, in the file's order, for a model that names one that is left out.
    target: Target
    positions: Integers  # Each row's place in its file, from 1.
    group: pd.Series | None  # The column that the user named as the group.
    identifiers: pd.DataFrame
    batches: pd.DataFrame
    subgroups: pd.DataFrame
    time: pd.Series | None  # When each row was collected, as numbers or dates.
    pairs: pd.DataFrame  # The two members of each pair, as the file gives them; no columns if rows are not pairs.
    sequences: pd.DataFrame  # The sequence columns, as text. `features` holds their k-mers.
    excluded: dict[str, str]
    notes: list[str]
    subject_column: str | None = None  # The identifier whose values, and not its name, show that it names subjects.
    possible_subjects: tuple[str, ...] = ()  # Columns that may name subjects, but may as well name sites or categories.
    unlabelled: int = 0  # Rows left out for want of a target value.
    cohorts: tuple["Dataset", ...] = ()
    """The sets of --test or --split: the same features, classes and matrix columns, and positions in their files."""
    name: str = ""  # Of a cohort.
    absent: tuple[str, ...] = ()  # The training columns that a cohort's file lacks. They are empty here.
    sites: pd.Series | None = None  # In a cohort, each row's site, if it has a column for that.
    predictions: StoredPredictions | None = None  # The authors', where those are audited in place of a model.
    folds: Integers | None = None  # The authors' own fold of each row, with a line for each repeat.
    training_levels: dict[str, list[str | None]] | None = None
    """In a held-out set, the levels by which its categories are coded."""

    @cached_property
    def categorical(self) -> list[str]:
        return list(self.features.select_dtypes(exclude=["number", "bool"]).columns)

    @cached_property
    def numeric(self) -> Floats:
        numeric = self.features.drop(columns=self.categorical)
        return np.ascontiguousarray(numeric.to_numpy(dtype=float, na_value=np.nan))

    @cached_property
    def matrix(self) -> Floats:
        """The numeric columns, then an indicator for each category level, where missing is a level.

        Coding the levels once leaks nothing, because each fit drops those that its training rows lack.
        """
        indicators = []
        for (codes, found), levels in zip(self._coded, self.levels.values(), strict=True):
            places = {level: place for place, level in enumerate(levels)}
            indicators.append(one_hot(np.array([places.get(level, -1) for level in found])[codes], len(levels)))
        return np.hstack([self.numeric, *indicators]) if indicators else self.numeric

    @cached_property
    def ranks(self) -> Integers:
        """Each row's place in an order that no shuffle of the file changes."""
        roles = [self.identifiers, self.batches, self.subgroups, self.pairs, self.sequences, self.group]
        return content_ranks(self.matrix, self.target.values, pd.concat(roles, axis=1))

    @cached_property
    def _coded(self) -> list[tuple[Integers, list[str | None]]]:
        """Each categorical feature as codes of its levels."""
        columns = self.features[self.categorical].to_numpy(dtype=object).T
        coded = (pd.factorize(column) for column in columns)
        return [(codes, [*map(label_text, found), *([None] if codes.min() < 0 else [])]) for codes, found in coded]

    @cached_property
    def levels(self) -> dict[str, list[str | None]]:
        """Each categorical feature's levels, sorted, and then None if it has missing cells."""
        if self.training_levels is not None:
            return self.training_levels
        ordered = (sorted(found, key=lambda level: (level is None, level)) for _, found in self._coded)
        return dict(zip(self.categorical, ordered, strict=True))

    @cached_property
    def origins(self) -> Labels:
        """The name of the feature behind each column of the matrix."""
        levels = [len(levels) for levels in self.levels.values()]
        numeric = self.features.columns.drop(self.categorical)
        return np.append(numeric.to_numpy(dtype=object), np.repeat(np.array(self.categorical, dtype=object), levels))

    @cached_property
    def given_numbers(self) -> Integers:
        """The places of the numeric columns that the file itself holds: a sequence's k-mers are counted here."""
        made = tuple(f"{name}: " for name in self.sequences.columns)
        return np.flatnonzero([not name.startswith(made) for name in self.origins[: self.numeric.shape[1]]])

    @property
    def lacking(self) -> list[str]:
        """The features for which a cohort's file has no column."""
        made = tuple(f"{name}: " for name in self.absent if name in self.sequences)
        absent = set(self.absent)
        return [name for name in self.features.columns.tolist() if name in absent or name.startswith(made)]

    def without(self, columns: list[str], reason: str) -> "Dataset":
        if not columns:
            return self
        kept = self.features.drop(columns=columns)
        levels = self.training_levels and {name: own for name, own in self.training_levels.items() if name in kept}
        return replace(
            self,
            features=kept,
            excluded=self.excluded | dict.fromkeys(columns, reason),
            cohorts=tuple(cohort.without(columns, reason) for cohort in self.cohorts),
            training_levels=levels,
        )


def stacked(training: Dataset, held_out: Dataset) -> Dataset:
    """The training rows and then the held-out ones, as one table in the training rows' coding."""

    def both(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
        # A column may be numbers in one file and text in the other, or truth values with gaps in only one.
        parts, differing = (first, second), first.columns[first.dtypes != second.dtypes]
        is_text = {name: "O" in (first[name].dtype.kind, second[name].dtype.kind) for name in differing}
        alike = [{name: as_text(p[name]) if is_text[name] else _widened(p[name]) for name in differing} for p in parts]
        return pd.concat(map(with_columns, parts, alike), ignore_index=True)

    def series(first: pd.Series | None, second: pd.Series | None) -> pd.Series | None:
        return None if first is None or second is None else both(first.to_frame(), second.to_frame()).iloc[:, 0]

    frames: dict[str, Any] = {
        name: both(getattr(training, name), getattr(held_out, name))
        for name in ("features", "identifiers", "batches", "subgroups", "pairs", "sequences")
    }
    return replace(
        held_out,
        target=replace(training.target, values=np.append(training.target.values, held_out.target.values)),
        positions=np.append(training.positions, held_out.positions),
        group=series(training.group, held_out.group),
        time=series(training.time, held_out.time),
        predictions=training.predictions
        and held_out.predictions
        and training.predictions.followed_by(held_out.predictions, len(training.positions)),
        **frames,
    )


def _widened(column: pd.Series) -> pd.Series:
    return column.astype(float) if column.dtype.kind == "b" else column
