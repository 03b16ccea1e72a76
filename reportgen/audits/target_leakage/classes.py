"""The signs that a column gives a class away."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, pairwise, product
from math import comb

import numpy as np
from scipy.special import chdtrc, ndtri, xlogy
from scipy.stats import kurtosis, mannwhitneyu

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.target_leakage import later_times, scan
from reportgen.audits.target_leakage.scan import Scan, ScannedColumn, Suspect
from reportgen.audits.target_leakage.suspect_names import is_plainly_known
from reportgen.results import percent, quoted
from reportgen.scoring import association

CHANCE = 0.001  # Simulation: the p-value of a sign, corrected for all the columns that could have shown it.
COPY_DISTANCE = 8.0  # Simulation: between classes, in SDs.
SCORE_UNITS = 200  # Simulation: with fewer units, a strong score on a coarse scale can part the classes by luck.
MIRROR_AGREEMENT = 0.8  # Simulation: a suspect's balanced accuracy, where it has one level for each class.
CLOSE_AGREEMENT = 0.95  # Simulation: the same, where it has more.
CLOSE_DISTANCE = 3.4  # Simulation: a suspect's distance between classes, in SDs.
LARGEST_ERROR_IN_CLASSES = 0.8  # Simulation: beyond this, an honest effect of one SD for each class looks the same.
STRONG = 0.33  # Judgement: the share of the outcome that a column with a ROC AUC of 0.84 explains.
FEWEST_TIMES = 20  # Judgement: in each class, to tell the shape of a distribution.
NEAR_ZERO = 0.1  # Judgement: the shortest follow-up, as a share of the usual one.
SHORTER = 0.7  # Judgement: the ROC AUC from which a follow-up time would matter.
BANDED = 0.1  # Judgement: a formula makes less than this share of the errors of guessing.
BANDED_UNITS = 100  # Judgement: with fewer, two strong markers can part the classes by chance.
PAIRED = 8  # Budget: the strongest measurements, whose pairs are tried.
FLAG_LEVELS = 4  # Judgement: no, and a few kinds of yes.
MARKED_UNITS = 15  # Simulation: units in which a flag must be raised.
UNMARKED_UNITS = 50  # Simulation: units of the other classes, in which it never is.


class ClassScan(Scan):
    @cached_property
    def labels(self) -> Labels:
        return np.unique(self.dataset.target.values[self.design.rows], return_inverse=True)[1]

    def _error_size(self, errors: Floats, outcome: Floats) -> float:
        return float(errors.std()) if errors.std() <= LARGEST_ERROR_IN_CLASSES else np.inf

    def _is_strong(self, strength: float) -> bool:
        """Judged as if the classes were equally common, since a rare class leaves little variance to explain."""
        shares = np.bincount(self.labels) / len(self.labels)
        odds = strength / max(1 - strength, 1e-9) * (1 - 1 / len(shares)) / (1 - shares @ shares)
        return bool(odds / (1 + odds) >= STRONG)

    def _questions(self) -> Iterator[Suspect]:
        yield from filter(None, map(self._by_censoring, self.columns))
        yield from self._cut_from_two()
        yield from super()._questions()

    def twins_of(self, suspects: list[Suspect]) -> list[Suspect]:
        """Also what was timed during a follow-up time, and the flags that say whether those things happened."""
        follow_ups = {suspect.columns[0] for suspect in suspects if suspect.is_follow_up and not suspect.is_only_strong}
        spans = [column for column in self.screened if column.name in follow_ups and column.values is not None]
        others = [one for one in self.screened if one.name not in follow_ups and not is_plainly_known(one.name)]
        within = {other: span for span in spans for other in others if self._is_within(other, span)}
        twins = [
            Suspect([time.name], f"never outlasts {quoted(span.name)}, as the time of something during it would")
            for time, span in within.items()
        ]
        twins += [
            Suspect([flag.name], f"says whether {quoted(time.name)} ends before {quoted(span.name)}")
            for time, span, flag in product(within, [*spans, *within], others)
            if flag.codes.max() < FLAG_LEVELS and self._is_within(time, span)
            if later_times.is_flag_of(flag.codes, self._cells(time), self._cells(span))
        ]
        return super().twins_of(suspects) + twins

    def _is_within(self, column: ScannedColumn, span: ScannedColumn) -> bool:
        if column.values is None or len(np.unique(column.values)) < later_times.FEWEST_SHARED:
            return False
        return later_times.never_outlasts(self._cells(column), self._cells(span), self.design.unit_count)

    def _by_censoring(self, column: ScannedColumn) -> Suspect | None:
        """Follow-up time starts near zero, is spread evenly among those without the event, and is cut short by it."""
        if column.has_levels or self.labels.max() != 1 or is_plainly_known(column.name):
            return None
        cells = self._cells(column)
        by_class = [cells[(self.labels == code) & ~np.isnan(cells)] for code in (0, 1)]
        if min(map(len, by_class)) < FEWEST_TIMES or np.nanmax(cells) <= 1:
            return None
        short, long = sorted(by_class, key=lambda own: own.mean())
        if not 0 <= np.nanmin(cells) < NEAR_ZERO * np.median(long):
            return None
        is_time = kurtosis(long) < 0 and mannwhitneyu(long, short).statistic >= SHORTER * len(short) * len(long)
        sign = "is spread like a follow-up time, which the outcome itself cuts short"
        return Suspect([column.name], sign, is_follow_up=True, is_only_strong=True) if is_time else None

    def _cut_from_two(self) -> Iterator[Suspect]:
        """The class as bands of a sum, ratio or product of two measurements, as obesity is of weight and height."""
        plain = {c.name: c.values for c in self.columns if c.values is not None and not c.has_levels}
        errors = {}
        for columns in (plain, self._logarithms()) if self.design.unit_count >= BANDED_UNITS else ():
            for pair in combinations(list(columns)[:PAIRED], 2):
                error = self._band_errors(np.column_stack([columns[name] for name in pair]))
                if error < BANDED and min(self._band_errors(columns[name][:, None]) for name in pair) > 2 * BANDED:
                    errors[pair] = error
        if errors:
            sign = "together give the class almost exactly, as if it had been cut from a formula of the two"
            yield Suspect(list(min(errors, key=errors.__getitem__)), sign, is_only_strong=True)

    def _band_errors(self, columns: Floats) -> float:
        """The errors of cutting their linear discriminant into the classes, as a share of those of guessing."""
        axes = association.basis(columns)
        if not axes.size:
            return 1.0
        score = axes @ np.linalg.svd(axes.T @ association.basis(self.outcome))[0][:, 0]
        counts = np.bincount(self.labels)
        in_order = np.argsort(np.bincount(self.labels, score) / counts)
        is_right = np.repeat(in_order, counts[in_order]) == (sorted_labels := self.labels[np.argsort(score)])
        return float((1 - np.mean(np.bincount(sorted_labels, is_right) / counts)) / (1 - 1 / len(counts)))

    def _by_levels(self, column: ScannedColumn) -> Suspect | None:
        if not column.has_levels:
            return None
        units = self.design.unit_count
        agreement = self._agreement(column.codes, tries=self.dataset.features.shape[1])
        cases = self.design.cases_per_class[self.design.cases_per_class > 0]
        is_mirror = agreement > MIRROR_AGREEMENT and self.dataset.features[column.name].nunique() <= len(cases)
        # A strong score on a coarse scale can part the classes by luck, which a label in other words needs none of.
        is_score = column.values is not None and not is_mirror
        if (agreement == 1 and units >= SCORE_UNITS) if is_score else agreement >= scan.COPY_AGREEMENT:
            rows = "every row" if agreement == 1 else "nearly every row"
            return Suspect([column.name], f"has values that give away the class of {rows}", is_copy=True)
        floor = MIRROR_AGREEMENT if is_mirror else CLOSE_AGREEMENT
        # Less than the usual margin, as few honest columns come near the floor.
        if agreement >= floor + 2 * np.sqrt(floor * (1 - floor) * np.sum(1 / cases)) / len(cases):
            return Suspect([column.name], f"has values that match the class {percent(agreement)} of the time")
        return None

    def _by_closeness(self, column: ScannedColumn, values: Floats) -> Suspect | None:
        """Judged by the two neighbouring classes that lie closest, in standard deviations."""
        if column.codes.max() < 2 and column.has_levels:
            return None
        cases = self.design.cases_per_class[self.design.cases_per_class > 0]
        classes = sorted(((values[self.labels == code], n) for code, n in enumerate(cases)), key=lambda c: c[0].mean())
        is_copy = self.design.unit_count >= scan.COPY_UNITS and cases.min() >= 5
        is_close = True
        for (lower, few), (upper, others) in pairwise(classes):
            is_copy &= upper.mean() - lower.mean() > COPY_DISTANCE * max(lower.std(), upper.std())
            ordered = np.sort(lower)
            beaten = np.mean([np.searchsorted(ordered, upper, side) for side in ("left", "right")]) / len(lower)
            distance = np.sqrt(2) * ndtri(np.clip(beaten, 0.5, 1 - 0.5 / (few * others)))
            error = np.sqrt(1 / few + 1 / others + distance**2 / (2 * (few + others)))
            is_close &= distance - scan.MARGIN * error >= CLOSE_DISTANCE
        if is_copy:
            return Suspect([column.name], "has one narrow range of values for each class", is_copy=True)
        return Suspect([column.name], "separates the classes almost perfectly by itself") if is_close else None

    def _by_marking(self, column: ScannedColumn) -> Suspect | None:
        """A flag that is only ever raised in one class, such as a treatment that only cases are given."""
        if not column.has_levels or self.dataset.features[column.name].nunique() > 2:
            return None
        table, cases = association.cross_table(column.codes, self.labels), self._units_per_level(self.labels)
        for counts, units in zip(table, self._units_per_level(column.codes), strict=True):
            others = self.design.unit_count - cases[counts.argmax()]
            chance = np.mean(self.labels == counts.argmax()) ** units
            is_sure = units >= MARKED_UNITS and others >= UNMARKED_UNITS
            if counts.max() == counts.sum() and is_sure and chance * self.dataset.features.shape[1] < CHANCE:
                return Suspect([column.name], "has a value that occurs often in one class and never in another")
        return None

    def _together(self) -> Iterator[Suspect]:
        """A few coded columns whose levels together give the class, such as a flag for each class."""
        left = [column for column in self.screened if column.has_levels][: scan.EXAMINED]
        chosen: list[str] = []
        codes = np.zeros_like(self.labels)
        while left and len(chosen) < scan.LARGEST_SET:
            crossed = [np.unique(codes * (c.codes.max() + 1) + c.codes, return_inverse=True)[1] for c in left]
            best = int(np.argmax([association.explained_by_levels(cells, self.outcome) for cells in crossed]))
            codes = crossed[best]
            chosen.append(left.pop(best).name)
            if (codes.max() + 1) * scan.UNITS_PER_CELL > self.design.unit_count:
                return
            if self._agreement(codes, comb(self.dataset.features.shape[1], len(chosen))) >= scan.COPY_AGREEMENT:
                if len(chosen) > 1:
                    yield Suspect(chosen, "together give away the class")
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
