import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_classif, f_regression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import cohort, finding_of, public, shared, simulated, study_of

from benchmarks.scoreboard.processing import corrected, weka_rows
from reportgen.audits.traces import AUDIT


def table_of(X, y):
    return pd.DataFrame(np.asarray(X)).add_prefix("x").assign(y=np.asarray(y))


def resampled(sampler, table):
    return table_of(*sampler.fit_resample(table.drop(columns="y"), table.y))


def picked(table, count, score=f_classif):
    return table_of(SelectKBest(score, k=count).fit_transform(table.drop(columns="y"), table.y), table.y)


def with_holes(table):
    return table.assign(x0=table.x0.mask(np.random.default_rng(0).random(len(table)) < 0.2))


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), ADASYN(random_state=0)])
def test_oversampled_breast_cancer_fails(sampler):
    table = table_of(*load_breast_cancer(return_X_y=True))
    after = resampled(sampler, table)
    finding = finding_of(AUDIT, after)
    made = (len(after) - len(table)) / np.sum(after.y == 0)
    assert finding_of(AUDIT, table).status == "pass"
    assert finding.status == "fail"
    assert "class “0”" in finding.summary
    assert finding.measures["collinear"].value == pytest.approx(made, abs=0.1)


@pytest.mark.parametrize("shares", [(0.85, 0.15), (0.6, 0.25, 0.15)])
def test_smote_shows_after_rounding_and_scaling(shares):
    table = resampled(SMOTE(random_state=0), simulated(150, 10, shares=shares)).round(1)
    finding = finding_of(AUDIT, table_of(StandardScaler().fit_transform(table.drop(columns="y")), table.y))
    assert finding.status == "fail"
    assert {"collinear", "scaled"} <= set(finding.measures)


def test_a_few_per_cent_of_rows_on_lines_only_warn():
    table = resampled(SMOTE(sampling_strategy={1: 265}, random_state=0), simulated(1_000, 10, shares=(0.75, 0.25)))
    finding = finding_of(AUDIT, table)
    assert (finding.status, "SMOTE" in finding.summary) == ("warn", False)


def test_rows_interpolated_in_every_class_warn():
    table = simulated(60, shares=None)
    assert finding_of(AUDIT, table.set_axis(range(0, 180, 3)).reindex(range(178)).interpolate()).status == "warn"


@pytest.mark.parametrize(
    ("shares", "score"), [((0.5, 0.5), f_classif), ((0.4, 0.3, 0.3), f_classif), (None, f_regression)]
)
def test_twenty_features_picked_from_noise_fail(shares, score):
    noise = simulated(60, 5000, signal=0, shares=shares)
    assert finding_of(AUDIT, noise).status == "pass"
    finding = finding_of(AUDIT, picked(noise, 20, score))
    assert finding.status == "fail"
    assert "All 20 features" in finding.summary


def test_a_handful_of_picked_features_is_nearly_always_questioned():
    statuses = [finding_of(AUDIT, picked(simulated(120, 1000, signal=0, seed=seed), 7)).status for seed in range(12)]
    assert statuses.count("pass") <= 1
    assert "warn" in statuses


def test_picking_shows_beside_real_effects_and_covariates():
    table = picked(simulated(100, 3000), 20).assign(age=np.arange(100) % 17, height=np.arange(100) % 23)
    assert finding_of(AUDIT, table).status == "fail"


def test_honest_features_of_equal_strength_seldom_fail():
    statuses = []
    for seed in range(40):
        table = simulated(100, 12, signal=0, seed=seed)
        shared = seed % 4 * np.random.default_rng(seed + 100).normal(size=(100, 1))
        table.iloc[:, :12] += shared + (1 + seed % 4) * table.y.to_numpy()[:, None]
        statuses.append(finding_of(AUDIT, table).status)
    assert statuses.count("pass") >= 39


@pytest.mark.parametrize("average", ["mean", "median"])
def test_imputation_is_noted_and_imputation_by_class_fails(average):
    table = with_holes(simulated(200))
    overall = finding_of(AUDIT, table.fillna(table.agg(average)).round(3))
    by_class = finding_of(AUDIT, table.fillna(table.groupby("y").transform(average)))
    assert (overall.status, "In “x0”, missing cells" in overall.summary) == ("pass", True)
    assert (by_class.status, by_class.columns) == ("fail", ["x0"])
    assert by_class.measures["filled_by_class"].value == pytest.approx(table.x0.isna().mean(), abs=0.011)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()])
def test_scaling_is_reported_and_never_warns(scaler):
    table = simulated()
    table = table_of(scaler.fit_transform(table.drop(columns="y")).round(4), table.y)
    assert finding_of(AUDIT, table).status == "avoided"
    own = finding_of(AUDIT, table, model=LogisticRegression())
    assert (own.status, "harmless" in own.summary) == ("pass", True)


