"""The scripts here use only Python's standard library, and so start in a hundredth of a second."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import chdir
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn import metrics
from support import BRIEF, cohort, finding_of, findings_in, follow_up, simulated, study_of

import reportgen
from reportgen.audits.script import AUDIT, chance, doubts, folder, sequential
from reportgen.audits.script.printed import compiled, score_in
from reportgen.audits.script.shuffling import Shuffler
from reportgen.checklists import reviewer
from reportgen.dataset.targets.binary import Binary
from reportgen.dataset.targets.quantity import Quantity
from reportgen.errors import InputError
from reportgen.render import overview

PYTHON = f"{shlex.quote(sys.executable)} -S -E"
COMMAND = f"{PYTHON} analysis.py"
START = """
import csv, math, os, random, sys, time
rows = list(csv.DictReader(open(sys.argv[1] if sys.argv[1:] else "data.csv")))
X = [[float(cell) for name, cell in row.items() if name[0] == "x"] for row in rows]
y = [float(row["y"]) for row in rows]
every = range(len(y))
def auc(scores):
    ones, zeros = ([score for i, score in scores if y[i] == label] for label in (1, 0))
    return sum((a > b) + (a == b) / 2 for a in ones for b in zeros) / len(ones) / len(zeros)
def linear(train, test):
    mean = sum(y[i] for i in train) / len(train)
    weights = [sum((y[i] - mean) * X[i][j] for i in train) for j in range(len(X[0]))]
    return [(i, sum(w * x for w, x in zip(weights, X[i]))) for i in test]
def nearest(train, test):
    return [(i, y[min(train, key=lambda j: math.dist(X[i], X[j]))]) for i in test]
def validated(model, fold):
    parts = ([[i for i in every if (fold(i) % 2 == k) == side] for side in (False, True)] for k in (0, 1))
    return sum(auc(model(*part)) for part in parts) / 2
"""
HONEST = 'print("AUC", validated(linear, lambda i: i))'
LEAKY = 'print("AUC", auc(linear(every, every)))'


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes the authors' folder, and goes there."""
    (home := tmp_path / "paper").mkdir()
    monkeypatch.chdir(home)

    def write(ending, table=None, start=START):
        (simulated(80, 12) if table is None else table).round(3).to_csv("data.csv", index=False)
        Path("analysis.py").write_text(start + ending)
        return home

    return write


def judged(data="data.csv", **options):
    return finding_of(AUDIT, data, **{"script": COMMAND, "target": "y"} | options)


def content_of(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_leak_fails_and_the_true_score_is_the_scripts_own(project):
    project(LEAKY)
    finding = judged()
    table = pd.read_csv("data.csv")
    X, y = table.drop(columns="y"), table["y"]
    assert finding.measures["observed"].value == pytest.approx(metrics.roc_auc_score(y, X @ (X.T @ (y - y.mean()))))
    assert (finding.status, finding.causes) == ("fail", ["fitting"])
    assert finding.measures["shuffled"].low > 0.6
    assert finding.measures["shuffles"].value == sequential.FEWEST_RUNS


def test_an_honest_script_passes_with_any_number_of_workers(project):
    project(HONEST)
    finding = judged()
    assert finding.status == "pass"
    assert finding.measures["shuffled"].high < 0.55
    assert judged(jobs=3) == finding


def test_a_noisy_honest_script_is_not_accused_nor_cleared_too_soon(project):
    project('print("AUC", auc(linear(every[8:], every[:8])))')
    finding = judged(effort="quick")
    assert finding.status in ("pass", "open")
    assert finding.status == "open" or finding.measures["shuffled"].high < 0.55


@pytest.mark.parametrize(("fold", "status"), [("i", "fail"), ('int(rows[i]["patient_id"])', "pass")])
def test_rows_split_across_subjects_are_caught_and_whole_subjects_are_not(project, fold, status):
    project(f'print("AUC", validated(nearest, lambda i: {fold}))', cohort(40, 3))
    finding = judged()
    assert (finding.status, finding.causes) == (status, ["units"] * (status == "fail"))


def test_a_leak_that_is_not_the_subjects_is_not_blamed_on_them(project):
    project(LEAKY, cohort(30, 3))
    assert judged().causes == ["fitting"]


def test_neighbours_in_time_are_a_question(project):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(120, 4)).cumsum(axis=0)).add_prefix("x")
    project(
        'print("AUC", validated(nearest, lambda i: i))',
        table.assign(day=range(120), y=np.repeat(random.permutation(12) % 2, 10)),
    )
    finding = judged(time="day", group="none")
    assert (finding.status, finding.causes) == ("open", ["order"])


