import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from support import cohort, finding_of, public, simulated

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
def test_imputation_warns_and_imputation_by_class_fails(average):
    table = with_holes(simulated(200))
    overall = finding_of(AUDIT, table.fillna(table.agg(average)).round(3))
    by_class = finding_of(AUDIT, table.fillna(table.groupby("y").transform(average)))
    assert (overall.status, overall.columns) == ("warn", ["x0"])
    assert (by_class.status, by_class.columns) == ("fail", ["x0"])
    assert by_class.measures["filled_by_class"].value == pytest.approx(table.x0.isna().mean(), abs=0.011)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()])
def test_scaling_is_reported_and_warns_only_where_it_could_matter(scaler):
    table = simulated()
    table = table_of(scaler.fit_transform(table.drop(columns="y")).round(4), table.y)
    assert finding_of(AUDIT, table).status == "avoided"
    assert finding_of(AUDIT, table, model=LogisticRegression()).status == "warn"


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
    assert "proves nothing" in finding.summary


def test_what_cannot_be_checked_is_not_called_clean():
    table = simulated(features=2)
    narrow = finding_of(AUDIT, table)
    assert "selection" in narrow.detail
    assert "selection" not in narrow.summary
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
    assert "platelets" in finding_of(AUDIT, table).columns
