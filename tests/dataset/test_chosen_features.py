"""Features chosen with --feature, and columns that only record the processing."""

import numpy as np
import pytest
from inputs import dataset_of, written
from support import cohort, simulated, study_of

import reportgen
from reportgen.errors import InputError

TABLE = cohort(features=12).assign(site=np.arange(150) // 50, level=["1.5", "lost", "2.25"] * 50)


@pytest.mark.parametrize(
    ("given", "features"),
    [("x3", ["x3"]), ("x1*", ["x1", "x10", "x11"]), (["x1?", "x0"], ["x0", "x10", "x11"]), ("site", ["site"])],
)
def test_only_the_chosen_columns_are_features(given, features):
    assert list(dataset_of(TABLE, feature=given).features) == features


def test_a_pattern_takes_neither_the_target_nor_an_identifier_nor_a_dropped_column():
    dataset = dataset_of(TABLE, feature="*", drop=["level", "x0"])
    assert (dataset.target.name, list(dataset.features)) == ("y", [f"x{number}" for number in range(1, 12)])


def test_a_name_with_brackets_is_no_pattern():
    assert list(dataset_of(TABLE.rename(columns={"x2": "x[1]"}), feature="x[1]").features) == ["x[1]"]


@pytest.mark.parametrize(
    ("given", "message"), [("gene_*", r"No column matches --feature 'gene_\*'"), ("x100", "Did you mean 'x10'")]
)
def test_what_matches_nothing_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        dataset_of(TABLE, feature=["x0", given])


@pytest.mark.parametrize("name", ["patient_id", "q"])
def test_other_columns_still_serve_as_subjects_and_batches(name):
    study = study_of(TABLE.rename(columns={"patient_id": name}), feature="x0")
    assert (study.design.unit_count, list(study.dataset.batches)) == (30, ["site"])


def test_the_test_table_needs_only_the_chosen_columns():
    dataset = dataset_of(TABLE[:100], feature="x1*", test=TABLE[100:][["x11", "x10", "x1", "y"]])
    np.testing.assert_array_equal(dataset.cohorts[0].matrix, TABLE[100:][["x1", "x10", "x11"]])


@pytest.mark.parametrize("given", ["age", "ag*"])
def test_a_column_of_the_metadata_may_be_chosen(given):
    table = simulated().assign(sample=[f"s{row}" for row in range(120)])
    metadata = table[["sample", "y"]].assign(age=table["x5"], bmi=table["x4"])
    assert list(dataset_of(table.drop(columns="y"), metadata=metadata, feature=["x0", given]).features) == ["x0", "age"]


def test_the_settings_file_takes_patterns_and_the_page_lists_few_names(tmp_path):
    data = written(tmp_path, simulated(40, features=2_000))
    config = written(tmp_path, 'feature = ["x1?"]\nonly = "balance"\nrepeats = 1\njobs = 1\n', "reportgen.toml")
    report = reportgen.audit(data, config=config)
    assert report.result.data.features == 10
    assert "x1500" not in report._repr_html_()


@pytest.mark.parametrize(("constant", "features"), [("v3.0.1", 6), ("lung", 7)])
def test_columns_named_like_a_software_version_are_no_features(constant, features):
    table = simulated().assign(run_tool=constant, run_voxels=np.arange(120) % 17 * 1.5)
    assert dataset_of(table).features.shape[1] == features
