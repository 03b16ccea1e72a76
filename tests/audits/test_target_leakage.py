import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import cohort, finding_of, public, simulated, study_of

from reportgen.audits.target_leakage import AUDIT

NOISE = np.random.default_rng(1).normal(size=300)
TWO, THREE, AMOUNT = (simulated(300, signal=0.5, shares=shares) for shares in ((0.6, 0.4), (0.4, 0.3, 0.3), None))


def audited(table, **options):
    return finding_of(AUDIT, table, **{"target": "y", "repeats": 1} | options)


@pytest.mark.parametrize(
    ("table", "extra", "status"),
    [
        (TWO, TWO.y.map({0: "kept", 1: "sent"}), "fail"),
        (TWO, TWO.y + 2 * (np.arange(300) % 4), "fail"),
        (TWO, TWO.y + 0.05 * NOISE, "fail"),
        (THREE, THREE.y.map({0: 7, 1: 2, 2: 5}), "fail"),
        (AMOUNT, np.exp(AMOUNT.y), "fail"),
        (AMOUNT, pd.qcut(AMOUNT.y, 3, labels=["low", "middle", "high"]), "fail"),
        (TWO, TWO.y ^ (NOISE > 1.3), "warn"),
        (TWO, TWO.y.mask(NOISE > 1.3), "warn"),
        (TWO, 5 * TWO.y + NOISE, "warn"),
        (TWO, TWO.y + 0.4 * NOISE, "warn"),
        (TWO, TWO.y * (NOISE > -0.2), "warn"),
        (AMOUNT, AMOUNT.y + 0.6 * NOISE, "warn"),
        (AMOUNT, AMOUNT.y + 1.1 * NOISE, "warn"),
        (TWO.assign(y=1 * (NOISE > 0.3)), NOISE, "warn"),
        (AMOUNT, 3 * AMOUNT.y + 0.66 * NOISE, "warn"),
    ],
)
def test_a_column_made_from_the_outcome_is_named_and_priced(table, extra, status):
    finding = audited(table.assign(extra=extra))
    assert (finding.status, finding.columns) == (status, ["extra"])
    assert finding.measures["gap"].value > 0.05
    assert finding.corrected.value == finding.measures["without"].value


@pytest.mark.parametrize("correlation", [0.7, 0.8])
def test_a_second_measurement_on_the_same_scale_is_no_copy(correlation):
    other_eye = correlation * AMOUNT.y + np.sqrt(1 - correlation**2) * AMOUNT.y.std() * NOISE
    assert audited(AMOUNT.assign(extra=other_eye)).status in ("pass", "open")


def test_columns_that_give_the_outcome_only_together_are_found():
    flags = audited(THREE.assign(a=1 * (THREE.y == 0), b=1 * (THREE.y == 1)))
    total = audited(AMOUNT.assign(y=AMOUNT.x2 + 2 * AMOUNT.x4))
    assert (flags.status, sorted(flags.columns)) == ("warn", ["a", "b"])
    assert (total.status, sorted(total.columns)) == ("warn", ["x2", "x4"])


@pytest.mark.parametrize(
    ("name", "status"),
    [("days_to_discharge", "warn"), ("OS.time", "warn"), ("prothrombin_time", "open"), ("prior_relapse", "pass")],
)
def test_a_strong_column_is_suspected_only_under_a_telling_name(name, status):
    assert audited(TWO.assign(**{name: 2.5 * TWO.y + NOISE})).status == status


def test_a_telling_name_passes_when_the_score_does_not_rest_on_it():
    table = simulated(300, signal=0)
    table.iloc[:, :6] += 1.5 * table[["y"]].to_numpy()
    finding = audited(table.assign(time=0.6 * table.y + NOISE))
    assert (finding.status, finding.corrected) == ("pass", None)
    assert "“time”" in finding.summary


def test_a_copy_in_a_tiny_table_only_warns():
    table = simulated(20)
    assert audited(table.assign(extra=table.y)).status == "warn"


def test_a_strong_coarse_score_that_parts_a_small_sample_is_not_a_copy():
    table = simulated(40)
    assert audited(table.assign(grade=3 * table.y + table.index % 3)).status != "fail"


def test_a_strong_cause_on_the_targets_own_scale_is_only_asked_about():
    assert audited(AMOUNT.assign(y=AMOUNT.x0 + 0.4 * NOISE)).status == "open"


def test_a_value_that_each_patient_has_alone_is_not_a_copy():
    table = cohort(patients=40, visits=25, signal=0)
    assert audited(table.assign(born=1900 + 7 * table.patient_id % 41)).status == "pass"


def test_a_column_that_matches_by_chance_among_thousands_is_not_a_copy():
    table = pd.DataFrame(1 * (np.random.default_rng(0).random((40, 3000)) < 0.05)).add_prefix("x")
    table["y"] = table.loc[:, table.sum() == 2].iloc[:, 0]
    assert audited(table).status == "pass"


def test_many_columns_that_separate_the_classes_are_a_strong_effect():
    table = simulated(100, 40)
    table.iloc[:, :15] += 12 * table.y.to_numpy()[:, None]
    assert audited(table).status == "pass"


def test_the_score_without_a_suspect_is_that_of_the_users_pipeline_without_it():
    def pipeline(*more):
        return make_pipeline(make_column_transformer((StandardScaler(), ["x0", "x1"]), *more), LogisticRegression())

    table = TWO.assign(ward=TWO.y.map({0: "home", 1: "intensive"}))
    study = study_of(table, model=pipeline((OneHotEncoder(), ["ward"])), repeats=1)
    finding = AUDIT.run(study)
    plain = cross_val_predict(pipeline(), table, table.y, cv=[fold.rows for fold in study.design.splits[0]])
    assert finding.measures["without"].value == pytest.approx(balanced_accuracy_score(table.y, plain), abs=0.005)
    assert "intensive" not in repr(finding)


