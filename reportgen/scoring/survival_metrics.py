"""The metrics of a time to an event, as row terms. The tests hold each equal to scikit-survival's."""

from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Integers
from reportgen.scoring.follow_up import FollowUp
from reportgen.scoring.metrics import Metric, mean_of_pairs, ratio_of_sums
from reportgen.scoring.predictions import Predicted


def _shares(order: Integers, weights: Floats, part: Predicted) -> Floats:
    """Of the fold's pairs, so that folds count equally."""
    terms = np.empty((len(order), 2))
    for own in [slice(None)] if part.strata is None else (part.strata == code for code in np.unique(part.strata)):
        terms[own] = _pairs(order[own], weights[own], part.predicted[own])
    return np.asarray(terms / (terms[:, 1].sum() or 1))


def _pairs(order: Integers, weights: Floats, scores: Floats) -> Floats:
    """For each row, its pairs that the scores put in the right order, and all of its pairs.

    Two rows are a pair if their `order` differs. It has the earlier one's weight, and a tie in the scores counts half.
    """
    ranks, rising = np.unique(scores, return_inverse=True)[1], np.argsort(order, kind="stable")
    earlier, not_later = (np.searchsorted(order[rising], order, side) for side in ("left", "right"))
    lower, tied, later = _tally(ranks[rising][::-1], np.ones(len(order)), len(order) - not_later, ranks)
    beaten, level, sooner = _tally(ranks[rising], weights[rising], earlier, ranks)
    right = weights * (lower + tied / 2) + sooner - beaten - level / 2
    return np.column_stack([right, weights * later + sooner])


def _tally(ranks: Integers, weights: Floats, ends: Any, asked: Integers) -> tuple[Floats, Floats, Floats]:
    """Among the first `ends` rows, the weight of those ranked below each asked rank, of those at it, and of all.

    A wavelet matrix: the rows are parted by one bit of their rank at a time, and each question follows its own bit.
    That takes n log n steps, where a matrix of pairs takes n².
    """
    starts, below, total = np.zeros_like(ends), np.zeros(len(ends)), _running(weights)[ends]
    for bit in reversed(range(int(ranks.max(initial=0)).bit_length())):
        is_low, goes_high = (ranks >> bit) & 1 == 0, (asked >> bit) & 1 == 1
        lows, low_weight = _running(is_low), _running(weights * is_low)
        below += goes_high * (low_weight[ends] - low_weight[starts])
        starts, ends = (np.where(goes_high, lows[-1] + edge - lows[edge], lows[edge]) for edge in (starts, ends))
        parted = np.argsort(~is_low, kind="stable")
        ranks, weights = ranks[parted], weights[parted]
    sums = _running(weights)
    return below, sums[ends] - sums[starts], total


def _running(values: Any) -> Any:
    return np.concatenate([[0], values.cumsum()])


def _harrell(part: Predicted) -> Floats:
    follow_up = FollowUp.of(part.observed)
    return _shares(2 * follow_up.steps + ~follow_up.events, 1.0 * follow_up.events, part)


def _uno(part: Predicted) -> Floats:
    follow_up = FollowUp.of(part.observed)
    is_case, weights = follow_up.status_at(part.horizon)
    is_counted = is_case & (follow_up.times < part.horizon)
    return _shares(2 * follow_up.steps + ~follow_up.events, is_counted * weights**2, part)


def _auc(part: Predicted) -> Floats:
    """Those with the event by the horizon, against those who are followed beyond it."""
    is_case, weights = FollowUp.of(part.observed).status_at(part.horizon)
    return _shares(np.where(is_case, 1, 2 * (weights > 0)), is_case * weights, part)


def _brier(part: Predicted) -> Floats:
    follow_up = FollowUp.of(part.observed)
    is_case, weights = follow_up.status_at(part.horizon)
    assert part.risks is not None
    return _if_reached(part, weights * np.square(is_case - part.risks), np.ones(len(weights)))


def _observed_and_expected(part: Predicted) -> Floats:
    assert part.risks is not None
    return _if_reached(part, FollowUp.of(part.observed).pseudo_values(part.horizon), part.risks)


def _benefits(part: Predicted, threshold: float) -> Floats:
    assert part.risks is not None
    gains = (FollowUp.of(part.observed).pseudo_values(part.horizon) - threshold) / (1 - threshold)
    return _if_reached(part, gains * (part.risks >= threshold), np.ones(len(gains)))


def _if_reached(part: Predicted, values: Floats, weights: Floats) -> Floats:
    """Nothing is known of a horizon to which no row is followed."""
    return np.column_stack([values, weights]) * FollowUp.of(part.observed).reaches(part.horizon)


def benefit_by_horizon(threshold: float) -> Metric:
    terms = partial(_benefits, threshold=threshold)
    return Metric("net_benefit", "net benefit at the horizon", terms, mean_of_pairs, "benefit", "risks")


_of_pairs = partial(Metric, formula=mean_of_pairs, needs="risk scores", cases="events", is_pairwise=True)
CONCORDANCE = _of_pairs("concordance", "concordance", _harrell)
UNO_CONCORDANCE = _of_pairs("uno_concordance", "Uno’s concordance", _uno)
HORIZON_AUC = _of_pairs("roc_auc", "ROC AUC at the horizon", _auc)
HORIZON_BRIER = Metric("brier_score", "Brier score at the horizon", _brier, mean_of_pairs, "loss", "risks")
HORIZON_RATIO = Metric(
    "observed_over_expected", "observed over expected", _observed_and_expected, ratio_of_sums, "ratio", "risks"
)
