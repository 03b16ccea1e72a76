"""Cox's partial likelihood with Breslow's handling of ties, and its derivatives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from reportgen.arrays import Floats
from reportgen.scoring.follow_up import FollowUp

STEEPEST = 10  # Judgement: a log hazard ratio beyond this counts as infinite.


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    follow_up: FollowUp
    log_hazards: Floats

    @cached_property
    def _hazards(self) -> Floats:
        """Relative to the highest, so that none overflows."""
        return np.asarray(np.maximum(np.exp(self.log_hazards - self.log_hazards.max()), 1e-150))

    @cached_property
    def _at_risk(self) -> Floats:
        return self.follow_up.at_risk(self._hazards)

    @cached_property
    def _baseline(self) -> Floats:
        return np.cumsum(self.follow_up.event_counts / self._at_risk)

    @property
    def loss(self) -> float:
        own = np.log(self._hazards[self.follow_up.events]).sum()
        return float(self.follow_up.event_counts @ np.log(self._at_risk) - own)

    @cached_property
    def expected(self) -> Floats:
        """The events that each row was expected to have during its follow-up."""
        return self._hazards * self._baseline[self.follow_up.steps]

    def log_baseline(self, time: float) -> float:
        """Of the cumulative hazard by then, for a log hazard of zero."""
        return float(np.log(max(float(self.follow_up.at(self._baseline, time, 0)), 1e-300)) - self.log_hazards.max())

    def gradient(self, features: Floats) -> Floats:
        return np.asarray((self.expected - self.follow_up.events).dot(features))

    def hessian(self, features: Floats) -> Floats:
        counts = self.follow_up.event_counts
        weighted = features * np.sqrt(self.expected)[:, None]
        means = (self._means(features) * np.sqrt(counts)[:, None])[counts > 0]
        return np.asarray(weighted.T.dot(weighted) - means.T.dot(means))

    def score_residuals(self, features: Floats) -> Floats:
        """Each row's share of the score, of which a robust variance is made (Lin and Wei)."""
        follow_up, means = self.follow_up, self._means(features)
        exposure = np.cumsum(means * (follow_up.event_counts / self._at_risk)[:, None], axis=0)[follow_up.steps]
        own = follow_up.events[:, None] * (features - means[follow_up.steps])
        return np.asarray(own - self.expected[:, None] * features + self._hazards[:, None] * exposure)

    def _means(self, features: Floats) -> Floats:
        """At each distinct time, of the rows at risk, weighted by their hazards."""
        by_time = csr_array((self._hazards, (self.follow_up.steps, np.arange(len(features))))) @ features
        return np.asarray(np.cumsum(by_time[::-1], axis=0)[::-1] / self._at_risk[:, None])


def log_hazard_ratio(follow_up: FollowUp, values: Floats) -> float:
    """The coefficient of one column whose spread is about 1."""
    bounds = -STEEPEST, STEEPEST
    return float(minimize_scalar(lambda slope: PartialLikelihood(follow_up, slope * values).loss, bounds=bounds).x)
