"""What the user handed over: tables, with the names and hashes of the files behind them."""

import hashlib
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from reportgen.errors import InputError
from reportgen.io.cells import as_text, digit_strings, text_columns, typed
from reportgen.io.column_names import names_any_identifier
from reportgen.io.frames import from_frame
from reportgen.io.joining import joined
from reportgen.io.options import ReadOptions
from reportgen.io.reading import read_table
from reportgen.io.table import RawTable, with_distinct_names
from reportgen.io.transposing import transposed
from reportgen.results import listed, quoted
from reportgen.settings import Settings

File: TypeAlias = str | PathLike[str]
Data: TypeAlias = File | pd.DataFrame


@dataclass(frozen=True)
class Source:
    data: RawTable  # Its rows are indexed by their place in the file, from 1.
    cohorts: dict[str, RawTable]  # The tables of --test, by name.
    index: pd.Index  # That of the rows as they were given, before any was left out.
    hashes: dict[str, str]  # By role: data, metadata, predictions, test, test 2…
    paths: dict[str, Path] = field(default_factory=dict)
    predictions: RawTable | None = None
    files: dict[str, RawTable] = field(default_factory=dict)  # By role, as each was before the join.

    @property
    def table(self) -> pd.DataFrame:
        return self.data.frame

    @property
    def names(self) -> dict[str, str]:
        return {role: path.name for role, path in self.paths.items()}


def load(data: Data, settings: Settings) -> Source:
    if not isinstance(data, str | PathLike | pd.DataFrame):
        raise InputError(f"The data must be a path or a pandas DataFrame, not {type(data).__name__}.")
    if settings.test and settings.split is not None:
        raise InputError("Give the held-out rows either with --test or with --split, not both.")
    if settings.metadata_sheet is not None and settings.metadata is None:
        raise InputError("--metadata-sheet needs --metadata, which may name the same workbook as the data.")
    inputs: dict[str, Data | None] = {"data": data, "metadata": settings.metadata, "predictions": settings.predictions}
    tests = dict(zip(cohort_roles(len(settings.test)), settings.test, strict=True))
    inputs |= tests
    paths = {role: Path(given) for role, given in inputs.items() if isinstance(given, str | PathLike)}
    share_a_file = {"data", "metadata"} <= set(paths) and paths["data"].resolve() == paths["metadata"].resolve()
    labels = settings.label_columns
    options = ReadOptions(labels, settings.transpose, settings.sheet)
    read = {"data": _read(data, replace(options, taken=settings.metadata_sheet if share_a_file else None))}
    if settings.metadata is not None:
        taken = read["data"][0].sheet if share_a_file else None
        read["metadata"] = _read(
            settings.metadata, ReadOptions(labels, False, settings.metadata_sheet, "--metadata-sheet", taken)
        )
    for role, given in tests.items():
        # A sheet that is given by its place in the first workbook may have another place in the next.
        known = (table.sheet for other, (table, _) in read.items() if other != "metadata" and table.sheet)
        read[role] = _read(given, replace(options, sheet=settings.sheet and next(known, settings.sheet)))
    if settings.predictions is not None:
        read["predictions"] = _read(settings.predictions, ReadOptions(labels, sheet_flag="save the one to read alone"))
    tables, hashes = {}, {}
    for role, (table, digest) in read.items():
        if settings.transpose and role not in ("metadata", "predictions") and not table.is_upright:
            samples = _names_in(read["metadata"][0]) if "metadata" in read else set()
            table = transposed(table, samples, {*settings.keep, *settings.drop, *settings.feature})
        tables[role] = _typed(table, settings)
        hashes[role] = digest or _frame_hash(tables[role].frame)
    if len({hashes[role] for role in tests}) < len(tests):
        raise InputError("Two tables of --test are the same. Give each cohort once.")
    index = data.index if isinstance(data, pd.DataFrame) and not settings.transpose else None
    index = pd.RangeIndex(len(tables["data"].frame)) if index is None else index
    predictions = tables.pop("predictions", None)
    files = dict(tables)
    if metadata := tables.pop("metadata", None):
        metadata = replace(metadata, notes=[f"Metadata: {note}" for note in metadata.notes])
        tables = dict(zip(tables, joined(list(tables.values()), metadata, settings.id), strict=True))
    names = _cohort_names([paths.get(role) for role in tests])
    cohorts = dict(zip(names, map(tables.__getitem__, tests), strict=True))
    return Source(tables["data"], cohorts, index, hashes, paths, predictions, files)


