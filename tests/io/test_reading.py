"""One table, saved in many ways, must come out as the table that was saved."""

import csv
import gzip
import hashlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import dataset_of, written
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import ROOT, public, study_of

from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.source import load
from reportgen.settings import Settings

ROWS = 40
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "patient_id": [f"{number:03d}" for number in RANDOM.permutation(500)[:ROWS]],
        "age": RANDOM.integers(20, 80, ROWS),
        "Größe": RANDOM.normal(1.7, 0.1, ROWS).round(2),
        "change": RANDOM.normal(0, 2000, ROWS).round(3),
        "crp": np.where(np.arange(ROWS) % 9 == 4, np.nan, RANDOM.gamma(2, 3, ROWS).round(1)),
        "city": RANDOM.choice(["Zürich", "São Paulo", "Washington, D.C."], ROWS),
        "smoker": RANDOM.random(ROWS) < 0.5,
        "outcome": np.resize(["None", "mild", "NA"], ROWS),
    }
)
FEATURES = TABLE.drop(columns=["patient_id", "outcome"])
PLAIN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = PLAIN.splitlines()


def text(**options):
    return TABLE.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def spelled(change, **options):
    return TABLE.assign(change=TABLE["change"].map(change)).to_csv(index=False, **options)


FORMS = {
    "plain": PLAIN,
    "tabs": text(sep="\t"),
    "semicolons": text(sep=";"),
    "pipes": text(sep="|"),
    "spaces": text(sep=" ", quoting=csv.QUOTE_NONNUMERIC, na_rep="NA"),
    "decimal commas": text(sep=";", decimal=","),
    "decimal commas and tabs": text(sep="\t", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "no last line end": PLAIN.rstrip(),
    "utf-8 with a mark": PLAIN.encode("utf-8-sig"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "utf-16 without a mark": text(sep="\t").encode("utf-16-le"),
    "windows-1252": PLAIN.encode("cp1252"),
    "accents stored apart": PLAIN.replace("ü", "u\u0308", 1).replace("ö", "o\u0308"),
    "gzip": gzip.compress(PLAIN.encode()),
    "title": "Table S1. Patients, by visit\n\n" + PLAIN,
    "padded title": "Table S1,,,,,,,\nExported,2024-01-31,,,,,,\n,,,,,,,\n" + PLAIN,
    "title as wide as the table": "Ages and sizes of patients, b, c, d, e, f, g, h\n" + PLAIN,
    "dashes for units": "\n".join([HEADER, ",-,-,-,-,,,", *LINES]),
    "comments": "# made by a tool\n# version 2, build 7\n" + PLAIN,
    "sep line": "sep=;\n" + text(sep=";"),
    "grouping header": ",Clinical,,Laboratory,,Other,,\n" + PLAIN,
    "units": "\n".join([HEADER, ",years,m,kcal,mg/l,,,", *LINES]),
    "blank rows": "\n".join([HEADER, "", *LINES[:7], ",,,,,,,", "  ", *LINES[7:], "", ""]),
    "repeated header": "\n".join([HEADER, *LINES[:20], HEADER, *LINES[20:]]),
    "totals and a footnote": PLAIN + "Total,1900,,,,,,\n\nSource: the registry\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators in rows": "\n".join([HEADER, *(line + "," for line in LINES)]),
    "trailing separator in the header": "\n".join([HEADER + ",", *LINES]),
    "spaces around cells": text(sep=";").replace(";", " ; "),
    "thousands": spelled("{:,.3f}".format),
    "continental thousands": spelled(lambda x: f"{x:_.3f}".replace(".", ",").replace("_", "."), sep=";", decimal=","),
    "minus signs": spelled(lambda x: str(x).replace("-", "−")),
    "accounts": spelled(lambda x: f"(${-x})" if x < 0 else f"${x}"),
    "capital truth": PLAIN.replace("True", "TRUE").replace("False", "FALSE"),
    **{f"missing as {token}": text(na_rep=token) for token in ("NA", "?", "N/A", "#N/A", "NULL", "None", "-", ".")},
}


def assert_is_the_table(dataset):
    pd.testing.assert_frame_equal(dataset.features, FEATURES)
    assert np.array(dataset.target.classes)[dataset.target.values].tolist() == TABLE["outcome"].tolist()
    assert dataset.identifiers["patient_id"].tolist() == TABLE["patient_id"].tolist()
    assert dataset.positions.tolist() == list(range(1, ROWS + 1))


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_text_gives_the_same_table(form, tmp_path):
    assert_is_the_table(dataset_of(written(tmp_path, FORMS[form])))


def test_r_row_names_are_set_aside(tmp_path):
    for content in (text(index=True), text(index=True, index_label=False, sep="\t")):
        dataset = dataset_of(written(tmp_path, content))
        assert_is_the_table(dataset)
        assert dataset.excluded["Unnamed: 0"] == "row counter"


def test_parquet_and_its_index(tmp_path):
    TABLE.set_index("patient_id").to_parquet(tmp_path / "table.parquet")
    assert_is_the_table(dataset_of(tmp_path / "table.parquet"))


def test_workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["About the study"]}).to_excel(book, sheet_name="Notes", index=False)
        TABLE.to_excel(book, sheet_name="Patients", index=False, startrow=2, startcol=1)
        book.sheets["Patients"]["A1"] = "Table S1"
        TABLE[:20].to_excel(book, sheet_name="Pilot", index=False)
    dataset = dataset_of(path)
    assert_is_the_table(dataset)
    assert any("is number 2 in the file" in note and "--sheet" in note for note in dataset.notes)
    assert len(dataset_of(path, sheet="Pilot").features) == 20
    with pytest.raises(InputError, match="Did you mean 'Pilot'"):
        dataset_of(path, sheet="pilots")


