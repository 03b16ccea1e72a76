"""Predictions as if every batch had the same outcomes, so that knowing the batch earns nothing."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Integers, Labels
from reportgen.dependence.links import first_ranks
from reportgen.designs.design import Design, Splits
from reportgen.scoring import Predicted, Predictions, association

MOST_COPIES = 20  # Budget.
MOST_COPIED_ROWS = 10_000  # Budget.
FULL_WEIGHT_ROWS = 100  # Judgement: batches count equally from this size, so that none speaks for all.
MOST_FOLDS = 10  # Budget.


def comparable(batches: Integers, labels: Labels) -> Labels:
    """Whether each row's batch holds another outcome to tell it from."""
    lowest, highest = np.full(batches.max() + 1, np.inf), np.full(batches.max() + 1, -np.inf)
    np.minimum.at(lowest, batches, labels.astype(float))
    np.maximum.at(highest, batches, labels.astype(float))
    return np.asarray((lowest < highest)[batches])


def pooled(predictions: Predictions) -> Predictions:
    """Each repeat as a single fold, to be scored in the same way as those within batches."""
    return Predictions([[part] for part in predictions.pooled])


def centred(part: Predicted, batches: Integers) -> Predicted:
    means = (np.bincount(batches, part.observed) / np.maximum(np.bincount(batches), 1))[batches]
    return replace(part, observed=part.observed - means, predicted=part.predicted - means)


def reweighted(part: Predicted, batches: Integers, ranks: Integers) -> Predicted:
    """Rows are repeated until each batch that holds several classes has them in the table's overall proportions."""
    table = association.cross_table(batches, part.observed)
    shares = table.sum(axis=0) / table.sum() * (table > 0)
    say = np.minimum(table.sum(axis=1), FULL_WEIGHT_ROWS) * (np.count_nonzero(table, axis=1) > 1)
    wanted = shares * say[:, None] * table.sum() / say.sum()
    weights = (wanted / np.maximum(table, 1))[batches, part.observed]
    order = np.lexsort((ranks, first_ranks(batches, ranks), part.observed))
    copies = np.clip(MOST_COPIED_ROWS // len(order), 1, MOST_COPIES)
    # Rounding the running total keeps each class of each batch within one copy of its due.
    return part.at(np.repeat(order, np.diff(np.round(np.cumsum(copies * weights[order])), prepend=0).astype(int)))


def leaving_out(design: Design, batches: Integers) -> Splits | None:
    """Folds that test on unseen batches and unseen units, or None if one would have to train without some class."""
    batches = batches[design.rows]
    batches = np.unique(first_ranks(batches, design.ranks_of(design.rows)), return_inverse=True)[1]
    by_size = np.argsort(np.argsort(-np.bincount(batches), kind="stable"))
    folds = design.leave_groups_out(by_size[batches] % MOST_FOLDS)
    fewest = min(np.bincount(design.classes[fold.train], minlength=design.classes.max() + 1).min() for fold in folds)
    return [folds] if fewest >= 2 else None
