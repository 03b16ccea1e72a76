"""Columns that may stand in for the outcome, told by their values or their names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import comb

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri, xlogy
from scipy.stats import rankdata

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.target_leakage.suspect_names import is_earlier, sign_in_name
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design
from reportgen.results.phrases import percent
from reportgen.scoring import association

SCREENED, EXAMINED = 100, 20
"""Columns that get a look at their levels, and the strongest of those, which are searched for signs."""
FEW_LEVELS, BINS = 20, 8
CHANCE = 0.001
"""The most that the chance of a sign may be, over all the columns or sets that could have shown it."""
MARGIN = 2.5
"""Standard errors by which a column must clear a limit."""
COPY_UNITS, COPY_AGREEMENT, COPY_DISTANCE, COPY_CORRELATION = 30, 0.99, 8.0, 0.99
SCORE_UNITS = 200
MIRROR_AGREEMENT, CLOSE_AGREEMENT, CLOSE_DISTANCE, CLOSE_CORRELATION = 0.8, 0.95, 3.4, 0.96
SMALL_ERROR, ERROR_UNITS = 0.6, 100
"""Of a noisy copy, in steps between classes or in standard deviations of the target. Less with fewer units."""
LARGEST_ERROR_IN_CLASSES = 0.8
"""Beyond this a mere effect of one standard deviation for each class would look the same."""
FAINT, PLAIN = 0.02, 0.45
"""A column that explains less of the outcome is not suspected for its name, or for its scale."""
MARKED_UNITS, UNMARKED_UNITS = 15, 50
MOST_ALIKE = 5
"""More measurements than this that each follow the outcome are the mark of a strong effect, not of a slip."""
LARGEST_SET, UNITS_PER_CELL, FORMULA_RESIDUAL = 5, 10, 1e-4


@dataclass(frozen=True)
class Suspect:
    columns: list[str]
    sign: str
    """What gives it away, to follow the columns' names in a sentence."""
    is_copy: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Floats | None
    """Centred; None for a category."""
    codes: Integers
    """Its levels, or bins of a measurement."""
    has_levels: bool
    strength: float
    """About the share of the outcome that it explains."""