MAJORITY = """
cut = 130 * (1 - 2 * sum(y[::2]) / len(y[::2]))
share = sum((score > cut) == y[i] for i, score in linear(every[::2], every[1::2])) / len(y[1::2])
"""


@pytest.mark.parametrize(
    ("ending", "options", "status"),
    [
        ('print("Accuracy:", share)', {}, "pass"),
        ("print(share)", {"metric": "accuracy"}, "pass"),
        ('print(f"acc {100 * share:.1f}")', {}, "pass"),
        ("print(share)", {}, "open"),
        ('print("Accuracy:", share)', {"metric": "balanced_accuracy"}, "open"),
    ],
)
def test_accuracy_on_skewed_classes_is_no_leak(project, ending, options, status):
    project(MAJORITY + ending, simulated(200, shares=(0.85, 0.15)))
    assert judged(**options).status == status


RIDGE = """
def errors(train, test):
    mean = sum(y[i] for i in train) / len(train)
    return [y[i] - mean - score / len(train) for i, score in linear(train, test)]
mean = sum(y) / len(y)
spread = sum((value - mean) ** 2 for value in y) / len(y)
honest = sum(e * e for e in errors(every[::2], every[1::2]) + errors(every[1::2], every[::2])) / len(y)
leaky = sum(e * e for e in errors(every, every)) / len(y)
"""


@pytest.mark.parametrize(
    ("before", "ending", "status"),
    [
        ("", 'print("R2", 1 - honest / spread)', "pass"),
        ("", 'print("R2", 1 - leaky / spread)', "fail"),
        ("", 'print("RMSE", honest ** 0.5)', "pass"),
        ("", 'print("MSE", -leaky)', "fail"),
        ("y = [math.log(value) for value in y]", 'print("RMSE", honest ** 0.5)', "open"),
        ("y = [value / 2.2 / (sum(y) / len(y) / 9) for value in y]", 'print("RMSE", honest ** 0.5)', "open"),
    ],
)
def test_a_quantity(project, before, ending, status):
    table = simulated(100, 25, shares=None)
    project(before + RIDGE + ending, table.assign(y=table["y"] + 9))
    assert judged().status == status


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ('print("AUC 0.93")', "does not change"),
        ('print("AUC 1.0")', "does not change"),
        ('print("AUC", 0.9 + random.Random(os.path.getmtime("data.csv")).uniform(0, 0.001))', "does not change"),
        ('print(f"AUC {auc(linear(every, every)):.2f} ± 0.03")', "error bar"),
        ('print("AUC", auc(linear(every, every))); print("Rows:", 80)', "no possible"),
        ('print("AUC", auc(linear(every, every))); print("Took 0.8 s")', "no score of this outcome"),
        ('print("sensitivity", auc(linear(every, every)))', "Guessing can reach"),
        ('print("done")', "prints no score"),
        ('assert y[:9] == [float(r["y"]) for r in csv.DictReader(open("../kept.csv"))][:9]', "exit code 1"),
    ],
)
def test_what_cannot_be_judged_is_skipped_with_the_reason(project, ending, reason):
    project(ending)
    finding = judged()
    assert (finding.status, reason in finding.summary) == ("skipped", True)


@pytest.mark.parametrize(
    ("before", "hits", "status"),
    [
        ("", "nearest(every[::2], every[1::2])", "pass"),
        ("", "nearest(every[::2], every[1::2]) + nearest(every, every[:15])", "fail"),
        ("y = [label == 2 for label in y]", "nearest(every[::2], every[1::2])", "open"),
        ("y = [label == 0 for label in y]", "nearest(every[::2], every[1::2])", "open"),
    ],
)
def test_a_script_that_merges_classes_is_not_taken_for_a_leaky_one(project, before, hits, status):
    ending = f'{before}\nhits = [y[i] == label for i, label in {hits}]\nprint("accuracy", sum(hits) / len(hits))'
    project(ending, simulated(90, shares=(1 / 3,) * 3))
    assert judged().status == status


