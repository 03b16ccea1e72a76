"""Permutation tests of skill, from the cheapest to the most sensitive. The first that settles the matter stands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.special import stdtrit

from reportgen.arrays import Floats
from reportgen.designs.permutation import folds_for, is_small, permuted_labels
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.scoring import ROC_AUC, Metric, Predictions, row_terms

SHOWN_BELOW = 0.05  # Literature: the conventional significance level.
FAIL_FROM = 0.25  # Judgement: so far from that level that no choice of seed turns a pass into a fail.
STOP_FROM = 0.10  # Budget: the test stops once the p-value cannot fall below this.
SETTLED_AT_FIRST_LOOK = 0.01  # Simulation: so small that a second look adds little to the error rate.
FAR_TAIL = 0.005  # Judgement: a score this far out in the shuffled scores' spread would pass a longer test too.
FEWEST_AT_ONCE = 25  # Budget: permutations in one batch.
MOST_LABELS_AT_ONCE = 3_000_000  # Budget.
TIE = 1e-12  # Judgement: scores this close differ only by rounding.


@dataclass(frozen=True)
class PermutationTest:
    study: Study
    model: Predictor | None  # What was refitted to each permutation, if anything was.
    statistic: Metric
    observed: float
    shuffled: Floats
    p_value: float
    is_cut_short: bool = False  # Whether it stopped as clearly significant, so that its p-value is coarse.

    @property
    def reached(self) -> int:
        return int(np.count_nonzero(self.shuffled >= self.observed - TIE))


def statistic_for(study: Study, predictions: Predictions) -> Metric:
    return ROC_AUC if ROC_AUC.applies_to(predictions.folds[0]) else study.target.metrics[0]


def permutation_test(study: Study) -> PermutationTest:
    if test := without_refits(study):
        return test
    # Calibration would only cost time here, as it does not change a model's ranking of the rows.
    model, (smaller, larger) = study.model.uncorrected, _samples(study)
    if model.with_fewer_trees != model or len(smaller.design.rows) < len(larger.design.rows):
        test = _with_refits(smaller, model.with_fewer_trees, SETTLED_AT_FIRST_LOOK)
        # A subsample or a small forest can miss a weak signal that the whole shows.
        if test.p_value <= SETTLED_AT_FIRST_LOOK or test.is_cut_short:
            return test
    return _with_refits(larger, model, STOP_FROM)


def _samples(study: Study) -> tuple[Study, Study]:
    return study.for_comparisons(study.effort.permutation_rows), study.for_comparisons()


def without_refits(study: Study) -> PermutationTest | None:
    """None unless predictions for the true labels settle it. In ordered rows, a test fold depends on its neighbours."""
    if not study.effort.stops_early or is_small(study.design) or study.design.splitter.is_ordered:
        return None

    return study.engine.once(
        (without_refits, study.model, study.design), lambda: next(filter(None, _looks(study)), None)
    )


def _looks(study: Study) -> Iterator[PermutationTest | None]:
    smaller, larger = _samples(study)
    # A cheap model is refitted for the sake of a finer p-value.
    level = SHOWN_BELOW - TIE if study.is_costly() else SETTLED_AT_FIRST_LOOK
    if len(smaller.design.rows) < len(larger.design.rows):
        yield _in_test_folds(smaller, study.predictions, level)
    yield _in_test_folds(larger, study.predictions, level, may_fail=study.is_costly())
    if study.is_costly() and larger.design.fold_count > 2:
        # Two folds take few fits, and have more test rows each.
        halved = larger.on(replace(larger.design, folds=2))
        (predictions,) = study.engine.attempt([Trial(study.model.uncorrected, halved.design.splits)])
        if predictions:
            yield _in_test_folds(halved, predictions, SETTLED_AT_FIRST_LOOK)


def _in_test_folds(
    study: Study, predictions: Predictions, level: float, may_fail: bool = False
) -> PermutationTest | None:
    """A fold's model never saw its test labels, so permuting those is an exact test that needs no fit.

    The folds train on each other's rows, so their tests depend on each other. Twice their median p-value is valid
    whatever that dependence (Rüger 1978). None unless it reaches the level or, where it may, plainly fails.
    """
    true = predictions.among(study.design.rows)
    statistic, folds = statistic_for(study, true), true.repeats[0]
    observed, own = statistic.value(true), statistic.values(folds)
    if len(own) < len(folds):
        return None
    planned, enough = 2 * study.effort.permutations + 1, round(STOP_FROM * (study.effort.permutations + 1))
    reached, shuffled, as_good = np.zeros(len(folds), dtype=int), [], 0
    relabelled = [row_terms.relabelled(statistic.terms, fold) for fold in folds]
    for labels in islice(permuted_labels(study.design, study.target.values, [f.rows for f in folds]), planned):
        sums = np.array([under(labels[fold.rows]) for fold, under in zip(folds, relabelled, strict=True)])
        # A shuffle for which the statistic is undefined counts against the model.
        reached += ~(statistic.of_sums(sums) < own - TIE)
        shuffled.append(float(np.nan_to_num(statistic.of_sums(sums.sum(axis=0)), nan=observed)))
        as_good += shuffled[-1] >= observed - TIE
        p_value = 2 * (int(np.sort(reached)[(len(folds) - 1) // 2]) + 1) / (planned + 1)
        may_fail &= enough / len(shuffled) >= FAIL_FROM
        if may_fail and as_good == enough:
            # Refits would widen the null distribution, and so give no smaller a p-value.
            return PermutationTest(study, None, statistic, observed, np.array(shuffled), enough / len(shuffled))
        if p_value > level and not may_fail:
            return None
    # The other repeats have a say too, so that no lucky round decides.
    return None if as_good else PermutationTest(study, None, statistic, observed, np.array(shuffled), p_value)


def _with_refits(study: Study, model: Predictor, stop_above: float) -> PermutationTest:
    """Besag and Clifford's sequential test.

    The true labels are scored on every repeat, so that no lucky round decides. Each permutation gets one round, which
    widens the null distribution and so errs towards no skill.
    """
    (true,) = study.predict(model)
    statistic = statistic_for(study, true)

    def value(predictions: Predictions) -> float:
        return statistic.value(
            Predictions([[part] for part in predictions.pooled]) if is_small(study.design) else predictions
        )

    observed = value(true)

    planned = study.effort.permutations
    enough = round(stop_above * (planned + 1))
    labels = islice(permuted_labels(study.design, study.target.values), planned)
    shuffled: list[float] = []
    count = FEWEST_AT_ONCE
    while batch := [
        Trial(model, folds_for(study.design, study.target.strata_of(y)), labels=y) for y in islice(labels, count)
    ]:
        scores = [value(p) if p else np.nan for p in study.engine.attempt(batch)]
        shuffled += np.nan_to_num(scores, nan=observed).tolist()
        reached = np.cumsum(np.array(shuffled) >= observed - TIE)
        if reached[-1] >= enough:
            stop = int(np.searchsorted(reached, enough)) + 1
            return PermutationTest(study, model, statistic, observed, np.array(shuffled[:stop]), enough / stop)
        if not study.is_costly():
            # As many as the test is expected to need: each batch prepares the folds anew.
            expected = (enough - reached[-1]) * len(shuffled) // (reached[-1] + 1)
            count = max(FEWEST_AT_ONCE, min(expected, MOST_LABELS_AT_ONCE // len(study.design.units)))
        elif len(shuffled) < planned and not reached[-1] and _is_far_beyond(observed, np.array(shuffled)):
            p_value = 1 / (len(shuffled) + 1)
            return PermutationTest(study, model, statistic, observed, np.array(shuffled), p_value, is_cut_short=True)
    return PermutationTest(study, model, statistic, observed, np.array(shuffled), (reached[-1] + 1) / (planned + 1))


def _is_far_beyond(observed: float, shuffled: Floats) -> bool:
    """By the prediction interval for one more shuffled score. It only says when to stop, and gives no p-value."""
    count = len(shuffled)
    reach = stdtrit(count - 1, 1 - FAR_TAIL) * shuffled.std(ddof=1) * np.sqrt(1 + 1 / count)
    return bool(observed > shuffled.mean() + reach)
