from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import cohort, finding_of, public, simulated, study_of

from reportgen.audits import duplicates, order
from reportgen.audits.groups import AUDIT

groups_in = partial(finding_of, AUDIT, repeats=1)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
def test_repeated_patients_are_priced(shares):
    finding = groups_in(cohort(40, features=30, signal=0, shares=shares))
    assert finding.status == "avoided"
    assert finding.measures["gap"].value > 0.15
    assert finding.rungs[0].measure == finding.measures["stratified"]
    assert "200 rows come from 40 patients" in finding.summary


def test_both_scores_of_the_probe_equal_scikit_learn():
    table = cohort(signal=0.3)
    study = study_of(table, repeats=1)
    measures = AUDIT.run(study).measures
    X, y = table.filter(like="x").to_numpy(), table["y"].to_numpy()
    by_row = study.design.regrouped("row", np.arange(len(table)))
    for key, design in (("probe_grouped", study.design), ("probe_stratified", by_row)):
        predicted = np.empty_like(y)
        for train, test in (fold.rows for fold in design.partition()):
            model = make_pipeline(StandardScaler(), KNeighborsClassifier(1)).fit(X[train], y[train])
            predicted[test] = model.predict(X[test])
        assert measures[key].value == pytest.approx(balanced_accuracy_score(y, predicted))
    assert measures["grouped"] == study.estimate


def test_meaningless_groups_pass():
    finding = groups_in(simulated(300).assign(g=np.arange(300) // 3), group="g")
    assert (finding.status, finding.advice) == ("pass", "")


@pytest.mark.parametrize(
    ("options", "reason"), [({}, "No repeated subjects"), ({"group": "g"}, "of its own"), ({"group": "none"}, "off")]
)
def test_without_groups_it_says_why_it_is_skipped(options, reason):
    finding = groups_in(simulated().assign(g=range(120)), **options)
    assert finding.status == "skipped"
    assert reason in finding.summary


def test_subjects_are_not_reported_again_as_copies_or_row_order():
    table = cohort(40, likeness=50, signal=0)
    study = study_of(table.loc[table.index.repeat(2)], repeats=1)
    assert [audit.run(study).status for audit in (AUDIT, duplicates.AUDIT, order.AUDIT)] == ["avoided", "pass", "pass"]


def test_copies_are_not_blamed_on_meaningless_groups():
    table = simulated(150, signal=0).sample(400, replace=True, random_state=0).assign(g=np.arange(400).clip(max=390))
    study = study_of(table, group="g", repeats=1)
    assert [audit.run(study).status for audit in (AUDIT, duplicates.AUDIT)] == ["pass", "avoided"]


def test_subjects_are_priced_under_time_too():
    finding = groups_in(cohort(40, features=30, signal=0).assign(t=np.arange(200) % 5), time="t")
    assert finding.status == "avoided"


def test_the_repeated_ids_of_wisconsin_cost_nothing():
    finding = groups_in(public("wisconsin_original.data"))
    assert finding.status == "pass"
    assert "645" in finding.detail


def test_a_dropped_identifier_still_keeps_its_patients_together():
    table = cohort(signal=0)
    assert study_of(table, drop="patient_id").estimate == study_of(table).estimate
    assert finding_of(AUDIT, table, drop="patient_id", repeats=1).status == "avoided"


def test_a_few_patients_with_many_easy_rows_do_not_speak_for_all():
    table = cohort(patients=200, visits=20, likeness=20, features=2, signal=0.7)
    is_plain = (table.x0 + table.x1 - 14) * (2 * table.y - 1) > 30
    table = table[is_plain.groupby(table.patient_id).transform("all") | (np.arange(len(table)) % 20 == 0)]
    study = study_of(table, repeats=1)
    finding, rows = AUDIT.run(study), study.predictions.pooled[0]
    weights = 1 / table.groupby("patient_id").y.transform("size").to_numpy()[rows.rows]
    expected = balanced_accuracy_score(rows.observed, rows.predicted, sample_weight=weights)
    assert finding.status == "open"
    assert finding.corrected.value == pytest.approx(expected, abs=0.01)
    assert study.estimate.value > expected + 0.1


def test_a_column_that_may_name_subjects_is_asked_about_with_both_scores():
    table = cohort(patients=16, visits=40, likeness=0.7, features=20, signal=0).rename(columns={"patient_id": "k"})
    table["y"] ^= np.random.default_rng(0).random(len(table)) < 0.15
    finding = finding_of(AUDIT, table.sample(frac=1, random_state=0), target="y", repeats=1)
    assert (finding.status, finding.columns) == ("open", ["k"])
    assert finding.corrected.value < 0.65


def test_groups_that_copies_join_are_counted_and_scored_under_another_name():
    table = cohort(40, 4).rename(columns={"patient_id": "litter"})
    strays = table.iloc[::16].assign(litter=lambda some: some["litter"] + 1)
    study = study_of(pd.concat([table, strays]), group="litter", repeats=1)
    assert (study.design.unit_count, study.design.description.unseen) == (30, "unseen merged groups")
    summary = AUDIT.run(study).summary
    assert "from 40 groups" in summary
    assert summary.endswith("The main estimate uses an even stricter split.")
