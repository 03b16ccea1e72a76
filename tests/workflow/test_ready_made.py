"""Whole reports on ready-made predictions, and the folds to make them on."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from support import BRIEF, cohort, findings_in, folds_in, shared, simulated

import reportgen
from reportgen.render.html import to_page

QUICK = {"only": "balance", "jobs": 1, "quiet": True, "repeats": 2}
DAYS = np.arange(120)
STUDIES = {
    "binary": (simulated(), {}),
    "skewed, by margins": (simulated(shares=(0.8, 0.2)), {"model": SVC(), "metric": "roc_auc"}),
    "classes": (simulated(shares=(0.3, 0.3, 0.4)), {}),
    "merged classes": (simulated(shares=(0.3, 0.3, 0.4)), {"positive": ["1", "2"]}),
    "formulas as labels": (simulated().replace({"y": {0: "-low", 1: "=high"}}), {}),
    "quantity": (simulated(shares=None), {}),
    "patients": (cohort(), {}),
    "in time": (simulated().assign(day=DAYS), {"time": "day"}),
    "held out": (simulated().assign(part=np.where(DAYS % 4, "train", "test")), {"split": "part"}),
}


def ends(measure):
    return [measure[key] for key in ("value", "low", "high")]


@pytest.mark.parametrize("name", STUDIES)
def test_predictions_csv_fed_back_gives_the_same_estimates_and_intervals(tmp_path, name):
    table, options = STUDIES[name]
    first = reportgen.audit(table, format="json", **QUICK | options)
    first.save(tmp_path)
    options = QUICK | options | {"model": None, "only": "split"}
    again = reportgen.audit(table, predictions=tmp_path / "predictions.csv", **options)
    before, after = first.to_dict(), again.to_dict()
    assert ends(after["estimate"]) == pytest.approx(ends(before["estimate"]), rel=1e-9)
    for metric, measure in before["metrics"].items():
        assert ends(after["metrics"][metric]) == pytest.approx(ends(measure), rel=1e-6), metric
    assert findings_in(again)["split"]["measures"]["crossing"]["value"] == 0
    pd.testing.assert_frame_equal(again.predictions, first.predictions)


def test_predictions_csv_alone_counts_each_row_once(run, tmp_path):
    first = reportgen.audit(simulated(), format="json", **QUICK)
    first.save(tmp_path / "first")
    assert "give the file as --predictions" in run("audit", "first/predictions.csv").stderr
    for words in (["--predictions", "first/predictions.csv"], ["first/predictions.csv", "--score", "predicted"]):
        assert run("audit", *words, "--out", "again", "--format", "json").exit_code == 0
        again = json.loads((tmp_path / "again" / "report.json").read_text())
        assert again["data"]["rows"] == 120
        assert ends(again["estimate"]) == pytest.approx(ends(first.to_dict()["estimate"]))


def test_the_risks_of_gusto_give_the_figures_of_statsmodels():
    path = shared("studies/gusto_external_risks.csv")
    found = reportgen.audit(path, "day30", score="risk", threshold=0.1, **QUICK).to_dict()["metrics"]
    expected = {"roc_auc": 0.792, "brier_score": 0.0657, "sensitivity": 0.500, "specificity": 0.857, "precision": 0.229}
    for name, value in (expected | {"net_benefit": 0.0246}).items():
        assert found[name]["value"] == pytest.approx(value, rel=3e-3)
    assert found["observed_over_expected"]["value"] == pytest.approx(1.22, abs=0.005)
    assert ends(found["calibration_slope"]) == pytest.approx([0.81, 0.72, 0.90], abs=0.015)
    assert ends(found["calibration_intercept"]) == pytest.approx([0.26, 0.13, 0.38], abs=0.015)


def test_intervals_count_patients_and_not_rows():
    people = simulated(40).assign(risk=lambda t: expit(t["x0"]), patient_id=range(40))[["patient_id", "risk", "y"]]
    visits = pd.concat([people] * 6, ignore_index=True)
    once, often = (reportgen.audit(t, score="risk", **QUICK).to_dict()["estimate"] for t in (people, visits))
    assert ends(often) == pytest.approx(ends(once), abs=0.005)


@pytest.fixture(scope="module")
def whole():
    table = cohort(40, signal=0.5).assign(site=np.repeat(list("abcd"), 50))
    return reportgen.audit(
        table.assign(risk=expit(table["x0"])), score="risk", jobs=1, checklist=["reforms", "tripod-ai"]
    )


def test_a_trap_that_only_the_stand_in_avoids_is_an_open_question(whole):
    found = findings_in(whole)
    assert found["groups"]["status"] == "open"
    assert found["groups"]["summary"].startswith("With a stand-in")
    assert {found[name]["status"] for name in ("learning_curve", "resampling", "choices", "features")} == {"skipped"}
    assert not {"error", "avoided"} & {finding["status"] for finding in found.values()}


def test_no_page_claims_to_know_how_the_predictions_were_made(whole, tmp_path):
    whole.save(tmp_path)
    page = re.sub(r'(?s)<article id="audit-.*?</article>|<style>.*?</style>', "", to_page(whole.result).html)
    texts = [page, *((tmp_path / name).read_text() for name in ("methods.md", "dome.json", "dome-v2.json"))]
    untrue = "inside each training fold|is fitted on training rows|not trained on|ross-validated|which reportgen chose"
    assert [found for text in texts for found in re.findall(f".{{0,60}}(?:{untrue})", text)] == []


def test_verify_reruns_a_report_on_predictions(run, table_file):
    run("audit", table_file, *BRIEF, "--format", "json", "--out", "first")
    run("audit", table_file, "--predictions", "first/predictions.csv", *BRIEF, "--format", "json", "--out", "second")
    assert "--predictions (predictions.csv)" in run("verify", "second/report.json", table_file).stderr
    assert run("verify", "second/report.json", table_file, "--predictions", "first/predictions.csv").exit_code == 0
    lines = pd.read_csv("first/predictions.csv")
    lines.assign(predicted=lines["observed"]).to_csv("better.csv", index=False)
    assert run("verify", "second/report.json", table_file, "--predictions", "better.csv").exit_code == 1


def test_folds_are_those_of_the_audit(run):
    cohort().to_csv("visits.csv", index=False)
    assert run("folds", "visits.csv", "--repeats", "2").exit_code == 0
    written = pd.read_csv("folds.csv")
    assert written.columns[:4].tolist() == ["row", "patient_id", "repeat", "fold"]
    audited = folds_in(reportgen.audit("visits.csv", **QUICK).predictions)
    for (_, lines), folds in zip(written.groupby("repeat"), audited, strict=True):
        for number, (train, test) in enumerate(folds, start=1):
            assert (lines["row"][lines["fold"] == number] - 1).tolist() == test.tolist()
            assert (lines["row"][lines[f"train_{number}"] == 1] - 1).tolist() == train.tolist()


def test_folds_in_time_train_on_the_past_and_can_be_brought_back(run):
    table = simulated().assign(day=DAYS)
    table.to_csv("days.csv", index=False)
    run("folds", "days.csv", "--time", "day", "--out", "made/forward.csv")
    lines = pd.read_csv("made/forward.csv")
    assert lines["fold"].isna().sum() == 40
    assert all(
        lines["row"][lines[f"train_{k}"] == 1].max() < lines["row"][lines["fold"] == k].min() for k in range(1, 6)
    )
    lines["risk"] = expit(table["x0"]).where(lines["fold"].notna())
    report = reportgen.audit(table, predictions=lines, time="day", **QUICK | {"only": "split"})
    assert findings_in(report)["split"]["status"] == "pass"


def test_folds_replace_only_an_earlier_file_of_folds(run, table_file):
    assert [run("folds", table_file).exit_code for _ in range(2)] == [0, 0]
    before = table_file.read_bytes()
    assert "is not a file of folds" in run("folds", table_file, "--out", table_file).stderr
    assert table_file.read_bytes() == before


def test_predictions_for_a_model_s_own_training_rows_draw_a_question():
    table = simulated(200, signal=0.5)
    X, y, forest = table.filter(like="x"), table["y"], RandomForestClassifier(30, random_state=0)
    honest, seen = cross_val_predict(forest, X, y, method="predict_proba"), forest.fit(X, y).predict_proba(X)
    found = [reportgen.audit(table.assign(p=p[:, 1]), score="p", **QUICK | {"only": "models"}) for p in (honest, seen)]
    assert [findings_in(report)["models"]["status"] == "open" for report in found] == [False, True]


def test_a_claim_is_not_faulted_at_a_cut_off_that_the_authors_did_not_set():
    table = simulated(400).assign(risk=lambda t: expit(t["x0"] - 3))
    options = QUICK | {"only": "claim", "score": "risk", "claimed": "sensitivity=0.9"}
    found = [findings_in(reportgen.audit(table, **options, threshold=cut))["claim"]["status"] for cut in (None, 0.5)]
    assert found == ["open", "warn"]


def test_a_claim_that_leaky_predictions_bear_out_is_no_pass():
    table = cohort().assign(risk=lambda t: expit(t["x0"]), fold=np.arange(150) % 5)
    report = reportgen.audit(table, score="risk", claimed="roc_auc=0.5", **QUICK | {"only": "claim,baseline"})
    assert {findings_in(report)[name]["status"] for name in ("claim", "baseline")} == {"open"}


def test_sequencing_depth_is_priced_with_the_stand_in():
    random = np.random.default_rng(0)
    y = np.arange(120) % 2
    counts = pd.DataFrame(random.poisson(20 * (1 + y[:, None]), (120, 60))).add_prefix("gene")
    report = reportgen.audit(counts.assign(y=y, risk=0.2 + 0.6 * y), score="risk", **QUICK | {"only": "confounding"})
    assert findings_in(report)["confounding"]["status"] == "open"
