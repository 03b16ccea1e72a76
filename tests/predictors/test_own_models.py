"""The user's model gives what plain scikit-learn gives on the same folds, or is refused with a reason."""

import pickle
import runpy
import sys
import threading
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from scipy.stats import loguniform
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, cross_val_predict
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from support import CORE, EXAMPLES, audited, findings_in, folds_in, simulated, study_of
from xgboost import XGBClassifier

import reportgen
from reportgen.engine import dispatch
from reportgen.engine.engine import Trial
from reportgen.errors import InputError

NUMBERS = ["x0", "x1", "x2"]


def named(shares=(0.35, 0.65), names=("benign", "malignant")):
    """The positive class, the rarer, sorts first: its code is 1, and its column of scores 0."""
    table = simulated(80, 3, signal=0.8, shares=shares)
    return table.assign(y=np.array(names)[table["y"]])


def mixed():
    table = named()
    table.loc[::9, "x1"] = np.nan
    return table.assign(colour=np.random.default_rng(0).choice(["red", "green", "blue"], len(table)))


def by_name(**options):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    return make_column_transformer((numbers, NUMBERS), (OneHotEncoder(handle_unknown="ignore"), ["colour"]), **options)


def assert_equals_plain(report, table, plain, target="y", decode=None):
    """`decode` turns the labels that `plain` was given back into the table's."""
    X, y = table.drop(columns=target), table[target]
    (folds,) = folds_in(report.predictions)
    expected = cross_val_predict(plain, X, y.map({b: a for a, b in decode.items()}) if decode else y, cv=folds)
    expected = pd.Series(expected).map(decode) if decode else expected
    if y.dtype == float:
        assert report.result.estimate.value == pytest.approx(r2_score(y, expected))
        return
    assert report.predictions["predicted"].astype(str).tolist() == [str(label) for label in expected]
    assert report.result.estimate.value == pytest.approx(balanced_accuracy_score(y, expected))


@pytest.fixture
def eager_workers(monkeypatch):
    monkeypatch.setattr(dispatch, "WORKERS_PAY_AFTER", 0)
    monkeypatch.setattr(dispatch, "WORTH_SENDING", 0)
    monkeypatch.setattr(dispatch, "WORTH_STARTING", 0)


THREE = named((0.3, 0.3, 0.4), ("10", "b", "a"))
KINDS = {
    "columns by name": (mixed(), make_pipeline(by_name(), LogisticRegression())),
    "sparse": (mixed(), make_pipeline(by_name(sparse_threshold=1), SelectKBest(k=3), LogisticRegression())),
    "tables between steps": (named(), make_pipeline(StandardScaler(), SVC()).set_output(transform="pandas")),
    "in place": (named(), make_pipeline(SimpleImputer(), StandardScaler(copy=False), GaussianNB())),
    "nested": (named(), Pipeline([("no", "passthrough"), ("last", make_pipeline(StandardScaler(), GaussianNB()))])),
    "weights by label": (named(), LogisticRegression(class_weight={"benign": 5})),
    "weights by number": (named(names=(4, 2)), LogisticRegression(class_weight={4: 5})),
    "true and false": (named(names=(True, False)), LogisticRegression(class_weight={True: 5})),
    "ties": (named(), KNeighborsClassifier(2)),
    "smote": (named(), make_sampling_pipeline(SMOTE(sampling_strategy={"benign": 60}, random_state=1), GaussianNB())),
    "undersampling": (THREE, make_sampling_pipeline(RandomUnderSampler(random_state=1), GaussianNB())),
    "grid search": (mixed(), GridSearchCV(Pipeline([("a", by_name()), ("b", SVC())]), {"b__C": [0.1, 9]}, cv=2)),
    "search last": (
        named(),
        make_pipeline(
            StandardScaler(), RandomizedSearchCV(SVC(), {"C": loguniform(0.01, 9)}, n_iter=2, random_state=1)
        ),
    ),
    "warm start": (named(), RandomForestClassifier(4, warm_start=True, random_state=1).fit(np.eye(3), [0, 1, 0])),
    "lightgbm": (THREE, LGBMClassifier(n_estimators=5, min_child_samples=5, n_jobs=1)),
    "xgboost": (named(names=(0, 1)), XGBClassifier(n_estimators=5, scale_pos_weight=3, n_jobs=1)),
    "no probabilities": (THREE, LinearSVC()),
    "no scores": (THREE, OutputCodeClassifier(GaussianNB(), random_state=1)),
    "regression": (simulated(60, 3, shares=None), TransformedTargetRegressor(Ridge(), transformer=StandardScaler())),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_estimate_equals_plain_scikit_learn_here_and_in_workers(kind, eager_workers):
    table, model = KINDS[kind]
    alone, spread = audited(table, model), audited(table, model, jobs=2)
    assert_equals_plain(alone, table, model)
    assert spread.result.run.workers == 2
    pd.testing.assert_frame_equal(alone.predictions, spread.predictions, check_exact=True)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_scores_belong_to_the_right_class(model):
    table = named()
    X, y = table[NUMBERS], table["y"]
    report = audited(table, model)
    scores = [
        roc_auc_score(y[test], clone(model).fit(X.iloc[train], y[train]).decision_function(X.iloc[test]))
        for train, test in folds_in(report.predictions)[0]
    ]
    assert report.result.metrics["roc_auc"].value == pytest.approx(np.mean(scores))


@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(n_estimators=5, scale_pos_weight=3, n_jobs=1),
        LogisticRegression(class_weight={0: 1, 1: 5}),
        GridSearchCV(SVC(), {"C": [0.001, 10]}, scoring="f1", cv=2),
    ],
)
def test_a_model_written_for_zero_and_one_gets_one_for_the_positive_class(model):
    assert_equals_plain(audited(named(), model), named(), model, decode={0: "benign", 1: "malignant"})


