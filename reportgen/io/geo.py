"""GEO series matrices: lines that describe the samples, and then a table with a row for each probe."""

import csv
import re
from dataclasses import replace

import pandas as pd

from reportgen.errors import InputError
from reportgen.io.delimited import read_delimited
from reportgen.io.options import ReadOptions
from reportgen.io.table import RawTable
from reportgen.io.transposing import transposed

BEGIN, END = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def is_series_matrix(text: bytes) -> bool:
    return text.startswith((b"!Series_", b"!Sample_")) and BEGIN in text


def read_series_matrix(text: bytes, options: ReadOptions) -> RawTable:
    head, _, rest = text.partition(BEGIN)
    body, end, _ = rest.partition(END)
    if not end:
        raise InputError("its table is cut short. Download it again")
    if b"\n" not in body.strip():
        raise InputError(
            "the series has no values here. Audit its supplementary table, with --transpose and --metadata"
        )
    # Left in, GEO's word for a gap would send whole columns through the slow reading of text.
    matrix = read_delimited(body.replace(b"\tnull", b"\t"), replace(options, is_transposed=True), "\t", ".")
    table = transposed(matrix, samples=matrix.frame.columns[1:])
    described = _characteristics(head.decode()).reindex(table.frame.iloc[:, 0]).set_axis(table.frame.index)
    return replace(
        table,
        frame=pd.concat([table.frame, described], axis=1),
        metadata=described.columns.tolist(),
        notes=["Read as a GEO series matrix, with the samples’ characteristics as the metadata."],
        is_upright=True,
    )


def _characteristics(head: str) -> pd.DataFrame:
    """Each cell names its own characteristic: where a sample lacks one, its others move up a line."""
    lines = list(csv.reader((line for line in head.splitlines() if line.startswith("!Sample_")), delimiter="\t"))
    accessions = next((cells for kind, *cells in lines if kind == "!Sample_geo_accession"), [])
    samples: dict[str, dict[str, str]] = {accession: {} for accession in accessions}
    # Early series give the class only as the source.
    wanted = "characteristics" if "!Sample_characteristics" in head else "source_name"
    for kind, *cells in lines:
        if not (match := re.fullmatch(rf"!Sample_{wanted}_(ch\d)", kind)):
            continue
        for sample, cell in zip(samples.values(), cells, strict=False):
            name, value = map(str.strip, cell.split(":", 1)) if ":" in cell else (wanted, cell.strip())
            name += "" if match[1] == "ch1" else f" ({match[1]})"
            if value:
                sample[name] = f"{sample[name]}; {value}" if name in sample else value
    return pd.DataFrame(list(samples.values()), index=list(samples))
