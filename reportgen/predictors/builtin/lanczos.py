"""Ridge regression's held-out error under every penalty, on a table too large to decompose.

Adding a penalty leaves the Krylov space of XᵀX as it is, so one run of Lanczos's method serves them all. The folds and
the outcome's columns run side by side, and each step reads the table twice.
"""

from collections.abc import Callable, Iterator

import numpy as np

from reportgen.arrays import Floats
from reportgen.predictors.builtin.compact import Compact
from reportgen.predictors.inner_folds import Folds

SOLVED = 3e-3  # Simulation: the normal equations' residual under the strongest penalty, over their right-hand side.


def held_out_errors(
    table: Compact, outcomes: Floats, penalties: Floats, folds: Folds
) -> Iterator[tuple[Floats, Floats]]:
    """After each step and for each penalty: the mean squared error, and whether its equations are solved."""
    is_known = np.zeros((len(folds), 1, table.length))
    for own, (train, _) in zip(is_known, folds, strict=True):
        own[0, train] = 1
    means = is_known / is_known.sum(axis=2, keepdims=True)
    tested = np.concatenate([test for _, test in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])

    def centred(values: Floats) -> Floats:
        return np.asarray(values - np.vecdot(values, means)[..., None])

    def times(vectors: Floats, product: Callable[[Floats], Floats]) -> Floats:
        return product(vectors.reshape(-1, vectors.shape[2])).astype(float).reshape(*vectors.shape[:2], -1)

    wanted = centred(outcomes.T)
    vector, length = _unit(times(wanted * is_known, table.sums))
    misses = np.repeat(wanted[fold_of, :, tested][..., None], len(penalties), axis=2)
    # The tridiagonal system is eliminated as it grows, as in Saad's D-Lanczos, but for the test rows' predictions only.
    earlier, direction = np.zeros_like(vector), np.zeros_like(misses)
    pivots, links, weights = np.ones_like(penalties), np.zeros_like(length), length
    # Under a weaker penalty, the same residual hides a larger error.
    limit = SOLVED * length * np.sqrt(penalties / penalties.max())
    while True:
        scores = centred(times(vector, table.scores))
        following = times(scores * is_known, table.sums) - links * earlier
        diagonal = np.vecdot(following, vector)[..., None]
        pivots = diagonal + penalties - links**2 / pivots
        direction = (scores[fold_of, :, tested][..., None] - links[fold_of] * direction) / pivots[fold_of]
        misses -= weights[fold_of] * direction
        earlier, (vector, links) = vector, _unit(following - diagonal * vector)
        weights = -weights * links / pivots
        errors = np.einsum("ijk,ijk->k", misses, misses) / (len(tested) * outcomes.shape[1])
        yield errors, (np.abs(weights) <= limit).all(axis=(0, 1))


def _unit(vectors: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1), lengths
