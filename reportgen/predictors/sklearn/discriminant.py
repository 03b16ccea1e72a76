"""PLS-DA: partial least squares regression on indicators of the classes, for which scikit-learn has no classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Labels, one_hot
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.labels import LabelCoding
from reportgen.predictors.learner import FittedLearner, Learner, Output


@dataclass(frozen=True, eq=False)
class IndicatorCoding(LabelCoding):
    classes: int = 2

    def shown(self, labels: Labels, features: Any) -> Floats:
        return one_hot(labels, self.classes) if self.classes > 2 else labels.astype(float)


class Discriminant(Learner):
    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds) -> FittedLearner:
        return FittedDiscriminant(self, self._fitted(features, labels, inner_folds))


class FittedDiscriminant(FittedLearner):
    def predict(self, features: Any) -> Output:
        fitted = np.reshape(self.estimator.predict(features), (features.shape[0], -1))
        scores = np.hstack([1 - fitted, fitted]) if fitted.shape[1] == 1 else fitted
        return Output(scores.argmax(axis=1), scores)
