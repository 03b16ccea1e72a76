"""The audits that accuse, on published tables whose faults, or lack of them, are known."""

import pytest
from support import public, study_of

from reportgen.audits import calibration, confounding, sample_size, target_leakage, traces


def findings(name, *modules, **options):
    study = study_of(public(name), repeats=1, **options)
    with study.engine:
        return [module.AUDIT.run(study) for module in modules]


def test_bladder_cancer_holds_a_copy_of_its_label_and_is_confounded_with_batch():
    leak, batch, trace = findings("bladderbatch.csv.gz", target_leakage, confounding, traces, target="cancer")
    assert (leak.status, leak.columns) == ("fail", ["outcome"])
    assert (batch.status, batch.columns) == ("warn", ["batch"])
    assert batch.measures["association"].value == pytest.approx(0.74, abs=0.005)
    assert trace.status == "pass"


def test_golubs_strong_genes_are_no_leak_and_leave_no_trace():
    options = {"transpose": True, "metadata": str(public("golub_labels.csv"))}
    found = findings("golub_train.csv", target_leakage, traces, sample_size, **options)
    assert [finding.status for finding in found] == ["pass", "pass", "open"]


@pytest.mark.parametrize("name", ["wdbc_kaggle.csv", "wisconsin_original.data", "adult.data"])
def test_sound_tables_pass(name):
    assert {finding.status for finding in findings(name, target_leakage, traces, sample_size, calibration)} == {"pass"}
