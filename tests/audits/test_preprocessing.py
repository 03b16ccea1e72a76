from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale
from support import finding_of, plain_logistic, plain_predictions, plain_stand_in, simulated, study_of

from reportgen.audits.preprocessing import AUDIT
from reportgen.audits.preprocessing.trials import shortcuts
from reportgen.designs.design import Fold


def test_gaps_equal_scikit_learn():
    table = simulated(50, features=12, signal=0.7, seed=4)
    table.iloc[:4, 0] *= 30
    study = study_of(table, repeats=3)
    measures = AUDIT.run(study).measures
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()

    def score(model, features):
        repeats = [[fold.rows for fold in repeat] for repeat in study.design.splits]
        return np.mean([balanced_accuracy_score(y, plain_predictions(model, features, y, f)) for f in repeats])

    for key, steps in {
        "scaling": [StandardScaler()],
        "min_max": [MinMaxScaler()],
        "selection": [StandardScaler(), SelectKBest(k=6)],
    }.items():
        before = score(plain_stand_in(), plain_stand_in(*steps)[:-1].fit_transform(X, y))
        inside = score(plain_stand_in(*steps), X)
        assert measures[f"{key}_before"].value == pytest.approx(before), key
        assert measures[f"{key}_gap"].value == pytest.approx(before - inside), key


def test_a_scaling_gap_too_small_to_flip_a_decision_equals_scikit_learn():
    table = simulated(50, signal=0.7)
    table.iloc[:4, 0] *= 30
    study = study_of(table, repeats=1, metric="log_loss")
    X, y = table.drop(columns="y"), table["y"]
    folds = [fold.rows for fold in study.design.splits[0]]
    before, inside = (
        log_loss(y, cross_val_predict(model, features, y, cv=folds, method="predict_proba"))
        for model, features in ((plain_stand_in(), scale(X)), (plain_stand_in(StandardScaler()), X))
    )
    assert abs(inside - before) > 1e-3
    assert AUDIT.run(study).measures["scaling_gap"].value == pytest.approx(inside - before, abs=1e-6)


def test_smote_before_the_split_flatters_noise():
    finding = finding_of(AUDIT, simulated(200, features=40, signal=0, shares=(0.85, 0.15)), repeats=2)
    assert finding.status == "avoided"
    assert finding.measures["oversampling_gap"].low > 0
    assert finding.measures["oversampling_inside"].value == pytest.approx(0.5, abs=0.1)


def test_target_encoding_before_the_split_flatters_a_category_of_many_levels():
    table = simulated(200, signal=0).assign(town=[f"{a}{b}" for a in "abcdefgh" for b in "vwxyz"] * 5)
    assert finding_of(AUDIT, table, repeats=2).measures["target_encoding_gap"].low > 0


def test_imputation_is_priced_only_where_cells_are_missing():
    table = simulated()
    assert "imputation_gap" not in finding_of(AUDIT, table, repeats=1).measures
    table.iloc[::7, 0] = np.nan
    finding = finding_of(AUDIT, table, repeats=1)
    assert finding.measures["imputation_gap"].value == pytest.approx(0, abs=0.02)
    assert finding.status == "pass"


def test_a_model_that_ignores_scale_has_a_stand_in():
    assert "with logistic regression" in finding_of(AUDIT, simulated(), model="tree", repeats=1).summary


def test_each_step_of_the_users_pipeline_is_priced():
    pipeline = plain_logistic(StandardScaler(), SelectKBest(k=10))
    measures = finding_of(AUDIT, simulated(60, 1000, signal=0), model=pipeline, repeats=1).measures
    assert abs(measures["step_1_gap"].value) < 0.05
    assert measures["step_2_gap"].value > 0.15


def test_whalens_selection_figures():
    """Whalen et al. 2022, notebook C: the top 200 of 10,000 noise features score 0.91 before the split, 0.56 inside."""
    random = np.random.RandomState(0)
    X, y = random.standard_normal((500, 10_000)), random.randint(0, 2, 500)
    model = make_pipeline(SelectKBest(k=200), LogisticRegression())
    study = study_of(pd.DataFrame(X).add_prefix("x").assign(y=y), model, metric="accuracy")
    (selection,) = (shortcut for shortcut in shortcuts(study) if shortcut.key == "step_1")
    theirs = [[Fold(*rows, study.design) for rows in StratifiedKFold(20).split(X, y)]]
    scored = study.predict(replace(selection.before, splits=theirs), replace(selection.inside, splits=theirs))
    assert [study.metric.value(predictions) for predictions in scored] == pytest.approx([0.91, 0.556], abs=0.005)
