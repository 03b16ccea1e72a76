"""Finished work is kept, and the exit code says what happened."""

import io
import json
import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from support import BRIEF, ROOT, findings_in, simulated

import reportgen
from reportgen.render import progress
from reportgen.results import Work

MODEL = """
import sys
import numpy as np
from sklearn.linear_model import LogisticRegression

CALLS = []

class Odd(LogisticRegression):
    def predict_proba(self, X):
        CALLS.append(1)
        chances = super().predict_proba(X)
        return {change}
"""
ODDITIES = {
    "sys.exit(0)": "It called sys.exit",
    "chances * (np.nan if len(CALLS) > 5 else 1)": "missing or infinite",
    "chances[1:]": "one prediction for each",
    "100 * chances": "outside 0 to 1",
}


@pytest.mark.parametrize("change", ODDITIES)
def test_a_model_that_misbehaves_gets_one_clear_line(run, table_file, change):
    Path("odd.py").write_text(MODEL.format(change=change))
    done = run("audit", table_file, *BRIEF, "--repeats", "2", "--model", "odd.py:Odd", "--fail-on", "fail")
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
    assert ODDITIES[change] in done.stderr


def test_a_failure_of_our_own_is_code_3(run, table_file, monkeypatch):
    monkeypatch.setattr("reportgen.workflow.runner.plan", lambda *_: 1 / 0)
    done = run("audit", table_file)
    assert (done.exit_code, len(done.stderr.splitlines())) == (3, 1)


def test_the_numbers_are_kept_when_the_pages_cannot_be_drawn(run, table_file, monkeypatch):
    monkeypatch.setattr("reportgen.render.html.to_page", lambda *_, **__: 1 / 0)
    assert run("audit", table_file, *BRIEF).exit_code == 3
    assert {path.name for path in Path("study-audit").iterdir()} == {"report.json", "predictions.csv"}


OPTIONAL = [
    "workflow.runner.inspect",
    "workflow.runner.prediction_table",
    *(f"workflow.assembly.{name}" for name in ("participants", "sites_of", "ladder", "_performance")),
    *(f"workflow.cohort_exhibits.{name}" for name in ("summary", "own_rows", "figures", "tables")),
    *(f"dataset.targets.binary.Binary.{name}" for name in ("figures", "tables", "performance")),
]


@pytest.mark.parametrize("part", OPTIONAL)
def test_a_fault_in_an_optional_part_loses_only_that_part(run, table_file, monkeypatch, part):
    def fail(*_):
        raise ValueError("a private cell")

    simulated(60, seed=1).to_csv("held.csv", index=False)
    monkeypatch.setattr(f"reportgen.{part}", fail)
    assert run("audit", table_file, *BRIEF, "--test", "held.csv", "--format", "html,json").exit_code == 3
    report, page = json.loads(Path("study-audit/report.json").read_text()), Path("study-audit/report.html").read_text()
    assert report["lost"]
    assert report["estimate"]["value"] > 0.5
    assert "This report is incomplete" in page
    assert "a private cell" not in page + str(report)


def test_a_test_fold_with_one_class_loses_nothing(run):
    table = simulated(100).assign(day=range(100))
    table.loc[80:, "y"] = 0
    table.to_csv("late.csv", index=False)
    assert run("audit", "late.csv", "--time", "day", "--effort", "quick", "--format", "json").exit_code == 0


def test_a_model_that_rejects_the_held_out_set_says_so_before_the_audits(run, table_file):
    Path("strict.py").write_text(MODEL.format(change="chances if X.to_numpy().max() < 50 else 1 / 0"))
    simulated(60, seed=1).assign(x0=lambda table: table["x0"] + 99).to_csv("held.csv", index=False)
    done = run("audit", table_file, *BRIEF, "--model", "strict.py:Odd", "--test", "held.csv")
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
    assert "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize("stdout", [os.devnull, "/dev/full"])
def test_a_terminal_that_cannot_take_the_summary_loses_nothing(table_file, tmp_path, stdout):
    if not Path(stdout).exists():
        pytest.skip("This system has no device that is always full.")
    simulated(60).replace({"y": {0: "否", 1: "是"}}).to_csv(table_file, index=False)
    command = [sys.executable, "-m", "reportgen", "audit", table_file, *BRIEF, "--format", "json"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
    with Path(stdout).open("w") as file:
        done = subprocess.run(command, cwd=tmp_path, env=environment, stdout=file, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "study-audit" / "report.json").exists()


def test_a_locked_file_leaves_the_earlier_report_whole(run, table_file, monkeypatch):
    run("audit", table_file, *BRIEF, "--format", "json")
    before, move = {path: path.read_bytes() for path in Path("study-audit").iterdir()}, Path.replace

    def locked(path, target):
        if path == Path("study-audit/methods.md"):
            raise PermissionError(13, "Permission denied")
        return move(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert run("audit", table_file, *BRIEF, "--format", "json", "--seed", "1").exit_code == 3
    assert {path: path.read_bytes() for path in Path("study-audit").iterdir()} == before


@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_a_stranger_s_page_in_an_earlier_report_s_folder_is_left_alone(run, table_file, kind):
    run("audit", table_file, *BRIEF, "--format", "json")
    (page := Path(f"study-audit/report.{kind}")).write_text("The paper itself")
    assert [run("audit", table_file, *BRIEF, "--format", wanted).exit_code for wanted in ("json", kind)] == [0, 2]
    assert page.read_text() == "The paper itself"


def test_progress_is_shown_while_no_fit_ends(monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    for name in ("TICK_SECONDS", "LOG_SECONDS"):
        monkeypatch.setattr(progress, name, 0.01)
    with progress.Progress({"estimate": Work(1, 1)}, is_shown=True) as shown, shown.stage("estimate"):
        for _ in range(3_000):
            time.sleep(0.01 * (log.getvalue().count("estimate") < 3))
    assert log.getvalue().count("estimate") >= 3


def test_init_writes_any_name_as_valid_toml(run):
    simulated().rename(columns={"y": "out\x7fcome"}).to_csv("odd.csv", index=False)
    run("init", "odd.csv", "--target", "out\x7fcome")
    assert tomllib.loads(Path("reportgen.toml").read_text())["target"] == "out\x7fcome"


def test_numbers_that_would_overflow_are_refused():
    with pytest.raises(reportgen.InputError, match="'x0' has values beyond"):
        reportgen.audit(simulated().assign(x0=lambda t: t["x0"] * 1e200))


def test_no_audit_crashes_on_a_table_of_two_sequences():
    table = simulated(60).assign(sequence=lambda t: np.where(t["x0"] > 0, "ACGT" * 8, "N" * 32))[["sequence", "y"]]
    report = reportgen.audit(table, group="none", sequence="sequence", effort="quick", repeats=1, jobs=1, quiet=True)
    assert "error" not in {finding["status"] for finding in findings_in(report).values()}
