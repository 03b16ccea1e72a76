"""Newton's method for the penalised log loss, of two classes or of several.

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

BLOCK_ROWS = 4_096
MOST_STEPS = 300
CONVERGED = 1e-8
"""Twice the fall in the summed loss that one more step promises."""
FLOOR = 1e-10
"""Keeps the curvature of an unpenalised weight above zero."""
CHEAP_CURVATURE, WEIGHTS_PER_STEP = 1_500_000, 2
"""From so many rows × weights² the curvature is dear, and is kept for one step for every so many weights."""
STALE = 0.7
"""It is not kept once the loss has fallen to this share of what it was."""

Solve: TypeAlias = Callable[[Floats], Floats]


def newton(features: Floats, targets: Labels, penalty: float) -> Floats:
    """The weights, intercept last, that minimise log loss + penalty × ‖weights‖² / 2. Targets lie in [0, 1]."""
    columns, ridge = _with_intercept(features, penalty)
    target_sums = columns.dot(targets.astype(float))

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        scores = weights @ columns
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return softplus.sum() + weights @ (ridge * weights / 2 - target_sums), np.exp(scores - softplus)

    def gradient(chances: Floats) -> Floats:
        return np.asarray(columns.dot(chances) - target_sums)

    start = np.zeros(len(columns))
    start[-1] = logit(targets.mean())
    return _minimise(start, ridge, evaluate, gradient, lambda chances: _gram(columns, chances * (1 - chances)))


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

    def gradient(chances: Floats) -> Floats:
        return np.asarray((contrasts @ chances).dot(columns.T).ravel() - target_sums)

    def curvature(chances: Floats) -> Floats:
        means = contrasts @ chances
        blocks = np.zeros((count, width, count, width))
        for first in range(count):
            covariances = (contrasts[first] * contrasts[first:]) @ chances - means[first] * means[first:]
            for second, covariance in enumerate(covariances, start=first):
                blocks[first, :, second] = _gram(columns, covariance)
        return blocks.reshape(len(ridge), -1)

    start = np.zeros((count, width))
    start[:, -1] = contrasts @ np.log(members.mean(axis=1))
    return contrasts.T @ _minimise(start.ravel(), ridge, evaluate, gradient, curvature).reshape(count, width)


def _minimise(
    weights: Floats,
    ridge: Floats,
    evaluate: Callable[[Floats], tuple[float, Floats]],
    gradient_at: Callable[[Floats], Floats],
    curvature_at: Callable[[Floats], Floats],
) -> Floats:
    """`evaluate` gives the loss and the probabilities, from which the others give its slopes without the ridge."""
    loss, chances = evaluate(weights)
    gradient = gradient_at(chances) + ridge * weights
    is_dear = chances.shape[-1] * len(weights) ** 2 > CHEAP_CURVATURE
    kept_for = max(1, len(weights) // WEIGHTS_PER_STEP) if is_dear else 1
    solve, fresh_loss = solver(curvature_at(chances), ridge + FLOOR), loss
    for number in range(1, MOST_STEPS):
        step = solve(gradient)
        if (promised := gradient @ step) < CONVERGED + 1e-14 * loss:
            return weights - step
        trial = evaluate(weights - step)
        # Where the classes can be separated the loss falls faster than promised, and a longer step saves several.
        if loss - trial[0] > 0.55 * promised:
            while (further := evaluate(weights - 2 * step))[0] < trial[0]:
                step, trial = 2 * step, further
        while trial[0] > loss:
            step /= 2
            trial = evaluate(weights - step)
        weights, (loss, chances), earlier = weights - step, trial, gradient
        gradient = gradient_at(chances) + ridge * weights
        if number % kept_for and loss > STALE * fresh_loss:
            solve = _corrected(solve, step, earlier - gradient)
        else:
            solve, fresh_loss = solver(curvature_at(chances), ridge + FLOOR), loss
    return weights


def _corrected(solve: Solve, step: Floats, change: Floats) -> Solve:
    """The BFGS update: an old curvature, brought into line with how the gradient changed over one step."""
    bend = step @ change

    def corrected(gradient: Floats) -> Floats:
        share = step @ gradient / bend
        rest = solve(gradient - share * change)
        return np.asarray(rest + step * (share - change @ rest / bend))

    return corrected if bend > 0 else solve


def solver(curvature: Floats, ridge: Floats | float) -> Solve:
    """Reads the upper triangle only. Rounding can leave a flat loss without a Cholesky factor."""
    curvature.flat[:: len(curvature) + 1] += ridge
    factor, failed = dpotrf(curvature.T, lower=True, clean=False)
    if failed:
        return np.linalg.pinv(curvature.T, hermitian=True).dot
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
