import json
import os
import platform
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader, PdfWriter
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from support import BRIEF, EXAMPLES, plain_logistic, shared, simulated

import reportgen
from reportgen.render.build import build

MODEL = "from sklearn.naive_bayes import GaussianNB\nopen('ran', 'w').close()\nmodel = GaussianNB()\n"
BY_TYPE = plain_logistic(
    make_column_transformer(
        (OrdinalEncoder(), make_column_selector(dtype_include="category")),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
)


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


def verified(run, *words):
    done = run("verify", *words, "--jobs", "1")
    return done.exit_code, done.stdout


def with_a_finding_twice(content):
    content["audits"].insert(0, next(finding for finding in content["audits"] if finding["status"] == "skipped"))


def first_checked(content):
    return next(finding for finding in content["audits"] if finding["id"] == "balance")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda content: first_checked(content).update(status="avoided"), "Changed statuses"),
        (lambda content: first_checked(content).update(summary="All is well."), "All is well."),
        (lambda content: content["audits"].remove(first_checked(content)), "audits.balance"),
        (with_a_finding_twice, "order of audits"),
        (lambda content: content["model"].update(name="our own model"), "our own model"),
    ],
)
def test_pages_redrawn_from_an_edited_report_are_not_verified(run, report, table_file, change, said):
    edit(report, change)
    run("render", report, "--format", "html")
    code, text = verified(run, report.with_suffix(".html"), table_file)
    assert (code, said in text, "Changed pages" in text) == (1, True, False)


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ({"arithmetic": "Other"}, "may come from the other kind of machine"),
        ({"versions": {"numpy": "1.0"}}, "may come from the changed versions"),
        ({"build": "0123"}, "Another version of reportgen"),
        ({}, "Ask the authors why"),
    ],
)
def test_a_difference_is_given_with_its_size_and_what_may_explain_it(run, report, table_file, claim, said):
    edit(report, lambda content: content["estimate"].update(value=content["estimate"]["value"] - 0.5))
    edit(report, lambda content: content["run"].update(claim))
    code, text = verified(run, report, table_file)
    assert (code, said in text) == (1, True)
    assert "a difference of 0.5. The report’s is outside" in text


def test_the_released_report_is_not_accused(run, tmp_path):
    path = shared("released/report.json")
    content = json.loads(path.read_text(encoding="utf-8"))
    content["settings"].update(only=["balance"], repeats=1)
    (tmp_path / "old.json").write_text(json.dumps(content))
    text = verified(run, "old.json", EXAMPLES / "simulated_cohort.csv")[1]
    assert f"an earlier release. Yours is build {build()}" in text
    assert ("Changed numbers" in text, "Ask the authors" in text) == (False, False)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="The kernels are those of x86 processors")
def test_tied_neighbours_are_the_same_on_another_processor(tmp_path):
    random = np.random.default_rng(0)
    X = np.array([random.permutation(np.arange(200) % 2) for _ in range(24)]).T
    table = pd.DataFrame(X).add_prefix("b").assign(y=1 * (X[:, :3].sum(axis=1) + random.normal(size=200) > 1.5))
    table.to_csv(data := tmp_path / "binary.csv", index=False)
    reportgen.audit(data, model="knn", only="balance", format="json", jobs=1).save(tmp_path / "out")
    command = [sys.executable, "-m", "reportgen", "verify", tmp_path / "out" / "report.json", data, "--jobs", "1"]
    done = subprocess.run(command, env=os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def typed_table():
    table, rows = simulated(60), np.arange(60)
    return table.assign(
        x0=table["x0"].astype("float32"),
        grade=pd.Categorical(rows % 3 * 5, [10, 0, 5, 15]),
        size=pd.Categorical(np.array(["small", "medium", "large"])[rows % 4 % 3], ["small", "medium", "large"], True),
        code=np.array(["007", "12", "30"])[rows % 5 % 3],
        smokes=rows % 7 < 3,
        seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(rows * 37 % 60, unit="D"),
    )


@pytest.mark.parametrize("with_index", [False, True])
@pytest.mark.parametrize("labels", ["y", lambda table: table["y"], lambda table: table["y"].to_numpy()])
def test_a_data_frame_is_verified_against_its_own_csv(run, labels, with_index):
    table = typed_table()
    table.to_csv("data.csv", index=with_index)
    data, target = (table, labels) if labels == "y" else (table.drop(columns="y"), labels(table))
    reportgen.audit(data, target, "tree", only="balance,features", repeats=1, format="json", jobs=1).save("out")
    code, text = verified(run, "out/report.json", "data.csv")
    assert code == 0, text


def test_frames_with_named_rows_and_a_model_that_picks_by_type_are_verified(run, tmp_path):
    (tmp_path / "mine.py").write_text(f"from {__name__} import BY_TYPE as model\n")
    table, later = (typed_table().set_axis([f"{name}{n}" for n in range(60)]) for name in "ab")
    later["x1"] += 1
    table.to_csv("data.csv")
    later.to_csv("later.csv")
    reportgen.audit(table, "y", BY_TYPE, test=later, only="holdout", repeats=1, format="json", jobs=1).save("out")
    code, text = verified(run, "out/report.json", "data.csv", "--model", "mine.py:model", "--test", "later.csv")
    assert code == 0, text


def test_other_labels_are_not_taken_for_the_array(run, table_file):
    table = pd.read_csv(table_file)
    reportgen.audit(table.drop(columns="y"), table["y"].to_numpy()[::-1], only="balance", format="json").save("out")
    done = run("verify", "out/report.json", table_file)
    assert (done.exit_code, "Add it as a column 'target'" in done.stderr) == (2, True)


@pytest.mark.parametrize(("library", "name"), [("xgboost", "XGBClassifier"), ("lightgbm", "LGBMClassifier")])
def test_the_version_of_a_library_deep_in_the_model_is_recorded(library, name):
    module = pytest.importorskip(library)
    model = make_pipeline(StandardScaler(), make_pipeline(getattr(module, name)(n_estimators=2, n_jobs=1)))
    result = reportgen.audit(simulated(60), model=model, only="balance", repeats=1, jobs=1).result
    assert result.run.versions[library] == module.__version__
