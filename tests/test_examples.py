"""The commands of examples/README.md, with real R and a real notebook runner."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support import EXAMPLES

LINES = re.findall(r"(?m)^(?:reportgen|Rscript) .*", (EXAMPLES / "README.md").read_text(encoding="utf-8"))
BRIEF = ("--jobs", "1", "--format", "json", "--out", "report")
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


@pytest.fixture
def example(run, tmp_path, monkeypatch):
    """Runs the line that holds a word, in a copy of the folder."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def line_with(word, *more):
        (words,) = (shlex.split(line) for line in LINES if word in line)
        if words[0] == "Rscript":
            subprocess.run(words, check=True)
        else:
            done = run(*words[1:], *more)
            assert done.exit_code == 0, done.output

    return line_with


@pytest.mark.parametrize(
    ("name", "status", "causes"),
    [
        pytest.param("leaky_analysis.R", "fail", ["fitting"], marks=needs_r),
        pytest.param("honest_analysis.R", "pass", [], marks=needs_r),
        ("leaky_notebook.ipynb", "fail", ["fitting"]),
    ],
)
def test_a_script(example, name, status, causes):
    example(name, "--only", "script", *BRIEF)
    (finding,) = (f for f in json.loads(Path("report/report.json").read_text())["audits"] if f["id"] == "script")
    assert (finding["status"], finding["causes"]) == (status, causes)


@needs_r
def test_an_r_model_on_our_folds_scores_as_scikit_learns_does(example):
    example("reportgen folds")
    example("model_on_folds.R")
    example("--predictions", "--only", "split", *BRIEF)
    report = json.loads(Path("report/report.json").read_text())
    visits, scores = pd.read_csv("simulated_cohort.csv"), []
    X, y = visits.filter(like="marker"), visits["diagnosis"] == "disease"
    for _, fold in pd.read_csv("folds.csv").groupby(["repeat", "fold"]):
        is_test = visits.index.isin(fold["row"] - 1)
        filled = (X - X[~is_test].mean()).fillna(0)
        model = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(filled[~is_test], y[~is_test])
        scores.append(roc_auc_score(y[is_test], model.decision_function(filled[is_test])))
    assert report["model"]["kind"] == "predictions"
    assert report["metrics"]["roc_auc"]["value"] == pytest.approx(np.mean(scores), abs=0.005)
    assert next(f for f in report["audits"] if f["id"] == "split")["measures"]["crossing"]["value"] == 0
