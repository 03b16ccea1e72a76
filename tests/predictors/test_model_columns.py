"""The authors' model gets the columns and types that it expects."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from support import assert_same_predictions, audited, simulated

from reportgen.errors import InputError

QUIET = {"iterations": 8, "depth": 3, "verbose": 0, "allow_writing_files": False}


def study():
    """The answer is in a column that no model here reads, so any slip shows."""
    table = simulated(90, 3, signal=0.7).rename(columns={"x0": "marker one"})
    table.insert(0, "sample_id", np.random.default_rng(1).permutation(90) + 5000)
    table.insert(2, "site", np.random.default_rng(2).integers(1, 4, 90))
    table.insert(3, "unit", 1.0)
    table.insert(5, "answer", table["y"] + np.random.default_rng(3).normal(0, 0.1, 90))
    assert table.columns.tolist() == ["sample_id", "marker one", "site", "unit", "x1", "answer", "x2", "y"]
    return table


def scaling(picks, **options):
    return make_pipeline(make_column_transformer((StandardScaler(), picks), **options), LogisticRegression())


@pytest.mark.parametrize(
    ("make", "columns"),
    [
        (LogisticRegression, ["x1", "site", "marker one"]),
        (LogisticRegression, ["unit", "x1"]),
        (lambda: LGBMClassifier(n_estimators=5, min_child_samples=5, verbose=-1), ["x2", "marker one"]),
        (lambda: CatBoostClassifier(**QUIET), ["x2", "marker one"]),
        (lambda: scaling([1]), ["site", "x1", "x2"]),
    ],
)
def test_a_saved_model_gets_just_the_columns_that_it_knew(make, columns):
    table = study()
    report = audited(table, make().fit(table[columns], table["y"]))
    assert_same_predictions(report, make(), table[columns], table["y"])
    assert report.result.data.excluded["answer"] == "not read by the model"


def test_a_saved_model_that_knew_other_columns_stops():
    table = study()
    model = GaussianNB().fit(table[["x1"]].assign(ratio=table["x1"] / table["x2"]), table["y"])
    with pytest.raises(InputError, match=r"no feature 'ratio'.*unfitted copy"):
        audited(table, model)


def test_a_model_saved_on_indicator_columns_gets_their_category():
    table = simulated(60, 3).assign(colour=list("abc") * 20)
    coded = pd.get_dummies(table[["x0", "colour"]], dtype=float)
    assert_same_predictions(
        audited(table, LogisticRegression().fit(coded, table["y"])), LogisticRegression(), coded, table["y"]
    )


@pytest.mark.parametrize(
    "model",
    [
        scaling([1, 4]),
        scaling(slice(4, 5)),
        scaling([False, True, False, False, True, False, False]),
        scaling([-1, 1]),
        VotingClassifier([("a", scaling([1])), ("b", scaling([4, 6]))], voting="soft"),
    ],
)
def test_positions_count_the_columns_that_are_left_out(model):
    table = study()
    report = audited(table, model)
    assert_same_predictions(report, model, table.drop(columns="y"), table["y"])
    assert "By their positions, the model reads" in " ".join(report.result.notes)


def test_positions_do_not_count_an_identifier_that_they_would_pick():
    table = study().drop(columns=["site", "unit"])
    assert_same_predictions(audited(table, scaling([0, 1])), scaling([0, 1]), table.iloc[:, 1:-1], table["y"])


@pytest.mark.parametrize("model", [scaling([1, 2]), make_pipeline(SimpleImputer(), scaling([1]))])
def test_positions_that_could_mean_two_things_stop(model):
    with pytest.raises(InputError, match=r"by position.*unclear"):
        audited(study(), model)


def test_a_column_that_the_model_names_is_handed_over_in_held_out_rows_too():
    table = study().assign(part=["train", "train", "test"] * 30)
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["site"]), ("passthrough", ["x1"])), LogisticRegression()
    )
    report = audited(table, model, split="part")
    training, held = table[table["part"] == "train"], table[table["part"] == "test"]
    expected = clone(model).fit(training, training["y"]).predict_proba(held)[:, 1]
    np.testing.assert_allclose(report.predictions.query("set == 'test'")["score_1"], expected)
    assert "asks for “site” (batch)" in " ".join(report.result.notes)
    with pytest.raises(InputError, match=r"'site', which is left out \(--drop"):
        audited(table, model, drop="site")


def test_a_step_that_needs_a_withheld_column_is_told_why():
    model = make_pipeline(FunctionTransformer(lambda X: X[["x1"]].sub(X["site"], axis=0)), GaussianNB())
    with pytest.raises(InputError, match=r"'site'.*not a feature \(batch\).*--keep"):
        audited(study(), model)
    assert_same_predictions(audited(study(), model, keep="site"), model, study(), study()["y"])


def with_categories():
    """Only sets of levels tell the class, so one-hot codes would need more splits than the model has."""
    table = simulated(240, 1, signal=0)
    level = np.random.default_rng(0).integers(0, 20, 240) * 2 + table["y"] * (table.index % 5 > 0)
    return table.assign(kind=pd.Categorical([f"{chr(97 + code % 26)} {'x' * (code // 26)}y" for code in level]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=5),
        lambda: LGBMClassifier(n_estimators=3, min_child_samples=5, min_data_per_group=2, cat_smooth=1, verbose=-1),
        lambda: CatBoostClassifier(cat_features=["kind"], **QUIET),
        lambda: CatBoostClassifier(cat_features=[1], **QUIET),
        lambda: make_pipeline(FunctionTransformer(), CatBoostClassifier(cat_features=["kind"], **QUIET)),
    ],
)
def test_a_bare_model_that_reads_categories_gets_them_as_they_are(make):
    table = with_categories()
    assert_same_predictions(audited(table, make(), keep="kind"), make(), table[["x0", "kind"]], table["y"])


def test_columns_chosen_by_type():
    table = simulated(60, 2).assign(colour=list("abc") * 20)
    blocks = (
        (StandardScaler(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
    )
    model = make_pipeline(make_column_transformer(*blocks), LogisticRegression())
    assert_same_predictions(audited(table, model), model, table.drop(columns="y"), table["y"])