@dataclass(frozen=True)
class Scan:
    """A look at every column on the design's rows."""

    dataset: Dataset
    design: Design

    @cached_property
    def labels(self) -> Labels:
        labels = self.dataset.target.values[self.design.rows]
        return np.unique(labels, return_inverse=True)[1] if self.has_classes else labels

    @property
    def has_classes(self) -> bool:
        return bool(self.dataset.target.classes)

    @cached_property
    def outcome(self) -> Floats:
        return association.outcome_columns(self.labels, self.has_classes)

    @cached_property
    def columns(self) -> list[Column]:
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
            strength = max(linear[place] * is_number, association.explained_by_levels(codes, self.outcome))
            columns.append(Column(name, values[:, place] if is_number else None, codes, has_levels, float(strength)))
        return sorted(columns, key=lambda column: (-round(column.strength, 9), column.name))[:EXAMINED]

    def suspects(self) -> list[Suspect]:
        """Copies first. Each column is named once, for the plainest of its signs."""
        coded, measured, marking, scaled, named = (
            [suspect for suspect in map(sign, self.columns) if suspect]
            for sign in (self._by_levels, self._by_values, self._by_marking, self._by_scale, self._by_name)
        )
        found = coded + [suspect for alike in (measured, marking) if len(alike) <= MOST_ALIKE for suspect in alike]
        if not any(suspect.is_copy for suspect in found):
            found = [*(self._combination() if self.has_classes else self._formula()), *found]
        suspects: list[Suspect] = []
        for suspect in sorted(found + scaled + named, key=lambda suspect: not suspect.is_copy):
            if not any(suspect.columns[0] in earlier.columns for earlier in suspects):
                suspects.append(suspect)
        return suspects

    def _by_levels(self, column: Column) -> Suspect | None:
        if not column.has_levels:
            return None
        units = self.design.unit_count
        if not self.has_classes:
            runs = 1 + np.count_nonzero(np.diff(column.codes[np.lexsort((-column.codes, self.labels))]))
            is_banded = runs == column.codes.max() + 1 and column.strength > 0.5 and self._are_repeated(column.codes)
            is_banded &= units >= COPY_UNITS
            return Suspect([column.name], "is the target cut into bands", is_copy=True) if is_banded else None
        agreement = self._agreement(column.codes, tries=self.dataset.features.shape[1])
        cases = self.design.cases_per_class[self.design.cases_per_class > 0]
        is_mirror = agreement > MIRROR_AGREEMENT and self.dataset.features[column.name].nunique() <= len(cases)
        # A strong score on a coarse scale can part the classes by luck, which a label in other words needs none of.
        is_score = column.values is not None and not is_mirror
        if (agreement == 1 and units >= SCORE_UNITS) if is_score else agreement >= COPY_AGREEMENT:
            rows = "every row" if agreement == 1 else "nearly every row"
            return Suspect([column.name], f"has values that give away the class of {rows}", is_copy=True)
        floor = MIRROR_AGREEMENT if is_mirror else CLOSE_AGREEMENT
        # Less than the usual margin, as few honest columns come near the floor.
        if agreement >= floor + 2 * np.sqrt(floor * (1 - floor) * np.sum(1 / cases)) / len(cases):
            return Suspect([column.name], f"has values that match the class {percent(agreement)} of the time")
        return None

    def _by_values(self, column: Column) -> Suspect | None:
        if column.values is None or column.strength < 0.5 * self.columns[0].strength or is_earlier(column.name):
            return None
        if self.has_classes:
            return None if column.codes.max() < 2 and column.has_levels else self._separation(column, column.values)
        if column.has_levels:
            # A few set doses may well decide a response; a banded copy of it is found by its levels.
            return None
        units = self.design.unit_count
        ranks = association.centred(rankdata(column.values)[:, None])
        correlation = float(np.sqrt(association.explained_linearly(ranks, self.outcome)[0]))
        if correlation >= (COPY_CORRELATION if units >= COPY_UNITS else 1 - 1e-9):
            return Suspect([column.name], "rises or falls with the target almost exactly", is_copy=True)
        if correlation >= np.tanh(np.arctanh(CLOSE_CORRELATION) + MARGIN / np.sqrt(units - 3)):
            return Suspect([column.name], f"follows the target closely (rank correlation {correlation:.2f})")
        return None

    def _separation(self, column: Column, values: Floats) -> Suspect | None:
        """Judged by the two neighbouring classes that lie closest, in standard deviations."""
        cases = self.design.cases_per_class[self.design.cases_per_class > 0]
        classes = sorted(((values[self.labels == code], n) for code, n in enumerate(cases)), key=lambda c: c[0].mean())
        is_copy = self.design.unit_count >= COPY_UNITS and cases.min() >= 5
        is_close = True
        for (lower, few), (upper, others) in pairwise(classes):
            is_copy &= upper.mean() - lower.mean() > COPY_DISTANCE * max(lower.std(), upper.std())
            ordered = np.sort(lower)
            beaten = np.mean([np.searchsorted(ordered, upper, side) for side in ("left", "right")]) / len(lower)
            distance = np.sqrt(2) * ndtri(np.clip(beaten, 0.5, 1 - 0.5 / (few * others)))
            error = np.sqrt(1 / few + 1 / others + distance**2 / (2 * (few + others)))
            is_close &= distance - MARGIN * error >= CLOSE_DISTANCE
        if is_copy:
            return Suspect([column.name], "has one narrow range of values for each class", is_copy=True)
        return Suspect([column.name], "separates the classes almost perfectly by itself") if is_close else None

    def _by_marking(self, column: Column) -> Suspect | None:
        """A flag that is only ever raised in one class, such as a treatment that only cases are given."""
        if not self.has_classes or not column.has_levels or self.dataset.features[column.name].nunique() > 2:
            return None
        table, cases = association.cross_table(column.codes, self.labels), self._units_per_level(self.labels)
        for counts, units in zip(table, self._units_per_level(column.codes), strict=True):
            others = self.design.unit_count - cases[counts.argmax()]
            chance = np.mean(self.labels == counts.argmax()) ** units
            is_sure = units >= MARKED_UNITS and others >= UNMARKED_UNITS
            if counts.max() == counts.sum() and is_sure and chance * self.dataset.features.shape[1] < CHANCE:
                return Suspect([column.name], "has a value that occurs often in one class and never in another")
        return None

    def _by_scale(self, column: Column) -> Suspect | None:
        """The outcome plus an error: on its scale and centred on it, which a mere predictor has no reason to be."""
        if column.has_levels or column.strength < PLAIN or is_earlier(column.name):
            return None
        rows = self.design.rows
        outcome = self.dataset.target.values[rows].astype(float)
        errors = self.dataset.features[column.name].to_numpy(dtype=float, na_value=np.nan)[rows] - outcome
        outcome, errors = outcome[~np.isnan(errors)], errors[~np.isnan(errors)]
        if not outcome.std() or not errors.std():
            return None
        size, margin = errors.std() / (1 if self.has_classes else outcome.std()), MARGIN / np.sqrt(len(errors))
        tie, excess = (np.corrcoef(errors, outcome + errors * share)[0, 1] for share in (0, 0.5))
        # A cause on the same scale varies less than the outcome, a second measurement as much, and a noisy copy more.
        if size <= SMALL_ERROR * min(1, self.design.unit_count / ERROR_UNITS):
            varies_more = excess > 0
        else:
            is_too_large = self.has_classes and size > LARGEST_ERROR_IN_CLASSES
            varies_more = excess > MARGIN / np.sqrt(self.design.unit_count) and not is_too_large
        is_plus_error = varies_more and abs(tie) < margin and abs(errors.mean() / errors.std()) < 1.2 * margin
        sign = "looks like the outcome plus a random error: a noisy copy, or a rougher measurement of the same thing"
        return Suspect([column.name], sign) if is_plus_error else None

    def _by_name(self, column: Column) -> Suspect | None:
        sign = sign_in_name(column.name, self.dataset.target.name) if column.strength >= FAINT else None
        return Suspect([column.name], sign) if sign else None

    def _combination(self) -> Iterator[Suspect]:
        """A few coded columns whose levels together give the class, such as a flag for each class."""
        left = [column for column in self.columns if column.has_levels]
        chosen: list[str] = []
        codes = np.zeros_like(self.labels)
        while left and len(chosen) < LARGEST_SET:
            crossed = [np.unique(codes * (c.codes.max() + 1) + c.codes, return_inverse=True)[1] for c in left]
            best = int(np.argmax([association.explained_by_levels(cells, self.outcome) for cells in crossed]))
            codes = crossed[best]
            chosen.append(left.pop(best).name)
            if (codes.max() + 1) * UNITS_PER_CELL > self.design.unit_count:
                return
            if self._agreement(codes, comb(self.dataset.features.shape[1], len(chosen))) >= COPY_AGREEMENT:
                if len(chosen) > 1:
                    yield Suspect(chosen, "together give away the class")
                return

    def _formula(self) -> Iterator[Suspect]:
        """A few columns of which the target is a weighted sum, such as the parts of a total."""
        left = {column.name: column.values for column in self.columns if column.values is not None}
        residual = target = self.labels - self.labels.mean()
        chosen: list[str] = []
        while left and len(chosen) < min(LARGEST_SET, self.design.unit_count // UNITS_PER_CELL):
            fits = association.explained_linearly(np.column_stack(list(left.values())), residual[:, None])
            chosen.append(list(left)[fits.argmax()])
            axis = association.basis(left.pop(chosen[-1])[:, None])
            left = {name: values - axis @ (axis.T @ values) for name, values in left.items()}
            residual = residual - axis @ (axis.T @ residual)
            # By the median, as one extreme value in both a column and the target would pass for a perfect fit.
            if np.median(residual**2) < FORMULA_RESIDUAL * np.median(np.square(target - np.median(target))):
                if len(chosen) > 1:
                    yield Suspect(chosen, "together give the target by an exact formula")
                return

    def _agreement(self, codes: Integers, tries: int) -> float:
        """The balanced accuracy of looking the class up by level, or 0 if chance could do as well in so many tries.

        A level that one unit has to itself, such as a patient's age, tells nothing about another and earns no credit.
        """
        table = association.cross_table(codes, self.labels)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        independent = self.design.cases_per_class.sum() / len(codes)
        deviance = 2 * xlogy(table, table / expected).sum() * min(1.0, independent)
        if len(table) < 2 or chdtrc((len(table) - 1) * (table.shape[1] - 1), deviance) * tries > CHANCE:
            return 0.0
        recalls = (table / table.sum(axis=0))[self._units_per_level(codes) > 1]
        return round(float(recalls.max(axis=1).sum() / table.shape[1]), 9)

    def _are_repeated(self, codes: Integers) -> bool:
        return bool(np.mean(self._units_per_level(codes)[codes] > 1) >= COPY_AGREEMENT)

    def _units_per_level(self, codes: Integers) -> Integers:
        return association.units_per_level(codes, self.design.members)