def test_arff(tmp_path):
    kinds = ["string", "integer", "real", "real", "numeric", "string", "string", "{None, mild, NA}"]
    lines = ["% A comment", "@relation patients", *(f"@attribute '{n}' {k}" for n, k in zip(TABLE, kinds, strict=True))]
    content = "\n".join(
        [*lines, "@data", text(header=False, na_rep="?", quotechar="'").replace("São Paulo", "'São Paulo'")]
    )
    assert_is_the_table(dataset_of(written(tmp_path, content, "table.arff")))


def test_arff_with_sparse_rows_dates_and_numbered_categories(tmp_path):
    head = (
        "@relation r\n@attribute a real\n@attribute b {1,2,3}\n@attribute day date 'yyyy-MM-dd'\n@attribute class {0,1}"
    )
    rows = [f"{{{f'0 {row}.5, ' * (row > 0)}1 {row % 3 + 1}, 2 2024-01-{row + 10}, 3 {row % 2}}}" for row in range(12)]
    dataset = dataset_of(written(tmp_path, "\n".join([head, "@data", *rows]), "sparse.arff"))
    assert dataset.features["a"].tolist()[:3] == [0, 1.5, 2.5]
    assert (dataset.categorical, dataset.excluded) == (["b"], {"day": "date"})


@pytest.mark.parametrize("name", ["dense", "sparse"])
def test_h5ad_as_anndata_writes_it(name):
    dataset = dataset_of(ROOT / "tests" / "files" / f"{name}.h5ad", keep="age")
    assert dataset.features.columns.tolist() == ["age", *(f"gene{number}" for number in range(5))]
    np.testing.assert_array_equal(dataset.matrix[:, 1:], np.arange(24)[:, None] * np.arange(1, 6) % 7)
    np.testing.assert_array_equal(dataset.matrix[:6, 0], [np.nan, 40, 40, 40, 41, 41])
    assert dataset.target.counts == {"healthy": 12, "ill": 12}
    assert dataset.excluded == {"index": "identifier", "donor": "identifier", "passed": "metadata"}


