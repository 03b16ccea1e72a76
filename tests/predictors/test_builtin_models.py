"""Each shortcut behind the built-in models, and each of those models, equals plain scikit-learn."""

import pickle
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn import ensemble, neighbors, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from support import simulated, study_of

from benchmarks.stand_in import PlainLogistic, PlainRidge
from reportgen.engine.fitting import inner_folds
from reportgen.predictors.builtin.linear import CholeskyRidge, NewtonLogistic
from reportgen.predictors.sklearn.fast_steps import FastStep
from reportgen.predictors.steps import DROP_CONSTANT, IMPUTE, ROW_SPACE, SCALE
from reportgen.scoring.metrics import ROC_AUC

CELLS = st.sampled_from([np.nan, 0.0, 0.1, 1.0, -3.0, 250.0])
SEEDED = settings(derandomize=True, max_examples=30, deadline=None, database=None)


def exact_logistic(**options):
    return LogisticRegression(solver="newton-cholesky", tol=1e-10, **options)


def assert_same_step(ours, theirs, train, test):
    ours, theirs = deepcopy(ours), clone(theirs)
    for method, rows in (("fit_transform", train), ("transform", test)):
        found, expected = (getattr(step, method)(rows) for step in (ours, theirs))
        assert sparse.issparse(found) == sparse.issparse(expected)
        dense = (each.toarray() if sparse.issparse(each) else each for each in (found, expected))
        np.testing.assert_allclose(*dense, atol=1e-9, strict=True)


@pytest.mark.filterwarnings("ignore:Skipping features", "ignore::RuntimeWarning")
@SEEDED
@given(arrays(float, st.tuples(st.integers(5, 10), st.just(3)), elements=CELLS))
def test_imputing_and_scaling(cells):
    cells = np.column_stack([cells, np.arange(len(cells))])
    rows, filled = (cells[2:], cells[:2]), (np.nan_to_num(cells[2:]), np.nan_to_num(cells[:2]))
    assert_same_step(IMPUTE.template, SimpleImputer(strategy="median", keep_empty_features=True), *rows)
    assert_same_step(DROP_CONSTANT.template, VarianceThreshold(), *filled)
    assert_same_step(SCALE.template, StandardScaler(), *filled)
    for step in (SimpleImputer(), SimpleImputer(strategy="median"), StandardScaler()):
        assert_same_step(FastStep(step), step, *rows)
    assert_same_step(FastStep(StandardScaler()), StandardScaler(), *filled)


NUMBERS = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
LEVELS = OneHotEncoder(handle_unknown="ignore")


@pytest.mark.parametrize(
    "step",
    [
        make_column_transformer((NUMBERS, ["count", "x1", "x0"]), (LEVELS, ["kind"]), (LEVELS, [])),
        make_column_transformer((LEVELS, ["kind"]), (NUMBERS, ["x0"]), ("drop", ["x1"]), sparse_threshold=0.9),
        make_column_transformer((NUMBERS, make_column_selector(dtype_include="number")), (MinMaxScaler(), ["x0"])),
        make_column_transformer((NUMBERS, [2, 0]), (LEVELS, ["kind"])),
        make_column_transformer((NUMBERS, [True, False, True, False, False])),
        make_column_transformer((LEVELS, ["kind"]), remainder="passthrough"),
        make_column_transformer((SimpleImputer(add_indicator=True), ["x0"]), (StandardScaler(), ["single"])),
        make_column_transformer((SimpleImputer(missing_values=0), ["count"]), (StandardScaler(with_std=False), ["x1"])),
    ],
)
def test_the_users_column_transformer(step):
    table = simulated(30, 2).drop(columns="y").assign(count=np.arange(30) % 4, kind=list("abcdef") * 5)
    table = table.assign(single=table["x1"].astype("float32"), x0=table["x0"].mask(table.index % 4 == 1))
    assert_same_step(FastStep(step), step, table[5:], table[:5])


def test_an_imputer_takes_the_same_path_in_a_worker():
    sent = pickle.loads(pickle.dumps(FastStep(SimpleImputer())))
    sent.fit_transform(np.array([[1.0], [np.nan]]))
    assert not isinstance(sent.fitted, SimpleImputer)


@pytest.mark.parametrize("C", [0.001, 1, 100])
@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.2, 0.3, 0.5), (0.2,) * 5])
@pytest.mark.parametrize(
    ("rows", "width", "signal"), [(9000, 4, 1), (9000, 20, 1), (800, 50, 0.7), (40, 3, 30), (30, 80, 1)]
)
def test_logistic_regression(rows, width, signal, shares, C):
    table = simulated(rows, width, signal, shares)
    X, y = StandardScaler().fit_transform(table.drop(columns="y")), table["y"].to_numpy()
    rotation, rotated, _ = ROW_SPACE.fit(X, y)
    ours, theirs = NewtonLogistic().set_params(C=C).fit(rotated, y), exact_logistic(C=C).fit(X, y)
    new = np.random.default_rng(1).normal(size=(20, width))
    np.testing.assert_allclose(ours.predict_proba(rotation.transform(new)), theirs.predict_proba(new), atol=1e-5)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("C", [None, 0.001, 1])
