"""What is to be calibrated, for each kind of outcome."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri
from sklearn.linear_model import LinearRegression, LogisticRegression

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
    plural = "predictions"
    advice = "Change the penalty, or rescale the predictions on inner folds, before quoting any one of them."

    @classmethod
    def of(cls, part: Predicted) -> Self | None:
        return cls(part.rows, part.predicted, part.observed)

    @classmethod
    def joined(cls, repeats: Sequence["Forecasts"]) -> Self:
        parts = ((forecasts.rows, forecasts.predicted, forecasts.observed) for forecasts in repeats)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def noun(self, positive: str | None) -> str:
        return "predictions"

    def text(self, mean: float) -> str:
        return number(mean, digits_for(float(self.observed.std()), float(self.observed.mean())))

    @cached_property
    def linear(self) -> Floats:
        """The forecasts on the scale of the calibration line."""
        return self.linear_at(self.predicted)

    def linear_at(self, predicted: Floats) -> Floats:
        return predicted

    @property
    def cases(self) -> int:
        """The rows that limit what can be fitted."""
        return len(self.rows)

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

    def coefficients(self, columns: Floats) -> Floats:
        """Of the outcome on these columns, and then the intercept."""
        fitted = LinearRegression().fit(columns, self.observed)
        return np.append(fitted.coef_, fitted.intercept_)

    def shift(self) -> float:
        """What must be added to `linear` to make the forecasts right on average."""
        return float(np.mean(self.observed - self.predicted))

    def wald_margin(self, columns: Floats, fitted: Floats, at: Floats) -> Floats:
        """The 95% margin that the likelihood implies `at` those rows of columns. Least squares has none to trust."""
        return np.zeros(len(at))

    def own_slope(self, blocks: Integers) -> Floats | None:
        """Where custom takes the slope from another model: its value, Wald's margin, and each block's effect."""
        return None

    def possible(self, forecasts: Floats, margin: float = 0) -> Floats:
        """These values, kept that far inside the range that forecasts can have."""
        return forecasts


class LikeliestClass(Forecasts):
    """The probability of the class that a model finds likeliest, and whether that class was observed."""

    axes = "Predicted probability", "Share correct"
    plural = "probabilities of the likeliest class"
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
        return f"{mean:.1%}" if 0.001 <= mean < 0.2 else percent(mean)

    @property
    def cases(self) -> int:
        return int(min(self.observed.sum(), len(self.rows) - self.observed.sum()))

    def linear_at(self, predicted: Floats) -> Floats:
        doubts = np.minimum(self.predicted, 1 - self.predicted)
        least = max(doubts[doubts > 0].min(initial=SUREST), 1e-15)
        return np.asarray(logit(np.clip(predicted, least, 1 - least)))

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

    def coefficients(self, columns: Floats) -> Floats:
        # Where a few cases can be parted from the rest, the solver warns and goes on in another way.
        with warnings.catch_warnings(action="ignore"):
            fitted = LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-9).fit(columns, self.observed)
        return np.append(fitted.coef_, fitted.intercept_)

    def shift(self) -> float:
        return float(brentq(lambda by: expit(self.linear + by).sum() - self.observed.sum(), -80, 80))

    def wald_margin(self, columns: Floats, fitted: Floats, at: Floats) -> Floats:
        information = columns.T @ (columns * self.variance_at(fitted)[:, None]) + 1e-9 * np.eye(at.shape[1])
        return np.asarray(ndtri(0.975) * np.sqrt(np.sum(at * np.linalg.solve(information, at.T).T, axis=1)))

    def possible(self, forecasts: Floats, margin: float = 0) -> Floats:
        return np.clip(forecasts, margin, 1 - margin)


class Risks(LikeliestClass):
    """The probability of the positive class."""

    axes = "Predicted risk", "Observed risk"
    plural = "risks"

    @staticmethod
    def classes_named(scores: Floats) -> Integers:
        return np.ones(len(scores), dtype=int)

    def noun(self, positive: str | None) -> str:
        return f"probabilities of class {quoted(positive)}"
