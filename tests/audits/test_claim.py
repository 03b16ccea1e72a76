import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC
from support import cohort, finding_of, plain_logistic, public, simulated, study_of

import reportgen
from reportgen.audits.battery import BATTERY

AUDIT = BATTERY["claim"]


def test_parkinsons_claim_is_inside_the_interval_and_nearest_a_random_split():
    finding = finding_of(AUDIT, public("parkinsons.data"), claimed="balanced_accuracy=0.78")
    # The claim is about 0.10 above the estimate, which is where a pass gives way to a question.
    assert finding.status in ("pass", "open")
    assert "within" in finding.summary
    assert "nearest score measured here is “Random split" in finding.summary


@pytest.mark.parametrize(
    ("claimed", "status"),
    [("roc_auc=99%", "warn"), ("roc_auc=0.3", "pass"), ("neg_log_loss=-0.1", "warn"), ("log_loss=3", "pass")],
)
def test_only_a_figure_better_than_the_interval_warns(claimed, status):
    assert finding_of(AUDIT, simulated(signal=0.7), claimed=claimed, repeats=1).status == status


def test_the_rungs_are_in_the_claims_own_metric():
    table = cohort(shares=None, likeness=4, features=20)
    finding = finding_of(AUDIT, table, claimed="rmse=0.5", repeats=2)
    assert finding.measures["nearest"].value < finding.measures["estimate"].value
    assert finding.measures["estimate"].value > 1


def test_a_held_out_set_is_what_the_claim_is_compared_with():
    table = simulated(400, signal=2).assign(part=["train", "test"] * 200)
    table.loc[table["part"] == "test", ["x0", "x1"]] *= -1
    finding = finding_of(AUDIT, table, split="part", claimed="roc_auc=0.97", repeats=1, model=LogisticRegression())
    assert finding.status == "warn"
    assert finding.measures["estimate"].value < 0.1


def test_without_a_claim_it_is_skipped():
    assert finding_of(AUDIT, simulated()).status == "skipped"


def test_a_claim_that_a_forest_reaches_is_not_too_high_for_the_stand_in():
    table = simulated(400, 2, signal=0)
    table["y"] = (table.x0 * table.x1 > 0).astype(int)
    stand_in, own = (
        finding_of(AUDIT, table, model=model, claimed="roc_auc=0.97", repeats=1)
        for model in (None, LogisticRegression())
    )
    assert (stand_in.status, own.status) == ("pass", "warn")
    assert "a random forest" in stand_in.summary


def test_a_claim_that_a_small_table_can_neither_confirm_nor_rule_out_is_open():
    study = study_of(simulated(40, signal=0.7), LogisticRegression(), metric="roc_auc")
    claimed = f"roc_auc={study.estimate.value + 0.07:.3f}"
    assert finding_of(AUDIT, simulated(40, signal=0.7), model=LogisticRegression(), claimed=claimed).status == "open"


@pytest.mark.parametrize(
    ("options", "headline"),
    [
        ({"claimed": "auc=0.9"}, "roc_auc"),
        ({"claimed": "auc=0.9", "metric": "f1"}, "f1"),
        ({"claimed": "log_loss=0.3", "model": LinearSVC()}, "balanced_accuracy"),
    ],
)
def test_the_headline_takes_the_claims_metric_where_it_can(options, headline):
    assert reportgen.audit(simulated(), only="claim", repeats=1, jobs=1, **options).result.estimate.metric == headline


@pytest.mark.parametrize(("share_of_the_leak", "status"), [(1, "open"), (0, "pass")])
def test_agreeing_with_a_leaky_estimate_is_no_pass(share_of_the_leak, status):
    honest = simulated(300, signal=0.6)
    leaky = honest.assign(discharge=2.5 * honest.y + np.random.default_rng(1).normal(size=300))
    low, high = (
        cross_val_score(plain_logistic(), table.drop(columns="y"), table.y, scoring="roc_auc").mean()
        for table in (honest, leaky)
    )
    claimed = f"roc_auc={low + share_of_the_leak * (high - low):.2f}"
    finding = finding_of(AUDIT, leaky, target="y", claimed=claimed, repeats=1)
    assert finding.status == status
    assert ("without “discharge”" in finding.summary) == (status == "open")