def lookalikes():
    table = simulated(200, 8, shares=(0.8, 0.2))
    features = table.drop(columns="y")
    position = np.random.default_rng(0).normal(size=(200, 1))
    return {
        "copied rows": resampled(RandomOverSampler(random_state=0), table),
        "coarse scores": (3 * table).round(),
        "one common cause": table_of(position + 0.01 * features, table.y),
        "a smooth curve": table_of(np.sin(position + np.arange(8)) + 0.001 * features, table.y),
        "heavy tails": table_of(features**7, table.y),
        "a detection limit": table_of(features.clip(lower=-0.5), table.y),
        "proportions": table_of((features / 3 + 0.5).clip(0, 1), table.y),
        "missing cells": with_holes(table),
        "standard normal draws": simulated(20_000, signal=0),
        "repeated subjects": cohort(likeness=20),
    }


@pytest.mark.parametrize(("name", "table"), lookalikes().items())
def test_honest_tables_pass(name, table):
    finding = finding_of(AUDIT, table)
    assert finding.status == "pass"
    assert "only the authors can rule them out" in finding.detail


def test_what_cannot_be_checked_is_not_called_clean():
    table = simulated(features=2)
    narrow = finding_of(AUDIT, table)
    assert (narrow.status, "No trace" in narrow.summary) == ("skipped", False)
    clean, unchecked = finding_of(AUDIT, (2 * simulated()).round()).summary.split(". ", 1)
    assert ("selection" in clean, "synthetic" in clean, "Synthetic" in unchecked) == (True, False, True)
    assert finding_of(AUDIT, table.assign(x0=table.x0 > 0, x1=table.x1 > 0).astype(str)).status == "skipped"


def test_smote_shows_in_pima_although_its_integers_are_cut_back_to_integers():
    assert (
        finding_of(
            AUDIT,
            resampled(SMOTE(random_state=0), pd.read_csv(public("pima_diabetes.csv")).rename(columns={"Outcome": "y"})),
        ).status
        == "fail"
    )


def test_the_means_filled_into_heart_failure_are_found():
    table = pd.read_csv(public("heart_failure.csv"))
    assert table.platelets.mode()[0] == pytest.approx(table.platelets.mean())
    assert "platelets" in finding_of(AUDIT, table).summary


def test_smote_shows_although_every_column_has_missing_cells():
    table = resampled(SMOTE(random_state=0), simulated(400, 10, shares=(0.85, 0.15)))
    holes = np.random.default_rng(0).random((len(table), 10))
    features = table.drop(columns="y")
    assert finding_of(AUDIT, table_of(features.mask(holes < 0.05), table.y)).status == "fail"
    assert (
        "Synthetic rows could not be checked"
        in finding_of(AUDIT, table_of(features.mask(holes < 0.5), table.y)).summary
    )


def with_weka_rows(table, count):
    made = weka_rows(np.random.default_rng(0), table[table.y == 1].drop(columns="y"), count)
    return pd.concat([table, made.assign(y=1)], ignore_index=True)