def test_h5ad_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"\[h5ad\]"):
        dataset_of(ROOT / "tests" / "files" / "dense.h5ad")


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.convert_dtypes(),
        TABLE.convert_dtypes(dtype_backend="pyarrow"),
        TABLE.astype(object),
        TABLE.astype(str),
        TABLE.set_index("patient_id"),
        TABLE.set_axis(np.arange(ROWS) * 7 % 11),
        TABLE.astype({"outcome": "category", "crp": pd.SparseDtype(float)}),
    ],
    ids=["plain", "nullable", "arrow", "object", "text", "indexed", "index of no meaning", "category and sparse"],
)
def test_frames_behave_like_files(frame):
    before = frame.copy()
    assert_is_the_table(dataset_of(frame))
    pd.testing.assert_frame_equal(frame, before)


def test_a_frames_categories_keep_their_type_for_the_users_pipeline():
    frame = TABLE.assign(stage=pd.Categorical(np.resize([3, 1, 2], ROWS), [3, 2, 1]))
    dataset = dataset_of(frame, target="outcome")
    assert dataset.features["stage"].dtype == frame["stage"].dtype
    np.testing.assert_array_equal(dataset.matrix[:, -3:], pd.get_dummies(frame["stage"].astype(int)))


def test_gaps_in_truth_values_and_dates_in_a_frame_match_the_file(tmp_path):
    frame = TABLE.assign(
        smoker=TABLE["smoker"].astype("boolean").mask(TABLE.index == 3),
        seen=pd.date_range("2024-01-01", periods=ROWS, tz="UTC"),
    )
    given, read = dataset_of(frame), dataset_of(written(tmp_path, frame.to_csv(index=False)))
    pd.testing.assert_frame_equal(given.features, read.features)
    assert given.excluded == read.excluded == {"patient_id": "identifier", "seen": "date"}


def test_without_a_header_columns_are_numbered_from_one(tmp_path):
    dataset = dataset_of(written(tmp_path, text(header=False)))
    pd.testing.assert_frame_equal(dataset.features, FEATURES.set_axis(list("234567"), axis=1))
    assert dataset.target.name == "8"
    assert any("not a header" in note for note in dataset.notes)


@pytest.mark.parametrize("header", ["0,1,2,3", "400.5,402.5,404.5,variety", "7157,672,1956,y", "a,1,2,3"])
def test_a_header_of_numbers_is_still_a_header(header, tmp_path):
    labels = np.resize(["p", "q"] if "variety" in header else [0, 1], ROWS)
    body = FEATURES[["Größe", "change", "crp"]].assign(y=labels).to_csv(index=False, header=False)
    dataset = dataset_of(written(tmp_path, f"{header}\n{body}"))
    assert (len(dataset.features), dataset.target.name) == (ROWS, header.split(",")[-1])


@pytest.mark.parametrize("has_header", [True, False])
def test_a_table_of_words_alone(has_header, tmp_path):
    words = pd.DataFrame(RANDOM.choice(list("abc"), (ROWS, 4)), columns=["cap", "gill", "stalk", "edible"])
    dataset = dataset_of(
        written(tmp_path, words.to_csv(index=False, header=has_header)), target="edible" if has_header else "4"
    )
    assert dataset.features.to_numpy().tolist() == words.iloc[:, :3].to_numpy().tolist()


def test_repeated_names_are_numbered_as_pandas_does(tmp_path):
    path = written(tmp_path, "a,a,a.1,y\n" + "".join(f"{n * 1.5},{n * 2.5},{n * 3.5},{n % 2}\n" for n in range(12)))
    dataset = dataset_of(path)
    pd.testing.assert_frame_equal(dataset.features, pd.read_csv(path).drop(columns="y"))
    with pytest.raises(InputError, match="Two columns are named 'a'"):
        dataset_of(path, target="a")


def test_bare_na_among_quoted_text_is_missing_as_r_means_it(tmp_path):
    content = text(quoting=csv.QUOTE_NONNUMERIC).replace('"NA"', "NA")
    dataset = dataset_of(written(tmp_path, content))
    assert set(dataset.target.classes) == {"None", "mild"}
    assert dataset.positions.tolist() == (np.flatnonzero(TABLE["outcome"] != "NA") + 1).tolist()


