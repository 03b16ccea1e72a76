"""Reports of simulated tables, as format 1 stored them. Every release must open them: never regenerate."""

import json

import pytest
from markupsafe import escape
from support import ROOT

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