def cohort_roles(count: int) -> list[str]:
    return [f"test {number}" if number > 1 else "test" for number in range(1, count + 1)]


def _cohort_names(paths: list[Path | None]) -> list[str]:
    """After their files, and numbered where that does not tell them apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem if path else "cohort" for path in paths]
    names = [
        f"{stem} {number}" if stems.count(stem) > 1 or stem == "cohort" else stem
        for number, stem in enumerate(stems, start=1)
    ]
    return names if len(set(names)) == len(names) else _cohort_names([None] * len(paths))


def _read(given: Data, options: ReadOptions) -> tuple[RawTable, str]:
    table, digest = (from_frame(given), "") if isinstance(given, pd.DataFrame) else read_table(Path(given), options)
    if table.frame.empty:
        raise InputError("The table has no rows or no columns.")
    return table, digest


def _names_in(metadata: RawTable) -> set[str]:
    frame = metadata.frame.set_axis(range(metadata.frame.shape[1]), axis=1)
    return set(map(str, frame[text_columns(frame)].to_numpy().ravel()))


def _typed(table: RawTable, settings: Settings) -> RawTable:
    table = with_distinct_names(table)
    given = table.frame.set_axis(pd.RangeIndex(1, len(table.frame) + 1))
    # The model never sees these two, and their digits may well be amounts.
    declared = set(text_columns(given)) - {settings.target, settings.time} if table.has_types else set()
    strings = [name for name in digit_strings(given) if name in declared] if declared else []
    frame = typed(given, table.decimal, settings.label_columns, strings)
    changed = declared - set(text_columns(frame))
    numbers = [name for name in frame if name in changed and _were_spelled(frame[name], given[name])]
    row_names = [*table.row_names, settings.id] if settings.id is not None and settings.id in frame else table.row_names
    notes = _notes_on_text(strings, numbers, {*settings.label_columns, *row_names})
    return replace(table, frame=frame, row_names=row_names, notes=table.notes + notes)


def _were_spelled(numbers: pd.Series, given: pd.Series) -> bool:
    return numbers.dtype.kind in "if" and numbers.count() > 0 and infer_dtype(given) == "string"


def _notes_on_text(strings: list[str], numbers: list[Any], labels: set[str]) -> list[str]:
    """Either reading of numbers that are stored as text may be the wrong one for the authors' model."""
    notes = {
        "Digits that are stored as text stay text in {}.": strings,
        "Numbers that are stored as text are read as numbers in {} (--categorical).": numbers,
    }
    unasked = {
        note: [quoted(name) for name in columns if name not in labels and not names_any_identifier(name)]
        for note, columns in notes.items()
    }
    return [note.format(listed(columns, 4)) for note, columns in unasked.items() if columns]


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
    labels = _typed(from_frame(values.reset_index(drop=True).to_frame(name)), Settings(target=name)).frame
    values = labels.loc[table.index, name]
    if name in table.columns and not as_text(table[name]).equals(as_text(values)):
        raise InputError(f"The data already has a different column named '{name}'. Drop it, or rename the target.")
    data = replace(source.data, frame=pd.concat([table.drop(columns=name, errors="ignore"), values], axis=1))
    return replace(source, data=data, hashes=source.hashes | {"target": _frame_hash(labels)}), name


def _frame_hash(table: pd.DataFrame) -> str:
    """Numbers are hashed in one piece: pandas would take a wide table column by column."""
    numbers = table.select_dtypes("number")
    values = numbers.to_numpy(dtype=float)
    digest = hashlib.sha256(repr(table.columns.tolist()).encode())
    digest.update(np.ascontiguousarray(np.where(np.isnan(values), np.nan, values)).data)
    digest.update(pd.util.hash_array(table.drop(columns=numbers.columns).to_numpy(dtype=object).ravel()).data)
    return digest.hexdigest()