@pytest.mark.parametrize(("rows", "width", "classes"), [(400, 250, 2), (220, 300, 2), (300, 90, 4), (300, 3, 15)])
def test_logistic_regression_with_too_many_weights_for_newton(rows, width, classes, C, is_weighted):
    random, y = np.random.default_rng(0), np.arange(rows) % classes
    X = 50 + random.normal(size=(rows, width)) + random.normal(size=(rows, 1)) + (y[:, None] == np.arange(width))
    weights = random.uniform(0.2, 3, rows) if is_weighted else None
    ours = NewtonLogistic().set_params(C=C).fit(X, y, weights)
    theirs = exact_logistic(C=C or 4 / X.var(axis=0).sum()).fit(X - 50, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X - 50), atol=2e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_on_scaled_bits(classes):
    bits = np.random.default_rng(0).random((400, 250)) < 0.04
    X, y = StandardScaler().fit_transform(bits), np.minimum(bits[:, :30].sum(axis=1), classes - 1)
    ours, theirs = NewtonLogistic().set_params(C=0.1).fit(X, y), exact_logistic(C=0.1).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)


def test_logistic_regression_on_some_rows_of_a_large_table():
    table, rows = simulated(300, 350), np.arange(240)
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    ours, theirs = NewtonLogistic().set_params(C=0.1).fit_among(X, y, rows), exact_logistic(C=0.1).fit(X[rows], y[rows])
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)


def test_rotation_keeps_the_inner_products_of_rows_that_repeat():
    random = np.random.default_rng(0)
    X, new, weights = np.tile(random.normal(size=(6, 40)), (2, 1)), random.normal(size=(3, 40)), np.ones((1, 12))
    rotation, rotated, _ = ROW_SPACE.fit(X, None)
    np.testing.assert_allclose(rotated @ rotated.T, X @ X.T)
    np.testing.assert_allclose(rotation.transform(new) @ rotated.T, new @ X.T)
    np.testing.assert_allclose(new @ rotation.undo(weights).T, rotation.transform(new) @ weights.T)


@pytest.mark.parametrize("width", [5, 80])
def test_ridge_regression(width):
    table = simulated(30, width, shares=None) + 50
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    ours, theirs = (model.set_params(alpha=3.0).fit(X[5:], y[5:]) for model in (CholeskyRidge(), Ridge()))
    np.testing.assert_allclose(ours.predict(X[:5]), theirs.predict(X[:5]))


PLAIN = {
    "default": (PlainLogistic(), PlainRidge()),
    "knn": (neighbors.KNeighborsClassifier(), neighbors.KNeighborsRegressor()),
    "tree": (tree.DecisionTreeClassifier(random_state=0), tree.DecisionTreeRegressor(random_state=0)),
    "forest": (ensemble.RandomForestClassifier(random_state=0), ensemble.RandomForestRegressor(random_state=0)),
    "boosting": (ensemble.HistGradientBoostingClassifier(), ensemble.HistGradientBoostingRegressor()),
    "svm": (svm.SVC(), TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler())),
}
TABLES = {
    "binary": simulated(100, 4, shares=(0.7, 0.3)),
    "multiclass": simulated(100, 4, 3, shares=(0.4, 0.25, 0.35)),
    "regression": simulated(100, 4, shares=None),
    "wide": simulated(60, 30, shares=(0.7, 0.3)).pipe(lambda table: table.add(table["y"], axis=0).assign(y=table["y"])),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", PLAIN)
def test_each_estimate(name, kind):
    table = TABLES[kind].assign(kind=np.resize(["a", "b", "c"], len(TABLES[kind])))
    table.loc[::11, "x3"] = np.nan
    study = study_of(table, None if name == "default" else name, target="y", repeats=1, folds=2)
    if (name, kind) == ("boosting", "wide"):
        # Too few rows for a single split: there are no scores to calibrate.
        assert study.estimate.value == 0.5
        return
    y, predicted = table["y"].to_numpy(), np.empty(len(table))
    X = pd.get_dummies(table.drop(columns="y"), dtype=float).to_numpy()
    for fold, part in zip(study.design.splits[0], study.predictions.folds, strict=True):
        model = PLAIN[name][kind == "regression"]
        prepare = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        train = study.design.ranked(fold.train)
        if (name, kind) == ("default", "wide"):
            model = exact_logistic(C=clone(model).fit(prepare.fit_transform(X[train]), y[train]).model_.C)
        if kind == "wide" or (name == "svm" and kind != "regression"):
            model = CalibratedClassifierCV(model, cv=inner_folds(replace(fold, train=train))(), ensemble=False)
        plain = make_pipeline(prepare, clone(model)).fit(X[train], y[train])
        if kind == "regression":
            predicted[fold.test] = plain.predict(X[fold.test])
        else:
            chances = plain.predict_proba(X[fold.test])
            np.testing.assert_allclose(part.scores, chances, atol=1e-3)
            predicted[fold.test] = (chances / np.bincount(y[fold.train])).argmax(axis=1)
    assert study.estimate.value == pytest.approx(
        (r2_score if kind == "regression" else balanced_accuracy_score)(y, predicted)
    )


def rare_and_wide(shift, seed):
    table = simulated(100, 2000, 0, (0.85, 0.15), seed)
    table.iloc[:, :100] += shift * table[["y"]].to_numpy()
    return study_of(table, repeats=1, group="none")


def test_calibration_lets_a_wide_model_find_a_rare_class():
    studies = [rare_and_wide(0.5, seed) for seed in range(10)]
    assert np.mean([study.estimate.value for study in studies]) == pytest.approx(0.8, abs=0.08)
    assert max(study.score(study.predict(study.model.uncorrected.fixed({"C": 1}))[0]).value for study in studies) < 0.55


def test_calibration_never_changes_the_ranking():
    study = rare_and_wide(0, seed=0)
    calibrated, raw = study.predict(study.model, study.model.with_learner(calibrate="never"))
    assert ROC_AUC.values(calibrated.folds) == pytest.approx(ROC_AUC.values(raw.folds))
    assert min(np.ptp(fold.scores[:, 1]) for fold in calibrated.folds) < 0.01