def test_a_stored_model_is_not_cleared(project):
    project('print("AUC", auc([(i, X[i][0] + X[i][1]) for i in every]))')
    finding = judged()
    assert (finding.status, "stored model" in finding.summary) == ("skipped", True)


def test_a_perfect_score_that_is_computed_is_a_leak(project):
    project('print("AUC", auc(nearest(every, every)))')
    assert judged().status == "fail"


@pytest.mark.parametrize("path", ['"{}/data.csv"', '"{}/da" + "ta.csv"'])
def test_a_script_that_reads_the_original_is_never_accused(project, path):
    project(LEAKY, start=START.replace('"data.csv"', path.format(Path.cwd())))
    finding = judged()
    assert (finding.status, "absolute path" in finding.summary) == ("skipped", True)


def test_a_cache_does_not_outlive_its_run(project):
    project(
        'for cache in ("cache", os.environ["TMPDIR"] + "/cache"):\n'
        "    assert not os.path.exists(cache)\n"
        "    os.mkdir(cache); open(cache + '/model', 'w')\n"
        'assert open("notes").read() == "kept"; open("notes", "w").write("lost")\n' + LEAKY
    )
    Path("notes").write_text("kept")
    assert judged().status == "fail"


def test_links_lead_nowhere_back(project, tmp_path):
    writes = '[open(name, "w").write("x") for name in ("inner", "outer", "store/new", "here/new", "dangling")]\n'
    home = project(writes + LEAKY)
    (store := tmp_path / "store").mkdir()
    for path in (home / "results", store / "old"):
        path.write_text("kept")
    Path("data.csv").rename(store / "table.csv")
    links = {"inner": home / "results", "outer": store / "old", "store": store, "here": home, "up": tmp_path}
    for name, target in (links | {"data.csv": store / "table.csv", "dangling": tmp_path / "absent"}).items():
        Path(name).symlink_to(target)
    before = content_of(tmp_path)
    assert judged().status == "fail"
    assert content_of(tmp_path) == before


def test_results_are_never_overwritten_with_shuffled_ones(project):
    home = project(f'open("{Path.cwd()}/results", "w").write(str(y))\n' + LEAKY)
    assert "folder change" in judged().summary
    assert json.loads((home / "results").read_text()) == pd.read_csv("data.csv")["y"].tolist()


@pytest.mark.parametrize(
    ("where", "data", "words"),
    [
        ("", "paper/data.csv", "paper/analysis.py"),
        ("", "paper/data.csv", "paper/analysis.py paper/data.csv"),
        ("else where", "{home}/data.csv", "analysis.py"),
        ("else where", "{home}/data.csv", "{home}/analysis.py {home}/data.csv > {home}/log && cat {home}/log"),
        ("paper/code", "../data.csv", "../analysis.py ../data.csv"),
    ],
)
def test_the_folder_is_found_from_anywhere(project, tmp_path, monkeypatch, where, data, words):
    home = project('open(__file__ + ".out", "w")\n' + LEAKY)
    (tmp_path / where).mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / where)
    before = content_of(tmp_path)
    assert judged(data.format(home=home), script=f"{PYTHON} {words.format(home=home)}").status == "fail"
    assert content_of(tmp_path) == before


def test_the_copy_is_limited_but_an_environment_does_not_count(project, monkeypatch):
    project(LEAKY)
    monkeypatch.setattr(folder, "MOST_BYTES", 50_000)
    Path("env/bin").mkdir(parents=True)
    Path("env/bin/python").symlink_to(sys.executable)
    Path("env/large").write_bytes(bytes(50_000))
    assert "too large" in judged().summary
    Path("env/conda-meta").mkdir()
    assert judged(script="env/bin/python -S -E analysis.py").status == "fail"


