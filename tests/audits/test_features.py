import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import finding_of, plain_stand_in, public, simulated, study_of

from reportgen.audits.features import AUDIT
from reportgen.audits.features.importance import weights


def leading(finding):
    return [row[0] for row in finding.tables[0].rows]


@pytest.mark.parametrize("width", [6, 90])
def test_weights_equal_scikit_learns_standardised_coefficients(width):
    study = study_of(simulated(50, width).assign(x2=lambda table: 1000 * table["x2"]), repeats=1)
    X, y, folds = study.dataset.matrix, study.target.values, study.design.splits[0]
    expected = [plain_stand_in(StandardScaler()).fit(X[f.train], y[f.train])[-1].model_.coef_[0] for f in folds]
    np.testing.assert_allclose(weights(study, study.model, folds), expected, atol=1e-4)


def test_shuffling_costs_twice_the_variance_that_a_feature_explains():
    finding = finding_of(AUDIT, simulated(900, 4, signal=2, shares=None), model=BaggingRegressor(LinearRegression(), 3))
    assert set(leading(finding)[:2]) == {"x0", "x1"}
    assert finding.measures["top_importance"].value == pytest.approx(2 * 4 / 9, abs=0.1)
    assert (finding.status, finding.measures["stability"].value) == ("pass", 1)


BY_NAME = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]), remainder="passthrough")


@pytest.mark.parametrize("model", [None, "tree", make_pipeline(BY_NAME, LogisticRegression())])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.3, 0.3, 0.4)])
def test_a_category_is_one_feature_and_a_rare_level_is_never_named(model, shares):
    table = simulated(120, 3, signal=0, shares=shares)
    kind = np.where(np.arange(120) % 5, table["y"], 0)
    table.insert(1, "kind", np.array(["north", "south", "east"], dtype=object)[kind])
    table.loc[0, "kind"] = "Tristan"
    finding = finding_of(AUDIT, table, model=model)
    assert leading(finding)[0] == "kind"
    assert "Tristan" not in str(finding)


@pytest.mark.parametrize(("features", "model", "status"), [(3000, None, "skipped"), (90, GaussianNB(), "warn")])
def test_skill_from_interchangeable_features_is_no_signature(features, model, status):
    table = simulated(60, features, signal=0)
    table.iloc[:, :-1] += np.random.default_rng(1).normal(size=(60, 1)) / 2 + table[["y"]].to_numpy()
    finding = finding_of(AUDIT, table, model=model, folds=2, repeats=2)
    assert finding.status == status
    assert "change between folds" in finding.summary


def test_a_ranking_without_skill_is_called_noise():
    finding = finding_of(AUDIT, simulated(signal=0))
    assert finding.status == "pass"
    assert "may be noise" in finding.summary


def test_the_linear_model_stands_in_among_many_features():
    finding = finding_of(AUDIT, simulated(80, 150, signal=3), model=GaussianNB(), repeats=1)
    assert "standing in" in finding.summary
    assert set(leading(finding)[:2]) == {"x0", "x1"}


def test_one_feature_is_not_ranked():
    assert finding_of(AUDIT, simulated(features=1)).status == "skipped"


def test_glucose_leads_on_pima():
    assert leading(finding_of(AUDIT, public("pima_diabetes.csv")))[0] == "Glucose"
