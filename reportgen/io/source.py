"""What the user handed over: tables, with the names and hashes of the files behind them."""

import hashlib
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io.cells import as_text, typed
from reportgen.io.frames import from_frame
from reportgen.io.joining import joined
from reportgen.io.reading import read_table
from reportgen.io.table import RawTable, with_distinct_names
from reportgen.io.transposing import transposed
from reportgen.settings import Settings

File: TypeAlias = str | PathLike[str]
Data: TypeAlias = File | pd.DataFrame


@dataclass(frozen=True)
class Source:
    data: RawTable  # Its rows are indexed by their place in the file, from 1.
    test: RawTable | None
    index: pd.Index  # That of the rows as they were given, before any was left out.
    hashes: dict[str, str]  # By role: data, metadata, test.
    paths: dict[str, Path] = field(default_factory=dict)

    @property
    def table(self) -> pd.DataFrame:
        return self.data.frame

    @property
    def names(self) -> dict[str, str]:
        return {role: path.name for role, path in self.paths.items()}


def load(data: Data, settings: Settings) -> Source:
    if not isinstance(data, str | PathLike | pd.DataFrame):
        raise InputError(f"The data must be a path or a pandas DataFrame, not {type(data).__name__}.")
    if settings.test is not None and settings.split is not None:
        raise InputError("Give the held-out rows either with --test or with --split, not both.")
    inputs: dict[str, Data | None] = {"data": data, "metadata": settings.metadata, "test": settings.test}
    tables, hashes = {}, {}
    for role, given in inputs.items():
        if given is not None:
            options = replace(settings, transpose=False, sheet=None) if role == "metadata" else settings
            tables[role], hashes[role] = _read(given, options)
    index = data.index if isinstance(data, pd.DataFrame) and not settings.transpose else None
    index = pd.RangeIndex(len(tables["data"].frame)) if index is None else index
    if metadata := tables.pop("metadata", None):
        metadata = replace(metadata, notes=[f"Metadata: {note}" for note in metadata.notes])
        tables = dict(zip(tables, joined(list(tables.values()), metadata, settings.id), strict=True))
    paths = {role: Path(given) for role, given in inputs.items() if isinstance(given, str | PathLike)}
    return Source(tables["data"], tables.get("test"), index, hashes, paths)


def _read(given: Data, settings: Settings) -> tuple[RawTable, str]:
    labels = settings.label_columns
    table, digest = (
        (from_frame(given), "") if isinstance(given, pd.DataFrame) else read_table(Path(given), labels, settings)
    )
    if table.frame.empty:
        raise InputError("The table has no rows or no columns.")
    table = with_distinct_names(transposed(table) if settings.transpose else table)
    frame = typed(table.frame.set_axis(pd.RangeIndex(1, len(table.frame) + 1)), table.decimal, labels)
    if settings.id is not None and settings.id in frame:
        table = replace(table, row_names=[*table.row_names, settings.id])
    return replace(table, frame=frame), digest or _frame_hash(frame)


def with_target(source: Source, target: Any) -> tuple[Source, str]:
    """The source with an array of labels as a column, and that column's name."""
    table, index = source.table, source.index
    if np.ndim(target) == 2 and np.shape(target)[1] == 1:
        target = target.iloc[:, 0] if isinstance(target, pd.DataFrame) else np.ravel(target)
    if np.shape(target) != (len(index),):
        raise InputError(f"The target needs a value for each of {len(index):,} rows, but has shape {np.shape(target)}.")
    values = pd.Series(target)
    if isinstance(target, pd.Series) and not values.index.equals(index) and set(values.index) == set(index):
        raise InputError("The target has the data’s index in another order. Reorder it, or pass it as an array.")
    name = "target" if values.name is None else str(values.name)
    labels, digest = _read(values.reset_index(drop=True).to_frame(name), Settings(target=name))
    values = labels.frame.loc[table.index, name]
    if name in table.columns and not as_text(table[name]).equals(as_text(values)):
        raise InputError(f"The data already has a different column named '{name}'. Drop it, or rename the target.")
    data = replace(source.data, frame=pd.concat([table.drop(columns=name, errors="ignore"), values], axis=1))
    return replace(source, data=data, hashes=source.hashes | {"target": digest}), name


def _frame_hash(table: pd.DataFrame) -> str:
    """Numbers are hashed in one piece: pandas would take a wide table column by column."""
    numbers = table.select_dtypes("number")
    values = numbers.to_numpy(dtype=float)
    digest = hashlib.sha256(repr(table.columns.tolist()).encode())
    digest.update(np.ascontiguousarray(np.where(np.isnan(values), np.nan, values)).data)
    digest.update(pd.util.hash_array(table.drop(columns=numbers.columns).to_numpy(dtype=object).ravel()).data)
    return digest.hexdigest()
