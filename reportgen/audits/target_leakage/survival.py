"""The signs that a column is another record of the follow-up: the same endpoint again, or a second one."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np
from scipy.stats import spearmanr

from reportgen.arrays import Floats
from reportgen.audits.target_leakage import later_times, scan
from reportgen.audits.target_leakage.quantity import CLOSE_CORRELATION, COPY_CORRELATION
from reportgen.audits.target_leakage.scan import Scan, ScannedColumn, Suspect
from reportgen.audits.target_leakage.suspect_names import is_earlier
from reportgen.io import column_names as names
from reportgen.results import quoted
from reportgen.scoring.follow_up import FollowUp

STRONG = 0.4  # Judgement: the share of the martingale residuals that a concordance of about 0.8 explains.
LARGE_LEVEL = 0.25  # Judgement: the share of the events, or of the censored, that another endpoint's flag covers.
FEWEST_FLAGGED = 20  # Judgement: units with the flag.
NEARLY_ALL = 0.98  # Judgement: allows for a few errors of entry.


class SurvivalScan(Scan):
    @cached_property
    def follow_up(self) -> FollowUp:
        return FollowUp.of(self.labels)

    def _error_size(self, errors: Floats, outcome: Floats) -> float:
        return np.inf

    def _is_strong(self, strength: float) -> bool:
        return strength >= STRONG

    def _by_levels(self, column: ScannedColumn) -> Suspect | None:
        events, sizes = self.follow_up.events, np.bincount(column.codes)
        if not column.has_levels or self.design.unit_count < scan.COPY_UNITS or events.mean() > NEARLY_ALL:
            return None
        calls = (np.bincount(column.codes, events) > sizes / 2)[column.codes]
        is_copy = min(calls[events].mean(), 1 - calls[~events].mean()) >= scan.COPY_AGREEMENT
        return Suspect([column.name], "repeats the event flag", is_copy=True) if is_copy else None

    def _by_marking(self, column: ScannedColumn) -> Suspect | None:
        """Death implies the end of disease-free survival, so one flag is raised only where the other is."""
        if not column.has_levels or is_earlier(column.name):
            return None
        events, units = self.follow_up.events, self._units_per_level(column.codes)
        for level in np.flatnonzero(units >= FEWEST_FLAGGED):
            share = events[column.codes == level].mean()
            usual = events.mean() if share > 0.5 else 1 - events.mean()
            is_large = units[level] >= LARGE_LEVEL * usual * self.design.unit_count
            if max(share, 1 - share) >= NEARLY_ALL and usual ** units[level] < later_times.BY_CHANCE and is_large:
                how_often = "always" if share > 0.5 else "never"
                sign = f"has a level in which the event {how_often} happens, as another endpoint would"
                return Suspect([column.name], sign, is_only_strong=True)
        return None

    def _by_values(self, column: ScannedColumn) -> Suspect | None:
        return None if column.values is None or is_earlier(column.name) else self._by_closeness(column, column.values)

    def _by_closeness(self, column: ScannedColumn, values: Floats) -> Suspect | None:
        cells, times = self._cells(column), self.follow_up.times
        if len(np.unique(values)) < later_times.FEWEST_SHARED:
            return None
        correlation = abs(spearmanr(cells, times, nan_policy="omit").statistic)
        if correlation >= COPY_CORRELATION:
            return Suspect([column.name], "rises or falls with the follow-up time almost exactly", is_copy=True)
        if later_times.often_equals(cells, times):
            return Suspect([column.name], "often equals the follow-up time, as another endpoint’s time would")
        if later_times.never_outlasts(cells, times, self.design.unit_count):
            sign = "never outlasts the follow-up, as the time of something during it would"
            return Suspect([column.name], sign, is_follow_up=True)
        sign = f"follows the follow-up time closely (rank correlation {correlation:.2f})"
        return Suspect([column.name], sign) if correlation >= CLOSE_CORRELATION else None

    def _by_name(self, column: ScannedColumn) -> Suspect | None:
        is_flag = column.codes.max() == 1 and names.names_event(column.name) and names.names_event_flag(column.name)
        if is_flag and column.strength >= scan.FAINT:
            return Suspect([column.name], "is named like another endpoint")
        return super()._by_name(column)

    def twins_of(self, suspects: list[Suspect]) -> list[Suspect]:
        """Also the flag of a suspect time, which says whether that time came before the follow-up ended."""
        named = {name for suspect in suspects for name in suspect.columns}
        times = [one for one in self.columns if one.name in named and one.values is not None and not one.has_levels]
        flags = [one for one in self.columns if one.name not in named and one.codes.max() == 1]
        twins = super().twins_of(suspects)
        for time, flag in product(times, flags):
            if later_times.is_flag_of(flag.codes, self._cells(time), self.follow_up.times):
                twins.append(Suspect([flag.name], f"says whether {quoted(time.name)} ends before the follow-up"))
        return twins

    def firm(self, suspects: list[Suspect]) -> list[Suspect]:
        """Beside an endpoint's time, a flag that settles the event is that endpoint's, however weak it is."""
        flags, firm = [[one.name] for one in self.columns if self._by_marking(one)], super().firm(suspects)
        return [suspect for suspect in suspects if suspect in firm or suspect.columns in flags]

    def _by_scale(self, column: ScannedColumn) -> Suspect | None:
        return None

    def _together(self) -> Iterator[Suspect]:
        yield from ()
