import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error, roc_auc_score
from support import cohort, finding_of, simulated, study_of

from reportgen.audits.subgroups import AUDIT


def with_ward(table, scrambled):
    """One row in four is in the west ward, where the features may mean nothing."""
    table = table.assign(ward=np.where(table.index % 4, "east", "west"))
    if scrambled:
        table.loc[table.ward == "west", "y"] = table.y[table.ward == "west"].to_numpy()[::-1]
    return table


@pytest.mark.parametrize(
    ("shares", "metric", "plain"),
    [
        ((0.5, 0.5), None, lambda part: balanced_accuracy_score(part.observed, part.predicted)),
        ((0.5, 0.5), "roc_auc", lambda part: roc_auc_score(part.observed, part.scores[:, 1])),
        ((0.4, 0.3, 0.3), None, lambda part: balanced_accuracy_score(part.observed, part.predicted)),
        (None, None, lambda part: mean_absolute_error(part.observed, part.predicted)),
    ],
)
def test_a_subgroup_where_the_model_fails_is_named_with_its_score(shares, metric, plain):
    table = simulated(400, shares=shares)
    options = {"target": "y", "subgroup": "ward", "metric": metric, "repeats": 1}
    study = study_of(with_ward(table, scrambled=True), **options)
    finding = AUDIT.run(study)
    assert (finding.status, finding.columns) == ("warn", ["ward"])
    assert "“west”" in finding.summary
    west = study.predictions.pooled[0].among(np.arange(0, 400, 4))
    assert finding.measures["ward: west"].value == pytest.approx(plain(west))
    assert finding_of(AUDIT, with_ward(table, scrambled=False), **options).status == "pass"


def test_the_worst_of_many_like_subgroups_is_no_finding():
    table = simulated(600, signal=0.8).assign(town=np.arange(600) % 10, month=np.arange(600) // 50 % 10)
    finding = finding_of(AUDIT, table, target="y", subgroup=["town", "month"], repeats=1)
    assert finding.status == "pass"
    assert len(finding.measures) == 20
    assert "weakest 10 of 20" in finding.figures[0].caption


def test_a_measurement_is_cut_into_thirds():
    table = simulated(300).assign(age=np.append(np.linspace(20, 80, 270), [np.nan] * 30))
    finding = finding_of(AUDIT, table, target="y", subgroup="age", repeats=1)
    assert set(finding.measures) == {"age: up to 40", "age: 40 to 60", "age: over 60", "age: (missing)"}


def test_a_level_of_few_patients_is_neither_named_nor_scored():
    table = cohort(patients=40, visits=10)
    table["origin"] = np.select([table.patient_id < 4, table.patient_id < 20], ["Tristan da Cunha", "coast"], "inland")
    finding = finding_of(AUDIT, table, target="y", subgroup="origin", repeats=1)
    assert set(finding.measures) == {"origin: coast", "origin: inland"}
    assert "1 subgroup" in finding.detail
    assert "Tristan" not in repr(finding)


def test_it_is_skipped_without_a_subgroup_that_can_be_scored():
    table = simulated()
    assert finding_of(AUDIT, table).status == "skipped"
    assert finding_of(AUDIT, table.assign(arm=table.y), target="y", subgroup="arm", repeats=1).status == "skipped"


def test_true_risks_draw_a_question_and_no_warning_for_a_gap_that_the_mix_of_cases_explains():
    random = np.random.default_rng(0)
    is_old, marker = np.arange(3000) % 2, random.normal(size=3000)
    is_case = random.random(3000) < 1 / (1 + np.exp(1 - 2 * is_old - marker))
    table = pd.DataFrame({"marker": marker, "band": np.where(is_old, "old", "young"), "y": is_case.astype(int)})
    finding = finding_of(AUDIT, table, target="y", subgroup="band", feature=["marker", "band"], repeats=1)
    assert finding.status == "open"
    assert "one cut-off" in finding.summary
