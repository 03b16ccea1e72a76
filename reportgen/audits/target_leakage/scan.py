"""Columns that may stand in for the outcome, told by their values or their names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design
from reportgen.io import column_names as names
from reportgen.scoring import association

LATER_WORDS = {
    *("outcome", "label", "prognosis", "prediction", "final", "after", "post", "postop", "postoperative"),
    *("death", "died", "dead", "deceased", "alive", "mortality", "survival", "survived", "censor", "censored"),
    *("follow", "followup", "futime", "relapse", "recurrence", "remission", "discharge", "readmitted", "stay"),
}
SPAN_WORDS = {"time", "duration", "days", "weeks", "months", "event", "os", "dfs", "pfs", "rfs", "dss", "los", "vital"}
SPAN_FILLERS = {"to", "in", "of", "status", "years", "last"}
INNOCENT_PAIRS = ({"post", "code"}, {"post", "menopausal"})
EARLIER_WORDS = {"baseline", "pre", "prior", "prev", "previous", "past", "history", "family", "lag", "initial"}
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
UNITS_PER_CELL = 10  # Judgement: with fewer, any set of columns would seem to give it.


@dataclass(frozen=True)
class Suspect:
    columns: list[str]
    sign: str  # What gives it away, to follow the columns' names in a sentence.
    is_copy: bool = False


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

    @cached_property
    def labels(self) -> Labels:
        return self.dataset.target.values[self.design.rows]

    @cached_property
    def outcome(self) -> Floats:
        return self.dataset.target.for_scans(self.design.rows)

    @cached_property
    def columns(self) -> list[ScannedColumn]:
        """The strongest columns, strongest first."""
        dataset, rows = self.dataset, self.design.rows
        matrix = dataset.matrix[rows]
        values = association.centred(matrix)
        linear = association.explained_linearly(values, self.outcome)
        places = np.argsort(-linear, kind="stable")
        best = places[~pd.Index(dataset.origins[places]).duplicated()][:SCREENED]
        columns = []
        for place, name in zip(best, dataset.origins[best], strict=True):
            is_number = place < dataset.numeric.shape[1]
            cells = matrix[:, place] if is_number else matrix[:, dataset.origins == name].argmax(axis=1)
            distinct, codes = np.unique(cells, return_inverse=True)
            has_levels = not is_number or len(distinct) <= min(max(FEW_LEVELS, len(rows) // 20), len(rows) // 4)
            if not has_levels:
                below = np.cumsum(np.bincount(codes)) - np.bincount(codes)
                codes = (below * min(BINS, len(rows) // 10 + 1) // len(rows))[codes]
            strength = float(max(linear[place] * is_number, association.explained_by_levels(codes, self.outcome)))
            columns.append(ScannedColumn(name, values[:, place] if is_number else None, codes, has_levels, strength))
        return sorted(columns, key=lambda column: (-round(column.strength, 9), column.name))[:EXAMINED]

    def suspects(self) -> list[Suspect]:
        """Copies first. Each column is named once, for the plainest of its signs."""
        coded, measured, marking, scaled, named = (
            [suspect for suspect in map(sign, self.columns) if suspect]
            for sign in (self._by_levels, self._by_values, self._by_marking, self._by_scale, self._by_name)
        )
        found = coded + [suspect for alike in (measured, marking) if len(alike) <= MOST_ALIKE for suspect in alike]
        if not any(suspect.is_copy for suspect in found):
            found = [*self._together(), *found]
        suspects: list[Suspect] = []
        for suspect in sorted(found + scaled + named, key=lambda suspect: not suspect.is_copy):
            if not any(suspect.columns[0] in earlier.columns for earlier in suspects):
                suspects.append(suspect)
        return suspects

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
        errors = self.dataset.features[column.name].to_numpy(dtype=float, na_value=np.nan)[rows] - outcome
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
        sign = sign_in_name(column.name, self.dataset.target.name) if column.strength >= FAINT else None
        return Suspect([column.name], sign) if sign else None

    def _units_per_level(self, codes: Integers) -> Integers:
        return association.units_per_level(codes, self.design.members)


def sign_in_name(name: str, target_name: str) -> str | None:
    """What is suspect about the name, to follow it in a sentence."""
    if is_earlier(name):
        return None
    words, target = set(names.words(name)), set(names.words(target_name))
    is_span = bool(words & SPAN_WORDS) and words <= SPAN_WORDS | SPAN_FILLERS
    if is_span or (words & LATER_WORDS and not any(pair <= words for pair in INNOCENT_PAIRS)):
        return "is named like something known only after the outcome"
    is_telling = any(len(word) > 2 for word in target - {"class", "status", "type", "group", "target"})
    if (names.names_outcome(name) and words != {"y"}) or (is_telling and target <= words):
        return "is named like the outcome"
    return None


def is_earlier(name: str) -> bool:
    return not EARLIER_WORDS.isdisjoint(names.words(name))
