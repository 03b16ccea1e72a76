"""A report that was made from data frames is verified against files, which forget some of what a frame knew."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.errors import InputError
from reportgen.io.cells import as_text, digit_strings
from reportgen.io.source import Data, Source, load, with_target
from reportgen.io.table import with_columns
from reportgen.results import Result
from reportgen.settings import Settings

ROW_NUMBERS = "Unnamed: 0"  # What pandas writes for its index, unless it is told not to.


def column_types(source: Source) -> dict[str, dict[str, str]]:
    """By role. A transposed table has only numbers, and ready-made predictions need no types."""
    frames = {role: table.frame for role, table in source.files.items() if role not in source.paths}
    return {role: _types_in(frame) for role, frame in frames.items()}


def _types_in(frame: pd.DataFrame) -> dict[str, str]:
    types = dict.fromkeys(digit_strings(frame), "text")
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if isinstance(dtype, pd.CategoricalDtype):
            # The order of the levels, by their places in the alphabet, which name none of them.
            levels = as_text(pd.Series(dtype.categories[dtype.categories.isin(frame[name])])).tolist()
            places = {level: str(place) for place, level in enumerate(sorted(levels))}
            types[name] = " ".join(["ordered" if dtype.ordered else "category", *map(places.__getitem__, levels)])
        elif dtype.kind == "M" or dtype == "float32" or name == ROW_NUMBERS:
            types[name] = "date" if dtype.kind == "M" else str(dtype)
    return types


def load_as_audited(data: Path, settings: Settings, stored: Result) -> Source:
    """The files, with the types that the frames had, and with labels that were given apart."""
    source = load(data, settings)
    recorded = {role: types for role, types in stored.run.column_types.items() if role not in stored.run.files}
    if recorded and not settings.transpose:
        texts = [name for types in recorded.values() for name, kind in types.items() if kind == "text"]
        # As labels, 007 keeps its zeros.
        tables = (load(data, replace(settings, categorical=(*settings.categorical, *texts))) if texts else source).files
        given: dict[str, Any] = dict(source.paths)
        given |= {role: _retyped(tables[role].frame, types) for role, types in recorded.items() if role in tables}
        tests = tuple(table for role, table in given.items() if role.startswith("test"))
        frame: Data = given["data"]
        source = load(frame, replace(settings, test=tests, metadata=given.get("metadata")))
    return _with_labels(source, str(settings.target), stored.inputs["target"]) if "target" in stored.inputs else source


def _retyped(frame: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    if ROW_NUMBERS in frame and ROW_NUMBERS not in types:
        is_count = frame[ROW_NUMBERS].dtype.kind in "if" or as_text(frame[ROW_NUMBERS]).str.isdigit().all()
        frame = frame.drop(columns=ROW_NUMBERS) if is_count else frame.set_index(ROW_NUMBERS).rename_axis(None)
    columns = {}
    for name in frame.columns.intersection(list(types)):
        # A column that cannot take its type is another table's, and the rerun will differ.
        with suppress(ValueError, TypeError, IndexError):
            columns[name] = _as_type(frame[name], *types[name].split())
    return with_columns(frame, columns)


def _as_type(column: pd.Series, kind: str, *places: str) -> pd.Series:
    if kind in ("category", "ordered"):
        values = column.dropna().drop_duplicates()
        levels = values.iloc[as_text(values).argsort().to_numpy()].iloc[list(map(int, places))]
        dtype = pd.CategoricalDtype(levels.tolist(), kind == "ordered")
        return column.astype(dtype) if len(levels) == len(values) else column
    if kind == "date":
        return pd.to_datetime(column, format="ISO8601")
    return as_text(column) if kind == "text" else column.astype("float32") if kind == "float32" else column


def _with_labels(source: Source, name: str, digest: str) -> Source:
    """Labels that were an array are known by their hash, whatever the file calls them."""
    if name in source.table:
        return source
    for column in reversed(source.table.columns.tolist()):
        rest = replace(source, data=replace(source.data, frame=source.table.drop(columns=column)))
        with suppress(InputError):
            labelled, _ = with_target(rest, source.table[column].rename(name).set_axis(source.index))
            if labelled.hashes["target"] == digest:
                return labelled
    raise InputError(
        f"Missing input: the authors gave the outcome in Python, apart from the table. Add it as a column '{name}'."
    )
