import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import EXAMPLES, finding_of, public, simulated, study_of

from benchmarks.stand_in import PlainLogistic
from reportgen.audits.models import AUDIT


def chequered():
    table = simulated(200, 2)
    table[["x0", "x1"]] = np.random.default_rng(1).normal(size=(200, 2))
    return table.assign(y=(table["x0"] * table["x1"] > 0).astype(int))


def test_references_equal_scikit_learn():
    study = study_of(simulated(90), "forest", metric="accuracy", repeats=1, folds=2)
    X, y, folds = study.dataset.matrix, study.target.values, [f.rows for f in study.design.splits[0]]
    measures = AUDIT.run(study).measures
    for key, model in {
        "linear": PlainLogistic(),
        "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
        "neighbours": KNeighborsClassifier(),
    }.items():
        by_fold = cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=folds, scoring="roc_auc")
        assert measures[key].value == pytest.approx(by_fold.mean()), key


def test_only_the_authors_own_model_is_warned_when_a_reference_beats_it():
    own, stand_in = (finding_of(AUDIT, chequered(), model=model, repeats=1) for model in (LogisticRegression(), None))
    assert (own.status, stand_in.status) == ("warn", "skipped")
    assert all("does clearly better" in finding.summary for finding in (own, stand_in))
    assert "linear" not in stand_in.measures


def test_a_reference_without_skill_is_no_cause_for_a_warning():
    finding = finding_of(AUDIT, simulated(100, 70, signal=0, shares=None), model=LinearRegression(), repeats=1)
    assert finding.measures["best_lead"].low > 1
    assert finding.status == "pass"


@pytest.mark.parametrize(("shares", "metric"), [((0.5, 0.5), "log_loss"), ((0.3, 0.3, 0.4), "auc"), (None, "rmse")])
def test_a_linear_model_on_a_linear_signal_is_not_beaten(shares, metric):
    finding = finding_of(AUDIT, simulated(150, shares=shares), metric=metric, repeats=1)
    assert finding.measures["best_lead"].value < 0
    assert (finding.status, finding.advice) == ("pass", "")


def test_a_model_is_not_beaten_for_its_cut_off_alone():
    table = simulated(600, signal=0.8, shares=(0.9, 0.1))
    assert finding_of(AUDIT, table, model=LogisticRegression(C=0.01), repeats=1).status == "pass"


@pytest.mark.parametrize(("model", "expected"), [(DecisionTreeClassifier(), 0.70), (KNeighborsClassifier(), 0.72)])
def test_reference_accuracy_on_pima(model, expected):
    study = study_of(public("pima_diabetes.csv"), model, metric="accuracy", repeats=2)
    assert study.estimate.value == pytest.approx(expected, abs=0.02)


def test_reference_accuracy_of_a_forest_on_breast_cancer():
    model = RandomForestClassifier(30)
    study = study_of(EXAMPLES / "breast_cancer.csv", model, metric="accuracy", repeats=1)
    assert study.estimate.value == pytest.approx(0.96, abs=0.015)
    assert AUDIT.run(study).status == "pass"
