"""A column of a file whose library can write it again: Parquet, SPSS, Stata, SAS transport, R and AnnData."""

import warnings
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from reportgen.io.readstat import package_of
from reportgen.io.rewriting.column import StoredColumn, UnwritableError


def columns_of_parquet(data: bytes, values: pd.Series) -> Iterator[StoredColumn]:
    import pyarrow as pa
    from pyarrow import parquet

    table = parquet.ParquetFile(BytesIO(data)).read()
    place = table.column_names.index(values.name)
    column = table.column(place).combine_chunks()
    is_coded = pa.types.is_dictionary(column.type)
    stored = column.indices if is_coded else column

    def write(cells: list[Any]) -> bytes:
        new, file = pa.array(cells, stored.type), BytesIO()
        if is_coded:
            new = pa.DictionaryArray.from_arrays(new, column.dictionary, ordered=column.type.ordered)
        parquet.write_table(table.set_column(place, table.field(place), new), file)
        return file.getvalue()

    yield StoredColumn.of_list(stored.to_pylist(), None, values, write)


def columns_of_package(data: bytes, values: pd.Series) -> Iterator[StoredColumn]:
    import pyreadstat

    kind = package_of(data)
    if kind == "sas7bdat":
        raise UnwritableError("no library can write a sas7bdat file")
    as_stored = {"disable_datetime_conversion": True} | ({} if kind == "xport" else {"user_missing": True})
    frame, stated = getattr(pyreadstat, f"read_{kind}")(BytesIO(data), **as_stored)
    kept = {"file_label": stated.file_label or "", "column_labels": stated.column_labels}
    kept["variable_format"] = {name: form for name, form in stated.original_variable_types.items() if form}
    labels = {"variable_value_labels": stated.variable_value_labels}
    kept |= {
        "sav": labels | {"missing_ranges": stated.missing_ranges},
        "dta": labels | {"missing_user_values": stated.missing_user_values},
        "xport": {"table_name": stated.table_name, "file_format_version": 8 if b"LIBV8" in data[:80] else 5},
    }[str(kind)]

    def write(cells: list[Any]) -> bytes:
        with TemporaryDirectory() as folder:
            path = Path(folder, "table")
            getattr(pyreadstat, f"write_{kind}")(frame.assign(**{str(values.name): cells}), path, **kept)
            return path.read_bytes()

    yield StoredColumn.of_list(frame[values.name].tolist(), np.nan, values, write)


def columns_of_r(data: bytes, values: pd.Series) -> Iterator[StoredColumn]:
    from rdata import parser, unparser

    with warnings.catch_warnings(action="ignore"):
        parsed = parser.parse_data(data)

    def write(vector: Any, cells: list[Any]) -> bytes:
        stored = vector.value
        try:
            vector.value = cells if isinstance(stored, list) else _like(stored, cells)
            return unparser.unparse_data(parsed, file_type="rda" if data.startswith(b"RD") else "rds")
        finally:
            vector.value = stored

    for vector in _vectors_named(parsed.object, str(values.name)):
        if isinstance(vector.value, list):
            info = vector.value[0].info
            yield StoredColumn.of_list(
                vector.value, type(vector)(info, None, None, None), values, partial(write, vector)
            )
        else:
            yield StoredColumn.of_list(vector.value.tolist(), None, values, partial(write, vector))


def _like(stored: Any, cells: list[Any]) -> Any:
    if stored.dtype.kind == "f":
        return np.array(cells, dtype=float)
    return np.ma.array([cell or 0 for cell in cells], stored.dtype, mask=[cell is None for cell in cells])


def _vectors_named(node: Any, name: str) -> Iterator[Any]:
    """The members of that name in any list or data frame, however deep."""
    if node.info.type.name == "VEC":
        attribute = node.attributes
        while attribute is not None and attribute.info.type.name == "LIST":
            if (attribute.tag.referenced_object or attribute.tag).value.value == b"names":
                names = (text.value for text in attribute.value[0].value)
                yield from (member for member, own in zip(node.value, names, strict=True) if own == name.encode())
            attribute = attribute.value[1]
    if node.info.type.name in ("VEC", "LIST"):
        for member in node.value:
            yield from _vectors_named(member, name)


def columns_of_h5ad(data: bytes, values: pd.Series) -> Iterator[StoredColumn]:
    import h5py

    with h5py.File(BytesIO(data)) as file:
        node = file["obs"][values.name]
        array = node if isinstance(node, h5py.Dataset) else node.get("codes", node.get("values"))
        path, cells = array.name, array[()]

    def write(new: list[Any]) -> bytes:
        copy = BytesIO(data)
        with h5py.File(copy, "r+") as file:
            file[path][...] = np.array(new, dtype=cells.dtype)
        return copy.getvalue()

    blank = {"f": np.nan, "i": -1, "O": b""}.get(cells.dtype.kind, 0)
    yield StoredColumn.of_list(cells.tolist(), blank, values, write)
