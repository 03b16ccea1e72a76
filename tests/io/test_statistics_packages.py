"""SPSS, Stata, SAS, R and GEO files."""

import bz2
import gzip
import lzma
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from inputs import dataset_of, written
from support import ROOT, simulated

from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.source import load
from reportgen.settings import Settings

ROWS = 24
ROW = np.arange(ROWS)
TABLE = simulated(ROWS, features=2).round(2).astype(float)
FILES = ROOT / "tests" / "files"
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "old dta": lambda frame, path: frame.to_stata(path, version=114, write_index=False),
    "xpt": pyreadstat.write_xport,
    "rds": lambda frame, path: rdata.write_rds(path, frame),
    "RData": lambda frame, path: rdata.write_rda(path, {"study": frame}, compression="xz"),
}


def table_of(data, **options):
    return load(data, Settings.from_options(**options)).table.reset_index(drop=True)


@pytest.mark.parametrize("kind", WRITERS)
def test_each_is_told_by_its_content_and_held_to_the_limits(kind, tmp_path, monkeypatch):
    WRITERS[kind](TABLE, tmp_path / "table")
    pd.testing.assert_frame_equal(table_of(tmp_path / "table"), TABLE)
    monkeypatch.setattr(limits, "MOST_CELLS", 50)
    with pytest.raises(InputError, match="limit is 50 cells"):
        table_of(tmp_path / "table")


@pytest.mark.parametrize("kind", WRITERS)
def test_an_empty_or_truncated_file_is_refused(kind, tmp_path):
    WRITERS[kind](TABLE[:0], tmp_path / "empty")
    WRITERS[kind](TABLE, tmp_path / "whole")
    for path in (tmp_path / "empty", written(tmp_path, (tmp_path / "whole").read_bytes()[:-130])):
        with pytest.raises(InputError):
            table_of(path)


@pytest.mark.parametrize("compression", [gzip, bz2, lzma], ids=lambda module: module.__name__)
def test_any_file_may_be_compressed_within_the_limit(compression, tmp_path, monkeypatch):
    pyreadstat.write_sav(TABLE, tmp_path / "t.sav")
    packed = written(tmp_path, compression.compress((tmp_path / "t.sav").read_bytes()))
    pd.testing.assert_frame_equal(table_of(packed), TABLE)
    monkeypatch.setattr(limits, "MOST_BYTES", packed.stat().st_size)
    with pytest.raises(InputError, match="decompressed, it holds more"):
        table_of(packed)


def test_spss_labels_missing_codes_and_dates(tmp_path):
    frame = TABLE.assign(y=np.resize([1.0, 2, 9], ROWS), pain=ROW % 4 + 1.0, age=np.where(ROW, ROW + 20.0, -99))
    frame["seen"] = [date(2024, 1, row + 1) for row in ROW]
    labels = {"y": {1: "well", 2: "ill", 9: "refused"}, "pain": {1: "none", 4: "worst"}}
    missing = {"y": [9], "age": [{"lo": -99, "hi": -1}]}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels, missing_ranges=missing)
    table = table_of(tmp_path / "t.sav")
    assert table["y"].tolist()[:3] == ["well", "ill", np.nan]
    assert table["seen"].tolist() == pd.date_range("2024-01-01", periods=ROWS).tolist()
    np.testing.assert_array_equal(table[["pain", "age"]][:2], [[1, np.nan], [2, 21]])
    dataset = dataset_of(tmp_path / "t.sav")
    assert dataset.target.counts == {"well": 8, "ill": 8}
    assert any("Only some values have labels" in note and "“pain”" in note for note in dataset.notes)


def test_stata_labels_and_lettered_missing_values(tmp_path):
    frame = TABLE.assign(arm=np.resize(np.array([1, 2, 3, "a"], dtype=object), ROWS))
    labels = {"arm": {1: "placebo", 2: "drug", 3: "drug"}}
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_value_labels=labels, missing_user_values={"arm": ["a"]})
    assert table_of(tmp_path / "t.dta")["arm"].tolist()[:4] == ["placebo (1)", "drug (2)", "drug (3)", np.nan]


def test_labels_in_one_file_and_codes_in_the_other_stop(tmp_path):
    for name, codes in {"train": 2, "test": 3}.items():
        frame = TABLE.assign(arm=ROW % codes * 1.0)
        pyreadstat.write_sav(frame, tmp_path / name, variable_value_labels={"arm": {0: "placebo", 1: "drug"}})
    with pytest.raises(InputError, match="'arm' holds labels"):
        dataset_of(tmp_path / "train", test=tmp_path / "test")


