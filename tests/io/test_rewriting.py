"""Only the outcome changes in a file that is written again."""

import bz2
import gzip
import shutil
import subprocess
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from support import ROOT

from reportgen.io.rewriting import rewriter_of
from reportgen.io.rewriting.column import UnwritableError
from reportgen.io.source import load
from reportgen.settings import Settings

LABELS = ["case", "control", "control", "case", "control", "control"] * 2
FRAME = pd.DataFrame({"x": np.arange(12) / 7, "y": LABELS, "z": np.arange(12) ** 2})


def rewriter(path, name="y", **options):
    table = load(path, Settings(target=name, **options)).files["data"]
    return rewriter_of(path, table, name, options.get("transpose", False))


def reversed_in(path, name="y", **options):
    own = rewriter(path, name, **options)
    return own.with_values(dict(zip(own.values.index, own.values.tolist()[::-1], strict=True)))


def lines(head, row, labels, foot=""):
    return head + "".join(row.format(i=i, y=label) for i, label in enumerate(labels, start=1)) + foot


@pytest.mark.parametrize(
    ("head", "row", "foot", "encoding"),
    [
        ("id,x,y\n", "00{i},1.50{i},{y}\n", "", "utf-8"),
        ("\ufeffy;Größe;note\r\n", '"{y}";1,{i}0;"a;b ""c""\r\nd"\r\n', "", "utf-8"),
        ("Größe\ty\n", "{i}.0\t{y}\n", "", "cp1252"),
        ("\ufeffx\ty\r\n", "{i}.0\t{y}\r\n", "", "utf-16-be"),
        ("x, y, z\r", "{i}.5,  {y} , NA\r", "", "utf-8"),
        ('"x" "y"\n', ' "r{i}"   {i}.5  "{y}"\n', "", "utf-8"),
        ("Table S1: y by case\n\nx,z,w,y\n", "{i}.5,2,3e-{i},{y}\n\n", "Values are means\n", "utf-8"),
        ("x,twin,y\n", "{i}.5,case,{y}\n{i}.7,case,\n", "", "utf-8"),
        ("@relation r\n@attribute x real\n@attribute y {case,control}\n@data\n", "{i}.5,'{y}'\n", "% end\n", "ascii"),
    ],
)
def test_every_other_byte_of_a_text_file_stays(tmp_path, head, row, foot, encoding):
    (path := tmp_path / "t.csv").write_bytes(lines(head, row, LABELS, foot).encode(encoding))
    assert reversed_in(path) == lines(head, row, LABELS[::-1], foot).encode(encoding)


@pytest.mark.parametrize("cells", [["1,50", "2,25", "-3,00", "7"], ["TRUE", "FALSE", "FALSE"], ["01", "02", "02"]])
def test_a_value_keeps_its_spelling(tmp_path, cells):
    (path := tmp_path / "t.csv").write_text(lines("x;y\n", "{i},5;{y}\n", cells * 4))
    assert reversed_in(path).decode() == lines("x;y\n", "{i},5;{y}\n", cells[::-1] * 4)


def test_a_value_from_another_file_is_spelled_like_this_ones(tmp_path):
    (path := tmp_path / "t.csv").write_text(lines("x;y\n", "{i},5;{y}\n", ["1,5", "2,5"] * 6))
    assert rewriter(path).with_values({1: 8.25, 2: None}).startswith(b"x;y\n1,5;8,25\n2,5;\n3,5;1,5\n")


def test_a_file_without_a_header(tmp_path):
    (path := tmp_path / "t.data").write_text(lines("", "{i}.5,{y},3.{i}\n", LABELS))
    assert reversed_in(path, "2").decode() == lines("", "{i}.5,{y},3.{i}\n", LABELS[::-1])


@pytest.mark.parametrize("compression", [gzip, bz2])
def test_a_compressed_file_stays_so(tmp_path, compression):
    (path := tmp_path / "t.csv.gz").write_bytes(compression.compress(lines("x,y\n", "{i},{y}\n", LABELS).encode()))
    assert compression.decompress(reversed_in(path)).decode() == lines("x,y\n", "{i},{y}\n", LABELS[::-1])


def test_a_transposed_file(tmp_path):
    def text(labels):
        rows = [["gene", *(f"s{i}" for i in range(12))], *([f"y{g}", *["1.50"] * 12] for g in range(5)), ["y", *labels]]
        return "".join("\t".join(row) + "\n" for row in rows)

    (path := tmp_path / "t.tsv").write_text(text(LABELS))
    assert reversed_in(path, transpose=True).decode() == text(LABELS[::-1])


