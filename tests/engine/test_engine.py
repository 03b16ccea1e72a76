"""What the engine lets a fit see, and how often it fits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import InstanceHardnessThreshold
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, HalvingGridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from support import CORE, audited, cohort, simulated, study_of

import reportgen
from reportgen.designs.permutation import permuted_labels
from reportgen.engine import dispatch
from reportgen.engine.engine import Trial
from reportgen.predictors.choice import stand_in
from reportgen.scoring.metrics import ACCURACY

SEEN = []
"""For each fit of a spy, the patients that it trained on and those that it was then asked about."""


class Spy(ClassifierMixin, BaseEstimator):
    """Every column of its table is the patient's number."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.coef_, self.n_features_in_ = np.unique(y), np.ones((1, X.shape[1])), X.shape[1]
        self.record_ = set(np.asarray(X)[:, 0] // 1), set()
        SEEN.append(self.record_)
        return self

    def predict_proba(self, X):
        self.record_[1].update(np.asarray(X)[:, 0] // 1)
        chances = np.asarray(X)[:, 0] % 1
        return np.column_stack([chances, 1 - chances])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class SpyStep(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        SEEN.append((set(np.asarray(X)[:, 0] // 1), set()))
        return self

    def transform(self, X):
        return X


def numbered_patients():
    """Sorted by class, with equal visits: every fold then has the same sequence of labels."""
    patient = np.repeat(np.arange(36), 3)
    noise = np.random.default_rng(0).random((2, len(patient)))
    return pd.DataFrame({"who": patient, "a": patient + noise[0], "b": patient + noise[1], "y": patient // 18})


def search(estimator=None, **options):
    return GridSearchCV(estimator or Spy(), {} if estimator else {"setting": [0, 1]}, **{"cv": 3} | options)


SPLITTING = {
    "search": search(),
    "search by group": search(cv=GroupKFold(3)),
    "search after a step": make_pipeline(SpyStep(), search()),
    "search in one against the rest": OneVsRestClassifier(search()),
    "search in a calibration": CalibratedClassifierCV(search(), cv=3),
    "calibration in a search": search(CalibratedClassifierCV(Spy(), cv=2)),
    "threshold on one split": TunedThresholdClassifierCV(Spy(), cv=0.3, refit=False),
    "halving": HalvingGridSearchCV(Spy(), {"setting": [0, 1, 2]}, cv=3, return_train_score=False),
    "elimination": make_pipeline(RFECV(Spy(), cv=3), Spy()),
    "calibration": CalibratedClassifierCV(Spy(), cv=3),
    "threshold": TunedThresholdClassifierCV(Spy(), cv=3),
    "stacking": StackingClassifier([("spy", Spy())], GaussianNB(), cv=3),
    "elimination in a search": search(make_pipeline(RFECV(Spy(), cv=2), Spy())),
}


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize("kind", SPLITTING)
def test_no_fit_sees_a_patient_that_it_or_its_outer_fold_is_tested_on(kind, is_whole):
    table = numbered_patients()
    study = study_of(table, SPLITTING[kind], group="who", repeats=1, folds=3)
    for fold in study.design.splits[0]:
        SEEN.clear()
        study.predict(Trial(study.model.literal if is_whole else study.model, [[fold]], study.dataset.features))
        assert sum(bool(asked) for _, asked in SEEN) >= (1 if "one split" in kind else 3)
        for trained, asked in SEEN:
            assert trained.isdisjoint(table["who"][fold.test])
            assert trained.isdisjoint(asked)


@pytest.mark.parametrize(
    ("model", "part"),
    [
        (make_pipeline(RandomOverSampler(sampling_strategy={0: 60}), search(cv=GroupKFold(3))), "GridSearchCV"),
        (StackingClassifier([("spy", search())], GaussianNB(), cv=3), "GridSearchCV"),
        (make_pipeline(InstanceHardnessThreshold(estimator=GaussianNB(), cv=3), Spy()), "InstanceHardnessThreshold"),
        (GridSearchCV(make_pipeline(RFECV(Spy(), cv=2), Spy()), {"rfecv": ["passthrough"]}, cv=2), "RFECV"),
    ],
)
def test_inner_folds_that_groups_cannot_reach_are_named_and_see_no_test_row(model, part):
    table = numbered_patients()
    report = audited(table, model, group="who")
    assert f"The inner folds of {part} cannot follow" in " ".join(report.result.notes)
    study = study_of(table, model, group="who", repeats=1, folds=3)
    fold = study.design.splits[0][0]
    SEEN.clear()
    study.predict(Trial(study.model.literal, [[fold]]))
    assert SEEN
    assert all(trained.isdisjoint(table["who"][fold.test]) for trained, _ in SEEN)


def test_the_spy_does_see_a_leak_when_groups_are_turned_off():
    SEEN.clear()
    study_of(numbered_patients(), search(), group="none", drop="who", repeats=1).predictions  # noqa: B018
    assert any(trained & asked for trained, asked in SEEN)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("shares", [(0.5, 0.5), None])
def test_an_estimator_that_tunes_itself_gets_the_designs_folds(shares):
    table = cohort(24, 4, features=4, shares=shares)
    make = (
        (lambda cv: LogisticRegressionCV(Cs=3, cv=cv))
        if shares
        else (lambda cv: RidgeCV([0.1, 30, 900], cv=cv, store_cv_results=cv is None))
    )
    study = study_of(table, make(None), repeats=1, folds=3)
    X, y = study.dataset.matrix, table["y"].to_numpy()
    for fold, part in zip(study.design.splits[0], study.predictions.folds, strict=True):
        plain = make(fold.inner_folds()).fit(X[fold.train], y[fold.train])
        if shares:
            np.testing.assert_allclose(part.scores, plain.predict_proba(X[fold.test]))
        else:
            assert r2_score(plain.predict(X[fold.test]), part.predicted) == pytest.approx(1)


def test_each_distinct_fit_runs_once_and_label_free_steps_once_for_a_fold():
    calls = []
    counted = FunctionTransformer(lambda X: calls.append(len(X)) or X)
    study = study_of(numbered_patients(), make_pipeline(counted, Spy()), group="who", repeats=2, folds=3)
    SEEN.clear()
    study.predict(study.model, study.model, Trial(study.model, study.design.splits[:1]))
    study.predict(Trial(study.model, [study.design.partition(1)]))
    assert len(SEEN) == study.engine.fits == 6
    calls.clear()
    labels = study.target.values
    study.predict(*(Trial(study.model, study.design.splits[:1], labels=np.roll(labels, n)) for n in range(4)))
    assert (len(SEEN), len(calls)) == (6 + 12, 3 * 2)


def test_later_fits_reuse_only_a_search_that_never_saw_their_test_rows():
    study = study_of(simulated(60, 3, 0.7), GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 9]}), repeats=1)
    X, y = study.dataset.matrix, study.target.values
    study.predict(study.model)
    (left_out,) = study.predict(Trial(study.model, study.design.leave_one_out()))
    for fold in study.design.splits[0]:
        chosen = study.model.learner.template.fit(X[fold.train], y[fold.train]).best_params_
        for row in fold.test:
            plain = KNeighborsClassifier(**chosen).fit(np.delete(X, row, axis=0), np.delete(y, row))
            assert left_out.folds[study.design.members[row]].scores == pytest.approx(plain.predict_proba(X[[row]]))


def test_permutations_and_other_folds_search_afresh():
    study = study_of(numbered_patients(), search(), group="who", repeats=1, folds=3)
    study.predict(study.model)
    labels = next(permuted_labels(study.design, study.target.values))
    for trial, fits in [
        (Trial(study.model, study.design.splits, labels=labels), 3 * (2 * 3 + 1)),
        (Trial(study.model, replace(study.design, folds=2).splits), 2 * (2 * 3 + 1)),
        (Trial(study.model.uncorrected, study.design.splits, labels=labels), 3 * (2 + 1)),
    ]:
        SEEN.clear()
        study.predict(trial)
        assert len(SEEN) == fits


def test_hyperparameters_that_do_not_fit_fewer_rows_are_searched_again():
    model = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [31, 1]}, scoring="neg_log_loss")
    study = study_of(simulated(80, 3, 0.5), model, repeats=1)
    study.predict(study.model)
    fold, searched = study.engine.searches[study.model.learner][0]
    assert searched.chosen == {"n_neighbors": 31}
    (small,) = study.predict(Trial(study.model, [[fold.smaller(0.25)]]))
    assert set(small.folds[0].scores.ravel()) == {0, 1}


def test_rows_that_the_users_model_rejects_fail_only_their_own_trial():
    study = study_of(simulated(60), KNeighborsClassifier(20), repeats=1)
    fold = study.design.splits[0][0]
    few, enough = (Trial(study.model, [[fold.smaller(share)]]) for share in (0.25, 0.75))
    assert study.engine.attempt([few, enough])[0] is None
    assert study.engine.attempt([enough])[0].folds == study.predict(enough)[0].folds
    with pytest.raises(ValueError, match="n_neighbors"):
        study.predict(few)


def test_a_search_passes_over_inner_folds_that_shuffled_labels_leave_without_a_class():
    study = study_of(cohort(12, 3), GridSearchCV(SVC(), {"C": [1, 2]}), repeats=1, folds=3)
    fold = study.design.splits[0][0]
    labels = np.isin(np.arange(36), fold.train[fold.inner_folds()[-1][1]]).astype(int)
    (predictions,) = study.predict(Trial(study.model.uncorrected, [[fold]], labels=labels))
    assert predictions.folds[0].scores.std() > 0


def test_stacking_under_forward_validation_sees_no_later_row():
    table = numbered_patients().assign(y=lambda table: table["who"] % 2)
    study = study_of(table, SPLITTING["stacking"], time="who", folds=2)
    fold = study.design.splits[0][0]
    SEEN.clear()
    study.predict(Trial(study.model, [[fold]]))
    assert max(max(trained) for trained, _ in SEEN) < table["who"][fold.test].min()


def test_the_worker_count_changes_no_number(monkeypatch):
    monkeypatch.setattr(dispatch, "WORKERS_PAY_AFTER", 0)
    monkeypatch.setattr(dispatch, "WORTH_SENDING", 0)
    monkeypatch.setattr(dispatch, "WORTH_STARTING", 0)
    options = {"only": CORE, "effort": "quick", "repeats": 1, "tune": "random", "folds": 3}
    alone, spread = (reportgen.audit(cohort(20, 3, features=4), jobs=jobs, **options).to_dict() for jobs in (1, 2))
    assert (alone.pop("run")["workers"], spread.pop("run")["workers"]) == (1, 2)
    assert alone == spread


@pytest.mark.parametrize("model", ["logistic", "knn", "tree"])
def test_threads_change_no_number(model, monkeypatch):
    monkeypatch.setattr(dispatch, "LARGE_CELLS", 0)
    options = {"model": model, "only": CORE, "effort": "quick", "repeats": 1, "folds": 3}
    alone, spread = (reportgen.audit(cohort(20, 3, features=4), jobs=jobs, **options).to_dict() for jobs in (1, 3))
    assert (alone.pop("run")["workers"], spread.pop("run")["workers"]) == (1, 3)
    assert alone == spread


def test_labels_that_the_users_model_rejects_spare_the_other_labels_on_that_fold():
    class Picky(GaussianNB):
        def fit(self, X, y):
            if np.mean(y) < 0.2:
                raise ValueError("too few cases")
            return super().fit(X, y)

    study = study_of(simulated(60), Picky(), repeats=1)
    labels = study.target.values
    trials = [Trial(study.model, study.design.splits, labels=y) for y in (1 * (np.arange(60) < 6), labels, 1 - labels)]
    assert [tried is not None for tried in study.engine.attempt(trials)] == [False, True, True]


def test_a_question_is_put_to_the_whole_fitted_model():
    study = study_of(simulated(), repeats=1)
    model = stand_in("knn", study.target, ACCURACY, 0)

    answers = study.engine.ask(model, study.design.splits[0], lambda fitted, fold, test: fitted.predict(test).scores)
    for answer, part in zip(answers, study.predict(model)[0].folds, strict=True):
        np.testing.assert_array_equal(answer, part.scores)
