"""R's data files: rds, which holds one object, and RData, which holds several by name."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.frames import from_frame
from reportgen.io.options import ReadOptions, place_of
from reportgen.io.table import RawTable
from reportgen.io.value_labels import labelled

Attributes: TypeAlias = Mapping[str, Any]
SIGNATURE = re.compile(rb"RD[XA][23]\n[XA]\r?\n|X\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n")


def read_r(data: bytes, options: ReadOptions) -> RawTable:
    tables = dict(_tables(_objects(data), ""))
    if not tables:
        raise InputError("it holds no data frame or numeric matrix. Save the table with saveRDS(as.data.frame(x))")
    name, notes = options.choose(tables, {name: table.size for name, table in tables.items()}, "object")
    table = from_frame(tables[name])
    return replace(table, notes=notes + table.notes, sheet=name, sheet_place=place_of(name, tables))


def _objects(data: bytes) -> Any:
    from rdata import conversion, parser

    ranges = {
        kind: partial(_range, parser.DEFAULT_ALTREP_MAP[kind]) for kind in (b"compact_intseq", b"compact_realseq")
    }
    # The library warns of each class that it leaves as it is, such as a tibble's.
    with warnings.catch_warnings(action="ignore"):
        parsed = parser.parse_data(data, altrep_constructor_dict={**parser.DEFAULT_ALTREP_MAP, **ranges})
        convert = conversion.SimpleConverter(CLASSES, default_encoding=parsed.extra.encoding or "utf-8").convert
        if not data.startswith(b"RD"):
            return convert(parsed)
        # A workspace also holds functions, which the library may fail on, and models, whose matrices are not data.
        objects: dict[str, Any] = {}
        node: Any = parsed.object
        while node.info.type.name == "LIST":
            name, (value, node) = convert(node.tag), node.value
            if value.info.type.name in ("VEC", "REAL", "INT", "LGL"):
                classes = conversion.convert_attrs(value, convert).get("class", ["data.frame"])
                objects |= {name: convert(value)} if "data.frame" in classes else {}
        return objects


def _range(expand: Callable[[Any], Any], state: Any) -> Any:
    """R stores 1:n in a few bytes, however large n is."""
    limits.check_cells(int(state.value[0]), 1, "a vector")
    return expand(state)


def _tables(value: Any, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Those inside lists too, named as R would reach them."""
    if isinstance(value, pd.DataFrame):
        yield name, value
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value, start=1):
            yield from _tables(member, f"{name}${key}" if name else str(key))
    elif getattr(value, "ndim", 0) == 2:
        yield name, _matrix(value)


def _matrix(value: Any) -> pd.DataFrame:
    frame = value.to_pandas() if hasattr(value, "to_pandas") else pd.DataFrame(value)
    names = frame.columns + 1 if isinstance(frame.columns, pd.RangeIndex) else frame.columns
    return pd.DataFrame(frame.set_axis(names, axis=1).rename_axis(index=None, columns=None))


def _vector(value: Any) -> pd.Series:
    if isinstance(value, pd.Series):
        return value
    if isinstance(value, np.ma.MaskedArray):
        return pd.Series(pd.array(value.data)).mask(np.ma.getmaskarray(value))
    return pd.Series(list(value.values()) if isinstance(value, dict) else getattr(value, "values", value))


def _data_frame(columns: Any, attributes: Attributes) -> pd.DataFrame:
    if len(columns) < len(attributes.get("names", ())):
        # The library has kept only the last of them.
        raise InputError("some of a data frame’s columns share a name. Rename them with make.unique()")
    parts: dict[str, pd.Series] = {}
    for name, column in dict(columns).items():
        if getattr(column, "ndim", 1) == 2:
            # scale() and Surv() give a matrix for a column.
            inner = column if isinstance(column, pd.DataFrame) else _matrix(column)
            for key, part in inner.reset_index(drop=True).items():
                parts[f"{name}.{key}" if inner.shape[1] > 1 else str(name)] = part
        else:
            parts[str(name)] = _vector(column)
    rows = attributes["row.names"]
    return pd.DataFrame(parts).set_axis(rows) if parts and rows.dtype.kind == "U" else pd.DataFrame(parts)


def _factor(codes: Any, attributes: Attributes) -> pd.Series:
    levels = pd.Series(attributes["levels"], index=range(1, len(attributes["levels"]) + 1), dtype=object).dropna()
    is_ordered = "ordered" in attributes["class"]
    return pd.Series(pd.Categorical(_vector(codes).astype(float).map(levels), levels.tolist(), ordered=is_ordered))


def _times(counts: Any, _: Attributes, unit: Any) -> pd.Series:
    return pd.to_datetime(_vector(counts).astype(float), unit=unit)


def _calendar_times(fields: Attributes, _: Attributes) -> pd.Series:
    """As strptime gives them. Years count from 1900, and months from 0."""
    units = {"year": "year", "month": "mon", "day": "mday", "hour": "hour", "minute": "min", "second": "sec"}
    parts = pd.DataFrame({unit: _vector(fields[field]).astype(float) for unit, field in units.items()})
    return pd.to_datetime(parts.assign(year=parts["year"] + 1900, month=parts["month"] + 1), errors="coerce")


def _labelled(codes: Any, attributes: Attributes) -> pd.Series:
    """As haven keeps what it read from SPSS, Stata or SAS."""
    column = _vector(codes)
    column = column.mask(column.isin(attributes.get("na_values", ())))
    if "na_range" in attributes:
        column = column.mask(column.between(*attributes["na_range"]))
    labels = attributes.get("labels", ())
    if not hasattr(labels, "to_pandas"):
        return column
    return labelled(column, {code: name for name, code in labels.to_pandas().items()})


def _long_integers(bits: Any, _: Attributes) -> pd.Series:
    """bit64 keeps them in the bytes of doubles, with the lowest for NA."""
    integers = np.asarray(bits).view(np.int64)
    return _vector(np.ma.masked_equal(integers, np.iinfo(np.int64).min))


CLASSES: dict[str | bytes, Callable[[Any, Attributes], Any]] = {
    "data.frame": _data_frame,
    "factor": _factor,
    "Date": partial(_times, unit="D"),
    "POSIXct": partial(_times, unit="s"),
    "POSIXlt": _calendar_times,
    "haven_labelled": _labelled,
    "integer64": _long_integers,
}