def test_a_series_matrix(tmp_path):
    def text(labels):
        names = "\t".join(f'"GSM{i}"' for i in range(12))
        described = "\t".join(f'"y: {label}"' for label in labels)
        body = "".join(f'"p{probe}"' + f"\t{probe}.5" * 12 + "\n" for probe in range(5))
        head = f'!Series_title\t"t"\n!Sample_geo_accession\t{names}\n!Sample_characteristics_ch1\t{described}\n'
        return f'{head}!series_matrix_table_begin\n"ID_REF"\t{names}\n{body}!series_matrix_table_end\n'

    (path := tmp_path / "t.txt").write_text(text(LABELS))
    assert reversed_in(path).decode() == text(LABELS[::-1])


@pytest.mark.parametrize("labels", [LABELS, [True, False, False] * 4, list(np.arange(12) / 4)])
def test_a_workbook_keeps_its_other_sheets_and_formulas(tmp_path, labels):
    book = openpyxl.Workbook()
    for row in [["y", "sum"], ["case", "=1+1"]]:
        book.active.append(row)
    sheet = book.create_sheet("Data")
    for row in [["Table 1"], [], ["x", "y", "z"], *([i + 0.5, label, i] for i, label in enumerate(labels))]:
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    changed = openpyxl.load_workbook(BytesIO(reversed_in(path)))
    assert list(changed["Sheet"].values) == [("y", "sum"), ("case", "=1+1")]
    assert list(changed["Data"].values)[3:] == [(i + 0.5, label, i) for i, label in enumerate(labels[::-1])]
    emptied = rewriter(path).with_values({1: None})
    assert openpyxl.load_workbook(BytesIO(emptied))["Data"]["B4"].value is None


@pytest.mark.parametrize("kind", [str, pd.CategoricalDtype(["control", "case"], ordered=True)])
def test_parquet_keeps_its_types_and_index(tmp_path, kind):
    frame = FRAME.astype({"y": kind, "z": "int16"}).rename(index="s{}".format)
    frame.to_parquet(path := tmp_path / "t.parquet")
    expected = frame.assign(y=LABELS[::-1]).astype({"y": kind})
    pd.testing.assert_frame_equal(pd.read_parquet(BytesIO(reversed_in(path))), expected)


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_a_statistics_package_keeps_its_codes_and_labels(tmp_path, kind):
    frame = FRAME.assign(x=np.arange(12) / 4, y=[1.0, 2.0, 2.0] * 4)
    labels = {} if kind == "xport" else {"variable_value_labels": {"y": {1: "case", 2: "control"}}}
    getattr(pyreadstat, f"write_{kind}")(frame, path := tmp_path / "t", column_labels=["a", "b", "c"], **labels)
    changed, stated = getattr(pyreadstat, f"read_{kind}")(BytesIO(reversed_in(path)))
    pd.testing.assert_frame_equal(changed, frame.assign(y=[2.0, 2.0, 1.0] * 4), check_dtype=False)
    assert stated.column_labels == ["a", "b", "c"]
    assert stated.variable_value_labels == labels.get("variable_value_labels", {})


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize("outcome", ["factor(labels)", "labels", "(1:12) / 4", 'labels == "case"'])
@pytest.mark.parametrize(
    ("save", "read"), [("saveRDS(d, f)", "readRDS(f)"), ("save(d, labels, file = f)", "get(load(f)[1])")]
)
def test_r_reads_its_files_back(tmp_path, outcome, save, read):
    start = f'f <- "t"; labels <- rep(c("case", "no", "no"), 4); d <- data.frame(x = (1:12) / 7, y = {outcome})'
    r = ["Rscript", "--default-packages=base", "-e", start, "-e"]
    subprocess.run([*r, save], cwd=tmp_path, check=True)
    (tmp_path / "blank").write_bytes(rewriter(tmp_path / "t").with_values({1: None}))
    (tmp_path / "t").write_bytes(reversed_in(tmp_path / "t"))
    check = f'e <- d; e$y <- rev(e$y); stopifnot(identical(e, {read})); f <- "blank"; stopifnot(is.na({read}$y[1]))'
    subprocess.run([*r, check], cwd=tmp_path, check=True)


def test_anndata(tmp_path):
    pytest.importorskip("h5py")
    before = load(path := ROOT / "tests/files/dense.h5ad", Settings()).data
    for name in before.metadata:
        if not before.frame[name].hasnans:
            (tmp_path / "t.h5ad").write_bytes(reversed_in(path, name))
            after = load(tmp_path / "t.h5ad", Settings()).table
            assert after[name].tolist() == before.frame[name].tolist()[::-1]
            pd.testing.assert_frame_equal(after.drop(columns=name), before.frame.drop(columns=name))


def test_a_format_that_cannot_be_written_says_so():
    path = ROOT / "tests/files/visits.sas7bdat.gz"
    with pytest.raises(UnwritableError, match="sas7bdat"):
        rewriter(path, load(path, Settings()).table.columns[0])
