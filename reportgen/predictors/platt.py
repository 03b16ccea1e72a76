"""Platt's calibration of a classifier's scores."""

from typing import Any

import numpy as np
from scipy.special import logit

from reportgen.arrays import Floats, Labels
from reportgen.predictors.solvers import newton

FLAT_SLOPE = 1e-3
"""In log odds for one standard deviation of the scores."""


def margins_of(estimator: Any, features: Any) -> Floats:
    """Uncalibrated scores: one column for two classes, else one for each class."""
    method = getattr(estimator, "decision_function", None) or estimator.predict_proba
    margins = np.asarray(method(features), dtype=float)
    margins = margins.reshape(len(margins), -1)
    return margins[:, 1:] if margins.shape[1] == 2 else margins


def sigmoid_for(margins: Floats, is_member: Labels) -> Floats:
    members = np.count_nonzero(is_member)
    targets = np.where(is_member, (members + 1) / (members + 2), 1 / (len(margins) - members + 2))
    sigmoid = newton(margins[:, None], targets, penalty=0.0)
    if sigmoid[0] > 0:
        return sigmoid
    # A weak signal often gives a falling curve by chance, which would reverse the ranking. It is laid flat instead.
    slope = FLAT_SLOPE / (margins.std() or 1)
    return np.array([slope, logit(is_member.mean()) - slope * margins.mean()])