def test_a_transport_file_of_several_data_sets_stops(tmp_path):
    pyreadstat.write_xport(TABLE, tmp_path / "t.xpt", file_format_version=5)
    data = (tmp_path / "t.xpt").read_bytes()
    with pytest.raises(InputError, match="several data sets"):
        table_of(written(tmp_path, data + data[240:]))


def test_sas7bdat():
    """tests/files/make_r_files.R wrote this file and the workspace below."""
    table = table_of(FILES / "visits.sas7bdat.gz")
    np.testing.assert_array_equal(table["dose"], [0, 1.5, np.nan, 3])
    assert table["day"].tolist() == pd.date_range("2024-01-30", periods=4).tolist()


def test_the_types_of_an_r_data_frame():
    source = load(FILES / "workspace.RData", Settings())
    table = source.table
    assert source.data.sheet == "visits"
    assert any(note.endswith("the largest (--sheet).") for note in source.data.notes)
    assert table["index"].tolist() == ["a", "b", "c", "d"]
    np.testing.assert_array_equal(table[["count", "scaled"]].T, [[1, np.nan, 3, 4], [-3, -1, 1, 3]])
    assert table["grade"].tolist() == ["low", np.nan, "high", "low"]
    assert (table["grade"].cat.categories.tolist(), table["grade"].cat.ordered) == (["low", "high"], True)
    assert table["sex"].tolist() == ["male", "female", np.nan, "male"]
    assert table["city"].dropna().tolist() == ["Zürich", "Oslo", "Oslo"]
    assert table["key"].tolist() == [10**17 + row for row in range(4)]
    for name in ("day", "instant", "calendar"):
        assert table[name].tolist() == pd.date_range("2024-01-30", periods=4).tolist()


def test_a_matrix_and_its_samples_may_share_a_workspace():
    path = FILES / "workspace.RData"
    table = table_of(path, sheet="study$counts", transpose=True, metadata=path, metadata_sheet="study$samples")
    assert table.to_dict("list") == {"sample": ["s1", "s2", "s3"], "g1": [1, 3, 5], "g2": [2, 4, 6], "y": [1, 1, 0]}
    with pytest.raises(InputError, match="Did you mean 'visits'"):
        table_of(path, sheet="visit")


def test_an_r_file_without_a_table_says_so(tmp_path):
    rdata.write_rds(tmp_path / "t.rds", np.arange(3.0))
    with pytest.raises(InputError, match="no data frame"):
        table_of(tmp_path / "t.rds")


def series_matrix(probes):
    def line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)])

    samples = [f"GSM{row}" for row in ROW]
    states = [f"state: {'ill' if row % 3 else 'well'}" for row in ROW]
    lines = ['!Series_title\t"A study"', line("!Sample_geo_accession", samples)]
    # The first sample has no age, so its state is a line higher.
    lines += [line("!Sample_characteristics_ch1", [states[0], *(f"age: {30 + row}" for row in ROW[1:])])]
    lines += [line("!Sample_characteristics_ch1", ["", *states[1:]]), "!series_matrix_table_begin"]
    lines += [line("ID_REF", samples)]
    lines += ["\t".join([str(7000 + probe), "null", *map(str, ROW[1:] + (probe + 1) / 8)]) for probe in range(probes)]
    return "\n".join([*lines, "!series_matrix_table_end\n"])


@pytest.mark.parametrize("transpose", [False, True])
def test_a_geo_series_matrix(transpose, tmp_path):
    path = written(tmp_path, gzip.compress(series_matrix(5).encode()))
    dataset = dataset_of(path, target="state", transpose=transpose)
    assert dataset.features.columns.tolist() == [str(7000 + probe) for probe in range(5)]
    np.testing.assert_array_equal(dataset.features["7004"], [np.nan, *(ROW[1:] + 0.625)])
    assert (dataset.target.counts, dataset.excluded["age"]) == ({"ill": 16, "well": 8}, "metadata")
    np.testing.assert_array_equal(dataset.table["age"], [np.nan, *(30 + ROW[1:])])


@pytest.mark.parametrize(
    ("text", "message"), [(series_matrix(0), "no values"), (series_matrix(5)[:-60], "cut short")], ids=["empty", "cut"]
)
def test_a_series_matrix_without_its_values_stops(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        table_of(written(tmp_path, text))
