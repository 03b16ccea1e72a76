"""95% intervals for a score and for the gap between two, counting independent units and not rows or folds.

docs/scores.md gives the reasons, and docs/error-rates.md the coverage.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.sparse import csc_array
from scipy.special import ndtri, stdtrit
from scipy.stats import median_abs_deviation

from reportgen.arrays import Floats, Integers
from reportgen.results import Gap, Measure
from reportgen.scoring import row_terms
from reportgen.scoring.metrics import Metric
from reportgen.scoring.predictions import Predictions
from reportgen.scoring.row_terms import summed

OVERLAP = 1.4  # Simulation: the jackknife's variance is too small, as each unit also trains the other folds.
INSTABILITY = 1.75  # Simulation: the weight of the variance between repeats.
SINGLE_ROUND = 1.6  # Simulation: in place of both, where there is one repeat.

OF_QUANTITY = 1.2  # Simulation: the error in a quantity has no bound, and gains most from the held-out rows.
UNSEEN_STRAYS = 2  # Simulation: where predictions stray beyond a normal tail, so many more may have gone unseen.
FARTHEST = 3  # Simulation: each errs by that excess, but is capped by the worst error among so many strays.
WORSE_STILL = 2  # Simulation: times this.
MATTERS = 0.03  # Judgement: the smallest gap that counts, in the metric's units or for an error in SDs of the target.


class Sample(Protocol):
    """What an interval needs to know of a Design, whose members say what each is."""

    @property
    def units(self) -> Integers: ...
    @property
    def effective_cases(self) -> Floats: ...
    @property
    def tests_every_row(self) -> bool: ...
    @property
    def is_held_out(self) -> bool: ...
    def jackknife_blocks(self, scored: Integers) -> Integers: ...
    def variance_inflation(self, metric: Metric) -> float: ...
    def against_the_rest(self, label: int) -> Self: ...


def estimate(metric: Metric, predictions: Predictions, design: Sample) -> Measure:
    """Held-out rows trained nothing, so their interval is not widened for that."""
    value, by_repeat, effects = _jackknife(metric, predictions, design.jackknife_blocks(predictions.pooled[0].rows))
    jackknife = _variance(effects) * design.variance_inflation(metric)
    error = float(np.sqrt(jackknife if design.is_held_out else _cross_validated(metric, by_repeat, jackknife)))
    quantile = _quantile(effects)
    cases = _cases(metric, design.effective_cases)
    if metric.scale == "share":
        low, high = _wilson(value, error, quantile, cases)
    elif metric.scale == "correlation":
        low, high = (2 * end - 1 for end in _wilson((value + 1) / 2, error / 2, quantile, cases))
    elif metric.scale == "benefit":
        low, high = value - quantile * error, value + quantile * error
    elif metric.scale == "explained":
        high, low = (1 - end for end in _on_log_scale(1 - value, error, quantile, 1 / cases))
        low -= _unseen_squares(predictions, cases) / (float(predictions.pooled[0].observed.var()) or np.inf)
    else:
        low, high = _on_log_scale(value, error, quantile, yardstick(metric, predictions) / cases)
        high = min(high, _worst_loss(metric, predictions))
        if metric.terms is row_terms.squared_error:
            high = (high ** (2 / metric.power) + _unseen_squares(predictions, cases)) ** (metric.power / 2)
    return Measure(value, min(low, value), max(high, value))


def gap(metric: Metric, first: Predictions, second: Predictions, design: Sample, matters: float = MATTERS) -> Gap:
    """How much better the first predictions are than the second, paired over the units that both predict."""
    if not design.tests_every_row:
        first, second = first.among(second.rows), second.among(first.rows)
    blocks = design.jackknife_blocks(second.pooled[0].rows)
    ahead, behind = _jackknife(metric, first, blocks), _jackknife(metric, second, blocks)
    value, effects = metric.sign * (ahead.value - behind.value), ahead.effects - behind.effects
    margin = _quantile(effects) * float(np.sqrt(_variance(effects)))
    limit = matters * yardstick(metric, second)
    # Enough decimals to show the limit, and one more for a gap that would otherwise print as zero.
    decimals = max(0, int(np.ceil(-np.log10(MATTERS * yardstick(metric, second)))))
    decimals += 0 < max(abs(value), margin) < 10**-decimals
    counts = value > margin and value >= limit
    return Gap(value, value - margin, value + margin, counts=counts, limit=limit, decimals=decimals)


def margins(effects: Floats, widening: float) -> Floats:
    """Of values with no bounds, given a row of them for each block left out, and a factor on their variance."""
    blocks = len(effects)
    return np.asarray(stdtrit(max(1, blocks - 1), 0.975) * np.sqrt(widening * (blocks - 1) * effects.var(axis=0)))


def overlap(repeats: int, design: Sample) -> float:
    """That factor, for rows that may also have trained the other folds' models."""
    return 1 if design.is_held_out else OVERLAP if repeats > 1 else SINGLE_ROUND


