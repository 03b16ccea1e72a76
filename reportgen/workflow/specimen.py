"""One fitted model, kept for long enough to describe it and to time a prediction."""

from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from reportgen.designs.design import Fold
from reportgen.engine.fitting import Fitted, take
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Model
from reportgen.predictors.sklearn.summary import describe
from reportgen.results.result import ModelSummary

TIMED_PREDICTIONS = 5


def inspect(study: Study) -> tuple[ModelSummary, float]:
    """The model's description, and the mean seconds that it takes to predict one row."""
    dataset, fold = study.dataset, study.for_comparisons().design.splits[0][-1]
    question = partial(_inspect, study.model, dataset.matrix.shape[1], bool(dataset.categorical))
    answer: tuple[ModelSummary, float] = study.engine.ask(study.model, [fold], question)[0]
    return answer


def _inspect(
    model: Model, width: int, has_categories: bool, fitted: Fitted, fold: Fold, test: Any
) -> tuple[ModelSummary, float]:
    started = perf_counter()
    for _ in range(TIMED_PREDICTIONS):
        fitted.predict(take(test, np.arange(1)))
    seconds = (perf_counter() - started) / TIMED_PREDICTIONS
    return describe(model, fitted.learner, width, has_categories), seconds
