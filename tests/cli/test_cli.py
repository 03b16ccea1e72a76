import json
import subprocess
import sys

import pandas as pd
import pytest
from support import BRIEF, EXAMPLES, ROOT, simulated

from reportgen.audits import balance, battery


def test_the_bare_command_writes_the_report(run, tmp_path):
    done = run("audit", EXAMPLES / "simulated_cohort.csv")
    assert done.exit_code == 0
    assert "on unseen patients" in done.stdout
    folder = tmp_path / "simulated_cohort-audit"
    names = {"report.html", "report.pdf", "report.json", "predictions.csv", "methods.md", "dome.json", "dome-v2.json"}
    assert {path.name for path in folder.iterdir()} == names | {"figures", "questions.md"}
    result = json.loads((folder / "report.json").read_text())
    assert (result["format"], result["data"]["groups"], result["estimate"]["design"]) == (1, 90, "grouped")
    predictions = pd.read_csv(folder / "predictions.csv")
    assert list(predictions)[:6] == ["row", "set", "repeat", "fold", "observed", "predicted"]
    table = pd.read_csv(EXAMPLES / "simulated_cohort.csv").iloc[predictions["row"] - 1]
    assert list(predictions["observed"]) == list(table["diagnosis"])
    assert predictions.groupby(["repeat", table["patient_id"].to_numpy()])["fold"].nunique().max() == 1


@pytest.mark.parametrize(
    ("name", "task", "score"), [("breast_cancer", "binary", 0.97), ("diabetes", "regression", 0.49)]
)
def test_the_public_examples(run, tmp_path, name, task, score):
    assert run("audit", EXAMPLES / f"{name}.csv", "--format", "json", "--fail-on", "fail").exit_code == 0
    result = json.loads((tmp_path / f"{name}-audit" / "report.json").read_text())
    assert result["data"]["task"] == task
    assert result["estimate"]["value"] == pytest.approx(score, abs=0.02)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (simulated(), ["--target", "yy"], "There is no column 'yy'. Did you mean 'y'?"),
        (simulated(), ["--drop", "nothing"], "There is no column 'nothing'"),
        (simulated().assign(y="ill"), [], "only one class"),
        ("", [], "empty"),
        (simulated(6), [], "Too few rows"),
        (simulated(shares=None).rename(columns={"y": "z"}), [], "--target"),
        (simulated().assign(label=[0, 1] * 60), [], "'y' or 'label'"),
        (simulated(), ["--folds", "1"], "--folds"),
        (simulated(), ["--only", "baselin"], "Did you mean 'baseline'?"),
        (simulated(), ["--metric", "r2"], "does not suit"),
        (simulated(), ["--claimed", "accuracy=91"], "91%"),
        (None, [], "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_one_line_and_exit_code_2(run, tmp_path, content, flags, message):
    if content is not None:
        (tmp_path / "bad.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
    done = run("audit", "bad.csv", *flags)
    assert done.exit_code == 2
    assert message in done.stderr
    assert (len(done.stderr.splitlines()), done.stdout) == (1, "")
    assert not (tmp_path / "bad-audit").exists()


def test_fail_on_sets_the_exit_code(run, tmp_path):
    simulated(shares=(0.9, 0.1)).to_csv(tmp_path / "skewed.csv", index=False)
    flags = ("skewed.csv", *BRIEF, "--metric", "accuracy", "--format", "json", "--quiet", "--fail-on")
    assert [(done.exit_code, done.output) for done in (run("audit", *flags, s) for s in ("warn", "fail"))] == [
        (1, ""),
        (0, ""),
    ]


def test_a_crash_costs_only_that_audit_and_its_message_stays_out(run, table_file, tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(balance.CHECKS, "binary", lambda study: {}["patient 4711"])
    done = run("audit", table_file, "--only", "balance,learning_curve", "--format", "json")
    text = (tmp_path / "study-audit" / "report.json").read_text()
    statuses = {finding["id"]: finding["status"] for finding in json.loads(text)["audits"]}
    assert (done.exit_code, statuses["balance"], statuses["learning_curve"]) == (3, "error", "pass")
    assert "patient 4711" in caplog.text
    assert "patient 4711" not in text


def test_without_pango_the_html_is_written_and_the_remedy_named(run, table_file, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("print('banner'); raise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    done = run("audit", table_file, *BRIEF)
    assert done.exit_code == 3
    assert "install" in done.stderr
    assert "banner" not in done.output
    assert [path.suffix for path in sorted((tmp_path / "study-audit").glob("report.*"))] == [".html", ".json"]


def test_explain_covers_every_audit(run):
    listing = run("explain").stdout
    for name, audit in battery.BATTERY.items():
        assert name in listing
        assert "".join(audit.rule.split()) in "".join(run("explain", name).stdout.split())


def test_help_imports_nothing_heavy():
    code = "import sys, reportgen.cli; print({'numpy', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"
