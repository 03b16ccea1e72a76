"""Fits and figures silence warnings, which would hide a deprecated call of ours until a library removed it."""

import warnings

import numpy as np
import pytest
from support import cohort

import reportgen
from reportgen.predictors.builtin.families import FAMILIES

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning", "error::FutureWarning")


@pytest.fixture(autouse=True)
def never_silenced(monkeypatch):
    simplefilter = warnings.simplefilter

    def but_for_deprecations(action, category=Warning, *others, **named):
        simplefilter(action, category, *others, **named)
        if category is Warning:
            for kind in (DeprecationWarning, FutureWarning):
                simplefilter("error", kind)

    monkeypatch.setattr(warnings, "simplefilter", but_for_deprecations)


def varied(shares):
    table = cohort(40, 3, features=6, shares=shares)
    rows = np.arange(len(table))
    return table.assign(
        x0=table.x0.mask(rows % 9 == 0),
        x1=np.exp(table.x1 / 2),
        sex=np.where(table.patient_id % 2, "f", "m"),
        stage=np.array(["early", "middle", "late"])[rows % 3],
        batch=table.patient_id % 3,
        part=np.where(table.patient_id % 5, "train", "test"),
    )


@pytest.mark.parametrize("shares", [(0.8, 0.2), None])
def test_the_whole_report_makes_no_deprecated_call(shares, tmp_path):
    report = reportgen.audit(varied(shares), split="part", subgroup="sex", effort="quick", repeats=1, jobs=1)
    assert [finding.id for finding in report.result.audits if finding.status == "error"] == []
    assert tmp_path / "report.pdf" in report.save(tmp_path)


@pytest.mark.parametrize("shares", [(0.5, 0.5), None])
@pytest.mark.parametrize("model", sorted(FAMILIES.keys() - {"logistic", "ridge", "cox"}))
def test_nor_does_a_built_in_model(model, shares):
    report = reportgen.audit(varied(shares), model=model, only="sample_size", folds=2, repeats=1, jobs=1)
    assert report.result.finding("sample_size")


def test_a_deprecation_inside_a_fit_would_be_seen():
    class Outdated(FAMILIES["knn"].estimators["classification"]):
        def fit(self, X, y):
            warnings.warn("going", FutureWarning, stacklevel=1)
            return super().fit(X, y)

    with pytest.raises(reportgen.InputError, match="FutureWarning: going"):
        reportgen.audit(cohort(), model=Outdated(), only="balance", jobs=1)
