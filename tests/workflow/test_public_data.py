"""The bare command on tables whose figures are known from plain scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from support import CORE, findings_in, public

import reportgen


def test_parkinsons_subjects_are_found_inside_the_name():
    report = reportgen.audit(public("parkinsons.data"), only=CORE)
    result, groups = report.to_dict(), findings_in(report)["groups"]
    assert (result["data"]["target"], result["data"]["groups"]) == ("status", 32)
    assert result["estimate"]["design"] == "grouped"
    assert result["estimate"]["value"] == pytest.approx(0.63, abs=0.04)
    assert groups["measures"]["stratified"]["value"] == pytest.approx(0.76, abs=0.02)
    assert groups["status"] == "avoided"


@pytest.mark.parametrize(
    ("name", "score", "features", "excluded"),
    [("pima_diabetes.csv", 0.75, 8, []), ("wdbc_kaggle.csv", 0.97, 30, ["id"])],
)
def test_sound_tables_do_not_fail(name, score, features, excluded):
    result = reportgen.audit(public(name)).to_dict()
    assert result["estimate"]["value"] == pytest.approx(score, abs=0.015)
    assert result["data"]["features"] == features
    assert list(result["data"]["excluded"]) == excluded
    assert not {"fail", "error"} & {finding["status"] for finding in result["audits"]}


def test_noise_shows_no_skill_and_selection_before_the_split_invents_it():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(60, 5000))).add_prefix("g").assign(label=np.arange(60) % 2)
    findings = findings_in(reportgen.audit(noise, only=["baseline", "preprocessing"]))
    assert findings["baseline"]["status"] in ("warn", "fail")
    assert findings["baseline"]["summary"].startswith("The model does not clearly beat guessing")
    preprocessing = findings["preprocessing"]
    assert preprocessing["status"] == "avoided"
    assert preprocessing["measures"]["selection_before"]["value"] == pytest.approx(0.9, abs=0.07)
    assert preprocessing["measures"]["selection_inside"]["value"] == pytest.approx(0.5, abs=0.12)
    assert "Scaling before the split is harmless" in preprocessing["summary"]
