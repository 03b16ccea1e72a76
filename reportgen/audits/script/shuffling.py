"""The authors' files with the outcome shuffled, as the design allows."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from reportgen.arrays import Integers, Labels
from reportgen.audits.script.errors import UntestableError
from reportgen.dataset.targets.reading import FEW_CLASSES
from reportgen.dependence.links import first_alike, joined, links_within
from reportgen.designs.design import Design
from reportgen.designs.permutation import UnitRows
from reportgen.engine.holdout import overlap_of
from reportgen.engine.study import Study
from reportgen.io.rewriting import Rewriter, rewriter_of
from reportgen.io.source import Source, cohort_roles
from reportgen.io.table import RawTable

Cause: TypeAlias = Literal["fitting", "units", "order"]


def shuffled(design: Design, number: int) -> Integers:
    """The row whose label each row takes. Each unit takes another's labels, from anywhere in the table.

    The script makes its own folds, so the shuffle cannot keep within ours. A subject's rows stay as alike in their
    labels as they were, which rewards a script that splits subjects and no other. Rows in order turn as a ring.
    """
    random, splitter = design.random("script", number), design.splitter
    times = splitter.times(design)
    rows = UnitRows(design.members, times)
    in_order = np.argsort(times[rows.order[rows.starts]], kind="stable")
    donors = np.empty_like(in_order)
    donors[in_order] = splitter.permute_within(np.zeros_like(in_order), in_order, random)
    return rows.exchanged(donors, splitter.permute_within(design.members, rows.order, random))


@dataclass(frozen=True, eq=False)
class OutcomeFile:
    path: Path
    rewriter: Rewriter
    times: Rewriter | None  # Of the follow-up times, which move with their events.
    rows: dict[int, int]  # For each of the file's rows that is audited, which of the audited rows it describes.

    def holding(self, values: list[Any], times: list[Any]) -> bytes:
        content = self.rewriter.with_values({place: values[row] for place, row in self.rows.items()})
        if self.times is None:
            return content
        return self.times.within(content).with_values({place: times[row] for place, row in self.rows.items()})


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Its rows are those of the training table and then of each cohort, which are all shuffled together."""

    study: Study
    source: Source

    @cached_property
    def _tables(self) -> dict[str, RawTable]:
        """By role, and joined to the metadata."""
        cohorts = self.source.cohorts
        return {"data": self.source.data} | dict(zip(cohort_roles(len(cohorts)), cohorts.values(), strict=True))

    @cached_property
    def _parts(self) -> pd.DataFrame:
        """Each row's file, its place there and in the metadata, and its outcome as coded."""
        dataset = self.study.dataset
        tables = self._tables
        roles = ["data", *(list(tables)[1:] or ["data"] * len(dataset.cohorts))]
        parts = []
        for role, part in zip(roles, (dataset, *dataset.cohorts), strict=True):
            table, places = tables[role], part.positions.tolist()
            described = 0 if table.metadata_rows is None else table.metadata_rows.loc[places].to_numpy()
            columns = {"role": role, "place": places, "described": described, "label": part.target.values}
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    def _as_read(self, name: str) -> Labels:
        """From the file that holds it: the join may have read the column afresh."""
        rows = self._parts
        values = np.empty(len(rows), dtype=object)
        for role, own in rows.groupby("role"):
            holder, column = (str(role), "place") if self._holds(str(role)) else ("metadata", "described")
            values[own.index] = self.source.files[holder].frame[name].loc[own[column]].tolist()
        return values

    def _holds(self, role: str) -> bool:
        return role in self.source.files and self.study.target.name in self.source.files[role].frame

    @cached_property
    def files(self) -> list[OutcomeFile]:
        parts, source, files = self._parts, self.source, []
        for role in filter(self._holds, [*parts["role"].unique(), "metadata"]):
            table = source.files[role]
            if role == "metadata":
                first = parts.drop_duplicates("described")
                rows = dict(zip(first["described"], first.index, strict=True))
                # The join reads a repeated row once, and the script may read either.
                read = 1 + first_alike(pd.util.hash_pandas_object(table.frame, index=False).to_numpy())
                rows = {place: rows[own] for place, own in enumerate(read, start=1) if own in rows}
            else:
                own = parts[parts["role"] == role]
                rows = dict(zip(own["place"], own.index, strict=True))
            is_transposed = self.study.settings.transpose and role != "metadata"
            rewriter = rewriter_of(source.paths[role], table, self.study.target.name, is_transposed)
            if (duration := self.study.settings.duration) and duration not in table.frame:
                raise UntestableError("The event and its follow-up time are in different files. Keep them in one.")
            times = rewriter_of(source.paths[role], table, duration, is_transposed) if duration else None
            files.append(OutcomeFile(source.paths[role], rewriter, times, rows))
        if len({file.path.resolve() for file in files}) < len(files):
            raise UntestableError("Two sheets of one workbook hold the outcome. Keep it in one.")
        return files

    @property
    def labels(self) -> Labels:
        return self._parts["label"].to_numpy()

    @cached_property
    def _sharing(self) -> Integers:
        """The first row that has its label from the same line of the metadata, which is mostly the row itself."""
        parts = self._parts
        if not self._holds("metadata"):
            return np.arange(len(parts))
        return first_alike(parts["described"].to_numpy())

    @property
    def unshuffled_share(self) -> float:
        """Of the labelled rows with features, those that keep their labels for want of a match in the metadata."""
        name, files, roles = self.study.target.name, self.source.files, filter(self._holds, self._tables)
        kept = sum(files[role].frame[name].count() - self._tables[role].frame[name].count() for role in roles)
        return float(kept / (kept + len(self.labels)))

    @cached_property
    def design(self) -> Design:
        """Units that span the training table and a cohort are one, so a script that tests on them is caught."""
        study, count = self.study, len(self.labels)
        design = replace(study.design, rows=np.arange(count))
        if not study.dataset.cohorts:
            return design
        training, links, start = (
            len(study.design.units),
            [links_within(first_alike(study.design.units))],
            len(study.design.units),
        )
        for cohort in study.dataset.cohorts:
            rows = np.r_[:training, start : start + len(cohort.positions)]
            links.append(rows[links_within(first_alike(overlap_of(study, cohort).units))])
            start += len(cohort.positions)
        units = joined(np.arange(count), np.hstack(links))
        unit = "group" if design.unit == "row" and len(np.unique(units)) < count else design.unit
        return replace(design.regrouped(unit, units), classes=np.zeros(count, dtype=np.intp), ranks=None)

    @cached_property
    def nulls(self) -> list[tuple[Cause | None, Design]]:
        """Ways to shuffle, from the plainest to the design's own, each with the leak that it is the first to reward."""
        design, count = self.design, len(self.labels)
        nulls: list[tuple[Cause | None, Design]] = []
        if (self._sharing == np.arange(count)).all():
            nulls.append(("fitting", design.regrouped("row", np.arange(count))))
        if design.unit_count < count or not nulls:
            # With cohorts, stretches of rows in order are the units.
            is_stretch = bool(self.study.dataset.cohorts) and self.study.design.kind == "blocked"
            nulls.append((None if not nulls else "order" if is_stretch else "units", design.unordered()))
        return nulls + [("order", design)] * design.splitter.is_ordered

    def order(self, design: Design, number: int) -> Integers:
        return shuffled(design, number)[self._sharing]

    @property
    def reversal(self) -> Integers:
        """An order that keeps what the features say of the labels, but turns it round: cases become controls."""
        ranked = self.study.target.as_columns(self.labels)[:, 0] if self.study.settings.duration else self.labels
        _, firsts, codes = np.unique(ranked, return_index=True, return_inverse=True)
        # Mirrored, the middle one of a few classes would stay as it is.
        return np.asarray((firsts[::-1] if len(firsts) > FEW_CLASSES else np.roll(firsts, 1))[codes])

    @property
    def two_classes(self) -> Integers:
        """An order that deals the units of every other class to the two commonest."""
        _, firsts, counts = np.unique(self.labels, return_index=True, return_counts=True)
        pair = firsts[np.argsort(-counts, kind="stable")[:2]]
        is_kept = np.isin(self.labels, self.labels[pair])
        return np.where(is_kept, np.arange(len(is_kept)), pair[self.design.members % 2])

    def contents(self, order: Integers | None) -> dict[Path, bytes | None]:
        """Each file that holds the outcome, after each row has taken the label of the row that `order` gives it.

        Without an order, every label is taken out.
        """
        if order is None:
            return {
                file.path: file.rewriter.with_values(dict.fromkeys(file.rewriter.values.index)) for file in self.files
            }
        values, times = self._outcomes
        return self._holding(values[order].tolist(), [] if times is None else times[order].tolist())

    @cached_property
    def _outcomes(self) -> tuple[Labels, Labels | None]:
        duration = self.study.settings.duration
        return self._as_read(self.study.target.name), self._as_read(duration) if duration else None

    def doubled(self) -> dict[Path, bytes | None]:
        """The same with each row's own quantity, times two."""
        return self._holding([2 * value for value in self.labels.tolist()], [])

    def _holding(self, values: list[Any], times: list[Any]) -> dict[Path, bytes | None]:
        return {file.path: file.holding(values, times) for file in self.files}
