"""L-BFGS for the penalised log loss, where there are too many weights to afford a Hessian."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, logit

from reportgen.arrays import Floats, Labels
from reportgen.predictors.builtin.compact import Compact
from reportgen.predictors.solvers import Solve, bfgs_update

REMEMBERED = 6  # Budget: earlier steps that shape the next one.
MOST_STEPS = 5_000  # Budget.
MOST_TRIALS = 30  # Budget: lengths tried for one step.
CONVERGED = 1e-7  # Simulation: the squared Newton decrement, for each row, that leaves risks right to about 0.002.
LOWEST_LOG = -60  # Judgement: well above the log of the least normal number in single precision.
LEVEL = 0.5  # Simulation: a step ends where the loss's slope has shrunk to this share.


def lbfgs(table: Compact, members: Labels, penalty: float, row_weights: Floats | None = None) -> Floats:
    """As `multinomial_newton`. For two classes, `members` has a row for the second alone, and so has the result."""
    ridge = np.append(np.full(len(table.centre), penalty), 0)
    shares, targets = np.average(members, axis=1, weights=row_weights), members.astype(np.float32)
    residuals_at = partial(_residuals, targets, row_weights)

    def gradient_at(weights: Floats, residuals: Floats) -> Floats:
        return np.asarray(table.sums(residuals) + ridge * weights)

    weights = np.zeros((len(members), len(ridge)))
    weights[:, -1] = logit(shares) if len(members) == 1 else np.log(shares)
    scores = table.scores(weights)
    residuals = residuals_at(scores)
    gradient = gradient_at(weights, residuals)
    mass = np.mean(shares * (1 - shares)) * (1 if row_weights is None else row_weights.mean())
    diagonal = np.tile(mass * table.squares + ridge, len(members))
    # Under a weak penalty the loss has flat directions, which the estimated decrement misses.
    limit = CONVERGED * table.length * np.sqrt(penalty / diagonal.mean())
    history: deque[tuple[Floats, Floats]] = deque(maxlen=REMEMBERED)
    for _ in range(MOST_STEPS):
        step = -_inverse_hessian(diagonal, history)(gradient.ravel()).reshape(weights.shape)
        if (decrement := -float(np.vdot(gradient, step))) < limit:
            weights += step
            break
        shift = table.scores(step)
        bend = float(np.vdot(ridge * step, step))
        length, scores, residuals = _line_search(residuals_at, scores, residuals, shift, decrement, bend)
        weights += length * step
        earlier, gradient = gradient, gradient_at(weights, residuals)
        history.append((length * step.ravel(), (gradient - earlier).ravel()))
    weights[:, -1] -= weights[:, :-1] @ table.centre
    return weights


def _residuals(targets: Floats, row_weights: Floats | None, scores: Floats) -> Floats:
    if len(scores) == 1:
        residuals: Floats = expit(scores)
    else:
        residuals = scores - scores.max(axis=0)
        # Probabilities too small for single precision would slow every product that they enter.
        if residuals.min() < LOWEST_LOG:
            residuals.clip(LOWEST_LOG, 0, out=residuals)
        np.exp(residuals, out=residuals)
        residuals *= 1 / residuals.sum(axis=0)
    residuals -= targets
    if row_weights is not None:
        residuals *= row_weights
    return residuals


def _inverse_hessian(diagonal: Floats, history: deque[tuple[Floats, Floats]]) -> Solve:
    """The diagonal, scaled to suit the last step, and then updated by each remembered one."""
    inverse = 1 / diagonal
    if history:
        step, change = history[-1]
        inverse *= abs(step @ change) / (change @ (inverse * change))
    solve: Solve = inverse.__mul__
    for step, change in history:
        solve = bfgs_update(solve, step, change)
    return solve


def _line_search(
    residuals_at: Callable[[Floats], Floats],
    scores: Floats,
    residuals: Floats,
    shift: Floats,
    decrement: float,
    bend: float,
) -> tuple[float, Floats, Floats]:
    """A step's length, and the scores and residuals there. It follows the slope alone, which rises with the length.

    `shift` is the whole step's change in the scores, and `bend` the penalty's curvature along it.
    """
    short, long, length = 0.0, np.inf, 1.0
    for trial in range(MOST_TRIALS):
        moved = scores + (shift if length == 1 else length * shift)
        after = residuals_at(moved)
        risen = float((np.vdot(after - residuals, shift) + length * bend) / decrement)
        if abs(risen - 1) <= LEVEL or trial == MOST_TRIALS - 1:
            break
        short, long = (length, long) if risen < 1 else (short, length)
        secant = length / max(risen, 0.1)
        length = secant if short < secant < long else (short + long) / 2
    return length, moved, after
