import pytest
from support import cohort, finding_of, simulated

from reportgen.audits.balance import AUDIT


def test_up_to_three_to_one_passes():
    finding = finding_of(AUDIT, simulated(120, shares=(0.75, 0.25)), repeats=1)
    assert finding.status == "pass"
    assert finding.measures["ratio"].value == 3
    assert finding.measures["majority_accuracy"].value == 0.75
    assert finding.measures["minority_per_fold"].value == 6
    assert not finding.tables


@pytest.mark.parametrize(("metric", "status"), [("balanced_accuracy", "avoided"), ("accuracy", "warn")])
def test_skew_is_judged_by_the_metric(metric, status):
    finding = finding_of(AUDIT, simulated(300, shares=(0.9, 0.1), signal=1), metric=metric, repeats=1)
    assert finding.status == status
    sensitivity = {row[0]: float(row[3]) for row in finding.tables[0].rows}
    for remedy in ("Class weights", "Random oversampling", "Random undersampling", "SMOTE"):
        assert sensitivity[remedy] > sensitivity["None"] + 0.2


def test_rare_cases_are_counted_in_patients():
    finding = finding_of(AUDIT, cohort(30, shares=(0.8, 0.2)), repeats=1)
    assert finding.status == "warn"
    assert "6 patients" in finding.summary


def test_one_value_that_holds_most_of_the_variance_warns():
    table = simulated(shares=None)
    assert finding_of(AUDIT, table).status == "pass"
    table.loc[0, "y"] = 1000
    assert finding_of(AUDIT, table).status == "warn"
    assert finding_of(AUDIT, table, metric="mae").status == "pass"
