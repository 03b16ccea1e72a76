"""What the authors' model says is read as it means it, and what the report says of the model is true."""

from dataclasses import replace

import numpy as np
import pytest
import skops.io
from catboost import CatBoostClassifier
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, VotingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import mean_squared_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from support import assert_same_predictions, audited, findings_in, folds_in, simulated, study_of
from xgboost import XGBClassifier

from reportgen.checklists import registry
from reportgen.checklists.checklist import answer, checklist
from reportgen.predictors.sklearn.fast_steps import FastStep

TABLE = simulated(90, 4, signal=1).assign(y=lambda table: np.where(table["y"], "ill", "well"))
X, Y = TABLE.drop(columns="y"), TABLE["y"]


class Backwards(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X, y)
        self.classes_ = self.inner_.classes_[::-1]
        return self

    def predict(self, X):
        return self.inner_.predict(X)

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)[:, ::-1]

    def decision_function(self, X):
        return -self.inner_.decision_function(X)


@pytest.mark.parametrize(
    "make",
    [
        Backwards,
        lambda: CatBoostClassifier(9, class_names=["well", "ill"], verbose=0, allow_writing_files=False),
        lambda: CatBoostClassifier(9, class_weights={"well": 1, "ill": 2}, verbose=0, allow_writing_files=False),
    ],
)
def test_scores_follow_the_models_own_order_of_classes(make):
    report, aucs = audited(TABLE, make()), []
    for train, test in folds_in(report.predictions)[0]:
        fitted = make().fit(X.iloc[train], Y[train])
        aucs.append(
            roc_auc_score(Y[test] == "ill", fitted.predict_proba(X.iloc[test])[:, list(fitted.classes_).index("ill")])
        )
    assert report.result.metrics["roc_auc"].value == pytest.approx(np.mean(aucs))
    assert np.mean(aucs) > 0.6


def test_probabilities_that_tie_are_ranked_by_the_decision_function():
    table, model = simulated(90, 200, signal=2), SGDClassifier(loss="modified_huber", random_state=0)
    report = audited(table, model)
    assert report.predictions["score_1"].isin([0, 1]).mean() > 0.9
    for name in ("roc_auc", "average_precision"):
        plain = cross_val_score(
            model, table.drop(columns="y"), table["y"], cv=folds_in(report.predictions)[0], scoring=name
        )
        assert report.result.metrics[name].value == pytest.approx(plain.mean())


def test_one_against_one_scores_inside_a_search_belong_to_classes():
    table = simulated(90, 4, signal=3, shares=(0.3, 0.3, 0.4))
    pairwise, usual = (
        GridSearchCV(SVC(decision_function_shape=shape), {"C": [1, 3]}, cv=2) for shape in ("ovo", "ovr")
    )
    first, second = (audited(table, model).result.metrics["roc_auc"].value for model in (pairwise, usual))
    assert first == second > 0.9


def test_unseeded_trees_that_vote_differ():
    trees = [(f"tree{n}", DecisionTreeClassifier(max_features=1)) for n in range(15)]
    assert audited(TABLE, VotingClassifier(trees, voting="soft")).predictions["score_ill"].nunique() > 5


def test_a_pipeline_that_cannot_predict_one_row_is_audited():
    model = make_pipeline(FunctionTransformer(lambda X: np.squeeze(np.asarray(X))[:, :2]), GaussianNB())
    report = audited(TABLE, model, only=["balance", "resampling"])
    assert_same_predictions(report, model, X, Y)
    assert findings_in(report)["resampling"]["status"] == "skipped"
    assert registry.version_1(report.result)["model"]["duration"] == ""


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(
            make_column_transformer(
                (StandardScaler(), make_column_selector(dtype_include=np.number, dtype_exclude=object))
            ),
            SVC(),
        ),
        make_pipeline(IterativeImputer(), SplineTransformer(), LogisticRegression()),
        TunedThresholdClassifierCV(LogisticRegression(), cv=3),
    ],
)
def test_usual_skops_files_load(model, tmp_path):
    skops.io.dump(clone(model).fit(X, Y), tmp_path / "model.skops")
    assert_same_predictions(audited(TABLE, tmp_path / "model.skops"), model, X, Y)


