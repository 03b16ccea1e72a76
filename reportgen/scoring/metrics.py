"""The metrics, computed from stored predictions. The tests hold each equal to scikit-learn's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.scoring import row_terms
from reportgen.scoring.predictions import Predicted, Predictions
from reportgen.scoring.row_terms import confusion


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    terms: Callable[[Predicted], Floats]
    formula: Callable[[Floats], Floats]  # From sums of the terms, on the last axis, to the score.
    scale: Literal["share", "correlation", "explained", "loss", "error", "ratio", "benefit"] = "share"
    """Shares lie in [0, 1], correlations in [−1, 1], R² and net benefit below 1; losses, ratios and errors above 0."""
    needs: Literal["decisions", "scores", "probabilities", "risk scores", "risks"] = "decisions"
    cases: Literal["all", "balanced", "positive", "negative", "events"] = "all"
    """Whose number limits how exactly the score can be known."""

    power: int = 1  # Of the target's unit, in which an error is measured.
    is_pairwise: bool = False  # Whether its terms count each pair of rows twice, once for each of them.

    @property
    def is_ranking(self) -> bool:
        """Scores of different fits are not on one scale, so these metrics are averaged over folds and not pooled."""
        return self.needs in ("scores", "risk scores")

    @property
    def sign(self) -> int:
        return -1 if self.scale in ("loss", "error") else 1

    @property
    def range(self) -> tuple[float, float]:
        return {"share": (0, 1), "correlation": (-1, 1), "explained": (-np.inf, 1)}.get(self.scale, (0, np.inf))

    def applies_to(self, part: Predicted) -> bool:
        has = {
            "scores": part.scores is not None,
            "probabilities": part.are_probabilities,
            "risks": part.risks is not None,
        }
        return has.get(self.needs, True)

    def of_sums(self, sums: Floats) -> Floats:
        """NaN where the rows summed lack a class that the metric needs."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.formula(sums)

    def terms_by_repeat(self, predictions: Predictions) -> Iterator[Floats]:
        """In the order of `predictions.pooled`."""
        if self.is_ranking:
            return (np.vstack([self.terms(fold) for fold in repeat]) for repeat in predictions.repeats)
        return map(self.terms, predictions.pooled)

    def of_repeats(self, sums: Floats) -> float:
        """The score, from each repeat's sums."""
        return float(np.mean(self.of_sums(sums.sum(axis=0) if self.is_ranking else sums)))

    def value(self, predictions: Predictions) -> float:
        return self.of_repeats(np.array([row_terms.summed(rows) for rows in self.terms_by_repeat(predictions)]))

    def values(self, parts: list[Predicted]) -> Floats:
        """The score of each part for which it is defined."""
        scores = self.of_sums(np.array([row_terms.summed(self.terms(part)) for part in parts]))
        return scores[np.isfinite(scores)]


def _counts(sums: Floats) -> list[Floats]:
    """Observed, predicted and correct, by class."""
    return np.split(sums, 3, axis=-1)


def _or_zero(numerator: Floats, denominator: Floats) -> Floats:
    """scikit-learn's convention for a class that is never predicted."""
    return np.where(denominator > 0, numerator / denominator, 0.0)


def _positive_or_macro(by_class: Floats) -> Floats:
    return by_class[..., 1] if by_class.shape[-1] == 2 else np.asarray(by_class.mean(axis=-1))


def _accuracy(sums: Floats) -> Floats:
    observed, _, correct = _counts(sums)
    return np.asarray(correct.sum(axis=-1) / observed.sum(axis=-1))


def _balanced_accuracy(sums: Floats) -> Floats:
    observed, _, correct = _counts(sums)
    return np.asarray((correct / observed).mean(axis=-1))


def _sensitivity(sums: Floats) -> Floats:
    observed, _, correct = _counts(sums)
    return _positive_or_macro(correct / observed)


def _specificity(sums: Floats) -> Floats:
    observed, predicted, correct = _counts(sums)
    return _positive_or_macro(1 - (predicted - correct) / (observed.sum(axis=-1, keepdims=True) - observed))


def _precision(sums: Floats) -> Floats:
    _, predicted, correct = _counts(sums)
    return _positive_or_macro(_or_zero(correct, predicted))


def _negative_predictive_value(sums: Floats) -> Floats:
    _, predicted, correct = _counts(sums)
    return _or_zero(correct, predicted)[..., 0]


def _f1(sums: Floats) -> Floats:
    observed, predicted, correct = _counts(sums)
    return _positive_or_macro(_or_zero(2 * correct, observed + predicted))


def _matthews(sums: Floats) -> Floats:
    observed, predicted, correct = _counts(sums)
    rows = observed.sum(axis=-1)
    spreads = (rows**2 - (observed**2).sum(axis=-1)) * (rows**2 - (predicted**2).sum(axis=-1))
    return _or_zero(correct.sum(axis=-1) * rows - (observed * predicted).sum(axis=-1), np.sqrt(spreads))


