"""Files as tables."""

import gzip
import hashlib
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import chardet
import pandas as pd

from reportgen.errors import InputError, one_line
from reportgen.io import formats, limits
from reportgen.io.delimited import read_delimited
from reportgen.io.frames import from_frame
from reportgen.io.h5ad import read_h5ad
from reportgen.io.table import RawTable
from reportgen.settings import Settings

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
"""A table has too few letters to tell other code pages apart: left free, detectors take German for Chinese."""
GZIP, PARQUET, HDF5 = b"\x1f\x8b", b"PAR1", b"\x89HDF"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, named: set[str], settings: Settings) -> tuple[RawTable, str]:
    """The table, and the file's sha256. `named` holds the columns that the options name."""
    try:
        limits.check_bytes(path.stat().st_size, "it")
        data = path.read_bytes()
        return _read(_unzipped(data), path, named, settings), hashlib.sha256(data).hexdigest()
    except MemoryError:
        raise
    except Exception as error:
        # Each format's library has errors of its own for a damaged file.
        reason = one_line(getattr(error, "strerror", None) or error).rstrip(".")
        raise InputError(f"Cannot read {path}: {reason}{'.' if not reason.endswith('?') else ''}") from error


def _unzipped(data: bytes) -> bytes:
    if not data.startswith(GZIP):
        return data
    # Measured before any of it is kept. The trailer states the size only modulo 4 GiB.
    with gzip.open(BytesIO(data)) as file:
        limits.check_bytes(file.seek(limits.MOST_BYTES + 1), "decompressed, it")
        size = file.tell()
        file.seek(0)
        return file.read(size)


def _read(data: bytes, path: Path, named: set[str], settings: Settings) -> RawTable:
    if data.startswith(PARQUET) and data.endswith(PARQUET):
        return from_frame(formats.read_parquet(data))
    if data.startswith(HDF5):
        matrix, described = read_h5ad(data)
        return replace(from_frame(pd.concat([described, matrix], axis=1)), metadata=list(described.columns))
    if data.startswith(WORKBOOKS):
        text, notes = formats.sheet_as_text(data, settings.sheet)
        table = read_delimited(text, named, settings.transpose, separator="\t")
        return replace(table, notes=notes + table.notes)
    if ".arff" in map(str.lower, path.suffixes):
        return from_frame(formats.read_arff(_as_utf8(data).decode()))
    return read_delimited(_as_utf8(data), named, settings.transpose)


def _as_utf8(data: bytes) -> bytes:
    encoding = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
    text = data if encoding in (None, "ascii", "utf-8") else data.decode(str(encoding)).encode()
    if encoding is None or b"\0" in text:
        raise InputError("it is not a table in a known format, nor text in a known encoding. Save it as UTF-8 CSV")
    return text
