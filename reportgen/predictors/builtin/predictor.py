"""The built-in models as Predictors. They read the dataset's matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from msgspec import structs

from reportgen.arrays import Floats, Integers
from reportgen.dataset.dataset import Dataset
from reportgen.predictors.learner import FittedLearner
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.search import Axis, search_over
from reportgen.predictors.steps import IMPUTE, ROW_SPACE, ROW_SPACE_IF_MUCH_WIDER, SCALE, Step
from reportgen.predictors.summary import summarise
from reportgen.results import ModelSummary
from reportgen.scoring import Metric


@dataclass(frozen=True)
class BuiltIn(Predictor):
    kind = "stand-in"
    search_in_permutations = "is not tuned"

    axes: tuple[Axis, ...] = ()  # What --tune searches; the first is the main hyperparameter.
    is_tree_based: bool = False

    def features_of(self, dataset: Dataset) -> Floats:
        return dataset.matrix

    def column_features(self, dataset: Dataset) -> Integers:
        return dataset.features.columns.get_indexer(pd.Index(dataset.origins))

    def blinded(self, dataset: Dataset, names: list[str], rows: Integers) -> Floats:
        return np.where(np.isin(dataset.origins, names), 0.0, dataset.matrix[rows])

    def summary(self, fitted: FittedLearner, width: int, has_categories: bool) -> ModelSummary:
        steps = [IMPUTE.name, *["one-hot encoding"] * has_categories, SCALE.name]
        return summarise(self.name, self.kind, self.learner, fitted, steps, steps)

    @property
    def editable(self) -> Self:
        return self

    @property
    def ignores_scale(self) -> bool:
        return self.is_tree_based

    @property
    def takes_ranked_rows(self) -> bool:
        return not self.is_light or any(step.uses_labels for step in self.steps)

    def tuned(self, method: str, metric: Metric, seed: int) -> Self:
        return self if self.learner.search else self.with_learner(search=search_over(self.axes, method, metric, seed))


class LinearModel(BuiltIn):
    is_linear = is_light = True

    def summary(self, fitted: FittedLearner, width: int, has_categories: bool) -> ModelSummary:
        summary = super().summary(fitted, width, has_categories)
        # Counted before the rotation onto the row space, which is only a way to solve it.
        intercepts = np.size(getattr(fitted.estimator, "intercept_", ()))
        parameters = max(1, intercepts) * width + intercepts
        penalty = "an L2 penalty that is tuned inside each training fold"
        return structs.replace(summary, parameters=parameters, regularisation=penalty)

    @property
    def _last_steps(self) -> tuple[Step, ...]:
        # A classifier's iterative solver minds a few more columns less than the others' Hessians do.
        return (ROW_SPACE_IF_MUCH_WIDER if self.learner.classes else ROW_SPACE,)


class Guesser(BuiltIn):
    is_light = True

    def features_of(self, dataset: Dataset) -> Floats:
        return np.empty((len(dataset.features), 0))
