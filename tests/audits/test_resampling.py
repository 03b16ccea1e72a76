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
    assert finding.summary.startswith("Leave-one-patient-out")


def test_a_large_table_is_subsampled_and_says_so():
    assert "subsample of 100 rows" in finding_of(AUDIT, simulated(400), effort="quick", repeats=1).summary


def test_the_spread_across_datasets_is_near_the_binomial_one():
    measures = finding_of(AUDIT, simulated(400, features=2, signal=1), repeats=1).measures
    score = measures["k_fold"].value
    assert 0.5 < measures["k_fold_sd_datasets"].value / np.sqrt(score * (1 - score) / 40) < 2


class Fickle(NearestCentroid):
    """Right only when it is trained on an odd number of rows."""

    def fit(self, X, y):
        return super().fit(X, y if len(y) % 2 else 1 - y)


def test_a_scheme_that_changes_the_conclusion_warns():
    assert finding_of(AUDIT, simulated(50, signal=2), model=Fickle(), repeats=1).status == "warn"
