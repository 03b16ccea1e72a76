"""Newton's method for the penalised log loss, of two classes or of several, and for Cox's partial likelihood.

Large products use `dot`: `@` keeps other threads waiting when its result is small.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.linalg import helmert
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.special import logit

from reportgen.arrays import Floats, Labels
from reportgen.scoring.cox import PartialLikelihood
from reportgen.scoring.follow_up import FollowUp

BLOCK_ROWS = 4_096  # Budget: about what the processor's cache holds.
MOST_STEPS = 300  # Budget.
CONVERGED = 1e-8  # Judgement: the squared Newton decrement at which the search stops.
FLOOR = 1e-10  # Judgement: added to the Hessian's diagonal, to keep it positive without a penalty.
CHEAP_HESSIAN = 1_500_000  # Budget: from so many rows × weights², a Hessian is reused for several steps.
WEIGHTS_PER_STEP = 2  # Budget: one step for every so many weights.
STALE = 0.7  # Budget: it is computed anew once the loss has fallen to this share of what it was.

Solve: TypeAlias = Callable[[Floats], Floats]


def newton(features: Floats, targets: Labels, penalty: float) -> Floats:
    """The weights, intercept last, that minimise log loss + penalty × ‖weights‖² / 2. Targets lie in [0, 1]."""
    columns, ridge = _with_intercept(features, penalty)
    target_sums = columns.dot(targets.astype(float))

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        scores = weights @ columns
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return softplus.sum() + weights @ (ridge * weights / 2 - target_sums), np.exp(scores - softplus)

    def gradient(probabilities: Floats) -> Floats:
        return np.asarray(columns.dot(probabilities) - target_sums)

    start = np.zeros(len(columns))
    start[-1] = logit(targets.mean())
    return _minimise(start, ridge, evaluate, gradient, lambda risks: _gram(columns, risks * (1 - risks)))


def multinomial_newton(features: Floats, members: Labels, penalty: float) -> Floats:
    """The same with a row of weights for each class; `members` has a row for each too.

    At the optimum the classes' weights sum to zero, so it is sought among their orthonormal contrasts: one row fewer.
    """
    columns, ridge = _with_intercept(features, penalty)
    contrasts = _contrasts(len(members))
    count, width = len(contrasts), len(columns)
    ridge, target_sums = np.tile(ridge, count), (contrasts @ members @ columns.T).ravel()

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        scores = contrasts.T @ weights.reshape(count, width) @ columns
        highest = scores.max(axis=0)
        raised = np.exp(scores - highest)
        total = raised.sum(axis=0)
        return (highest + np.log(total)).sum() + weights @ (ridge * weights / 2 - target_sums), raised / total

    def gradient(probabilities: Floats) -> Floats:
        return np.asarray((contrasts @ probabilities).dot(columns.T).ravel() - target_sums)

    def hessian(probabilities: Floats) -> Floats:
        means = contrasts @ probabilities
        blocks = np.zeros((count, width, count, width))
        for first in range(count):
            covariances = (contrasts[first] * contrasts[first:]) @ probabilities - means[first] * means[first:]
            for second, covariance in enumerate(covariances, start=first):
                blocks[first, :, second] = _gram(columns, covariance)
        return blocks.reshape(len(ridge), -1)

    start = np.zeros((count, width))
    start[:, -1] = contrasts @ np.log(members.mean(axis=1))
    return contrasts.T @ _minimise(start.ravel(), ridge, evaluate, gradient, hessian).reshape(count, width)


def cox_newton(features: Floats, follow_up: FollowUp, penalty: float) -> Floats:
    """The weights that minimise minus the log partial likelihood + penalty × ‖weights‖² / 2."""
    ridge = np.full(features.shape[1], penalty)

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        log_hazards = features.dot(weights)
        return PartialLikelihood(follow_up, log_hazards).loss + penalty * float(weights @ weights) / 2, log_hazards

    def gradient(log_hazards: Floats) -> Floats:
        return PartialLikelihood(follow_up, log_hazards).gradient(features)

    def hessian(log_hazards: Floats) -> Floats:
        return PartialLikelihood(follow_up, log_hazards).hessian(features)

    return _minimise(np.zeros(len(ridge)), ridge, evaluate, gradient, hessian)


def _minimise(
    weights: Floats,
    ridge: Floats,
    evaluate: Callable[[Floats], tuple[float, Floats]],
    gradient_at: Callable[[Floats], Floats],
    hessian_at: Callable[[Floats], Floats],
) -> Floats:
    """`evaluate` gives the loss and the fitted values, and the others give the unpenalised derivatives from those."""
    loss, probabilities = evaluate(weights)
    gradient = gradient_at(probabilities) + ridge * weights
    is_costly = probabilities.shape[-1] * len(weights) ** 2 > CHEAP_HESSIAN
    kept_for = max(1, len(weights) // WEIGHTS_PER_STEP) if is_costly else 1
    solve, fresh_loss = solver(hessian_at(probabilities), ridge + FLOOR), loss
    for number in range(1, MOST_STEPS):
        step = solve(gradient)
        if (decrement := gradient @ step) < CONVERGED + 1e-14 * loss:
            return weights - step
        trial = evaluate(weights - step)
        # Where the classes are separable the loss falls faster than predicted, and a longer step saves several.
        if loss - trial[0] > 0.55 * decrement:
            while (further := evaluate(weights - 2 * step))[0] < trial[0]:
                step, trial = 2 * step, further
        while trial[0] > loss:
            step /= 2
            trial = evaluate(weights - step)
        weights, (loss, probabilities), earlier = weights - step, trial, gradient
        gradient = gradient_at(probabilities) + ridge * weights
        if number % kept_for and loss > STALE * fresh_loss:
            solve = bfgs_update(solve, step, earlier - gradient)
        else:
            solve, fresh_loss = solver(hessian_at(probabilities), ridge + FLOOR), loss
    return weights


def bfgs_update(solve: Solve, step: Floats, change: Floats) -> Solve:
    """The BFGS update: an old Hessian, brought into line with how the gradient changed over one step."""
    curvature = step @ change

    def updated(gradient: Floats) -> Floats:
        share = step @ gradient / curvature
        rest = solve(gradient - share * change)
        return np.asarray(rest + step * (share - change @ rest / curvature))

    return updated if curvature > 0 else solve


def solver(hessian: Floats, ridge: Floats | float) -> Solve:
    """Reads the upper triangle only. Rounding can leave a flat loss without a Cholesky factor."""
    hessian.flat[:: len(hessian) + 1] += ridge
    factor, failed = dpotrf(hessian.T, lower=True, clean=False)
    if failed:
        return np.linalg.pinv(hessian.T, hermitian=True).dot
    return lambda gradient: dpotrs(factor, gradient, lower=True)[0]


def _gram(columns: Floats, weights: Floats) -> Floats:
    """In blocks, which stay in the processor's cache and spare a copy of the table."""
    if len(weights) > BLOCK_ROWS:
        blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(weights), BLOCK_ROWS))
        return np.asarray(sum(_gram(columns[:, block], weights[block]) for block in blocks))
    if weights.min() < 0:
        return np.asarray((columns * weights).dot(columns.T))
    # NumPy halves the work of a product with its own transpose.
    weighted = columns * np.sqrt(weights)
    return np.asarray(weighted.dot(weighted.T))


def _with_intercept(features: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The features as rows, then a row of ones, and the penalty on each."""
    columns = np.empty((features.shape[1] + 1, len(features)))
    columns[-1] = 1
    for start in range(0, len(features), BLOCK_ROWS):
        columns[:-1, start : start + BLOCK_ROWS] = features[start : start + BLOCK_ROWS].T
    ridge = np.full(len(columns), penalty)
    ridge[-1] = 0
    return columns, ridge


@cache
def _contrasts(classes: int) -> Floats:
    return np.asarray(helmert(classes))
