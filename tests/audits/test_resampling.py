from typing import ClassVar

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import cohort, finding_of, plain_logistic, simulated

from reportgen.audits.resampling import AUDIT


def test_leave_one_out_equals_scikit_learn():
    table = simulated(60, signal=0.8, shares=(0.6, 0.4))
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    predicted = cross_val_predict(plain_logistic(StandardScaler()), X, y, cv=LeaveOneOut())
    finding = finding_of(AUDIT, table, model=plain_logistic(StandardScaler()), metric="accuracy")
    assert finding.measures["loo"].value == pytest.approx(np.mean(y == predicted))
    assert {"k_fold", "k_2", "k_5", "k_10", "holdout", "loo_sd_datasets"} <= set(finding.measures)
    assert finding.status == "pass"


def test_grouped_rows_leave_one_patient_out():
    table = cohort(shares=None)
    model = make_pipeline(StandardScaler(), Ridge())
    X, y = table.filter(like="x"), table["y"]
    predicted = cross_val_predict(model, X, y, groups=table["patient_id"], cv=LeaveOneGroupOut())
    finding = finding_of(AUDIT, table, model=model, repeats=1)
    assert finding.measures["loo"].value == pytest.approx(r2_score(y, predicted))
    assert "Leave-one-patient-out gives" in finding.summary


def test_a_large_table_is_subsampled_and_says_so():
    assert "subsample of 500 rows" in finding_of(AUDIT, simulated(700), repeats=1).summary


class Recorded(NearestCentroid):
    """A class of the authors' own, and so taken to be slow."""

    sizes: ClassVar[list[int]] = []

    def fit(self, X, y):
        self.sizes.append(len(y))
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("rows", "effort", "left_out"), [(100, "standard", 100), (300, "standard", 30), (150, "thorough", 150)]
)
def test_a_slow_model_leaves_out_a_sample_of_a_large_table_and_trains_on_all_the_rest(rows, effort, left_out):
    Recorded.sizes.clear()
    finding = finding_of(AUDIT, simulated(rows), model=Recorded(), effort=effort, repeats=1)
    assert Recorded.sizes.count(rows - 1) == left_out
    assert ("30 sampled rows" in finding.summary) == ("10-fold" in finding.detail) == (left_out < rows)


def test_a_quick_pass_rests_on_models_that_saw_enough_rows_to_have_skill():
    finding = finding_of(AUDIT, simulated(3000, features=40, signal=0.5), effort="quick", repeats=1)
    assert finding.status == "pass"
    assert "100 of 500 rows" in finding.detail
    assert min(finding.measures[scheme].low for scheme in ("k_5", "k_10")) > 0.5


def test_the_spread_across_datasets_is_near_the_binomial_one():
    measures = finding_of(AUDIT, simulated(400, features=2, signal=1), repeats=1).measures
    score = measures["k_fold"].value
    assert 0.5 < measures["k_fold_sd_datasets"].value / np.sqrt(score * (1 - score) / 40) < 2


def test_no_spread_across_datasets_is_given_where_each_would_hold_a_few_cases():
    finding = finding_of(AUDIT, simulated(400, shares=(0.94, 0.06)), repeats=1)
    assert "SD between datasets" not in finding.tables[0].header
    assert "between datasets" not in finding.detail


def test_a_small_spread_is_not_rounded_to_nothing():
    (table,) = finding_of(AUDIT, simulated(400, signal=1)).tables
    spreads = [row[table.header.index("SD between repeats")] for row in table.rows if row[0].endswith("-fold")]
    assert spreads
    assert all(0 < float(spread) < 0.05 for spread in spreads)


class Fickle(NearestCentroid):
    """Right only when it is trained on an odd number of rows."""

    def fit(self, X, y):
        return super().fit(X, y if len(y) % 2 else 1 - y)


@pytest.mark.parametrize("rows", [50, 200])
def test_a_scheme_that_changes_the_conclusion_warns_on_the_evidence_of_every_row(rows):
    finding = finding_of(AUDIT, simulated(rows, signal=2), model=Fickle(), repeats=1)
    assert finding.status == "warn"
    assert "sampled" not in finding.summary
