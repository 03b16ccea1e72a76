"""Choosing an L2 penalty on the training rows, at about the cost of one more fit.

One eigendecomposition gives ridge regression's held-out error under every penalty, or on a large table one run of
Lanczos's method. Logistic regression borrows that choice, made on the classes' indicators.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.predictors.builtin.compact import Compact, compact
from reportgen.predictors.builtin.lanczos import held_out_errors
from reportgen.predictors.inner_folds import Folds, InnerFolds
from reportgen.predictors.solvers import BLOCK_ROWS

SHARES = 10 ** np.arange(1.5, -5.1, -0.5)  # Simulation: the penalties tried, as shares of the mean eigenvalue.
ENOUGH_TESTED = 5_000  # Budget: no further inner fold is tried once so many rows were held out.
LARGE = 120  # Budget: from so many rows and columns, iterating is cheaper than a decomposition in each fold.
LARGE_IF_INDEPENDENT = 300  # Budget: the same for the one decomposition that leaves out each row.
LARGE_PER_OUTCOME = 50  # Budget: the same for each column of the outcome.
FEWEST_STEPS = 20  # Simulation: enough for a weak penalty to show its worth, where features are nearly collinear.


class Choice(NamedTuple):
    penalty: float
    error: float  # The mean squared error of held-out rows, over the outcome's columns.


def best_ridge(features: Floats, outcomes: Floats, inner_folds: InnerFolds) -> Choice | None:
    """None where no row can be held out. `outcomes` has a column for each quantity to predict.

    A row is left out alone only if rows are independent: otherwise its relatives would reward a weak penalty. A
    large table takes the inner folds too, as they need no decomposition.
    """
    if inner_folds.rows is None or len(features) < 3:
        return None
    large = LARGE_IF_INDEPENDENT if inner_folds.rows_are_independent else LARGE
    is_large = min(features.shape) >= max(large, LARGE_PER_OUTCOME * outcomes.shape[1])
    table = compact(features) if is_large else None
    centred = features if table else features - features.mean(axis=0)
    squares = table.total_variance * len(features) if table else np.einsum("ij,ij->", centred, centred)
    penalties = SHARES * squares / min(features.shape)
    if not squares:
        return None
    if inner_folds.rows_are_independent and not is_large:
        errors = _leave_one_out(centred, outcomes - outcomes.mean(axis=0), penalties)
    elif folds := _last_few(inner_folds()):
        iterated = _iterated(table, outcomes, penalties, folds) if table else None
        errors = _on_folds(centred, outcomes, penalties, folds) if iterated is None else iterated
    else:
        return None
    best = _best(errors, len(features))
    return Choice(float(penalties[best]), float(errors[best]))


def _last_few(folds: Folds) -> Folds:
    tested = np.cumsum([len(test) for _, test in reversed(folds)])
    return folds[::-1][: int(np.searchsorted(tested, ENOUGH_TESTED)) + 1]


def _best(errors: Floats, rows: int) -> int:
    """Errors within one row's share of the least are a tie, which goes to the strongest penalty."""
    return int(np.argmax(errors <= errors.min() * (1 + 1 / rows)))


def _leave_one_out(features: Floats, outcomes: Floats, penalties: Floats) -> Floats:
    """Of centred arrays. A row's held-out residual is its fitted one over 1 − its leverage."""
    eigenvalues, axes = np.linalg.eigh(features.T.dot(features))
    inverses, errors = 1 / (eigenvalues + penalties[:, None]), np.zeros(len(penalties))
    products = outcomes.T.dot(features).dot(axes)
    for start in range(0, len(features), BLOCK_ROWS):
        rotated = axes.T.dot(features[start : start + BLOCK_ROWS].T)
        inflation = 1 / (1 - 1 / len(features) - inverses.dot(np.square(rotated)))
        for own, product in zip(outcomes[start : start + BLOCK_ROWS].T, products, strict=True):
            residuals = (inverses * product).dot(rotated)
            residuals -= own
            residuals *= inflation
            errors += np.vecdot(residuals, residuals)
    return errors / outcomes.size


def _on_folds(features: Floats, outcomes: Floats, penalties: Floats, folds: Folds) -> Floats:
    errors = np.zeros(len(penalties))
    for train, test in folds:
        known = features[train]
        centre, mean = known.mean(axis=0), outcomes[train].mean(axis=0)
        known -= centre
        eigenvalues, axes = np.linalg.eigh(known.T.dot(known))
        rotated, inverses = (features[test] - centre).dot(axes), 1 / (eigenvalues[:, None] + penalties)
        for products, held_out in zip(outcomes[train].T.dot(known).dot(axes), (outcomes[test] - mean).T, strict=True):
            errors += np.square(held_out[:, None] - rotated.dot(inverses * products[:, None])).sum(axis=0)
    return np.asarray(errors / (sum(len(test) for _, test in folds) * outcomes.shape[1]))


def _iterated(table: Compact, outcomes: Floats, penalties: Floats, folds: Folds) -> Floats | None:
    """The same, solved as far as one penalty past the best. None once a decomposition would have been cheaper."""
    steps = held_out_errors(table, outcomes, penalties, folds)
    for errors, is_solved in islice(steps, FEWEST_STEPS, min(table.length, len(table.centre))):
        if is_solved[: errors.argmin() + 2].all():
            return errors
    return None
