"""The last part of a model: an estimator, and how it is fitted and asked."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from reportgen.arrays import Floats, Integers, Labels
from reportgen.predictors.inner_folds import InnerFolds, governed
from reportgen.predictors.introspection import is_search, parts, splits_rows
from reportgen.predictors.labels import CODES, LabelCoding
from reportgen.predictors.search import Candidate, Search, fits_in
from reportgen.scoring import Predicted


class Output(NamedTuple):
    predicted: Labels
    scores: Floats | None = None  # A column for each class, where the estimator gives scores.
    are_probabilities: bool = False
    margins: Floats | None = None  # As in Predicted, like the next.
    risks: Floats | None = None


@dataclass(frozen=True, eq=False)
class Learner(ABC):
    template: Any  # An unfitted estimator.
    classes: int = 0  # How many there are.
    calibrate: Literal["never", "when wide", "always"] = "never"
    divide_by_share: bool = False
    """Decide by probability over the class's share of the training rows, so that a rare class is not ignored."""
    threshold: float | None = None  # The risk from which a row is called positive, in place of any other rule.
    horizon: float = np.inf  # The time by which the risk of an event is asked for.
    weigh_classes: bool = False
    coding: LabelCoding = CODES
    splits_rows: bool = False  # Whether the estimator cross-validates by itself.
    always: int | None = None
    """The one class that a guess gives. scikit-learn's dummy refuses one that early training rows lack."""
    ranks_by_margin: bool = False  # Whether `decision_function` ranks the rows, as it does for scikit-learn's scorers.
    skips_predict: bool = False  # Whether its decision is taken to be the likeliest class, without asking.
    search: Search | None = None  # For a built-in model: the candidates that the engine chooses among before each fit.
    chooses_penalty: bool = False  # Whether, without a search, its estimator's `chosen_penalty` comes before each fit.

    @property
    def has_search(self) -> bool:
        return self.search is not None or is_search(self.template)

    @property
    def fits_per_search(self) -> int:
        """About how many fits of the estimator one fit of this learner makes."""
        return 1 + fits_in(self.search or self.template) if self.has_search else 1

    def fixed(self, candidate: Candidate) -> Self:
        """With these hyperparameters, and no search."""
        estimator = deepcopy(self.template.estimator if is_search(self.template) else self.template)
        estimator.set_params(**clone(dict(candidate), safe=False))
        still_splits = self.splits_rows and any(map(splits_rows, parts(estimator)))
        return replace(self, template=estimator, splits_rows=still_splits, search=None, chooses_penalty=False)

    def predicted(self, rows: Integers, labels: Labels, output: Output) -> Predicted:
        if any(len(values) != len(rows) for values in output if isinstance(values, np.ndarray)):
            raise ValueError(f"It does not give one prediction for each of {len(rows):,} rows.")
        return Predicted(rows, labels, classes=self.classes, horizon=self.horizon, **output._asdict())

    @abstractmethod
    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds) -> "FittedLearner": ...

    def _fitted(self, features: Any, labels: Labels, inner_folds: InnerFolds, **weights: Floats) -> Any:
        estimator, shown = deepcopy(self.template), self.coding.among(labels).shown(labels, features)
        with governed(inner_folds if self.splits_rows else None, estimator, labels) as routed:
            estimator.fit(features, shown, **weights, **routed)
        return estimator


@dataclass(frozen=True)
class FittedLearner:
    learner: Learner
    estimator: Any

    def predict(self, features: Any) -> Output:
        return Output(np.ravel(self.estimator.predict(features)).astype(float))


class Regressor(Learner):
    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds) -> FittedLearner:
        return FittedLearner(self, self._fitted(features, labels, inner_folds))
