"""What is to be calibrated for a time to an event: the risk by the horizon."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from reportgen.arrays import Floats, Integers
from reportgen.scoring.cox import PartialLikelihood, log_hazard_ratio
from reportgen.scoring.follow_up import FollowUp
from reportgen.scoring.forecasts import Risks
from reportgen.scoring.predictions import Predicted

FEWEST_EVENTS = 5  # Judgement: by the horizon, and rows followed beyond it, for a calibration line.
RIDGE = 0.01  # Judgement: keeps a curve finite where pseudo-values average outside 0 to 1.


@dataclass(frozen=True, eq=False)
class HorizonRisks(Risks):
    """Pseudo-values stand for the outcomes, so censoring is allowed for wherever those are averaged."""

    follow_up: FollowUp | None = None  # Censored at the horizon. Repeats that were joined have none.

    advice = (
        "This matters if the risks are quoted to patients, and not if they only rank. Change the penalty, or refit the "
        "baseline hazard and the slope on other rows."
    )

    @classmethod
    def of(cls, part: Predicted) -> Self | None:
        follow_up = FollowUp.of(part.observed)
        if part.risks is None or not len(part.rows) or not follow_up.reaches(part.horizon):
            return None
        return cls(part.rows, part.risks, follow_up.pseudo_values(part.horizon), follow_up.censored_at(part.horizon))

    def noun(self, positive: str | None) -> str:
        return "risks at the horizon"

    @property
    def has_finite_slope(self) -> bool:
        assert self.follow_up is not None
        followed = np.sum((self.follow_up.times == self.follow_up.times.max()) & ~self.follow_up.events)
        return bool(min(self.follow_up.events.sum(), followed) >= FEWEST_EVENTS)

    def coefficients(self, columns: Floats) -> Floats:
        """The logistic estimating equations, which scikit-learn solves only for outcomes of 0 and 1."""
        design = np.column_stack([columns, np.ones(len(columns))])

        def loss(weights: Floats) -> tuple[float, Floats]:
            linear = design @ weights
            value = np.logaddexp(0, linear).sum() - self.observed @ linear + RIDGE * weights @ weights / 2
            return value, (expit(linear) - self.observed) @ design + RIDGE * weights

        return np.asarray(minimize(loss, np.zeros(design.shape[1]), jac=True).x)

    def own_slope(self, blocks: Integers) -> Floats:
        """Cox's regression on the log cumulative hazard that each risk implies (McLernon and colleagues 2023)."""
        follow_up = self.follow_up
        assert follow_up is not None
        hazards = np.log(np.logaddexp(0, self.linear))
        column = ((hazards - hazards.mean()) / hazards.std())[:, None]
        slope = log_hazard_ratio(follow_up, column[:, 0])
        fitted = PartialLikelihood(follow_up, slope * column[:, 0])
        information = max(fitted.hessian(column).item(), 1e-9)
        effects = -np.bincount(blocks, fitted.score_residuals(column)[:, 0]) / information
        return np.asarray(np.concatenate([[slope, ndtri(0.975) / np.sqrt(information)], effects]) / hazards.std())
