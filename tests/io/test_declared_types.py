"""What a format declares about its cells is kept, and no row is taken for a header or a footnote."""

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from inputs import dataset_of, written
from openpyxl.styles import Font
from pyarrow import parquet
from sklearn.compose import make_column_selector
from support import simulated

from reportgen.errors import InputError
from reportgen.io.source import load
from reportgen.settings import Settings

ROWS = 40
ROW = np.arange(ROWS)
TABLE = simulated(ROWS, features=2).round(2)


def table_of(data, **options):
    return load(data, Settings.from_options(**options)).table


def workbook(folder, rows, merges=(), styled=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for span in merges:
        book.active.merge_cells(span)
    if styled:
        book.active[styled].font = Font(bold=True)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_merged_cells_reach_each_row_but_a_merged_title_stays_a_title(tmp_path):
    head = [[], [None, "Table 1"], [None, "patient", "Blood", None, "y"], [None, None, "a", "b", None]]
    rows = [[None, f"P{row // 4}", row + 0.5, None if row == 5 else row * 2.5, row // 4 % 2] for row in range(ROWS)]
    merges = [f"{column}{5 + row}:{column}{8 + row}" for column in "BE" for row in range(0, ROWS, 4)]
    table = table_of(workbook(tmp_path, head + rows, [*merges, "B2:E2", "B3:B4", "C3:D3", "E3:E4"]))
    assert table.columns.tolist() == ["patient", "a", "b", "y"]
    assert table["patient"].tolist() == [f"P{row // 4}" for row in ROW]
    assert table["y"].tolist() == (ROW // 4 % 2).tolist()
    assert table.index[table["b"].isna()].tolist() == [6]


def test_in_a_transposed_sheet_merged_cells_run_across(tmp_path):
    rows = [[None, "Measured in May"], ["sample", *(f"s{n}" for n in range(12))], ["y", "ill", *[None] * 5, "well"]]
    rows += [[f"g{gene}", *(gene + n / 8 for n in range(12))] for gene in range(6)]
    table = table_of(workbook(tmp_path, rows, ["B1:M1", "B3:G3", "H3:M3"]), transpose=True)
    assert (table.shape, table["y"].tolist()) == ((12, 8), ["ill"] * 6 + ["well"] * 6)


def test_text_with_commas_does_not_change_a_sheets_numbers(tmp_path):
    rows = [
        [1 + (row % 3 + 1) / 1000, ("1,2", "2,3", "1,3", "3,4")[row % 4], f"{row},5", str(row)] for row in range(ROWS)
    ]
    table = table_of(workbook(tmp_path, [["gravity", "symptoms", "dose", "count"], *rows]))
    np.testing.assert_allclose(table["gravity"], 1 + (ROW % 3 + 1) / 1000)
    assert table["symptoms"].tolist()[:2] == ["1,2", "2,3"]
    assert (table["dose"].tolist(), table["count"].tolist()) == ((ROW + 0.5).tolist(), ROW.tolist())


def test_one_comma_among_typed_numbers_does_not_make_thousands_of_them(tmp_path):
    rows = [["1,5" if row == 7 else 1.001 + row / 100, row % 2] for row in range(ROWS)]
    dataset = dataset_of(workbook(tmp_path, [["gravity", "y"], *rows]))
    np.testing.assert_allclose(dataset.features["gravity"], np.where(ROW == 7, np.nan, 1.001 + ROW / 100))


def test_a_far_cell_that_is_only_styled_is_no_part_of_the_table(tmp_path):
    path = workbook(tmp_path, [TABLE.columns.tolist(), *TABLE.to_numpy().tolist()], styled="XFD1048576")
    assert table_of(path).shape == TABLE.shape


@pytest.mark.parametrize("levels", [["1", "2", "30"], ["250.1", "428", "250.10"]])
@pytest.mark.parametrize("options", [{}, {"split": "set"}, {"missing": "ward=9"}], ids=str)
@pytest.mark.parametrize("as_file", [False, True])
def test_a_string_column_of_digits_stays_one(levels, options, as_file, tmp_path):
    wards = np.resize([*levels, "9"], ROWS)
    frame = TABLE.assign(ward=wards, beds=ROW % 7, set=np.where(ROW < 30, "train", "test"))
    frame.to_parquet(tmp_path / "t.parquet")
    dataset = dataset_of(tmp_path / "t.parquet" if as_file else frame, **options)
    assert make_column_selector(dtype_exclude="number")(dataset.features) == ["ward"]
    assert dataset.features["ward"].tolist()[:3] == levels
    assert dataset.features["beds"].dtype == np.int64
    assert any("stay text in “ward”" in note for note in dataset.notes)


def test_measurements_that_are_stored_as_text_are_numbers_with_a_note():
    frame = TABLE.assign(x0=TABLE["x0"].astype(str), nuclei=np.where(ROW == 3, "?", (ROW % 9).astype(str)))
    dataset = dataset_of(frame)
    assert (dataset.categorical, dataset.features["x0"].tolist()) == ([], TABLE["x0"].tolist())
    assert any("read as numbers in “x0” and “nuclei”" in note for note in dataset.notes)


def test_long_integers_with_a_gap_stay_distinct(tmp_path):
    numbers = [None, *(10**17 + row // 2 for row in range(1, ROWS))]
    parquet.write_table(pa.table({"key": numbers, "age": [None, *range(1, ROWS)]}), tmp_path / "t.parquet")
    table = table_of(tmp_path / "t.parquet")
    assert table["key"].tolist()[1:] == [str(number) for number in numbers[1:]]
    np.testing.assert_array_equal(table["age"], [np.nan, *range(1, ROWS)])


@pytest.mark.parametrize("gap", [",", "\t", " ", " , "])
def test_arff_as_weka_reads_it(gap, tmp_path):
    head = "% About\n@RELATION 'a b'\n@attribute a integer\n@attribute 'b c' real [0, 9] % a range\n"
    head += f"@attribute n INTEGER[0,9]\n@attribute kind {{'5 %'{gap}other}}\n@data\n% first\n"
    rows = [gap.join([f"{row}.75", "?", str(row), "'5 %'"]) + " % remark" for row in range(3)]
    table = table_of(written(tmp_path, head + "\r\n".join(rows), "no_suffix"))
    assert (table["a"].tolist(), table["n"].dtype, table["b c"].count()) == ([0.75, 1.75, 2.75], np.int64, 0)
    assert table["kind"].tolist() == ["5 %"] * 3


@pytest.mark.parametrize(
    ("pattern", "cell", "meant"),
    [
        ('"yy-MM-dd"', "19-01-02", "2019-01-02"),
        ("MM/dd/yyyy", "01/02/2019", "2019-01-02"),
        ("'dd MMM yyyy HH:mm'", "'02 Jan 2019 13:05'", "2019-01-02 13:05"),
        ("yyyyMMdd", "20190102", "2019-01-02"),
        ("", "2019-01-02T03:04:05", "2019-01-02 03:04:05"),
    ],
)
def test_arff_dates_follow_their_pattern(pattern, cell, meant, tmp_path):
    head = f"@relation r\n@attribute seen date {pattern}\n@data\n"
    assert table_of(written(tmp_path, f"{head}{cell}\n?\n"))["seen"].tolist() == [pd.Timestamp(meant), pd.NaT]
    with pytest.raises(InputError, match="'soon' in row 2 of 'seen'"):
        table_of(written(tmp_path, f"{head}{cell}\nsoon\n"))


@pytest.mark.parametrize(
    "head",
    [
        "#Code,First,Second,Result\n#STRING,NUMBER,NUMBER,STRING\n#1,1,1,1\nid,x0,x1,y",
        "id,x0,x1,y\n#types,numeric,numeric,numeric",
        "#STRING,NUMBER,NUMBER,NUMBER\nid,x0,x1,y",
        "# Made by a tool\n#id,x0,x1,y",
    ],
)
@pytest.mark.parametrize("prefix", ["P", "#"])
def test_lines_that_start_with_a_hash_are_no_samples_unless_all_do(head, prefix, tmp_path):
    head = head if prefix == "P" else "id,x0,x1,y"
    body = TABLE.set_axis([f"{prefix}{row}" for row in ROW]).to_csv(header=False)
    table = table_of(written(tmp_path, f"{head}\n{body}"))
    pd.testing.assert_frame_equal(table.iloc[:, 1:].reset_index(drop=True), TABLE)


@pytest.mark.parametrize(
    ("last", "is_sample"),
    [("Ann Lee,,,,,,,,,,,1", True), ("Ann Lee,,,,7.25,,,,,,,", True), ("Source: the registry,,,,,,,,,,,", False)],
)
def test_a_sparse_last_row_is_no_footnote(last, is_sample, tmp_path):
    wide = simulated(ROWS, features=10).set_axis([f"Patient {row}" for row in ROW])
    assert len(table_of(written(tmp_path, wide.to_csv(index_label="name") + last))) == ROWS + is_sample


def test_words_for_no_value_are_no_classes(caplog):
    words = ["[Not Available]", "not_collected", "Unknown", "missing: restricted"]
    frame = TABLE.assign(y=np.resize(["ill", "well", "not detected", "ill", *words], ROWS))
    dataset = dataset_of(frame)
    assert (dataset.target.counts, dataset.unlabelled) == ({"ill": 10, "well": 5, "not detected": 5}, 20)
    assert "missing: restricted" in caplog.text
    assert "restricted" not in " ".join(dataset.notes)
    assert len(dataset_of(frame, categorical="y").target.classes) == 7
    assert len(dataset_of(frame.astype({"y": "category"})).target.classes) == 3
    assert dataset_of(TABLE.assign(y=np.resize(["known", "unknown"], ROWS))).unlabelled == 0


def test_words_for_no_value_leave_a_numeric_outcome_and_its_held_out_rows_numeric():
    frame = TABLE.assign(
        y=np.where(ROW % 4, (ROW / 8).astype(str), "not done"), set=np.where(ROW < 32, "train", "test")
    )
    dataset = dataset_of(frame, split="set")
    assert dataset.cohorts[0].target.values.tolist() == [row / 8 for row in range(32, ROWS) if row % 4]


def test_full_width_letters_make_no_class_of_their_own():
    labels = np.where(ROW == 0, "\uff49\uff4c\uff4c", np.resize(["ill", "well"], ROWS))
    assert dataset_of(TABLE.assign(y=labels)).target.counts == {"ill": 20, "well": 20}


def test_all_untidy_columns_are_named_at_once():
    frame = TABLE.assign(
        mass=[f"{50 + row} kg" for row in ROW],
        pressure=[f"{100 + row}/80" for row in ROW],
        crp=np.where(ROW % 4, (ROW + 0.5).astype(str), "<0.5"),
        **{f"marker{n}": np.where(ROW % 4, (ROW + 0.5).astype(str), "clotted") for n in range(12)},
    )
    with pytest.raises(InputError, match="15 columns are untidy") as raised:
        dataset_of(frame)
    assert all(f"'{name}'" in str(raised.value) for name in frame.columns[3:])
