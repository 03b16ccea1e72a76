import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from support import audited, shared, simulated

from reportgen.dataset.targets.binary import Binary
from reportgen.dependence.units import Grouping
from reportgen.designs.design import Design
from reportgen.errors import InputError
from reportgen.scoring import Predicted, Predictions
from reportgen.settings import Settings

RARE = simulated(300, signal=0.8, shares=(0.8, 0.2))


def performance_of(observed, risks, threshold):
    rows = np.arange(len(observed))
    part = Predicted(rows, observed, observed, np.column_stack([1 - risks, risks]), True, None, 2).cut_at(threshold)
    design = Design.of(Grouping("row", rows), observed, Settings())
    return Binary("y", observed, ("0", "1"), threshold=threshold).performance(Predictions([[part]]), design.held_out())


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=["stand-in", "own"])
def test_every_decision_is_made_at_the_threshold(model):
    report = audited(RARE, model, threshold=0.35)
    observed, risks = report.predictions["observed"].astype(int), report.predictions["score_1"]
    called = risks >= 0.35
    assert (report.predictions["predicted"].astype(int) == called).all()
    expected = {
        "sensitivity": sk.recall_score(observed, called),
        "specificity": sk.recall_score(observed, called, pos_label=0),
        "precision": sk.precision_score(observed, called),
        "negative_predictive_value": sk.precision_score(observed, called, pos_label=0),
        "net_benefit": (called & (observed == 1)).mean() - (called & (observed == 0)).mean() * 0.35 / 0.65,
        "observed_over_expected": observed.sum() / risks.sum(),
    }
    assert {name: report.result.metrics[name].value for name in expected} == pytest.approx(expected)
    assert "at a risk of 0.35 or more." in report.result.tables[0].caption


@pytest.mark.parametrize(
    ("model", "words"), [(None, "about 0.2 or more"), (LogisticRegression(), "0.5"), (LinearSVC(), "own")]
)
def test_the_cut_off_is_stated_when_none_was_given(model, words):
    result = audited(RARE, model).result
    assert words in result.estimate.cut_off
    assert "net_benefit" not in result.metrics


@pytest.mark.parametrize(
    ("table", "model", "options", "why"),
    [
        (RARE, None, {"threshold": 10}, "For 10%, give 0.1"),
        (RARE, None, {"threshold": "nan"}, "not a risk"),
        (RARE, LinearSVC(), {"threshold": 0.1}, "no probabilities"),
        (simulated(shares=None), None, {"threshold": 0.1}, "two classes"),
        (simulated(shares=(0.3, 0.3, 0.4)), None, {"threshold": 0.1}, "two classes"),
        (RARE, None, {"metric": "calibration_slope"}, "cannot be the headline"),
    ],
)
def test_what_has_no_meaning_is_refused(table, model, options, why):
    with pytest.raises(InputError, match=why):
        audited(table, model, **options)


def test_gusto_has_the_figures_of_statsmodels():
    table = pd.read_csv(shared("studies/gusto_external_risks.csv"))
    found = performance_of(table["day30"].to_numpy(), table["risk"].to_numpy(), 0.1)
    three_places = {"roc_auc": 0.792, "sensitivity": 0.5, "specificity": 0.857, "precision": 0.229}
    assert {name: round(found[name].value, 3) for name in three_places} == three_places
    assert (round(found["brier_score"].value, 4), round(found["net_benefit"].value, 4)) == (0.0657, 0.0246)
    assert round(found["observed_over_expected"].value, 2) == 1.22
    for name, expected in {
        "calibration_slope": (0.81, 0.72, 0.90),
        "calibration_intercept": (0.26, 0.13, 0.38),
    }.items():
        assert (found[name].value, *found[name].bounds) == pytest.approx(expected, abs=0.012)
