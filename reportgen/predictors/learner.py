"""The last part of a model: an estimator, and how its output becomes scores and decisions."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from reportgen.arrays import Floats, Labels
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.introspection import FORESTS, is_a, is_search, parts, splits_rows
from reportgen.predictors.labels import CODES, Naming
from reportgen.predictors.platt import margins_of, sigmoid_for
from reportgen.predictors.search import Candidate, Search

PREDICT_THE_LIKELIEST = ("LogisticRegression", *FORESTS)
"""Their `predict` would only work out the probabilities again."""


class Output(NamedTuple):
    predicted: Labels
    scores: Floats | None = None
    """A column for each class, where the estimator gives scores."""
    are_probabilities: bool = False


@dataclass(frozen=True, eq=False)
class Learner:
    template: Any
    """An unfitted estimator."""
    classes: int
    """Zero for regression."""
    calibrate: Literal["never", "when wide", "always"] = "never"
    divide_by_share: bool = False
    """Decide by probability over the class's share of the training rows, so that a rare class is not ignored."""
    weigh_classes: bool = False
    naming: Naming = CODES
    splits_rows: bool = False
    """Whether the estimator cross-validates by itself."""
    always: int | None = None
    """The one class that a guess gives. scikit-learn's dummy refuses one that early training rows lack."""
    search: Search | None = None
    """For a built-in model: the candidates that the engine chooses among before each fit."""

    @property
    def is_tuned(self) -> bool:
        return self.search is not None or is_search(self.template)

    def fixed(self, candidate: Candidate) -> Self:
        """With these hyperparameters, and no search."""
        estimator = deepcopy(self.template.estimator if is_search(self.template) else self.template)
        estimator.set_params(**clone(dict(candidate), safe=False))
        still_splits = self.splits_rows and any(map(splits_rows, parts(estimator)))
        return replace(self, template=estimator, splits_rows=still_splits, search=None)

    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds) -> "FittedLearner":
        if not self.classes:
            return FittedLearner(self, self._fitted(features, labels, inner_folds))
        if self.always is not None:
            return FittedLearner(self, None, np.eye(self.classes)[self.always])
        shares = np.bincount(labels, minlength=self.classes) / len(labels)
        if np.count_nonzero(shares) == 1:
            return FittedLearner(self, None, shares)
        calibrates = self.calibrate == "always" or (self.calibrate == "when wide" and features.shape[1] >= len(labels))
        sigmoids = self._sigmoids(features, labels, inner_folds) if calibrates else None
        weights = {"sample_weight": 1 / (np.count_nonzero(shares) * shares[labels])} if self.weigh_classes else {}
        estimator = self._fitted(features, labels, inner_folds, **weights)
        return FittedLearner(self, estimator, shares, sigmoids, self.naming.among(labels))

    def _fitted(self, features: Any, labels: Labels, inner_folds: InnerFolds, **weights: Floats) -> Any:
        estimator, shown = deepcopy(self.template), self.naming.among(labels).shown(labels, features)
        if self.splits_rows:
            inner_folds.govern(estimator, labels, shown)
        estimator.fit(features, shown, **weights)
        return estimator

    def _sigmoids(self, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Floats | None:
        """Platt's slope and intercept for each class, as CalibratedClassifierCV(ensemble=False) fits them."""
        present = np.unique(labels)
        folds = inner_folds()
        if not folds:
            return None
        tested = np.concatenate([test for _, test in folds])
        if any(len(np.unique(labels[rows])) < len(present) for rows in (tested, *(train for train, _ in folds))):
            return None
        fits = ((deepcopy(self.template).fit(features[train], labels[train]), test) for train, test in folds)
        margins = np.vstack([margins_of(fitted, features[test]) for fitted, test in fits])
        held_out = labels[tested]
        scored = present[-margins.shape[1] :]
        return np.array([sigmoid_for(margins[:, column], held_out == label) for column, label in enumerate(scored)])


@dataclass(frozen=True)
class FittedLearner:
    learner: Learner
    estimator: Any
    """None where only one class can be predicted."""
    shares: Floats | None = None
    sigmoids: Floats | None = None
    naming: Naming = CODES

    def predict(self, features: Any) -> Output:
        if self.shares is None:
            return Output(np.ravel(self.estimator.predict(features)).astype(float))
        if self.estimator is None:
            certain = np.tile(self.shares, (features.shape[0], 1))
            return Output(certain.argmax(axis=1), certain, are_probabilities=True)
        present = self.naming.columns(np.flatnonzero(self.shares))
        seen, are_probabilities = self._scores(features)
        if seen is None:
            return Output(self._decisions(features))
        scores = np.full((len(seen), len(self.shares)), 0.0 if are_probabilities else seen.min() - 1)
        scores[:, present] = seen
        if are_probabilities and self.learner.divide_by_share:
            predicted = present[(seen / self.shares[present]).argmax(axis=1)]
        elif self.sigmoids is not None or is_a(self.estimator, *PREDICT_THE_LIKELIEST):
            predicted = present[seen.argmax(axis=1)]
        else:
            predicted = self._decisions(features)
        return Output(predicted, scores, are_probabilities)

    def _decisions(self, features: Any) -> Labels:
        return self.naming.codes(self.estimator.predict(features))

    def _scores(self, features: Any) -> tuple[Floats | None, bool]:
        """A column for each class seen in training, and whether they are probabilities."""
        if self.sigmoids is not None:
            chances = expit(margins_of(self.estimator, features) * self.sigmoids[:, 0] + self.sigmoids[:, 1])
            if chances.shape[1] == 1:
                return np.hstack([1 - chances, chances]), True
            chances = np.maximum(chances, np.finfo(float).tiny)
            return chances / chances.sum(axis=1, keepdims=True), True
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(features), dtype=float), True
        if hasattr(self.estimator, "decision_function"):
            margins = margins_of(self.estimator, features)
            margins = margins * [-1, 1] if margins.shape[1] == 1 else margins
            # One-against-one gives a column for each pair of classes, which scores no class.
            is_pairwise = getattr(self.estimator, "decision_function_shape", None) == "ovo" and margins.shape[1] > 2
            return None if is_pairwise else margins, False
        return None, False