def mean_of_pairs(sums: Floats) -> Floats:
    """The terms come in pairs, a value and its weight."""
    return np.asarray((sums[..., 0::2] / sums[..., 1::2]).mean(axis=-1))


def ratio_of_sums(sums: Floats) -> Floats:
    return np.where(sums[..., 1] > 0, sums[..., 0] / sums[..., 1], np.nan)


def _root_mean(sums: Floats) -> Floats:
    return np.sqrt(mean_of_pairs(sums))


def _r2(sums: Floats) -> Floats:
    errors, rows, centred, squares = np.moveaxis(sums, -1, 0)
    spread = squares - centred**2 / rows
    return np.where(spread > 1e-9 * squares, 1 - errors / spread, np.nan)


def _correlation(sums: Floats) -> Floats:
    rows, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    return _or_zero(xy - x * y / rows, np.sqrt((xx - x * x / rows) * (yy - y * y / rows)))


ACCURACY = Metric("accuracy", "accuracy", confusion, _accuracy)
BALANCED_ACCURACY = Metric("balanced_accuracy", "balanced accuracy", confusion, _balanced_accuracy, cases="balanced")
SENSITIVITY = Metric("sensitivity", "sensitivity", confusion, _sensitivity, cases="positive")
SPECIFICITY = Metric("specificity", "specificity", confusion, _specificity, cases="negative")
PRECISION = Metric("precision", "precision", confusion, _precision, cases="positive")
NPV = Metric(
    "negative_predictive_value", "negative predictive value", confusion, _negative_predictive_value, cases="negative"
)
OBSERVED_OVER_EXPECTED = Metric(
    "observed_over_expected",
    "observed over expected",
    row_terms.observed_and_expected,
    ratio_of_sums,
    "ratio",
    "probabilities",
)
F1 = Metric("f1", "F1", confusion, _f1, cases="balanced")
ROC_AUC = Metric(
    "roc_auc", "ROC AUC", row_terms.placements, mean_of_pairs, needs="scores", cases="balanced", is_pairwise=True
)
BRIER_SCORE = Metric("brier_score", "Brier score", row_terms.brier, mean_of_pairs, "loss", "probabilities")
R2 = Metric("r2", "R²", row_terms.variance_explained, _r2, "explained")
RMSE = Metric("root_mean_squared_error", "RMSE", row_terms.squared_error, _root_mean, "error")
MSE = Metric("mean_squared_error", "MSE", row_terms.squared_error, mean_of_pairs, "error", power=2)
MAE = Metric("mean_absolute_error", "MAE", row_terms.absolute_error, mean_of_pairs, "error")
SPEARMAN = Metric("spearman", "Spearman correlation", row_terms.rank_products, _correlation, "correlation")

CLASSIFICATION = (
    BALANCED_ACCURACY,
    ACCURACY,
    SENSITIVITY,
    SPECIFICITY,
    PRECISION,
    F1,
    Metric("matthews_corrcoef", "MCC", confusion, _matthews, "correlation", cases="balanced"),
    ROC_AUC,
    Metric(
        "average_precision", "average precision", row_terms.precisions, mean_of_pairs, needs="scores", cases="positive"
    ),
    BRIER_SCORE,
    Metric("log_loss", "log loss", row_terms.log_loss, mean_of_pairs, "loss", "probabilities"),
)
OF_TWO_CLASSES = (*CLASSIFICATION[:5], NPV, *CLASSIFICATION[5:])
REGRESSION = (R2, RMSE, MSE, MAE, SPEARMAN)
ALIASES = {"recall": "sensitivity", "mcc": "matthews_corrcoef", "auc": "roc_auc", "roc_auc_ovr": "roc_auc"}
ALIASES |= {"rmse": "root_mean_squared_error", "mse": "mean_squared_error", "mae": "mean_absolute_error"}
ALIASES |= {"ppv": "precision", "positive_predictive_value": "precision", "npv": "negative_predictive_value"}
ALIASES |= {"c_index": "concordance", "c-index": "concordance", "concordance_index": "concordance"}
NO_HEADLINE = ("calibration_slope", "calibration_intercept", "observed_over_expected", "net_benefit")
"""Reported, though no audit can compare models by them."""


def is_informed(metric: Metric, part: Predicted) -> bool:
    """False for a predictive value where no row gets that call: scikit-learn's 0 would read as always wrong."""
    call = {PRECISION: 1, NPV: 0}.get(metric)
    return call is None or part.classes > 2 or call in part.predicted


def net_benefit(threshold: float) -> Metric:
    terms = partial(row_terms.benefits, threshold=threshold)
    return Metric("net_benefit", "net benefit", terms, mean_of_pairs, "benefit", "probabilities")


def usual_name(name: str) -> str:
    """A metric's name here, from any of scikit-learn's spellings."""
    plain = name.lower().removeprefix("neg_")
    return ALIASES.get(plain, plain)
