from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import adjusted_rand_score
from support import cohort, finding_of, public, shared, simulated, study_of

from reportgen.audits import order
from reportgen.audits.duplicates import AUDIT
from reportgen.dependence import neighbour_distances as leaves

duplicates_in = partial(finding_of, AUDIT, repeats=1, target="y")


def with_copies(table, count, noise=0.0):
    copies = table[:count].copy()
    if noise:
        copies.iloc[:, :-1] += np.random.default_rng(1).normal(0, noise, (count, table.shape[1] - 1))
    return pd.concat([table, copies], ignore_index=True)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
@pytest.mark.parametrize(("noise", "kind"), [(0, "exact"), (0.01, "near")])
def test_copies_are_counted_kept_together_and_priced(shares, noise, kind):
    study = study_of(with_copies(simulated(200, 10, signal=0.2, shares=shares), 120, noise), repeats=1)
    finding = AUDIT.run(study)
    assert np.array_equal(study.design.units[:120], study.design.units[200:])
    assert (finding.status, study.design.unit_count) == ("avoided", 200)
    assert finding.measures[kind].value == finding.measures["rows"].value == 120
    assert f"120 {kind} copies" in finding.summary


def test_copies_match_in_categories_and_missing_cells_and_may_conflict():
    table = simulated(100).assign(kind=list("abcd") * 25)
    table.loc[::3, "x0"] = np.nan
    table = with_copies(table, 30)
    table.loc[100:103, "y"] = 1 - table.loc[100:103, "y"]
    table.loc[129, "kind"] = "e"
    finding = duplicates_in(table)
    assert (finding.measures["exact"].value, finding.measures["conflicts"].value) == (29, 4)
    assert "row 101 repeats row 1," in finding.detail


def test_near_copies_are_found_across_leaves(monkeypatch):
    monkeypatch.setattr(leaves, "SAMPLE_ROWS", 200)
    assert study_of(with_copies(simulated(800, 10), 400, 0.02)).design.unit_count == pytest.approx(800, abs=8)


def test_adjacent_near_copies_are_not_also_row_order():
    study = study_of(cohort(80, 3, likeness=100, signal=0).drop(columns="patient_id"), repeats=1)
    assert [audit.run(study).status for audit in (AUDIT, order.AUDIT)] == ["avoided", "pass"]


def test_shuffled_replicates_with_no_name_are_found():
    table = cohort(120, features=25, signal=0).drop(columns="patient_id").sample(frac=1, random_state=0)
    finding = duplicates_in(table)
    assert finding.status == "avoided"
    assert finding.measures["probe_stratified"].value > 0.9
    assert finding.measures["probe_grouped"].value < 0.65


def test_faint_replicates_are_found_beneath_a_shared_factor_and_long_tails():
    table = cohort(120, 4, likeness=0.9, features=150, signal=0)
    patients, features = table.pop("patient_id"), table.columns.drop("y")
    factor = np.random.default_rng(2).normal(size=(len(table), 3)).repeat(50, axis=1)
    table[features] = np.exp((table[features] + 2 * factor) / 2)
    order = np.random.default_rng(3).permutation(len(table))
    assert adjusted_rand_score(patients[order], study_of(table.iloc[order]).design.units) > 0.9


@pytest.mark.parametrize("missing", [np.nan, 0, -1])
def test_rows_that_lack_the_same_panels_of_tests_are_no_replicates(missing):
    table, random = simulated(2_000, 20), np.random.default_rng(1)
    features = table.columns.drop("y")
    table[features] = (table[features] + 5).mask(np.repeat(random.random((2_000, 5)) < 0.5, 4, axis=1), missing)
    assert not study_of(table).design.dependence.copies.near.links.size


def test_a_few_copies_are_counted_but_leave_the_design_alone():
    study = study_of(with_copies(simulated(400), 2))
    finding = AUDIT.run(study)
    assert (finding.status, finding.measures["rows"].value, study.design.kind) == ("pass", 2, "stratified")