def test_mean_squared_error_can_be_the_headline():
    table = simulated(60, shares=None)
    report = audited(table, Ridge(), metric="neg_mean_squared_error")
    predicted = cross_val_predict(Ridge(), table.drop(columns="y"), table["y"], cv=folds_in(report.predictions)[0])
    estimate, root = report.result.estimate, report.result.metrics["root_mean_squared_error"]
    assert estimate.value == pytest.approx(mean_squared_error(table["y"], predicted))
    assert np.sqrt(estimate.bounds) == pytest.approx(root.bounds, rel=0.02)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.3, 0.3, 0.4)])
def test_partial_least_squares_on_classes_is_pls_da(shares):
    table, model = simulated(90, 5, shares=shares), make_pipeline(StandardScaler(), PLSRegression(2))
    report = audited(table, model, only=["baseline", "learning_curve"], effort="quick")
    fitted = cross_val_predict(
        model, table.drop(columns="y"), np.eye(len(shares))[table["y"]], cv=folds_in(report.predictions)[0]
    )
    assert report.predictions["predicted"].astype(int).tolist() == fitted.argmax(axis=1).tolist()
    assert findings_in(report)["baseline"]["status"] == "pass"


def test_the_estimate_takes_no_shortcut_and_one_that_differs_is_not_used(monkeypatch):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    study = study_of(TABLE, model, repeats=1)
    whole = replace(study, model=study.model.literal)
    assert whole.sped_up(study.model).model == study.model != whole.model
    sound = audited(TABLE, model, only="learning_curve").result
    monkeypatch.setattr(FastStep, "transform", lambda self, features: -self.fitted.transform(features))
    broken = audited(TABLE, model, only="learning_curve").result
    assert broken.estimate == sound.estimate
    assert broken.finding("learning_curve").summary == sound.finding("learning_curve").summary


QUANTITY = simulated(60, 3, shares=None)


@pytest.mark.parametrize(
    ("table", "model", "topic", "said"),
    [
        (TABLE, DecisionTreeClassifier(), "optimization.regularization", ""),
        (TABLE, RandomForestClassifier(3, max_depth=2), "optimization.regularization", "limited by max_depth = 2."),
        (TABLE, XGBClassifier(n_estimators=2), "optimization.regularization", ""),
        (TABLE, LogisticRegression(C=np.inf), "optimization.regularization", ""),
        (QUANTITY, GradientBoostingRegressor(n_estimators=2), "optimization.regularization", "by max_depth = 3."),
        (QUANTITY, TransformedTargetRegressor(Ridge(alpha=10)), "optimization.regularization", "by alpha = 10."),
        (QUANTITY, TransformedTargetRegressor(Ridge()), "model.interpretability", "the model is linear"),
        (TABLE, make_pipeline(Nystroem(n_components=5), LogisticRegression()), "model.interpretability", ""),
        (TABLE, CalibratedClassifierCV(LogisticRegression(), cv=2), "model.interpretability", ""),
        (TABLE, SVC(), "model.interpretability", "A black box"),
        (
            TABLE,
            CalibratedClassifierCV(GridSearchCV(SVC(), {"C": [1, 2]}, cv=2), cv=2),
            "optimization.parameters",
            "inside each training fold",
        ),
        (TABLE, None, "optimization.config", "own solver"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_dome_says_what_is_true_or_leaves_it_to_the_authors(table, model, topic, said):
    item = next(item for item in checklist("dome").items if item.id == topic)
    computed = answer(item, audited(table, model).result).computed
    assert said in computed if said else (computed, bool(item.ask)) == ("", True)


@pytest.mark.parametrize(("name", "code"), [("reforms", "3f"), ("tripod-ai", "23b")])
def test_an_item_that_the_run_does_not_answer_stays_open(name, code):
    assert next(item for item in checklist(name).items if item.id == code).ask
