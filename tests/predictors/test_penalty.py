"""The stand-in's choice of penalty."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import audited, cohort, simulated, study_of

from benchmarks.stand_in import PlainLogistic, best_ridge
from reportgen.engine.engine import Trial
from reportgen.engine.fitting import inner_folds
from reportgen.predictors.builtin import penalty


def test_with_as_many_features_as_training_rows_it_does_as_well_as_ridge_cv():
    table = simulated(125, 100, shares=None)
    study = study_of(table, repeats=1)
    model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 5, 29)))
    folds = [fold.rows for fold in study.design.splits[0]]
    predicted = cross_val_predict(model, table.drop(columns="y"), table["y"], cv=folds)
    assert study.estimate.value > r2_score(table["y"], predicted) - 0.03 > 0.1


def test_risks_from_many_idle_features_are_not_too_extreme():
    """At C = 1 the slope is about 0.5."""
    results = [audited(simulated(200, 30, signal=0.8, seed=seed), None, folds=5).result for seed in range(5)]
    assert np.mean([result.metrics["calibration_slope"].value for result in results]) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("design", ["grouped", "blocked"])
def test_related_rows_do_not_reward_a_weak_penalty(design):
    """Nothing predicts new patients, but a weak penalty lets the model recognise known ones."""
    table = cohort(40, 6, likeness=4, features=40, signal=0, shares=None)
    study = study_of(table if design == "grouped" else table.drop(columns="patient_id"), repeats=1)
    assert not study.design.rows_are_independent
    by_row = study.on(study.design.regrouped("row", np.arange(len(table))))
    folds = [[by_row.design.holding_out(np.isin(by_row.design.rows, fold.test)) for fold in study.design.splits[0]]]
    (fooled,) = study.predict(Trial(study.model, folds, study.dataset.matrix))
    assert study.estimate.value > -0.25 > -0.75 > study.metric.value(fooled)


def test_a_refit_reuses_only_a_choice_that_never_saw_its_test_rows():
    study = study_of(simulated(60, 20), repeats=1)
    X, y, folds = study.dataset.matrix, study.target.values, study.design.splits[0]
    assert study.estimate.value > 0.5
    for row in (0, 1):
        (outer,) = (fold for fold in folds if row in fold.test)
        fold = study.design.holding_out(study.design.rows == row)
        (ours,) = study.predict(Trial(study.model, [[fold]]))
        chosen = make_pipeline(StandardScaler(), PlainLogistic()).fit(X[outer.train], y[outer.train])[-1].model_
        plain = make_pipeline(StandardScaler(), chosen).fit(X[fold.train], y[fold.train])
        np.testing.assert_allclose(ours.folds[0].scores, plain.predict_proba(X[fold.test]), atol=1e-5)


@pytest.mark.parametrize("own_spread", [0, 0.05, 10, None], ids=["low rank", "nearly collinear", "independent", "bits"])
def test_a_large_table_gets_the_penalty_that_ridge_scores_best_on_the_inner_folds(own_spread):
    random = np.random.default_rng(0)
    shared, own = random.normal(size=(600, 8)) @ random.normal(size=(8, 300)), random.normal(size=(600, 300))
    X = 5.0 + (own > 1.7 if own_spread is None else shared + own_spread * own)
    y = np.column_stack([own[:, :20].sum(axis=1), shared[:, 0] / 3 + own[:, 50]])
    fold = study_of(simulated(600, 2), repeats=1).design.splits[0][0]
    X, y, folds = X[fold.train], y[fold.train], inner_folds(fold)
    ours, (alpha, error) = penalty.best_ridge(X, y, folds), best_ridge(X, y, folds())
    assert ours.penalty == pytest.approx(alpha, rel=1e-4)
    # Single precision shows where the eigenvalues span six orders of magnitude.
    assert ours.error == pytest.approx(error, rel=0.05 if own_spread == 0.05 else 1e-3)


def test_sharp_bands_of_one_score_get_the_weak_penalty_that_least_squares_would_miss():
    table = simulated(600, 4)
    table["y"] = pd.qcut(table["x2"] + table["x3"], 6, labels=list("abcdef"))
    study = study_of(table, target="y", repeats=1)
    X, y, folds = study.dataset.matrix, study.target.values, [fold.rows for fold in study.design.splits[0]]
    best = max(cross_val_score(LogisticRegression(C=C, max_iter=9_999), X, y, cv=folds).mean() for C in (1, 10, 100))
    assert study.estimate.value > best - 0.03 > 0.9
