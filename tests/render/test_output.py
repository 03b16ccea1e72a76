"""Nothing of the user's is lost, and nothing stale of ours is left."""

import errno
from pathlib import Path

import pandas as pd
import pytest
from support import BRIEF, simulated

import reportgen

JSON = (*BRIEF, "--format", "json")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_rerun_removes_our_stale_files_and_no_others(run, table_file, tmp_path):
    folder = tmp_path / "study-audit"
    run("audit", table_file, *BRIEF, "--format", "html")
    theirs = [folder / "notes.txt", folder / "figures" / "figure-1.png"]
    for path in theirs:
        path.write_text("mine")
    assert list(folder.glob("figures/*.svg"))
    run("audit", table_file, *JSON)
    assert not (folder / "report.html").exists()
    assert list((folder / "figures").iterdir()) == theirs[1:]
    assert theirs[0].read_text() == "mine"


@pytest.mark.parametrize("name", ["report.pdf", "methods.md", "report.json"])
def test_someone_elses_file_is_not_overwritten(run, table_file, tmp_path, name):
    (tmp_path / name).write_text("my thesis")
    done = run("audit", table_file, *JSON, "--format", "pdf", "--out", ".")
    assert (done.exit_code, (tmp_path / name).read_text()) == (2, "my thesis")


def test_the_input_is_not_overwritten(run, table_file, tmp_path):
    run("audit", table_file, *JSON, "--out", "out")
    given = table_file.replace(tmp_path / "out" / "predictions.csv")
    before = given.read_bytes()
    assert run("audit", given, *JSON, "--out", "out").exit_code == 2
    assert given.read_bytes() == before


def test_an_unwritable_folder_is_noticed_before_the_table_is_read(run, table_file):
    done = run("audit", "absent.csv", "--out", table_file / "below")
    assert done.exit_code == 2
    assert "Cannot write" in done.stderr


def test_a_full_disk_leaves_the_previous_report_whole(run, table_file, tmp_path, monkeypatch):
    run("audit", table_file, *JSON)
    before, write = snapshot(tmp_path), Path.write_bytes

    def fill_up(path, content):
        if path.name == "predictions.csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    done = run("audit", table_file, *JSON, "--seed", "1")
    assert done.exit_code == 3
    assert "No space left" in done.stderr
    assert snapshot(tmp_path) == before


def test_labels_are_not_formulas_in_a_spreadsheet(tmp_path):
    table = simulated(shares=(0.2,) * 5).replace({"y": {0: "=1+1", 1: "@cmd", 2: "-1", 3: "+", 4: "'=1+1"}})
    reportgen.audit(table, only=["balance"], repeats=1, format="json").save(tmp_path)
    assert set(pd.read_csv(tmp_path / "predictions.csv")["observed"]) == {"'=1+1", "''=1+1", "'@cmd", "-1", "+"}


@pytest.mark.parametrize("labels", [["well", "ill"], ['said "no"', "a, b"], ["two\nlines", "Größe"]])
def test_safe_csv_reads_back_whatever_the_labels(labels, tmp_path):
    table = simulated().replace({"y": dict(enumerate(labels))})
    report = reportgen.audit(table, only=["balance"], repeats=1, format="json")
    report.save(tmp_path)
    read = pd.read_csv(tmp_path / "predictions.csv")
    pd.testing.assert_frame_equal(read, report.predictions.astype(read.dtypes))
    assert read["observed"].tolist() == table["y"].tolist()
