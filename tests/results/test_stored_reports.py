"""Reports of simulated tables, as format 1 stored them. Every release must open them: never regenerate."""

import json

import pytest
from markupsafe import escape
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import ROOT, shared, simulated

import reportgen
from reportgen.results.stored import read_result

STORED = sorted(ROOT.glob("tests/files/format-1-*.json"))


def leaves(content, place=()):
    if isinstance(content, dict | list):
        parts = content.items() if isinstance(content, dict) else enumerate(content)
        return {leaf for key, part in parts for leaf in leaves(part, (*place, key))}
    return {(place, content)}


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_report_renders_and_loses_nothing(run, tmp_path, path):
    assert run("render", path, "--out", "again", "--format", "html").exit_code == 0
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert leaves(stored) <= leaves(json.loads((tmp_path / "again" / "report.json").read_text(encoding="utf-8")))
    page = (tmp_path / "again" / "report.html").read_text(encoding="utf-8")
    for text in ("Simulated, and public.", stored["audits"][0]["summary"]):
        assert escape(text) in page


def test_the_released_sample_loses_nothing(run, tmp_path):
    path = shared("released/report.json")
    assert (
        run("render", path, "--config", path.with_name("reportgen.toml"), "--out", "new", "--format", "json").exit_code
        == 0
    )
    stored, again = (json.loads(file.read_text(encoding="utf-8")) for file in (path, tmp_path / "new" / "report.json"))
    assert leaves(stored | {"authors": {}, "layout": {}}) <= leaves(again)


@pytest.mark.parametrize(
    "model",
    [
        "knn",
        make_pipeline(StandardScaler(), SelectKBest(k=3), GridSearchCV(SVC(), {"C": [1, 2]})),
        VotingClassifier([("a", GaussianNB()), ("b", LogisticRegression())]),
    ],
)
def test_a_report_without_the_typed_facts_gets_them_from_its_text(tmp_path, model):
    result = reportgen.audit(simulated(60, 300, 0), model=model, only="balance", repeats=1).result
    content = json.loads(result.to_json())
    del content["metric_labels"]
    # Those releases had no calibration line, and printed every metric that they stored.
    labels = {name: label for name, label in result.metric_labels.items() if not name.startswith("calibration")}
    content["metrics"] = {name: content["metrics"][name] for name in labels}
    for key in ("kind", "step_names", "is_tuned", "is_stacked", "is_black_box"):
        del content["model"][key]
    (tmp_path / "old.json").write_text(json.dumps(content))
    opened = read_result(tmp_path / "old.json")
    assert (opened.model, opened.metric_labels) == (result.model, labels)
