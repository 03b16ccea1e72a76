from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from support import cohort, finding_of, public, simulated, study_of

from reportgen.audits import duplicates
from reportgen.audits.order import AUDIT

order_in = partial(finding_of, AUDIT, repeats=1, target="y")


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_adjacent_replicates_are_found_once_and_blocked(shares, is_sorted):
    table = cohort(80, signal=0, shares=shares).drop(columns="patient_id")
    study = study_of(table.sort_values("y", kind="stable") if is_sorted else table)
    finding = AUDIT.run(study)
    assert (study.design.kind, finding.status, duplicates.AUDIT.run(study).status) == ("blocked", "avoided", "pass")
    assert finding.measures["probe_gap"].value > 0.25
    assert study.estimate.value == pytest.approx(1 / len(shares) if shares else 0, abs=0.15 if shares else 0.5)


def test_long_runs_are_found_in_a_long_file():
    assert study_of(cohort(100, 60, likeness=1.5).drop(columns="patient_id")).design.kind == "blocked"


@pytest.mark.parametrize("keys", [[], ["y"], ["x0"], ["y", "x0"], ["ward", "x0"]])
@pytest.mark.parametrize("shares", [(0.5, 0.5), None])
def test_sorting_is_not_dependence(keys, shares):
    table = simulated(200, 2, signal=4, shares=shares).assign(ward=list("ab") * 100)
    table["twin"] = np.exp(table["x0"] / 9)
    finding = order_in(table.sort_values(keys))
    assert finding.status == "pass"
    assert all(f"“{key}”" in finding.detail for key in keys[:1])


def test_an_enumerated_table_is_not_dependent():
    table = pd.DataFrame(product(["high", "medium", "low"], repeat=5)).add_prefix("x")
    assert order_in(table.assign(y=table["x4"] == "low")).status == "pass"


def test_a_known_batch_is_not_reported_as_row_order():
    table = cohort(12, 8).rename(columns={"patient_id": "batch"})
    assert order_in(table).status == "pass"


def test_groups_that_miss_the_dependence_give_a_warning():
    table = cohort(16, 60, signal=0).assign(visit=np.arange(960) // 2).drop(columns="patient_id")
    finding = order_in(table, group="visit", model="knn")
    assert finding.status == "warn"
    assert finding.measures["blocked"].value < 0.65


def test_drift_is_priced_on_the_same_later_rows():
    table = simulated(600, 4, signal=0).assign(t=range(600))
    table["y"] = (table["x0"] * np.where(table["t"] < 200, 1, -1) > 0).astype(int)
    finding = order_in(table.sample(frac=1, random_state=0), time="t")
    assert finding.status == "avoided"
    assert finding.measures["stratified"].value > 0.75 > 0.55 > finding.measures["temporal"].value


def test_drift_is_named_where_the_periods_are_too_few_for_the_gap_to_count():
    table = simulated(400, 4, signal=0).assign(t=range(400))
    turn = table["t"] / 400 * np.pi / 2
    noise = np.random.default_rng(1).normal(size=400)
    table["y"] = (table["x0"] * np.cos(turn) + table["x1"] * np.sin(turn) + noise / 2 > 0).astype(int)
    finding = order_in(table, time="t")
    assert finding.measures["gap"].low < 0 < finding.measures["gap"].value
    assert finding.status == "avoided"
    assert "change over time" in finding.summary


def test_a_smaller_past_is_not_called_drift():
    finding = order_in(simulated(240, 100, shares=None).assign(t=range(240)), time="t")
    assert finding.measures["gap"].low > 0
    assert finding.status == "pass"
    assert "equal size" in finding.summary


@pytest.mark.parametrize(("table", "options"), [(simulated(15), {}), (simulated(), {"group": "none"})])
def test_it_is_skipped_where_it_cannot_or_may_not_look(table, options):
    assert order_in(table, **options).status == "skipped"


def test_the_eeg_recording_is_near_chance_for_a_forest():
    forest = RandomForestClassifier(8, max_samples=0.5, random_state=0)
    study = study_of(public("eeg_eye_state.csv"), forest)
    finding = AUDIT.run(study)
    assert (study.design.kind, finding.status) == ("blocked", "avoided")
    assert study.estimate.value == pytest.approx(0.5, abs=0.07)
    assert finding.rungs[0].measure.value > 0.8


def test_parkinsons_replicates_are_found_without_their_names():
    study = study_of(pd.read_csv(public("parkinsons.data")).drop(columns="name"))
    finding = AUDIT.run(study)
    assert (study.design.kind, finding.status) == ("blocked", "avoided")
    assert finding.measures["share"].value == pytest.approx(0.72, abs=0.05)
    assert study.estimate.value == pytest.approx(0.63, abs=0.06)


def test_the_largest_class_may_be_absent_from_the_earliest_training_rows():
    labels = np.concatenate([np.resize([1, 2, 3, 4], 85), np.resize([0] * 9 + [1, 2, 3, 4], 35)])
    study = study_of(simulated().assign(y=labels, day=range(120)), time="day")
    assert 0 not in labels[study.design.splits[0][0].train]
    assert study.guess == pytest.approx(1 / 5)
