import json

import pytest
from pypdf import PdfReader, PdfWriter
from support import BRIEF, simulated

MODEL = "from sklearn.naive_bayes import GaussianNB\nopen('ran', 'w').close()\nmodel = GaussianNB()\n"


@pytest.fixture
def report(run, table_file, tmp_path):
    run("audit", table_file, *BRIEF, "--format", "json")
    return tmp_path / "study-audit" / "report.json"


def edit(report, change):
    content = json.loads(report.read_text())
    change(content)
    report.write_text(json.dumps(content))


def test_a_pdf_verifies_but_not_with_another_runs_pages(run, table_file, tmp_path):
    for folder, seed in (("ours", 0), ("luckier", 1)):
        run("audit", table_file, *BRIEF, "--seed", seed, "--out", folder, "--format", "pdf", "--metric", "log_loss")
    done = run("verify", "ours/report.pdf", table_file)
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (0, "Verified.")

    forged = PdfWriter()
    for page in PdfReader(tmp_path / "luckier" / "report.pdf").pages:
        forged.add_page(page)
    forged.add_attachment("report.json", (tmp_path / "ours" / "report.json").read_bytes())
    forged.write(tmp_path / "forged.pdf")
    done = run("verify", "forged.pdf", table_file)
    assert done.exit_code == 1
    assert "Changed pages" in done.stdout


def test_a_changed_number_is_named(run, report, table_file):
    edit(report, lambda content: content["metrics"]["f1"].update(value=0.111))
    done = run("verify", report, table_file)
    assert done.exit_code == 1
    assert "metrics.f1.value: 0.11, now" in done.stdout
    assert "Changed file" not in done.stdout
    assert "Changed versions" not in done.stdout


def test_a_change_below_printed_precision_is_no_difference(run, report, table_file):
    edit(report, lambda content: content["estimate"].update(value=content["estimate"]["value"] + 1e-6))
    assert run("verify", report, table_file).exit_code == 0


@pytest.mark.parametrize("table", [simulated(60, seed=1), simulated(60).rename(columns={"y": "z"}).head(3)])
def test_a_changed_file_is_told_apart(run, report, table_file, table):
    table.to_csv(table_file, index=False)
    done = run("verify", report, table_file)
    assert done.exit_code == 1
    assert done.stdout.startswith("Changed file: the data")


def test_changed_versions_alone_are_no_difference(run, report, table_file):
    edit(report, lambda content: content["run"]["versions"].update({"scikit-learn": "0.1"}))
    done = run("verify", report, table_file)
    assert done.exit_code == 0
    assert "Changed versions: scikit-learn 0.1 then" in done.stdout


def test_missing_inputs_are_named_and_the_model_is_passed_again(run, table_file, tmp_path):
    (tmp_path / "mine.py").write_text(MODEL)
    simulated(40, seed=1).to_csv(tmp_path / "later.csv", index=False)
    inputs = ("--model", "mine.py:model", "--test", "later.csv")
    run("audit", table_file, *BRIEF, "--format", "json", *inputs)
    (tmp_path / "ran").unlink()
    done = run("verify", "study-audit/report.json", table_file)
    assert done.exit_code == 2
    assert "--model (mine.py:model) and --test (later.csv)" in done.stderr
    done = run("verify", "study-audit/report.json", table_file, "--model", "mine.py:other", "--test", "later.csv")
    assert (done.exit_code, "give --model mine.py:model" in done.stderr) == (2, True)
    assert not (tmp_path / "ran").exists()
    assert run("verify", "study-audit/report.json", table_file, *inputs).exit_code == 0


def test_nothing_that_a_report_names_is_run_or_read(run, report, table_file, tmp_path):
    (tmp_path / "theirs.py").write_text(MODEL)
    edit(report, lambda content: content["settings"].update(metadata="absent.csv", test="absent.csv"))
    assert run("verify", report, table_file).exit_code == 0
    edit(report, lambda content: content["settings"].update(model="theirs.py:model"))
    assert run("verify", report, table_file).exit_code == 2
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"{", "damaged"), (b'{"format": 1}', "damaged"), (b'{"format": 2}', "newer"), (b"%PDF-1.7 junk", "damaged")],
)
def test_a_damaged_report_gets_one_line(run, table_file, tmp_path, content, message):
    (tmp_path / "report").write_bytes(content)
    for done in (run("verify", "report", table_file), run("render", "report")):
        assert done.exit_code == 2
        assert message in done.stderr


def test_a_report_whose_parts_do_not_fit_gets_one_line(run, report):
    edit(report, lambda content: content["data"].update(classes={}))
    done = run("render", report)
    assert done.exit_code == 2
    assert "damaged" in done.stderr