def test_a_table_whose_only_feature_is_the_outcome_falls_to_guessing():
    finding = audited(TWO[["y"]].assign(again=TWO.y))
    assert finding.status == "fail"
    assert finding.measures["without"].value == pytest.approx(0.5, abs=0.05)


def test_follow_up_time_is_suspected_in_heart_failure():
    finding = finding_of(AUDIT, public("heart_failure.csv"))
    assert (finding.status, finding.columns) == ("warn", ["time"])
    assert finding.measures["roc_auc_gap"].value == pytest.approx(0.869 - 0.767, abs=0.02)
    assert finding.measures["without"].text() in finding.summary


def test_glucose_is_no_leak_in_pima():
    finding = finding_of(AUDIT, public("pima_diabetes.csv"), repeats=1)
    assert finding.status == "pass"
    assert "Glucose" in finding.summary


def test_leaks_that_cover_for_each_other_leave_together_and_the_corrected_score_is_scikit_learns():
    random = np.random.default_rng(2)
    leaks = {f"z{place}": TWO.y ^ (random.random(300) < 0.04) for place in range(3)}
    study = study_of(TWO.assign(**leaks), target="y", repeats=1)
    finding = AUDIT.run(study)
    model, folds = make_pipeline(StandardScaler(), LogisticRegression()), [f.rows for f in study.design.splits[0]]
    risks = cross_val_predict(model, TWO.drop(columns="y"), TWO.y, cv=folds, method="predict_proba")[:, 1]
    assert sorted(finding.columns) == list(leaks)
    assert finding.corrected.value == pytest.approx(balanced_accuracy_score(TWO.y, risks > 0.4), abs=0.01)


def test_a_class_cut_from_a_ratio_names_both_its_parts():
    random = np.random.default_rng(3)
    table = TWO.assign(a=random.uniform(50, 120, 300), b=random.uniform(1.4, 2, 300))
    finding = audited(table.assign(y=pd.qcut(table.a / table.b**2, 4, labels=list("pqrs"))))
    assert finding.status in ("open", "warn")
    assert {"a", "b"} <= set(finding.columns)


def test_a_follow_up_time_is_asked_about_under_any_name():
    random = np.random.default_rng(4)
    event, censoring = random.exponential(600 * np.exp(-TWO.x0 / 2)), random.uniform(300, 900, 300)
    finding = audited(TWO.assign(y=1 * (event < censoring), v7=np.ceil(np.minimum(event, censoring))))
    assert (finding.status, finding.columns) == ("open", ["v7"])
    assert "Is it known before the outcome?" in finding.summary


def test_what_was_timed_during_follow_up_goes_with_it_under_any_name():
    random, table = np.random.default_rng(5), simulated(600, signal=0.5)
    event, censoring = random.exponential(500 * np.exp(-table.x0 / 2)), random.uniform(300, 900, 600)
    follow_up, decline = np.minimum(event, censoring), event * random.uniform(0.5, 1.6, 600)
    later = {"v1": np.minimum(decline, follow_up).round(), "v2": np.where(decline < follow_up, "yes", "no")}
    honest = {"v3": random.integers(20, 90, 600), "v4": random.choice(["a", "b"], 600)}
    finding = audited(table.assign(y=1 * (event < censoring), futime=follow_up.round(), **later, **honest))
    assert sorted(finding.columns) == ["futime", "v1", "v2"]


def test_a_near_repeat_of_a_named_suspect_cannot_cover_for_it():
    time = 1.2 * TWO.y + NOISE
    finding = audited(TWO.assign(futime=time, v2=time + 0.1 * NOISE[::-1]))
    assert (finding.status, sorted(finding.columns)) == ("warn", ["futime", "v2"])


def test_nobody_is_asked_whether_age_is_known_beforehand():
    assert audited(TWO.assign(Age=2.5 * TWO.y + NOISE)).status == "pass"


def test_three_design_columns_that_spell_one_of_eight_classes_are_found_among_stronger_features():
    random, y = np.random.default_rng(0), np.arange(72).repeat(5) % 8
    hidden = random.normal(size=(8, 2))[y] + 0.7 * random.normal(size=(72, 2)).repeat(5, axis=0)
    proteins = pd.DataFrame(hidden @ random.normal(size=(2, 60)) + random.normal(0, 0.3, (360, 60))).add_prefix("p")
    design = {name: np.where(y & bit, "yes", "no") for name, bit in (("genotype", 1), ("drug", 2), ("shock", 4))}
    finding = audited(proteins.assign(**design, mouse_id=np.arange(72).repeat(5), y=[f"kind {code}" for code in y]))
    assert (finding.status, set(finding.columns)) == ("warn", set(design))
    assert finding.corrected.value < 0.7


@pytest.mark.parametrize("name", ["donor_infection", "weeks"])
def test_a_weak_column_with_a_hint_in_its_name_stays_in_the_corrected_score(name):
    table = TWO.assign(days_to_discharge=3 * TWO["y"] + NOISE, x2=TWO["x2"] + TWO["y"])
    table = table.rename(columns={"y": "infection", "x2": name})
    finding = audited(table, target="infection")
    assert finding.columns == ["days_to_discharge"]
    assert f"Weaker signs point to “{name}”" in finding.detail
    assert finding.corrected.value > finding.measures["without_doubtful"].value + 0.03
