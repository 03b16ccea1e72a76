"""Choosing an L2 penalty on the training rows, at about the cost of one more fit.

One eigendecomposition gives ridge regression's held-out error under every penalty. Logistic regression borrows that
choice, made on the classes' indicators.
"""

from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.predictors.inner_folds import Folds, InnerFolds

SHARES = 10 ** np.arange(1.5, -5.1, -0.5)  # Simulation: the penalties tried, as shares of the mean eigenvalue.
ENOUGH_TESTED = 5_000  # Budget: no further inner fold is tried once so many rows were held out.


class Choice(NamedTuple):
    penalty: float
    error: float  # The mean squared error of held-out rows, over the outcome's columns.


def best_ridge(features: Floats, outcomes: Floats, inner_folds: InnerFolds) -> Choice | None:
    """None where no row can be held out. `outcomes` has a column for each quantity to predict.

    A row is left out alone only if rows are independent: otherwise its relatives would reward a weak penalty.
    """
    centred = features - features.mean(axis=0)
    penalties = SHARES * np.einsum("ij,ij->", centred, centred) / min(centred.shape)
    if inner_folds.rows is None or len(features) < 3 or not penalties[0]:
        return None
    if inner_folds.rows_are_independent:
        errors = _leave_one_out(centred, outcomes - outcomes.mean(axis=0), penalties)
    elif folds := inner_folds():
        errors = _on_folds(centred, outcomes, penalties, folds)
    else:
        return None
    # Errors within one row's share of the least are a tie, which goes to the strongest penalty.
    best = np.argmax(errors <= errors.min() * (1 + 1 / len(features)))
    return Choice(float(penalties[best]), float(errors[best]))


def _leave_one_out(features: Floats, outcomes: Floats, penalties: Floats) -> Floats:
    """Of centred arrays. A row's held-out residual is its fitted one over 1 − its leverage."""
    eigenvalues, axes = np.linalg.eigh(features.T.dot(features))
    rotated, inverses = features.dot(axes), 1 / (eigenvalues[:, None] + penalties)
    leverages = np.square(rotated).dot(inverses) + 1 / len(features)
    residuals = (own[:, None] - rotated.dot(inverses * own.dot(rotated)[:, None]) for own in outcomes.T)
    return np.asarray(sum(np.square(own / (1 - leverages)).sum(axis=0) for own in residuals) / outcomes.size)


def _on_folds(features: Floats, outcomes: Floats, penalties: Floats, folds: Folds) -> Floats:
    errors, tested = np.zeros(len(penalties)), 0
    for train, test in reversed(folds):
        known = features[train]
        centre, mean = known.mean(axis=0), outcomes[train].mean(axis=0)
        known -= centre
        eigenvalues, axes = np.linalg.eigh(known.T.dot(known))
        rotated, inverses = (features[test] - centre).dot(axes), 1 / (eigenvalues[:, None] + penalties)
        for products, held_out in zip(outcomes[train].T.dot(known).dot(axes), (outcomes[test] - mean).T, strict=True):
            errors += np.square(held_out[:, None] - rotated.dot(inverses * products[:, None])).sum(axis=0)
        if (tested := tested + len(test)) >= ENOUGH_TESTED:
            break
    return np.asarray(errors / (tested * outcomes.shape[1]))
