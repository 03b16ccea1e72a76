import doctest
import json

import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from support import CORE, ROOT, cohort, simulated

import reportgen
import reportgen.api


def numbers(report):
    return {key: value for key, value in report.to_dict().items() if key not in ("run", "inputs", "settings", "notes")}


def test_a_path_a_frame_and_an_array_of_labels_agree(table_file, tmp_path):
    options = {"only": ["balance"], "repeats": 1}
    table = simulated(60)
    reports = [
        reportgen.audit(table_file, **options),
        reportgen.audit(table, target="y", **options),
        reportgen.audit(table.drop(columns="y"), target=table["y"].to_numpy(), **options),
    ]
    assert len({report.to_dict()["estimate"]["value"] for report in reports}) == 1
    assert list(tmp_path.iterdir()) == [table_file]
    assert table.equals(simulated(60))


def test_to_dict_is_report_json(cohort_report, tmp_path):
    cohort_report.save(tmp_path)
    assert json.loads((tmp_path / "report.json").read_text()) == cohort_report.to_dict()


def test_the_same_run_gives_the_same_numbers(cohort_report):
    assert numbers(reportgen.audit(cohort(), only=CORE, effort="quick", repeats=2, jobs=2)) == numbers(cohort_report)


def test_an_audit_and_the_estimate_do_not_depend_on_the_other_audits(cohort_report):
    alone = reportgen.audit(cohort(), only=["resampling"], effort="quick", repeats=2).result
    assert alone.estimate == cohort_report.result.estimate
    assert alone.finding("resampling") == cohort_report.result.finding("resampling")


def test_a_mistyped_keyword_suggests_the_nearest():
    with pytest.raises(reportgen.InputError, match="Did you mean 'folds'"):
        reportgen.audit(simulated(), fold=3)


def test_a_notebook_shows_the_page(cohort_report):
    assert "Reviewer’s checklist" in cohort_report._repr_html_()
    assert f"balanced accuracy is {cohort_report.result.estimate.text()}" in repr(cohort_report)


def test_held_out_rows_are_in_the_predictions_and_on_page_one():
    table = simulated().assign(part=["train", "train", "test"] * 40)
    report = reportgen.audit(table, split="part", only=["holdout"], repeats=1)
    held = report.predictions.query("set == 'test'")
    assert list(held["row"]) == list(range(3, 121, 3))
    assert list(held["observed"].astype(int)) == list(table["y"][2::3])
    score = balanced_accuracy_score(held["observed"], held["predicted"])
    assert f"held-out set it is {score:.2f}" in " ".join(repr(report).split())


def test_metadata_and_held_out_rows_may_be_frames():
    table = simulated().assign(sample_id=[f"s{row}" for row in range(120)])
    labels = pd.concat([table["sample_id"], table.pop("y")], axis=1).iloc[::-1]
    result = reportgen.audit(table[:80], test=table[80:], metadata=labels, only=["holdout"], repeats=1).result
    assert (result.data.rows, result.run.files) == (80, {})
    assert result.finding("holdout").measures["score"].value > 0.75


def test_the_example_in_the_docstring_holds(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert doctest.testmod(reportgen.api) == (0, 1)
