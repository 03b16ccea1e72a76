"""Times to an event, some of them censored.

A row's outcome is one number, so that it moves as one through folds and permutations: its follow-up time, with a minus
sign if it was censored.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.arrays import Floats, Integers, Labels


@dataclass(frozen=True, eq=False)
class FollowUp:
    times: Floats
    events: Labels  # False where the row was censored.

    @classmethod
    def of(cls, signed: Floats) -> Self:
        return cls(np.abs(signed), ~np.signbit(signed))

    @property
    def signed(self) -> Floats:
        return np.where(self.events, self.times, -self.times)

    @cached_property
    def _distinct(self) -> tuple[Floats, Integers]:
        return np.unique(self.times, return_inverse=True)

    @property
    def steps(self) -> Integers:
        """The rank of each row's time among the distinct ones."""
        return self._distinct[1]

    def at_risk(self, weights: Floats | None = None) -> Floats:
        """At each distinct time, the rows that are still followed."""
        return np.cumsum(np.bincount(self.steps, weights)[::-1])[::-1].astype(float)

    @cached_property
    def event_counts(self) -> Floats:
        return np.bincount(self.steps, self.events).astype(float)

    def at(self, curve: Floats, times: Floats | float, start: float) -> Floats:
        """A step function with a value for each distinct time, read at other times."""
        return np.asarray(np.append(start, curve)[np.searchsorted(self._distinct[0], times, "right")])

    def survival(self, times: Floats | float) -> Floats:
        """Kaplan and Meier's estimate."""
        return self.at(np.cumprod(1 - self.event_counts / self.at_risk()), times, 1)

    def still_followed(self, times: Floats | float) -> Floats:
        """The reverse Kaplan–Meier estimate. At one time, events come before censoring."""
        censored = np.bincount(self.steps, ~self.events)
        return self.at(np.cumprod(1 - censored / np.maximum(self.at_risk() - self.event_counts, 1)), times, 1)

    @property
    def median_follow_up(self) -> float | None:
        """None where the events come so soon that half of the rows are never censored."""
        times = self._distinct[0]
        past = times[self.still_followed(times) <= 0.5]
        return float(past[0]) if len(past) else None

    @property
    def residuals(self) -> Floats:
        """Martingale residuals: the event less what was expected by then. The log-rank test compares their means."""
        return np.asarray(self.events - np.cumsum(self.event_counts / self.at_risk())[self.steps])

    def to_horizon(self, horizon: float) -> "FollowUp":
        """A study that ends at the horizon censors rows there. They are known to be free of the event until then."""
        ends_there = (self.times == horizon) & ~self.events
        if ends_there.sum() <= np.sum(self.times > horizon):
            return self
        return FollowUp(np.where(ends_there, np.nextafter(horizon, np.inf), self.times), self.events)

    def status_at(self, horizon: float) -> tuple[Labels, Floats]:
        """Who had the event by then, and inverse probability of censoring weights: zero for those lost before."""
        known = self.to_horizon(horizon)
        is_case = known.events & (known.times <= horizon)
        chances = known.still_followed(np.minimum(known.times, horizon))
        is_known = (is_case | (known.times > horizon)) & (chances > 0)
        return is_case, np.divide(1, chances, out=np.zeros(len(chances)), where=is_known)

    def reaches(self, horizon: float) -> bool:
        return bool((self.to_horizon(horizon).times > horizon).any())

    def pseudo_values(self, horizon: float) -> Floats:
        """A stand-in for each row's outcome by then, 0 or 1 if nothing is censored (Andersen and Pohar Perme 2010).

        Their mean is the Kaplan–Meier risk, and their mean in a subgroup estimates that subgroup's.
        """
        at_risk, is_in_time = self.at_risk(), self._distinct[0] <= horizon
        weights = is_in_time / np.maximum(at_risk - self.event_counts, 1)
        influence = self.events * weights[self.steps] - np.cumsum(weights * self.event_counts / at_risk)[self.steps]
        survival = self.survival(horizon)
        return np.asarray(1 - survival + survival * len(self.times) * influence)

    def censored_at(self, horizon: float) -> "FollowUp":
        return FollowUp(np.minimum(self.times, horizon), self.events & (self.times <= horizon))
