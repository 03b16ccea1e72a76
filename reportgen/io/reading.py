"""Files as tables."""

import bz2
import gzip
import hashlib
import lzma
import re
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import chardet
import pandas as pd

from reportgen.errors import InputError, one_line
from reportgen.io import geo, limits, r_data, readstat
from reportgen.io.delimited import read_delimited
from reportgen.io.frames import from_frame
from reportgen.io.h5ad import read_h5ad
from reportgen.io.options import ReadOptions
from reportgen.io.parquet import read_parquet
from reportgen.io.table import RawTable
from reportgen.io.weka import read_arff
from reportgen.io.workbooks import read_workbook

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
"""A table has too few letters to tell other code pages apart: left free, detectors take German for Chinese."""
COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ\0": lzma}
PARQUET, HDF5 = b"PAR1", b"\x89HDF"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ARFF = re.compile(rb"(?i)(?:\s|%[^\r\n]*)*+@relation\b")


def read_table(path: Path, options: ReadOptions) -> tuple[RawTable, str]:
    """The table, and the file's sha256."""
    try:
        limits.check_bytes(path.stat().st_size, "it")
        data = path.read_bytes()
        return _read(decompressed(data), options), hashlib.sha256(data).hexdigest()
    except MemoryError:
        raise
    except Exception as error:
        # Each format's library has errors of its own for a damaged file.
        reason = one_line(getattr(error, "strerror", None) or error).rstrip(".") or "its content is not understood"
        raise InputError(f"Cannot read {path}: {reason}{'.' if not reason.endswith('?') else ''}") from error


def compression_of(data: bytes) -> Any:
    return next((module for signature, module in COMPRESSIONS.items() if re.match(signature, data)), None)


def decompressed(data: bytes) -> bytes:
    compression = compression_of(data)
    if compression is None:
        return data
    # Measured before any of it is kept. A gzip trailer states the size only modulo 4 GiB.
    with compression.open(BytesIO(data)) as file:
        limits.check_bytes(file.seek(limits.MOST_BYTES + 1), "decompressed, it")
        size = file.tell()
        file.seek(0)
        return bytes(file.read(size))


def _read(data: bytes, options: ReadOptions) -> RawTable:
    if data.startswith(PARQUET) and data.endswith(PARQUET):
        return from_frame(read_parquet(data))
    if data.startswith(HDF5):
        matrix, described = read_h5ad(data)
        return replace(from_frame(pd.concat([described, matrix], axis=1)), metadata=list(described.columns))
    if data.startswith(WORKBOOKS):
        return read_workbook(data, options)
    if package := readstat.package_of(data):
        return readstat.read_package(data, package)
    if r_data.SIGNATURE.match(data):
        return r_data.read_r(data, options)
    text = _as_utf8(data)
    if ARFF.match(text):
        return from_frame(read_arff(text.decode()))
    return geo.read_series_matrix(text, options) if geo.is_series_matrix(text) else read_delimited(text, options)


def encoding_of(data: bytes) -> str | None:
    return chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]


def _as_utf8(data: bytes) -> bytes:
    encoding = encoding_of(data)
    text = data if encoding in (None, "ascii", "utf-8") else data.decode(str(encoding)).encode()
    if encoding is None or b"\0" in text:
        raise InputError("it is not a table in a known format, nor text in a known encoding. Save it as UTF-8 CSV")
    return text