def test_xgboost_copes_with_training_rows_that_lack_a_class():
    study = study_of(named((0.3, 0.3, 0.4), ("a", "b", "c")), XGBClassifier(n_estimators=3))
    labels = study.target.values
    fold = study.design.splits[0][0]
    lacking = type(fold)(fold.train[labels[fold.train] != 1], fold.test, fold.design)
    (part,) = study.predict(Trial(study.model, [[lacking]]))[0].folds
    assert set(part.predicted) == {0, 2}
    assert not part.scores[:, 1].any()


def test_a_bare_estimator_gets_only_what_the_table_needs():
    encoder = (OneHotEncoder(sparse_output=False), ["colour"])
    imputed = make_column_transformer((SimpleImputer(strategy="median"), NUMBERS), encoder)
    untouched = make_column_transformer(("passthrough", NUMBERS), encoder)
    ordinal = make_column_transformer(("passthrough", NUMBERS), (OrdinalEncoder(), ["colour"]))
    boosting = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=3)
    for model, plain, said in [
        (KNeighborsClassifier(), make_pipeline(imputed, KNeighborsClassifier()), "gets median imputation and one-hot"),
        (boosting, make_pipeline(untouched, boosting), "gets one-hot encoding inside"),
        (
            clone(boosting).set_params(categorical_features=["colour"]),
            make_pipeline(ordinal, clone(boosting).set_params(categorical_features=[3])),
            "gets typing of categories",
        ),
    ]:
        report = audited(mixed(), model)
        assert_equals_plain(report, mixed(), plain)
        assert said in " ".join(report.result.notes)
    assert "pipeline" not in " ".join(audited(named(), GaussianNB()).result.notes)


@pytest.mark.parametrize("suffix", [".joblib", ".pkl", ".skops"])
def test_a_saved_model_is_refitted_on_the_columns_that_it_knew(tmp_path, suffix, monkeypatch):
    table, path = named(), tmp_path / f"secret{suffix}"
    model = make_pipeline(SelectKBest(k=2), RandomForestClassifier(4, random_state=1))
    model.fit(table[["x2", "x0"]], table["y"])
    save = {".joblib": joblib.dump, ".skops": skops.io.dump, ".pkl": lambda m, p: p.write_bytes(pickle.dumps(m))}
    save[suffix](model, path)
    report = audited(table, path)
    assert_equals_plain(report, table[["x2", "x0", "y"]], model)
    assert report.result.estimate.value < 0.8
    assert str(tmp_path) not in report.result.to_json().decode()