def test_wekas_smote_shows_by_its_decimals_in_any_row_order():
    table = with_weka_rows((2 * simulated(200, 4, shares=(0.8, 0.2))).round().assign(y=lambda own: own.y // 2), 120)
    for rows in (table, table.sample(frac=1, random_state=0)):
        finding = finding_of(AUDIT, rows)
        assert (finding.status, finding.causes) == ("fail", ["oversampling"])
        assert finding.measures["off_grid"].value == pytest.approx(120 / 160, abs=0.02)


def test_wekas_smote_shows_in_many_columns_that_were_never_rounded():
    finding = finding_of(AUDIT, with_weka_rows(simulated(200, 20, shares=(0.8, 0.2)), 120))
    assert (finding.status, "in every column" in finding.summary) == ("fail", True)


def test_a_second_laboratory_with_more_decimals_is_not_accused():
    table = simulated(200)
    is_finer = np.arange(200) % 3 > 0
    assert finding_of(AUDIT, table.where(pd.Series(is_finer), table.round(1), axis=0)).status == "pass"
    assert finding_of(AUDIT, table.where(is_finer & (table.y == 1), table.round(1), axis=0)).status == "open"


def test_rounding_to_significant_digits_and_absent_taxa_are_no_extra_decimals():
    table = simulated(200, signal=0)
    amounts = np.exp(table.drop(columns="y") / 4)
    digits = amounts.mul(2 + 200 * table.y, axis=0).map(lambda value: float(f"{value:.3g}"))
    absent = amounts.mul(table.y * (np.arange(200) % 2), axis=0)
    for features in (digits, absent):
        assert "off_grid" not in finding_of(AUDIT, table_of(features, table.y)).measures


def test_the_obesity_survey_holds_wekas_rows():
    finding = finding_of(AUDIT, shared("studies/obesity.csv"), target="NObeyesdad")
    assert (finding.status, finding.causes) == ("fail", ["oversampling"])


def batch_corrected(cases_per_batch, uses_outcome, shrinks, name="batch"):
    random, batches = np.random.default_rng(0), np.repeat(np.arange(4), 24)
    y = np.concatenate([np.arange(24) < cases for cases in cases_per_batch]).astype(int)
    values = random.normal(size=(96, 1000)) + random.normal(size=(4, 1000))[batches]
    values = corrected(values, batches, y[:, None] if uses_outcome else None, shrinks)
    return table_of(values, y).assign(**{name: batches})


@pytest.mark.parametrize(("shrinks", "name"), [(False, "batch"), (True, "batch"), (True, "round")])
def test_batch_correction_fails_only_with_the_outcome_and_unbalanced_batches(shrinks, name):
    finding = finding_of(AUDIT, batch_corrected([18, 18, 6, 6], True, shrinks, name))
    assert (finding.status, finding.columns, finding.causes) == ("fail", [name], ["batch_correction"])
    assert finding.measures["batch_f"].value < 0.1
    assert finding.measures["batch_imbalance"].value == pytest.approx(0.25)
    assert finding_of(AUDIT, batch_corrected([18, 18, 6, 6], False, shrinks, name)).status == "pass"
    assert finding_of(AUDIT, batch_corrected([12, 12, 12, 12], True, shrinks, name)).status == "pass"


def test_visits_that_differ_less_than_patients_do_are_no_batch_correction():
    table = cohort(40, 6, likeness=5, features=300, signal=0).copy()
    table = table.assign(visit=np.tile(np.arange(6), 40)).query("visit < 3 or y == 1")
    assert finding_of(AUDIT, table).status == "pass"


def encoded(table, categories, smoothing):
    groups = table.y.groupby(np.random.default_rng(1).integers(categories, size=len(table)))
    means = (groups.transform("sum") + smoothing * table.y.mean()) / (groups.transform("size") + smoothing)
    return table.assign(code=means.round(4))


@pytest.mark.parametrize("smoothing", [0, 10])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
def test_target_encoding_fails_and_is_priced(shares, smoothing):
    table = simulated(300, signal=0.3, shares=shares)
    finding = finding_of(AUDIT, encoded(table, 120, smoothing))
    assert (finding.status, finding.columns, finding.causes) == ("fail", ["code"], ["target_encoding"])
    assert finding.corrected.value == pytest.approx(study_of(table).estimate.value, abs=0.01)


def test_an_honest_risk_score_and_the_encoding_of_large_categories_pass():
    random, table = np.random.default_rng(0), simulated(1_000)
    risk = random.uniform(0.05, 0.95, 1_000).round(1)
    scored = table.assign(risk=risk, y=(random.random(1_000) < risk).astype(int))
    assert finding_of(AUDIT, scored, keep="risk").status == "pass"
    finding = finding_of(AUDIT, encoded(table, 4, 0))
    assert (finding.status, "the leakage is small" in finding.summary) == ("pass", True)


def top(table, count):
    features = table.drop(columns="y")
    return list(SelectKBest(k=count).fit(features, table.y).get_feature_names_out())


def reading(names):
    return make_pipeline(FunctionTransformer(lambda table: table[names]), LogisticRegression())


@pytest.mark.parametrize("how", ["function", "transformer", "saved"])
def test_a_list_picked_from_noise_warns_and_is_scored_with_selection_inside_the_folds(how):
    table = simulated(100, 500, signal=0)
    names, X, y = top(table, 20), table.drop(columns="y"), table.y
    model = {
        "function": reading(names),
        "transformer": make_pipeline(make_column_transformer(("passthrough", names)), LogisticRegression()),
        "saved": LogisticRegression().fit(table[names], y),
    }[how]
    study, honest = study_of(table, model, repeats=1), make_pipeline(SelectKBest(k=20), LogisticRegression())
    with study.engine:
        finding = AUDIT.run(study)
    scores = [
        balanced_accuracy_score(y[fold.test], honest.fit(X.iloc[fold.train], y[fold.train]).predict(X.iloc[fold.test]))
        for fold in study.design.splits[0]
    ]
    assert (finding.status, finding.causes) == ("warn", ["selection"])
    assert "20 of the 500" in finding.summary
    assert finding.corrected.value == pytest.approx(np.mean(scores))


@pytest.mark.parametrize(
    "model",
    [
        reading(["x0", "x1"]),
        reading([f"x{number}" for number in range(20)]),
        make_pipeline(SelectKBest(k=5), LogisticRegression()),
        make_pipeline(VarianceThreshold(1.5), LogisticRegression()),
        DecisionTreeClassifier(max_depth=2),
    ],
)
def test_prior_lists_and_selection_inside_the_pipeline_pass(model):
    finding = finding_of(AUDIT, simulated(100, 300, signal=2), model=model, repeats=1)
    assert (finding.status, finding.corrected) == ("pass", None)
