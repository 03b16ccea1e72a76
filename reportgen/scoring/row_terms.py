"""Each metric's share from each row.

Every metric is a function of sums of these terms. Adding them up by fold, by repeat or without one unit then gives fold
scores, pooled scores and the jackknife from the same few lines.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from reportgen.arrays import Floats, Labels, one_hot
from reportgen.scoring.predictions import Predicted


def summed(terms: Floats) -> Floats:
    """Several times as fast as `sum` over a few long columns."""
    return np.asarray(np.einsum("ij->j", terms))


def confusion(part: Predicted) -> Floats:
    """For each class in turn: is the row of it, was it predicted, and both."""
    terms, starts = np.zeros((len(part.rows), 3 * part.classes)), np.arange(len(part.rows)) * 3 * part.classes
    cells = terms.ravel()
    cells[starts + part.observed] = cells[starts + part.classes + part.predicted] = 1
    cells[starts + 2 * part.classes + part.observed] = part.observed == part.predicted
    return terms


def _averaged(values: Floats) -> Floats:
    return np.column_stack([values, np.ones(len(values))])


def brier(part: Predicted) -> Floats:
    assert part.scores is not None
    errors = np.square(part.scores - one_hot(part.observed, part.classes)).sum(axis=1)
    return _averaged(errors / 2 if part.classes == 2 else errors)


def log_loss(part: Predicted) -> Floats:
    assert part.scores is not None
    chances = part.scores[np.arange(len(part.observed)), part.observed]
    return _averaged(-np.log(np.clip(chances, np.finfo(float).eps, 1 - np.finfo(float).eps)))


def observed_and_expected(part: Predicted) -> Floats:
    assert part.scores is not None
    return np.column_stack([part.observed, part.scores[:, 1]])


def benefits(part: Predicted, threshold: float) -> Floats:
    """1 for a true positive, and minus the threshold's odds for a false one (Vickers and Elkin)."""
    assert part.scores is not None
    return _averaged((part.scores[:, 1] >= threshold) * (part.observed - threshold) / (1 - threshold))


def squared_error(part: Predicted) -> Floats:
    return _averaged(np.square(part.observed - part.predicted))


def absolute_error(part: Predicted) -> Floats:
    return _averaged(np.abs(part.observed - part.predicted))


def variance_explained(part: Predicted) -> Floats:
    centred = part.observed - part.observed.mean()
    return np.column_stack([squared_error(part), centred, centred**2])


def rank_products(part: Predicted) -> Floats:
    x, y = (rankdata(values) - (len(values) + 1) / 2 for values in (part.observed, part.predicted))
    return np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])


def _scored_classes(part: Predicted) -> list[tuple[Labels, Floats]]:
    labels = [1] if part.classes == 2 else range(part.classes)
    return [(part.observed == label, part.ranking(label)) for label in labels]


def _at_least(scores: Floats, among: Floats) -> Floats:
    """How many of `among` are at least as high as each score."""
    return (len(among) - np.searchsorted(np.sort(among), scores)).astype(float)


def placements(part: Predicted) -> Floats:
    """DeLong's placements, once for a class's members and once for the rest; either side averages to the AUC."""
    sides = []
    for is_member, scores in _scored_classes(part):
        for is_side, oriented in ((is_member, scores), (~is_member, -scores)):
            terms = np.zeros((len(scores), 2))
            own, others = oriented[is_side], np.sort(oriented[~is_side])
            if len(own) and len(others):
                # Searching for sorted values is several times as fast.
                order, beaten = np.argsort(own), np.empty(len(own))
                beaten[order] = sum(np.searchsorted(others, own[order], side) for side in ("left", "right")) / 2
                terms[is_side] = _averaged(beaten / len(others)) / len(own)
            sides.append(terms)
    return np.hstack(sides)


def relabelled(terms: Callable[[Predicted], Floats], part: Predicted) -> Callable[[Labels], Floats]:
    """The terms' sums for the same predictions under other labels. An AUC needs the scores ranked only once."""
    if terms is not placements:
        return lambda labels: summed(terms(replace(part, observed=labels)))
    ranks = rankdata([part.ranking(label) for label in range(part.classes)], axis=1)

    def sums(labels: Labels) -> Floats:
        members = np.bincount(labels, minlength=part.classes)
        rank_sums = np.bincount(labels, ranks[labels, np.arange(len(labels))], part.classes)
        pairs = members * (len(labels) - members)
        areas = (rank_sums - members * (members + 1) / 2) / np.maximum(pairs, 1)
        return np.tile(np.column_stack([areas, pairs > 0]), 2)[int(part.classes == 2) :].ravel()

    return sums


def precisions(part: Predicted) -> Floats:
    """The precision at each member's score, plus each row's effect on the others' precisions, which sums to zero."""
    sides = []
    for is_member, scores in _scored_classes(part):
        terms = np.zeros((len(scores), 2))
        if is_member.any() and not is_member.all():
            cuts = np.sort(scores[is_member])
            hits, calls = _at_least(cuts, cuts), _at_least(cuts, scores)
            cleared = np.searchsorted(cuts, scores, "right")
            gains, losses = (np.append(0, np.cumsum(count / calls**2))[cleared] for count in (calls - hits, hits))
            terms[:, 0] = np.where(is_member, (hits / calls)[cleared - 1] + gains, -losses)
            terms[:, 1] = is_member
            terms /= len(cuts)
        sides.append(terms)
    return np.hstack(sides)
