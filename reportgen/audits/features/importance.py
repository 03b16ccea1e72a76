"""How much a fitted model leans on each of the table's own columns, fold by fold."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers
from reportgen.designs.design import Fold
from reportgen.engine.fitting import Fitted
from reportgen.engine.study import Study
from reportgen.predictors.learner import Output
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.steps import Imputer
from reportgen.scoring import Predicted, Predictions


def weights(study: Study, model: Predictor, folds: list[Fold]) -> Floats:
    """For each fold and feature of a built-in linear model, the SD of what the feature adds to its score.

    For a number that is the standardised coefficient, and keeps its sign where there is one score.
    """
    numbers, owners = study.dataset.numeric.shape[1], model.column_features(study.dataset)
    found = np.zeros((len(folds), study.dataset.features.shape[1]))
    for row, fold, slopes in zip(found, folds, study.engine.ask(model, folds, _slopes), strict=True):
        training = Imputer().fit_transform(study.dataset.matrix[fold.train])
        scaled = slopes[:, :numbers] * training[:, :numbers].std(axis=0)
        row[owners[:numbers]] = scaled[0] if len(scaled) == 1 else np.sqrt(np.square(scaled).mean(axis=0))
        for owner in np.unique(owners[numbers:]):
            added = training[:, owners == owner] @ slopes[:, owners == owner].T
            row[owner] = np.sqrt(added.var(axis=0).mean())
    return found


def _slopes(fitted: Fitted, fold: Fold, test: Floats) -> Floats:
    """Each score's slope in each column of the matrix, found by undoing the linear steps before the estimator."""
    slopes = np.atleast_2d(getattr(fitted.learner.estimator, "coef_", 0.0))
    _, remover, scaler, rotation = fitted.transformers
    whole = np.zeros((len(slopes), test.shape[1]))
    if fitted.learner.estimator is not None:
        whole[:, remover.kept] = rotation.undo(slopes) / scaler.spread
    return whole


def shuffled(study: Study, shuffles: int) -> tuple[Predictions, list[Predictions]]:
    """The model's predictions on one round of folds, and then with each feature shuffled among the test rows.

    Each shuffle stands as a repeat.
    """
    folds, labels = study.design.splits[0], study.target.values
    features = study.dataset.features.shape[1]
    owners = study.model.column_features(study.dataset)
    answers = study.engine.ask(study.model, folds, partial(_with_each_shuffled, owners, shuffles))

    def predicted(fold: Fold, output: Output, copy: int) -> Predicted:
        rows = np.tile(fold.test, features + 1)
        every_copy = study.model.learner.predicted(rows, labels[rows], output)
        return every_copy.at(slice(copy * len(fold.test), (copy + 1) * len(fold.test)))

    def of_copy(copy: int) -> Predictions:
        pairs = list(zip(folds, answers, strict=True))
        return Predictions([[predicted(fold, each[n], copy) for fold, each in pairs] for n in range(shuffles)])

    return of_copy(features), [of_copy(feature) for feature in range(features)]


def _with_each_shuffled(owners: Integers, shuffles: int, fitted: Fitted, fold: Fold, test: Any) -> list[Output]:
    """One call predicts a copy of the test rows for each feature, and an intact one last: calls cost more than rows."""
    rows, copies = np.arange(len(fold.test)), owners.max() + 2
    order, outputs = np.argsort(fold.design.ranks_of(fold.test)), []
    for number in range(shuffles):
        sources = np.tile(rows, (len(owners), copies, 1))
        sources[np.arange(len(owners)), owners] = fold.design.random("importance", number).permutation(order)[
            np.argsort(order)
        ]
        sources = sources.reshape(len(owners), -1)
        if isinstance(test, pd.DataFrame):
            stacked = pd.DataFrame({name: test[name].array.take(sources[place]) for place, name in enumerate(test)})
            outputs.append(fitted.predict(stacked))
        else:
            outputs.append(fitted.predict(np.take_along_axis(test, sources.T, axis=0)))
    return outputs
