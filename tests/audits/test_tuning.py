import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score, make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import cohort, finding_of, simulated, study_of

from reportgen.audits.tuning import AUDIT
from reportgen.engine.fitting import inner_folds


def test_a_tuned_estimate_equals_a_nested_search_written_by_hand():
    study = study_of(cohort(30, 3, features=4, shares=None), "knn", tune="grid", repeats=1, folds=3)
    X, y = study.dataset.matrix, study.target.values
    expected = np.empty_like(y)
    for fold in study.design.splits[0]:
        scaler = StandardScaler().fit(X[fold.train])
        train, labels, inner = scaler.transform(X[fold.train]), y[fold.train], inner_folds(fold)(3)
        assert all(
            set(study.design.units[fold.train[a]]).isdisjoint(study.design.units[fold.train[b]]) for a, b in inner
        )
        fewest = min(len(rows) for rows, _ in inner)
        candidates = [KNeighborsRegressor(k) for k in (45, 21, 11, 5, 3, 1) if k <= fewest]
        best = max(candidates, key=lambda model: r2_score(labels, cross_val_predict(model, train, labels, cv=inner)))
        expected[fold.test] = best.fit(train, labels).predict(scaler.transform(X[fold.test]))
    assert study.estimate.value == pytest.approx(r2_score(y, expected))


@pytest.mark.parametrize("method", ["grid", "random", "halving"])
def test_each_search_finds_the_penalty_that_many_noisy_features_need(method):
    table = simulated(75, 58, signal=0.7, shares=None)
    tuned, weakly_penalised = study_of(table, repeats=1, tune=method), study_of(table, Ridge(), repeats=1)
    assert tuned.estimate.value > weakly_penalised.estimate.value + 0.3
    finding = AUDIT.run(tuned)
    assert finding.measures["nested"] == tuned.estimate
    assert "The estimate comes from nested cross-validation" in finding.summary
    assert finding.figures[0].panels[0].x_label == "log10 of alpha"


def test_the_best_score_is_the_one_that_a_search_on_the_outer_folds_reports():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]}, scoring="balanced_accuracy", cv=2)
    study = study_of(simulated(60, 3, 0.6), search, repeats=1, folds=3)
    X, y, folds = study.dataset.matrix, study.target.values, [f.rows for f in study.design.splits[0]]
    measures = AUDIT.run(study).measures
    nested = balanced_accuracy_score(y, cross_val_predict(search, X, y, cv=folds))
    best = search.set_params(cv=folds).fit(X, y).best_score_
    assert (measures["best"].value, measures["nested"].value) == pytest.approx((best, nested))
    assert measures["gap"].value == pytest.approx(best - nested)


def test_searching_over_seeds_on_noise_is_priced():
    search = GridSearchCV(DecisionTreeClassifier(splitter="random", max_features=1), {"random_state": range(40)}, cv=2)
    finding = finding_of(AUDIT, simulated(100, 10, signal=0), model=search, repeats=2, folds=2)
    assert finding.measures["gap"].value > 0.05
    assert finding.status == "avoided"
    assert finding.rungs[0].measure == finding.measures["best"]


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.3, 0.3, 0.4), None])
def test_an_untuned_model_on_a_clear_signal_passes(shares):
    finding = finding_of(AUDIT, simulated(150, shares=shares, signal=2))
    assert (finding.status, finding.rungs) == ("pass", [])
    assert len(finding.figures[0].panels[0].lines[0].x) == 7


@pytest.mark.parametrize("model", [make_pipeline(SelectKBest(k=2), LogisticRegression()), RidgeClassifierCV()])
def test_fixed_hyperparameters_are_said_to_be_unchecked(model):
    finding = finding_of(AUDIT, simulated(), model=model)
    assert finding.status == "skipped"
    assert all(words in finding.summary for words in ("were chosen on these same rows", "not checked"))


def test_a_search_whose_scoring_fails_is_not_passed_off_as_tuned():
    scorer = make_scorer(lambda observed, predicted: 1 / 0)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5]}, scoring=scorer, cv=2)
    assert finding_of(AUDIT, simulated(40), model=search, repeats=1, folds=2).status == "warn"


def test_too_few_units_for_inner_folds():
    assert finding_of(AUDIT, cohort(4, 5), group="patient_id", repeats=1).status == "skipped"
