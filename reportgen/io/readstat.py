"""SPSS, Stata and SAS files. The library reads their declared missing codes as missing."""

import re
from dataclasses import replace
from io import BytesIO

from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.frames import from_frame
from reportgen.io.table import RawTable, with_columns
from reportgen.io.value_labels import labelled
from reportgen.results import listed, quoted

RECORD_SIZE = 80  # Literature: the bytes in each record of a SAS transport file.
SIGNATURES = {
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}


def package_of(data: bytes) -> str | None:
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, data)), None)


def _check_transport(data: bytes) -> None:
    """The file states no number of rows, so the library reads whatever follows the header as rows."""
    if data.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError("it holds several data sets. Export the one to audit by itself")
    if len(data) % RECORD_SIZE:
        raise InputError("it is cut short. Export it again")


def read_package(data: bytes, kind: str) -> RawTable:
    import pyreadstat

    if kind == "xport":
        _check_transport(data)
    read = getattr(pyreadstat, f"read_{kind}")
    _, stated = read(BytesIO(data), metadataonly=True)
    limits.check_cells(stated.number_rows or 0, stated.number_columns, "it")
    # Not every file states its rows.
    most_rows = limits.MOST_CELLS // max(1, stated.number_columns) + 1
    frame, _ = read(BytesIO(data), dates_as_pandas_datetime=True, row_limit=most_rows)
    labels = stated.variable_value_labels
    frame = with_columns(frame, {name: labelled(frame[name], own) for name, own in labels.items()})
    partly = [name for name, own in labels.items() if frame[name].dtype.kind in "if" and frame[name].isin(own).any()]
    note = f"Only some values have labels, so all are read as numbers, in {listed(map(quoted, partly), 4)} (--missing)."
    table = from_frame(frame)
    return replace(table, notes=[*table.notes, note]) if partly else table