def widest(scores: Sequence[Measure]) -> Measure:
    """One score, with the union of its intervals."""
    ends = [end for score in scores for end in score.bounds]
    return Measure(scores[0].value, min(ends), max(ends))


def widening_for(comparisons: int) -> float:
    """Bonferroni's, as a factor on a 95% margin."""
    return float(ndtri(0.025 / comparisons) / ndtri(0.025))


def margin_between(first: Measure, second: Measure) -> float:
    """Newcombe's, for the difference of two scores on different rows: their facing half-widths add in squares."""
    lower, higher = sorted((first, second), key=lambda score: score.value)
    return float(np.hypot(lower.bounds[1] - lower.value, higher.value - higher.bounds[0]))


class _Jackknife(NamedTuple):
    value: float
    by_repeat: Floats
    effects: Floats  # How far the score moves when each block's predictions are left out.


def _jackknife(metric: Metric, predictions: Predictions, blocks: Integers) -> _Jackknife:
    totals, effects = [], []
    for pooled, terms in zip(predictions.pooled, metric.terms_by_repeat(predictions), strict=True):
        rows, count = len(terms), blocks.max() + 1
        by_block = csc_array((np.ones(rows), blocks[pooled.rows], np.arange(rows + 1)), (count, rows)) @ terms
        totals.append(summed(terms))
        effects.append(metric.of_sums(totals[-1] - by_block) - metric.of_sums(totals[-1]))
    # Leaving a row out takes away both counts of each of its pairs.
    moves = np.nan_to_num(effects, nan=0.0, posinf=0.0, neginf=0.0).mean(axis=0) * (2 if metric.is_pairwise else 1)
    return _Jackknife(metric.of_repeats(np.array(totals)), metric.of_sums(np.array(totals)), moves)


def _variance(effects: Floats) -> float:
    return float((len(effects) - 1) * effects.var())


def _cross_validated(metric: Metric, by_repeat: Floats, jackknife: float) -> float:
    """The variance of a score whose rows also trained the other folds' models."""
    widening = OF_QUANTITY if metric.scale in ("explained", "error") else 1
    if len(by_repeat) == 1:
        return widening * SINGLE_ROUND * jackknife
    return widening * (OVERLAP * jackknife + INSTABILITY * float(np.nan_to_num(np.var(by_repeat, ddof=1))))


def _unseen_squares(predictions: Predictions, cases: float) -> float:
    """What new rows may add to the mean squared error: long-tailed features make a model extrapolate now and then."""
    part = predictions.pooled[0]
    distances = np.abs(part.predicted - np.median(part.predicted))
    if_normal = median_abs_deviation(part.predicted, scale="normal") * np.sqrt(2 * np.log(len(distances)))
    worst = np.abs(part.predicted - part.observed)[np.argsort(distances)[-FARTHEST:]].max()
    return UNSEEN_STRAYS * float(np.clip(distances.max() ** 2 - if_normal**2, 0, (WORSE_STILL * worst) ** 2)) / cases


def _quantile(effects: Floats) -> float:
    return float(stdtrit(effects.shape[-1] - 1, 0.975))


def _cases(metric: Metric, by_class: Floats) -> float:
    cases = by_class[by_class > 0]
    if metric.cases == "all" or len(cases) == 1:
        return float(cases.sum())
    if metric.cases == "events":
        return float(cases[0])
    if metric.cases == "negative" and len(cases) > 2:
        return float(cases.sum() * (len(cases) - 1))
    if metric.cases == "balanced" or len(cases) > 2:
        return float(len(cases) ** 2 / np.sum(1 / cases))
    return float(cases[1 if metric.cases == "positive" else 0])


def _wilson(value: float, error: float, quantile: float, cases: float) -> tuple[float, float]:
    """Wilson's interval with the measured error in place of the binomial one: it has width at 0 and at 1 too."""
    weight = quantile**2 / cases
    centre = (value + weight / 2) / (1 + weight)
    margin = float(np.sqrt((quantile * error) ** 2 + weight**2 / 4)) / (1 + weight)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def _on_log_scale(loss: float, error: float, quantile: float, one_miss: float) -> tuple[float, float]:
    """For a loss, which is positive and skewed. One of zero is bounded by the misses that could have gone unseen."""
    if loss <= 1e-12 * one_miss or error == 0:
        return 0.0, loss + quantile**2 * one_miss
    factor = float(np.exp(min(quantile * error / loss, 5)))
    return loss / factor, loss * factor


def _worst_loss(metric: Metric, predictions: Predictions) -> float:
    return (2 if predictions.folds[0].classes > 2 else 1) if metric.name == "brier_score" else np.inf


def yardstick(metric: Metric, predictions: Predictions) -> float:
    """The size against which a difference in the metric is judged."""
    return (float(predictions.pooled[0].observed.std()) or 1.0) ** metric.power if metric.scale == "error" else 1.0
