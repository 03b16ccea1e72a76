"""What each column is taken for, and what its cells are taken to mean."""

import numpy as np
import pandas as pd
import pytest
from inputs import dataset_of, written
from support import simulated

from reportgen.errors import InputError

ROWS = 120
TABLE = simulated(ROWS, features=3)
RANDOM = np.random.default_rng(1)
ROW = np.arange(ROWS)
SCATTERED = RANDOM.choice(np.arange(10_000, 999_999), ROWS, replace=False)
MEASURED = RANDOM.normal(50, 10, ROWS).round(2)
COUNTS = RANDOM.integers(0, 9, ROWS)
DAYS = pd.date_range("2021-01-03", periods=ROWS, freq="5D")


def cycle(*values):
    return np.resize(np.array(values, dtype=object), ROWS)


def coded(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


def sequences(letters, length, count=ROWS):
    return np.resize(["".join(RANDOM.choice(list(letters), length)) for _ in range(count)], ROWS)


def with_column(name, values, first=False):
    table = TABLE.copy()
    table.insert(0 if first else 2, name, values)
    return table


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, MEASURED) for name in ("uric_acid", "lipid", "PID", "ID1", "center", "sample", "index", "Plate")),
        *((name, COUNTS) for name in ("patient_age", "num_lab_procedures", "sample_size", "child", "num_patient")),
        *((name, COUNTS) for name in ("row", "index", "thyroid", "BATCH1", "days_since_date", "update", "no_child")),
        ("admission_type_id", ROW % 5),
        ("NO", RANDOM.permutation(400)[:ROWS]),
        ("center", RANDOM.integers(0, 500, ROWS)),
        ("rank", RANDOM.permutation(ROWS) + 1),
        ("platelets", SCATTERED),
        ("income", np.sort(SCATTERED)),
        ("patient", cycle("yes", "no")),
        ("donor", cycle("living", "deceased", "unknown")),
        ("specimen", cycle("blood", "urine", "stool", "saliva", "skin", "hair")),
        ("animal", cycle("cat", "dog", "cow", "hen", "pig")),
        ("tumour_site", cycle("lung", "colon", "skin")),
        ("chromosome", coded("chr", ROW % 22 + 1)),
        ("icd_code", coded("C", ROW % 30 + 10)),
        ("age_band", cycle("10-19", "20-29", "30-39")),
        ("month", cycle("jan", "may", "oct")),
        ("stage", cycle("1", "2", "3", "3a", "4")),
        ("smoker", cycle("x", None, None)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("first", [False, True])
def test_features_that_look_like_something_else_are_kept(name, values, first):
    assert dataset_of(with_column(name, values, first)).excluded == {}


REPEATED_IDS = ["PatientID", "patient_nbr", "Subject #", "subjid", "PATNO", "RID", "user_id", "ID_patient", "record"]
UNIQUE_IDS = ["ID", "id_number", "Sample code number", "SEQN", "hadm_id", "patientnumber", "anon_subject_id", "No."]
BATCHES = ["batch", "Site_ID", "sequencing_batch", "study_site", "Centre", "plate_no", "hospitalid"]


@pytest.mark.parametrize(
    ("name", "values", "reasons"),
    [
        *((name, SCATTERED[ROW // 10], ["identifier"]) for name in REPEATED_IDS),
        *((name, SCATTERED, ["identifier", "row counter"]) for name in UNIQUE_IDS),
        *((name, ROW % 3, ["batch"]) for name in BATCHES),
        ("mouse_id", ROW % 4, ["identifier"]),
        ("donor", coded("D", ROW % 4), ["identifier"]),
        ("subject", cycle("Ann", "Bob", "Cy", "Di", "Ed"), ["identifier"]),
        ("code", coded("P", ROW // 4), ["identifier"]),
        ("kennung", [f"{number:07d}" for number in SCATTERED], ["identifier"]),
        ("serial", ROW + 1001, ["row counter"]),
        ("key", RANDOM.permutation(ROWS), ["row counter"]),
        ("Unnamed: 0", RANDOM.permutation(900)[:ROWS], ["row counter"]),
        ("Unnamed: 0.1", ROW % 70, ["row counter"]),
        ("remark", coded("seen by the doctor on day ", SCATTERED), ["free text"]),
        *(
            ("seen", DAYS.strftime(f), ["date"])
            for f in ("%Y-%m-%d", "%d/%m/%y", "%b %d, %Y", "%Y-%m", "%d-%b-%Y %H:%M")
        ),
        ("seen", DAYS[ROW % 4].strftime("%d.%m.%Y"), ["date"]),
        ("visit_date", DAYS.strftime("%Y%m%d").astype(int), ["date"]),
        ("set", cycle("train", "train", "test"), ["train or test marker"]),
        ("country", "UK", ["constant"]),
        ("spare", np.nan, ["empty"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_columns_that_are_not_features_are_left_out_unless_kept(name, values, reasons):
    table = with_column(name, values)
    assert dataset_of(table).excluded[name] in reasons
    assert name in dataset_of(table, keep=name).features


def test_features_turned_into_ranks_are_not_row_numbers():
    assert dataset_of(TABLE.rank().astype(int).assign(y=TABLE["y"])).excluded == {}


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"Class Label": ROW % 2, "a": MEASURED, "sex": ROW % 3}, "Class Label"),
        ({"x": MEASURED, "y": -MEASURED, "z": MEASURED**2, "activity": ROW % 3}, "activity"),
        ({"x": MEASURED, "y": MEASURED**2}, "y"),
        ({"marital_status": ROW % 3, "a": MEASURED, "died": ROW % 2}, "died"),
        ({"a": MEASURED, "died": ROW % 2, "batch": ROW % 3, "set": cycle("train", "test")}, "died"),
    ],
)
def test_the_target_is_inferred_and_the_note_names_the_option(columns, target):
    dataset = dataset_of(pd.DataFrame(columns))
    assert dataset.target.name == target
    assert any(f"“{target}”" in note and "--target" in note for note in dataset.notes)


@pytest.mark.parametrize("columns", [{"class": ROW % 2, "outcome": ROW % 3}, {"sex": ROW % 2, "price": MEASURED}])
def test_an_unclear_target_stops_with_the_candidates(columns):
    with pytest.raises(InputError, match=" or ".join(f"'{name}'" for name in columns)):
        dataset_of(pd.DataFrame(columns))


@pytest.mark.parametrize("values", [MEASURED, COUNTS, ROW % 2], ids=["measured", "counts", "binary"])
def test_a_stray_word_is_named_with_its_row_and_read_as_missing(values, tmp_path, caplog):
    spoiled = np.where(ROW == 16, "haemolysed", values.astype(str))
    dataset = dataset_of(
        written(tmp_path, with_column("level", spoiled).to_csv(index=False, sep=";").replace(".", ","))
    )
    np.testing.assert_array_equal(dataset.features["level"], np.where(ROW == 16, np.nan, values))
    assert any("“level” (row 17)" in note for note in dataset.notes)
    assert "haemolysed" in caplog.text
    assert "haemolysed" not in " ".join(dataset.notes)


def test_many_words_among_measurements_stop_until_the_user_says_what_they_are():
    table = with_column("level", np.where(ROW % 4 == 1, "<0.5", MEASURED.astype(str)))
    with pytest.raises(InputError, match=r"'level'.*30 values past a detection limit.*'<0.5' in row 2"):
        dataset_of(table)
    np.testing.assert_array_equal(
        dataset_of(table, missing="<0.5").features["level"], np.where(ROW % 4 == 1, np.nan, MEASURED)
    )
    assert dataset_of(table, drop="level").excluded == {"level": "dropped on request"}
    assert any("each read as a category" in note for note in dataset_of(table, categorical="level").notes)


def test_declared_missing_values_apply_to_all_columns_or_to_one():
    table = TABLE.assign(a=np.where(ROW < 5, -999, COUNTS), b=COUNTS, c=cycle("p", "q", "unknown"))
    zeros = np.count_nonzero(COUNTS == 0)
    assert dataset_of(table, missing=["-999", "unknown"]).features.isna().sum().tolist() == [0, 0, 0, 5, 0, 40]
    assert dataset_of(table, missing="b=0").features.isna().sum().tolist() == [0, 0, 0, 0, zeros, 0]
    assert dataset_of(table, missing=0).target.counts == {"0": 60, "1": 60}


def test_na_is_missing_among_words_but_not_among_codes_nor_as_a_class():
    table = TABLE.assign(
        smoker=cycle("yes", "no", "NA"), region=cycle("EU", "NA", "AS"), y=cycle("NA", "None", "A", "B")
    )
    dataset = dataset_of(table)
    assert dataset.features[["smoker", "region"]].isna().sum().tolist() == [40, 0]
    assert dataset.target.classes == ("A", "B", "NA", "None")
    without = dataset_of(table, missing="y=NA")
    assert (without.unlabelled, without.positions[:4].tolist()) == (30, [2, 3, 4, 6])


def test_ordinal_and_categorical_columns():
    table = TABLE.assign(size=cycle("M", "S", None, "L"), ward=ROW % 3 * 10)
    dataset = dataset_of(table, ordinal="size=S,M,L", categorical="ward")
    np.testing.assert_array_equal(dataset.features["size"][:4], [1, 0, np.nan, 2])
    np.testing.assert_array_equal(dataset.matrix[:, -3:], pd.get_dummies(table["ward"]))
    with pytest.raises(InputError, match="lacks 'L', which is in row 4"):
        dataset_of(table, ordinal="size=S,M")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "x00"}, "Did you mean 'x0'"),
        ({"sequence": "x1"}, "holds numbers"),
        ({"ordinal": "x1"}, "size=S,M,L"),
        ({"keep": "x1", "drop": "x1"}, "cannot be a feature and also be left out"),
        ({"target": "y", "group": "y"}, "is the target"),
        ({"drop": ["x0", "x1", "x2"]}, "No column is left"),
        ({"missing": "xx1=0"}, "Did you mean 'x1'"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        dataset_of(TABLE, **options)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%d-%b-%y", "%Y/%m/%d %H:%M"]
)
def test_times_are_read_as_written(form):
    dataset = dataset_of(with_column("seen", DAYS.strftime(form)), time="seen")
    assert dataset.time.tolist() == DAYS.tolist()
    assert dataset.excluded == {"seen": "time"}


def test_times_may_be_numbers_ordered_categories_or_in_several_zones():
    assert dataset_of(with_column("year", 2000 + ROW // 10), time="year").time.tolist() == (2000 + ROW // 10).tolist()
    waves = pd.Categorical(cycle("spring", "autumn"), ["spring", "autumn"], ordered=True)
    assert dataset_of(with_column("wave", waves), time="wave").time.tolist()[:2] == [0, 1]
    time = dataset_of(with_column("at", cycle("2024-01-01T10:00+05:00", "2024-01-01T08:00Z")), time="at").time
    assert time.iloc[1] - time.iloc[0] == pd.Timedelta(hours=3)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (cycle("01/02/2024", "03/04/2024"), "day from the month in '01/02/2024'"),
        (cycle("13/02/2024", "02/13/2024"), "day from the month"),
        (cycle("2024-01-05", "2024-01-06", None), "none in row 3"),
        (cycle("2024-01-05", "last week"), "'last week' in row 2"),
        (cycle("2024-01-05", "2024-02-31"), "'2024-02-31' in row 2"),
    ],
)
def test_doubtful_times_stop(values, message):
    with pytest.raises(InputError, match=message):
        dataset_of(with_column("seen", values), time="seen")


def test_a_kept_date_is_a_number_and_not_a_category():
    dataset = dataset_of(with_column("seen", DAYS.strftime("%Y-%m-%d")), keep="seen")
    assert np.diff(dataset.features["seen"]).tolist() == [5] * (ROWS - 1)


def test_sequences_become_kmers():
    dna = sequences("ACGT", 30)
    dataset = dataset_of(with_column("read", dna))
    assert dataset.sequences["read"].tolist() == dna.tolist()
    np.testing.assert_allclose(dataset.features["read: share of G"], [read.count("G") / 30 for read in dna])
    assert "read" not in dataset.features
    assert any("k-mer" in note and "--sequence" in note for note in dataset.notes)


def test_pair_members_stay_categories_whatever_they_look_like():
    proteins = sequences("ACDEFGHIKLMNPQRSTVWY", 40, count=30)
    table = TABLE.assign(
        drug_id=SCATTERED, protein=proteins, accession_text=[text[::-1].lower() + "1" for text in proteins]
    )
    dataset = dataset_of(table, pair=["drug_id", "protein"], subgroup="x0")
    assert dataset.categorical == ["drug_id", "protein"]
    assert dataset.matrix.shape[1] == 3 + ROWS + 30
    assert (dataset.sequences.shape[1], dataset.pairs.shape[1], list(dataset.subgroups)) == (0, 2, ["x0"])