def test_skops_refuses_code_that_is_not_the_libraries(tmp_path, monkeypatch):
    skops.io.dump(make_pipeline(FunctionTransformer(named), GaussianNB()), tmp_path / "model.skops")
    with pytest.raises(InputError, match=r"not known to be safe \(test_own_models.named\)"):
        audited(named(), tmp_path / "model.skops")
    skops.io.dump(RandomizedSearchCV(SVC(), {"C": loguniform(1, 2)}), tmp_path / "model.skops")
    with pytest.raises(InputError, match=r"not known to be safe \(scipy"):
        audited(named(), tmp_path / "model.skops")


def test_a_model_that_cannot_be_pickled_is_fitted_here(eager_workers):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda X: X * (1 + lock.locked())), GaussianNB())
    assert_equals_plain(audited(named(), model, jobs=2), named(), model)


OWN_FILE = """
from sklearn import set_config
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from beside_the_model import Squares

set_config(transform_output="pandas")

class FirstTwo(BaseEstimator):
    def fit(self, X, y):
        assert set(y.unique()) == {"benign", "malignant"}
        return self
    def transform(self, X):
        return X[["x0", "x1"]]

def build():
    return make_pipeline(StandardScaler(), FirstTwo(), Squares(), GaussianNB())

model = build()
"""
BESIDE = """
from sklearn.base import BaseEstimator

class Squares(BaseEstimator):
    def fit(self, X, y):
        return self
    def transform(self, X):
        return X.assign(square=X["x0"] ** 2)
"""


def test_classes_in_the_users_files_reach_workers(tmp_path, monkeypatch, eager_workers):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_model.py").write_text(OWN_FILE)
    (tmp_path / "beside_the_model.py").write_text(BESIDE)
    for given in (f"{tmp_path}/my_model.py:build", "my_model.py:model", "my_model:model"):
        report = audited(named(), given, jobs=2)
        assert (report.result.run.workers, report.result.settings["model"]) == (2, "own")
        assert get_config()["transform_output"] == "default"
        with config_context():
            assert_equals_plain(report, named(), runpy.run_path("my_model.py")["model"])
    for given, message in [
        ("my_model.py:modle", "Did you mean 'model'"),
        ("my_model.py", "such as --model my_model.py:model"),
        ("absent.py:model", "no model file absent.py"),
        ("absent:model", "No module named 'absent'"),
        ("my_model.py:StandardScaler", "cannot predict"),
        ("forrest", "Did you mean 'forest'"),
    ]:
        with pytest.raises(InputError, match=message):
            audited(named(), given)


def prefitted():
    X, y = named()[NUMBERS], named()["y"]
    tree, scaler = DecisionTreeClassifier().fit(X, y), StandardScaler().fit(X)
    return [
        FrozenEstimator(tree),
        make_pipeline(FrozenEstimator(scaler), GaussianNB()),
        CalibratedClassifierCV(FrozenEstimator(tree)),
        make_pipeline(SelectFromModel(tree, prefit=True), GaussianNB()),
        StackingClassifier([("tree", tree)], cv="prefit"),
        GridSearchCV(Pipeline([("last", GaussianNB())]), {"last": [FrozenEstimator(tree)]}),
        make_pipeline(FunctionTransformer(scaler.transform), GaussianNB()),
        make_pipeline(FunctionTransformer(lambda X: tree.predict_proba(X)), GaussianNB()),
    ]


@pytest.mark.parametrize("model", prefitted())
def test_a_prefitted_part_is_refused(model):
    with pytest.raises(InputError, match="frozen or prefitted"):
        audited(named(), model)


