"""Models of a time to an event: how they are shown the outcome, and asked for a score and a risk."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Labels
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.introspection import is_pipeline
from reportgen.predictors.labels import LabelCoding
from reportgen.predictors.learner import FittedLearner, Learner, Output
from reportgen.scoring.follow_up import FollowUp


class RecordCoding(LabelCoding):
    """As scikit-survival takes the outcome."""

    def shown(self, labels: Labels, features: Any) -> Any:
        follow_up = FollowUp.of(labels)
        return np.asarray(
            np.rec.fromarrays([follow_up.events, follow_up.times], dtype=[("event", bool), ("time", float)])
        )


class ResidualCoding(LabelCoding):
    """A regressor of martingale residuals ranks rows by their hazard (Therneau, Grambsch and Fleming 1990)."""

    def shown(self, labels: Labels, features: Any) -> Any:
        return FollowUp.of(labels).residuals


class SurvivalLearner(Learner):
    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds) -> FittedLearner:
        return FittedSurvival(self, self._fitted(features, labels, inner_folds))


@dataclass(frozen=True)
class FittedSurvival(FittedLearner):
    def predict(self, features: Any) -> Output:
        scores = np.ravel(self.estimator.predict(features)).astype(float)
        final, features = _innermost(self.estimator, features)
        # scikit-survival marks in this way the estimators that predict a time, which falls as the hazard rises.
        sign = 1 if getattr(final, "_predict_risk_score", True) else -1
        return Output(sign * scores, risks=_risks(final, features, self.learner.horizon))


def _innermost(estimator: Any, features: Any) -> tuple[Any, Any]:
    """Searches do not pass on `predict_survival_function`."""
    if is_pipeline(estimator):
        return _innermost(estimator[-1], estimator[:-1].transform(features) if len(estimator) > 1 else features)
    inner = next((vars(estimator)[name] for name in ("best_estimator_", "estimator_") if name in vars(estimator)), None)
    is_wrapper = inner is not None and "estimators_" not in vars(estimator) and not hasattr(estimator, "support_")
    return _innermost(inner, features) if is_wrapper else (estimator, features)


def _risks(estimator: Any, features: Any, horizon: float) -> Floats | None:
    if hasattr(estimator, "risks_by"):
        return np.asarray(estimator.risks_by(features, horizon))
    # Some have the method, and refuse unless they were told to fit a baseline.
    with suppress(AttributeError, ValueError, NotImplementedError):
        survival = estimator.predict_survival_function(features, return_array=True)
        place = np.searchsorted(estimator.unique_times_, horizon, "right")
        return np.asarray(1 - survival[:, place - 1]) if place else np.zeros(len(survival))
    return None
