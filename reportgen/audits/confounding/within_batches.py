"""What a batch has to do with the outcome, and predictions scored as if it had nothing."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from reportgen.arrays import Floats, Integers, Labels
from reportgen.designs.design import Design, Fold, Splits
from reportgen.scoring import association
from reportgen.scoring.predictions import Predicted, Predictions

PERMUTATIONS, ENOUGH_AS_LARGE = 399, 8
MOST_COPIES, MOST_COPIED_ROWS = 20, 10_000
FULL_WEIGHT_ROWS = 100
"""Batches count equally from this size, so that the largest does not speak for all. Smaller ones count for less."""
MOST_FOLDS = 10


def strength(batches: Integers, labels: Labels, has_classes: bool) -> float:
    """Cramér's V, or for a quantity the correlation ratio: 0 for no link, 1 where the batch gives the outcome."""
    if not has_classes:
        between = np.bincount(batches, labels - labels.mean()) ** 2 / np.bincount(batches)
        return float(np.sqrt(between.sum() / (len(labels) * labels.var())))
    table = association.cross_table(batches, labels)
    excess = np.sum(table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))) - 1
    return float(np.sqrt(max(0.0, excess) / (min(table.shape) - 1)))


def p_value(design: Design, batches: Integers, values: Floats, given: Floats) -> float:
    """Whether the values differ between batches, beyond what the given columns explain (Freedman and Lane).

    The arrays hold the design's rows. Whole units are permuted, until the result is plainly not significant.
    """
    known = association.basis(np.column_stack([np.ones(len(batches)), given]))
    batch_axes, residuals = (array - known @ (known.T @ array) for array in (association.indicators(batches), values))
    axes = association.basis(batch_axes)

    def between(part: Floats) -> float:
        rest = np.square(part).sum() - np.square(known.T @ part).sum()
        return float(np.square(axes.T @ part).sum() / rest) if rest > 1e-12 * np.square(values).sum() else 0.0

    observed, as_large = between(residuals), 0
    for tried, order in enumerate(islice(_unit_permutations(design), PERMUTATIONS), start=1):
        as_large += between(residuals[order]) >= observed - 1e-12
        if as_large == ENOUGH_AS_LARGE:
            return as_large / tried
    return (as_large + 1) / (PERMUTATIONS + 1)


def _unit_permutations(design: Design) -> Iterator[Integers]:
    """Orders in which each unit takes the rows of another, recycled to its own size."""
    random, members = design.random("batches"), design.members
    sizes = np.bincount(members)
    starts, by_unit = np.cumsum(sizes) - sizes, np.argsort(members, kind="stable")
    place = np.argsort(by_unit) - starts[members]
    while True:
        donors = random.permutation(len(sizes))[members]
        yield by_unit[starts[donors] + (place + random.integers(len(members))) % sizes[donors]]


def comparable(batches: Integers, labels: Labels) -> Labels:
    """Whether each row's batch holds another outcome to tell it from."""
    lowest, highest = np.full(batches.max() + 1, np.inf), np.full(batches.max() + 1, -np.inf)
    np.minimum.at(lowest, batches, labels.astype(float))
    np.maximum.at(highest, batches, labels.astype(float))
    return np.asarray((lowest < highest)[batches])


def pooled(predictions: Predictions) -> Predictions:
    """Each repeat as a single fold, to be scored in the same way as `within`."""
    return Predictions([[part] for part in predictions.pooled])


def within(predictions: Predictions, batches: Integers) -> Predictions:
    """The predictions as if every batch had the same outcomes, so that knowing the batch earns nothing.

    `batches` holds every row of the dataset. The result suits any metric, and its interval still counts units.
    """
    return Predictions([[(_reweighted if p.classes else _centred)(p, batches[p.rows])] for p in predictions.pooled])


def _centred(part: Predicted, batches: Integers) -> Predicted:
    means = (np.bincount(batches, part.observed) / np.maximum(np.bincount(batches), 1))[batches]
    return replace(part, observed=part.observed - means, predicted=part.predicted - means)


def _reweighted(part: Predicted, batches: Integers) -> Predicted:
    """Rows are repeated until each batch that holds several classes has them in the table's overall proportions."""
    table = association.cross_table(batches, part.observed)
    shares = table.sum(axis=0) / table.sum() * (table > 0)
    say = np.minimum(table.sum(axis=1), FULL_WEIGHT_ROWS) * (np.count_nonzero(table, axis=1) > 1)
    wanted = shares * say[:, None] * table.sum() / say.sum()
    order = np.lexsort((part.rows, batches, part.observed))
    weights = (wanted / np.maximum(table, 1))[batches, part.observed][order]
    copies = np.clip(MOST_COPIED_ROWS // len(order), 1, MOST_COPIES)
    # Rounding the running total keeps each class of each batch within one copy of its due.
    kept = np.repeat(order, np.diff(np.round(np.cumsum(copies * weights)), prepend=0).astype(int))
    scores = None if part.scores is None else part.scores[kept]
    return replace(
        part, rows=part.rows[kept], observed=part.observed[kept], predicted=part.predicted[kept], scores=scores
    )


def leaving_out(design: Design, batches: Integers) -> Splits | None:
    """Folds that test on unseen batches and unseen units, or None if one would have to train without some class."""
    batches = batches[design.rows]
    by_size = np.argsort(np.argsort(-np.bincount(batches), kind="stable"))
    fold_of_row = by_size[batches] % MOST_FOLDS
    folds = []
    for number in np.unique(fold_of_row):
        is_test = fold_of_row == number
        train = design.rows[~np.isin(design.members, design.members[is_test])]
        if np.bincount(design.classes[train], minlength=design.classes.max() + 1).min() < 2:
            return None
        folds.append(Fold(train, design.rows[is_test], design))
    return [folds]
