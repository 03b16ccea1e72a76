"""Files as clinics and omics tools write them, each with its known reading."""

import numpy as np
import pandas as pd
import pytest
from inputs import dataset_of
from support import shared

from reportgen.errors import InputError


def case(name, **options):
    files = {"metadata": shared(f"cases/{options['metadata']}")} if "metadata" in options else {}
    return dataset_of(shared(f"cases/{name}"), **options | files)


def with_samples(name):
    return {"transpose": True, "metadata": f"{name}_samples.csv"}


SHAPES = {
    "hash_headers.txt": ({"target": "RELAPSE_STATUS"}, (70, 4)),
    "no_feature_names.csv": (with_samples("no_feature_names"), (32, 20)),
    "r_names.csv": (with_samples("r_names"), (40, 12)),
    "featurecounts.txt": (with_samples("featurecounts"), (30, 11)),
    "series_matrix.txt": ({}, (30, 10)),
    "two_sheets.xlsx": ({"transpose": True, "metadata": "two_sheets.xlsx", "target": "Treatment"}, (32, 20)),
    "mothur.shared": ({"metadata": "mothur_samples.csv", "target": "disease_stat"}, (32, 8)),
    "missing_words.csv": ({}, (48, 6)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_rows_and_features(name):
    dataset = case(name, **SHAPES[name][0])
    assert (dataset.features.shape, len(dataset.target.classes)) == (SHAPES[name][1], 2)


def test_header_lines_are_no_patients():
    assert case("hash_headers.txt", target="RELAPSE_STATUS").target.counts == {"Free": 45, "Relapsed": 25}


@pytest.mark.parametrize(
    ("name", "column", "rows", "patients"),
    [("cases/merged_cells.xlsx", "patient_id", 240, 60), ("studies/wuhan.xlsx", "PATIENT_ID", 6_120, 375)],
)
def test_merged_cells_keep_their_patients(name, column, rows, patients):
    identifiers = dataset_of(shared(name)).table[column]
    assert (len(identifiers), identifiers.count(), identifiers.nunique()) == (rows, rows, patients)


def test_long_identifiers():
    identifiers = case("id17.parquet").table["patient_id"]
    assert (identifiers.nunique(), identifiers.isna().sum()) == (60, 1)


def test_typed_and_styled_cells():
    assert case("comma_text.xlsx").features["gravity"][0] == 1.005
    assert len(case("styled_far.xlsx").features) == 60


def test_rows_above_the_features_are_columns():
    table = case("subject_code.pcl", transpose=True, target="GENDER").table
    assert (table.filter(like="taxon").shape, table["RANDSID"].nunique()) == ((60, 20), 20)


@pytest.mark.parametrize("suffix", ["sav", "dta", "rds"])
def test_packages_give_what_the_csv_holds(suffix):
    dataset, plain = case(f"package.{suffix}"), pd.read_csv(shared("cases/package.csv"))
    pd.testing.assert_frame_equal(dataset.features, plain.drop(columns="outcome"))
    assert dataset.target.values.tolist() == plain["outcome"].tolist()


@pytest.mark.parametrize("name", ["integer.arff", "range.arff", "tabs.arff"])
def test_arff_numbers(name):
    rows = shared(f"cases/{name}").read_text().partition("@data")[2].replace(",", " ").split()
    np.testing.assert_array_equal(case(name).features, np.array(rows, dtype=float).reshape(-1, 3)[:, :2])


def test_arff_dates():
    assert case("dates.arff", time="seen").time.tolist()[:2] == [pd.Timestamp("2019-01-01"), pd.Timestamp("2019-01-10")]


def test_contaminants_and_decoys_are_left_out():
    dataset = case("protein_groups.txt", **with_samples("protein_groups"))
    assert (len(dataset.features), dataset.features.columns.tolist()) == (30, [f"Z0000{number}" for number in range(9)])
    assert any("Potential contaminant" in note for note in dataset.notes)


def test_three_untidy_columns_in_one_message():
    with pytest.raises(InputError, match=r"3 columns.*'Age at scan'.*'Pattern'.*'Size'"):
        case("untidy.xlsx", target="Recurrence")
