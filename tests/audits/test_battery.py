"""What holds of every audit."""

from dataclasses import replace

import numpy as np
import pytest
from support import cohort, simulated, study_of

import reportgen
from reportgen.audits.battery import AUDITS, BATTERY
from reportgen.dataset.targets.quantity import Quantity


class Counts(Quantity):
    task, noun = "counts", "a count"


@pytest.mark.parametrize("audit", AUDITS, ids=BATTERY)
def test_an_unknown_kind_of_outcome_is_skipped_and_not_taken_for_regression(audit):
    study = study_of(simulated(40, shares=None))
    study = replace(study, dataset=replace(study.dataset, target=Counts("y", study.target.values)))
    finding = audit.run(study)
    assert (finding.status, "a count" in finding.summary, study.engine.fits) == ("skipped", True, 0)


@pytest.fixture(scope="module")
def whole_run():
    table = cohort(30, 3, shares=(0.8, 0.2)).assign(part=np.resize(["train"] * 3 + ["test"], 90), site=[1, 2] * 45)
    options = {
        "split": "part",
        "subgroup": "site",
        "claimed": "roc_auc=0.99",
        "effort": "quick",
        "repeats": 1,
        "jobs": 1,
    }
    return table, options, reportgen.audit(table, **options).result


@pytest.mark.parametrize("name", BATTERY)
def test_a_finding_is_the_same_alone_as_among_the_others(whole_run, name):
    table, options, whole = whole_run
    (alone,), (among,) = (
        [finding for finding in result.audits if finding.id == name]
        for result in (reportgen.audit(table, only=name, **options).result, whole)
    )
    assert alone == among
    assert alone.status != "error"
    assert set(alone.causes) <= set(BATTERY[name].causes)
