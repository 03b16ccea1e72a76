"""What is to be calibrated, for each kind of outcome."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, expit, logit
from sklearn.linear_model import LogisticRegression

from reportgen.arrays import Floats, Integers
from reportgen.results import digits_for, number, percent, quoted
from reportgen.scoring.predictions import Predicted

SUREST = 1e-4  # Judgement: probabilities of 0 and 1 are moved at most this far in, so that their log odds are finite.
FEWEST_OVERLAPPING = 3  # Judgement: with fewer mistakes, the slope is barely finite.


@dataclass(frozen=True, eq=False)
class Forecasts:
    """What one repeat predicted of each row, and what was observed. As it stands it is for a quantity."""

    rows: Integers
    predicted: Floats
    observed: Floats

    axes = "Predicted", "Mean observed"
    advice = "Change the penalty, or rescale the predictions on inner folds, before quoting any one of them."

    @classmethod
    def of(cls, part: Predicted) -> Self | None:
        return cls(part.rows, part.predicted, part.observed)

    def noun(self, positive: str | None) -> str:
        return "predictions"

    def text(self, mean: float) -> str:
        return number(mean, digits_for(float(self.observed.std()), float(self.observed.mean())))

    @cached_property
    def linear(self) -> Floats:
        """The forecasts on the scale of the calibration line."""
        return self.predicted

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.linear) > 1e-9 * np.abs(self.linear).max())

    @property
    def has_finite_slope(self) -> bool:
        return True

    def mean_at(self, linear: Floats) -> Floats:
        return linear

    def variance_at(self, mean: Floats) -> Floats:
        return np.ones(len(mean))

    def regress(self, standardised: Floats) -> tuple[Floats, float]:
        """The slope and intercept of the outcome on these values, and calibration-in-the-large."""
        weights = np.array([np.mean(standardised * self.observed), self.observed.mean()])
        return weights, float(np.mean(self.observed - self.predicted))

    def band(self, observed: Floats, cases: float) -> Floats:
        """The 95% interval of a bin's mean outcome."""
        return np.asarray(observed.mean() + np.array([-1.96, 1.96]) * observed.std() / np.sqrt(cases))

    def ideal(self, bin_means: list[float]) -> list[float]:
        return [bin_means[0], bin_means[-1]]


class LikeliestClass(Forecasts):
    """The probability of the class that a model finds likeliest, and whether that class was observed."""

    axes = "Predicted probability", "Observed share"
    advice = (
        "This matters if the probabilities are read as risks, and not if they only rank. Recalibrate inside the "
        "training folds (CalibratedClassifierCV), above all after class weights or resampling."
    )

    @classmethod
    def of(cls, part: Predicted) -> Self | None:
        if part.scores is None or not part.are_probabilities:
            return None
        named = cls.classes_named(part.scores)
        return cls(part.rows, part.scores[np.arange(len(named)), named], 1.0 * (part.observed == named))

    @staticmethod
    def classes_named(scores: Floats) -> Integers:
        return np.asarray(scores.argmax(axis=1))

    def noun(self, positive: str | None) -> str:
        return "probabilities for the likeliest class"

    def text(self, mean: float) -> str:
        return percent(mean)

    @cached_property
    def linear(self) -> Floats:
        doubts = np.minimum(self.predicted, 1 - self.predicted)
        least = max(doubts[doubts > 0].min(initial=SUREST), 1e-15)
        return np.asarray(logit(np.clip(self.predicted, least, 1 - least)))

    @property
    def has_finite_slope(self) -> bool:
        """Whether enough of each outcome lie among the other's forecasts."""
        ones, zeros = self.linear[self.observed == 1], self.linear[self.observed == 0]
        if not (len(ones) and len(zeros)):
            return False
        among = ones <= zeros.max(), zeros >= ones.min(), ones >= zeros.min(), zeros <= ones.max()
        return bool(min(map(np.sum, among)) >= FEWEST_OVERLAPPING)

    def mean_at(self, linear: Floats) -> Floats:
        return np.asarray(expit(linear))

    def variance_at(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def regress(self, standardised: Floats) -> tuple[Floats, float]:
        linear, events = self.linear, self.observed.sum()
        shift = brentq(lambda by: expit(linear + by).sum() - events, -80, 80)
        fitted = LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-9).fit(standardised[:, None], self.observed)
        return np.append(fitted.coef_, fitted.intercept_), shift

    def band(self, observed: Floats, cases: float) -> Floats:
        """Jeffreys' interval."""
        mean = observed.mean()
        return np.asarray(betaincinv(mean * cases + 0.5, (1 - mean) * cases + 0.5, [0.025, 0.975]))

    def ideal(self, bin_means: list[float]) -> list[float]:
        return [0, 1]


class Risks(LikeliestClass):
    """The probability of the positive class."""

    @staticmethod
    def classes_named(scores: Floats) -> Integers:
        return np.ones(len(scores), dtype=int)

    def noun(self, positive: str | None) -> str:
        return f"probabilities of class {quoted(positive)}"
