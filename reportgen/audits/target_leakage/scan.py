"""Columns that may stand in for the outcome, told by their values or their names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from numpy.linalg import norm

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.target_leakage.suspect_names import is_earlier, is_hint, is_plainly_known, sign_in_name
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design
from reportgen.io.column_names import names_follow_up
from reportgen.results import quoted
from reportgen.scoring import association

SCREENED = 100  # Budget: columns that get a look at their levels.
EXAMINED = 20  # Budget: the strongest of those, which are searched for signs.
FEW_LEVELS = 20  # Judgement: a column with more values is a measurement.
BINS = 8  # Judgement: into which a measurement is cut.
MARGIN = 2.5  # Simulation: standard errors by which a column must clear a limit.
COPY_UNITS = 30  # Simulation: with fewer units, a copy only warns.
COPY_AGREEMENT = 0.99  # Simulation: the balanced accuracy with which a copy's levels give the class.
SMALL_ERROR = 0.6  # Simulation: of a noisy copy, in steps between classes or in SDs of a quantity.
ERROR_UNITS = 100  # Simulation: with fewer units, that error must be smaller in proportion.
FAINT = 0.02  # Judgement: a column that explains less of the outcome is not suspected for its name.
PLAIN = 0.45  # Simulation: nor, below this, for its scale.
MOST_ALIKE = 5  # Simulation: more measurements that each follow the outcome are a strong effect, not a slip.
LARGEST_SET = 5  # Budget: columns that may give the outcome together.
MOST_LEADING = 3  # Judgement: more columns that each go closely with the outcome are a strong effect.
LEAD = 0.7  # Judgement: the next column explains less than this share of what the leading ones do.
TWIN = 0.95  # Judgement: the correlation from which one column stands in for another.
UNITS_PER_CASE = 4  # Judgement: more units than this to each of the rarest class add little evidence.
UNITS_PER_CELL = 5  # Judgement: with fewer, any set of columns would seem to give it.


@dataclass(frozen=True)
class Suspect:
    columns: list[str]
    sign: str  # What gives it away, to follow the columns' names in a sentence.
    is_copy: bool = False
    is_follow_up: bool = False
    is_only_strong: bool = False  # An honest predictor could look just the same, so it is only asked about.
    is_only_named: bool = False  # Its name hints at the outcome or a time, as an honest column's may.


@dataclass(frozen=True, eq=False)
class ScannedColumn:
    name: str
    values: Floats | None  # Centred; None for a category.
    codes: Integers  # Its levels, or bins of a measurement.
    has_levels: bool
    strength: float  # About the share of the outcome that it explains.


@dataclass(frozen=True)
class Scan(ABC):
    """A look at every column on the design's rows."""

    dataset: Dataset
    design: Design
    ignored: tuple[str, ...] = ()  # The suspects of earlier rounds.

    @cached_property
    def labels(self) -> Labels:
        return self.dataset.target.values[self.design.rows]

    @cached_property
    def outcome(self) -> Floats:
        return self.dataset.target.for_scans(self.design.rows)

    @cached_property
    def columns(self) -> list[ScannedColumn]:
        return self.screened[:EXAMINED]

    @cached_property
    def screened(self) -> list[ScannedColumn]:
        """The strongest columns, strongest first."""
        dataset, rows = self.dataset, self.design.rows
        matrix = dataset.matrix[rows]
        values = association.centred(matrix)
        linear = association.explained_linearly(values, self.outcome)
        places = np.argsort(-linear, kind="stable")
        origins = pd.Index(dataset.origins[places])
        best = places[~origins.duplicated() & ~origins.isin(self.ignored)][:SCREENED]
        columns = []
        for place, name in zip(best, dataset.origins[best], strict=True):
            is_number = place < dataset.numeric.shape[1]
            cells = matrix[:, place] if is_number else matrix[:, dataset.origins == name].argmax(axis=1)
            distinct, codes = np.unique(cells, return_inverse=True)
            has_levels = not is_number or len(distinct) <= min(max(FEW_LEVELS, len(rows) // 20), len(rows) // 4)
            if not has_levels:
                below = np.cumsum(np.bincount(codes)) - np.bincount(codes)
                codes = (below * min(BINS, len(rows) // 10 + 1) // len(rows))[codes]
            is_one_column = is_number or len(distinct) == 2
            strength = float(max(linear[place] * is_one_column, association.explained_by_levels(codes, self.outcome)))
            columns.append(ScannedColumn(name, values[:, place] if is_number else None, codes, has_levels, strength))
        return sorted(columns, key=lambda column: (-round(column.strength, 9), column.name))

    def suspects(self) -> list[Suspect]:
        """Each column is named once, for the plainest of its signs."""
        coded, measured, marking, scaled, named = (
            [suspect for suspect in map(sign, self.columns) if suspect]
            for sign in (self._by_levels, self._by_values, self._by_marking, self._by_scale, self._by_name)
        )
        found = coded + [suspect for alike in (measured, marking) if len(alike) <= MOST_ALIKE for suspect in alike]
        if not any(suspect.is_copy for suspect in found):
            found = [*self._together(), *found]
        suspects: list[Suspect] = []
        for suspect in [*sorted(found + scaled + named, key=lambda suspect: not suspect.is_copy), *self._questions()]:
            if not all(any(name in earlier.columns for earlier in suspects) for name in suspect.columns):
                suspects.append(suspect)
        places = {column.name: place for place, column in enumerate(self.screened)}
        return sorted(
            suspects, key=lambda suspect: (not suspect.is_copy, min(map(places.__getitem__, suspect.columns)))
        )

    def twins_of(self, suspects: list[Suspect]) -> list[Suspect]:
        """Measurements that nearly repeat a suspect one, and so would cover for it."""
        measured = {column.name: column.values for column in self.columns if column.values is not None}
        named = [name for suspect in suspects for name in suspect.columns]
        plain = [suspect.columns[0] for suspect in suspects if not suspect.is_only_strong and len(suspect.columns) == 1]
        twins = {
            other: name
            for name, other in product(plain, measured)
            if name in measured and other not in named and not is_earlier(other)
            if abs(measured[name] @ measured[other]) > TWIN * norm(measured[name]) * norm(measured[other])
        }
        return [Suspect([other], f"nearly repeats {quoted(name)}") for other, name in twins.items()]

    def firm(self, suspects: list[Suspect]) -> list[Suspect]:
        """Without those that an honest column could resemble, and that are too weak to cover for the strongest."""
        strengths = {column.name: column.strength for column in self.screened}
        own = [max(strengths.get(name, 0.0) for name in suspect.columns) for suspect in suspects]
        return [
            suspect
            for suspect, strength in zip(suspects, own, strict=True)
            if suspect is suspects[0]
            or strength >= LEAD * max(own)
            or not (suspect.is_only_strong or suspect.is_only_named)
        ]

    def _questions(self) -> Iterator[Suspect]:
        """The few columns, if any, that go with the outcome closely and far more than the next one does."""
        strengths = [column.strength for column in self.columns]
        for count in range(1, min(MOST_LEADING + 1, len(strengths))):
            last = self.columns[count - 1]
            beyond_chance = max(0, last.strength - self._by_chance(last))
            if self._is_strong(beyond_chance) and strengths[count] < LEAD * last.strength:
                sign = "goes with the outcome far more closely than the other features do"
                leading = (column.name for column in self.columns[:count] if not is_plainly_known(column.name))
                yield from (Suspect([name], sign, is_only_strong=True) for name in leading)
                return

    def _by_chance(self, column: ScannedColumn) -> float:
        """About the most that the best of this many unrelated columns would explain."""
        units = min(self.design.unit_count, UNITS_PER_CASE * self.design.units_per_class.min())
        levels = column.codes.max() if column.has_levels else 1
        return float((levels + 2 * np.log(self.dataset.features.shape[1])) / units)

    def _cells(self, column: ScannedColumn) -> Floats:
        """A numeric column as the table has it."""
        return self.dataset.features[column.name].to_numpy(dtype=float, na_value=np.nan)[self.design.rows]

    def _logarithms(self) -> dict[str, Floats]:
        """Of the measurements that are always positive, centred. A ratio or a product is then a sum."""
        cells = {column.name: self._cells(column) for column in self.columns if not column.has_levels}
        return {name: association.centred(np.log(own)) for name, own in cells.items() if np.nanmin(own) > 0}

    @abstractmethod
    def _is_strong(self, strength: float) -> bool: ...

    @abstractmethod
    def _by_levels(self, column: ScannedColumn) -> Suspect | None: ...

    @abstractmethod
    def _by_closeness(self, column: ScannedColumn, values: Floats) -> Suspect | None: ...

    @abstractmethod
    def _together(self) -> Iterator[Suspect]:
        """A few columns that give the outcome between them."""

    @abstractmethod
    def _error_size(self, errors: Floats, outcome: Floats) -> float:
        """Infinite where a noisy copy could not be told from an honest effect."""

    def _by_values(self, column: ScannedColumn) -> Suspect | None:
        if column.values is None or column.strength < 0.5 * self.columns[0].strength or is_earlier(column.name):
            return None
        return self._by_closeness(column, column.values)

    def _by_marking(self, column: ScannedColumn) -> Suspect | None:
        return None

    def _by_scale(self, column: ScannedColumn) -> Suspect | None:
        """The outcome plus an error: on its scale and centred on it, which a mere predictor has no reason to be."""
        if column.has_levels or column.strength < PLAIN or is_earlier(column.name):
            return None
        rows = self.design.rows
        outcome = self.dataset.target.values[rows].astype(float)
        errors = self._cells(column) - outcome
        outcome, errors = outcome[~np.isnan(errors)], errors[~np.isnan(errors)]
        if not outcome.std() or not errors.std():
            return None
        size, margin = self._error_size(errors, outcome), MARGIN / np.sqrt(len(errors))
        correlation, excess = (np.corrcoef(errors, outcome + errors * share)[0, 1] for share in (0, 0.5))
        # A cause on the same scale varies less than the outcome, a second measurement as much, and a noisy copy more.
        if size <= SMALL_ERROR * min(1, self.design.unit_count / ERROR_UNITS):
            varies_more = excess > 0
        else:
            varies_more = excess > MARGIN / np.sqrt(self.design.unit_count) and size < np.inf
        is_plus_error = varies_more and abs(correlation) < margin and abs(errors.mean() / errors.std()) < 1.2 * margin
        sign = "looks like the outcome plus a random error: a noisy copy, or a rougher measurement of the same thing"
        return Suspect([column.name], sign) if is_plus_error else None

    def _by_name(self, column: ScannedColumn) -> Suspect | None:
        target = self.dataset.target.name
        sign = sign_in_name(column.name, target) if column.strength >= FAINT else None
        return (
            Suspect(
                [column.name],
                sign,
                is_only_named=is_hint(column.name, target),
                is_follow_up=names_follow_up(column.name),
            )
            if sign
            else None
        )

    def _units_per_level(self, codes: Integers) -> Integers:
        return association.units_per_level(codes, self.design.members)
