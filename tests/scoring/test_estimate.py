"""The estimate and every metric, recomputed with plain scikit-learn on the folds in predictions.csv."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics as sk
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import cohort, folds_in, simulated, study_of

import reportgen
from benchmarks.stand_in import PlainLogistic, PlainRidge
from reportgen.designs.design import Fold
from reportgen.scoring.predictions import Predicted, Predictions


def audited(table, **options):
    report = reportgen.audit(table, only=["balance"], repeats=2, jobs=1, **options)
    X, design = table.filter(like="x").to_numpy(), study_of(table).design
    repeats = [[Fold(train, test, design) for train, test in folds] for folds in folds_in(report.predictions)]
    return report.to_dict(), X, table["y"].to_numpy(), repeats


def out_of_fold(model, method, X, y, folds):
    outputs = []
    for fold in folds:
        inner = None if fold.design.rows_are_independent else fold.inner_folds()
        fitted = make_pipeline(StandardScaler(), clone(model).set_params(cv=inner)).fit(X[fold.train], y[fold.train])
        outputs.append(getattr(fitted, method)(X[fold.test]))
    return np.concatenate(outputs)[np.argsort(np.concatenate([fold.test for fold in folds]))]


@pytest.mark.parametrize(
    ("table", "tolerance"),
    [
        (simulated(90, shares=(0.7, 0.3), signal=1), 1e-6),
        (cohort(shares=(0.6, 0.4), signal=0.8), 1e-6),
        (simulated(120, shares=(0.5, 0.3, 0.2), signal=1, seed=1), 2e-3),
    ],
    ids=["binary", "grouped", "multiclass"],
)
def test_classification_metrics_equal_scikit_learn(table, tolerance):
    result, X, y, repeats = audited(table)
    labels = np.unique(y)
    is_binary = len(labels) == 2
    average = "binary" if is_binary else "macro"
    expected = []
    for folds in repeats:
        chances = out_of_fold(PlainLogistic(), "predict_proba", X, y, folds)
        predicted, folds = np.empty_like(y), [fold.rows for fold in folds]
        for train, test in folds:
            predicted[test] = (chances[test] / np.bincount(y[train])).argmax(axis=1)
        scores = chances[:, 1] if is_binary else chances
        specificities = [sk.recall_score(y != label, predicted != label) for label in labels]
        expected.append(
            {
                "accuracy": sk.accuracy_score(y, predicted),
                "balanced_accuracy": sk.balanced_accuracy_score(y, predicted),
                "sensitivity": sk.recall_score(y, predicted, average=average),
                "specificity": specificities[1] if is_binary else np.mean(specificities),
                "precision": sk.precision_score(y, predicted, average=average),
                "f1": sk.f1_score(y, predicted, average=average),
                "matthews_corrcoef": sk.matthews_corrcoef(y, predicted),
                "brier_score": sk.brier_score_loss(y, scores),
                "log_loss": sk.log_loss(y, chances),
                "roc_auc": np.mean([sk.roc_auc_score(y[t], scores[t], multi_class="ovr") for _, t in folds]),
                "average_precision": np.mean([sk.average_precision_score(y[t], scores[t]) for _, t in folds]),
            }
        )
    for name in expected[0]:
        measure = result["metrics"][name]
        assert measure["value"] == pytest.approx(np.mean([e[name] for e in expected]), abs=tolerance), name
        assert measure["low"] < measure["value"] < measure["high"]
    assert result["estimate"]["value"] == result["metrics"]["balanced_accuracy"]["value"]


@pytest.mark.parametrize("table", [simulated(80, shares=None), cohort(shares=None)], ids=["shuffled", "grouped"])
def test_regression_metrics_equal_scikit_learn(table):
    result, X, y, repeats = audited(table)
    predictions = [out_of_fold(PlainRidge(), "predict", X, y, folds) for folds in repeats]
    plain = {
        "r2": sk.r2_score,
        "root_mean_squared_error": sk.root_mean_squared_error,
        "mean_squared_error": sk.mean_squared_error,
        "mean_absolute_error": sk.mean_absolute_error,
        "spearman": lambda *pair: spearmanr(*pair).statistic,
    }
    assert {name: result["metrics"][name]["value"] for name in plain} == pytest.approx(
        {name: np.mean([metric(y, predicted) for predicted in predictions]) for name, metric in plain.items()}
    )


def test_under_accuracy_the_decision_is_plain_predict():
    result, X, y, repeats = audited(simulated(100, shares=(0.8, 0.2), signal=1), metric="accuracy")
    predictions = [out_of_fold(PlainLogistic(), "predict", X, y, folds) for folds in repeats]
    assert result["estimate"]["value"] == pytest.approx(np.mean(np.equal(predictions, y)))


def test_a_perfect_score_still_has_an_interval():
    estimate = audited(simulated(40, signal=30))[0]["estimate"]
    # Wilson's lower limit for 40 of 40, with t(39) for z.
    assert (estimate["value"], estimate["high"]) == pytest.approx((1, 1))
    assert estimate["low"] == pytest.approx(40 / (40 + 2.0227**2), abs=1e-3)


def test_the_interval_counts_patients_and_not_rows():
    people = simulated(30, signal=0.8).rename_axis("patient_id").reset_index()
    once = audited(people)[0]["estimate"]
    copied = audited(people.loc[people.index.repeat(20)])[0]["estimate"]
    assert copied["high"] - copied["low"] > 0.8 * (once["high"] - once["low"])


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_the_worse_end_allows_for_extrapolation_only_where_far_predictions_err(metric):
    """Two unseen misses of twice 3 among 200 rows add 0.36 to the mean squared error."""
    study = study_of(simulated(200, shares=None), metric=metric)
    predicted = np.append(np.random.default_rng(0).normal(size=180), np.linspace(20, 40, 20))
    errors = np.append(np.resize([0.5, -0.5], 199), 3)

    def worst(errors):
        observed = predicted + errors
        score = study.score(Predictions([[Predicted(np.arange(200), observed, predicted, None, False, None, 0)]]))
        return (1 - score.low) * observed.var() if metric == "r2" else score.high**2

    assert worst(errors) - worst(errors[::-1]) > 0.2
    assert worst(np.resize([0.1, -0.1], 200)) < 0.1


class Spy(ClassifierMixin, BaseEstimator):
    """Answers with 1 for each row, and for each patient, that its own fit has seen."""

    def fit(self, X, y):
        self.classes_, self.rows_, self.patients_ = np.unique(y), set(X["x_row"]), set(X["x_patient"])
        return self

    def predict(self, X):
        return (X["x_row"].isin(self.rows_) | X["x_patient"].isin(self.patients_)).to_numpy(dtype=int)


@pytest.mark.parametrize(("group", "seen"), [("patient_id", {"0"}), ("none", {"1"})])
def test_no_test_row_or_patient_reaches_a_fit(group, seen):
    table = cohort(visits=8)
    table = table.assign(x_row=table.index + 0.5, x_patient=table["patient_id"] + 0.5)
    predictions = reportgen.audit(table, model=Spy(), group=group, only=["balance"], jobs=1).predictions
    assert len(predictions) == 5 * len(table)
    assert set(predictions["predicted"]) == seen
