"""Features as rows, and labels in a second file."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from inputs import dataset_of, written
from support import BRIEF, EXAMPLES

import reportgen
from reportgen.errors import InputError

RANDOM = np.random.default_rng(0)
NAMES = [f"S{number}" for number in range(16)]
MATRIX = pd.DataFrame(RANDOM.normal(size=(16, 5)).round(3), NAMES, [f"g{number}" for number in range(5)])
SHEET = pd.DataFrame(
    {"id": NAMES, "age": RANDOM.integers(20, 80, 16), "disease": np.resize(["ill", "ill", "well"], 16)}
)
SHUFFLED = SHEET.sample(frac=1, random_state=0)


def labels(dataset):
    return np.array(dataset.target.classes)[dataset.target.values].tolist()


def assert_matches(dataset, rows=slice(None)):
    pd.testing.assert_frame_equal(dataset.features, MATRIX.iloc[rows].reset_index(drop=True))
    assert labels(dataset) == SHEET["disease"].iloc[rows].tolist()
    assert dataset.positions.tolist() == np.arange(1, 17)[rows].tolist()


GENES = MATRIX.T.rename_axis("gene").reset_index()
LAYOUTS = {
    "plain": GENES.to_csv(index=False),
    "R's short header": MATRIX.T.to_csv(sep="\t", index_label=False),
    "empty corner": MATRIX.T.to_csv(sep=";", decimal=","),
    "annotated": pd.concat([pd.Series(list("aabbc"), name="family"), GENES.assign(call="P")], axis=1).to_csv(
        index=False
    ),
    "QIIME": "# Constructed from biom file\n" + GENES.rename(columns={"gene": "#OTU ID"}).to_csv(index=False, sep="\t"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_transposed_and_joined_by_identifier(layout, tmp_path):
    metadata = written(tmp_path, SHUFFLED, "sheet.csv")
    dataset = dataset_of(written(tmp_path, LAYOUTS[layout]), transpose=True, metadata=metadata, target="disease")
    assert_matches(dataset)
    assert dataset.excluded["age"] == "metadata"


def test_a_frame_is_transposed_too_and_numbers_may_name_genes(tmp_path):
    options = {"transpose": True, "metadata": written(tmp_path, SHUFFLED, "sheet.csv"), "target": "disease"}
    assert_matches(dataset_of(MATRIX.T, **options))
    entrez = dataset_of(written(tmp_path, GENES.assign(gene=[7157, 672, 1956, 2064, 5728])), **options)
    assert entrez.features.columns.tolist() == ["7157", "672", "1956", "2064", "5728"]


@pytest.mark.parametrize("first", ["id", "disease"])
def test_labels_may_be_a_row_of_the_transposed_file(first, tmp_path):
    table = pd.concat([SHEET[["id", "disease"]].loc[:, first:], MATRIX.reset_index(drop=True)], axis=1)
    assert_matches(dataset_of(written(tmp_path, table.T.to_csv(header=False)), transpose=True, target="disease"))


def test_unmatched_rows_are_counted_and_positions_stay_true(tmp_path):
    sheet = pd.concat([SHUFFLED.drop(index=[0, 5]), SHEET[:3].assign(id=["T1", "T2", "T3"])])
    dataset = dataset_of(MATRIX, metadata=written(tmp_path, sheet), target="disease")
    assert_matches(dataset, [row for row in range(16) if row not in (0, 5)])
    assert "The audit leaves out 2 rows with no match in the metadata." in dataset.notes
    assert "Not in the data: 3 rows of the metadata." in dataset.notes


def test_a_word_in_an_unmatched_row_does_not_make_text_of_a_column(tmp_path):
    sheet = pd.concat([SHUFFLED, pd.DataFrame({"id": ["blank"], "age": ["control well"], "disease": ["none"]})])
    dataset = dataset_of(MATRIX, metadata=written(tmp_path, sheet), target="age")
    assert (dataset.target.task, dataset.target.values.tolist()) == ("regression", SHEET["age"].tolist())


def test_metadata_gives_roles_and_features_only_on_request(tmp_path):
    sheet = SHUFFLED.assign(subject=lambda t: "P" + (t.index // 2).astype(str), site=lambda t: t.index % 3)
    dataset = dataset_of(MATRIX, metadata=written(tmp_path, sheet), keep="age")
    assert dataset.target.name == "disease"
    assert dataset.features["age"].tolist() == SHEET["age"].tolist()
    assert dataset.batches["site"].tolist() == (np.arange(16) % 3).tolist()
    assert "subject" in dataset.identifiers


def test_one_row_of_metadata_may_serve_several_of_the_data(tmp_path):
    data = MATRIX.assign(patient=np.arange(16) // 2 + 1).reset_index(drop=True)
    sheet = pd.DataFrame({"patient": np.arange(8, 0, -1), "label": [1, 1, 1, 0, 0, 0, 0, 0]})
    assert dataset_of(data, metadata=written(tmp_path, sheet)).target.values.tolist() == [0] * 10 + [1] * 6


def test_zeros_that_a_spreadsheet_took_off_do_not_stop_the_join(tmp_path):
    data = MATRIX.set_axis(pd.Index([f"{number:03}" for number in range(16)], name="id"))
    assert_matches(dataset_of(data, metadata=written(tmp_path, SHUFFLED.assign(id=SHUFFLED.index)), target="disease"))


def test_row_numbers_never_join(tmp_path):
    data = written(tmp_path, MATRIX.reset_index(drop=True).to_csv(), "data.csv")
    sheet = written(tmp_path, SHUFFLED[["age", "disease"]].reset_index(drop=True).to_csv(), "sheet.csv")
    with pytest.raises(InputError, match="No identifiers match"):
        dataset_of(data, metadata=sheet)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.assign(id=SHEET["id"].str.lower()), "No identifiers match.*S0.*s0"),
        (pd.concat([SHEET, SHEET[:1].assign(disease="well")]), "several different rows with 'S0'"),
        (SHEET.assign(partner=NAMES[::-1]), "several ways"),
        (SHEET.assign(g1=1.5), "each have a column 'g1'"),
        (SHEET.assign(diet=np.resize(["f", "m"], 16)), "may be 'disease' or 'diet'"),
    ],
)
def test_a_doubtful_join_stops(sheet, message, tmp_path):
    with pytest.raises(InputError, match=message):
        dataset_of(MATRIX, metadata=written(tmp_path, sheet.drop(columns="age")))


def test_id_settles_a_doubtful_join(tmp_path):
    sheet = written(tmp_path, SHEET.assign(partner=NAMES[::-1]))
    assert labels(dataset_of(MATRIX, metadata=sheet, id="partner", target="disease")) == SHEET["disease"].tolist()[::-1]


def test_an_array_of_labels_follows_the_rows_that_are_kept(tmp_path):
    sheet = written(tmp_path, SHUFFLED.drop(index=2, columns="disease"))
    report = reportgen.audit(MATRIX, SHEET["disease"].to_numpy(), metadata=sheet, only="balance", repeats=1, jobs=1)
    assert report.predictions["observed"].tolist() == SHEET["disease"].drop(index=2).tolist()


def test_the_example_is_what_its_script_makes_and_needs_two_options(run, tmp_path):
    matrix, sheet = runpy.run_path(EXAMPLES / "make_omics.py")["simulated_omics"]()
    data, metadata = EXAMPLES / "simulated_expression.tsv", EXAMPLES / "simulated_samples.csv"
    pd.testing.assert_frame_equal(pd.read_csv(data, sep="\t", index_col=0), matrix)
    pd.testing.assert_frame_equal(pd.read_csv(metadata), sheet)
    result = run("audit", data, "--transpose", "--metadata", metadata, "--out", "out", "--format", "json", *BRIEF)
    assert result.exit_code == 0, result.output
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert [report["data"][key] for key in ("rows", "features", "groups", "target")] == [80, 300, 40, "diagnosis"]
    assert report["data"]["excluded"]["batch"] == "batch"


def joined_as(names, identifiers, folder, **options):
    sheet = written(folder, SHEET.assign(id=identifiers).sample(frac=1, random_state=0))
    return dataset_of(MATRIX.set_axis(names), metadata=sheet, target="disease", **options)


def spelled(*forms):
    return [forms[number % len(forms)].format(number) for number in range(16)]


@pytest.mark.parametrize(
    ("longer", "shorter"),
    [
        (spelled("X{}.b", "p{}", "a.{}"), spelled("{}-b", "p{}", "a {}")),
        (spelled("X10{}"), spelled("10{}")),
        (spelled("out/S{}.sorted.bam"), spelled("S{}")),
        (spelled("Intensity S {}"), spelled("S {}")),
        (spelled("out.S.{}.bam"), spelled("S-{}")),
        (spelled("scan_70{}"), spelled("70{}")),
    ],
    ids=lambda names: names[0],
)
def test_joins_see_through_renaming_on_either_side(longer, shorter, tmp_path):
    for names, identifiers in ((longer, shorter), (shorter, longer)):
        dataset = joined_as(names, identifiers, tmp_path)
        assert_matches(dataset)
        assert any("allowing for" in note for note in dataset.notes)


def test_renamed_identifiers_are_found_where_rows_share_them(tmp_path):
    data = MATRIX.assign(patient=np.repeat(["p1", "p2", "p3", "X4.b"], 4)).reset_index(drop=True)
    sheet = pd.DataFrame({"patient": ["4-b", "p3", "p2", "p1"], "label": [1, 1, 0, 0]})
    assert dataset_of(data, metadata=written(tmp_path, sheet)).target.values.tolist() == [0] * 8 + [1] * 8


@pytest.mark.parametrize(
    ("names", "identifiers", "message"),
    [
        (spelled("S{}"), spelled("P{}"), "No identifiers match"),
        (spelled("scan_{}"), range(16), "No identifiers match"),
        (spelled("S{}00.bam"), spelled("S{}"), "No identifiers match"),
        ([f"{kind} S{number}" for kind in ("raw", "scaled") for number in range(8)], NAMES, "in several ways"),
        (spelled("a/S{}", "a/S{}", "b/S{}"), NAMES, "in several ways"),
    ],
)
def test_a_likeness_that_may_be_chance_joins_nothing(names, identifiers, message, tmp_path):
    with pytest.raises(InputError, match=message):
        joined_as(names, identifiers, tmp_path)


def test_what_has_no_sure_match_is_named_on_the_terminal_and_not_in_the_report(tmp_path, caplog):
    dataset = joined_as(["a.b", "a.b.1", *NAMES[2:]], ["a-b", "a b", *NAMES[2:]], tmp_path)
    assert_matches(dataset, slice(2, None))
    assert all(f"'{name}'" in caplog.text for name in ("a.b", "a.b.1", "a-b", "a b"))
    assert not any("a.b" in note or "a-b" in note for note in dataset.notes)


@pytest.mark.parametrize("options", [{}, {"metadata_sheet": "Samples"}, {"sheet": "Genes"}], ids=str)
def test_data_and_metadata_may_share_a_workbook(options, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        SHUFFLED.to_excel(book, sheet_name="Samples", index=False)
        GENES.to_excel(book, sheet_name="Genes", index=False)
    assert_matches(dataset_of(path, transpose=True, metadata=path, target="disease", **options))


def test_metadata_sheet_chooses_the_sheet_and_needs_metadata(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        SHEET.assign(disease=SHEET["disease"][::-1].tolist(), spare=1).to_excel(book, sheet_name="Old", index=False)
        SHUFFLED.to_excel(book, sheet_name="New", index=False)
    assert_matches(dataset_of(MATRIX, metadata=path, metadata_sheet="New", target="disease"))
    with pytest.raises(InputError, match="needs --metadata"):
        dataset_of(path, metadata_sheet="New")


@pytest.mark.parametrize("names", [NAMES, [letter * 2 for letter in "abcdefghijklmopq"]], ids=["numbered", "lettered"])
def test_counts_without_feature_names_lose_no_sample(names, tmp_path):
    counts = pd.DataFrame(np.arange(80).reshape(5, 16) ** 2, columns=names)
    sheet = written(tmp_path, SHEET.assign(id=names), "sheet.csv")
    dataset = dataset_of(written(tmp_path, counts), transpose=True, metadata=sheet, target="disease")
    np.testing.assert_array_equal(dataset.features, counts.T)


@pytest.mark.parametrize("marks", [["", "+"], [False, True], [0, 1], ["no", "yes"]], ids=str)
def test_features_that_the_file_rejects_are_left_out_unless_kept(marks, tmp_path):
    genes = GENES.assign(is_decoy=np.take(marks, [0, 1, 0, 0, 1]), Significant=["+", "", "", "", ""], Reverse="")
    options = {"transpose": True, "metadata": written(tmp_path, SHUFFLED, "sheet.csv"), "target": "disease"}
    dataset = dataset_of(written(tmp_path, genes), **options)
    pd.testing.assert_frame_equal(dataset.features, MATRIX[["g0", "g2", "g3"]].reset_index(drop=True))
    assert "Left out as marked in “is_decoy”: 2 features (--keep)." in dataset.notes
    assert any("“Significant” marks 1 feature" in note for note in dataset.notes)
    assert not any("no match in the metadata" in note for note in dataset.notes)
    assert "g1" in dataset_of(written(tmp_path, genes), keep="g1", **options).features
