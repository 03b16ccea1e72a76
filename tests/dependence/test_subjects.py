import numpy as np
import pandas as pd
import pytest
from support import cohort, simulated, study_of

from reportgen.dependence import identifier_stems as stems
from reportgen.errors import InputError


def found_in(table, **options):
    return study_of(table, target="y", **options).design.dependence.subjects


def named(pattern, patients=30, visits=5, **kwargs):
    table = cohort(patients, visits, **kwargs)
    pairs = zip(table.pop("patient_id"), np.arange(len(table)) % visits, strict=True)
    return table.assign(name=[pattern.format(subject=subject, visit=visit) for subject, visit in pairs])


def assert_finds_the_patients(table, patients=30, visits=5):
    assert np.array_equal(found_in(table).codes, np.repeat(np.arange(patients), visits))


@pytest.mark.parametrize("column", ["patient_id", "PatientID", "Subject", "participant no", "donor", "id"])
def test_a_repeated_identifier_is_the_group(column):
    assert_finds_the_patients(cohort().rename(columns={"patient_id": column}))


def test_an_ordinary_repeated_value_is_not():
    assert found_in(cohort().rename(columns={"patient_id": "age"})) is None


def test_rows_without_an_identifier_are_not_one_subject():
    table = cohort().astype({"patient_id": float})
    table.loc[:9, "patient_id"] = np.nan
    assert found_in(table).count == 28 + 10


@pytest.mark.parametrize(
    "pattern",
    [
        "phon_R01_S{subject:02}_{visit}",
        "P{subject}V{visit}",
        "visit{visit}-P{subject}",
        "scans/{subject}/t{visit}.png",
        "{subject:x}b{subject}c.rep{visit}",
    ],
)
def test_a_stem_names_the_subject(pattern):
    assert_finds_the_patients(named(pattern))


def test_a_subject_is_preferred_to_a_visit_that_also_has_an_effect():
    table = named("S{subject}_T{visit}", patients=10, visits=20)
    table["x5"] += np.arange(200) % 20
    assert_finds_the_patients(table, 10, 20)


def test_replicates_of_visits_go_with_their_subject():
    table = cohort(20, 6)
    ids = [f"S{subject}_V{row % 6 // 2}_R{row % 2}" for row, subject in enumerate(table.pop("patient_id"))]
    assert_finds_the_patients(table.assign(name=ids), 20, 6)


def test_a_plate_is_no_subject():
    assert found_in(named("plate{subject}_A{visit}")) is None


@pytest.mark.parametrize("mark", "-.")
def test_a_tcga_barcode_names_its_patient_and_not_its_site(mark):
    table = cohort(10, 12).drop(columns="patient_id")
    barcodes = [f"TCGA-A{row // 12}-A{row // 2:02}B-{row % 2}1A-11R-A{row % 9}44-07" for row in range(120)]
    assert_finds_the_patients(table.assign(barcode=[code.replace("-", mark) for code in barcodes]), 60, 2)
    assert found_in(table[::2].assign(barcode=barcodes[::2])) is None


def test_cases_and_controls_share_a_stem_but_are_not_one_subject():
    table = simulated(100, signal=3)
    numbers = table.groupby("y").cumcount()
    ids = [f"{('control', 'case')[label]}_{number:02}" for label, number in zip(table["y"], numbers, strict=True)]
    assert found_in(table.assign(name=ids)) is None


@pytest.mark.parametrize("pattern", ["GSM{row:06}", "S_{row}", "S{third}_{row}", "2024-{third}-{row}"])
@pytest.mark.parametrize("seed", range(3))
def test_serial_identifiers_and_meaningless_stems_give_no_groups(pattern, seed):
    ids = [pattern.format(row=row, third=row // 3) for row in range(120)]
    assert found_in(simulated(seed=seed).sort_values("y").assign(sample=ids)) is None


def test_stems_chosen_on_a_sample_are_applied_to_every_row(monkeypatch):
    monkeypatch.setattr(stems, "IDENTIFIERS_TRIED", 150)
    assert_finds_the_patients(named("S{subject}_{visit}", patients=100), 100)


def test_the_patient_is_preferred_to_other_identifiers():
    table = cohort().assign(sample_id=np.arange(150) // 2, doctor_id=np.arange(150) % 11)
    assert found_in(table).column == "patient_id"


def test_identifiers_that_cross_are_left_to_the_user():
    table = cohort().rename(columns={"patient_id": "shop_id"}).assign(item_id=np.arange(150) % 11)
    with pytest.raises(InputError, match="'shop_id' and 'item_id'"):
        found_in(table)
    assert found_in(table, group="item_id").count == 11


def test_subjects_may_be_categories_or_mixed_with_numbers():
    table = named("S{subject}_{visit}")
    assert_finds_the_patients(table.astype({"name": "category"}))
    table["name"] = pd.Series([7, *table["name"][1:]], dtype=object)
    assert found_in(table).count == 31
