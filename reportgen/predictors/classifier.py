"""How a classifier's output becomes scores and decisions, with Platt's calibration where it is asked for."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from reportgen.arrays import Floats, Integers, Labels
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.introspection import unwrapped
from reportgen.predictors.labels import CODES, LabelCoding
from reportgen.predictors.learner import FittedLearner, Learner, Output
from reportgen.predictors.solvers import newton

FLAT_SLOPE = 1e-3  # Judgement: in log odds for one SD of the scores, which only keeps their ranking.


class Classifier(Learner):
    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds) -> "FittedClassifier":
        if self.always is not None:
            return FittedClassifier(self, None, np.eye(self.classes)[self.always])
        shares = np.bincount(labels, minlength=self.classes) / len(labels)
        if np.count_nonzero(shares) == 1:
            return FittedClassifier(self, None, shares)
        calibrates = self.calibrate == "always" or (self.calibrate == "when wide" and features.shape[1] >= len(labels))
        sigmoids = self._sigmoids(features, labels, inner_folds) if calibrates else None
        weights = {"sample_weight": 1 / (np.count_nonzero(shares) * shares[labels])} if self.weigh_classes else {}
        estimator = self._fitted(features, labels, inner_folds, **weights)
        return FittedClassifier(self, estimator, shares, sigmoids, self.coding.among(labels))

    def _sigmoids(self, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Floats | None:
        """Platt's slope and intercept for each class, as CalibratedClassifierCV(ensemble=False) fits them."""
        present = np.unique(labels)
        folds = inner_folds()
        if not folds:
            return None
        tested = np.concatenate([test for _, test in folds])
        if any(len(np.unique(labels[rows])) < len(present) for rows in (tested, *(train for train, _ in folds))):
            return None
        fits = ((_fit_among(deepcopy(self.template), features, labels, train), test) for train, test in folds)
        margins = np.vstack([margins_of(fitted, features[test]) for fitted, test in fits])
        held_out = labels[tested]
        scored = present[-margins.shape[1] :]
        return np.array([sigmoid_for(margins[:, column], held_out == label) for column, label in enumerate(scored)])


@dataclass(frozen=True)
class FittedClassifier(FittedLearner):
    """Its estimator is None where only one class can be predicted."""

    shares: Floats
    sigmoids: Floats | None = None
    coding: LabelCoding = CODES

    def predict(self, features: Any) -> Output:
        if self.estimator is None:
            certain = np.tile(self.shares, (features.shape[0], 1))
            return Output(certain.argmax(axis=1), certain, are_probabilities=True)
        seen, are_probabilities = self._scores(features)
        if seen is None:
            return Output(self._decisions(features))
        present = self._score_columns
        scores = np.full((len(seen), len(self.shares)), 0.0 if are_probabilities else seen.min() - 1)
        scores[:, present] = seen
        if are_probabilities and self.learner.threshold is not None:
            predicted = (scores[:, 1] >= self.learner.threshold).astype(np.intp)
        elif are_probabilities and self.learner.divide_by_share:
            predicted = present[(seen / self.shares[present]).argmax(axis=1)]
        elif self.sigmoids is not None or self.learner.skips_predict:
            predicted = present[seen.argmax(axis=1)]
        else:
            predicted = self._decisions(features)
        has_margins = self.learner.ranks_by_margin and are_probabilities and len(self.shares) == 2
        if has_margins and hasattr(self.estimator, "decision_function"):
            return Output(predicted, scores, True, margins_of(self.estimator, features)[:, 0] * (2 * present[1] - 1))
        return Output(predicted, scores, are_probabilities)

    @cached_property
    def _score_columns(self) -> Integers:
        """The class of each column of its scores: as it lists them, or else in the order of their labels."""
        listed = getattr(self.estimator, "classes_", None)
        return self.coding.columns(np.flatnonzero(self.shares)) if listed is None else self.coding.codes(listed)

    def _decisions(self, features: Any) -> Labels:
        return self.coding.codes(self.estimator.predict(features))

    def _scores(self, features: Any) -> tuple[Floats | None, bool]:
        """A column for each class seen in training, and whether they are probabilities."""
        if self.sigmoids is not None:
            probabilities = expit(margins_of(self.estimator, features) * self.sigmoids[:, 0] + self.sigmoids[:, 1])
            if probabilities.shape[1] == 1:
                return np.hstack([1 - probabilities, probabilities]), True
            probabilities = np.maximum(probabilities, np.finfo(float).tiny)
            return probabilities / probabilities.sum(axis=1, keepdims=True), True
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(features), dtype=float), True
        if hasattr(self.estimator, "decision_function"):
            if getattr(final := unwrapped(self.estimator)[-1], "decision_function_shape", None) == "ovo":
                # That would give a column for each pair of classes. The setting changes nothing else.
                final.decision_function_shape = "ovr"
            margins = margins_of(self.estimator, features)
            return margins * [-1, 1] if margins.shape[1] == 1 else margins, False
        return None, False


def _fit_among(estimator: Any, features: Floats, labels: Labels, rows: Integers) -> Any:
    if hasattr(estimator, "fit_among"):
        return estimator.fit_among(features, labels, rows)
    return estimator.fit(features[rows], labels[rows])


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