def test_rows_that_only_resemble_margins_are_kept(tmp_path):
    rows = ["?,?,-", *(f"{'good' if row % 2 else 'average'},{row}.5,{'+-'[row % 2]}" for row in range(21))]
    assert len(dataset_of(written(tmp_path, "\n".join(["rating,x,y", *rows]))).features) == 22


def test_identifiers_that_differ_only_as_text_stay_apart(tmp_path):
    content = "subject,x,y\n" + "".join(f"1.{row // 2 + 1},{row / 3},{row % 2}\n" for row in range(40))
    assert dataset_of(written(tmp_path, content)).identifiers["subject"].nunique() == 20


def test_a_column_that_turns_to_text_far_down_a_long_file(tmp_path):
    content = "a;y\n" + "1,50;0\n2,25;1\n" * 140_000 + "lost;0\n"
    dataset = dataset_of(written(tmp_path, content))
    np.testing.assert_array_equal(dataset.features["a"].iloc[[0, 1, -2, -1]], [1.5, 2.25, 2.25, np.nan])


def test_padded_identifiers_stay_apart_far_down_a_file(tmp_path):
    ids = [*map(str, range(1, 400)), "007"]
    content = "subject,x,y\n" + "".join(f"{name},{row / 3},{row % 2}\n" for row, name in enumerate(ids))
    assert dataset_of(written(tmp_path, content)).identifiers["subject"].tolist() == ids


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("\n".join([HEADER, *LINES[:5], LINES[5] + ",extra", *LINES[6:]]), "line 7 has 9 fields"),
        ("\n".join([HEADER, *LINES[:5], LINES[5].split(",", 1)[1], *LINES[6:]]), "line 7 has 7 fields"),
        ("\n".join([HEADER, *LINES * 10, LINES[0] + ",extra"]), "line 402 has 9 fields"),
        ("x,note,y\n" + "1.5,a,0\n" * 20 + '2.5,"big,1\n3.5,"small,0\n' + "1.5,a,1\n" * 9, "quotation mark on line 22"),
        ("x\ty\n" + "".join(f"{row + 1},{row + 100}\t{row % 2}\n" for row in range(12)), "decimals or thousands"),
        ("mass,y\n" + "".join(f"{row}.5 kg,{row % 2}\n" for row in range(30)), "numbers with a unit"),
        (gzip.compress(PLAIN.encode())[:-20], "Cannot read"),
        (bytes(range(256)) * 8, "not a table"),
        (b"PK\x03\x04 not a workbook", "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 30 else "",
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        dataset_of(written(tmp_path, content))


def test_limits_hold_for_every_format(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "t.parquet")
    TABLE.to_excel(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, "MOST_CELLS", 100)
    h5ad = ROOT / "tests" / "files" / "sparse.h5ad"
    for data in (TABLE, written(tmp_path, PLAIN), tmp_path / "t.parquet", tmp_path / "t.xlsx", h5ad):
        with pytest.raises(InputError, match="limit is 100 cells"):
            dataset_of(data)
    monkeypatch.setattr(limits, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="decompressed, it holds more than"):
        dataset_of(written(tmp_path, gzip.compress(b"0,1\n" * 10_000)))


def test_a_csv_imports_no_reader_that_it_does_not_need(tmp_path):
    code = (
        "import sys; from reportgen.io.source import load; from reportgen.settings import Settings;"
        "load(sys.argv[1], Settings()); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code, written(tmp_path, PLAIN)], cwd=ROOT, text=True)
    assert "chardet" in modules.split()
    assert not {"python_calamine", "h5py", "arff", "pyarrow.parquet", "pyreadstat", "rdata", "scipy"} & {
        *modules.split()
    }


def test_each_file_is_hashed_under_its_role(tmp_path):
    paths = {
        "data": written(tmp_path, TABLE.iloc[:25, :-1].to_csv(index=False), "train.csv"),
        "test": written(tmp_path, TABLE.iloc[25:, :-1].to_csv(index=False), "test.csv"),
        "metadata": written(tmp_path, TABLE[["patient_id", "outcome"]].to_csv(index=False), "labels.csv"),
    }
    source = load(paths["data"], Settings.from_options(test=paths["test"], metadata=paths["metadata"]))
    assert source.paths == paths
    assert source.hashes == {role: hashlib.sha256(path.read_bytes()).hexdigest() for role, path in paths.items()}


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    words=st.lists(
        st.text('ab ,;|"\n\té', min_size=1, max_size=6).map("k{}z".format), min_size=2, max_size=4, unique=True
    ),
    numbers=st.lists(st.floats(-1e7, 1e7).map(lambda x: round(x, 2)), min_size=14, max_size=14),
    sep=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
)
def test_any_words_and_numbers_survive_any_dialect(words, numbers, sep, decimal, tmp_path_factory):
    table = pd.DataFrame({"size": [0.5, *numbers], "kind": np.resize(words, 15), "y": np.resize([0, 1], 15)})
    path = written(tmp_path_factory.mktemp("dialect"), table.to_csv(index=False, sep=sep, decimal=decimal))
    pd.testing.assert_frame_equal(load(path, Settings()).table.reset_index(drop=True), table)


PUBLIC = {
    "adult.data": ({}, 32_561, 14, [7_841, 24_720]),
    "alon_colon.csv": ({}, 62, 2_000, [22, 40]),
    "amp_vs_uniprot.csv": ({}, 5_200, None, [2_600, 2_600]),
    "bladderbatch.csv.gz": ({"target": "cancer", "drop": "outcome"}, 57, 22_283, [8, 9, 40]),
    "davis_dti_pairs.csv": ({"pair": ["SMILES", "Target Sequence"]}, 2_086, None, [1_043, 1_043]),
    "eeg_eye_state.csv": ({}, 14_980, 14, [6_723, 8_257]),
    "golub_train.csv": ({"transpose": True, "metadata": "golub_labels.csv"}, 38, 7_129, [11, 27]),
    "golub_independent.csv": ({"transpose": True, "metadata": "golub_labels.csv"}, 34, 7_129, [14, 20]),
    "heart_cleveland.data": ({}, 303, 13, [13, 35, 36, 55, 164]),
    "heart_failure.csv": ({}, 299, 12, [96, 203]),
    "heart_four_hospitals.csv": (
        {"target": "HeartDisease", "positive": [1, 2, 3, 4], "batch": "dataset"},
        920,
        13,
        [411, 509],
    ),
    "heart_kaggle_1025.csv": ({}, 1_025, 13, [499, 526]),
    "hmp2_taxonomy.tsv": ({"metadata": "hmp2_metadata.tsv"}, 1_595, 87, [426, 437, 732]),
    "parkinsons.data": ({}, 195, 22, [48, 147]),
    "pima_diabetes.arff": ({}, 768, 8, [268, 500]),
    "pima_diabetes.csv": ({}, 768, 8, [268, 500]),
    "promoters.data": ({}, 106, None, [53, 53]),
    "wdbc_kaggle.csv": ({}, 569, 30, [212, 357]),
    "wisconsin_original.data": ({}, 699, 9, [241, 458]),
}


def public_options(name):
    return {key: public(value) if key == "metadata" else value for key, value in PUBLIC[name][0].items()}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_tables_have_their_published_shape(name):
    _, rows, features, counts = PUBLIC[name]
    dataset = dataset_of(public(name), **public_options(name))
    assert (len(dataset.features), sorted(dataset.target.counts.values())) == (rows, counts)
    assert features in (None, dataset.features.shape[1])


@pytest.mark.parametrize(
    ("name", "options", "score", "units"),
    [
        ("hmp2_taxonomy.tsv", {"model": make_pipeline(StandardScaler(), LogisticRegression())}, 0.36, 130),
        ("adult.data", {"repeats": 1}, 0.82, None),
        ("heart_cleveland.data", {"positive": [1, 2, 3, 4]}, 0.82, 303),
    ],
)
def test_public_tables_give_their_known_scores(name, options, score, units):
    study = study_of(public(name), **public_options(name), **options)
    with study.engine:
        assert study.estimate.value == pytest.approx(score, abs=0.025)
    assert units in (None, study.design.unit_count)