@pytest.mark.parametrize(
    ("table", "model", "options", "message"),
    [
        (simulated(shares=None), GaussianNB(), {}, "is a classifier.*--task classification"),
        (named(), make_pipeline(StandardScaler(), Ridge()), {}, "is a regressor.*--task regression"),
        (named(), GaussianNB, {}, "not the class GaussianNB"),
        (named(), GridSearchCV(SVC(), {"C": [1]}, refit=False), {}, "refit=False"),
        (named(), GaussianNB(), {"tune": "grid"}, "--tune is for the built-in"),
        (named(), LinearSVC(), {"metric": "log_loss"}, "needs probabilities"),
        (named(), LogisticRegression(C=-1), {}, "'C' parameter of LogisticRegression"),
        (mixed(), make_pipeline(StandardScaler(), GaussianNB()), {}, "could not convert string"),
        (mixed(), make_pipeline(by_name(), GaussianNB()), {"drop": "colour"}, "'colour', which is left out"),
        (mixed().rename(columns={"colour": "color"}), make_pipeline(by_name(), SVC()), {}, "Did you mean 'color'"),
    ],
)
def test_a_model_that_cannot_run_stops_with_the_reason(table, model, options, message):
    with pytest.raises(InputError, match=message):
        audited(table, model, **options)


def test_unset_random_states_are_seeded_at_any_depth_and_the_original_is_left_alone():
    def make():
        grid = {"last": [DecisionTreeClassifier(splitter="random"), RandomForestClassifier(2)]}
        steps = [("pick", SelectKBest(mutual_info_classif, k=1)), ("last", GaussianNB())]
        return GridSearchCV(Pipeline(steps), grid, cv=KFold(2, shuffle=True))

    model, state = make(), np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (audited(named().round(0), given).predictions for given in (model, make()))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert model.cv.random_state is None
    assert not hasattr(model, "best_params_")
    assert np.array_equal(state, np.random.get_state()[1])  # noqa: NPY002


def test_convergence_is_reported_once_and_the_model_prints_nothing(capfd):
    report = audited(named(), make_pipeline(StandardScaler(), LogisticRegression(max_iter=1), verbose=True))
    assert sum("did not converge in 3 of the 3 fits" in note for note in report.result.notes) == 1
    assert capfd.readouterr().out == ""


def test_the_description_holds_no_cell_path_or_address(tmp_path):
    columns = make_column_transformer(
        (OneHotEncoder(categories=[["red", "green", "blue"]], drop=["red"]), ["colour"]),
        (make_pipeline(SimpleImputer(strategy="constant", fill_value=31337), FunctionTransformer(np.tanh)), NUMBERS),
    )
    last = LogisticRegression(random_state=np.random.RandomState(0))
    pipeline = Pipeline([("a", columns), ("b", last)], memory=str(tmp_path))
    for model in (pipeline, RandomizedSearchCV(pipeline, {"b__C": loguniform(0.5, 2)}, n_iter=1, cv=2)):
        text = str(audited(mixed(), model).to_dict()["model"])
        assert all(word in text for word in ("OneHotEncoder", "tanh", "strategy='constant'"))
        assert not any(word in text for word in ("green", "'red", "31337", "0x", str(tmp_path)))
    assert "loguniform(0.5, 2)" in text
    assert not list(tmp_path.iterdir())


def test_the_example_pipeline_passes_the_core_audits(monkeypatch):
    data, source = EXAMPLES / "simulated_cohort.csv", EXAMPLES / "custom_pipeline.py"
    report = reportgen.audit(data, model=f"{source}:model", only=CORE, effort="quick", repeats=1, folds=2, jobs=1)
    assert_equals_plain(report, pd.read_csv(data), runpy.run_path(str(source))["model"](), target="diagnosis")
    assert report.result.estimate.design == "grouped"
    assert {findings_in(report)[name]["status"] for name in CORE} <= {"pass", "avoided"}


def test_the_example_runs_as_a_script(tmp_path, monkeypatch):
    monkeypatch.setattr(reportgen, "audit", partial(reportgen.audit, only="balance", repeats=1, format="json", jobs=1))
    monkeypatch.setattr(sys, "argv", ["custom_pipeline.py", str(tmp_path)])
    runpy.run_path(str(EXAMPLES / "custom_pipeline.py"), run_name="__main__")
    assert "Winsoriser" in (tmp_path / "report.json").read_text()