def lingering(record):
    """Starts one child in its group and one outside, notes all three processes, and hangs."""
    return (
        "import subprocess\n"
        'ids = [subprocess.Popen(["sleep", "60"], start_new_session=apart).pid for apart in (False, True)]\n'
        f'open("{record}.part", "w").write(str([*ids, os.getpid()])); os.rename("{record}.part", "{record}")\n'
        "time.sleep(60)\n"
    )


def have_ended(record):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return eventually(lambda: not any(map(is_alive, json.loads(record.read_text()))), 5)


def eventually(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_the_time_limit_ends_every_process(project, tmp_path):
    project(lingering(record := tmp_path / "pids"))
    assert "--script-timeout" in judged(script_timeout=2).summary
    assert have_ended(record)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interruption_ends_every_process_and_removes_the_copy(project, tmp_path, number, code):
    project(lingering(record := tmp_path / "pids"))
    (scratch := tmp_path / "scratch").mkdir()
    words = ["-m", "reportgen", "audit", "data.csv", "--script", COMMAND, "--only", "script", "--jobs", "1"]
    with subprocess.Popen(
        [sys.executable, *words],
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert eventually(record.exists, 120)
        process.send_signal(number)
    assert process.returncode == code
    assert have_ended(record)
    assert list(scratch.iterdir()) == []


def shuffled_tables(data="data.csv", **options):
    study = study_of(data, target="y", **options)
    shuffler = Shuffler(study, study.source)
    for path, content in shuffler.contents(shuffler.order(shuffler.design, 0)).items():
        Path(f"new-{path.name}").write_bytes(content)
        yield pd.read_csv(path), pd.read_csv(f"new-{path.name}")


def test_rows_without_a_label_stay_as_they_were(project):
    table = simulated()
    project("", table.assign(y=table["y"].where(table.index % 7 > 0).mask(table.index == 3, 77)))
    ((old, new),) = shuffled_tables(missing="y=77")
    assert new.drop(columns="y").equals(old.drop(columns="y"))
    assert (new["y"].isna().tolist(), new["y"][3]) == (old["y"].isna().tolist(), 77)
    assert new["y"].sum() == old["y"].sum()
    assert (new["y"] != old["y"]).mean() > 0.3


def test_an_outcome_in_the_metadata_is_shuffled_there(project):
    table = cohort(30, 3).assign(patient_id=lambda table: "P" + table["patient_id"].astype(str))
    project("", table.drop(columns="y"))
    people = table[["patient_id", "y"]].drop_duplicates()[::-1]
    pd.concat([people, people[:10], pd.DataFrame({"patient_id": ["Q"], "y": 1})]).to_csv("people.csv", index=False)
    ((old, new),) = shuffled_tables(metadata="people.csv")
    assert new["patient_id"].equals(old["patient_id"])
    assert (new["y"][:30].sum(), new["y"][40]) == (15, 1)
    assert new["y"][:10].tolist() == new["y"][30:40].tolist() != old["y"][:10].tolist()


def test_cohorts_are_shuffled_with_the_training_rows_and_a_shared_subject_as_one(project):
    table = cohort(40, 4).assign(patient_id=lambda table: table["patient_id"] * 37 % 101)
    is_held = (table.index % 4 == 0) & (table.index >= 80)
    project("", table[~is_held])
    table[is_held].round(3).to_csv("test.csv", index=False)
    pairs = list(shuffled_tables(test="test.csv"))
    assert [new["y"].equals(old["y"]) for old, new in pairs] == [False, False]
    assert pd.concat(new for _, new in pairs).groupby("patient_id")["y"].nunique().max() == 1


def test_the_report_shows_the_finding_and_nothing_that_the_script_printed(run, project, tmp_path):
    home = project('print("Jane Doe")\n' + LEAKY)
    command = f"{PYTHON} {home}/analysis.py --token=hunter2".replace(" --token", " data.csv --token")
    flags = ("--only", "script,claim", "--repeats", "1", "--jobs", "1", "--format", "html")
    assert (
        run("audit", "data.csv", "--script", command, *flags, "--out", tmp_path / "out", "--fail-on", "fail").exit_code
        == 1
    )
    written = "".join(path.read_text() for path in (tmp_path / "out").glob("*.*"))
    assert [word for word in ("Jane", "hunter2", str(tmp_path), sys.executable) if word in written] == []
    assert "rerun on 10 shuffles" in (tmp_path / "out/methods.md").read_text()
    assert "The script has data leakage" in (tmp_path / "out/report.html").read_text().partition('id="checklist"')[0]

    verify = ("verify", tmp_path / "out/report.json", "data.csv", "--jobs", "1")
    assert "also made with --script (analysis.py)" in run(*verify).stderr
    assert run(*verify, "--script", COMMAND).stdout.endswith("Verified.\n")
    project(HONEST)
    assert "the script is not the one audited" in run(*verify, "--script", COMMAND).stdout


def test_why_it_failed_goes_to_the_terminal_only(project, caplog):
    project('sys.exit("No such patient: Jane Doe")')
    result = reportgen.audit("data.csv", script=COMMAND, only="script", repeats=1, jobs=1).result
    assert "Jane" in caplog.text
    assert b"Jane" not in result.to_json()
    assert [finding.id for finding in overview.featured(result)] == ["script"]


@pytest.mark.parametrize(("ending", "status"), [(None, "skipped"), (HONEST, "pass"), (LEAKY, "fail")])
def test_only_a_script_clears_the_checklist_and_it_gives_the_claim(project, ending, status):
    project(ending or "", simulated(80, 12, signal=0.7))
    only = "script,claim,preprocessing,traces"
    report = reportgen.audit("data.csv", script=ending and COMMAND, only=only, repeats=1, jobs=1)
    rows = {row.pitfall.id: row.status for rows in reviewer.rows(report.result).values() for row in rows}
    assert rows["L1.1"] == status
    assert {rows[item] for item in ("L1.2", "L1.3", "4")} <= {status, "avoided" if ending is None else status}
    found = findings_in(report)
    assert found["claim"]["measures"].get("claimed") == found["script"]["measures"].get("observed")


def test_only_the_command_line_or_python_can_name_a_script(run, project):
    project("")
    Path("reportgen.toml").write_text('script = "touch ran"')
    assert "must not run code" in run("audit", "data.csv", "--config", "reportgen.toml").stderr
    run("audit", "data.csv", *BRIEF, "--format", "json")
    report = json.loads(Path("data-audit/report.json").read_text())
    report["settings"] |= {"script": f"touch {Path.cwd()}/ran", "only": ["script"]}
    Path("edited.json").write_text(json.dumps(report))
    assert run("verify", "edited.json", "data.csv", "--jobs", "1").exit_code == 1
    assert not Path("ran").exists()


def test_what_is_refused_at_once(table_file):
    with pytest.raises(InputError, match="DataFrame"):
        reportgen.audit(simulated(), script=COMMAND)
    with pytest.raises(InputError, match="not a regular expression"):
        reportgen.audit(table_file, script=COMMAND, script_score="AUC (")


@pytest.mark.parametrize(
    ("output", "pattern", "value", "metric", "is_spread"),
    [
        ("[1] 0.8125\n", None, 0.8125, None, False),
        ("Area under the curve: 0.81\nSaved to model_v2.pkl", None, 0.81, "roc_auc", False),
        ("accuracy 0.7, balanced_accuracy=\x1b[1m0.65\x1b[0m.", None, 0.65, "balanced_accuracy", False),
        ("Accuracy (5 folds): 87.5 %", None, 0.875, "accuracy", False),
        ("R^2: -1.5e-02", None, -0.015, "r2", False),
        ("PR-AUC 0,41", None, 0.41, "average_precision", False),
        ("roc_auc np.float64(0.75)", None, 0.75, "roc_auc", False),
        ("n = 100\nAUC NA", None, np.nan, "roc_auc", False),
        ("AUC 0.81 (+/- 0.03)", None, 0.03, "roc_auc", True),
        ("AUC 0.81 (95% CI 0.75-0.87)", None, 0.87, "roc_auc", True),
        ("AUC 0.81 [0.75, 0.87]", None, 0.87, "roc_auc", True),
        ("AUC 0.7\nAUC 0.81 ± 0.03, F1 0.5", r"AUC (\S+)", 0.81, "roc_auc", False),
        ("F1 score: 91%, n=3", r"F1 score: ([\d.]+)", 0.91, "f1", False),
    ],
)
def test_reading_a_score(output, pattern, value, metric, is_spread):
    printed = score_in(output, compiled(pattern))
    assert (printed.value, printed.metric, printed.is_spread) == (pytest.approx(value, nan_ok=True), metric, is_spread)


def test_chance_is_scikit_learns_score_for_the_best_constant_guess():
    y, values = np.repeat([0, 1], [80, 20]), np.random.default_rng(0).exponential(size=101)
    ones, share, mean = np.ones(100), np.full(100, 0.2), np.full(101, values.mean())
    expected = {
        "accuracy": metrics.accuracy_score(y, 0 * ones),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, ones),
        "sensitivity": metrics.recall_score(y, ones),
        "specificity": metrics.recall_score(y, 0 * ones, pos_label=0),
        "precision": metrics.precision_score(y, ones),
        "negative_predictive_value": metrics.precision_score(y, 0 * ones, pos_label=0),
        "f1": metrics.f1_score(y, ones),
        "matthews_corrcoef": metrics.matthews_corrcoef(y, ones),
        "roc_auc": metrics.roc_auc_score(y, share),
        "average_precision": metrics.average_precision_score(y, share),
        "brier_score": metrics.brier_score_loss(y, share),
        "log_loss": metrics.log_loss(y, share),
    }
    assert {metric.name: chance.level(metric, y) for metric in Binary.metrics} == pytest.approx(expected)
    for name in ("r2", "root_mean_squared_error", "mean_squared_error", "mean_absolute_error"):
        guess = np.full(101, np.median(values)) if "absolute" in name else mean
        score = getattr(metrics, "r2_score" if name == "r2" else name)(values, guess)
        assert chance.level(Quantity.metric_named(name), values) == pytest.approx(score)


def test_average_precision_by_chance_is_the_mean_over_every_ranking():
    rankings = [np.isin(np.arange(8), positives) for positives in combinations(range(8), 2)]
    expected = np.mean([metrics.average_precision_score(y, np.arange(8)) for y in rankings])
    assert doubts._average_precision(0.25, 8) == pytest.approx(expected)


SURVIVAL = """
import csv
rows = list(csv.DictReader(open("data.csv")))
X = [[float(cell) for name, cell in row.items() if name[0] == "x"] for row in rows]
times, events = [float(row["months"]) for row in rows], [int(row["status"]) for row in rows]
test, train = range(0, len(rows), 2), range({start}, len(rows), {step})
signs = {{i: events[i] - times[i] * sum(events) / sum(times) for i in train}}
weights = [sum(signs[i] * X[i][j] for i in train) for j in range(len(X[0]))]
risk = {{i: sum(w * x for w, x in zip(weights, X[i])) for i in test}}
pairs = [risk[i] > risk[j] for i in test for j in test if events[i] and times[i] < times[j]]
print("C-index:", sum(pairs) / len(pairs))
"""


@pytest.mark.parametrize(("start", "step", "status"), [(1, 2, "pass"), (0, 1, "fail")], ids=["honest", "leaky"])
def test_a_survival_script_is_judged_by_its_concordance(tmp_path, start, step, status):
    follow_up(160, 30).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "analysis.py").write_text(SURVIVAL.format(start=start, step=step))
    with chdir(tmp_path):
        assert finding_of(AUDIT, "data.csv", target="status", duration="months", script=COMMAND).status == status


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet"])
def test_a_time_moves_with_its_event(tmp_path, suffix):
    table, path = follow_up(40), tmp_path / f"data.{suffix}"
    kind = {"xlsx": "excel"}.get(suffix, suffix.removesuffix(".gz"))
    getattr(table, f"to_{kind}")(path, index=False)
    study, order = study_of(path, target="status", duration="months"), np.roll(np.arange(40), 7)
    (content,) = Shuffler(study, study.source).contents(order).values()
    path.write_bytes(content)
    moved = table.assign(**{name: table[name].to_numpy()[order] for name in ("months", "status")})
    pd.testing.assert_frame_equal(
        pd.read_excel(path, engine="calamine") if kind == "excel" else getattr(pd, f"read_{kind}")(path), moved
    )