@pytest.mark.parametrize(("width", "levels"), [(1, 10), (4, 3), (8, 5), (25, 2)])
def test_coarse_features_repeat_innocently(width, levels):
    random = np.random.default_rng(width)
    scores = 2 * random.normal(size=(600, 1)) + random.normal(size=(600, width))
    table = pd.DataFrame(np.digitize(scores, np.arange(levels - 1))).add_prefix("x").assign(y=np.arange(600) % 2)
    study = study_of(table)
    finding = AUDIT.run(study)
    assert finding.measures["rows"].value == table.drop(columns="y").duplicated().sum() > 100
    assert (finding.status, study.design.kind) == ("pass", "stratified")


@pytest.mark.parametrize("seed", range(3))
def test_tight_classes_and_two_humped_columns_are_no_copies(seed):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(300) % 30)
    classes = pd.DataFrame(9 * random.normal(size=(30, 8))[y] + random.normal(size=(300, 8))).assign(y=y.astype(str))
    humps = pd.DataFrame(random.integers(2, size=(300, 7)) + random.normal(0, 0.02, (300, 7))).assign(y=y % 2)
    assert [study_of(table, task="classification").design.kind for table in (classes, humps)] == ["stratified"] * 2


def test_a_class_made_of_one_row_is_a_warning_and_not_a_crash():
    table = simulated(200)
    table = pd.concat([table[table["y"] == 0], table[table["y"] == 1][:1].sample(40, replace=True)])
    finding = duplicates_in(table)
    assert (finding.status, finding.measures["loose"].value) == ("warn", 40)


def test_group_none_turns_it_off():
    assert duplicates_in(with_copies(simulated(), 50), group="none").status == "skipped"


def test_the_kaggle_heart_table_falls_from_perfect_to_about_0_8():
    forest = RandomForestClassifier(30, random_state=0)
    study = study_of(public("heart_kaggle_1025.csv"), forest, repeats=1)
    finding = AUDIT.run(study)
    assert (finding.status, finding.measures["rows"].value, study.design.unit_count) == ("avoided", 723, 302)
    assert study.estimate.value == pytest.approx(0.8, abs=0.04)
    assert finding.rungs[0].measure.value > 0.98


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("adult.data", {}),
        ("pima_diabetes.csv", {}),
        ("wdbc_kaggle.csv", {}),
        ("heart_failure.csv", {"target": "DEATH_EVENT"}),
        ("heart_four_hospitals.csv", {"target": "HeartDisease"}),
        ("golub_train.csv", {"transpose": True, "metadata": "golub_labels.csv", "target": "cancer"}),
        ("bladderbatch.csv.gz", {"target": "cancer"}),
    ],
)
def test_sound_public_tables_are_neither_merged_nor_blocked(name, options):
    files = {"metadata": public(options["metadata"])} if "metadata" in options else {}
    study = study_of(public(name), **options | files)
    assert study.design.kind == "stratified"
    assert [audit.run(study).status for audit in (AUDIT, order.AUDIT)] == ["pass", "pass"]


def test_no_copy_crosses_a_fold_where_coarse_rows_were_copied():
    study = study_of(shared("studies/lung_kaggle.csv"), target="Level", repeats=1)
    kinds = study.dataset.features.groupby(list(study.dataset.features)).ngroup().to_numpy()
    assert not any(np.isin(kinds[fold.test], kinds[fold.train]).any() for fold in study.design.splits[0])


def test_wisconsins_coarse_scores_repeat_by_chance():
    table = pd.read_csv(public("wisconsin_original.data"), header=None, na_values="?").iloc[:, 1:].add_prefix("x")
    study = study_of(table, target="x10")
    assert (study.design.kind, AUDIT.run(study).status) == ("stratified", "pass")


def test_a_handful_of_finely_measured_rows_copied_many_times_are_copies():
    table = simulated(6, 3, signal=0).round(4)
    study = study_of(table.loc[table.index.repeat(10)].sample(frac=1, random_state=0), target="y")
    assert study.design.unit_count == 6
    assert AUDIT.run(study).status == "avoided"


def test_a_design_of_finely_written_doses_holds_no_copies():
    doses = np.log([1.5, 3, 7]).round(4)
    table = pd.DataFrame(np.random.default_rng(0).choice(doses, (200, 3))).add_prefix("x").assign(y=np.arange(200) % 2)
    assert study_of(table, target="y").design.unit == "row"
