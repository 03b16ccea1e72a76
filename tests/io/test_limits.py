"""Small files that would unpack past a limit are refused by the command, within a cap on its memory."""

import gzip
import os
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from pypdf import PdfWriter
from pypdf.generic import NameObject
from support import ROOT, simulated

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

CAP = 2_000_000_000
FRUGAL = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
"""Threads and Arrow's allocator reserve memory that they never touch, which would count against the cap."""
MILLION = 1_000_000


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(3_000 * MILLION)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"0" * 10 * MILLION) * 210)


def many_cells(path):
    lines = b",".join([b"1"] * 1_000) + b"\n"
    path.write_bytes(gzip.compress(lines * 1_000) * 260)


def far_cell(path, is_declared=True):
    """A stray cell in the last corner of a sheet."""
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part if is_declared else part.replace(b"A1:XFD1048576", b"A1"))


def constant_parquet(path):
    empty = pa.nulls(MILLION)
    parquet.write_table(pa.table({f"x{number}": empty for number in range(260)}), path)


def sparse_h5ad(path):
    path.write_bytes((ROOT / "tests" / "files" / "sparse.h5ad").read_bytes())
    with h5py.File(path, "r+") as file:
        file["X"].attrs["shape"] = MILLION, 30_000


def sparse_arff(path):
    columns = "".join(f"@attribute x{number} numeric\n" for number in range(20_000))
    path.write_text(f"@relation wide\n{columns}@data\n" + "{0 1}\n" * 20_000)


def many_categories(path):
    rows = np.arange(80_000)
    pd.DataFrame({"type": [f"kind {row % 4_000}" for row in rows], "y": rows % 2}).to_csv(path, index=False)


def many_classes(path):
    simulated(1_000).assign(y=[f"c{row % 201}" for row in range(1_000)]).to_csv(path, index=False)


def pdf_bomb(path):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    stream = writer.add_attachment("report.json", b"").pdf_object["/EF"]["/F"].get_object()
    stream.set_data(zlib.compress(bytes(200 * MILLION), 1))
    stream[NameObject("/Filter")] = NameObject("/FlateDecode")
    writer.write(path)


@pytest.mark.parametrize(
    ("make", "words", "message"),
    [
        (huge_file, "audit huge.csv", "limit of 2 GB"),
        (gzip_bomb, "audit bomb.csv.gz", "limit of 2 GB"),
        (many_cells, "audit cells.csv.gz", "limit is 250,000,000 cells"),
        (far_cell, "audit far.xlsx", "Cell limit exceeded"),
        (lambda path: far_cell(path, is_declared=False), "audit undeclared.xlsx", "Cell limit exceeded"),
        (constant_parquet, "audit cells.parquet", "limit is 250,000,000 cells"),
        (sparse_h5ad, "audit cells.h5ad", "limit is 250,000,000 cells"),
        (sparse_arff, "audit cells.arff", "limit is 250,000,000 cells"),
        (many_categories, "audit categories.csv", "limit is 250,000,000 cells"),
        (many_classes, "audit classes.csv", "limit is 200"),
        (huge_file, "render report.json", "over 100 MB"),
        (pdf_bomb, "render report.pdf", "damaged"),
        (huge_file, "audit --config reportgen.toml", "over 1 MB"),
    ],
    ids=lambda value: value.split()[-1] if isinstance(value, str) and "." in value else "",
)
def test_input_past_a_limit_is_refused_within_a_memory_cap(make, words, message, tmp_path):
    import resource

    make(tmp_path / words.split()[-1])
    done = subprocess.run(
        [sys.executable, "-m", "reportgen", *words.split()],
        cwd=tmp_path,
        env=os.environ | FRUGAL | {"PYTHONPATH": str(ROOT)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert message in done.stderr
