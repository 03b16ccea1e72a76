"""The best score that an analysis can expect on labels that have no link to the features."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from reportgen.arrays import Floats, Labels
from reportgen.scoring import Metric


def shares_of(labels: Labels) -> Floats:
    return np.bincount(labels, minlength=2) / len(labels)


def _of_positives(score: Callable[[float], float]) -> Callable[[Labels], float]:
    """From the share of the positive class. The mean over three classes or more is at best one over their number."""
    return lambda labels: score(shares[1]) if len(shares := shares_of(labels)) == 2 else 1 / len(shares)


LEVELS: dict[str, Callable[[Labels], float]] = {
    **dict.fromkeys(["roc_auc", "concordance", "uno_concordance"], lambda _: 0.5),
    "matthews_corrcoef": lambda _: 0.0,
    "r2": lambda _: 0.0,
    "balanced_accuracy": lambda labels: 1 / len(shares_of(labels)),
    "accuracy": lambda labels: shares_of(labels).max(),
    "precision": _of_positives(lambda share: share),
    "average_precision": _of_positives(lambda share: share),
    "negative_predictive_value": _of_positives(lambda share: 1 - share),
    # These three are highest where every row, or none, is called positive.
    "f1": _of_positives(lambda share: 2 * share / (1 + share)),
    "sensitivity": _of_positives(lambda _: 1.0),
    "specificity": lambda labels: 1.0 if (count := len(shares_of(labels))) == 2 else 1 - 1 / count,
    "brier_score": lambda labels: (1 - np.square(shares := shares_of(labels)).sum()) / (2 if len(shares) == 2 else 1),
    "log_loss": lambda labels: entr(shares_of(labels)).sum(),
    "root_mean_squared_error": lambda values: values.std(),
    "mean_squared_error": lambda values: values.var(),
    "mean_absolute_error": lambda values: np.abs(values - np.median(values)).mean(),
}


def level(metric: Metric, labels: Labels) -> float:
    return float(LEVELS[metric.name](labels))
