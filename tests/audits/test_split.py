import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from support import cohort, finding_of, findings_in, simulated

import reportgen
from reportgen.audits.split import AUDIT
from reportgen.errors import InputError


def at_random(table, folds=5):
    return table.assign(fold=np.random.default_rng(0).permutation(len(table)) % folds)


def share_tied(table, column):
    return np.mean(
        [(table[column][table["fold"] != fold] == own).any() for own, fold in table[[column, "fold"]].values]
    )


def test_patients_on_both_sides_are_counted_and_priced_with_the_authors_model():
    table, model = at_random(cohort(60, visits=2, likeness=4, signal=0)), KNeighborsClassifier(1)
    finding = finding_of(AUDIT, table, model=model, fold_column="fold", metric="accuracy")
    theirs = cross_val_predict(model, table.filter(like="x"), table["y"], cv=PredefinedSplit(table["fold"]))
    assert finding.status == "warn"
    assert finding.measures["crossing"].value == pytest.approx(share_tied(table, "patient_id"))
    assert finding.measures["theirs"].value == pytest.approx(np.mean(theirs == table["y"]))


def test_folds_that_keep_patients_whole_pass():
    table = cohort()
    finding = finding_of(AUDIT, table.assign(fold=table["patient_id"] % 5), fold_column="fold")
    assert (finding.status, finding.measures["crossing"].value) == ("pass", 0)


def test_random_folds_of_independent_rows_pass():
    assert finding_of(AUDIT, at_random(simulated()), fold_column="fold").status == "pass"


def test_copies_on_both_sides_are_counted():
    table = at_random(pd.concat([simulated(60, signal=0.3)] * 2, ignore_index=True))
    finding = finding_of(AUDIT, table, fold_column="fold")
    assert finding.status == "warn"
    assert finding.measures["crossing_duplicates"].value == pytest.approx(share_tied(table, "x0"))


def test_later_rows_in_training_are_counted_unless_the_folds_run_forward():
    table = simulated().assign(day=range(120))
    blocks = finding_of(AUDIT, table.assign(fold=table["day"] // 30), fold_column="fold", time="day")
    forward = finding_of(AUDIT, table.assign(fold=table["day"] // 30 - 1), fold_column="fold", time="day")
    assert (blocks.measures["crossing"].value, forward.measures["crossing"].value) == (0.75, 0)


@pytest.mark.parametrize(("name", "marks"), [("set", ("train", "test")), ("is_test", (0, 1)), ("fold", (-1, 0))])
def test_a_single_split_tests_only_its_test_rows(name, marks):
    table = cohort()
    is_test = (table["patient_id"] < 9) | (table.index == 100)
    finding = finding_of(AUDIT, table.assign(**{name: np.where(is_test, *marks[::-1])}), fold_column=name)
    assert finding.measures["crossing"].value == pytest.approx(1 / 46)


def test_leave_one_row_out_is_no_cure():
    table = cohort(signal=0, features=30)
    assert finding_of(AUDIT, table.assign(fold=range(150)), fold_column="fold").status == "warn"


def test_predictions_made_on_leaky_folds_fail_and_nothing_is_called_avoided():
    table = at_random(cohort(signal=0, features=30))
    report = reportgen.audit(table.assign(p=expit(table["x0"])), score="p", only="split,groups", jobs=1)
    found = findings_in(report)
    assert (found["split"]["status"], found["groups"]["status"]) == ("fail", "skipped")
    assert "stand-in" in report.to_dict()["corrected"]["reason"]


def test_predictions_made_on_sound_folds_avoid_the_trap():
    table = cohort(signal=0, features=30)
    given = table.assign(p=expit(table["x0"]), fold=table["patient_id"] % 5)
    found = findings_in(reportgen.audit(given, score="p", only="split,groups", jobs=1))
    assert (found["split"]["status"], found["groups"]["status"]) == ("pass", "avoided")


def test_without_features_ties_are_counted_and_nothing_passes_unseen():
    table = at_random(cohort()).assign(p=lambda t: expit(t["x0"]))
    with_patients, without = (
        findings_in(reportgen.audit(table[["y", "p", "fold", *more]], score="p", only="split", jobs=1))["split"]
        for more in (["patient_id"], [])
    )
    assert (with_patients["status"], without["status"]) == ("warn", "skipped")


def test_one_fold_is_no_split():
    with pytest.raises(InputError, match="has one value"):
        finding_of(AUDIT, simulated().assign(fold=1), fold_column="fold")
