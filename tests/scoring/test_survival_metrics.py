"""The metrics of a time to an event, against scikit-survival and against counting every pair."""

import numpy as np
import pytest
from scipy import stats
from support import follow_up

from reportgen.scoring import Predicted
from reportgen.scoring.follow_up import FollowUp
from reportgen.scoring.survival_metrics import (
    CONCORDANCE,
    HORIZON_AUC,
    HORIZON_BRIER,
    HORIZON_RATIO,
    UNO_CONCORDANCE,
    benefit_by_horizon,
)

HORIZON = 3.0


def predicted(table, decimals=6, **fields):
    scores, signed = (
        table["x0"].round(decimals).to_numpy(),
        FollowUp(table["months"].to_numpy(), table["status"].to_numpy() == 1).signed,
    )
    return Predicted(
        np.arange(len(table)), signed, scores, None, False, None, 0, stats.norm.cdf(scores), HORIZON, **fields
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("longest", [6, 24, 1_000], ids=["heavy censoring", "some", "next to none"])
@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "few ties"])
def test_each_metric_equals_that_of_scikit_survival(seed, longest, decimals):
    metrics = pytest.importorskip("sksurv.metrics")
    table = follow_up(longest=longest, seed=seed).round({"months": decimals})
    part = predicted(table, decimals)
    events, times = table["status"].to_numpy() == 1, table["months"].to_numpy()
    y = np.rec.fromarrays([events, times], names="event,time")
    expected = {
        CONCORDANCE: metrics.concordance_index_censored(events, times, part.predicted)[0],
        UNO_CONCORDANCE: metrics.concordance_index_ipcw(y, y, part.predicted, tau=HORIZON)[0],
        HORIZON_BRIER: metrics.brier_score(y, y, 1 - part.risks, HORIZON)[1][0],
    }
    # scikit-survival weighs every event, and refuses one at the very end, though it is past the horizon.
    early = np.rec.fromarrays([events & (times <= HORIZON), times], names="event,time")
    expected[HORIZON_AUC] = metrics.cumulative_dynamic_auc(y, early, part.predicted, HORIZON)[0][0]
    assert {metric.name: metric.values([part])[0] for metric in expected} == pytest.approx(
        {m.name: v for m, v in expected.items()}
    )


def test_concordance_within_strata_counts_only_their_pairs():
    table = follow_up(60).round({"months": 0})
    part, (times, events) = predicted(table, 0, strata=np.arange(60) % 3), table[["months", "status"]].to_numpy().T
    credits = [
        (1 + np.sign(part.predicted[first] - part.predicted[later])) / 2
        for first in np.flatnonzero(events)
        for later in range(first % 3, 60, 3)
        if times[later] > times[first] or (times[later] == times[first] and not events[later])
    ]
    assert CONCORDANCE.values([part])[0] == pytest.approx(np.mean(credits))


def test_observed_is_the_kaplan_meier_risk():
    table = follow_up()
    curve = stats.ecdf(stats.CensoredData.right_censored(table["months"], table["status"] == 0))
    part = predicted(table)
    assert HORIZON_RATIO.values([part])[0] == pytest.approx(curve.cdf.evaluate(HORIZON) / part.risks.mean())


def test_net_benefit_allows_for_censoring():
    whole = follow_up(20_000, longest=1e9)
    ends = np.random.default_rng(1).uniform(0, 5, len(whole))
    censored = whole.assign(months=np.minimum(whole["months"], ends), status=1 * (whole["months"] <= ends))
    is_case, is_called = whole["months"] <= HORIZON, predicted(whole).risks >= 0.3
    expected = np.mean(is_called & is_case) - np.mean(is_called & ~is_case) * 0.3 / 0.7
    assert benefit_by_horizon(0.3).values([predicted(censored)])[0] == pytest.approx(expected, abs=0.01)


def test_rows_that_are_censored_at_the_horizon_by_design_count_as_free_of_the_event():
    table = follow_up()
    ended = table.assign(
        months=table["months"].clip(upper=HORIZON), status=table["status"] * (table["months"] <= HORIZON)
    )
    table = table[(table["months"] != HORIZON) | (table["status"] == 1)]
    for metric in (HORIZON_AUC, HORIZON_BRIER, HORIZON_RATIO):
        assert metric.values([predicted(ended.loc[table.index])]) == pytest.approx(metric.values([predicted(table)]))


def test_nothing_is_said_of_a_horizon_that_no_row_reaches():
    part = predicted(follow_up(longest=2))
    assert [len(metric.values([part])) for metric in (HORIZON_AUC, HORIZON_BRIER, HORIZON_RATIO)] == [0, 0, 0]
