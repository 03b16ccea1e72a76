"""The bare command on real tables: it may stop, but never goes on with a wrong target, subject or counter."""

import pandas as pd
import pytest
from inputs import dataset_of
from support import shared, study_of

from reportgen.errors import InputError
from reportgen.io.source import load
from reportgen.settings import Settings

INFERRED, UNCLEAR = True, False
# The target, whether it must be inferred, the number of subjects, and the columns that only number the rows.
TABLES = {
    "studies/ad_data.csv.gz": ("Class", INFERRED, None, ["rownames"]),
    "studies/babies.csv": ("bwt", UNCLEAR, None, ["rownames", "case"]),
    "studies/bace.csv.gz": ("Class", INFERRED, None, ["CID", "canvasUID"]),
    "studies/cirrhosis.csv.gz": ("disease", UNCLEAR, None, []),
    "studies/coimbra.csv": ("Classification", INFERRED, None, []),
    "studies/gbsg.csv": ("status", INFERRED, None, ["rownames", "pid"]),
    "studies/gbsg_5y.csv": ("event", INFERRED, None, ["pid"]),
    "studies/gusto_development.csv": ("day30", UNCLEAR, None, []),
    "studies/gusto_external.csv": ("day30", UNCLEAR, None, []),
    "studies/icu.csv": ("Survive", UNCLEAR, None, ["rownames", "ID"]),
    "studies/ischemic_stroke.csv": ("stroke", UNCLEAR, None, ["rownames"]),
    "studies/lung_kaggle.csv": ("Level", UNCLEAR, None, ["index"]),
    "studies/obesity.csv": ("NObeyesdad", UNCLEAR, None, []),
    "studies/rotterdam_5y.csv": ("event", INFERRED, None, ["pid"]),
    "studies/saheart.csv": ("chd", UNCLEAR, None, []),
    "studies/sakar2013.txt": ("29", INFERRED, 40, []),
    "studies/support2.csv.gz": ("hospdead", UNCLEAR, None, ["Unnamed: 0"]),
    "studies/t2d_cohorts.csv.gz": ("disease", UNCLEAR, None, []),
    "studies/thyroid.csv": ("Recurred", UNCLEAR, None, []),
    "studies/wuhan.xlsx": ("outcome", INFERRED, 375, []),
    "studies/wuhan_test.xlsx": ("outcome", INFERRED, 110, []),
    "data/adult.data": ("15", INFERRED, None, []),
    "data/alon_colon.csv": ("class", INFERRED, None, []),
    "data/amp_vs_uniprot.csv": ("2", INFERRED, None, []),
    "data/bladderbatch.csv.gz": ("cancer", UNCLEAR, None, ["sample"]),
    "data/davis_dti_pairs.csv": ("Label", INFERRED, None, ["Unnamed: 0"]),
    "data/eeg_eye_state.csv": ("class", INFERRED, None, []),
    "data/heart_cleveland.data": ("14", INFERRED, None, []),
    "data/heart_failure.csv": ("DEATH_EVENT", INFERRED, None, []),
    "data/heart_four_hospitals.csv": ("HeartDisease", UNCLEAR, None, ["id"]),
    "data/heart_kaggle_1025.csv": ("target", INFERRED, None, []),
    "data/hmp2_metadata.tsv": ("diagnosis", INFERRED, 130, []),
    "data/parkinsons.data": ("status", INFERRED, 32, []),
    "data/pima_diabetes.csv": ("Outcome", INFERRED, None, []),
    "data/promoters.data": ("1", INFERRED, None, []),
    "data/wdbc_kaggle.csv": ("diagnosis", INFERRED, None, ["id"]),
    "data/wisconsin_original.data": ("11", INFERRED, 645, []),
}
NOT_ALIKE = ["data/wisconsin_original.data"]  # Only its place and size tell its identifier, which few rows share.


def subjects_in(study):
    found = study.design.dependence.subjects
    return found and found.count


@pytest.mark.parametrize("name", TABLES)
def test_the_target_subjects_and_counters_are_right_under_any_names(name):
    target, is_inferred, subjects, counters = TABLES[name]
    table = load(shared(name), Settings()).table
    if is_inferred:
        study = study_of(shared(name))
    else:
        with pytest.raises(InputError, match="--target"):
            dataset_of(shared(name))
        study = study_of(table, target=target)
    assert (study.dataset.target.name, subjects_in(study)) == (target, subjects)
    assert set(counters) <= set(study.dataset.excluded)
    assert {name for name, why in study.dataset.excluded.items() if why == "row counter"} <= set(counters)

    if name not in NOT_ALIKE:
        nonsense = [f"zq{place}q" for place in range(table.shape[1])]
        renamed = study_of(table.set_axis(nonsense, axis=1), target=nonsense[table.columns.get_loc(target)])
        assert subjects_in(renamed) == subjects


def test_subjects_are_found_in_metadata_whose_names_say_nothing():
    metadata = pd.read_csv(shared("data/hmp2_metadata.tsv"), sep="\t").rename(columns={"subject": "q", "site": "r"})
    assert subjects_in(study_of(shared("data/hmp2_taxonomy.tsv"), metadata=metadata)) == 130


@pytest.mark.parametrize(
    ("name", "options", "units", "features", "positive"),
    [
        ("cases/subject_code.pcl", {"transpose": True, "target": "GENDER"}, 20, 20, None),
        ("cases/merged_cells.xlsx", {}, 60, 9, "yes"),
        ("cases/second_name.csv", {}, 50, 8, "1"),
        ("cases/subtype_in_name.csv", {}, 38, 25, None),
        ("cases/hospital_in_id.csv", {}, 60, 8, "yes"),
        ("cases/counter_with_gaps.csv", {}, 100, 3, "1"),
        ("cases/rare_controls.csv", {}, 64, 6, "case"),
        ("cases/radiomics.csv", {}, 40, 4, "1"),
        ("studies/cirrhosis.csv.gz", {"target": "disease"}, 232, 530, "cirrhosis"),
    ],
)
def test_awkward_files_are_read_rightly(name, options, units, features, positive):
    study = study_of(shared(name), **options)
    assert (study.design.unit_count, study.dataset.features.shape[1]) == (units, features)
    assert positive in (None, study.dataset.target.positive)


def test_a_constant_column_named_label_is_no_target():
    dataset = dataset_of(shared("cases/mothur.shared"), metadata=shared("cases/mothur_samples.csv"))
    assert (dataset.target.name, dataset.features.shape) == ("disease_stat", (32, 8))


def test_plink_codes():
    dataset = dataset_of(shared("cases/plink.raw"))
    assert (dataset.target.counts, dataset.target.positive) == ({"1": 27, "2": 29}, "2")
    assert dataset.excluded["IID"] == "identifier"


def test_quality_controls_are_named_and_the_notes_option_removes_them():
    assert any("--missing 'Class=QC'" in note for note in dataset_of(shared("cases/pooled_qc.csv")).notes)
    assert dataset_of(shared("cases/pooled_qc.csv"), missing="Class=QC").target.counts == {"control": 24, "case": 24}


@pytest.mark.parametrize(
    ("name", "message"), [("cases/two_subjects.csv", "from 2 subjects"), ("studies/bbbp.csv", r"descriptors.*scaffold")]
)
def test_tables_that_cannot_be_audited_say_why(name, message):
    with pytest.raises(InputError, match=message):
        study_of(shared(name))
